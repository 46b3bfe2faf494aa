"""Tests that worker processes produce identical output and terminate with their parent."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import matplotlib
import numpy as np
import psutil
import pytest
from fontTools.ttLib import TTFont
from matplotlib.font_manager import fontManager

import naive_kmeans as nk
from naive_kmeans import defaults
from naive_kmeans.render import batches
from tests.helpers.processes import CLI_COMMAND
from tests.helpers.webdriver import wait_until

SLOW_COMMAND_LINE = "animate blobs -k 16 --smooth --fps 0.1 --size 1920x1080"
BLOB_RUN = nk.kmeans(nk.load("blobs"), max_iter=2)


def has_exited(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def parent_batch_indices(monkeypatch):
    """Record the batches that the parent process encodes, after waiting for its workers to exit.

    A test may append a callback to the list, which is then called once with each worker.
    """
    monkeypatch.setattr(batches, "MIN_PARALLEL_SECONDS", 0)
    original_encode_batch = batches.FrameBatchEncoder.__call__
    existing_children = psutil.Process().children()
    batch_indices = []

    def encode_after_workers_exit(self, batch_index):
        workers = [child for child in psutil.Process().children() if child not in existing_children]
        while batch_indices and callable(batch_indices[0]) and workers:
            callback = batch_indices.pop()
            for worker in workers:
                callback(worker)
        wait_until(lambda: all(map(has_exited, workers)))
        batch_indices.append(batch_index)
        return original_encode_batch(self, batch_index)

    monkeypatch.setattr(batches.FrameBatchEncoder, "__call__", encode_after_workers_exit)
    return batch_indices


def render_files(filename, worker_count, run=BLOB_RUN, **options):
    """Save an animation of `run`, and return the bytes of each written file."""
    paths = nk.animate(run, workers=worker_count, **options).save(f"{worker_count}/{filename}")
    return [path.read_bytes() for path in paths]


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("dataset_name", "filename", "worker_count"),
    [("penguins", "a.gif", 2), ("photo", "a.gif", 1), ("iris", "{}.svg", 1)],
)
def test_parallel_output_equals_serial_output(
    parent_batch_indices, dataset_name, filename, worker_count
):
    run = nk.kmeans(nk.load(dataset_name), 8, max_iter=6, standardize=True)
    options = {"cost": True, "size": "400x240", "smooth": dataset_name == "penguins", "fps": 4}
    parallel_output = render_files(filename, worker_count, run, **options)
    assert parent_batch_indices == [0]
    assert parallel_output == render_files(filename, worker_count=0, run=run, **options)
    assert parent_batch_indices[-1] > 0


@pytest.mark.slow
def test_worker_ignores_modules_in_working_directory_and_uses_parent_fonts(
    parent_batch_indices, monkeypatch
):
    for module_name in ("signal", "select", "random"):
        Path(f"{module_name}.py").write_text("open('was_imported', 'w')")
    with TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSerif.ttf")) as font:
        for name_record in font["name"].names:
            name_record.string = str(name_record).replace("DejaVu", "Custom")
        font.save("custom.ttf")
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    fontManager.addfont(Path("custom.ttf").absolute())
    options = {"smooth": True, "fps": 2, "theme": {"font": "Custom Serif"}}
    parallel_output = render_files("a.gif", worker_count=1, **options)
    assert parent_batch_indices == [0] and not Path("was_imported").exists()
    assert parallel_output == render_files("a.gif", worker_count=0, **options)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("failure_mode", ["killed", "missing_executable", "missing_directory"])
def test_parent_encodes_all_batches_when_worker_fails(
    parent_batch_indices, monkeypatch, failure_mode
):
    if failure_mode == "killed":
        parent_batch_indices.append(psutil.Process.kill)
    elif failure_mode == "missing_executable":
        monkeypatch.setattr(sys, "executable", "/no/such/path")
    else:
        monkeypatch.setattr(tempfile, "tempdir", "/no/such/path")
    parallel_output = render_files("a.gif", worker_count=1, smooth=True, fps=2)
    assert parent_batch_indices == [0, 1]
    assert parallel_output == render_files("a.gif", worker_count=0, smooth=True, fps=2)


@pytest.mark.slow
def test_worker_does_not_rerun_stdin_script_without_main_guard():
    script = (
        "import naive_kmeans as nk; print('once')\n"
        "from naive_kmeans.render import batches; batches.MIN_PARALLEL_SECONDS = 0\n"
        "run = nk.kmeans(nk.load('blobs'), max_iter=2)\n"
        "nk.animate(run, smooth=True, workers=1).save('a.gif')"
    )
    process = subprocess.run([sys.executable, "-"], input=script, text=True, capture_output=True)
    assert (process.stdout, process.stderr) == ("once\n", "")
    assert [Path("a.gif").read_bytes()] == render_files("a.gif", worker_count=0, smooth=True)


def test_save_starts_no_worker_for_short_job_or_custom_step_functions(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a worker was started"))
    assert render_files("a.gif", worker_count=1)
    monkeypatch.setattr(batches, "MIN_PARALLEL_SECONDS", 0)
    custom_run = nk.kmeans([0, 1, 5, 9], 2, cost=lambda points, *_: np.sum(points))
    assert render_files("a.gif", worker_count=1, run=custom_run)


@pytest.mark.slow_except(1)
@pytest.mark.skipif(
    sys.platform != "linux" or defaults.CPU_COUNT < 2, reason="needs Linux and 2 cores"
)
@pytest.mark.parametrize(
    ("signal_name", "signal_count", "library_name"),
    [("SIGINT", 20, "agg"), ("SIGHUP", 1, "libc"), ("SIGTERM", 1, "numpy"), ("SIGKILL", 1, "agg")],
)
def test_workers_exit_when_parent_receives_signal(signal_name, signal_count, library_name):
    def find_started_workers():
        """Return the workers if one of them has loaded `library_name`, or else an empty list."""
        children = psutil.Process(process.pid).children()
        is_library_loaded = any(
            library_name in mapping.path for child in children for mapping in child.memory_maps()
        )
        return children if is_library_loaded else []

    command = [*CLI_COMMAND, *SLOW_COMMAND_LINE.split()]
    environment = {**os.environ, "TMPDIR": "."}
    # A terminal sends SIGINT and SIGHUP to the entire process group.
    send_signal = os.killpg if signal_name in ("SIGINT", "SIGHUP") else os.kill
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, start_new_session=True, env=environment
    ) as process:
        workers = wait_until(find_started_workers)
        for _ in range(signal_count):
            send_signal(process.pid, getattr(signal, signal_name))
            time.sleep(0.015)
        _, stderr = process.communicate(timeout=30)
    assert wait_until(lambda: all(map(has_exited, workers)))
    if signal_name != "SIGKILL":
        assert (stderr, list(Path().iterdir())) == (b"naive-kmeans: interrupted\n", [])
