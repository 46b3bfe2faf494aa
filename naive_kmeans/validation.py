"""Option parsing and validation. NumPy is not imported, to report usage errors faster."""

import csv
import io
import math
import os
import re
import reprlib
import shlex
from collections.abc import Iterable
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from .defaults import (
    DEFAULT_K,
    FIGURE_ELEMENTS,
    FLOAT_RANGES,
    INIT_METHODS,
    INTEGER_RANGES,
    MAX_MAGNITUDE,
    SIZE_LIMIT_BY_UNIT,
    THEME_NAMES,
)
from .equivalents import format_equivalent_hint

FilePath = str | os.PathLike[str]


def check_limit(limit_name: str, amount: int, subject: str) -> None:
    """Raise a ValueError that names `subject` if `amount` exceeds the limit `limit_name`."""
    if amount > SIZE_LIMIT_BY_UNIT[limit_name]:
        raise ValueError(
            f"{subject} is over the limit of {SIZE_LIMIT_BY_UNIT[limit_name]:,} {limit_name}"
        )


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def validate_numbers(**options: Any) -> None:
    """Validate each keyword argument against its entry in FLOAT_RANGES or INTEGER_RANGES.

    None is accepted for the optional parameters: `k`, `per_row` and those in FLOAT_RANGES.
    """
    for name, value in options.items():
        if value is None and name in ("k", "per_row", *FLOAT_RANGES):
            continue
        if name in FLOAT_RANGES:
            expected, minimum, maximum = FLOAT_RANGES[name]
            if isinstance(value, Real) and not is_integer(value):
                value = float(value)
            has_valid_type = isinstance(value, Real)
        else:
            minimum, maximum = INTEGER_RANGES[name]
            if maximum < math.inf:
                expected = f"an integer from {minimum} to {maximum:,}"
            else:
                expected = f"an integer of at least {minimum}"
            has_valid_type = is_integer(value)
        if not (has_valid_type and minimum <= value <= maximum):
            raise ValueError(f"{name} must be {expected}, got {value!r}")


def validate_read_options(header: int | None, decimal: str | None) -> None:
    if header is not None:
        validate_numbers(header=header)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")


def parse_elbow_k_values(requested_k: Any, init: object) -> list[int]:
    """Validate the `k` and `init` arguments of `elbow`, and return the sorted distinct K values."""
    if not isinstance(requested_k, Iterable) or isinstance(requested_k, str):
        raise ValueError(
            f"k must be an iterable of integers, such as range(1, 10), got {requested_k!r}"
        )
    k_values = list(islice(requested_k, SIZE_LIMIT_BY_UNIT["values of K"] + 1))
    check_limit("values of K", len(k_values), f"k = {reprlib.repr(requested_k)}")
    for k in k_values:
        validate_numbers(k=k)
    if len(set(k_values) - {None}) < 2:
        raise ValueError(
            f"k must have at least two values for an elbow, such as -k 1-9, got {k_values}"
        )
    if not isinstance(init, str) or init not in INIT_METHODS:
        raise ValueError(
            f"init must be one of {', '.join(INIT_METHODS)} for an elbow, got {_format_init(init)}"
        )
    return sorted({int(k) for k in k_values})


def _format_value(value: object) -> str:
    """Return a one-line representation of `value`, which is truncated unless it is a string."""
    if isinstance(value, str):
        return repr(value)
    return " ".join(reprlib.repr(value).split())


def _format_init(init: object) -> str:
    """Format the invalid `init`, followed by our equivalent if it is another library's name."""
    init_text = _format_value(init)
    return init_text + format_equivalent_hint(f"init={init_text}")


def to_path(path: FilePath) -> Path:
    """Convert `path` to a Path, and expand a leading ~ to the home directory."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a string or an os.PathLike object, got {path!r}")
    # Path.expanduser would raise for a filename such as ~notes, which names no user.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def validate_theme(theme: object) -> None:
    """Raise ValueError unless `theme` is a built-in theme name or the path of an existing file."""
    is_path_like = isinstance(theme, str | os.PathLike)
    if not is_path_like or not (theme in THEME_NAMES or to_path(str(theme)).is_file()):
        raise ValueError(
            f"theme must be {', '.join(THEME_NAMES)} or a TOML file, got {str(theme)!r}"
        )


def split_comma_list(text: str) -> list[str]:
    """Split `text` at commas with CSV quoting, so that a quoted name may contain a comma."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row]


def join_comma_list(names: Iterable[str]) -> str:
    """Join `names` into a string that `split_comma_list` parses back into the same names."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="").writerow(names)
    return buffer.getvalue()


def quote_shell_argument(argument: str) -> str:
    """Quote `argument` for a command line.

    Double quotes work in all shells. POSIX quoting is used only if `argument` has a character
    that is special inside double quotes.
    """
    if re.fullmatch(r"[\w./-]+", argument):
        return argument
    return shlex.quote(argument) if re.search(r'[$`\\!"“”„]', argument) else f'"{argument}"'


def _parse_string_list(option_name: str, value: Any) -> list[str]:
    """Convert `value`, an iterable or a comma-separated string, to a list of strings."""
    if isinstance(value, str):
        return split_comma_list(value)
    if not isinstance(value, Iterable):
        raise ValueError(f"{option_name} must be a list of strings, got {value!r}")
    return [str(item) for item in value]


def parse_figure_elements(option_name: str, value: Any) -> list[str]:
    """Return the distinct element names in `value`. `option_name` is "show" or "hide"."""
    if value is None:
        return []
    valid_names = FIGURE_ELEMENTS[option_name]
    element_names = [name for name in _parse_string_list(option_name, value) if name]
    for name in element_names:
        if name not in valid_names:
            raise ValueError(f"{option_name} must be one of {', '.join(valid_names)}, got {name!r}")
    return list(dict.fromkeys(element_names))


def parse_names(
    option_name: str, value: Any, expected_count: int, item_name: str
) -> list[str] | None:
    """Parse `value` as a list of exactly `expected_count` names, or return None if it is None."""
    if value is None:
        return None
    names = _parse_string_list(option_name, value)
    if len(names) != expected_count:
        raise ValueError(
            f"{option_name} needs one name for each {item_name}: "
            f"expected {expected_count}, got {len(names)}"
        )
    return names


def parse_size(value: str | tuple[int, int]) -> tuple[int, int]:
    """Parse `value`, a pair or a string such as "880x440", into (width, height) in pixels."""
    try:
        width, height = map(int, re.split("[xX×]", value)) if isinstance(value, str) else value
    except (TypeError, ValueError):
        raise ValueError(
            f"size must be a width and a height, such as 880x440, got {value!r}"
        ) from None
    validate_numbers(width=width, height=height)
    return int(width), int(height)


def parse_init(init: Any, k: int | None, restarts: int) -> tuple[str | list[list[float]], int]:
    """Return `init` as a method name or as K × D initial means, and the resolved `k`."""
    validate_numbers(k=k, restarts=restarts)
    if isinstance(init, str) and init in INIT_METHODS:
        return init, DEFAULT_K if k is None else int(k)
    initial_means = _parse_initial_means(init)
    mean_count = len(initial_means)
    validate_numbers(k=mean_count)
    if k not in (None, mean_count):
        raise ValueError(f"k is {k}, but init contains {mean_count} means")
    if len(set(map(tuple, initial_means))) < mean_count:
        raise ValueError(f"the means in init must all differ, got {_format_value(initial_means)}")
    if restarts > 1:
        raise ValueError(
            f"restarts={restarts} needs a random init method, but init contains explicit means"
        )
    return initial_means, mean_count


def _parse_initial_means(init: Any) -> list[list[float]]:
    """Parse `init`, rows of numbers or a string such as "1,1 3,3", into K × D initial means."""
    if isinstance(init, str):
        tokens = re.findall(r"[^\s;()]+", re.sub(r"\s*,\s*", ",", init))
        rows = [token.split(",") for token in tokens if token != ","]
    else:
        rows = init.to_numpy() if hasattr(init, "to_numpy") else init
    try:
        means = [[float(row)] if isinstance(row, Real) else list(map(float, row)) for row in rows]
    except (TypeError, ValueError, OverflowError):
        means = []
    if len({len(mean) for mean in means}) != 1:
        raise ValueError(
            f"init must be {', '.join(INIT_METHODS)} or means of equal length "
            f'such as "1,1 3,3", got {_format_init(init)}'
        )
    for mean in means:
        if not all(abs(coordinate) <= MAX_MAGNITUDE for coordinate in mean):
            raise ValueError(
                f"the means in init must be finite and at most {MAX_MAGNITUDE:g} in magnitude, "
                f"got {_format_value(mean)}"
            )
    return means


def validate_group_count(group_count: int, k: int) -> None:
    validate_numbers(merge=group_count)
    if group_count > k:
        raise ValueError(
            f"merge must be at most k={k}, got {group_count}: increase k or reduce merge"
        )
