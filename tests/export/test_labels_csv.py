"""Tests of exporting the input table with a column of cluster labels."""

import datetime
import random
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from naive_kmeans.data.read import read_source
from naive_kmeans.export import labels_csv
from tests.helpers.table_files import (
    generate_feature_table,
    read_csv_rows,
    round_trip_cells,
    write_columns,
    write_sheets,
)


@pytest.mark.parametrize("delimiter", ",\t|")
def test_labels_csv_keeps_input_cells_verbatim(delimiter):
    rows = [
        [" name", "x ", " y "],
        ["  ash ", " 1.50", "2 "],
        ["007", "-3 ", " NA"],
        ["- ", "+4", "1e1"],
        ["oak", " 5", "6.0"],
    ]
    Path("t.csv").write_text("A title\n" + "\n".join(map(delimiter.join, rows)))
    assert round_trip_cells("t.csv") == rows


def test_labels_csv_keeps_workbook_cell_values():
    rows = [
        ["x", "y", "when", "other"],
        [2, 0.00001, datetime.date(2024, 3, 1), " ash "],
        [3, 10**16, datetime.datetime(2024, 3, 2, 9, 30), True],
        [5, 2.5, None, "007"],
    ]
    assert round_trip_cells(write_sheets(rows))[1:] == [
        ["2", "0.00001", "2024-03-01", " ash "],
        ["3", "10000000000000000", "2024-03-02 09:30:00", "TRUE"],
        ["5", "2.5", "", "007"],
    ]


def test_labels_csv_escapes_formula_with_leading_whitespace():
    Path("t.csv").write_text("name,x,y\n =A1,1,2\n\t@B2,3,4\n=C3,5,7\n")
    assert [row[0] for row in round_trip_cells("t.csv")[1:]] == ["' =A1", "'\t@B2", "'=C3"]


@pytest.mark.parametrize("delimiter", ",;")
def test_labels_csv_escapes_only_potential_formulas(delimiter):
    safe_cells = ["-1", "+2.5", "-3e-05", "-", "a-b", "2024-01-02", "", "é"]
    formula_cells = ["=1", " -x", "@A1", "-1+A1", "-1e5x"]
    rows = [
        ["x", "note"],
        *([str(i**2), cell] for i, cell in enumerate(safe_cells + formula_cells)),
        ["NA", "z"],
    ]
    Path("t.csv").write_text("\n".join(map(delimiter.join, rows)) + "\n\n", "utf-8")
    (path,) = nk.animate(nk.kmeans(nk.load("t.csv", ["x"]), 1)).save("a.csv")
    _, *lines = (line.split(delimiter) for line in path.read_text("utf-8-sig").splitlines())
    assert [line[1] for line in lines] == [
        *safe_cells,
        *(f"'{cell}" for cell in formula_cells),
        "z",
    ]
    assert [line[2] for line in lines] == ["0"] * len(safe_cells + formula_cells) + [""]


def test_labels_csv_appends_cluster_column_to_input_table(run_cli):
    text = "Shops\nname;x;y\n=1+1;1,50;-2\n@b;1,60;-2\n007;?;3\nÄ;8,00;9\n-e;8,10;9\nSum;19,20;17\n"
    Path("t.csv").write_text(text, "utf-8")
    assert run_cli("animate", "t.csv", "--init", "1,-2 8,9", "-o", "labels.csv").status == 0
    assert read_csv_rows("labels.csv", ";") == [
        ["name", "x", "y", "cluster"],
        ["'=1+1", "1,50", "-2", "0"],
        ["'@b", "1,60", "-2", "0"],
        ["007", "?", "3", ""],
        ["Ä", "8,00", "9", "1"],
        ["'-e", "8,10", "9", "1"],
        ["Sum", "19,20", "17", ""],
    ]
    assert run_cli("animate", "labels.csv", "-k", 2, "-o", "again.csv").status == 0
    assert read_csv_rows("again.csv", ";")[0] == ["name", "x", "y", "cluster", "cluster 2"]


def test_labels_csv_has_index_and_one_column_per_run_for_dataframe():
    dataframe = pd.DataFrame({"x": [1, 2, 9], "note": ["a", None, "c"]}, index=["p", "q", "r"])
    nk.animate([nk.kmeans(dataframe, init=means) for means in ("1", "1 9")]).save("a.csv")
    assert read_csv_rows("a.csv") == [
        ["index", "x", "note", "cluster (K = 1)", "cluster (K = 2)"],
        ["p", "1", "a", "0", "0"],
        ["q", "2", "", "0", "0"],
        ["r", "9", "c", "0", "1"],
    ]


def test_labels_csv_rejects_overwriting_input_or_modified_source():
    animation = nk.animate(
        nk.kmeans(nk.load(write_columns(a=generate_feature_table(), b=generate_feature_table())))
    )
    with pytest.raises(ValueError, match="would overwrite the input"):
        animation.save("t.csv")
    write_columns(a=generate_feature_table(9), b=generate_feature_table(9))
    with pytest.raises(ValueError, match="modified or deleted after loading"):
        animation.save("labels.csv")


PLAIN_NOTE_CELLS = ["", "a b", " c ", "-1.5", "+2e-3", "2020-01-02", "a=b", "é\f\x85z"]
SPECIAL_NOTE_CELLS = ["=1", " @a", "-1+2", "-", "-5 ", "-1,5", "a,b", 'a"b', '"-5\n+A1"', "\xa0=a"]


def generate_table_text(rng):
    """Return a table with a random delimiter, and with up to one special cell or row length."""
    delimiter = rng.choice(",;\t|")
    rows = [
        [f"{rng.gauss(0, 9):.2f}", f"{rng.gauss(0, 9):.2f}", rng.choice(PLAIN_NOTE_CELLS)]
        for _ in range(12)
    ]
    rng.choice(rows[1:])[0] = "NA"
    special_cell = rng.choice([cell for cell in SPECIAL_NOTE_CELLS if delimiter not in cell])
    row = rng.choice(rows[1:])
    row[2:] = rng.choice([row[2:], [special_cell], [special_cell], [], ["a", ""]])
    lines = list(map(delimiter.join, [["x", "y", "note"], *rows]))
    lines.insert(rng.randint(2, len(lines)), rng.choice(["", "# comment", delimiter * 2]))
    return "\n".join(lines) + rng.choice(["", "\n", "\n\n"])


@pytest.mark.slow
def test_copied_lines_equal_output_of_csv_module(monkeypatch):
    rng = random.Random(0)
    table_count = 120
    copied_table_count = 0
    for _ in range(table_count):
        text = generate_table_text(rng)
        Path("t.csv").write_text(text, "utf-8")
        monkeypatch.setattr("naive_kmeans.data.quoting.BLOCK_SIZE_CHARACTERS", rng.choice([1, 60]))
        table = read_source("t.csv", ["x", "y"]).to_table(standardize=False)
        label_columns = [("a", table.rows % 3 - 1), ("b", np.arange(len(table.rows)))]
        with patch.object(labels_csv, "_copy_lines", wraps=labels_csv._copy_lines) as copy_lines:
            labels_csv.write_csv(Path("actual.csv"), table, label_columns)
        copied_table_count += copy_lines.call_count
        with patch.object(labels_csv, "_can_copy_lines", return_value=False):
            labels_csv.write_csv(Path("expected.csv"), table, label_columns)
        assert Path("actual.csv").read_bytes() == Path("expected.csv").read_bytes(), text
    assert 0 < copied_table_count < table_count
