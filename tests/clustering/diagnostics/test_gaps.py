"""Tests of histories in which some iterations were not recorded."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from tests.helpers import student_loops
from tests.helpers.histories import (
    INITIAL_MEANS,
    IRIS_POINTS,
    MATCH_MESSAGE,
    assign_nearest_mean,
    diagnose_history,
    record_history,
    update_means,
)

ENTRY_SELECTORS = {
    "no gap": lambda history: history,
    "first iteration": lambda history: [history[0], *history[2:]],
    "every second": lambda history: history[::2],
    "every fifth": lambda history: history[::5],
}
ITERATION_LAYOUTS = [
    layout
    for layout in student_loops.ENTRY_LAYOUTS
    if "half" not in layout and "twice" not in layout
]


def run_student_loop(loop_name, points, initial_means):
    """Run a loop for at least 12 iterations, by repeating its last one after convergence."""
    if loop_name == "online":
        return student_loops.run_online_loop(points, initial_means, iteration_count=12)
    max_iterations = 99 if loop_name.startswith("correct") else 12
    means, labels = student_loops.run_loop(loop_name, points, initial_means, max_iterations)
    while len(labels) < 12:
        means.append(means[-1].copy())
        labels.append(labels[-1].copy())
    return means, labels


def is_on_kmeans_trajectory(points, history):
    """Return whether a correct loop produces every array of `history`, from its first entry on."""
    entries = [entry if isinstance(entry, tuple) else (entry,) for entry in history]
    first_array = max(entries[0], key=np.ndim)
    means = first_array
    if first_array.ndim == 1:
        means = np.array([points[first_array == label].mean(0) for label in np.unique(first_array)])
    mean_history, label_history = student_loops.run_loop("correct", points, means, 300)

    def is_on_trajectory(array):
        if array.ndim == 2:
            return any(cdist(array, means).min(1).max() < 1e-6 for means in mean_history)
        cluster_count = len(set(array))
        return any(
            len(set(zip(array, labels, strict=True))) == len(set(labels)) == cluster_count
            for labels in label_history
        )

    return all(is_on_trajectory(array) for entry in entries[1:] for array in entry)


def classify_diagnosis(loop_name, selector_name, rng):
    """Diagnose a random recording of `loop_name`, and classify the accuracy of the result."""
    points, initial_means = student_loops.generate_dataset(rng)
    mean_history, label_history = run_student_loop(loop_name, points, initial_means)
    history_format = student_loops.HistoryFormat(
        entry_layout=rng.choice(ITERATION_LAYOUTS),
        mean_container=rng.choice(list(student_loops.MEAN_CONVERTERS)),
        label_container=rng.choice(["one-hot", *student_loops.LABEL_CONVERTERS]),
        is_transposed=False,
        is_reordered=False,
    )
    select_entries = ENTRY_SELECTORS[selector_name]
    _, history = student_loops.format_history(history_format, points, mean_history, label_history)
    finding = nk.from_history(points, select_entries(history)).finding
    bug_name = student_loops.get_bug_name(loop_name)
    if bug_name == "correct":
        return "false_positive" if finding else "true_negative"
    if finding is None:
        arrays = student_loops.ENTRY_LAYOUTS[history_format.entry_layout](
            mean_history, label_history
        )
        is_hidden = is_on_kmeans_trajectory(points, select_entries(arrays))
        return "unobservable" if is_hidden else "false_negative"
    if finding.cause is None:
        return "detected"
    return "correct_cause" if finding.cause == bug_name else "incorrect_cause"


@pytest.mark.slow
def test_gaps_cause_no_false_positives_false_negatives_or_incorrect_causes():
    rng = np.random.default_rng(0)
    correct_names = [name for name in student_loops.LOOP_NAMES if name.startswith("correct")]
    outcome_counts = Counter()
    for loop_name in [*student_loops.LOOP_NAMES, *correct_names * 2, *["online"] * 6]:
        for selector_name in ENTRY_SELECTORS:
            outcome = classify_diagnosis(loop_name, selector_name, rng)
            failures = ("false_positive", "false_negative", "incorrect_cause")
            assert outcome not in failures, (loop_name, selector_name)
            outcome_counts[outcome] += 1
    assert outcome_counts["true_negative"] == 48
    assert outcome_counts["detected"] + outcome_counts["correct_cause"] > 90


@pytest.mark.parametrize(
    ("selector_name", "expected_message"),
    [("first iteration", "1 iteration was not"), ("every fifth", "iterations were not")],
)
@pytest.mark.parametrize("layout", ["means", "initial_and_pairs"])
def test_gap_is_reported_and_replayed(caplog, layout, selector_name, expected_message):
    history = record_history(layout=layout)
    run, message = diagnose_history(caplog, IRIS_POINTS, ENTRY_SELECTORS[selector_name](history))
    assert message.startswith(MATCH_MESSAGE) and expected_message in message
    assert run.converged and run.finding is None
    expected_steps = nk.kmeans(IRIS_POINTS, init=INITIAL_MEANS).steps[:-1]
    costs = [step.cost for step in run.steps[1 : len(expected_steps)]]
    assert costs == [step.cost for step in expected_steps[1:]]


def test_labels_of_loop_that_updates_first_are_accepted():
    labels = [labels for labels, _ in record_history(layout="pairs")]
    assert nk.from_history(IRIS_POINTS, [INITIAL_MEANS, *labels[1:]]).finding is None


def test_early_stop_is_reported_after_gap():
    history = record_history(layout="initial_and_pairs", max_iterations=4)
    run = nk.from_history(IRIS_POINTS, [history[0], *history[2:]])
    assert run.finding.template_key == "finding_early"


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("loop_name", ["median", "wrong-axis", "old-mean-added"])
def test_update_bug_is_identified_despite_gaps(loop_name):
    means, labels = student_loops.run_loop(loop_name, IRIS_POINTS, INITIAL_MEANS, max_iterations=6)
    history = student_loops.ENTRY_LAYOUTS["initial means, pairs"](means, labels)
    assert nk.from_history(IRIS_POINTS, history[::2]).finding.cause == loop_name


def test_repeated_earlier_entry_is_not_a_gap():
    history = record_history(layout="initial_and_pairs")
    assert nk.from_history(IRIS_POINTS, [*history[:4], history[1], *history[4:]]).finding


def test_reseeded_empty_cluster_is_not_an_incorrect_assign():
    labels = assign_nearest_mean(IRIS_POINTS, INITIAL_MEANS[:2])
    means = update_means(IRIS_POINTS, labels, INITIAL_MEANS)
    reseeded_means = np.vstack([means[:2], IRIS_POINTS[60]])
    history = [(labels, means), *record_history(means=reseeded_means, layout="pairs")]
    assert nk.from_history(IRIS_POINTS, history).finding is None
