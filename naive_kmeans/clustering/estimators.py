"""Access to a fitted model through scikit-learn's conventions, without importing scikit-learn."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..algorithm import Floats
from ..data.dataframes import to_dataframe
from ..log import format_names
from . import model_validation
from .labels import NOISE_LABEL

FROM_LABELS_HINT = "To draw the model's clusters on points, call from_labels(points, labels)"

# A cost ratio compares the cost per point of the input with that of the training data.
# `MAX_TRAINING_COST_RATIO` applies if the input is a permutation of the training rows.
MAX_TRAINING_COST_RATIO = 1.0001
# `MAX_UNCONVERGED_COST_RATIO` applies to other rows, if the fit stopped at `max_iter`.
MAX_UNCONVERGED_COST_RATIO = 2


def validate_estimator(estimator: Any) -> None:
    """Raise ValueError unless `estimator` is fitted and can provide labels."""
    name = type(estimator).__name__
    has_labels = getattr(estimator, "labels_", None) is not None
    has_result = has_labels or get_centers(estimator) is not None
    if hasattr(estimator, "fit") and not has_result and not _is_fitted(estimator):
        raise ValueError(f"model {name} is not fitted: call model.fit(points) first")
    if not has_labels and not hasattr(estimator, "predict"):
        raise ValueError(
            f"model must have labels_ or predict, got an object of type {name}. "
            "For an array of labels, call from_labels(points, labels)"
        )


def _is_fitted(model: Any) -> bool:
    """Return whether `model` has a public attribute that ends in `_`, as scikit-learn checks."""
    return any(key.endswith("_") and not key.startswith("_") for key in vars(model))


def get_centers(estimator: Any) -> Any:
    return getattr(estimator, "cluster_centers_", getattr(estimator, "means_", None))


def _get_feature_count(estimator: Any) -> int | None:
    centers = get_centers(estimator)
    return getattr(estimator, "n_features_in_", None) if centers is None else np.shape(centers)[-1]


def are_center_indices(labels: Any, centers: Any) -> bool:
    if labels.dtype.kind == "i":  # Comparing the extremes is faster than a membership test.
        return bool(labels.min() >= NOISE_LABEL and labels.max() < len(centers))
    return bool(np.isin(labels, range(NOISE_LABEL, len(centers))).all())


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """Return the transformers and the final estimator of any nested searches and pipelines."""
    if hasattr(model, "best_estimator_"):
        return split_pipeline(model.best_estimator_)
    if not hasattr(model, "steps"):
        return [], model
    transformers, estimator = split_pipeline(model[-1])
    outer_transformers = [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
    return [*outer_transformers, *transformers], estimator


def find_fitted_columns(
    transformers: list[Any], estimator: Any, dataframe: pd.DataFrame
) -> list[int] | None:
    """Return the indices of the `dataframe` columns used in the fit, or None if unknown."""
    first_step = [*transformers, estimator][0]
    column_names = list(dataframe.columns)
    fitted_names = list(getattr(first_step, "feature_names_in_", ()))
    missing_names = [name for name in fitted_names if name not in column_names]
    if fitted_names and not missing_names:
        return [column_names.index(name) for name in fitted_names]

    column_indices = [index for index, dtype in enumerate(dataframe.dtypes) if dtype.kind in "biuf"]
    feature_count = _get_feature_count(first_step)
    if len(column_indices) - 1 == feature_count:
        for candidate_index in column_indices:
            feature_indices = [index for index in column_indices if index != candidate_index]
            candidate_column = dataframe.iloc[:, candidate_index]
            features = dataframe.iloc[:, feature_indices]
            if _is_label_column(candidate_column, transformers, estimator, features):
                column_indices = feature_indices
                break
    # Renamed columns are matched by position, unless a fitted name is at another position.
    for position, index in enumerate(column_indices):
        name = column_names[index]
        if name in fitted_names and fitted_names.index(name) != position:
            raise ValueError(
                f"points lacks the fitted columns {format_names(missing_names)}. {FROM_LABELS_HINT}"
            )
    return column_indices if len(column_indices) == feature_count else None


def _is_label_column(
    column: "pd.Series[Any]", transformers: list[Any], estimator: Any, features: pd.DataFrame
) -> bool:
    """Return whether `column` equals `estimator.labels_` or the predictions for `features`."""
    values = column.to_numpy(float, na_value=np.nan)
    if np.array_equal(values, getattr(estimator, "labels_", ())):
        return True
    if not hasattr(estimator, "predict") or np.any(values != values.round()):
        return False
    transformed = apply_transformers(transformers, features)
    points = features.to_numpy(float) if transformed is None else transformed
    return np.array_equal(values, _predict_labels(estimator, points))


def _apply_feature_names(step: Any, features: Any) -> Any:
    """Return `features` with the column names, if any, that `step` was fitted with."""
    if (names := getattr(step, "feature_names_in_", None)) is None:
        return features.to_numpy() if isinstance(features, pd.DataFrame) else features
    if len(names) != features.shape[1]:
        raise ValueError(
            f"points must have the fitted columns {format_names(list(names))}, "
            f"got {features.shape[1]} columns. {FROM_LABELS_HINT}"
        )
    return to_dataframe(features).set_axis(names, axis=1)


def apply_transformers(transformers: list[Any], features: pd.DataFrame) -> Floats | None:
    """Return the output of `transformers`, or None if it equals `features`."""
    if not transformers:
        return None
    output = features
    for transformer in transformers:
        output = transformer.transform(_apply_feature_names(transformer, output))
    transformed = model_validation.to_dense_array(output)
    with suppress(TypeError, ValueError):  # Text cannot be converted, so it was transformed.
        original = features.to_numpy(float)
        if transformed.shape == original.shape and np.allclose(transformed, original, atol=0):
            return None
    return transformed


def _predict_labels(estimator: Any, points: Floats) -> Any:
    """Call `estimator.predict` on `points`, with the column names and dtype of the fit."""
    points = points.astype(getattr(get_centers(estimator), "dtype", float), copy=False)
    return np.asarray(estimator.predict(_apply_feature_names(estimator, points)))


def compute_labels(estimator: Any, points: Floats) -> Any:
    """Return the labels of `points`, or raise ValueError if they do not match `estimator`."""
    name = type(estimator).__name__
    row_count, column_count = points.shape
    centers = get_centers(estimator)
    feature_count = _get_feature_count(estimator)
    fitted_labels = getattr(estimator, "labels_", None)
    # A model that was fitted to an N × N matrix of distances has N features.
    is_precomputed = centers is None and column_count != feature_count == row_count
    if feature_count not in (None, column_count) and not is_precomputed:
        raise ValueError(
            f"model {name} was fitted to {feature_count} columns, but points has {column_count}. "
            f"{FROM_LABELS_HINT}"
        )
    if hasattr(estimator, "predict") and not (is_precomputed and fitted_labels is not None):
        labels = _predict_labels(estimator, points)
        fitted_labels = np.asarray(fitted_labels)
        is_same_shape = fitted_labels.shape == labels.shape
        if is_same_shape and np.all((fitted_labels == labels) | (fitted_labels == NOISE_LABEL)):
            labels = fitted_labels  # Unlike `predict`, `labels_` may also mark noise.
        _validate_units(estimator, points, labels)
        return labels

    labels = np.asarray(fitted_labels)
    if len(labels) != row_count:
        raise ValueError(
            f"model {name} was fitted to {len(labels):,} rows, but points has {row_count:,}"
        )
    can_validate = not is_precomputed and labels.dtype.kind in "iu"
    if can_validate and model_validation.is_fitted_to_other_rows(estimator, points, labels):
        raise ValueError(
            f"model {name} was fitted to other points, or to the same rows in another order, "
            "and has no predict method. If points holds the same rows after a transformation, "
            "call from_labels(points, labels)"
        )
    _validate_units(estimator, points, labels)
    return labels


def _validate_units(estimator: Any, points: Floats, labels: Any) -> None:
    """Raise ValueError if `points` and the training data of `estimator` differ in units."""
    name = type(estimator).__name__
    centers = get_centers(estimator)
    cost_ratio = np.inf
    has_centers = centers is not None and are_center_indices(labels, centers)
    centers = np.asarray(centers, float) if has_centers else None
    if centers is not None:
        labels = labels.astype(np.intp)
        cost_ratio = model_validation.compute_cost_ratio(estimator, points, labels, centers)
    if cost_ratio <= MAX_TRAINING_COST_RATIO:
        return

    fitted_labels = np.asarray(getattr(estimator, "labels_", None))
    is_comparable = fitted_labels.shape == labels.shape and fitted_labels.dtype.kind in "iu"
    if is_comparable and model_validation.are_transformed_training_rows(
        points, fitted_labels, labels, centers
    ):
        raise ValueError(
            f"model {name} was fitted to other points: its labels_ match the rows of points in "
            f"other units, such as scaled ones. {FROM_LABELS_HINT}"
        )

    # The centers of a fit that stopped at `max_iter` may differ from the cluster averages.
    max_iter = getattr(estimator, "max_iter", None)
    is_unconverged = max_iter is not None and getattr(estimator, "n_iter_", None) == max_iter
    if centers is None or (is_unconverged and cost_ratio <= MAX_UNCONVERGED_COST_RATIO):
        return
    off_center_fraction = model_validation.compute_off_center_fraction(points, labels, centers)
    if off_center_fraction > model_validation.MAX_OFF_CENTER_FRACTION:
        raise ValueError(
            f"the centers of model {name} do not match the cluster means for "
            f"{off_center_fraction:.1%} of points (maximum "
            f"{model_validation.MAX_OFF_CENTER_FRACTION:.0%}). The model was probably fitted to "
            f"other points, such as scaled ones. {FROM_LABELS_HINT}"
        )
