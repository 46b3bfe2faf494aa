"""The assign step for a fixed array of points, with the caches that repeated calls need."""

from functools import cached_property

from ..algorithm import Assign, Floats, Labels
from .fast_path import Float32Assigner, Float32Points
from .step_functions import Membership


class CachedAssigner:
    """A wrapper that applies the deterministic `assign` to `points` and caches the last labels.

    The cache key is the value of the means. Responsibilities are K times as large as labels, so
    they are not cached.
    """

    def __init__(self, points: Floats, assign: Assign) -> None:
        self._points = points
        self._assign = assign
        self._labels_by_means: dict[bytes, Labels] = {}

    @cached_property
    def _float32_points(self) -> Float32Points:
        return Float32Points(self._points)

    def assign_all_rows(self, means: Floats) -> Membership:
        """Return the labels or responsibilities of all points. The caller must not modify them."""
        means_key = means.tobytes()
        if (labels := self._labels_by_means.get(means_key)) is not None:
            return labels
        self._labels_by_means = {}  # Release the old labels before the new ones are allocated.
        if isinstance(self._assign, Float32Assigner):
            membership = self._assign.assign_converted_points(self._float32_points, means)
        else:
            membership = self._assign(self._points, means)
        if membership.ndim == 1:
            self._labels_by_means = {means_key: membership}
        return membership

    def assign_rows(self, means: Floats, rows: Labels) -> Membership:
        """Return the labels or responsibilities of `rows`, without replacing the cached labels."""
        if (labels := self._labels_by_means.get(means.tobytes())) is not None:
            return labels[rows]
        return self._assign(self._points[rows], means)
