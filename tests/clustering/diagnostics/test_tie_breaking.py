"""Tests of inferring tie-breaks from a history that records only the means."""

import numpy as np
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from tests.helpers import student_loops
from tests.helpers.histories import (
    IRIS_POINTS,
    MATCH_MESSAGE,
    get_diagnosis_message,
    record_history,
)


def test_ties_to_last_mean_are_accepted_above_search_limit():
    points = np.repeat([[0.0], [1], [2], [9]], [300, 600, 200, 50], axis=0)
    history = [np.array([[0.0], [2], [9]]), np.array([[0], [1.25], [9]])]
    assert nk.from_history(points, history).finding is None


def test_ties_broken_by_rounding_or_at_random_are_accepted(caplog):
    rng = np.random.default_rng(1)

    def assign_labels_by_expanded_square(points, means):
        return student_loops.assign_labels_by_expanded_square(points, means, None)

    def assign_labels_with_random_ties(points, means):
        distances = cdist(points, means).round(9)
        return np.argmin(distances + 1e-11 * rng.random(distances.shape), axis=1)

    for assign in [assign_labels_by_expanded_square, assign_labels_with_random_ties] * 40:
        initial_means = rng.permutation(np.unique(IRIS_POINTS, axis=0))[: rng.integers(3, 6)]
        history = record_history(IRIS_POINTS, initial_means, assign=assign, max_iterations=99)
        assert get_diagnosis_message(caplog, IRIS_POINTS, history) == MATCH_MESSAGE
