"""Tests that `elbow` reaches the cost of scikit-learn's KMeans on large tables."""

import sys

import numpy as np
import pytest
from sklearn.cluster import KMeans

import naive_kmeans as nk

MAX_COST_RATIO = 1.02


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(2))
def test_elbow_matches_scikit_learn_cost_on_heavy_tailed_data(seed):
    points = np.random.default_rng(seed).lognormal(0, 2, (25_000, 2 + seed))
    for run in nk.elbow(points, [2, 3, 5, 8]).runs:
        reference_cost = KMeans(run.k, n_init=10, random_state=0).fit(points).inertia_
        assert run.cost < MAX_COST_RATIO * reference_cost


def test_elbow_matches_scikit_learn_cost_when_runs_stop_early(monkeypatch):
    monkeypatch.setattr(sys.modules[nk.elbow.__module__], "MAX_POINT_ITERATIONS", 0)
    rng = np.random.default_rng(3)
    centers = 2 * rng.normal(size=(8, 2))
    points = centers[rng.integers(8, size=20_000)] + rng.normal(size=(20_000, 2))
    runs = nk.elbow(points, range(4, 8)).runs
    assert max(run.iterations for run in runs) == 5
    for run in runs:
        reference_cost = KMeans(run.k, n_init=5, random_state=0).fit(points).inertia_
        assert run.cost < MAX_COST_RATIO * reference_cost
