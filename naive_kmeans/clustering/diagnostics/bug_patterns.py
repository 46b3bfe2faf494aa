"""Common k-means bugs, each modeled as a replacement for the assign or the update function."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...algorithm import Floats, Labels
from ..fast_path import map_row_blocks
from .record import Phase

# The "column-ignored" pattern tests the first `MAX_CANDIDATE_COLUMNS` columns and the last column.
MAX_CANDIDATE_COLUMNS = 16


class AssignInput(NamedTuple):
    """The N × D `points`, the K × D `means` and the previous N labels, for an assign function."""

    points: Floats
    means: Floats
    previous_labels: Labels | None


class UpdateInput(NamedTuple):
    """The variables that are available to an update function.

    NaN marks a mean that is unknown, or the average of an empty cluster.

    Attributes
    ----------
    points : The N × D data points.
    labels : The N labels from the most recent assign step.
    initial_means : The K × D means before the first iteration.
    means : The K × D means before this update.
    recorded_means : The means that the student's update function returned, in any order.
    averages : The K × D averages of the points in each cluster.
    sizes : The K × 1 cluster sizes.
    sums : The K × D sums of the points in each cluster.
    cumulative_sums : The total of `sums` over this update and all previous updates.
    cumulative_sizes : The total of `sizes` over this update and all previous updates.
    """

    points: Floats
    labels: Labels
    initial_means: Floats
    means: Floats
    recorded_means: Floats
    averages: Floats
    sizes: Labels
    sums: Floats
    cumulative_sums: Floats
    cumulative_sizes: Labels


class BugPattern(NamedTuple):
    """A named, incorrect step function. A field that is None selects the correct function."""

    name: str | None = None
    assign: Callable[[AssignInput], Labels] | None = None
    update: Callable[[UpdateInput], Floats] | None = None

    @property
    def hint_key(self) -> str | None:
        """The key of the template that describes the bug."""
        return self.name and f"cause_{self.name.replace('-', '_')}"

    @property
    def phase(self) -> Phase:
        return "assign" if self.assign else "update"


def iter_bug_patterns(column_count: int) -> Iterator[BugPattern]:
    """Yield the bug patterns for points with `column_count` columns. Variants share a name."""
    yield FARTHEST_MEAN_BUG
    yield _create_assign_bug("manhattan", lambda differences: abs(differences).sum(axis=1))
    yield _create_assign_bug("signed", lambda differences: differences.sum(axis=1) ** 2)
    for columns in _list_column_subsets(column_count):
        yield _create_assign_bug("column-ignored", partial(_compute_squared_norms, columns=columns))
    yield BugPattern("stale-labels", assign=_assign_stale_labels)

    def average_over_columns(state: UpdateInput) -> Floats:
        return np.repeat(state.averages.mean(axis=1, keepdims=True), column_count, axis=1)

    update_functions: list[tuple[str, Callable[[UpdateInput], Floats]]] = [
        ("sum", lambda state: state.sums),
        ("wrong-count", lambda state: state.sums / len(state.points)),
        ("wrong-count", lambda state: state.sums / len(state.means)),
        ("wrong-axis", average_over_columns),
        ("truncated", lambda state: np.trunc(state.averages)),
        ("truncated", lambda state: np.floor(state.averages)),
        ("truncated", lambda state: np.round(state.averages)),
        ("median", _compute_medians),
        ("unmoved", _update_with_unmoved_means),
        ("old-mean-added", lambda state: (state.means + state.sums) / state.sizes),
        ("old-mean-added", lambda state: (state.means + state.sums) / (state.sizes + 1)),
        ("not-cleared", lambda state: state.cumulative_sums / state.cumulative_sizes),
    ]
    for name, update_function in update_functions:
        yield BugPattern(name, update=update_function)


def _create_assign_bug(name: str, distance_function: Callable[[Floats], Floats]) -> BugPattern:
    """Create a bug pattern whose assign step minimizes `distance_function`."""
    return BugPattern(name, assign=partial(_assign_labels_by_distance, distance_function))


def _assign_labels_by_distance(
    distance_function: Callable[[Floats], Floats], state: AssignInput
) -> Labels:
    """Assign each point to the mean that minimizes `distance_function`, ignoring NaN means.

    `distance_function` maps the N × D differences between the points and one mean to N distances.
    """

    def assign_block(rows: slice) -> Labels:
        distances = [distance_function(state.points[rows] - mean) for mean in state.means]
        return np.nan_to_num(distances, nan=np.inf).argmin(axis=0)

    values_per_row = max(state.means.shape)
    return np.concatenate(map_row_blocks(assign_block, len(state.points), values_per_row))


def _compute_squared_norms(differences: Floats, columns: slice | list[int] = slice(None)) -> Floats:
    return np.sum(differences[:, columns] ** 2, axis=1)


def _list_column_subsets(column_count: int) -> list[list[int]]:
    """List the proper subsets that hold one column, all columns but one, or the first two."""
    candidate_indices = {*range(min(column_count, MAX_CANDIDATE_COLUMNS)), column_count - 1}
    subsets: set[tuple[int, ...]] = {(0, 1)}
    for candidate_index in candidate_indices:
        subsets.add((candidate_index,))
        subsets.add(tuple(index for index in range(column_count) if index != candidate_index))
    return [list(subset) for subset in sorted(subsets) if 0 < len(subset) < column_count]


def _assign_stale_labels(state: AssignInput) -> Labels:
    """Return `state.previous_labels`, or the nearest-mean labels in the first iteration."""
    if state.previous_labels is None:
        return _assign_labels_by_distance(_compute_squared_norms, state)
    return state.previous_labels


def _compute_medians(state: UpdateInput) -> Floats:
    medians = state.averages.copy()
    for cluster_index in np.flatnonzero(state.sizes):
        medians[cluster_index] = np.median(state.points[state.labels == cluster_index], axis=0)
    return medians


def _update_with_unmoved_means(state: UpdateInput) -> Floats:
    """Keep each initial mean that occurs in `state.recorded_means`, and update the others."""
    is_unmoved = [
        np.all(mean == state.recorded_means, axis=1).any() for mean in state.initial_means
    ]
    return np.where(np.transpose([is_unmoved]), state.initial_means, state.averages)


NO_BUG = BugPattern()
FARTHEST_MEAN_BUG = _create_assign_bug(
    "farthest", lambda differences: -_compute_squared_norms(differences)
)
