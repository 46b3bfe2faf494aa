"""Tests that the csv module and pandas parse a table identically."""

import random
from pathlib import Path

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.data.read import read_source
from naive_kmeans.data.text import ROWS_PER_CHUNK, RawTable
from tests.helpers.table_files import PANDAS_THRESHOLD_TARGET, build_numeric_lines, write_lines


@pytest.mark.parametrize("row_count", [60, 20_000])
def test_numeric_classes_and_row_names_are_kept_verbatim(row_count):
    classes = ["01", "1.1", "1.10"]
    rows = [f"{i:06},{i % 7}.5,{i % 11}.25,{classes[i % 3]}" for i in range(row_count)]
    result = read_source(write_lines(["tag,x,y,kind", *rows]), classes="kind", row_names="tag")
    assert result.classes.names == tuple(classes)
    assert result.classes.codes.tolist() == [i % 3 for i in range(row_count)]
    assert result.metadata.row_names.tolist() == [f"{i:06}" for i in range(row_count)]


@pytest.mark.parametrize(
    ("row", "cell_count"), [("1,200.5,7.5,NA", 4), ("1,200.5,7.5,,9", 5), ('1,2,3,"?"', 4)]
)
@pytest.mark.parametrize("row_count", [300, 20_000, ROWS_PER_CHUNK])
def test_overlong_row_is_rejected_at_any_size(row, cell_count, row_count):
    path = write_lines(["a,b,c", *build_numeric_lines(row_count), row, *build_numeric_lines(3)])
    with pytest.raises(
        ValueError, match=f"line {row_count + 2} has {cell_count} cells, expected 3"
    ):
        nk.load(path)


@pytest.mark.slow_except(4)
@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize(
    ("irregular_row", "extra_row_count"), [("", 0), (",,", 0), ('"x\n,,\n# y\nz",1.5,2.5', 1)]
)
def test_large_irregular_table_is_read_by_pandas(
    monkeypatch, delimiter, irregular_row, extra_row_count
):
    monkeypatch.setattr(RawTable, "_read_with_csv", lambda _: pytest.fail("csv fallback used"))
    rows = [f'"item {i}",{i % 7}.5,{i % 11}.25' for i in range(20_000)]
    rows.insert(15_000, irregular_row)
    path = write_lines(row.replace(",", delimiter) for row in ["name,x,y", *rows])
    assert nk.load(path).shape == (20_000 + extra_row_count, 2)


NUMBER_CELLS = [
    *("", "NA", " n/a", "NA ", "None", "-", "?", "1e3", "+5", " 7 ", "007", "1.5", "1,5"),
    *("1.234", "1,234", "inf", "-nan", "True", "1_0", "1.", "5%", "1.6-", "oops", "2" * 20),
]
CLASS_CELLS = [
    ["01", "1.1", "1.10", "1"],
    ["1.0", "2.0", ""],
    ["None", "mild ", "NA", "mild"],
    ["true", "TRUE", "False"],
    ["1e3", "1000", "?", "+1"],
]

NAME_FORMATS = ["{:03}", "{}.10", "n{}", "n{} ", "item {}"]


NAME_CELLS = ["", "NA", "None", "x\ny", "x\n\n,,\n# y", 'a "b"', "a,b;c", "1,2\n3,4", "a\tb"]


IRREGULAR_LINES = ["", "  ", ",,", '""', "```", "# comment", "\N{NO-BREAK SPACE}", "\f", "Total"]


ROW_SUFFIXES = [",", ",,,", ", ", ",NA", ",,9", ',""', ',"', ',"\n"', '"']


def generate_irregular_table(rng):
    """Return the lines of a table with a random dialect and up to four irregularities."""
    delimiter, decimal_separator = rng.choice([",.", ",.", ";,", ";.", "\t.", "\t,", "|,", " ."])
    name_format = rng.choice(NAME_FORMATS)
    classes = rng.choice(CLASS_CELLS)
    digit_count = rng.randrange(4)
    should_quote_all = rng.random() < 0.3
    rows = [
        [
            name_format.format(i),
            *(
                f"{rng.gauss(0, 50):.{digit_count}f}".replace(".", decimal_separator)
                for _ in range(2)
            ),
            rng.choice(classes),
        ]
        for i in range(rng.randint(5, 14))
    ]
    irregularities = rng.choices(["number", "name", "short", "line", "suffix"], k=rng.randrange(5))
    for _ in range(irregularities.count("number")):
        rng.choice(rows)[rng.randint(1, 2)] = rng.choice(NUMBER_CELLS)
    for _ in range(irregularities.count("name")):
        rng.choice(rows)[0] = rng.choice(NAME_CELLS)
    for _ in range(irregularities.count("short")):
        rng.choice(rows).pop()

    def format_cell(cell):
        should_quote = should_quote_all or any(character in cell for character in delimiter + '"\n')
        return '"' + cell.replace('"', '""') + '"' if should_quote else cell

    padding = rng.choice(["", "", " "])
    lines = [(delimiter + padding).join(map(format_cell, row)) for row in rows]
    for _ in range(irregularities.count("suffix")):
        lines[rng.randrange(len(lines))] += rng.choice(ROW_SUFFIXES).replace(",", delimiter)
    for _ in range(irregularities.count("line")):
        line = rng.choice(IRREGULAR_LINES).replace(",", delimiter)
        lines.insert(rng.randrange(len(lines)), line)
    return [delimiter.join(["tag", "x", "y", "kind"]), *lines]


def get_read_outcome(path, options):
    try:
        values, rows, classes, metadata = read_source(path, **options)
    except ValueError as error:
        return {"error": str(error)}
    return {
        "values": {name: column.tolist() for name, column in values.items()},
        "rows": rows.tolist(),
        "classes": classes and (classes.codes.tolist(), classes.names),
        "row_names": None if metadata.row_names is None else metadata.row_names.tolist(),
        "excluded_columns": metadata.excluded_columns,
    }


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(8))
def test_csv_and_pandas_parsers_agree_on_irregular_tables(monkeypatch, seed):
    rng = random.Random(seed)
    error_count = 0
    table_count = 40
    for _ in range(table_count):
        lines = generate_irregular_table(rng)
        path = write_lines(lines)
        options = rng.choice([{}, {"classes": "kind"}, {"classes": "kind", "row_names": "tag"}])
        expected = get_read_outcome(path, options)
        error_count += "error" in expected
        with monkeypatch.context() as patch:
            patch.setattr(PANDAS_THRESHOLD_TARGET, 0)
            patch.setattr("naive_kmeans.data.text.ROWS_PER_CHUNK", 4)
            patch.setattr(
                "naive_kmeans.data.quoting.BLOCK_SIZE_CHARACTERS", rng.choice([1, 40, 8192])
            )
            assert get_read_outcome(path, options) == expected, (lines, options)
    assert 0 < error_count < table_count * 0.7


EDGE_CASE_CELLS = [
    *("", "NA", " n/a", "-", "?", "1e3", "+5", " 7 ", "1.5", "1,5", "1.234", "1,234", "007"),
    *("inf", "1_0", "٣", "True", "1e999", "9007199254740993", "1.", ".5", "e", "--1", "5%"),
]
# Each element of `CSV_DIALECTS` is a (delimiter, decimal separator) pair.
CSV_DIALECTS = [(",", "."), (";", ","), (";", "."), ("\t", "."), ("|", ",")]


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(8))
def test_csv_and_pandas_parsers_agree_on_edge_case_cells(monkeypatch, seed):
    def get_load_outcome():
        try:
            dataframe = nk.load("t.csv", classes="kind")
        except ValueError as error:
            return str(error)
        return dataframe.to_dict()

    rng = np.random.default_rng(seed)
    for _ in range(30):
        delimiter, decimal_separator = CSV_DIALECTS[rng.integers(len(CSV_DIALECTS))]
        numbers = rng.normal(0, 50, (rng.integers(3, 12), 3)).round(rng.integers(4))
        rows = [
            [f"{value:g}".replace(".", decimal_separator) for value in row] + [str(i % 2)]
            for i, row in enumerate(numbers)
        ]
        for _ in range(rng.integers(3)):
            rows[rng.integers(len(rows))][rng.integers(3)] = rng.choice(EDGE_CASE_CELLS)
        text = "\n".join(map(delimiter.join, [["a", "b", "c", "kind"], *rows]))
        Path("t.csv").write_text(text, "utf-8")
        expected = get_load_outcome()
        with monkeypatch.context() as patch:
            patch.setattr(PANDAS_THRESHOLD_TARGET, 0)
            patch.setattr("naive_kmeans.data.text.ROWS_PER_CHUNK", 3)
            assert expected == get_load_outcome(), text
