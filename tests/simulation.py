"""Judging a simulated miss rate against delta."""

from scipy import stats


def covers(misses, trials, delta=0.05):
    """Whether this many misses is plausible at a true rate of delta."""
    return misses <= stats.binom.isf(0.002, trials, delta)
