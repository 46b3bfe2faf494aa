"""Inference of the iterations that a loop executed, but that its history does not contain."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

from ...algorithm import Assign, Floats, Labels
from ..finding import MatchStatus
from .bug_patterns import NO_BUG, BugPattern
from .record import HistoryInterpretation, Phase, RecordedStep, get_next_phase
from .replay import ReplayResult, ReplayState, create_initial_state, replay_step
from .step_checker import StepChecker

MAX_GAP_ITERATIONS = 100
# A loop with a bug need not converge, so its search has a smaller limit.
MAX_BUGGY_GAP_ITERATIONS = 10
# Rounding of the recorded means may increase their cost by a factor of `1 + COST_TOLERANCE`.
COST_TOLERANCE = 0.01


def fill_gaps(result: ReplayResult, bug_pattern: BugPattern = NO_BUG) -> HistoryInterpretation:
    """Insert iterations wherever that makes a recorded step match the loop with `bug_pattern`.

    `result` is a replay without gaps or bug pattern. No gap precedes its checkpoint, and the record
    is unchanged from the first mismatch that no number of iterations explains.
    """
    interpretation = result.interpretation
    checker = result.checker
    record = interpretation.record
    state, start_index = result.checkpoint
    if bug_pattern is not NO_BUG:
        state, start_index = create_initial_state(interpretation, checker), 1
    filled_record = record[:start_index]
    latest_gap_lengths = [0, 0]  # An entry has up to two recorded steps.
    while start_index < len(record):
        # A segment ends with a recorded step, which may follow one step that was not recorded.
        stop_index = start_index + (1 if record[start_index].is_recorded else 2)
        segment = record[start_index:stop_index]
        gap: list[RecordedStep] = []
        next_state = _replay_segment(state, segment, checker, bug_pattern)
        if next_state is None and stop_index > result.checkpoint.record_index:
            gap, next_state = _find_gap(state, segment, checker, bug_pattern)
        if next_state is None:
            return interpretation._replace(record=[*filled_record, *record[start_index:]])
        filled_record += [*gap, *segment]
        latest_gap_lengths = [latest_gap_lengths[-1], len(gap)]
        state = next_state
        start_index = stop_index

    if bug_pattern is NO_BUG:
        has_one_step_per_entry = not record[-2].is_recorded
        max_step_count = (
            latest_gap_lengths[-1] if has_one_step_per_entry else max(latest_gap_lengths)
        )
        filled_record += _find_final_gap(state, record[-1].phase, checker, max_step_count)
    return interpretation._replace(record=filled_record)


def _replay_segment(
    state: ReplayState,
    segment: Sequence[RecordedStep],
    checker: StepChecker,
    bug_pattern: BugPattern,
) -> ReplayState | None:
    """Return the state after `segment`, or None if one of its steps differs."""
    for index in range(len(segment)):
        state, status = replay_step(state, segment, index, checker, bug_pattern)
        if status is MatchStatus.DIFFERENT:
            return None
    return state


def _find_gap(
    state: ReplayState,
    segment: Sequence[RecordedStep],
    checker: StepChecker,
    bug_pattern: BugPattern,
) -> tuple[list[RecordedStep], ReplayState | None]:
    """Return the fewest iterations after which `segment` matches, and the state after `segment`."""
    max_iterations = MAX_BUGGY_GAP_ITERATIONS
    min_cost = 0.0
    if bug_pattern is NO_BUG:
        # Lloyd's algorithm never increases the cost, so it cannot return to a higher one.
        max_iterations = MAX_GAP_ITERATIONS
        min_cost = _compute_recorded_cost(segment[-1], checker, state.k) / (1 + COST_TOLERANCE)
    for assign in _list_tie_rules(state, segment[0].phase, checker):
        gap = []
        gap_steps = _iter_gap_steps(state, segment[0].phase, checker, assign, bug_pattern)
        for step, gap_state in islice(gap_steps, 2 * max_iterations):
            gap.append(step)
            if len(gap) % 2:
                continue
            if next_state := _replay_segment(gap_state, segment, checker, bug_pattern):
                return gap, next_state
            assert gap_state.labels is not None
            if checker.compute_cost(gap_state.labels, gap_state.means) < min_cost:
                break
    return [], None


def _find_final_gap(
    state: ReplayState, last_phase: Phase, checker: StepChecker, max_step_count: int
) -> list[RecordedStep]:
    """Return the steps up to convergence, if they are no more than `max_step_count`.

    A loop that records every fifth iteration may execute four more after its last entry.
    """
    if not max_step_count:
        return []
    gap_steps = _iter_gap_steps(state, get_next_phase(last_phase), checker)
    gap = [step for step, _ in islice(gap_steps, max_step_count + 2)]
    return gap if len(gap) <= max_step_count + 1 else []


def _iter_gap_steps(
    state: ReplayState,
    phase: Phase,
    checker: StepChecker,
    assign: Assign | None = None,
    bug_pattern: BugPattern = NO_BUG,
) -> Iterator[tuple[RecordedStep, ReplayState]]:
    """Yield each step from `phase` onward, with the state after it, until nothing changes."""
    has_moved = True
    while True:
        step = RecordedStep(phase, is_in_gap=True)
        if phase == "assign":
            if assign and not np.isnan(state.means).any():
                labels = assign(checker.points, state.means)
            else:
                labels = checker.assign_nearest_mean(state.means)
            is_unchanged = state.labels is not None and np.array_equal(labels, state.labels)
            if is_unchanged and (bug_pattern is NO_BUG or not has_moved):
                return
            step = step._replace(labels=labels)
        previous_means = state.means
        state, _ = replay_step(state, [step], 0, checker, bug_pattern)
        has_moved = not np.array_equal(state.means, previous_means, equal_nan=True)
        yield step, state
        phase = get_next_phase(phase)


def _compute_recorded_cost(step: RecordedStep, checker: StepChecker, k: int) -> float:
    """Return the lowest cost that the labels or the means of `step` can have."""
    if step.labels is not None:
        return checker.compute_cost(step.labels, checker.compute_averages(step.labels, k))
    assert step.means is not None
    return checker.compute_cost(checker.assign_nearest_mean(step.means), step.means)


def _list_tie_rules(state: ReplayState, phase: Phase, checker: StepChecker) -> list[Assign | None]:
    """List the assign functions to try in a gap, where None is that of `algorithm.py`.

    Correct implementations differ only at ties, which occur mostly while the means are data points.
    """
    if phase != "assign" or not checker.has_ties(state.means):
        return [None]
    return [
        None,
        _assign_by_euclidean_distance,
        _assign_by_dot_product_distance,
        _assign_ties_to_last,
    ]


def _assign_by_euclidean_distance(points: Floats, means: Floats) -> Labels:
    return cdist(points, means).argmin(axis=1)


def _assign_by_dot_product_distance(points: Floats, means: Floats) -> Labels:
    point_norms = np.sum(points**2, axis=1, keepdims=True)
    return np.argmin(point_norms - 2 * points @ means.T + np.sum(means**2, axis=1), axis=1)


def _assign_ties_to_last(points: Floats, means: Floats) -> Labels:
    return len(means) - 1 - cdist(points, means[::-1]).argmin(axis=1)
