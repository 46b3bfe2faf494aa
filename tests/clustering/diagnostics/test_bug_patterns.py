"""Tests that each bug pattern is identified from a history or from custom step functions."""

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers import student_loops
from tests.helpers.histories import IRIS_POINTS, diagnose_history, record_history, update_means

BUGGY_LOOP_NAMES = [
    name for name in student_loops.LOOP_NAMES if student_loops.get_bug_name(name) != "correct"
]
KNOWN_UPDATE_BUG_NAMES = [
    name for name in student_loops.BUGGY_UPDATE_FUNCTIONS if not name.startswith("unknown")
]


@pytest.mark.parametrize("loop_name", BUGGY_LOOP_NAMES)
def test_cause_is_identified_from_means_only_and_from_custom_step_functions(loop_name):
    initial_means = IRIS_POINTS[[3, 60, 110]]
    bug_name = student_loops.get_bug_name(loop_name)
    expected_cause = None if bug_name == "unknown" else bug_name
    mean_history, label_history = student_loops.run_loop(
        loop_name, IRIS_POINTS, initial_means, max_iterations=6
    )
    assert nk.from_history(IRIS_POINTS, mean_history).finding.cause == expected_cause

    assign_results = iter([*label_history, label_history[-1]])
    update_results = iter([*mean_history[1:], mean_history[-1]])
    run = nk.kmeans(
        IRIS_POINTS,
        init=initial_means,
        max_iter=len(label_history),
        assign=lambda *_: next(assign_results),
        update=lambda *_: next(update_results),
    )
    assert run.finding.cause == expected_cause


@pytest.mark.parametrize("loop_name", KNOWN_UPDATE_BUG_NAMES)
def test_cause_is_identified_for_each_update_bug_variant(loop_name):
    points = IRIS_POINTS * 10
    mean_history, label_history = student_loops.run_loop(
        loop_name, points, points[[3, 57, 140]], max_iterations=4
    )
    history = student_loops.ENTRY_LAYOUTS["initial means, pairs"](mean_history, label_history)
    assert nk.from_history(points, history).finding.cause == student_loops.get_bug_name(loop_name)


@pytest.mark.parametrize(("entry_count", "expected_cause"), [(3, None), (4, "farthest")])
def test_farthest_pattern_requires_three_cluster_swaps(entry_count, expected_cause):
    labels = np.array([0, 0, 1, 1])
    run = nk.from_history([0, 1, 10, 11], [(labels + i) % 2 for i in range(entry_count)])
    assert (run.finding and run.finding.cause) == expected_cause


@pytest.mark.parametrize("layout", ["means", "initial_and_pairs"])
@pytest.mark.parametrize("iteration", [1, 4])
def test_cause_is_identified_when_bug_affects_one_iteration(caplog, layout, iteration):
    def update_with_medians_once(points, labels, means):
        if np.array_equal(means, record_history()[iteration - 1]):
            return np.array([np.median(points[labels == k], axis=0) for k in range(3)])
        return update_means(points, labels, means)

    history = record_history(update=update_with_medians_once, layout=layout)
    run, _ = diagnose_history(caplog, IRIS_POINTS, history)
    assert (run.finding.step, run.finding.cause) == (2 * iteration, "median")
