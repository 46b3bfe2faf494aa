"""Tests of quoted cells, multiline cells and unclosed quotation marks."""

import csv
import io
import random
from pathlib import Path

import pytest

import naive_kmeans as nk
from naive_kmeans.data import dialect, quoting
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import build_numeric_lines, write_lines


def test_cli_reports_line_of_unclosed_quote(run_failing_cli):
    message = run_failing_cli("animate", DATA_DIRECTORY / "unclosed-quote.csv")
    assert "line 3 of the table has an unclosed quotation mark" in message


@pytest.mark.slow_except(31)
@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("line_number", [1, 2, 3, 250])
@pytest.mark.parametrize("column_index", [0, 1, 2])
def test_load_reports_line_of_unclosed_quote(parser_backend, delimiter, line_number, column_index):
    rows = [row.split(",") for row in ["a,b,c", *build_numeric_lines(300)]]
    rows[line_number - 1][column_index] = '"' + rows[line_number - 1][column_index]
    with pytest.raises(
        ValueError, match=f"line {line_number} of the table has an unclosed quotation mark"
    ):
        nk.load(write_lines(map(delimiter.join, rows)))


def read_exported_notes():
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as file:
        text = file.read()
    delimiter = ";" if text.startswith("a;") else ","
    return [row["note"] for row in csv.DictReader(io.StringIO(text), delimiter=delimiter)]


def test_multiline_cell_in_sample_file_is_exported_verbatim(parser_backend, run_cli_to_json):
    run_cli_to_json(DATA_DIRECTORY / "quoted-lines.csv", "-k", 2, "-o", "labels.csv")
    assert read_exported_notes() == ["x\n```\n,,\n   \ny", "q", "r", "s"]


@pytest.mark.slow_except(5)
@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize(
    "note", ["x\n\n;;\n||\n\t\n ,\n```py\ny", 'say ""\n# title\n##\nend', "a\t\tb 1 2\tc\nd"]
)
def test_multiline_cell_is_exported_verbatim_with_any_delimiter(
    parser_backend, run_cli_to_json, delimiter, note
):
    quoted_note = '"' + note.replace('"', '""') + '"'
    rows = [["a", "b", "note"], ["1.5", "2", '5"'], ["3.1", "4", quoted_note], [""] * 3]
    rows += [["# comment"], ["5.7", "9", "r"], ["8.2", "1", "s"]]
    run_cli_to_json(write_lines(map(delimiter.join, rows)), "-k", 2, "-o", "labels.csv")
    assert read_exported_notes() == ['5"', note, "r", "s"]


def test_row_pattern_matches_csv_module_row_boundaries():
    rng = random.Random(0)
    pattern = quoting.compile_row_pattern(",")
    for _ in range(3000):
        text = "".join(rng.choices('"",,\n\n a', k=rng.randrange(20))) + "a"
        expected = list(csv.reader(io.StringIO(text), skipinitialspace=True))
        row_texts = [match[0] for match in pattern.finditer(text) if match[0]]
        assert [next(csv.reader([row], skipinitialspace=True)) for row in row_texts] == expected


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("delimiter", ", ")
def test_find_irregular_rows_includes_overlong_and_multiline_rows(delimiter):
    rng = random.Random(0)
    checked_count = 0
    fragments = ['"', '"a,a a"', ",", " ", "a", "\n"]
    for _ in range(5000):
        text = "".join(rng.choices(fragments, k=rng.randrange(12))) + "\n"
        expected = {
            row.line_number
            for row in dialect.iter_rows(text, delimiter)
            if row.filled_cell_count > 2 or any("\n" in cell for cell in row.cells)
        }
        actual = {line_number for line_number, _ in quoting.find_irregular_rows(text, delimiter, 2)}
        assert expected <= actual, text
        checked_count += len(expected)
    assert checked_count > 100
