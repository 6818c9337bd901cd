"""Metrics as functions of the rows' weights, for the bootstrap.

A table has a row for each example. Weights have a row for each of those, and a column a draw.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.options import UNBOUNDED, Bounds
from rademacher.core.scores import Scores

Statistic = Callable[[FloatArray], FloatArray]
EVERY_NUMBER: Bounds = (-math.inf, math.inf)
MOST_WEIGHTS_AT_ONCE = 2**18
_CLASSES_AT_EACH_END = 16


class Weighted(ABC):
    """One metric of one sample, under any weights."""

    bounds: Bounds = (0.0, 1.0)
    merges_rows = True
    """Whether equal rows may become one, with the sum of their weights."""
    sees_only_the_sample = False
    """Whether every pseudo-row is an observed row."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores

    @property
    def labels(self) -> Array:
        """Each example's label, for a metric of labels."""
        return self.scores.companions["label"][:, 0]

    def table(self, column: int) -> FloatArray:
        """Return all that the metric reads of one candidate: by default, labels and predictions."""
        return fields(self.labels, self.scores.values[:, column])

    @abstractmethod
    def statistic(self, table: FloatArray) -> Statistic:
        """Return the map from these rows' weights to the metric."""

    @abstractmethod
    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        """Return the rows that might be appended to each table, as examples x answers x fields.

        The tables' rows are aligned, and so are the examples. Each candidate answers freely.
        """

    @abstractmethod
    def with_each(self, table: FloatArray, counts: FloatArray, extra: FloatArray) -> FloatArray:
        """Return the metric with each row of `extra` appended in turn, at weight 1."""

    @abstractmethod
    def cost(self, table: FloatArray) -> float:
        """Return about how many nanoseconds one draw takes."""

    def estimate(self, column: int) -> float:
        """Return the metric at equal weights."""
        table = self.table(column)
        return float(self.statistic(table)(np.ones((len(table), 1)))[0])

    def shapes(self, table: FloatArray, counts: FloatArray) -> FloatArray:
        """Return the Dirichlet parameters of rows that were seen this often."""
        return counts


class Summed(Weighted):
    """A metric that reads only some weighted sums."""

    @abstractmethod
    def terms(self, table: FloatArray) -> sparse.csc_array:
        """Return what each row adds to each sum, as sums x rows."""

    @abstractmethod
    def of_sums(self, sums: FloatArray) -> FloatArray:
        """Return the metric of each column of sums."""

    def statistic(self, table: FloatArray) -> Statistic:
        terms = self.terms(table)
        return lambda weights: self.of_sums(terms @ weights)

    def with_each(self, table: FloatArray, counts: FloatArray, extra: FloatArray) -> FloatArray:
        terms = self.terms(np.vstack([table, extra]))
        sums = terms[:, : len(table)] @ counts[:, None]
        step = max(MOST_WEIGHTS_AT_ONCE // len(sums), 1)
        starts = range(len(table), terms.shape[1], step)
        longer = (sums + terms[:, at : at + step].toarray() for at in starts)
        return np.concatenate([self.of_sums(each) for each in longer])

    def cost(self, table: FloatArray) -> float:
        return 20.0 * len(table) + 10.0 * self.terms(table).shape[0] + 50


def known_range(scores: Scores) -> Bounds | None:
    """Return the declared range; or 0 to 1, if those are the only scores."""
    if scores.bounds != UNBOUNDED:
        return scores.bounds
    is_plain = scores.measure.label is None
    return (0.0, 1.0) if is_plain and np.isin(scores.values, (0, 1)).all() else None


def fields(*columns: Array) -> FloatArray:
    """Return these columns as a table."""
    return np.column_stack(columns).astype(np.float64, copy=False)


def crossed(examples: Array | Sequence[float], answers: Array | Sequence[float]) -> FloatArray:
    """Pair each of `examples` with each of `answers`."""
    return np.stack(np.meshgrid(examples, answers, indexing="ij"), axis=-1).astype(np.float64)


def observed(tables: Sequence[FloatArray]) -> list[FloatArray]:
    """Offer the tables' own rows as pseudo-rows."""
    return [table[:, None, :] for table in tables]


def rarest_and_commonest(labels: Array) -> FloatArray:
    """Return the classes; of very many, the rarest and commonest, which move a metric most."""
    classes, counts = np.unique(labels, return_counts=True)
    return classes[both_ends(counts, _CLASSES_AT_EACH_END)].astype(np.float64)


def both_ends(values: Array, count: int) -> Array:
    """Return where the `count` least and the `count` greatest values are."""
    order = np.argsort(values, kind="stable")
    return np.union1d(order[:count], order[-count:])


def scattered(slots: Array, amounts: Array, sums: int) -> sparse.csc_array:
    """Return the terms by which row i adds `amounts[i, j]` to the sum `slots[i, j]`."""
    rows, each = slots.shape
    starts = np.arange(rows + 1) * each
    data = np.ravel(amounts).astype(np.float64), slots.ravel().astype(np.int64), starts
    return sparse.csc_array(data, shape=(sums, rows))


def share(part: FloatArray, whole: FloatArray) -> FloatArray:
    """Divide, with 0 for a share of nothing, as scikit-learn has it."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)
