"""What the parts of a fitted model remember of the rows that they were fitted on."""

import inspect
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray
from rademacher.models.fitted.boosters import booster_cells
from rademacher.models.fitted.cells import CellCounts
from rademacher.models.fitted.gradients import residuals_of
from rademacher.models.fitted.trees import histogram_leaves
from rademacher.models.fitted.walk import members_of, sklearn_name, steps_of

_MOST_MEMBERS = 32
# Where nearest neighbours, SVMs, kernel ridge, Gaussian processes and label spreading keep rows.
_KEPT_ROWS = ("_fit_X", "support_vectors_", "X_fit_", "X_train_", "X_")
_CLASS_MEANS = {
    "LinearDiscriminantAnalysis": "means_",
    "QuadraticDiscriminantAnalysis": "means_",
    "GaussianNB": "theta_",
}


@dataclass(frozen=True, eq=False)
class Leaves:
    """The leaves of a tree, or of each tree of an ensemble."""

    part: str
    cells: list[CellCounts]


@dataclass(frozen=True, eq=False)
class KeptRows:
    """Training rows that a part stores, beside the given rows as that part sees them."""

    part: str
    kept: Any
    given: Any


@dataclass(frozen=True, eq=False)
class ScalerMoments:
    """A scaler's count, means and variances, beside the given rows as it sees them."""

    part: str
    n: Array
    means: FloatArray
    variances: FloatArray
    given: Any


@dataclass(frozen=True, eq=False)
class LinearFit:
    """A linear model, the given rows as it sees them, and its residuals on them."""

    part: str
    model: Any
    given: Any
    residuals: FloatArray


@dataclass(frozen=True, eq=False)
class ClassMeans:
    """Each class's mean training row, beside the given rows and which of them are in each class."""

    part: str
    means: FloatArray
    given: Any
    members: Array


Memory = Leaves | KeptRows | ScalerMoments | LinearFit | ClassMeans


def memories(model: Any, X: Any, y: Array) -> list[Memory]:
    """Return what every part of the model remembers. A model of an unknown kind gives nothing."""
    with warnings.catch_warnings():
        # The members of an ensemble were fitted on arrays.
        warnings.filterwarnings("ignore", "X has feature names|X does not have valid feature names")
        return list(_memories(model.__self__ if inspect.ismethod(model) else model, X, y))


def _memories(model: Any, X: Any, y: Array) -> Iterator[Memory]:
    kind, state = sklearn_name(model), getattr(model, "__dict__", {})
    if isinstance(state.get("steps"), list):
        for step in steps_of(model):
            yield from _memories(step, X, y)
            if step is not model.steps[-1][1] and hasattr(step, "transform"):
                # A step with copy=False would overwrite the caller's rows.
                X = step.transform(X.copy() if hasattr(X, "copy") else X)
    elif kind == "ColumnTransformer":
        from sklearn.utils import _safe_indexing

        for _, step, columns in model.transformers_:
            if hasattr(step, "n_features_in_"):
                yield from _memories(step, _safe_indexing(X, columns, axis=1), y)
    elif kind == "StandardScaler" and state.get("var_") is not None:
        yield ScalerMoments(kind, np.asarray(model.n_samples_seen_), model.mean_, model.var_, X)
    elif kind in _CLASS_MEANS:
        members = np.array([y == label for label in model.classes_])
        yield ClassMeans(kind, state[_CLASS_MEANS[kind]], X, members)
    elif kind.startswith("HistGradientBoosting"):
        yield Leaves(kind, _histogram_cells(model, X))
    elif kind and (kept := next((state[k] for k in _KEPT_ROWS if k in state), None)) is not None:
        if "precomputed" not in (state.get("kernel"), state.get("metric")):
            yield KeptRows(kind, kept, X)
    elif (residuals := residuals_of(model, X, y)) is not None:
        yield LinearFit(kind, model, X, residuals)
    elif kind:
        yield from _of_members(model, X, y)
    else:
        yield Leaves(type(model).__name__, booster_cells(model, X, y))


def _of_members(model: Any, X: Any, y: Array) -> Iterator[Memory]:
    """Yield what the models inside this one remember. A tree is its own member."""
    cells, bags = [], getattr(model, "estimators_samples_", None)
    members = [(model, None)] if "tree_" in vars(model) else members_of(model)[:_MOST_MEMBERS]
    if any(columns is not None for _, columns in members):
        X = X.tocsc() if hasattr(X, "tocsc") else np.asarray(X)
    for index, (member, columns) in enumerate(members):
        inputs = X if columns is None else X[:, columns]
        if sklearn_name(member) and "tree_" in vars(member):
            found = _tree_cells(member, inputs)
            if bags is not None and len(bag := np.unique(bags[index])) < model._n_samples:
                found = replace(found, kept_share=len(bag) / model._n_samples, bag=bag)
            cells.append(found)
        else:
            yield from _memories(member, inputs, y)
    if cells:
        yield Leaves(sklearn_name(model), cells)


def _tree_cells(tree: Any, X: Any) -> CellCounts:
    nodes = tree.tree_
    is_leaf = nodes.children_left < 0
    return CellCounts((np.cumsum(is_leaf) - 1)[tree.apply(X)], nodes.n_node_samples[is_leaf])


def _histogram_cells(booster: Any, X: Any) -> list[CellCounts]:
    if booster.is_categorical_ is not None:
        return []
    features = np.asarray(X, dtype=np.float64)
    trees = [tree.nodes for stage in booster._predictors for tree in stage][:_MOST_MEMBERS]
    return [
        CellCounts(
            histogram_leaves(nodes, features), nodes["count"][nodes["is_leaf"] == 1].astype(int)
        )
        for nodes in trees
    ]
