"""Assignment of color indices to clusters, consistently across steps and runs."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..algorithm import Floats, Labels
from ..clustering.labels import NOISE_LABEL, compute_contingency_table
from ..clustering.run import Run, Step
from ..data.table import Table
from ..sampling import compute_sample_stride

# `COLOR_MATCH_SAMPLE_SIZE` suffices to match the clusters of two runs.
COLOR_MATCH_SAMPLE_SIZE = 20_000
# Similarities are rounded to `SIMILARITY_LEVEL_COUNT` levels, so that the matching is exact.
SIMILARITY_LEVEL_COUNT = 100_000


def list_representative_clusters(step: Step) -> Labels:
    """Return the original cluster that gives its color to each cluster of `step`.

    A merged group is represented by its first cluster.
    """
    if step.groups is None:
        return np.arange(len(step.local_means))
    return np.unique(step.groups, return_index=True)[1]


def match_cluster_colors(runs: Sequence[Run]) -> list[Labels]:
    """Return the (k,) color indices of each of `runs`, which are equal for similar clusters.

    Runs are processed in order of increasing K. Each is matched to the previous runs by
    linear sum assignment on the Jaccard similarity of the clusters.
    """
    color_indices_by_index = {}
    previous_colorings: list[tuple[Table, Labels]] = []
    for run_index, run in sorted(enumerate(runs), key=lambda item: item[1].k):
        stride = compute_sample_stride(len(run.points), COLOR_MATCH_SAMPLE_SIZE)
        labels = run.steps[-1].get_labels(np.arange(0, len(run.points), stride))
        cluster_by_label = np.append(list_representative_clusters(run.steps[-1]), NOISE_LABEL)
        cluster_indices = cluster_by_label[labels]
        similarity = np.zeros((run.k, run.k))  # Rows are clusters and columns are colors.
        for table, point_colors in previous_colorings:
            if table.name == run.table.name and np.array_equal(table.rows, run.table.rows):
                overlap = compute_contingency_table(cluster_indices, point_colors, run.k, run.k)
                union = overlap.sum(axis=0) + overlap.sum(axis=1, keepdims=True) - overlap
                similarity = np.maximum(similarity, (overlap / union.clip(1))[:-1, :-1])
        color_indices = _assign_colors(similarity)
        color_indices_by_index[run_index] = color_indices
        point_colors = np.append(color_indices, NOISE_LABEL)[cluster_indices]
        previous_colorings.append((run.table, point_colors))
    return [color_indices_by_index[run_index] for run_index in range(len(runs))]


def _assign_colors(similarity: Floats) -> Labels:
    """Return the color index of each cluster that maximizes the total of the K × K `similarity`.

    Of equally similar clusters, the first gets the color. Clusters that resemble no available color
    take the remaining colors in ascending order.
    """
    # A single run does not need this module, and `scipy.optimize` is five times slower to import.
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    levels = np.ceil(similarity * SIMILARITY_LEVEL_COUNT)
    k = len(levels)
    tie_breaks = np.where(levels > 0, np.arange(k)[::-1, None], 0)
    weights = csr_array(k * levels + tie_breaks + 1)  # A weight of 0 would be a missing edge.
    cluster_indices, color_indices = min_weight_full_bipartite_matching(weights, maximize=True)
    is_unmatched = levels[cluster_indices, color_indices] == 0
    color_indices[is_unmatched] = np.sort(color_indices[is_unmatched])
    return np.asarray(color_indices, np.intp)
