"""The input of the clustering loop: points relative to an origin, weights and step functions."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..algorithm import Floats, Labels
from ..data.points import ClassesInput, Points, to_table
from ..data.table import ROWS_PER_BLOCK, Table
from ..data.units import warn_about_mixed_units
from ..sampling import compute_sample_stride
from .cached_assigner import CachedAssigner
from .step_functions import Membership, StepFunctions, resolve_step_functions

RowIndex = slice | Labels

ALL_ROWS = slice(None)
# Above `MAX_OFFSET_TO_RANGE_RATIO`, a column's sums lose three significant digits.
MAX_OFFSET_TO_RANGE_RATIO = 1000
SCALE_SAMPLE_SIZE = 10_000
COLOR_LEVEL_COUNT = 256  # Each color channel has 8 bits.


class WeightedPoints(NamedTuple):
    """The points that the loop processes, such as a coreset or the distinct colors of a photo.

    Attributes
    ----------
    points : M × D array
        The coordinates of the points.
    weights : array of M floats, or None
        The number of table rows that each point represents. None means one row each.
    rows : slice or array of M ints
        The indices of the points in `Problem.points`.
    """

    points: Floats
    weights: Floats | None = None
    rows: RowIndex = ALL_ROWS

    @property
    def includes_all_rows(self) -> bool:
        return isinstance(self.rows, slice)

    @staticmethod
    def from_photo_colors(table: Table) -> "WeightedPoints":
        """Return the distinct colors of a photo, weighted by a dense histogram of its pixels."""
        points = table.points
        histogram_shape = (COLOR_LEVEL_COUNT,) * len(table.columns)
        bin_count = COLOR_LEVEL_COUNT ** len(histogram_shape)
        histogram = np.zeros(bin_count, np.int32)
        block_starts = range(0, len(points), ROWS_PER_BLOCK)

        def compute_bin_indices(block_start: int) -> Labels:
            colors = to_color_bytes(table, points[block_start : block_start + ROWS_PER_BLOCK])
            return np.ravel_multi_index(tuple(colors.T), histogram_shape)

        for block_start in block_starts:
            np.add.at(histogram, compute_bin_indices(block_start), np.int32(1))
        nonempty_bins = np.flatnonzero(histogram)
        weights = histogram[nonempty_bins].astype(float)

        row_by_bin = histogram  # Reusing the array saves 64 MB.
        for block_start in block_starts:
            # Recomputing `bin_indices` saves four bytes per pixel.
            bin_indices = compute_bin_indices(block_start)
            row_by_bin[bin_indices] = block_start + np.arange(len(bin_indices))
        rows = row_by_bin[nonempty_bins].astype(np.intp)
        return WeightedPoints(points=points[rows].astype(float), weights=weights, rows=rows)


class Problem:
    """The N × D points relative to `origin`, and the step functions that cluster them."""

    def __init__(
        self,
        points: Floats,
        step_functions: StepFunctions,
        origin: Floats | None = None,
        weighted_points: WeightedPoints | None = None,
    ) -> None:
        if weighted_points is None:
            # The step functions receive the points without conversion, so the dtype must be
            # float64.
            points = np.asarray(points, float)
        self.origin = np.zeros(points.shape[1]) if origin is None else origin
        self.points = points - self.origin if self.origin.any() else points
        self.step_functions = step_functions
        # Partition and merge steps have hard labels, even in soft k-means.
        self.hard_step_functions = (
            resolve_step_functions(points) if step_functions.beta else step_functions
        )
        self.weighted_points = weighted_points or WeightedPoints(self.points)
        self._assigner = CachedAssigner(self.points, step_functions.assign)
        self._weighted_assigner = (
            self._assigner
            if self.weighted_points.includes_all_rows
            else CachedAssigner(self.weighted_points.points, step_functions.assign)
        )

    @cached_property
    def scale(self) -> float:
        """The median distance of the points from their median, which is robust to outliers."""
        sample = self.points[:: compute_sample_stride(len(self.points), SCALE_SAMPLE_SIZE)]
        distances = np.linalg.norm(sample - np.median(sample, axis=0), axis=1)
        return np.median(distances) or distances.mean()

    def assign_rows(self, means: Floats, rows: RowIndex) -> Membership:
        """Return the labels or responsibilities that an assign step with `means` gives `rows`."""
        if isinstance(rows, slice):
            return self._assigner.assign_all_rows(means)[rows]
        return self._assigner.assign_rows(means, rows)

    def assign_weighted_points(self, means: Floats) -> Membership:
        """Return the result of an assign step with `means` on `weighted_points`."""
        return self._weighted_assigner.assign_all_rows(means)


def choose_origin(points: Floats) -> Floats:
    """Return the first value of each column of `points` that has a large offset, and else 0.

    An offset, as of timestamps, is large above `MAX_OFFSET_TO_RANGE_RATIO` × the column's range.
    Subtracting this origin is exact, because all values of such a column are within a factor of
    two of each other (the Sterbenz lemma).
    """
    first_point = points[0]
    column_ranges = [np.ptp(column) for column in points.T]
    has_large_offset = column_ranges < np.abs(first_point) / MAX_OFFSET_TO_RANGE_RATIO
    return np.where(has_large_offset, first_point, 0.0)


def prepare_table(
    points: Points, standardize: bool | None, classes: ClassesInput, has_initial_means: bool
) -> Table:
    """Convert `points` to a Table, and warn about mixed units if `standardize` is None.

    Unlike the command line, the Python API never standardizes automatically.
    """
    table = to_table(points, bool(standardize), classes)
    if standardize is None and table is not points and not has_initial_means:
        warn_about_mixed_units(table)
    return table


def to_color_bytes(table: Table, points: Floats) -> NDArray[np.uint8]:
    """Convert pixels or means from the units of a photo's `table` to 8-bit colors."""
    return np.fmax(table.to_original_units(points).round(), 0).clip(max=255).astype(np.uint8)
