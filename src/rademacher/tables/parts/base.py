"""Every input is a list of parts, read a few at a time, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar, cast

from rademacher.core.errors import InputError
from rademacher.core.progress import tracked
from rademacher.tables.batch import Batch
from rademacher.tables.cells import POINT
from rademacher.tables.parts.threads import on_threads

# Read at the time of use, so that tests can run everything on tiny parts.
PART_BYTES = 2**23
"""Of text. A part of a binary file may take eight times as much memory."""
MOST_CELLS_HELD = 20_000_000

_Part = TypeVar("_Part")
_Value = TypeVar("_Value")

Runner = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
"""Calls a function on each tuple of arguments, and yields the results in order."""
LOCAL: Runner = on_threads

current_runner: ContextVar[Runner] = ContextVar("current_runner", default=LOCAL)
"""Set while files are to be read by a cluster's workers."""


@dataclass(frozen=True, eq=False)
class Parts(Generic[_Part]):
    """`load` turns each of the `handles` into a part, or into None if it has no rows.

    A function given to `map` or `then` may run in another thread or process, and twice, so it must
    be pure.
    """

    source: str
    handles: Sequence[Any]
    load: Callable[[Any], _Part | None]
    run: Runner = LOCAL

    def then(self, function: Callable[[_Part], _Value | None]) -> "Parts[_Value]":
        """Return the parts that a function makes of these, without reading any."""
        load: Any = partial(_apply, self.load, function)
        return cast(Parts[_Value], replace(self, load=load))

    def map(
        self, function: Callable[..., _Value], *per_part: Sequence[Any], activity: str = "Reading"
    ) -> Iterator[_Value | None]:
        """Yield `function(part, *its entry of each per_part)`, or None for an empty part."""
        jobs = zip(self.handles, *per_part, strict=True)
        results = self.run(partial(_apply, self.load, function), jobs)
        for _ in tracked(self.handles, activity):
            yield next(results)

    def __iter__(self) -> Iterator[_Part]:
        """Yield the parts that have rows, loading each only when it is asked for."""
        for handle in self.handles:
            (part,) = self.run(self.load, [(handle,)])
            if part is not None:
                yield part

    def backwards(self) -> "Parts[_Part]":
        """Return the same parts, from the last to the first."""
        return replace(self, handles=self.handles[::-1])


@dataclass(frozen=True, eq=False)
class Source:
    """An opened input. `load(handle, names)` gives one part, with only those columns, or with all
    for None. `cells` is about how many it has in all."""

    name: str
    handles: Sequence[Any]
    load: Callable[[Any, Sequence[str] | None], Batch | None]
    cells: int = 0
    usual_marks: frozenset[str] = POINT
    """The decimal marks that its format leaves possible, if no number shows one."""
    run: Runner = LOCAL
    is_text: bool = False
    """Whether loading a part means parsing text, which is slow."""

    @classmethod
    def of(cls, table: Batch, usual_marks: frozenset[str] = POINT) -> "Source":
        """Return a table in memory as one part."""
        return cls(table.source, [table], Batch.select, usual_marks=usual_marks)

    @property
    def is_large(self) -> bool:
        """Whether what is read from it should stay in parts."""
        return self.cells > MOST_CELLS_HELD or self.run is not LOCAL

    def parts(self, names: Sequence[str] | None = None) -> Parts[Batch]:
        """Return the parts as they are stored."""
        return Parts(self.name, self.handles, partial(_load, self.load, names), self.run)


def _load(load: Callable[..., Batch | None], names: Sequence[str] | None, handle: Any) -> Any:
    return load(handle, names)


def _apply(
    load: Callable[[Any], Any], function: Callable[..., Any], handle: Any, *more: Any
) -> Any:
    part = load(handle)
    return None if part is None else function(part, *more)


def changed(source: str) -> InputError:
    """Return the error for an input that differs between passes."""
    return InputError(f"{source} changed while it was being read. Run again.")
