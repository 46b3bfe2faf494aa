"""Tests of the silhouette coefficient on a sample of a large table."""

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

import naive_kmeans as nk


def test_sampled_silhouette_includes_small_cluster():
    points = np.random.default_rng(0).lognormal(0, 1.5, (20_000, 2))
    elbow = nk.elbow(points, [2, 3])
    assert elbow.suggested.k == 2
    assert elbow.silhouettes[0] == pytest.approx(0.993, abs=0.001)


def test_sampled_silhouette_weights_clusters_by_size_when_rows_are_sorted():
    rng = np.random.default_rng(0)
    centers = np.repeat([(0, 0), (2, 0), (40, 0), (0, 9)], [2500, 2500, 1, 999], axis=0)
    run = nk.kmeans(centers + rng.normal(size=centers.shape), init="0,0 2,0 40,0 0,9")
    assert run.silhouette == pytest.approx(silhouette_score(run.points, run.labels), abs=0.01)
