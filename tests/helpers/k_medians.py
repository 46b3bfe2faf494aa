"""The step functions of k-medians, as an example of custom step functions."""

import numpy as np
from scipy.spatial.distance import cdist


def assign_labels_by_manhattan_distance(points, means):
    return cdist(points, means, "cityblock").argmin(axis=1)


def update_medians(points, labels, means):
    return np.array([np.median(points[labels == k], axis=0) for k in range(len(means))])


def compute_manhattan_cost(points, labels, means):
    return np.abs(points - means[labels]).sum()


K_MEDIANS_FUNCTIONS = {
    "assign": assign_labels_by_manhattan_distance,
    "update": update_medians,
    "cost": compute_manhattan_cost,
}
