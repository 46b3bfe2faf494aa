"""Selection of the built-in, fast-path or custom step functions, and validation of custom ones."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..algorithm import Assign, Floats, Labels, Update
from . import fast_path
from .edits import call_unedited_function, get_algorithm_function, is_edited
from .labels import find_nan_means

Membership = np.ndarray  # A Membership is N labels or, in soft k-means, N × K responsibilities.
CostFunction = Callable[[Floats, Membership, Floats], float]


class SoftEnergies(NamedTuple):
    cost: float
    free_energy: float


@dataclass(frozen=True)
class StepFunctions:
    """The assign, update and cost functions of one run.

    Attributes
    ----------
    custom_names : frozenset of str
        The names of the functions that the user supplied or edited, which may behave arbitrarily.
    beta : float or None
        The stiffness of soft k-means. `beta` is None in hard k-means.
    compute_energies : callable or None
        `soft.compute_energies` with this `beta`, or None in hard k-means.
    """

    assign: Assign
    update: Update
    cost: CostFunction
    custom_names: frozenset[str] = frozenset()
    beta: float | None = None
    compute_energies: Callable[[Floats, Floats, Floats], SoftEnergies] | None = None


def resolve_step_functions(
    points: Floats,
    assign: Assign | None = None,
    update: Update | None = None,
    cost: CostFunction | None = None,
) -> StepFunctions:
    """Combine the custom step functions with those of `algorithm.py` or their fast paths.

    A function that has been edited in `algorithm.py` counts as custom.
    """
    fast_assign = fast_path.Float32Assigner(partial(call_unedited_function, "assign"))
    candidates: list[tuple[str, object, Callable[..., Any], object]] = [
        ("assign", assign, _call_custom_assign, fast_assign),
        ("update", update, _call_custom_update, fast_path.SparseUpdater()),
        ("cost", cost, _call_custom_cost, fast_path.compute_cost),
    ]
    function_by_name: dict[str, Any] = {}
    custom_names = set()
    for name, custom_function, call_with_validation, fast_function in candidates:
        default_function = get_algorithm_function(name)
        function = default_function if custom_function is None else custom_function
        if not callable(function):
            raise ValueError(f"{name} must be a function like algorithm.{name}, got {function!r}")
        if function is not default_function or is_edited(name):
            custom_names.add(name)
            function_by_name[name] = partial(call_with_validation, function)
        elif len(points) >= fast_path.MIN_FAST_PATH_POINTS:
            function_by_name[name] = fast_function
        else:
            function_by_name[name] = partial(call_unedited_function, name)
    return StepFunctions(**function_by_name, custom_names=frozenset(custom_names))


def to_hard_labels(membership: Membership) -> Labels:
    """Convert N × K responsibilities to N labels by argmax, and return labels unchanged."""
    return membership if membership.ndim == 1 else np.argmax(membership, axis=1)


class StepFunctionError(ValueError):
    """A custom step function raised an exception or returned an invalid result."""


def _call_custom_assign(assign: Assign, points: Floats, means: Floats) -> Labels:
    labels = _call_custom_function("assign", assign, points, means.copy())
    if labels.shape != (len(points),):
        raise StepFunctionError(
            f"the custom assign function returned {_describe_array(labels)}, but it must "
            "return one label for "
            f"each point: shape ({len(points)},). For N × K distances, use argmin(axis=1)"
        )
    if labels.dtype.kind not in "iub":
        raise StepFunctionError(
            f"the custom assign function returned {labels.dtype} values, but labels must be "
            "integers. "
            "Check for a call to min instead of argmin"
        )
    if labels.min() < 0 or labels.max() >= len(means):
        raise StepFunctionError(
            f"the custom assign function returned labels from {labels.min()} to {labels.max()}, "
            f"but with {len(means)} means they must be from 0 to {len(means) - 1}"
        )
    return np.array(labels, np.intp)


def _call_custom_update(update: Update, points: Floats, labels: Labels, means: Floats) -> Floats:
    sizes = np.bincount(labels, minlength=len(means))
    hint = "" if sizes.all() else f" Cluster {sizes.argmin()} has no points: give it a NaN mean."
    new_means = _call_custom_function(
        "update", update, points, labels.copy(), means.copy(), hint=hint
    )
    if new_means.shape != means.shape or new_means.dtype.kind not in "iuf":
        raise StepFunctionError(
            f"the custom update function returned {_describe_array(new_means)}, but it must "
            "return one numeric "
            f"row for each mean: shape {means.shape}.{hint or ' Average over axis=0.'}"
        )
    is_nan = find_nan_means(new_means)
    is_invalid = np.isinf(new_means).any(axis=1) | (is_nan & (sizes > 0))
    if is_invalid.any():
        cluster_index = is_invalid.argmax()
        raise StepFunctionError(
            "the custom update function returned the mean "
            f"{new_means[cluster_index].tolist()} for cluster "
            f"{cluster_index}, which has {sizes[cluster_index]} points. A mean must be finite"
        )
    return np.array(new_means, float)


def _call_custom_cost(
    cost_function: Callable[..., float], points: Floats, labels: Labels, means: Floats
) -> float:
    cost = _call_custom_function("cost", cost_function, points, labels.copy(), means.copy())
    if cost.shape != () or cost.dtype.kind not in "iuf":
        raise StepFunctionError(
            f"the custom cost function returned {_describe_array(cost)}, but it must return "
            "one number. "
            "Sum the cost over all the points"
        )
    if not np.isfinite(cost):
        raise StepFunctionError(f"the custom cost function returned {cost}, but it must be finite")
    return float(cost)


def _call_custom_function(
    name: str, function: Callable[..., Any], *arguments: Any, hint: str = ""
) -> Any:
    """Return the result of `function` as an array, or raise StepFunctionError with `hint`."""
    try:
        result = function(*arguments)
    except Exception as error:
        # The first traceback entry is `_call_custom_function`, and the second is `function`.
        traceback_entries = traceback.extract_tb(error.__traceback__)[1:]
        location = ""
        if traceback_entries:
            entry = traceback_entries[0]
            location = f" at {Path(entry.filename).name} line {entry.lineno}"
        shapes = ", ".join(str(argument.shape) for argument in arguments)
        raise StepFunctionError(
            f"the custom {name} function raised {type(error).__name__}{location}: "
            f"{str(error).rstrip('.')}. "
            f"Its arguments were arrays of shapes {shapes}.{hint}"
        ) from error
    if result is None:
        raise StepFunctionError(
            f"the custom {name} function returned None. Check for a missing `return` statement"
        )
    try:
        return np.asarray(result)
    except ValueError:
        raise StepFunctionError(
            f"the custom {name} function returned rows of different lengths.{hint}"
        ) from None


def _describe_array(array: Any) -> str:
    return f"{array.dtype} values of shape {array.shape}"
