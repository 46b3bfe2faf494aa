"""Adapters that convert external labels or a fitted model to a Run."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import validation
from ..algorithm import Floats, Labels
from ..data.classes import factorize_labels
from ..data.dataframes import align_to_index, convert_to_table, select_feature_columns, to_dataframe
from ..data.points import ClassesInput, Points
from ..data.table import Table
from ..public_api import wrap_public_function
from . import estimators
from .label_sources import StoredLabels
from .labels import NOISE_LABEL
from .problem import Problem
from .run import Run, RunSource, Step
from .step_functions import resolve_step_functions


@wrap_public_function
def from_labels(points: Points, labels: ArrayLike, *, classes: ClassesInput = None) -> Run:
    """Create a Run from existing labels, which is drawn without mean markers or regions.

    Parameters
    ----------
    points : DataFrame, array or nested lists
        The N × D data, with one row per point.
    labels : N numbers or strings
        The cluster of each point. Figures show these values, and `run.labels` holds their indices
        in sorted order, from 0. A negative label marks noise. A column of `points` that equals
        the labels is excluded.
    classes : str or N values, optional
        The true classes, as for `kmeans`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> run = nk.from_labels([0, 2, 10, 12, 50], ["low", "low", "top", "top", -1])
    >>> run.labels.tolist(), run.means.tolist(), run.cost
    ([0, 0, 1, 1, -1], [[1.0], [11.0]], 4.0)
    """
    labels = align_to_index(labels, points, "labels")
    table = convert_to_table(points, classes=classes, labels=labels)
    run = _create_run_from_labels(table, labels, estimator_name=None)
    return replace(run, uses_table_distances=False)


@wrap_public_function
def from_estimator(model: Any, points: Points, *, classes: ClassesInput = None) -> Run:
    """Create a Run from the labels and centers of a fitted model, without refitting it.

    Parameters
    ----------
    model : fitted clustering estimator, such as one from scikit-learn
        The model must have `labels_` or `predict`. Its `cluster_centers_` or `means_` are drawn
        as crosses. The clusters of a pipeline are drawn on `points`, before any transformation.
    points : DataFrame, array or nested lists
        The N × D data that the model was fitted to. A model with `predict` accepts any rows in
        the same units. From a DataFrame, only the columns of the fit are used.
    classes : str or N values, optional
        The true classes, as for `kmeans`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> from sklearn.cluster import KMeans
    >>> points = [[0], [2], [10], [12]]
    >>> nk.from_estimator(KMeans(2, random_state=0).fit(points), points).cost
    4.0
    """
    transformers, estimator = estimators.split_pipeline(model)
    estimators.validate_estimator(estimator)
    estimator_name = type(estimator).__name__
    centers = estimators.get_centers(estimator)

    dataframe = to_dataframe(points)
    column_indices = estimators.find_fitted_columns(transformers, estimator, dataframe)
    features = dataframe if column_indices is None else dataframe.iloc[:, column_indices]
    transformed_points = estimators.apply_transformers(transformers, features)
    if transformed_points is not None:
        labels = estimators.compute_labels(estimator, transformed_points)
        if column_indices is not None:  # A pipeline may encode text, or drop an identifier.
            column_indices = select_feature_columns(dataframe, column_indices)
        table = convert_to_table(points, classes=classes, columns=column_indices, labels=labels)
        run = _create_run_from_labels(table, labels, estimator_name)
        return replace(run, uses_table_distances=False)

    fitted_labels = getattr(estimator, "labels_", None)
    table = convert_to_table(points, classes=classes, columns=column_indices, labels=fitted_labels)
    labels = estimators.compute_labels(estimator, table.points)
    if centers is None or not estimators.are_center_indices(labels, centers):
        return _create_run_from_labels(table, labels, estimator_name)
    return _create_single_step_run(
        table, labels.astype(np.intp), estimator_name, centers=np.array(centers, float)
    )


def _encode_labels(labels: Any, row_count: int) -> tuple[Labels, Any]:
    """Return each row's cluster index, which is −1 for noise, and each cluster's label.

    The clusters are in numerical, alphabetical or categorical order.
    """
    if np.ndim(labels) != 1 or len(labels) != row_count:
        raise ValueError(
            f"labels must have one value for each of the {row_count:,} points, "
            f"got shape {np.shape(labels)}"
        )
    codes, unique_labels = factorize_labels(labels)
    if codes.min() < 0:
        raise ValueError(f"labels[{codes.argmin()}] is missing. For noise, use -1")
    is_cluster = np.array([not _parse_number(label) < 0 for label in unique_labels])
    cluster_index_by_code = np.where(is_cluster, np.cumsum(is_cluster) - 1, NOISE_LABEL)
    return cluster_index_by_code[codes], unique_labels[is_cluster]


def _parse_number(label: object) -> float:
    """Return the value of `label` if it is a number or a numeric string, or else NaN."""
    try:
        return float(str(label).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def _create_run_from_labels(table: Table, labels: Any, estimator_name: str | None) -> Run:
    cluster_indices, unique_labels = _encode_labels(labels, len(table.points))
    run = _create_single_step_run(table, cluster_indices, estimator_name)
    label_texts = tuple(" ".join(str(label).split()) for label in unique_labels)
    if all(np.isfinite(_parse_number(label)) for label in unique_labels):
        return replace(run, numeric_labels=tuple(text.removesuffix(".0") for text in label_texts))
    return replace(run, cluster_names=label_texts)


def _create_single_step_run(
    table: Table, labels: Labels, estimator_name: str | None, centers: Floats | None = None
) -> Run:
    """Create a Run with one "given" step, whose means are `centers` or the cluster averages."""
    if labels.max() == NOISE_LABEL:
        raise ValueError(
            f"labels must contain at least one cluster, but all {len(labels):,} points are noise"
        )
    k = int(labels.max()) + 1
    validation.validate_numbers(k=k)
    problem = Problem(table.points, resolve_step_functions(table.points))
    means = centers
    if means is None:
        is_clustered = labels != NOISE_LABEL
        placeholder_means = np.zeros((k, len(table.columns)))
        means = problem.step_functions.update(
            problem.points[is_clustered], labels[is_clustered], placeholder_means
        )
    step = Step(
        iteration=0,
        phase="given",
        problem=problem,
        local_means=means,
        label_source=StoredLabels(labels),
    )
    return Run(
        source=RunSource.LABELS if estimator_name is None else RunSource.ESTIMATOR,
        table=table,
        steps=(step,),
        converged=True,
        estimator_name=estimator_name,
        has_centers=centers is not None,
    )
