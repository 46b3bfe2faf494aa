"""Inference of the data points at which a loop re-seeded its empty clusters."""

import numpy as np

from ...algorithm import Floats, Labels
from ...sampling import compute_sample_stride
from .step_checker import StepChecker

MAX_SEED_CANDIDATES = 1000


def infer_reseeded_means(
    checker: StepChecker, previous_labels: Labels, labels: Labels, means: Floats
) -> Floats | None:
    """Return `means` with each refilled cluster's mean at a data point that explains `labels`.

    A loop may move the mean of an empty cluster after recording it. The result is None if no
    cluster was empty in `previous_labels` and is not in `labels`, or if no data points fit.
    """
    k = len(means)
    was_empty = np.bincount(previous_labels, minlength=k) == 0
    is_refilled = was_empty & (np.bincount(labels, minlength=k) > 0)
    if not is_refilled.any():
        return None
    means = np.where(is_refilled[:, None], np.nan, means)
    for cluster_index in np.flatnonzero(is_refilled):
        members = checker.points[labels == cluster_index]
        for seed_point in members[:: compute_sample_stride(len(members), MAX_SEED_CANDIDATES)]:
            means[cluster_index] = seed_point
            # A point whose label has a NaN mean is not mislabeled, so later clusters do not count.
            nearest_labels = checker.assign_nearest_mean(means)
            if not checker.find_mislabeled_rows(labels, means, nearest_labels).size:
                break
        else:
            return None
    return means
