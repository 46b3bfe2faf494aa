"""Formatting of localized messages and numbers, with the templates in `words.toml`."""

import math
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

# A template is a string, or a dict from the plural forms "one" and "other" to strings.
Template = str | dict[str, str]

PLACEHOLDER_PATTERN = re.compile(r"\{([^{}]*)\}")
PLACEHOLDER_AND_PERIOD_PATTERN = re.compile(rf"{PLACEHOLDER_PATTERN.pattern}(\.?)")
UNPRINTABLE_PATTERN = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff]")
ENGLISH_TEMPLATES: dict[str, Template] = tomllib.loads(
    (files(__package__) / "words.toml").read_text("utf-8")
)
# `ROUNDING_BIAS_FRACTION` makes ties round away from zero, regardless of the summation order.
ROUNDING_BIAS_FRACTION = 1e-12
# The bias is at most `MAX_LAST_DIGIT_BIAS_FRACTION` of the last printed digit.
MAX_LAST_DIGIT_BIAS_FRACTION = 1e-5
FRACTION_TOLERANCE = 1e-15
# A coordinate resolves `SPREAD_SIGNIFICANT_DIGITS` digits of its column's spread.
SPREAD_SIGNIFICANT_DIGITS = 2
MAX_SIGNIFICANT_DIGITS = 15  # `MAX_SIGNIFICANT_DIGITS` is the decimal precision of float64.
PERCENT_ROUNDING_THRESHOLD = 0.005
LARGE_NUMBERS = {"million": 1e6, "billion": 1e9, "trillion": 1e12}
MAX_EXTRA_INTEGER_DIGITS = 7  # `format_number` uses scientific notation beyond this limit.


class MessageFormatter:
    """Formatter of localized messages and numbers."""

    def __init__(self, templates: Mapping[str, Template] = ENGLISH_TEMPLATES) -> None:
        self.templates = templates
        separators = {".": str(templates["decimal_mark"]), ",": str(templates["thousands_mark"])}
        self.number_translation = str.maketrans(separators)

    def __call__(self, key: str, /, count: int | None = None, **values: object) -> str:
        """Substitute `values` into the template `key`. `count` selects the plural form."""
        template = self.templates[key]
        if not isinstance(template, str):
            assert count is not None, f"template {key!r} has plural forms, but count is None"
            template = template["one" if count == 1 else "other"]
            values["count"] = self.format_integer(count)

        def format_placeholder(match: re.Match[str]) -> str:
            text = str(values[match[1]])
            return append_period(text) if match[2] else text

        return PLACEHOLDER_AND_PERIOD_PATTERN.sub(format_placeholder, template)

    def with_prefix_overrides(self, prefix: str) -> "MessageFormatter":
        """Return a formatter in which each template `prefix + key` overrides the template `key`."""
        overrides = {
            key.removeprefix(prefix): template
            for key, template in self.templates.items()
            if key.startswith(prefix)
        }
        return MessageFormatter({**self.templates, **overrides})

    def format_integer(self, number: int) -> str:
        return f"{number:,}".translate(self.number_translation)

    def format_number(self, value: float, digits: int = 4) -> str:
        """Format `value` to `digits` significant digits, or to the nearest integer if longer.

        Scientific notation is used below 1e-4 and beyond `MAX_EXTRA_INTEGER_DIGITS` extra digits.
        """
        max_bias = MAX_LAST_DIGIT_BIAS_FRACTION / max(10**digits, abs(value))
        value *= 1 + min(ROUNDING_BIAS_FRACTION, max_bias)
        if 10 ** (digits - 1) <= abs(value) < 10 ** (digits + MAX_EXTRA_INTEGER_DIGITS):
            return f"{value:,.0f}".translate(self.number_translation)
        return f"{value:z,.{digits}g}".translate(self.number_translation)

    def format_signed(self, value: float, digits: int = 4) -> str:
        """Format `value` for a figure, with the Unicode minus sign instead of a hyphen."""
        return self.format_number(value, digits).replace("-", "−")

    def format_cost(self, value: float) -> str:
        """Format `value` for a figure, with a scale name from 1e6 upward, as in "1.053 billion"."""
        magnitude = abs(float(f"{value:.4g}"))
        for template_key, scale in LARGE_NUMBERS.items():
            if scale <= magnitude < 1000 * scale:
                return self(template_key, number=self.format_signed(value / scale))
        return self.format_signed(value)

    def format_coordinate(self, value: float, spread: float, digits: int = 3) -> str:
        """Format `value` with at least `digits` significant digits, or more to resolve `spread`.

        `spread` is the standard deviation or the range of the column that contains `value`.
        """
        if abs(value) < ROUNDING_BIAS_FRACTION * spread:  # Treat rounding error as exactly 0.
            value = 0
        if 0 < spread < abs(value) < math.inf:
            exponent_gap = math.floor(math.log10(abs(value))) - math.floor(math.log10(spread))
            required_digits = exponent_gap + SPREAD_SIGNIFICANT_DIGITS
            digits = min(max(digits, required_digits), MAX_SIGNIFICANT_DIGITS)
        return self.format_signed(value, digits)

    def format_score(self, value: float) -> str:
        """Format a silhouette score or an adjusted Rand index to three decimal places."""
        return f"{value:z.3f}".translate(self.number_translation).replace("-", "−")

    def format_percentage(self, fraction: float) -> str:
        """Format `fraction` as an integer percentage, without rounding to 0% or to 100%."""
        if 1 - PERCENT_ROUNDING_THRESHOLD <= fraction < 1 - FRACTION_TOLERANCE:
            return self("percent", number=">99")
        if FRACTION_TOLERANCE < fraction <= PERCENT_ROUNDING_THRESHOLD:
            return self("percent", number="<1")
        return self("percent", number=round(100 * fraction))


def append_period(text: str) -> str:
    """End `text` with a period, unless it ends with that of an abbreviation such as "Mio."."""
    return text if text.endswith(".") else f"{text}."


def join_sentences(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` as a single line of at most `max_length` characters."""
    text = " ".join(UNPRINTABLE_PATTERN.sub(" ", text).split())
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
