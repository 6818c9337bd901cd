"""Statistics that show whether rows depend on each other."""

import numpy as np

from rademacher.core.arrays import Array, IntArray


def design_effect(values: Array, codes: IntArray) -> float:
    """Return how many times the variance of the mean grows if whole levels were drawn, not rows.

    `codes` has each row's level. Independent rows give about 1, and constant ones exactly 1.
    """
    sizes, centred = np.bincount(codes).astype(np.float64), values - values.mean()
    freedom = len(values) - sizes @ sizes / len(values)
    if not np.ptp(values) or freedom <= 0:
        return 1.0
    return float(np.sum(np.bincount(codes, centred) ** 2) / (centred.var(ddof=1) * freedom))
