"""Progress bars on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def track_progress(items: Iterable[T], unit: str, total: int | None = None) -> Iterable[T]:
    """Wrap `items` in a progress bar that appears after 1 second, if stderr is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", delay=1, leave=False)
