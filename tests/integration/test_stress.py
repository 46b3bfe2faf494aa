"""Stress tests of the process and the library: signals, closed pipes, threads and memory."""

import os
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.clustering import fast_path

BASE_COMMAND = [sys.executable, "-m", "naive_kmeans"]
LONG_ANIMATION_ARGUMENTS = ["animate", "--beta=2", "--smooth", "--size=1920x1080"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and /proc")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def measure_peak_megabytes(*arguments):
    launcher_script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", launcher_script, *BASE_COMMAND, *arguments]
    )
    return int(output.split()[-1]) / 1000


@pytest.mark.slow_except(1)
@linux_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal_prints_one_line_and_removes_temporary_files(signal_name):
    def restore_default_handler():
        signal.signal(getattr(signal, signal_name), signal.SIG_DFL)

    options = {
        "stderr": subprocess.PIPE,
        "start_new_session": True,
        "preexec_fn": restore_default_handler,
    }
    with subprocess.Popen([*BASE_COMMAND, *LONG_ANIMATION_ARGUMENTS], **options) as process:
        wait_until(lambda: any(path.stat().st_size for path in Path().iterdir()))
        # SIGHUP is sent only to the parent process, as a closed terminal displays no output.
        (os.kill if signal_name == "SIGHUP" else os.killpg)(
            process.pid, getattr(signal, signal_name)
        )
        assert process.stderr.read() == b"naive-kmeans: interrupted\n"
    assert (process.returncode, list(Path().iterdir())) == (130, [])


def test_interrupt_is_reported_when_library_raises_other_error():
    lines = ["import signal", "try: signal.raise_signal(signal.SIGTERM)", "finally: 1 / 0"]
    Path("numpy.py").write_text("\n".join(lines))
    result = subprocess.run([*BASE_COMMAND, "julia"], capture_output=True)
    assert (result.returncode, result.stderr.strip()) == (130, b"naive-kmeans: interrupted")


def test_interrupt_is_delivered_when_raised_in_finalizer():
    lines = ["import signal, time", "class A:", " def __del__(_): signal.raise_signal(2)", "A()"]
    lines += ["for _ in range(500): time.sleep(0.01)", "open('continued', 'w')"]
    Path("numpy.py").write_text("\n".join(lines))
    result = subprocess.run([*BASE_COMMAND, "julia"], capture_output=True)
    assert result.returncode == 130 and not Path("continued").exists()


@pytest.mark.slow_except(1)
@linux_only
@pytest.mark.parametrize("redirection", [">&-", "| true"])
def test_closed_stdout_exits_with_status_zero(redirection):
    line = f"set -o pipefail; {' '.join(BASE_COMMAND)} animate -o a.png {redirection}"
    result = subprocess.run(["bash", "-c", line], capture_output=True)
    assert (result.returncode, result.stderr, Path("a.png").exists()) == (0, b"", True)


@pytest.mark.slow
@linux_only
def test_peak_memory_is_independent_of_frame_count():
    short_run_megabytes, long_run_megabytes = (
        measure_peak_megabytes("julia", "--cost", f"--iterations={iteration_count}")
        for iteration_count in (40, 400)
    )
    assert (
        long_run_megabytes < short_run_megabytes + 25
    )  # Retaining the frames would take 130 MB more.


def test_concurrent_saves_agree_and_restore_global_settings():
    points = np.random.default_rng(0).normal(size=(120_000, 2))

    def render_png(file_stem):
        nk.load("penguins", [3, 4])
        return nk.animate(nk.kmeans(points, 8, max_iter=2)).save(f"{file_stem}.png")[0].read_bytes()

    expected_png = render_png("alone")
    original_settings = matplotlib.rcParams.copy(), list(warnings.filters), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(render_png, range(8))) == {expected_png}
    assert (
        matplotlib.rcParams.copy(),
        list(warnings.filters),
        threadpool_info(),
    ) == original_settings


@linux_only
def test_forked_child_clusters_large_data_and_returns_run():
    code = """
import multiprocessing, numpy as np, naive_kmeans as nk
points = np.random.default_rng(0).normal(size=(120_000, 2))
expected = nk.kmeans(points, 8, max_iter=2)
with multiprocessing.get_context("fork").Pool(1) as pool:
    actual = pool.apply_async(nk.kmeans, (points, 8), {"max_iter": 2}).get(timeout=60)
assert (actual.labels == expected.labels).all() and actual.history().equals(expected.history())
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_symlink_loop_is_rejected(run_failing_cli):
    Path("a.gif").symlink_to("b.gif")
    Path("b.gif").symlink_to("a.gif")
    assert "symbolic links" in run_failing_cli("animate", "-o", "a.gif")
    assert "neither a file" in run_failing_cli("animate", "a.gif")


def test_tilde_path_and_numpy_integer_column_are_accepted(monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path("home").absolute()))
    nk.animate(nk.kmeans(nk.load("iris", np.int64(1)))).save("~/x.png")
    assert [path.as_posix() for path in sorted(Path().rglob("*"))] == ["home", "home/x.png"]


@pytest.mark.parametrize("scale", [1e-130, 1, 1e130])
@pytest.mark.parametrize("outlier_factor", [1, 1e9])
def test_float32_assigner_is_exact_at_any_scale(scale, outlier_factor):
    points = np.random.default_rng(0).normal(size=(30_000, 4))
    points[7] *= outlier_factor
    for means in (points[:9], np.vstack([points[:3], points[3] * 1e9])):
        expected = algorithm.assign(points * scale, means * scale)
        assert (
            fast_path.Float32Assigner(algorithm.assign)(points * scale, means * scale) == expected
        ).all()


def test_photo_color_deduplication_changes_no_step():
    photo = nk.load("photo")
    for init in ("sample", "partition"):
        weighted_run, unweighted_run = (
            nk.kmeans(points, 6, init=init, max_iter=5) for points in (photo, photo.to_numpy())
        )
        assert weighted_run.problem.weighted_points.weights is not None or init == "partition"
        assert weighted_run.history()["switched"].equals(unweighted_run.history()["switched"])
        assert (
            weighted_run.means == unweighted_run.means
        ).all() and weighted_run.cost == pytest.approx(unweighted_run.cost)


def test_elbow_on_large_data_labels_all_points():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30_000, 2)) + 9 * rng.integers(3, size=(30_000, 1))
    elbow = nk.elbow(points, range(1, 5))
    assert (elbow.suggested.k, len(elbow.suggested.labels)) == (3, 30_000)
    assert elbow.suggested.cost == pytest.approx(nk.kmeans(points, 3, restarts=5).cost)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("last_cell", ["7,25", "n/a", "oops"])
def test_chunked_read_handles_irregular_last_row(last_cell):
    values = np.random.default_rng(0).normal(size=(120_000, 2))
    lines = [f"{x!r};{y!r}".replace(".", ",") for x, y in values.tolist()]
    Path("t.csv").write_text("\n".join(["x;y", *lines, f"1;{last_cell}"]))
    if last_cell == "oops":
        with pytest.raises(ValueError, match="line 120002, column y: 'oops'"):
            nk.load("t.csv")
    else:
        assert (nk.load("t.csv").to_numpy()[:120_000] == values).all()
