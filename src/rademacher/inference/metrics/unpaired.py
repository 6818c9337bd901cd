"""Accuracies known only as totals. docs/proofs/counts.md has the statements and proofs."""

import math
from functools import cache

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.scores import Scores
from rademacher.inequalities.binomial import clopper_pearson_upper, complement
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inference.design import Design
from rademacher.inference.metrics.base import Metric, Sides
from rademacher.tables.accuracies import Accuracies, possible_counts


class Unpaired(Metric):
    """Each candidate's rate of success, from a binomial count that was rounded in print.

    Limits are Clopper and Pearson's (1934), at the worst count that the digits allow. Gains hold
    whether the candidates were scored on the same examples, on others, or on some of each.
    """

    assumptions = (
        "Each figure is one run's share of examples scored 1 and not 0, rounded to the digits "
        "shown and at least to a whole percent. A macro average or a mean of runs is not covered.",
    )

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self.sizes = scores.companions["count"][0].astype(np.int64)
        self.n, smallest = int(self.sizes.max()), int(self.sizes.min())
        least = f"{smallest:,} to " if smallest < self.n else ""
        self.design = Design(before=f"totals over {least}")
        low, span = scores.bounds[0], self.units.span
        rounding = scores.rounding if isinstance(scores, Accuracies) else 0.5 * span / self.sizes
        fewest, most = possible_counts((self.estimates - low) / span, rounding / span, self.sizes)
        if scores.better == "lower":
            fewest, most = self.sizes - most, self.sizes - fewest
        self.fewest, self.most = fewest, most
        """The least and greatest number of good outcomes that each figure may stand for."""
        self.notes = self._notes()

    @property
    def estimates(self) -> FloatArray:
        return self.scores.values[0].astype(np.float64)

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        if rivals is None:
            spend = each.spend(event, "Clopper-Pearson")
            lows, highs = self._floors(columns, spend.chance), self._tops(columns, spend.chance)
            ends = self.units.interval(complement(highs), 1 - lows)
            return Limit(np.array([ends[side == "high"] for side in sides]), spend)

        is_even = self.sizes[columns] == self.sizes[rivals]
        routes = ("Gaffke at the worst overlap", "Clopper-Pearson at both ends")
        used = [name for name, pairs in zip(routes, (is_even, ~is_even), strict=True) if any(pairs)]
        spend = each.spend(event, ", or ".join(used) or routes[0])
        half = each.each(2, "ends").spend(event, routes[1]).chance
        at_worst_overlap = cache(overlap_lower)

        def floors(own: IntArray, other: IntArray) -> FloatArray:
            found = self._floors(own, half) - self._tops(other, half)
            totals = np.column_stack([self.fewest[own], self.most[other], self.sizes[own]])
            found[is_even] = [
                at_worst_overlap(*row, level=spend.chance) for row in totals[is_even].tolist()
            ]
            return np.maximum(found - 1e-15, -1.0)

        rows = [floors(columns, rivals) if s == "low" else -floors(rivals, columns) for s in sides]
        return Limit(self.units.span * np.array(rows), spend)

    def beaten(self, budget: Budget, event: str) -> Limit[BoolArray]:
        """Test against the leader, and against the highest floor, which may have more examples."""
        beaten, spend = super().beaten(budget, event)
        surest = int(self._floors(np.arange(len(beaten)), spend.chance).argmax())
        if surest != self.ranking[0]:
            behind = self.units.sign * (self.estimates - self.estimates[surest]) < 0
            columns = np.flatnonzero(behind & ~beaten)
            rivals = np.full(len(columns), surest)
            (gains,), _ = self.gain_limits(columns, rivals, ("high",), budget, event)
            beaten[columns] = gains < 0
        return Limit(beaten, spend)

    def _floors(self, columns: IntArray, level: float) -> FloatArray:
        sizes = self.sizes[columns]
        return complement(clopper_pearson_upper(sizes - self.fewest[columns], sizes, delta=level))

    def _tops(self, columns: IntArray, level: float) -> FloatArray:
        return clopper_pearson_upper(self.most[columns], self.sizes[columns], delta=level)

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if len(self.sizes) > 1:
            notes.append(
                "Comparisons are unpaired: they hold however the candidates' errors overlap. The "
                "score of each example would usually separate more of them."
            )
        if (doubtful := self.most > self.fewest).any():
            k = int(np.argmax(doubtful * (self.most - self.fewest) / self.sizes))
            notes.append(
                f"Rounding hides the exact totals: {self.estimates[k]:g} could be any of "
                f"{self.most[k] - self.fewest[k] + 1:,} counts, and each limit takes the worst. "
                'More digits narrow that; only text, such as "85.0%", keeps a trailing zero.'
            )
        return tuple(notes)


def overlap_lower(own: int, other: int, n: int, *, level: float) -> float:
    """Return L with P(true difference in rates < L) <= level, from two totals out of n each.

    The n pairs of 0/1 scores are independent, and may be dependent in any way within a pair. L is
    Gaffke's paired limit on the table with these totals and the most disagreements, capped where
    that table is provably the worst.
    """
    wins, losses = min(own, n - other), min(other, n - own)
    counts = np.array([wins, n - wins - losses, losses], dtype=np.float64)
    shortfalls, seen = np.array([0.0, 0.5, 1.0]), counts > 0
    limit = 1 - 2 * gaffke_upper(shortfalls[seen], counts[seen], delta=level)
    if min(wins, losses) == 0:  # No other table has these totals.
        return limit
    # A unimodal law has its mode within sqrt(3) deviations of its mean.
    centre = (wins - losses - 1) / (n + 3)
    spread = math.sqrt(((wins + losses + 1) / (n + 3) - centre**2) / n)
    return min(limit, centre - math.sqrt(3) * spread - 1e-12)
