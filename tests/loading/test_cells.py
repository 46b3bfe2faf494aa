"""Tests of number parsing: signs, decimal separators, currencies and missing values."""

import csv
import io
from itertools import product

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import load_text, write_rows, write_workbook


def test_trailing_minus_column_is_numeric():
    table = nk.load(DATA_DIRECTORY / "trailing-minus.csv")
    assert list(table) == ["revenue", "margin", "visits"]
    assert table["margin"][5:12].tolist() == [2.2, -1.6, -1.2, -0.5, -1.6, -1.6, -1.0]


@pytest.mark.parametrize(
    ("positive_cell", "negative_cell", "expected"),
    [
        ("2.5", "1.6-", -1.6),
        ("2.5", "(1.6)", -1.6),
        ("2,5", "1,6−", -1.6),
        ("2", "1.200,5-", -1200.5),
        ("2", "(1,200,000)", -1200000),
        ("$2.50", "($1,200.50)", -1200.5),
        ("$ 2.50", " $ (1,200.50)", -1200.5),
        ("2,50 €", "1 200,50- €", -1200.5),
        ("2.5%", "(1.6%)", -1.6),
        ("2.5%", "(1.6)%", -1.6),
    ],
)
def test_accounting_negative_is_parsed(positive_cell, negative_cell, expected):
    rows = [["x", "y"], [7, positive_cell], [3, negative_cell], [9, negative_cell]]
    assert nk.load(write_rows(rows))["y"][1:].tolist() == [expected] * 2


@pytest.mark.parametrize("cell", ["-1.6-", "(-1.6)", "(1.6", "12,-", "12.-", "1-2"])
def test_malformed_accounting_negative_is_rejected(run_failing_cli, cell):
    rows = [["x", "y"], [7, 2], [3, 8], [9, cell], [4, 5]]
    assert f"line 4, column y: {cell!r}" in run_failing_cli("animate", write_rows(rows))


def test_parentheses_are_rejected_in_column_with_leading_minus(run_failing_cli):
    rows = [["x", "y"], [7, -2.5], [3, 8], [9, "(1.6)"]]
    assert "line 4, column y: '(1.6)'" in run_failing_cli("animate", write_rows(rows))


def test_ambiguous_accounting_negative_requires_decimal_option(run_failing_cli):
    path = write_rows([["x", "y"], [7, 951], [3, "(1,234)"], [9, 640]])
    assert "'(1,234)' has an ambiguous decimal or thousands" in run_failing_cli("animate", path)
    assert nk.load(path, decimal=".")["y"].tolist() == [951, -1234, 640]


@pytest.mark.parametrize("file_format", ["comma", "semicolon", "workbook"])
@pytest.mark.parametrize(
    "amounts",
    [
        ["459.400,50 €", "-1.200,00 €", "7,25 €"],
        ["459\u202f400,50\xa0€", "-1\u202f200,00\xa0€", "7,25\xa0€"],
        ["CHF 459'400.50", "CHF-1'200.00", "CHF 7.25"],
        ["Fr. 459’400.50", "-Fr. 1’200.00", "Fr. 7.25"],
        ["459\xa0400,50 kr", "−1\xa0200,00 kr", "7,25 kr"],
        ["R$ 459.400,50", "-R$ 1.200,00", "R$ 7,25"],
        ["₹ 4,59,400.50", "(₹ 1,200.00)", "₹ 7.25"],
    ],
    ids=["de_DE", "fr_FR", "de_CH", "de_CH_francs", "sv_SE", "pt_BR", "en_IN"],
)
def test_localized_currency_column_is_parsed(file_format, amounts):
    rows = [["x", "amount"], *zip([7, 3, 9], amounts, strict=True)]
    if file_format == "workbook":
        path = write_workbook(rows)
    else:
        path = write_rows(rows, "," if file_format == "comma" else ";")
    assert nk.load(path)["amount"].tolist() == [459400.5, -1200, 7.25]


def test_mixed_currencies_are_rejected(run_failing_cli):
    rows = [["x", "y"], [7, "CHF 2.50"], [3, "EUR 8.00"], [9, "CHF 1.00"]]
    assert "is not a finite number" in run_failing_cli("animate", write_rows(rows))


def test_code_with_currency_prefix_is_parsed_as_text():
    rows = [["x", "y"], [7, "CHF1"], [3, "CHF2"], [9, "CHF5"]]
    assert list(nk.load(write_rows(rows))) == ["x"]


def test_load_parses_percentages_and_thousands_separators(run_failing_cli):
    assert nk.load(DATA_DIRECTORY / "percent.csv")["margin"].tolist() == [5, 6, 7, 60, 61, 62]
    populations = nk.load(DATA_DIRECTORY / "thousands.csv")["people"]
    assert populations.agg(["min", "max"]).tolist() == [1200, 2.6e6]

    ambiguous_path = DATA_DIRECTORY / "thousands-or-decimals.csv"
    message = run_failing_cli("animate", ambiguous_path)
    assert "'1.234'" in message
    assert "--decimal" in message
    assert nk.load(ambiguous_path, decimal=",").iloc[0, 0] == 1234
    assert nk.load(ambiguous_path, decimal=".").iloc[0, 0] == 1.234


def test_scientific_notation_is_not_parsed_as_thousands():
    assert nk.load(DATA_DIRECTORY / "exponents.csv")["current"][0] == 0.001234
    assert load_text("x\ty\n1,234e-03\t1\n5,678E+02\t2\n")["x"].tolist() == [0.001234, 567.8]


@pytest.mark.slow_except(2)
@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("decimal_separator", ".,")
def test_formatted_numbers_round_trip_or_require_decimal_option(delimiter, decimal_separator):
    rng = np.random.default_rng(0)
    ambiguous_count = 0
    for format_type, precision, _ in product("feg", range(9), range(2)):
        lower_bound = rng.choice([-9, 1])
        row_count = rng.integers(3, 9)
        column_count = rng.integers(2, 4)
        values = rng.uniform(lower_bound, 9, size=(row_count, column_count))
        values *= 10.0 ** rng.integers(-4, 6, size=column_count)
        cells = [[f"{value:.{precision}{format_type}}" for value in row] for row in values]
        column_names = ["mass", "heat", "flow"][:column_count]
        rows = [[cell.replace(".", decimal_separator) for cell in row] for row in cells]
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=delimiter).writerows([column_names, *rows])
        text = buffer.getvalue()
        try:
            table = load_text(text, columns=column_names)
        except ValueError as error:
            assert "--decimal" in str(error), text
            table = load_text(text, columns=column_names, decimal=decimal_separator)
            ambiguous_count += 1
        assert table.to_numpy().tolist() == np.array(cells, float).tolist(), text
    assert ambiguous_count < 5


def test_dash_is_missing_in_numeric_column_and_valid_in_class_column(caplog):
    assert nk.load(DATA_DIRECTORY / "dash.csv").shape == (23, 2)
    assert "Excluded 1 row with a missing value (1 in depth)" in caplog.text
    table = load_text("x,sign\n5%,+\n-,+\n-7%,-\n", classes="sign")
    assert table.to_numpy().tolist() == [[5, "+"], [-7, "-"]]
