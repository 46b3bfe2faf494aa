"""The label cache, whose key is the value of the means."""

import pickle
from unittest.mock import Mock, patch

import numpy as np

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.clustering import cached_assigner, fast_path
from naive_kmeans.clustering.cached_assigner import CachedAssigner
from naive_kmeans.julia import ties

POINTS = np.random.default_rng(0).uniform(size=(fast_path.MIN_FAST_PATH_POINTS, 2))


def test_cache_hits_for_equal_means_and_misses_for_modified_means():
    assign = Mock(wraps=algorithm.assign)
    assigner = CachedAssigner(POINTS, assign)
    means = POINTS[:3].copy()
    assigner.assign_all_rows(means)
    assigner.assign_all_rows(means.copy())
    assert assign.call_count == 1

    means[0] += 0.5
    rows = np.arange(0, len(POINTS), 7)
    expected = algorithm.assign(POINTS, means)
    np.testing.assert_array_equal(assigner.assign_rows(means, rows), expected[rows])
    np.testing.assert_array_equal(assigner.assign_all_rows(means), expected)


def test_labels_are_computed_once_after_restarts():
    run = pickle.loads(pickle.dumps(nk.kmeans(POINTS, 7, restarts=4, max_iter=3)))
    assert run.seed != max(run.restarts)
    expected = run.labels
    with patch.object(fast_path.Float32Assigner, "assign_converted_points") as assign:
        run.labels[:] = -1
        np.testing.assert_array_equal(run.labels, expected)
    assign.assert_not_called()


def test_points_are_converted_to_float32_once():
    with patch.object(cached_assigner, "Float32Points", wraps=fast_path.Float32Points) as convert:
        nk.kmeans(POINTS, 5, restarts=2, max_iter=3).history()
    assert convert.call_count == 1


def test_julia_iterations_after_convergence_reuse_the_labels():
    with patch.object(ties, "assign", wraps=ties.assign) as assign:
        run = nk.julia_kmeans(nk.load("iris"), iterations=300)
    assert assign.call_count == next(step.iteration for step in run.steps if step.switched == 0)


def test_edited_iterate_can_pass_other_points_to_assign(monkeypatch):
    def iterate_with_reflection(points, means, assign, update):
        while True:
            labels = assign(-points, means)
            yield labels, means
            yield labels, means

    monkeypatch.setattr(algorithm, "iterate", iterate_with_reflection)
    run = nk.kmeans([-2, -1, 1, 2], init=[-1, 1])
    assert run.steps[1].labels.tolist() == [1, 1, 0, 0]
