"""The parts of an estimator: the settings that it is built from, and the fitted models inside."""

import inspect
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from rademacher.core.arrays import IntArray

_WRAPPED = ("best_estimator_", "estimator_", "regressor_")


def sklearn_name(value: object) -> str:
    """Return the name of a scikit-learn class. A subclass may behave otherwise, and gets ""."""
    kind = type(value)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else ""


def settings_of(
    value: Any, name: str = "", seen: dict[int, Any] | None = None
) -> Iterator[tuple[str, Any]]:
    """Yield a value and all that it is built from, a search's candidates too, by setting's name."""
    yield name, value
    seen = {} if seen is None else seen
    if id(value) not in seen:
        seen[id(value)] = value  # Held, so that no later object takes its id.
        for setting, inner in _contents(name, value):
            yield from settings_of(inner, setting, seen)


def _contents(name: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, type):
        return []
    if hasattr(value, "get_params"):
        return _contents(name, value.get_params(deep=False))
    if isinstance(value, Mapping):
        return [(str(key).rpartition("__")[2], inner) for key, inner in value.items()]
    if isinstance(value, list | tuple):
        return [(name, inner) for inner in value]
    if inspect.ismethod(value):
        return [(name, value.__self__)]
    if isinstance(value, partial):
        return [(name, inner) for inner in (value.func, value.args, value.keywords)]
    return _contents(name, getattr(value, "__dict__", {})) if hasattr(value, "fit") else []


def is_stock(model: Any) -> bool:
    """Whether a model holds only scikit-learn's own classes and plain settings, no function."""
    return not any(
        callable(value) or any(hasattr(value, each) for each in ("fit", "predict", "transform"))
        for _, value in settings_of(model)
        if not (isinstance(value, type) or (sklearn_name(value) and hasattr(value, "get_params")))
    )


def steps_of(pipeline: Any) -> list[Any]:
    """Return a pipeline's steps, less those that hand their input on as it is."""
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def members_of(model: Any) -> list[tuple[Any, IntArray | None]]:
    """Return the fitted models to which a search, ensemble or wrapper hands its input.

    Each comes with the positions of the columns that it gets, or with None if it gets them all.
    """
    state, kind = getattr(model, "__dict__", {}), sklearn_name(model)
    if "estimators_features_" in state:
        return list(zip(model.estimators_, model.estimators_features_, strict=True))
    if kind in ("RFE", "RFECV"):
        return [(model.estimator_, np.flatnonzero(model.support_))]
    if "pairwise_indices_" in state or "order_" in state or "code_book_" in state:
        found = list(model.estimators_[:1])  # In a chain, only the first member takes X alone.
    elif "estimators_" in state:
        members = model.estimators_
        found = members.ravel().tolist() if isinstance(members, np.ndarray) else list(members)
    elif "calibrated_classifiers_" in state:
        found = [each.estimator for each in model.calibrated_classifiers_]
    elif kind in ("FrozenEstimator", "FixedThresholdClassifier"):
        found = [state.get("estimator_", model.estimator)]
    else:
        found = [state[name] for name in _WRAPPED if name in state]
    return [(member, None) for member in found]
