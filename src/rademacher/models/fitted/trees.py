"""The structure of scikit-learn's trees, and of its boosters made of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import NoRoute
from rademacher.models.fitted.training import Training
from rademacher.models.fitted.walk import sklearn_name


@dataclass(frozen=True, eq=False)
class Splits:
    """Rules "feature <= threshold". A threshold may be infinite, with either sign."""

    features: IntArray
    thresholds: FloatArray


@dataclass(frozen=True, eq=False)
class Stage:
    """One tree of a booster: its splits, its leaves' values, and the leaf of each row."""

    splits: Splits
    values: FloatArray
    leaves: IntArray


def splits_at(tree: Any, nodes: Array) -> Splits:
    """Return the rules at some inner nodes of a fitted tree."""
    return Splits(tree.tree_.feature[nodes], tree.tree_.threshold[nodes])


def deciding_nodes(tree: Any) -> IntArray:
    """Return a classifier's inner nodes, less those whose leaves all have the same label."""
    left, right = tree.tree_.children_left, tree.tree_.children_right
    mixed = -1
    labels = tree.tree_.value[:, 0].argmax(axis=1)
    # Children are always numbered after their parent.
    for node in np.flatnonzero(left >= 0)[::-1]:
        labels[node] = labels[left[node]] if labels[left[node]] == labels[right[node]] else mixed
    return np.flatnonzero(labels == mixed)


def stumps_of(booster: Any) -> tuple[list[Any], FloatArray]:
    """Return AdaBoost's trees and their weights, refusing any that is not a stump."""
    trees = booster.estimators_
    if any(sklearn_name(t) != "DecisionTreeClassifier" or t.get_depth() > 1 for t in trees):
        raise NoRoute("AdaBoost is covered only with stumps: DecisionTreeClassifier of depth 1.")
    # After an early stop there are more weights than trees.
    return trees, booster.estimator_weights_[: len(trees)]


def stump_votes(fit: Training) -> FloatArray:
    """Return each class's share of an AdaBoost model's vote, on each row."""
    trees, weights = stumps_of(fit.estimator)
    X = fit.tree_inputs
    votes = sum(
        weight * (tree.predict(X)[:, None] == fit.estimator.classes_)
        for tree, weight in zip(trees, weights, strict=True)
    )
    return votes / weights.sum()


def boosting_stages(fit: Training) -> tuple[float, list[Stage]]:
    """Return a two-class gradient booster's starting score, and the trees that add to it."""
    booster, X = fit.estimator, fit.tree_inputs
    if fit.kind == "HistGradientBoostingClassifier":
        if booster.is_categorical_ is not None:
            raise NoRoute("Categorical splits are not covered. One-hot encode those columns.")
        stages = [_histogram_stage(tree.nodes, X) for (tree,) in booster._predictors]
        return float(booster._baseline_prediction.item()), stages
    if booster.init not in (None, "zero"):
        raise NoRoute("A booster that starts from another model is not covered.")
    stages = []
    for (tree,) in booster.estimators_:
        is_leaf = tree.tree_.children_left < 0
        values = booster.learning_rate * tree.tree_.value[is_leaf, 0, 0]
        stages.append(
            Stage(splits_at(tree, ~is_leaf), values, (np.cumsum(is_leaf) - 1)[tree.apply(X)])
        )
    return float(booster._raw_predict_init(X[:1]).item()), stages


def _histogram_stage(nodes: Array, X: FloatArray) -> Stage:
    is_leaf = nodes["is_leaf"] == 1
    splits = Splits(nodes["feature_idx"][~is_leaf], nodes["num_threshold"][~is_leaf])
    return Stage(splits, nodes["value"][is_leaf], histogram_leaves(nodes, X))


def histogram_leaves(nodes: Array, X: FloatArray) -> IntArray:
    """Return the leaf of each row, in a histogram booster's tree with no categorical split."""
    is_leaf = nodes["is_leaf"] == 1
    at = np.zeros(len(X), dtype=np.int64)
    rows = np.flatnonzero(~is_leaf[at])
    while len(rows):
        here = at[rows]
        values = X[rows, nodes["feature_idx"][here]]
        missing_left = np.isnan(values) & (nodes["missing_go_to_left"][here] == 1)
        goes_left = (values <= nodes["num_threshold"][here]) | missing_left
        at[rows] = np.where(goes_left, nodes["left"][here], nodes["right"][here])
        rows = rows[~is_leaf[at[rows]]]
    return (np.cumsum(is_leaf) - 1)[at]
