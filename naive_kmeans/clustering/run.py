"""The result types: Step, Run (a Table and its Steps) and Elbow (one Run for each K)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
from numpy.typing import NDArray

from ..algorithm import Floats, Labels
from ..data.table import Table
from ..public_api import PublicClass
from . import fast_path, scores
from .finding import Finding, MatchStatus
from .label_sources import ComputedLabels, LabelSource
from .labels import NOISE_LABEL, count_cluster_sizes
from .problem import ALL_ROWS, Problem, RowIndex, to_color_bytes
from .step_functions import Membership, SoftEnergies, to_hard_labels

if TYPE_CHECKING:
    import pandas as pd


class RunSource(Enum):
    """The function that created a Run. A merged run keeps the source of the original run."""

    KMEANS = auto()  # `kmeans` or `elbow`
    JULIA = auto()  # `julia_kmeans`
    HISTORY = auto()  # `from_history`
    ESTIMATOR = auto()  # `from_estimator`
    LABELS = auto()  # `from_labels`

    @property
    def is_external(self) -> bool:
        """Whether the run is a finished clustering from other code, with one "given" step."""
        return self in (RunSource.ESTIMATOR, RunSource.LABELS)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Step(PublicClass):
    """The state of a run after one step. An attribute that does not apply to the step is None.

    Labels are recomputed on demand by `label_source` instead of being stored, so a long run on
    many points needs little memory.

    Attributes
    ----------
    iteration : int
        The iteration number, which is 0 for the start.
    phase : str
        One of "start", "assign", "update", "merge", or "given" for an external clustering.
    means : K × D array
        The cluster means.
    labels : array of N ints
        The cluster index of each point, from 0. In soft k-means, it is the cluster with the
        largest responsibility.
    responsibilities : N × K array
        The degree to which each point belongs to each cluster. Each row sums to 1, or 0 for noise.
    cost : float
        The sum of squared distances, or the value of a custom cost function, or None at the start.
    free_energy : float
        The objective of soft k-means, cost + Σ r log r / β.
    switched : int
        The number of points whose label changed in a hard assign step, or None if the points
        had no labels before.
    """

    _public_names = (
        "cost",
        "free_energy",
        "iteration",
        "labels",
        "means",
        "phase",
        "responsibilities",
        "switched",
    )

    iteration: int
    phase: Literal["start", "assign", "update", "merge", "given"]
    problem: Problem
    local_means: Floats  # `local_means` is relative to `problem.origin`.
    label_source: LabelSource | None = None
    switched: int | None = None
    empty_clusters: tuple[int, ...] = ()  # An update step lists the clusters that had no points.
    groups: Labels | None = None  # A merge step maps each original cluster to its group index.
    connector: Floats | None = None  # A merge step stores the 2 × D closest pair that it linked.
    match_status: MatchStatus | None = None  # Only the steps of a history set `match_status`.

    @property
    def means(self) -> Floats:
        means = self.local_means + self.problem.origin
        means.flags.writeable = False
        return means

    @property
    def has_labels(self) -> bool:
        return self.label_source is not None

    @property
    def labels(self) -> Labels | None:
        return self.get_labels(ALL_ROWS).astype(np.intp) if self.has_labels else None

    def get_membership(self, rows: RowIndex) -> Membership:
        """Return the labels or responsibilities of `rows`. The caller must not modify them."""
        assert self.label_source is not None, f"the {self.phase} step has no labels"
        return self.label_source.get_membership(rows)

    def get_labels(self, rows: RowIndex) -> Labels:
        return to_hard_labels(self.get_membership(rows))

    @property
    def responsibilities(self) -> Floats | None:
        if not self.has_labels:
            return None
        membership = self.get_membership(ALL_ROWS)
        if membership.ndim == 2:
            return membership
        return np.asarray(membership[:, None] == np.arange(len(self.means)), float)

    @cached_property
    def cost(self) -> float | None:
        if not self.has_labels or self.phase == "start":
            return None
        if self._soft_energies is not None:
            return self._soft_energies.cost
        points, weights, rows = self.problem.weighted_points
        membership = self.get_membership(rows)
        if weights is not None:
            return fast_path.compute_cost(points, membership, self.local_means, weights)
        if self.phase == "given":
            is_clustered = membership != NOISE_LABEL
            return self.problem.step_functions.cost(
                points[is_clustered], membership[is_clustered], self.means
            )
        return self.problem.hard_step_functions.cost(points, membership, self.local_means)

    @property
    def free_energy(self) -> float | None:
        if self._soft_energies is not None:
            return self._soft_energies.free_energy
        # The hard labels of a partition or a merge have zero entropy.
        return self.cost if self.problem.step_functions.beta else None

    @cached_property
    def _soft_energies(self) -> SoftEnergies | None:
        compute_energies = self.problem.step_functions.compute_energies
        if compute_energies is None or not isinstance(self.label_source, ComputedLabels):
            return None
        assigned_means = self.label_source.local_means
        return compute_energies(self.problem.points, assigned_means, self.local_means)

    @property
    def objective(self) -> float | None:
        """The minimized quantity: the free energy in soft k-means, and otherwise the cost."""
        return self.free_energy if self.problem.step_functions.beta else self.cost

    def get_member_rows(self) -> list[Labels]:
        """Return each cluster's row indices, sorted by distance to its mean, then noise rows."""
        labels = self.get_labels(ALL_ROWS)
        rows_by_cluster = []
        for cluster_index in [*range(len(self.local_means)), NOISE_LABEL]:
            rows = np.flatnonzero(labels == cluster_index)
            residuals = self.problem.points[rows] - self.local_means[cluster_index]
            rows_by_cluster.append(rows[np.argsort(np.sum(residuals**2, axis=1), kind="stable")])
        return rows_by_cluster

    def __repr__(self) -> str:
        return f"<Step: iteration {self.iteration}, {self.phase}, cost {self.cost}>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run(PublicClass):
    """The result of one k-means run, with every assign and update step.

    Attributes
    ----------
    steps : tuple of Step
        The steps in order, beginning with the start.
    points : N × D array
        The points as they were clustered, which is after any standardization.
    k : int
        The number of clusters before any merge.
    seed : int or None
        The seed of the initialization, or None if the initial means were given.
    beta : float or None
        The stiffness of soft k-means, or None for hard k-means.
    iterations : int
        The number of the last iteration.
    converged : bool
        Whether the run converged.
    restarts : mapping of int to float
        The final cost (in soft k-means, free energy) of each seed, if several seeds were tried.
    means, labels, responsibilities, cost
        The values of the last step.
    sizes : array of K ints
        The number of points in each cluster.
    silhouette : float or None
        The mean silhouette coefficient, from −1 to 1, or None for a single cluster. The score is
        computed on a sample if N is over 2,000.
    original_means : K × D array or None
        The means in the original units, if the points were standardized.
    adjusted_rand : float or None
        The adjusted Rand index against the true classes, if they were given: 1 for perfect
        agreement and about 0 by chance.
    finding : Finding or None
        The first difference from k-means, for a history or custom step functions. `finding.step`
        is the step index, and `finding.cause` names the bug pattern if that is known.
    """

    _public_names = (
        "adjusted_rand",
        "beta",
        "converged",
        "cost",
        "finding",
        "history",
        "image",
        "iterations",
        "k",
        "labels",
        "means",
        "original_means",
        "points",
        "responsibilities",
        "restarts",
        "seed",
        "silhouette",
        "sizes",
        "steps",
    )

    source: RunSource
    table: Table
    steps: tuple[Step, ...]
    converged: bool
    init: str = "given"  # The name of the initialization method.
    seed: int | None = None
    cycle_start: int | None = None  # The first iteration of a cycle of custom steps.
    restarts: Mapping[int, float] = field(default_factory=dict)
    estimator_name: str | None = None  # The model's class name, for `RunSource.ESTIMATOR`.
    has_centers: bool = True  # If False, the means are only the averages of the given clusters.
    cluster_names: tuple[str, ...] = ()  # The caller's labels, if they are text.
    numeric_labels: tuple[str, ...] = ()  # The caller's labels, if they are numbers.
    uses_table_distances: bool = True  # If False, distances may differ from those of `points`.
    finding: Finding | None = None

    @staticmethod
    def validate_instance(run: object) -> None:
        """Raise ValueError, with a hint on how to create a Run, unless `run` is one."""
        if not isinstance(run, Run):
            hint = "kmeans(points), from_labels(points, labels) or from_history(points, history)"
            if hasattr(run, "fit"):
                hint = "from_estimator(model, points)"
            raise ValueError(
                f"run must be a Run, got {type(run).__name__}. To create one, call {hint}"
            )

    @property
    def starts_with_labels(self) -> bool:
        """Whether the run is initialized with labels instead of means, as in a random partition."""
        return self.steps[0].phase == "start" and self.steps[0].has_labels

    @property
    def has_custom_cost(self) -> bool:
        return "cost" in self.problem.step_functions.custom_names

    @property
    def displayed_finding(self) -> Finding | None:
        """The finding that figures annotate, which only a recorded history has.

        Custom step functions may differ from k-means intentionally.
        """
        return self.finding if self.source is RunSource.HISTORY else None

    @property
    def points(self) -> Floats:
        return self.table.points

    @property
    def problem(self) -> Problem:
        return self.steps[0].problem

    @property
    def beta(self) -> float | None:
        return self.problem.step_functions.beta

    @property
    def k(self) -> int:
        return len(self.steps[0].local_means)

    @property
    def iterations(self) -> int:
        return self.steps[-1].iteration

    @property
    def last_kmeans_index(self) -> int:
        """The index of the last step before any merge steps."""
        merge_count = self.k - len(self.steps[-1].local_means)
        return len(self.steps) - 1 - merge_count

    @property
    def means(self) -> Floats:
        return self.steps[-1].means

    @property
    def original_means(self) -> Floats | None:
        return self.table.to_original_units(self.means) if self.table.scaling else None

    @property
    def labels(self) -> Labels:
        return cast(Labels, self.steps[-1].labels)  # Only a start step can lack labels.

    @property
    def cluster_ids(self) -> tuple[str, ...]:
        """The number that identifies each cluster in outputs: the caller's, or else its index."""
        return self.numeric_labels or tuple(map(str, range(self.k)))

    @property
    def output_labels(self) -> np.ndarray:
        """The N labels, with each cluster index replaced by the caller's numeric label."""
        if not self.numeric_labels:
            return self.labels
        return np.array([*self.numeric_labels, str(NOISE_LABEL)], object)[self.labels]

    @property
    def sizes(self) -> Labels:
        _, weights, rows = self.problem.weighted_points
        return count_cluster_sizes(self.steps[-1].get_labels(rows), len(self.means), weights)

    @property
    def noise_count(self) -> int:
        """The number of points without a cluster, which only an external clustering can have."""
        return len(self.points) - int(self.sizes.sum()) if self.source.is_external else 0

    @property
    def responsibilities(self) -> Floats:
        return cast(Floats, self.steps[-1].responsibilities)

    @property
    def cost(self) -> float:
        return cast(float, self.steps[-1].cost)

    @cached_property
    def adjusted_rand(self) -> float | None:
        if self.table.classes is None:
            return None
        class_table = scores.compute_class_table(self.table.classes, self.labels, len(self.means))
        return scores.compute_adjusted_rand(class_table)

    @cached_property
    def silhouette(self) -> float | None:
        silhouette_scores = scores.SilhouetteScorer(self.points).compute_scores(self.labels)
        return None if silhouette_scores is None else silhouette_scores.mean

    def image(self) -> NDArray[np.uint8]:
        """Return the photo with each pixel in its mean's color, and transparent pixels as 0."""
        shape = self.table.photo_shape
        if shape is None:
            raise ValueError(
                "image() requires a run on an unmodified photo from load(), "
                f"got a run on a table of shape {self.points.shape}"
            )
        k, channel_count = self.means.shape
        pixels = np.zeros(shape, np.uint8).reshape(shape[0] * shape[1], -1)
        palette = np.full((k + 1, pixels.shape[1]), 255, np.uint8)  # An alpha of 255 is opaque.
        palette[:k, :channel_count] = to_color_bytes(self.table, self.means)
        palette[NOISE_LABEL] = 0
        pixels[self.table.rows - 1] = palette[self.labels]
        return pixels.reshape(shape)

    def history(self) -> "pd.DataFrame":
        """Return a DataFrame with the iteration, phase and cost of each step."""
        import pandas as pd

        last_column_name = "switched" if self.beta is None else "free_energy"
        column_names = ["iteration", "phase", "cost", last_column_name]
        return pd.DataFrame(
            {name: [getattr(step, name) for step in self.steps] for name in column_names}
        )

    def __repr__(self) -> str:
        point_count, column_count = self.points.shape
        prefix = f"Run: {point_count} × {column_count} points, K = {self.k}"
        if self.source.is_external:
            return f"<{prefix}, as given, cost {self.cost:.6g}>"
        beta_text = f", β = {self.beta:g}" if self.beta else ""
        merge_text = f" merged into {len(self.means)}" if len(self.means) < self.k else ""
        status = "converged" if self.converged else "not converged"
        iteration_text = str(self.iterations)
        if self.source is RunSource.JULIA and self.converged:
            # A Julia run keeps iterating after convergence.
            first_stable_step = next(step for step in self.steps if step.switched == 0)
            iteration_text = f"{first_stable_step.iteration} of {self.iterations}"
        return (
            f"<{prefix}{merge_text}{beta_text}, "
            f"{status} at iteration {iteration_text}, cost {self.cost:.6g}>"
        )


@dataclass(frozen=True, repr=False)
class Elbow(PublicClass):
    """The result of the elbow method: the lowest-cost run that was found for each K.

    Attributes
    ----------
    runs : tuple of Run
        The runs, in increasing order of K.
    silhouettes : tuple of float or None
        The mean silhouette coefficient of each run, which is None for K = 1.
    suggested : Run
        The run with the highest silhouette coefficient.
    """

    _public_names = (
        "history",
        "runs",
        "silhouettes",
        "suggested",
    )

    runs: tuple[Run, ...]

    @property
    def silhouettes(self) -> tuple[float | None, ...]:
        return tuple(run.silhouette for run in self.runs)

    @property
    def suggested(self) -> Run:
        silhouettes = [-np.inf if score is None else score for score in self.silhouettes]
        return self.runs[np.argmax(silhouettes)]

    def history(self) -> "pd.DataFrame":
        """Return a DataFrame with the cost and the silhouette coefficient for each K."""
        import pandas as pd

        columns = {
            "k": [run.k for run in self.runs],
            "cost": [run.cost for run in self.runs],
            "silhouette": np.array(self.silhouettes, float),
        }
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        min_k, max_k = self.runs[0].k, self.runs[-1].k
        return f"<Elbow: K = {min_k} to {max_k}, best silhouette at K = {self.suggested.k}>"
