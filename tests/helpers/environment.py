"""Project paths, and checks for optional test dependencies."""

import os
import shutil
from pathlib import Path

import pytest

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
PROJECT_ROOT = Path(__file__).parents[2]


def require_dependency(dependency, name):
    """Return `dependency` if it is truthy. Otherwise skip the test, or fail it in CI."""
    if not dependency:
        message = f"{name} is not installed"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    return dependency


def find_executable(name):
    return require_dependency(shutil.which(name), name)
