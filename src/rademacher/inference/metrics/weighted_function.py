"""A user's own metric, `f(y_true, y_pred, sample_weight=)`, under the bootstrap's weights."""

import math
from collections.abc import Sequence

import numpy as np

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import quote
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Unmeasurable
from rademacher.inference.metrics.weighted import (
    EVERY_NUMBER,
    Statistic,
    Weighted,
    both_ends,
    crossed,
    observed,
    rarest_and_commonest,
)

# More distinct whole numbers than this are amounts, unless the predictions are among them.
_MOST_CLASSES = 32
_ROWS_AT_EACH_END = 8
_SIGNATURE = "f(y_true, y_pred, sample_weight=...)"


class OwnFunction(Weighted):
    """The function sees the user's own labels. A row is a label and a prediction."""

    bounds = EVERY_NUMBER

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        function = scores.measure.function
        assert function is not None
        self._function, self._name = function, quote(getattr(function, "__name__", "function"))
        self._names = scores.measure.classes
        self._has_whole_labels = _are_whole(self.labels)
        self._has_whole_predictions = _are_whole(scores.values)
        classes = np.unique(self.labels)
        self._predicts_classes = scores.measure.holds == "classes" or (
            self._has_whole_labels and bool(np.isin(scores.values, classes).all())
        )
        has_few = self._has_whole_labels and len(classes) <= _MOST_CLASSES
        self.sees_only_the_sample = not (self._names or self._predicts_classes or has_few)
        tables = [self.table(column) for column in range(len(scores.names))]
        self.merges_rows = all(map(self._takes_weights_as_counts, tables))
        self._refuse_ignored_weights(tables[0])

    def statistic(self, table: FloatArray) -> Statistic:
        labels, predictions = table.T
        predicted_names = self._names if self.scores.measure.holds == "classes" else ()
        y_true = _decoded(labels, self._names, self._has_whole_labels)
        y_pred = _decoded(predictions, predicted_names, self._has_whole_predictions)
        # A constant total keeps the weights' own noise out of a metric that is a sum.
        return lambda weights: np.array(
            [self._call(y_true, y_pred, each * (self.scores.n / each.sum())) for each in weights.T]
        )

    def pseudo_rows(self, tables: Sequence[FloatArray]) -> list[FloatArray]:
        if self.sees_only_the_sample:
            errors = [table[:, 1] - table[:, 0] for table in tables]
            keys = [tables[0][:, 0], *errors, np.abs(errors[0]) - np.abs(errors[-1])]
            extreme = np.unique(np.concatenate([both_ends(k, _ROWS_AT_EACH_END) for k in keys]))
            return observed([table[extreme] for table in tables])
        classes = rarest_and_commonest(self.labels)
        if self._predicts_classes:
            return [crossed(classes, classes)] * len(tables)
        return [crossed(classes, [table[:, 1].min(), table[:, 1].max()]) for table in tables]

    def with_each(self, table: FloatArray, counts: FloatArray, extra: FloatArray) -> FloatArray:
        return np.array([self._at(np.vstack([table, row]), np.append(counts, 1)) for row in extra])

    def cost(self, table: FloatArray) -> float:
        """Assume one of scikit-learn's functions, which spend a millisecond on their checks."""
        return 1e6 + 100.0 * len(table)

    def _at(self, table: FloatArray, weights: Array) -> float:
        return float(self.statistic(table)(weights[:, None])[0])

    def _takes_weights_as_counts(self, table: FloatArray) -> bool:
        whole = self._at(table, np.ones(len(table)))
        return math.isclose(whole, self._at(*np.unique(table, axis=0, return_counts=True)))

    def _refuse_ignored_weights(self, table: FloatArray) -> None:
        """Refuse a function that one more row can move, whatever that row's weight.

        Rows are added one at a time: together their effects could cancel. The results are compared
        at one length, on which an honest function may depend.
        """
        ones, unweighted = np.ones(len(table)), []
        for row in self.pseudo_rows([table])[0].reshape(-1, 2):
            longer = np.vstack([table, row])
            light, heavy = (self._at(longer, np.append(ones, each)) for each in (1e-9, len(table)))
            if light != heavy:
                return
            unweighted.append(light)
        if not math.isclose(min(unweighted), max(unweighted)):
            raise Unmeasurable(
                f"The metric {self._name} ignores sample_weight, which the bootstrap works by",
                "Make it count each row as often as its weight says",
            )

    def _call(self, y_true: Array, y_pred: Array, weights: FloatArray) -> float:
        try:
            # Copies, as the function may change what it is given.
            value = self._function(y_true.copy(), y_pred.copy(), sample_weight=weights)
        except Exception as error:
            raise Unmeasurable(
                f"The metric {self._name} raised {type(error).__name__}: {str(error).rstrip('.')}",
                f"It must work as {_SIGNATURE} on arrays; fix other arguments with "
                "functools.partial",
            ) from error
        number = np.asarray(value)
        if number.size != 1 or number.dtype.kind not in "biuf" or not np.isfinite(number).all():
            raise Unmeasurable(
                f"The metric {self._name} returned {quote(value)}",
                "Make it return one finite number for any positive weights",
            )
        return float(number.item())


def _are_whole(values: Array) -> bool:
    return bool(((values % 1 == 0) & (np.abs(values) < 2**53)).all())


def _decoded(values: FloatArray, names: Sequence[str], are_whole: bool) -> Array:
    if names:
        return np.array(names)[values.astype(np.int64)]
    return values.astype(np.int64) if are_whole else values
