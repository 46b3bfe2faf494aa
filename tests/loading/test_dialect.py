"""Tests of delimiter detection, row splitting and comment lines."""

import subprocess
import sys
from pathlib import Path

import pytest

import naive_kmeans as nk
from naive_kmeans.data import dialect
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import load_text, write_lines


@pytest.mark.parametrize(
    ("text", "delimiter", "expected_cells"),
    [
        (' a ,  1,"b, c "\n', ",", [" a ", "  1", "b, c "]),
        ('1, "b, c"\n', ",", ["1", "b, c"]),
        ("  1   2\n", " ", ["1", "2"]),
    ],
)
def test_iter_rows_preserves_padding_only_with_keep_whitespace(text, delimiter, expected_cells):
    assert next(dialect.iter_rows(text, delimiter, keep_whitespace=True)).cells == expected_cells
    assert next(dialect.iter_rows(text, delimiter)).cells == [
        cell.strip() for cell in expected_cells
    ]


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [
        ("1,5\n2\n3,25\n4,5\n", [[1.5], [2], [3.25], [4.5]]),  # One row has no comma.
        ("1,5\n2,7\n3,25\n4,5\n", [[1, 5], [2, 7], [3, 25], [4, 5]]),
        ("mass\n1,5\n2,7\n3,25\n", [[1.5], [2.7], [3.25]]),
        # A blank line marks the first line as a title instead of a column name.
        ("my table\n\n1,5\n2,7\n3,25\n", [[1, 5], [2, 7], [3, 25]]),
    ],
)
def test_comma_is_decimal_separator_only_with_evidence(text, expected_rows):
    assert load_text(text).to_numpy().tolist() == expected_rows


def test_comma_is_ambiguous_directly_below_two_word_line():
    with pytest.raises(ValueError, match="one column and two"):
        load_text("my table\n1,5\n2,7\n3,25\n")


def test_single_column_with_thousands_separators_is_not_split(parser_backend):
    table = nk.load(DATA_DIRECTORY / "one-column-thousands.csv")
    assert table.to_dict("list") == {"mass": [52978.3, 49274.6, 49385.3, 51802.9, 45492.1]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mass 52.978,3 49.274,6 51.802,9", [[52978.3], [49274.6], [51802.9]]),
        ("mass 1,200,000 52,978 951", [[1200000], [52978], [951]]),
        ("mass 978.3 NA -1,274.6 1,802.9", [[978.3], [-1274.6], [1802.9]]),
        ("price $52,978.30 $49,274.60 $1,802.90", [[52978.3], [49274.6], [1802.9]]),
        ("age,mass 52,978.3 49,274.6 51,802.9", [[52, 978.3], [49, 274.6], [51, 802.9]]),
        ("52,978.3 49,274.6 51,802.9", [[52, 978.3], [49, 274.6], [51, 802.9]]),
        ("5.978,3.5 4.274,6.5 1.802,9.5", [[5.978, 3.5], [4.274, 6.5], [1.802, 9.5]]),
    ],
)
def test_header_width_determines_whether_comma_is_delimiter(parser_backend, text, expected):
    assert nk.load(write_lines(text.split())).to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("lines", "decimal", "expected"),
    [
        (["body mass", "52,978.3", "49,274.6"], ".", [52978.3, 49274.6]),
        (["52,978.3", "49,074.6"], ".", [52978.3, 49074.6]),
        (["1,978.3", "974.6", "1,274.6"], ".", [1978.3, 974.6, 1274.6]),
        (["body mass", "52.978,3", "49.274,6"], ",", [52978.3, 49274.6]),
    ],
)
def test_ambiguous_thousands_error_suggests_correct_decimal_option(lines, decimal, expected):
    path = write_lines(lines)
    with pytest.raises(ValueError, match=f"For one, pass --decimal [{decimal}] "):
        nk.load(path)
    assert nk.load(path, decimal=decimal).to_numpy().tolist() == [[value] for value in expected]


def test_spaces_in_tab_delimited_file_are_delimiters_or_thousands_separators():
    table = nk.load(DATA_DIRECTORY / "stray-spaces.txt")
    assert table.iloc[6].tolist() == [1.01, 0.71, 0.55, -0.03]
    table = load_text("x\ty\n" + "1.5\t2\n" * 300 + "3.5 -4\n5\t\t6\n")
    assert table.to_numpy()[-2:].tolist() == [[3.5, -4], [5, 6]]
    assert load_text("x\ty\n1 200\t2\n3 400\t\n5\t6\n")["x"].tolist() == [1200, 5]


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_short_space_delimited_row_is_dropped_with_any_line_ending(parser_backend, line_ending):
    table = load_text(
        line_ending.join(["a b c", "1 2 3", "5 6", "7 8 9.5", "2 4 1"]), columns="a,b"
    )
    assert table.to_numpy().tolist() == [[1, 2], [7, 8], [2, 4]]


def test_load_reads_long_cell_and_restores_csv_field_size_limit():
    Path("t.csv").write_text(f"x,y,note\n1.5,2,{'a' * 200_000}\n3,4.5,b\n")
    script = (
        "import csv; csv.field_size_limit(1000); import naive_kmeans as nk;"
        "print(nk.load('t.csv').shape, csv.field_size_limit())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"(2, 2) 1000"


def test_comment_lines_are_not_parsed_as_header_or_data():
    table = nk.load(DATA_DIRECTORY / "comments.data")
    assert (list(table), len(table)) == (["column 2", "column 3", "column 4"], 12)


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        ("# Made by hand; twice, in 2020\nx,y\n1.5,2\n# a gap, here\n3,4\n#end\n5,7\n", "x y"),
        ("# a, b, c\n" * 300 + "x;y\n1,5;2\n3;4\n5;7\n", "x y"),
        ("# seed 42\n# x y\n1.5 2\n# second batch\n3 4\n# 9 9\n5 7\n", "x y"),
        ("# three points of mine\n1.5 2\n3 4\n5 7\n", "column 1 column 2"),
        ("# x y\n1 1.5 2\n2 3 4\n3 5 7\n", "x y"),
        ("#,x,y\n1,1.5,2\n2,3,4\n3,5,7\n", "x y"),
        ("# of rooms,y\n1.5,2\n3,4\n5,7\n", "# of rooms y"),
        ("rank,x,y\n#1,1.5,2\n# 2,3,4\n#ff0000,5,7\n", "x y"),
        ("tag x y\n#1 1.5 2\n#a 3 4\n#b 5 7\n", "x y"),
        ('note,x,y\n"a\n# b",1.5,2\nc,3,4\nd,5,7\n', "x y"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_line_starting_with_hash_is_skipped_only_if_comment(text, expected_names):
    table = load_text(text)
    assert (" ".join(table), table.to_numpy().tolist()) == (
        expected_names,
        [[1.5, 2], [3, 4], [5, 7]],
    )


def test_error_line_number_includes_comment_lines():
    with pytest.raises(ValueError, match="line 5, column y"):
        load_text("# one\nx,y\n1,2\n# two\n3,4cm\n")
