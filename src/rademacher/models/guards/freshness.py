"""Training rows passed as a hold-out.

docs/guides/models.md explains each test and what it can miss.
"""

import inspect
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, special

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.models.fitted.rows import Streamed, copy_of, places_among, take_columns
from rademacher.models.fitted.walk import members_of, sklearn_name, steps_of
from rademacher.models.guards.gradients import gradient_vanishes, interpolates, residuals_of
from rademacher.models.guards.leaves import (
    FEWEST_ROWS,
    CellCounts,
    are_too_even,
    are_training_counts,
    booster_cells,
    histogram_cells,
    tree_cells,
)
from rademacher.tables.copies import FALSE_ALARM

_COLUMNS_COMPARED = 64
_MOST_MEMBERS = 32
# Where nearest neighbours, SVMs, kernel ridge, Gaussian processes and label spreading keep rows.
_KEPT_ROWS = ("_fit_X", "support_vectors_", "X_fit_", "X_train_", "X_")
_CLASS_MEANS = {
    "LinearDiscriminantAnalysis": "means_",
    "QuadraticDiscriminantAnalysis": "means_",
    "GaussianNB": "theta_",
}


def require_unseen(name: str, model: Any, X: Any, y: Array, *, way_out: str) -> None:
    """Refuse rows that some part of the model shows that it was fitted on."""
    if isinstance(X, Streamed):
        X, y = X.kept, X.kept_targets
    model = model.__self__ if inspect.ismethod(model) else model
    with warnings.catch_warnings():
        # The members of an ensemble were fitted on arrays.
        warnings.filterwarnings("ignore", "X has feature names|X does not have valid feature names")
        part = next(_remembering(model, X, y), None)
    if part is not None:
        raise InputError(
            f"{quote(name)} was fitted on these rows, or on many of them: its {part} "
            f"remembers them. They are no hold-out. {way_out}"
        )


def _remembering(model: Any, X: Any, y: Array) -> Iterator[str]:
    """Yield the name of each part that remembers the rows. A model of an unknown kind has none."""
    kind, state = sklearn_name(model), getattr(model, "__dict__", {})
    if isinstance(state.get("steps"), list):
        for step in steps_of(model):
            yield from _remembering(step, X, y)
            if step is not model.steps[-1][1] and hasattr(step, "transform"):
                X = step.transform(copy_of(X))
    elif kind == "ColumnTransformer":
        for _, step, columns in model.transformers_:
            if hasattr(step, "n_features_in_"):
                yield from _remembering(step, take_columns(X, columns), y)
    elif (remembers := _remembers(model, X, y)) is None:
        yield from _remembering_members(model, X, y)
    elif remembers:
        yield type(model).__name__


def _remembers(model: Any, X: Any, y: Array) -> bool | None:
    """Whether one part remembers the rows, or None if only the models inside it could tell."""
    kind, state = sklearn_name(model), getattr(model, "__dict__", {})
    if not kind:
        return are_training_counts(booster_cells(model, X, y))
    if kind == "StandardScaler" and state.get("var_") is not None:
        return _has_their_moments(model, _matrix(X))
    if kind in _CLASS_MEANS:
        members = np.array([y == label for label in model.classes_])
        return _has_their_class_means(state[_CLASS_MEANS[kind]], _matrix(X), members)
    if kind.startswith("HistGradientBoosting"):
        return are_training_counts(histogram_cells(model, X))
    if (kept := next((state[name] for name in _KEPT_ROWS if name in state), None)) is not None:
        is_precomputed = "precomputed" in (state.get("kernel"), state.get("metric"))
        return not is_precomputed and _holds_the_rows(_matrix(kept), _matrix(X))
    if (residuals := residuals_of(model, X, y)) is not None:
        return gradient_vanishes(model, _matrix(X), residuals) or interpolates(model, X, residuals)
    return None


def _remembering_members(model: Any, X: Any, y: Array) -> Iterator[str]:
    """Look at the models inside this one. A tree is its own member, and trees count together."""
    cells, bags = [], getattr(model, "estimators_samples_", None)
    members = [(model, None)] if "tree_" in vars(model) else members_of(model)[:_MOST_MEMBERS]
    if any(columns is not None for _, columns in members):
        X = X.tocsc() if hasattr(X, "tocsc") else np.asarray(X)
    for index, (member, columns) in enumerate(members):
        inputs = X if columns is None else X[:, columns]
        if sklearn_name(member) and "tree_" in vars(member):
            found = tree_cells(member, inputs)
            if bags is not None and len(bag := np.unique(bags[index])) < model._n_samples:
                found = replace(found, kept_share=len(bag) / model._n_samples, bag=bag)
            cells.append(found)
        else:
            yield from _remembering(member, inputs, _targets_of(member, model, y))
    if are_training_counts(cells):
        yield sklearn_name(model)


def _targets_of(member: Any, model: Any, y: Array) -> Array:
    """Return the targets as a member was given them. Many ensembles number the classes first."""
    own, classes = (np.ravel(getattr(each, "classes_", [])).tolist() for each in (member, model))
    return y if set(own) <= set(classes) else places_among(y, classes)


def _holds_the_rows(kept: Any, given: Any) -> bool:
    """Whether the training rows that a part stores are among the given rows too often."""
    if kept is None or given is None or kept.shape[1] != given.shape[1] or not kept.shape[0]:
        return False
    keys = _keys(kept, given)
    distinct, codes = np.unique(np.concatenate(keys), return_inverse=True)
    kept_codes, given_codes = np.split(codes, [kept.shape[0]])
    trained, counts = (np.bincount(c, minlength=len(distinct)) for c in (kept_codes, given_codes))
    is_kept = trained > 0
    matches = CellCounts(
        (np.cumsum(is_kept) - 1)[given_codes[is_kept[given_codes]]], trained[is_kept]
    )
    return are_too_even([matches]) or _match_though_unique(trained, counts, _least_ties(kept))


def _match_though_unique(trained: IntArray, counts: IntArray, kept_ties: int) -> bool:
    """Whether rows that occur just twice lie across the two sets too often for a random split."""
    across = int(((trained == 1) & (counts == 1)).sum())
    within = kept_ties + int((counts > 1).sum())
    share = counts.sum() / (counts.sum() + trained.sum())
    # An SVM keeps only some rows, so its training set may be as large as any hold-out.
    chance = 0.5 if share > 0.5 else 2 * share * (1 - share)
    return bool(across and special.betainc(across, within + 1, chance) < FALSE_ALARM)


def _least_ties(kept: Any) -> int:
    """Count the repeats in the most varied column. An SVM may keep one of two equal rows, so whole
    rows would understate how often they repeat by nature, and so would a single feature."""
    if kept.shape[1] == 1:
        gaps = np.diff(np.unique(_dense(kept)))
        return len(gaps) - len(np.unique(gaps.astype(np.float32)))
    columns = np.sort(_dense(kept[:, :_COLUMNS_COMPARED]).astype(np.float32), axis=0)
    return int((np.diff(columns, axis=0) == 0).sum(axis=0).min())


def _keys(kept: Any, given: Any) -> list[Array]:
    """Return a number that equal rows share, even if rounding moved their last bits."""
    directions = np.random.default_rng(0).normal(size=(kept.shape[1], 2))
    kept, given = (np.nan_to_num(rows @ directions) for rows in (kept, given))
    # An offset that no row has, so that none is left with nothing but rounding error.
    centre = kept.mean(axis=0) + math.pi * kept.std(axis=0)
    return [(rows - centre).astype(np.float32).view(np.uint64).ravel() for rows in (kept, given)]


def _has_their_moments(scaler: Any, given: Any) -> bool:
    if not _has_many_levels(given) or np.any(scaler.n_samples_seen_ != len(given)):
        return False
    spread = np.sqrt(scaler.var_)
    found = np.array([given.mean(axis=0) - scaler.mean_, given.std(axis=0) - spread])
    return bool((np.abs(found) <= 1e-7 * spread).all())


def _has_their_class_means(means: FloatArray, given: Any, members: Array) -> bool:
    """`members` marks, for each class, the given rows that are in it."""
    sizes = members.sum(axis=1, keepdims=True)
    if not sizes.all() or not _has_many_levels(given):
        return False
    errors = members @ given / sizes - means
    return bool((np.abs(errors) <= 1e-6 * given.std(axis=0)).all())


def _has_many_levels(rows: Any) -> bool:
    """A few levels, such as those of a balanced design, can give equal moments by chance."""
    if rows is None or sparse.issparse(rows):
        return False
    return max(len(np.unique(column)) for column in rows.T[:_COLUMNS_COMPARED]) >= FEWEST_ROWS


def _matrix(rows: Any) -> Any:
    """Return rows as a matrix of floats, or None if they are not numbers."""
    if sparse.issparse(rows):
        return rows.tocsr()
    try:
        matrix = np.asarray(rows, dtype=np.float64)
    except (TypeError, ValueError):
        return None
    return np.nan_to_num(matrix, nan=-math.pi) if matrix.ndim == 2 else None


def _dense(matrix: Any) -> FloatArray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
