"""The chronological form of a history, on which the replay operates."""

from typing import Literal, NamedTuple

from ...algorithm import Floats, Labels

Phase = Literal["start", "assign", "update"]


class RecordedStep(NamedTuple):
    """One half step of a student's loop.

    An assign step has N `labels`, and the start and an update step have K × D `means`. The array
    is None if the history does not contain it. `is_in_gap` marks a step of an iteration that is
    missing from the history, whose `labels` were inferred.
    """

    phase: Phase
    labels: Labels | None = None
    means: Floats | None = None
    is_in_gap: bool = False

    @property
    def is_recorded(self) -> bool:
        return not self.is_in_gap and (self.labels is not None or self.means is not None)


class HistoryInterpretation(NamedTuple):
    """A history as the start followed by alternating assign and update steps, with `k` clusters."""

    record: list[RecordedStep]
    k: int

    @property
    def has_initial_means(self) -> bool:
        return self.record[0].is_recorded

    @property
    def gap_iteration_count(self) -> int:
        return sum(step.is_in_gap and step.phase == "update" for step in self.record)

    def has_recorded_phase(self, phase: Phase) -> bool:
        return any(step.phase == phase and step.is_recorded for step in self.record)


def get_next_phase(phase: Phase) -> Phase:
    return "update" if phase == "assign" else "assign"
