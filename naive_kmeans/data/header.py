"""Detection of the header and the first data row among title, comment and unit rows."""

import re
from typing import NamedTuple, NoReturn

import numpy as np

from .. import defaults
from ..algorithm import Floats
from ..log import format_names, log_warning
from .cells import (
    IDENTIFIER_NAME_PATTERN,
    MISSING_VALUES,
    TITLE_PATTERN,
    UNIT_PATTERN,
    is_accounting_negative,
    is_number,
    is_numeric,
    is_text,
    matches_name,
    parse_number,
)
from .dialect import Row, find_modal_width

YEAR_RANGE = range(1900, 2100)
MAX_HEADER_STEP_YEARS = 10
MIN_HEADER_TO_DATA_RATIO = 10
# An arithmetic sequence of at least MIN_SEQUENCE_LENGTH values is unlikely to occur in data by
# chance.
MIN_SEQUENCE_LENGTH = 5
# MIN_RATING_SEQUENCE_LENGTH applies if the data rows contain the same values, as in a rating scale.
MIN_RATING_SEQUENCE_LENGTH = 8


class TableHeader(NamedTuple):
    """The column names of a table, and the 1-based line number of its first data row."""

    names: list[str]
    first_data_line: int
    has_row_names: bool = False  # If true, the first column contains row names and is unnamed.


def find_header(sample: list[Row], delimiter: str, header_line: int | None) -> TableHeader:
    """Find the header among `sample`, the first rows of a table.

    `header_line` is the header's line number, 0 if there is no header, or None to detect it.
    """
    column_count = find_modal_width(sample)
    numeric_indices = _find_numeric_columns(sample, column_count)
    if not numeric_indices:
        return TableHeader(names=sample[0].cells, first_data_line=sample[0].line_number + 1)
    numeric_counts = [sum(map(is_numeric, row.get_cells(numeric_indices))) for row in sample]
    # The first row with the most numeric cells is either data or a numeric header.
    start_index = numeric_counts.index(max(numeric_counts))
    # A numeric header may have one number fewer, because its first cell is empty.
    if start_index and numeric_counts[start_index - 1] and not sample[start_index - 1].cells[0]:
        start_index -= 1
    preamble_rows = [
        row
        for row in sample[: start_index + 1]
        if _is_preamble_row(row, numeric_indices, column_count)
    ]
    if len(preamble_rows) > 1 and _is_data_below_header(
        preamble_rows[-1], preamble_rows[-2], numeric_indices, column_count
    ):
        preamble_rows.pop()
    has_complete_header = any(
        row.filled_cell_count == column_count and all(row.cells[1:]) for row in preamble_rows[-2:]
    )
    if header_line is not None:
        preamble_rows = sample[:1] if header_line else []
    elif not has_complete_header and _is_numeric_header(
        sample[start_index], sample[start_index + 1 :], numeric_indices
    ):
        preamble_rows.append(sample[start_index])
    if delimiter == " ":  # "Height (cm)" is one column name, although it contains the delimiter.
        preamble_rows = [
            _join_units_to_names(row) if len(row.cells) > column_count else row
            for row in preamble_rows
        ]
    body_rows = [
        row
        for row in sample
        if not preamble_rows or row.line_number > preamble_rows[-1].line_number
    ]
    filled_column_count = find_modal_width(
        [Row(row.line_number, row.cells[: row.filled_cell_count]) for row in body_rows]
    )

    candidates = [
        row
        for row in preamble_rows
        if min(2, filled_column_count) <= row.filled_cell_count <= column_count
        and filled_column_count <= len(row.cells)
    ]
    if preamble_rows and body_rows and preamble_rows[-1] not in candidates:
        last_preamble_row = preamble_rows[-1]
        name_count = last_preamble_row.filled_cell_count
        if len(last_preamble_row.cells) == column_count - 1 and _has_unnamed_row_names(
            last_preamble_row, body_rows, delimiter
        ):
            return TableHeader(
                names=["", *last_preamble_row.cells],
                first_data_line=body_rows[0].line_number,
                has_row_names=True,
            )
        if not candidates and name_count > column_count and delimiter != " ":
            candidates = [last_preamble_row]  # Most data rows omit their trailing cells.
        is_adjacent = body_rows[0].line_number == last_preamble_row.line_number + 1
        if not candidates and (header_line or (name_count > 1 and is_adjacent)):
            raise ValueError(
                f"the header on line {last_preamble_row.line_number} has {name_count} names, "
                f"but the data rows have {column_count} cells"
            )
    if not candidates or not body_rows:
        if body_rows and header_line != 0:
            first_data_line = body_rows[0].line_number
        else:
            first_data_line = next(
                row.line_number for row, count in zip(sample, numeric_counts, strict=True) if count
            )
        if header_line != 0:
            log_warning(
                f"No header was detected, so the data rows start at line {first_data_line}. "
                "To specify the header line, pass --header."
            )
        return TableHeader([f"column {i + 1}" for i in range(column_count)], first_data_line)

    header = _select_header_row(candidates, numeric_indices)
    data_rows = [row for row in sample if row.line_number > header.line_number]
    if (
        len(data_rows) > 1
        and not _extract_numbers(data_rows[0].get_cells(numeric_indices)).size
        and _is_unit_row(data_rows[0], numeric_indices)
    ):
        del data_rows[0]
    first_data_line = data_rows[0].line_number
    has_skipped_rows = len(sample) > len(data_rows) + 1
    if has_skipped_rows or (not header_line and header.has_numbers):
        log_warning(
            f"Using line {header.line_number} as the header. "
            f"The data rows start at line {first_data_line}."
        )
    column_names = header.cells[: max(header.filled_cell_count, filled_column_count)]
    return TableHeader(column_names, first_data_line)


def _find_numeric_columns(sample: list[Row], column_count: int) -> list[int]:
    """Return the indices of the columns that have numeric cells and no majority of text cells."""
    cell_rows = [row.cells for row in sample if len(row.cells) == column_count and row.has_numbers]
    return [
        column_index
        for column_index, cells in enumerate(zip(*cell_rows, strict=True))
        if sum(map(is_numeric, cells)) >= max(1, sum(map(is_text, cells)))
    ]


def _is_preamble_row(row: Row, numeric_indices: list[int], column_count: int) -> bool:
    """Return whether `row` is a title, a header or a unit row.

    Such a row contains text, and any numbers in it are years or an arithmetic sequence.
    """
    cells = row.get_cells(numeric_indices)
    numbers = _extract_numbers(cells)
    is_sequence = _is_arithmetic_sequence(numbers) and (
        len(numbers) > 2 or numbers[1] == numbers[0] + 1
    )
    if all(map(is_numeric, cells)) or not (_has_only_years(numbers) or is_sequence):
        return False
    cells = cells if len(row.cells) == column_count else row.cells
    return any(is_text(cell) and cell != "." for cell in cells)


def _is_data_below_header(
    row: Row, header: Row, numeric_indices: list[int], column_count: int
) -> bool:
    """Return whether a `row` such as 1,abc,2 is data, because it follows a complete `header`."""
    is_complete = header.filled_cell_count == column_count and all(map(is_text, header.cells[1:]))
    is_adjacent = row.line_number == header.line_number + 1
    numbers = _extract_numbers(row.get_cells(numeric_indices))
    return is_complete and is_adjacent and not _has_only_years(numbers)


def _is_numeric_header(row: Row, data_rows: list[Row], numeric_indices: list[int]) -> bool:
    """Return whether the first numeric `row` is a header, by the first heuristic that applies.

    Raise ValueError if the evidence is ambiguous.
    """
    row_labels = [data_row.cells[0] for data_row in data_rows]
    header_cells = row.get_cells(numeric_indices)
    data_cells = [cell for data_row in data_rows for cell in data_row.get_cells(numeric_indices)]
    header_values = _extract_numbers(header_cells)
    data_values = _extract_numbers(data_cells)

    # An empty first cell above row numbers or row names indicates a header.
    if (
        not row.cells[0]
        and len(data_rows) > 1
        and (_is_index_sequence(row_labels) or all(map(is_text, row_labels)))
    ):
        return True
    # Formatted values such as 10%, 50% and 90% above plain numbers are a header.
    if not header_values.size and len(header_cells) > 1:
        has_only_plain_numbers = data_values.size == len(data_cells) > 0
        return has_only_plain_numbers and all(cell[:1].isdigit() for cell in header_cells)
    # The remaining heuristics need a fully numeric row of at least two values, and numeric data.
    if len(header_values) < max(2, len(header_cells)) or not data_values.size:
        return False
    # Monotonic years above values that are not years are a header.
    differences = np.diff(header_values)
    if _has_only_years(header_values) and not _has_only_years(data_values):
        is_monotonic = abs(np.sign(differences).sum()) == len(differences)
        return bool(is_monotonic and np.abs(differences).min() <= MAX_HEADER_STEP_YEARS)
    # Two values are a header only if they are the default pandas column names, 0 and 1.
    non_integer_fraction = np.mean([bool(re.search("[.,]", cell)) for cell in data_cells])
    if len(header_values) == 2:
        return header_cells == ["0", "1"] and non_integer_fraction == 1 and len(data_rows) > 1
    # Increasing values that are much larger than all data values are a header.
    is_increasing = differences.min() > 0
    if is_increasing and header_values[0] > MIN_HEADER_TO_DATA_RATIO * np.abs(data_values).max():
        return True

    is_outside_data_range = (
        header_values.max() < data_values.min() or np.median(header_values) > data_values.max()
    )
    has_integers_above_floats = all(map(str.isdecimal, header_cells)) and non_integer_fraction > 0.5
    # Unevenly increasing values, such as doses, are ambiguous if they differ from the data.
    if not _is_arithmetic_sequence(header_values):
        is_unlike_data = is_outside_data_range or has_integers_above_floats
        if is_increasing and len(header_values) > 3 and is_unlike_data:
            _raise_ambiguous_header(row)
        return False
    # The candidate header is data if `header_values` and every data row are arithmetic sequences.
    if all(
        _is_arithmetic_sequence(_extract_numbers(data_row.get_cells(numeric_indices)))
        for data_row in data_rows
    ):
        return False
    # A long arithmetic sequence is a header, unless it could be a row of ratings.
    is_rating_row = (
        len(header_values) < MIN_RATING_SEQUENCE_LENGTH
        and np.isin(header_values, data_values).all()
    )
    if len(header_values) >= MIN_SEQUENCE_LENGTH and not is_rating_row:
        return True
    # Otherwise, a header needs at least two indicators, and exactly one is ambiguous.
    indicators = [
        _is_index_sequence(header_cells),
        is_outside_data_range,
        has_integers_above_floats,
    ]
    indicator_count = indicators.count(True)
    if indicator_count == 1:
        _raise_ambiguous_header(row)
    return indicator_count > 1


def _raise_ambiguous_header(row: Row) -> NoReturn:
    raise ValueError(
        f"line {row.line_number}: {format_names(row.cells)!r} could be either a header or data. "
        f"For a header, pass --header {row.line_number}, and for data, --header 0"
    )


def _is_index_sequence(cells: list[str]) -> bool:
    """Return whether `cells` are consecutive integers that start at 0 or 1."""
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def _extract_numbers(cells: list[str]) -> Floats:
    numbers = [parse_number(cell) for cell in cells if is_number(cell)]
    return np.clip(numbers, -defaults.MAX_MAGNITUDE, defaults.MAX_MAGNITUDE)


def _is_arithmetic_sequence(numbers: Floats) -> bool:
    differences = np.diff(numbers)
    return bool(differences.any()) and np.allclose(differences, differences[0], atol=0)


def _has_only_years(numbers: Floats) -> bool:
    """Return whether all `numbers` are in YEAR_RANGE, which is true for an empty array."""
    return set(numbers).issubset(YEAR_RANGE)


def _join_units_to_names(row: Row) -> Row:
    """Append each cell of `row` that starts with "(" or "[" to the preceding cell."""
    return Row(row.line_number, re.sub(r"\0(?=[(\[])", " ", "\0".join(row.cells)).split("\0"))


def _is_unit_row(row: Row, numeric_indices: list[int]) -> bool:
    """Return whether `row` has known units, column numbers, or text after an empty first cell."""
    cells = row.get_cells(numeric_indices)
    has_unknown_units = not row.cells[0] and len(cells) > 1 and all(map(is_text, cells[1:]))
    has_column_numbers = len(cells) > 1 and any(
        cells == [f"({i + start})" for i in range(len(cells))] for start in (1, 2)
    )
    has_known_unit = any(
        UNIT_PATTERN.fullmatch(cell) and not is_accounting_negative(cell) for cell in cells
    )
    return has_unknown_units or has_column_numbers or has_known_unit


def _select_header_row(candidates: list[Row], numeric_indices: list[int]) -> Row:
    """Select the header from `candidates` by identifier name, then name count, then later line."""

    def compute_rank(row: Row) -> tuple[bool, int, int]:
        names = set(row.cells) - {*MISSING_VALUES}
        has_identifier = any(matches_name(IDENTIFIER_NAME_PATTERN, name) for name in names)
        return has_identifier, len(names), sum(map(is_text, names))

    best_row = candidates[0]
    for row in candidates[1:]:
        is_unit_row = _is_unit_row(row, numeric_indices) and not _is_unit_row(
            best_row, numeric_indices
        )
        # With one numeric column, the later row may be data with an invalid cell, so it is
        # selected only if the earlier row has the form of a title.
        is_after_title = (
            len(numeric_indices) > 1
            or row.line_number > best_row.line_number + 1
            or TITLE_PATTERN.search(best_row.cells[0])
        )
        rank = compute_rank(row)
        best_rank = compute_rank(best_row)
        if rank > best_rank or (rank == best_rank and is_after_title and not is_unit_row):
            best_row = row
    return best_row


def _has_unnamed_row_names(header: Row, body_rows: list[Row], delimiter: str) -> bool:
    """Return whether each of `body_rows` starts with a unique row name, as from R or pandas."""
    first_cells = [row.cells[0] for row in body_rows]
    # Decimal commas or a title can also cause an extra cell, so a comma delimiter or a single
    # header cell needs a stricter test.
    if delimiter == "," or len(header.cells) == 1:
        is_adjacent = header.line_number + 1 == body_rows[0].line_number
        has_row_numbers = (
            _is_index_sequence(first_cells) and is_adjacent and " " not in header.cells[0]
        )
    else:
        has_row_numbers = first_cells[0].isdecimal() and all(
            re.fullmatch(r"\d+(\.\d)?", cell) for cell in first_cells
        )
    is_unique = len(set(first_cells)) == len(first_cells)
    return is_unique and (has_row_numbers or all(map(is_text, first_cells)))
