"""Diagnosis of a student's loop, limited to what the recorded history demonstrates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...log import log_warning
from ...words import MessageFormatter, join_sentences
from ..finding import Finding, MatchStatus
from ..labels import find_nan_means
from ..run import Run, RunSource, Step
from .bug_patterns import NO_BUG
from .cause_search import LOOKAHEAD_STEPS, find_bug_pattern
from .interpretations import ParsedHistory
from .record import HistoryInterpretation, RecordedStep
from .recording_faults import detect_overwritten_points, detect_size_fault
from .replay import ReplayResult, replay_history
from .step_checker import StepChecker

RENUMBERING_WARNING = (
    "The cluster order changes within history, so each cluster keeps its initial index."
)
# A run with a finding in `UNCONVERGED_TEMPLATE_KEYS` is never reported as converged.
UNCONVERGED_TEMPLATE_KEYS = (
    "finding_uncopied",
    "finding_still",
    "finding_empty",
    "finding_member_count",
    "finding_mean_per_point",
    "finding_overwritten",
)
# Convergence is detected over the last `CONVERGENCE_WINDOW_STEPS` steps (two iterations).
CONVERGENCE_WINDOW_STEPS = 4


def build_diagnosed_run(replay_result: ReplayResult, parsed_history: ParsedHistory) -> Run:
    """Build the Run for `replay_result`, and log its diagnosis as a warning."""
    steps = _trim_converged_steps(replay_result.steps)
    step_findings = []
    for step_index, step in enumerate(steps):
        # A step that was replayed with a bug pattern may match the pattern but not k-means.
        needs_check = step.match_status is MatchStatus.DIFFERENT or replay_result.bug_pattern.name
        if needs_check and (step_finding := replay_result.checker.check_step(steps, step_index)):
            step_findings.append(step_finding)
            steps[step_index] = replace(step, match_status=MatchStatus.DIFFERENT)
    early_stop_finding = _detect_early_stop(steps, replay_result)
    first_finding = _select_first_finding(
        replay_result, steps, step_findings, has_aliased_entries=parsed_history.has_aliased_entries
    )
    trimmed_result = replace(replay_result, steps=steps)
    if step_findings and not replay_result.bug_pattern.name:
        first_finding = detect_overwritten_points(trimmed_result) or first_finding
    # A size fault causes the mismatches of its iteration, so only an earlier one takes precedence.
    size_finding = detect_size_fault(trimmed_result, parsed_history)
    if size_finding and not (step_findings and step_findings[0].step < size_finding.step):
        first_finding = size_finding
    finding = first_finding or early_stop_finding

    is_converged = (
        steps[-1].match_status is not MatchStatus.DIFFERENT
        and not early_stop_finding
        and not (finding and finding.template_key in UNCONVERGED_TEMPLATE_KEYS)
    )
    run = Run(
        source=RunSource.HISTORY,
        table=parsed_history.table,
        steps=tuple(steps),
        converged=is_converged,
        init="recorded",
        finding=finding,
    )
    if finding:
        iteration = run.steps[finding.step].iteration
        diagnosis = finding.format_message(run.points, iteration, MessageFormatter())
    else:
        diagnosis = "Every step matches k-means."
        if len(steps) < len(replay_result.steps):
            diagnosis += (
                f" The loop converges in iteration {run.iterations}, "
                "so later entries of history are omitted."
            )
    renumbering_warning = RENUMBERING_WARNING if replay_result.renumbered_phases else ""
    log_warning(join_sentences(diagnosis, _describe_gaps(replay_result), renumbering_warning))
    return run


def _describe_gaps(replay_result: ReplayResult) -> str:
    """Describe the iterations that were inferred, or return "" if there are none."""
    gap_count = replay_result.interpretation.gap_iteration_count
    if not gap_count:
        return ""
    record = replay_result.interpretation.record
    first_index = next(index for index, step in enumerate(record) if step.is_in_gap)
    first_step = replay_result.steps[replay_result.get_step_index(first_index)]
    subject = "1 iteration was" if gap_count == 1 else f"{gap_count} iterations were"
    return (
        f"{subject} not recorded in history, and the missing steps are inferred. If the loop "
        f"records every iteration, check the {first_step.phase} step of iteration "
        f"{first_step.iteration}."
    )


def diagnose_custom_steps(run: Run) -> Finding | None:
    """Return a Finding for the first step of `run` that differs from k-means, or None."""
    steps = run.steps
    checker = StepChecker(run.problem.points, [step.means for step in steps])
    findings = (checker.check_step(steps, step_index) for step_index in range(len(steps)))
    first_finding = next(filter(None, findings), None)
    if first_finding is None:
        return None
    record = [RecordedStep("start", means=steps[0].means)]
    if run.starts_with_labels:
        record = [RecordedStep("start"), RecordedStep("assign", labels=steps[0].labels)]
    for step in steps[1 : first_finding.step + LOOKAHEAD_STEPS + 1]:
        if step.phase == "assign":
            record.append(RecordedStep("assign", labels=step.labels))
        else:
            record.append(RecordedStep("update", means=step.means))
    replay_result = replay_history(HistoryInterpretation(record, run.k), checker)
    bug_pattern = find_bug_pattern(replay_result) if replay_result.mismatch_indices else NO_BUG
    # With a custom cost, the difference is deliberate, so the message suggests no correction.
    return first_finding._replace(
        cause=bug_pattern.name, hint_key=None if run.has_custom_cost else bug_pattern.hint_key
    )


def _select_first_finding(
    replay_result: ReplayResult,
    steps: list[Step],
    step_findings: list[Finding],
    has_aliased_entries: bool,
) -> Finding | None:
    """Return the earliest finding with its cause, or a finding about a faulty recording."""
    candidates = [*step_findings[:1], *_iter_missing_mean_findings(replay_result, steps)]
    first_finding = min(candidates, key=lambda finding: finding.step, default=None)
    has_moving_means = not _has_constant_means(steps)
    last_index = len(steps) - 1

    # Aliased entries all hold the final state, so they are constant or fail in iteration 1.
    if has_aliased_entries and (
        not has_moving_means or (first_finding and steps[first_finding.step].iteration == 1)
    ):
        return Finding("finding_uncopied", last_index)
    if first_finding is None:
        # Without initial means, a loop that converges after one update also has constant means.
        has_initial_means = replay_result.interpretation.has_initial_means
        if has_moving_means or (not has_initial_means and steps[-1].iteration > 1):
            return None
        return Finding("finding_still", last_index)
    if first_finding.template_key not in ("finding_mean", "finding_labels"):
        return first_finding
    bug_name = replay_result.bug_pattern.name
    if not bug_name and steps[first_finding.step - 1].match_status is MatchStatus.INFERRED:
        return first_finding._replace(template_key=f"{first_finding.template_key}_unsure")
    return first_finding._replace(cause=bug_name, hint_key=replay_result.bug_pattern.hint_key)


def _iter_missing_mean_findings(
    replay_result: ReplayResult, steps: list[Step]
) -> Iterator[Finding]:
    """Yield a finding for each recorded update that omits a mean or sets it to NaN."""
    for step_index, step in enumerate(steps):
        if step.phase != "update":
            continue
        recorded_means = replay_result.get_recorded_step(step_index).means
        nan_indices = np.flatnonzero(find_nan_means(step.means))
        if recorded_means is None or not nan_indices.size:
            continue
        cluster_index = nan_indices[0]
        is_dropped = len(recorded_means) < len(step.means)
        previous_mean = steps[step_index - 1].means[cluster_index]
        yield Finding(
            template_key="finding_dropped" if is_dropped else "finding_empty",
            step=step_index,
            template_values={"cluster": cluster_index},
            connector=np.array([previous_mean, step.means[cluster_index]]),
        )


def _detect_early_stop(steps: list[Step], replay_result: ReplayResult) -> Finding | None:
    """Return a finding if another update and assign would change the last labels or means."""
    checker = replay_result.checker
    record = replay_result.interpretation.record
    last_index = len(steps) - 1
    last_step = steps[last_index]
    labels = last_step.labels
    assert labels is not None
    means = last_step.means
    iteration = last_step.iteration
    if last_step.phase == "assign":
        averages = checker.compute_averages(labels, len(means))
        means = np.where(np.isnan(averages), means, averages)
        if not record[1].is_recorded:
            iteration -= 1  # A loop that updates first has one assign step before iteration 1.
    if finding := checker.check_labels("finding_early", last_index, labels, means):
        return finding._replace(
            template_values={"iteration": iteration}, hint_key="hint_stop_condition"
        )

    ends_after_recorded_means = (
        last_step.phase == "assign" and replay_result.get_recorded_step(last_index - 1).is_recorded
    )
    incorrect_indices = checker.find_incorrect_means(means, last_step.means)
    if not ends_after_recorded_means or not incorrect_indices:
        return None
    cluster_index = incorrect_indices[0]
    return Finding(
        template_key="finding_final_update",
        step=last_index,
        template_values={"cluster": cluster_index},
        connector=np.array([last_step.means[cluster_index], means[cluster_index]]),
    )


def _trim_converged_steps(steps: list[Step]) -> list[Step]:
    """Return a copy of `steps` with at most one trailing iteration that changes nothing."""
    steps = list(steps)
    while len(steps) > CONVERGENCE_WINDOW_STEPS:
        window = steps[-CONVERGENCE_WINDOW_STEPS:]
        if not _has_constant_means(window):
            break
        if any(step.switched != 0 for step in window if step.phase == "assign"):
            break
        del steps[-2:]
    return steps


def _has_constant_means(steps: list[Step]) -> bool:
    return all(np.array_equal(step.means, steps[0].means, equal_nan=True) for step in steps)
