"""Limits for a probability, from a count of events in n independent trials."""

import bisect

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.inequalities.roots import first_float

# Covers the relative error of SciPy's forward beta tail, which is about 3e-11.
TAIL_SAFETY = 1 - 1e-9
# Nearer to underflow than this, tails are bounded through their logarithms.
_SMALLEST_DIRECT_LEVEL = 1e-250


def clopper_pearson_upper(k: ArrayLike, n: ArrayLike, *, delta: ArrayLike) -> FloatArray:
    """Return U with P(p > U) <= delta, where k is Binomial(n, p). Arguments broadcast.

    U solves P(Binomial(n, U) <= k) = delta, rounded up. Clopper and Pearson (1934).
    """
    events, trials, level = np.broadcast_arrays(
        *(np.asarray(value, dtype=np.float64) for value in (k, n, delta))
    )
    limit = np.ones(events.shape)
    direct = (events < trials) & (level >= _SMALLEST_DIRECT_LEVEL)
    limit[direct] = _invert_tail(events[direct], trials[direct], level[direct])
    tiny = (events < trials) & ~direct
    if tiny.any():
        limit[tiny] = _invert_log_tail(events[tiny], trials[tiny], -np.log(level[tiny]))
    return limit


def clopper_pearson_in_nats(k: ArrayLike, n: int, *, nats: ArrayLike) -> FloatArray:
    """Return the upper limit at the level exp(-nats), however far below any float that is."""
    events, cost = np.asarray(k, dtype=np.float64), np.asarray(nats, dtype=np.float64)
    direct = cost < -np.log(_SMALLEST_DIRECT_LEVEL)
    limit = np.ones(events.shape)
    limit[direct] = clopper_pearson_upper(events[direct], n, delta=np.exp(-cost[direct]))
    tiny = ~direct & (events < n)
    limit[tiny] = _invert_log_tail(events[tiny], np.full(tiny.sum(), float(n)), cost[tiny])
    return limit


def complement(upper: FloatArray) -> FloatArray:
    """Return 1 - upper, rounded down."""
    lower = 1 - upper
    return np.where(1 - lower < upper, np.nextafter(lower, 0.0), lower)


def _invert_tail(k: FloatArray, n: FloatArray, level: FloatArray) -> FloatArray:
    # SciPy's inverse is fast but can be far off on the unsafe side, so it is only a guess.
    limit = special.betainccinv(k + 1, n - k, level * (1 - 1e-8))
    tail = special.betaincc(k + 1, n - k, limit)
    wrong = ~((tail <= level * TAIL_SAFETY) & (tail >= level * (1 - 1e-6)))
    if wrong.any():
        from_k, from_n, aim = k[wrong], n[wrong], level[wrong] * TAIL_SAFETY
        limit[wrong] = first_float(
            lambda p: special.betaincc(from_k + 1, from_n - from_k, p) <= aim, np.zeros(len(aim))
        )
    return limit


def _invert_log_tail(k: FloatArray, n: FloatArray, nats: FloatArray) -> FloatArray:
    """Invert P(Binomial(n, p) <= k) <= pmf(k) / (1 - ratio), where each term of the tail is
    at most `ratio` times the next. Far in the tail this is nearly exact."""
    log_choose = -special.betaln(k + 1, n - k + 1) - np.log(n + 1)
    rounding = 1e-14 * n * np.log(n + 1) + 1e-12 * nats

    def is_unlikely(p: FloatArray) -> BoolArray:
        ratio = k * (1 - p) / ((n - k + 1) * p)
        log_pmf = log_choose + special.xlogy(k, p) + special.xlog1py(n - k, -p)
        return log_pmf - np.log1p(-ratio) + rounding <= -nats

    return first_float(is_unlikely, k / n)


def kl_upper(mean: ArrayLike, *, divergence: ArrayLike) -> FloatArray:
    """Return the largest p with kl(mean, p) <= divergence, rounded up. Arguments broadcast.

    For the mean of n independent values in [0, 1] and divergence = ln(1 / delta) / n, the true
    mean exceeds it with probability at most delta. Hoeffding (1963), Theorem 1.
    """
    means, limit = np.broadcast_arrays(np.clip(mean, 0.0, 1.0), np.asarray(divergence))

    def is_too_far(p: FloatArray) -> BoolArray:
        kl = special.rel_entr(means, p) + special.rel_entr(1 - means, 1 - p)
        return kl > limit * (1 + 1e-12) + 1e-15

    return first_float(is_too_far, means)


def pac_bayes_upper(mean: ArrayLike, *, kl: ArrayLike, n: int, nats: float) -> FloatArray:
    """Return the largest p with n kl(mean, p) <= `kl` + ln(2 sqrt(n)) + nats, rounded up.

    For n i.i.d. losses in [0, 1] and a prior fixed beforehand, with probability 1 - exp(-nats) no
    posterior at that divergence has a larger true loss. Seeger (2002) and Maurer (2004).
    """
    return kl_upper(mean, divergence=np.add(kl, nats + np.log(2 * np.sqrt(n))) / n)


def sign_test(wins: ArrayLike, defeats: ArrayLike) -> FloatArray:
    """Return P(Binomial(wins + defeats, 1/2) >= wins), the exact one-sided p-value.

    It tests that a win is no likelier than a defeat, from independent pairs; ties are left out.
    """
    return at_least(wins, np.add(wins, defeats), 0.5)


def at_least(k: ArrayLike, n: ArrayLike, p: float) -> FloatArray:
    """Return P(Binomial(n, p) >= k), rounded up: the exact p-value against a rate of p or less."""
    events, trials = np.asarray(k, dtype=np.float64), np.asarray(n, dtype=np.float64)
    tail = special.betainc(np.maximum(events, 1), trials - events + 1, p) / TAIL_SAFETY
    return np.where(events > 0, tail, 1.0)


def least_unlikely_count(n: int, p: float, level: float) -> int:
    """Return the least k with P(Binomial(n, p) >= k) <= level, which may be n + 1."""
    return bisect.bisect_left(range(n + 1), True, key=lambda k: bool(at_least(k, n, p) <= level))
