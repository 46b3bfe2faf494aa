"""End-to-end tests of reading delimited text in many layouts and dialects."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import load_text


@pytest.mark.parametrize(
    ("file_name", "expected_output"),
    [
        ("clean.csv", "width, height (6 rows)"),
        ("no-header.csv", "6 rows"),
        ("spreadsheet.csv", "Width, Height"),
        ("r-write-csv.csv", "Excluded columns: column 1 (unnamed), kind (text)"),
        ("r-write-table.txt", "width, height"),
        ("id-column.csv", "Excluded columns: customer_id (identifier)"),
        ("missing.csv", "Excluded 2 rows"),
        ("odd-names.csv", "price $ per $100, <b>高さ</b> & more"),
    ],
)
def test_equivalent_files_give_same_clustering(run_cli_to_json, file_name, expected_output):
    record = run_cli_to_json(DATA_DIRECTORY / file_name, "-k", 2)
    assert (sorted(record["means"]), record["cost"]) == ([[2, 2.5], [7.5, 9]], 2)
    assert expected_output in record["output"]
    assert record["rows"] == (
        [1, 2, 4, 6, 7, 8] if file_name == "missing.csv" else [1, 2, 3, 4, 5, 6]
    )


@pytest.mark.parametrize(
    ("file_name", "options", "expected_fragments"),
    [
        ("dirty-cell.csv", "-k 2", ["height", "line 4", "2.5cm"]),
        ("three-places.csv", "-k 4", ["only 3 distinct points"]),
        ("huge-values.csv", "-k 2", ["column x", "too large to square"]),
        ("clean.csv", "--columns weight", ["weight", "width, height"]),
        ("r-write-csv.csv", "--columns kind", ["line 2", "kind", "'a'"]),
    ],
)
def test_cli_error_identifies_cause_of_invalid_input(
    run_failing_cli, file_name, options, expected_fragments
):
    message = run_failing_cli("animate", DATA_DIRECTORY / file_name, *options.split())
    assert all(fragment in message for fragment in expected_fragments)


@pytest.mark.slow_except(36)
@pytest.mark.parametrize(
    ("text", "expected_names", "expected_rows"),
    [
        ("sep=;\nx;y\n1,5;2\n3;4\n", "x y", [[1.5, 2], [3, 4]]),
        ('x,y\n"1,5","2"\n"3","4,25"\n', "x y", [[1.5, 2], [3, 4.25]]),
        ("x y\n1,5 2,5\n3,5 4,5\n", "x y", [[1.5, 2.5], [3.5, 4.5]]),
        ("  x     y\n1.5\t\t2\n  3    4  \n", "x y", [[1.5, 2], [3, 4]]),
        ("# x y\n1.5e+00 2e+00\n3e+00 4e+00\n", "x y", [[1.5, 2], [3, 4]]),
        ("| x | y |\n|---|---|\n| 1.5 | 2 |\n| 3 | 4 |\n", "x y", [[1.5, 2], [3, 4]]),
        ("x\n1,5\n2,5\n", "x", [[1.5], [2.5]]),
        ("Heights of the class\nx\ncm\n1.5\n2\n", "x", [[1.5], [2]]),
        ("id,x,y\n,furlong,furlong\n7,1,2\n8,3,4\n", "x y", [[1, 2], [3, 4]]),
        ("Rows,2\nSource,lab\n\nx,y\n1,2\n3,4\n", "x y", [[1, 2], [3, 4]]),
        ("My data\nx y\n1 2\n3 4\n", "x y", [[1, 2], [3, 4]]),
        ("x,y\n1,2,\n3,4,\n", "x y", [[1, 2], [3, 4]]),
        ("x,y,\n1,2\n3,4\n", "x y", [[1, 2], [3, 4]]),
        ("x,y,remark\n1,2\n3,4,odd\n5,6\n", "x y", [[1, 2], [3, 4], [5, 6]]),
        ('note,x,y\n"two\nlines; a, b",1,2\nc,3,4\n', "x y", [[1, 2], [3, 4]]),
        ("place,2019,2020\nA,1,2\nB,3,4\n", "2019 2020", [[1, 2], [3, 4]]),
        (",0,1\n0,1,2\n1,3,4\n", "0 1", [[1, 2], [3, 4]]),
        ("0,1\n1.0,2.0\n3.0,4.5\n", "0 1", [[1, 2], [3, 4.5]]),
        ("Unnamed: 0,grid,price_index\n0,1,2\n1,3,4\n", "grid price_index", [[1, 2], [3, 4]]),
        ("x y\nMazda 1 2\nFiat 3 4\n", "x y", [[1, 2], [3, 4]]),
        ("x,day,ok\n−1,2026-01-02,True\n2\u00a0,2026-01-03,False\n", "x", [[-1], [2]]),
        ("id,x,y\n7,1,2\n8,3,4\nTotal,4,6\n,,\n", "x y", [[1, 2], [3, 4]]),
        ("n,x\na,1\nb,2\nTotal,3\nMean,1.5\n", "x", [[1], [2]]),
        ("x,grade\n1,good\n2,average\n", "x", [[1], [2]]),
        (",400,500\n0,0.1,0.2\n1,0.3,0.4\n", "400 500", [[0.1, 0.2], [0.3, 0.4]]),
        ("n,400,450,500\na,1,2,3\nb,4,5,6\n", "400 450 500", [[1, 2, 3], [4, 5, 6]]),
        ("0,1,2\n5.1,3.5,0\n4.9,3.0,1\n", "0 1 2", [[5.1, 3.5, 0], [4.9, 3, 1]]),
        ("x;y\n1.234;2,5\n5.678;3,5\n9;1,5\n", "x y", [[1234, 2.5], [5678, 3.5], [9, 1.5]]),
        ("x;y\n1 234,5;2\n5’678;3\n", "x y", [[1234.5, 2], [5678, 3]]),
        ("x,y\n1.234,2\n5.678,3\n", "x y", [[1.234, 2], [5.678, 3]]),
        ("x;y\n1,5 %;$5\n0;-$6\n", "x y", [[1.5, 5], [0, -6]]),
        ("Al,?,?\nBo,1,2\nCy,3,4\n", "", [[1, 2], [3, 4]]),
        ("x\ty\tz\n1\t\t3\n4\t5\t6\n7\t8\t9\n", "x y z", [[4, 5, 6], [7, 8, 9]]),
        ("```csv\nx,y\n-,-\n1,2\n3,4\n```\n", "x y", [[1, 2], [3, 4]]),
        ("n,10%,20%\na,1,2\nb,3,4\n", "10% 20%", [[1, 2], [3, 4]]),
        ("n,2019,2015,2010\na,1,5,2\nb,3,4,9\n", "2019 2015 2010", [[1, 5, 2], [3, 4, 9]]),
        ("n,x,y\nA,1,2\nB,2,3\nC,3,5\n", "x y", [[1, 2], [2, 3], [3, 5]]),
        (
            "n,price,qty\nA,2.5,10\nB,4,20\nTotal,3.5,30\nCount,2,2\n",
            "price qty",
            [[2.5, 10], [4, 20]],
        ),
        ("n,x,y\nA,1,2\nB,2,4\nMean,1.5,3\nSD,0.7,1.4\n", "x y", [[1, 2], [2, 4]]),
        ("n,x\nN sum,19\na,12\nb,7\nS sum,24\nc,15\nd,9\nTotal,43\n", "x", [[12], [7], [15], [9]]),
        ("day,x\n46027,1\n46064,2\n", "x", [[1], [2]]),
        ("x\n1\n2\n3\n4\n10\n", "x", [[1], [2], [3], [4], [10]]),
        ("x,y\n1,1\n2,2\n3,3\n", "x y", [[1, 1], [2, 2], [3, 3]]),
        ("n,x,y\na,1.5,2\nb,3,4\nSumme,4.5,6\n", "x y", [[1.5, 2], [3, 4]]),
        ("n,x,y\nWorld,450,600\na,150,200\nb,300,400\n", "x y", [[150, 200], [300, 400]]),
        ("1,2,3\n4,5,6\n7,8,9\n", "", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        ("0,1,2,3,4\n3,1,4,1,5\n9,2,6,5,3\n", "0 1 2 3 4", [[3, 1, 4, 1, 5], [9, 2, 6, 5, 3]]),
        ("3\n1.5 2\n3 4\n5 6\n", "", [[1.5, 2], [3, 4], [5, 6]]),
        (f"n,x\n{'a' * 200_000},1\nb,2\n", "x", [[1], [2]]),
        ("id,x,y\nnumber,meters,seconds\n1,1,2\n2,3,4\n", "x y", [[1, 2], [3, 4]]),
        ("Source,Lab\nid,m\n1,5\n2,6\n", "m", [[5], [6]]),
        ("height\ninches\n1\n2\n", "height", [[1], [2]]),
        ("x\n1 1.5\n2 2.5\n", "x", [[1.5], [2.5]]),
        ('"x" "y"\n"1" 1 2\n"1.1" 1 2\n', "x y", [[1, 2], [1, 2]]),
        ("x y\n3 1 2\n1 3 4\n", "x y", [[1, 2], [3, 4]]),
        ("a,b,c\n100,200,300\n1,2,3\n", "a b c", [[100, 200, 300], [1, 2, 3]]),
        ("n,x,y\n,1,2\nb,3,4\nc,5,6\n", "x y", [[1, 2], [3, 4], [5, 6]]),
        (" x\n0 1.5\n1 2.5\n", "x", [[1.5], [2.5]]),
        ("x y n\n1 2 a\n 3 b\n5 6 c\n", "x y", [[1, 2], [5, 6]]),
        ("kind,x\nsum,1\nsum,2\n", "x", [[1], [2]]),
        ("x,y\n,1\n2,3\nNA,NA\n4,5\n", "x y", [[2, 3], [4, 5]]),
        ("x;y\n1,234;2\n3,456;4\n", "x y", [[1.234, 2], [3.456, 4]]),
        ("x;y\n" + "1;2\n" * 300 + "1,5;2;;;;\n", "x y", [[1, 2]] * 300 + [[1.5, 2]]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_load_detects_table_layout(parser_backend, text, expected_names, expected_rows):
    table = load_text(text)
    assert table.to_numpy().tolist() == expected_rows
    assert [name for name in table if not name.startswith("column ")] == expected_names.split()


@pytest.mark.parametrize(
    ("text", "expected_pattern"),
    [
        ("x,y\n1,2\n\n,\n3,inf\n", "line 5, column y: 'inf'"),
        ("x,y\n1,2\n3,1e999\n", "line 3, column y: '1e999'"),
        ("x,y\n1,#DIV/0!\n3,#N/A\n5,#REF!\n", "line 2, column y: '#DIV/0!'"),
        ("x,y\n1,oops\n3,oops\n5,oops\n7,8\n", "line 2, column y: 'oops'"),
        ("x,y\n1,$5\n3,€6\n", r"line 2, column y: '\$5'"),
        ("n,0,15,30,120\na,1.5,2.5,1,2.5\nb,3.5,1.5,2.5,1\n", "could be either"),
        ("x,y\n1,5%\n3,0.06\n", "line 2, column y: '5%'"),
        ("1,2,3\n5,2,4\n2,2,1\n", "--header 1, and for data, --header 0"),
        (
            "x,y\n1.234,1\n951,2\n",
            "'1.234' has an ambiguous decimal or thousands separator: pass --decimal",
        ),
        (
            "x\ty\n" + "951\t2\n" * 300 + "1.234\t1\n",
            "line 302, column x: '1.234' has an ambiguous",
        ),
        ("name,x\nAnn,absent\nBo,3\nCy,4\n", "line 2, column x: 'absent'"),
        ("2.5cm,3\n1,2\n3,4\n", "line 1, column 1: '2.5cm'"),
        ('n,x\n"a\nb",1\nc,2\nd,!\n', "line 5, column x: '!'"),
        (
            'x,y\n"1,234",2\n"5,678",3\n',
            "line 2, column x: '1,234' has an ambiguous decimal or thousands",
        ),
        ("My points\n1,2\n3,4\n", "is ambiguous between one column and two"),
        ("4,45E+05\n6,17E+05\n", "is ambiguous between one column and two"),
        ("4,45\n6,07\n", "is ambiguous between one column and two"),
        ("n,x,y\nAl,n.d.,n.d.\nBo,1,2\nCy,3,4\n", "line 2, column x: 'n.d.'"),
        ('n,x,y\n"Al,1,2\nBo,3,4\n"Cy,5,6\nDi,7,8\n', "line 2 has an unmatched quotation mark"),
        ("x;y\n1.200;2\n3.400;4\n950;5\n", "decimal or thousands"),
        ("x,y\n1,2\n1,5,2\n3,4\n", "line 3 has 3 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "2 names, but the data rows have 4 cells"),
        ('x,y\n1,2\n3,4\n5,"6\n7,8\n', "quotation mark"),
        ("t\n1700000000000000001\n1700000000000000003\n", "too many digits"),
        ("x,y\n1,\n,2\n", "every row of the table has a missing value"),
        ("a,b\nc,d\n", r"no usable numeric column .* a \(text\)"),
        ("x,y\n", "at least 1 data row, got 0"),
        ("", "at least 1 row, got 0"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_load_error_identifies_cause_of_invalid_table(parser_backend, text, expected_pattern):
    with pytest.raises(ValueError, match=expected_pattern):
        load_text(text)


@pytest.mark.parametrize(
    ("text", "options", "expected_names", "expected_row_count"),
    [
        ("1,2,3\n5,2,4\n2,2,1\n", {"header": 1}, ["1", "2", "3"], 2),
        ("1,2,3\n5,2,4\n2,2,1\n", {"header": 0}, ["column 1", "column 2", "column 3"], 3),
        ("1.5,2,\n2,3,\n4,1,5\n", {"header": 0}, ["column 1", "column 2"], 3),
        ("a;b;c\nx,y\n1,2\n3,4\n", {"header": 2}, ["x", "y"], 2),
        ("My points\n1,2\n3,4\n", {"header": 0}, ["column 1", "column 2"], 2),
        ("My points\n1,2\n3,4\n", {"decimal": ","}, ["My points"], 2),
    ],
)
def test_header_or_decimal_option_resolves_ambiguous_file(
    text, options, expected_names, expected_row_count
):
    Path("t.csv").write_text(text)
    table = nk.load("t.csv", **options)
    assert (list(table), len(table)) == (expected_names, expected_row_count)


@pytest.mark.parametrize(
    ("file_name", "expected_rows", "expected_columns"),
    [
        ("sum-row.csv", [1, 2, 3, 4, 5, 6], "sales staff"),
        ("firm-called-total.csv", [1, 2, 3, 4, 5, 6], "sales staff"),
        ("subtotals.csv", [1, 2, 4, 5], "sales staff"),
        ("years-descending.csv", [1, 2, 3, 4, 5], "2021 2020 2019"),
        ("numbered-days.csv", [1, 2, 3, 4], "1 2 3"),
        ("count-line.txt", [1, 2, 3, 4, 5, 6], "column 1 column 2"),
        ("question-mark.csv", [1, 2, 4, 5, 6], "x y"),
        ("doubled-tabs.txt", [1, 2, 3, 4], "column 1 column 2 column 3"),
        ("utf16-bom.txt", [1, 2, 3, 4], "x y"),
    ],
)
def test_cli_reads_only_data_rows(run_cli_to_json, file_name, expected_rows, expected_columns):
    record = run_cli_to_json(DATA_DIRECTORY / file_name, "-k", 2)
    assert (record["rows"], " ".join(record["columns"])) == (expected_rows, expected_columns)


@strategies.composite
def generate_serialized_table(draw):
    """Return random numeric rows, and their serialization in a random CSV dialect."""

    def draw_boolean():
        return draw(strategies.booleans())

    column_count = draw(strategies.integers(1, 5))
    number_strategy = strategies.floats(-1e12, 1e12) | strategies.integers(-999, 999)
    row_strategy = strategies.lists(number_strategy, min_size=column_count, max_size=column_count)
    rows = draw(strategies.lists(row_strategy, min_size=2, max_size=12))
    # The fractional part disambiguates the decimal separator, and marks the first row as data.
    rows[0][0] = 0.5
    delimiter = draw(strategies.sampled_from(",;\t "))
    has_header = draw_boolean()
    has_decimal_comma = draw_boolean() and (has_header or column_count > 1)
    decimal_separator = "," if has_decimal_comma else "."
    table = [[repr(value).replace(".", decimal_separator) for value in row] for row in rows]
    if has_header:
        column_names = [f"size{i}" for i in range(column_count)]
        unit_rows = [["(cm)"] * column_count] if draw_boolean() else []
        table = [column_names, *unit_rows, *table]
        if draw_boolean():
            table = [[f"item {i}" if i else "label", *row] for i, row in enumerate(table)]
    if delimiter != " ":
        if draw_boolean():
            table = [[*row, ""] for row in table]
        blank_row_index = draw(strategies.integers(0, len(table)))
        blank_row = [""] * (len(table[0]) + 1) if draw_boolean() else []
        table.insert(blank_row_index, blank_row)
    if draw_boolean():
        table = [["Results of the survey"], [], *table]

    buffer = io.StringIO()
    line_ending = draw(strategies.sampled_from(["\n", "\r\n", "\r"]))
    quoting_mode = csv.QUOTE_ALL if draw_boolean() else csv.QUOTE_MINIMAL
    writer = csv.writer(
        buffer, delimiter=delimiter, lineterminator=line_ending, quoting=quoting_mode
    )
    writer.writerows(table)
    byte_order_mark = "\ufeff" if draw_boolean() else ""
    delimiter_declaration = f"sep={delimiter}{line_ending}" if draw_boolean() else ""
    return rows, byte_order_mark + delimiter_declaration + buffer.getvalue()


@pytest.mark.slow
@settings(max_examples=400)
@given(generate_serialized_table())
def test_numbers_round_trip_in_any_dialect(serialized_table):
    expected_rows, text = serialized_table
    assert load_text(text).to_numpy().tolist() == expected_rows


FUZZ_TOKENS = [*'\n\n\n,,;\t "".-e#012x\0|', "NA", "sep=", "inf", "2020", "1e400", "cm", "²"]
FUZZ_TEXT_STRATEGY = strategies.lists(strategies.sampled_from(FUZZ_TOKENS), max_size=40).map(
    "".join
)


@pytest.mark.slow
@settings(max_examples=400)
@given(strategies.binary(max_size=60) | FUZZ_TEXT_STRATEGY.map(str.encode))
def test_cli_succeeds_or_prints_one_error_line_for_arbitrary_bytes(run_cli, content):
    Path("t.csv").write_bytes(content)
    result = run_cli("animate", "t.csv", "-k", 1, "-o", "run.json")
    assert result.status == 0 or (result.status, result.err.count("\n")) == (2, 1)
