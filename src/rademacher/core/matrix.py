"""Matrices with a row for each example: in memory, mapped from a temporary file, or on Dask.

Only this module asks which. It works on a slab of rows at a time, so memory stays small.
"""

import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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
# Each mapping keeps a file open, so many small matrices stay in memory.
_MOST_SHARES = 64

_Value = TypeVar("_Value")


def zeros(shape: Sequence[int], dtype: DTypeLike, *, among: int = 1) -> Array:
    """Return a matrix or a vector, stored by column. A large one is mapped from a temporary file.

    The file has no name, so the system removes it with the array, however the process ends. One
    that is `among` several of its kind gets only its share of memory.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size * min(among, _MOST_SHARES) <= MOST_BYTES_IN_MEMORY:
        return np.zeros(shape, dtype, order="F")
    require_room(size)
    try:
        with tempfile.TemporaryFile(prefix="rademacher-") as file:
            file.truncate(size)
            # Writing to a mapped page of a full disk would kill the process, so claim the space.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), size), order="F")
    except OSError as error:
        raise _no_room(f"cannot be written in: {error.strerror}", size) from None


def require_room(*sizes: int) -> None:
    """Refuse matrices of these sizes in bytes, unless all that would be mapped fit together."""
    size = sum(each for each in sizes if each > MOST_BYTES_IN_MEMORY)
    if size and (free := shutil.disk_usage(tempfile.gettempdir()).free) < size:
        raise _no_room(f"has only {free / 2**20:,.0f} MiB free", size)


def _no_room(problem: str, size: int) -> InputError:
    return InputError(
        f"{tempfile.gettempdir()} {problem}. The scores need at least {size / 2**20:,.0f} MiB "
        "there. Set TMPDIR to a folder with room."
    )


@dataclass(frozen=True, eq=False)
class _Mixed:
    """A view of two matrices of one shape, which takes the marked columns from the second."""

    first: Array
    second: Array
    is_second: BoolArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.first.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(self.first, self.second)

    @property
    def nbytes(self) -> int:
        return self.first.nbytes + self.second.nbytes

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, key: slice | tuple[slice, int]) -> Any:
        """Return a run of rows, or one column of them, without a copy."""
        if isinstance(key, tuple):
            return (self.second if self.is_second[key[1]] else self.first)[key]
        return _Mixed(self.first[key], self.second[key], self.is_second)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(np.where(self.is_second, self.second, self.first), dtype)


def mixed(first: Any, second: Any, is_second: BoolArray) -> Any:
    """Return a lazy matrix with the marked columns of `second`, and the others of `first`."""
    if cluster.is_dask(first):
        return np.where(is_second, second, first)
    if isinstance(first, _Mixed):
        first, is_second = first.first, is_second | first.is_second
    return _Mixed(first, second, is_second)


def is_lazy(matrix: object) -> bool:
    """Whether a matrix is computed on demand, so that `np.asarray` would load all of it."""
    return cluster.is_dask(matrix) or isinstance(matrix, _Mixed)


def release(*arrays: Array) -> None:
    """Let go of the pages of any mapped arrays, which would otherwise count as memory in use."""
    for array in arrays:
        owner: Any = array
        if isinstance(owner, _Mixed):
            release(owner.first, owner.second)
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


def map_slabs(
    function: Callable[..., _Value], *arrays: Any, share: float = 1.0
) -> Iterator[_Value]:
    """Yield `function(first_row, *rows of each array)` for each slab, in order.

    The function may run on another thread or machine, and twice, so it must be pure. If it reads
    only a `share` of the columns, slabs are that much taller.
    """
    if cluster.is_dask(arrays[0]):
        jobs: Sequence[Any] = cluster.row_chunks(arrays)
        results = cluster.run(function, jobs)
    else:

        def of_slab(rows: slice) -> _Value:
            result = function(rows.start, *(each[rows] for each in arrays))
            release(*arrays)
            return result

        jobs = _runs(arrays, share)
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


def _runs(arrays: Sequence[Array], share: float = 1.0) -> list[slice]:
    row_bytes = sum(each.nbytes // max(len(each), 1) for each in arrays)
    step = max(int(SLAB_BYTES / max(share * row_bytes, 1)), 1)
    return [slice(start, start + step) for start in range(0, len(arrays[0]), step)]
