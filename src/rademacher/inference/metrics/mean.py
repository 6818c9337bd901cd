"""The mean of bounded scores. Rows are i.i.d.; docs/proofs/bounds.md has the proofs."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy import special

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.measure import Measure
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inequalities.binomial import sign_test
from rademacher.inequalities.mean_bounds import EXACT, MeanBound
from rademacher.inequalities.tally import Tally
from rademacher.inference.metrics.base import Metric, Sides
from rademacher.inference.metrics.mean_pass import ALONE, Series
from rademacher.inference.metrics.mean_summaries import Summaries

# Running fewer tests only keeps more candidates, so these limits cost no validity.
_MOST_RIVALS = 256
_SIGN_TESTS_EACH = 4
# A pair is tested if its z-score is this share of what a normal test would need. The most skewed
# pair, whose every difference is a win by the full range, needs 0.85.
_PROMISING = 0.7


class Mean(Metric):
    """Each candidate's mean score. The arithmetic sees scores as losses in [0, 1]."""

    def __init__(self, scores: Scores, bound: MeanBound = EXACT) -> None:
        self.scores, self.bound = scores, bound
        self._summaries = Summaries(scores)
        # Which of the summaries' columns is each candidate's: see `favouring`.
        self._columns = np.arange(len(scores.names))

    @staticmethod
    def serves(measure: Measure) -> bool:
        return measure.is_plain_mean

    def by(self, bound: MeanBound) -> "Mean":
        """Return the same means under another bound, without reading the scores again."""
        other = copy.copy(self)
        other.bound = bound
        return other

    def favouring(self, name: str, *others: str) -> "Mean":
        """Return the means with these candidates' gaps at the best score, from the same passes."""
        scores = self.scores.favouring(name, *others)
        if scores is self.scores:
            return self
        other, names = Mean(scores, self.bound), {name, *others}
        if scores.is_binary == self.scores.is_binary:
            count, is_favoured = len(scores.names), [each in names for each in scores.names]
            other._summaries = self._summaries
            other._columns = np.where(is_favoured, count + np.arange(count), self._columns)
        return other

    def expect_gains(self, columns: IntArray, rivals: IntArray) -> None:
        """Say that `gain_limits` will be asked for these pairs, so that it needs no pass."""
        self._summaries.expect(self._pairs(columns, rivals))

    @property
    def units(self) -> Units:
        """The map from scores to losses and back."""
        return Units(self.scores.bounds, self.scores.better)

    @cached_property
    def _heights(self) -> FloatArray:
        """Mean scores above the low end."""
        n = self.scores.n
        if self.scores.is_binary:
            at_top = n - self.errors if self.scores.better == "higher" else self.errors
            return self.units.span * (at_top / n)
        return self._summaries.totals(self._columns) / n

    @cached_property
    def estimates(self) -> FloatArray:
        """Each candidate's mean score, in the user's units."""
        return np.clip(self.scores.bounds[0] + self._heights, *self.scores.bounds)

    @cached_property
    def means(self) -> FloatArray:
        """Each candidate's mean loss."""
        return Units((0.0, self.units.span), self.scores.better).losses(self._heights)

    @cached_property
    def ranking(self) -> IntArray:
        """Columns from best to worst; ties keep their order."""
        return np.argsort(self.means, kind="stable")

    @cached_property
    def errors(self) -> IntArray:
        """How often each candidate has the worst score, where scores are 0/1."""
        assert self.scores.is_binary
        return self._summaries.totals(self._columns).astype(np.int64)

    def limits(
        self, columns: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        return _limits(self.bound, self._tallies(columns), self.units, sides, budget, event)

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        # A paired loss of 0 is the greatest gain, and one of 1 the greatest loss.
        gains = Units((-self.units.span, self.units.span), "higher")
        tallies = self._summaries.tallies(self._pairs(columns, rivals))
        return _limits(self._paired_bound, tallies, gains, sides, budget, event)

    @property
    def _paired_bound(self) -> MeanBound:
        """Pairing gains nothing from a bound that ignores the variance."""
        return EXACT if self.bound.reads_only_the_mean else self.bound

    def beaten(self, budget: Budget, event: str) -> Limit[BoolArray]:
        """Test each candidate against its strongest rivals, and against the leader."""
        rivals = self.ranking[:_MOST_RIVALS]
        distances = self.squared_distances(rivals)
        leads = (self.means - self.means[rivals, None]) * self.scores.n
        # The 1 stands for the unseen difference of full range that a valid test must allow for.
        strongest = np.argsort(-leads / np.sqrt(distances + 1), axis=0, kind="stable")

        if self.scores.is_binary and self._paired_bound is EXACT:
            spend = budget.spend(event, "exact sign test")
            tested = strongest[:_SIGN_TESTS_EACH]
            disagreements = np.take_along_axis(distances, tested, axis=0)
            lead = self.errors - self.errors[rivals[tested]]
            p_values = sign_test((disagreements + lead) / 2, (disagreements - lead) / 2)
            return Limit(p_values.min(axis=0) <= spend.chance, spend)

        spend = budget.spend(event, self._paired_bound.name)
        everyone = np.arange(len(self.means))
        needed = _PROMISING * max(-special.ndtri(spend.chance), 0.0)
        rounds = []
        for place, untried in ((strongest[0], True), (np.zeros_like(everyone), strongest[0] != 0)):
            lead, distance = leads[place, everyone], distances[place, everyone]
            deviation = np.sqrt(np.maximum(distance - lead**2 / self.scores.n, 0.0))
            worth_testing = untried & (lead > needed * deviation)
            self.expect_gains(everyone[worth_testing], rivals[place[worth_testing]])
            rounds.append((rivals[place], worth_testing))

        beaten = np.zeros(len(everyone), dtype=bool)
        for against, worth_testing in rounds:
            columns = np.flatnonzero(worth_testing & ~beaten)
            if len(columns):
                (most,), spend = self.gain_limits(
                    columns, against[columns], ("high",), budget, event
                )
                beaten[columns] = most < 0
        return Limit(beaten, spend)

    def _tallies(self, columns: IntArray) -> Iterator[Tally]:
        """Tally the losses of these columns, a few at a time."""
        if self.bound.reads_only_the_mean:
            return iter([Tally.of_errors(self.means[columns] * self.scores.n, self.scores.n)])
        if self.scores.is_binary:
            return iter([Tally.of_errors(self.errors[columns], self.scores.n)])
        return self._summaries.tallies([(k, ALONE) for k in self._columns[columns].tolist()])

    def _pairs(self, columns: IntArray, rivals: IntArray) -> list[Series]:
        own, other = self._columns[columns].tolist(), self._columns[rivals].tolist()
        return list(zip(own, other, strict=True))

    def squared_distances(self, rivals: IntArray) -> FloatArray:
        """Sum the squared differences in loss between each rival (row) and every column."""
        # Shared summaries hold the products of only the table that they were made for.
        is_favoured = self._columns.max() >= len(self._columns)
        return (Summaries(self.scores) if is_favoured else self._summaries).squared_distances(
            rivals
        )


def favoured(metric: Metric, measure: Callable[[Scores], Metric], *names: str) -> Metric:
    """Return the metric with these candidates' gaps at the best score, or itself if it has none.

    `measure` gives the same metric of other scores. A mean needs no further pass for it.
    """
    if isinstance(metric, Mean):
        return metric.favouring(*names)
    filled = metric.scores.favouring(*names)
    return metric if filled is metric.scores else measure(filled)


def _limits(
    bound: MeanBound,
    tallies: Iterator[Tally],
    units: Units,
    sides: Sides,
    budget: Budget,
    event: str,
) -> Limit[FloatArray]:
    """Bound the tallied losses, and give the limits in the user's units."""
    budget, found = budget.each(len(sides), "sides"), []
    for tally in tallies:
        for side in sides:
            is_bad = (side == "low") == (units.better == "higher")
            losses, spend = (bound.upper if is_bad else bound.lower)(tally, budget, event)
            found.append(units.interval(losses, losses)[side == "high"])
    rows = [np.concatenate(found[row :: len(sides)]) for row in range(len(sides))]
    return Limit(np.array(rows), spend)
