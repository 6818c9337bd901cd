"""A fit on all the rows that is unlike the fits on its folds, whose errors then say little of it.

Such a fit has seen every row, so the models are compared on blends: new rows that take every
other feature from one row, and the rest from another. This is a heuristic.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.errors import InputError
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import take_rows
from rademacher.models.fitted.walk import settings_of

_BLENDS = 500
# A random learner's refit is the odd one out by chance, but then only narrowly.
_MARGIN = 0.02
# A steady linear refit differs from a fold's model by 1 / sqrt(2) of what two of those differ by.
_STEADY_RATIO = 0.75
# Least squares is at its worst with one coefficient a row, and worsens on the way there.
_COEFFICIENTS_PER_ROW = (0.9, 2.0)
_UNCHECKED = (
    "These rows have no columns to blend, so the fit on all of them was not compared with the "
    "folds' models. If it is unstable, as least squares without a penalty is, the bound fails."
)


def require_like_folds(
    refit: Any, fold_models: Sequence[Any], X: Any, n: int, seed: int
) -> tuple[str, ...]:
    """Refuse a refit that is further from the fold models than they are from each other.

    It shares more rows with each than they share, so a stable learner's lies in their midst.
    """
    pairs = np.random.default_rng(seed).integers(n, size=(2, _BLENDS))
    if (blends := _blend(*(take_rows(X, rows) for rows in pairs))) is None:
        return (_UNCHECKED,)
    labels = np.array([Predictor(model).outputs(blends).ravel() for model in fold_models])
    apart = float(np.mean(labels != Predictor(refit).outputs(blends).ravel()))
    among = (labels[:, None] != labels).mean(axis=2).sum(axis=1) / (len(labels) - 1)
    allowed = among.max() + _MARGIN
    if _has_a_coefficient_a_row(refit, n):
        allowed = max(_STEADY_RATIO * among.mean(), _MARGIN)
    if apart > allowed:
        raise InputError(
            f"{type(refit).__name__} is unstable: its fit on all the rows disagrees with the "
            f"folds' models on {apart:.0%} of new rows, and they with each other on "
            f"{among.mean():.0%}. A stable fit lies well within them, so their errors do not show "
            "its own. Least squares does this with about as many features as rows. Regularise it "
            'more, or use data="split", which is proved.'
        )
    return ()


def _has_a_coefficient_a_row(model: Any, n: int) -> bool:
    low, high = _COEFFICIENTS_PER_ROW
    parts = (part for _, part in settings_of(getattr(model, "best_estimator_", model)))
    shapes = (getattr(getattr(part, "coef_", None), "shape", ()) for part in parts)
    return any(low * n <= shape[-1] <= high * n for shape in shapes if shape)


def _blend(first: Any, second: Any) -> Any:
    """Return the first rows with the odd columns of the second, or None if they have no columns."""
    if sparse.issparse(first):
        is_odd = np.arange(first.shape[1]) % 2 == 1
        return (first.multiply(~is_odd) + second.multiply(is_odd)).tocsr()
    if hasattr(first, "with_columns"):
        return first.with_columns(second[name] for name in second.columns[1::2])
    if hasattr(first, "isetitem"):
        for column in range(1, first.shape[1], 2):
            first.isetitem(column, second.iloc[:, column].array)
        return first
    if isinstance(first, list):
        mixed = _blend(np.array(first, dtype=object), np.array(second, dtype=object))
        return None if mixed is None else mixed.tolist()
    if getattr(first, "ndim", 1) < 2:
        return None
    first[:, 1::2] = second[:, 1::2]
    return first
