"""Hints with the --columns options that restore automatically excluded numeric columns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from .. import validation
from ..algorithm import Labels
from ..sampling import compute_sample_stride
from .cells import MISSING_NUMERIC_VALUES, is_numeric
from .columns import Column, find_column_indices

MAX_HINTS = 5
# A selection of more than MAX_NAMED_COLUMNS columns is written as ranges of positions.
MAX_NAMED_COLUMNS = 16
CELL_SAMPLE_SIZE = 100
# Restoring a column with fewer than MIN_REMAINING_ROWS values would leave too few rows to cluster.
MIN_REMAINING_ROWS = 10


def build_restore_hints(
    columns: Sequence[Column],
    selected_columns: Sequence[Column],
    excluded_columns: Sequence[Column],
    row_indices: Labels,
) -> tuple[str, ...]:
    """Return a hint with the --columns option that restores each numeric excluded column.

    `columns` are all columns of the file, and `row_indices` are the rows in use. Each option
    selects `selected_columns` and one column of `excluded_columns`.
    """
    column_names = [column.name for column in columns]
    selected_indices = [column_names.index(column.name) for column in selected_columns]
    hints: list[str] = []
    for column, row_count in _iter_numeric_columns(excluded_columns, row_indices):
        if len(hints) == MAX_HINTS:
            hints.append("--columns restores the other numeric columns in the same way.")
            break
        option = _format_columns_option(
            column_names, sorted([*selected_indices, column_names.index(column.name)])
        )
        hint = f"{option} restores {column.name}"
        if row_count < len(row_indices):
            hint += f", which has a value in only {row_count:,} of the rows"
        hints.append(f"{hint}.")
    return tuple(hints)


def _iter_numeric_columns(
    columns: Sequence[Column], row_indices: Labels
) -> Iterator[tuple[Column, int]]:
    """Yield each column that --columns would accept, with its number of values in `row_indices`."""
    for column in columns:
        # Testing a sample of the cells rejects a text column without parsing all of it.
        sample = column.get_texts(compute_sample_stride(len(column.cells), CELL_SAMPLE_SIZE))
        if not all(cell in MISSING_NUMERIC_VALUES or is_numeric(cell) for cell in sample):
            continue
        try:
            values = column.get_validated_values(row_indices)
        except ValueError:
            continue
        value_count = int(np.isfinite(values).sum())
        if value_count >= min(len(row_indices), MIN_REMAINING_ROWS):
            yield column, value_count


def _format_columns_option(column_names: Sequence[str], indices: list[int]) -> str:
    """Return a shell-quoted --columns option that selects `indices` among `column_names`."""
    selectors = [column_names[index] for index in indices]
    if len(indices) > MAX_NAMED_COLUMNS:
        ranges = _format_position_ranges(indices)
        with suppress(ValueError):  # A column name such as "3" or "1-4" can shadow a position.
            if find_column_indices(column_names, ranges, "columns") == indices:
                selectors = ranges
    option_value = validation.join_comma_list(selectors)
    separator = "=" if option_value.startswith("-") else " "
    return f"--columns{separator}{validation.quote_shell_argument(option_value)}"


def _format_position_ranges(indices: list[int]) -> list[str]:
    """Convert sorted `indices` to ranges of 1-based positions: [0, 2, 3] gives ["1", "3-4"]."""
    ranges = []
    for _, group in groupby(enumerate(indices), key=lambda pair: pair[1] - pair[0]):
        positions = [index + 1 for _, index in group]
        if len(positions) == 1:
            ranges.append(str(positions[0]))
        else:
            ranges.append(f"{positions[0]}-{positions[-1]}")
    return ranges
