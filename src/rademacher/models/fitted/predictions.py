"""Asking any fitted model for its predictions, with clear errors when it cannot answer."""

from typing import Any

import numpy as np

from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.models.fitted.rows import count_rows


def checked_targets(y: Any, X: Any) -> Array:
    """Return y as one value for each row of X."""
    if np.ma.is_masked(y):
        raise InputError("y has masked values. Remove their rows.")
    targets = _as_array(y, "y")
    if targets.shape[1:] not in ((), (1,)):
        raise InputError(f"y must have one value per example; its shape is {targets.shape}.")
    targets = targets.ravel()
    try:
        rows = count_rows(X)
    except (TypeError, IndexError):
        raise InputError(f"X must have one row per example, not be {quote(X)}.") from None
    if rows != len(targets) or not rows:
        raise InputError(
            f"X has {counted(rows, 'row')} and y has {counted(len(targets), 'value')}. "
            "Give one of each per example."
        )
    check_order("y", y, X)
    return targets


def check_order(name: str, values: Any, X: Any) -> None:
    """Refuse a series that has the rows of X in another order, as rows are paired by position."""
    if hasattr(X, "iloc") and hasattr(values, "iloc") and _reordered(X.index, values.index):
        raise InputError(
            f"X and {name} list their index in different orders. Use {name}.loc[X.index]."
        )


def _reordered(first: Any, second: Any) -> bool:
    return not first.equals(second) and set(first) == set(second)


def _as_array(values: Any, name: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have one value per example, not ragged rows.") from None
    if array.ndim == 0:
        raise InputError(f"{name} must have one value per example; its shape is {array.shape}.")
    return array


def predict(name: str, model: Any, X: Any, n: int) -> Array:
    """Return one prediction for each of the n rows."""
    return one_per_row(name, raw_predictions(name, model, X, n))


def one_per_row(name: str, predicted: Array) -> Array:
    """Flatten a model's predictions, and refuse several for a row."""
    if predicted.shape[1:] not in ((), (1,)):
        raise InputError(
            f"The prediction of {quote(name)} must have one value per example; its shape is "
            f"{predicted.shape}. If those are probabilities, make predict return the likeliest "
            "class, or with two classes give threshold=0.5, which cuts the second column."
        )
    return predicted.ravel()


def raw_predictions(name: str, model: Any, X: Any, n: int) -> Array:
    """Return what the model's predict method gives for the n rows."""
    if not hasattr(model, "predict") or isinstance(model, type):
        raise InputError(f"{quote(name)} is not a fitted model with a predict method.")
    try:
        predicted = model.predict(X)
    except (ValueError, TypeError, AttributeError) as error:
        # By name, so that scikit-learn need not be installed.
        if type(error).__name__ == "NotFittedError":
            raise InputError(f"{quote(name)} is not fitted. Fit it first.") from None
        raise InputError(f"{quote(name)} cannot predict from X: {error}") from error
    predicted = _as_array(predicted, f"The prediction of {quote(name)}")
    if len(predicted) != n:
        raise InputError(
            f"{quote(name)} made {counted(len(predicted), 'prediction')} for {n:,} rows."
        )
    return predicted


def check_labels(name: str, classes: Any, targets: Array) -> None:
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
