"""Tests of bugs that appear in the sizes or the aliasing of a history."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from tests.helpers.histories import (
    INITIAL_MEANS,
    IRIS_POINTS,
    assign_nearest_mean,
    diagnose_history,
    record_history,
)


@pytest.mark.parametrize("layout", ["means", "pairs", "initial_and_pairs"])
def test_one_mean_per_point_is_reported_with_both_counts(caplog, layout):
    def compute_mean_per_point(points, labels, _):
        return np.array([points[labels == label].mean(axis=0) for label in labels])

    history = record_history(update=compute_mean_per_point, layout=layout)
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    assert "150 means for 3 clusters" in message
    assert (run.k, run.converged) == (3, False)
    assert nk.animate(run).save("a.png")[0].stat().st_size


@pytest.mark.parametrize("member_count", [153, 147])
def test_incorrect_member_count_is_reported(caplog, member_count):
    labels = assign_nearest_mean(IRIS_POINTS, INITIAL_MEANS)
    members = [list(IRIS_POINTS[labels == index]) for index in range(3)]
    members = [rows + rows[:1] if member_count > 150 else rows[1:] for rows in members]
    history = [INITIAL_MEANS, (members, [np.mean(rows, axis=0) for rows in members])]
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    assert f"{member_count} members for 150 points" in message and not run.converged


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("rows", [[0, 1, 2], [90, 7, 41]])
def test_means_that_share_memory_with_points_are_reported(caplog, rows):
    points = np.random.default_rng(0).permutation(IRIS_POINTS)
    history = [points[rows]]
    for _ in range(30):
        labels = assign_nearest_mean(points, points[rows])
        for cluster_index, row in enumerate(rows):
            points[row] = points[labels == cluster_index].mean(axis=0)
        history.append((labels, points[rows]))
    _, message = diagnose_history(caplog, points, history)
    assert f"equal rows {', '.join(map(str, rows))} of the points" in message
    assert "nearest mean" not in message


def test_medoids_are_not_reported_as_overwritten_points():
    def select_medoids(points, labels, means):
        clusters = [points[labels == index] for index in range(len(means))]
        return np.array([rows[cdist(rows, rows).sum(axis=1).argmin()] for rows in clusters])

    run = nk.from_history(IRIS_POINTS, record_history(update=select_medoids, layout="pairs"))
    assert run.finding.template_key == "finding_mean"
