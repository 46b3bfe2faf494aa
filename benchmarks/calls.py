"""Time one workload in a running process, and print its median duration in seconds.

Both the last release and the current code run this script, so it uses only the released API.

usage: calls.py WORKLOAD INPUT REPEAT_COUNT
"""

import logging
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

from naive_kmeans import animate, from_history, julia_kmeans, kmeans, load

# A `prepare_` function does the untimed setup for an input, and returns the call to time.
Workload = Callable[[], object]


def prepare_gif(source: str, is_smooth: bool = False) -> Workload:
    points = load(source)
    return lambda: animate(kmeans(points), smooth=is_smooth, cost=is_smooth).save("a.gif")


def prepare_julia_gif(source: str, is_smooth: bool = False, iterations: int = 15) -> Workload:
    points = load(source)

    def save_gif() -> None:
        run = julia_kmeans(points, iterations=iterations)
        animate(run, smooth=is_smooth, cost=is_smooth).save("a.gif")

    return save_gif


def prepare_silhouette_gif(source: str) -> Workload:
    points = load(source)
    return lambda: animate(kmeans(points, 10), show="silhouette").save("a.gif")


def prepare_labels_csv(source: str) -> Workload:
    return partial(animate(kmeans(load(source), 8, max_iter=15)).save, "a.csv")


def prepare_history(
    array_path: str, has_labels: bool = False, has_incorrect_step: bool = False
) -> Workload:
    points = np.load(array_path)
    initial_step, *steps = kmeans(points, 8, max_iter=15).steps
    update_steps = steps[1::2]
    if not has_labels:
        return partial(from_history, points, [step.means for step in (initial_step, *update_steps)])
    entries = [(step.labels, step.means) for step in update_steps]
    if has_incorrect_step:
        entries[-1] = (steps[-1].labels, 2 * update_steps[-1].means)
    return partial(from_history, points, [initial_step.means, *entries])


def prepare_estimator(array_path: str) -> Workload:
    # These imports are slow, and no other workload needs them.
    from sklearn.cluster import KMeans

    from naive_kmeans import from_estimator

    points = np.load(array_path)
    return partial(from_estimator, KMeans(8, random_state=0).fit(points), points)


PREPARE_FUNCTION_BY_WORKLOAD: dict[str, Callable[[str], Workload]] = {
    "gif": prepare_gif,
    "smooth-gif": partial(prepare_gif, is_smooth=True),
    "julia-gif": prepare_julia_gif,
    "smooth-julia-gif": partial(prepare_julia_gif, is_smooth=True),
    "long-julia-gif": partial(prepare_julia_gif, iterations=300),
    "silhouette-gif": prepare_silhouette_gif,
    "labels-csv": prepare_labels_csv,
    "mean-history": prepare_history,
    "labeled-history": partial(prepare_history, has_labels=True),
    "incorrect-history": partial(prepare_history, has_labels=True, has_incorrect_step=True),
    "estimator": prepare_estimator,
}


def time_call(function: Workload) -> float:
    """Return the wall-clock duration of `function()` in seconds."""
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


if __name__ == "__main__":
    logging.getLogger("naive_kmeans").disabled = True
    workload_name, source, repeat_count = sys.argv[1:]
    workload = PREPARE_FUNCTION_BY_WORKLOAD[workload_name](source)
    print(median(time_call(workload) for _ in range(int(repeat_count))))
