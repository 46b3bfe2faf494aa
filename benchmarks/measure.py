"""Measurement of time and memory, and comparison with a baseline or with the last release."""

import compileall
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

LAST_RELEASE_COMMIT = "b7d807c"
BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
CLI_COMMAND = (sys.executable, "-m", "naive_kmeans")
MEMORY_POLL_INTERVAL_SECONDS = 0.05
# A time or memory ratio to the last release above `MAX_RELEASE_RATIO` is a regression.
MAX_RELEASE_RATIO = 1.1
REGRESSION_REPEAT_COUNT = 5


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: float
    stdout: str = ""


@dataclass(frozen=True)
class Comparison:
    """Measurements of the same work by a baseline and by the current code."""

    baseline: Measurement
    candidate: Measurement

    @property
    def speedup(self) -> float:
        return self.baseline.seconds / self.candidate.seconds

    @property
    def time_ratio(self) -> float:
        return self.candidate.seconds / self.baseline.seconds

    @property
    def memory_ratio(self) -> float:
        return self.candidate.peak_bytes / self.baseline.peak_bytes

    @property
    def is_regression(self) -> bool:
        return max(self.time_ratio, self.memory_ratio) > MAX_RELEASE_RATIO


def measure_process(command: Sequence[str], expected_status: int = 0) -> Measurement:
    """Run `command` in an empty directory, and return its wall-clock time and peak memory."""
    with TemporaryDirectory() as directory:
        peak_bytes = 0
        start_time = time.perf_counter()
        with subprocess.Popen(
            command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            while True:
                try:
                    stdout, stderr = process.communicate(timeout=MEMORY_POLL_INTERVAL_SECONDS)
                    break
                except subprocess.TimeoutExpired:
                    peak_bytes = max(peak_bytes, _read_peak_memory(process.pid))
        seconds = time.perf_counter() - start_time
    if process.returncode != expected_status:
        raise RuntimeError(f"{command} exited with status {process.returncode}: {stderr}")
    return Measurement(seconds, peak_bytes, stdout)


def _read_peak_memory(pid: int) -> int:
    """Return the sum of the peak resident set sizes of process `pid` and its live descendants.

    The kernel tracks each peak, so polling can be too infrequent to distort the duration.
    """
    total_bytes = 0
    with suppress(psutil.Error, OSError):  # A process may exit at any time.
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            status = Path(f"/proc/{process.pid}/status").read_text()
            if match := re.search(r"VmHWM:\s*(\d+) kB", status):
                total_bytes += 1024 * int(match[1])
    return total_bytes


def measure_workload(command: Sequence[str]) -> Measurement:
    """Run a `command` of calls.py, and return the time that it prints and its peak memory."""
    measurement = measure_process(command)
    return replace(measurement, seconds=float(measurement.stdout))


def _compute_median(measurements: Sequence[Measurement]) -> Measurement:
    return Measurement(
        seconds=median(measurement.seconds for measurement in measurements),
        peak_bytes=median(measurement.peak_bytes for measurement in measurements),
    )


def _combine_comparisons(comparisons: Sequence[Comparison]) -> Comparison:
    return Comparison(
        baseline=_compute_median([comparison.baseline for comparison in comparisons]),
        candidate=_compute_median([comparison.candidate for comparison in comparisons]),
    )


def compare_processes(
    baseline_command: Sequence[str], candidate_command: Sequence[str], repeat_count: int = 1
) -> Comparison:
    """Run the two commands alternately, `repeat_count` times each, and compare their medians."""
    comparisons = [
        Comparison(measure_process(baseline_command), measure_process(candidate_command))
        for _ in range(repeat_count)
    ]
    return _combine_comparisons(comparisons)


@cache
def _check_out_release() -> Path:
    """Clone and precompile the last release in the current directory, and return its path."""
    directory = Path("release").resolve()
    subprocess.run(["git", "clone", "-qn", BENCHMARK_DIRECTORY.parent, directory], check=True)
    subprocess.run(["git", "-C", directory, "checkout", "-q", LAST_RELEASE_COMMIT], check=True)
    compileall.compile_dir(directory / "naive_kmeans", quiet=1)
    return directory


@cache  # Some commands occur in more than one table.
def compare_with_release(
    *command: str,
    repeat_count: int = 1,
    measure: Callable[[Sequence[str]], Measurement] = measure_process,
) -> Comparison:
    """Run `command` with the last release and the current code, `repeat_count` times each.

    An apparent regression is measured until it has `REGRESSION_REPEAT_COUNT` runs.
    """
    release_command = ["env", f"PYTHONPATH={_check_out_release()}", *command]

    def compare_once() -> Comparison:
        return Comparison(measure(release_command), measure(command))

    comparisons = [compare_once() for _ in range(repeat_count)]
    if _combine_comparisons(comparisons).is_regression:
        comparisons += [compare_once() for _ in range(repeat_count, REGRESSION_REPEAT_COUNT)]
    return _combine_comparisons(comparisons)


def compare_workload(
    workload_name: str, source: str, repeat_count: int, process_count: int = 1
) -> Comparison:
    """Compare the median of `repeat_count` calls of a workload in calls.py with the release.

    Each version runs in `process_count` processes, which alternate with those of the other.
    """
    script_path = str(BENCHMARK_DIRECTORY / "calls.py")
    command = [sys.executable, script_path, workload_name, source, str(repeat_count)]
    return compare_with_release(*command, repeat_count=process_count, measure=measure_workload)
