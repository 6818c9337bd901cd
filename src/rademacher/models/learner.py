"""A training procedure as a function class: how well can it fit noise?"""

import contextlib
import copy
from functools import partial
from typing import Any

import numpy as np

from rademacher.classes.base import FunctionClass
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.progress import tracked
from rademacher.models.fitted.rows import copy_of
from rademacher.models.networks.trace import examples, is_torch

_EPOCHS = 200
_LEARNING_RATE = 0.01


class Learner(FunctionClass):
    """Whatever a training procedure can produce on X, with predictions clipped to [-1, 1].

    `estimator` has `fit` and `predict`, and is copied for each fit. Or it is a function
    `train(X, y)` that returns a model with `predict`, a function of X, or its predictions on X.
    The labels are -1 and +1. Training is only a search, so use `lower_estimate`: 1 means that
    the procedure fits any labels, and near 0 that it does not fit noise.

    Parameters
    ----------
    estimator : estimator, function or PyTorch module
        An estimator that refuses -1, as XGBoost's classifiers do, gets 0 and 1, and its predictions
        are mapped back. A module has one output, or two whose difference is its score. Each draw
        trains a copy with fresh weights, by Adam on the hinge loss. Frozen weights are kept.
    X : array-like
        One row for each example.
    epochs : int, default 200
        For a module: the passes over X, in batches of at most 256 rows.
    learning_rate : float, default 0.01
        For a module: Adam's step size.

    Examples
    --------
    >>> import rademacher as rd
    >>> memoriser = rd.Learner(lambda X, y: y, [[0.0], [1.0], [2.0]])
    >>> rd.lower_estimate(memoriser, rng=0).found
    1.0
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        *,
        epochs: int | None = None,
        learning_rate: float | None = None,
    ) -> None:
        if isinstance(estimator, type):
            raise InputError(f"Pass an estimator, not its class: {estimator.__name__}().")
        if not (
            hasattr(estimator, "predict") if hasattr(estimator, "fit") else callable(estimator)
        ):
            raise InputError(
                "Learner needs an estimator with fit and predict, or a function train(X, y); "
                f"a {type(estimator).__name__} is neither."
            )
        # X stays as it came, as a pipeline may need its column names or its text.
        shape = getattr(X, "shape", (len(X),) if isinstance(X, list | tuple) else ())
        if not shape or not shape[0]:
            raise InputError("X must hold at least one example, with one row for each.")
        if is_torch(estimator) and not hasattr(estimator, "fit"):
            from rademacher.models.networks.training import fit_signs

            epochs = checks.count(_EPOCHS if epochs is None else epochs, "epochs")
            rate = _LEARNING_RATE if learning_rate is None else learning_rate
            rate = checks.positive(rate, "learning_rate")
            estimator = partial(fit_signs, estimator, epochs=epochs, learning_rate=rate)
            X = examples(X)
        else:
            checks.unused("without a PyTorch module", epochs=epochs, learning_rate=learning_rate)
        self._estimator, self._inputs = estimator, X
        self.n = int(shape[0])
        self.bounds = (-1.0, 1.0)

    def search(self, signs: Array) -> FloatArray:
        """Train on each row of signs, and return the sum of sign times prediction."""
        rows = list(np.atleast_2d(signs).astype(np.int64))
        return np.array([row @ self._fit(row) for row in tracked(rows, "Fitting random labels")])

    def _fit(self, labels: Array) -> FloatArray:
        try:
            predictions = np.asarray(self._train_and_predict(labels.copy()))
        except InputError:
            raise
        except ValueError as error:
            # Many classifiers refuse a single class. The only thing to predict is that class.
            if (labels == labels[0]).all():
                return labels.astype(np.float64)
            predictions = self._on_zeros_and_ones(labels, error)
        if predictions.shape not in ((self.n,), (self.n, 1)):
            raise InputError(
                f"Training must give one prediction for each of the {self.n:,} examples, not an "
                f"array of shape {predictions.shape}. A function must return its model."
            )
        values = finite_array(predictions.ravel(), "The predictions", ndim=1)
        if values.dtype == bool:
            return np.where(values, 1.0, -1.0)
        return np.clip(values.astype(np.float64), -1.0, 1.0)

    def _on_zeros_and_ones(self, labels: Array, refusal: ValueError) -> Array:
        """Try the only labels that XGBoost takes, alone or inside a pipeline or a search."""
        if hasattr(self._estimator, "fit"):
            with contextlib.suppress(ValueError):
                return 2.0 * np.asarray(self._train_and_predict((labels + 1) // 2)) - 1
        raise InputError(f"Training on labels of -1 and +1 failed: {refusal}") from refusal

    def _train_and_predict(self, labels: Array) -> Any:
        inputs = copy_of(self._inputs)
        if hasattr(self._estimator, "fit"):
            # scikit-learn's own copy forgets any earlier fit, which a warm start would use.
            clone = getattr(self._estimator, "__sklearn_clone__", None)
            model = clone() if clone else copy.deepcopy(self._estimator)
            model.fit(inputs, labels)
        else:
            model = self._estimator(inputs, labels)
        predict = getattr(model, "predict", model)
        return predict(copy_of(self._inputs)) if callable(predict) else model
