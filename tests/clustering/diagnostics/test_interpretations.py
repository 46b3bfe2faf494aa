"""Tests of the history formats that are accepted, and of the errors for invalid formats."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from tests.helpers.histories import (
    INITIAL_MEANS,
    IRIS_POINTS,
    MATCH_MESSAGE,
    assign_nearest_mean,
    get_diagnosis_message,
    record_history,
)


@pytest.mark.parametrize("placeholder", [None, [], [None] * 150, [-1] * 150, np.zeros(150)])
def test_placeholder_labels_in_first_entry_are_ignored(caplog, placeholder):
    history = [(placeholder, INITIAL_MEANS), *record_history(layout="pairs")]
    assert get_diagnosis_message(caplog, IRIS_POINTS, history) == MATCH_MESSAGE


def test_initial_means_are_accepted_when_also_valid_as_member_lists(caplog):
    points = np.arange(8.0).reshape(4, 2)
    history = [[[0, 1], [2, 3]], *record_history(points, points[:2])[1:]]
    assert get_diagnosis_message(caplog, points, history) == MATCH_MESSAGE


def test_from_history_rejects_labels_greater_than_k():
    means = [[0.0, 0], [5, 5]]
    history = [means, ([1, 1, 3], means), ([1, 1, 3], means)]
    with pytest.raises(ValueError, match=r"labels in 0 to K − 1 or 1 to K, got .* from 1 to 3"):
        nk.from_history([[0, 0], [1, 0], [5, 5]], history)


@pytest.mark.parametrize(
    ("history", "message_pattern"),
    [
        ([INITIAL_MEANS], "must contain the initial state and at least 1 iteration.* length 1 "),
        (INITIAL_MEANS, r"history\[0\] must be K × 2 means, 150 integer labels.* shape \(2,\)"),
        ([INITIAL_MEANS, INITIAL_MEANS.T], r"same K means throughout.* \(3, 2\), \(2, 3\)"),
        ([INITIAL_MEANS[:2], INITIAL_MEANS], r"same K means throughout.* \(2, 2\), \(3, 2\)"),
        (
            [INITIAL_MEANS, (assign_nearest_mean(IRIS_POINTS, INITIAL_MEANS) + 2, INITIAL_MEANS)],
            "labels in 0 to K − 1 or 1 to K, got .* labels from 2 to 4",
        ),
        (
            [INITIAL_MEANS, (cdist(IRIS_POINTS, INITIAL_MEANS).min(axis=1), INITIAL_MEANS)],
            r"history\[1\].*integer labels",
        ),
        ([INITIAL_MEANS, "converged"], r"history\[1\] must be .* got 'converged'"),
        ([INITIAL_MEANS, INITIAL_MEANS * np.inf], "infinite"),
        (None, "must be a list .* got None"),
    ],
)
def test_invalid_history_raises_single_line_error(history, message_pattern):
    with pytest.raises(ValueError, match=message_pattern) as error:
        nk.from_history(IRIS_POINTS, history)
    assert "\n" not in str(error.value)
    assert "history.append(copy.deepcopy(" in str(error.value) or message_pattern == "infinite"
