"""What a metric asks of a model: its decisions, or its score for one class."""

from functools import partial
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, counted, quote
from rademacher.models.fitted.decisions import are_probabilities, is_bare_network, network_classes
from rademacher.models.fitted.predictions import predict
from rademacher.models.fitted.responses import Response
from rademacher.models.fitted.rows import count_rows, take_rows
from rademacher.models.guards.batches import require_row_wise
from rademacher.models.networks.certify import outputs

_SCORE_METHODS = ("decision_function", "predict_proba")


def classes_of(name: str, model: Any, X: Any, targets: Array) -> list[Any] | None:
    """Return a classifier's classes, in the order of its outputs. Refuse an unfitted model."""
    if is_bare_network(model):
        width = outputs(model, take_rows(X, np.arange(1))).shape[1]
        return list(network_classes(width, targets).tolist())
    if not isinstance(model, type) and hasattr(model, "classes_"):
        return list(np.asarray(model.classes_).tolist())
    predict(name, model, X, count_rows(X))
    return None


def quantities(name: str, model: Any, X: Any) -> FloatArray:
    """Return a regressor's predictions."""
    if is_bare_network(model):
        predicted = outputs(model, X)
        predicted = predicted[:, 0] if predicted.shape[1] == 1 else predicted
    elif hasattr(model, "classes_"):
        raise InputError(
            f"{quote(name)} is a classifier, and this metric is for regressors. Use one of "
            "classes, such as accuracy, or of probabilities, such as brier."
        )
    else:
        predicted = predict(name, model, X, count_rows(X))
    require_row_wise(name, model, X)
    return finite_array(predicted, f"The prediction of {quote(name)}", ndim=1).astype(np.float64)


def class_scores(
    name: str, model: Any, X: Any, *, place: int, classes: int, probabilities: bool
) -> FloatArray:
    """Return a number for each row that is higher where the class at `place` is likelier."""
    method = _score_method(name, model, classes, probabilities)
    score = partial(_score, name, model, method, place, classes)
    if method is None and classes > 2 and are_probabilities(outputs(model, X)):
        raise InputError(
            f"The outputs of {quote(name)} are probabilities, and a module's are read as logits. "
            "Leave out its last softmax, as model[:-1] does."
        )
    scores = score(X)
    if probabilities and (outside := (scores < 0) | (scores > 1)).any():
        row = int(outside.argmax())
        raise InputError(
            f"predict_proba of {quote(name)} gives {scores[row]:g} for row {row:,} of X, which is "
            "no probability. Mend the model, or use the metric auc, which takes any scores."
        )
    # The very numbers that are used must not depend on the batch, whatever predict does.
    require_row_wise(name, model, X, ask=lambda rows: Response.of_numbers(score(rows)))
    return scores


def _score_method(name: str, model: Any, classes: int, probabilities: bool) -> str | None:
    """Choose by the model's type alone. None stands for a bare network's outputs."""
    if probabilities:
        if not hasattr(model, "predict_proba"):
            raise InputError(
                f"{quote(name)} has no predict_proba, and this metric needs probabilities. Fit it "
                "inside a CalibratedClassifierCV, or use the metric auc, which takes any scores."
            )
        return "predict_proba"
    if is_bare_network(model):
        return None
    # With two classes, probabilities round to ties where margins do not. With more, only
    # probabilities weigh one class against all the others.
    for method in _SCORE_METHODS if classes == 2 else reversed(_SCORE_METHODS):
        if hasattr(model, method):
            if method == "decision_function" and classes > 2 and _scores_pairs(model):
                raise InputError(
                    f"{quote(name)} scores pairs of classes. Set its decision_function_shape to "
                    '"ovr", which gives one score for each class.'
                )
            return method
    raise InputError(
        f"{quote(name)} has neither decision_function nor predict_proba, and this metric needs "
        "scores. Use a metric of predicted classes, such as f1."
    )


def _scores_pairs(model: Any) -> bool:
    """Three classes make three pairs, so the shape of the scores cannot tell."""
    model = getattr(model, "best_estimator_", model)
    settings = model.get_params() if hasattr(model, "get_params") else {}
    return any(k.endswith("decision_function_shape") and v == "ovo" for k, v in settings.items())


def _score(
    name: str, model: Any, method: str | None, place: int, classes: int, X: Any
) -> FloatArray:
    whose, n = f"{method or 'The output'} of {quote(name)}", count_rows(X)
    try:
        given = np.asarray(outputs(model, X) if method is None else getattr(model, method)(X))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{whose} fails on X: {error}") from error
    has_margins = method != "predict_proba" and classes == 2
    if has_margins and given.shape in ((n,), (n, 1)):
        margins = finite_array(given.ravel(), whose, ndim=1).astype(np.float64)
        return margins if place == 1 else -margins
    if given.shape != (n, classes):
        raise InputError(
            f"{whose} has the shape {given.shape}. It must have {counted(n, 'row')}, and one "
            f"column for each of its {classes} classes."
        )
    table = finite_array(given, whose, ndim=2).astype(np.float64)
    if has_margins:
        return table[:, place] - table[:, 1 - place]
    if method is None:
        # Logits are defined only up to a shift of each row.
        return table[:, place] - np.logaddexp.reduce(np.delete(table, place, axis=1), axis=1)
    return table[:, place]
