"""Julia's floating-point rounding, which breaks the tie for a point equidistant from two means."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..algorithm import Assign, Floats, Labels
from ..clustering import reference
from ..clustering.edits import call_unedited_function
from ..clustering.fast_path import compute_error_bound
from ..clustering.step_functions import StepFunctionError
from ..sampling import create_fixed_rng

PROBE_POINT_COUNT = 200
PROBE_MEAN_COUNT = 6


def assign(points: Floats, means: Floats) -> Labels:
    """Run the assign step of `algorithm.py`, and resolve each tie with Julia's arithmetic."""
    return resolve_ties(points, means, call_unedited_function("assign", points, means))


def wrap_edited_assign(edited_assign: Assign, column_count: int) -> Assign:
    """Wrap `edited_assign` with `resolve_ties`, unless its metric or tie-breaking was changed."""
    if not _is_equivalent_to_reference(edited_assign, column_count):
        return edited_assign
    return lambda points, means: resolve_ties(points, means, edited_assign(points, means))


def _is_equivalent_to_reference(edited_assign: Assign, column_count: int) -> bool:
    """Compare `edited_assign` with the reference on small integers, whose distances are exact."""
    rng = create_fixed_rng()
    points = rng.integers(1, 10, (PROBE_POINT_COUNT, column_count)).astype(float)
    means = points[[*range(PROBE_MEAN_COUNT), 0]]  # The duplicate mean guarantees exact ties.
    try:
        return np.array_equal(edited_assign(points, means), reference.assign(points, means))
    except StepFunctionError:  # The edit may be valid only for the caller's K or data.
        return False


def resolve_ties(points: Floats, means: Floats, labels: Labels) -> Labels:
    """Recompute the `labels` of tied points in place, with Julia's floating-point arithmetic.

    If any label is not that of a nearest mean, `labels` follow another rule and stay unchanged.
    """
    is_nearest = find_tied_means(points, means)
    if not is_nearest[np.arange(len(points)), labels].all():
        return labels
    tied_rows = np.flatnonzero(is_nearest.sum(axis=1) > 1)
    if tied_rows.size:
        row_indices, mean_indices = np.nonzero(is_nearest[tied_rows])
        distances = np.full((len(tied_rows), len(means)), np.inf)
        distances[row_indices, mean_indices] = compute_squared_distance(
            points[tied_rows[row_indices]], means[mean_indices]
        )
        labels[tied_rows] = distances.argmin(axis=1)
    return labels


def find_tied_means(points: Floats, means: Floats) -> NDArray[np.bool_]:
    """Return a mask (N, K) of the means that are nearest to each point within rounding error."""
    distances = cdist(means, points, "sqeuclidean")
    error_bound = compute_error_bound(np.einsum("nd,nd->n", points, points), means)
    return np.transpose(distances <= distances.min(axis=0) + error_bound)


def compute_squared_distance(x: Floats, y: Floats) -> Floats:
    """Compute max(‖x‖² + ‖y‖² − 2 x·y, 0) for each pair of rows, as Distances.jl does."""
    return np.maximum(
        compute_dot_product(x, x) + compute_dot_product(y, y) - 2 * compute_dot_product(x, y), 0
    )


def compute_dot_product(x: Floats, y: Floats) -> Floats:
    """Compute the dot product of each pair of rows by fused multiply-adds in column order."""
    total = x[:, 0] * y[:, 0]
    for a, b in zip(x.T[1:], y.T[1:], strict=True):
        total = compute_fused_multiply_add(a, b, total)
    return total


def compute_fused_multiply_add(a: Floats, b: Floats, c: Floats) -> Floats:
    """Compute a·b + c with a single rounding (Boldo and Melquiond), since NumPy has no FMA."""
    product, product_error = _compute_exact_product(a, b)
    head, head_error = _compute_exact_sum(c, product)
    tail, tail_error = _compute_exact_sum(head_error, product_error)
    # Rounding an inexact tail to odd prevents a double-rounding error in the last addition.
    is_inexact_and_even = (tail_error != 0) & (tail.view(np.int64) % 2 == 0)
    odd_neighbor = np.nextafter(tail, np.copysign(np.inf, tail_error))
    return head + np.where(is_inexact_and_even, odd_neighbor, tail)


def _compute_exact_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the rounded `a + b` and its rounding error (Knuth's TwoSum)."""
    total = a + b
    rounded_b = total - a
    return total, (a - (total - rounded_b)) + (b - rounded_b)


def _compute_exact_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the rounded `a * b` and its rounding error (Dekker's TwoProduct)."""
    a_high, a_low = _split_mantissa(a)
    b_high, b_low = _split_mantissa(b)
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _split_mantissa(x: Floats) -> tuple[Floats, Floats]:
    """Split `x` into two 26-bit summands, whose products are exact (Veltkamp splitting)."""
    scaled = x * (2**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high
