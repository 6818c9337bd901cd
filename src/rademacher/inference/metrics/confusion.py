"""Precision, recall, specificity and F-beta: ratios of the counts in a confusion matrix."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import listing
from rademacher.core.measure import spec_of
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inequalities.binomial import clopper_pearson_upper, complement
from rademacher.inference.metrics.base import Sides
from rademacher.inference.metrics.ratio import Cells, Columns, RatioOfMeans, centred

# Outcomes are numbered as in `MetricSpec.terms`: TP, FN, FP, TN. This is each row's outcome, by
# 2 x label + correctness.
_OUTCOME = np.array([2, 3, 1, 0])
_BINOMIAL = ("precision", "recall", "specificity", "npv", "f1")
_WITHIN_ONE_CLASS = ("recall", "specificity")
_PREVALENCE = (
    "Positives are as common in the sample's source as in use. This metric changes with their "
    "share, so a test set that was balanced or enriched is not covered."
)
_ROUNDING = 4 * np.finfo(np.float64).eps


class ConfusionRatio(RatioOfMeans):
    """A ratio of a classifier's hits and errors, on independent rows or over clusters."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self.name, self.is_clustered = scores.measure.metric, scores.measure.cluster is not None
        self.table = terms_of(self.name)
        self.units, self.terms = Units((0.0, 1.0), "higher"), partial(_cluster_terms, self.table)
        self.corners = self.most_rows * self._kinds_of_row(2)
        self._is_binomial = self.name in _BINOMIAL and not self.is_clustered
        if self._is_binomial:
            self.inequality = "Clopper-Pearson"
        if self.name not in _WITHIN_ONE_CLASS:
            self.assumptions = (_PREVALENCE,)
        self.notes = self._notes()

    @cached_property
    def confusion(self) -> FloatArray:
        """Each candidate's counts of TP, FN, FP and TN."""
        if self.is_clustered:
            return self.scores.sum_blocks(_total_outcomes, columns=1)
        counts = self._counts([(k,) for k in range(len(self.scores.names))])
        return counts[:, np.argsort(_OUTCOME)].astype(np.float64)

    @cached_property
    def totals(self) -> FloatArray:
        return self.confusion @ self.table

    def ratio_limits(self, columns: IntArray, sides: Sides, level: float) -> FloatArray:
        """Given how many rows enter the denominator, the hits among them are binomial."""
        if not self._is_binomial:
            return super().ratio_limits(columns, sides, level)
        hits, trials = (self.confusion[columns] @ (self.table > 0)).T
        found = []
        for side in sides:
            if side == "high":
                limit, outward = clopper_pearson_upper(hits, trials, delta=level), _ROUNDING
            else:
                errors = clopper_pearson_upper(trials - hits, trials, delta=level)
                limit, outward = complement(errors), -_ROUNDING
            # F1 rises with the share of hits among hits and errors, which is the Jaccard index.
            found.append(2 * limit / (1 + limit) * (1 + outward) if self.name == "f1" else limit)
        return np.array(found)

    def cells(self, wanted: list[Columns]) -> Iterator[Cells]:
        """Independent rows are of four kinds, or eight for a pair, so they need no grid."""
        if self.is_clustered or not wanted:
            yield from super().cells(wanted)
            return
        for columns, counts in zip(wanted, self._counts(wanted), strict=True):
            rows = centred(self._kinds_of_row(len(columns)), self._centres(columns))[counts > 0]
            yield rows, rows, counts[counts > 0]

    def _counts(self, wanted: Sequence[Columns]) -> IntArray:
        return self.scores.sum_blocks(partial(_count_kinds, wanted), columns=1)

    def _kinds_of_row(self, candidates: int) -> FloatArray:
        """Return the terms of each label and correctness, in the order of `_count_kinds`."""
        label, *right = np.indices((2,) * (1 + candidates)).reshape(1 + candidates, -1)
        return np.hstack([self.table[_OUTCOME[2 * label + each]] for each in right])

    def _notes(self) -> tuple[str, ...]:
        silent = np.flatnonzero(self.confusion[:, 0] + self.confusion[:, 2] == 0).tolist()
        if not silent:
            return ()
        note = f"No row is predicted positive by {listing([self.scores.names[k] for k in silent])}."
        if self.name == "precision":
            note += " Precision is then undefined: it is shown as 0, with the whole range."
        return (f"{note} Check the threshold, and which class is positive.",)


def _count_kinds(wanted: Sequence[Columns], block: Block) -> IntArray:
    """Count rows by the binary number whose digits are the label and each one's correctness."""
    label, counts = block.companions["label"][:, 0].astype(np.uint8), []
    for columns in wanted:
        kinds = label
        for column in columns:
            kinds = 2 * kinds + (block.scores_of(column) == 1)
        counts.append(np.bincount(kinds, minlength=2 ** (1 + len(columns))))
    return np.array(counts)


def terms_of(metric: str) -> FloatArray:
    """Return what each outcome (row) adds to the metric's numerator and to its denominator."""
    return np.array(spec_of(metric).terms, dtype=np.float64).T


def outcomes(block: Block, column: int) -> FloatArray:
    """Return each row's counts of TP, FN, FP and TN. A cluster's come from its averages."""
    right, positive = block.column(column), block.column(column, "label")
    size: FloatArray | float
    if "size" in block.companions:
        size, hits = block.column(column, "size"), block.column(column, "true_positive")
        right, positive, hits = (np.rint(size * means) for means in (right, positive, hits))
    else:
        size, hits = 1.0, right * positive
    return np.column_stack([hits, positive - hits, size - positive - right + hits, right - hits])


def _total_outcomes(block: Block) -> FloatArray:
    return np.array([outcomes(block, k).sum(axis=0) for k in block.candidates])


def _cluster_terms(table: FloatArray, block: Block, column: int) -> FloatArray:
    return outcomes(block, column) @ table
