"""The command line's control flow and error reporting."""

import sys
from collections.abc import Sequence

from ..log import capture_warnings, use_command_line_hints
from .arguments import parse_arguments

EXIT_BAD_INPUT = 2


def main(argv: Sequence[str]) -> int:
    """Run the command in `argv`, and return its exit status.

    Warnings are buffered until the command ends, so that a failure prints only one line.
    """
    try:
        with use_command_line_hints(), capture_warnings() as warning_messages:
            exit_status = _parse_and_run(argv)
            sys.stdout.flush()
    except BrokenPipeError:  # The consumer closed stdout, but all output files are written.
        return 0
    except MemoryError:
        return report_error("not enough memory to complete the command")
    except OSError as error:
        return report_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return report_error(str(error))
    for message in warning_messages:
        print(message, file=sys.stderr)
    return exit_status


def report_error(message: str) -> int:
    """Print `message` as one line on stderr, and return the exit status for bad input."""
    print("naive-kmeans:", *message.splitlines(), file=sys.stderr)
    return EXIT_BAD_INPUT


def _parse_and_run(argv: Sequence[str]) -> int:
    """Parse, validate and run `argv`.

    Each stage is imported when it is reached, so that the help and usage errors print quickly.
    """
    args = parse_arguments(argv)
    if args is None:
        return 0

    from .options_builder import build_options

    options = build_options(args)

    from .commands import run_command

    return run_command(options)
