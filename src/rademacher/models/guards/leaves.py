"""Whether rows fill the leaves of a model's trees too much as its training rows did.

XGBoost and LightGBM models are read without importing either library.
"""

import json
import math
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.models.fitted.ask import booster_rows, is_native_booster
from rademacher.models.fitted.trees import histogram_leaves
from rademacher.tables.copies import FALSE_ALARM

_MOST_TREES = 32
_SIGN_DRAWS = 48
FEWEST_ROWS = 30
"""Fewer rows than this cannot be told from a model's training rows."""


@dataclass(frozen=True, eq=False)
class CellCounts:
    """A partition fixed by the fit: each given row's cell, and each cell's count of training rows.

    `kept_share` is the chance that a training row was counted, which is below 1 for a bag.
    `bag` holds the positions, among the training rows, of those that were. `weights` is how much
    each given row counts, if the training rows did not count equally.
    """

    of_rows: IntArray
    trained: Array
    kept_share: float = 1.0
    bag: IntArray | None = None
    weights: FloatArray | None = None


def are_training_counts(partitions: list[CellCounts]) -> bool:
    """Whether the given rows' counts show that they are the training rows, or many of them."""
    return _match_exactly(partitions) or are_too_even(partitions)


def _match_exactly(partitions: list[CellCounts]) -> bool:
    """Whether the rows give every cell its very training count, against odds of a million."""
    log_chances = []
    for cells in partitions:
        if cells.weights is not None:
            return False
        if cells.bag is not None and cells.bag[-1] >= len(cells.of_rows):
            return False
        counted = cells.of_rows if cells.bag is None else cells.of_rows[cells.bag]
        trained, n = cells.trained, len(counted)
        if not np.array_equal(np.bincount(counted, minlength=len(trained)), trained):
            return False
        # No law of the rows makes these counts likelier than their own shares do.
        terms = special.xlogy(trained, trained / n) - special.gammaln(trained + 1)
        log_chances.append(special.gammaln(n + 1) + terms.sum())
    # Each bag is a new test, where trees that share their rows may repeat one another.
    bagged = partitions and partitions[0].bag is not None
    log_chance = sum(log_chances) if bagged else min(log_chances, default=0.0)
    return bool(log_chance < math.log(FALSE_ALARM))


def are_too_even(partitions: list[CellCounts]) -> bool:
    """Whether the rows match the training counts more closely than independent rows could.

    Whatever the cells' true chances are, Pearson's statistic of fresh rows is on average at least
    its degrees of freedom. It is pooled over the partitions, and judged in its lower tail.
    """
    partitions = [cells for cells in partitions if len(cells.trained) > 1]
    if not partitions or (n := len(partitions[0].of_rows)) < FEWEST_ROWS:
        return False
    # Random signs on the rows show how much the partitions repeat one another.
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (n, _SIGN_DRAWS))
    signs -= signs.mean(axis=0)
    signed = np.zeros(_SIGN_DRAWS)
    pearson = noise = bagging = freedom = 0.0
    for cells in partitions:
        weights = np.ones(n) if cells.weights is None else cells.weights
        ratio, size = weights.sum() / cells.trained.sum(), len(cells.trained)
        counts, expected = np.bincount(cells.of_rows, weights, size), ratio * cells.trained
        # Counts are whole numbers, so even a perfect match is not infinitely unlikely.
        floor = np.minimum(1 / expected, 1).sum() / 4
        pearson += max(((counts - expected) ** 2 / expected).sum(), floor)
        noise += ((np.bincount(cells.of_rows, weights**2, size) - counts**2 / n) / expected).sum()
        bagging += ratio * (size - 1) * (1 - cells.kept_share)
        freedom += size - 1
        members = sparse.csr_array(
            (weights.astype(np.float32), (cells.of_rows, np.arange(n))), (size, n)
        )
        signed += (1 / expected) @ (members @ signs) ** 2
    if noise <= 0:
        return False
    freedom = min(freedom, 2 * noise**2 / max(signed.var(), 1e-300))
    return bool(special.chdtr(freedom, freedom * pearson / (noise + bagging)) < FALSE_ALARM)


def tree_cells(tree: Any, X: Any) -> CellCounts:
    """Return the leaves of one of scikit-learn's trees."""
    nodes = tree.tree_
    is_leaf = nodes.children_left < 0
    return CellCounts((np.cumsum(is_leaf) - 1)[tree.apply(X)], nodes.n_node_samples[is_leaf])


def histogram_cells(booster: Any, X: Any) -> list[CellCounts]:
    """Return the leaves of a histogram booster's first trees."""
    if booster.is_categorical_ is not None:
        return []
    features = np.asarray(X, dtype=np.float64)
    trees = [tree.nodes for stage in booster._predictors for tree in stage][:_MOST_TREES]
    return [
        CellCounts(
            histogram_leaves(nodes, features), nodes["count"][nodes["is_leaf"] == 1].astype(int)
        )
        for nodes in trees
    ]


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
