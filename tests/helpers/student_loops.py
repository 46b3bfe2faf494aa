"""Correct and buggy k-means loops, and the formats in which students record their histories."""

from collections import defaultdict
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist


def create_assign_function(metric, columns=slice(None)):
    """Create an assign function that minimizes the `cdist` distance `metric` over `columns`."""
    return lambda points, means, _: cdist(points[:, columns], means[:, columns], metric).argmin(1)


def assign_labels_by_expanded_square(points, means, _):
    return ((points**2).sum(1)[:, None] - 2 * points @ means.T + (means**2).sum(1)).argmin(1)


def assign_stale_labels(points, means, previous_labels):
    return cdist(points, means).argmin(1) if previous_labels is None else previous_labels


# The `ASSIGN_FUNCTIONS` take the N × D points, the K × D means and the previous N labels.
# The text before the comma in a key is "correct", "unknown" or the name of a bug pattern.
ASSIGN_FUNCTIONS = {
    "correct": create_assign_function("sqeuclidean"),
    "correct, Euclidean distance": create_assign_function("euclidean"),
    "correct, expanded square": assign_labels_by_expanded_square,
    "correct, ties to last mean": lambda points, means, _: (
        len(means) - 1 - cdist(points, means[::-1]).argmin(1)
    ),
    "farthest": lambda points, means, _: cdist(points, means).argmax(1),
    "manhattan": create_assign_function("cityblock"),
    "signed": lambda points, means, _: ((points[:, None] - means).sum(2) ** 2).argmin(1),
    "column-ignored": create_assign_function("euclidean", columns=slice(-1)),
    "column-ignored, single column": create_assign_function("euclidean", columns=slice(1, 2)),
    "stale-labels": assign_stale_labels,
    "unknown, cosine distance": lambda points, means, _: cdist(
        points + 0.01, means + 0.01, "cosine"
    ).argmin(1),
    "unknown, last mean skipped": lambda points, means, _: cdist(points, means[:-1]).argmin(1),
}


class UpdateContext(NamedTuple):
    """The loop variables that are available when one cluster's mean is updated."""

    point_count: int
    k: int
    cluster_index: int
    previous_mean: np.ndarray
    cumulative_members: np.ndarray


def compute_average(members, _):
    return members.mean(0)


# Each function in `BUGGY_UPDATE_FUNCTIONS` maps a cluster's points and an UpdateContext to a mean.
BUGGY_UPDATE_FUNCTIONS = {
    "sum": lambda members, _: members.sum(0),
    "wrong-count": lambda members, context: members.sum(0) / context.point_count,
    "wrong-count, divided by K": lambda members, context: members.sum(0) / context.k,
    "wrong-axis": lambda members, _: members.mean(),
    "truncated": lambda members, _: members.mean(0).astype(int),
    "truncated, rounded": lambda members, _: members.mean(0).round(),
    "median": lambda members, _: np.median(members, axis=0),
    "unmoved": lambda members, context: (
        members.mean(0) if context.cluster_index else context.previous_mean
    ),
    "old-mean-added": lambda members, context: (
        (context.previous_mean + members.sum(0)) / len(members)
    ),
    "old-mean-added, count incremented": lambda members, context: (
        (context.previous_mean + members.sum(0)) / (len(members) + 1)
    ),
    "not-cleared": lambda _, context: context.cumulative_members.mean(0),
    "unknown, count off by one": lambda members, _: members.sum(0) / (len(members) + 1),
    "unknown, damped": lambda members, context: (context.previous_mean + members.mean(0)) / 2,
    "unknown, midrange": lambda members, _: (members.min(0) + members.max(0)) / 2,
}
LOOP_NAMES = [*ASSIGN_FUNCTIONS, *BUGGY_UPDATE_FUNCTIONS]


def get_bug_name(loop_name):
    """Return the name of the bug pattern in `loop_name`, or else "correct" or "unknown"."""
    return loop_name.split(",")[0]


def run_loop(loop_name, points, initial_means, max_iterations=60):
    """Return the means and the labels of each iteration, with `initial_means` as first means."""
    assign = ASSIGN_FUNCTIONS.get(loop_name, ASSIGN_FUNCTIONS["correct"])
    update = BUGGY_UPDATE_FUNCTIONS.get(loop_name, compute_average)
    mean_history = [initial_means]
    label_history = []
    member_history = defaultdict(list)
    labels = None
    for _ in range(max_iterations):
        previous_means = mean_history[-1]
        labels = assign(points, previous_means, labels)
        means = previous_means.copy()
        for cluster_index in np.unique(labels):
            members = points[labels == cluster_index]
            member_history[cluster_index].append(members)
            context = UpdateContext(
                point_count=len(points),
                k=len(initial_means),
                cluster_index=cluster_index,
                previous_mean=previous_means[cluster_index],
                cumulative_members=np.vstack(member_history[cluster_index]),
            )
            means[cluster_index] = update(members, context)
        label_history.append(labels)
        mean_history.append(means)
        if np.array_equal(means, previous_means):
            break
    return mean_history, label_history


def run_online_loop(points, initial_means, iteration_count=8):
    """Return the means and the labels of each pass of MacQueen's algorithm, as `run_loop` does."""
    mean_history = [initial_means]
    label_history = []
    for _ in range(iteration_count):
        means = mean_history[-1].copy()
        labels = np.zeros(len(points), int)
        sizes = np.zeros(len(means))
        for row_index, point in enumerate(points):
            label = labels[row_index] = np.sum((means - point) ** 2, axis=1).argmin()
            sizes[label] += 1
            means[label] += (point - means[label]) / sizes[label]
        mean_history.append(means)
        label_history.append(labels)
    return mean_history, label_history


def group_by_label(labels, k, items):
    return [
        [items[row_index] for row_index in np.flatnonzero(labels == cluster_index)]
        for cluster_index in range(k)
    ]


def order_by_first_occurrence(labels, k):
    """Return the `k` cluster indices by first occurrence in `labels`, with empty clusters last.

    This is the key order of a defaultdict that groups the points by label.
    """
    return list(dict.fromkeys([*labels.tolist(), *range(k)]))


MEAN_CONVERTERS = {
    "array": lambda means: means,
    "lists": np.ndarray.tolist,
    "dict": lambda means: dict(enumerate(map(tuple, means))),
    "D × K": np.transpose,
}
LABEL_CONVERTERS = {
    "array": lambda labels, k, points: labels,
    "floats": lambda labels, k, points: labels.astype(float).tolist(),
    "N × 1, 1-based": lambda labels, k, points: labels[:, None] + 1,
    "one-hot": lambda labels, k, points: np.eye(k)[labels],
    "lists of row indices": lambda labels, k, points: group_by_label(labels, k, range(len(points))),
    "dict of points": lambda labels, k, points: {
        cluster_index: members
        for cluster_index, members in enumerate(group_by_label(labels, k, points))
        if members
    },
}


def list_half_steps(mean_history, label_history):
    """Return one (labels, means) pair per half step of `mean_history` and `label_history`."""
    return [
        (labels, means)
        for index, labels in enumerate(label_history)
        for means in (mean_history[index], mean_history[index + 1])
    ]


# Each function in `ENTRY_LAYOUTS` builds a history from the two lists that `run_loop` returns.
ENTRY_LAYOUTS = {
    "means only": lambda means, labels: means,
    "initial means twice": lambda means, labels: [means[0], *means],
    "labels only": lambda means, labels: labels,
    "pairs": lambda means, labels: list(zip(labels, means[1:], strict=True)),
    "initial means, pairs": lambda means, labels: [means[0], *zip(labels, means[1:], strict=True)],
    "initial means, reversed pairs": lambda means, labels: [
        means[0],
        *zip(means[1:], labels, strict=True),
    ],
    "pairs before update": lambda means, labels: list(zip(labels, means, strict=False)),
    "half steps": list_half_steps,
    "initial means, half steps": lambda means, labels: [means[0], *list_half_steps(means, labels)],
    "initial means, assign last": lambda means, labels: [
        means[0],
        *zip(labels[1:], means[1:], strict=False),
    ],
}


class HistoryFormat(NamedTuple):
    """One combination of the choices that a student makes when recording a history."""

    entry_layout: str
    mean_container: str
    label_container: str
    is_transposed: bool
    is_reordered: bool


HISTORY_FORMATS = [
    HistoryFormat(*fields)
    for fields in product(
        ENTRY_LAYOUTS, MEAN_CONVERTERS, LABEL_CONVERTERS, [False, True], [False, True]
    )
]


def format_history(history_format, points, mean_history, label_history):
    """Return the `points` and `history` arguments of `from_history` in `history_format`."""
    k = len(mean_history[0])
    if history_format.is_reordered:
        # Each update lists the clusters in the order of their first occurrence in the labels.
        cluster_orders = [
            list(range(k)),
            *(order_by_first_occurrence(labels, k) for labels in label_history),
        ]
        label_history = [
            np.argsort(order)[labels]
            for labels, order in zip(label_history, cluster_orders, strict=False)
        ]
        mean_history = [
            means[order] for means, order in zip(mean_history, cluster_orders, strict=True)
        ]
    convert_means = MEAN_CONVERTERS[history_format.mean_container]
    convert_labels = LABEL_CONVERTERS[history_format.label_container]
    history = ENTRY_LAYOUTS[history_format.entry_layout](
        [convert_means(means) for means in mean_history],
        [convert_labels(labels, k, points) for labels in label_history],
    )
    return (points.T if history_format.is_transposed else points), history


def generate_dataset(rng):
    """Return random points and initial means.

    The points are Gaussian blobs, which may be rounded to 0 or 1 decimals to produce distance
    ties, or offset like map coordinates.
    """
    point_count = rng.integers(12, 120)
    column_count = rng.integers(2, 5)
    k = rng.integers(2, 6)
    centers = rng.uniform(-5, 10, (k, column_count))
    point_centers = centers[rng.integers(k, size=point_count)]
    blobs = point_centers + rng.normal(0, rng.uniform(0.7, 3), (point_count, column_count))
    points = [blobs, blobs.round(), blobs.round(1), 100 * blobs + 4_000_000][rng.integers(4)]
    return points, rng.permutation(np.unique(points, axis=0))[:k]


def is_bug_observable(entry_layout, points, mean_history, label_history):
    """Return whether `entry_layout` records a step that no correct loop could produce."""

    def compute_averages(labels, fallback_means):
        return np.array(
            [
                points[labels == cluster_index].mean(0) if cluster_index in labels else mean
                for cluster_index, mean in enumerate(fallback_means)
            ]
        )

    def is_incorrect_assign(labels, means):
        distances = cdist(points, means)
        return np.any(distances[np.arange(len(points)), labels] > distances.min(1) + 1e-6)

    def is_incorrect_update(labels, means):
        return not np.allclose(compute_averages(labels, means), means, rtol=0, atol=1e-6)

    iterations = range(len(label_history))
    if entry_layout in ("means only", "initial means twice"):
        return any(
            is_incorrect_update(cdist(points, mean_history[i]).argmin(1), mean_history[i + 1])
            for i in iterations
        )
    if entry_layout == "labels only":
        # The mean of an empty cluster is unknown, so skip labels that assign points to one.
        distant_means = 1e9 + mean_history[0]
        return any(
            np.isin(labels, previous_labels).all()
            and is_incorrect_assign(labels, compute_averages(previous_labels, distant_means))
            for previous_labels, labels in pairwise(label_history)
        )
    should_skip_first_assign = entry_layout in ("pairs", "initial means, assign last")
    should_skip_last_update = entry_layout in ("pairs before update", "initial means, assign last")
    assign_iterations = iterations[1:] if should_skip_first_assign else iterations
    update_iterations = iterations[:-1] if should_skip_last_update else iterations
    return any(
        is_incorrect_assign(label_history[i], mean_history[i]) for i in assign_iterations
    ) or any(is_incorrect_update(label_history[i], mean_history[i + 1]) for i in update_iterations)
