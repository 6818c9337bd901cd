"""A fixed average of the means of strata. docs/proofs/strata.md has the statement and proof."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate, Limit
from rademacher.core.errors import listing, quote
from rademacher.core.measure import Measure, Role
from rademacher.core.scores import Block
from rademacher.core.units import Units
from rademacher.inequalities.strata import StrataTally, bets, count_by_stratum
from rademacher.inequalities.tally import grid_steps
from rademacher.inference.design import Design, design_of
from rademacher.inference.metrics.base import BOTH_SIDES, Metric, Sides, Unmeasurable, batches

ALL_STRATA = "intervals for all strata"
_MOST_ENTRIES_AT_ONCE = 2**22


@dataclass(frozen=True, slots=True)
class Strata(Design):
    """Fixed strata, each with its own independent rows."""

    rows: Design
    noun: str

    @property
    def unit(self) -> str:
        return self.rows.unit

    @property
    def assumption(self) -> str:
        return (
            f"{self.unit.capitalize()}s are independent, and those of each {self.noun} are draws "
            "from the population that you care about."
        )

    def describe(self, n: int) -> str:
        return self.rows.describe(n)


class Stratified(Metric):
    """A macro or pooled average over strata, or balanced accuracy, whose strata are the classes."""

    @property
    def units(self) -> Units:
        return Units(self.scores.bounds, self.scores.better)

    @property
    def design(self) -> Strata:
        noun = "class" if _is_balanced(self.scores.measure) else "stratum"
        return Strata(design_of(self.scores.grouped_by), noun)

    @property
    def words(self) -> str | None:
        measure, own, count = self.scores.measure, super().words, len(self.stratum_names)
        if _is_balanced(measure):
            return f"{own} over {count:,} classes"
        average = "pooled" if measure.weights == "rows" else "macro average"
        over = f"{average} over {count:,} {'stratum' if count == 1 else 'strata'}"
        over += _of_column(measure)
        return over if own is None else f"{own}, {over}"

    @cached_property
    def assumptions(self) -> tuple[str, ...]:  # type: ignore[override]
        measure = self.scores.measure
        if _is_balanced(measure):
            return ("The result is about the classes present in the labels, and no others.",)
        present = (
            f"The result is about the strata{_of_column(measure)} present here, and no others."
        )
        if measure.weights == "equal":
            return (present,)
        return (
            present,
            "Strata are weighted by their sizes here, which must be fixed by design. If the rows "
            "are one random sample, so that the sizes came about by chance, leave out strata.",
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        if not bets(self.sizes, paired=False):
            return ()
        smallest = int(self.sizes.argmin())
        return (
            f"Some {'classes' if _is_balanced(self.scores.measure) else 'strata'} are tiny "
            f"({quote(self.stratum_names[smallest])} has {self.sizes[smallest]:,} of the "
            f"{self.n:,} {self.design.unit}s), which widens the bounds. More there would help.",
        )

    @property
    def stratum_names(self) -> tuple[str, ...]:
        """The strata, in the order of every array here."""
        measure = self.scores.measure
        return measure.classes if _is_balanced(measure) else measure.stratum_names

    @property
    def _role(self) -> Role:
        """The companion that gives each row's stratum."""
        return "label" if _is_balanced(self.scores.measure) else "stratum"

    @cached_property
    def _totals(self) -> FloatArray:
        """For each stratum: its size, then each candidate's sum of scores above the low end."""
        totals = self.scores.sum_blocks(
            partial(_sizes_and_totals, self._role, len(self.stratum_names), self.units.bounds[0])
        )
        empty = [quote(self.stratum_names[s]) for s in np.flatnonzero(totals[:, 0] == 0)]
        if empty:
            raise Unmeasurable(
                f"No rows are left in the {self.design.noun} {listing(empty)}, so the average "
                "would be of something else",
                "Set missing to 'worst', or leave it out with where",
            )
        if self.scores.measure.weights == "rows" and self.scores.dropped:
            raise Unmeasurable(
                "Dropping rows makes the strata's sizes random, so they cannot be the weights",
                "Set missing to 'worst', or weights to 'equal'",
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

    def limits(
        self, columns: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        return self._average_limits(columns, None, sides, budget, event)

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        return self._average_limits(columns, rivals, sides, budget, event)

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

    def _average_limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        paired = rivals is not None
        name = "stratified betting" if bets(self.sizes, paired=paired) else "stratified Gaffke"
        spend = budget.each(len(sides), "sides").spend(event, name)

        def ceiling(tally: StrataTally) -> float:
            return tally.average_upper(self.weights, spend.chance, paired=paired)

        return Limit(self._limits(columns, rivals, sides, ceiling), spend)

    def _stratum_limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        name = "Clopper-Pearson" if rivals is None and self.scores.is_binary else "Gaffke"
        spend = budget.each(len(self.sizes), "strata").each(len(sides), "sides").spend(event, name)
        ceilings = partial(StrataTally.each_upper, level=spend.chance)
        return Limit(self._limits(columns, rivals, sides, ceilings), spend)

    def _limits(
        self,
        columns: IntArray,
        rivals: IntArray | None,
        sides: Sides,
        ceiling: Callable[[StrataTally], FloatArray | float],
    ) -> FloatArray:
        """Turn ceilings on losses into limits in the user's units, by side and then by column."""
        # A paired loss of 0 is the greatest gain, and one of 1 the greatest loss.
        span = self.units.span
        units = self.units if rivals is None else Units((-span, span), "higher")
        found: list[list[FloatArray]] = [[] for _ in sides]
        for tally in self._tallies(columns, rivals):
            for row, side in zip(found, sides, strict=True):
                is_bad = (side == "low") == (units.better == "higher")
                losses = np.asarray(ceiling(tally) if is_bad else 1 - ceiling(tally.mirrored()))
                row.append(units.interval(losses, losses)[side == "high"])
        return np.array(found, dtype=np.float64)

    def _tallies(self, columns: IntArray, rivals: IntArray | None) -> Iterator[StrataTally]:
        """Tally each column's losses, or its paired losses, reading as many at once as fit."""
        strata, steps = len(self.sizes), grid_steps(self.n)
        entries = int(np.minimum(self.sizes, 3 if self.scores.is_binary else 2 * steps + 1).sum())
        for batch in batches(range(len(columns)), _MOST_ENTRIES_AT_ONCE // entries):
            pairs = columns[batch], None if rivals is None else rivals[batch]
            statistic = partial(_counts, self._role, strata, *pairs, self.units, steps)
            counted = self.scores.sum_blocks(statistic, columns=len(batch))
            for start in range(0, len(batch) * strata, strata):
                yield StrataTally.of(counted[start : start + strata])


def _of_column(measure: Measure) -> str:
    """Name the column, unless it was an array, which has the option's own name."""
    return "" if measure.strata == "strata" else f" of {measure.strata}"


def _is_balanced(measure: Measure) -> bool:
    return measure.metric == "balanced-accuracy"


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
