"""A fixed average of the means of strata. docs/proofs/strata.md has the statement and proof."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from rademacher.core.arrays import FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Certificate, Limit
from rademacher.core.errors import listing, quote
from rademacher.core.flags import option
from rademacher.core.measure import Role
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inequalities.strata import (
    StratumSample,
    bets,
    count_by_stratum,
    stratified_lower,
    upper_by_stratum,
)
from rademacher.inequalities.tally import grid_steps
from rademacher.inference.design import DRAWS
from rademacher.inference.metrics.base import BOTH_SIDES, Metric, Sides, Unmeasurable

ALL_STRATA = "intervals for all strata"
_MOST_ENTRIES_AT_ONCE = 2**22


class Stratified(Metric):
    """A macro or pooled average over strata, or balanced accuracy, whose strata are the classes."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        measure = scores.measure
        self._is_balanced = measure.metric == "balanced-accuracy"
        self._noun = "class" if self._is_balanced else "stratum"
        self._role: Role = "label" if self._is_balanced else "stratum"
        """The companion that gives each row's stratum."""
        self.stratum_names = measure.classes if self._is_balanced else measure.stratum_names
        """The strata, in the order of every array here."""
        # An array that was passed in has the option's own name.
        self._of_column = "" if measure.strata == "strata" else f" of {measure.strata}"

        rows = f"{self.design.unit.capitalize()}s"
        independent = f"{rows} are independent, and those of each {self._noun} are {DRAWS}."
        self.design = replace(self.design, assumption=independent)
        present = f"strata{self._of_column} present here"
        if self._is_balanced:
            present = "classes present in the labels"
        self.assumptions = (f"The result is about the {present}, and no others.",)
        if not self._is_balanced and measure.weights != "equal":
            self.assumptions += (
                "Strata are weighted by their sizes here, which must be fixed by design. If the "
                "rows are one random sample, so that the sizes came about by chance, leave out "
                "strata.",
            )

    @property
    def words(self) -> str | None:
        own, count = super().words, len(self.stratum_names)
        if self._is_balanced:
            return f"{own} over {count:,} classes"
        average = "pooled" if self.scores.measure.weights == "rows" else "macro average"
        over = f"{average} over {count:,} {'stratum' if count == 1 else 'strata'}{self._of_column}"
        return over if own is None else f"{own}, {over}"

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        if not bets(self.sizes, paired=False):
            return ()
        smallest = int(self.sizes.argmin())
        return (
            f"Some {'classes' if self._is_balanced else 'strata'} are tiny "
            f"({quote(self.stratum_names[smallest])} has {self.sizes[smallest]:,} of the "
            f"{self.n:,} {self.design.unit}s), which widens the bounds. More there would help.",
        )

    @cached_property
    def _totals(self) -> FloatArray:
        """For each stratum: its size, then each candidate's sum of scores above the low end."""
        totals = self.scores.sum_blocks(
            partial(_sizes_and_totals, self._role, len(self.stratum_names), self.units.bounds[0])
        )
        empty = [quote(self.stratum_names[s]) for s in np.flatnonzero(totals[:, 0] == 0)]
        if empty:
            raise Unmeasurable(
                f"No rows are left in the {self._noun} {listing(empty)}, so the average "
                "would be of something else",
                f"Give {option('missing', 'worst')}, or leave it out with {option('where')}",
            )
        if self.scores.measure.weights == "rows" and self.scores.dropped:
            raise Unmeasurable(
                "Dropping rows makes the strata's sizes random, so they cannot be the weights",
                f"Give {option('missing', 'worst')}, or {option('weights', 'equal')}",
            )
        return totals

    @cached_property
    def sizes(self) -> IntArray:
        """The number of independent rows in each stratum."""
        return self._totals[:, 0].astype(np.int64)

    @cached_property
    def weights(self) -> FloatArray:
        """Each stratum's share of the average."""
        shares = self.sizes if self.scores.measure.weights == "rows" else np.ones(len(self.sizes))
        return shares / shares.sum()

    @cached_property
    def stratum_estimates(self) -> FloatArray:
        """Mean scores, with one row for each stratum and one column for each candidate."""
        return self._scores(self._totals[:, 1:] / self.sizes[:, None])

    @cached_property
    def estimates(self) -> FloatArray:
        excess = self._totals[:, 1:]
        # Sorting makes candidates with the same means, in whichever strata, tie exactly.
        if self.scores.measure.weights == "equal":
            return self._scores(np.sort(excess / self.sizes[:, None], axis=0).mean(axis=0))
        return self._scores(excess.sum(axis=0) / self.n)

    def _scores(self, excess: FloatArray) -> FloatArray:
        return np.clip(self.scores.bounds[0] + excess, *self.scores.bounds)

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        paired = rivals is not None
        name = "stratified betting" if bets(self.sizes, paired=paired) else "stratified Gaffke"
        spend = each.spend(event, name)

        def ceiling(losses: FloatArray, counts: FloatArray, edges: IntArray) -> float:
            strata = [
                StratumSample(1 - losses[start:stop], counts[start:stop], 0.0, 1.0, weight)
                for (start, stop), weight in zip(pairwise(edges), self.weights, strict=True)
            ]
            return 1 - stratified_lower(strata, level=spend.chance, paired=paired)

        return Limit(self._in_units(columns, rivals, sides, ceiling), spend)

    def by_stratum(self, each: Budget) -> Certificate[FloatArray]:
        """Bound every stratum's true mean for every candidate, on both sides and all at once.

        `each` is the budget of one candidate. Arrays are strata by candidates.
        """
        event = "any stratum's true mean is outside its interval"
        columns = np.arange(len(self.scores.names))
        (low, high), spend = self._stratum_limits(columns, None, BOTH_SIDES, each, event)
        ledger = each.ledger(ALL_STRATA, spend)
        return Certificate(
            estimate=self.stratum_estimates, low=low.T, high=high.T, n=self.n, ledger=ledger
        )

    def gains_by_stratum(
        self, column: int, rival: int, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Bound one true gain within every stratum at once: a row a side, an entry a stratum."""
        pair = np.array([column]), np.array([rival])
        limits, spend = self._stratum_limits(*pair, sides, budget, event)
        return Limit(limits[:, 0], spend)

    def _stratum_limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        name = "Clopper-Pearson" if rivals is None and self.scores.is_binary else "Gaffke"
        spend = budget.each(len(self.sizes), "strata").each(len(sides), "sides").spend(event, name)
        ceilings = partial(upper_by_stratum, level=spend.chance)
        return Limit(self._in_units(columns, rivals, sides, ceilings), spend)

    def _in_units(
        self,
        columns: IntArray,
        rivals: IntArray | None,
        sides: Sides,
        ceiling: Callable[[FloatArray, FloatArray, IntArray], FloatArray | float],
    ) -> FloatArray:
        """Turn ceilings on losses into limits in the user's units, by side and then by column.

        `ceiling` takes the distinct losses of all strata, their counts, and where each one starts.
        """
        units, steps = self._units_of(rivals), grid_steps(self.n)
        found: list[list[FloatArray]] = [[] for _ in sides]
        for tally in self._tallies(columns, rivals):
            for row, side in zip(found, sides, strict=True):
                is_bad = (side == "low") == (units.better == "higher")
                slots = tally.indices if is_bad else 2 * steps - tally.indices
                # Rounding losses up can only raise their means.
                most = ceiling((slots + 1) // 2 / steps, tally.data.astype(float), tally.indptr)
                losses = np.asarray(most if is_bad else 1 - most)
                row.append(units.interval(losses, losses)[side == "high"])
        return np.array(found, dtype=np.float64)

    def _tallies(self, columns: IntArray, rivals: IntArray | None) -> Iterator[sparse.csr_array]:
        """Tally each column's losses, or its paired losses, reading as many at once as fit."""
        strata, steps = len(self.sizes), grid_steps(self.n)
        entries = int(np.minimum(self.sizes, 3 if self.scores.is_binary else 2 * steps + 1).sum())
        for batch in batches(range(len(columns)), _MOST_ENTRIES_AT_ONCE // entries):
            pairs = columns[batch], None if rivals is None else rivals[batch]
            statistic = partial(_counts, self._role, strata, *pairs, self.units, steps)
            counted = self.scores.sum_blocks(statistic, columns=len(batch))
            for start in range(0, len(batch) * strata, strata):
                yield counted[start : start + strata]


def _sizes_and_totals(role: Role, strata: int, low: float, block: Block) -> FloatArray:
    ones, rows = np.ones(len(block)), np.arange(len(block))
    stratum = block.companions[role][:, 0].astype(np.int64)
    members = sparse.csr_array((ones, (stratum, rows)), shape=(strata, len(block)))
    # Taking the low end off first keeps a large offset harmless.
    return members @ np.column_stack([ones, np.subtract(block.values, low, dtype=np.float64)])


def _counts(
    role: Role,
    strata: int,
    columns: IntArray,
    rivals: IntArray | None,
    units: Units,
    steps: int,
    block: Block,
) -> sparse.csr_array:
    values, stratum = block.values, block.companions[role][:, 0].astype(np.int64)
    losses = units.losses(values[:, columns])
    if rivals is not None:
        losses = (1 + (losses - units.losses(values[:, rivals]))) / 2
    return count_by_stratum(losses, stratum, strata, steps)
