"""Weighted metrics of labels and predictions, defined as scikit-learn defines them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rademacher.core.arrays import FloatArray
from rademacher.core.scores import Block
from rademacher.inference.metrics.confusion import outcomes, terms_of
from rademacher.inference.metrics.weighted import (
    Summed,
    crossed,
    fields,
    rarest_and_commonest,
    scattered,
    share,
)


class Decisions(Summed):
    """Precision, recall, specificity or F-beta. A row counts the four outcomes of a decision."""

    def table(self, column: int) -> FloatArray:
        values = self.scores.values
        return outcomes(Block(0, values, values, self.scores.companions), column)

    def terms(self, table: FloatArray) -> sparse.csc_array:
        return sparse.csc_array((table @ terms_of(self.scores.measure.metric)).T)

    def of_sums(self, sums: FloatArray) -> FloatArray:
        return share(sums[0], sums[1])

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        """Offer one positive or negative example, answered either way, or an observed cluster."""
        single = np.eye(4).reshape(2, 2, 4)
        return [np.vstack([single, np.stack([table, table], axis=1)]) for table in tables]


class Classes(Summed):
    """A metric of each class's true, predicted and correct totals. A row is two classes."""

    def terms(self, table: FloatArray) -> sparse.csc_array:
        (label, said), count = table.T, len(self.scores.measure.classes)
        ones = np.ones(len(table))
        slots = fields(label, count + said, 2 * count + label)
        return scattered(slots, fields(ones, ones, label == said), 3 * count)

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        classes = rarest_and_commonest(self.labels)
        return [crossed(classes, classes)] * len(tables)


class MacroF1(Classes):
    """The mean F1 of the classes that are true or predicted somewhere."""

    def of_sums(self, sums: FloatArray) -> FloatArray:
        true, said, right = np.split(sums, 3)
        return share(2 * right, true + said).sum(axis=0) / (true + said > 0).sum(axis=0)


class Matthews(Classes):
    """The correlation of true and predicted classes."""

    bounds = (-1.0, 1.0)

    def of_sums(self, sums: FloatArray) -> FloatArray:
        true, said, right = np.split(sums, 3)
        covariance = right.sum(axis=0) * true.sum(axis=0) - (true * said).sum(axis=0)
        # Written so that predicting one class only gives exactly 0.
        first, second = ((each * (each.sum(axis=0) - each)).sum(axis=0) for each in (true, said))
        return share(covariance, np.sqrt(first * second))


class Ranks(Summed):
    """A metric of the order of the scores. A row is a label and a rank, with 1 the highest."""

    def table(self, column: int) -> FloatArray:
        _, ranks = np.unique(-self.scores.values[:, column].astype(float), return_inverse=True)
        # Neighbouring ranks with no positive act as one. The ends stay apart, for pseudo-rows.
        apart = np.bincount(ranks, weights=self.labels) > 0
        apart[[0, -1]] = True
        merged = np.cumsum(np.append(True, apart[1:] | apart[:-1]))
        return fields(self.labels, merged[ranks])

    def terms(self, table: FloatArray) -> sparse.csc_array:
        label, rank = table.T
        count = int(rank.max()) + 1
        return scattered(fields(label * count + rank), np.ones(len(table)), 2 * count)


class AveragePrecision(Ranks):
    """The precision at each positive's score, averaged."""

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        return [crossed([0, 1], [1, table[:, 1].max()]) for table in tables]

    def of_sums(self, sums: FloatArray) -> FloatArray:
        negatives, positives = np.split(sums, 2)
        found = positives.cumsum(axis=0)
        precision = share(found, found + negatives.cumsum(axis=0))
        return share((positives * precision).sum(axis=0), found[-1])


class RocAuc(Ranks):
    """The chance that a positive outranks a negative, with ties counting half."""

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        """Go just past the extreme scores, as a tie with one would still earn half credit."""
        return [crossed([0, 1], [0, table[:, 1].max() + 1]) for table in tables]

    def of_sums(self, sums: FloatArray) -> FloatArray:
        negatives, positives = np.split(sums, 2)
        above = positives.cumsum(axis=0) - positives / 2
        return share((negatives * above).sum(axis=0), positives.sum(axis=0) * negatives.sum(axis=0))
