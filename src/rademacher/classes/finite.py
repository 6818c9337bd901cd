"""A finite class: the columns of a matrix."""

import numpy as np
from numpy.typing import ArrayLike

from rademacher._kernels.compiling import over_draws
from rademacher._kernels.popcount import count_shared_bits, pack_columns
from rademacher.classes.signs import Signs, words_for
from rademacher.core.arrays import FloatArray, numeric_array
from rademacher.core.options import Bounds


class Finite:
    """K functions, given by their values: one row per example, one column per function."""

    def __init__(self, values: ArrayLike, *, bounds: Bounds | None = None) -> None:
        matrix = numeric_array(values, "values", ndim=2)
        self._values = matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix
        self.n, self._size = matrix.shape
        self.bounds = bounds
        words = np.zeros((words_for(self.n), self._size), dtype=np.uint64)
        ones = np.zeros(self.n, dtype=np.int64)
        binary = pack_columns(self._values, words, ones)
        self._columns = np.ascontiguousarray(words.T) if binary else None

    def envelope(self) -> tuple[FloatArray, FloatArray]:
        """Return the least and the greatest value on each example."""
        return self._values.min(axis=1).astype(float), self._values.max(axis=1).astype(float)

    def packed_suprema(self, signs: Signs) -> FloatArray:
        """Return the largest signed sum of a column, for each draw."""
        if self._columns is None:
            return signs.times(self._values).max(axis=1)
        positive = over_draws(count_shared_bits, signs.words, self._columns)
        ones = np.bitwise_count(self._columns).sum(axis=1, dtype=np.int64)
        return (2 * positive - ones).max(axis=1).astype(np.float64)
