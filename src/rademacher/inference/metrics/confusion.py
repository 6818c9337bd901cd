"""Precision, recall, specificity and F-beta: ratios of the counts in a confusion matrix."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import listing
from rademacher.core.measure import Measure
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inequalities.binomial import clopper_pearson_upper, complement
from rademacher.inference.metrics.base import Sides
from rademacher.inference.metrics.ratio_of_means import (
    Cells,
    Columns,
    RatioOfMeans,
    Terms,
    centred,
    column_of,
)

# The numerator and denominator of a row, by 2 x label + correctness: FP, TN, FN, TP.
_TERMS = {
    "precision": ((0, 1), (0, 0), (0, 0), (1, 1)),
    "recall": ((0, 0), (0, 0), (0, 1), (1, 1)),
    "specificity": ((0, 1), (1, 1), (0, 0), (0, 0)),
    "f1": ((0, 1), (0, 0), (0, 1), (2, 2)),
    "f2": ((0, 1), (0, 0), (0, 4), (5, 5)),
    "f0.5": ((0, 4), (0, 0), (0, 1), (5, 5)),
}
_BINOMIAL = ("precision", "recall", "specificity", "f1")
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
        self.table = np.array(_TERMS[self.name], dtype=np.float64)
        if self.name not in _WITHIN_ONE_CLASS:
            self.assumptions = (_PREVALENCE,)
        self.notes = self._notes()

    @staticmethod
    def serves(measure: Measure) -> bool:
        return measure.metric in _TERMS

    @property
    def units(self) -> Units:
        return Units((0.0, 1.0), "higher")

    @property
    def terms(self) -> Terms:
        return partial(_cluster_terms, self.table)

    @cached_property
    def corners(self) -> FloatArray:
        return self.most_rows * self._kinds_of_row(2)

    @cached_property
    def confusion(self) -> FloatArray:
        """Each candidate's counts of FP, TN, FN and TP."""
        if self.is_clustered:
            return self._sum_parts(_cluster_confusion)
        return np.array(self._counts([(k,) for k in range(len(self.scores.names))]), dtype=float)

    @cached_property
    def totals(self) -> FloatArray:
        return self.confusion @ self.table

    @property
    def _is_binomial(self) -> bool:
        return self.name in _BINOMIAL and not self.is_clustered

    @property
    def inequality(self) -> str:
        return "Clopper-Pearson" if self._is_binomial else super().inequality

    def ratio_limits(self, columns: IntArray, sides: Sides, level: float) -> FloatArray:
        """Given how many rows enter the denominator, the hits among them are binomial."""
        if not self._is_binomial:
            return super().ratio_limits(columns, sides, level)
        hits, trials = (self.confusion[columns] @ (self.table > 0)).T
        found = []
        for side in sides:
            events = hits if side == "high" else trials - hits
            upper = clopper_pearson_upper(events, trials, delta=level)
            limit, outward = (
                (upper, _ROUNDING) if side == "high" else (complement(upper), -_ROUNDING)
            )
            # F1 rises with the share of hits among hits and errors, which is the Jaccard index.
            found.append(2 * limit / (1 + limit) * (1 + outward) if self.name == "f1" else limit)
        return np.array(found)

    def summarise(self, wanted: list[Columns]) -> Iterable[Any]:
        """Independent rows are of four kinds, or eight for a pair, so they need no grid."""
        if self.is_clustered:
            return super().summarise(wanted)
        pairs = [each for each in wanted if len(each) > 1]
        counts = dict(zip(pairs, self._counts(pairs), strict=True)) if pairs else {}
        return [counts.get(each, self.confusion[each[0]].astype(np.int64)) for each in wanted]

    def cells(self, summary: Any, columns: Columns, centres: FloatArray) -> Cells:
        if self.is_clustered:
            return super().cells(summary, columns, centres)
        rows = centred(self._kinds_of_row(len(columns)), centres)[summary > 0]
        return rows, rows, summary[summary > 0]

    @property
    def most_cells(self) -> int:
        return super().most_cells if self.is_clustered else 8

    def _counts(self, wanted: Sequence[Columns]) -> IntArray:
        return self._sum_parts(partial(_count_kinds, wanted))

    def _kinds_of_row(self, candidates: int) -> FloatArray:
        """Return the terms of each label and correctness, in the order of `_count_kinds`."""
        label, *right = np.indices((2,) * (1 + candidates)).reshape(1 + candidates, -1)
        return np.hstack([self.table[2 * label + each] for each in right])

    def _notes(self) -> tuple[str, ...]:
        silent = np.flatnonzero(self.confusion[:, 0] + self.confusion[:, 3] == 0).tolist()
        if not silent:
            return ()
        note = f"No row is predicted positive by {listing([self.scores.names[k] for k in silent])}."
        if self.name == "precision":
            note += " Precision is then undefined: it is shown as 0, with the whole range."
        return (f"{note} Check the threshold, and which class is positive.",)


def _count_kinds(wanted: Sequence[Columns], part: Scores) -> IntArray:
    """Count rows by the binary number whose digits are the label and each one's correctness."""
    label, counts = part.companions["label"][:, 0].astype(np.uint8), []
    for columns in wanted:
        kinds = label
        for column in columns:
            kinds = 2 * kinds + (part.values[:, column] == 1)
        counts.append(np.bincount(kinds, minlength=2 ** (1 + len(columns))))
    return np.array(counts)


def _by_cluster(part: Scores, column: int) -> FloatArray:
    """Recover each cluster's counts of FP, TN, FN and TP from its averages."""
    size = column_of(part.companions["size"], column)
    right, positive, hits = (
        np.rint(size * column_of(means, column))
        for means in (part.values, part.companions["label"], part.companions["true_positive"])
    )
    return np.column_stack([size - positive - right + hits, right - hits, positive - hits, hits])


def _cluster_confusion(part: Scores) -> FloatArray:
    return np.array([_by_cluster(part, k).sum(axis=0) for k in range(part.values.shape[1])])


def _cluster_terms(table: FloatArray, part: Scores, column: int) -> FloatArray:
    return _by_cluster(part, column) @ table
