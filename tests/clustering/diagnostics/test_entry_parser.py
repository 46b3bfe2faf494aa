"""Tests of history entries that record the members of each cluster instead of labels."""

import copy

import numpy as np

import naive_kmeans as nk
from tests.helpers.histories import (
    INITIAL_MEANS,
    IRIS_POINTS,
    assign_nearest_mean,
    diagnose_history,
)


def test_uncleared_member_lists_are_diagnosed_as_not_cleared(caplog):
    member_lists = [[], [], []]
    means = INITIAL_MEANS
    history = [means]
    for _ in range(5):
        for point, label in zip(IRIS_POINTS, assign_nearest_mean(IRIS_POINTS, means), strict=True):
            member_lists[label].append(point)
        means = [np.mean(members, axis=0) for members in member_lists]
        history.append(copy.deepcopy((member_lists, means)))
    run, _ = diagnose_history(caplog, IRIS_POINTS, history)
    assert run.finding.cause == "not-cleared"


def test_parser_accepts_new_cluster_key_in_uncleared_member_lists():
    points = np.array([[0.0], [1], [2], [10], [11], [13]])
    initial_means = [[0.0], [90]]
    first_members = {0: [0, 1, 2, 3, 4, 5]}
    second_members = {0: [*first_members[0], 0, 1, 2], 1: [3, 4, 5]}
    history = [initial_means, (first_members, [[37 / 6], [12]]), (second_members, [[1], [34 / 3]])]
    assert nk.from_history(points, history).labels.tolist() == [0, 0, 0, 1, 1, 1]
