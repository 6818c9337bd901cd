"""A model's outputs, read as classes, as numbers, or as scores for one class.

How they are read never depends on their values, as that would be a choice made on the sample. The
values are inspected only to refuse a reading that the model may not mean. Each reading also checks
that a row's answer does not depend on its batch.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.models.fitted.ask import SCORE_METHODS, Predictor, Response, is_softmax
from rademacher.models.fitted.rows import class_numbers, count_rows, rows_at_hand, take_rows
from rademacher.models.fitted.walk import settings_of
from rademacher.models.guards.batches import require_row_wise
from rademacher.models.networks.network import decide

ScoreScale = Literal["ranks", "logits", "probabilities"]
_GAPS = ("None", "nan", "<NA>", "NaT")


@dataclass(frozen=True, eq=False)
class Cut:
    """The second of two `classes` wins where the last of `columns` outputs exceeds `threshold`."""

    threshold: float
    classes: Array
    columns: int = 1

    def labels(self, scores: FloatArray) -> Array:
        """Return each row's class."""
        return self.classes[(scores[:, -1] > self.threshold).astype(np.int64)]

    def describe(self, name: str) -> str:
        """State the rule, and what it assumes."""
        low, high = map(quote, self.classes.tolist())
        output = "output" if self.columns == 1 else "second output"
        return (
            f"{quote(name)} predicts {high} where its {output} is above {self.threshold:.15g}, "
            f"and otherwise {low}. That threshold was chosen without these rows."
        )


@dataclass(frozen=True, eq=False)
class Classified:
    """Each row's predicted class, all the model's classes if it has a list, and any cut."""

    labels: Array
    classes: Array | None
    cut: Cut | None = None


def classify(
    predictors: Sequence[Predictor], X: Any, targets: Array, threshold: float | None
) -> dict[str, Classified]:
    """Run classifiers, and refuse a target that is none of their classes, or an idle threshold."""
    may_have_gaps = predictors and targets.dtype.kind not in "biuU"
    for row, label in enumerate(targets.tolist() if may_have_gaps else ()):
        if not isinstance(label, str) and str(label) in _GAPS:
            raise InputError(f"y[{row}] is {label}, which is no class. Remove rows with no label.")
    found = {each.name: _classify(each, X, targets, threshold) for each in predictors}
    if threshold is not None and not any(each.cut for each in found.values()):
        raise InputError(
            f"{as_given('threshold')} is for a model whose output is one probability or score, and "
            "none here is. Leave it out. To move a scikit-learn classifier's own cut, wrap it in a "
            "FixedThresholdClassifier."
        )
    for predictor in predictors:
        require_row_wise(predictor, X)
        if (classes := found[predictor.name].classes) is not None:
            class_numbers(predictor.name, classes, targets)
    return found


def _classify(predictor: Predictor, X: Any, targets: Array, threshold: float | None) -> Classified:
    given, name, classes = predictor.outputs(X), predictor.name, predictor.classes
    if predictor.gives_class_scores(given):
        classes = np.arange(given.shape[1]) if classes is None else classes
        if threshold is None or not _can_be_cut(given):
            return Classified(classes[decide(given)], classes)
    elif predictor.is_module:
        if len(set(targets.tolist())) > 2:
            raise InputError(
                f"{quote(name)} has one output, and y has more than two values. {_for_regressors()}"
            )
        if threshold is None:
            require_logits(predictor.model, name, given)
            threshold = 0.0
    elif threshold is None or (classes is not None and not _strays(given, classes)):
        labels = predictor.flat(given)
        _require_labels(name, labels, targets, classes)
        return Classified(labels, classes)
    scores = predictor.table(given)
    classes = network_classes(1, targets) if classes is None else classes
    if len(classes) != 2 or not _can_be_cut(scores):
        raise InputError(
            f"{as_given('threshold')} needs two classes, and cuts one output or the second of two "
            f"probabilities. {quote(name)} has {len(classes):,} classes and "
            f"{counted(scores.shape[1], 'output')}."
        )
    cut = Cut(threshold, classes, scores.shape[1])
    return Classified(cut.labels(scores), classes, cut)


def predicted_labels(model: Any, X: Any, cut: Cut | None) -> Array:
    """Classify more rows, by a rule that `classify` has checked."""
    predictor = Predictor(model)
    given = predictor.outputs(X)
    if cut is not None and given[0:1].size == cut.columns:
        return cut.labels(predictor.table(given))
    is_scores = predictor.is_module or predictor.gives_class_scores(given)
    return decide(given) if is_scores else predictor.flat(given)


def numbers(predictor: Predictor, X: Any) -> FloatArray:
    """Return one predicted number for each row."""
    predicted = predictor.flat(predictor.outputs(X))
    require_row_wise(predictor, X)
    return predictor.table(predicted)[:, 0]


def quantities(predictor: Predictor, X: Any) -> FloatArray:
    """Return a regressor's predictions, and refuse a classifier."""
    if predictor.classes is not None:
        raise InputError(
            f"{quote(predictor.name)} is a classifier, and this loss or metric is for regressors. "
            "Use one of classes, such as accuracy, or of probabilities, such as brier."
        )
    return numbers(predictor, X)


def classes_of(predictor: Predictor, X: Any, targets: Array) -> Array | None:
    """Return a classifier's classes, in the order of its outputs. Refuse an unfitted model."""
    if predictor.classes is not None:
        return predictor.classes
    width = _count_outputs(predictor, X)
    return None if predictor.is_estimator else network_classes(width, targets)


def _count_outputs(predictor: Predictor, X: Any) -> int:
    X = rows_at_hand(X)
    return predictor.outputs(take_rows(X, np.arange(min(count_rows(X), 2))))[:1].size


def class_scores(
    predictor: Predictor, X: Any, scale: ScoreScale, *, place: int, classes: int
) -> FloatArray:
    """Return a number for each row that is higher where the class at `place` is likelier."""
    method = _score_method(predictor, X, scale, classes)
    given = predictor.outputs(X, method)
    # With two outputs, the difference of probabilities ranks the rows as that of logits does.
    if method == "predict" and (scale == "logits" or classes > 2) and is_softmax(given):
        raise InputError(
            f"The outputs of {quote(predictor.name)} are probabilities, and this needs logits. "
            "Leave out its last softmax, as model[:-1] does."
        )
    score = partial(_class_score, predictor, method, place, classes)
    scores = score(given)
    if scale == "probabilities" and (outside := (scores < 0) | (scores > 1)).any():
        row = int(outside.argmax())
        raise InputError(
            f"predict_proba of {quote(predictor.name)} gives {scores[row]:g} for row {row:,} of X, "
            "which is no probability. Mend the model, or use auc, which takes any scores."
        )
    # The very numbers that are used must not depend on the batch, whatever predict does.
    require_row_wise(
        predictor, X, lambda rows: Response.of_numbers(score(predictor.outputs(rows, method)))
    )
    return scores


def scores_of_all_classes(
    predictor: Predictor, X: Any, scale: ScoreScale, classes: int
) -> FloatArray:
    """Return a score or a probability for each row and class."""
    # Logits and probabilities put a row's classes in the same order.
    takes_outputs = scale == "ranks" and predictor.is_function
    method = "predict" if takes_outputs else _score_method(predictor, X, scale, classes)

    def respond(rows: Any) -> Response:
        return Response.of_numbers(predictor.table(predictor.outputs(rows, method)))

    table = respond(X).scores
    if table.shape[1] != classes or (scale == "probabilities" and not is_softmax(table)):
        kind = "probabilities that add up to 1" if scale == "probabilities" else "scores"
        raise InputError(
            f"{method} of {quote(predictor.name)} must give each row {classes:,} {kind}, one for "
            "each class. Mend the model, or use the metric accuracy."
        )
    require_row_wise(predictor, X, respond)
    return table


def _score_method(predictor: Predictor, X: Any, scale: ScoreScale, classes: int) -> str:
    """Choose by the model's type alone. A module's scores are its predictions."""
    name = quote(predictor.name)
    if scale == "probabilities":
        if not predictor.offers("predict_proba"):
            way_out = "Fit it inside a CalibratedClassifierCV"
            if predictor.is_module:
                last = "sigmoid()" if _count_outputs(predictor, X) == 1 else "softmax(1)"
                way_out = (
                    f"Pass a function that gives them, as lambda rows: model.eval()(rows).{last} "
                    f"does from logits (leave out {last} if the module ends with it)"
                )
            raise InputError(
                f"{name} has no predict_proba, and this metric needs probabilities. {way_out}, "
                "or use the metric auc, which takes any scores."
            )
        return "predict_proba"
    if predictor.is_module or (predictor.is_function and classes == 2):
        return "predict"
    # With two classes, probabilities round to ties where margins do not. With more, only
    # probabilities weigh one class against all the others.
    preferred = SCORE_METHODS if classes == 2 else SCORE_METHODS[::-1]
    method = next(filter(predictor.offers, preferred), None)
    if method is None:
        raise InputError(
            f"{name} has neither decision_function nor predict_proba, and this metric needs "
            "scores. Use a metric of predicted classes, such as f1."
        )
    # Three classes make three pairs, so the shape of the scores cannot tell.
    settings = settings_of(getattr(predictor.model, "best_estimator_", predictor.model))
    shapes = (value for setting, value in settings if setting == "decision_function_shape")
    if method == "decision_function" and classes > 2 and "ovo" in shapes:
        raise InputError(
            f'{name} scores pairs of classes. Set its decision_function_shape to "ovr", which '
            "gives one score for each class."
        )
    return method


def _class_score(
    predictor: Predictor, method: str, place: int, classes: int, given: Array
) -> FloatArray:
    table, has_margins = predictor.table(given), method != "predict_proba" and classes == 2
    if has_margins and table.shape[1] == 1:
        return table[:, 0] if place == 1 else -table[:, 0]
    if given.shape[1:] != (classes,):
        raise InputError(
            f"{method} of {quote(predictor.name)} has the shape {given.shape}. It must have one "
            f"column for each of its {classes} classes."
        )
    if has_margins:
        return table[:, place] - table[:, 1 - place]
    if method == "predict":
        # Logits are defined only up to a shift of each row.
        return table[:, place] - np.logaddexp.reduce(np.delete(table, place, axis=1), axis=1)
    return table[:, place]


def _can_be_cut(scores: FloatArray) -> bool:
    return scores.shape[1] == 1 or (scores.shape[1] == 2 and is_softmax(scores))


def network_classes(width: int, targets: Array) -> Array:
    """Return 0, 1 and so on for `width` outputs. One output may also stand for -1 and 1."""
    if width == 1 and -1 in targets.tolist():
        return np.array([-1, 1])
    return np.arange(max(width, 2))


def _strays(predicted: Array, labels: Any) -> list[Any]:
    """Return the predictions that are none of the labels."""
    known, given = set(np.asarray(labels).tolist()), predicted.ravel().tolist()
    if predicted.dtype != object:  # Objects may not be hashable.
        given = list(dict.fromkeys(given))
    return [each for each in given if not isinstance(each, Hashable) or each not in known]


def _require_labels(name: str, predicted: Array, targets: Array, classes: Any) -> None:
    """Refuse predictions that are no labels, and so would all count as errors.

    A model that lists no classes may know one that a sample of many classes lacks. One that codes
    them otherwise than y is told from that by being right less often than a guess.
    """
    known = targets if classes is None else classes
    labels, strays = Counter(known.tolist()), _strays(predicted, known)
    kinds = set(map(_kind_of_label, labels)) - {float}
    unlike = [stray for stray in strays if _kind_of_label(stray) not in kinds]
    if classes is None and len(labels) != 2 and not unlike:
        by_guessing = min(max(labels.values()), len(targets) / 2)
        # Labels that are off by one leave exactly one stray. Several beside known labels, or any
        # beside a y of one class, may only be classes that the sample lacks.
        may_be_absent_classes = len(labels) == 1 or 1 < len(set(strays)) < len(
            set(predicted.tolist())
        )
        if may_be_absent_classes or np.count_nonzero(predicted == targets) >= by_guessing:
            return
    if strays:
        stray, way_out = (unlike or strays)[0], "Make it predict those, or encode y as it does."
        if isinstance(stray, Real) and len(labels) <= 2:
            way_out = (
                "If it is a probability or a score, say where to cut it, as with "
                f"{option('threshold', 0.5)}, chosen without these rows."
            )
        raise InputError(
            f"{quote(name)} predicts {quote(stray)}, which is none of the classes: "
            f"{listing(list(map(quote, labels)))}. {way_out} {_for_regressors()}"
        )


def _kind_of_label(label: Any) -> type:
    """Return its type, but int for any whole number and float for any other."""
    if isinstance(label, Real):
        return int if float(label).is_integer() else float
    return type(label)


def _for_regressors() -> str:
    return (
        f"A regressor needs {option('bounds', like='LOW HIGH')} for its loss, or a metric of "
        "numbers, such as mae or rmse."
    )


def require_logits(module: Any, name: str, outputs: FloatArray) -> None:
    """Refuse to cut one output at 0 if it could be a probability. The classes 0 and 1 pass."""
    low, high = outputs.min(), outputs.max()
    # Outputs alone cannot tell a log-probability from the logit of a rare class.
    is_logarithm = high <= 0 and any(
        type(part).__name__ == "LogSigmoid" for part in module.modules()
    )
    if is_logarithm or (0 <= low <= high <= 1 and not np.isin(outputs, (0, 1)).all()):
        raise InputError(
            f"The output of {quote(name)} runs from {low:.3g} to {high:.3g}, so it may be a "
            "probability or its logarithm. Say where to cut it, without regard to these rows: "
            f"{option('threshold', 0.5)} for a probability, or {option('threshold', 0)} for a "
            "logit."
        )
