"""Benchmarks against the baselines, printed as the Markdown tables in docs/performance.md.

usage: python benchmarks/run.py [release] [gifs] [python] [cores] [sklearn] [engine] [startup]
                                [browser] [features] [calls] [limits]

In `features`, `calls` and `limits`, each figure is followed by its ratio to the last release.
"""

import compileall
import logging
import os
import runpy
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
from calls import time_call
from inputs import (
    IRIS_PATH,
    generate_blobs,
    prepare_array,
    prepare_csv,
    prepare_flat_image,
    prepare_photo,
)
from matplotlib.figure import Figure
from measure import (
    BENCHMARK_DIRECTORY,
    CLI_COMMAND,
    Comparison,
    compare_processes,
    compare_with_release,
    compare_workload,
    measure_process,
)
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import naive_kmeans as nk
from naive_kmeans.algorithm import Floats

TableRows = Iterator[list[str]]

BASELINE_SCRIPT_PATH = str(BENCHMARK_DIRECTORY / "baseline.py")
POINT_COUNTS = (1000, 10**6)
COMMON_FEATURE_OPTIONS = "--max-iter 15 -k 8"
FEATURE_OPTIONS = """
--cost
--smooth
--init k-means++
--restarts 10
--beta 1 --cost
--merge 2
--seed 1,2
-k 50
--standardize
--show spokes,numbers
--show silhouette,profiles
--show data
--show names --row-names kind
--classes kind
-o a.png
-o a.mp4
-o a.html
-o {}.png
-o {}.svg
-o {}.pdf
--step all -o a.pdf
--sheet a.pdf
-o a.csv
-o a.json
--init sample,k-means++
--seed 1,2,3,4,5,6,7,8,9,10,11,12 -o a.png
"""
ARRAY_SCRIPT = """
import numpy as np
import naive_kmeans as nk
nk.animate(nk.kmeans(np.random.default_rng(0).normal(size=(150, 2)))).save("a.gif")
"""
# MEASURE_DRAG_FPS_SCRIPT moves a mean once per animation frame, and returns the frame rate.
MEASURE_DRAG_FPS_SCRIPT = """async () => {
  const startTime = performance.now();
  for (let i = 0; i < 120; i++) {
    moveMean(0, [100 + 2 * i, 80 + i]);
    plot.context.getImageData(0, 0, 1, 1);  // Reading a pixel blocks until drawing is complete.
    await new Promise(requestAnimationFrame);
  }
  return 120000 / (performance.now() - startTime);
}"""
# MEASURE_SEEK_TIME_SCRIPT seeks to the player's last frame, and returns the duration in
# milliseconds.
MEASURE_SEEK_TIME_SCRIPT = """async () => {
  const startTime = performance.now();
  pauseAtStep(stepCount);
  await state.renderPromise;
  return performance.now() - startTime;
}"""


def build_baseline_argv(
    table_path: str, k: int, animation: nk.Animation, frames_per_iteration: int
) -> list[str]:
    """Return the argv that makes baseline.py match the frame count and size of `animation`."""
    integer_arguments = [k, len(animation.timeline), frames_per_iteration, *animation.size]
    return [BASELINE_SCRIPT_PATH, table_path, *map(str, integer_arguments), "baseline.gif"]


def format_speedup_cells(baseline_seconds: float, candidate_seconds: float) -> list[str]:
    speedup = baseline_seconds / candidate_seconds
    return [f"{baseline_seconds:.2f} s", f"{candidate_seconds:.2f} s", f"{speedup:.2f}×"]


def format_comparison_cells(comparison: Comparison) -> list[str]:
    """Return cells with both durations, the speedup, and the peak memory of the current code."""
    speedup_cells = format_speedup_cells(comparison.baseline.seconds, comparison.candidate.seconds)
    return [*speedup_cells, f"{comparison.candidate.peak_bytes / 1e6:,.0f} MB"]


def format_release_cell(comparison: Comparison) -> str:
    """Return a cell with the time and the memory, each with its ratio to the last release."""
    cell = (
        f"{comparison.candidate.seconds:.2f} s ({comparison.time_ratio:.2f}), "
        f"{comparison.candidate.peak_bytes / 1e6:,.0f} MB ({comparison.memory_ratio:.2f})"
    )
    return f"{cell} **regression**" if comparison.is_regression else cell


def format_target_row(
    description: str, comparison: Comparison, required_speedup: float, aim: str
) -> list[str]:
    result = "met" if comparison.speedup >= required_speedup else "**missed**"
    return [description, *format_comparison_cells(comparison), f"{required_speedup}×", aim, result]


def compare_feature(point_count: int, options: str) -> Comparison:
    """Compare `animate` with `options` on a generated table with the last release."""
    table_path = prepare_csv(point_count, has_classes="kind" in options)
    arguments = shlex.split(f"{COMMON_FEATURE_OPTIONS} {options}")
    return compare_with_release(*CLI_COMMAND, "animate", table_path, *arguments)


@cache  # The `release` and `gifs` tables share the slowest comparisons.
def compare_gif_with_baseline(subcommand: str, source: str, k: int) -> tuple[int, Comparison]:
    """Return the frame count of the GIF of `subcommand`, and its comparison with baseline.py."""
    points = nk.load(source)
    if subcommand == "julia":
        run = nk.julia_kmeans(points, k)
        iteration_option = "--iterations=15"
        frames_per_iteration = 1
    else:
        run = nk.kmeans(points, k, max_iter=15)
        iteration_option = "--max-iter=15"
        frames_per_iteration = 2
    animation = nk.animate(run)
    table_path = IRIS_PATH if source == "iris" else source
    comparison = compare_processes(
        [sys.executable, *build_baseline_argv(table_path, k, animation, frames_per_iteration)],
        [*CLI_COMMAND, subcommand, source, "-k", str(k), iteration_option],
        repeat_count=5,
    )
    return len(animation.timeline), comparison


def benchmark_release_targets() -> TableRows:
    yield ["Work", "Last release", "Ours", "Ratio", "Memory", "Must", "Aim", "Result"]
    for description, workload_name, source, repeat_count, required_speedup, aim in (
        ("A GIF of Iris in a running process, `animate`", "gif", "iris", 5, 1.7, "2.5×"),
        ("The same, `julia`", "julia-gif", "iris", 5, 1.7, "2.5×"),
        ("`animate` with `smooth=True, cost=True`", "smooth-gif", "iris", 3, 1.5, "2×"),
        ("`julia` with `smooth=True, cost=True`", "smooth-julia-gif", "iris", 3, 1.5, "2×"),
        ("`julia` with 300 iterations", "long-julia-gif", "iris", 3, 5, "12×"),
        ('A GIF of `digits` with `show="silhouette"`', "silhouette-gif", "digits", 1, 1.4, "3×"),
        ("The labels CSV of a million rows", "labels-csv", prepare_csv(10**6), 1, 3, "4×"),
    ):
        comparison = compare_workload(
            workload_name, source, repeat_count, process_count=repeat_count
        )
        yield format_target_row(description, comparison, required_speedup, aim)

    for description, source, options, repeat_count in (
        ("`animate blobs -k 2,3,4`", "blobs", "-k 2,3,4", 15),
        ("the HTML player of Iris", "iris", "-o a.html", 15),
        ("smooth 1080p, 4,000 points", prepare_csv(4000), "-k 16 --smooth --size 1920x1080", 3),
    ):
        command = [*CLI_COMMAND, "animate", source, *options.split()]
        comparison = compare_with_release(*command, repeat_count=repeat_count)
        yield format_target_row(f"Whole process: {description}", comparison, 1.2, "1.6×")

    comparison = compare_with_release(sys.executable, "-c", ARRAY_SCRIPT, repeat_count=11)
    yield format_target_row("A script that animates a NumPy array", comparison, 1.2, "1.4×")

    description = "Soft k-means on a million points, to a GIF with its cost"
    yield format_target_row(description, compare_feature(10**6, "--beta 1 --cost"), 1.6, "2.5×")

    description = "A 12-megapixel image of two flat colors and four red pixels"
    comparison = compare_with_release(*CLI_COMMAND, "animate", prepare_flat_image())
    yield format_target_row(description, comparison, 5, "as fast as a photo")

    merge_arguments = [prepare_csv(5000, column_count=10), "-k", "1000", "--merge", "2"]
    comparison = compare_with_release(*CLI_COMMAND, "animate", *merge_arguments)
    yield format_target_row("`-k 1000 --merge 2` on 5,000 × 10", comparison, 2, "10×")

    for subcommand in ("julia", "animate"):
        description = f"`{subcommand}` on a million points, against `baseline.py` instead"
        _, comparison = compare_gif_with_baseline(subcommand, prepare_csv(10**6), 8)
        yield format_target_row(description, comparison, 4.5, "8×")


def benchmark_gifs() -> TableRows:
    yield ["Whole process, to a GIF", "Frames", "Baseline", "Ours", "Ratio", "Memory"]
    for description, source, k in (
        ("Iris", "iris", 3),
        ("100,000 points", prepare_csv(10**5), 8),
        ("1,000,000 points", prepare_csv(10**6), 8),
    ):
        for subcommand in ("julia", "animate"):
            frame_count, comparison = compare_gif_with_baseline(subcommand, source, k)
            cells = format_comparison_cells(comparison)
            yield [f"`{subcommand}`, {description}, K = {k}", str(frame_count), *cells]


def benchmark_python_api() -> TableRows:
    yield ["From Python", "matplotlib", "Ours", "Ratio"]
    animation = nk.animate(nk.kmeans(nk.load("iris")))
    baseline_argv = build_baseline_argv(IRIS_PATH, 3, animation, frames_per_iteration=2)
    script = 'import naive_kmeans as nk; nk.animate(nk.kmeans(nk.load("iris"))).save("a.gif")'
    comparison = compare_processes(
        [sys.executable, *baseline_argv], [sys.executable, "-c", script], repeat_count=3
    )
    cells = format_speedup_cells(comparison.baseline.seconds, comparison.candidate.seconds)
    yield ["Iris to a GIF, whole script", *cells]

    def save_baseline_gif() -> None:
        with mock.patch.object(sys, "argv", baseline_argv):
            runpy.run_path(BASELINE_SCRIPT_PATH)["plt"].close()

    def save_candidate_gif() -> None:
        nk.animate(nk.kmeans(nk.load("iris"))).save("a.gif")

    points = generate_blobs(10**5)
    model = KMeans(8, random_state=0).fit(points)
    means = model.cluster_centers_

    def save_baseline_image() -> None:
        ax = Figure((7.2, 5)).add_subplot()
        ax.scatter(points[:, 0], points[:, 1], s=2, c=model.labels_, linewidths=0)
        ax.scatter(means[:, 0], means[:, 1], s=100, c="black", marker="X")
        ax.get_figure(root=True).savefig("baseline.png")  # type: ignore[union-attr]

    def save_candidate_image() -> None:
        nk.animate(nk.from_estimator(model, points)).save("a.png")

    for description, save_baseline, save_candidate in (
        ("A second GIF of Iris, as in a notebook", save_baseline_gif, save_candidate_gif),
        ("`from_estimator` on 100,000 points, to a PNG", save_baseline_image, save_candidate_image),
    ):
        durations = [(time_call(save_baseline), time_call(save_candidate)) for _ in range(3)]
        yield [description, *format_speedup_cells(*np.median(durations, axis=0))]


def benchmark_parallel_speedup() -> TableRows:
    yield ["Whole process, `animate`", "One core", "Two cores", "Ratio", "Memory"]
    for point_count, options in (
        (4000, "-k 16 --smooth --size 1920x1080"),
        (1000, "-k 8 -o {}.pdf"),
    ):
        command = [*CLI_COMMAND, "animate", prepare_csv(point_count), *options.split()]
        comparison = compare_processes(
            ["taskset", "-c", "0", *command], ["taskset", "-c", "0,1", *command]
        )
        yield [f"{point_count:,} points, `{options}`", *format_comparison_cells(comparison)]


def benchmark_against_sklearn() -> TableRows:
    yield ["Whole process, to a PNG", "scikit-learn script", "Ours", "Ratio", "Memory"]
    baseline_command = [sys.executable, str(BENCHMARK_DIRECTORY / "sklearn_baseline.py")]
    for description, table_path, source in (
        ("Iris", IRIS_PATH, "iris"),
        ("100,000 points", prepare_csv(10**5), prepare_csv(10**5)),
    ):
        comparison = compare_processes(
            [*baseline_command, "elbow", table_path, "2"],
            [*CLI_COMMAND, "elbow", source],
        )
        yield [f"`elbow`, K = 1 to 9, {description}", *format_comparison_cells(comparison)]

    photo_path = prepare_photo(megapixels=1)
    initial_means = nk.kmeans(nk.load(photo_path), k=16, max_iter=1).steps[0].means
    init_option = " ".join(",".join(f"{value:g}" for value in mean) for mean in initial_means)
    comparison = compare_processes(
        [*baseline_command, "photo", photo_path, init_option],
        [*CLI_COMMAND, "animate", photo_path, "--init", init_option, "-o", "a.png"],
    )
    yield ["A 1-megapixel photo, K = 16", *format_comparison_cells(comparison)]


def run_reference_loop(points: Floats, means: Floats) -> None:
    """Run 15 iterations of unoptimized Lloyd's algorithm on `points`, starting from `means`."""
    for _ in range(15):
        labels = cdist(points, means, "sqeuclidean").argmin(axis=1)
        means = np.array([points[labels == k].mean(axis=0) for k in range(len(means))])


def run_kmeans(points: Floats, means: Floats) -> object:
    """Run 15 iterations of `nk.kmeans`, and evaluate the lazily computed labels and cost."""
    run = nk.kmeans(points, init=means, max_iter=15)
    assert run.iterations == 15
    return run.labels, run.cost


def benchmark_engine() -> TableRows:
    yield ["15 iterations", "Literal loop", "`nk.kmeans`", "Ratio", "scikit-learn"]
    for point_count, column_count, k in ((10**6, 2, 8), (10**5, 16, 16), (10**5, 64, 64)):
        points = generate_blobs(point_count, column_count, k)
        initial_means = points[:k]
        implementations: list[Callable[[], object]] = [
            partial(run_reference_loop, points, initial_means),
            partial(run_kmeans, points, initial_means),
            partial(KMeans(k, init=initial_means, n_init=1, max_iter=15, tol=0).fit, points),
        ]
        reference_seconds, kmeans_seconds, sklearn_seconds = (
            median(time_call(implementation) for _ in range(3))
            for implementation in implementations
        )
        yield [
            f"{point_count:,} × {column_count}, K = {k}",
            f"{reference_seconds:.2f} s",
            f"{kmeans_seconds:.2f} s",
            f"{reference_seconds / kmeans_seconds:.1f}×",
            f"{sklearn_seconds:.2f} s",
        ]


def benchmark_startup() -> TableRows:
    yield ["Whole process", "Time"]
    for command_line, command, expected_status in (
        ('python -c "import numpy"', [sys.executable, "-c", "import numpy"], 0),
        ("naive-kmeans --help", [*CLI_COMMAND, "--help"], 0),
        ("naive-kmeans animate -k 0", [*CLI_COMMAND, "animate", "-k", "0"], 2),
    ):
        seconds = median(measure_process(command, expected_status).seconds for _ in range(7))
        yield [f"`{command_line}`", f"{1000 * seconds:.0f} ms"]


def benchmark_browser() -> TableRows:
    from playwright.sync_api import sync_playwright

    yield ["In Chromium, with no GPU", "Result"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for point_count, k in ((150, 3), (5000, 5), (5000, 20)):
            points = generate_blobs(point_count)
            explorer_path = nk.Explorer(points, init=points[:k]).save(f"{point_count}-{k}.html")[0]
            page.goto(explorer_path.resolve().as_uri())
            frame_rate = page.evaluate(MEASURE_DRAG_FPS_SCRIPT)
            description = f"A drag on {point_count:,} points, K = {k}"
            yield [description, f"{frame_rate:.0f} frames a second"]
        animation = nk.animate(nk.kmeans(generate_blobs(4000), k=8), smooth=True)
        page.goto(animation.save("player.html")[0].resolve().as_uri())
        description = f"The player, from the first of {len(animation.timeline)} frames to the last"
        yield [description, f"{page.evaluate(MEASURE_SEEK_TIME_SCRIPT):.0f} ms"]


def benchmark_adapters() -> TableRows:
    yield ["From Python, K = 8", *(f"{point_count:,} points" for point_count in POINT_COUNTS)]
    for description, workload_name in (
        ("`from_history`, 15 iterations of means", "mean-history"),
        ("The same with labels", "labeled-history"),
        ("The same with a wrong last step", "incorrect-history"),
        ("`from_estimator`", "estimator"),
    ):
        # A call on few points takes milliseconds, so it needs more repeats for a stable median.
        comparisons = [
            compare_workload(workload_name, prepare_array(point_count), repeat_count)
            for point_count, repeat_count in zip(POINT_COUNTS, (99, 1), strict=True)
        ]
        yield [description, *map(format_release_cell, comparisons)]


def benchmark_limits() -> TableRows:
    yield ["`animate`", "Time and memory"]
    for description, options in (
        ("Iris at 4096 × 4096, to a GIF", "--size 4096x4096"),
        ("Iris at 8192 × 8192, to a PNG", "--size 8192x8192 -o a.png"),
        ("Iris at `--fps 0.01`, to an MP4", "--fps 0.01 -o a.mp4"),
        (
            "A 20-megapixel photo, K = 8, to a PNG",
            f"{shlex.quote(prepare_photo(19.9))} -k 8 -o a.png",
        ),
        (
            "A 50-megapixel photo, K = 8, to a PNG",
            f"{shlex.quote(prepare_photo(50))} -k 8 -o a.png",
        ),
    ):
        comparison = compare_with_release(*CLI_COMMAND, "animate", *shlex.split(options))
        yield [description, format_release_cell(comparison)]


def benchmark_features() -> TableRows:
    column_headers = [f"{point_count:,} points" for point_count in POINT_COUNTS]
    yield [f"`animate {COMMON_FEATURE_OPTIONS}`", *column_headers]
    for options in FEATURE_OPTIONS.splitlines():
        comparisons = [compare_feature(point_count, options) for point_count in POINT_COUNTS]
        yield [f"`{options}`" if options else "alone", *map(format_release_cell, comparisons)]

    table_paths = [prepare_csv(point_count) for point_count in POINT_COUNTS]
    wide_table_paths = [prepare_csv(point_count, column_count=8) for point_count in POINT_COUNTS]
    photo_paths = [prepare_photo(megapixels) for megapixels in (0.12, 12)]
    for description, subcommand, input_paths, options in (
        ("on 8 columns", "animate", wide_table_paths, COMMON_FEATURE_OPTIONS),
        ("`elbow` instead", "elbow", table_paths, ""),
        ("`explore` instead", "explore", table_paths, "-o a.html"),
        ("a photo of 0.12 and 12 megapixels, to convergence", "animate", photo_paths, "-k 8"),
    ):
        comparisons = [
            compare_with_release(*CLI_COMMAND, subcommand, path, *options.split())
            for path in input_paths
        ]
        yield [description, *map(format_release_cell, comparisons)]


BENCHMARKS = {
    "release": benchmark_release_targets,
    "gifs": benchmark_gifs,
    "python": benchmark_python_api,
    "cores": benchmark_parallel_speedup,
    "sklearn": benchmark_against_sklearn,
    "engine": benchmark_engine,
    "startup": benchmark_startup,
    "browser": benchmark_browser,
    "features": benchmark_features,
    "calls": benchmark_adapters,
    "limits": benchmark_limits,
}

if __name__ == "__main__":
    # Precompile the bytecode, as pip does on installation.
    compileall.compile_dir(Path(nk.__file__).parent, quiet=1)
    logging.getLogger("naive_kmeans").disabled = True
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        for benchmark_name in sys.argv[1:] or BENCHMARKS:
            for row_index, cells in enumerate(BENCHMARKS[benchmark_name]()):
                print("|", " | ".join(cells), "|", flush=True)
                if row_index == 0:
                    print("|" + "---|" * len(cells), flush=True)
            print()
