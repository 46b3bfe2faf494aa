"""A test oracle: random tables and a reference k-means that uses only NumPy and scikit-learn."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_samples

COLUMN_NAMES = ["mass", "width", "depth", "speed", "heat"]
CLASS_NAMES = ["elm", "ash", "oak"]


class RandomTable:
    """A table of Gaussian blobs with a class column, which is written to table.csv.

    Attributes
    ----------
    column_names : The names of the D numeric columns.
    row_indices : The indices of the N rows that have no missing value.
    values : The N × D values in those rows.
    classes : The N class names in those rows, with "" for a missing class.
    missing_value_columns : The column name of each missing value.
    csv_rows : All the cells of the file, including the header.
    """

    def __init__(self, rng):
        row_count = rng.integers(14, 40)
        column_count = rng.choice([1, 2, 2, 2, 3, 4, 5])
        blob_indices = rng.integers(3, size=row_count)
        values = rng.normal(size=(row_count, column_count))
        values += rng.uniform(-3, 3, (3, column_count))[blob_indices]
        if rng.random() < 0.5:  # Add an outlier, which is likely to form a singleton cluster.
            values[rng.integers(row_count)] = values.max(axis=0) + np.ptp(values, axis=0)
        values *= rng.choice([0.03, 1, 300], column_count if rng.random() < 0.6 else 1)
        values += rng.choice([0, 0, -40, 1700000001.5], column_count)
        cells = [[f"{value:.5f}" for value in row] for row in values]
        incomplete_rows = rng.choice(row_count, rng.choice([0, 3]), replace=False)
        self.missing_value_columns = [
            COLUMN_NAMES[rng.integers(column_count)] for _ in incomplete_rows
        ]
        for row_index, name in zip(incomplete_rows, self.missing_value_columns, strict=True):
            cells[row_index][COLUMN_NAMES.index(name)] = rng.choice(["", "NA", "?"])
        is_blob_class = rng.random(row_count) < 0.8
        class_indices = np.where(is_blob_class, blob_indices, rng.integers(3, size=row_count))
        classes = np.array(CLASS_NAMES)[class_indices]
        classes[rng.choice(row_count, rng.choice([0, 3]), replace=False)] = ""

        self.column_names = COLUMN_NAMES[:column_count]
        self.row_indices = np.setdiff1d(np.arange(row_count), incomplete_rows)
        self.values = np.array([cells[row_index] for row_index in self.row_indices], float)
        self.classes = classes[self.row_indices]
        class_column_index = rng.integers(column_count + 1)
        self.csv_rows = [
            [*row[:class_column_index], class_cell, *row[class_column_index:]]
            for row, class_cell in zip([self.column_names, *cells], ["tree", *classes], strict=True)
        ]
        with Path("table.csv").open("w", newline="") as file:
            csv.writer(file).writerows(self.csv_rows)

    def select_columns(self, column_names):
        self.values = self.values[:, [self.column_names.index(name) for name in column_names]]
        self.column_names = column_names

    @property
    def scale_ratio(self):
        """The ratio of the largest to the median standard deviation of the columns."""
        standard_deviations = np.sort(self.values.std(axis=0))
        return standard_deviations[-1] / standard_deviations[(len(standard_deviations) - 1) // 2]

    @property
    def has_mixed_units(self):
        """Whether `scale_ratio` indicates mixed units rather than separated groups in a column."""
        column = np.sort(self.values[:, self.values.std(axis=0).argmax()])
        group_labels = np.cumsum(np.diff(column, prepend=column[0]) > 0.4 * column.std())
        residuals = [
            value - column[group_labels == label].mean()
            for value, label in zip(column, group_labels, strict=True)
        ]
        within_group_ratio = np.std(residuals) * self.scale_ratio / column.std()
        return self.scale_ratio >= 5 and not 0.2 < within_group_ratio < 2.5


class FeatureSpace:
    """The N × D points that are clustered, and their projection onto the plot's axes."""

    def __init__(self, table, is_standardized, view_columns=None):
        self.table = table
        self.is_standardized = is_standardized
        self.center = table.values.mean(axis=0) if is_standardized else 0
        self.scale = table.values.std(axis=0) if is_standardized else 1
        self.points = (table.values - self.center) / self.scale
        self.view_columns = view_columns
        if not view_columns and len(table.column_names) <= 2:
            self.view_columns = table.column_names
        if not self.view_columns:
            self.pca = PCA(2, svd_solver="full").fit(self.points - self.points[0])

    def to_original_units(self, points):
        return self.center + self.scale * points

    def project_points(self, points):
        """Return the coordinates of `points` in the units of the plot's tick labels."""
        if self.view_columns:
            column_indices = [self.table.column_names.index(name) for name in self.view_columns]
            return self.to_original_units(points)[:, column_indices]
        return self.pca.transform(points - self.points[0])


@dataclass
class OracleStep:
    """The expected state after one half step."""

    iteration: int
    phase: str
    means: np.ndarray
    responsibilities: np.ndarray = None  # The shape is N × K, and hard k-means has one-hot rows.
    cost: float = None
    free_energy: float = None
    is_converged: bool = False
    linked_rows: list = None  # A merge step joins the clusters of these two row indices.

    @property
    def labels(self):
        return self.responsibilities.argmax(axis=1)

    @property
    def objective(self):
        return self.cost if self.free_energy is None else self.free_energy


def compute_squared_distances(points, means):
    return np.sum((points[:, None] - means) ** 2, axis=2)


def run_kmeans(points, initial_means, max_iter=300, beta=None):
    """Return the half steps of Lloyd's algorithm, or of soft k-means if `beta` is set."""

    def create_step(iteration, phase, means, responsibilities):
        cost = np.sum(responsibilities * compute_squared_distances(points, means))
        negative_entropy = np.sum(responsibilities * np.log(responsibilities + 1e-300))
        free_energy = cost + negative_entropy / beta if beta else None
        return OracleStep(iteration, phase, means, responsibilities, cost, free_energy)

    median_radius = np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1))
    steps = [OracleStep(iteration=0, phase="start", means=np.array(initial_means))]
    for iteration in range(1, max_iter + 1):
        previous_step = steps[-1]
        means = previous_step.means
        responsibilities = compute_responsibilities(compute_squared_distances(points, means), beta)
        steps.append(create_step(iteration, "assign", means, responsibilities))
        if not beta and np.array_equal(responsibilities, previous_step.responsibilities):
            break
        updated_means = _compute_means(points, responsibilities)
        steps.append(create_step(iteration, "update", updated_means, responsibilities))
        if beta and np.abs(updated_means - means).max() <= 1e-6 * median_radius:
            break
    else:
        return steps
    return [*steps[:-1], replace(steps[-1], is_converged=True)]


def compute_responsibilities(squared_distances, beta):
    """Return the N × K softmax of −`beta` × `squared_distances`, or one-hot rows without `beta`."""
    if not beta:
        return np.eye(squared_distances.shape[1])[squared_distances.argmin(axis=1)]
    weights = np.exp(-beta * (squared_distances - squared_distances.min(axis=1, keepdims=True)))
    return weights / weights.sum(axis=1, keepdims=True)


def _compute_means(points, responsibilities):
    """Compute the K × D means, relocating an empty cluster to the point farthest from its mean."""
    cluster_sizes = responsibilities.sum(axis=0)
    divisors = np.where(cluster_sizes, cluster_sizes, 1)[:, None]
    means = points[0] + responsibilities.T @ (points - points[0]) / divisors
    distances = np.sum((points - means[responsibilities.argmax(axis=1)]) ** 2, axis=1)
    for empty_index in np.flatnonzero(cluster_sizes == 0):
        means[empty_index] = points[distances.argmax()]
        distances = np.minimum(distances, np.sum((points - means[empty_index]) ** 2, axis=1))
    return means


def merge_clusters(points, step, group_count):
    """Return the single-linkage merge steps that reduce `step` to `group_count` clusters."""
    merge_steps = []
    while len(step.means) > group_count:
        labels = step.labels
        is_same_cluster = labels[:, None] == labels
        distances = np.where(is_same_cluster, np.inf, compute_squared_distances(points, points))
        linked_rows = list(np.unravel_index(distances.argmin(), distances.shape))
        target_index, source_index = sorted(labels[linked_rows])
        responsibilities = np.delete(step.responsibilities, source_index, axis=1)
        responsibilities[:, target_index] += step.responsibilities[:, source_index]
        means = _compute_means(points, responsibilities)
        step = OracleStep(
            iteration=step.iteration,
            phase="merge",
            means=means,
            responsibilities=responsibilities,
            cost=np.sum(responsibilities * compute_squared_distances(points, means)),
            linked_rows=linked_rows,
        )
        merge_steps.append(step)
    return merge_steps


def compute_silhouettes(points, labels):
    """Return the N silhouette scores, or None if there is only one cluster."""
    if len(set(labels)) == 1:
        return None
    distances = np.sqrt(compute_squared_distances(points, points))
    return silhouette_samples(distances, labels, metric="precomputed")


def compute_adjusted_rand(classes, labels):
    has_class = classes != ""
    return adjusted_rand_score(classes[has_class], labels[has_class])
