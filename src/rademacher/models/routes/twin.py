"""TWIN: any classifier is nearly as good as a refitted copy that it seldom contradicts."""

from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core.certificate import Certificate
from rademacher.core.errors import InputError, NoRoute
from rademacher.models.observing import predicted_labels
from rademacher.models.rows import count_rows, fingerprints, take_rows
from rademacher.models.training import Training, sklearn_name
from rademacher.theorems.holdout import twin_bound

HELD_OUT_SHARE = 0.2
_ASSUMPTIONS = (
    "The unlabelled rows are fresh draws from the same population, unseen by the model.",
    "Refitting starts from nothing: no weight or setting is carried over from all the rows, and "
    "any frozen step was fitted on other rows.",
)


def applies(fit: Training) -> bool:
    """Whether there are unlabelled rows to compare a classifier on."""
    return fit.is_zero_one and fit.options.unlabelled is not None


def uses(_fit: Training) -> tuple[str, ...]:
    """The options that the route reads."""
    return ("unlabelled", "refit")


def certify(fit: Training, delta: float) -> Certificate[float]:
    """Refit on a random 80% of the rows, and test the twin on the rest."""
    unlabelled, n = fit.options.unlabelled, len(fit.observed.losses)
    _require_fresh(fit, unlabelled)
    labels = np.asarray(fit.observed.classes)[fit.observed.targets]
    order = np.random.default_rng(fit.options.seed).permutation(n)
    held, kept = np.split(order, [max(round(n * HELD_OUT_SHARE), 1)])
    twin = _refit(fit, take_rows(fit.X, kept), labels[kept])
    errors = predicted_labels(twin, take_rows(fit.X, held)) != labels[held]
    differ = predicted_labels(twin, unlabelled) != predicted_labels(fit.model, unlabelled)
    proof = twin_bound(
        errors.astype(np.float64), differ.astype(np.float64), delta=delta, tried=fit.options.tried
    )
    return replace(proof, assumptions=_ASSUMPTIONS)


def _require_fresh(fit: Training, unlabelled: Any) -> None:
    """Fresh rows repeat training rows about as often as those repeat one another."""
    if not count_rows(unlabelled):
        raise InputError("unlabelled has no rows.")
    _, uses = np.unique(fit.fingerprints, return_counts=True)
    expected = uses[uses > 1].sum() / uses.sum()
    seen = np.isin(fingerprints(unlabelled), fit.fingerprints)
    if seen.mean() > expected + 3 / np.sqrt(min(len(seen), len(uses))):
        raise InputError(
            f"{seen.mean():.0%} of the unlabelled rows are training rows. Give fresh rows, which "
            "the model has not seen."
        )


def _refit(fit: Training, X: Any, y: Any) -> Any:
    if fit.options.refit is not None:
        twin = fit.options.refit(X, y)
        if twin is fit.model:
            raise InputError("refit returned the very model being certified. Train a new one.")
        return twin
    if not hasattr(fit.model, "get_params"):
        raise NoRoute(
            "This model cannot be cloned. Give refit, a function of X and y that trains one."
        )
    from sklearn.base import clone

    twin = clone(fit.model)
    if _holds_frozen_predictor(twin):
        raise NoRoute(
            "A copy of this model keeps what it learned. Give refit, which trains a new one."
        )
    try:
        return twin.fit(X, y)
    except ValueError as error:
        raise NoRoute(f"Refitting on 80% of the rows failed: {error}") from error


def _holds_frozen_predictor(value: Any) -> bool:
    """Such a part survives cloning, even as one of a search's candidates, and may hold the fit."""
    if sklearn_name(value) == "FrozenEstimator":
        return hasattr(value, "predict")
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(map(_holds_frozen_predictor, value))
