"""Tests that a coreset preserves the small clusters and outliers of a large table."""

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.clustering.coreset import build_coreset


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("second_center_x", [8, 1000])
def test_coreset_preserves_rare_cluster_in_any_row_order(seed, second_center_x):
    rng = np.random.default_rng(seed)
    centers = np.repeat([(0, 0), (second_center_x, 0), (500, 0)], [15_000, 15_000, 5], axis=0)
    points = rng.permutation(centers + rng.normal(size=centers.shape))
    run = nk.elbow(points, [3, 4]).runs[0]
    assert run.cost == pytest.approx(60_000, rel=0.02)
    assert min(np.bincount(run.labels)) == 5


def test_coreset_has_at_least_k_distinct_points():
    points = np.r_[np.zeros(9000), np.arange(1, 30) * 1e-9, 1]
    assert nk.elbow(points, [2, 31]).runs[-1].cost == 0


def test_coreset_includes_outliers_when_data_has_large_offset():
    rng = np.random.default_rng(0)
    points = 400 + rng.normal(size=(30_000, 2))
    points[[5, 500, 5000]] -= 60
    coreset = build_coreset(nk.kmeans(points, 1).problem, k=2, sample_size=500)
    assert np.sum(coreset.points[:, 0] < 370) == 3
    assert 400 < len(coreset.points) < 600
    assert coreset.weighted_points.weights.sum() == pytest.approx(len(points), rel=0.15)
