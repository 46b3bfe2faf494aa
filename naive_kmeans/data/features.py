"""Selection and validation of the feature columns of a caller's DataFrame or array."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..algorithm import Floats
from ..log import format_names, log_warning
from .columns import Column, format_column_name


class Features(NamedTuple):
    """The validated feature columns of a table."""

    values: dict[str, Floats]  # Each column name maps to an array of shape (point_count,).
    extra_column_count: int  # `extra_column_count` counts the features beyond `max_columns`.


def extract_features(
    columns: Sequence[Column],
    max_columns: int | None,
    *,
    should_infer_exclusions: bool = False,
    loaded_column_names: Container[str] = (),
    labels: ArrayLike | None = None,
) -> Features:
    """Return the values of at most `max_columns` of `columns`, apart from copies of `labels`.

    If `should_infer_exclusions`, text, identifiers and classes are also excluded, unless they are
    in `loaded_column_names`. Raise ValueError for a missing or invalid value.
    """
    exclusion_reasons = {
        column.name: reason
        for column in columns
        if should_infer_exclusions
        and column.name not in loaded_column_names
        and (reason := column.get_exclusion_reason())
    }
    feature_columns = [column for column in columns if column.name not in exclusion_reasons]
    if not feature_columns:
        raise ValueError(
            f"points has no usable numeric column among: {format_names(exclusion_reasons)}"
        )
    label_columns = [
        column
        for column in feature_columns
        if labels is not None and _equals_labels(column, labels)
    ]
    if len(label_columns) < len(feature_columns):
        exclusion_reasons |= {column.name: "equal to the labels" for column in label_columns}
        feature_columns = [column for column in feature_columns if column not in label_columns]
    if exclusion_reasons and not max_columns:
        log_warning(f"Excluded columns: {format_names(exclusion_reasons)}")
    values: dict[str, Floats] = {}
    for column in feature_columns[:max_columns]:
        if column.cells.dtype == np.uint8:
            # uint8 values, such as a photo's channels, need no validation and thus no float copy.
            values[column.name] = column.cells
        else:
            values[column.name] = column.get_validated_values(slice(None))
    for name, column_values in values.items():
        if np.isnan(column_values).any():
            row_index = int(np.isnan(column_values).argmax())
            location, _ = columns[0].source.locate_cell(row_index, column_index=0)
            raise ValueError(f"{location}, {format_column_name(name)}: the value is NaN or missing")
    return Features(values, extra_column_count=len(feature_columns) - len(values))


def format_row_location(row_index: int, index_label: object) -> str:
    """Return a row's 1-based number, and the `index_label` that selects the row in Python."""
    return f"row {row_index + 1} (index {index_label})"


def _equals_labels(column: Column, labels: ArrayLike) -> bool:
    try:
        return np.array_equal(column.values, np.asarray(labels, float))
    except (TypeError, ValueError):  # `labels` is not numeric.
        return False
