"""Fitted models' predictions as Scores, for any metric and design.

The reader of tables parses names and cells, and here nothing is in doubt. So it is given neutral
names for the models and the classes, and the real ones are put back afterwards.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, IntArray, finite_array
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.measure import Needs
from rademacher.core.options import Better
from rademacher.core.scores import Scores
from rademacher.io.scores import read_scores
from rademacher.models import many_classes
from rademacher.models.fitted.answers import (
    Cut,
    ScoreScale,
    class_scores,
    classes_of,
    classify,
    numbers,
    quantities,
)
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import check_labels, check_order
from rademacher.tables.batch import Batch
from rademacher.tables.cells import spell
from rademacher.tables.classes import Classes
from rademacher.tables.column import Coded, Column, Origin
from rademacher.tables.frames import as_column
from rademacher.tables.identifiers import complete_labels, require_labels
from rademacher.tables.measures import asked_measure, needs_of
from rademacher.tables.options import ReadOptions, is_array

MetricChoice = str | Callable[..., float]
DesignOptions = Mapping[str, Any]
"""Those of strata, weights, group, cluster and largest that were given."""
ROW_OPTIONS = ("strata", "group", "cluster")
"""The options of a design that have a value for each row."""

# The best constant is a frequent class, under any weights that are not extreme.
_MOST_CONSTANTS = 16


def design_of_rows(X: Any, **options: Any) -> DesignOptions:
    """Return the design options that were given."""
    for name in ROW_OPTIONS:
        if options.get(name) is not None and not is_array(options[name]):
            raise InputError(
                f"{name} must hold one value for each row of X, not be {quote(options[name])}. "
                "Pass the column itself."
            )
        check_order(name, options.get(name), X)
    if options.get("group") is not None:
        # The reader takes groups as text, in which an empty one would pass for a label.
        column = as_column(options["group"], "group")
        require_labels(column, "group")
        options["group"] = column.labels()
    return {name: value for name, value in options.items() if value is not None}


def reader_options(
    metric: MetricChoice | None,
    design: DesignOptions,
    named: Mapping[str, str],
    reading: ReadOptions,
) -> ReadOptions:
    """Return a question in the terms of the reader of tables. `named` has columns by option."""
    columns: dict[str, Any] = {option: option for option in ROW_OPTIONS if option in design}
    if metric is not None:
        columns |= {"label": "y", "metric": many_classes.as_table_metric(metric)}
    return ReadOptions(
        id=reading.id, allow_repeats=reading.allow_repeats, **{**design, **columns, **named}
    )


def design_labels(design: DesignOptions, option: str, n: int) -> Coded | None:
    """Return each of the n rows' stratum, group or cluster, if that option was given."""
    if option not in design:
        return None
    column = as_column(design[option], option)
    if len(column) != n:
        raise InputError(
            f"{option} has {counted(len(column), 'value')}, and X has {counted(n, 'row')}. Give "
            "one value for each row."
        )
    return complete_labels(column, "stratum" if option == "strata" else option)


def units_of(design: DesignOptions, n: int) -> IntArray | None:
    """Number each row's group or cluster, if rows are related."""
    related = design_labels(design, "cluster", n) or design_labels(design, "group", n)
    return None if related is None else related.codes


def with_design(scores: Scores, design: DesignOptions) -> Scores:
    """Return plain scores, arranged by strata, groups or clusters."""
    if not design:
        return scores
    declared = {"better": scores.better, "bounds": scores.bounds}
    arranged = _read(dict(zip(scores.names, scores.values.T, strict=True)), **declared, **design)
    return replace(arranged, notes=scores.notes + arranged.notes, metric=scores.metric)


@dataclass(frozen=True, eq=False)
class Scoring:
    """One metric on some held-out targets. It asks each model for what that metric needs."""

    metric: MetricChoice
    targets: Array
    positive: object
    better: Better | None
    design: DesignOptions
    threshold: float | None = None

    def __post_init__(self) -> None:
        # Refuse what has no proof before any model is run.
        named = {name: name for name in ROW_OPTIONS if name in self.design}
        options: dict[str, Any] = self._options | named | {"positive": self.positive}
        asked_measure(ReadOptions(label="y", **options))
        if not self._takes_decisions:
            checks.unused(f"with {self.name}, which cuts no output", threshold=self.threshold)

    @property
    def _takes_decisions(self) -> bool:
        """Whether the metric can be one of predicted classes."""
        if self.name == "function":
            return True
        if many_classes.top_k(self.metric):
            return False
        is_of_scores = self._needs.truth == "two classes" and self._needs.holds != "correctness"
        return not (is_of_scores or self._takes_numbers)

    @property
    def _options(self) -> dict[str, Any]:
        metric = many_classes.as_table_metric(self.metric)
        return {"metric": metric, "better": self.better, **self.design}

    @cached_property
    def name(self) -> str:
        """The metric's name, as results spell it."""
        return many_classes.model_metric_name(self.metric)

    @property
    def _needs(self) -> Needs:
        return needs_of(many_classes.as_table_metric(self.name))

    @cached_property
    def _takes_numbers(self) -> bool:
        if self.name == "function":
            return all(isinstance(each, int | float) for each in self.targets.tolist())
        return self._needs.truth == "numbers"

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
        if isinstance(self.positive, str) and self.positive in self._labels:
            return self.positive
        spellings = tuple(map(spell, self._labels))
        given = self.positive.item() if isinstance(self.positive, np.generic) else self.positive
        return self._labels[spellings.index(Classes(spellings).positive(given, "y"))]

    @cached_property
    def _truth(self) -> Array:
        if self._takes_numbers:
            return finite_array(self.targets, "y", ndim=1).astype(np.float64)
        if self._needs.truth == "two classes":
            return (self.targets == self._positive).astype(np.int64)
        return _codes(self.targets, self._labels)

    def of_models(self, models: Mapping[str, Any], X: Any) -> tuple[Scores, dict[str, Cut]]:
        """Run each model on the rows. Return the scores, and each threshold that was applied."""
        predictors = [Predictor(model, name) for name, model in models.items()]
        classifiers = [each for each in predictors if self._asks_for_classes(each, X)]
        decided = classify(classifiers, X, self.targets, self.threshold)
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
        classes = [decided[p.name].classes if decided else self._classes(p, X) for p in predictors]
        known = [label for own in classes if own is not None for label in own.tolist()]
        labels = list(dict.fromkeys([*self._labels, *known]))
        if self._reads_every_class(len(labels)):
            return self._of_every_class(predictors, X), cuts
        if decided:
            found = {name: self._coded(name, each.labels, labels) for name, each in decided.items()}
        else:
            found = {each.name: self._class_scores(each, X) for each in predictors}
        scores = self._scores(found, labels)
        return replace(scores, notes=scores.notes + self._notes(labels), borrow=True), cuts

    def _reads_every_class(self, classes: int) -> bool:
        """Whether the metric is of all the classes' scores, and not of one against the rest."""
        is_of_many = classes > 2 and self.positive is None
        is_top_k = many_classes.top_k(self.name) is not None
        return is_top_k or (is_of_many and self.name in many_classes.OF_PROBABILITIES)

    def _of_every_class(self, predictors: Sequence[Predictor], X: Any) -> Scores:
        found = {}
        for each in predictors:
            classes = self._classes(each, X).tolist()
            truth = _codes(self.targets, classes)
            found[each.name] = many_classes.model_values(self.name, each, X, truth, len(classes))
        return self._of_row_values(found)

    def _of_row_values(self, found: dict[str, Array]) -> Scores:
        scores = with_design(many_classes.as_scores(self.name, found), self.design)
        name = many_classes.as_table_metric(self.name)
        measure = replace(scores.measure, metric=name, holds=self._needs.holds)
        return replace(scores, measure=measure, borrow=True)

    def _asks_for_classes(self, predictor: Predictor, X: Any) -> bool:
        """A function of numbers gets what predict returns, or a module's classes if y has them."""
        if not (self._takes_decisions and self._takes_numbers) or self.threshold is not None:
            return self._takes_decisions
        classes = None if predictor.is_estimator else classes_of(predictor, X, self.targets)
        if predictor.is_function and not predictor.gives_class_scores(predictor.outputs(X)):
            return False
        return classes is not None and set(self.targets.tolist()) <= set(classes.tolist())

    def of_constants(self, scores: Scores) -> Scores | None:
        """Score the best constant rivals of `scores`, unless beating them would mean nothing."""
        if scores.measure.label is None:  # The metric reads every class.
            truth = _codes(self.targets, list(dict.fromkeys(self.targets.tolist())))
            return self._of_row_values({"0": many_classes.constant_values(self.name, truth)})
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
        check_labels(predictor.name, classes, self.targets)
        return classes

    def _class_scores(self, predictor: Predictor, X: Any) -> Array:
        classes = self._classes(predictor, X).tolist()
        scale: ScoreScale = "probabilities" if self._needs.holds == "losses" else "ranks"
        place = classes.index(self._positive)
        return class_scores(predictor, X, scale, place=place, classes=len(classes))

    def _coded(self, name: str, predicted: Array, labels: list[Any]) -> Array:
        codes = _codes(predicted, labels)
        if (codes < 0).any():
            row = int(codes.argmin())
            raise InputError(
                f"{quote(name)} predicts {quote(predicted.tolist()[row])} for row {row:,} of X, "
                f"which is none of the classes: {listing(list(map(quote, labels)))}. Make it "
                "predict those; for a regressor, use the metric mae or rmse."
            )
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
            return _read(found, label=self._truth, **self._options)
        if self._needs.truth == "two classes":
            scores = _read(found, label=self._truth, **self._options)
            positive = spell(self._positive)
            others = [spell(label) for label in self._labels if label != self._positive]
            negative = others[0] if len(others) == 1 else f"not {positive}"
            names = [positive if code == "1" else negative for code in scores.measure.classes]
            measure = replace(scores.measure, classes=tuple(names), positive=positive)
        else:
            words = np.array([f"class {code}" for code in range(len(labels))])
            worded = {name: words[codes] for name, codes in found.items()}
            scores = _read(worded, label=words[self._truth], **self._options)
            real = dict(zip(words.tolist(), map(spell, labels), strict=True))
            measure = replace(
                scores.measure, classes=tuple(map(real.__getitem__, scores.measure.classes))
            )
        return replace(scores, measure=measure, borrow=True)

    def _notes(self, labels: Sequence[Any]) -> tuple[str, ...]:
        if self._needs.truth == "two classes" and len(labels) > 2:
            return (f"Every class other than {quote(self._positive)} counts as negative.",)
        absent = listing(list(map(quote, labels[len(self._labels) :])))
        if self._needs.truth == "classes" and absent:
            return (f"y never holds {absent}, so the result says nothing of such rows.",)
        return ()


def refuse_strays(metric: object, *, loss: object, bounds: object, **only_with: object) -> None:
    """Refuse the options of a loss beside a metric, and those of a metric without one."""
    if metric is None:
        checks.unused("without metric", **only_with)
    else:
        checks.unused("with metric, which says what to measure", loss=loss, bounds=bounds)


def _codes(values: Array, labels: Sequence[Any]) -> IntArray:
    places = {label: place for place, label in enumerate(labels)}
    return np.array([places.get(value, -1) for value in values.tolist()])


def _read(columns: Mapping[str, Array], **options: Any) -> Scores:
    from_table = {option: own for option, own in options.items() if isinstance(own, Column)}
    origin = next((own.origin for own in from_table.values()), Origin("X"))
    options |= {option: replace(own, name=option) for option, own in from_table.items()}
    # A model's own name could be that of another column, such as "label".
    table = Batch(
        origin, [Column(f"model {j}", values, origin) for j, values in enumerate(columns.values())]
    )
    named = ReadOptions(rows="examples", score=table.names, **options)
    scores = read_scores(table, named, is_sample=False)
    assert scores.names == table.names, "every model is a candidate"
    column_names: dict[str, Any] = {option: own.name for option, own in from_table.items()}
    measure = replace(scores.measure, **column_names)
    return replace(scores, names=list(columns), measure=measure, borrow=True)
