"""Tests of the initialization methods and of explicit initial means."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans.clustering.initialization import deduplicate_rows, sample_kmeans_plus_plus
from naive_kmeans.defaults import INIT_METHODS
from tests.helpers.environment import DATA_DIRECTORY

IRIS = nk.load("iris")


@pytest.mark.parametrize("init", INIT_METHODS)
def test_initial_means_are_distinct_and_reproducible_from_seed(init):
    points = nk.load(DATA_DIRECTORY / "three-places.csv")
    for seed in range(20):
        run = nk.kmeans(points, 3, seed=seed, init=init)
        repeated_run = nk.kmeans(points, 3, seed=seed, init=init)
        assert len(np.unique(run.steps[0].means, axis=0)) == 3
        assert (run.steps[0].means == repeated_run.steps[0].means).all()
        assert run.cost < 1e-30
        assert run.converged
        assert len(set(run.labels)) == 3


def test_initial_means_in_dataframe_are_matched_by_column_name():
    run = nk.kmeans(IRIS, init=IRIS.iloc[:3, ::-1])
    assert (run.steps[0].means == run.points[:3]).all()


def test_partition_init_updates_before_first_assign():
    run = nk.kmeans(IRIS, init="partition")
    assert [step.phase for step in run.steps[:3]] == ["start", "update", "assign"]
    assert run.steps[2].switched == np.sum(run.steps[2].labels != run.steps[0].labels)


def test_partition_start_step_has_labels_but_no_cost():
    start_step, update_step, *_ = nk.kmeans([0, 1, 5, 9], 2, init="partition").steps
    assert start_step.labels is not None
    assert start_step.cost is None
    assert update_step.cost > 0


def test_spread_init_covers_bounding_box_regardless_of_density():
    points = np.vstack([np.random.default_rng(0).uniform(0, 0.01, (500, 2)), [(0, 0), (1, 1)]])
    initial_means = nk.kmeans(points, 4, init="spread").steps[0].means
    quadrant_centers = [(0.25, 0.25), (0.25, 0.75), (0.75, 0.25), (0.75, 0.75)]
    assert cdist(quadrant_centers, initial_means).min(axis=1).max() < 0.1


def test_kmeans_plus_plus_selects_distant_outlier():
    points = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [(1e4, 0)]])
    for seed in range(10):
        assert 1e4 in nk.kmeans(points, 2, seed=seed, init="k-means++").steps[0].means


@pytest.mark.parametrize("weights", [None, np.array([1.0, 4, 1, 2])])
def test_kmeans_plus_plus_samples_in_proportion_to_squared_distance(weights):
    values = np.array([0.0, 1, 3, 7])
    sample_count = 6000
    rng = np.random.default_rng(0)
    count_by_sequence = Counter(
        tuple(sample_kmeans_plus_plus(values[:, None], 3, rng, weights).ravel())
        for _ in range(sample_count)
    )
    for sequence in permutations(values, 3):
        probability = 1 / len(values)
        for index in (1, 2):
            scores = np.min((values[:, None] - sequence[:index]) ** 2, axis=1)
            scores *= 1 if weights is None else weights
            probability *= scores[values == sequence[index]].item() / scores.sum()
        expected_count = sample_count * probability
        assert abs(count_by_sequence[sequence] - expected_count) < 4 * expected_count**0.5, sequence


@pytest.mark.parametrize("max_count", [1, 3, 8, 100])
@pytest.mark.parametrize("order", ["C", "F"])
def test_deduplicate_rows_keeps_first_occurrences_and_equates_signed_zeros(max_count, order):
    rng = np.random.default_rng(0)
    values = rng.choice([0.0, -0.0, 1.0, 2.0], (3000, 2), p=[0.49, 0.49, 0.01, 0.01])
    points = np.asarray(values, order=order)
    rows = rng.permutation(len(points))
    first_row_by_point = {}
    for row in rows:
        first_row_by_point.setdefault(tuple(points[row]), row)
    expected = list(first_row_by_point.values())[:max_count]
    assert deduplicate_rows(points, rows, max_count).tolist() == expected
