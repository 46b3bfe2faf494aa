"""The unedited functions of `algorithm.py`, as the baseline for detecting and evaluating edits.

To change what k-means does, edit `algorithm.py` and leave this module as it is.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from ..algorithm import Assign, Floats, Labels, Update


def assign(points: Floats, means: Floats) -> Labels:
    distances = cdist(points, means, "sqeuclidean")
    labels: Labels = distances.argmin(axis=1)
    return labels


def update(points: Floats, labels: Labels, means: Floats) -> Floats:
    new_means = np.full(means.shape, np.nan)
    for k in range(len(means)):
        members = points[labels == k]
        if len(members) > 0:
            new_means[k] = members.mean(axis=0)
    return new_means


def cost(points: Floats, labels: Labels, means: Floats) -> float:
    return float(np.sum((points - means[labels]) ** 2))


def iterate(
    points: Floats, means: Floats, assign: Assign, update: Update
) -> Iterator[tuple[Labels, Floats]]:
    while True:
        labels = assign(points, means)
        yield labels, means
        means = update(points, labels, means)
        yield labels, means
