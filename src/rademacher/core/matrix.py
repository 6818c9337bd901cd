"""Matrices with a row for each example: in memory, mapped from a temporary file, or on Dask.

Only this module asks which. It works on a slab of rows at a time, so memory stays small.
"""

import math
import mmap
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from rademacher.core import cluster
from rademacher.core.arrays import Array, BoolArray
from rademacher.core.errors import InputError
from rademacher.core.progress import tracked
from rademacher.core.threads import in_order

# Read at the time of use, so that tests can run everything on mapped matrices and tiny slabs.
MOST_BYTES_IN_MEMORY = 2**28
SLAB_BYTES = 2**25

_Value = TypeVar("_Value")


def zeros(shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Return a matrix or a vector, stored by column. A large one is mapped from a temporary file.

    The file has no name, so the system removes it with the array, however the process ends.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= MOST_BYTES_IN_MEMORY:
        return np.zeros(shape, dtype, order="F")
    folder = tempfile.gettempdir()
    way_out = f"The scores need {size / 2**20:,.0f} MiB there. Set TMPDIR to a folder with room."
    try:
        # Writing to a mapped page of a full disk would kill the process, so look first.
        if (free := shutil.disk_usage(folder).free) < size:
            raise InputError(f"{folder} has only {free / 2**20:,.0f} MiB free. {way_out}")
        with tempfile.TemporaryFile(prefix="rademacher-") as file:
            file.truncate(size)
            return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), size), order="F")
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. {way_out}") from None


def release(*arrays: Array) -> None:
    """Let go of the pages of any mapped arrays, which would otherwise count as memory in use."""
    for array in arrays:
        owner: Any = array
        while isinstance(owner, np.ndarray) and not isinstance(owner, np.memmap):
            owner = owner.base
        # A caller's own np.memmap may be private, and would lose its changes.
        if isinstance(owner, mmap.mmap) and hasattr(owner, "madvise"):
            owner.madvise(mmap.MADV_DONTNEED)


def slabs(*arrays: Array) -> Iterator[slice]:
    """Yield runs of rows of arrays that are not on Dask, releasing the pages of each run."""
    for rows in _runs(arrays):
        yield rows
        release(*arrays)


def map_slabs(function: Callable[..., _Value], *arrays: Any) -> Iterator[_Value]:
    """Yield `function(first_row, *rows of each array)` for each slab, in order.

    The function may run on another thread or machine, and twice, so it must be pure.
    """
    if cluster.is_dask(arrays[0]):
        jobs: Sequence[Any] = cluster.row_chunks(arrays)
        results = cluster.run(function, jobs)
    else:

        def of_slab(rows: slice) -> _Value:
            result = function(rows.start, *(each[rows] for each in arrays))
            release(*arrays)
            return result

        jobs = _runs(arrays)
        results = in_order(of_slab, jobs)
    for _ in tracked(jobs, "Summing"):
        yield next(results)


def transformed(function: Callable[..., Array], *arrays: Any) -> Any:
    """Return `function(*arrays)`, which treats each row alone and keeps the first one's shape."""
    if cluster.is_dask(arrays[0]):
        return arrays[0].map_blocks(function, *arrays[1:], dtype=np.float64)
    result = zeros(arrays[0].shape, np.float64)
    for rows in slabs(result, *arrays):
        result[rows] = function(*(each[rows] for each in arrays))
    return result


def kept_rows(matrix: Any, is_kept: BoolArray) -> Any:
    """Return the marked rows of a matrix."""
    if cluster.is_dask(matrix):
        return matrix[is_kept]
    result, end = zeros((int(is_kept.sum()), matrix.shape[1]), matrix.dtype), 0
    for rows in slabs(matrix):
        kept = matrix[rows][is_kept[rows]]
        result[end : end + len(kept)], end = kept, end + len(kept)
        release(result)
    return result


def _runs(arrays: Sequence[Array]) -> list[slice]:
    row_bytes = sum(each.nbytes // max(len(each), 1) for each in arrays)
    step = max(SLAB_BYTES // max(row_bytes, 1), 1)
    return [slice(start, start + step) for start in range(0, len(arrays[0]), step)]
