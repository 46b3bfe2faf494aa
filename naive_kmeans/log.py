"""The package's logger, which reports automatic decisions and warnings."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

MAX_LISTED_NAMES = 30

_logger = logging.getLogger("naive_kmeans")
log_warning = _logger.warning


# A hint names an option if `is_command_line` is true, and otherwise a Python keyword.
is_command_line = ContextVar("is_command_line", default=False)


@contextmanager
def use_command_line_hints() -> Iterator[None]:
    """Set `is_command_line` for the duration of one command."""
    token = is_command_line.set(True)
    try:
        yield
    finally:
        is_command_line.reset(token)


@contextmanager
def capture_warnings() -> Iterator[dict[str, None]]:
    """Suppress logged warnings, and yield a dict whose keys are the distinct messages in order."""
    messages: dict[str, None] = {}

    def capture_record(record: logging.LogRecord) -> bool:
        messages[record.getMessage()] = None
        return False

    _logger.filters.insert(0, capture_record)
    try:
        yield messages
    finally:
        _logger.removeFilter(capture_record)


def format_names(names: Sequence[str] | Mapping[str, str]) -> str:
    """Join `names`, or a mapping from name to reason, into a truncated comma-separated list."""
    if isinstance(names, Mapping):
        names = [f"{name} ({reason})" for name, reason in names.items()]
    if len(names) > MAX_LISTED_NAMES:
        names = [*names[:MAX_LISTED_NAMES], f"and {len(names) - MAX_LISTED_NAMES:,} more"]
    return ", ".join(names)
