"""A copy of an estimator that knows nothing of the rows, or a refusal where one cannot be had."""

import warnings
from collections.abc import Iterator
from typing import Any

from rademacher.core import extras
from rademacher.core.errors import InputError
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.walk import settings_of, sklearn_name

_WAY_OUT = (
    "Pass an estimator whose every part is unfitted. If that part was fitted on other rows, split "
    'these with rd.seal, fit on one part, and certify on the other with data="holdout".'
)


def fresh_clone(estimator: Any, some_rows: Any) -> Any:
    """Return an unfitted copy that shares no part with the estimator. These are spot checks."""
    name = type(estimator).__name__
    if isinstance(estimator, type):
        raise InputError(f"Pass an estimator, such as {estimator.__name__}(), and not its class.")
    if not hasattr(estimator, "fit"):
        raise InputError(
            f"A split or cross-validation fits the model, and {name} has no fit method. Split the "
            'rows with rd.seal, train on one part, and certify on the other with data="holdout".'
        )
    for setting, value in settings_of(estimator):
        _refuse_setting(setting, value)
    extras.require("sklearn")
    from sklearn.base import clone

    try:
        copy = clone(estimator, safe=False)
    except (TypeError, RuntimeError, AttributeError) as error:
        raise InputError(f"{name} cannot be cloned ({error}). {_WAY_OUT}") from error
    originals = {id(part) for part in _parts(estimator)}
    for part in _parts(copy):
        kind = type(part).__name__
        if id(part) in originals or _has_learned(part):
            raise InputError(
                f"A copy of {name} keeps what its {kind} learned, which may include the held-out "
                f"rows. {_WAY_OUT}"
            )
        if hasattr(part, "state_dict") and any(map(_has_learned, _parts(estimator))):
            raise InputError(
                f"{name} is fitted, and a copy keeps the weights of its {kind}. {_WAY_OUT}"
            )
    if _predicts(copy, some_rows):
        raise InputError(
            f"A copy of {name} predicts before it is fitted, so it may remember the held-out rows. "
            f"{_WAY_OUT}"
        )
    return copy


def require_untuned(estimator: Any, some_rows: Any) -> None:
    """Refuse an estimator with a fitted part, whose settings may have been picked on these rows.

    A search is let through, as its clone searches again, but what it searches over is not.
    """
    is_search = hasattr(estimator, "cv_results_")
    parts = [part for part in _parts(estimator) if not (is_search and part is estimator)]
    fitted = [part for part in parts if _has_learned(part) or _says_fitted(part)]
    if fitted or (not is_search and _predicts(estimator, some_rows)):
        raise InputError(
            f"{type(fitted[0] if fitted else estimator).__name__} is already fitted, so its "
            "settings may have been tuned on these rows, as a search's best_estimator_ is. Pass "
            "the search itself, or its number of candidates as tried. If the settings were chosen "
            "without these rows, pass sklearn.base.clone(estimator)."
        )


def _says_fitted(part: Any) -> bool:
    """XGBoost's fit leaves no public attribute. scikit-learn's stateless steps always say yes."""
    is_foreign = hasattr(part, "predict") and not sklearn_name(part)
    return is_foreign and hasattr(part, "__sklearn_is_fitted__") and part.__sklearn_is_fitted__()


def _parts(estimator: Any) -> Iterator[Any]:
    for _, value in settings_of(estimator):
        learns = any(hasattr(value, method) for method in ("fit", "predict", "state_dict"))
        # SciPy's distributions have a fit method, but keep nothing from it.
        if learns and not isinstance(value, type) and not hasattr(value, "rvs"):
            yield value


def _refuse_setting(name: str, value: Any) -> None:
    if sklearn_name(value) == "FrozenEstimator":
        raise InputError(
            f"A FrozenEstimator keeps what it learned, which may include the held-out rows. "
            f"{_WAY_OUT}"
        )
    if (name == "prefit" and value is True) or (isinstance(value, str) and value == "prefit"):
        raise InputError(f"{name}={value!r} asks to keep an earlier fit. {_WAY_OUT}")
    is_folds = isinstance(value, Iterator) or (
        isinstance(value, list | tuple) and any(isinstance(fold, list | tuple) for fold in value)
    )
    if (name == "cv" and is_folds) or sklearn_name(value) == "PredefinedSplit":
        raise InputError(
            "cv lists rows by their positions, which name other rows once some are held out. "
            "Give a number of folds or a splitter, such as cv=5, or GroupKFold() with group=."
        )


def _has_learned(part: Any) -> bool:
    if hasattr(part, "predict") and not hasattr(part, "fit"):
        return True
    return any(
        name.endswith("_") and not name.startswith("_") and not _is_blank(value)
        for name, value in getattr(part, "__dict__", {}).items()
    )


def _is_blank(value: Any) -> bool:
    """Some constructors set their fitted attributes to a placeholder."""
    is_empty = isinstance(value, list | dict) and not value
    return value is None or value is False or is_empty


def _predicts(model: Any, rows: Any) -> bool:
    """Whether a model with a predictor from another library already predicts."""
    # scikit-learn's own predictors mark a fit, and a Gaussian process predicts from its prior.
    if not any(hasattr(part, "predict") and not sklearn_name(part) for part in _parts(model)):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            Predictor(model).outputs(rows)
    except Exception:  # An unfitted model may fail in any way.
        return False
    return True
