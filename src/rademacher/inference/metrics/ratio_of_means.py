"""What every ratio of two means shares. Rows are i.i.d.; docs/proofs/ratios.md has the proofs."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import counted
from rademacher.core.scores import Block
from rademacher.inequalities import ratios
from rademacher.inequalities.ratios import Residuals, residual
from rademacher.inequalities.row_tally import RowTally
from rademacher.inference.design import Design
from rademacher.inference.metrics.base import BOTH_SIDES, Metric, Sides, batches

Terms = Callable[[Block, int], FloatArray]
"""A pure function of a block and a column, that gives each row's numerator and denominator."""
Columns = tuple[int, ...]
"""One candidate, or two for the first's ratio less the second's."""
Cells = tuple[FloatArray, FloatArray, IntArray]
"""The `low`, `high` and `counts` of `Residuals`."""

_TALLIES_AT_ONCE = 8
_SINGLE = "Gaffke, for a ratio"
_PAIRED = "Gaffke, for two ratios, with a tenth for their single limits"


@dataclass(frozen=True, slots=True)
class Clusters(Design):
    """Independent clusters, whose rows count equally."""

    column: str
    largest: int

    @property
    def unit(self) -> str:
        return "cluster"

    @property
    def assumption(self) -> str:
        return (
            "Clusters are independent draws from the population that you care about, and none "
            f"there has more than {counted(self.largest, 'row')}."
        )

    def describe(self, n: int) -> str:
        return f"{counted(n, self.unit)} by {self.column} (rows count equally)"


class RatioOfMeans(Metric):
    """The mean of a numerator over the mean of a denominator that is never negative."""

    @property
    @abstractmethod
    def terms(self) -> Terms:
        """How to read the rows."""

    @property
    @abstractmethod
    def corners(self) -> FloatArray:
        """Rows (x_A, y_A, x_B, y_B) whose convex hull, with zero, holds every possible one."""

    @property
    def offset(self) -> float:
        """What is added to the ratio of the terms."""
        return 0.0

    @property
    def most_rows(self) -> int:
        """The most rows of the table in one independent row."""
        measure = self.scores.measure
        return 1 if measure.cluster is None else int(measure.largest or 1)

    @property
    def design(self) -> Design:
        column = self.scores.measure.cluster
        return super().design if column is None else Clusters(column, self.most_rows)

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
        return [self.scores.names[k] for k in np.flatnonzero(self.totals[:, 1] == 0).tolist()]

    @property
    def inequality(self) -> str:
        """The ledger's name for `ratio_limits`."""
        return _SINGLE

    def ratio_limits(self, columns: IntArray, sides: Sides, level: float) -> FloatArray:
        """Return limits on the ratio of the terms, each at this level."""
        singles = self._residuals([(k,) for k in columns.tolist()])
        found = _by_side([_limits(rows, sides, level) for rows in singles], sides)
        if self.bad_side in sides:
            # With no denominator the estimate is the bad end, so nothing better is promised.
            found[sides.index(self.bad_side), self.totals[columns, 1] == 0] = (
                -self.units.sign * np.inf
            )
        return found

    def limits(
        self, columns: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        spend = budget.each(len(sides), "sides").spend(event, self.inequality)
        found = self.ratio_limits(columns, sides, spend.chance)
        if self.offset:
            outward = np.array([[-np.inf if side == "low" else np.inf] for side in sides])
            found = np.nextafter(self.offset + found, outward)
        return Limit(np.clip(found, *self.units.bounds), spend)

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        spend = budget.each(len(sides), "sides").spend(event, self._paired_inequality)
        level, pairs = spend.chance, self._pairs(columns, rivals)
        if not self.totals[:, 1].any():
            found = [[-np.inf if side == "low" else np.inf for side in sides]] * len(pairs)
        elif self._shares_denominator:
            found = [_limits(rows, sides, level) for rows in self._residuals(pairs)]
        else:
            single, floor = self._intervals(pairs, level), ratios.difference_floor
            found = [
                [
                    floor(rows, single[a][0], single[b], delta=level)
                    if side == "low"
                    else -floor(rows.negated(), single[b][0], single[a], delta=level)
                    for side in sides
                ]
                for (a, b), rows in zip(pairs, self._residuals(pairs), strict=True)
            ]
        return Limit(np.clip(_by_side(found, sides), -self.units.span, self.units.span), spend)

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


def _limits(rows: Residuals, sides: Sides, level: float) -> list[float]:
    floor = partial(ratios.ratio_floor, delta=level)
    return [floor(rows) if side == "low" else -floor(rows.negated()) for side in sides]


def _by_side(limits: list[list[float]], sides: Sides) -> FloatArray:
    return np.array(limits, dtype=np.float64).reshape(-1, len(sides)).T
