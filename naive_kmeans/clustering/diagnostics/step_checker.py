"""Comparison of a loop's step with the result of `algorithm.py` on the loop's previous step."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ...algorithm import Floats, Labels, Update
from .. import fast_path
from ..cached_assigner import CachedAssigner
from ..finding import Finding
from ..labels import find_nan_means
from ..run import Step
from ..step_functions import resolve_step_functions

# The relative rounding error of one value is at most `EPSILON_MULTIPLIER` × the machine epsilon.
EPSILON_MULTIPLIER = 4
# The bounds of `StepChecker.mean_tolerance`, as fractions of a column's standard deviation.
# `MIN_TOLERANCE_FRACTION` accepts a loop that adds a small constant to a divisor.
MIN_TOLERANCE_FRACTION = 1e-7
MAX_TOLERANCE_FRACTION = 0.01
# The tolerance for a squared distance is at most `MAX_DISTANCE_TOLERANCE_RATIO` times the squared
# maximum tolerance.
MAX_DISTANCE_TOLERANCE_RATIO = 10
# Decimal rounding is accepted up to a resolution of `MAX_DECIMAL_RESOLUTION_RATIO` times the
# maximum tolerance.
MAX_DECIMAL_RESOLUTION_RATIO = 5
# Means with more than `MAX_DECIMAL_PLACES` decimal places are treated as unrounded.
MAX_DECIMAL_PLACES = 6
# The keys of the cache of cluster averages hold about `MAX_CACHED_LABELS` labels in total.
MAX_CACHED_LABELS = 1_000_000


class StepChecker:
    """A checker of assign and update steps, with tolerances for the loop's rounding errors.

    The tolerances depend on the precision of `means`, which holds the K × D means of each step,
    and on `is_single_precision`, which is true if the loop's points were float32.

    Attributes
    ----------
    mean_tolerance : The absolute tolerance for a mean, for each of the D columns.
    distance_tolerance : The absolute tolerance within which two squared distances are tied.
    """

    def __init__(
        self, points: Floats, means: Sequence[np.ndarray], is_single_precision: bool = False
    ) -> None:
        self.points = points
        self.step_functions = resolve_step_functions(points)
        self._assigner = CachedAssigner(points, self.step_functions.assign)
        # Each candidate explanation replays the same labels.
        cache_size = max(1, MAX_CACHED_LABELS // len(points))
        self._compute_cached_averages = lru_cache(cache_size)(
            partial(_compute_averages, self.step_functions.update, points)
        )
        self.column_magnitudes = np.array([abs(column).max() or 1 for column in points.T])
        standard_deviations = np.array([column.std() for column in points.T])
        updated_coordinates = np.nan_to_num(
            np.concatenate([[0], *(step_means.ravel() for step_means in means[1:])])
        )
        has_float32_means = any(step_means.dtype == np.float32 for step_means in means)
        is_single_precision |= has_float32_means or _has_single_precision(updated_coordinates)
        machine_epsilon = float(np.finfo(np.float32 if is_single_precision else float).eps)
        relative_error = EPSILON_MULTIPLIER * machine_epsilon
        # The rounding error of a sum grows with the square root of its number of terms.
        summation_error = relative_error * self.column_magnitudes * np.sqrt(len(points))
        squared_distance_error = 4 * relative_error * np.sum(self.column_magnitudes**2)
        decimal_resolution = _detect_decimal_resolution(updated_coordinates)

        max_tolerances = MAX_TOLERANCE_FRACTION * np.where(
            standard_deviations > 0, standard_deviations, np.inf
        )
        self.mean_tolerance = np.minimum(
            summation_error + MIN_TOLERANCE_FRACTION * standard_deviations, max_tolerances
        )
        self.distance_tolerance = min(
            squared_distance_error, MAX_DISTANCE_TOLERANCE_RATIO * max_tolerances.min() ** 2
        )
        if decimal_resolution < MAX_DECIMAL_RESOLUTION_RATIO * max_tolerances.min():
            self.mean_tolerance += decimal_resolution / 2
            self.distance_tolerance += 2 * decimal_resolution * standard_deviations.sum()

    def assign_nearest_mean(self, means: Floats) -> Labels:
        """Assign each point to the nearest non-NaN row of `means`, or to 0 if all are NaN."""
        valid_indices = np.flatnonzero(~find_nan_means(means))
        if not valid_indices.size:
            return np.zeros(len(self.points), np.intp)
        labels = self._assigner.assign_all_rows(means[valid_indices])
        return labels if len(valid_indices) == len(means) else valid_indices[labels]

    def compute_averages(self, labels: Labels, k: int) -> Floats:
        """Return the `k` × D cluster averages for `labels`, with NaN for an empty cluster."""
        return self._compute_cached_averages(labels.astype(np.int16).tobytes(), k).copy()

    def compute_cost(self, labels: Labels, means: Floats) -> float:
        """Return the sum of squared distances, which is NaN if a label selects a NaN mean."""
        return fast_path.compute_cost(self.points, labels, means)

    def find_nearest_means(self, means: Floats) -> NDArray[np.bool_]:
        """Return an N × K mask of the means that are nearest to each point, including ties."""

        def mask_block(rows: slice) -> NDArray[np.bool_]:
            # The minimum over the first axis is faster, so the distances are K × rows.
            distances = cdist(means, self.points[rows], "sqeuclidean")
            distances[find_nan_means(means)] = np.inf
            return np.transpose(distances <= distances.min(axis=0) + self.distance_tolerance)

        return np.vstack(fast_path.map_row_blocks(mask_block, len(self.points), len(means)))

    def has_ties(self, means: Floats) -> bool:
        return bool(np.count_nonzero(self.find_nearest_means(means)) > len(self.points))

    def check_step(self, steps: Sequence[Step], step_index: int) -> Finding | None:
        """Return a finding if `steps[step_index]` differs from k-means, or else None."""
        step = steps[step_index]
        labels = step.labels
        if labels is None or step.phase == "start":
            return None
        if step.phase == "assign":
            return self.check_labels("finding_labels", step_index, labels, step.means)
        averages = self.compute_averages(labels, len(step.means))
        incorrect_indices = self.find_incorrect_means(averages, step.means)
        if not incorrect_indices:
            return None
        is_nan = find_nan_means(step.means)
        # A mean that is not NaN is reported first, because a NaN mean cannot be drawn.
        cluster_index = min(incorrect_indices, key=lambda index: is_nan[index])
        return Finding(
            template_key="finding_lost" if is_nan[cluster_index] else "finding_mean",
            step=step_index,
            template_values={"cluster": cluster_index},
            connector=np.array([step.means[cluster_index], averages[cluster_index]]),
        )

    def check_labels(
        self, template_key: str, step_index: int, labels: Labels, means: Floats
    ) -> Finding | None:
        """Return a finding if `labels` assigns any point to a mean that is not its nearest."""
        nearest_labels = self.assign_nearest_mean(means)
        mislabeled_rows = self.find_mislabeled_rows(labels, means, nearest_labels)
        if not mislabeled_rows.size:
            return None
        row_index = mislabeled_rows[0]
        nearest_label = nearest_labels[row_index]
        return Finding(
            template_key=template_key,
            step=step_index,
            template_values={
                "point": row_index,
                "cluster": labels[row_index],
                "nearest": nearest_label,
            },
            connector=np.array([self.points[row_index], means[nearest_label]]),
            rows=mislabeled_rows,
        )

    def find_mislabeled_rows(self, labels: Labels, means: Floats, nearest_labels: Labels) -> Labels:
        """Return the row indices at which `labels` differs from `nearest_labels`, ignoring ties."""
        row_indices = np.flatnonzero(labels != nearest_labels)
        points = self.points[row_indices]
        assigned_distances = np.sum((points - means[labels[row_indices]]) ** 2, axis=1)
        nearest_distances = np.sum((points - means[nearest_labels[row_indices]]) ** 2, axis=1)
        return row_indices[assigned_distances > nearest_distances + self.distance_tolerance]

    def find_incorrect_means(self, expected_means: Floats, actual_means: Floats) -> list[int]:
        """Return the indices at which `actual_means` differs from `expected_means`.

        The expected mean of an empty cluster is NaN, and any actual value is accepted for it.
        """
        # Scale up the tolerance for values beyond the range of the data, such as sums.
        scale = np.maximum(1, abs(expected_means) / self.column_magnitudes)
        tolerance = self.mean_tolerance * scale
        is_correct = np.all(np.abs(actual_means - expected_means) <= tolerance, axis=1)
        return np.flatnonzero(~is_correct & ~find_nan_means(expected_means)).tolist()

    def matches_averages(self, labels: Labels, means: Floats) -> bool:
        return not self.find_incorrect_means(self.compute_averages(labels, len(means)), means)


def _compute_averages(update: Update, points: Floats, label_bytes: bytes, k: int) -> Floats:
    labels = np.frombuffer(label_bytes, np.int16).astype(np.intp)
    return update(points, labels, np.full((k, points.shape[1]), np.nan))


def _has_single_precision(values: Floats) -> bool:
    """Return whether `values` appear to be converted from float32, as by `tolist`.

    Multiples of 0.5 are exact in both precisions, so at least one other value is required.
    """
    with np.errstate(over="ignore"):
        return bool(np.all(values == values.astype(np.float32)) and np.any(values % 0.5))


def _detect_decimal_resolution(values: Floats) -> float:
    """Return the resolution to which `values` are rounded, such as 0.01 for 2 decimal places.

    The result is 0 for fewer than 2 or more than `MAX_DECIMAL_PLACES` decimal places.
    """
    for decimal_count in range(MAX_DECIMAL_PLACES + 1):
        if np.all(values == values.round(decimal_count)):
            return 10.0**-decimal_count if decimal_count > 1 else 0
    return 0
