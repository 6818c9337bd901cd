"""Progress on standard error: one line rewritten in a terminal, occasional lines in a log."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rademacher.core.progress import watching

_QUIET_SECONDS = 2.0
_NEARLY_DONE = 0.999
_TERMINAL_INTERVAL = 0.1
_LOG_INTERVAL = 5.0
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the progress of whatever runs in this block, once it has proved slow."""
    terminal = sys.stderr.isatty()
    due = time.monotonic() + _QUIET_SECONDS

    def show(activity: str, fraction: float) -> None:
        nonlocal due
        if time.monotonic() < due or fraction > _NEARLY_DONE:
            return
        due = time.monotonic() + (_TERMINAL_INTERVAL if terminal else _LOG_INTERVAL)
        line = activity
        if not math.isnan(fraction):
            line += f" [{'#' * round(20 * fraction):<20}] {fraction:.0%}"
        sys.stderr.write(_CLEAR_LINE + line if terminal else line + "\n")
        sys.stderr.flush()

    try:
        with watching(show):
            yield
    finally:
        clear_progress()


def clear_progress() -> None:
    """Wipe an unfinished progress line, so that other output can follow."""
    if sys.stderr.isatty():
        sys.stderr.write(_CLEAR_LINE)
        sys.stderr.flush()
