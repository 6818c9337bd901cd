"""Fitted models' predictions as Scores, for any metric and design.

The reader of tables parses names and cells, and here nothing is in doubt. So it is given neutral
names for the models and the classes, and the real ones are put back afterwards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.measure import METRICS
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Scores
from rademacher.models.fitted.answers import (
    Cut,
    ScoreScale,
    class_scores,
    classes_of,
    classify,
    numbers,
    quantities,
    scores_of_all_classes,
)
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import class_numbers, places_among
from rademacher.models.question import ROW_OPTIONS, ModelQuestion, read_columns
from rademacher.tables.cells import spell
from rademacher.tables.classes import Classes
from rademacher.tables.measures import asked_measure, declared_by_metric
from rademacher.tables.options import ReadOptions
from rademacher.tables.predictions import log_loss

# The best constant is a frequent class, under any weights that are not extreme.
_MOST_CONSTANTS = 16


class Scoring:
    """One metric on some held-out targets. It asks each model for what that metric needs."""

    def __init__(self, question: ModelQuestion, targets: Array) -> None:
        self.question, self.targets = question, targets
        self.name, self._needs = question.metric_name, question.needs
        self._options = {
            "metric": question.table_metric,
            "better": question.better,
            **question.design,
        }
        # Refuse what has no proof, or goes against the metric's direction, before any model is run.
        named = {name: name for name in ROW_OPTIONS if name in question.design}
        options: dict[str, Any] = self._options | named | {"positive": question.positive}
        asked = ReadOptions(label="y", **options)
        asked_measure(asked)
        declared_by_metric(asked)

        if self.name == "function":
            self._takes_numbers = all(isinstance(each, int | float) for each in targets.tolist())
            self._takes_decisions = True
        else:
            self._takes_numbers = self._needs.truth == "numbers"
            is_of_scores = self._needs.truth == "two classes" and self._needs.holds != "correctness"
            self._takes_decisions = not (question.top_k or is_of_scores or self._takes_numbers)
        if not self._takes_decisions:
            checks.unused(f"with {self.name}, which cuts no output", threshold=question.threshold)

    @cached_property
    def _labels(self) -> list[Any]:
        """The classes that occur, in order of first appearance."""
        labels = list(dict.fromkeys(self.targets.tolist()))
        if len(labels) < 2 and self._needs.truth != "any labels":
            raise InputError(
                f"y holds only one class, {quote(labels[0])}, and {self.name} needs two. Give "
                "rows of both, or use the metric accuracy."
            )
        return labels

    @cached_property
    def _positive(self) -> Any:
        """The positive class itself, which the command line can only spell."""
        given = self.question.positive
        if isinstance(given, str) and given in self._labels:
            return given
        spellings = tuple(map(spell, self._labels))
        given = given.item() if isinstance(given, np.generic) else given
        return self._labels[spellings.index(Classes(spellings).positive(given, "y"))]

    @cached_property
    def _truth(self) -> Array:
        if self._takes_numbers:
            return finite_array(self.targets, "y", ndim=1).astype(np.float64)
        if self._needs.truth == "two classes":
            return (self.targets == self._positive).astype(np.int64)
        return places_among(self.targets, self._labels)

    def of_models(self, models: Mapping[str, Any], X: Any) -> tuple[Scores, dict[str, Cut]]:
        """Run each model on the rows. Return the scores, and each threshold that was applied."""
        predictors = [Predictor(model, name) for name, model in models.items()]
        classifiers = [each for each in predictors if self._asks_for_classes(each, X)]
        decided = classify(classifiers, X, self.targets, self.question.threshold)
        cuts = {name: each.cut for name, each in decided.items() if each.cut}
        if self._takes_numbers:
            ask = numbers if self.name == "function" else quantities
            found = {
                each.name: decided[each.name].labels.astype(np.float64)
                if each.name in decided
                else ask(each, X)
                for each in predictors
            }
            return self._scores(found, ()), cuts
        classes = [
            each.labels if each.classes is None else each.classes for each in decided.values()
        ]
        classes = classes or [self._classes(each, X) for each in predictors]
        known = [label for own in classes for label in own.tolist()]
        labels = list(dict.fromkeys([*self._labels, *known]))
        is_of_many = len(labels) > 2 and self.question.positive is None
        if self.question.top_k or (is_of_many and self.name in ("brier", "log-loss")):
            found = {each.name: self._of_every_class(each, X) for each in predictors}
            return self._of_row_values(found), cuts
        if decided:
            found = {name: self._coded(name, each.labels, labels) for name, each in decided.items()}
        else:
            found = {each.name: self._of_positive_class(each, X) for each in predictors}
        scores = self._scores(found, labels)
        return replace(scores, notes=scores.notes + self._notes(labels), borrow=True), cuts

    def _asks_for_classes(self, predictor: Predictor, X: Any) -> bool:
        """A function of numbers gets what predict returns, or a module's classes if y has them."""
        if (
            not (self._takes_decisions and self._takes_numbers)
            or self.question.threshold is not None
        ):
            return self._takes_decisions
        classes = None if predictor.is_estimator else classes_of(predictor, X, self.targets)
        if predictor.is_function and not predictor.gives_class_scores(predictor.outputs(X)):
            return False
        return classes is not None and set(self.targets.tolist()) <= set(classes.tolist())

    def of_constants(self, scores: Scores) -> Scores | None:
        """Score the best constant rivals of `scores`, unless beating them would mean nothing."""
        if scores.measure.label is None:  # The metric reads every class.
            truth = places_among(self.targets, list(dict.fromkeys(self.targets.tolist())))
            # The best constant gives the k commonest classes, or each class its share.
            shares, k = np.bincount(truth) / len(truth), self.question.top_k
            if k is None:
                values = _row_losses(self.name, shares[truth], shares @ shares)
            else:
                values = np.isin(truth, np.argsort(-shares)[:k]).astype(np.float64)
            return self._of_row_values({"0": values})
        if self.name in ("function", "recall", "specificity"):
            return None
        constants: Sequence[float] = [self._truth.mean(), float(np.median(self._truth))]
        if self._needs.holds in ("correctness", "classes"):
            constants = np.argsort(-np.bincount(self._truth))[:_MOST_CONSTANTS].tolist()
        found = {str(j): np.full(len(self.targets), each) for j, each in enumerate(constants)}
        return self._scores(found, () if self._takes_numbers else self._labels)

    def _classes(self, predictor: Predictor, X: Any) -> Array:
        """Return the classes that a model's scores are for."""
        if (classes := classes_of(predictor, X, self.targets)) is None:
            raise InputError(
                f"{quote(predictor.name)} has no classes_, so none of its scores is known to be "
                f"for a given class. The metric {self.name} takes a fitted classifier."
            )
        class_numbers(predictor.name, classes, self.targets)
        return classes

    def _of_positive_class(self, predictor: Predictor, X: Any) -> Array:
        classes = self._classes(predictor, X).tolist()
        scale: ScoreScale = "probabilities" if self._needs.holds == "losses" else "ranks"
        place = classes.index(self._positive)
        return class_scores(predictor, X, scale, place=place, classes=len(classes))

    def _of_every_class(self, predictor: Predictor, X: Any) -> FloatArray:
        """Score each row by top-k accuracy, or by the Brier score or log loss of many classes."""
        classes, k = self._classes(predictor, X).tolist(), self.question.top_k
        if k is not None and len(classes) <= max(k, 2):
            raise InputError(
                f"{self.name} needs more than {max(k, 2):,} classes, and {quote(predictor.name)} "
                f"has {len(classes):,}. Use the metric accuracy."
            )
        table = scores_of_all_classes(predictor, X, "ranks" if k else "probabilities", len(classes))
        own = table[np.arange(len(table)), places_among(self.targets, classes)]
        if k is not None:
            # A class that ties with the true one counts as ahead of it.
            return ((table >= own[:, None]).sum(axis=1) <= k).astype(np.float64)
        return _row_losses(self.name, own, (table**2).sum(axis=1))

    def _of_row_values(self, values: dict[str, FloatArray]) -> Scores:
        """Return a metric of every class. It is a mean over rows, so bounds on means serve it."""
        metric, table, names = self.name, np.column_stack(list(values.values())), list(values)
        if self.question.top_k:
            metric, scores = "accuracy", Scores(table, names, metric=f"{metric} accuracy")
        else:
            bounds, words = UNBOUNDED, METRICS[metric].words
            if metric == "brier":
                bounds, words = (0.0, 2.0), f"{words} (0 to 2)"
            scores = Scores(table, names, bounds=bounds, better="lower", metric=words)
        scores = self.question.arranged(scores)
        measure = replace(scores.measure, metric=metric, holds=self._needs.holds)
        return replace(scores, measure=measure, borrow=True)

    def _coded(self, name: str, predicted: Array, labels: list[Any]) -> Array:
        codes = places_among(predicted, labels)
        if self._needs.truth == "two classes":
            return (codes == labels.index(self._positive)).astype(np.int64)
        present = len(self._labels)
        if self._needs.holds == "correctness" and present > 1:
            # A class that y lacks is as wrong as any other.
            return np.where(codes < present, codes, (self._truth + 1) % present)
        if codes.min() >= present:
            raise InputError(
                f"{quote(name)} predicts only classes that y never holds, so it is always wrong. "
                "Give rows of every class."
            )
        return codes

    def _scores(self, found: Mapping[str, Array], labels: Sequence[Any]) -> Scores:
        """Read numbers, or places among `labels`, or whether each row is of the positive class."""
        if self._takes_numbers:
            return read_columns(found, label=self._truth, **self._options)
        if self._needs.truth == "two classes":
            scores = read_columns(found, label=self._truth, **self._options)
            positive = spell(self._positive)
            others = [spell(label) for label in self._labels if label != self._positive]
            negative = others[0] if len(others) == 1 else f"not {positive}"
            names = [positive if code == "1" else negative for code in scores.measure.classes]
            measure = replace(scores.measure, classes=tuple(names), positive=positive)
        else:
            words = np.array([f"class {code}" for code in range(len(labels))])
            worded = {name: words[codes] for name, codes in found.items()}
            scores = read_columns(worded, label=words[self._truth], **self._options)
            real = dict(zip(words.tolist(), map(spell, labels), strict=True))
            names = [real[word] for word in scores.measure.classes]
            measure = replace(scores.measure, classes=tuple(names))
        return replace(scores, measure=measure, borrow=True)

    def _notes(self, labels: Sequence[Any]) -> tuple[str, ...]:
        if self._needs.truth == "two classes" and len(labels) > 2:
            return (f"Every class other than {quote(self._positive)} counts as negative.",)
        absent = listing(list(map(quote, labels[len(self._labels) :])))
        if self._needs.truth == "classes" and absent:
            return (f"y never holds {absent}, so the result says nothing of such rows.",)
        return ()


def _row_losses(metric: str, own: FloatArray, sum_of_squares: Array) -> FloatArray:
    """Return each row's loss, from the probability of its own class."""
    if metric == "log-loss":
        return log_loss(own)
    # Rounding in the probabilities can carry the score just outside its range.
    return np.clip(sum_of_squares - 2 * own + 1, 0.0, 2.0)
