"""Initialization methods, which choose the K initial means with a random generator."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..algorithm import Floats, Labels
from ..sampling import create_fixed_rng
from .fast_path import VALUES_PER_BLOCK
from .label_sources import StoredLabels
from .loop import DISTANCE_UNDERFLOW_MESSAGE, iterate_steps, run_until_labels_converge
from .problem import Problem
from .run import Step
from .step_functions import resolve_step_functions

# With `BASE_NOISE_POINT_COUNT` uniform noise points, the "spread" method spaces the means evenly.
BASE_NOISE_POINT_COUNT = 2000
NOISE_POINTS_PER_MEAN = 20
MAX_NOISE_ITERATIONS = 20

MAX_PARTITION_ATTEMPTS = 20  # A random partition is drawn again if two of its means coincide.


def sample_means(points: Floats, k: int, rng: Generator) -> Floats:
    """Return `k` distinct random points as the means (the Forgy method)."""
    return points[sample_distinct_rows(points, k, rng)]


def spread_means(points: Floats, k: int, rng: Generator) -> Floats:
    """Space `k` means evenly in the bounding box of `points`, by clustering uniform noise."""
    noise_shape = BASE_NOISE_POINT_COUNT + NOISE_POINTS_PER_MEAN * k, points.shape[1]
    noise = rng.uniform(points.min(axis=0), points.max(axis=0), noise_shape)
    problem = Problem(noise, resolve_step_functions(noise))
    initial_step = create_start_step(problem, sample_means(noise, k, rng))
    loop_result = run_until_labels_converge(iterate_steps(initial_step), MAX_NOISE_ITERATIONS)
    return loop_result.steps[-1].means


def sample_kmeans_plus_plus(
    points: Floats, k: int, rng: Generator, weights: Floats | None
) -> Floats:
    """Sample `k` points by k-means++, in proportion to the squared distance to earlier samples."""
    rows = [rng.integers(len(points))]
    min_distances = np.full(len(points), np.inf)
    while len(rows) < k:
        new_distances = cdist(points[rows[-1:]], points, "sqeuclidean")[0]
        np.minimum(min_distances, new_distances, out=min_distances)
        if not min_distances.any():
            raise ValueError(DISTANCE_UNDERFLOW_MESSAGE.format(k=k))
        sampling_weights = min_distances if weights is None else min_distances * weights
        cumulative_weights = np.cumsum(sampling_weights)
        rows.append(cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1], "right"))
    return points[rows]


def create_partition_steps(problem: Problem, k: int, rng: Generator) -> list[Step]:
    """Return the start and update steps of the random partition method.

    The random labels replace the first assign step, so an update step follows the start.
    """
    points = problem.points
    for _ in range(MAX_PARTITION_ATTEMPTS):
        labels = rng.integers(k, size=len(points))
        representative_rows = sample_distinct_rows(points, k, rng)
        # One representative row per cluster keeps every cluster nonempty.
        labels[representative_rows] = np.arange(k)
        means = problem.hard_step_functions.update(points, labels, points[representative_rows])
        if len(np.unique(means, axis=0)) == k:
            break
    start_step = replace(create_start_step(problem, means), label_source=StoredLabels(labels))
    return [start_step, replace(start_step, phase="update")]


def sample_distinct_rows(points: Floats, k: int, rng: Generator) -> Labels:
    """Return the row indices of `k` distinct random points."""
    for sample_size in (k, 20 * k, len(points)):  # `k` random rows are usually distinct.
        rows = rng.choice(len(points), min(sample_size, len(points)), replace=False)
        rows = deduplicate_rows(points, rows, max_count=k)
        if len(rows) == k:
            return rows
    noun = "point" if len(rows) == 1 else "points"
    raise ValueError(f"k is {k}, but the data has only {len(rows)} distinct {noun}")


def deduplicate_rows(points: Floats, rows: Labels, max_count: int) -> Labels:
    """Return the first index in `rows` of each distinct point, up to `max_count` indices."""
    distinct_rows = rows[:0]
    block_start = 0
    # The blocks grow, because the first `max_count` rows are usually distinct.
    block_size = max_count
    max_block_size = max(max_count, VALUES_PER_BLOCK // points.shape[1])
    while len(distinct_rows) < max_count and block_start < len(rows):
        block_rows = rows[block_start : block_start + block_size]
        keys = _get_row_keys(points, block_rows)
        is_new = ~np.isin(keys, _get_row_keys(points, distinct_rows))
        _, first_indices = np.unique(keys[is_new], return_index=True)
        distinct_rows = np.append(distinct_rows, block_rows[is_new][np.sort(first_indices)])
        block_start += block_size
        block_size = min(2 * block_size, max_block_size)
    return distinct_rows[:max_count]


def _get_row_keys(points: Floats, rows: Labels) -> NDArray[np.void]:
    """Return the bytes of each of `rows` as one value, so that equal points have equal keys."""
    selected_points = np.ascontiguousarray(points[rows] + 0)  # Adding 0 converts −0.0 to 0.0.
    return selected_points.view(f"V{points.shape[1] * selected_points.itemsize}").ravel()


def count_distinct_points(points: Floats, max_count: int) -> int:
    return len(deduplicate_rows(points, np.arange(len(points)), max_count))


def validate_distinct_point_count(points: Floats, k: int) -> None:
    """Raise ValueError if `points` has fewer than `k` distinct rows."""
    sample_distinct_rows(points, k, create_fixed_rng())


INITIALIZERS = {"sample": sample_means, "spread": spread_means}


def create_initial_steps(problem: Problem, k: int, init: str, seed: int) -> list[Step]:
    """Return the steps that precede the first assign step, for the method named `init`."""
    rng = default_rng(seed)
    if init == "partition":
        return create_partition_steps(problem, k, rng)
    if init == "k-means++":
        # A photo is sampled by pixel, so its color weights do not apply.
        weighted_points = problem.weighted_points
        weights = weighted_points.weights if weighted_points.includes_all_rows else None
        means = sample_kmeans_plus_plus(problem.points, k, rng, weights)
    else:
        means = INITIALIZERS[init](problem.points, k, rng)
    return [create_start_step(problem, means.astype(float))]


def create_steps_from_means(problem: Problem, means: Floats) -> list[Step]:
    """Return the initial steps for K × D `means`, which are in the coordinates of the table."""
    return [create_start_step(problem, means - problem.origin)]


def create_start_step(problem: Problem, local_means: Floats) -> Step:
    """Return the start step for K × D `local_means`, which are relative to `problem.origin`."""
    return Step(iteration=0, phase="start", problem=problem, local_means=local_means)
