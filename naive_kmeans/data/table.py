"""The validated Table that the data package produces, and column standardization."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .. import defaults
from ..algorithm import Floats, Labels
from .columns import format_column_name
from .metadata import EMPTY_METADATA, NO_SOURCE_MATCH, SourceFile, SourceMatch, SourceMetadata

if TYPE_CHECKING:
    import pandas as pd

# The *_REASON constants are the exclusion reasons that result from the caller's options.
EXCLUDE_OPTION_REASON = "listed in exclude"
NOT_SELECTED_REASON = "not selected"
CLASS_COLUMN_REASON = "class column"
ROW_NAMES_REASON = "row names"
OVER_COLUMN_LIMIT_REASON = "over the column limit"

ROWS_PER_BLOCK = 2**18
# A photo with more than MAX_FLOAT64_PHOTO_PIXELS pixels is stored as float32, which represents
# 8-bit values exactly in half the memory.
MAX_FLOAT64_PHOTO_PIXELS = 4_000_000


class Scaling(NamedTuple):
    """Standardization parameters, each of shape (column_count,).

    An original value equals `center + scale * standardized_value`.
    """

    center: Floats
    scale: Floats


class Classes(NamedTuple):
    """The ground-truth classes of the points."""

    codes: Labels  # Each point has an index into `names`, or −1 if its class is missing.
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """Validated points, with their column names and provenance.

    Attributes
    ----------
    points
        The feature values, of shape (point_count, column_count).
    rows
        The 1-based data row number of each point.
    columns
        The column names.
    built_in_columns
        The names of the columns whose meaning and unit are known.
    scaling
        The standardization parameters, or None if `points` is not standardized.
    metadata
        The metadata of the source, even if the values were modified after loading.
    source_file
        `metadata.file` if the complete table can be reloaded from it, otherwise None.
    dataframe
        The complete input, if it contains data that neither `points` nor the file provides.
    array
        The input before standardization, if it is a numeric array and `points` is standardized.
    classes
        The ground-truth classes, if any.
    photo_shape
        The shape of the pixel array, if the points are the pixels of a photo.
    row_names
        The name of each point, if any.
    has_extra_columns
        Whether the input had more numeric columns than `max_columns`.
    """

    points: Floats
    rows: Labels
    columns: tuple[str, ...]
    built_in_columns: frozenset[str] = frozenset()
    scaling: Scaling | None = None
    metadata: SourceMetadata = EMPTY_METADATA
    source_file: SourceFile | None = None
    dataframe: "pd.DataFrame | None" = None
    array: np.ndarray | None = None
    classes: Classes | None = None
    photo_shape: tuple[int, ...] | None = None
    row_names: np.ndarray | None = None
    has_extra_columns: bool = False

    @property
    def name(self) -> str:
        return Path(self.metadata.file.name).name if self.metadata.file else ""

    def to_original_units(self, points: Floats) -> Floats:
        """Invert the table's standardization, if any, for `points` of shape (..., column_count)."""
        return self.scaling.center + self.scaling.scale * points if self.scaling else points


def build_table(
    values: Mapping[str, np.ndarray],
    rows: Labels,
    *,
    standardize: bool,
    metadata: SourceMetadata = EMPTY_METADATA,
    source_match: SourceMatch = NO_SOURCE_MATCH,
    dataframe: "pd.DataFrame | None" = None,
    array: np.ndarray | None = None,
    classes: Classes | None = None,
    row_names: np.ndarray | None = None,
    has_extra_columns: bool = False,
) -> Table:
    """Build a Table from `values`, which maps each column name to an array of shape (point_count,).

    `source_match` determines which parts of `metadata` apply to `values`. The parameters other
    than `standardize` are the attributes of Table.
    """
    scaled_values = dict(values)
    scaling = standardize_columns_in_place(scaled_values, dict(source_match.scalings), standardize)
    # A standardized column has no known unit if other columns are not standardized.
    names_with_unit = [
        name for name in source_match.column_names if scaling or name not in source_match.scalings
    ]
    photo_shape = source_match.get_photo_shape(metadata)
    return Table(
        points=_stack_columns(scaled_values, is_photo=bool(photo_shape)),
        rows=rows,
        columns=tuple(values),
        built_in_columns=frozenset(names_with_unit if metadata.has_known_units else ()),
        scaling=scaling,
        metadata=metadata,
        source_file=source_match.get_reloadable_file(metadata),
        dataframe=dataframe,
        array=array,
        classes=classes,
        photo_shape=photo_shape,
        row_names=row_names,
        has_extra_columns=has_extra_columns,
    )


def _stack_columns(values: dict[str, Floats], is_photo: bool) -> Floats:
    """Stack `values` into a read-only array of shape (point_count, column_count).

    Raise ValueError if squared distances would overflow or underflow.
    """
    max_range = 0.0
    for name, column in values.items():
        min_value = float(column.min())
        max_value = float(column.max())
        magnitude = max(-min_value, max_value)
        if magnitude > defaults.MAX_MAGNITUDE:
            raise ValueError(
                f"{format_column_name(name)} has values too large to square "
                f"(magnitude {magnitude:.3g}, limit {defaults.MAX_MAGNITUDE:.3g}): "
                "standardize the column"
            )
        max_range = max(max_range, max_value - min_value)
    if 0 < max_range < defaults.MIN_MAGNITUDE:
        raise ValueError(
            "the differences between points are too small to square "
            f"(largest range {max_range:.3g}, minimum {defaults.MIN_MAGNITUDE:.3g}): "
            "standardize the points"
        )
    columns = list(values.values())
    should_use_float32 = (
        is_photo and columns[0].dtype == np.uint8 and len(columns[0]) > MAX_FLOAT64_PHOTO_PIXELS
    )
    points = np.stack(columns, axis=1, dtype=np.float32 if should_use_float32 else float)
    points.flags.writeable = False
    return points


def standardize_columns_in_place(
    values: dict[str, Floats], scalings: dict[str, Sequence[float]], should_standardize: bool
) -> Scaling | None:
    """Standardize the columns of `values` that are not in `scalings`, if `should_standardize`.

    `values` and `scalings` are updated. Return the combined Scaling if every column is
    standardized, otherwise None.
    """
    for name in values:
        if name not in scalings:
            if not should_standardize:
                return None
            values[name], center, scale = standardize_column(np.asarray(values[name], float))
            scalings[name] = [center, scale]
    return Scaling(*np.array([scalings[name] for name in values]).T)


def standardize_column(values: Floats) -> tuple[Floats, float, float]:
    """Return the z-scores of `values`, and their original mean and standard deviation.

    If `values` vary only by rounding error, all z-scores are 0.
    """
    # Scaling by a power of 2 is exact, and magnitudes below 1 cannot overflow when squared.
    _, exponent = np.frexp(np.abs(values).max())
    scaled_values = np.ldexp(values, -exponent)
    if np.ptp(scaled_values) <= 2 * np.finfo(float).eps:
        return np.zeros(len(values)), values[0], 0.0
    shifted_values = scaled_values - scaled_values[0]
    mean = shifted_values.mean()
    standard_deviation = shifted_values.std()
    center, scale = np.ldexp([scaled_values[0] + mean, standard_deviation], exponent)
    return (shifted_values - mean) / standard_deviation, center, scale
