"""The true error of every rule of a class, from how many patterns the class can make.

Rows are i.i.d., and the class is fixed beforehand. The argument is Vapnik's ghost sample with the
hypergeometric tail left exact, after Leboeuf, LeBlanc and Marchand. The form here is our
own, and docs/proofs/growth.md proves it.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.inequalities.roots import first_integer

GHOSTS_PER_ROW = 16
"""Fixed for good: a ghost sample sized to suit the errors that were seen would void the proof."""

INEQUALITY = "a ghost sample and the hypergeometric tail"

# Up to this many rows, the largest gap is found exactly; beyond, to a relative tolerance.
_EXACT_ROWS, _TOLERANCE = 5_000, 1e-3
# Beyond this many, the search would be slow, and Serfling's formula is within a few percent.
_SEARCHED_ROWS = 10**8
_MOST_TERMS = 2**16
_ROUNDING = 16 * float(np.finfo(float).eps)


def union_nats(n: int, log_patterns: Callable[[int], float]) -> float:
    """Return ln 2 P(n + m): what the patterns on the sample and its ghost cost.

    `log_patterns(m)` bounds the log of the number of patterns on any m examples.
    """
    return math.log(2) + log_patterns((1 + GHOSTS_PER_ROW) * n)


def limit_at(errors: int, n: int, *, nats: float) -> float:
    """Return (K - errors) / m, where m = 16 n, capped at 1.

    K is the least total for which n draws without replacement from n + m items, K of them errors,
    show at most `errors` with probability at most exp(-nats).

    With `nats` = `union_nats` + ln(1 / level), this bounds the true error of every rule that makes
    `errors` mistakes on n rows. The limits for every number of errors and every rule hold
    together, except with probability `level`.
    """
    if not 0 <= errors <= n:
        raise ValueError(f"There cannot be {errors} errors on {n} rows.")
    ghost_errors = int(_least_ghost_errors(np.array([errors]), n, nats, _terms(n))[0])
    return min(math.nextafter(ghost_errors / (GHOSTS_PER_ROW * n), 1.0), 1.0)


def largest_gap(n: int, *, nats: float) -> float:
    """Bound `limit_at(k, n) - k / n` over every k, by branch and bound.

    It is the maximum itself up to 5,000 rows, and within about 0.5% of it up to 1e8.
    """
    if n > _SEARCHED_ROWS:
        return _serfling_gap(n, nats)
    m, is_exact = GHOSTS_PER_ROW * n, n <= _EXACT_ROWS
    terms = _terms(n) if is_exact else 0

    def widest(errors: IntArray) -> int:
        """Gaps are whole multiples of 1 / m, which keeps the search free of rounding."""
        return int((_least_ghost_errors(errors, n, nats, terms) - GHOSTS_PER_ROW * errors).max())

    gap = widest(np.unique(np.linspace(0, n // 2, 33).astype(np.int64)))
    gap += 0 if is_exact else math.ceil(_TOLERANCE * gap)
    first, last = np.array([0]), np.array([n])
    while len(first):
        # The limit rises with k, so a block's last limit less its first error rate covers it.
        allowed = gap + GHOSTS_PER_ROW * first
        is_open = (allowed < m) & (_log_tail(last, np.minimum(allowed, m), n, terms) > -nats)
        first, last = first[is_open], last[is_open]
        if (is_single := first == last).any():
            gap = max(gap, widest(first[is_single]))
        first, last = first[~is_single], last[~is_single]
        middle = (first + last) // 2
        first, last = np.concatenate([first, middle + 1]), np.concatenate([middle, last])
    return min(math.nextafter(gap / m, 1.0), 1.0)


def _serfling_gap(n: int, nats: float) -> float:
    """Invert Serfling's (1974) bound on the tail, exp(-2 n t^2 (n + m) / (m + 1))."""
    m = GHOSTS_PER_ROW * n
    shortfall = math.sqrt(nats * (m + 1) / (n + m) / (2 * n))
    return min((shortfall * (n + m) / m + 1 / m) * (1 + _ROUNDING), 1.0)


def _terms(n: int) -> int:
    """Return how many terms of the tail to add exactly: six standard deviations of the count."""
    return min(n, 16 + 3 * math.isqrt(n), _MOST_TERMS)


def _least_ghost_errors(errors: IntArray, n: int, nats: float, terms: int) -> IntArray:
    """Bisect for K - k. It is m if no total is rare enough, as no error rate exceeds 1."""
    likely, rare = np.zeros_like(errors), np.full_like(errors, GHOSTS_PER_ROW * n)
    return first_integer(lambda ghosts: _log_tail(errors, ghosts, n, terms) <= -nats, likely, rare)


def _log_tail(errors: IntArray, ghost_errors: IntArray, n: int, terms: int) -> FloatArray:
    """Bound the log of the chance that at most `errors` of all the errors fall in the sample.

    The law is log-concave, so after `terms` exact terms a geometric series bounds the rest.
    """
    m = GHOSTS_PER_ROW * n
    k, g = errors.astype(float), ghost_errors.astype(float)
    log_mass = _log_choose(n, k) + _log_choose(m, g) - _log_choose(n + m, k + g)

    # Each ratio is that of the chance of one error fewer in the sample, and one more in the ghost.
    step = np.arange(terms + 1)
    seen, unseen = np.maximum(k[:, None] - step, 0), np.minimum(g[:, None] + step, m)
    ratios = seen * (m - unseen) / ((n - seen + 1) * (unseen + 1)) * (1 + _ROUNDING)
    is_below_mode = ratios[:, 0] < 1
    ratios[~is_below_mode] = 0
    masses = np.cumprod(ratios, axis=1)
    total = 1 + masses[:, :-1].sum(axis=1) + masses[:, -1] / (1 - ratios[:, -1])

    rounding = _ROUNDING * (math.lgamma(n + m + 1) + terms)
    return np.where(is_below_mode, log_mass + np.log(total) + rounding, 0.0)


def _log_choose(total: int, chosen: FloatArray) -> FloatArray:
    return gammaln(total + 1.0) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
