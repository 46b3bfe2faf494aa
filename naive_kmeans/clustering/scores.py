"""Clustering metrics: the silhouette coefficient and the adjusted Rand index."""

from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from ..algorithm import Floats, Labels
from ..data.table import Classes
from ..sampling import create_fixed_rng
from .labels import compute_contingency_table, count_cluster_sizes

# A larger table is scored on a seeded sample of `SILHOUETTE_SAMPLE_SIZE` points.
SILHOUETTE_SAMPLE_SIZE = 2000
MIN_SAMPLES_PER_CLUSTER = 30


class SilhouetteScores(NamedTuple):
    """The silhouette coefficients of the nonempty clusters, keyed by cluster index."""

    values: dict[int, Floats]  # Each array has one coefficient per sampled point.
    sizes: dict[int, int]  # Each size counts all points of the cluster, sampled or not.

    @property
    def mean(self) -> float:
        cluster_averages = [coefficients.mean() for coefficients in self.values.values()]
        return float(np.average(cluster_averages, weights=list(self.sizes.values())))


class SilhouetteScorer:
    """Scores labelings of the N × D `points`, and computes their sample's distances only once.

    The distances take up to 32 MB, so a scorer should be discarded after its last labeling.
    """

    def __init__(self, points: Floats) -> None:
        self._points = points
        self._rng = create_fixed_rng()
        self._rows = np.arange(min(len(points), SILHOUETTE_SAMPLE_SIZE))
        if len(points) > SILHOUETTE_SAMPLE_SIZE:
            self._rows = self._rng.choice(len(points), SILHOUETTE_SAMPLE_SIZE, replace=False)

    @cached_property
    def _distances(self) -> Floats:
        return squareform(pdist(self._points[self._rows]))

    def compute_scores(self, labels: Labels) -> SilhouetteScores | None:
        """Compute each point's silhouette s = (b − a) / max(a, b), or None for one cluster.

        Here a is the mean distance to the other points of the same cluster, and b is the mean
        distance to the nearest other cluster. So s is near 1 for a well-separated point, and
        negative for a point that is closer to another cluster.
        """
        sizes = count_cluster_sizes(labels, labels.max() + 1)
        clusters = np.flatnonzero(sizes).tolist()
        if len(clusters) < 2:
            return None
        rows, distances = self._select_sample(labels, sizes)
        # Both matrices have one row per sampled point and one column per nonempty cluster.
        is_member = labels[rows, None] == clusters
        distance_sums = distances @ is_member
        member_counts = is_member.sum(axis=0)
        other_member_counts = member_counts[is_member.argmax(axis=1)] - 1
        with np.errstate(invalid="ignore"):  # By convention, s is 0 where a or s would be 0 / 0.
            intra_distances = distance_sums.sum(axis=1, where=is_member) / other_member_counts
            inter_distances = np.min(
                distance_sums / member_counts, axis=1, where=~is_member, initial=np.inf
            )
            coefficients = np.nan_to_num(
                (inter_distances - intra_distances) / np.maximum(intra_distances, inter_distances)
            )
        return SilhouetteScores(
            values={cluster: coefficients[labels[rows] == cluster] for cluster in clusters},
            sizes={cluster: sizes[cluster] for cluster in clusters},
        )

    def _select_sample(self, labels: Labels, sizes: Labels) -> tuple[Labels, Floats]:
        """Return M row indices, with extra ones for undersampled clusters, and M × M distances."""
        rng = deepcopy(self._rng)  # The draws must not depend on earlier labelings.
        rows = self._rows
        min_sample_count = np.clip(SILHOUETTE_SAMPLE_SIZE // len(sizes), 2, MIN_SAMPLES_PER_CLUSTER)
        sample_counts = count_cluster_sizes(labels[rows], len(sizes))
        missing_counts = np.minimum(sizes, min_sample_count) - sample_counts
        for cluster_index in np.flatnonzero(missing_counts > 0):
            unsampled_rows = np.setdiff1d(np.flatnonzero(labels == cluster_index), rows)
            extra_rows = rng.choice(unsampled_rows, missing_counts[cluster_index], replace=False)
            rows = np.append(rows, extra_rows)

        cached_count = len(self._rows)
        if len(rows) == cached_count:
            return rows, self._distances
        extra_distances = cdist(self._points[rows[cached_count:]], self._points[rows])
        cached_row_distances = [self._distances, extra_distances[:, :cached_count].T]
        return rows, np.block([cached_row_distances, [extra_distances]])


def compute_class_table(classes: Classes, labels: Labels, k: int) -> Labels:
    """Compute the contingency table of `classes` (rows) and the `k` clusters (columns).

    An extra last row counts the points without a class, and an extra last column counts noise.
    """
    return compute_contingency_table(classes.codes, labels, len(classes.names), k)


def compute_adjusted_rand(class_table: Labels) -> float:
    """Compute the adjusted Rand index, which is 1 for perfect agreement and about 0 by chance."""

    def count_pairs(counts: Labels) -> float:
        return float(np.sum(counts * (counts - 1.0) / 2))

    class_table = class_table[:-1]  # Points without a class are not scored.
    joint_pair_count = count_pairs(class_table)
    class_pair_count = count_pairs(class_table.sum(axis=1))
    cluster_pair_count = count_pairs(class_table.sum(axis=0))
    total_pair_count = count_pairs(class_table.sum())
    expected_pair_count = class_pair_count * cluster_pair_count / (total_pair_count or 1)
    max_pair_count = (class_pair_count + cluster_pair_count) / 2
    if max_pair_count == expected_pair_count:
        return 1.0
    return (joint_pair_count - expected_pair_count) / (max_pair_count - expected_pair_count)
