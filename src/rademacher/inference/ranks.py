"""Intervals for the true ranks of all candidates at once. docs/proofs/ranks.md has the proof."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy import special

from rademacher.core.arrays import BoolArray, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Ledger, Limit, Spend
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given, option
from rademacher.core.scores import Scores
from rademacher.inequalities.binomial import sign_test
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inference.metrics.base import Metric, with_gaps_at_best
from rademacher.inference.metrics.mean import Mean

MOST_BY_SIGN_TESTS = 1000
MOST_BY_LIMITS = 200
_EVENT = "any candidate is declared better than one that is at least as good"
# A pair is tested if its z-score is this share of what a normal test would need.
_PROMISING = 0.8


def bound_ranks(
    metric: Metric, measure: Callable[[Scores], Metric], budget: Budget, *, tried: int
) -> tuple[IntArray, IntArray, Ledger]:
    """Return each candidate's best and worst possible true rank among the `tried`; 1 is best.

    With probability 1 - delta every rank is in its interval, however true ties are broken and
    whatever scores filled gaps hide. The candidates were fixed beforehand, and the rows follow the
    metric's design. Each ordered pair has a one-sided paired test at delta / (tried (tried - 1)).
    For Gaffke's and the sign test, pairs already decided leave that divisor, as in Holm's method.
    `measure` gives the same metric of the scores with their gaps filled another way.
    """
    count = len(metric.estimates)
    table = _Duels(metric, np.arange(count))
    if count > (MOST_BY_SIGN_TESTS if table.by_signs else MOST_BY_LIMITS):
        raise InputError(
            f"{as_given('ranks')} compares every pair, so it takes at most {MOST_BY_SIGN_TESTS:,} "
            f"candidates for the exact method on a mean of 0/1 scores, and {MOST_BY_LIMITS} "
            f"otherwise; there are {count:,}. Keep the leaders' columns, and give the total with "
            f"{option('tried')}."
        )
    groups = list(_allowing_for_gaps(table, measure))
    beats = np.zeros((count, count), dtype=bool)
    spends: list[Spend] = []

    def each_pair() -> Budget:
        decided = int(beats.sum()) if table.steps_down else 0
        return budget.each(max(tried * (tried - 1) - decided, 1), "ordered pairs")

    swept_at = None
    while swept_at != (each := each_pair()):
        swept_at = each
        for duels in groups:
            for winners, losers in duels.pairs(each):
                is_open = ~(beats[winners, losers] | beats[losers, winners])
                if is_open.any():
                    pairs = winners[is_open], losers[is_open]
                    beats[pairs], spend = duels.test(*pairs, each)
                    beats, spends = _transitive(beats), [spend]
    # The last level is the loosest, so its line of the ledger covers the earlier tests.
    ledger = budget.ledger("ranks of all candidates", *spends)
    return 1 + beats.sum(axis=0), tried - beats.sum(axis=1), ledger


class _Duels:
    """Tests that some candidate is truly better than one of the `losers`. Arrays are K by those."""

    def __init__(self, metric: Metric, losers: IntArray) -> None:
        self.metric, self.losers = metric, losers
        # A step down needs tests that are nested in their level, which is proved only for these.
        self.steps_down = isinstance(metric, Mean) and (
            metric.bound is EXACT or metric.bound.reads_only_the_mean
        )
        self.by_signs = self.steps_down and metric.scores.is_binary

    def pairs(self, each: Budget) -> Iterator[tuple[IntArray, IntArray]]:
        """Yield the pairs worth a test. Neighbours come first, as they imply distant pairs."""
        values = self.metric.units.sign * self.metric.estimates
        is_promising = values[:, None] > values[self.losers]
        if isinstance(self.metric, Mean) and not self.by_signs:
            needed = -special.ndtri(each.spend(_EVENT, "screening").chance)
            variation = np.maximum(self._distances - self._leads**2 / self.metric.n, 0.0)
            is_promising &= self._leads >= _PROMISING * needed * np.sqrt(variation)
        winners, columns = np.nonzero(is_promising)
        losers = self.losers[columns]
        if self.by_signs:
            yield winners, losers
            return
        place = np.argsort(self.metric.ranking)
        order = np.argsort(place[losers] - place[winners], kind="stable")
        for batch in batches(order, len(values)):
            yield winners[batch], losers[batch]

    def test(self, winners: IntArray, losers: IntArray, each: Budget) -> Limit[BoolArray]:
        """Mark the pairs whose winner is shown to be truly better, each at the whole budget."""
        if self.by_signs:
            spend = each.spend(_EVENT, "exact sign test")
            p_values = self._p_values[winners, np.searchsorted(self.losers, losers)]
            return Limit(p_values <= spend.chance, spend)
        (gains,), spend = self.metric.gain_limits(winners, losers, ("low",), each, _EVENT)
        return Limit(gains > 0, spend)

    @cached_property
    def _distances(self) -> FloatArray:
        assert isinstance(self.metric, Mean)
        return self.metric.squared_distances(self.losers).T

    @cached_property
    def _leads(self) -> FloatArray:
        """By how much a candidate's total loss is below a loser's. Exact for 0/1 scores."""
        assert isinstance(self.metric, Mean)
        totals = self.metric.errors if self.by_signs else self.metric.means * self.metric.n
        return np.subtract(totals[self.losers], totals[:, None], dtype=np.float64)

    @cached_property
    def _p_values(self) -> FloatArray:
        return sign_test((self._distances + self._leads) / 2, (self._distances - self._leads) / 2)


def _allowing_for_gaps(table: _Duels, measure: Callable[[Scores], Metric]) -> Iterator[_Duels]:
    """Group the tests so that a loser's gaps have the best score, and a winner's the worst."""
    metric, scores = table.metric, table.metric.scores
    optimistic = with_gaps_at_best(metric, measure, *scores.names)
    if optimistic is metric:
        yield table
        return
    has_gaps = np.ones(len(scores.names), dtype=bool)
    if isinstance(metric, Mean):  # Any gap moves a mean, but it need not move another metric.
        has_gaps = optimistic.estimates != metric.estimates
    if not has_gaps.all():
        yield _Duels(metric, np.flatnonzero(~has_gaps))
    for k in np.flatnonzero(has_gaps).tolist():
        yield _Duels(with_gaps_at_best(metric, measure, scores.names[k]), np.array([k]))


def _transitive(beats: BoolArray) -> BoolArray:
    """Add every pair that a chain of others implies."""
    while True:
        steps = beats.astype(np.float32)
        longer = beats | (steps @ steps > 0)
        if np.array_equal(longer, beats):
            return beats
        beats = longer
