"""Tests of soft k-means."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans.defaults import INIT_METHODS
from naive_kmeans.scene.captions import Captions
from naive_kmeans.words import MessageFormatter
from tests.helpers.kmeans_properties import (
    SEED_STRATEGY,
    generate_degenerate_arguments,
    is_non_increasing,
)

IRIS = nk.load("iris")


@given(generate_degenerate_arguments(), st.floats(1e-3, 1e3))
def test_free_energy_never_increases_on_degenerate_data(arguments, beta):
    run = nk.kmeans(**arguments, beta=beta, max_iter=20)
    assert is_non_increasing([step.free_energy for step in run.steps[1:]])
    np.testing.assert_allclose(run.responsibilities.sum(axis=1), 1)


@given(SEED_STRATEGY, st.integers(1, 6), st.sampled_from(INIT_METHODS))
def test_soft_kmeans_matches_hard_kmeans_for_large_beta(seed, k, init):
    points = np.random.default_rng(seed).normal(size=(40, 2))
    hard_run = nk.kmeans(points, k, seed=seed, init=init)
    soft_run = nk.kmeans(points, k, seed=seed, init=init, beta=1e12)
    assert (soft_run.labels == hard_run.labels).all()
    np.testing.assert_allclose(soft_run.means, hard_run.means, atol=1e-9)


def test_soft_kmeans_reproduces_worked_example_after_one_iteration():
    run = nk.kmeans(nk.load("worked-example"), init="1,1 3,3", beta=0.5, max_iter=1)
    np.testing.assert_allclose(run.means, [(1.120299, 2.119964), (3.293509, 3.960246)], atol=1e-6)
    assert not run.converged
    responsibilities = run.responsibilities
    cost_terms = responsibilities * cdist(run.points, run.means, "sqeuclidean")
    entropy_terms = responsibilities * np.log(responsibilities) / 0.5
    assert run.steps[-1].free_energy == pytest.approx(np.sum(cost_terms + entropy_terms))


@pytest.mark.parametrize(
    ("beta", "expected_means", "should_coincide"),
    [
        (4, [(5.0253, 3.3626), (6.8217, 3.0642), (5.8573, 2.74)], False),
        (0.5, [(5.8433, 3.0573)] * 3, True),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_soft_kmeans_is_scale_invariant_on_iris(beta, expected_means, should_coincide, scale):
    points = IRIS * scale
    run = nk.kmeans(points, init=points.iloc[[0, 50, 100]], beta=beta / scale**2)
    np.testing.assert_allclose(run.means / scale, expected_means, atol=1e-4)
    assert run.converged
    caption = Captions(run, MessageFormatter()).format_caption(run.last_kmeans_index)
    assert ("coincide" in caption) == should_coincide


@pytest.mark.parametrize("beta", [5e-324, 1e-300, 1e300, 1.7e308])
def test_soft_kmeans_results_are_finite_for_extreme_beta(beta):
    run = nk.kmeans(IRIS, beta=beta)
    assert np.isfinite([*run.means.flat, run.cost, run.steps[-1].free_energy]).all()


def test_soft_kmeans_does_not_stop_early_with_distant_outlier():
    points = np.vstack([[(1e8, 3)], IRIS])
    run = nk.kmeans(points, init=points[[1, 51, 101, 0]], beta=4)
    np.testing.assert_allclose(run.means[0], (5.0253, 3.3626), atol=1e-4)


def test_soft_kmeans_rejects_responsibility_matrix_over_size_limit():
    with pytest.raises(ValueError, match="limit of 50,000,000 responsibilities"):
        nk.kmeans(np.arange(50_001), 1000, beta=1)


def test_cost_and_free_energy_in_blocks_match_the_formulas():
    points = np.random.default_rng(0).normal(size=(100_000, 2))
    for step in nk.kmeans(points, 6, beta=2, max_iter=2).steps[1:]:
        responsibilities = step.responsibilities
        cost = np.sum(responsibilities * np.sum((points[:, None] - step.means) ** 2, axis=2))
        entropy_term = np.sum(responsibilities * np.log(responsibilities)) / 2
        assert (step.cost, step.free_energy) == pytest.approx(
            (cost, cost + entropy_term), rel=1e-10
        )
