"""Tests for the process that `__main__.py` runs: imports, standard streams and signals."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers.processes import CLI_COMMAND


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("code", "unused_module"),
    [
        ("from naive_kmeans.cli.main import main; main([]); main(['animate', '-k', '0'])", "numpy"),
        ("import naive_kmeans as nk; nk.merge(nk.kmeans(nk.load()), 2)", "matplotlib"),
        (
            "import naive_kmeans as nk; nk.animate(nk.kmeans(nk.load())).save('a.png')",
            "matplotlib.pyplot",
        ),
    ],
)
def test_package_does_not_import_unused_module(code, unused_module):
    assertion = f"; import gc, sys; assert {unused_module!r} not in sys.modules and gc.isenabled()"
    process = subprocess.run([sys.executable, "-c", code + assertion], capture_output=True)
    assert process.returncode == 0


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    "command_line", ["julia", "animate penguins -o a.png -o a.csv", "animate photo -o a.png"]
)
def test_cli_does_not_import_pandas_for_small_input(command_line):
    command = [sys.executable, "-X", "importtime", *CLI_COMMAND[1:], *command_line.split()]
    import_log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " numpy\n" in import_log and " pandas\n" not in import_log


def test_cli_writes_all_formats_without_progress_bar_when_stderr_is_pipe():
    filenames = [f"out.{suffix}" for suffix in ("gif", "html", "json", "mp4", "pdf", "png", "svg")]
    output_options = [f"--output={filename}" for filename in filenames]
    command = [*CLI_COMMAND, "animate", "--beta", "9", "--max-iter", "12", *output_options]
    process = subprocess.run(command, capture_output=True)
    assert (process.returncode, process.stderr) == (0, b"")
    assert sorted(path.name for path in Path().iterdir()) == filenames


def test_redirected_stdout_is_utf8_regardless_of_code_page():
    command = [*CLI_COMMAND, "animate", "--beta=4", "--max-iter=1", "-oa.png"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = subprocess.run(command, capture_output=True, env=environment)
    assert "β = 4" in process.stdout.decode().splitlines()[-1]


def test_run_reports_interrupt_when_library_converts_it_to_value_error():
    script = """
import signal, naive_kmeans.__main__
import naive_kmeans.cli.commands
def convert_interrupt(_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ValueError("Invalid matrix") from None
naive_kmeans.cli.commands.run_julia_command = convert_interrupt
naive_kmeans.__main__.run()
"""
    command = [sys.executable, "-c", script, "julia"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (130, "naive-kmeans: interrupted\n")
