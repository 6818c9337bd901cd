"""Classes given by a matrix with one row per example: in memory, mapped, or on Dask workers.

Their closed forms and signed sums add up over blocks of rows. `RowBlocks` knows where those are.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np

from rademacher.classes.base import Builtin
from rademacher.classes.family import Envelope, norm
from rademacher.core.arrays import Array, FloatArray, batches, finite_array, numeric_array
from rademacher.core.cluster import is_dask
from rademacher.core.errors import InputError, counted
from rademacher.core.matrix import map_slabs, release
from rademacher.core.options import Bounds
from rademacher.core.progress import tracked

# A block is a view. Its signs, for 1,024 draws, take 16 MB, and its mapped pages 128 MB.
MOST_BLOCK_ROWS = 2**17
_BLOCK_BYTES = 2**27
_FEWEST_BLOCK_ROWS = 2**10
MOST_CELLS_LOADED = 20_000_000
_TILE_CELLS = 2**21

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class RowBlock:
    """The rows of a matrix from `start`, and the class's range on each."""

    start: int
    values: Array
    envelope: Envelope
    bits: Array | None
    """For a finite class whose values here are all 0 or 1: each column, packed."""

    def tiles(self) -> Iterator[FloatArray]:
        """Yield the values as float64, a few rows at a time."""
        for rows in batches(self.values, _TILE_CELLS // self.values.shape[1]):
            yield rows.astype(np.float64, copy=False)


Scan = Callable[[Array], tuple[Envelope, Array | None]]
"""Gives a `RowBlock` its envelope and its bits."""


class RowBlocks:
    """A checked matrix, in blocks of rows. `name` is what errors call it."""

    def __init__(self, data: Any, name: str, scan: Scan) -> None:
        self._name, self._scan = name, scan
        self._is_on_dask = is_dask(data)
        if self._is_on_dask:
            self.values = _dask_matrix(data, name)
        else:
            self.values = _numbers(data, name)
            self._held = list(_cut(name, scan, self.values, 0))

    def map(self, statistic: Callable[[RowBlock], _Value]) -> Iterator[_Value]:
        """Yield a statistic of each block, in order. Dask's workers compute it where the rows are.

        The statistic is sent to them, so it must not refer to the class or the whole matrix.
        """
        if self._is_on_dask:
            cut = partial(_cut, self._name, self._scan)
            for found in map_slabs(lambda at, rows: [*map(statistic, cut(rows, at))], self.values):
                yield from found
        else:
            for block in tracked(self._held, "Summing"):
                yield statistic(block)
                release(block.values)

    @cached_property
    def local(self) -> "RowBlocks":
        """The same matrix on this machine. A large Dask array is refused."""
        if not self._is_on_dask:
            return self
        n, width = self.values.shape
        if n * width > MOST_CELLS_LOADED:
            raise InputError(
                f"This needs the whole Dask array in memory, and {n:,} rows by {width:,} columns "
                f"is over the limit of {MOST_CELLS_LOADED:,} cells. upper_bound(), monte_carlo() "
                "with signs, certify() and risk_bound() read the class itself chunk by chunk. If "
                "the array does fit in memory, build the class on its .compute()."
            )
        return RowBlocks(self.values.compute(), self._name, self._scan)


class MatrixClass(Builtin):
    """A class whose range on an example, and whose signed sums, come from a matrix's rows."""

    draws_per_pass: int
    """The most draws whose signed sums are held at once."""

    def __init__(self, data: Any, name: str, scan: Scan) -> None:
        self._blocks = RowBlocks(data, name, scan)
        self.n, self._width = map(int, self._blocks.values.shape)
        lows, highs, widths, sums, norms, bits = zip(*self._blocks.map(_summary), strict=True)
        self.extremes: Bounds = min(lows), max(highs)
        self._widest, self._radii_sum, self._radii_norm = max(widths), sum(sums), math.hypot(*norms)
        self._is_binary = all(bits)

    def envelope(self) -> Envelope:
        rows = list(self._blocks.local.map(lambda block: block.envelope))
        lows, highs = [each.low for each in rows], [each.high for each in rows]
        return Envelope(np.concatenate(lows), np.concatenate(highs))

    def require_within(self, bounds: Bounds) -> None:
        words = self.label, self.range_rule
        if self.extremes[0] < bounds[0] or self.extremes[1] > bounds[1]:
            list(self._blocks.map(lambda b: b.envelope.require_within(bounds, *words, b.start)))

    def _mean_radius(self) -> float:
        return float(self._radii_sum / self.n)

    def _column_gaps(self, truth: Any) -> FloatArray:
        """Return each column's true mean minus its sample mean."""
        means = finite_array(truth, "truth", ndim=1)
        if len(means) != self._width:
            raise InputError(
                f"truth must be the true means of the {self._width:,} columns; it has "
                f"{counted(len(means), 'value')}."
            )
        sums = self._blocks.map(lambda block: block.values.sum(axis=0, dtype=np.float64))
        return means - reduce(np.add, sums) / self.n


def _numbers(data: Any, name: str) -> Array:
    values = numeric_array(data, name, ndim=2)
    # Compiled kernels cannot read half precision.
    return values.astype(np.float32) if values.dtype == np.float16 else values


def _dask_matrix(data: Any, name: str) -> Any:
    """Return a Dask array or frame as an array whose chunks have known heights."""
    array = data if hasattr(data, "chunks") else data.to_dask_array()
    if array.ndim != 2:
        raise InputError(
            f"{name} must be 2-dimensional, with one row per example; its shape is {array.shape}."
        )
    if math.isnan(array.size):
        array = array.copy().compute_chunk_sizes()
    if not array.size:
        raise InputError(f"{name} is empty: the Dask array has no values.")
    return array


def _cut(name: str, scan: Scan, data: Any, start: int) -> Iterator[RowBlock]:
    """Yield the blocks of the rows from `start`, and refuse a value that is not finite."""
    matrix = _numbers(data, name)
    height = min(max(_BLOCK_BYTES // matrix[0].nbytes, _FEWEST_BLOCK_ROWS), MOST_BLOCK_ROWS)
    for first in range(0, len(matrix), height):
        values = matrix[first : first + height]
        envelope, bits = scan(values)
        # A row's range carries any NaN or infinity in it.
        is_finite = np.isfinite([envelope.low, envelope.high]).all()
        if not is_finite and len(bad := np.argwhere(~np.isfinite(values))):
            row, column = bad[0]
            raise InputError(
                f"{name}[{start + first + row}, {column}] is {values[row, column]}. Every value "
                "must be a finite number."
            )
        release(values)
        yield RowBlock(start + first, values, envelope, bits)


def _summary(block: RowBlock) -> tuple[float, float, float, float, float, bool]:
    """Return a block's extremes; the largest, sum and norm of its radii; and if it is 0/1."""
    rows, radii = block.envelope, block.envelope.radii
    extremes = float(rows.low.min()), float(rows.high.max())
    return *extremes, float(radii.max()), float(radii.sum()), norm(radii), block.bits is not None
