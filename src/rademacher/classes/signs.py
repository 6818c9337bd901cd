"""Sign vectors as classes receive them: one bit for each example."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rademacher.core.arrays import Array, FloatArray, batches, numeric_array
from rademacher.core.errors import InputError
from rademacher.core.progress import tracked

WORD_BITS = 64
_BLOCK_CELLS = 2**21
_FEW_LEVELS = 3
# Row b holds the eight signs of the byte b.
_SIGNS_OF_BYTE = 2.0 * np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little") - 1


class SignSource(Protocol):
    """Draws of signs that can be read a block of rows at a time."""

    def __len__(self) -> int: ...
    def rows(self, start: int, n: int) -> "Signs": ...


@dataclass(frozen=True, eq=False)
class Signs:
    """Draws of n signs. Bit i % 64 of words[draw, i // 64] is set for +1; spare bits are clear."""

    words: Array
    n: int

    @classmethod
    def pack(cls, signs: ArrayLike, n: int) -> "Signs":
        """Pack an array of -1 and +1 with one row for each draw."""
        array = numeric_array(signs, "signs", ndim=2)
        if array.shape[1] != n or not (np.abs(array) == 1).all():
            raise InputError(f"signs must hold -1 or +1 for each of the {n:,} examples.")
        return cls(_bits(array > 0), n)

    @classmethod
    def trimmed(cls, words: Array, n: int) -> "Signs":
        """Take over `words`, clearing the bits past the last example."""
        words[:, -1] &= np.uint64(2 ** (n - WORD_BITS * (words_for(n) - 1)) - 1)
        return cls(words, n)

    def __neg__(self) -> "Signs":
        return Signs.trimmed(~self.words, self.n)

    def __len__(self) -> int:
        return len(self.words)

    def rows(self, start: int, n: int) -> "Signs":
        """Return the signs of n examples from `start`."""
        if n == self.n:
            return self
        first, shift = divmod(start, WORD_BITS)
        held = self.words[:, first : words_for(start + n)]
        words = held >> np.uint64(shift)
        if shift:
            words[:, :-1] |= held[:, 1:] << np.uint64(WORD_BITS - shift)
        return Signs.trimmed(np.ascontiguousarray(words[:, : words_for(n)]), n)

    def dense(self, start: int, stop: int, dtype: DTypeLike = np.float64) -> Array:
        """Return -1 and +1 for examples from `start`, a multiple of 8, up to `stop`."""
        stop = min(stop, self.n)
        packed = self.words.view(np.uint8)[:, start // 8 : -(-stop // 8)]
        table = _SIGNS_OF_BYTE.reshape(256, 8).astype(dtype)
        return table.take(packed, axis=0).reshape(len(self), -1)[:, : stop - start]

    def few_at_a_time(self, width: int) -> Iterator["Signs"]:
        """Split the draws so that an array of `width` values for each stays small."""
        return (Signs(words, self.n) for words in batches(self.words, 2 * _BLOCK_CELLS // width))

    def map_dense(self, of_rows: Callable[[FloatArray], FloatArray]) -> FloatArray:
        """Return a value for each draw, from a function of a few rows of -1 and +1."""
        return np.concatenate([of_rows(few.dense(0, self.n)) for few in self.few_at_a_time(self.n)])

    def totals(self) -> FloatArray:
        """Return the sum of each draw's signs."""
        return 2.0 * np.bitwise_count(self.words).sum(axis=1, dtype=np.int64) - self.n

    def dot(self, vector: FloatArray) -> FloatArray:
        """Return each draw's signed sum of a vector, by counting bits if it has few values."""
        levels = np.unique(vector)
        if len(levels) > _FEW_LEVELS:
            return self.times(vector[:, None])[:, 0]
        total = np.zeros(len(self))
        for level in levels[levels != 0]:
            rows = vector == level
            positive = np.bitwise_count(self.words & _bits(rows[None])).sum(axis=1, dtype=np.int64)
            total += level * (2 * positive - rows.sum())
        return total

    def times(self, matrix: Array) -> FloatArray:
        """Return signs @ matrix in float64, in blocks of rows that bound the memory."""
        rows = max(_BLOCK_CELLS // max(len(self), matrix.shape[1]) // 8, 1) * 8
        total = np.zeros((len(self), matrix.shape[1]))
        for start in tracked(range(0, self.n, rows), "Summing"):
            block = np.asarray(matrix[start : start + rows], dtype=np.float64)
            total += self.dense(start, start + rows) @ block
        return total


def words_for(n: int) -> int:
    """Return the number of words that hold n bits."""
    return -(-n // WORD_BITS)


def _bits(flags: Array) -> Array:
    """Return each row of flags as 64-bit words."""
    padded = np.pad(flags, ((0, 0), (0, -flags.shape[1] % WORD_BITS)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u8")
