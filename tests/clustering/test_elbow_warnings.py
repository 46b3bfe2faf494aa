"""Tests for the convergence warnings of `elbow`."""

import importlib

import numpy as np
import pytest

import naive_kmeans as nk


def test_elbow_reports_unconverged_runs(run_cli):
    argv = ("elbow", "iris", "-k", "2-4", "-o", "run.json")
    message = run_cli(*argv, "--max-iter", 1).err
    assert "did not converge for K = 2, 3, 4," in message and "--max-iter" in message
    assert "converge" not in run_cli(*argv).err


def test_elbow_omits_max_iter_hint_when_table_size_stops_the_runs(caplog, monkeypatch):
    monkeypatch.setattr(
        importlib.import_module("naive_kmeans.clustering.elbow"), "MAX_POINT_ITERATIONS", 1
    )
    points = np.random.default_rng(0).normal(size=(6000, 2))
    runs = nk.elbow(points, [1, 8], restarts=1).runs
    assert [run.converged for run in runs] == [True, False]
    assert "did not converge for K = 8," in caplog.text and "max_iter" not in caplog.text


@pytest.mark.parametrize(
    ("points", "max_k", "should_warn"),
    [("blobs", 3, True), ("blobs", 4, False), ([0, 0, 5, 5, 9, 9], 3, False)],
)
def test_elbow_warns_if_best_silhouette_is_at_end_of_range(caplog, points, max_k, should_warn):
    elbow = nk.elbow(nk.load(points) if points == "blobs" else points, range(1, max_k + 1))
    assert elbow.suggested.k == 3
    assert ("the range may be too small" in caplog.text) == should_warn
