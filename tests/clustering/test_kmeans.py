"""Tests of hard k-means results, argument validation and the public docstrings."""

import doctest
import inspect
import pickle

import numpy as np
import pytest
from hypothesis import given
from sklearn.cluster import KMeans

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.clustering import loop
from tests.helpers.kmeans_properties import generate_degenerate_arguments, is_non_increasing

IRIS = nk.load("iris")
WORKED_EXAMPLE = nk.load("worked-example")


def test_kmeans_reproduces_worked_example():
    run = nk.kmeans(WORKED_EXAMPLE, init=[(1, 1), (3, 3)])
    assert [step.phase for step in run.steps] == ["start", *["assign", "update"] * 2, "assign"]
    assert [step.cost for step in run.steps[1:]] == pytest.approx([9, 14 / 3, 35 / 9, 1.5, 1.5])
    assert run.means.tolist() == [[1.5, 2.5], [4, 4.5]]
    assert run.labels.tolist() == [0, 0, 1, 1]
    assert run.converged
    assert run.history()["switched"].dropna().tolist() == [1, 0]
    assert repr(run) == "<Run: 4 × 2 points, K = 2, converged at iteration 3, cost 1.5>"


@pytest.mark.parametrize(
    ("k", "expected_cost"), [(2, 152.347952), (3, 78.851441), (4, 57.228473), (5, 46.446182)]
)
def test_restarts_reach_best_known_cost_on_iris(k, expected_cost):
    run = nk.kmeans(nk.load("iris", [1, 2, 3, 4]), k, restarts=100)
    assert run.cost == pytest.approx(expected_cost, abs=1e-6)
    assert run.cost == min(run.restarts.values()) == run.restarts[run.seed]


def test_restarts_reach_best_known_clustering_on_iris_sepals():
    run = nk.kmeans(IRIS, restarts=20)
    assert run.cost == pytest.approx(37.050702, abs=1e-6)
    assert sorted(np.bincount(run.labels)) == [47, 50, 53]


def test_restarts_reach_different_local_minima_on_blobs():
    costs = nk.kmeans(nk.load("blobs"), restarts=12).restarts.values()
    assert max(costs) > 2 * min(costs)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("point_count", "column_count", "k"), [(300, 2, 4), (500, 7, 9), (60_000, 3, 5), (9000, 40, 30)]
)
def test_kmeans_matches_scikit_learn_with_same_initial_means(point_count, column_count, k):
    points = np.random.default_rng(point_count).normal(size=(point_count, column_count))
    reference_model = KMeans(k, init=points[:k], n_init=1, tol=0, max_iter=1000).fit(points)
    run = nk.kmeans(points, init=points[:k], max_iter=1000)
    assert (run.labels == reference_model.labels_).all()
    np.testing.assert_allclose(run.means, reference_model.cluster_centers_, atol=1e-10)
    assert run.cost == pytest.approx(reference_model.inertia_)


@given(generate_degenerate_arguments())
def test_kmeans_converges_monotonically_to_fixed_point_on_degenerate_data(arguments):
    run = nk.kmeans(**arguments)
    assert run.converged
    assert set(run.labels) == set(range(arguments["k"]))
    assert is_non_increasing([step.cost for step in run.steps[1:]])
    assert (algorithm.assign(run.points, run.means) == run.labels).all()
    np.testing.assert_allclose(
        algorithm.update(run.points, run.labels, run.means), run.means, atol=1e-12
    )


@pytest.mark.parametrize("beta", [None, 1e-3])
def test_kmeans_preserves_precision_of_timestamps(beta):
    offsets = np.random.default_rng(0).integers(0, 10, 400_000)
    run = nk.kmeans(offsets + 1_700_000_000_000, 1, beta=beta)
    assert run.means[0, 0] - 1.7e12 == pytest.approx(offsets.mean(), abs=3e-4)


def test_run_shares_no_mutable_array_with_caller():
    points = IRIS.to_numpy().copy()
    initial_means = points[:3].copy()
    run = nk.kmeans(points, init=initial_means)
    expected_labels = run.labels.copy()
    assert (points == IRIS.to_numpy()).all()
    points[:] = initial_means[:] = run.labels[:] = 0
    assert (run.labels == expected_labels).all()
    assert (pickle.loads(pickle.dumps(run)).labels == expected_labels).all()
    with pytest.raises(ValueError, match="read-only"):
        run.means[0] = 0


def test_loop_stops_when_means_recur():
    steps = nk.kmeans(WORKED_EXAMPLE, init="1,1 3,3").steps[1:5]
    assert len(loop.run_until_labels_converge(iter(steps * 100), max_iter=300).steps) == 5


@pytest.mark.parametrize(
    ("invalid_call", "message_pattern"),
    [
        (lambda: nk.kmeans(IRIS, beta=10**400), "beta must be a finite number above 0"),
        (lambda: nk.kmeans(IRIS, 2.0), "k must be an integer from 1 to 1,000, got 2.0"),
        (lambda: nk.julia_kmeans(IRIS, iterations=None), "iterations must be an integer"),
        (lambda: nk.merge(IRIS, 2), "run must be a Run, got DataFrame. To create one, call kmeans"),
        (lambda: nk.merge(nk.julia_kmeans(IRIS, None), None), "merge must be an integer"),
        (lambda: nk.load(IRIS), "data must be a built-in data set name or a path"),
        (lambda: nk.animate([]), "runs must contain at least 1 run"),
        (lambda: nk.draw(nk.kmeans(IRIS), 99), "step must be .*from 0 to 15, got 99"),
    ],
)
def test_public_function_raises_value_error_for_invalid_argument(invalid_call, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        invalid_call()


@pytest.mark.parametrize("function", [nk.kmeans, nk.elbow, nk.merge, nk.julia_kmeans])
def test_public_docstring_lists_all_parameters_and_passes_doctest(function):
    parameter_lines = [line for line in inspect.getdoc(function).splitlines() if " : " in line]
    documented_names = [
        name for line in parameter_lines for name in line.split(" : ")[0].split(", ")
    ]
    assert documented_names == list(inspect.signature(function).parameters)
    (example,) = doctest.DocTestFinder().find(function, globs={})
    failure_count, attempt_count = doctest.DocTestRunner().run(example)
    assert attempt_count and not failure_count


def test_constant_column_keeps_original_value_for_any_standardized_mean():
    run = nk.kmeans([[7, 0], [7, 1], [7, 9]], init=[[0.5, -1], [-0.5, 1]], standardize=True)
    assert run.table.to_original_units(run.steps[0].means)[:, 0].tolist() == [7, 7]
