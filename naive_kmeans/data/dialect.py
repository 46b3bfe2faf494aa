"""Delimiter detection, comment removal and row splitting for delimited text."""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import mode
from typing import Any, NamedTuple

from .. import defaults
from ..log import log_warning
from . import quoting
from .cells import (
    MISSING_NUMERIC_VALUES,
    NUMBER_PATTERNS,
    TITLE_PATTERN,
    UNIT_SYMBOL_PATTERN,
    is_number,
    is_numeric,
)

# DELIMITERS is in descending priority. A space matches any sequence of spaces and tabs.
DELIMITERS = "\t;,| "
NO_DELIMITER = "\x1f"  # NO_DELIMITER is the delimiter of a single-column table.
# Excel reads the delimiter from a first line such as "sep=;".
DELIMITER_DECLARATION_PATTERN = re.compile(r'\A"?sep=([\t;,| ]).*', re.IGNORECASE)
# Lines such as "#1" and "#,x,y" are table rows, not comments.
COMMENT_PATTERN = r"#(?:[# ].*|[^\d\n,;|\t]*)"
# The first pattern matches repeated tabs, and the second also matches spaces between numbers.
IRREGULAR_WHITESPACE_PATTERNS = (
    re.compile(r"\t\t+"),
    re.compile(r"\t\t+| (?<=\d ) *(?=[-+.\d])"),
)
# WHITESPACE_QUOTED_CELL_PATTERN matches a quoted cell in whitespace-delimited text. The lookbehind
# follows the quotation mark because a search for a literal prefix is faster.
WHITESPACE_QUOTED_CELL_PATTERN = r'"(?<![^ \t\n]")' + quoting.QUOTED_CELL_PATTERN.removeprefix('"')
QUOTED_CELL_OR_TAB_PATTERN = re.compile(rf"({WHITESPACE_QUOTED_CELL_PATTERN})|\t")
SPACE_SEPARATED_NUMBERS_PATTERN = re.compile(r"(?m)^[-+.\d]+( +[-+.\d]+)+$")
# Values such as 1,05 and 1,5e3 are more likely to be one number than two.
DECIMAL_COMMA_PATTERN = re.compile(r",(0\d|\d+[eE])")
ROW_SAMPLE_SIZE = 200
# SPACE_DELIMITER_PENALTY applies if tabs also delimit the text, because a cell may contain a space
# ("item 1").
SPACE_DELIMITER_PENALTY = 0.8
MIN_SINGLE_NUMBER_LINE_FRACTION = 0.7

_field_size_limit_lock = threading.Lock()


class Row(NamedTuple):
    """The cells of one row, with the 1-based number of the line on which the row starts."""

    line_number: int
    cells: list[str]

    @property
    def filled_cell_count(self) -> int:
        """The number of cells, excluding trailing empty cells."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell), default=0)

    @property
    def has_numbers(self) -> bool:
        return any(map(is_numeric, self.cells))

    def get_cells(self, column_indices: Iterable[int]) -> list[str]:
        return [self.cells[i] if i < len(self.cells) else "" for i in column_indices]


def normalize_text(text: str, delimiter: str) -> str:
    """Clear lines of `text` with only `delimiter` or a Markdown code fence, and normalize tabs."""
    delimiters = ",;" if delimiter == NO_DELIMITER else delimiter
    # A line that contains only "" is a missing value, so the pattern does not match it.
    blank_line_pattern = rf'(?>(?:"")?[ \t{delimiters}])++(?:"")?|```\w*'
    # The lookahead rejects most lines faster than the alternatives do.
    line_pattern = rf'(?=[ \t{delimiters}"`])(?:{blank_line_pattern})'
    text = _delete_spans(text, quoting.find_lines(line_pattern, text, delimiter))
    return _normalize_tabs(text) if delimiter == "\t" else text


def _delete_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    segments = []
    segment_start = 0
    for start, end in spans:
        segments.append(text[segment_start:start])
        segment_start = end
    return "".join([*segments, text[segment_start:]])


def _normalize_tabs(text: str) -> str:
    """Replace irregular unquoted whitespace in `text` with tabs, if cell counts become equal."""
    if not IRREGULAR_WHITESPACE_PATTERNS[-1].search(text):
        return text
    masked_text = re.sub(WHITESPACE_QUOTED_CELL_PATTERN, '""', text)
    for pattern in IRREGULAR_WHITESPACE_PATTERNS:
        is_ragged = pattern.search(masked_text) and len(_collect_tab_counts(masked_text)) > 1
        if is_ragged and len(_collect_tab_counts(pattern.sub("\t", masked_text))) == 1:
            return _replace_with_tab(pattern.pattern, text)
    return text


def _replace_with_tab(pattern: str, text: str) -> str:
    if '"' not in text:
        return re.sub(pattern, "\t", text)
    return re.sub(
        f"({WHITESPACE_QUOTED_CELL_PATTERN})|{pattern}", lambda match: match[1] or "\t", text
    )


def remove_comments(text: str, delimiters: str) -> str:
    """Replace each comment line of `text` that is outside a quoted cell with an empty line."""
    return _delete_spans(text, quoting.find_lines(COMMENT_PATTERN, text, delimiters))


def strip_comments(text: str, delimiter: str) -> str:
    """Clear the comment lines of `text`, except those that parse as a header or a data row."""
    if "#" not in text:
        return text
    comment_spans = list(quoting.find_lines(COMMENT_PATTERN, text, delimiter))
    if not comment_spans:
        return text
    sample = read_first_rows(_delete_spans(text, comment_spans), delimiter)
    column_count = find_modal_width(sample)
    preamble_length = len(re.findall(r"\A(?:#.*|\n)*", text)[0])

    def is_table_row(start: int, end: int) -> bool:
        comment_row = next(iter_rows(text[start:end], delimiter))
        cell_count = len(comment_row.cells)
        if comment_row.has_numbers:
            return delimiter != " " and cell_count == column_count
        # In a header, "#" may be the name of a column of row numbers.
        first_cells = [row.cells[0] for row in sample[:3]]
        has_row_numbers = delimiter == " " and first_cells == ["1", "2", "3"]
        header_widths = (column_count, column_count - has_row_numbers)
        return start < preamble_length and cell_count in header_widths

    if not sample:
        return text
    return _delete_spans(text, (span for span in comment_spans if not is_table_row(*span)))


def _collect_tab_counts(text: str) -> set[int]:
    """Return the distinct numbers of tabs per line of `text`.

    A line with no tab is ignored as a title, unless it consists of space-separated numbers and
    `text` has fewer spaces than tabs.
    """
    tab_counts = {line.strip().count("\t") for line in text.splitlines()} - {0}
    if text.count(" ") < text.count("\t") and SPACE_SEPARATED_NUMBERS_PATTERN.search(text):
        return tab_counts | {0}
    return tab_counts


def iter_rows(text: str, delimiter: str, keep_whitespace: bool = False) -> Iterator[Row]:
    """Yield the non-blank rows of normalized `text`, trimming cells unless `keep_whitespace`."""
    lines = _split_space_separated(text) if delimiter == " " else iter_lines(text)
    # Spaces that delimit cells or precede an opening quotation mark are not part of a cell.
    has_space_before_quote = (
        keep_whitespace and ' "' in text and re.search(f'(?m)(^|[{delimiter}]) +"', text)
    )
    should_keep_initial_space = keep_whitespace and delimiter != " " and not has_space_before_quote
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not should_keep_initial_space)
    line_number = 1
    while batch := _read_row_batch(reader):
        for cells, last_line_number in batch:
            if cells:
                row_cells = cells if keep_whitespace else [cell.strip() for cell in cells]
                yield Row(line_number, row_cells)
            line_number = last_line_number + 1


def iter_blocks(text: str) -> Iterator[str]:
    """Yield `text` in blocks of complete lines, which limits the memory needed to split it."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + quoting.BLOCK_SIZE_CHARACTERS) + 1 or len(text)
        yield text[start:end]
        start = end


def iter_lines(text: str) -> Iterator[str]:
    """Yield the lines of `text`, each with its line feed."""
    return chain.from_iterable(map(io.StringIO, iter_blocks(text)))


def _split_space_separated(text: str) -> Iterator[str]:
    """Yield the lines of each trimmed row of `text`, with unquoted tabs replaced by spaces."""
    for row_match in quoting.compile_row_pattern(" ").finditer(text):
        row_text = QUOTED_CELL_OR_TAB_PATTERN.sub(lambda match: match[1] or " ", row_match[0])
        # `numpy.savetxt` prefixes the header with "# ".
        yield from iter_lines(re.sub(r"^# +(?=\D)", "", row_text.strip(" \n")) + "\n")


def _read_row_batch(reader: Any) -> list[tuple[list[str], int]]:
    """Return the cells and last line number of up to ROW_SAMPLE_SIZE rows from `reader`.

    `csv.field_size_limit` is process-wide, so it is raised only while the batch is read.
    """
    with _field_size_limit_lock:
        previous_limit = csv.field_size_limit(defaults.SIZE_LIMIT_BY_UNIT["bytes of table"])
        try:
            return [(cells, reader.line_num) for cells in islice(reader, ROW_SAMPLE_SIZE)]
        finally:
            csv.field_size_limit(previous_limit)


def read_first_rows(text: str, delimiter: str) -> list[Row]:
    return list(islice(iter_rows(normalize_text(text, delimiter), delimiter), ROW_SAMPLE_SIZE))


def find_modal_width(sample: list[Row]) -> int:
    """Return the most frequent cell count of the numeric rows in `sample`, else of all rows."""
    numeric_rows = [row for row in sample if row.has_numbers]
    return mode([len(row.cells) for row in reversed(numeric_rows or sample)] or [0])


def detect_delimiter(
    text: str, has_header: bool = True, decimal_separator: str | None = None
) -> str:
    """Return the highest-scoring delimiter for `text`, or NO_DELIMITER for a single column."""
    scores = {
        delimiter: _score_rows(read_first_rows(text, delimiter))
        for delimiter in DELIMITERS
        if delimiter in text
    }
    if scores.get("\t") and " " in scores:
        scores[" "] -= SPACE_DELIMITER_PENALTY
    best_delimiter = max(scores, key=scores.__getitem__, default=NO_DELIMITER)
    if not scores.get(best_delimiter):
        return NO_DELIMITER
    if best_delimiter == "," and has_header and _is_single_column(text, decimal_separator):
        return NO_DELIMITER
    return best_delimiter


def _score_rows(sample: list[Row]) -> float:
    """Score `sample` by its numeric cells, its uniform row width, and a header of that width."""
    column_count = find_modal_width(sample)
    if column_count < 2:
        return 0
    cells = [cell for row in sample for cell in row.cells if cell not in MISSING_NUMERIC_VALUES]
    numeric_cell_fraction = sum(map(is_numeric, cells)) / max(len(cells), 1)
    numeric_row_flags = [row.has_numbers for row in sample if len(row.cells) == column_count]
    regular_row_fraction = sum(numeric_row_flags) / len(sample)
    has_header = not all(numeric_row_flags)
    return 2 * numeric_cell_fraction + regular_row_fraction + has_header / 2


def _is_single_column(text: str, decimal_separator: str | None) -> bool:
    """Return whether lines such as 1,5 or 52,978.3 are one number each instead of two cells.

    Raise ValueError if both interpretations are plausible and `decimal_separator` selects neither.
    """
    lines = [
        row
        for row in read_first_rows(text, NO_DELIMITER)
        if row.cells[0] not in MISSING_NUMERIC_VALUES
    ]
    number_lines, inferred_separator = _find_single_number_rows(lines)
    if not number_lines:
        return False
    first_number_line = number_lines[0]
    data_line_count = len(lines) - lines.index(first_number_line)
    if len(number_lines) <= MIN_SINGLE_NUMBER_LINE_FRACTION * data_line_count:
        return False
    has_thousands_separators = not all(is_number(row.cells[0]) for row in number_lines)
    has_varying_comma_count = len({row.cells[0].count(",") for row in number_lines}) > 1
    preamble_rows = [
        row for row in read_first_rows(text, ",") if row.line_number < first_number_line.line_number
    ]
    if not preamble_rows:
        if has_varying_comma_count and not has_thousands_separators:
            return True
        is_ambiguous = has_varying_comma_count or any(
            DECIMAL_COMMA_PATTERN.search(row.cells[0]) for row in number_lines
        )
        if not is_ambiguous:
            return False
    elif len(preamble_rows[-1].cells) > 1:
        return False
    else:
        (column_name,) = preamble_rows[-1].cells
        is_ambiguous = not has_varying_comma_count and bool(re.search(r"^#|\w [^(\[]", column_name))
        is_adjacent = first_number_line.line_number <= preamble_rows[-1].line_number + 1
        if is_ambiguous and (TITLE_PATTERN.search(column_name) or not is_adjacent):
            return False
        if not is_ambiguous:
            comma_role = "decimal" if inferred_separator == "," else "thousands"
            log_warning(
                f"Parsing the table as one column, {column_name}, "
                f"with commas as {comma_role} separators."
            )
            return True
    if decimal_separator == inferred_separator:
        return True
    raise ValueError(
        f"line {first_number_line.line_number}: {first_number_line.cells[0]!r} is ambiguous "
        "between "
        f"one column and two. For one, pass --decimal {inferred_separator} and for two, --header 0"
    )


def _find_single_number_rows(lines: list[Row]) -> tuple[list[Row], str]:
    """Return the `lines` that are one number each, and their most frequent decimal separator."""
    lines_by_separator = {
        separator: [row for row in lines if _is_single_number(row.cells[0], separator)]
        for separator in ",."
    }
    best_separator = max(
        lines_by_separator, key=lambda separator: len(lines_by_separator[separator])
    )
    return lines_by_separator[best_separator], best_separator


def _is_single_number(line: str, decimal_separator: str) -> bool:
    """Return whether `line` is a plain number, or a grouped number with an optional unit symbol."""
    match = NUMBER_PATTERNS[decimal_separator].fullmatch(UNIT_SYMBOL_PATTERN.sub("", line, count=1))
    return is_number(line) or bool(match and match["grouped"])
