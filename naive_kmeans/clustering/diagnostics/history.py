"""The `from_history` entry point, which replays a recorded loop and compares it with k-means."""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ... import defaults
from ...data.dataframes import convert_to_table
from ...data.points import ClassesInput, Points, has_transposed_shape
from ...public_api import wrap_public_function
from ..run import Run
from .diagnosis import build_diagnosed_run
from .entry_errors import EntryError, find_extra_column, format_extra_column_hint
from .entry_parser import RECORDING_HINT
from .explanation import select_explanation
from .interpretations import ParsedHistory
from .replay import ReplayResult, replay_history
from .step_checker import StepChecker


@wrap_public_function
def from_history(points: Points, history: Iterable[Any], *, classes: ClassesInput = None) -> Run:
    """Build a Run from the history of your own loop, and log whether each step matches k-means.

    Parameters
    ----------
    points : DataFrame, array or nested lists
        The N × D points that your loop clustered.
    history : list
        The initial means, followed by what `history.append(copy.deepcopy((labels, means)))`
        records after each iteration. Entries may also hold only the means or only the labels,
        in any common container type, and iterations may be omitted.
    classes : str or N values, optional
        The true classes, as for `kmeans`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> run = nk.from_history([0, 2, 10, 12], [[0, 2], [0, 8], [1, 11]])
    >>> run.converged, run.finding
    (True, None)
    """
    entries = list(history) if isinstance(history, Iterable) else []
    if not entries:
        raise ValueError(
            f"history must be a list with one entry per iteration, got {reprlib.repr(history)}. "
            f"Inside the loop, call {RECORDING_HINT}"
        )
    dtype_names = str(getattr(points, "dtypes", getattr(points, "dtype", "")))
    is_single_precision = "float32" in dtype_names.lower()
    history_by_result = {}
    for parsed_history in _parse_history_orientations(points, entries, classes):
        checker = StepChecker(
            parsed_history.table.points,
            parsed_history.means,
            is_single_precision=is_single_precision,
        )
        for interpretation in parsed_history.iter_interpretations():
            result = replay_history(interpretation, checker)
            if not result.mismatch_indices and not result.renumbered_phases:
                return build_diagnosed_run(result, parsed_history)
            history_by_result[result] = parsed_history
        _validate_mean_columns(parsed_history, checker, list(history_by_result))
    if not history_by_result:
        raise ValueError(
            "history must contain the initial state and at least 1 iteration, with the same K "
            "means throughout and labels in 0 to K − 1 or 1 to K, got a history of length "
            f"{len(entries)} with {parsed_history.describe_arrays()}. "
            f"Inside the loop, call {RECORDING_HINT}"
        )
    # Aliased entries all hold the final state, which would look like one long gap.
    is_aliased = any(parsed.has_aliased_entries for parsed in history_by_result.values())
    original_result, explained_result = select_explanation(
        list(history_by_result), should_fill_gaps=not is_aliased
    )
    return build_diagnosed_run(explained_result, history_by_result[original_result])


def _validate_mean_columns(
    parsed_history: ParsedHistory, checker: StepChecker, results: list[ReplayResult]
) -> None:
    """Raise ValueError if the means fit better than `results` without one of their columns.

    K × (D + 1) means have the shape of transposed means if K equals D.
    """
    means = parsed_history.means
    column_count = parsed_history.column_count
    if not means or any(array.shape[1] != column_count + 1 for array in means):
        return
    coordinate_columns = slice(1, None) if find_extra_column(means[-1]) == 0 else slice(-1)
    best_match_count = max((result.rank.leading_match_count for result in results), default=0)
    for interpretation in parsed_history.iter_interpretations(coordinate_columns):
        if replay_history(interpretation, checker).rank.leading_match_count > best_match_count:
            raise ValueError(
                f"history has means of shape {means[-1].shape}. "
                f"{format_extra_column_hint(means[-1])}"
            )


def _parse_history_orientations(
    points: Points, entries: list[Any], classes: ClassesInput
) -> Iterator[ParsedHistory]:
    """Yield the parsed history for each valid orientation of `points`, or raise ValueError.

    A wide array may be D × N, with one column per point, as in the Julia original.
    """
    orientations = [points]
    is_probably_transposed = False
    with suppress(ValueError):  # `convert_to_table` reports ragged rows with a clearer message.
        if not hasattr(points, "columns") and (array := np.asarray(points)).ndim == 2:
            row_count, column_count = array.shape
            is_probably_transposed = has_transposed_shape(row_count, column_count)
            if row_count <= column_count:
                is_too_wide = column_count > defaults.SIZE_LIMIT_BY_UNIT["columns"]
                orientations = [array.T] if is_too_wide else [array.T, array]
    errors = []
    for oriented_points in orientations:
        try:
            yield ParsedHistory(entries, convert_to_table(oriented_points, classes=classes))
        except ValueError as error:
            errors.append(error)
    if len(errors) == len(orientations):
        # The orientation in which more entries were valid is the intended one.
        errors = errors if is_probably_transposed else errors[::-1]
        raise max(
            errors, key=lambda error: error.entry_index if isinstance(error, EntryError) else -1
        )
