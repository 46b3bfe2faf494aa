"""Tests of single-linkage merging."""

import sys
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans import algorithm
from tests.helpers.kmeans_properties import SEED_STRATEGY


@given(SEED_STRATEGY, st.integers(2, 9), st.sampled_from([1, 2, 3, 12]), st.data())
def test_merge_matches_scipy_single_linkage(seed, k, column_count, data):
    points = np.random.default_rng(seed).normal(size=(80, column_count))
    group_count = data.draw(st.integers(1, k))
    run = nk.kmeans(points, k)
    merged_run = nk.merge(run, group_count)
    labels = run.labels
    cluster_distances = [
        cdist(points[labels == i], points[labels == j]).min() for i, j in combinations(range(k), 2)
    ]
    expected_labels = cut_tree(linkage(cluster_distances, "single"), group_count)[labels, 0]
    label_pairs = set(zip(expected_labels, merged_run.labels, strict=True))
    assert len(label_pairs) == group_count == len(merged_run.means)
    added_phases = [step.phase for step in merged_run.steps[len(run.steps) :]]
    assert added_phases == ["merge"] * (k - group_count)
    expected_means = algorithm.update(points, merged_run.labels, merged_run.means)
    np.testing.assert_allclose(merged_run.means, expected_means, atol=1e-12)
    expected_cost = algorithm.cost(points, merged_run.labels, merged_run.means)
    assert merged_run.cost == pytest.approx(expected_cost)


def test_merge_recovers_elongated_cluster_that_kmeans_splits():
    points = nk.load("elongated")
    true_labels = np.repeat([0, 1], [60, 160])

    def matches_true_labels(run):
        return len(set(zip(true_labels, run.labels, strict=True))) == 2

    assert not matches_true_labels(nk.kmeans(points, 2, restarts=10))
    assert matches_true_labels(nk.merge(nk.merge(nk.kmeans(points, 5), 3), 2))
    assert matches_true_labels(nk.merge(nk.kmeans(points, 5, beta=5), 2))


@pytest.mark.parametrize("column_count", [1, 2, 10])
def test_merge_skips_distant_pairs_and_matches_single_linkage(column_count):
    points = np.random.default_rng(0).normal(size=(300, column_count))
    run = nk.kmeans(points, 60)
    clusters = [points[run.labels == index] for index in range(run.k)]
    gaps = [cdist(first, second).min() for first, second in combinations(clusters, 2)]

    module = sys.modules[nk.merge.__module__]
    with patch.object(module, "_find_closest_pair", wraps=module._find_closest_pair) as find_pair:
        merge_steps = nk.merge(run, 1).steps[len(run.steps) :]
    assert find_pair.call_count < len(gaps) / 2
    actual_gaps = [np.linalg.norm(np.subtract(*step.connector)) for step in merge_steps]
    np.testing.assert_allclose(actual_gaps, linkage(gaps, "single")[:, 2])
    for step in merge_steps:
        averages = [points[step.labels == index].mean(axis=0) for index in range(len(step.means))]
        np.testing.assert_allclose(step.means, averages)
