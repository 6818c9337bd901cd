"""The examples on which the new run did better or worse."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.measure import Measure
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inference.metrics.base import Metric
from rademacher.io.two_runs import Pair
from rademacher.tasks.comparison.result import Changes, Comparison

MOST_IDS = 100_000
# Scores this close, as a share of their size, may be one score kept in single precision, summed in
# another order, or divided by a total that its metric keeps from zero by adding 1e-10.
_ROUNDING = 2.0**-23
# What rounding may leave of a zero, as a share of 1 or of a smaller range.
_RESIDUE = 1e-12


@dataclass(frozen=True)
class _Changed:
    """The first `MOST_IDS` rows that were fixed, and likewise broken."""

    fixed: IntArray
    broken: IntArray
    counts: IntArray
    """How many rows in all were fixed, were broken, and bear on the metric."""

    def __add__(self, later: "_Changed") -> "_Changed":
        fixed, broken = np.append(self.fixed, later.fixed), np.append(self.broken, later.broken)
        return _Changed(fixed[:MOST_IDS], broken[:MOST_IDS], self.counts + later.counts)


def with_changes(result: Comparison, metric: Metric, pair: Pair) -> Comparison:
    """Add what was fixed and broken, unless one example has no score of its own."""
    scores, measure, units = metric.scores, metric.scores.measure, metric.units
    has_raw_predictions = measure.label is not None and measure.holds == "scores"
    if has_raw_predictions or measure.has_only_accuracies:
        return result
    if measure.holds in ("classes", "correctness"):
        units = replace(units, better="higher")
    # The user's own function stays here, as it may not be possible to send it to a cluster.
    statistic = partial(_count, replace(measure, function=None), units, pair.new, pair.old)
    found = scores.sum_blocks(statistic, columns=2, reads=2)
    fixed, broken, counted = found.counts.tolist()
    return replace(
        result,
        fixed=fixed,
        broken=broken,
        changes=Changes(_ids(scores, found.fixed), _ids(scores, found.broken)),
        _among=f"{counted:,} {_counted_words(measure, metric.design.unit)}",
        _has_ids=scores.ids is not None,
    )


def _ids(scores: Scores, rows: IntArray) -> tuple[str, ...]:
    """Name rows by their ids, or else by their numbers from 0."""
    if scores.ids is None:
        return tuple(map(str, rows.tolist()))
    return tuple(str(scores.ids[row]).replace("\0", "/") for row in rows.tolist())


def _counted_words(measure: Measure, unit: str) -> str:
    """Name the rows that bear on the metric, in the plural."""
    if measure.proxy is not None:
        return f"{unit}s that people scored"
    kind = {"recall": "positive", "specificity": "negative"}.get(measure.metric)
    if kind is None:
        return f"{unit}s"
    return f"{unit}s with a {kind}" if measure.cluster else f"{kind} {unit}s"


def _count(measure: Measure, units: Units, new: int, old: int, block: Block) -> _Changed:
    counted = np.ones(len(block), dtype=bool)
    if "human" in block.companions:
        counted = ~np.isnan(block.column(new, "human")) & ~np.isnan(block.column(old, "human"))
    elif measure.metric in ("recall", "specificity"):
        positives = block.column(new, "label")
        counted = positives > 0 if measure.metric == "recall" else positives < 1
    fixed = block.start + np.flatnonzero(counted & _beats(measure, units, block, new, old))
    broken = block.start + np.flatnonzero(counted & _beats(measure, units, block, old, new))
    counts = np.array([len(fixed), len(broken), counted.sum()])
    return _Changed(fixed[:MOST_IDS], broken[:MOST_IDS], counts)


def _beats(measure: Measure, units: Units, block: Block, one: int, rival: int) -> BoolArray:
    """Mark the rows on which one run is better than its rival, whatever a gap hides."""
    own = _row_scores(measure, block, one, block.column(one))
    other = _row_scores(measure, block, rival, block.best_case[:, rival].astype(np.float64))
    if "per" in block.companions:
        below, other_below = block.column(one, "per"), block.column(rival, "per")
        # Cross-multiplying compares the rates even where one denominator is zero.
        differ = below != other_below
        own, other = own * np.where(differ, other_below, 1), other * np.where(differ, below, 1)
    return is_better(own, other, units)


def is_better(own: FloatArray, other: FloatArray, units: Units) -> BoolArray:
    """Mark the scores in `own` that beat those in `other` by more than rounding could explain."""
    is_tie = np.isclose(own, other, rtol=_ROUNDING, atol=_RESIDUE * min(units.span, 1.0))
    return (units.sign * own > units.sign * other) & ~is_tie


def _row_scores(measure: Measure, block: Block, column: int, values: FloatArray) -> FloatArray:
    """Return what each row adds to a run's metric, given that run's `values`."""
    if "human" in block.companions:
        return block.column(column, "human")
    if measure.holds == "classes":
        return np.asarray(values == block.column(column, "label"), dtype=np.float64)
    if "true_positive" in block.companions and measure.metric in ("recall", "specificity"):
        hits = block.column(column, "true_positive")
        return hits if measure.metric == "recall" else values - hits
    return values
