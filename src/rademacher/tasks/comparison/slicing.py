"""Which slices of a column are searched, and what each may spend. See docs/proofs/worse.md.

The proof lets a level's budget depend on the whole column, but a range's only on how many rows it
has and on the cells outside it. Neither may depend on the scores or on another column.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget
from rademacher.tables.column import Column
from rademacher.tables.where import meaning

MOST_VALUES = 20
"""A column of numbers with more values than this is cut into ranges."""
_RANGES = 4
_EXACT_INTEGERS = 2**53


class Slice(NamedTuple):
    """Some rows of the scores, and the condition that they meet."""

    name: str
    rows: IntArray


class SliceFamily(NamedTuple):
    """Slices that divide a share of delta equally. `each` is one slice's budget."""

    column: str
    slices: Sequence[Slice]
    each: Budget


def large_enough(sizes: IntArray, delta: float) -> BoolArray:
    """Mark the slices that have enough rows to show a loss, if all so marked share delta.

    An equal model loses on all of n rows with a chance of up to 2**-n, so no valid limit at a lower
    level can call n rows worse.
    """
    as_large = len(sizes) - np.searchsorted(np.sort(sizes), sizes)
    return sizes > np.log2(as_large / delta)


def level_name(column: str, level: str) -> str:
    """Name the rows that have one label."""
    return f"{column} = {level}" if level else f"{column} is empty"


def families_of(name: str, column: Column, budget: Budget) -> tuple[list[SliceFamily], int]:
    """Return a column's ranges and levels, and how many levels or ranges were too small."""
    numbers = _in_exact_order(column) if column.is_numeric else np.full(len(column), np.nan)
    is_number = ~np.isnan(numbers)
    spans = _ranges(name, column, numbers) if is_number.any() else []
    fewest = math.log2(2 * _RANGES / budget.delta)
    ranges = [each for each in spans if len(each.rows) > fewest]
    # A range keeps its share even when levels are searched in its place, since that choice looks
    # at the values inside it.
    for_ranges, for_levels = budget.split(len(ranges), 2 * _RANGES - len(ranges))

    families, too_small = [], 0
    is_left = np.ones(len(column), dtype=bool)
    has_ranges = len(np.unique(numbers[is_number])) > MOST_VALUES
    if has_ranges:
        too_small = sum(0 < len(each.rows) <= fewest for each in spans)
        for each in spans:
            is_left[each.rows] = False
        if ranges:
            families.append(SliceFamily(name, ranges, for_ranges.each(len(ranges), "ranges")))

    codes, labels = column.coded
    sizes = np.bincount(codes[is_left], minlength=len(labels))
    is_kept = large_enough(sizes, for_levels.delta)
    # The odd row at a cut is not worth a mention.
    is_named = np.bincount(codes[~(is_number & has_ranges)], minlength=len(labels)) > 0
    too_small += int((is_named & ~is_kept).sum())
    if is_kept.any():
        members = rows_by_code(codes, np.flatnonzero(is_kept))
        names = [level_name(name, labels[code]) for code in np.flatnonzero(is_kept).tolist()]
        levels = list(map(Slice, names, members))
        families.append(SliceFamily(name, levels, for_levels.each(len(levels), "levels")))
    return families, too_small


def rows_by_code(codes: IntArray, wanted: IntArray) -> list[IntArray]:
    """Return the rows, in their own order, that have each of the wanted codes."""
    order = np.argsort(codes, kind="stable")
    starts, stops = np.searchsorted(codes[order], [wanted, wanted + 1])
    return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]


def _in_exact_order(column: Column) -> FloatArray:
    """Return the numbers, or their ranks where floats could merge two of them.

    A range must hold the rows that its name says, even among timestamps in nanoseconds.
    """
    numbers = column.numbers()
    if not (np.abs(numbers) >= _EXACT_INTEGERS).any():
        return numbers
    codes, labels = column.coded
    of_label = np.empty(len(labels))
    of_label[codes] = numbers
    present = np.flatnonzero(~np.isnan(of_label)).tolist()
    exact = [_exactly(labels[code], float(of_label[code])) for code in present]
    rank_of = {value: rank for rank, value in enumerate(sorted(set(exact)))}
    of_label[present] = [rank_of[value] for value in exact]
    return of_label[codes]


def _exactly(label: str, number: float) -> Decimal:
    """Return a cell's number, with the digits that its float dropped from a long one."""
    written = meaning(label) if abs(number) >= _EXACT_INTEGERS else None
    is_same = isinstance(written, Decimal) and float(written) == number
    return Decimal(written if written is not None and is_same else number)


def _ranges(name: str, column: Column, numbers: FloatArray) -> list[Slice]:
    """Cut at the quartiles. A row at a cut is in no range, as it chose where the range ends."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    cuts = np.unique(ordered[np.arange(1, _RANGES) * len(ordered) // _RANGES]).tolist()
    written = [column.label(int((numbers == cut).argmax())) for cut in cuts]
    between = [f"{low} < {name} < {high}" for low, high in pairwise(written)]
    names = [f"{name} < {written[0]}", *between, f"{name} > {written[-1]}"]
    ends = pairwise([-math.inf, *cuts, math.inf])
    members = [np.flatnonzero((numbers > low) & (numbers < high)) for low, high in ends]
    return list(map(Slice, names, members))
