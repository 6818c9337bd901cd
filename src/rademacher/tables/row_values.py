"""The values that a command bounds, one for each row, for the check of independence to test."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.scores import Scores
from rademacher.tables.column import Column

ROUNDING = 1e-9
"""Relative differences this small are rounding errors, which must not pass for clusters."""


def of_scores(scores: Scores, pair: Sequence[str] | None) -> FloatArray:
    """Return what each row adds to the estimate: the winner's score, or the paired difference."""
    values, beside, measure = scores.values, scores.companions, scores.measure
    if measure.label is not None and measure.holds in ("scores", "classes"):
        values, truth = np.asarray(values), np.asarray(beside["label"])
        values = values == truth if measure.holds == "classes" else _correct(values, truth[:, 0])
        return _best_or_gain(values, scores.names, pair)
    sign = 1 if scores.better == "higher" else -1
    if (weights := beside.get("per", beside.get("size"))) is None:
        return _best_or_gain(values, scores.names, pair, sign)
    weights = np.asarray(weights)
    totals = np.asarray(values) * (1 if "per" in beside else weights)
    ratios = totals.sum(axis=0) / np.maximum(weights.sum(axis=0), np.finfo(float).tiny)
    # Each column is its ratio's linear approximation, whose mean is the ratio.
    terms = ratios + (totals - ratios * weights) / (weights.mean() or 1.0)
    return _best_or_gain(terms, scores.names, pair, sign)


def scored_rows(scores: Scores, pair: Sequence[str] | None) -> IntArray:
    """Return the rows in which the winner, or both of a pair, have no gap."""
    best = int(np.argmax(scores.values.sum(axis=0) * (1 if scores.better == "higher" else -1)))
    columns = [best] if pair is None else list(map(scores.names.index, pair))
    return np.flatnonzero((scores.values == scores.best_case)[:, columns].all(axis=1))


def _best_or_gain(
    values: Any, names: Sequence[str] = (), pair: Sequence[str] | None = None, sign: int = 1
) -> FloatArray:
    def column(k: int) -> FloatArray:
        return np.concatenate(list(matrix.map_slabs(partial(_column, k), values)))

    if pair is not None:
        old, new = (column(names.index(name)) for name in pair)
        return np.where(np.isclose(old, new, rtol=ROUNDING, atol=0), 0.0, new - old)
    return column(int(np.argmax(sign * sum(matrix.map_slabs(_sums, values)))))


def _column(k: int, _start: int, slab: Array) -> FloatArray:
    return slab[:, k].astype(np.float64)


def _sums(_start: int, slab: Array) -> Any:
    return slab.sum(axis=0, dtype=np.float64)


def _correct(numbers: Array, truth: Array) -> Array:
    """Mark where each column is right, if cut to flag as many rows as have the higher labels."""
    is_high = truth > truth.mean()
    cuts = np.quantile(numbers, 1 - is_high.mean(), axis=0)
    above, from_cut = numbers > cuts, numbers >= cuts
    # Rows that tie at the cut go to the side that leaves the count nearer.
    takes_ties = above.sum(axis=0) + from_cut.sum(axis=0) < 2 * is_high.sum()
    return np.asarray(np.where(takes_ties, from_cut, above) == is_high[:, None])


def of_numbers(numbers: Any, label: Column | None) -> FloatArray:
    """Return what stands for the values that are bounded, where a command has no `Scores`.

    That is the best column; or beside a label, whether the best cut of one column is right.
    """
    if label is None:
        return _best_or_gain(numbers)
    numbers, is_first = np.asarray(numbers), label.coded.codes == 0
    return _best_or_gain(np.hstack([_correct(numbers, is_first), _correct(numbers, ~is_first)]))
