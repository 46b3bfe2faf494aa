"""End-to-end tests of clustering degenerate or badly scaled data."""

from pathlib import Path

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY


def test_cli_clusters_single_column(run_cli_to_json):
    record = run_cli_to_json(DATA_DIRECTORY / "one-column.csv", "-k", 2, "-o", "one.png")
    assert (sorted(record["means"]), record["cost"]) == ([[2], [7.5]], 1)


def test_empty_cluster_is_relocated_to_farthest_point(run_cli_to_json):
    record = run_cli_to_json(
        DATA_DIRECTORY / "clean.csv", "--init", "2,2 7,9 100,100", "-o", "step{}.svg"
    )
    assert record["steps"][2]["means"] == [[2, 2.5], [7.5, 9], [1.5, 2]]
    assert "has no points" in Path("step003.svg").read_text("utf-8")
    assert set(record["labels"]) == {0, 1, 2}


def test_large_timestamps_are_clustered_without_precision_loss(run_cli_to_json):
    record = run_cli_to_json(
        DATA_DIRECTORY / "timestamps.csv", "--init", "1700000000,0 1700000003,0"
    )
    assert (record["labels"], record["cost"]) == ([0, 0, 1, 1], 1)


@pytest.mark.parametrize("init", ["40,0 60,0", "50,0 5000,0"])
def test_soft_kmeans_converges_when_responsibilities_underflow(run_cli_to_json, init):
    record = run_cli_to_json(DATA_DIRECTORY / "far-apart.csv", "--beta", 1, "--init", init)
    assert sorted(record["means"]) == [[0, 0], [100, 0]]


def test_from_history_detects_wrong_label_despite_large_scale_column():
    points = np.float32([(0, 0), (0, 1), (0, 3), (9000, 0), (9000, 1)])
    means = np.float32([(0, 0), (0, 3), (9000, 0)])
    updated_means = np.float32([(0, 0), (0, 2), (9000, 0.5)])
    finding = nk.from_history(points, [means, ([0, 1, 1, 2, 2], updated_means)]).finding
    assert (finding.step, finding.rows.tolist()) == (1, [1])


def test_elbow_coreset_has_enough_distinct_points_for_largest_k():
    points = np.vstack([np.zeros((6000, 2)), np.random.default_rng(0).normal(size=(5, 2))])
    elbow = nk.elbow(points, [1, 2, 6], restarts=1)
    assert elbow.runs[-1].cost == 0 and sorted(elbow.runs[-1].sizes) == [1] * 5 + [6000]
