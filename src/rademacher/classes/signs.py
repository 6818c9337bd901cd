"""Sign vectors as classes receive them: one bit for each example."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rademacher.core.arrays import Array, FloatArray, numeric_array
from rademacher.core.errors import InputError

WORD_BITS = 64
_BLOCK_CELLS = 2**21
# Row b holds the eight signs of the byte b.
_SIGNS_OF_BYTE = 2.0 * np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little") - 1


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
        padded = np.zeros((len(array), words_for(n) * WORD_BITS), dtype=bool)
        padded[:, :n] = array > 0
        return cls(np.packbits(padded, axis=1, bitorder="little").view("<u8"), n)

    def __len__(self) -> int:
        return len(self.words)

    def dense(self, start: int, stop: int, dtype: DTypeLike = np.float64) -> Array:
        """Return -1 and +1 for examples from `start`, a multiple of 8, up to `stop`."""
        stop = min(stop, self.n)
        packed = self.words.view(np.uint8)[:, start // 8 : -(-stop // 8)]
        table = _SIGNS_OF_BYTE.reshape(256, 8).astype(dtype)
        return table.take(packed, axis=0).reshape(len(self), -1)[:, : stop - start]

    def few_at_a_time(self, width: int) -> Iterator["Signs"]:
        """Split the draws so that an array of `width` values for each stays small."""
        step = max(1, 2 * _BLOCK_CELLS // width)
        return (Signs(self.words[at : at + step], self.n) for at in range(0, len(self), step))

    def times(self, matrix: Array) -> FloatArray:
        """Return signs @ matrix in float64, in blocks of rows that bound the memory."""
        rows = max(_BLOCK_CELLS // max(len(self), matrix.shape[1]) // 8, 1) * 8
        total = np.zeros((len(self), matrix.shape[1]))
        for start in range(0, self.n, rows):
            block = np.asarray(matrix[start : start + rows], dtype=np.float64)
            total += self.dense(start, start + rows) @ block
        return total


def words_for(n: int) -> int:
    """Return the number of words that hold n bits."""
    return -(-n // WORD_BITS)
