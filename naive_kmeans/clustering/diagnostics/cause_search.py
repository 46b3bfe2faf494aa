"""The search for the bug pattern that reproduces the incorrect steps of a replay."""

from collections.abc import Container

import numpy as np

from ..finding import MatchStatus
from .bug_patterns import FARTHEST_MEAN_BUG, NO_BUG, BugPattern, iter_bug_patterns
from .replay import ReplayResult, ReplayState, create_initial_state, replay_history, replay_step

# A bug pattern must also reproduce `LOOKAHEAD_STEPS` steps after the first mismatch.
LOOKAHEAD_STEPS = 10
# Without recorded means, too many bug patterns could explain fewer than
# `MIN_MISLABELED_POINTS` mislabeled points.
MIN_MISLABELED_POINTS = 5
# An assign bug must explain at least `MIN_EXPLAINED_LABELS` incorrect labels, because some other
# metric often reproduces one or two.
MIN_EXPLAINED_LABELS = 3
# A bug pattern may renumber clusters only if the record has at least `MIN_STEPS_FOR_RENUMBERING`
# steps (the start and three iterations).
MIN_STEPS_FOR_RENUMBERING = 7
# A correct loop that renumbers its clusters can have fewer than `MIN_CONSECUTIVE_SWAPS` swaps
# by coincidence.
MIN_CONSECUTIVE_SWAPS = 3


def replay_with_cause(result: ReplayResult) -> ReplayResult:
    """Replay with the bug pattern that explains `result`, or return `result` if none does."""
    interpretation = result.interpretation
    if result.mismatch_indices:
        bug_pattern = find_bug_pattern(result)
        if bug_pattern is NO_BUG:
            return result
        return replay_history(interpretation, result.checker, bug_pattern)

    # Two means that swap in every iteration indicate assignment to the farthest mean.
    farthest_result = replay_history(interpretation, result.checker, FARTHEST_MEAN_BUG)
    recorded_phase = "assign" if interpretation.has_recorded_phase("assign") else "update"
    is_match = (
        not farthest_result.mismatch_indices
        and recorded_phase not in farthest_result.renumbered_phases
    )
    swap_count = result.steps[-1].iteration - (not interpretation.has_initial_means)
    return farthest_result if is_match and swap_count >= MIN_CONSECUTIVE_SWAPS else result


def find_bug_pattern(result: ReplayResult) -> BugPattern:
    """Return the unique bug pattern that reproduces the first mismatch, or else `NO_BUG`.

    A pattern that fits when applied to every step takes precedence over an intermittent one.
    """
    record = result.interpretation.record
    mismatch_index = result.mismatch_indices[0]
    has_only_labels = not result.interpretation.has_recorded_phase("update")
    if has_only_labels:
        finding = result.checker.check_step(result.steps, result.get_step_index(mismatch_index))
        if finding is None or finding.rows is None or len(finding.rows) < MIN_MISLABELED_POINTS:
            return NO_BUG

    candidates = list(iter_bug_patterns(column_count=result.checker.points.shape[1]))
    if record[mismatch_index - 1].is_recorded:
        # The previous step was recorded, so the bug is in the phase of the first mismatch.
        mismatch_phase = record[mismatch_index].phase
        candidates = [pattern for pattern in candidates if pattern.phase == mismatch_phase]
    initial_state = create_initial_state(result.interpretation, result.checker)
    patterns = [
        pattern
        for pattern in candidates
        if _is_reproduced(result, pattern, initial_state, 1, bug_indices=range(len(record)))
    ]
    if not patterns and not has_only_labels:
        patterns = _find_intermittent_patterns(result, candidates)
    patterns = [pattern for pattern in patterns if _has_evidence(result, pattern)]
    bug_names = {pattern.name for pattern in patterns}
    if has_only_labels and bug_names & {"signed", "wrong-axis"}:
        return NO_BUG  # The "signed" and "wrong-axis" patterns produce identical labels.
    return patterns[0] if len(bug_names) == 1 else NO_BUG


def _has_evidence(result: ReplayResult, pattern: BugPattern) -> bool:
    """Return whether a loop without `pattern` is unlikely to produce the record of `result`."""
    if not pattern.assign:
        return True  # Coordinates do not match by coincidence.
    steps = replay_history(result.interpretation, result.checker, pattern).steps
    assign_indices = [index for index, step in enumerate(steps) if step.phase == "assign"]
    if pattern.name == "stale-labels":
        # Any loop repeats its labels at convergence, for example one with online updates. Labels
        # are stale only if they are those of the initial means, and never change.
        return result.interpretation.has_initial_means and not any(
            steps[index].switched for index in assign_indices
        )
    # Steps that start from the same means repeat the same evidence.
    index_by_means = {steps[index].means.tobytes(): index for index in assign_indices}
    findings = (result.checker.check_step(steps, index) for index in index_by_means.values())
    label_count = sum(
        len(finding.rows) for finding in findings if finding and finding.rows is not None
    )
    return label_count >= MIN_EXPLAINED_LABELS


def _find_intermittent_patterns(
    result: ReplayResult, candidates: list[BugPattern]
) -> list[BugPattern]:
    """Return the `candidates` that fit if they affect only the mismatches and the steps before."""
    mismatch_indices = result.mismatch_indices
    bug_indices = {*mismatch_indices, *(index - 1 for index in mismatch_indices)}
    initial_state = create_initial_state(result.interpretation, result.checker)
    # Labels match by coincidence more often than means, so an assign bug must fit from step 1.
    start_by_phase = {"assign": (initial_state, 1), "update": result.checkpoint}
    return [
        pattern
        for pattern in candidates
        if _is_reproduced(result, pattern, *start_by_phase[pattern.phase], bug_indices=bug_indices)
    ]


def _is_reproduced(
    result: ReplayResult,
    pattern: BugPattern,
    state: ReplayState,
    start_index: int,
    bug_indices: Container[int],
) -> bool:
    """Return whether `pattern` explains a mismatch of `result` and contradicts no step.

    The replay advances from `state` at `start_index`, up to `LOOKAHEAD_STEPS` after the first
    mismatch. It applies `pattern` before that mismatch and at `bug_indices`.
    """
    record = result.interpretation.record
    mismatch_indices = result.mismatch_indices
    mismatch_index = mismatch_indices[0]
    has_explained_mismatch = False
    for record_index in range(start_index, min(mismatch_index + LOOKAHEAD_STEPS + 1, len(record))):
        step = record[record_index]
        is_before_mismatch = record_index < mismatch_index
        is_same_phase = step.phase == record[mismatch_index].phase
        step_pattern = pattern if is_before_mismatch or record_index in bug_indices else NO_BUG
        state, status = replay_step(state, record, record_index, result.checker, step_pattern)
        if status is MatchStatus.DIFFERENT and (is_before_mismatch or is_same_phase):
            return False
        if status is MatchStatus.MATCH and is_same_phase and record_index in mismatch_indices:
            has_explained_mismatch = True
        if step.means is not None and np.isnan(state.means).any():
            break  # A loop's behavior after a NaN or dropped mean is unpredictable.
    # In a short history, renumbering the clusters can make labels match by coincidence.
    is_coincidental = (
        pattern.assign
        and state.renumbered_phases - result.renumbered_phases
        and len(record) < MIN_STEPS_FOR_RENUMBERING
    )
    return has_explained_mismatch and not is_coincidental
