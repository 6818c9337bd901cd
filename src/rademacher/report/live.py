"""A few lines that are rewritten in place, on a terminal's standard error or in a notebook."""

import html
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rademacher.core.formatting import printable

Show = Callable[[Sequence[str]], None]


@contextmanager
def live_lines() -> Iterator[Show | None]:
    """Yield a function that shows lines until the block ends, or None if nobody watches."""
    if _is_notebook():
        with _in_notebook() as show:
            yield show
    elif _is_terminal():
        with _in_terminal() as show:
            yield show
    else:
        yield None


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def _in_notebook() -> Iterator[Show]:
    ipython: Any = sys.modules["IPython"]
    handle = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(lines: Sequence[str]) -> None:
        text = "\n".join(map(printable, lines))
        markup = f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'
        handle.update({"text/plain": text, "text/html": markup}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _in_terminal() -> Iterator[Show]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # What the user's code prints goes above the lines. Output bound for a file is left alone.
    with Live(
        console=Console(file=sys.stderr, markup=False, emoji=False, highlight=False),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
    ) as live:
        # A job that is killed must not leave the terminal without its cursor.
        live.console.show_cursor(True)
        yield lambda lines: live.update(Text("\n".join(map(printable, lines))), refresh=True)
