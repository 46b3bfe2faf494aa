"""The elbow method, which finds the lowest-cost run for each of several values of K."""

from collections.abc import Iterable

import numpy as np

from .. import defaults, validation
from ..algorithm import Floats
from ..data.points import ClassesInput, Points
from ..log import format_names, log_warning
from ..progress import track_progress
from ..public_api import wrap_public_function
from . import initialization
from .coreset import build_coreset
from .kmeans import MAX_TRIAL_ITERATIONS, create_problem, run_restarts
from .loop import relocate_empty_clusters, run_lloyd
from .problem import prepare_table
from .run import Elbow, Run
from .step_functions import resolve_step_functions

CORESET_SIZE = 3000
# Restarts on a coreset are fast, so their number is multiplied by `CORESET_RESTART_FACTOR`.
CORESET_RESTART_FACTOR = 3
# On a large table, point count × iteration count is at most `MAX_POINT_ITERATIONS` for each run.
MAX_POINT_ITERATIONS = 8_000_000
MIN_ITERATION_LIMIT = 5


@wrap_public_function
def elbow(
    points: Points,
    k: Iterable[int] = defaults.ELBOW_K_VALUES,
    *,
    restarts: int = defaults.ELBOW_RESTARTS,
    seed: int = defaults.DEFAULT_SEED,
    init: str = "k-means++",
    max_iter: int = defaults.DEFAULT_MAX_ITER,
    standardize: bool | None = None,
    classes: ClassesInput = None,
) -> Elbow:
    """Find the lowest-cost run for each K, and return the runs as an Elbow.

    The candidates for each K are several seeded runs and a warm start from the previous K.

    Parameters
    ----------
    points : DataFrame, array or nested lists
        The N × D data, with one row per point.
    k : iterable of int
        The values of K to try. Values above the number of distinct points are skipped.
    restarts : int
        The number of consecutive seeds to try for each K. On a large table, three times as many
        are compared on a weighted sample.
    seed : int
        The first of those seeds.
    init : str
        The initialization method: "sample", "spread", "partition" or "k-means++".
    max_iter : int
        The maximum number of iterations of each run. The limit is lowered as N grows.
    standardize : bool, optional
        Whether to scale each column to mean 0 and standard deviation 1. The means are then in
        standard units. By default the units are kept, and a warning is logged if one column
        dominates the distances.
    classes : str or N values, optional
        The true classes to compare the clusters with: a column name, or one value per point.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> result = nk.elbow([0, 2, 10, 12], range(1, 4))
    >>> [run.cost for run in result.runs], result.suggested.k
    ([104.0, 4.0, 2.0], 2)
    """
    k_values = validation.parse_elbow_k_values(k, init)
    validation.validate_numbers(restarts=restarts, seed=seed, max_iter=max_iter)
    table = prepare_table(points, standardize, classes, has_initial_means=False)
    distinct_count = initialization.count_distinct_points(table.points, max_count=k_values[-1] + 1)
    if k_values[0] <= distinct_count < k_values[-1]:
        log_warning(
            f"K is limited to {distinct_count}, the number of distinct points, "
            f"but k has values up to {k_values[-1]}."
        )
        k_values = [k_value for k_value in k_values if k_value <= distinct_count]

    max_k = k_values[-1]
    problem = create_problem(table, resolve_step_functions(table.points), max_k, init)
    coreset = build_coreset(problem, max_k, sample_size=CORESET_SIZE)
    is_sampled = coreset is not problem
    seed_count = int(restarts) * (CORESET_RESTART_FACTOR if is_sampled else 1)
    seeds = range(int(seed), int(seed) + seed_count)

    # `iteration_budget` decreases with the point count, because late iterations take as long as
    # early ones but reduce the cost much less.
    iteration_budget = max(MIN_ITERATION_LIMIT, MAX_POINT_ITERATIONS // len(table.points))

    def run_from_means(means: Floats, iterations: int = min(max_iter, iteration_budget)) -> Run:
        return run_lloyd(table, initialization.create_steps_from_means(problem, means), iterations)

    def run_from_seeds(k: int) -> Run:
        if not is_sampled:
            return run_restarts(table, problem, k, init, seeds, max_iter)
        trial_iterations = min(max_iter, MAX_TRIAL_ITERATIONS)
        trial_run = run_restarts(table, coreset, k, init, seeds, max_iter=trial_iterations)
        return run_from_means(trial_run.means + problem.origin)

    runs = [run_from_seeds(k_values[0])]
    for k_value in track_progress(k_values[1:], "values of K"):
        best_run = run_from_seeds(k_value)
        warm_start_means = _extend_means(runs[-1], k_value)
        # On a large table, the warm start is completed only if its cost after one iteration
        # is lower than `best_run.cost`.
        if not is_sampled or run_from_means(warm_start_means, iterations=1).cost < best_run.cost:
            best_run = min(best_run, run_from_means(warm_start_means), key=lambda run: run.cost)
        runs.append(best_run)
    _log_unconverged_runs(runs, max_iter)
    result = Elbow(tuple(runs))
    if result.suggested.k == max_k and max_k < distinct_count:
        log_warning(
            f"The best silhouette is at K = {max_k}, the largest that was tried, so the range may "
            "be too small. Pass larger values to -k (in Python, k=)."
        )
    return result


def _log_unconverged_runs(runs: list[Run], max_iter: int) -> None:
    unconverged_runs = [run for run in runs if not run.converged]
    if not unconverged_runs:
        return
    k_values = format_names([str(run.k) for run in unconverged_runs])
    if any(run.iterations >= max_iter for run in unconverged_runs):
        hint = f"Increase --max-iter (in Python, max_iter=), which is {max_iter}"
    else:
        hint = "On a large table, elbow stops each run early"
    log_warning(
        f"The runs did not converge for K = {k_values}, so their costs may be too high. {hint}."
    )


def _extend_means(run: Run, k: int) -> Floats:
    """Return K × D means: those of `run`, and new ones at the points farthest from their means.

    A run that starts from these means cannot end with a higher cost than `run`.
    """
    placeholder_means = np.full((k - run.k, run.means.shape[1]), np.nan)
    means = np.vstack([run.means, placeholder_means])
    return relocate_empty_clusters(
        run.points, run.labels, means, empty_clusters=list(range(run.k, k))
    )
