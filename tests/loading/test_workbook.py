"""Tests of loading spreadsheet workbooks."""

import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import SAMPLE_POINTS, export_labels, write_sheets, write_workbook

NUMERIC_ROWS = [["x", "y"], [1, 2], [3, 5], [8, 9]]


def write_workbook_after_chart_sheet(rows):
    """Write `rows` after a chart sheet, in two workbooks, and return both paths.

    As in Excel, the second tab is stored as worksheets/sheet1.xml. The first workbook has absolute
    relationship targets, and the second has relative ones.
    """
    write_workbook(rows, has_chart_sheet=True)
    with ZipFile("a.xlsx") as source, ZipFile("b.xlsx", "w") as target:
        assert "xl/worksheets/sheet1.xml" in source.namelist()
        for part_name in source.namelist():
            content = source.read(part_name)
            if part_name == "xl/_rels/workbook.xml.rels":
                content = content.replace(b'"/xl/', b'"')  # Excel writes relative targets.
            target.writestr(part_name, content)
    return "a.xlsx", "b.xlsx"


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [([4, "=A2*2"], "cell B2 is a formula with no cached value"), ({"XFD": 1}, "XFD2")],
)
def test_worksheet_after_chart_sheet_is_validated(run_failing_cli, row, expected_message):
    rows = [["x", "y"], row, *SAMPLE_POINTS.tolist() * 60]
    for path in write_workbook_after_chart_sheet(rows):
        assert expected_message in run_failing_cli("animate", path)


def test_table_after_chart_sheet_is_loaded():
    path = write_workbook([["x", "y"], *SAMPLE_POINTS.tolist()], has_chart_sheet=True)
    assert np.array_equal(nk.load(path), SAMPLE_POINTS)


def test_workbook_text_cells_share_decimal_separator():
    table = nk.load(DATA_DIRECTORY / "thousands-points.xlsx")
    assert table.equals(nk.load(DATA_DIRECTORY / "thousands-points.xlsx", decimal=","))
    assert table["visits"][5:7].tolist() == [963, 2359]
    assert nk.kmeans(table, restarts=10).cost == pytest.approx(2_713_700, abs=50)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([["2,5", 1.234, "7,5"], [1.125, 951, 2.375]], [[2.5, 1.234, 7.5], [1.125, 951, 2.375]]),
        ([["2.5", 4, "7.5"], ["1,200", 951, 0.5]], [[2.5, 4, 7.5], [1200, 951, 0.5]]),
        ([["2,5", 1.234, 7], ["0.5", 1.234, 3]], [[2.5, 1.234, 7], [0.5, 1.234, 3]]),
        ([[1.234, 951, 2.345], [5, 1, 9]], [[1.234, 951, 2.345], [5, 1, 9]]),
    ],
)
def test_workbook_numeric_cells_keep_their_values_among_text_cells(columns, expected):
    path = write_workbook([["x", "y"], *zip(*columns, strict=True)])
    assert nk.load(path).to_numpy().T.tolist() == expected


@pytest.mark.parametrize(("text", "decimal"), [("2.359", ","), ("2,359", ".")])
def test_ambiguous_workbook_text_requires_decimal_option(run_failing_cli, text, decimal):
    path = write_workbook([["x", "y"], [1.5, 951], [2.5, text], [9.5, 640]])
    assert f"row 3: the text '{text}' has an ambiguous decimal" in run_failing_cli("animate", path)
    assert nk.load(path, decimal=decimal)["y"].tolist() == [951, 2359, 640]


def test_workbook_text_column_does_not_set_decimal_separator():
    rows = [["x", "y", "note"], [1.5, 2, "see"], [2.5, 1, "1,2"], [9.5, 8, "new"]]
    assert [row[0] for row in export_labels(write_workbook(rows))] == ["x", "1.5", "2.5", "9.5"]


def test_workbook_numeric_cells_ignore_thousands_separator():
    workbook = openpyxl.Workbook()
    for row in (["Report"], ["Year", 2023], ["Version", 2], ["Pages", 5]):
        workbook.active.append(row)
    sheet = workbook.create_sheet("data")
    for row in (["a", "b"], [1.234, 2], [5.678, 3], [951, 4]):
        sheet.append(row)
    workbook.save("a.xlsx")
    for decimal in (None, ","):
        assert nk.load("a.xlsx", decimal=decimal)["a"].tolist() == [1.234, 5.678, 951]


def test_workbook_error_cell_is_rejected_unless_column_is_excluded(run_failing_cli):
    assert "ratio: '#DIV/0!'" in run_failing_cli("animate", DATA_DIRECTORY / "error-cell.xlsx")
    assert "ratio" not in nk.load(DATA_DIRECTORY / "error-cell.xlsx", exclude="ratio")


@pytest.mark.parametrize(
    ("rows", "cell_reference"),
    [
        ([["x", "y", "z"], [1, 2, "=A2*B2"], [3, 5, "=A3*B3"], [8, 9, "=A4*B4"]], "C2"),
        ([*NUMERIC_ROWS, [4, "=A5*2"], [6, 7]], "B5"),
    ],
)
def test_formula_without_cached_value_is_rejected(run_failing_cli, rows, cell_reference):
    message = run_failing_cli("animate", write_sheets([["Cover"]], rows))
    assert f"cell {cell_reference} is a formula with no cached value" in message


def test_formula_without_cached_value_is_ignored_in_total_row_or_other_sheet():
    rows = [*NUMERIC_ROWS, ["=SUM(A2:A4)", "=SUM(B2:B4)"]]
    assert len(nk.load(write_sheets([["=1+1"], ["Cover"]], rows))) == 3


@pytest.mark.parametrize(
    "formula_xml", ["><f>A2*2</f><v>2</v></c>", ' t="str"><f>""</f><v></v></c>']
)
def test_formula_with_cached_value_is_loaded(formula_xml):
    write_sheets([["x", "y"], [1, "=A2*2"], *NUMERIC_ROWS[1:]])
    with ZipFile("a.xlsx") as source, ZipFile("b.xlsx", "w") as target:
        for part_name in source.namelist():
            target.writestr(
                part_name, re.sub("><f>.*?</c>", formula_xml, source.read(part_name).decode())
            )
    assert len(nk.load("b.xlsx")) == (3 if "str" in formula_xml else 4)


def test_text_file_with_workbook_suffix_error_has_rename_hint(run_failing_cli):
    assert "If the file is text, rename it to end in .csv" in run_failing_cli(
        "animate", DATA_DIRECTORY / "text-named.xls"
    )
    Path("renamed.csv").write_bytes((DATA_DIRECTORY / "text-named.xls").read_bytes())
    assert len(nk.load("renamed.csv")) == 24


@pytest.mark.parametrize("cell_reference", ["Z1048576", "XFD300"])
def test_distant_cell_is_rejected_before_grid_is_allocated(run_failing_cli, cell_reference):
    workbook = openpyxl.Workbook()
    for row in [["x", "y"], [1, 5], [2, 7], [4, 1]]:
        workbook.active.append(row)
    workbook.active["AA1048576"].number_format = "0.00"  # A formatted cell has no value.
    workbook.save("a.xlsx")
    assert nk.load("a.xlsx").shape == (3, 2)
    workbook.active[cell_reference] = "oops"
    workbook.save("a.xlsx")
    assert f"extends to {cell_reference}. Delete" in run_failing_cli("animate", "a.xlsx")
