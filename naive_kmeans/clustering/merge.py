"""Single-linkage merging of the clusters of a finished run."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .. import validation
from ..algorithm import Floats, Labels
from ..progress import track_progress
from ..public_api import wrap_public_function
from .fast_path import MIN_FAST_PATH_POINTS, map_row_blocks
from .initialization import deduplicate_rows
from .label_sources import MergedLabels
from .problem import ALL_ROWS
from .run import Run, RunSource, Step

MAX_KD_TREE_DIMENSIONS = 8  # In more dimensions, a k-d tree is slower than brute-force search.
# `BOUNDARY_POINT_COUNT` points per cluster give the initial distance bound.
BOUNDARY_POINT_COUNT = 100
# `DISTANCE_BOUND_FACTOR` exceeds 1 so that rounding error cannot exclude the pair that gave the
# bound.
DISTANCE_BOUND_FACTOR = 1.001
GAP_BOUND_TOLERANCE = 1e-9  # The relative margin for rounding error in a gap's lower bound.


@wrap_public_function
def merge(run: Run, groups: int) -> Run:
    """Merge the clusters of `run` by single linkage, and return a new Run with the merge steps.

    Each step joins the two groups that contain the closest pair of points.

    Parameters
    ----------
    run : Run
        A run of `kmeans` that ended with no empty cluster.
    groups : int
        The number of groups that remain, from 1 to `len(run.means)`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> run = nk.kmeans([0, 1, 3, 4, 20], init=[0, 4, 20])
    >>> nk.merge(run, 2).labels.tolist()
    [0, 0, 0, 0, 1]
    """
    Run.validate_instance(run)
    validation.validate_group_count(groups, len(run.means))
    if run.source is RunSource.HISTORY or run.source.is_external:
        source = "from_labels() or from_estimator()" if run.source.is_external else "from_history()"
        raise ValueError(f"run must be a result of kmeans(), got a result of {source}")
    point_count, column_count = run.points.shape
    if column_count > MAX_KD_TREE_DIMENSIONS:
        operation_count = point_count * point_count * column_count
        description = f"merging {point_count:,} points of {column_count} columns"
        validation.check_limit("for N × N × D", operation_count, description)
    last_kmeans_step = run.steps[run.last_kmeans_index]
    assert last_kmeans_step.label_source is not None
    labels = last_kmeans_step.get_labels(ALL_ROWS)
    if empty_cluster_count := run.k - np.count_nonzero(np.bincount(labels)):
        hint = "a larger beta" if run.beta else "another seed or init"
        raise ValueError(
            f"run must have no empty cluster to be merged, but {empty_cluster_count} of the "
            f"{run.k} clusters ended with no points. Use {hint}"
        )

    problem = run.problem
    steps = run.steps[: run.last_kmeans_index + 1]
    clusters = [_drop_duplicates(run.points[labels == index]) for index in range(run.k)]
    merges = _iter_single_linkage_merges(clusters)
    has_custom_update = "update" in problem.hard_step_functions.custom_names
    update_means = problem.hard_step_functions.update
    for merge_index in track_progress(range(run.k - groups), "merges"):
        group_by_cluster, closest_pair, merged_group = next(merges)
        _, first_cluster_indices = np.unique(group_by_cluster, return_index=True)
        group_labels = group_by_cluster[labels]
        if merge_index == 0 or has_custom_update:
            previous_means = last_kmeans_step.local_means[first_cluster_indices]
            means = update_means(problem.points, group_labels, previous_means)
        else:  # Only the mean of the merged group differs from the previous merge step.
            previous_groups = cast(Labels, steps[-1].groups)
            means = steps[-1].local_means[previous_groups[first_cluster_indices]]
            members = problem.points[group_labels == merged_group]
            member_labels = np.zeros(len(members), np.intp)
            means[[merged_group]] = update_means(members, member_labels, means[[merged_group]])
        merge_step = Step(
            iteration=run.iterations,
            phase="merge",
            problem=problem,
            local_means=means,
            label_source=MergedLabels(last_kmeans_step.label_source, group_by_cluster),
            groups=group_by_cluster,
            connector=closest_pair,
        )
        steps += (merge_step,)
    return replace(run, steps=steps)


def _drop_duplicates(points: Floats) -> Floats:
    """Return the first occurrence of each of `points`, in order."""
    if len(points) < MIN_FAST_PATH_POINTS:
        return points[deduplicate_rows(points, np.arange(len(points)), max_count=len(points))]
    import pandas as pd  # On a large cluster, hashing saves more time than this import takes.

    return pd.DataFrame(points).drop_duplicates().to_numpy()


class Merge(NamedTuple):
    group_by_cluster: Labels  # The K group indices after the merge.
    closest_pair: Floats  # The 2 × D points that link the two groups.
    merged_group: int


def _iter_single_linkage_merges(clusters: list[Floats]) -> Iterator[Merge]:
    """Yield the K − 1 merges of `clusters` in increasing order of gap, by Kruskal's algorithm.

    The gap of two clusters is the distance of their closest pair. It is computed only if they are
    still in different groups when the search reaches its lower bound.
    """
    group_by_cluster = np.arange(len(clusters))
    gap_heap: list[tuple[float, int, int, Floats]] = []

    def merge_gaps_below(max_gap: float) -> Iterator[Merge]:
        nonlocal group_by_cluster
        while gap_heap and gap_heap[0][0] < max_gap:
            _, i, j, closest_pair = heapq.heappop(gap_heap)
            target_group, source_group = sorted(group_by_cluster[[i, j]])
            if target_group != source_group:
                renumbered_groups = group_by_cluster - (group_by_cluster > source_group)
                is_merged = group_by_cluster == source_group
                group_by_cluster = np.where(is_merged, target_group, renumbered_groups)
                yield Merge(group_by_cluster, closest_pair, target_group)

    lower_bounds = _compute_gap_lower_bounds(clusters)
    index_pairs = np.column_stack(np.triu_indices(len(clusters), 1))
    for i, j in index_pairs[np.argsort(lower_bounds[tuple(index_pairs.T)])]:
        yield from merge_gaps_below(lower_bounds[i, j])
        if group_by_cluster[i] != group_by_cluster[j]:
            closest_pair = _find_closest_pair(clusters[i], clusters[j])
            heapq.heappush(gap_heap, (math.dist(*closest_pair), i, j, closest_pair))
    yield from merge_gaps_below(math.inf)


def _compute_gap_lower_bounds(clusters: list[Floats]) -> Floats:
    """Return the K × K gaps of the clusters' projections onto the lines between their centroids."""
    centroids = np.array([points.mean(axis=0, dtype=float) for points in clusters])
    centroid_distances = cdist(centroids, centroids)
    extents = np.empty_like(centroid_distances)
    for i, points in enumerate(clusters):
        norms = np.where(centroid_distances[i] > 0, centroid_distances[i], 1)
        directions = (centroids - centroids[i]) / norms[:, None]
        extents[i] = _compute_extents(points - centroids[i], directions)
    return centroid_distances * (1 - GAP_BOUND_TOLERANCE) - extents - extents.T


def _compute_extents(residuals: Floats, directions: Floats) -> Floats:
    """Return an upper bound on the projections of `residuals` onto each of K unit `directions`."""
    block_maxima = map_row_blocks(
        lambda rows: np.max(directions @ residuals[rows].T, axis=1),
        row_count=len(residuals),
        values_per_row=len(directions),
    )
    return np.max(block_maxima, axis=0) + GAP_BOUND_TOLERANCE * np.abs(residuals).max()


def _find_closest_pair(points_a: Floats, points_b: Floats) -> Floats:
    """Return the closest pair of one row of `points_a` and one of `points_b`, as a 2 × D array."""
    # Translating both sets prevents a large offset from reducing the precision.
    shifted_a = points_a - points_a[0]
    shifted_b = points_b - points_a[0]
    if points_a.shape[1] > MAX_KD_TREE_DIMENSIONS:
        # For a fixed a, minimizing ‖a − b‖² is equivalent to minimizing ‖b‖² / 2 − a·b.
        half_squared_norms = np.sum(shifted_b**2, axis=1) / 2
        index_blocks = map_row_blocks(
            lambda rows: np.argmin(half_squared_norms - shifted_a[rows] @ shifted_b.T, axis=1),
            row_count=len(points_a),
            values_per_row=len(points_b),
        )
        nearest_neighbors = points_b[np.concatenate(index_blocks)]
    else:
        # Project onto the line between the centroids. The points with the closest projections give
        # an upper bound on the distance, and only the points within that bound are searched.
        direction = shifted_b.mean(axis=0) - shifted_a.mean(axis=0)
        direction_norm = np.linalg.norm(direction) or 1
        projections_a = shifted_a @ direction / direction_norm
        projections_b = shifted_b @ direction / direction_norm
        boundary_a = points_a[np.argsort(-projections_a)[:BOUNDARY_POINT_COUNT]]
        boundary_b = points_b[np.argsort(projections_b)[:BOUNDARY_POINT_COUNT]]
        max_distance = DISTANCE_BOUND_FACTOR * cdist(boundary_a, boundary_b).min()
        points_a = points_a[projections_a >= projections_b.min() - max_distance]
        points_b = points_b[projections_b <= projections_a.max() + max_distance]
        _, neighbor_indices = KDTree(points_b).query(
            points_a, distance_upper_bound=max_distance or np.inf
        )
        nearest_neighbors = points_b[neighbor_indices.clip(max=len(points_b) - 1)]
    closest_index = np.linalg.norm(points_a - nearest_neighbors, axis=1).argmin()
    return np.array([points_a[closest_index], nearest_neighbors[closest_index]])
