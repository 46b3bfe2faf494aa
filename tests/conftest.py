"""Fixtures and Hypothesis settings shared by all tests."""

import gc
import json
import os
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from naive_kmeans.cli.main import main
from tests.helpers.environment import find_executable

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # The marks must exist before `-m` selects the tests.
def pytest_collection_modifyitems(items):
    """Mark as slow all but `count` evenly spaced cases of each test with `slow_except(count)`."""
    cases_by_function = defaultdict(list)
    for item in items:
        if item.get_closest_marker("slow_except"):
            cases_by_function[item.function].append(item)
    for cases in cases_by_function.values():
        (count,) = cases[0].get_closest_marker("slow_except").args
        default_indices = {index * len(cases) // count for index in range(count)}
        for index, case in enumerate(cases):
            if index not in default_indices:
                case.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def limit_threads():
    """Limit native threads and garbage collection, because xdist workers saturate the cores."""
    gc.freeze()
    gc.set_threshold(50_000)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_cli(capsys):
    """Return a function that runs the CLI and returns its exit status and captured output."""

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(status=status, out=stdout, err=stderr, output=stdout + stderr)

    return run_command


@pytest.fixture
def run_failing_cli(run_cli):
    """Return a function that runs a failing command and returns its one-line error message.

    The function asserts exit status 2, empty stdout, and that no file was created or deleted.
    """

    def run_command(*arguments):
        initial_paths = set(Path().rglob("*"))
        result = run_cli(*arguments)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result.output
        assert set(Path().rglob("*")) == initial_paths
        return result.err

    return run_command


@pytest.fixture
def run_cli_to_json(run_cli):
    """Return a function that runs `animate` and returns the parsed JSON file.

    The captured stdout and stderr are added under the key "output".
    """

    def run_command(*arguments):
        result = run_cli("animate", *arguments, "-o", "run.json")
        assert result.status == 0, result.err
        return {**json.loads(Path("run.json").read_text()), "output": result.output}

    return run_command


@pytest.fixture(scope="session")
def browser():
    executable = find_executable("chromium")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        # Disable the omnibox, which is unused in headless mode and doubles the page load time.
        omnibox_features = "WebUIOmniboxPopup,WebUIOmniboxAimPopup"
        flags.append(
            f"--disable-features={omnibox_features},PaintHolding,SpareRendererForSitePerProcess"
        )
        yield playwright.chromium.launch(
            executable_path=executable, args=flags, ignore_default_args=["--hide-scrollbars"]
        )


@pytest.fixture
def open_page(browser):
    """Yield a function that opens a file in an offline browser, and fail on any script error."""
    script_errors = []
    contexts = []

    def open_file(path, fragment="", width=900, **context_options):
        viewport = {"width": width, "height": 900}
        contexts.append(browser.new_context(offline=True, viewport=viewport, **context_options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: script_errors.append(error))
        page.goto(Path(path).absolute().as_uri() + fragment)
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert script_errors == []
