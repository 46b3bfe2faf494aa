"""CSV export of the input table, with the cluster label of each row."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from pathlib import Path
from typing import TextIO

import numpy as np

from ..algorithm import Labels
from ..data import dialect
from ..data.cells import is_numeric
from ..data.columns import choose_unique_name
from ..data.formats import reload_source
from ..data.table import Table
from ..data.text import RawTable
from ..log import log_warning

# A spreadsheet evaluates a cell that starts with -, +, = or @, even after whitespace.
# FORMULA_CANDIDATE_PATTERN matches such a prefix, unless it is the sign of a number such as -1.5.
FORMULA_CANDIDATE_PATTERN = r"[-+=@](?!(?<=[-+])\d++(?:[.,]\d++)?(?:[eE][-+]?\d++)?$)"
CANDIDATE_CELL_PATTERN = re.compile(rf"\s*+{FORMULA_CANDIDATE_PATTERN}")
CANDIDATE_LINE_PATTERN = re.compile(rf"(?m)\n[^\S\n]*+{FORMULA_CANDIDATE_PATTERN}")
DIGIT_MASK_TRANSLATION = bytes.maketrans(b"123456789", b"000000000")


def write_csv(path: Path, table: Table, label_columns: Sequence[tuple[str, Labels]]) -> None:
    """Write `table` to `path` with one more column per (name, labels) pair in `label_columns`.

    The names in `label_columns` may repeat.
    """
    raw_table = reload_source(table.source_file) if table.source_file else None
    if raw_table:
        # Preserve semicolons, because the user's spreadsheet locale expects them.
        delimiter = ";" if raw_table.delimiter == ";" else ","
        column_names = _read_unstripped_column_names(raw_table)
        row_indices = table.rows - 1
        rows: Iterable[Iterable[object]] = raw_table.iter_text_rows()
    else:
        delimiter = ","
        column_names, rows = _extract_cells(table)
        row_indices = np.arange(len(table.points))

    for name, _ in label_columns:
        column_names = [*column_names, _choose_label_column_name(name, column_names)]
    label_cells = [_format_labels(labels, row_indices) for _, labels in label_columns]
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write("\N{BYTE ORDER MARK}")  # Excel needs the byte order mark to detect UTF-8.
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(_escape_formula, column_names))
        if raw_table and _can_copy_lines(raw_table, delimiter):
            _copy_lines(file, raw_table, delimiter, label_cells)
        else:
            label_rows = zip(*label_cells, strict=True)
            for cells, row_labels in zip(rows, label_rows, strict=False):
                writer.writerow([*map(_escape_formula, cells), *row_labels])


def _format_labels(labels: Labels, row_indices: Labels) -> Iterator[str]:
    """Return an endless iterator of label cells, which are empty except at `row_indices`."""
    unique_labels = np.unique(labels)
    unique_texts = np.array(list(map(str, unique_labels.tolist())), object)
    cells = np.full(row_indices.max() + 1, "", object)
    cells[row_indices] = unique_texts[np.searchsorted(unique_labels, labels)]
    return chain(cells, repeat(""))


def _can_copy_lines(raw_table: RawTable, delimiter: str) -> bool:
    """Return whether each line of `raw_table` is a complete row that needs no quotes or escapes.

    `delimiter` is the delimiter of the output.
    """
    text = raw_table.text
    if not text or raw_table.delimiter == " " or '"' in text:
        return False
    if delimiter != raw_table.delimiter and delimiter in text:
        return False
    for block in dialect.iter_blocks(text):
        # Both tests treat all digits alike, so lines that differ only in digits are tested once.
        masked_block = block.encode().translate(DIGIT_MASK_TRANSLATION).decode()
        masked_lines = set(_split_rows(masked_block))
        delimiter_counts = map(str.count, masked_lines, repeat(raw_table.delimiter))
        if set(delimiter_counts) - {raw_table.column_count - 1}:
            return False
        one_cell_per_line = "\n".join(["", *masked_lines]).replace(raw_table.delimiter, "\n")
        if CANDIDATE_LINE_PATTERN.search(one_cell_per_line):
            return False
    return True


def _copy_lines(
    file: TextIO, raw_table: RawTable, delimiter: str, label_cells: Sequence[Iterator[str]]
) -> None:
    """Write each line of `raw_table` with its `label_cells`, without parsing it into cells."""
    for block in dialect.iter_blocks(raw_table.text):
        lines = _split_rows(block.replace(raw_table.delimiter, delimiter))
        # `lines` is first, so that `zip` consumes no label after the last line of the block.
        labeled_lines = map(delimiter.join, zip(lines, *label_cells, strict=False))
        file.write(csv.excel.lineterminator.join([*labeled_lines, ""]))


def _split_rows(block: str) -> Iterator[str]:
    """Return the non-empty lines of `block`."""
    return filter(None, block.split("\n"))


def _extract_cells(table: Table) -> tuple[list[str], Iterable[Iterable[object]]]:
    """Return the column names and the rows of a `table` that has no source file."""
    dataframe = table.dataframe
    if dataframe is None:
        points = table.points if table.array is None else table.array
        if table.metadata.photo_shape and table.scaling:
            # Export the color values instead of their z-scores.
            points = table.to_original_units(points).round().astype(np.uint8).astype(float)
        return list(table.columns), map(np.ndarray.tolist, points)
    if dataframe.index.name or dataframe.index.dtype.kind not in "iu":
        dataframe = dataframe.reset_index(allow_duplicates=True)
    cells = dataframe.astype(object).where(dataframe.notna(), "")
    return list(map(str, dataframe.columns)), cells.itertuples(index=False)


def _read_unstripped_column_names(raw_table: RawTable) -> list[str]:
    """Return the column names with their whitespace, if one row of `raw_table` has all of them."""
    for row in dialect.iter_rows(raw_table.head_text, raw_table.delimiter, keep_whitespace=True):
        cells = row.cells[: len(raw_table.column_names)]
        if [cell.strip() for cell in cells] == raw_table.column_names:
            return cells
    return raw_table.column_names


def _choose_label_column_name(name: str, column_names: list[str]) -> str:
    """Return `name`, with a numeric suffix if `column_names` already contains it."""
    suffixes = (f" {number}" for number in count(2))
    unique_name = choose_unique_name(name, set(map(str.strip, column_names)), suffixes)
    if unique_name != name:
        log_warning(f"Column {name!r} already exists, so the label column is {unique_name!r}.")
    return unique_name


def _escape_formula(cell: object) -> str:
    """Return the text of `cell`, with an apostrophe if a spreadsheet would evaluate it."""
    text = str(cell)
    if not CANDIDATE_CELL_PATTERN.match(text):
        return text
    trimmed_text = text.strip()
    return f"'{text}" if len(trimmed_text) > 1 and not is_numeric(trimmed_text) else text
