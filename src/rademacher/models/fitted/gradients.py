"""The gradient of a linear model's loss, row by row. On its training rows the terms cancel."""

from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, FloatArray
from rademacher.models.fitted.walk import sklearn_name

_LEAST_SQUARES = {"LinearRegression", "BayesianRidge", "PoissonRegressor"} | {
    name + suffix for name in ("Ridge", "Lasso", "ElasticNet", "LassoLars") for suffix in ("", "CV")
}
_MOST_OUTPUTS = 4
_MOST_DIRECTIONS = 64
_ROWS_PER_DIRECTION = 5


def residuals_of(model: Any, X: Any, y: Array) -> FloatArray | None:
    """Return the loss's derivative in each row's outputs, or None if that loss is not known.

    Only the first few outputs are kept, and a factor common to all rows is left out.
    """
    kind = sklearn_name(model)
    if kind in _LEAST_SQUARES and y.dtype.kind in "biuf":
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


def gradient_terms(model: Any, features: Any, residuals: FloatArray) -> FloatArray:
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
