"""The types accepted as `points`, and their conversion to a Table."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..log import log_warning
from .arrays import RawArray
from .columns import build_columns
from .features import extract_features, format_row_location
from .table import Table, build_table

if TYPE_CHECKING:
    import pandas as pd

Points: TypeAlias = "pd.DataFrame | ArrayLike | Table"
ClassesInput = str | int | ArrayLike | None

# An array is probably transposed if it has at most MAX_TRANSPOSED_ROWS rows and at least
# MIN_TRANSPOSED_COLUMNS_PER_ROW columns per row.
MAX_TRANSPOSED_ROWS = 30
MIN_TRANSPOSED_COLUMNS_PER_ROW = 5


class RawPointsArray(RawArray):
    """A caller's array, whose errors also give the 0-based index of a row."""

    def locate_cell(self, row_index: int, column_index: int) -> tuple[str, str]:
        _, text = super().locate_cell(row_index, column_index)
        return format_row_location(row_index, index_label=row_index), text


def to_table(
    points: Points,
    standardize: bool = False,
    classes: ClassesInput = None,
    max_columns: int | None = None,
) -> Table:
    """Convert `points` to a Table.

    A Table, which the command line passes, is returned unchanged. Neither a Table nor a numeric
    array without `classes` imports pandas, which is slow to import.
    """
    if isinstance(points, Table):
        return points
    _warn_if_transposed(points)
    if classes is None and (array := _to_numeric_array(points)) is not None:
        return _convert_array_to_table(array, standardize, max_columns)
    from .dataframes import convert_to_table

    return convert_to_table(points, standardize, classes, max_columns)


def _to_numeric_array(points: Points) -> np.ndarray | None:
    """Return an array or nested list of real numbers with shape (N, D), or None for other input."""
    # A subclass of ndarray, such as a masked array, may have missing values.
    if type(points) is not np.ndarray and not isinstance(points, list | tuple):
        return None
    try:
        array = np.asarray(points)
    except ValueError:  # `convert_to_table` reports ragged input.
        return None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        return None
    return array[:, np.newaxis] if array.ndim == 1 else array


def _convert_array_to_table(array: np.ndarray, standardize: bool, max_columns: int | None) -> Table:
    features = extract_features(build_columns(RawPointsArray(array)), max_columns)
    return build_table(
        features.values,
        rows=np.arange(1, len(array) + 1),
        standardize=standardize,
        array=array.copy() if standardize else None,
        has_extra_columns=features.extra_column_count > 0,
    )


def has_transposed_shape(row_count: int, column_count: int) -> bool:
    """Return whether an array of this shape probably has one column per point."""
    return (
        0 < row_count <= MAX_TRANSPOSED_ROWS
        and column_count >= MIN_TRANSPOSED_COLUMNS_PER_ROW * row_count
    )


def _warn_if_transposed(points: Points) -> None:
    """Warn if `points` is an array or nested list in the D × N layout of the Julia original."""
    if not isinstance(points, np.ndarray | list | tuple) or len(points) > MAX_TRANSPOSED_ROWS:
        return
    try:
        row_count, column_count = np.shape(points)
    except ValueError:  # `convert_to_table` handles ragged input and input that is not 2-D.
        return
    if has_transposed_shape(row_count, column_count):
        log_warning(
            f"points has shape {row_count} × {column_count:,}, and each row is read as one point. "
            "If each column is a point, as in Julia, pass the transpose: np.transpose(points)."
        )
