"""Detection of row boundaries in delimited text, without splitting the rows into cells.

The patterns follow the csv module: a quotation mark opens a quoted cell only at the start of a
cell, after optional spaces. A space as the delimiter matches any run of spaces and tabs.

A group with a possessive quantifier must be atomic, as in `(?>...)*+`. Before Python 3.11.5, a
failed repetition of any other group still consumes text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

QUOTED_CELL_PATTERN = r'"[^"]*+(?>""[^"]*+)*+"'
SINGLE_LINE_QUOTED_CELL_PATTERN = r'"[^"\n]*+(?>""[^"\n]*+)*+"'
BLOCK_SIZE_CHARACTERS = 8192
# CELL_CONTENT_TRANSLATION maps a tab to a space, and every cell byte except a quotation mark to x.
CELL_CONTENT_TRANSLATION = re.sub(rb'[^ \t\n"]', b"x", bytes(range(256))).replace(b"\t", b" ")


def compile_row_pattern(delimiters: str) -> re.Pattern[str]:
    """Return a pattern for one row and its line ending, with cells split at any of `delimiters`.

    The group `unclosed` matches from a quotation mark that is never closed to the end of the text.
    """
    delimiters = _add_tab_to_space(delimiters)
    cell_pattern = _build_cell_pattern(delimiters, QUOTED_CELL_PATTERN)
    return re.compile(
        rf"(?>{cell_pattern}[{delimiters}])*+"
        rf'(?:{cell_pattern}(?:\n|\Z)| *(?P<unclosed>"(?s:.*)))'
    )


def validate_quotes(text: str, delimiter: str, first_line_number: int = 1) -> None:
    """Raise ValueError if `text` has a quotation mark that is never closed."""
    start = _skip_match(_compile_closed_rows_pattern(delimiter), text, 0, len(text))
    match = compile_row_pattern(delimiter).match(text, start)
    if match and match["unclosed"]:
        line_number = first_line_number + text.count("\n", 0, match.start("unclosed"))
        raise ValueError(f"line {line_number} of the table has an unclosed quotation mark")


def find_lines(line_pattern: str, text: str, delimiters: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each line that matches `line_pattern` and is outside any quoted cell.

    Quotation marks in the matching lines are ignored.
    """
    row_pattern = compile_row_pattern(delimiters)
    closed_rows_pattern = _compile_closed_rows_pattern(delimiters)
    is_regular = partial(_has_balanced_quotes, delimiters=delimiters)
    row_start = 0
    for start, end in _find_all_lines(line_pattern, text):
        while row_start < start:
            row_start = _skip_rows(closed_rows_pattern, is_regular, text, row_start, start)
            if row_start < start:
                row_start = _skip_match(row_pattern, text, row_start, len(text))
        if row_start == start:
            yield start, end
            row_start = end + 1


def find_irregular_rows(text: str, delimiter: str, column_count: int) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each row that may span lines or exceed `column_count`.

    Rows with fewer cells are included if `delimiter` is a space.
    """
    cell_pattern = _build_cell_pattern(
        _add_tab_to_space(delimiter), SINGLE_LINE_QUOTED_CELL_PATTERN
    )
    if delimiter == " ":
        regular_row_pattern = (
            rf"[ \t]*+(?:(?>(?=[^ \t\n]){cell_pattern}[ \t]*+){{{column_count}}}+)?"
        )
        is_regular = partial(_has_space_separated_column_count, column_count=column_count)
    else:
        regular_row_pattern = (
            rf"{cell_pattern}(?>[{delimiter}]{cell_pattern}){{,{column_count - 1}}}+"
            rf"[ {delimiter}]*+"
        )
        is_regular = partial(
            _is_within_column_count, delimiter=delimiter, column_count=column_count
        )
    regular_rows_pattern = re.compile(rf"(?>{regular_row_pattern}(?:\n|\Z))*+")
    row_pattern = compile_row_pattern(delimiter)
    line_number = 1
    previous_start = 0
    end = 0
    while (start := _skip_rows(regular_rows_pattern, is_regular, text, end, len(text))) < len(text):
        line_number += text.count("\n", previous_start, start)
        previous_start = start
        end = _skip_match(row_pattern, text, start, len(text))
        yield line_number, text[start:end]


def _add_tab_to_space(delimiters: str) -> str:
    return delimiters.replace(" ", " \t")


def _build_cell_pattern(delimiters: str, quoted_cell_pattern: str) -> str:
    padding_pattern = "" if " " in delimiters else " *+"
    return rf'{padding_pattern}(?:{quoted_cell_pattern}|(?!"))[^{delimiters}\n]*+'


def _compile_closed_rows_pattern(delimiters: str) -> re.Pattern[str]:
    """Return a pattern for any number of rows that end in a line break outside a quoted cell."""
    delimiters = _add_tab_to_space(delimiters)
    cell_pattern = _build_cell_pattern(delimiters, QUOTED_CELL_PATTERN)
    return re.compile(rf"(?>{cell_pattern}(?>[{delimiters}]{cell_pattern})*+\n)*+")


def _find_all_lines(line_pattern: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each line of `text` that matches `line_pattern`."""
    if first_match := re.match(f"(?m)(?:{line_pattern})$", text):
        yield first_match.span()
    # Searching for a line break is faster than searching for the ^ anchor.
    for match in re.finditer(f"(?m)\n(?:{line_pattern})$", text):
        yield match.start() + 1, match.end()


def _skip_match(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    """Return the offset after the match of `pattern` at `start`."""
    match = pattern.match(text, start, end)
    return match.end() if match else start


def _skip_rows(
    pattern: re.Pattern[str], is_regular: Callable[[str], bool], text: str, start: int, end: int
) -> int:
    """Return the offset of the first row that `pattern` does not match within one block, or `end`.

    `is_regular` is a faster test, true only for a block of lines that `pattern` would match.
    """
    while start < end:
        block_end = text.find("\n", start + BLOCK_SIZE_CHARACTERS, end) + 1 or end
        if not is_regular(text[start:block_end]):
            match_end = _skip_match(pattern, text, start, block_end)
            if match_end < block_end:
                return match_end
        start = block_end
    return end


@cache
def _get_content_bytes(delimiters: str) -> bytes:
    """Return every byte except quotation marks, line breaks and `delimiters`."""
    return bytes(set(range(256)).difference(f'"\n{_add_tab_to_space(delimiters)}'.encode()))


def _extract_cell_boundaries(block: str, delimiters: str) -> bytes:
    """Return the line breaks and `delimiters` between the cells of `block`.

    The result has a quotation mark, and is unreliable, if a cell may span lines.
    """
    content_bytes = _get_content_bytes(delimiters)
    boundaries = block.encode().translate(None, content_bytes).replace(b'""', b"")
    if b'"' not in boundaries:
        return boundaries
    segments = f"\n{block}".encode().split(b'"')
    unquoted_bytes = b'"'.join(segments[::2])  # One quotation mark replaces each quoted span.
    cell_start_count = sum(
        unquoted_bytes.count(f'{character}"'.encode()) for character in f"{delimiters}\n"
    )
    if 2 * cell_start_count != len(segments) - 1 or b"\n" in b"".join(segments[1::2]):
        return boundaries
    return unquoted_bytes.translate(None, content_bytes + b'"')


def _has_balanced_quotes(block: str, delimiters: str) -> bool:
    return b'"' not in _extract_cell_boundaries(block, delimiters)


def _is_within_column_count(block: str, delimiter: str, column_count: int) -> bool:
    boundaries = _extract_cell_boundaries(block, delimiter)
    return b'"' not in boundaries and delimiter.encode() * column_count not in boundaries


def _has_space_separated_column_count(block: str, column_count: int) -> bool:
    masked_bytes = block.encode().translate(CELL_CONTENT_TRANSLATION)
    # Mark the end of each cell with a period, and delete its other characters.
    cell_ends = masked_bytes.replace(b"x ", b".").replace(b"x\n", b".\n").translate(None, b"x ")
    return block.endswith("\n") and cell_ends == (b"." * column_count + b"\n") * block.count("\n")
