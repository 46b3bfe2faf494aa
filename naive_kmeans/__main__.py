"""The command-line entry point: process configuration and signal handling."""

import gc
import io
import os
import signal
import sys
import warnings
from threading import Timer

EXIT_INTERRUPTED = 130
SIGNAL_RETRY_SECONDS = 0.2


def run() -> None:
    """Run the command in `sys.argv`, and exit the process with its status."""
    is_interrupted = False
    exit_status = None

    def handle_signal(signal_number: int, _: object) -> None:
        """Raise KeyboardInterrupt, unless the cleanup for an earlier signal is in progress."""
        nonlocal is_interrupted
        if exit_status is None and not (is_interrupted and sys.exception()):
            is_interrupted = True
            # Discard stderr, because a library may report the interrupt as a different error.
            sys.stderr = io.StringIO()
            # Python ignores an exception raised in a finalizer, so raise the signal again later.
            Timer(SIGNAL_RETRY_SECONDS, signal.raise_signal, [signal_number]).start()
            raise KeyboardInterrupt

    for signal_name in ("SIGINT", "SIGTERM", "SIGHUP"):
        signal_number = getattr(signal, signal_name, None)
        # An ignored signal, such as SIGHUP under nohup, must remain ignored.
        if signal_number and signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, handle_signal)
    try:
        _configure_process()
        from .cli.main import main

        exit_status = main(sys.argv[1:])
    except BaseException:
        if not is_interrupted:
            raise
        exit_status = EXIT_INTERRUPTED
    if is_interrupted and exit_status:
        exit_status = EXIT_INTERRUPTED
        print("naive-kmeans: interrupted", file=sys.__stderr__)
    gc.freeze()  # Exclude all live objects from the garbage collection at interpreter shutdown.
    sys.exit(exit_status)


def _configure_process() -> None:
    """Configure garbage collection, BLAS threads, warning filters and the standard streams."""
    from .defaults import GC_THRESHOLD

    gc.set_threshold(GC_THRESHOLD)
    # The fast path uses a thread pool for large data, so BLAS threads would oversubscribe the CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pillow warns about malformed metadata, and about image sizes that this package rejects.
    warnings.filterwarnings("ignore", module="PIL")
    for stream_name in ("stdout", "stderr"):
        if getattr(sys, stream_name) is None:  # The parent process closed the stream.
            setattr(sys, stream_name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, redirected output would otherwise be encoded in the locale's code page.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


if __name__ == "__main__":
    run()
