"""Classification of cell text and column names, and locale-aware number parsing."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ..algorithm import Floats

MISSING_VALUES = (
    "",
    "?",
    "NA",
    "N/A",
    "n/a",
    "na",
    "NaN",
    "nan",
    "NAN",
    "NULL",
    "null",
    "None",
    "<NA>",
)
# A hyphen is a missing value only in numeric columns, because it can be a valid text value.
MISSING_NUMERIC_VALUES = (*MISSING_VALUES, "-")
# CURRENCY_PATTERN matches a currency symbol (U+20A0 to U+20C0 includes €, ₹ and ₽), or a currency
# abbreviation that is not part of a longer word.
CURRENCY_PATTERN = (
    r"(?:R\$|[$£¥฿\u20a0-\u20c0]"
    r"|(?<![^\W\d])(?-i:CHF|EUR|USD|GBP|Fr\.|kr\.?|zł|Kč|Ft|lei)(?!\w))"
)
# GROUPING_CHARACTERS separate thousands, whether the decimal separator is "." or ",".
GROUPING_CHARACTERS = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"

_UNIT_ABBREVIATION_PATTERN = (
    r"%|°[cf]?|[$€£¥]|[kcmµn]?m[23²³]?|[kmµ]?g|[mµn]?s|m?l|in|ft|lbs?|sec|min|h|km/h|m/s|mph"
    r"|k?hz|[kh]?pa|k?wh?|px|usd|eur|gbp|pcs|units?|days?|years?|yrs?"
)
_UNIT_NAME_PATTERN = (
    r"(milli|centi|kilo)?(meter|metre|gram|liter|litre|second|watt|volt)|inch(es)?|feet|mile|pound"
    r"|minute|hour|week|month|degree|deg|celsius|fahrenheit|kelvin|dollar|euro|percent|pixel|count"
)

# THOUSANDS_SEPARATORS, NUMBER_PATTERNS and FLOAT_LITERAL_TRANSLATIONS are keyed by the decimal
# separator.
THOUSANDS_SEPARATORS = {".": ",", ",": "."}
INDIAN_GROUPING_PATTERN = r"[1-9]\d?(?:,\d\d)+,\d{3}"  # An example is 12,34,567.
NUMBER_PATTERNS = {  # A number with an exponent cannot have thousands separators.
    decimal_separator: re.compile(
        rf"[-+−]?(?:(?:\d+(?:[{decimal_separator}]\d*)?|[{decimal_separator}]\d+)(?:[eE][-+]?\d+)?"
        rf"|(?P<grouped>[1-9]\d{{0,2}}(?:[{thousands_separator}{GROUPING_CHARACTERS}]\d{{3}})+"
        rf"|{INDIAN_GROUPING_PATTERN if decimal_separator == '.' else '(?!)'})"
        rf"(?:[{decimal_separator}]\d*)?)"
    )
    for decimal_separator, thousands_separator in THOUSANDS_SEPARATORS.items()
}
FLOAT_LITERAL_TRANSLATIONS = {
    decimal_separator: str.maketrans(
        decimal_separator + "−", ".-", thousands_separator + GROUPING_CHARACTERS
    )
    for decimal_separator, thousands_separator in THOUSANDS_SEPARATORS.items()
}
# In a number such as 1,234, the comma can be a decimal separator or a thousands separator.
AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")
FORMATTED_NUMBER_PATTERN = re.compile(
    rf"[-+−<>~(]?{CURRENCY_PATTERN}?\s?[-+]?(?:\d{{1,3}}(?:[,.'’\s]\d{{2,3}})+|\d+)(?:[.,]\d+)?"
    rf"\s?(?:{_UNIT_ABBREVIATION_PATTERN}|{CURRENCY_PATTERN})?\)?"
    r"|[-+]?(?:inf|infinity|∞)|#(?:N/A|[A-Z/0]+[!?])|Err:\d+",
    re.IGNORECASE,
)
# A magnitude must end in a digit, because "12,-" is a price of 12 and not a negative number.
_MAGNITUDE_PATTERN = (
    rf"(?:(?:\d+(?:[.,{GROUPING_CHARACTERS}]\d{{3}})*|{INDIAN_GROUPING_PATTERN})"
    r"(?:[.,]\d+)?|[.,]\d+)"
)
# Accounting notation writes -1.6 as (1.6) or 1.6-.
ACCOUNTING_NEGATIVE_PATTERN = re.compile(rf"\(({_MAGNITUDE_PATTERN})\)|({_MAGNITUDE_PATTERN})[-−]")
UNIT_SYMBOL_PATTERN = re.compile(rf"\s?(%|{CURRENCY_PATTERN})\s?")
DATE_PATTERN = re.compile(r"\d\d?\.\d\d\.\d\d(\d\d)?")
KNOWN_UNIT_PATTERN = re.compile(rf"({_UNIT_ABBREVIATION_PATTERN})|({_UNIT_NAME_PATTERN})s?")
UNIT_PATTERN = re.compile(
    rf"\(.*\)|\[.*\]|:?-+:?|\w{{1,4}}/\w{{1,4}}|{KNOWN_UNIT_PATTERN.pattern}|(?-i:[VNJ])",
    re.IGNORECASE,
)
# TITLE_PATTERN matches text that is common in titles and rare in column names.
TITLE_PATTERN = re.compile(r"[:=#]|\s\d|\w \w+ \w")
IDENTIFIER_NAME_PATTERN = re.compile(
    r"(.* |#)?(id|uuid|identifier)|id .*|index|idx|#|row( ?(names?|number|index))?"
    r"|(unnamed:?|index level) \d+"
    r"|(user|customer|client|order|item|product|row|patient|student|sample|subject|record)"
    r" ?(id|key|no|nr|number)|.+ key"
)
DATE_NAME_PATTERN = re.compile(r"(.* )?(date|day|datum|fecha)( .*)?")
CODE_NAME_PATTERN = re.compile(r".*(?<!per )(?<!pro )(year|jahr|code)")
CLASS_NAME_PATTERN = re.compile(
    r"(true |class )?(class(es)?|labels?|target|cluster|category(?! \d))( code| \d+)?"
)


def parse_number(cell: str, decimal_separator: str | None = None) -> float:
    """Parse `cell` as a float, or return infinity if it is not a number.

    By default, `decimal_separator` is a comma if `cell` contains one, and otherwise a period.
    """
    decimal_separator = decimal_separator or _guess_decimal_separator(cell)
    if not NUMBER_PATTERNS[decimal_separator].fullmatch(cell):
        return np.inf
    return float(cell.translate(FLOAT_LITERAL_TRANSLATIONS[decimal_separator]))


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with no thousands separator and no trailing comma.

    The result must not depend on the table's dialect, so "1,200,300" and "1," are rejected.
    """
    match = NUMBER_PATTERNS[_guess_decimal_separator(cell)].fullmatch(cell)
    return bool(match and not match["grouped"] and not cell.endswith(","))


def _guess_decimal_separator(cell: str) -> str:
    return "," if "," in cell else "."


@lru_cache(1024)  # Delimiter and header detection test the same cells many times.
def is_numeric(cell: str) -> bool:
    """Return whether `cell` is a number or a numeric value such as 2.5cm, $1,200 or #DIV/0!."""
    if is_number(cell) or is_accounting_negative(cell):
        return True
    return bool(FORMATTED_NUMBER_PATTERN.fullmatch(cell) and not DATE_PATTERN.fullmatch(cell))


def is_accounting_negative(cell: str) -> bool:
    """Return whether `cell` is negative in accounting notation, such as 1.6-, (1.6) or $(1,200)."""
    cell_without_symbol = UNIT_SYMBOL_PATTERN.sub("", cell, count=1)
    return ACCOUNTING_NEGATIVE_PATTERN.fullmatch(cell_without_symbol) is not None


def is_text(cell: str) -> bool:
    return cell not in MISSING_NUMERIC_VALUES and not is_numeric(cell)


def normalize_name(name: str) -> str:
    """Convert a camelCase, snake_case or dotted `name` to space-separated lowercase words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.-]+", " ", name).strip().lower()


def matches_name(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(normalize_name(name)) is not None


def strip_unit_symbol(cells: Sequence[str]) -> Sequence[str]:
    """Remove a percent or currency symbol that all `cells` share, except missing values and "0"."""
    nonzero_cells = [cell for cell in cells if cell not in MISSING_NUMERIC_VALUES and cell != "0"]
    match = UNIT_SYMBOL_PATTERN.search(nonzero_cells[0]) if nonzero_cells else None
    if match and all(match[1] in cell for cell in nonzero_cells):
        return [UNIT_SYMBOL_PATTERN.sub("", cell, count=1) for cell in cells]
    return cells


def normalize_numbers(cells: Sequence[str]) -> Sequence[str]:
    """Strip the percent or currency symbol shared by `cells`; rewrite 1.6- and (1.6) as -1.6.

    If any cell has a leading minus sign, cells such as 1.6- and (1.6) are not rewritten.
    """
    cells = strip_unit_symbol(cells)
    if not any(cell.endswith((")", "-", "−")) for cell in cells):
        return cells
    if any(cell.startswith(("-", "−")) and cell not in MISSING_NUMERIC_VALUES for cell in cells):
        return cells
    matches = map(ACCOUNTING_NEGATIVE_PATTERN.fullmatch, cells)
    return [
        f"-{match[1] or match[2]}" if match else cell
        for cell, match in zip(cells, matches, strict=True)
    ]


def infer_decimal_separators(columns: Iterable[Sequence[str]]) -> set[str]:
    """Return the decimal separators that at least one cell in `columns` requires.

    For example, 1.5 and 1,200,000 are numbers only if the decimal separator is a period.
    """
    required_separators = set()
    for cell in {cell for column in columns for cell in normalize_numbers(column)}:
        matching_separators = [
            separator for separator, pattern in NUMBER_PATTERNS.items() if pattern.fullmatch(cell)
        ]
        if len(matching_separators) == 1:
            required_separators.add(matching_separators[0])
    return required_separators


def choose_decimal_separator(
    cells: Sequence[str], table_separator: str, default_separator: str
) -> str | None:
    """Return the decimal separator of `cells`, or None if it is ambiguous.

    A separator that `cells` require takes precedence over `table_separator`, which is inferred
    from the whole table and may be empty. The fallback, `default_separator`, is the conventional
    one for the table's delimiter.
    """
    required_separators = infer_decimal_separators([cells])
    if len(required_separators) == 1:
        return min(required_separators)
    if table_separator:
        return table_separator
    cells = normalize_numbers(cells)
    ambiguous_matches = [match for match in map(AMBIGUOUS_NUMBER_PATTERN.fullmatch, cells) if match]
    if not ambiguous_matches or required_separators:
        return default_separator
    # An integer such as 951 in the same column suggests that 1.234 means 1234.
    min_decimal_value = min(abs(parse_number(match[0])) for match in ambiguous_matches)
    has_large_integer = any(
        cell.isdecimal() and int(cell[:9]) > 10 * min_decimal_value for cell in cells
    )
    if has_large_integer or {match[1] for match in ambiguous_matches} != {default_separator}:
        return None
    return default_separator


def parse_numbers(cells: Sequence[str], decimal_separator: str) -> Floats:
    """Parse `cells` as floats, with NaN for a missing value and infinity for an invalid number."""
    cells = normalize_numbers(cells)
    return np.array(
        [
            np.nan if cell in MISSING_NUMERIC_VALUES else parse_number(cell, decimal_separator)
            for cell in cells
        ]
    )
