"""Tests of the peak memory usage of `nk.kmeans`."""

import tracemalloc

import numpy as np

import naive_kmeans as nk


def test_kmeans_peak_memory_does_not_grow_with_iterations_or_restarts():
    points = np.random.default_rng(0).uniform(size=(20_000, 2))

    def measure_peak_bytes(**options):
        tracemalloc.start()
        nk.kmeans(points, 9, **options).history()
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    assert measure_peak_bytes(max_iter=40, restarts=5) < 1.3 * measure_peak_bytes(max_iter=2)
