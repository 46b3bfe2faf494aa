"""Replay of an interpreted history, which compares each recorded step with a computed step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...algorithm import Floats, Labels
from ..finding import MatchStatus
from ..label_sources import StoredLabels
from ..labels import compute_contingency_table
from ..problem import Problem
from ..run import Step
from .bug_patterns import NO_BUG, AssignInput, BugPattern, UpdateInput
from .record import HistoryInterpretation, Phase, RecordedStep
from .reseeding import infer_reseeded_means
from .step_checker import StepChecker
from .tie_breaking import infer_tie_breaks


@dataclass(frozen=True, kw_only=True)
class ReplayState:
    """The variables of a replayed loop after one half step.

    Clusters are renumbered if that makes a recorded step match, so each cluster keeps its initial
    index in `labels` and `means`.

    Attributes
    ----------
    initial_means, means : K × D arrays, in which NaN marks an unknown mean.
    labels : The N labels of the latest assign step, or None before the first.
    cluster_mapping : The initial index of each cluster index in the record.
    renumbered_phases : The phases in which `cluster_mapping` changed.
    cumulative_sums, cumulative_sizes : The totals of the clusters over all updates so far.
    """

    initial_means: Floats
    means: Floats
    labels: Labels | None = None
    cluster_mapping: Labels
    renumbered_phases: frozenset[Phase] = frozenset()
    cumulative_sums: Floats
    cumulative_sizes: Labels

    @property
    def k(self) -> int:
        return len(self.means)


class ReplayCheckpoint(NamedTuple):
    """The `state` before the step at `record_index`, from which a replay can resume."""

    state: ReplayState
    record_index: int


class ReplayRank(NamedTuple):
    """The plausibility of an interpretation. The greatest rank is the most plausible."""

    leading_match_count: float  # The count of matches before the first mismatch, or infinity.
    negative_array_count: int  # An interpretation that finds duplicated arrays has fewer.
    negative_mismatch_rate: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ReplayResult:
    """The replay of `interpretation` with `bug_pattern` applied in every step.

    `statuses` and `mismatch_indices` refer to the record. Without initial means, `steps` omits the
    first assign step, so `get_step_index` converts an index. `checkpoint` precedes the step before
    the first mismatch.
    """

    interpretation: HistoryInterpretation
    checker: StepChecker
    bug_pattern: BugPattern
    steps: list[Step]
    statuses: list[MatchStatus]
    renumbered_phases: frozenset[Phase]
    checkpoint: ReplayCheckpoint

    @property
    def mismatch_indices(self) -> list[int]:
        return [i for i, status in enumerate(self.statuses) if status is MatchStatus.DIFFERENT]

    @property
    def rank(self) -> ReplayRank:
        mismatch_indices = self.mismatch_indices
        leading_match_count = np.inf
        if mismatch_indices:
            leading_match_count = self.statuses[: mismatch_indices[0]].count(MatchStatus.MATCH)
        array_count = sum(step.is_recorded for step in self.interpretation.record)
        checked_count = sum(status is not MatchStatus.INFERRED for status in self.statuses[1:])
        return ReplayRank(
            leading_match_count=leading_match_count,
            negative_array_count=-array_count,
            negative_mismatch_rate=-len(mismatch_indices) / (checked_count or 1),
        )

    def get_step_index(self, record_index: int) -> int:
        """Return the index in `steps` of the step at `record_index`."""
        return record_index - (not self.interpretation.has_initial_means)

    def get_recorded_step(self, step_index: int) -> RecordedStep:
        """Return the entry of the record from which `steps[step_index]` was replayed."""
        return self.interpretation.record[step_index + (not self.interpretation.has_initial_means)]


def replay_history(
    interpretation: HistoryInterpretation, checker: StepChecker, bug_pattern: BugPattern = NO_BUG
) -> ReplayResult:
    """Replay all steps of `interpretation`, applying `bug_pattern` in each."""
    problem = Problem(checker.points, checker.step_functions)
    record = interpretation.record
    state = create_initial_state(interpretation, checker)
    steps = [Step(iteration=0, phase="start", problem=problem, local_means=state.means)]
    statuses = [MatchStatus.MATCH]
    checkpoint = ReplayCheckpoint(state, record_index=1)
    has_mismatch = False
    for record_index in range(1, len(record)):
        previous_state = state
        state, status = replay_step(state, record, record_index, checker, bug_pattern)
        has_mismatch |= status is MatchStatus.DIFFERENT
        if not has_mismatch:
            checkpoint = ReplayCheckpoint(previous_state, record_index)
        assert state.labels is not None
        step = replace(
            steps[-1],
            phase=record[record_index].phase,
            local_means=state.means,
            switched=None,
            match_status=status,
        )
        if step.phase == "assign":
            switched_count = None
            if previous_state.labels is not None:
                switched_count = int(np.count_nonzero(state.labels != previous_state.labels))
            step = replace(
                step,
                iteration=step.iteration + 1,
                label_source=StoredLabels(state.labels),
                switched=switched_count,
            )
        steps.append(step)
        statuses.append(status)

    if not interpretation.has_initial_means:  # The first labels then define the start step.
        steps[:2] = [replace(steps[2], iteration=0, phase="start", match_status=None)]
    return ReplayResult(
        interpretation=interpretation,
        checker=checker,
        bug_pattern=bug_pattern,
        steps=steps,
        statuses=statuses,
        renumbered_phases=state.renumbered_phases,
        checkpoint=checkpoint,
    )


def create_initial_state(
    interpretation: HistoryInterpretation, checker: StepChecker
) -> ReplayState:
    shape = interpretation.k, checker.points.shape[1]
    means = interpretation.record[0].means
    if means is None:
        means = np.full(shape, np.nan)
    return ReplayState(
        initial_means=means,
        means=means,
        cluster_mapping=np.arange(interpretation.k),
        cumulative_sums=np.zeros(shape),
        cumulative_sizes=np.zeros((interpretation.k, 1), np.intp),
    )


def replay_step(
    state: ReplayState,
    record: Sequence[RecordedStep],
    record_index: int,
    checker: StepChecker,
    bug_pattern: BugPattern = NO_BUG,
) -> tuple[ReplayState, MatchStatus]:
    """Return the state after `record[record_index]`, and whether `bug_pattern` reproduces it.

    A step that was not recorded is computed. No argument is modified.
    """
    step = record[record_index]
    if step.phase == "update":
        return _replay_update(state, step, checker, bug_pattern)
    if step.is_in_gap:
        return replace(state, labels=step.labels), MatchStatus.INFERRED
    if bug_pattern.assign:
        expected_labels = bug_pattern.assign(AssignInput(checker.points, state.means, state.labels))
    else:
        expected_labels = checker.assign_nearest_mean(state.means)
    if step.labels is not None:
        return _compare_labels(state, step.labels, expected_labels, checker, bug_pattern)

    next_means = record[record_index + 1].means
    if bug_pattern is NO_BUG and next_means is not None:
        averages = checker.compute_averages(expected_labels, state.k)
        next_means = _reorder_means(next_means, _match_means(next_means, averages), state.k)
        expected_labels = infer_tie_breaks(checker, expected_labels, state.means, next_means)
    return replace(state, labels=expected_labels), MatchStatus.INFERRED


def _compare_labels(
    state: ReplayState,
    recorded_labels: Labels,
    expected_labels: Labels,
    checker: StepChecker,
    bug_pattern: BugPattern,
) -> tuple[ReplayState, MatchStatus]:
    def is_expected(labels: Labels) -> bool:
        if bug_pattern.assign:
            return np.array_equal(labels, expected_labels)
        return not checker.find_mislabeled_rows(labels, state.means, expected_labels).size

    # A dict of clusters keeps its original keys after a cluster is dropped.
    is_in_range = recorded_labels.max() < len(state.cluster_mapping)
    labels = state.cluster_mapping[recorded_labels] if is_in_range else recorded_labels
    next_state = replace(state, labels=labels)
    if np.isnan(state.means).all():  # The labels cannot be verified without any known mean.
        return next_state, MatchStatus.INFERRED
    if is_expected(labels):
        return next_state, MatchStatus.MATCH

    # Find the renumbering with maximum agreement by the Hungarian algorithm.
    overlap_counts = compute_contingency_table(recorded_labels, expected_labels, state.k, state.k)
    _, cluster_mapping = linear_sum_assignment(overlap_counts[:-1, :-1], maximize=True)
    if is_expected(cluster_mapping[recorded_labels]):
        renumbered_state = replace(
            state,
            labels=cluster_mapping[recorded_labels],
            cluster_mapping=cluster_mapping,
            renumbered_phases=state.renumbered_phases | {"assign"},
        )
        return renumbered_state, MatchStatus.MATCH

    if state.labels is not None and not bug_pattern.assign:
        means = infer_reseeded_means(checker, state.labels, labels, state.means)
        if means is not None:
            return replace(next_state, means=means), MatchStatus.MATCH
    return next_state, MatchStatus.DIFFERENT


def _replay_update(
    state: ReplayState, step: RecordedStep, checker: StepChecker, bug_pattern: BugPattern
) -> tuple[ReplayState, MatchStatus]:
    labels = state.labels
    assert labels is not None
    averages = checker.compute_averages(labels, state.k)
    sizes = np.bincount(labels, minlength=state.k)[:, None]
    sums = averages * sizes
    state = replace(
        state,
        cumulative_sums=state.cumulative_sums + np.where(sizes > 0, sums, 0),
        cumulative_sizes=state.cumulative_sizes + sizes,
    )
    expected_means = averages
    if bug_pattern.update:
        update_input = UpdateInput(
            points=checker.points,
            labels=labels,
            initial_means=state.initial_means,
            means=state.means,
            recorded_means=np.full_like(averages, np.nan) if step.means is None else step.means,
            averages=averages,
            sizes=sizes,
            sums=sums,
            cumulative_sums=state.cumulative_sums,
            cumulative_sizes=state.cumulative_sizes,
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            expected_means = bug_pattern.update(update_input)
    if step.is_in_gap:  # Most loops keep the mean of an empty cluster.
        expected_means = np.where(sizes > 0, expected_means, state.means)
    if step.means is None:
        return replace(state, means=expected_means), MatchStatus.INFERRED
    return _compare_means(state, step.means, expected_means, sizes, checker)


def _compare_means(
    state: ReplayState,
    recorded_means: Floats,
    expected_means: Floats,
    sizes: Labels,
    checker: StepChecker,
) -> tuple[ReplayState, MatchStatus]:
    def is_expected(cluster_mapping: Labels) -> bool:
        actual_means = _reorder_means(recorded_means, cluster_mapping, state.k)
        return not checker.find_incorrect_means(expected_means, actual_means)

    cluster_mapping = state.cluster_mapping
    renumbered_phases = state.renumbered_phases
    if len(recorded_means) != len(cluster_mapping):
        # Assume that the loop dropped its empty clusters, if the number of means agrees.
        nonempty_indices = [index for index in cluster_mapping if sizes[index]]
        if len(nonempty_indices) == len(recorded_means):
            cluster_mapping = np.array(nonempty_indices)
        else:
            cluster_mapping = np.arange(len(recorded_means))
    is_match = is_expected(cluster_mapping)
    if not is_match and not np.isnan(recorded_means).any():
        nearest_mapping = _match_means(recorded_means, expected_means)
        if is_expected(nearest_mapping):
            cluster_mapping = nearest_mapping
            renumbered_phases |= {"update"}
            is_match = True
    next_state = replace(
        state,
        means=_reorder_means(recorded_means, cluster_mapping, state.k),
        cluster_mapping=cluster_mapping,
        renumbered_phases=renumbered_phases,
    )
    if np.isnan(expected_means).all():
        return next_state, MatchStatus.INFERRED
    return next_state, MatchStatus.MATCH if is_match else MatchStatus.DIFFERENT


def _reorder_means(recorded_means: Floats, cluster_mapping: Labels, k: int) -> Floats:
    """Return `recorded_means` in the initial order of the `k` clusters, with NaN if dropped."""
    means = np.full((k, recorded_means.shape[1]), np.nan)
    means[cluster_mapping] = recorded_means
    return means


def _match_means(recorded_means: Floats, expected_means: Floats) -> Labels:
    """Map each of `recorded_means` to an index of `expected_means` by the Hungarian algorithm.

    The matching minimizes the total squared distance, and uses NaN means last.
    """
    squared_distances = cdist(recorded_means, expected_means, "sqeuclidean")
    nan_penalty = 1 + 2 * np.nansum(squared_distances)
    return linear_sum_assignment(np.nan_to_num(squared_distances, nan=nan_penalty))[1]
