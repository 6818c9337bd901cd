"""The mean of bounded scores. Rows are i.i.d.; docs/proofs/bounds.md has the proofs."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from scipy import special

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Limit
from rademacher.core.scores import Block, Scores, equals
from rademacher.core.units import Units
from rademacher.inequalities.binomial import sign_test
from rademacher.inequalities.mean_bounds import EXACT, MeanBound
from rademacher.inequalities.tally import Tally, grid_steps, slots_on_grid
from rademacher.inference.metrics.base import Metric, Sides

# Running fewer tests only keeps more candidates, so these limits cost no validity.
_MOST_RIVALS = 256
_SIGN_TESTS_EACH = 4
# A pair is tested if its z-score is this share of what a normal test would need. The most skewed
# pair, whose every difference is a win by the full range, needs 0.85.
_PROMISING = 0.7
_MOST_SLOTS_AT_ONCE = 2**20
# From this many scores, the compiled tally saves more time than loading numba takes.
_FEWEST_COMPILED = 2**25
# Few enough that temporaries stay in cache, as do neighbouring columns of a table stored by rows.
_ROWS_AT_ONCE = 2**14
_WORDS_AT_ONCE = 1023
"""Words of 64 bits, whose ones can be counted in 16 bits."""

_Series = tuple[int, int | None]
"""A column and the rival with which its losses are paired, or None for its own losses."""


class Mean(Metric):
    """Each candidate's mean score. The arithmetic sees scores as losses in [0, 1]."""

    def __init__(self, scores: Scores, bound: MeanBound = EXACT) -> None:
        super().__init__(scores)
        self.bound = bound

    def by(self, bound: MeanBound) -> "Mean":
        """Return the same means under another bound, without reading the scores again."""
        other = copy.copy(self)
        other.bound = bound
        return other

    @cached_property
    def _excesses(self) -> FloatArray:
        """Each mean minus the lower bound."""
        if self.scores.is_binary:
            at_top = self.n - self.errors if self.scores.better == "higher" else self.errors
            return self.units.span * (at_top / self.n)
        return self.scores.sum_blocks(partial(_total_excess, self.scores.bounds[0])) / self.n

    @cached_property
    def estimates(self) -> FloatArray:
        """Each candidate's mean score, in the user's units."""
        return np.clip(self.scores.bounds[0] + self._excesses, *self.scores.bounds)

    @cached_property
    def means(self) -> FloatArray:
        """Each candidate's mean loss."""
        return Units((0.0, self.units.span), self.scores.better).losses(self._excesses)

    @cached_property
    def ranking(self) -> IntArray:
        """Columns from best to worst; ties keep their order."""
        return np.argsort(self.means, kind="stable")

    @cached_property
    def errors(self) -> IntArray:
        """How often each candidate has the worst score, where scores are 0/1."""
        assert self.scores.is_binary
        if len(self.scores.names) <= _MOST_RIVALS:
            return self._all_products[-1]
        return self._products(np.empty(0, dtype=np.int64))[-1]

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        if rivals is None:
            bound, tallies = self.bound, self._tallies(columns)
        else:
            bound, tallies = self._paired_bound, self._paired_tallies(columns, rivals)
        units, found = self._units_of(rivals), []
        for tally in tallies:
            for side in sides:
                is_bad = (side == "low") == (units.better == "higher")
                losses, spend = (bound.upper if is_bad else bound.lower)(tally, each, event)
                found.append(units.interval(losses, losses)[side == "high"])
        rows = [np.concatenate(found[row :: len(sides)]) for row in range(len(sides))]
        return Limit(np.array(rows), spend)

    @property
    def _paired_bound(self) -> MeanBound:
        """Pairing gains nothing from a bound that ignores the variance."""
        return EXACT if self.bound.reads_only_the_mean else self.bound

    def beaten(self, budget: Budget, event: str) -> Limit[BoolArray]:
        """Test each candidate against its strongest rivals, and against the leader."""
        rivals = self.ranking[:_MOST_RIVALS]
        distances = self.squared_distances(rivals)
        leads = (self.means - self.means[rivals, None]) * self.n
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
        beaten = np.zeros(len(everyone), dtype=bool)
        for place, untried in ((strongest[0], True), (np.zeros_like(everyone), strongest[0] != 0)):
            lead, distance = leads[place, everyone], distances[place, everyone]
            deviation = np.sqrt(np.maximum(distance - lead**2 / self.n, 0.0))
            worth_testing = untried & (lead > needed * deviation)
            columns = np.flatnonzero(worth_testing & ~beaten)
            if len(columns):
                opponents = rivals[place[columns]]
                (most,), spend = self.gain_limits(columns, opponents, ("high",), budget, event)
                beaten[columns] = most < 0
        return Limit(beaten, spend)

    def _tallies(self, columns: IntArray) -> Iterator[Tally]:
        """Tally the losses of these columns, a few at a time."""
        if self.bound.reads_only_the_mean:
            return iter([Tally.of_errors(self.means[columns] * self.n, self.n)])
        if self.scores.is_binary:
            return iter([Tally.of_errors(self.errors[columns], self.n)])
        return self._grid_tallies([(k, None) for k in columns.tolist()])

    def _paired_tallies(self, columns: IntArray, rivals: IntArray) -> Iterator[Tally]:
        """Tally (1 + each column's loss - its rival's) / 2, whose mean is 1/2 for an equal pair."""
        if not self.scores.is_binary:
            return self._grid_tallies(list(zip(columns.tolist(), rivals.tolist(), strict=True)))
        # Paired 0/1 losses are 0, 1/2 or 1, and the rows on which two differ give their counts.
        distinct, places = np.unique(rivals, return_inverse=True)
        differing = self.squared_distances(distinct)[places, columns].astype(np.int64)
        lost = (differing + self.errors[columns] - self.errors[rivals]) // 2
        none = np.zeros_like(lost)
        counts = np.column_stack([differing - lost, none, self.n - differing, none, lost])
        return iter([Tally(counts)])

    def _grid_tallies(self, wanted: Sequence[_Series]) -> Iterator[Tally]:
        steps, is_large = grid_steps(self.n), self.n * len(self.scores.names) >= _FEWEST_COMPILED
        for batch in batches(wanted, _MOST_SLOTS_AT_ONCE // (2 * steps + 1)):
            statistic = partial(_count_losses, batch, self.units, steps, is_large)
            reads = len({k for series in batch for k in series} - {None})
            yield Tally(self.scores.sum_blocks(statistic, columns=1, reads=reads))

    def squared_distances(self, rivals: IntArray) -> FloatArray:
        """Sum the squared differences in loss between each rival (row) and every column."""
        if len(self.scores.names) <= _MOST_RIVALS:
            cross, squares = self._all_products[rivals], self._all_products[-1]
        else:
            cross, (squares,) = np.split(self._products(rivals), [-1])
        return np.maximum(squares[rivals, None] + squares - 2 * cross, 0.0)

    @cached_property
    def _all_products(self) -> Array:
        return self._products(None)

    def _products(self, rivals: IntArray | None) -> Array:
        """Sum the products of losses: a row for each rival, and a last row of squares.

        None makes every column a rival, which takes half the work by symmetry.
        """
        if not self.scores.is_binary:
            return self.scores.sum_blocks(partial(_loss_products, self.units, rivals))
        words = math.ceil(len(self.scores.names) / 64)
        statistic = partial(_shared_errors, self.units.worst, rivals)
        return self.scores.sum_blocks(statistic, columns=words)


def _total_excess(low: float, block: Block) -> FloatArray:
    # Taking off the lower bound first keeps a large offset harmless.
    excess = np.subtract(block.values, low, dtype=np.float64) if low else block.values
    return excess.sum(axis=0, dtype=np.float64)


def _loss_products(units: Units, rivals: IntArray | None, block: Block) -> FloatArray:
    losses = units.losses(block.values)
    if rivals is None:
        products = losses.T @ losses
        return np.vstack([products, np.diag(products)])
    return np.vstack([losses[:, rivals].T @ losses, np.einsum("ij,ij->j", losses, losses)])


def _shared_errors(worst: float, rivals: IntArray | None, block: Block) -> IntArray:
    """Return `_loss_products` for 0/1 losses, by counting the bits that two columns share."""
    values, count = block.values, len(block.candidates)
    shared = np.zeros((count if rivals is None else len(rivals), count), np.int64)
    errors = np.zeros(count, np.int64)
    for rows in batches(values, 64 * _WORDS_AT_ONCE):
        words = _packed(equals(rows, worst))
        errors += np.bitwise_count(words).sum(axis=1, dtype=np.uint16)
        for row, rival in enumerate(block.candidates if rivals is None else rivals):
            first = row if rivals is None else 0
            both = words[rival] & words[first:]
            shared[row, first:] += np.bitwise_count(both).sum(axis=1, dtype=np.uint16)
    if rivals is None:
        shared += np.triu(shared, 1).T
    return np.vstack([shared, errors])


def _packed(marks: BoolArray) -> Array:
    """Return a row of 64-bit words for each column. Every column's bits are in the same order.

    Unlike `np.packbits`, this is also fast on a table that is stored by rows.
    """
    height = 8 * math.ceil(len(marks) / 64)
    packed = np.zeros_like(marks, np.uint8, shape=(height, marks.shape[1]))
    for bit in range(8):
        eighth = marks[bit * height : (bit + 1) * height].view(np.uint8)
        packed[: len(eighth)] |= eighth * np.uint8(1 << bit)
    return np.ascontiguousarray(packed.T).view(np.uint64)


def _count_losses(
    wanted: Sequence[_Series], units: Units, steps: int, is_compiled: bool, block: Block
) -> IntArray:
    """Return a row of `count_on_grid` for each series."""
    counts = np.zeros((len(wanted), 2 * steps + 1), np.int64)
    add = _add_compiled if is_compiled else _add_plainly
    for start in range(0, len(block), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for row, (column, rival) in zip(counts, wanted, strict=True):
            other = None if rival is None else block.scores_of(rival)[rows]
            add(row, units, block.scores_of(column)[rows], other)
    return counts


def _add_plainly(counts: IntArray, units: Units, own: Array, rival: Array | None) -> None:
    losses = units.losses(own)
    if rival is not None:
        losses = (1 + (losses - units.losses(rival))) / 2
    np.add.at(counts, slots_on_grid(losses, len(counts) // 2), 1)


def _add_compiled(counts: IntArray, units: Units, own: Array, rival: Array | None) -> None:
    from rademacher._kernels.tallies import add_counts

    def uniform(values: Array) -> FloatArray:
        """Give every input one type, so that the kernel is compiled once."""
        view = np.ascontiguousarray(values, dtype=np.float64).view()
        view.flags.writeable = False
        return view

    own, best = uniform(own), units.bounds[units.better == "higher"]
    other = own if rival is None else uniform(rival)
    add_counts(counts, own, other, rival is not None, float(best), -units.sign * float(units.span))
