"""The Julia original: random initial rows, a fixed iteration count and no validation."""

from dataclasses import replace
from itertools import islice

import numpy as np

from .. import defaults, validation
from ..clustering import fast_path, step_functions
from ..clustering.initialization import create_start_step
from ..clustering.loop import iterate_steps
from ..clustering.problem import Problem
from ..clustering.run import Run, RunSource
from ..data.points import Points, to_table
from ..progress import track_progress
from ..public_api import wrap_public_function
from . import ties
from .rand import random_rows


@wrap_public_function
def julia_kmeans(
    points: Points,
    k: int | None = None,
    *,
    seed: int = defaults.DEFAULT_SEED,
    iterations: int = defaults.JULIA_ITERATIONS,
) -> Run:
    """Run the Julia original's k-means, and return a Run with its labels and means, bit for bit.

    Parameters
    ----------
    points : DataFrame, array or nested lists
        The data, with shape (N, D): one row for each point.
    k : int, optional
        The number of clusters. The default is 3.
    seed : int
        The argument of Julia's `Random.seed!`.
    iterations : int
        The exact number of iterations to run, whether or not the run converges.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> run = nk.julia_kmeans(nk.load("iris"), seed=42)
    >>> run.iterations, run.means.shape
    (15, (3, 2))
    """
    validation.validate_numbers(k=k, seed=seed, iterations=iterations)
    table = to_table(points)
    k = int(k or defaults.DEFAULT_K)
    seed = int(seed)
    points = np.asarray(table.points, float)
    functions = step_functions.resolve_step_functions(points)
    if "assign" in functions.custom_names:
        assign = ties.wrap_edited_assign(functions.assign, points.shape[1])
    elif len(points) >= fast_path.MIN_FAST_PATH_POINTS:
        assign = fast_path.Float32Assigner(ties.assign)
    else:
        assign = ties.assign
    problem = Problem(points, replace(functions, assign=assign))

    initial_step = create_start_step(problem, points[random_rows(seed, len(points), k)])
    # The mean of an empty cluster is NaN, which argmin selects from then on in Julia and NumPy.
    step_iterator = iterate_steps(initial_step, relocate_empty=False)
    steps = (initial_step, *track_progress(islice(step_iterator, 2 * int(iterations)), "steps"))
    has_converged = steps[-2].switched == 0 and not steps[-1].empty_clusters
    return Run(
        source=RunSource.JULIA,
        table=table,
        steps=steps,
        converged=has_converged,
        init="sample",
        seed=seed,
    )
