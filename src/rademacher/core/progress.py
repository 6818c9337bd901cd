"""How far a long job has got. The library only reports it; the command line shows it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Watch:
    listener: Callable[[str, float], None]
    activity: str = ""
    start: float = 0.0
    length: float = 1.0


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(listener: Callable[[str, float], None]) -> Iterator[None]:
    """Call `listener(activity, fraction done)` as the jobs in this block advance."""
    token = _watch.set(_Watch(listener))
    try:
        yield
    finally:
        _watch.reset(token)


def tracked(items: Sequence[_Item], activity: str) -> Iterable[_Item]:
    """Yield the items, reporting after each. A loop inside another subdivides its step."""
    outer = _watch.get()
    if outer is None:
        yield from items
        return
    step = replace(
        outer, activity=outer.activity or activity, length=outer.length / max(len(items), 1)
    )
    try:
        for index, item in enumerate(items):
            _watch.set(replace(step, start=outer.start + index * step.length))
            yield item
            outer.listener(step.activity, outer.start + (index + 1) * step.length)
    finally:
        _watch.set(outer)
