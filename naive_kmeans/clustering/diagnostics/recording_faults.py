"""Bugs that appear in the shapes or the aliasing of a history, and not in one step's values."""

import numpy as np

from ...algorithm import Floats
from ..finding import Finding
from .interpretations import ParsedHistory
from .replay import ReplayResult
from .step_checker import MAX_TOLERANCE_FRACTION, StepChecker


def detect_size_fault(result: ReplayResult, parsed_history: ParsedHistory) -> Finding | None:
    """Return a finding if the last parsed entry has the wrong number of members or of means."""
    point_count = len(result.checker.points)
    for array in parsed_history.last_entry:
        if array.recorded_size is None:
            continue
        phase = "assign" if array.values.ndim == 1 else "update"
        step_indices = [index for index, step in enumerate(result.steps) if step.phase == phase]
        step_index = max(step_indices, default=len(result.steps) - 1)
        if phase == "assign":
            values = {"members": array.recorded_size, "points": point_count}
            return Finding("finding_member_count", step_index, values)
        values = {"means": array.recorded_size, "k": result.interpretation.k}
        return Finding("finding_mean_per_point", step_index, values)
    return None


def detect_overwritten_points(result: ReplayResult) -> Finding | None:
    """Return a finding if the loop's means shared memory with rows of the points.

    The last means then equal those rows exactly, which averages rarely do.
    """
    checker = result.checker
    recorded_means = [step.means for step in result.interpretation.record if step.means is not None]
    if len(recorded_means) < 2 or (rows := _find_rows(checker.points, recorded_means[-1])) is None:
        return None
    if all(_find_rows(checker.points, means) is not None for means in recorded_means):
        return None  # Some algorithms, such as k-medoids, always select data points.
    is_slice = len(rows) > 1 and np.all(np.diff(rows) == 1)
    if not is_slice and not _is_near_fixed_point(recorded_means[-1], checker):
        return None
    row_list = ", ".join(map(str, rows))
    return Finding("finding_overwritten", len(result.steps) - 1, {"rows": row_list})


def _find_rows(points: Floats, means: Floats) -> list[int] | None:
    """Return the index of an equal row of `points` for each of `means`, or else None."""
    rows = []
    for mean in means:
        candidates = np.flatnonzero(points[:, 0] == mean[0])
        matches = candidates[np.all(points[candidates] == mean, axis=1)]
        if not matches.size:
            return None
        rows.append(int(matches[0]))
    return rows


def _is_near_fixed_point(means: Floats, checker: StepChecker) -> bool:
    averages = checker.compute_averages(checker.assign_nearest_mean(means), len(means))
    tolerance = MAX_TOLERANCE_FRACTION * checker.points.std(axis=0)
    return bool(np.all(np.abs(averages - means) <= tolerance))
