"""Tests of replaying a history whose clusters are dropped or reordered."""

import copy

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.histories import (
    INITIAL_MEANS,
    IRIS_POINTS,
    MATCH_MESSAGE,
    assign_nearest_mean,
    diagnose_history,
    record_history,
)


@pytest.mark.parametrize("has_labels", [False, True])
def test_dropped_cluster_is_reported_with_its_iteration(caplog, has_labels):
    means = np.array([(5, 3.5), (60, 60), (6.5, 3), (7, 3)])
    history = [means]
    for _ in range(12):
        labels = assign_nearest_mean(IRIS_POINTS, means)
        means = pd.DataFrame(IRIS_POINTS).groupby(labels).mean()
        history.append((labels, means) if has_labels else means)
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    assert message.startswith("In iteration 1, cluster 1 has no points, and its mean is dropped")
    np.testing.assert_array_equal(run.means[[0, 2, 3]], means)


def test_replay_accepts_original_dict_keys_after_cluster_is_dropped():
    points = [[0.5, 0], [1.5, 0], [9, 1], [11, 1]]
    members_by_cluster = {0: [0, 1], 2: [2, 3]}
    entries = [copy.deepcopy((members_by_cluster, [[1, 0], [10, 1]])) for _ in range(2)]
    run = nk.from_history(points, [[[0, 0], [50, 50], [8, 0]], *entries])
    assert run.finding.template_key == "finding_dropped"
    assert run.finding.template_values["cluster"] == 1
    assert run.labels.tolist() == [0, 0, 2, 2]


def test_permuted_means_keep_their_initial_indices(caplog):
    history = record_history()
    rng = np.random.default_rng(0)
    permuted_history = [INITIAL_MEANS, *map(rng.permutation, history[1:])]
    run, message = diagnose_history(caplog, IRIS_POINTS, permuted_history)
    assert message.startswith(MATCH_MESSAGE) and "cluster order changes" in message
    np.testing.assert_array_equal([step.means for step in run.steps[::2]], history)
