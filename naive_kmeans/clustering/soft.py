"""Soft k-means, in which clusters share the responsibility for each point, with stiffness β."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist, pdist

from ..algorithm import Floats
from .fast_path import map_row_blocks
from .run import Run
from .step_functions import Membership, SoftEnergies, StepFunctions

# A cluster whose total is at most `MIN_TOTAL_RESPONSIBILITY` is empty.
MIN_TOTAL_RESPONSIBILITY = 1e-150
MIN_ENTROPY_TERM = -1e300  # The free energy is unbounded below as β → 0.

# Two means at distance d coincide if d / `Problem.scale` is within
# `MAX_COINCIDENT_DISTANCE_FRACTION`, so their markers overlap, and β d² is within
# `MAX_COINCIDENT_EXPONENT`, so their responsibilities are nearly equal.
MAX_COINCIDENT_DISTANCE_FRACTION = 0.01
MAX_COINCIDENT_EXPONENT = 1e-3


def compute_squared_distances(points: Floats, means: Floats) -> Floats:
    """Return the N × K squared distances in column-major order, in which NumPy reduces faster."""
    return cdist(means, points, "sqeuclidean").T


def compute_responsibilities(points: Floats, means: Floats, beta: float) -> Floats:
    """Compute the N × K responsibilities:  rₙₖ = exp(−β ‖xₙ − μₖ‖²) / Σⱼ exp(−β ‖xₙ − μⱼ‖²)"""
    # One array is updated in place, because allocation takes longer than the arithmetic.
    exponents = compute_squared_distances(points, means)
    # Softmax is shift-invariant. Subtracting the minimum gives the nearest mean the weight exp(0)
    # for any β.
    exponents -= exponents.min(axis=1, keepdims=True)
    with np.errstate(over="ignore", under="ignore"):  # A distant mean's weight underflows to 0.
        exponents *= -beta
        weights = np.exp(exponents, out=exponents)
        weights /= weights.sum(axis=1, keepdims=True)
    return weights


def update_means(points: Floats, responsibilities: Membership, means: Floats) -> Floats:
    """Move each mean to the weighted average of all points:  μₖ = Σₙ rₙₖ xₙ / Σₙ rₙₖ"""
    total_responsibilities = responsibilities.sum(axis=0)
    total_responsibilities[total_responsibilities <= MIN_TOTAL_RESPONSIBILITY] = np.nan
    return responsibilities.T @ points / total_responsibilities[:, None]


def compute_cost(points: Floats, responsibilities: Membership, means: Floats) -> float:
    """Compute the weighted cost Σₙ Σₖ rₙₖ ‖xₙ − μₖ‖², which a soft assign step can increase."""
    return float(np.einsum("nk,nk->", responsibilities, compute_squared_distances(points, means)))


def compute_negative_entropy(responsibilities: Floats) -> float:
    """Compute Σₙ Σₖ rₙₖ log rₙₖ."""
    # Clipping makes 0 log 0 evaluate to 0.
    clipped = responsibilities.clip(np.finfo(float).tiny)
    log_responsibilities = np.log(clipped, out=clipped)
    return float(np.einsum("nk,nk->", responsibilities, log_responsibilities))


def compute_energies(
    points: Floats, assigned_means: Floats, means: Floats, beta: float
) -> SoftEnergies:
    """Compute the cost of `means` and the free energy, cost + Σ r log r / β, in parallel blocks.

    The responsibilities r are those of an assign step with `assigned_means`.
    """

    def compute_block_sums(rows: slice) -> tuple[float, float]:
        responsibilities = compute_responsibilities(points[rows], assigned_means, beta)
        return (
            compute_cost(points[rows], responsibilities, means),
            compute_negative_entropy(responsibilities),
        )

    block_sums = map_row_blocks(compute_block_sums, len(points), values_per_row=len(means))
    cost, negative_entropy = np.sum(block_sums, axis=0).tolist()
    return SoftEnergies(cost, free_energy=cost + max(negative_entropy / beta, MIN_ENTROPY_TERM))


def _assign_responsibilities_in_blocks(points: Floats, means: Floats, beta: float) -> Membership:
    """Compute the N × K responsibilities in parallel row blocks."""
    responsibilities = np.empty((len(points), len(means)), order="F")

    def assign_block(rows: slice) -> None:
        responsibilities[rows] = compute_responsibilities(points[rows], means, beta)

    map_row_blocks(assign_block, len(points), values_per_row=len(means))
    return responsibilities


def create_step_functions(beta: float) -> StepFunctions:
    return StepFunctions(
        assign=partial(_assign_responsibilities_in_blocks, beta=beta),
        update=update_means,
        cost=compute_cost,
        beta=beta,
        compute_energies=partial(compute_energies, beta=beta),
    )


def count_distinct_means(run: Run) -> int:
    """Count the distinct final means of a soft `run`. A small β makes several means coincide."""
    assert run.beta is not None
    max_distance = min(
        MAX_COINCIDENT_DISTANCE_FRACTION * run.problem.scale,
        (MAX_COINCIDENT_EXPONENT / run.beta) ** 0.5,
    )
    _, second_indices = np.triu_indices(run.k, 1)  # The pairs are in the same order as in `pdist`.
    is_coincident = pdist(run.steps[run.last_kmeans_index].means) <= max_distance
    return run.k - len(set(second_indices[is_coincident]))
