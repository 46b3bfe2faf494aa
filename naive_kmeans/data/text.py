"""The reader for delimited text, which detects the layout from the first rows."""

import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from .. import validation
from . import dialect, quoting
from .cells import MISSING_VALUES, infer_decimal_separators, is_number
from .dialect import Row
from .header import find_header

if TYPE_CHECKING:
    import pandas as pd

# In a table with fewer than MIN_ROWS_WITH_SHAPE_LINE rows, the first cell may equal the row count
# by chance.
MIN_ROWS_WITH_SHAPE_LINE = 4
# Layout detection uses the lines that start within the first HEAD_CHARACTERS characters.
HEAD_CHARACTERS = 2**19
# With NO_DECIMAL_SEPARATOR, pandas does not parse a column that contains a period or a comma.
NO_DECIMAL_SEPARATOR = "\x1e"
# The csv module parses MAX_CSV_MODULE_CHARACTERS characters in less time than pandas takes to
# import.
MAX_CSV_MODULE_CHARACTERS = 200_000
ROWS_PER_CHUNK = 50_000  # pandas reads ROWS_PER_CHUNK rows at a time.


class TextReader(io.TextIOBase):
    """A file-like view of `text`. Unlike `io.StringIO`, it does not copy the whole text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0

    def read(self, size: int | None = -1) -> str:
        stop = None if size is None or size < 0 else self._offset + size
        chunk = self._text[self._offset : stop]
        self._offset += len(chunk)
        return chunk


@dataclass
class RawTable:
    """A table with a detected layout, before validation and column selection.

    Attributes
    ----------
    column_names
        The names in the header, which may be blank or duplicated.
    text
        The data rows. All preceding lines are cleared, which preserves the line numbers.
    delimiter
        The character between cells.
    decimal_separator
        The decimal separator that the user or the file format specifies, or None.
    inferred_decimal_separator
        The decimal separator that the first rows require, or "" if there is no unique one.
    declared_exclusions
        The exclusion reason for each column index that the file declares as non-numeric.
    has_row_names
        Whether the first column contains row names and has no header cell.
    head_text
        The unmodified start of the file, which contains the untrimmed column names.
    """

    column_names: list[str]
    text: str = ""
    delimiter: str = ","
    decimal_separator: str | None = "."
    inferred_decimal_separator: str = ""
    declared_exclusions: Mapping[int, str] = field(default_factory=dict)
    has_row_names: bool = False
    head_text: str = ""

    @property
    def column_count(self) -> int:
        return len(self.column_names)

    def iter_text_rows(self) -> Iterator[list[str]]:
        """Yield the untrimmed cells of each row, padded or truncated to `column_count`."""
        padding = [""] * self.column_count
        rows = dialect.iter_rows(self.text, self.delimiter, keep_whitespace=True)
        return ((cells + padding)[: self.column_count] for _, cells in rows)

    def locate_cell(self, row_index: int, column_index: int) -> tuple[str, str]:
        """Return the location ("line 5") and text of the cell at `row_index`, `column_index`."""
        row = next(islice(dialect.iter_rows(self.text, self.delimiter), row_index, None))
        return f"line {row.line_number}", row.get_cells([column_index])[0]

    @cached_property
    def columns(self) -> list[np.ndarray]:
        """The trimmed cells of each column. In a large table, plain numbers are already parsed."""
        if len(self.text) > MAX_CSV_MODULE_CHARACTERS and self._validate_rows_for_pandas():
            with suppress(ValueError):  # Some valid ragged tables are rejected by pandas.
                return self._read_with_pandas()
        return self._read_with_csv()

    def read_text_column(self, column_index: int) -> np.ndarray:
        """Return the trimmed text at `column_index`, such as 007, even if `columns` parsed it."""
        column = self.columns[column_index]
        if column.dtype == object or not self.text:
            return column
        with suppress(ValueError):
            dataframe = self._read_dataframe(
                text_indices={column_index}, column_indices=[column_index]
            )
            return _trim_cells(dataframe[column_index])
        return self._read_with_csv()[column_index]

    def _read_with_csv(self) -> list[np.ndarray]:
        quoting.validate_quotes(self.text, self.delimiter)
        rows = dialect.iter_rows(self.text, self.delimiter)
        return list(np.array([self._validate_row(row) for row in rows], object).T)

    def _validate_row(self, row: Row) -> list[str]:
        """Validate `row`, and return its cells padded or truncated to `column_count`."""
        if row.filled_cell_count > self.column_count:
            raise ValueError(
                f"line {row.line_number} has {row.filled_cell_count} cells, "
                f"expected {self.column_count}"
            )
        for multiline_cell in (cell for cell in row.cells if "\n" in cell):
            embedded_cells = multiline_cell.replace("\n", self.delimiter).split(self.delimiter)
            if len(row.cells) <= len(embedded_cells) <= 2 * sum(map(is_number, embedded_cells)):
                raise ValueError(
                    f"line {row.line_number} has an unmatched quotation mark "
                    "that merges several rows into one cell"
                )
        # A short space-delimited row does not show which cell is missing, so all cells are cleared.
        if self.delimiter == " " and len(row.cells) < self.column_count:
            return [""] * self.column_count
        return row.get_cells(range(self.column_count))

    def _validate_rows_for_pandas(self) -> bool:
        """Raise the errors of `_read_with_csv`, and return whether pandas reads the same cells."""
        is_supported = True
        irregular_rows = quoting.find_irregular_rows(self.text, self.delimiter, self.column_count)
        for line_number, row_text in irregular_rows:
            quoting.validate_quotes(row_text, self.delimiter, first_line_number=line_number)
            for _, cells in dialect.iter_rows(row_text, self.delimiter):
                self._validate_row(Row(line_number, cells))
                if self.delimiter == " " and len(cells) < self.column_count:
                    is_supported = False
        return is_supported

    def _read_with_pandas(self) -> list[np.ndarray]:
        text_indices = _find_text_columns(
            self._read_dataframe(text_indices=(), max_rows=dialect.ROW_SAMPLE_SIZE)
        )
        dataframe = self._read_dataframe(text_indices)
        if _find_text_columns(dataframe) != text_indices:  # A column has text after the sample.
            text_indices = _find_text_columns(dataframe)
            del dataframe
            dataframe = self._read_dataframe(text_indices)
        return [
            _trim_cells(dataframe[i]) if i in text_indices else dataframe[i].to_numpy()
            for i in range(self.column_count)
        ]

    def _read_dataframe(
        self,
        text_indices: Collection[int],
        column_indices: list[int] | None = None,
        max_rows: int | None = None,
    ) -> "pd.DataFrame":
        """Read the columns at `column_indices` (default: all), without parsing `text_indices`."""
        import pandas as pd

        sample = islice(dialect.iter_rows(self.text, self.delimiter), dialect.ROW_SAMPLE_SIZE)
        cell_count = max([self.column_count, *(len(row.cells) for row in sample)])
        # Before pandas 3.1, exact parsing requires `float_precision`. Later versions deprecate it.
        is_legacy_pandas = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        chunks = pd.read_csv(  # type: ignore[call-overload]
            TextReader(self.text),
            sep=r"\s+" if self.delimiter == " " else self.delimiter,
            decimal=(
                self.decimal_separator or self.inferred_decimal_separator or NO_DECIMAL_SEPARATOR
            ),
            names=range(cell_count),
            usecols=column_indices,
            nrows=max_rows,
            index_col=False,
            dtype=dict.fromkeys(text_indices, object),
            na_values={i: MISSING_VALUES for i in range(cell_count) if i not in text_indices},
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=ROWS_PER_CHUNK,  # Chunks limit the tokenizer's memory use.
            **({"float_precision": "round_trip"} if is_legacy_pandas else {}),
        )
        dataframe: pd.DataFrame = pd.concat(chunks)
        return dataframe


def _find_text_columns(dataframe: "pd.DataFrame") -> set[int]:
    """Return the indices of the non-numeric columns of `dataframe`, including boolean columns."""
    return {i for i, dtype in enumerate(dataframe.dtypes) if dtype.kind not in "iuf"}


def _trim_cells(column: "pd.Series[str]") -> np.ndarray:
    return np.fromiter(map(str.strip, column.to_numpy()), object, len(column))


def read_text(
    text: str, header_line: int | None, decimal_separator: str | None, is_from_workbook: bool
) -> RawTable:
    """Detect the delimiter, header and decimal separator of `text`, and return it as a RawTable.

    `header_line` and `decimal_separator` override detection unless they are None. If
    `is_from_workbook` is true, `text` is comma-delimited output of `read_workbook`.
    """
    original_head = text[:HEAD_CHARACTERS]
    declaration = dialect.DELIMITER_DECLARATION_PATTERN.match(text)
    skipped_line_count = max(bool(declaration), (header_line or 1) - 1)
    text = _clear_first_lines(text, skipped_line_count)
    head = _get_leading_lines(text)
    first_line = head.partition("\n")[0]
    validation.check_limit("columns", max(map(first_line.count, ",;\t|")), "the table")
    head = dialect.remove_comments(head, dialect.DELIMITERS)
    if declaration:
        delimiter = declaration[1]
    elif is_from_workbook:
        delimiter = ","
    elif decimal_separator == "," and '"' not in head:
        # Unquoted commas are decimal separators, so they cannot also be delimiters.
        delimiter = dialect.detect_delimiter(head.replace(",", "."))
    else:
        delimiter = dialect.detect_delimiter(
            head, has_header=header_line != 0, decimal_separator=decimal_separator
        )
    text = dialect.normalize_text(dialect.strip_comments(text, delimiter), delimiter)
    sample = dialect.read_first_rows(_get_leading_lines(text), delimiter)
    if header_line and (not sample or sample[0].line_number != header_line):
        raise ValueError(f"header is {header_line}, but line {header_line} is empty")
    if not sample:
        raise ValueError("the table must have at least 1 row, got 0")
    # An unclosed quotation mark may have truncated `sample`.
    if len(sample) < dialect.ROW_SAMPLE_SIZE:
        quoting.validate_quotes(text, delimiter)
    column_count = dialect.find_modal_width(sample)
    validation.check_limit("columns", column_count, f"the table, with {column_count:,} columns,")
    if header_line is None and _has_shape_line(sample, text):
        del sample[0]
    header = find_header(sample, delimiter, header_line)

    data_rows = [row.cells for row in sample if row.line_number >= header.first_data_line]
    if is_from_workbook:
        inferred_separators = {"."}
    else:
        inferred_separators = infer_decimal_separators(zip(*data_rows, strict=False))
    inferred_separator = min(inferred_separators) if len(inferred_separators) == 1 else ""
    return RawTable(
        column_names=header.names,
        text=_clear_first_lines(text, header.first_data_line - 1),
        delimiter=delimiter,
        decimal_separator=decimal_separator,
        inferred_decimal_separator=inferred_separator,
        has_row_names=header.has_row_names,
        head_text=original_head,
    )


def _get_leading_lines(text: str) -> str:
    """Return the complete lines of `text` that start within the first HEAD_CHARACTERS."""
    return text[: text.find("\n", HEAD_CHARACTERS) + 1 or None]


def _clear_first_lines(text: str, line_count: int) -> str:
    """Replace the first `line_count` lines with empty lines, which preserves the line numbers."""
    first_lines = "".join(islice(dialect.iter_lines(text), line_count))
    return text.replace(first_lines, "\n" * line_count, 1)  # `replace` copies `text` only once.


def _has_shape_line(sample: list[Row], text: str) -> bool:
    """Return whether `sample[0]` gives the row count of `text` and, optionally, its width."""
    shape_cells = sample[0].cells
    column_count = dialect.find_modal_width(sample[1:])
    is_column_count_consistent = shape_cells[1:2] in ([], [str(column_count)])
    if (
        column_count < 2
        or len(sample) < MIN_ROWS_WITH_SHAPE_LINE
        or not shape_cells[0].isdecimal()
        or not is_column_count_consistent
    ):
        return False
    row_count = len(re.findall(r"(?m)^.*\S", text)) - 1
    if shape_cells[0] != str(row_count):
        return False
    has_only_integers = all(all(map(str.isdecimal, row.cells)) for row in sample)
    if len(shape_cells) == column_count and has_only_integers:
        raise ValueError(
            f"line {sample[0].line_number}: {', '.join(shape_cells)!r} could be the table's shape "
            "or a point. If it is the shape, delete the line, and otherwise pass --header 0"
        )
    return True
