"""Complexities, and logs of counts of patterns, that depend on a sample's size and norms alone.

docs/proofs/classes.md proves the counts, which hold on any m points.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.options import Bounds

# Past this, the sum for intervals has millions of terms.
LARGEST_INTERVALS_N = 10**9
_MOST_SAUER_TERMS = 10**6
_LOG_2 = math.log(2)
# A tree this deep can fit any labels on more examples than a machine holds.
_DEEPEST_TREE = 40


def constants(n: int) -> float:
    """Return E |sum of n signs| / n: the exact complexity of the constants in [-1, 1]."""
    half = (n + 1) // 2
    return 2 * half * float(special.poch(half + 1, -0.5)) / math.sqrt(math.pi) / n


def mean_walks(n: int) -> FloatArray:
    """Return E |sum of k signs|, for k from 0 to n."""
    half = (np.arange(n + 1) + 1) // 2
    return np.asarray(2 * half * special.poch(half + 1, -0.5) / math.sqrt(math.pi))


def thresholds(n: int) -> float:
    """Return the exact complexity of 1[z <= t] on n distinct points: a walk's expected maximum.

    By the reflection principle; docs/proofs/theorems.md has the proof. Ties can only lower it.
    """
    return (n * constants(n) + (n + 1) * constants(n + 1) - 1) / (2 * n)


def intervals(n: int) -> float:
    """Return the complexity of 1[a <= z <= b] on n distinct points: a walk's expected largest rise.

    Exact up to LARGEST_INTERVALS_N, by repeated reflection; docs/proofs/theorems.md has the proof.
    Past it, an upper bound: an interval is a difference of two thresholds. Ties can only lower it.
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


def weighted_massart(n: int, distances: FloatArray) -> float:
    """Bound the complexity of vectors at these Euclidean distances from one point.

    n R <= ln(sum_j exp(t^2 d_j^2 / 2)) / t for every t > 0: Massart's proof, stopped before each
    distance is replaced by the largest. docs/proofs/lipschitz.md has it.
    """
    longest = float(distances.max())
    if len(distances) == 1 or not longest:
        return 0.0
    halves = (distances / longest) ** 2 / 2
    # Any t is valid. The best is below twice Massart's own, where no term can overflow.
    low, high = 0.0, 2 * math.sqrt(2 * math.log(len(distances)))
    for _ in range(30):
        t = (low + high) / 2
        terms = np.exp(t * t * halves)
        rising = 2 * t * t * (terms @ halves) > terms.sum() * math.log(terms.sum())
        low, high = (low, t) if rising else (t, high)
    return longest * math.log(np.exp(high * high * halves).sum()) / high / n


def log_sauer(m: int, dimension: int) -> float:
    """Return ln of the sum of C(m, i) over i <= dimension: Sauer's bound on a class's patterns."""
    if dimension >= m:
        return m * math.log(2)
    if dimension > _MOST_SAUER_TERMS:
        # The entropy bound on a binomial tail, which holds up to m / 2.
        share = min(dimension / m, 0.5)
        return -m * (share * math.log(share) + (1 - share) * math.log1p(-share))
    i = np.arange(dimension, dtype=np.float64)
    logs = np.append(0.0, np.cumsum(np.log((m - i) / (i + 1))))
    return min(float(special.logsumexp(logs)), m * math.log(2))


def largest_shattered(log_patterns: Callable[[int], float]) -> int:
    """Bound the VC dimension: a class with fewer than 2^m patterns shatters no m points or more."""

    def too_few(m: int) -> bool:
        return log_patterns(m) < m * math.log(2) * (1 - 1e-12)

    low, high = 0, 1
    while not too_few(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if too_few(middle) else (middle, high)
    return low


def log_boxes(m: int, dimension: int) -> float:
    """Upright boxes have VC dimension 2d, so Sauer's lemma applies."""
    return log_sauer(m, 2 * dimension)


def log_halfspaces(m: int, dimension: int) -> float:
    """Affine halfspaces make at most 2 sum_{i <= d} C(m - 1, i) patterns."""
    return _LOG_2 + log_sauer(m - 1, dimension) if m else 0.0


def log_trees(m: int, dimension: int, depth: int) -> float:
    """With c = d(m - 1) cuts, T_1 = 2 + 2c and T_k = 2 + c T_(k-1)^2, and never above 2^m."""
    if m <= 1:
        return m * _LOG_2
    cuts = dimension * (m - 1)
    count = math.log(2 + 2 * cuts)
    for _ in range(depth - 1):
        count = float(np.logaddexp(_LOG_2, math.log(cuts) + 2 * count))
    return min(count, m * _LOG_2)


def tree_depth(depth: object) -> int:
    """Require a number of levels of cuts."""
    return checks.count(depth, "depth", most=_DEEPEST_TREE)


def massart_of_count(n: int, log_patterns: float, bounds: Bounds) -> float:
    """Bound the complexity of so many patterns of two values. Massart (2000), Lemma 5.2."""
    return (bounds[1] - bounds[0]) / 2 * min(math.sqrt(2 * log_patterns / n), 1.0)
