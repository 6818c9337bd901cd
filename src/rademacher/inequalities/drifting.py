"""A floor on the mean so far that holds at every row, however the rows drift.

Let values lie in [0, 1], and let m_t be the mean of value t given the earlier rows. With
probability at least 1 - level, `log_evidence` never reaches log(1 / level) at any mean that is at
least the average of m_1, ..., m_t. This is Hoeffding's (1963) Theorem 1 with Ville's inequality,
averaged over fixed rates. docs/proofs/watch.md has the proof.
"""

import math

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray

_RATES = 2.0 ** np.arange(1, -9, -1)
_HALVINGS = 44
_ROUNDING = 1e-9


def log_evidence(total: Array, n: Array, mean: Array | float) -> FloatArray:
    """Return the log of the evidence that n values with this total have a mean above `mean`."""
    # The total was added up one row at a time, and its rounding must not count as evidence.
    total = total - n * math.ulp(1.0) * n
    rates = _RATES.reshape(-1, *[1] * total.ndim)
    logs = rates * total - n * np.log1p(mean * np.expm1(rates))
    top = logs.max(axis=0)
    # Terms that would underflow are slow, and the floor on them is far below the rounding.
    return top + np.log(np.exp(np.maximum(logs - top, -60)).mean(axis=0))


def exceeds(total: Array, n: Array, mean: Array | float, level: float) -> BoolArray:
    """Whether the true mean so far is shown to be at least `mean`. Every mean is at least 0."""
    evidence = log_evidence(total, n, np.maximum(mean, 0.0))
    return (evidence >= _ROUNDING - math.log(level)) | (mean <= 0)


def running_floor(total: Array, n: Array, level: float) -> FloatArray:
    """Return the largest mean that is shown to be reached, rounded down."""
    low = np.zeros(total.shape)
    for step in 0.5 ** np.arange(1, _HALVINGS + 1):
        low += step * exceeds(total, n, low + step, level)
    return low
