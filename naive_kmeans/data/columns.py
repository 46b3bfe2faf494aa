"""Table columns: naming, selection, numeric parsing and detection of non-feature columns."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import NoReturn

import numpy as np

from .. import validation
from ..algorithm import Floats, Labels
from ..log import format_names, is_command_line
from ..sampling import compute_sample_stride
from .cells import (
    AMBIGUOUS_NUMBER_PATTERN,
    CLASS_NAME_PATTERN,
    IDENTIFIER_NAME_PATTERN,
    MISSING_NUMERIC_VALUES,
    choose_decimal_separator,
    is_numeric,
    is_text,
    matches_name,
    normalize_numbers,
    parse_numbers,
)
from .text import RawTable

CELL_SAMPLE_SIZE = 5000
# In a mostly numeric column, fewer than MIN_DISTINCT_TEXT_VALUES distinct text values are reported
# as invalid cells.
MIN_DISTINCT_TEXT_VALUES = 3
# Above MAX_EXACT_FLOAT_INTEGER, float64 cannot represent every integer.
MAX_EXACT_FLOAT_INTEGER = 2**53
# Rounding has erased the differences in a column whose range is less than MIN_RANGE_ULPS ULPs.
MIN_RANGE_ULPS = 1e4
# DEFAULT_COLUMN_NAME_PATTERN matches the column names of a file with no header.
DEFAULT_COLUMN_NAME_PATTERN = re.compile(r"column (\d+)")
POSITION_RANGE_PATTERN = re.compile(r"(\d+) ?[-–] ?(\d+)")

ColumnSelector = Sequence[str | int] | str | int


class Column:
    """One column of a RawTable, with a unique name and lazily parsed numeric values."""

    def __init__(self, source: RawTable, index: int, name: str) -> None:
        self.source = source
        self.index = index
        self.name = name
        self.raw_name = source.column_names[index]
        self.cells = source.columns[index]
        self.dtype_kind = self.cells.dtype.kind  # The kind is "O" for strings and other objects.
        self._is_decimal_separator_ambiguous = False

    def get_texts(self, stride: int = 1) -> list[str]:
        return [str(cell).strip() for cell in self.cells[::stride]]

    def to_row_names(self) -> np.ndarray:
        """Return the cells as an object array, with numbers in their source form, such as 007."""
        cells = np.asarray(self.source.read_text_column(self.index), object)
        # A missing cell is NaN, the only value that is not equal to itself.
        return np.where(cells == cells, cells, "")

    def get_exclusion_reason(self) -> str | None:
        """Return why the column's name or cell types exclude it from the features, or None."""
        if not self.raw_name.strip():
            return "unnamed"
        if matches_name(IDENTIFIER_NAME_PATTERN, self.raw_name):
            return "identifier"
        reason = self.source.declared_exclusions.get(self.index) or self._get_non_numeric_reason()
        if reason:
            return reason
        is_class = matches_name(CLASS_NAME_PATTERN, self.raw_name) and not np.any(
            abs(np.modf(self.values)[0]) > 0
        )
        return "class labels" if is_class else None

    def _get_non_numeric_reason(self) -> str | None:
        """Return the reason why the column is not numeric, or None if it is numeric.

        A column of strings is numeric if at least half of its cells or of its distinct values are
        numeric, and it has fewer than MIN_DISTINCT_TEXT_VALUES distinct text values.
        """
        if self.dtype_kind in "mM":
            return "dates or times"
        if self.dtype_kind != "O" or self._native_floats is not None:
            return "empty" if np.all(self.cells != self.cells) else None
        sample = [
            cell
            for cell in self.get_texts(compute_sample_stride(len(self.cells), CELL_SAMPLE_SIZE))
            if cell not in MISSING_NUMERIC_VALUES
        ]
        numeric_cells = list(filter(is_numeric, sample))
        if not numeric_cells:
            return "text" if sample else "empty"
        if 2 * len(numeric_cells) >= len(sample) or 2 * len(set(numeric_cells)) >= len(set(sample)):
            invalid_cells = {str(cell).strip() for cell in self.cells[np.isinf(self.values)]}
            if sum(map(is_text, invalid_cells)) < MIN_DISTINCT_TEXT_VALUES:
                return None
        return f"text, although it contains {numeric_cells[0]!r}"

    @cached_property
    def values(self) -> Floats:
        """The cells as floats, with NaN for a missing value and infinity for an invalid number."""
        if self._native_floats is not None:
            return self._native_floats
        texts = self.get_texts()
        default_separator = "," if self.source.delimiter == ";" else "."
        decimal_separator = self.source.decimal_separator or choose_decimal_separator(
            texts, self.source.inferred_decimal_separator, default_separator
        )
        self._is_decimal_separator_ambiguous = decimal_separator is None
        return parse_numbers(texts, decimal_separator or default_separator)

    def get_validated_values(self, row_selection: slice | Labels) -> Floats:
        """Return the values in `row_selection`, each of which is finite or NaN.

        Raise ValueError for an ambiguous decimal separator, an invalid number or lost precision.
        """
        values = self.values[row_selection]
        row_indices = np.arange(len(self.cells))[row_selection]
        if self._is_decimal_separator_ambiguous:
            cells = normalize_numbers(self.get_texts())
            row_index = next(
                i for i, cell in enumerate(cells) if AMBIGUOUS_NUMBER_PATTERN.fullmatch(cell)
            )
            self._raise_cell_error(
                row_index,
                "has an ambiguous decimal or thousands separator: pass --decimal . or --decimal ,",
            )
        if np.isinf(values).any():
            self._raise_cell_error(
                row_indices[np.isinf(values).argmax()],
                "is not a finite number. Correct the cell, or exclude the column"
                + (" with --exclude" if is_command_line.get() else ""),
            )
        min_value = np.fmin.reduce(values)
        max_value = np.fmax.reduce(values)
        magnitude = max(-min_value, max_value)
        has_lost_precision = (
            magnitude >= MAX_EXACT_FLOAT_INTEGER
            and max_value - min_value < MIN_RANGE_ULPS * np.spacing(magnitude)
        )
        if has_lost_precision and len(set(self.get_texts()).difference(MISSING_NUMERIC_VALUES)) > 1:
            self._raise_cell_error(
                row_indices[np.nanargmax(values)],
                "has too many digits for float64: subtract an offset from the column",
            )
        return values

    @cached_property
    def _native_floats(self) -> Floats | None:
        """The cells cast to floats, or None if they must be parsed as text."""
        has_text = self.dtype_kind == "O" and any(isinstance(cell, str) for cell in self.cells)
        if self.dtype_kind in "biufO" and not has_text:
            with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
                return np.ascontiguousarray(self.cells, float)
        return None

    def _raise_cell_error(self, row_index: int, message: str) -> NoReturn:
        location, text = self.source.locate_cell(row_index, self.index)
        raise ValueError(f"{location}, {format_column_name(self.name)}: {text[:60]!r} {message}")


def find_row_name_column(columns: Iterable[Column]) -> Column | None:
    """Return the first text column in `columns` whose values are all distinct, or None."""
    for column in columns:
        if column.dtype_kind != "O":
            continue
        sample = list(map(str, column.cells[:CELL_SAMPLE_SIZE]))
        is_unique_text = len(set(sample)) == len(sample) > 2 * sum(map(is_numeric, sample))
        if is_unique_text and len(set(map(str, column.cells))) == len(column.cells):
            return column
    return None


def build_columns(source: RawTable) -> list[Column]:
    """Return a uniquely named Column for each column of `source`.

    An unnamed column of row names is moved to the end, so that positions match the header.
    """
    column_count = len(source.columns)
    validation.check_limit("columns", column_count, f"the table, with {column_count:,} columns,")
    if not source.columns or not len(source.columns[0]):
        raise ValueError("the table must have at least 1 data row, got 0")
    row_count = len(source.columns[0])
    validation.check_limit("rows", row_count, f"the table, with {row_count:,} rows,")
    column_names = deduplicate_names(source.column_names)
    columns = [Column(source, index, name) for index, name in enumerate(column_names)]
    return [*columns[1:], columns[0]] if source.has_row_names else columns


def find_column_indices(
    column_names: Sequence[str], selector: ColumnSelector | None, option_name: str
) -> list[int]:
    """Return the indices of the columns that `selector` specifies by name or 1-based position.

    Name matching ignores case, whitespace, underscores and periods. If `option_name` is "columns"
    or "exclude", an item such as 2-11 is a range of positions, unless a column has that name.
    """
    is_list_option = option_name in ("columns", "exclude")
    if is_list_option and isinstance(selector, str) and selector not in column_names:
        selector = validation.split_comma_list(selector)
    if isinstance(selector, str) or not isinstance(selector, Iterable):
        selector = [] if selector is None else [selector]
    tokens = [str(token) for token in selector]
    lookup_keys = [_to_lookup_key(name) for name in column_names]
    column_count = len(column_names)
    is_positional = all(token.isdecimal() for token in tokens) and not all(
        token in column_names for token in tokens
    )
    selected_indices = []
    for token in tokens:
        if token in column_names:
            matching_indices = [column_names.index(token)]
        else:
            token_key = _to_lookup_key(token)
            matching_indices = [i for i, key in enumerate(lookup_keys) if key == token_key]
        is_valid_position = token.isdecimal() and 1 <= int(token) <= column_count
        if is_valid_position and (is_positional or not matching_indices):
            matching_indices = [int(token) - 1]
        range_match = (
            is_list_option and not matching_indices and POSITION_RANGE_PATTERN.fullmatch(token)
        )
        if range_match and 1 <= int(range_match[1]) <= int(range_match[2]) <= column_count:
            matching_indices = list(range(int(range_match[1]) - 1, int(range_match[2])))
        elif len(matching_indices) != 1:
            match_description = "more than one column" if matching_indices else "no column"
            raise ValueError(
                f"{token!r} in {option_name} matches {match_description} among: "
                f"{format_names(column_names)}"
            )
        selected_indices += matching_indices
    if len(set(selected_indices)) < len(selected_indices):
        raise ValueError(
            f"{option_name} must not select a column twice, got {format_names(tokens)}"
        )
    return selected_indices


def deduplicate_names(raw_names: Iterable[str]) -> list[str]:
    """Return unique column names, adding the 1-based position to blank or duplicate `raw_names`."""
    unique_names: dict[str, None] = {}  # The dictionary serves as an ordered set.
    for position, raw_name in enumerate(raw_names, start=1):
        name = " ".join(raw_name.split()) or f"column {position}"
        suffixes = (f" ({position})" * repeat_count for repeat_count in count(1))
        unique_names[choose_unique_name(name, unique_names, suffixes)] = None
    return list(unique_names)


def choose_unique_name(name: str, existing_names: Container[str], suffixes: Iterator[str]) -> str:
    """Return `name`, with the first of `suffixes` that makes it unique among `existing_names`."""
    unique_name = name
    while unique_name in existing_names:
        unique_name = name + next(suffixes)
    return unique_name


def _to_lookup_key(name: str) -> str:
    return re.sub(r"[\s_.]", "", name).casefold()


def format_column_name(name: str) -> str:
    return f"column {name.removeprefix('column ')}"


def format_exclude_option(column_names: Sequence[str]) -> str:
    """Return the option or the keyword that excludes `column_names`, unnamed ones by position."""
    selectors = [
        int(match[1]) if (match := DEFAULT_COLUMN_NAME_PATTERN.fullmatch(name)) else name
        for name in column_names
    ]
    if not is_command_line.get():
        return f"load(..., exclude={selectors})"
    selector_list = validation.join_comma_list([str(selector) for selector in selectors])
    return f"--exclude {validation.quote_shell_argument(selector_list)}"
