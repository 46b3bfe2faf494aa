"""Naïve k-means (Lloyd's algorithm) on N × D `points`, K × D `means` and N `labels`."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]
Assign = Callable[[Floats, Floats], Labels]
Update = Callable[[Floats, Labels, Floats], Floats]


def assign(points: Floats, means: Floats) -> Labels:
    """Assign each point to its nearest mean:  kₙ = argminₖ ‖xₙ − μₖ‖²

    The Julia post calls `pairwise` with `SqEuclidean`, and then `findmin`.
    """
    distances = cdist(points, means, "sqeuclidean")
    labels: Labels = distances.argmin(axis=1)
    return labels


def update(points: Floats, labels: Labels, means: Floats) -> Floats:
    """Move each mean to the average of its points:  μₖ = (Σ xₙ over cluster k) / Nₖ

    In Julia, this is the inner `for` and its `mean`. There, too, an empty cluster's mean is NaN.
    """
    new_means = np.full(means.shape, np.nan)
    for k in range(len(means)):
        members = points[labels == k]
        if len(members) > 0:
            new_means[k] = members.mean(axis=0)
    return new_means


def cost(points: Floats, labels: Labels, means: Floats) -> float:
    """Compute the objective that both steps minimize:  J = Σₙ ‖xₙ − μ[kₙ]‖²

    The Julia post names this objective, but never computes it.
    """
    return float(np.sum((points - means[labels]) ** 2))


def iterate(
    points: Floats, means: Floats, assign: Assign = assign, update: Update = update
) -> Iterator[tuple[Labels, Floats]]:
    """Yield the labels and the means after each half step. The caller decides when to stop.

    In Julia, this is the body of `@animate for`, which stops after 15 iterations.
    """
    while True:
        labels = assign(points, means)
        yield labels, means
        means = update(points, labels, means)
        yield labels, means
