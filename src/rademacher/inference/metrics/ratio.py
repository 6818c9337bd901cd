"""Ratios of two means. Rows are i.i.d.; docs/proofs/ratios.md has the proofs."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import counted, listing, quote
from rademacher.core.flags import as_given
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inequalities import ratios
from rademacher.inequalities.ratios import Residuals, residual
from rademacher.inequalities.row_tally import RowTally
from rademacher.inference.design import DRAWS, Design
from rademacher.inference.metrics.base import (
    BOTH_SIDES,
    Metric,
    Sides,
    Unmeasurable,
    by_side,
    no_limits,
)

Terms = Callable[[Block, int], FloatArray]
"""A pure function of a block and a column, that gives each row's numerator and denominator."""
Columns = tuple[int, ...]
"""One candidate, or two for the first's ratio less the second's."""
Cells = tuple[FloatArray, FloatArray, IntArray]
"""The `low`, `high` and `counts` of `Residuals`."""

_TALLIES_AT_ONCE = 8
# Products of a ratio and a denominator must not overflow.
_LARGEST_RATIO = 1e150
_SINGLE = "Gaffke, for a ratio"
_PAIRED = "Gaffke, for two ratios, with a tenth for their single limits"


class RatioOfMeans(Metric):
    """The mean of a numerator over the mean of a denominator that is never negative."""

    terms: Terms
    corners: FloatArray
    """Rows (x_A, y_A, x_B, y_B) whose convex hull, with zero, holds every possible one."""
    offset = 0.0
    """What is added to the ratio of the terms."""
    inequality = _SINGLE
    """The ledger's name for `ratio_limits`."""
    most_rows = 1
    """The most rows of the table in one independent row."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        if (column := scores.measure.cluster) is not None:
            self.most_rows = int(scores.measure.largest or 1)
            most = counted(self.most_rows, "row")
            assumption = f"Clusters are independent {DRAWS}, and none there has more than {most}."
            self.design = Design("cluster", assumption, after=f" by {column} (rows count equally)")

    @cached_property
    def totals(self) -> FloatArray:
        """Each candidate's sum of numerators, and of denominators."""
        return self.scores.sum_blocks(partial(_total_terms, self.terms), columns=1)

    @cached_property
    def estimates(self) -> FloatArray:
        """Each candidate's ratio of totals, or the bad end where it has no denominator."""
        found = np.clip(self.offset + self._ratios, *self.units.bounds)
        return np.where(self.totals[:, 1] > 0, found, self.units.worst)

    @cached_property
    def _ratios(self) -> FloatArray:
        above, below = self.totals.T
        return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)

    @property
    def lacking(self) -> list[str]:
        """The candidates whose denominators are all zero."""
        return list(itertools.compress(self.scores.names, self.totals[:, 1] == 0))

    def ratio_limits(self, columns: IntArray, sides: Sides, level: float) -> FloatArray:
        """Return limits on the ratio of the terms, each at this level."""
        singles = self._residuals([(k,) for k in columns.tolist()])
        found = by_side([_each_side(rows, sides, level) for rows in singles], sides)
        if self.bad_side in sides:
            # With no denominator the estimate is the bad end, so nothing better is promised.
            is_lacking = self.totals[columns, 1] == 0
            found[sides.index(self.bad_side), is_lacking] = -self.units.sign * np.inf
        return found

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        if rivals is None:
            spend = each.spend(event, self.inequality)
            found = self.ratio_limits(columns, sides, spend.chance)
            if self.offset:
                outward = no_limits(sides)[:, None]
                found = np.nextafter(self.offset + found, outward)
        else:
            spend = each.spend(event, self._paired_inequality)
            found = by_side(self._gains(self._pairs(columns, rivals), sides, spend.chance), sides)
        return Limit(np.clip(found, *self._units_of(rivals).bounds), spend)

    def _gains(self, pairs: list[Columns], sides: Sides, level: float) -> Sequence[ArrayLike]:
        """Return the limits on each pair's difference of ratios."""
        if not self.totals[:, 1].any():
            return [no_limits(sides)] * len(pairs)
        if self._shares_denominator:
            return [_each_side(rows, sides, level) for rows in self._residuals(pairs)]
        single, floor = self._intervals(pairs, level), ratios.difference_floor
        return [
            [
                floor(rows, single[a][0], single[b], delta=level)
                if side == "low"
                else -floor(rows.negated(), single[b][0], single[a], delta=level)
                for side in sides
            ]
            for (a, b), rows in zip(pairs, self._residuals(pairs), strict=True)
        ]

    def beaten(self, budget: Budget, event: str) -> Limit[BoolArray]:
        """Test the leader against each candidate that trails it, with no search for a limit."""
        spend = budget.spend(event, self._paired_inequality)
        leader, level = self.ranking[0], spend.chance
        trailing = np.flatnonzero(self.estimates != self.estimates[leader])
        pairs = self._pairs(np.full(len(trailing), leader), trailing)
        beaten = np.zeros(len(self.estimates), dtype=bool)
        if self._shares_denominator:
            beaten[trailing] = [ratios.is_positive(r, delta=level) for r in self._residuals(pairs)]
        else:
            single = self._intervals(pairs, level)
            beaten[trailing] = [
                ratios.is_greater(rows, single[a][0], single[b], delta=level)
                for (a, b), rows in zip(pairs, self._residuals(pairs), strict=True)
            ]
        return Limit(beaten, spend)

    def cells(self, wanted: list[Columns]) -> Iterator[Cells]:
        """Yield the tallied residuals of each candidate or pair."""
        for batch in batches(wanted, _TALLIES_AT_ONCE):
            statistic = partial(_tallies, self.terms, batch, list(map(self._centres, batch)))
            reads = len({k for columns in batch for k in columns})
            for tally in self.scores.sum_blocks(statistic, columns=1, reads=reads):
                yield (*tally.ends(), tally.counts)

    @cached_property
    def _shares_denominator(self) -> bool:
        """Whether two denominators are equal on every possible row, and not only those seen."""
        return bool((self.corners[:, 1] == self.corners[:, 3]).all())

    @property
    def _paired_inequality(self) -> str:
        return _SINGLE if self._shares_denominator else _PAIRED

    def _pairs(self, columns: IntArray, rivals: IntArray) -> list[Columns]:
        """Order each pair so that the difference of its ratios is the column's gain."""
        pairs = zip(columns.tolist(), rivals.tolist(), strict=True)
        return [pair[:: self.units.sign] for pair in pairs]

    def _intervals(self, pairs: list[Columns], level: float) -> dict[int, tuple[float, float]]:
        """Return the single limits that paired ones at this level start from."""
        columns = np.unique(np.array(pairs, dtype=np.int64))
        found = self.ratio_limits(columns, BOTH_SIDES, level * ratios.NUISANCE_SHARE)
        lows, highs = np.clip(found, *np.subtract(self.units.bounds, self.offset)).tolist()
        return dict(zip(columns.tolist(), zip(lows, highs, strict=True), strict=True))

    def _residuals(self, wanted: list[Columns]) -> Iterator[Residuals]:
        for each, cells in zip(wanted, self.cells(wanted), strict=True):
            own = self._centres(each)
            corners = centred(self.corners[:, : 2 * len(each)], own)
            yield Residuals(own, *cells, corners)

    def _centres(self, columns: Columns) -> FloatArray:
        """Return one centre for each denominator, rounded to hide the order of summation."""
        centres = self._ratios[list(columns)]
        if self._shares_denominator:
            centres = centres[:1] - centres[1:].sum()
        mantissas, exponents = np.frexp(centres)
        return np.ldexp(mantissas.astype(np.float32).astype(np.float64), exponents)


class Ratio(RatioOfMeans):
    """Scores per `measure.per`, or a cluster's total score per row of it."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self.per, (low, high) = scores.measure.per, scores.bounds
        if self.per is None:
            # Clusters are totalled above the low end, which keeps a large offset harmless.
            self.offset, self.terms = low, partial(_cluster_terms, low)
            own = [(x * self.most_rows, float(self.most_rows)) for x in (0.0, self.units.span)]
        else:
            largest = scores.measure.largest or 1.0
            self.terms = _given_terms
            own = list(itertools.product((low, high), (0.0, largest)))
            # A mean denominator can be as near to 0 as you like.
            low = max(math.nextafter(low / largest, -math.inf), 0.0) if low >= 0 else -math.inf
            high = min(math.nextafter(high / largest, math.inf), 0.0) if high <= 0 else math.inf
            self.units = Units((low, high), scores.better)
            self._check_denominator(quote(self.per), largest)
        pairs = np.array([(*a, *b) for a, b in itertools.product(own, own)], dtype=np.float64)
        is_shared = self.per is None or scores.companions["per"].shape[1] == 1
        self.corners = pairs[pairs[:, 1] == pairs[:, 3]] if is_shared else pairs

    def _check_denominator(self, name: str, largest: float) -> None:
        """Refuse a total that is too near 0, note one that is 0, and state the range."""
        above, below = np.abs(self.totals.T)
        if (tiny := (below > 0) & (above / _LARGEST_RATIO > below)).any():
            raise Unmeasurable(
                f"The total of {name} is {below[tiny][0]:g}, which is too near 0 to divide by",
                "Give it in smaller units",
            )
        self.assumptions = (f"In the whole population, {name} lies between 0 and {largest:g}.",)
        if lacking := self.lacking:
            self.notes = (
                f"{name} is 0 on every row for {listing(lacking)}. With no ratio to measure, the "
                "estimate is the bad end of the range.",
            )

    @property
    def words(self) -> str | None:
        own = super().words
        # An array that was passed in has the option's own name.
        unit = "unit of the denominator" if self.per == "per" else self.per
        return own if self.per is None else f"{own or 'total'} per {unit}"


class Relative(RatioOfMeans):
    """Each candidate's mean over the baseline's. Rows are i.i.d., and no score can be negative.

    docs/proofs/gate.md has the proof.
    """

    def __init__(self, scores: Scores, baseline: int) -> None:
        super().__init__(scores)
        self.baseline, self.terms = baseline, partial(_relative_terms, baseline)
        self.units = Units((0.0, math.inf), scores.better)
        ends = itertools.product(scores.bounds, repeat=3)
        self.corners = np.array([(one, base, other, base) for one, other, base in ends])
        if self.totals[baseline, 0] <= self.totals[:, 0].max() / _LARGEST_RATIO:
            raise Unmeasurable(
                f"The mean of {quote(scores.names[baseline])} is 0, so no change is a share of it",
                f"Leave out {as_given('relative')}, and give the margin in the scores' own units",
            )

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return limits on gains over the baseline, whose own ratio is known to be exactly 1."""
        assert (rivals == self.baseline).all()
        if self.scores.better == "lower":
            sides = tuple("high" if side == "low" else "low" for side in sides)
        found, spend = self.limits(columns, sides, budget, event)
        outward = np.array([[-1.0 if side == "low" else np.inf] for side in sides])
        return Limit(self.units.sign * np.nextafter(found - 1, outward), spend)


def _given_terms(block: Block, column: int) -> FloatArray:
    return np.column_stack([block.column(column), block.column(column, "per")])


def _cluster_terms(low: float, block: Block, column: int) -> FloatArray:
    size = block.column(column, "size")
    return np.column_stack([(block.column(column) - low) * size, size])


def _relative_terms(baseline: int, block: Block, column: int) -> FloatArray:
    return np.column_stack([block.column(column), block.column(baseline)])


def centred(terms: FloatArray, centres: FloatArray) -> FloatArray:
    """Return the `residual` rows. Two ratios with one denominator have one centre, and are one."""
    if terms.shape[1] > 2 * len(centres):
        terms = np.column_stack([terms[:, 0] - terms[:, 2], terms[:, 1]])
    return residual(terms, centres)


def _total_terms(terms: Terms, block: Block) -> FloatArray:
    """Return each candidate's sum of numerators, and of denominators, on one block."""
    return np.array([[each.sum() for each in terms(block, k).T] for k in block.candidates])


def _tallies(
    terms: Terms, wanted: Sequence[Columns], centres: Sequence[FloatArray], block: Block
) -> Array:
    rows = (np.hstack([terms(block, k) for k in columns]) for columns in wanted)
    return np.array([RowTally.of(each) for each in map(centred, rows, centres)], dtype=object)


def _each_side(rows: Residuals, sides: Sides, level: float) -> list[float]:
    floor = partial(ratios.ratio_floor, delta=level)
    return [floor(rows) if side == "low" else -floor(rows.negated()) for side in sides]
