"""Helpers for tests that run the command line in a subprocess."""

import subprocess
import sys

import pytest

CLI_COMMAND = [sys.executable, "-m", "naive_kmeans"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="requires Linux")


def run_with_resource_limit(resource_name, limit_bytes, *argv):
    """Run the command line with the resource `resource_name` limited to `limit_bytes`."""
    import resource

    def apply_limit():
        resource.setrlimit(getattr(resource, resource_name), (limit_bytes, limit_bytes))

    return subprocess.run(
        [*CLI_COMMAND, *argv], capture_output=True, text=True, preexec_fn=apply_limit
    )
