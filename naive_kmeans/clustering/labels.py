"""Label statistics that account for noise points, and the detection of NaN means."""

import numpy as np

from ..algorithm import Floats, Labels

NOISE_LABEL = -1  # `NOISE_LABEL` marks a point that has no cluster or no class.


def find_nan_means(means: Floats) -> np.ndarray:
    """Return a boolean mask of the K `means` that contain NaN, as those of empty clusters do."""
    return np.any(np.isnan(means), axis=1)


def count_cluster_sizes(labels: Labels, k: int, weights: Floats | None = None) -> Labels:
    """Count the points in each of the `k` clusters, excluding noise."""
    return np.bincount(labels - NOISE_LABEL, weights, minlength=k + 1)[1:].astype(np.intp)


def compute_contingency_table(
    row_labels: Labels, column_labels: Labels, row_count: int, column_count: int
) -> Labels:
    """Count the points with each pair of labels.

    The shape is (`row_count` + 1, `column_count` + 1). The last row and column count noise.
    """
    shape = row_count + 1, column_count + 1
    # Wrapping maps NOISE_LABEL to the last index.
    cell_indices = np.ravel_multi_index((row_labels, column_labels), shape, mode="wrap")
    return np.bincount(cell_indices, minlength=np.prod(shape)).reshape(shape)
