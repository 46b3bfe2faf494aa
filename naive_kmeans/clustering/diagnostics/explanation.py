"""Selection of the interpretation, gaps and bug pattern that explain a history best."""

from collections.abc import Sequence

from ..finding import MatchStatus
from .bug_patterns import iter_bug_patterns
from .cause_search import replay_with_cause
from .gaps import fill_gaps
from .replay import ReplayResult, replay_history

# Gaps are combined with each bug pattern only up to `MAX_POINTS_FOR_BUGGY_GAPS` points.
MAX_POINTS_FOR_BUGGY_GAPS = 20_000


def select_explanation(
    results: Sequence[ReplayResult], should_fill_gaps: bool
) -> tuple[ReplayResult, ReplayResult]:
    """Return one of `results`, which has no gaps or bug pattern, and the replay that explains it.

    The explanations, from the most to the least preferred, are: k-means with gaps, a bug pattern,
    an update bug with gaps, and an unknown bug after any gaps.
    """
    best_rank = max(result.rank for result in results)
    best_results = [result for result in results if result.rank == best_rank]
    filled_by_result = {}
    if should_fill_gaps and best_results[0].mismatch_indices:
        filled_by_result = {result: _replay_with_gaps(result) for result in results}
    matching_pairs = [pair for pair in filled_by_result.items() if not pair[1].mismatch_indices]
    if matching_pairs:
        return min(matching_pairs, key=lambda pair: _count_inner_gap_steps(pair[1]))

    for result in best_results:
        explained_result = replay_with_cause(result)
        if explained_result.bug_pattern.name:
            return result, explained_result
    if not filled_by_result:
        return best_results[0], best_results[0]
    for result in results:
        if result.rank.leading_match_count < best_rank.leading_match_count:
            continue
        if buggy_result := _replay_update_bug_with_gaps(result):
            return result, buggy_result

    result, filled_result = max(filled_by_result.items(), key=lambda pair: pair[1].rank)
    if filled_result.rank.leading_match_count > best_rank.leading_match_count:
        return result, filled_result
    return best_results[0], best_results[0]


def _replay_with_gaps(result: ReplayResult) -> ReplayResult:
    interpretation = fill_gaps(result)
    if len(interpretation.record) == len(result.interpretation.record):
        return result
    return replay_history(interpretation, result.checker)


def _count_inner_gap_steps(result: ReplayResult) -> int:
    """Count the inferred steps of gaps that precede the last recorded step of `result`."""
    record = result.interpretation.record
    last_index = max(index for index, step in enumerate(record) if step.is_recorded)
    return sum(step.is_in_gap for step in record[:last_index])


def _replay_update_bug_with_gaps(result: ReplayResult) -> ReplayResult | None:
    """Return the replay with gaps in which one update bug reproduces every step, if there is one.

    An assign bug is not tried, because labels can match after a gap by coincidence.
    """
    checker = result.checker
    if len(checker.points) > MAX_POINTS_FOR_BUGGY_GAPS:
        return None
    result_by_name = {}
    for pattern in iter_bug_patterns(column_count=checker.points.shape[1]):
        if not pattern.update:
            continue
        interpretation = fill_gaps(result, pattern)
        if not interpretation.gap_iteration_count:
            continue
        buggy_result = replay_history(interpretation, checker, pattern)
        if not buggy_result.mismatch_indices and _has_incorrect_recorded_update(buggy_result):
            result_by_name[pattern.name] = buggy_result
    return next(iter(result_by_name.values())) if len(result_by_name) == 1 else None


def _has_incorrect_recorded_update(result: ReplayResult) -> bool:
    """Return whether recorded means match the bug pattern of `result`, but not k-means."""
    return any(
        step.phase == "update"
        and step.match_status is MatchStatus.MATCH
        and result.checker.check_step(result.steps, step_index)
        for step_index, step in enumerate(result.steps)
    )
