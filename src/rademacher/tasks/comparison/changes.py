"""The examples on which the new run did better or worse."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.measure import Measure
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inference.metrics.base import Metric

MOST_IDS = 100_000
# Scores this close, as a share of their size, may be one score kept in single precision, summed in
# another order, or divided by a total that its metric keeps from zero by adding 1e-10.
_ROUNDING = 2.0**-23
# What rounding may leave of a zero, as a share of 1 or of a smaller range.
_RESIDUE = 1e-12


@dataclass(frozen=True)
class Changed:
    """How many examples changed one way, and the rows of the first `MOST_IDS`."""

    count: int
    rows: IntArray

    def __add__(self, later: "Changed") -> "Changed":
        return Changed(self.count + later.count, np.append(self.rows, later.rows)[:MOST_IDS])

    def ids(self, scores: Scores) -> tuple[str, ...]:
        """Name the listed rows by their ids, or else by their numbers from 0."""
        if scores.ids is None:
            return tuple(map(str, self.rows.tolist()))
        return tuple(str(scores.ids[row]).replace("\0", "/") for row in self.rows.tolist())


@dataclass(frozen=True)
class ChangeCounts:
    """What changed among the `counted` rows that bear on the metric."""

    fixed: Changed
    broken: Changed
    counted: int

    def __add__(self, later: "ChangeCounts") -> "ChangeCounts":
        return ChangeCounts(
            self.fixed + later.fixed, self.broken + later.broken, self.counted + later.counted
        )


def changes_of(metric: Metric, new: int, old: int) -> ChangeCounts | None:
    """Count what was fixed and broken. None if one example has no score of its own."""
    measure = metric.scores.measure
    has_raw_predictions = measure.label is not None and measure.holds == "scores"
    if has_raw_predictions or measure.has_only_accuracies:
        return None
    units = metric.units
    if measure.holds in ("classes", "correctness"):
        units = replace(units, better="higher")
    # The user's own function stays here, as it may not be possible to send it to a cluster.
    statistic = partial(_count, replace(measure, function=None), units, new, old)
    return metric.scores.sum_blocks(statistic, columns=2, reads=2)


def counted_words(measure: Measure, unit: str) -> str:
    """Name the rows that bear on the metric, in the plural."""
    if measure.proxy is not None:
        return f"{unit}s that people scored"
    kind = {"recall": "positive", "specificity": "negative"}.get(measure.metric)
    if kind is None:
        return f"{unit}s"
    return f"{unit}s with a {kind}" if measure.cluster else f"{kind} {unit}s"


def _count(measure: Measure, units: Units, new: int, old: int, block: Block) -> ChangeCounts:
    counted = _counted(measure, block, new, old)
    fixed, broken = (
        block.start + np.flatnonzero(counted & _beats(measure, units, block, one, rival))
        for one, rival in ((new, old), (old, new))
    )
    return ChangeCounts(
        Changed(len(fixed), fixed[:MOST_IDS]),
        Changed(len(broken), broken[:MOST_IDS]),
        int(counted.sum()),
    )


def _counted(measure: Measure, block: Block, new: int, old: int) -> BoolArray:
    """Mark the rows that bear on the metric."""
    if "human" in block.companions:
        return ~np.isnan(block.column(new, "human")) & ~np.isnan(block.column(old, "human"))
    if measure.metric in ("recall", "specificity"):
        positives = block.column(new, "label")
        return positives > 0 if measure.metric == "recall" else positives < 1
    return np.ones(len(block), dtype=bool)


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
