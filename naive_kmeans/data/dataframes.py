"""Validation of a caller's DataFrame or array, and its conversion to a Table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..log import format_names, log_warning
from .classes import parse_classes, read_column_from_file
from .columns import (
    Column,
    build_columns,
    find_column_indices,
    find_row_name_column,
    format_column_name,
)
from .features import extract_features, format_row_location
from .metadata import ATTRS_KEY, EMPTY_LOAD_RECORD, LoadRecordHandle
from .table import Table, build_table
from .text import RawTable


class RawDataFrame(RawTable):
    """A RawTable whose cells come from a DataFrame instead of delimited text."""

    def __init__(self, dataframe: pd.DataFrame) -> None:
        super().__init__(list(map(str, dataframe.columns)))
        self.dataframe = dataframe
        arrays = [column.to_numpy() for _, column in dataframe.items()]
        self.columns = [
            np.where(pd.isna(array), np.nan, array) if array.dtype == object else array
            for array in arrays
        ]

    def locate_cell(self, row_index: int, column_index: int) -> tuple[str, str]:
        location = format_row_location(row_index, self.dataframe.index[row_index])
        return location, str(self.dataframe.iloc[row_index, column_index])


def convert_to_table(
    points: Any,
    standardize: bool = False,
    classes: Any = None,
    max_columns: int | None = None,
    *,
    columns: Sequence[int] | None = None,
    labels: Any = None,
) -> Table:
    """Validate `points` and convert it to a Table, with any metadata that `load` attached.

    `columns` gives the indices of the features. If `columns` is None, the features are inferred,
    and a column that equals the cluster `labels` is excluded. At most `max_columns` features are
    used.
    """
    if not isinstance(points, pd.DataFrame | pd.Series):
        points = _convert_to_pandas(points)
    full_dataframe = _coerce_to_dataframe(points)
    handle = full_dataframe.attrs.get(ATTRS_KEY)
    load_record = handle.record if isinstance(handle, LoadRecordHandle) else EMPTY_LOAD_RECORD
    metadata = load_record.metadata
    dataframe, class_cells = _split_class_columns(
        full_dataframe, align_to_index(classes, points, "classes"), metadata.class_column
    )
    if columns is None:
        all_columns = _build_scalar_columns(dataframe)
        values, extra_column_count = extract_features(
            all_columns,
            max_columns,
            should_infer_exclusions=isinstance(points, pd.DataFrame),
            loaded_column_names=load_record.checksums,
            labels=labels,
        )
    else:
        selected_columns = _build_scalar_columns(full_dataframe.iloc[:, list(columns)])
        values, extra_column_count = extract_features(selected_columns, max_columns)
        all_columns = build_columns(RawDataFrame(dataframe))
    row_name_column = find_row_name_column(all_columns)
    row_names = row_name_column.to_row_names() if row_name_column else None
    index = dataframe.index
    has_row_number_index = index.dtype.kind in "iu" and index.name is None and not index.hasnans
    if has_row_number_index:
        row_numbers = np.asarray(index.astype(int) + 1)
    else:
        row_numbers = np.arange(1, len(dataframe) + 1)

    source_match = load_record.compare_to_source(
        values, row_numbers, column_count=dataframe.shape[1] - extra_column_count
    )
    # `class_cells` selects a column that `load` may have excluded.
    if isinstance(class_cells, str | int):
        source_file = source_match.get_reloadable_file(metadata)
        class_cells = read_column_from_file(source_file, class_cells, row_numbers - 1, list(values))
    if not has_row_number_index:
        row_names = index.to_numpy(object)
    elif source_match.is_unmodified:
        # For a photo, `load_record.rows` is int32, which halves the memory use.
        row_numbers = load_record.rows
        row_names = metadata.row_names

    has_extra_data = not source_match.is_unmodified and (
        len(values) < full_dataframe.shape[1] or standardize
    )
    return build_table(
        values,
        row_numbers,
        standardize=standardize,
        metadata=metadata,
        source_match=source_match,
        dataframe=full_dataframe.copy() if has_extra_data or not has_row_number_index else None,
        classes=None if class_cells is None else parse_classes(class_cells, len(dataframe)),
        row_names=row_names,
        has_extra_columns=extra_column_count > 0,
    )


def to_dataframe(points: Any) -> pd.DataFrame:
    """Convert `points`, a table or an array, to a pandas DataFrame with all of its columns."""
    if isinstance(points, pd.DataFrame):
        return points
    return _coerce_to_dataframe(_convert_to_pandas(points))


def select_feature_columns(dataframe: pd.DataFrame, indices: Sequence[int]) -> list[int] | None:
    """Return the column `indices` that are not text, identifiers or classes.

    Return None if no column remains.
    """
    columns = build_columns(RawDataFrame(dataframe))
    reason_by_index = {
        index: reason for index in indices if (reason := columns[index].get_exclusion_reason())
    }
    feature_indices = [index for index in indices if index not in reason_by_index]
    if reason_by_index and feature_indices:
        reason_by_name = {columns[index].name: reason for index, reason in reason_by_index.items()}
        log_warning(f"Excluded columns: {format_names(reason_by_name)}")
    return feature_indices or None


def align_to_index(values: Any, points: Any, parameter_name: str) -> Any:
    """Reindex `values` like `points`, if `values` is a Series with a unique superset index.

    Any other `values` is returned unchanged. `parameter_name` is used in the error message.
    """
    if not isinstance(values, pd.Series) or not isinstance(points, pd.DataFrame | pd.Series):
        return values
    if not values.index.is_unique or not points.index.isin(values.index).all():
        return values
    has_same_source = values.attrs and values.attrs == points.attrs
    has_default_index = values.index.equals(pd.RangeIndex(len(points)))
    if has_default_index and not has_same_source and not values.index.equals(points.index):
        raise ValueError(
            f"points has a reordered index, but {parameter_name} has a default index. To align "
            f"them by position, pass {parameter_name}.to_numpy(), and by index, "
            f"{parameter_name}.reindex(points.index)"
        )
    return values.reindex(points.index)


def _split_class_columns(
    dataframe: pd.DataFrame, classes: Any, loaded_class_column: str | None
) -> tuple[pd.DataFrame, Any]:
    """Return `dataframe` without its class columns, and the class values.

    `classes` takes precedence over `loaded_class_column`, which `load` recorded. If `classes`
    selects a column that is not in `dataframe`, the selector is returned unchanged.
    """
    column_names = [str(name) for name in dataframe.columns]
    class_column_indices = []
    if loaded_class_column in column_names:
        class_column_indices.append(column_names.index(loaded_class_column))
    if isinstance(classes, str | int):
        with suppress(ValueError):
            class_column_indices += find_column_indices(column_names, classes, "classes")
            classes = None
    if not class_column_indices:
        return dataframe, classes
    if classes is None:
        classes = dataframe.iloc[:, class_column_indices[-1]]
    remaining_indices = [i for i in range(len(column_names)) if i not in class_column_indices]
    return dataframe.iloc[:, remaining_indices], classes


def _build_scalar_columns(dataframe: pd.DataFrame) -> list[Column]:
    """Return the columns of `dataframe`. Raise ValueError if a column contains lists of numbers."""
    columns = build_columns(RawDataFrame(dataframe))
    for column in columns:
        first_cell = column.cells[0]
        if isinstance(first_cell, list | tuple | np.ndarray) and all(map(np.isreal, first_cell)):
            raise ValueError(
                f"{format_column_name(column.name)} contains lists of numbers. "
                "To expand the lists into columns, pass "
                f"np.stack(points[{dataframe.columns[column.index]!r}].to_numpy())"
            )
    return columns


def _convert_to_pandas(points: Any) -> Any:
    """Convert `points` to pandas if it is from polars or pyarrow, else return it unchanged."""
    import narwhals as nw  # The import is deferred because pandas input does not need it.

    table = nw.from_native(points, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        raise ValueError(
            f"points must not be a lazy table, got {type(points).__name__}: pass points.collect()"
        )
    if isinstance(table, nw.Series):
        table = table.alias(table.name or "0").to_frame()
    if not isinstance(table, nw.DataFrame):
        return points
    # Convert through NumPy, because `to_pandas` requires pyarrow.
    arrays = {column.name: column.to_numpy() for column in table.iter_columns()}
    return pd.DataFrame(
        {name: array if array.ndim == 1 else list(array) for name, array in arrays.items()}
    )


def _coerce_to_dataframe(points: Any) -> pd.DataFrame:
    """Convert `points`, a pandas object or an (N,) or (N, D) array-like, to a DataFrame."""
    if isinstance(points, pd.DataFrame):
        return points
    if isinstance(points, pd.Series):
        return points.to_frame()
    type_name = type(points).__name__
    if hasattr(points, "toarray"):
        raise ValueError(
            f"points must be dense, got a sparse matrix ({type_name}): pass points.toarray()"
        )
    if (
        isinstance(points, list | tuple)
        and points
        and all(isinstance(row, Mapping) for row in points)
    ):
        return pd.DataFrame(list(points))
    try:
        array = np.asanyarray(points)
    except ValueError:
        raise ValueError(
            f"every row of points must have the same length, got a ragged {type_name}"
        ) from None
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"points must be an N × D table of numbers, got {type_name} of shape {array.shape}. "
            "To read a table from a file, use `load`"
        )
    if array.dtype == object and array.size and not pd.api.types.is_scalar(array.flat[0]):
        raise ValueError(
            f"points must contain numbers, got {type(array.flat[0]).__name__} objects. Pass their "
            "coordinates, such as [(point.x, point.y) for point in points]"
        )
    dataframe = pd.DataFrame(array, copy=False)
    return dataframe.rename(columns=lambda column_index: f"column {column_index + 1}")
