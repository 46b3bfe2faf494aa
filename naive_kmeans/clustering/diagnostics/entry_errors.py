"""Errors for history entries that cannot be parsed, with the nearest accepted form."""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from .entry_parser import RECORDING_HINT, find_label_column

# A container of at most `MAX_DESCRIBED_ITEMS` items is described item by item.
MAX_DESCRIBED_ITEMS = 4


class EntryError(ValueError):
    """An error in `history[entry_index]`."""

    def __init__(self, entry_index: int, message: str) -> None:
        super().__init__(f"history[{entry_index}] {message}")
        self.entry_index = entry_index


def create_format_error(entry: Any, entry_index: int, points_shape: tuple[int, ...]) -> EntryError:
    """Describe what `entry` contains, what was expected, and how to convert it if that is clear."""
    point_count, column_count = points_shape
    items = _list_items(entry)
    hints = (_suggest_conversion(item, point_count, column_count) for item in [entry, *items])
    hint = next(filter(None, hints), f"After each iteration, call {RECORDING_HINT}")
    description = _describe_value(entry)
    if items:
        description = f"{type(entry).__name__} of ({', '.join(map(_describe_value, items))})"
    return EntryError(
        entry_index,
        f"must be K × {column_count} means, {point_count} integer labels, or a (labels, means) "
        f"pair, got {description}. {hint}",
    )


def find_extra_column(means: np.ndarray) -> int:
    """Return the index of the column of `means` that is no coordinate: the first or the last."""
    is_integral = np.all(np.modf(means)[0] == 0, axis=0)
    return 0 if is_integral[0] and not is_integral[-1] else means.shape[1] - 1


def format_extra_column_hint(means: np.ndarray) -> str:
    column_count = means.shape[1] - 1
    selection = "1:" if find_extra_column(means) == 0 else f":{column_count}"
    return (
        f"The means have {column_count + 1} columns, but the points have {column_count}: "
        f"record only the coordinates, np.asarray(means)[:, {selection}]"
    )


def _suggest_conversion(value: Any, point_count: int, column_count: int) -> str:
    """Return a hint for selecting the label or mean columns of `value`, or an empty string."""
    array = _to_numeric_array(value)
    if array is None or array.ndim != 2:
        return ""
    if len(array) == point_count:
        if (column_index := find_label_column(array)) is None:
            return ""
        return f"Record only the column of labels, np.asarray(labels)[:, {column_index}]"
    return format_extra_column_hint(array) if array.shape[1] == column_count + 1 else ""


def _list_items(entry: Any) -> list[Any]:
    """Return the items of `entry` if it is a short container that is not itself an array."""
    if not isinstance(entry, tuple | list | Mapping) or len(entry) > MAX_DESCRIBED_ITEMS:
        return []
    if _to_numeric_array(entry) is not None:
        return []
    return list(entry.values() if isinstance(entry, Mapping) else entry)


def _describe_value(value: Any) -> str:
    """Return the type and the shape of `value`, or its abbreviated representation."""
    type_name = type(value).__name__
    if (array := _to_numeric_array(value)) is not None and array.ndim:
        return f"{type_name} of shape {array.shape} and dtype {array.dtype}"
    if isinstance(value, tuple | list | set | Mapping) and value:
        first_item = next(iter(value.values() if isinstance(value, Mapping) else value))
        return f"{type_name} of {len(value)} {type(first_item).__name__} items"
    return " ".join(reprlib.repr(value).split())


def _to_numeric_array(value: Any) -> np.ndarray | None:
    with suppress(TypeError, ValueError):
        if (array := np.asarray(value)).dtype.kind in "biuf":
            return array
    return None
