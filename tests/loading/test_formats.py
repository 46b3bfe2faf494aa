"""Tests of ARFF files, text encodings, and corrupt or unsupported files."""

from pathlib import Path

import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import generate_feature_table, round_trip_cells

ARFF_TEXT = r"""% It's a comment, with @data in it
@RELATION trees
@ATTRIBUTE x NUMERIC
@attribute "y" real
@attribute 'Baum\'s Größe' string
@attribute planted date "yyyy-MM-dd"
@attribute plot{1,9}

@DATA
2,1.50,'ash, 5% "old"',2020-01-02,1
  % and here's another
?,3,Föhre,2020-01-03,9
4,5,"oak's",?,?
6,8,'it\'s',2020-01-05,9
"""


def test_arff_with_partially_quoted_values_is_loaded():
    table = nk.load(DATA_DIRECTORY / "quoted-later.arff", classes="c")
    assert (list(table), len(table)) == (["a", "b", "c"], 9)
    assert table["c"].tolist()[:2] == ["y", "big one"]


def test_arff_with_comments_strings_and_dates_round_trips(run_cli_to_json):
    Path("t.arff").write_text(ARFF_TEXT, "utf-8")
    record = run_cli_to_json("t.arff", "-k", 2)
    assert (record["columns"], record["rows"]) == (["x", "y"], [1, 3, 4])
    assert "plot (nominal)" in record["output"]
    assert round_trip_cells("t.arff") == [
        ["x", "y", "Baum's Größe", "planted", "plot"],
        ["2", "1.50", 'ash, 5% "old"', "2020-01-02", "1"],
        ["?", "3", "Föhre", "2020-01-03", "9"],
        ["4", "5", "oak's", "?", "?"],
        ["6", "8", "it's", "2020-01-05", "9"],
    ]


@pytest.mark.parametrize("delimiter", [",", ", ", ",\t", "\t", " "])
def test_arff_is_loaded_with_any_delimiter(delimiter):
    data_section = "1|'a, b'|2 % first\n3|c|4.5\n".replace("|", delimiter)
    attribute_section = "@attribute x real\n@attribute c {'a, b',c}\n@attribute y real\n"
    Path("t.arff").write_text(f"@relation t\n{attribute_section}@data\n{data_section}")
    assert nk.load("t.arff", classes="c").to_numpy().tolist() == [[1, 2, "a, b"], [3, 4.5, "c"]]


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("6,8cm,elm,?,9", "line 15, column y: '8cm'"),
        ("6,8,elm,?,9,9", "line 15 has 6 cells, expected 5"),
        ("{0 6, 1 8}", "neither sparse nor relational"),
    ],
)
def test_invalid_arff_row_is_rejected(run_failing_cli, row, expected_message):
    Path("t.arff").write_text(ARFF_TEXT + row, "utf-8")
    assert expected_message in run_failing_cli("animate", "t.arff")


@pytest.mark.parametrize("file_name", ["book.xlsx", "data.arff"])
def test_corrupt_workbook_or_arff_is_rejected(run_failing_cli, file_name):
    Path(file_name).write_bytes(b"PK\3\4 nothing")
    assert f"{file_name} cannot be" in run_failing_cli("animate", file_name)


@pytest.mark.parametrize(
    ("encoding", "column_name"),
    [
        ("cp1250", "šířka"),
        ("cp1251", "рост"),
        ("cp932", "身長"),
        ("gbk", "身高"),
        ("cp949", "무게"),
    ],
)
def test_decoding_error_suggests_correct_encoding(run_failing_cli, encoding, column_name):
    Path("t.csv").write_text(f"{column_name},y\n1,2\n3,4\n", encoding)
    assert encoding in run_failing_cli("animate", "t.csv")
    assert list(nk.load("t.csv", encoding=encoding)) == [column_name, "y"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_non_utf8_file_requires_encoding_option(run_failing_cli, run_cli_to_json, encoding):
    Path("t.csv").write_text("größe,y\n1,2\n3,4\n", encoding)
    assert "--encoding" in run_failing_cli("animate", "t.csv")
    assert run_cli_to_json("t.csv", "-k", 2, "--encoding", encoding)["columns"] == ["größe", "y"]


@pytest.mark.parametrize(
    "json_options", [{}, {"orient": "values"}, {"orient": "records", "lines": True}]
)
def test_json_error_suggests_valid_conversion_code(run_failing_cli, json_options):
    pd.DataFrame({"a": generate_feature_table(), "b": generate_feature_table()}).to_json(
        "t.json", **json_options
    )
    description, _, conversion_code = run_failing_cli("animate", "t.json").partition("Python: ")
    assert "JSON, which is not supported" in description
    exec(conversion_code, {"pandas": pd})
    assert nk.load("table.csv").shape == (120, 2)
