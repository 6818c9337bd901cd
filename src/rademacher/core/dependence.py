"""Statistics that show whether rows depend on each other."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray, IntArray

ORDER_ALARM = 1e-6
"""At most this is the chance that i.i.d. values are found to depend on their neighbours."""
FEWEST_EFFECTIVE = 50
"""The least effective number of dependent values that can tell anything."""

_SUSPICION = 1e-2
_LEAST_BATCH_EFFECT = 1.5
_FEWEST_BATCHES = 10
_CUT_PERCENTS = (50, 90, 99)
_RATES = (1, 1 / 4, 1 / 16, 1 / 64)
_STAKES = (0.2, 0.6)
_BLOCK_ROWS = 2**13  # The work on one block stays in the processor's cache.
_ROWS_BETWEEN_LOOKS = 2**20


def design_effect(values: Array, codes: IntArray) -> float:
    """Return how many times the variance of the mean grows if whole levels were drawn, not rows.

    `codes` has each row's level. Independent rows give about 1, and constant ones exactly 1.
    """
    sizes, centred = np.bincount(codes).astype(np.float64), values - values.mean()
    freedom = len(values) - sizes @ sizes / len(values)
    if not np.ptp(values) or freedom <= 0:
        return 1.0
    return float(np.sum(np.bincount(codes, centred) ** 2) / (centred.var(ddof=1) * freedom))


@dataclass(frozen=True, slots=True)
class Order:
    """What the order of n values shows of their dependence on their neighbours."""

    n: int
    effect: float = 1.0
    """The design effect of batches of consecutive values."""
    log_evidence: float = -math.inf
    """The logarithm of an e-value against i.i.d. values. Not measured if the effect is small."""
    is_sorted: bool = False
    """Whether the values only rise or only fall, which hides the order that they came in."""

    def is_dependent(self, alarm: float = ORDER_ALARM) -> bool:
        """Whether dependence is shown. For i.i.d. values the chance is at most `alarm`."""
        return self.log_evidence > -math.log(alarm)

    @property
    def is_suspect(self) -> bool:
        """Whether there is at least a hint of dependence."""
        return self.is_dependent(_SUSPICION)

    @property
    def effective_n(self) -> int | None:
        """About how many independent values dependent ones are worth. None for any others.

        The effect is doubled, as batches understate it and it is itself uncertain. Not proved.
        """
        return int(self.n / (2 * self.effect)) if self.is_dependent() else None


def order_of(values: FloatArray, ranked: FloatArray, alarm: float = ORDER_ALARM) -> Order:
    """Test values for dependence on their neighbours. `ranked` holds them in increasing order.

    The evidence is gathered only until it is enough for `alarm`.
    """
    n = len(values)
    if n < _FEWEST_BATCHES or ranked[0] == ranked[-1]:
        return Order(n)
    if _are_equal(values, ranked) or _are_equal(values, ranked[::-1]):
        return Order(n, is_sorted=True)
    if (effect := batch_effect(values, ranked)) <= _LEAST_BATCH_EFFECT:
        return Order(n, effect)
    return Order(n, effect, log_evidence(values, ranked, enough=-math.log(alarm)))


def batch_effect(values: FloatArray, ranked: FloatArray) -> float:
    """Return the largest `design_effect` of the marks at each cut, over consecutive batches.

    It works from each batch's count of marks, so no more than one batch is in memory.
    """
    n, (cuts, _) = len(values), _cuts(ranked)
    batches = max(_FEWEST_BATCHES, round(n ** (1 / 3)))
    edges = -(-np.arange(batches + 1) * n // batches)
    counts = np.empty((batches, len(cuts)))
    for place, batch in enumerate(np.split(values, edges[1:-1])):
        counts[place] = [np.count_nonzero(batch >= cut) for cut in cuts]
        matrix.release(values)
    sizes, shares = np.diff(edges).astype(np.float64), counts.sum(axis=0) / n
    between = np.sum((counts - np.outer(sizes, shares)) ** 2, axis=0)
    variances = shares * (1 - shares) * n / (n - 1)
    return float(np.max(between / (variances * (n - sizes @ sizes / n))))


def log_evidence(values: FloatArray, ranked: FloatArray, enough: float = math.inf) -> float:
    """Return ln E, where P(E > 1 / alpha) <= alpha for i.i.d. values, which may tie.

    E is the mean wealth of bettors who each expect a mark at one cut as often as they have lately
    seen one. The odds are those of drawing the remaining marks from an urn. A long sample is left
    once ln E passes `enough`, which Ville's inequality allows. docs/proofs/cdf.md has the proof.
    """
    return _log_mean(_log_wealth(values, ranked, enough))


def log_evidence_within(stretches: Iterable[tuple[FloatArray, FloatArray]]) -> float:
    """Return `log_evidence` against stretches that are each i.i.d., with a law of their own.

    A stretch is its values and a sorted copy. Each bettor takes its wealth on to the next.
    """
    log_wealth = np.zeros(1)
    for values, ranked in stretches:
        if ranked[0] < ranked[-1]:
            log_wealth = log_wealth + _log_wealth(values, ranked, math.inf)
    return _log_mean(log_wealth)


def _log_wealth(values: FloatArray, ranked: FloatArray, enough: float) -> FloatArray:
    """Return the logarithm of each bettor's wealth, by rate, stake and cut."""
    n, (cuts, marks_left) = len(values), _cuts(ranked)
    forecasts = [marks_left / n for _ in _RATES]
    log_wealth = np.zeros((len(_RATES), len(_STAKES), len(cuts)))
    for start in range(0, n, _BLOCK_ROWS):
        marks = values[start : start + _BLOCK_ROWS] >= cuts[:, None]
        in_urn = marks_left[:, None] - np.cumsum(marks, axis=1) + marks
        fair = in_urn / (n - start - np.arange(marks.shape[1]))
        marks_left = marks_left - marks.sum(axis=1)
        # |unmarked - p| is p on a marked row, and 1 - p on any other.
        unmarked = 1.0 - marks
        odds = 1 / np.abs(unmarked - fair)
        for i, rate in enumerate(_RATES):
            recent = _moving_shares(forecasts[i], marks, rate)
            forecasts[i], payoff = recent[:, -1], np.abs(unmarked - recent[:, :-1]) * odds
            for j, stake in enumerate(_STAKES):
                log_wealth[i, j] += np.log(1 - stake + stake * payoff).sum(axis=1)
        if (start + _BLOCK_ROWS) % _ROWS_BETWEEN_LOOKS == 0:
            matrix.release(values)
            if _log_mean(log_wealth) > enough:
                break
    return log_wealth


def _cuts(ranked: FloatArray) -> tuple[FloatArray, IntArray]:
    """Return the least value that is marked at p50, p90 and p99, and how many values are marked.

    A value is marked if it is above the quantile, or at it where none is above. The values must
    not all be equal.
    """
    n = len(ranked)
    quantiles = ranked[[(percent * n - 1) // 100 for percent in _CUT_PERCENTS]]
    cuts = ranked[np.minimum(np.searchsorted(ranked, quantiles, side="right"), n - 1)]
    return cuts, n - np.searchsorted(ranked, cuts)


def _moving_shares(first: FloatArray, marks: Array, rate: float) -> FloatArray:
    """Return r for each row of marks, with r[0] = first and r[t + 1] = r[t] + rate (z[t] - r[t]).

    Each pass doubles how far back the sums reach. SciPy's filter would take a second to import.
    """
    shares = np.column_stack([first, rate * marks])
    reach, weight = 1, 1 - rate
    while weight > 1e-20:
        shares[:, reach:] += weight * shares[:, :-reach]
        reach, weight = 2 * reach, weight**2
    return shares


def _log_mean(logs: FloatArray) -> float:
    return float(np.logaddexp.reduce(logs, axis=None)) - math.log(logs.size)


def _are_equal(one: FloatArray, other: FloatArray) -> bool:
    return all(np.array_equal(one[rows], other[rows]) for rows in matrix.slabs(one, other))


def thinned(ranked: FloatArray, count: int) -> FloatArray:
    """Return `count` evenly spaced ones of some sorted values, to stand in for an i.i.d. sample."""
    return ranked[np.arange(1, count + 1) * len(ranked) // (count + 1)]
