"""The workbook reader, which converts one sheet to CSV for the delimited text reader."""

import csv
import io
import posixpath
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import numpy as np

from ..log import log_warning
from .cells import (
    choose_decimal_separator,
    infer_decimal_separators,
    is_numeric,
    is_text,
    normalize_numbers,
)
from .text import RawTable, read_text

MIN_NUMBERS_PER_TABLE_COLUMN = 3
# A sheet's used range may have MAX_BASE_RANGE_CELLS cells, plus MAX_RANGE_CELLS_PER_NONEMPTY_CELL
# for each non-empty cell.
MAX_BASE_RANGE_CELLS = 3_000_000
MAX_RANGE_CELLS_PER_NONEMPTY_CELL = 20
COLUMN_LETTER_COUNT = 26
FILLED_CELL_PATTERN = re.compile(rb'<c r="([A-Z]+)(\d+)[^>]*[^/]>')
# UNCACHED_FORMULA_PATTERN matches an .xlsx cell with a formula and no cached value. A cached empty
# string has t="str".
UNCACHED_FORMULA_PATTERN = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(path: Path, header_line: int | None, decimal_separator: str | None) -> RawTable:
    """Convert one sheet of the workbook at `path` to CSV with one line per row, and parse it."""
    rows = _read_sheet(path)
    if decimal_separator:
        sheet_separator = decimal_separator
        column_separators = [decimal_separator] * max(map(len, rows), default=0)
    else:
        sheet_separator, column_separators = _find_decimal_separators(path, rows)
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(_format_cell, row, column_separators) for row in rows)
    table = read_text(buffer.getvalue(), header_line, decimal_separator, is_from_workbook=True)
    return replace(table, inferred_decimal_separator=sheet_separator)


def _read_sheet(path: Path) -> list[list[Any]]:
    """Return the rows of the first visible sheet of `path` that contains a numeric table."""
    import python_calamine

    try:
        with python_calamine.load_workbook(path) as workbook:
            visible_sheet_names = [
                metadata.name
                for metadata in workbook.sheets_metadata
                if metadata.visible == python_calamine.SheetVisibleEnum.Visible
                and metadata.typ != python_calamine.SheetTypeEnum.ChartSheet
            ]
            xml_by_sheet = _read_sheet_xml(path)
            rows_by_sheet = {}
            for name in visible_sheet_names:
                _validate_used_range(path, name, xml_by_sheet.get(name, b""))
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                rows_by_sheet[name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except python_calamine.CalamineError as error:
        hint = "If the file is text, rename it to end in .csv"
        raise ValueError(f"{path} cannot be opened as a workbook ({error}). {hint}") from None
    if not rows_by_sheet:
        raise ValueError(f"{path} has no visible sheet")
    sheet_name = max(rows_by_sheet, key=lambda name: _score_sheet(rows_by_sheet[name]))
    rows = rows_by_sheet[sheet_name]
    _validate_formulas(path, xml_by_sheet.get(sheet_name, b""), row_count=len(rows))
    if len(rows_by_sheet) > 1:
        log_warning(f"Reading the table from the sheet {sheet_name!r}.")
    return rows


def _select_number_texts(column: Sequence[Any]) -> list[str]:
    """Return the numbers that `column` stores as text, or [] if it is mostly non-numeric text."""
    texts = [cell.strip() for cell in column if isinstance(cell, str)]
    number_texts = list(filter(is_numeric, texts))
    non_numeric_count = sum(map(is_text, texts))
    number_count = len(number_texts) + sum(type(cell) in (int, float) for cell in column)
    return number_texts if number_count >= non_numeric_count else []


def _find_decimal_separators(path: Path, rows: list[list[Any]]) -> tuple[str, list[str]]:
    """Return the decimal separator of the sheet, and that of each column.

    The separators are inferred from text cells, because a numeric cell is stored without one.
    """
    columns = list(zip(*rows, strict=True))
    text_columns = list(map(_select_number_texts, columns))
    inferred_separators = infer_decimal_separators(text_columns)
    sheet_separator = min(inferred_separators) if len(inferred_separators) == 1 else ""
    column_separators = []
    for column, texts in zip(columns, text_columns, strict=True):
        # An integer such as 951 makes the text 1.234 in the same column ambiguous.
        numbers = (cell for cell in column if type(cell) in (int, float))
        integer_texts = [f"{number:.0f}" for number in numbers if number % 1 == 0] if texts else []
        decimal_separator = choose_decimal_separator(
            [*normalize_numbers(texts), *integer_texts], sheet_separator, default_separator="."
        )
        if decimal_separator is None:
            ambiguous_text = next(text for text in texts if re.search("[.,]", text))
            row_number = [str(cell).strip() for cell in column].index(ambiguous_text) + 1
            raise ValueError(
                f"{path}, row {row_number}: the text {ambiguous_text!r} has an ambiguous decimal "
                "or thousands separator: pass --decimal . or --decimal ,"
            )
        column_separators.append(decimal_separator)
    return sheet_separator or ".", column_separators


def _format_cell(cell: object, decimal_separator: str) -> object:
    if type(cell) is float:
        return np.format_float_positional(cell, trim="-").replace(".", decimal_separator)
    return str(cell).upper() if type(cell) is bool else cell


def _read_sheet_xml(path: Path) -> dict[str, bytes]:
    """Return the XML of each sheet of `path` by name, or an empty dict if it is not .xlsx."""
    error_types = (BadZipFile, KeyError, zlib.error, ElementTree.ParseError)
    with suppress(*error_types), ZipFile(path) as archive:
        relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {element.get("Id"): element.attrib["Target"] for element in relationships}
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        return {
            sheet.attrib["name"]: archive.read(posixpath.join("/xl", targets[value]).lstrip("/"))
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
            for attribute, value in sheet.attrib.items()
            if attribute.endswith("}id")  # Strict and transitional OOXML use different namespaces.
        }
    return {}


def _validate_used_range(path: Path, sheet_name: str, sheet_xml: bytes) -> None:
    """Raise ValueError if the used range of `sheet_xml` exceeds its cell limit.

    The limit is needed because calamine allocates every cell in the used range.
    """
    cell_references = FILLED_CELL_PATTERN.findall(sheet_xml)
    if not cell_references:
        return
    bottom_cell = max(cell_references, key=lambda cell: int(cell[1]))
    rightmost_cell = max(cell_references, key=lambda cell: (len(cell[0]), cell[0]))
    row_count = int(bottom_cell[1])
    column_count = 0
    for letter_code in rightmost_cell[0]:
        column_count = COLUMN_LETTER_COUNT * column_count + letter_code - ord("A") + 1
    max_cell_count = MAX_BASE_RANGE_CELLS + MAX_RANGE_CELLS_PER_NONEMPTY_CELL * len(cell_references)
    if row_count * column_count > max_cell_count:
        addresses = sorted({b"".join(cell).decode() for cell in (bottom_cell, rightmost_cell)})
        raise ValueError(
            f"{path}: the sheet {sheet_name!r} is mostly empty, but its used range extends to "
            f"{' and '.join(addresses)}. Delete the cells outside the table "
            f"(the range has {row_count * column_count:,} cells, limit {max_cell_count:,})"
        )


def _validate_formulas(path: Path, sheet_xml: bytes, row_count: int) -> None:
    """Reject formulas in `sheet_xml` with no cached value, which calamine reads as empty cells.

    Such formulas are allowed from the last row onward, where they are usually totals.
    """
    for column_letters, row_digits in UNCACHED_FORMULA_PATTERN.findall(sheet_xml):
        if int(row_digits) < row_count:
            address = (column_letters + row_digits).decode()
            raise ValueError(
                f"{path}: cell {address} is a formula with no cached value. "
                "Open the file in a spreadsheet application and save it"
            )


def _score_sheet(rows: list[list[Any]]) -> list[int]:
    """Return the two highest per-column counts of numbers in `rows`, capped so that tables tie.

    Two columns are counted because a cover sheet may have several numbers in a single column.
    """
    number_counts = [
        sum(type(cell) in (int, float) for cell in cells) for cells in zip(*rows, strict=True)
    ]
    highest_counts = sorted([*number_counts, 0, 0], reverse=True)[:2]
    return [min(count, MIN_NUMBERS_PER_TABLE_COLUMN) for count in highest_counts]
