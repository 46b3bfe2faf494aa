"""Inference of how a loop broke distance ties, for a history that records only the means."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import LinearConstraint, milp

from ...algorithm import Floats, Labels
from .step_checker import StepChecker

# `MAX_TIED_POINTS` limits the size of the integer program, and `MAX_SEARCH_NODES` limits its
# branch-and-bound search.
MAX_TIED_POINTS = 500
MAX_SEARCH_NODES = 2000


def infer_tie_breaks(
    checker: StepChecker, nearest_labels: Labels, means: Floats, next_means: Floats
) -> Labels:
    """Return labels for the nearest of `means` whose cluster averages equal `next_means`.

    The result is `nearest_labels` if no such tie-breaking is found.
    """
    if checker.matches_averages(nearest_labels, next_means):
        return nearest_labels
    is_nearest = checker.find_nearest_means(means)
    last_nearest_labels = len(means) - 1 - is_nearest[:, ::-1].argmax(axis=1)
    if checker.matches_averages(last_nearest_labels, next_means):
        return last_nearest_labels
    solved_labels = _solve_tie_assignment(checker, nearest_labels, is_nearest, next_means)
    return solved_labels if checker.matches_averages(solved_labels, next_means) else nearest_labels


def _solve_tie_assignment(
    checker: StepChecker, labels: Labels, is_nearest: NDArray[np.bool_], means: Floats
) -> Labels:
    """Reassign the tied points so that each cluster's residuals from `means` sum to zero.

    `is_nearest` is an N × K mask of each point's nearest clusters. The integer program has one
    binary variable per tied point and candidate cluster, and selects exactly one per point.
    The result is `labels` if no solution is found.
    """
    tied_rows = np.flatnonzero(is_nearest.sum(axis=1) > 1)
    if not 0 < len(tied_rows) <= MAX_TIED_POINTS or np.isnan(means).any():
        return labels
    # Scale the residuals so that a cluster's sum is within tolerance if it lies in [−1, 1].
    cluster_sizes = np.bincount(labels, minlength=len(means)).clip(1)
    column_tolerances = np.where(checker.mean_tolerance > 0, checker.mean_tolerance, 1)
    scales = cluster_sizes[:, None] * column_tolerances
    residuals = (checker.points - means[labels]) / scales[labels]
    residuals[tied_rows] = 0
    untied_sums = np.zeros(means.shape)
    np.add.at(untied_sums, labels, residuals)

    tie_indices, cluster_indices = np.nonzero(is_nearest[tied_rows])
    row_indices = tied_rows[tie_indices]
    variable_count = len(tie_indices)
    coefficients = np.zeros((variable_count, *means.shape))
    coefficients[np.arange(variable_count), cluster_indices] = (
        checker.points[row_indices] - means[cluster_indices]
    )
    coefficients = (coefficients / scales).reshape(variable_count, -1)
    residual_constraint = LinearConstraint(
        coefficients.T, lb=-1 - untied_sums.ravel(), ub=1 - untied_sums.ravel()
    )
    assignment_constraint = LinearConstraint(np.eye(len(tied_rows))[tie_indices].T, lb=1, ub=1)
    solution = milp(
        np.zeros(variable_count),
        integrality=[1],  # All variables are integers.
        constraints=[residual_constraint, assignment_constraint],
        options={"node_limit": MAX_SEARCH_NODES},
    )
    if solution.x is None:
        return labels
    is_selected = solution.x > 0.5
    labels = labels.copy()
    labels[row_indices[is_selected]] = cluster_indices[is_selected]
    return labels
