"""Parts read by Dask, on whatever scheduler is current. This package schedules nothing itself."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rademacher.core import extras
from rademacher.core.errors import InputError, quote
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column, Origin
from rademacher.tables.frames import from_frame
from rademacher.tables.parts.base import Source, current_runner

# Results wait in memory to be added in order, so only this many are asked for at once.
_PARTS_IN_FLIGHT = 32
_CONNECT_SECONDS = 10


def is_dask(data: object) -> bool:
    """Whether data is a Dask collection, without importing Dask."""
    return hasattr(type(data), "__dask_graph__")


def open_dask(data: Any) -> Source:
    """Return a Dask array, frame or series, with one part for each of its own."""
    if hasattr(data, "chunks"):
        if data.ndim not in (1, 2):
            raise InputError(f"A Dask array needs one row per example, not {data.ndim} dimensions.")
        matrix = data[:, None] if data.ndim == 1 else data.rechunk({1: -1})
        pieces, source = matrix.to_delayed().ravel(), "the Dask array"
    else:
        frame = data.to_frame() if data.ndim == 1 else data
        pieces, source = frame.to_delayed(), "the Dask frame"
    handles = [(f"part {index} of {source}", piece) for index, piece in enumerate(pieces)]
    return Source(source, handles, _load, run=_on_dask)


@contextmanager
def joining(address: str | None) -> Iterator[None]:
    """Have the workers of the scheduler at this address, if there is one, read any files."""
    if address is None:
        yield
        return
    extras.require("distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"Cannot reach the Dask scheduler at {quote(address)}: {reason}") from None
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {quote(address)} has no workers. Start some.")
        token = current_runner.set(_on_dask)
        try:
            yield
        finally:
            current_runner.reset(token)


def _on_dask(function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    import dask

    task, waiting = dask.delayed(function, pure=False), iter(jobs)
    while batch := list(itertools.islice(waiting, _PARTS_IN_FLIGHT)):
        yield from dask.compute(*(task(*arguments) for arguments in batch))


def _load(handle: tuple[str, Any], names: Sequence[str] | None) -> Batch | None:
    table = _as_table(handle)
    return None if table is None else table.select(names)


def _as_table(handle: tuple[str, Any]) -> Batch | None:
    source, piece = handle
    if not len(piece):
        return None
    if not hasattr(piece, "columns"):
        origin = Origin(source)
        return Batch(origin, [Column(str(j), values, origin) for j, values in enumerate(piece.T)])
    # Dask numbers each partition's rows afresh, so an unnamed index of integers is no id.
    numbered = piece.index.name is None and piece.index.dtype.kind in "iu"
    return from_frame(piece.reset_index(drop=True) if numbered else piece, Origin(source))
