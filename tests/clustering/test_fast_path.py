"""Tests of the accelerated kernels for large data."""

import cProfile

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.clustering import fast_path


@pytest.mark.parametrize("offset", [0, 1e3, 1.7e9])
@pytest.mark.parametrize("k", [1, 7, 300])
def test_float32_assigner_matches_exact_assign(offset, k):
    points = np.random.default_rng(k).integers(0, 30, (50_000, 3)) / 10 + offset
    actual_labels = fast_path.Float32Assigner(algorithm.assign)(points, points[:k])
    assert (actual_labels == algorithm.assign(points, points[:k])).all()


def test_fast_path_is_used_only_for_large_data():
    with cProfile.Profile() as profile:
        nk.kmeans(nk.load("iris"))
    executed_code = {entry.code for entry in profile.getstats()}
    assert {algorithm.assign.__code__, algorithm.update.__code__} <= executed_code
    points = np.random.default_rng(0).normal(size=(fast_path.MIN_FAST_PATH_POINTS, 2))
    step_functions = nk.kmeans(points, max_iter=1).problem.step_functions
    assert isinstance(step_functions.assign, fast_path.Float32Assigner)


def test_fast_path_starts_no_thread_on_single_core(monkeypatch):
    points = np.random.default_rng(0).normal(size=(300_000, 2))
    expected_labels = nk.kmeans(points, 4, max_iter=2).labels
    monkeypatch.setattr("naive_kmeans.clustering.fast_path.THREAD_COUNT", 1)
    monkeypatch.setattr(
        "threading.Thread.start", lambda _: pytest.fail("a thread started with THREAD_COUNT = 1")
    )
    assert np.array_equal(nk.kmeans(points, 4, max_iter=2).labels, expected_labels)
