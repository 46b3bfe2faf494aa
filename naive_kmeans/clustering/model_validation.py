"""Statistical checks that detect a mismatch between a fitted model and the given points."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..algorithm import Floats, Labels
from ..sampling import create_fixed_rng
from .fast_path import compute_cost

SAMPLE_SIZE = 5000
NEIGHBOR_SAMPLE_SIZE = 1000

# `predict` may contradict `MAX_DISAGREEMENT_FRACTION` of `labels_`.
MAX_DISAGREEMENT_FRACTION = 0.05
MIN_CALINSKI_HARABASZ_SCORE = 10  # Labels that are unrelated to the points score about 1.
# Inverting a scaler must reduce the disagreement by a factor of `MIN_RESCALING_GAIN`.
MIN_RESCALING_GAIN = 2
# A discriminant is fitted to the labels, so its required gain exceeds `MIN_RESCALING_GAIN`.
MIN_DISCRIMINANT_GAIN = 4
MIN_RESTORED_LABEL_COUNT = 5  # In a small sample, a few labels may be restored by chance.
MIN_Z_SCORE = 3  # The neighbor agreement must exceed chance by `MIN_Z_SCORE` standard errors.
CORE_POINT_RELATIVE_TOLERANCE = 1e-4

# A center's offset from its cluster's mean is limited to `MAX_OFFSET_SEPARATION_RATIO` times the
# distance to the nearest other center, clipped to `OFFSET_RANGE_IN_RADII`.
MAX_OFFSET_SEPARATION_RATIO = 0.6
OFFSET_RANGE_IN_RADII = 0.25, 1.25  # A mode or an exemplar may be one radius from the mean.
SMALL_CLUSTER_SIZE = 4
MAX_OFF_CENTER_FRACTION = 0.4


def compute_cost_ratio(model: Any, points: Floats, labels: Labels, centers: Floats) -> float:
    """Return the ratio (at least 1) between the per-point costs of `points` and the training data.

    The ratio is infinite if `model` has no `inertia_`, or if either cost is 0.
    """
    if not (hasattr(model, "inertia_") and hasattr(model, "labels_")):
        return np.inf
    cost = compute_cost(points, labels, centers) / len(points)
    lower_cost, higher_cost = sorted([cost, model.inertia_ / len(model.labels_)])
    return float(higher_cost / lower_cost) if lower_cost else np.inf


def are_transformed_training_rows(
    points: Floats, fitted_labels: Labels, predicted_labels: Labels, centers: Floats | None
) -> bool:
    """Return whether `points` are the rows that the model was fitted to, in other units.

    Then `predict` contradicts `fitted_labels`, although those still form clusters. Other rows
    that are sorted by class pass both tests too, but no linear map restores their labels.
    """
    rows = _sample_clustered_rows(fitted_labels, SAMPLE_SIZE)
    if not len(rows):
        return False
    clusters, labels = np.unique(fitted_labels[rows], return_inverse=True)
    disagreement = _compute_disagreement(labels, predicted_labels[rows])
    if disagreement <= MAX_DISAGREEMENT_FRACTION:
        return False
    points = points[rows]
    points = (points - points.mean(axis=0)) / _compute_nonzero_deviations(points)
    means = np.array([points[labels == index].mean(axis=0) for index in range(len(clusters))])
    if not _are_points_clustered(points, labels, means):
        return False

    def are_labels_restored(restored_labels: Labels, min_gain: float) -> bool:
        error_rate = np.mean(restored_labels != labels)
        restored_count = round((disagreement - error_rate) * len(rows))
        return bool(
            restored_count >= MIN_RESTORED_LABEL_COUNT and min_gain * error_rate < disagreement
        )

    if centers is not None:  # Mapping the means onto the centers inverts a scaler exactly.
        slopes, intercepts = _fit_column_scaling(means, centers[clusters])
        distances = cdist(points * slopes + intercepts, centers[clusters])
        if are_labels_restored(distances.argmin(axis=1), MIN_RESCALING_GAIN):
            return True

    # Linear discriminant analysis inverts any linear map approximately.
    residuals = points - means[labels]
    weights = np.linalg.pinv(residuals.T @ residuals, hermitian=True) @ means.T
    scores = points @ weights - np.sum(means * weights.T, axis=1) / 2
    return are_labels_restored(scores.argmax(axis=1), MIN_DISCRIMINANT_GAIN)


def compute_off_center_fraction(points: Floats, labels: Labels, centers: Floats) -> float:
    """Return the fraction of points whose center's offset from the cluster mean exceeds a limit.

    The limit is `MAX_OFFSET_SEPARATION_RATIO` times the distance to the nearest other center,
    clipped to `OFFSET_RANGE_IN_RADII` times the cluster's radius.
    """
    rows = _sample_clustered_rows(labels, SAMPLE_SIZE)
    points, labels = points[rows], labels[rows]
    off_center_count = 0
    for cluster in np.unique(labels):
        members = points[labels == cluster]
        center = centers[cluster]
        mean = members.mean(axis=0)
        radius = np.median(np.linalg.norm(members - mean, axis=1))
        center_distances = np.linalg.norm(centers - center, axis=1)
        separation = min(filter(None, center_distances), default=2 * radius)
        offset_range = np.multiply(OFFSET_RANGE_IN_RADII, radius)
        max_offset = np.clip(MAX_OFFSET_SEPARATION_RATIO * separation, *offset_range)
        sampling_error = SMALL_CLUSTER_SIZE * separation / len(members)
        if np.linalg.norm(center - mean) > max_offset + sampling_error:
            off_center_count += len(members)
    return off_center_count / max(len(points), 1)


def is_fitted_to_other_rows(model: Any, points: Floats, labels: Labels) -> bool:
    """Return whether `model`, which has no `predict`, was fitted to other rows than `points`.

    DBSCAN stores its core rows. The same rows in other units have the same labels, so they pass.
    """
    if len(core_rows := getattr(model, "core_sample_indices_", ())):
        fitted_points = to_dense_array(model.components_)
        slopes, intercepts = _fit_column_scaling(points[core_rows], fitted_points)
        errors = np.abs(points[core_rows] * slopes + intercepts - fitted_points)
        return bool(
            np.any(errors > CORE_POINT_RELATIVE_TOLERANCE * np.abs(fitted_points).max(axis=0))
        )
    return _are_independent_of_neighbors(points, labels)


def to_dense_array(matrix: Any) -> Floats:
    """Convert `matrix` (an array, a DataFrame or a sparse matrix) to an array of floats."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)


def _are_independent_of_neighbors(points: Floats, labels: Labels) -> bool:
    """Return whether nearest neighbors share a label no more often than random pairs do.

    The result is False if the sample is too small or too unbalanced for this test.
    """
    rows = _sample_clustered_rows(labels, NEIGHBOR_SAMPLE_SIZE)
    points, labels = points[rows], labels[rows]
    row_count = len(rows)
    if row_count < 2:
        return False
    _, sizes = np.unique(labels, return_counts=True)
    expected_agreement = np.sum(sizes * (sizes - 1)) / (row_count * (row_count - 1))
    standard_error = np.sqrt(expected_agreement * (1 - expected_agreement) / row_count)
    threshold = expected_agreement + MIN_Z_SCORE * standard_error
    if threshold > (1 + expected_agreement) / 2:
        return False
    for scaled_points in (points, points / _compute_nonzero_deviations(points)):
        distances = cdist(scaled_points, scaled_points)
        np.fill_diagonal(distances, np.inf)
        if np.mean(labels[distances.argmin(axis=1)] == labels) >= threshold:
            return False
    return True


def _compute_disagreement(labels: Labels, predicted_labels: Labels) -> float:
    """Return the fraction of `labels` that are not the most common in their predicted cluster."""
    majority_count = sum(
        np.bincount(labels[predicted_labels == cluster]).max()
        for cluster in np.unique(predicted_labels)
    )
    return float(1 - majority_count / len(labels))


def _are_points_clustered(points: Floats, labels: Labels, means: Floats) -> bool:
    """Return whether `labels` score above `MIN_CALINSKI_HARABASZ_SCORE` on centered `points`."""
    between_dispersion = np.sum(means[labels] ** 2) * (len(points) - len(means))
    within_dispersion = np.sum((points - means[labels]) ** 2) * (len(means) - 1)
    return len(means) > 1 and bool(
        between_dispersion > MIN_CALINSKI_HARABASZ_SCORE * within_dispersion
    )


def _fit_column_scaling(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return each column's least-squares slope and intercept from `source` to `target`."""
    source_mean, target_mean = source.mean(axis=0), target.mean(axis=0)
    covariances = np.mean((source - source_mean) * (target - target_mean), axis=0)
    slopes = covariances / _compute_nonzero_deviations(source) ** 2
    return slopes, target_mean - slopes * source_mean


def _compute_nonzero_deviations(points: Floats) -> Floats:
    deviations = points.std(axis=0)
    return np.where(deviations > 0, deviations, 1.0)


def _sample_clustered_rows(labels: Labels, max_count: int) -> Labels:
    """Return the indices of at most `max_count` rows that are not noise."""
    rows = np.flatnonzero(labels >= 0)
    if len(rows) <= max_count:
        return rows
    return create_fixed_rng().choice(rows, max_count, replace=False)
