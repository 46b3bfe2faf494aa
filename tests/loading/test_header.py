"""Tests of distinguishing the header from titles, unit rows and data rows."""

from pathlib import Path

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import SAMPLE_POINTS, load_text, write_lines, write_rows


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n3,4\n",
        "1,2\n1.5,2.5\n",
        "a,1,2\nb,3,4\n",
        "Title;\n1;2\n3;4\n",
        "# points\n1,2\n3,4\n",
        "2000,1950\n1500,1800\n",
        "0,1\n1.5,2.5\n",
        "H (cm) W (kg)\n170 60\n180 70\n",
    ],
)
def test_first_data_row_is_not_parsed_as_header(text):
    assert load_text(text).shape == (2, 2)


def test_first_row_of_accounting_negatives_is_data():
    rows = [["x", "y"], ["(1.6)", "(20)"], [3.5, 8], [9.5, 4]]
    assert nk.load(write_rows(rows)).to_numpy().tolist() == [[-1.6, -20], [3.5, 8], [9.5, 4]]


def test_row_of_parenthesized_column_numbers_is_skipped():
    rows = [["x", "y"], ["(1)", "(2)"], *SAMPLE_POINTS]
    assert np.array_equal(nk.load(write_rows(rows)), SAMPLE_POINTS)


@pytest.mark.parametrize(
    ("first_row", "expected"), [("(1.6),(20)", [[-1.6, -20]]), ("(1),(2)", []), ("(cm),(kg)", [])]
)
def test_first_row_in_parentheses_is_data_unless_units_or_numbering(
    parser_backend, first_row, expected
):
    table = nk.load(write_lines(["a,b", first_row, "3.5,4", "5.5,7"]))
    assert table.to_numpy().tolist() == [*expected, [3.5, 4], [5.5, 7]]


def test_first_row_with_invalid_cell_is_not_parsed_as_header(parser_backend):
    lines = [",width,height,kind", "1,about 1.5,2,a", "2,2.5,3,a", "3,7,8.5,b", "4,8,9.5,b"]
    with pytest.raises(ValueError, match=r"line 2, column width: 'about 1\.5'"):
        nk.load(write_lines(lines))


def test_percentages_are_header_only_above_plain_numbers():
    assert load_text("10%,50%\n1.5,7\n2.5,9\n").to_numpy().tolist() == [[1.5, 7], [2.5, 9]]
    assert load_text("10%,50%\n15%,70%\n25%,90%\n").to_numpy().tolist()[0] == [10, 50]


def test_text_column_does_not_imply_header():
    table = load_text("ash,1.5,7\nelm,2.5,3\noak,0.5,9\n")
    assert table.to_numpy().tolist() == [[1.5, 7], [2.5, 3], [0.5, 9]]


def test_irregular_numeric_header_requires_header_option(run_failing_cli):
    assert "--header 1" in run_failing_cli("animate", DATA_DIRECTORY / "numbered-votes.csv")
    assert nk.load(DATA_DIRECTORY / "numbered-votes.csv", header=1).shape == (24, 6)


def test_consecutive_first_row_of_ratings_requires_header_option():
    Path("t.csv").write_text("1,2,3,4,5\n3,1,4,1,5\n2,2,5,4,3\n")
    with pytest.raises(ValueError, match="--header"):
        nk.load("t.csv")


def test_ambiguous_header_error_quotes_line(run_failing_cli):
    message = run_failing_cli("animate", DATA_DIRECTORY / "numbered-votes.csv")
    assert "line 1: 'name, party, 1, 3, 7, 11, 19, 24' could be either a header or data" in message
