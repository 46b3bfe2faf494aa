"""Coresets: small weighted samples of a large table, on which initializations are compared."""

import numpy as np

from ..algorithm import Floats
from ..sampling import create_fixed_rng
from .initialization import sample_distinct_rows
from .problem import Problem, WeightedPoints
from .step_functions import resolve_step_functions

MAX_UNSAMPLED_POINTS = 5000
MIN_POINTS_PER_CLUSTER = 20
LANDMARK_COUNT = 16  # The number of random points from which sampling distances are measured.


def build_coreset(problem: Problem, k: int, sample_size: int) -> Problem:
    """Build a coreset of about `sample_size` points by importance sampling.

    For any means, the coreset's cost approximates the full cost. A few outliers can dominate
    the cost, so a point's inclusion probability grows with its squared distance to the nearest
    landmark. Each sampled point is weighted by the inverse of that probability. `problem` is
    returned unchanged if its point count is at most the sample size or `MAX_UNSAMPLED_POINTS`.
    """
    sample_size = max(sample_size, MIN_POINTS_PER_CLUSTER * k)
    point_count = len(problem.points)
    if point_count <= max(sample_size, MAX_UNSAMPLED_POINTS):
        return problem
    rng = create_fixed_rng()
    step_functions = problem.step_functions
    if step_functions.custom_names or step_functions.beta:
        # Custom and soft step functions accept no weights, so the sample is uniform.
        rows = rng.choice(point_count, sample_size, replace=False)
        rows = np.union1d(rows, sample_distinct_rows(problem.points, k, rng))
        return Problem(problem.points[rows], step_functions)

    points, weights, _ = problem.weighted_points
    if weights is None:
        weights = np.ones(len(points))
    landmarks = problem.points[rng.choice(point_count, LANDMARK_COUNT)].astype(float)
    residuals = landmarks.take(problem.assign_weighted_points(landmarks), axis=0)
    residuals -= points  # Subtracting in place avoids a second N × D array.
    costs = weights * np.einsum("nd,nd->n", residuals, residuals)
    weight_probabilities = _compute_inclusion_probabilities(weights, sample_size / 2)
    cost_probabilities = _compute_inclusion_probabilities(costs, sample_size / 2)
    probabilities = np.minimum(1, weight_probabilities + cost_probabilities)
    probabilities[sample_distinct_rows(points, k, rng)] = 1  # K means need K distinct points.

    rows = np.flatnonzero(rng.random(len(points)) < probabilities)
    coreset = WeightedPoints(points[rows], weights[rows] / probabilities[rows])
    return Problem(coreset.points, resolve_step_functions(coreset.points), weighted_points=coreset)


def _compute_inclusion_probabilities(importances: Floats, expected_count: float) -> Floats:
    """Scale N `importances` to probabilities that select about `expected_count` points.

    A point whose probability exceeds 1 counts only once, and the excess goes to the other points.
    The caller clips the result to 1.
    """
    is_certain = importances > importances.sum() / expected_count
    remaining_importance = importances.sum(where=~is_certain)
    if not remaining_importance:
        return is_certain
    return importances * ((expected_count - is_certain.sum()) / remaining_importance)
