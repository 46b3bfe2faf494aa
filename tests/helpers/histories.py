"""A configurable k-means loop that records histories for the tests of `from_history`."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

import naive_kmeans as nk

IRIS_POINTS = nk.load("iris").to_numpy()
INITIAL_MEANS = IRIS_POINTS[[0, 50, 100]]
MATCH_MESSAGE = "Every step matches k-means."


def assign_nearest_mean(points, means):
    return cdist(points, means, "sqeuclidean").argmin(axis=1)


def update_means(points, labels, means, cluster_indices=None, aggregate=np.mean):
    """Apply `aggregate` to the nonempty clusters in `cluster_indices`, which defaults to all."""
    means = means.copy()
    for cluster_index in range(len(means)) if cluster_indices is None else cluster_indices:
        if np.any(labels == cluster_index):
            means[cluster_index] = aggregate(points[labels == cluster_index], axis=0)
    return means


def update_with_nan_for_empty_clusters(points, labels, means):
    cluster_sizes = np.bincount(labels, minlength=len(means))[:, None]
    return np.where(cluster_sizes > 0, update_means(points, labels, means), np.nan)


def average_with_off_by_one_count(members, axis):
    return members.sum(axis) / (len(members) + 1)


def record_history(
    points=IRIS_POINTS,
    means=INITIAL_MEANS,
    assign=assign_nearest_mean,
    update=update_means,
    max_iterations=40,
    layout="means",
):
    """Run Lloyd's algorithm from `means`, and return its history.

    `layout` is "means" for only the means, "pairs" for (labels, means) after each update,
    "initial_and_pairs" to prepend the initial means, or "pairs_before_update".
    """
    history = [] if layout in ("pairs", "pairs_before_update") else [means]
    for _ in range(max_iterations):
        labels = assign(points, means)
        previous_means = means
        means = update(points, labels, means)
        entry_by_layout = {
            "means": means,
            "pairs": (labels, means),
            "initial_and_pairs": (labels, means),
            "pairs_before_update": (labels, previous_means),
        }
        history.append(entry_by_layout[layout])
        if np.array_equal(previous_means, means):
            break
    return history


def diagnose_history(caplog, points, history):
    """Return the Run of `from_history(points, history)` and the single message that it logs."""
    caplog.clear()
    run = nk.from_history(points, history)
    (message,) = caplog.messages
    return run, message


def get_diagnosis_message(caplog, points, history):
    _, message = diagnose_history(caplog, points, history)
    return message


# `BUGGY_LOOP_OPTIONS` maps each bug to the `record_history` keyword arguments that introduce it.
BUGGY_LOOP_OPTIONS = {
    "first_mean_skipped": {"update": partial(update_means, cluster_indices=[1, 2])},
    "early_return": {"update": partial(update_means, cluster_indices=[0])},
    "integer_means": {"update": lambda *arguments: update_means(*arguments).astype(int)},
    "count_off_by_one": {"update": partial(update_means, aggregate=average_with_off_by_one_count)},
    "early_stop": {"max_iterations": 3},
    "nan_mean": {
        "means": np.array([(5, 3.5), (6.5, 3), (60, 60)]),
        "update": update_with_nan_for_empty_clusters,
        "max_iterations": 4,
    },
}
