"""A running blend of the leading candidates, and a bet that each candidate is worse than it.

Whatever is applied to a row is computed from earlier rows alone.
"""

import math

import numpy as np

from rademacher._kernels.compiling import kernel
from rademacher.core.arrays import Array

# Taken off each gain, to cover the rounding of the blend.
_ROUNDING = 1e-9
_LARGEST_STAKE = 0.98


@kernel
def blended_losses(losses: Array) -> Array:
    """Return each row's mean loss, under weights that fall exponentially with earlier losses."""
    n, count = losses.shape
    blend, totals, variance = np.empty(n), np.zeros(count), 0.0
    for row in range(n):
        rate = 1.5 * math.sqrt(math.log(count) / variance) if variance > 1e-12 else 0.0
        weights = np.exp(-rate * (totals - totals.min()))
        weights /= weights.sum()
        blend[row] = min((weights * losses[row]).sum(), 1.0)
        variance += (weights * (losses[row] - blend[row]) ** 2).sum()
        totals += losses[row]
    return blend


@kernel
def log_wealths(losses: Array, blend: Array, start: float) -> Array:
    """Return the log wealth of a bet on each column's loss minus the blend's, stopped at 0."""
    n, count = losses.shape
    wealths, means, squares = np.full(count, start), np.zeros(count), np.zeros(count)
    for row in range(n):
        for column in range(count):
            if wealths[column] >= 0:
                continue
            variance = (0.25 + squares[column]) / (row + 1)
            stake = 1.2 * math.sqrt(-wealths[column] / ((n - row) * variance))
            gain = losses[row, column] - blend[row] - _ROUNDING
            wealths[column] += math.log1p(min(stake, _LARGEST_STAKE) * gain)
            deviation = gain - means[column]
            means[column] += deviation / (row + 1)
            squares[column] += deviation * (gain - means[column])
    return wealths
