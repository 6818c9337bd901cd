"""XGBoost and LightGBM models and their leaves, read without importing either library."""

import json
import re
import sys
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from rademacher.core.arrays import Array, FloatArray
from rademacher.models.fitted.cells import CellCounts

_MOST_TREES = 32


def is_native_booster(model: Any) -> bool:
    """Whether this is what `xgboost.train` or `lightgbm.train` returns."""
    return type(model).__module__ in ("xgboost.core", "lightgbm.basic") and hasattr(
        model, "predict"
    )


def booster_rows(booster: Any, X: Any) -> Any:
    """Return rows as a native booster's predict takes them."""
    if type(booster).__module__ == "xgboost.core":
        return sys.modules["xgboost"].DMatrix(X, enable_categorical=True)
    return X


def booster_cells(model: Any, X: Any, y: Array) -> list[CellCounts]:
    """Return the leaves of a booster's first trees. Any other model, a subclass too, has none."""
    if type(model).__module__ in ("lightgbm.sklearn", "lightgbm.basic"):
        return _lightgbm_cells(model, X)
    if type(model).__module__ == "xgboost.sklearn":
        return _xgboost_cells(model, model.get_booster(), model.apply, X, y)
    if is_native_booster(model):
        apply = partial(model.predict, pred_leaf=True)
        return _xgboost_cells(model, model, apply, booster_rows(model, X), y)
    return []


def _lightgbm_cells(model: Any, X: Any) -> list[CellCounts]:
    booster = getattr(model, "booster_", model)
    rounds = max(_MOST_TREES // booster.num_model_per_iteration(), 1)
    text = booster.model_to_string(num_iteration=rounds)
    counts = re.findall(r"(?m)^leaf_count=(.*)$", text)
    settings = dict(re.findall(r"(?m)^\[(bagging_\w+): (.*)\]$", text))
    share = float(settings["bagging_fraction"]) if int(settings.get("bagging_freq", 0)) else 1.0
    leaves = model.predict(X, pred_leaf=True, num_iteration=rounds)
    return [
        CellCounts(of_rows.astype(np.int64), np.array(trained.split(), np.int64), share)
        for of_rows, trained in zip(leaves.T, counts, strict=True)
        if len(trained.split()) > 1
    ]


def _xgboost_cells(model: Any, booster: Any, apply: Any, X: Any, y: Array) -> list[CellCounts]:
    """XGBoost keeps no counts. A leaf's cover sums the loss's second derivative over its rows."""
    settings = json.loads(booster.save_config())["learner"]
    if settings["gradient_booster"]["name"] != "gbtree" or not booster.num_boosted_rounds():
        return []
    outputs = max(int(settings["learner_model_param"]["num_class"]), 1)
    rounds = min(max(_MOST_TREES // outputs, 1), booster.num_boosted_rounds())
    forest = json.loads(booster[:rounds].save_raw("json"))["learner"]["gradient_booster"]["model"]
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in forest["trees"]):
        return []
    nodes = apply(X, iteration_range=(0, rounds)).reshape(len(y), -1).astype(np.int64)
    margins = model.predict(X, output_margin=True, iteration_range=(0, rounds))
    margins = margins.reshape(len(y), -1).astype(np.float64)
    share = float(settings["gradient_booster"]["tree_train_param"]["subsample"])
    cells = []
    # Undo the rounds from the last, to find the margins that each was fitted to.
    for trees in np.split(np.arange(nodes.shape[1]), rounds)[::-1]:
        for j in trees:
            values = np.array(forest["trees"][j]["split_conditions"])
            margins[:, forest["tree_info"][j]] -= values[nodes[:, j]]
        curvatures = _curvatures(settings["objective"], margins, y)
        for j in trees[:_MOST_TREES]:
            own = curvatures[:, forest["tree_info"][j]]
            cells += _covered_cells(forest["trees"][j], nodes[:, j], own, share)
    return cells


def _curvatures(objective: dict[str, Any], margins: FloatArray, y: Array) -> FloatArray:
    """Return each row's second derivatives. Under other losses than these, rows count equally."""
    if objective["name"].startswith("multi:"):
        chances = special.softmax(margins, axis=1)
        return 2 * chances * (1 - chances)
    if "logi" in objective["name"]:
        weight = float(objective["reg_loss_param"]["scale_pos_weight"])
        chances = special.expit(margins)
        return chances * (1 - chances) * np.where(y == 1, weight, 1.0)[:, None]
    return np.ones_like(margins)


def _covered_cells(
    tree: dict[str, Any], nodes: Array, curvatures: FloatArray, share: float
) -> list[CellCounts]:
    is_leaf = np.array(tree["left_children"]) < 0
    covers = np.array(tree["sum_hessian"])[is_leaf]
    if not (covers.all() and curvatures.any()):
        return []
    # In this unit a leaf's cover varies as a count does.
    unit = curvatures @ curvatures / curvatures.sum()
    return [
        CellCounts((np.cumsum(is_leaf) - 1)[nodes], covers / unit, share, None, curvatures / unit)
    ]
