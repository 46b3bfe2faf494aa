"""A comparison of k-means with k-medians, using custom step functions. It writes k-medians.gif.

k-medians uses the Manhattan (L1) distance, and updates each mean to the median of its points.
A few outliers shift an arithmetic mean substantially, but have little effect on a median.
"""

import numpy as np
from scipy.spatial.distance import cdist

import naive_kmeans as nk


def assign(points: np.ndarray, means: np.ndarray) -> np.ndarray:
    distances = cdist(points, means, "cityblock")
    labels: np.ndarray = distances.argmin(axis=1)
    return labels


def update(points: np.ndarray, labels: np.ndarray, means: np.ndarray) -> np.ndarray:
    new_means = means.copy()
    for k in range(len(means)):
        members = points[labels == k]
        if len(members) > 0:
            new_means[k] = np.median(members, axis=0)
    return new_means


def cost(points: np.ndarray, labels: np.ndarray, means: np.ndarray) -> float:
    return float(np.sum(np.abs(points - means[labels])))


outliers = [(x, y) for x in (12, 13, 14) for y in (9, 10, 11)]
points = np.vstack([nk.load("blobs"), outliers])
initial_means = [(0, 8), (5, 1), (6, 6)]

k_means = nk.kmeans(points, init=initial_means)
k_medians = nk.kmeans(points, init=initial_means, assign=assign, update=update, cost=cost)
nk.animate([k_means, k_medians], cost=True).save("k-medians.gif")
