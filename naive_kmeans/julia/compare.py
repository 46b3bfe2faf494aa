"""Comparison of the port with a recording of the Julia original."""

from collections.abc import Iterable

import numpy as np

from ..algorithm import Floats
from ..clustering import reference
from ..clustering.edits import find_edited_functions
from ..clustering.problem import ALL_ROWS
from ..clustering.run import Step
from ..data.table import Table
from ..progress import track_progress
from .port import julia_kmeans
from .recording import RecordedFrame
from .ties import find_tied_means

DATA_OPTION_HINT = "choose its data with --data and --columns"
DIFFERENT_INIT_MESSAGE = (
    "The first frame already differs, so Julia used other initial rows. Either Random.seed! was "
    "given another seed than the {seed} in the recording, or this is Julia before 1.7, which has "
    "another random number generator."
)
# If more than `MAX_LABEL_MISMATCH_FRACTION` of the first frame's labels differ, the initial means
# probably differ.
MAX_LABEL_MISMATCH_FRACTION = 0.02


def compare_with_recording(
    table: Table, recording: Iterable[list[RecordedFrame]]
) -> tuple[str, bool]:
    """Replay each recorded run, and return a report and whether every frame matched."""
    run_matches = []
    frame_matches = []
    matching_label_count = 0
    max_mean_error = 0.0
    first_difference = ""
    is_same_data = False
    edited_names = find_edited_functions()
    for frames in track_progress(recording, "runs"):
        seed = frames[0].seed
        k = len(frames[0].means)
        _validate_shape(table, frames[0])
        steps = julia_kmeans(table, k, seed=seed, iterations=len(frames)).steps
        for frame, assign_step, update_step in zip(frames, steps[1::2], steps[2::2], strict=True):
            label_matches = frame.labels == update_step.labels
            mean_error = _compute_mean_errors(frame, update_step).max()
            is_match = label_matches.all() and mean_error == 0
            frame_matches.append(is_match)
            matching_label_count += label_matches.sum()
            max_mean_error = max(max_mean_error, mean_error)
            is_same_data = is_same_data or _is_consistent_with_points(frame, update_step)
            if is_match or first_difference:
                continue

            difference, cause = _describe_difference(table, frame, assign_step, update_step)
            first_difference = f"First difference: {difference}"
            if not edited_names:  # An edit can cause any difference, even at a tie.
                first_difference += f" {cause}"
                is_first_frame = update_step.iteration == 1
                if is_first_frame and not _has_similar_labels(table, frame, assign_step):
                    first_difference += f"\n{DIFFERENT_INIT_MESSAGE.format(seed=seed)}"
        run_matches.append(all(frame_matches[-len(frames) :]))

    if not is_same_data:
        column_names = ", ".join(table.columns)
        raise ValueError(
            f"the recording's data set does not match the columns {column_names} of "
            f"{table.name}: {DATA_OPTION_HINT}"
        )
    label_count = len(frame_matches) * len(table.points)
    report = [
        f"Runs that match:   {sum(run_matches):,} of {len(run_matches):,}",
        f"Frames that match: {sum(frame_matches):,} of {len(frame_matches):,}",
        f"Labels that match: {matching_label_count:,} of {label_count:,}",
        f"Largest difference in a mean: {max_mean_error:g}",
        first_difference or "The port matches the recording bit for bit.",
    ]
    if edited_names:
        report.append(
            f"algorithm.py was edited: these results use the edited {', '.join(edited_names)}."
        )
    return "\n".join(report), not first_difference


def _validate_shape(table: Table, frame: RecordedFrame) -> None:
    recorded_shape = len(frame.labels), frame.means.shape[1]
    if recorded_shape != table.points.shape:
        recorded_size = "{} points × {} columns".format(*recorded_shape)
        table_size = "{} × {}".format(*table.points.shape)
        raise ValueError(
            f"the recording's data set does not match the input ({recorded_size}, but "
            f"{table.name} has "
            f"{table_size}): {DATA_OPTION_HINT}"
        )


def _compute_mean_errors(frame: RecordedFrame, step: Step) -> Floats:
    """Return each mean's largest coordinate error between `frame` and `step`, with shape (K,).

    The error between NaN and a number is infinite, and between two NaNs it is 0.
    """
    is_nan_in_both = np.isnan(step.means) & np.isnan(frame.means)
    errors = np.where(is_nan_in_both, 0, np.abs(step.means - frame.means))
    return np.fmin(errors, np.inf).max(axis=1)


def _is_consistent_with_points(frame: RecordedFrame, step: Step) -> bool:
    """Return whether `frame.means` equals the averages for `frame.labels`, or `step.means`."""
    averages = reference.update(step.problem.points, frame.labels, frame.means)
    return any(
        np.allclose(frame.means, means, rtol=1e-12, atol=0, equal_nan=True)
        for means in (averages, step.means)
    )


def _has_similar_labels(table: Table, frame: RecordedFrame, assign_step: Step) -> bool:
    """Return whether at most `MAX_LABEL_MISMATCH_FRACTION` of `frame.labels` are not nearest."""
    tied_means = find_tied_means(table.points, assign_step.means)
    is_nearest = tied_means[np.arange(len(frame.labels)), frame.labels]
    return bool(np.mean(~is_nearest) <= MAX_LABEL_MISMATCH_FRACTION)


def _describe_difference(
    table: Table, frame: RecordedFrame, assign_step: Step, update_step: Step
) -> tuple[str, str]:
    """Describe the first label or mean that differs, and whether a tie caused it."""
    location = f"seed {frame.seed}, iteration {update_step.iteration}"
    labels = update_step.get_labels(ALL_ROWS)
    is_different = labels != frame.labels
    if is_different.any():
        point_index = is_different.argmax()
        label_pair = np.array([frame.labels[point_index], labels[point_index]])
        tied_means = find_tied_means(table.points[[point_index]], assign_step.means)
        cause = "a tie, which rounding decides" if tied_means[0, label_pair].all() else "not a tie"
        clusters = "cluster {} in the recording and {} in the port".format(*label_pair + 1)
        return f"{location}, point {point_index + 1}: {clusters}.", f"It was {cause}."

    mean_index = np.flatnonzero(_compute_mean_errors(frame, update_step))[0]
    recorded_mean = frame.means[mean_index].tolist()
    computed_mean = update_step.means[mean_index].tolist()
    values = f"{recorded_mean} in the recording and {computed_mean} in the port"
    return (
        f"{location}, mean {mean_index + 1}: {values}.",
        "Every label agrees, so it was not a tie.",
    )
