"""Accelerated kernels that reproduce the results of `algorithm.py` on large data.

The kernels never replace a custom step function, or a function that was edited in `algorithm.py`.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
from scipy.sparse import csc_array
from threadpoolctl import ThreadpoolController

from .. import defaults
from ..algorithm import Assign, Floats, Labels
from ..sampling import compute_sample_stride

MIN_FAST_PATH_POINTS = 20_000
# `NORMALIZATION_SAMPLE_SIZE` rows suffice to estimate the center and the scale.
NORMALIZATION_SAMPLE_SIZE = 1000
VALUES_PER_BLOCK = 2**18  # A block of `VALUES_PER_BLOCK` float64 values fits in the CPU cache.
THREAD_COUNT = min(8, defaults.CPU_COUNT)

# `ERROR_BOUND_SAFETY_FACTOR` covers two distances, each up to twice the sum of squared norms, with
# a margin of 2.
ERROR_BOUND_SAFETY_FACTOR = 8

BlockResult = TypeVar("BlockResult")

_get_blas_controller = cache(ThreadpoolController)
_blas_lock = threading.Lock()  # The BLAS thread count is global to the process.


class Float32Assigner:
    """Assign function that returns the labels of `exact_assign`, but calls it only for near ties.

    One float32 matrix product ranks the means up to rounding error. If one mean is nearer than all
    others by more than the error bound, it is the nearest. `exact_assign` labels the other points.
    """

    def __init__(self, exact_assign: Assign) -> None:
        self.exact_assign = exact_assign

    def __call__(self, points: Floats, means: Floats) -> Labels:
        return self.assign_converted_points(Float32Points(points), means)

    def assign_converted_points(self, float32_points: "Float32Points", means: Floats) -> Labels:
        points = float32_points.source_points
        scale = float32_points.scale
        k, column_count = means.shape
        labels = np.empty(len(points), np.intp)
        cluster_indices = np.arange(k, dtype=np.min_scalar_type(k))[:, None]
        with np.errstate(over="ignore"):  # After an overflow, `exact_assign` labels every point.
            scaled_means = (means - float32_points.center) / scale
            squared_mean_norms = np.sum(scaled_means**2, axis=1)
            weights = np.column_stack([-2 * scaled_means, squared_mean_norms]).astype(np.float32)
            float64_error_bound = (
                compute_error_bound(float32_points.max_squared_norm, means) / scale / scale
            )

        def assign_block(rows: slice) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                # The K × rows scores are the squared distances minus their common term ‖x‖².
                scores = weights @ float32_points.homogeneous_coordinates[:, rows]
                max_squared_norm = float32_points.squared_norms[rows].max(initial=0)
                float32_error_bound = compute_error_bound(
                    max_squared_norm, scaled_means, dtype=np.float32
                )
                error_bound = float32_error_bound + float64_error_bound
                is_candidate = scores <= scores.min(axis=0) + np.float32(error_bound)

            # For a single candidate, the maximum is the candidate's index. `argmin` is several
            # times slower.
            indicators = is_candidate.view(np.uint8)
            block_labels = (indicators * cluster_indices).max(axis=0)
            candidate_counts = indicators.sum(axis=0, dtype=cluster_indices.dtype)
            ambiguous_rows = np.flatnonzero(candidate_counts != 1)
            if ambiguous_rows.size:
                ambiguous_points = points[rows][ambiguous_rows]
                block_labels[ambiguous_rows] = self.exact_assign(ambiguous_points, means)
            labels[rows] = block_labels

        # A float32 value takes half the memory of a float64 value.
        values_per_row = max(1, max(k, column_count) // 2)
        map_row_blocks(assign_block, len(points), values_per_row)
        return labels


class Float32Points:
    """Centered and scaled float32 points, in (D + 1) × N homogeneous coordinates."""

    def __init__(self, points: Floats) -> None:
        point_count, column_count = points.shape
        sample = points[:: compute_sample_stride(point_count, NORMALIZATION_SAMPLE_SIZE)]
        self.source_points = points
        self.center = np.median(sample, axis=0) if point_count else np.zeros(column_count)
        self.scale = np.abs(sample - self.center).max(initial=0) or 1.0
        self.homogeneous_coordinates = np.ones((column_count + 1, point_count), np.float32)
        self.squared_norms = np.empty(point_count, np.float32)

        def convert_block(rows: slice) -> None:
            block = self.homogeneous_coordinates[:column_count, rows]
            with np.errstate(over="ignore"):
                block[:] = (points[rows].T - self.center[:, None]) / self.scale
                self.squared_norms[rows] = np.einsum("dn,dn->n", block, block)

        map_row_blocks(convert_block, point_count, column_count)
        radius = self.scale * np.sqrt(float(self.squared_norms.max(initial=0)))
        # By the triangle inequality, the result bounds ‖x‖² in the original units.
        self.max_squared_norm = float(np.linalg.norm(self.center) + radius) ** 2


def compute_error_bound(
    squared_norms: Floats | float, means: Floats, dtype: type = float
) -> Floats:
    """Bound the rounding error of squared distances computed in `dtype` as ‖x‖² + ‖μ‖² − 2 x·μ."""
    max_squared_mean_norm = np.max(np.sum(means**2, axis=1))
    operation_count = means.shape[1] + 2
    float_info = np.finfo(dtype)
    rounding_error = float(float_info.eps) * (squared_norms + max_squared_mean_norm)
    return ERROR_BOUND_SAFETY_FACTOR * operation_count * (rounding_error + float(float_info.tiny))


class SparseUpdater:
    """Update function that sums all clusters in one sparse matrix product.

    Points are summed in row order, as in `algorithm.update`. N `weights` give weighted means.
    """

    def __init__(self, weights: Floats | None = None) -> None:
        self.weights = weights
        # The sparse matrix's arrays are cached between calls because allocation is slow.
        self.unit_weights = np.ones(0)
        self.column_pointers = np.arange(1)

    def __call__(self, points: Floats, labels: Labels, means: Floats) -> Floats:
        point_count = len(points)
        k = len(means)
        if len(self.unit_weights) != point_count:
            self.unit_weights = np.ones(point_count)
            self.column_pointers = np.arange(point_count + 1)
        weights = self.unit_weights if self.weights is None else self.weights
        one_hot = csc_array((weights, labels, self.column_pointers), shape=(k, point_count))
        sums = np.asarray(one_hot @ points)
        with np.errstate(invalid="ignore"):  # The mean of an empty cluster is 0 / 0, which is NaN.
            return sums / np.bincount(labels, self.weights, minlength=k)[:, None]


def compute_cost(
    points: Floats, labels: Labels, means: Floats, weights: Floats | None = None
) -> float:
    """Compute the sum of squared distances in row blocks, with optional `weights` per point."""

    def compute_block_cost(rows: slice) -> float:
        residuals = points[rows] - means.take(labels[rows], axis=0)
        weighted_residuals = residuals if weights is None else residuals * weights[rows, None]
        return float(np.vdot(residuals, weighted_residuals))

    return sum(map_row_blocks(compute_block_cost, *points.shape))


def map_row_blocks(
    process_block: Callable[[slice], BlockResult], row_count: int, values_per_row: int
) -> list[BlockResult]:
    """Call `process_block` on cache-sized row slices in parallel, and list the results in order."""
    rows_per_block = max(1, VALUES_PER_BLOCK // values_per_row)
    block_starts = range(0, max(row_count, 1), rows_per_block)
    blocks = [slice(start, start + rows_per_block) for start in block_starts]
    if len(blocks) <= 1 or THREAD_COUNT == 1:  # Python in a browser has one core and no threads.
        return list(map(process_block, blocks))
    with (
        _blas_lock,
        _get_blas_controller().limit(limits=1),
        ThreadPoolExecutor(THREAD_COUNT) as executor,
    ):
        return list(executor.map(process_block, blocks))
