"""Whether a linear model's gradients cancel on some rows, as they do on its training rows."""

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse, special

from rademacher.core.arrays import Array, FloatArray
from rademacher.models.fitted.walk import sklearn_name
from rademacher.models.guards.leaves import FEWEST_ROWS
from rademacher.tables.copies import FALSE_ALARM

_LEAST_SQUARES = {"LinearRegression", "BayesianRidge", "PoissonRegressor"} | {
    name + suffix for name in ("Ridge", "Lasso", "ElasticNet", "LassoLars") for suffix in ("", "CV")
}
_MOST_OUTPUTS = 4
_MOST_DIRECTIONS = 64
_ROWS_PER_DIRECTION = 5
# A direction this much shorter than the longest may be only rounding error.
_LEAST_LENGTH = 1e-5


def residuals_of(model: Any, X: Any, y: Array) -> FloatArray | None:
    """Return the loss's derivative in each row's outputs, or None if that loss is not known.

    Only the first few outputs are kept, and a factor common to all rows is left out.
    """
    kind = sklearn_name(model)
    if kind in _LEAST_SQUARES and isinstance(y.item(0), Real):
        return model.predict(X).reshape(len(y), -1) - y[:, None].astype(np.float64)
    is_squared_hinge = kind == "LinearSVC" and model.loss == "squared_hinge"
    if not (is_squared_hinge or kind.startswith(("LogisticRegression", "RidgeClassifier"))):
        return None
    outputs = slice(1, 2) if len(model.classes_) == 2 else slice(_MOST_OUTPUTS)
    is_class = np.column_stack([y == label for label in model.classes_[outputs]])
    if kind.startswith("Logistic"):
        # The last class's residual is minus the sum of the others.
        residuals = (model.predict_proba(X)[:, outputs] - is_class)[:, : len(model.classes_) - 1]
    else:
        signs = 2.0 * is_class - 1
        residuals = model.decision_function(X).reshape(len(y), -1)[:, :_MOST_OUTPUTS] - signs
        if is_squared_hinge:
            residuals[residuals * signs > 0] = 0
    return residuals * _class_weights(model.class_weight, y)[:, None]


def gradient_vanishes(model: Any, features: Any, residuals: FloatArray) -> bool:
    """Whether the rows' gradients cancel more closely than those of independent rows could.

    On fresh rows, their whitened sum has a squared length like a noncentral chi-square. So the
    central one's lower tail bounds the chance of a sum this small.
    """
    n = len(residuals)
    if features is None or n < FEWEST_ROWS:
        return False
    terms = _gradient_terms(model, features, residuals)
    if not np.isfinite(terms).all():
        return False
    terms /= np.maximum(np.abs(terms).max(axis=0), np.finfo(np.float64).tiny)
    directions, lengths, _ = np.linalg.svd(terms, full_matrices=False)
    sums = directions[:, lengths > _LEAST_LENGTH * lengths[0]].sum(axis=0)
    # Discrete rows can cancel exactly by chance, so count the sum as no less than a row's step.
    squared_length = max(sums @ sums, len(sums) / (2 * n))
    return bool(len(sums) and special.chdtr(len(sums), squared_length) < FALSE_ALARM)


def interpolates(model: Any, X: Any, residuals: FloatArray) -> bool:
    """Whether least squares fits the rows exactly, and they are as many as its free parameters."""
    n = len(residuals)
    if n < FEWEST_ROWS or not hasattr(model, "rank_") or n - model.rank_ not in (0, 1):
        return False
    return bool(np.abs(residuals).max() < _LEAST_LENGTH * np.ptp(model.predict(X)))


def _gradient_terms(model: Any, features: Any, residuals: FloatArray) -> FloatArray:
    """Return each row's gradient, along a few directions in which no penalty pulls.

    A penalty's gradient lies along the weights, or for an l1 penalty along the signs of those
    that are not zero. So its strength need not be known.
    """
    directions = min(_MOST_DIRECTIONS, len(residuals) // _ROWS_PER_DIRECTION)
    each = max(directions // residuals.shape[1], 1)
    coefficients = model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_
    outputs = zip(np.atleast_2d(coefficients), residuals.T, strict=False)
    return np.hstack(
        [
            residual[:, None] * _free_columns(model, features, weights, each)
            for weights, residual in outputs
        ]
    )


def _free_columns(model: Any, features: Any, weights: Array, count: int) -> FloatArray:
    """Return up to `count` mixtures of the features that no penalty sees, and the intercept's."""
    has_l1 = (weights == 0).any() or getattr(model, "l1_ratio", None) or hasattr(model, "dual_gap_")
    pulls = np.column_stack([weights, np.sign(weights)] if has_l1 else [weights])
    squares = features.power(2, np.float64) if sparse.issparse(features) else features**2
    scales = np.sqrt(np.asarray(squares.mean(axis=0)).ravel())
    active = np.flatnonzero((weights != 0) & (scales > 0))
    pulls = np.linalg.qr(pulls[active] / scales[active, None])[0]
    shape = len(active), min(count, len(active) - pulls.shape[1])
    draws = np.random.default_rng(0).normal(size=shape)
    mixtures = (draws - pulls @ (pulls.T @ draws)) / scales[active, None]
    # liblinear penalises the intercept too.
    is_penalised = sklearn_name(model) == "LinearSVC" or getattr(model, "solver", "") == "liblinear"
    constant = np.full(features.shape[0], float(model.fit_intercept and not is_penalised))
    return np.column_stack([features[:, active] @ mixtures, constant])


def _class_weights(class_weight: Any, y: Array) -> FloatArray:
    if class_weight == "balanced":
        _, codes, counts = np.unique(y.astype(str), return_inverse=True, return_counts=True)
        return 1 / counts[codes]
    return np.array([(class_weight or {}).get(label, 1.0) for label in y.tolist()])
