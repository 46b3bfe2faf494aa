"""The `kmeans` entry point, with restarts and the diagnosis of custom step functions."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .. import defaults, validation
from ..algorithm import Assign, Floats, Update
from ..data import units
from ..data.points import ClassesInput, Points
from ..data.table import Table
from ..log import log_warning
from ..progress import track_progress
from ..public_api import wrap_public_function
from ..words import MessageFormatter
from . import initialization, soft
from .coreset import build_coreset
from .fast_path import MIN_FAST_PATH_POINTS
from .loop import run_lloyd
from .problem import Problem, WeightedPoints, choose_origin, prepare_table
from .run import Run
from .step_functions import CostFunction, StepFunctionError, StepFunctions, resolve_step_functions

COST_RELATIVE_TOLERANCE = 1e-9  # A smaller relative increase in cost is rounding error.
CANDIDATE_SEEDS = range(defaults.DEFAULT_SEED, defaults.DEFAULT_SEED + 10)
# Another seed must lower the objective by `MIN_IMPROVEMENT_FRACTION`.
MIN_IMPROVEMENT_FRACTION = 0.01

# On a large table, `TRIAL_CORESET_SIZE` points suffice to rank the initializations.
TRIAL_CORESET_SIZE = 1500
MAX_TRIAL_ITERATIONS = 20


@wrap_public_function
def kmeans(
    points: Points,
    k: int | None = None,
    *,
    seed: int = defaults.DEFAULT_SEED,
    init: str | ArrayLike = "sample",
    max_iter: int = defaults.DEFAULT_MAX_ITER,
    restarts: int = 1,
    beta: float | None = None,
    standardize: bool | None = None,
    classes: ClassesInput = None,
    assign: Assign | None = None,
    update: Update | None = None,
    cost: CostFunction | None = None,
) -> Run:
    """Cluster `points` with Lloyd's algorithm, and return a Run with every assign and update step.

    Parameters
    ----------
    points : DataFrame, array or nested lists
        The N × D data, with one row per point.
    k : int, optional
        The number of clusters. The default is 3, or the number of means in `init`.
    seed : int
        The seed of the random initialization.
    init : str or K × D numbers
        The initialization method ("sample", "spread", "partition" or "k-means++"), or the
        initial means.
    max_iter : int
        The maximum number of iterations.
    restarts : int
        The number of consecutive seeds to try. The run with the lowest final cost (in soft
        k-means, free energy) is returned.
    beta : float, optional
        The stiffness β, which selects soft k-means. A larger value gives the nearest mean more of
        the responsibility for each point.
    standardize : bool, optional
        Whether to scale each column to mean 0 and standard deviation 1. The means are then in
        standard units. By default the units are kept, and a warning is logged if one column
        dominates the distances.
    classes : str or N values, optional
        The true classes to compare the clusters with: a column name, or one value per point.
    assign, update, cost : callable, optional
        Custom step functions, with the signatures of those in `algorithm.py`. They cannot be
        combined with `beta`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> run = nk.kmeans([0, 2, 10, 12], init=[0, 2])
    >>> run.labels.tolist(), run.means.tolist(), run.cost
    ([0, 0, 1, 1], [[1.0], [11.0]], 4.0)
    """
    parsed_init, k = validation.parse_init(init, k, restarts)
    validation.validate_numbers(seed=seed, max_iter=max_iter, beta=beta)
    has_initial_means = not isinstance(parsed_init, str)
    table = prepare_table(points, standardize, classes, has_initial_means)
    if beta is not None and (assign, update, cost) != (None, None, None):
        raise ValueError(
            f"beta={beta} cannot be combined with a custom assign, update or cost function: "
            "omit beta or the functions"
        )
    step_functions = resolve_step_functions(table.points, assign, update, cost)
    problem = create_problem(table, step_functions, k, parsed_init, beta)

    if isinstance(parsed_init, str):
        seeds = range(int(seed), int(seed) + int(restarts))
        run = run_restarts(table, problem, k, parsed_init, seeds, int(max_iter))
    else:
        initial_means = prepare_initial_means(parsed_init, init, table, standardize)
        initial_steps = initialization.create_steps_from_means(problem, initial_means)
        run = run_lloyd(table, initial_steps, int(max_iter))
    return _diagnose_run(run)


def run_with_seed_search(table: Table, k: int, init: str, max_iter: int, beta: float | None) -> Run:
    """Run k-means with the default seed, or one that is better by `MIN_IMPROVEMENT_FRACTION`.

    The command line calls this function when the user specifies no seed.
    """
    problem = create_problem(table, resolve_step_functions(table.points), k, init, beta)
    coreset = build_coreset(problem, k, sample_size=TRIAL_CORESET_SIZE)
    trial_iterations = max_iter if coreset is problem else min(max_iter, MAX_TRIAL_ITERATIONS)

    def run_trial(seed: int) -> Run:
        # The trial may run on a coreset, but it starts from this seed's means for the full table.
        initial_means = initialization.create_initial_steps(problem, k, init, seed)[-1].local_means
        start_step = initialization.create_start_step(coreset, initial_means)
        return run_lloyd(table, [start_step], trial_iterations)

    is_seed_independent = _is_objective_seed_independent(problem, k, init)
    objective_by_seed = _find_best_run(
        run_trial, CANDIDATE_SEEDS, "starts", is_seed_independent=is_seed_independent
    ).restarts
    best_seed = min(objective_by_seed, key=objective_by_seed.__getitem__)
    default_objective = objective_by_seed[defaults.DEFAULT_SEED]
    improvement = default_objective - objective_by_seed[best_seed]
    is_significant = improvement > MIN_IMPROVEMENT_FRACTION * abs(default_objective)
    selected_seed = best_seed if is_significant else defaults.DEFAULT_SEED
    run = _run_with_seed(table, problem, k, init, selected_seed, max_iter)
    return replace(_diagnose_run(run), restarts=objective_by_seed)


def run_restarts(
    table: Table, problem: Problem, k: int, init: str, seeds: range, max_iter: int
) -> Run:
    """Run k-means once for each of `seeds`, and return the run with the lowest final objective."""

    def run_seed(seed: int) -> Run:
        return _run_with_seed(table, problem, k, init, seed, max_iter)

    if len(seeds) == 1:
        return run_seed(seeds[0])
    is_seed_independent = _is_objective_seed_independent(problem, k, init)
    return _find_best_run(run_seed, seeds, "restarts", is_seed_independent=is_seed_independent)


def _is_objective_seed_independent(problem: Problem, k: int, init: str) -> bool:
    """Return whether every seed gives the same clusters, so that one run suffices."""
    if problem.step_functions.custom_names:
        return False
    if k == 1:
        return True
    if problem.step_functions.beta or init not in ("sample", "k-means++"):
        return False
    # These methods select K distinct points, which may be all that there are.
    return initialization.count_distinct_points(problem.weighted_points.points, k + 1) == k


def _find_best_run(
    run_seed: Callable[[int], Run], seeds: range, progress_label: str, *, is_seed_independent: bool
) -> Run:
    """Return the first run with the lowest objective, with each seed's objective in `restarts`."""
    best_objective = np.inf
    objective_by_seed = {}
    for seed in track_progress(seeds, progress_label):
        run = run_seed(seed)
        objective = objective_by_seed[seed] = run.steps[-1].objective or 0.0
        if is_seed_independent:
            return replace(run, restarts=dict.fromkeys(seeds, objective))
        if objective < best_objective:
            best_run = run
            best_objective = objective
    return replace(best_run, restarts=objective_by_seed)


def _run_with_seed(
    table: Table, problem: Problem, k: int, init: str, seed: int, max_iter: int
) -> Run:
    run = run_lloyd(table, initialization.create_initial_steps(problem, k, init, seed), max_iter)
    return replace(run, init=init, seed=seed)


def create_problem(
    table: Table, step_functions: StepFunctions, k: int, init: object, beta: float | None = None
) -> Problem:
    """Validate `k` against `table`, and return the Problem. `beta` selects soft step functions."""
    point_count = len(table.points)
    if beta is not None:
        description = f"soft k-means with K = {k} on {point_count:,} points"
        validation.check_limit("responsibilities", point_count * k, description)
        step_functions = soft.create_step_functions(float(beta))

    # Equal pixels share a label, except with custom or soft step functions or a random partition.
    can_group_pixels = not (
        step_functions.custom_names or step_functions.beta or init == "partition"
    )
    if table.photo_shape and point_count >= MIN_FAST_PATH_POINTS and can_group_pixels:
        weighted_colors = WeightedPoints.from_photo_colors(table)
        problem = Problem(table.points, step_functions, weighted_points=weighted_colors)
    else:
        # A custom step function, such as one that uses cosine distance, may depend on the origin.
        origin = None if step_functions.custom_names else choose_origin(table.points)
        problem = Problem(table.points, step_functions, origin=origin)
    initialization.validate_distinct_point_count(problem.weighted_points.points, k)
    return problem


def prepare_initial_means(
    parsed_means: list[list[float]], init: object, table: Table, standardize: bool | None
) -> Floats:
    """Validate `parsed_means`, and return them as a K × D array in the column order of `table`.

    If `init` is a DataFrame with the same column names as `table`, columns are matched by name.
    """
    means = np.array(parsed_means)
    column_count = len(table.columns)
    if means.shape[1] != column_count:
        raise ValueError(
            f"each mean in init needs {column_count} coordinates, one for each column used, "
            f"got {means.shape[1]}"
        )
    column_names = [str(name) for name in getattr(init, "columns", ())]
    if set(column_names) == set(table.columns):
        means = means[:, [column_names.index(name) for name in table.columns]]
    if table.scaling:
        units.reject_means_in_original_units(means, table.points, table.scaling)
    elif standardize is None:
        units.reject_means_in_standard_units(means, table)
    return means


def _diagnose_run(run: Run) -> Run:
    """Log a warning for the first step of `run` that is not k-means, and attach the Finding."""
    custom_names = run.problem.step_functions.custom_names
    if not custom_names:
        return run
    from .diagnostics.diagnosis import diagnose_custom_steps

    for step in run.steps:
        try:
            _ = step.cost  # An invalid cost function must fail here, and not during rendering.
        except StepFunctionError as error:
            raise StepFunctionError(f"in iteration {step.iteration}, {error}") from error.__cause__

    if finding := diagnose_custom_steps(run):
        iteration = run.steps[finding.step].iteration
        message = finding.format_message(run.points, iteration, MessageFormatter())
        log_warning(f"The custom step functions differ from k-means. {message}")
    if "cost" in custom_names:
        _warn_about_cost_increase(run)
    if run.cycle_start:
        log_warning(
            f"The custom step functions entered a cycle: iteration {run.iterations} starts "
            "from the same "
            f"means as iteration {run.cycle_start}. "
            "Check that assign and update minimize the same cost."
        )
    return replace(run, finding=finding)


def _warn_about_cost_increase(run: Run) -> None:
    """Log a warning for the first step that increases the cost, if there is one."""
    for previous_step, step in pairwise(run.steps[1:]):
        assert previous_step.cost is not None and step.cost is not None
        if step.cost > previous_step.cost + COST_RELATIVE_TOLERANCE * abs(previous_step.cost):
            log_warning(
                f"The custom cost increased from {previous_step.cost:.6g} to {step.cost:.6g} "
                f"in the {step.phase} step of iteration {step.iteration}."
            )
            return
