"""Tests of the tolerances with which recorded steps are compared."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.helpers.histories import (
    BUGGY_LOOP_OPTIONS,
    IRIS_POINTS,
    MATCH_MESSAGE,
    assign_nearest_mean,
    diagnose_history,
    get_diagnosis_message,
    record_history,
    update_means,
)

CORRECT_ASSIGN_FUNCTIONS = {
    "squared_distance": assign_nearest_mean,
    "euclidean_distance": lambda points, means: cdist(points, means).argmin(axis=1),
    "expanded_square": lambda points, means: ((means**2).sum(1) - 2 * points @ means.T).argmin(1),
    "ties_to_last_mean": lambda points, means: (
        len(means) - 1 - assign_nearest_mean(points, means[::-1])
    ),
}


def test_float32_tolerance_applies_only_to_float32_history(caplog):
    points = np.random.default_rng(0).normal((500_000, 4_000_000), 3000, (300, 2))
    truncated_history = record_history(
        points, points[:3], update=lambda *arguments: update_means(*arguments) // 1
    )
    run, _ = diagnose_history(caplog, points, truncated_history)
    assert run.finding.cause == "truncated"
    float32_history = record_history(points.astype(np.float32), points[:3].astype(np.float32))
    for history in (float32_history, [means.tolist() for means in float32_history]):
        assert get_diagnosis_message(caplog, points, history) == MATCH_MESSAGE


def test_checker_accepts_rounded_means_and_still_detects_bug(caplog):
    rounded_history = [means.round(3) for means in record_history()]
    assert get_diagnosis_message(caplog, IRIS_POINTS, rounded_history) == MATCH_MESSAGE
    buggy_history = record_history(**BUGGY_LOOP_OPTIONS["count_off_by_one"])
    run, _ = diagnose_history(caplog, IRIS_POINTS, [means.round(3) for means in buggy_history])
    assert run.finding.step == 2


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("layout", ["means", "pairs", "pairs_before_update"])
@pytest.mark.parametrize("assign_name", CORRECT_ASSIGN_FUNCTIONS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_checker_accepts_correct_loop_in_each_precision(caplog, assign_name, layout, dtype):
    rng = np.random.default_rng(0)
    grid_points = rng.integers(0, 6, (80, 2))
    gaussian_points = rng.normal(50, 3, (3000, 3))
    for points in [IRIS_POINTS] * 12 + [grid_points] * 4 + [gaussian_points]:
        cast_points = points.astype(dtype)
        initial_means = rng.permutation(np.unique(cast_points, axis=0))[: rng.integers(2, 7)]
        history = record_history(
            cast_points,
            initial_means,
            assign=CORRECT_ASSIGN_FUNCTIONS[assign_name],
            layout=layout,
            max_iterations=300,
        )
        run, message = diagnose_history(caplog, points, history)
        assert (message, run.converged) == (MATCH_MESSAGE, True)
