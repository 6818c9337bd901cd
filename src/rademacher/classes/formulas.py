"""Complexities that depend on the sample only through its size and its norms."""

import math

import numpy as np
from scipy import special

# Past this, the sum for intervals has millions of terms.
LARGEST_INTERVALS_N = 10**9


def constants(n: int) -> float:
    """Return E |sum of n signs| / n: the exact complexity of the constants in [-1, 1]."""
    half = (n + 1) // 2
    return 2 * half * float(special.poch(half + 1, -0.5)) / math.sqrt(math.pi) / n


def thresholds(n: int) -> float:
    """Return the exact complexity of 1[z <= t] on n distinct points: a walk's expected maximum.

    By the reflection principle; docs/theorems.md has the proof. Ties can only lower it.
    """
    return (n * constants(n) + (n + 1) * constants(n + 1) - 1) / (2 * n)


def intervals(n: int) -> float:
    """Return the complexity of 1[a <= z <= b] on n distinct points: a walk's expected largest rise.

    Exact up to LARGEST_INTERVALS_N, by repeated reflection; docs/theorems.md has the proof. Past
    it, an upper bound: an interval is a difference of two thresholds. Ties can only lower it.
    """
    if n > LARGEST_INTERVALS_N:
        return 2 * thresholds(n)
    # Beyond ten standard deviations, the terms total less than a rounding error.
    last = min(n, math.ceil(10 * math.sqrt(n)))
    heads = (n + np.arange(last + 3) + 1) // 2
    tail = np.where(heads <= n, special.betainc(heads, np.maximum(n - heads + 1, 1), 0.5), 0.0)
    reflected = tail[:-2] + 2 * tail[1:-1] + tail[2:]
    rises = np.arange(1, last + 1)
    counts = (last - rises) // (2 * rises + 1) + 1
    rise = np.repeat(rises, counts)
    bounce = np.arange(len(rise)) - np.repeat(np.cumsum(counts) - counts, counts)
    return float((1 - 2 * (bounce % 2)) @ reflected[rise + bounce * (2 * rise + 1)]) / n


def massart(n: int, *, count: float, radius: float) -> float:
    """Bound the complexity of `count` vectors within Euclidean distance `radius` of a point.

    Massart (2000), Lemma 5.2.
    """
    return radius * math.sqrt(2 * math.log(count)) / n
