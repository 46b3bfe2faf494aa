"""The driver of `algorithm.iterate`: step recording, empty-cluster relocation and convergence."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .. import algorithm
from ..algorithm import Floats, Update
from ..data.table import Table
from ..progress import track_progress
from . import fast_path
from .edits import is_edited
from .label_sources import ComputedLabels, StoredLabels
from .labels import find_nan_means
from .run import Run, RunSource, Step
from .step_functions import Membership, StepFunctionError, to_hard_labels

DISTANCE_UNDERFLOW_MESSAGE = (
    "k is {k}, but the squared distances between some points underflow to 0: use a smaller k"
)

# A mean has converged if it moves less than `SHIFT_TOLERANCE` × `Problem.scale`.
SHIFT_TOLERANCE = 1e-6


def run_lloyd(table: Table, initial_steps: list[Step], max_iter: int) -> Run:
    """Run Lloyd's algorithm from `initial_steps` until convergence or `max_iter` iterations."""
    initial_step = initial_steps[-1]
    step_iterator = iter(track_progress(iterate_steps(initial_step), "steps"))
    if initial_step.problem.step_functions.beta:
        loop_result = run_until_means_converge(step_iterator, max_iter)
    else:
        loop_result = run_until_labels_converge(step_iterator, max_iter)
    return Run(
        source=RunSource.KMEANS,
        table=table,
        steps=(*initial_steps, *loop_result.steps),
        converged=loop_result.converged,
        cycle_start=loop_result.cycle_start,
    )


class EmptyClusterUpdater:
    """Update function that calls `update`, and records and optionally relocates empty clusters."""

    def __init__(self, update: Update, *, relocate_empty: bool) -> None:
        self._update = update
        self._relocate_empty = relocate_empty
        self.empty_clusters: list[int] = []  # The clusters without points in the latest call.

    def __call__(self, points: Floats, membership: Membership, means: Floats) -> Floats:
        means = self._update(points, membership, means)
        self.empty_clusters = np.flatnonzero(find_nan_means(means)).tolist()
        if self.empty_clusters and self._relocate_empty:
            return relocate_empty_clusters(points, membership, means, self.empty_clusters)
        return means


def iterate_steps(initial_step: Step, relocate_empty: bool = True) -> Iterator[Step]:
    """Yield alternating assign and update steps indefinitely, starting from `initial_step`."""
    problem = initial_step.problem
    step_functions = problem.step_functions
    points, weights, rows = problem.weighted_points
    updater = EmptyClusterUpdater(
        step_functions.update if weights is None else fast_path.SparseUpdater(weights),
        relocate_empty=relocate_empty,
    )

    def assign_with_cache(_points: Floats, means: Floats) -> Membership:
        return problem.assign_weighted_points(means)

    # A custom `assign` may be random, and an edited `iterate` may pass other points to `assign`.
    # In both cases, the means do not determine the labels.
    is_custom = "assign" in step_functions.custom_names or is_edited("iterate")
    assign = step_functions.assign if is_custom else assign_with_cache
    should_store_labels = is_custom and weights is None and not step_functions.beta

    half_steps = algorithm.iterate(points, initial_step.local_means, assign, updater)
    previous_membership = initial_step.get_labels(rows) if initial_step.has_labels else None
    for iteration in count(1):
        try:
            membership, means = next(half_steps)
            label_source = (
                StoredLabels(membership) if should_store_labels else ComputedLabels(problem, means)
            )
            yield Step(
                iteration=iteration,
                phase="assign",
                problem=problem,
                local_means=means,
                label_source=label_source,
                switched=_count_switched_points(previous_membership, membership, weights),
            )

            previous_membership, means = next(half_steps)
            yield Step(
                iteration=iteration,
                phase="update",
                problem=problem,
                local_means=means,
                label_source=label_source,
                empty_clusters=tuple(updater.empty_clusters),
            )
        except StepFunctionError as error:
            raise StepFunctionError(f"in iteration {iteration}, {error}") from error.__cause__


def _count_switched_points(
    previous_membership: Membership | None, membership: Membership, weights: Floats | None
) -> int | None:
    """Count the labels changed since `previous_membership`, or return None unless both are hard."""
    if previous_membership is None or membership.ndim == 2:
        return None
    has_switched = membership != previous_membership
    return int(np.count_nonzero(has_switched) if weights is None else weights[has_switched].sum())


def relocate_empty_clusters(
    points: Floats, membership: Membership, means: Floats, empty_clusters: list[int]
) -> Floats:
    """Move the mean of each of `empty_clusters` to the point farthest from its assigned mean."""
    assigned_means = np.nan_to_num(means)[to_hard_labels(membership)]
    distances = np.sum((points - assigned_means) ** 2, axis=1)
    means = means.copy()
    for cluster_index in empty_clusters:
        if not distances.any():
            raise ValueError(DISTANCE_UNDERFLOW_MESSAGE.format(k=len(means)))
        means[cluster_index] = points[distances.argmax()]
        new_distances = cdist(points, means[[cluster_index]], "sqeuclidean")[:, 0]
        distances = np.minimum(distances, new_distances)
    return means


class LoopResult(NamedTuple):
    steps: list[Step]
    converged: bool
    cycle_start: int | None = None  # The earlier iteration whose means recurred.


def run_until_labels_converge(step_iterator: Iterator[Step], max_iter: int) -> LoopResult:
    """Collect hard k-means steps until an assign step changes no label, or the means recur.

    With the built-in step functions, only rounding error can make the means recur, so that case
    counts as convergence. With a custom `assign` or `update`, it is reported as a cycle.
    """
    steps = []
    first_iteration_by_means: dict[bytes, int] = {}
    for iteration in range(1, max_iter + 1):
        assign_step = next(step_iterator)
        steps.append(assign_step)
        custom_names = assign_step.problem.step_functions.custom_names - {"cost"}
        if assign_step.switched == 0 and "update" not in custom_names:
            return LoopResult(steps, converged=True)

        # A custom update may keep moving the means although no label changes.
        update_step = next(step_iterator)
        if assign_step.switched == 0 and _have_means_converged(assign_step, update_step):
            return LoopResult(steps, converged=True)

        means_key = assign_step.local_means.tobytes()
        first_iteration = first_iteration_by_means.setdefault(means_key, iteration)
        if first_iteration < iteration:
            if custom_names:
                return LoopResult(steps, converged=False, cycle_start=first_iteration)
            return LoopResult(steps, converged=True)
        steps.append(update_step)
    return LoopResult(steps, converged=False)


def run_until_means_converge(step_iterator: Iterator[Step], max_iter: int) -> LoopResult:
    """Collect soft k-means steps until every mean's shift is within `SHIFT_TOLERANCE` × scale."""
    steps = []
    for _ in range(max_iter):
        assign_step = next(step_iterator)
        update_step = next(step_iterator)
        steps += [assign_step, update_step]
        if not update_step.empty_clusters and _have_means_converged(assign_step, update_step):
            return LoopResult(steps, converged=True)
    return LoopResult(steps, converged=False)


def _have_means_converged(previous_step: Step, step: Step) -> bool:
    shifts = np.abs(step.local_means - previous_step.local_means)
    rounding_error = np.spacing(np.abs(previous_step.local_means))
    return bool(np.all(shifts <= SHIFT_TOLERANCE * previous_step.problem.scale + rounding_error))
