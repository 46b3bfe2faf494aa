"""Selection of the steps that an animation shows, and the duration of each frame."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import validation
from ..clustering.run import Run
from .options import SceneOptions
from .types import BEFORE_START, TimePoint

# The means move for `INTERPOLATION_DURATION_FRACTION` of an update's duration.
INTERPOLATION_DURATION_FRACTION = 0.6
INTERPOLATION_FPS = 25
# A finding lasts `FINDING_HOLD_STEPS` step durations, to give time to read its caption.
FINDING_HOLD_STEPS = 8
MAX_INTRO_FRAMES = 50
# `MAX_INTERPOLATED_FRAMES` keeps a GIF below the 500-frame limit of blog platforms.
MAX_INTERPOLATED_FRAMES = 300


class TimedFrame(NamedTuple):
    time_point: TimePoint
    seconds: float


def select_step_indices(
    runs: Sequence[Run], max_frames: int | None, options: SceneOptions
) -> list[int]:
    """Return the sorted indices of the steps to show, which include all steps with a finding."""
    max_frames = options.mode.max_frames if max_frames is None else max_frames
    validation.validate_numbers(max_frames=max_frames)
    longest_run = max(runs, key=lambda run: len(run.steps))
    step_indices = _subsample_steps(longest_run, max_frames, options.mode.shows_half_steps)
    return sorted(_get_finding_step_indices(runs).union(step_indices))


def _get_finding_step_indices(runs: Sequence[Run]) -> set[int]:
    return {run.displayed_finding.step for run in runs if run.displayed_finding}


def list_step_indices(run: Run, shows_half_steps: bool) -> list[int]:
    """Return the indices of all steps if `shows_half_steps`, or else of the updates and merges."""
    return [
        index
        for index, step in enumerate(run.steps)
        if shows_half_steps or step.phase in ("update", "merge")
    ]


def _subsample_steps(run: Run, max_count: int, shows_half_steps: bool) -> list[int]:
    """Return at most `max_count` step indices.

    The first and last steps are all included. Between them, the stride increases.
    """
    step_indices = list_step_indices(run, shows_half_steps)
    if len(step_indices) <= max_count:
        return step_indices
    merge_count = len(run.steps) - 1 - run.last_kmeans_index
    tail_count = min(2 + merge_count, max_count // 2)
    selected_indices = []
    for frame_index in range(max_count - tail_count):
        # The second half skips complete iterations, so each assign step keeps its update step.
        progress = max(0, 2 * (frame_index + frame_index % 2) / max_count - 1)
        skipped_iteration_count = int(progress**2 * (len(step_indices) - max_count) / 2)
        selected_indices.append(step_indices[frame_index + 2 * skipped_iteration_count])
    return [*selected_indices, *step_indices[-tail_count:]]


def has_moving_means(run: Run, step_index: int) -> bool:
    """Return whether the step at `step_index` moves existing means.

    The first update after a random partition creates the means, so it does not move them.
    """
    return 1 < step_index < len(run.steps) and run.steps[step_index].phase == "update"


def list_membership_step_indices(run: Run) -> list[int | None]:
    """Return, for each step, the index of the step that produced its labels or responsibilities.

    The entry is None for a step without labels.
    """
    # In a run on weighted points, `Step.switched` may not count all rows.
    counts_all_rows = run.problem.weighted_points.weights is None
    step_indices: list[int | None] = []
    source_index = None
    for index, step in enumerate(run.steps):
        keeps_membership = step.phase == "update" or (counts_all_rows and step.switched == 0)
        if not step.has_labels:
            source_index = None
        elif source_index is None or not keeps_membership:
            source_index = index
        step_indices.append(source_index)
    return step_indices


def build_intro_time_points(runs: Sequence[Run], options: SceneOptions) -> list[TimePoint]:
    """Return the time points of the unclustered data and of each mean that k-means++ samples.

    The last sampled mean is omitted, because step 0 shows it.
    """
    if not options.mode.shows_half_steps:
        return []
    k = max((run.k for run in runs if run.init == "k-means++"), default=1)
    time_points = [
        BEFORE_START._replace(initial_mean_count=mean_count)
        for mean_count in range(min(k, MAX_INTRO_FRAMES))
    ]
    if "plot" in options.hidden_elements and not runs[0].table.photo_shape:
        return time_points[1:]  # Without the scatter plot, the first frame would be empty.
    return time_points


def build_timeline(
    runs: Sequence[Run],
    time_points: Sequence[TimePoint],
    should_interpolate: bool,
    fps: float,
    options: SceneOptions,
) -> list[TimedFrame]:
    """Assign a duration of `1 / fps` to each of `time_points`.

    A finding lasts `FINDING_HOLD_STEPS` durations, and the last frame `final_hold_steps`.

    If `should_interpolate` is true, interpolated frames precede each step that moves the means.
    """
    interpolated_time_points = {
        time_point
        for time_point in time_points
        for run in runs
        if should_interpolate and has_moving_means(run, time_point.step_index)
    }
    interpolation_seconds = INTERPOLATION_DURATION_FRACTION / fps
    subframe_count = min(
        int(interpolation_seconds * INTERPOLATION_FPS),
        MAX_INTERPOLATED_FRAMES // max(1, len(interpolated_time_points)),
    )
    hold_steps = dict.fromkeys(map(TimePoint, _get_finding_step_indices(runs)), FINDING_HOLD_STEPS)
    hold_steps.setdefault(time_points[-1], options.mode.final_hold_steps)
    timeline = []
    for time_point in time_points:
        seconds = hold_steps.get(time_point, 1) / fps
        if subframe_count and time_point in interpolated_time_points:
            for subframe_number in range(1, subframe_count + 1):
                progress = subframe_number / (subframe_count + 1)
                eased_progress = 3 * progress**2 - 2 * progress**3  # Apply smoothstep easing.
                subframe = TimePoint(time_point.step_index, interpolation_fraction=eased_progress)
                timeline.append(TimedFrame(subframe, interpolation_seconds / subframe_count))
            seconds -= interpolation_seconds
        timeline.append(TimedFrame(time_point, seconds))
    return timeline


def parse_step(step: object, step_count: int) -> TimePoint:
    """Convert `step`, which is "data" or a possibly negative step index, to a time point."""
    if isinstance(step, str) and step == "data":
        return BEFORE_START
    if not validation.is_integer(step) or step not in range(-step_count, step_count):
        raise ValueError(
            f"step must be 'data' or an integer from 0 to {step_count - 1}, got {step!r}"
        )
    return TimePoint(range(step_count)[step])  # type: ignore[call-overload]
