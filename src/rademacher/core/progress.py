"""How far a long job has got. The library only reports it; the command line shows it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

_Item = TypeVar("_Item")


# A loop that may be the last still leaves some of the bar for any that follow.
_LAST_SHARE = 0.9


@dataclass
class _Loops:
    """How many loops of a job are still expected, and how much of it earlier ones took."""

    expected: int
    taken: float = 0.0

    def next_share(self) -> tuple[float, float]:
        """Return where the next loop starts and its length, as shares of the job."""
        start = self.taken
        length = (1 - start) * (1 / self.expected if self.expected > 1 else _LAST_SHARE)
        self.expected, self.taken = self.expected - 1, start + length
        return start, length


@dataclass(frozen=True)
class _Watch:
    listener: Callable[[str, float], None]
    activity: str = ""
    start: float = 0.0
    length: float = 1.0
    loops: _Loops | None = None


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(listener: Callable[[str, float], None]) -> Iterator[None]:
    """Call `listener(activity, fraction done)` as the jobs in this block advance."""
    token = _watch.set(_Watch(listener))
    try:
        yield
    finally:
        _watch.reset(token)


@contextmanager
def one_job(loops: int) -> Iterator[None]:
    """Make the loops in this block, of which about so many are expected, fill one bar in turn."""
    outer = _watch.get()
    if outer is None or outer.loops is not None:
        yield
        return
    reached, last_activity = outer.start, ""

    def forwards(activity: str, fraction: float) -> None:
        nonlocal reached, last_activity
        reached, last_activity = max(reached, fraction), activity
        outer.listener(activity, reached)

    token = _watch.set(replace(outer, listener=forwards, loops=_Loops(loops)))
    try:
        yield
        if last_activity:
            forwards(last_activity, outer.start + outer.length)
    finally:
        _watch.reset(token)


def announce(activity: str) -> None:
    """Report on a job with no known end. Its fraction is NaN."""
    if (watch := _watch.get()) is not None:
        watch.listener(activity, math.nan)


def tracked(items: Sequence[_Item], activity: str) -> Iterable[_Item]:
    """Yield the items, reporting after each. A loop inside another subdivides its step."""
    outer = _watch.get()
    if outer is None:
        yield from items
        return
    # One step says nothing of how far a job has got, so it takes no share of one.
    if outer.loops is not None and len(items) < 2:
        yield from items
        return
    offset, share = outer.loops.next_share() if outer.loops else (0.0, 1.0)
    start, length = outer.start + offset * outer.length, share * outer.length / max(len(items), 1)
    step = _Watch(outer.listener, outer.activity or activity, start, length)
    try:
        for index, item in enumerate(items):
            _watch.set(replace(step, start=start + index * step.length))
            yield item
            outer.listener(step.activity, start + (index + 1) * step.length)
    finally:
        _watch.set(outer)
