"""Tests for the automatic exclusion of columns, and the options that restore them."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY

ROW_COUNT = 120


def write_table(level_count_by_column, has_header=True):
    """Write table.csv with integer levels per `level_count_by_column`, or floats for None."""
    rng = np.random.default_rng(0)
    values = {
        name: rng.integers(1, level_count + 1, ROW_COUNT) if level_count else rng.random(ROW_COUNT)
        for name, level_count in level_count_by_column.items()
    }
    pd.DataFrame(values).to_csv("table.csv", index=False, header=has_header)
    return "table.csv"


def test_count_columns_are_not_excluded_as_codes(run_cli, run_cli_to_json):
    expected = ["price", "weight_kg", "discount", "quantity"]
    assert run_cli_to_json(DATA_DIRECTORY / "count-as-code.csv")["columns"] == expected
    assert run_cli_to_json(DATA_DIRECTORY / "rooms-and-area.csv")["columns"] == ["rooms", "area"]
    output = run_cli("explore", DATA_DIRECTORY / "rooms-and-area.csv", "-o", "page.html").out
    assert "Columns used: rooms, area" in output


@pytest.mark.parametrize(
    ("level_count_by_column", "has_header", "expected"),
    [
        ({"n": 5, "a": None, "b": None}, True, ["a", "b"]),
        ({"n": 6, "a": None, "b": None}, True, ["n", "a", "b"]),
        ({"n": 2, "a": None}, True, ["n", "a"]),
        ({"n": 2, "year": 3, "a": None}, True, ["n", "a"]),
        ({"zip code": 12, "a": None, "b": None}, True, ["a", "b"]),
        ({"n": 12, "a": None, "b": None}, False, ["column 2", "column 3"]),
    ],
)
def test_load_excludes_integer_column_as_code_only_within_limits(
    level_count_by_column, has_header, expected
):
    assert list(nk.load(write_table(level_count_by_column, has_header))) == expected


def parse_restore_options(output):
    """Map each excluded column to its restore option in `output`, split into shell arguments."""
    matches = re.findall(
        r"^  (--columns\S* .*?) ?restores (.*?)(?:, which .*)?\.$", output, re.MULTILINE
    )
    return {column: shlex.split(option) for option, column in matches}


@pytest.mark.slow_except(3)
@pytest.mark.parametrize(
    "column_names",
    [
        ["a", "kind", "b"],
        ["-a", "kind", "b"],
        ["price, net", 'the "kind"', "it's $5!"],
        ["a", "3", "1-2"],
        ["a", "kind", *(f"gene {number}" for number in range(30))],
        ["1-32", "kind", *(f"gene {number}" for number in range(30))],
    ],
    ids=lambda column_names: " ".join(column_names[:3]),
)
def test_printed_option_restores_excluded_code_column(run_cli_to_json, column_names):
    path = write_table(dict.fromkeys(column_names) | {column_names[1]: 3})
    record = run_cli_to_json(path, "--header", 1)
    assert column_names[1] not in record["columns"]
    (option,) = parse_restore_options(record["output"]).values()
    assert run_cli_to_json(path, "--header", 1, *option)["columns"] == column_names


@pytest.mark.parametrize(
    ("filename", "column"),
    [
        ("id-column.csv", "customer_id"),
        ("label-column.csv", "label"),
        ("r-write-csv.csv", "column 1"),
        ("row-number-first.data", "column 1"),
        ("noise-class.txt", "column 1"),
    ],
)
def test_printed_option_restores_excluded_numeric_column(run_cli_to_json, filename, column):
    record = run_cli_to_json(DATA_DIRECTORY / filename, "-k", 1)
    options = parse_restore_options(record["output"])
    assert list(options) == [column]
    restored_record = run_cli_to_json(DATA_DIRECTORY / filename, "-k", 1, *options[column])
    assert set(restored_record["columns"]) == {*record["columns"], column}
    assert restored_record["rows"] == record["rows"]


def test_sparse_column_gets_restore_option_only_if_enough_rows_remain(run_cli_to_json):
    dataframe = pd.read_csv(write_table({"a": None, "b": None, "c": None}))
    dataframe.loc[20:, "c"] = np.nan
    dataframe.to_csv("table.csv", index=False)
    output = run_cli_to_json("table.csv")["output"]
    assert "restores c, which has a value in only 20 of the rows" in output
    assert len(run_cli_to_json("table.csv", *parse_restore_options(output)["c"])["rows"]) == 20
    assert "restores" not in run_cli_to_json(DATA_DIRECTORY / "sparse-column.csv")["output"]


def test_restore_option_preserves_explicit_exclusions(run_cli_to_json):
    path = write_table({"kind": 3, "group": 2, "a": None, "b": None, "c": None})
    arguments = (path, "--exclude", "c", "--classes", "group")
    options = parse_restore_options(run_cli_to_json(*arguments)["output"])
    assert options == {"kind": ["--columns", "kind,a,b"]}
    assert run_cli_to_json(*arguments, *options["kind"])["columns"] == ["kind", "a", "b"]
    assert "restores" not in run_cli_to_json(path, "--columns", "a,b")["output"]


def test_unusable_columns_get_no_restore_option(run_cli_to_json):
    Path("table.csv").write_text("id,index,blank,x,y\nA1,1,,1,2\nA2,2cm,,4,1\nA3,3,,9,7\n")
    output = run_cli_to_json("table.csv")["output"]
    assert "Excluded columns: id" in output and "restores" not in output


def test_explore_lists_excluded_columns_and_restores_them(run_cli):
    argv = ("explore", write_table({"a": None, "b": None, "c": None, "kind": 3}), "-o", "a.html")
    output = run_cli(*argv).out
    expected = (
        "Excluded columns: c (over the column limit), kind (categorical code with 3 distinct "
        "values)"
    )
    assert expected in output
    options = parse_restore_options(output)
    assert list(options) == ["kind", "c"]
    for column, option in options.items():
        assert f"Columns used: a, {column} (" in run_cli(*argv, *option).out


def test_numeric_classes_preserve_text_in_large_file():
    classes = ["01", "1.1", "1.10"]
    lines = [f"{row * 0.37},{row % 89}.5,{classes[row % 3]}" for row in range(20_000)]
    Path("table.csv").write_text("\n".join(["x,y,kind", *lines]))
    assert sorted(nk.load("table.csv", classes="kind")["kind"].unique()) == classes
