"""Work on Dask's workers, under whatever scheduler is current. Nothing else imports Dask."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from rademacher.core import extras
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import for_this_caller

# Results wait in memory to be used in order, so only this many are asked for at once.
_TASKS_IN_FLIGHT = 32
_CONNECT_SECONDS = 10

reads_files: ContextVar[bool] = ContextVar("reads_files", default=False)
"""Whether a cluster's workers are to read the files, as they are inside `joining`."""


def is_dask(data: object) -> bool:
    """Whether data is a Dask collection, without importing Dask."""
    return hasattr(type(data), "__dask_graph__")


def has_workers() -> bool:
    """Whether Dask runs on a cluster, which can hold results, and not on this process's threads."""
    if "distributed" not in sys.modules:
        return False
    from dask.base import get_scheduler
    from distributed import Client

    return isinstance(getattr(get_scheduler(), "__self__", None), Client)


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
        token = reads_files.set(True)
        try:
            yield
        finally:
            reads_files.reset(token)


def run(function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    """Yield `function(*job)` for each job in order. A job may be run twice, so it must be pure."""
    import dask

    task, waiting = dask.delayed(for_this_caller(function), pure=False), iter(jobs)
    while batch := list(itertools.islice(waiting, _TASKS_IN_FLIGHT)):
        yield from dask.compute(*(task(*arguments) for arguments in batch))


def hold(function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Start `function(*job)` for each job, and return handles to results that the workers keep.

    If a worker dies, the scheduler computes its results again.
    """
    import dask

    task = dask.delayed(for_this_caller(function), pure=False)
    return list(dask.persist(*(task(*arguments) for arguments in jobs)))


def as_array(pieces: Sequence[Any], lengths: Sequence[int], width: int, dtype: Any) -> Any:
    """Return the Dask array whose runs of rows are these delayed NumPy arrays."""
    import dask.array

    chunks = [
        dask.array.from_delayed(piece.astype(dtype, copy=False), (length, width), dtype)
        for piece, length in zip(pieces, lengths, strict=True)
    ]
    return dask.array.concatenate(chunks)


def row_chunks(arrays: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Cut arrays where the first one's chunks end. Return each run's first row and its pieces."""
    import dask.array

    lengths = arrays[0].chunks[0]
    aligned = (dask.array.asarray(each).rechunk((lengths, -1)) for each in arrays)
    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    runs = zip(starts, *(each.to_delayed().ravel() for each in aligned), strict=True)
    return [each for each, length in zip(runs, lengths, strict=True) if length]
