"""Where the order statistics of n uniform variables lie, all at once.

docs/proofs/cdf.md has proofs.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from rademacher._kernels.crossing import corridor_mass
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.inequalities.binomial import clopper_pearson_upper, complement
from rademacher.inequalities.concentration import hoeffding
from rademacher.inequalities.roots import safe_root

ALL_RANKS_UP_TO = 20_000
# The exact recursions take time in proportion to n or more. Past these, inequalities take over.
LARGEST_EXACT_LEVEL_N = 3_000_000
LARGEST_EXACT_WIDTH_N = 200_000
# Below this, one minus a probability has too few correct digits, so inequalities take over.
SMALLEST_EXACT_DELTA = 1e-6
_ROUNDING_PER_STEP = 1e-14


def band_ranks(n: int) -> IntArray:
    """Return the ranks that a band constrains: all, or for large n a symmetric few thousand.

    Neighbours are a fraction of a standard deviation apart, which widens the band by about 3%.
    """
    if n <= ALL_RANKS_UP_TO:
        return np.arange(1, n + 1)
    # Even steps in the angle are even steps in standard deviations of the order statistic.
    count = min(math.ceil(2 * math.pi * math.sqrt(n)), 3000)
    half = np.ceil(n * np.sin(np.linspace(0, math.pi / 4, count)[1:]) ** 2).astype(np.int64)
    half = np.append(half, np.arange(1, 101))
    return np.unique(np.concatenate([half, n + 1 - half]))


def local_limits(n: int, ranks: IntArray, level: float) -> tuple[FloatArray, FloatArray]:
    """Return limits that each order statistic passes, on each side, with probability `level`.

    The ranks are symmetric: with r comes n + 1 - r.
    """
    upper = clopper_pearson_upper(ranks - 1, n, delta=level)
    return complement(upper[::-1]), upper


def staying_probability(n: int, ranks: IntArray, lower: FloatArray, upper: FloatArray) -> float:
    """Return P(lower[j] <= the order statistic of ranks[j] <= upper[j] for all j), rounded down.

    A rate-n Poisson process, given n arrivals by time 1, has the same law.
    """
    lower, upper = np.clip(lower, 0, 1), np.clip(upper, 0, 1)
    times = np.unique(np.concatenate([lower, upper, [1.0]]))
    least = np.append(0, ranks)[np.searchsorted(upper, times, side="right")]
    most = np.append(ranks - 1, n)[np.searchsorted(lower, times, side="left")]
    least[-1] = n
    mass = corridor_mass(n * np.diff(times, prepend=0.0), least, most)
    return mass / _poisson_at_mean(n) * (1 - _ROUNDING_PER_STEP * len(times))


def _poisson_at_mean(n: int) -> float:
    if n < 100:
        return math.exp(n * math.log(max(n, 1)) - n - math.lgamma(n + 1)) * (1 + 1e-12)
    # Stirling's series, cut after a term that leaves it on the high side.
    return math.exp(-1 / (12 * n) + 1 / (360 * n**3)) / math.sqrt(2 * math.pi * n)


@lru_cache(maxsize=256)
def equal_local_level(n: int, delta: float) -> float:
    """Return a level at which `local_limits` hold at all `band_ranks` but for probability delta.

    The exact band of Berk and Jones (1979).
    """
    ranks = band_ranks(n)
    bonferroni = math.nextafter(delta / (2 * len(ranks)), 0.0)
    if delta < SMALLEST_EXACT_DELTA or n > LARGEST_EXACT_LEVEL_N:
        return bonferroni
    nats = _solve(
        lambda nats: staying_probability(n, ranks, *local_limits(n, ranks, math.exp(-nats))),
        delta,
        guess=math.log(min(16 * math.log(n + 1), 2 * n) / delta),
        slope=0.85,
        limits=(math.log(2 / delta), -math.log(bonferroni)),
        tolerance=1e-3 if n <= ALL_RANKS_UP_TO else 0.05,
    )
    return bonferroni if nats is None else math.exp(-nats)


def dkw_width(n: int, delta: float) -> float:
    """Return w with P(sup |sample CDF - true CDF| > w) <= delta, for i.i.d. values.

    Dvoretzky, Kiefer and Wolfowitz (1956), with the constant of Massart (1990).
    """
    return hoeffding(n, delta=delta / 2, span=1.0)


def is_exact_width(n: int, delta: float) -> bool:
    """Whether the Kolmogorov and Kuiper widths are computed, or else bounded through DKW."""
    return n <= LARGEST_EXACT_WIDTH_N and delta >= SMALLEST_EXACT_DELTA


@lru_cache(maxsize=256)
def kolmogorov_width(n: int, delta: float) -> float:
    """Return a width with `dkw_width`'s guarantee, from the exact law of Kolmogorov's statistic."""
    if not is_exact_width(n, delta):
        return dkw_width(n, delta)
    ranks = np.arange(1, n + 1)
    return _exact_width(
        lambda w: staying_probability(n, ranks, ranks / n - w, (ranks - 1) / n + w),
        n,
        delta,
        limits=(1 / (2 * n), min(dkw_width(n, delta), 1.0)),
    )


@lru_cache(maxsize=256)
def kuiper_width(n: int, delta: float) -> float:
    """Return w such that, but for probability delta, every interval's share of n i.i.d. values
    is within w of its probability. Kuiper (1960)."""
    widest = min(2 * dkw_width(n, delta), 1.0)
    if n == 1 or not is_exact_width(n, delta):
        return widest
    ranks = np.arange(1, n)
    return _exact_width(
        lambda w: n * staying_probability(n - 1, ranks, (ranks + 1) / n - w, ranks / n),
        n,
        delta,
        limits=(1 / n, widest),
    )


def _exact_width(
    staying: Callable[[float], float], n: int, delta: float, *, limits: tuple[float, float]
) -> float:
    # The log of the tail is nearly linear in 2 n w^2.
    nats = _solve(
        lambda nats: staying(math.sqrt(nats / (2 * n))),
        delta,
        guess=math.log(2 / delta),
        slope=1.0,
        limits=(2 * n * limits[0] ** 2, 2 * n * limits[1] ** 2),
        tolerance=1e-4,
    )
    return limits[1] if nats is None else math.sqrt(nats / (2 * n))


def _solve(staying: Callable[[float], float], delta: float, **search: Any) -> float | None:
    return safe_root(lambda x: math.log(delta / max(1 - staying(x), 1e-16)), **search)
