"""Signed sums of 0/1 columns, 64 rows at a time."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from rademacher._kernels.compiling import kernel
from rademacher.core.arrays import Array

# Words handled at once: four columns of this length stay in level-1 cache.
_TILE_WORDS = 800


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_typing_context: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return word(word), generate


@kernel
def pack_columns(values: Array, words: Array, ones_in_row: Array) -> bool:
    """Set bit i % 64 of words[i // 64, k] where values[i, k] is 1. False unless all are 0 or 1."""
    for i in range(values.shape[0]):
        row, packed, shift = values[i], words[i // 64], np.uint64(i % 64)
        ones = zeros = 0
        for k in range(len(row)):
            is_one = row[k] == 1
            packed[k] |= np.uint64(is_one) << shift
            ones += is_one
            zeros += row[k] == 0
        if ones + zeros < len(row):
            return False
        ones_in_row[i] = ones
    return True


@kernel
def count_shared_bits(signs: Array, columns: Array) -> Array:
    """Return the number of bits that each draw (row) shares with each column (row)."""
    shared = np.zeros((len(signs), len(columns)), np.int64)
    last = len(columns) - 1
    for start in range(0, signs.shape[1], _TILE_WORDS):
        tile = slice(start, start + _TILE_WORDS)
        # Four columns at a time share each load of the signs.
        for k in range(0, len(columns), 4):
            a, b = columns[k, tile], columns[min(k + 1, last), tile]
            c, d = columns[min(k + 2, last), tile], columns[min(k + 3, last), tile]
            for draw in range(len(signs)):
                words = signs[draw, tile]
                in_a = in_b = in_c = in_d = np.uint64(0)
                for w in range(len(words)):
                    in_a += _popcount(words[w] & a[w])
                    in_b += _popcount(words[w] & b[w])
                    in_c += _popcount(words[w] & c[w])
                    in_d += _popcount(words[w] & d[w])
                totals = (in_a, in_b, in_c, in_d)
                for offset in range(min(4, len(columns) - k)):
                    shared[draw, k + offset] += np.int64(totals[offset])
    return shared
