"""Deduplication of coincident points into markers, and bounding boxes that exclude outliers."""

from typing import NamedTuple

import numpy as np

from ..algorithm import Floats, Labels
from ..clustering.labels import NOISE_LABEL, compute_contingency_table
from ..clustering.step_functions import Membership
from ..sampling import compute_sample_stride
from .types import MAX_VECTOR_MARKERS

# Points closer than `COINCIDENCE_TOLERANCE_FRACTION` of the range differ only by rounding error.
COINCIDENCE_TOLERANCE_FRACTION = 2**-30
# The trimmed range of an axis excludes `TRIM_FRACTION` of the points at each end.
TRIM_FRACTION = 0.02
MIN_POINTS_FOR_OUTLIER_DETECTION = 8
# An outlier is outside the trimmed range by more than `OUTLIER_DISTANCE_RATIO` times the trimmed
# range.
OUTLIER_DISTANCE_RATIO = 2
# Outliers are excluded only if the trimmed range covers less than `MIN_TRIMMED_RANGE_FRACTION` of
# the axis.
MIN_TRIMMED_RANGE_FRACTION = 0.2
OUTLIER_SAMPLE_SIZE = 20_000


class MarkerPositions(NamedTuple):
    """Positions of the markers, and the mapping between markers and points."""

    positions: Floats  # The shape is (marker_count, 2).
    point_indices: Labels  # Each entry is the index of one point that the marker represents.
    marker_index_by_point: Labels  # The shape is (point_count,).
    counts: Labels  # Each entry is the number of points that the marker represents.

    @property
    def has_coincident_points(self) -> bool:
        return len(self.marker_index_by_point) > len(self.positions)

    def aggregate_membership(self, point_membership: Membership, k: int) -> Membership:
        """Reduce `point_membership` to each marker's majority label or mean responsibilities."""
        if not self.has_coincident_points:
            return point_membership[self.point_indices]
        if point_membership.ndim == 2:
            responsibility_sums = [
                np.bincount(self.marker_index_by_point, weights=responsibilities)
                for responsibilities in point_membership.T
            ]
            return np.column_stack(responsibility_sums) / self.counts[:, None]
        label_counts = compute_contingency_table(
            self.marker_index_by_point, point_membership, len(self.positions), k
        )[:-1]
        return np.append(np.arange(k), NOISE_LABEL)[label_counts.argmax(axis=1)]


def create_marker_per_point(positions: Floats) -> MarkerPositions:
    indices = np.arange(len(positions))
    return MarkerPositions(
        positions,
        point_indices=indices,
        marker_index_by_point=indices,
        counts=np.broadcast_to(1, len(positions)),
    )


def merge_coincident_points(positions: Floats) -> MarkerPositions:
    """Return one marker per distinct row of `positions`.

    If the distinct row count exceeds `MAX_VECTOR_MARKERS`, return one marker per point.
    """
    low, high = compute_bounds(positions)
    cell_size = COINCIDENCE_TOLERANCE_FRACTION * np.where(high > low, high - low, 1)
    # Check a prefix first, because it already exceeds the limit for most large data sets.
    for subset in (positions[: 2 * MAX_VECTOR_MARKERS], positions):
        x, y = np.round((subset - low) / cell_size).astype(np.int64).T
        _, point_indices, marker_index_by_point, counts = np.unique_all((x << 31) + y)
        if len(point_indices) > MAX_VECTOR_MARKERS or len(point_indices) == len(positions):
            return create_marker_per_point(positions)
    return MarkerPositions(positions[point_indices], point_indices, marker_index_by_point, counts)


def compute_bounds(positions: Floats) -> Floats:
    """Return the lower left and upper right corners of `positions`, with shape (2, 2)."""
    return np.array([(column.min(), column.max()) for column in positions.T]).T


def compute_bounds_without_outliers(positions: Floats) -> Floats:
    bounds = compute_bounds(positions)
    if len(positions) < MIN_POINTS_FOR_OUTLIER_DETECTION:
        return bounds
    for axis_index, values in enumerate(positions.T):
        sorted_sample = np.sort(values[:: compute_sample_stride(len(values), OUTLIER_SAMPLE_SIZE)])
        trim_count = max(1, int(TRIM_FRACTION * len(sorted_sample)))
        low = sorted_sample[trim_count]
        high = sorted_sample[-1 - trim_count]
        max_distance = OUTLIER_DISTANCE_RATIO * (high - low)
        full_span = np.ptp(bounds[:, axis_index])
        if max_distance > 0 and high - low < MIN_TRIMMED_RANGE_FRACTION * full_span:
            inliers = values[(low - max_distance <= values) & (values <= high + max_distance)]
            if np.ptp(inliers) < 2 * MIN_TRIMMED_RANGE_FRACTION * full_span:
                bounds[:, axis_index] = inliers.min(), inliers.max()
    return bounds
