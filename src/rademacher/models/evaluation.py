"""Fitted models' scores on examples that they have not seen."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, finite_array
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.options import Bounds
from rademacher.core.scores import Scores

Loss = Literal["absolute", "squared"]


def evaluate(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    loss: Loss | None = None,
    bounds: Bounds | None = None,
) -> Scores:
    """Score fitted models on each held-out example.

    A classifier, which is a model with `classes_`, scores 1 where it is right and 0 elsewhere.
    A regressor gets its "absolute" (the default) or "squared" `loss`, clipped to `bounds`, and
    lower is better. A guarantee then concerns the clipped loss.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError("models must be a dict of fitted models, such as {'forest': forest}.")
    targets = _targets(y, X)
    predictions = {name: _predict(name, model, X, len(targets)) for name, model in models.items()}
    classifiers = [name for name, model in models.items() if hasattr(model, "classes_")]
    if not classifiers:
        return _losses(predictions, targets, loss, bounds)
    if len(classifiers) < len(models):
        other = next(name for name in models if name not in classifiers)
        raise InputError(
            f"{quote(classifiers[0])} is a classifier and {quote(other)} is not, as it has no "
            "classes_. Their scores cannot be compared; evaluate each kind on its own."
        )
    checks.unused("with classifiers, which score 0 or 1", loss=loss, bounds=bounds)
    for name, model in models.items():
        _check_labels(name, model.classes_, targets)
    correct = [predicted == targets for predicted in predictions.values()]
    return Scores(np.column_stack(correct), list(models))


def _targets(y: Any, X: Any) -> Array:
    if np.ma.is_masked(y):
        raise InputError("y has masked values. Remove their rows.")
    targets = _flat(y, "y")
    try:
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
    except (TypeError, IndexError):
        raise InputError(f"X must have one row per example, not be {quote(X)}.") from None
    if rows != len(targets) or not rows:
        raise InputError(
            f"X has {counted(rows, 'row')} and y has {counted(len(targets), 'value')}. "
            "Give one of each per example."
        )
    if hasattr(X, "iloc") and hasattr(y, "iloc") and _reordered(X.index, y.index):
        raise InputError("X and y list their index in different orders. Use y.loc[X.index].")
    return targets


def _reordered(first: Any, second: Any) -> bool:
    return not first.equals(second) and set(first) == set(second)


def _flat(values: Any, name: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have one value per example, not ragged rows.") from None
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must have one value per example; its shape is {array.shape}.")
    return array.ravel()


def _predict(name: str, model: Any, X: Any, n: int) -> Array:
    if not hasattr(model, "predict") or isinstance(model, type):
        raise InputError(f"{quote(name)} is not a fitted model with a predict method.")
    try:
        predicted = model.predict(X)
    except (ValueError, TypeError, AttributeError) as error:
        # By name, so that scikit-learn need not be installed.
        if type(error).__name__ == "NotFittedError":
            raise InputError(f"{quote(name)} is not fitted. Fit it on other rows first.") from None
        raise InputError(f"{quote(name)} cannot predict from X: {error}") from error
    predicted = _flat(predicted, f"The prediction of {quote(name)}")
    if len(predicted) != n:
        raise InputError(
            f"{quote(name)} made {counted(len(predicted), 'prediction')} for {n:,} rows."
        )
    return predicted


def _check_labels(name: str, classes: Any, targets: Array) -> None:
    """Refuse a label that the model can never predict: "1" for 1 would score it 0 throughout."""
    known = np.asarray(classes).tolist()
    lookup = set(known)
    for row, label in enumerate(targets.tolist()):
        if label not in lookup:
            raise InputError(
                f"y[{row}] is {quote(label)} ({type(label).__name__}), which is not among the "
                f"classes of {quote(name)}: {listing([repr(each) for each in known])}. "
                "Encode y as it was for fitting."
            )


def _losses(
    predictions: Mapping[str, Array], targets: Array, loss: Loss | None, bounds: Bounds | None
) -> Scores:
    loss = checks.choice("absolute" if loss is None else loss, "loss", Loss)
    if bounds is None:
        raise InputError(
            "These models have no classes_, so they are taken as regressors, whose loss needs a "
            "range. Pass bounds=(0, cap), with the cap chosen before looking at the errors."
        )
    low, high = checks.bounds(bounds)
    if low != 0:
        raise InputError(f"bounds is the range of the loss, not of y: start it at 0, not {low:g}.")
    truth = finite_array(targets, "y", ndim=1).astype(np.float64)
    predicted = [finite_array(p, f"{quote(k)}.predict(X)", ndim=1) for k, p in predictions.items()]
    with np.errstate(over="ignore"):
        errors = np.abs(np.column_stack(predicted) - truth[:, None])
        losses = errors**2 if loss == "squared" else errors
    note = (
        f"Scores are {loss} errors capped at {high:g}; "
        f"{np.count_nonzero(losses > high):,} of {losses.size:,} were above the cap."
    )
    return Scores(
        losses.clip(low, high), list(predictions), bounds=(low, high), better="lower", notes=(note,)
    )
