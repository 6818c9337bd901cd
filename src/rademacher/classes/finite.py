"""A finite class: the columns of a matrix."""

import hashlib
import math
from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rademacher._kernels.compiling import over_draws
from rademacher._kernels.popcount import count_shared_bits, pack_columns
from rademacher._kernels.rounding import round_to_grid
from rademacher.classes import formulas
from rademacher.classes.blocks import MatrixClass, RowBlock, RowBlocks
from rademacher.classes.family import Envelope, Sampler, takes_only
from rademacher.classes.signs import Signs, SignSource, words_for
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import counted
from rademacher.core.estimates import Bounded, at_most, exactly
from rademacher.core.options import Bounds
from rademacher.core.progress import tracked

# float32 holds every integer up to 2**24, so signed sums of this many grid values are exact.
_GRID_RADIUS = 2**14
_GRID_ROWS = 2**10
_BLOCK_COLUMNS = 2**11


class Finite(MatrixClass):
    """K functions, given by their values: one row per example, one column per function.

    A Dask array is read chunk by chunk. What needs every row at once (a cover, Gaussian noise,
    signs for a combination of classes) loads it up to 20 million cells, and refuses a larger one.

    Parameters
    ----------
    values : array of shape (n, K)
        It is not copied, so do not change it afterwards.
    bounds : (float, float), optional
        The range of every function on any example, not only on these. A certificate needs one.
        Booleans have the range 0 to 1.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.

    Examples
    --------
    >>> losses = rd.Finite([[0, 1], [1, 0]], bounds=(0, 1))
    >>> rd.exact(losses).value
    0.25
    """

    is_table = True
    draws_per_pass = 2**10

    def __init__(self, values: ArrayLike, *, bounds: Bounds | None = None) -> None:
        super().__init__(values, "values", _scan)
        self.label = counted(self._width, "function")
        self._takes_only: dict[Bounds | None, bool] = {(0.0, 1.0): self._is_binary}
        self.declare((0.0, 1.0) if bounds is None and self._blocks.values.dtype == bool else bounds)

    def table(self) -> Array:
        return self._blocks.local.values

    def maximise(self, signs: Signs) -> FloatArray:
        return self._largest(self._blocks.local, _signed_sums, signs)

    def _largest(
        self,
        blocks: RowBlocks,
        sums: Callable[[SignSource, slice, RowBlock], FloatArray],
        signs: SignSource,
    ) -> FloatArray:
        """Maximise over columns, a few of them at a time so that memory does not grow with K."""
        best = np.full(len(signs), -np.inf)
        for first in tracked(range(0, self._width, _BLOCK_COLUMNS), "Summing"):
            columns = slice(first, first + _BLOCK_COLUMNS)
            totals = reduce(np.add, blocks.map(partial(sums, signs, columns)))
            best = np.maximum(best, totals.max(axis=1))
        return best

    def sampler(self) -> Sampler:
        """Round real values to a grid, on which float32 products are exact and fast.

        The class lies within the rounded class plus its K errors, which Massart's lemma pays for.
        """
        step = self._widest / _GRID_RADIUS
        if self._is_binary or step < np.finfo(np.float64).tiny:
            centred = partial(_signed_sums, centred=True)
            return Sampler(partial(self._largest, self._blocks, centred), self._radii_norm)
        sums = partial(_grid_sums, step)
        # Rounding adds half a step to each radius. This is the norm of those, in steps.
        reach = math.sqrt((self._radii_norm / step) ** 2 + self._radii_sum / step + self.n / 4)
        return Sampler(
            draw=lambda signs: step * self._largest(self._blocks, sums, signs),
            reach=step * reach,
            allowance=step / 2 * math.sqrt(2 * self.n * math.log(self._width)),
        )

    @cached_property
    def vc_dimension(self) -> int | None:  # type: ignore[override]
        """K functions cannot make the 2^m patterns of more than log2 K examples."""
        return self._width.bit_length() - 1 if self.is_two_valued() else None

    def log_patterns(self, m: int) -> float | None:
        return min(math.log(self._width), m * math.log(2)) if self.is_two_valued() else None

    def is_two_valued(self) -> bool:
        if (ends := self.bounds) not in self._takes_only:
            self._takes_only[ends] = all(self._blocks.map(lambda b: takes_only(b.values, ends)))
        return self._takes_only[ends]

    def closed_form(self) -> Bounded:
        if not self._widest:
            return exactly(0.0, self.n, "a single function")
        return min(self.other_bounds(), key=lambda bound: bound.value)

    def other_bounds(self) -> tuple[Bounded, ...]:
        """Return Massart's bound and its weighted form, over the distinct columns.

        R <= r sqrt(2 ln K) / n for K columns within r of a point: Massart (2000), Lemma 5.2. The
        weighted form uses each column's own distance. Any centre is valid, so it takes the better.
        """
        n, distances = self.n, self._distances
        count, radius = distances.shape[1], float(distances[0].max())
        plain = f"Massart's lemma: {count:,} distinct functions within {radius:.4g} of a centre"
        weighted = (
            f"Massart's lemma, weighted: {count:,} distinct functions, each at its own distance"
        )
        return (
            at_most(formulas.massart(n, count=count, radius=radius), n, plain),
            at_most(min(formulas.weighted_massart(n, each) for each in distances), n, weighted),
        )

    @cached_property
    def _distances(self) -> FloatArray:
        """Each distinct column's distance from the two centres of `_centred_norms`."""
        norms, digests = np.zeros((2, self._width)), [b""] * self._width
        for block_norms, block_digests in self._blocks.map(_norms_and_digests):
            norms = np.hypot(norms, block_norms)
            digests = [
                hashlib.sha256(a + b).digest() for a, b in zip(digests, block_digests, strict=True)
            ]
        distinct = {digest: index for index, digest in enumerate(digests)}
        return norms[:, list(distinct.values())]

    def mean_square_from(self, origin: float) -> float:
        def squares(block: RowBlock) -> FloatArray:
            return reduce(np.add, (((tile - origin) ** 2).sum(axis=0) for tile in block.tiles()))

        return float(reduce(np.add, self._blocks.map(squares)).max()) / self.n

    def largest_gaps(self, truth: Any) -> tuple[float, float]:
        gaps = self._column_gaps(truth)
        return float(gaps.max()), float(-gaps.min())


def _scan(values: Array) -> tuple[Envelope, Array | None]:
    """Return the rows' ranges, and the columns as bits if every value is 0 or 1."""
    n, width = values.shape
    words, ones = np.zeros((words_for(n), width), np.uint64), np.zeros(n, np.int64)
    if pack_columns(values, words, ones):
        low, high, bits = ones == width, ones > 0, np.ascontiguousarray(words.T)
    else:
        low, high, bits = values.min(axis=1), values.max(axis=1), None
    return Envelope(low.astype(np.float64), high.astype(np.float64)), bits


def _signed_sums(
    source: SignSource, columns: slice, block: RowBlock, *, centred: bool = False
) -> FloatArray:
    """Return each draw's signed sum of each column, or of its distances from the rows' centres."""
    signs = source.rows(block.start, len(block.values))
    if block.bits is None:
        sums = signs.times(block.values[:, columns])
    else:
        bits = block.bits[columns]
        sums = 2.0 * over_draws(count_shared_bits, signs.words, bits)
        sums -= np.bitwise_count(bits).sum(axis=1, dtype=np.int64)
    if centred:
        sums -= signs.dot(block.envelope.centre)[:, None]
    return sums


def _grid_sums(step: float, source: SignSource, columns: slice, block: RowBlock) -> FloatArray:
    """Return the centred sums in steps, with each distance rounded to a whole number of them."""
    signs, centre = source.rows(block.start, len(block.values)), block.envelope.centre
    values = block.values[:, columns]
    total = np.zeros((len(signs), values.shape[1]))
    for start in tracked(range(0, len(values), _GRID_ROWS), "Summing"):
        stop = start + _GRID_ROWS
        steps = round_to_grid(values[start:stop], centre[start:stop], step)
        total += signs.dense(start, stop, np.float32) @ steps
    return total


def _norms_and_digests(block: RowBlock) -> tuple[FloatArray, list[bytes]]:
    """Return the columns' `_centred_norms`, and a digest of each that only equal ones share."""
    digests = [hashlib.sha256(column.tobytes()).digest() for column in block.values.T]
    return reduce(np.hypot, map(_centred_norms, block.tiles())), digests


def _centred_norms(values: FloatArray) -> FloatArray:
    """Return each column's distance from the middle of the rows' ranges, and from their means."""
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    # In units of the widest row, squares neither overflow nor vanish.
    unit = float((high / 2 - low / 2).max()) or 1.0
    moved = (values - (low / 2 + high / 2)) / unit
    about_middle = np.einsum("ij,ij->j", moved, moved)
    moved -= moved.mean(axis=1, keepdims=True)
    return unit * np.sqrt([about_middle, np.einsum("ij,ij->j", moved, moved)])
