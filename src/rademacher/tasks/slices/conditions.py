"""The conditions on one column, their conjunctions, and the share of delta that each gets.

The proof needs one property of everything here: replacing rows that meet a condition by other
rows that meet it changes neither the condition nor its weight. Leaving a condition out is
always allowed, provided that its weight goes to no other.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray, IntArray
from rademacher.tables.column import Coded

Relation = Literal["=", "<", ">", "missing"]

# The fractions of a column that cuts take from either end, with their relative weights.
_FRACTIONS = {
    **dict.fromkeys([0.001, 0.003, 0.005, 0.01, 0.02, 0.03], 1),
    **dict.fromkeys([0.05, 0.07], 3),
    **dict.fromkeys([0.1, 0.125, 0.15, 0.2, 0.25], 5),
    **dict.fromkeys([0.33, 0.4, 0.5], 3),
    **dict.fromkeys([0.6, 0.7, 0.8, 0.9], 1),
}
_MISSING_SHARE = 0.2
MOST_VALUES = 100
_EXACT = Context(prec=800)
# float16, bfloat16 and float32: significant bits, and the spacing of their smallest numbers.
_NARROW_FLOATS = ((11, 2.0**-24), (8, 2.0**-133), (24, 2.0**-149))
_MOST_EXTRA_DIGITS = 6
# Covers the rounding of products and sums of weights.
_WEIGHT_SAFETY = 1 - 1e-9


class BinCondition(NamedTuple):
    """A condition on one column, met by the rows in bins `start` to `stop` - 1."""

    relation: Relation
    value: str | float | None
    start: int
    stop: int
    weight: float
    """For a cut, its own share. For a level, the share that all the levels divide by size."""

    @property
    def is_level(self) -> bool:
        """Whether all rows that meet the condition have one value in the column."""
        return self.relation in ("=", "missing")


Conjunction = tuple[tuple[int, BinCondition], ...]
"""Conditions that must all be met, each with the position of its column."""


@dataclass(frozen=True, eq=False)
class Binned:
    """A column as ordered bins, of which each condition is a run."""

    codes: Array
    bins: int
    conditions: Sequence[BinCondition]

    def rows(self, condition: BinCondition) -> BoolArray:
        """Return which rows meet a condition."""
        return (self.codes >= condition.start) & (self.codes < condition.stop)


def of_labels(coded: Coded, *, fewest: int, pool: float = 1.0) -> Binned:
    """Bin labels, with a condition for each that has `fewest` rows. An empty label is missing."""
    codes, labels = coded.codes, coded.levels.to_list()
    common = np.flatnonzero(np.bincount(codes) >= fewest).tolist()
    common.sort(key=labels.__getitem__)
    bin_of = np.full(len(labels), len(common), np.min_scalar_type(len(common) + 1))
    bin_of[common] = np.arange(len(common))
    conditions = [
        BinCondition("=" if labels[code] else "missing", labels[code] or None, at, at + 1, pool)
        for at, code in enumerate(common)
    ]
    return Binned(bin_of[codes], len(common) + 1, conditions)


def of_numbers(values: FloatArray, words_in: Callable[[BoolArray], str]) -> Binned:
    """Bin numbers, with conditions for cuts from both ends, common values and NaN (missing).

    `words_in` gives the words, such as "yes", that some rows have for 0 or 1.
    """
    ordered = np.sort(values[~np.isnan(values)]) + 0.0
    has_gaps = len(ordered) < len(values)
    distinct, common = _values(ordered)
    below, above = _cuts_from_both_ends(ordered, common, has_gaps)
    pool = 1 - math.fsum([*below.values(), *above.values()])
    if len(distinct) <= 2:  # Each cut would repeat a level.
        below, above = {}, {}

    # Each entry is met where low <= value < high.
    spans: list[tuple[Relation, str | float, float, float, float]] = []
    if pool > 1e-6:
        is_flag = bool(np.isin(distinct, (0, 1)).all())
        for value in distinct.tolist() if len(distinct) <= MOST_VALUES else sorted(common):
            name = words_in(values == value) if is_flag else None
            spans.append(("=", name or value, value, math.nextafter(value, math.inf), pool))
    spans += [("<", cut, -math.inf, cut, weight) for cut, weight in below.items()]
    spans += [
        (">", 0.0 - cut, math.nextafter(-cut, math.inf), math.inf, weight)
        for cut, weight in above.items()
    ]
    edges = sorted({math.inf, *(end for span in spans for end in span[2:4])} - {-math.inf})
    bin_from = {-math.inf: 0} | {edge: at + 1 for at, edge in enumerate(edges)}
    conditions = [
        BinCondition(relation, value, bin_from[low], bin_from[high], weight)
        for relation, value, low, high, weight in spans
    ]
    if has_gaps:
        conditions.append(BinCondition("missing", None, len(edges), len(edges) + 1, pool))
    codes = np.searchsorted(edges, values, side="right")  # NaN sorts after infinity.
    return Binned(codes.astype(np.min_scalar_type(len(edges) + 1)), len(edges) + 1, conditions)


def weight_of_cuts(values: FloatArray, *, holding: float | None = None) -> float:
    """Return the share that `of_numbers` gives to all cuts, or to those that a value meets."""
    ordered = np.sort(values[~np.isnan(values)]) + 0.0
    below, above = _cuts_from_both_ends(ordered, _values(ordered)[1], len(ordered) < len(values))
    return math.fsum(
        weight
        for sign, cuts in ((1, below), (-1, above))
        for cut, weight in cuts.items()
        if holding is None or sign * holding < cut
    )


def _values(ordered: FloatArray) -> tuple[FloatArray, set[float]]:
    """Return the distinct values, and those of them that are common."""
    distinct, counts = np.unique(ordered, return_counts=True)
    return distinct, set(distinct[counts >= max(2, len(ordered) / MOST_VALUES)].tolist())


def _cuts_from_both_ends(
    ordered: FloatArray, common: set[float], has_gaps: bool
) -> tuple[dict[float, float], dict[float, float]]:
    """Return the weights of `value < cut` and of `-value < cut`."""
    side = (1 - _MISSING_SHARE * has_gaps) / 2
    return _cuts(ordered, common, side), _cuts(-ordered[::-1], {-value for value in common}, side)


def _cuts(ordered: FloatArray, common: set[float], share: float) -> dict[float, float]:
    """Return the weight of `value < cut` for each cut, reading only values at or above it."""
    weights: dict[float, float] = defaultdict(float)
    unit = share / sum(_FRACTIONS.values())
    last = len(ordered) - 1
    for fraction, weight in _FRACTIONS.items() if len(ordered) else ():
        rank = min(math.ceil(fraction * len(ordered)), last)
        value, further = float(ordered[rank]), float(ordered[min(rank + 1 + rank // 50, last)])
        # A cut at a common value leaves half of its weight to the levels.
        if value in common:
            weights[value] += unit * weight / 2
        else:
            weights[_rounded_down(value, within=further - value)] += unit * weight
    return weights


def _rounded_down(value: float, *, within: float) -> float:
    """Drop the digits that are finer than `within`, so that the rule reads well.

    Digits are put back until the cut selects the same rows in any float type that holds `value`.
    """
    if not 0 < within < math.inf:
        return value
    types = [each for each in _NARROW_FLOATS if value % _spacing(value, *each) == 0]
    for extra in range(_MOST_EXTRA_DIGITS + 1):
        step = Decimal(1).scaleb(Decimal(within).adjusted() - extra)
        cut = float(Decimal(repr(value)).quantize(step, ROUND_FLOOR, _EXACT))
        if math.isfinite(cut) and all(_rounds_up(cut, _spacing(cut, *each)) for each in types):
            return cut + 0.0
    return value


def _spacing(number: float, bits: int, least: float) -> float:
    return max(math.ldexp(1.0, math.frexp(number)[1] - bits), least)


def _rounds_up(cut: float, spacing: float) -> bool:
    """Whether casting to a grid does not lower a cut, so that `x < cut` is unchanged on the grid.

    Near a midpoint, a cast by way of float32 could go either way.
    """
    return -cut % spacing < 0.49 * spacing


@dataclass(frozen=True, eq=False)
class ColumnSet:
    """The slices that put one condition on each of some columns, in a fixed flat order."""

    positions: tuple[int, ...]
    columns: tuple[Binned, ...]
    share: float

    @property
    def cells(self) -> int:
        """The size of the largest array that these slices need."""
        return math.prod(max(column.bins, len(column.conditions)) for column in self.columns)

    def histograms(
        self, values: Sequence[FloatArray | None], rows: IntArray | slice = slice(None)
    ) -> list[Array]:
        """Add up each of `values` in each combination of bins. None counts rows."""
        cell = self.columns[0].codes[rows].astype(np.intp)
        for column in self.columns[1:]:
            cell *= column.bins
            cell += column.codes[rows]
        shape = [column.bins for column in self.columns]
        return [np.bincount(cell, each, math.prod(shape)).reshape(shape) for each in values]

    def sums(self, histogram: Array, *, ignoring_cuts: bool = False) -> Array:
        """Return a histogram's total in each slice."""
        for column in self.columns:
            runs = [
                (0, column.bins) if ignoring_cuts and not each.is_level else (each.start, each.stop)
                for each in column.conditions
            ]
            starts, stops = np.array(runs).T
            running = np.zeros((len(histogram) + 1, *histogram.shape[1:]), histogram.dtype)
            np.cumsum(histogram, axis=0, out=running[1:])
            histogram = np.moveaxis(running[stops] - running[starts], 0, -1)
        return histogram.ravel()

    def weights(self, counts: IntArray) -> FloatArray:
        """Return each slice's part of delta, from the histogram of rows. They sum to `share`."""
        product = np.array(self.share * _WEIGHT_SAFETY / counts.sum())
        for column in self.columns:
            product = np.multiply.outer(product, [each.weight for each in column.conditions])
        return product.ravel() * self.sums(counts, ignoring_cuts=True)

    def rule(self, index: int) -> Conjunction:
        """Return one slice's conditions, each with the position of its column."""
        picks = np.unravel_index(index, [len(column.conditions) for column in self.columns])
        return tuple(
            (position, column.conditions[int(pick)])
            for position, column, pick in zip(self.positions, self.columns, picks, strict=True)
        )

    def rows(self, index: int) -> BoolArray:
        """Return which rows are in one slice."""
        pairs = zip(self.columns, self.rule(index), strict=True)
        return np.logical_and.reduce([column.rows(condition) for column, (_, condition) in pairs])


def blocks(columns: Sequence[Binned], depth: int) -> list[ColumnSet]:
    """Return every set of up to `depth` columns. The sizes share a weight of 1 equally."""
    return [
        ColumnSet(
            chosen, tuple(columns[j] for j in chosen), 1 / depth / math.comb(len(columns), size)
        )
        for size in range(1, depth + 1)
        for chosen in combinations(range(len(columns)), size)
        if all(columns[j].conditions for j in chosen)
    ]
