"""Parallel execution of a batched job, in which the parent process never blocks on a worker.

The parent processes the batches in ascending order, and the workers in descending order. Each
worker writes its results to a temporary directory. The parent computes any batch whose result
is not available when it is needed.
"""

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..defaults import GC_THRESHOLD
from ..drawing.fonts import use_default_rc_params

BatchJob = Callable[[int], list[bytes]]  # A job maps a batch index to the results of that batch.


def iter_batch_results(job: BatchJob, batch_count: int, worker_count: int) -> Iterator[bytes]:
    """Yield the results of all `batch_count` batches of `job` in order."""
    with ExitStack() as cleanup_stack:
        directory = None
        if worker_count:
            # Fall back to serial execution if, for example, the platform has no subprocesses.
            with suppress(OSError):
                temporary_directory = TemporaryDirectory(ignore_cleanup_errors=True)
                directory = Path(cleanup_stack.enter_context(temporary_directory))
                pickled_job = pickle.dumps((__file__, job, batch_count, worker_count))
                (directory / "job").write_bytes(pickled_job)
                for worker_index in range(worker_count):
                    worker = cleanup_stack.enter_context(_start_worker(directory, worker_index))
                    cleanup_stack.callback(worker.kill)
        for batch_index in range(batch_count):
            worker_result = _read_worker_result(directory / str(batch_index)) if directory else None
            yield from job(batch_index) if worker_result is None else worker_result


def _read_worker_result(path: Path) -> list[bytes] | None:
    """Return the result stored at `path`, or None if the file is missing, locked or corrupt."""
    try:
        return pickle.loads(path.read_bytes())
    except Exception:  # Unpickling corrupt data can raise almost any exception type.
        return None


def _start_worker(directory: Path, worker_index: int) -> "subprocess.Popen[bytes]":
    """Start a worker process for the job in `directory`."""
    # With -P, a file in the working directory, such as signal.py, cannot shadow a module.
    command = [sys.executable, "-P", "-m", __name__, str(directory), str(worker_index)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _run_worker(directory: Path, worker_index: int) -> None:
    """Compute the batches assigned to `worker_index`, and write the results to `directory`."""
    gc.set_threshold(GC_THRESHOLD)
    module_path, job, batch_count, worker_count = pickle.loads((directory / "job").read_bytes())
    if module_path != __file__:  # A different installation could render different output.
        return
    temporary_path = directory / f"worker-{worker_index}.tmp"
    for batch_index in reversed(range(worker_index, batch_count, worker_count)):
        with use_default_rc_params():
            temporary_path.write_bytes(pickle.dumps(job(batch_index)))
        temporary_path.replace(directory / str(batch_index))
        print(flush=True)  # If the parent was killed, the broken pipe terminates this worker.


if __name__ == "__main__":
    _run_worker(directory=Path(sys.argv[1]), worker_index=int(sys.argv[2]))
