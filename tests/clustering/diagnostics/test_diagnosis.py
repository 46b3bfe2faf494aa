"""Tests of the diagnosis for correct and buggy loops in each history format."""

import re
from collections import Counter
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers import student_loops
from tests.helpers.histories import (
    BUGGY_LOOP_OPTIONS,
    INITIAL_MEANS,
    IRIS_POINTS,
    assign_nearest_mean,
    diagnose_history,
    get_diagnosis_message,
    record_history,
    update_means,
)
from tests.helpers.images import get_axes, get_color_at, read_png, read_svg_text, save_step_images


def is_reproduced_by_cause(run):
    """Return whether the bug pattern reported in `run` reproduces the incorrect step's labels.

    On a small table, a known bug pattern can produce the same labels as an unknown bug.
    """
    previous_step, step = run.steps[run.finding.step - 1 : run.finding.step + 1]
    column_count = run.points.shape[1]
    assign_functions = [student_loops.ASSIGN_FUNCTIONS.get(run.finding.cause)]
    if run.finding.cause == "column-ignored":
        assign_functions = [
            student_loops.create_assign_function("euclidean", list(columns))
            for subset_size in range(1, column_count)
            for columns in combinations(range(column_count), subset_size)
        ]
    return any(
        np.array_equal(assign(run.points, step.means, previous_step.labels), step.labels)
        for assign in assign_functions
        if assign
    )


def classify_diagnosis(loop_name, history_format, rng):
    """Run the loop `loop_name` on a random dataset, and classify the accuracy of its diagnosis."""
    points, initial_means = student_loops.generate_dataset(rng)
    bug_name = student_loops.get_bug_name(loop_name)
    is_correct = bug_name == "correct"
    entry_layout = history_format.entry_layout
    mean_history, label_history = student_loops.run_loop(
        loop_name, points, initial_means, max_iterations=99 if is_correct else 6
    )
    if not is_correct and not student_loops.is_bug_observable(
        entry_layout, points, mean_history, label_history
    ):
        return "unobservable"
    has_single_phase = entry_layout in ("means only", "initial means twice", "labels only")
    if bug_name == "farthest" and has_single_phase and history_format.is_reordered:
        return "unobservable"  # Reordering two swapped means yields a correct k-means step.
    run = nk.from_history(
        *student_loops.format_history(history_format, points, mean_history, label_history)
    )
    if is_correct:
        return "false_positive" if run.finding or not run.converged else "true_negative"
    if run.finding is None:
        return "false_negative"
    if run.finding.cause is None:
        return "unknown_cause" if bug_name == "unknown" else "missed_cause"
    if run.finding.cause == bug_name:
        return "correct_cause"
    if bug_name == "unknown" and is_reproduced_by_cause(run):
        return "equivalent_cause"
    return "incorrect_cause"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_diagnosis_has_no_false_positives_false_negatives_or_incorrect_causes(seed):
    rng = np.random.default_rng(seed)
    outcome_counts = Counter()
    failure_outcomes = ("false_positive", "false_negative", "incorrect_cause")
    for loop_name in student_loops.LOOP_NAMES:
        for entry_layout in student_loops.ENTRY_LAYOUTS:
            history_formats = [
                history_format
                for history_format in student_loops.HISTORY_FORMATS
                if history_format.entry_layout == entry_layout
            ]
            history_format = history_formats[rng.integers(len(history_formats))]
            outcome = classify_diagnosis(loop_name, history_format, rng)
            assert outcome not in failure_outcomes, (loop_name, history_format)
            outcome_counts[outcome] += 1
    assert outcome_counts["true_negative"] == 40
    assert outcome_counts["correct_cause"] > 120
    # A cause is not named if it explains too few labels, or if the initial means are missing.
    assert outcome_counts["correct_cause"] >= 7 * outcome_counts["missed_cause"]


EXPECTED_MESSAGE_BY_BUG = {
    "first_mean_skipped": (
        "In iteration 1, mean 0 is at (5.1, 3.5), but its points average (5.086, 3.223)."
    ),
    "early_return": "mean 1 is at (7, 3.2), but its points average (7.082, 3.093).",
    "integer_means": "mean 0 is at (5, 3), but",
    "count_off_by_one": "(5.086, 3.223).",
    "early_stop": "Every step matches k-means, but after iteration 3",
    "nan_mean": "In iteration 1, cluster 2 has no points, so its mean became NaN.",
}


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("layout", ["means", "pairs", "initial_and_pairs"])
@pytest.mark.parametrize("bug_name", BUGGY_LOOP_OPTIONS)
def test_first_incorrect_step_is_reported_in_warning_and_caption(caplog, bug_name, layout):
    history = record_history(**BUGGY_LOOP_OPTIONS[bug_name], layout=layout)
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    assert EXPECTED_MESSAGE_BY_BUG[bug_name] in message
    assert not run.converged
    update_entries = history if layout == "pairs" else history[1:]
    recorded_means = [entry[1] if isinstance(entry, tuple) else entry for entry in update_entries]
    replayed_means = [step.means for step in run.steps if step.phase == "update"]
    np.testing.assert_array_equal(replayed_means, recorded_means[: len(replayed_means)])
    animation = nk.animate(run, max_frames=2)
    assert message in read_svg_text(save_step_images(animation, "svg")[run.finding.step])


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("layout", ["pairs", "initial_and_pairs", "pairs_before_update"])
@pytest.mark.parametrize("is_loop_correct", [False, True])
def test_diagnosis_reports_mislabeled_points_when_labels_use_argmax(
    caplog, layout, is_loop_correct
):
    def assign_farthest_mean(points, means):
        return cdist(points, means).argmax(axis=1)

    assign = assign_nearest_mean if is_loop_correct else assign_farthest_mean
    history = record_history(assign=assign, layout=layout, max_iterations=5)
    if is_loop_correct:
        history = [
            (assign_farthest_mean(IRIS_POINTS, entry[1]), entry[1])
            if isinstance(entry, tuple)
            else entry
            for entry in history
        ]
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    assert re.search(r"1\d\d points are not with their nearest mean. The first is point 0", message)
    assert "joins its nearest" not in read_svg_text(nk.animate(run).save_sheet("a.svg")[0])


def test_diagnosis_reports_aliased_entries(caplog):
    means = record_history()[-1]
    labels = assign_nearest_mean(IRIS_POINTS, means)
    mean_rows = means.tolist()
    incorrect_mean_rows = (means + 1).tolist()
    for history in (
        [means] * 9,
        [INITIAL_MEANS, *[means] * 9],
        [(labels, means)] * 4,
        [(labels.copy(), mean_rows.copy()) for _ in range(4)],
        [incorrect_mean_rows.copy() for _ in range(4)],
        [dict(enumerate(means)) for _ in range(4)],
    ):
        run, message = diagnose_history(caplog, IRIS_POINTS, history)
        assert "same array or lists" in message and "copy.deepcopy(" in message
        assert not run.converged and run.finding.cause is None


def test_diagnosis_reports_history_with_constant_means(caplog):
    means = record_history()[-1]
    labels = assign_nearest_mean(IRIS_POINTS, means)
    for history in ([means.copy() for _ in range(5)], [(labels, means)]):
        run, message = diagnose_history(caplog, IRIS_POINTS, history)
        assert "shows no step" in message and not run.converged


def test_diagnosis_is_ambiguous_for_unknown_bug_when_one_phase_is_recorded(caplog):
    def assign_labels_by_cosine(points, means):
        return cdist(points, means, "cosine").argmin(axis=1)

    pairs = record_history(assign=assign_labels_by_cosine, layout="pairs")
    mean_history = [INITIAL_MEANS, *(means for _, means in pairs)]
    run, message = diagnose_history(caplog, IRIS_POINTS, mean_history)
    assert "Either step may be wrong: recording the labels" in message and "average" not in message
    animation = nk.animate(run)
    pixels = read_png(animation.save("a.png", run.finding.step)[0])
    assert get_color_at(pixels, get_axes(animation), IRIS_POINTS[131]) == LIGHT_THEME.unassigned
    message = get_diagnosis_message(caplog, IRIS_POINTS, [labels for labels, _ in pairs])
    assert "Either step may be wrong: recording the means" in message


def test_custom_update_logs_one_warning_without_calling_it_a_bug(caplog):
    update_medians = partial(update_means, aggregate=np.median)
    run = nk.kmeans(IRIS_POINTS, init=INITIAL_MEANS, update=update_medians)
    (message,) = caplog.messages
    assert "mean 0 is at (5.1, 3.25), but its points average (5.086, 3.223)" in message
    assert "bug" not in message and "the medians" in message and run.finding.cause == "median"
    caplog.clear()
    nk.kmeans(IRIS_POINTS, init=INITIAL_MEANS, update=update_means, assign=assign_nearest_mean)
    assert not caplog.messages


def test_diagnosis_attributes_summed_means_to_update_step(caplog):
    history = record_history(update=partial(update_means, aggregate=np.sum), layout="pairs")
    assert "mean 0 is at (335.7," in get_diagnosis_message(caplog, IRIS_POINTS, history)


@pytest.mark.parametrize("does_update_first", [False, True])
def test_early_stop_reports_loop_iteration_and_stop_condition(caplog, does_update_first):
    pairs = record_history(layout="pairs")
    entries = pairs[:2]
    if does_update_first:
        entries = [(pairs[index + 1][0], pairs[index][1]) for index in range(2)]
    message = get_diagnosis_message(caplog, IRIS_POINTS, [INITIAL_MEANS, *entries])
    assert "after iteration 2," in message
    assert "stop condition" in message and "fixed count or a tolerance" in message


def test_missing_final_update_is_reported(caplog):
    history = record_history(layout="pairs_before_update")[:-1]
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    assert "last recorded means are not the averages of the last labels" in message
    assert not run.converged


@pytest.mark.slow
def test_diagnosis_reports_no_cause_for_online_updates():
    for seed in range(30):
        points = np.random.default_rng(seed).permutation(IRIS_POINTS)
        means, labels = student_loops.run_online_loop(points, points[:3])
        finding = nk.from_history(points, list(zip(labels, means[1:], strict=True))).finding
        assert finding is None or finding.cause is None, seed


def test_custom_functions_with_custom_cost_get_no_correction_or_cost_comparison(caplog):
    medians_run = nk.kmeans(
        IRIS_POINTS,
        init=INITIAL_MEANS,
        update=partial(update_means, aggregate=np.median),
        cost=lambda points, labels, means: np.abs(points - means[labels]).sum(),
    )
    assert medians_run.finding.cause == "median" and "Did you mean" not in caplog.text
    runs = [nk.kmeans(IRIS_POINTS, init=INITIAL_MEANS), medians_run]
    animation = nk.animate(runs, names=["k-means", "k-medians"])
    assert "cost" not in read_svg_text(animation.save("a.svg")[0]).lower()
    assert "Cost by its own rule" in read_svg_text(animation.save("b.svg", -1)[0])
