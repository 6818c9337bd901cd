"""TWIN: any classifier is nearly as good as a refitted copy that it seldom contradicts."""

from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core.arrays import Array
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError
from rademacher.models.bounds.holdout import twin_bound
from rademacher.models.fitted.decisions import predicted_labels
from rademacher.models.fitted.rows import count_rows, fingerprints, take_rows
from rademacher.models.fitted.training import Training
from rademacher.models.guards.batches import is_stock
from rademacher.models.routes import refit

HELD_OUT_SHARE = 0.2
_NATURAL_REPEATS = 0.05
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


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Refit on a random 80% of the rows, and test the twin on the rest."""
    unlabelled, n = fit.options.unlabelled, len(fit.observed.losses)
    _require_fresh(fit, unlabelled)
    labels = np.asarray(fit.observed.classes)[fit.observed.targets]
    order = np.random.default_rng(fit.options.seed).permutation(n)
    held, kept = np.split(order, [max(round(n * HELD_OUT_SHARE), 1)])
    # A clone of scikit-learn's own classes forgets its fit. Anything else has to be checked.
    trusted = fit.options.refit is None and is_stock(fit.model)
    train = refit.refit if trusted else refit.checked_refit
    twin = train(fit, take_rows(fit.X, kept), labels[kept])
    cut = refit.cut_of_twin(fit, twin)
    errors = predicted_labels(twin, take_rows(fit.X, held), cut) != labels[held]
    own = predicted_labels(fit.model, unlabelled, fit.observed.cut)
    differ = predicted_labels(twin, unlabelled, cut) != own
    if not trusted:
        refit.require_no_familiarity(twin, take_rows(fit.X, held), unlabelled, cut)
        # Last, as a refit such as `estimator.fit` overwrites the twin.
        refit.require_no_head_start(fit, labels, kept, held)
    proof = twin_bound(
        errors.astype(np.float64), differ.astype(np.float64), budget, tried=fit.options.tried
    )
    return replace(proof, assumptions=_ASSUMPTIONS)


def _require_fresh(fit: Training, unlabelled: Any) -> None:
    """Fresh rows repeat training rows about as often as those repeat one another."""
    if not count_rows(unlabelled):
        raise InputError("unlabelled has no rows.")
    expected, prints = _repeated_share(fit.fingerprints), fingerprints(unlabelled)
    seen = np.isin(prints, fit.fingerprints)
    if seen.mean() > expected + 3 / np.sqrt(min(len(seen), len(np.unique(fit.fingerprints)))):
        raise InputError(
            f"{seen.mean():.0%} of the unlabelled rows are training rows. Give fresh rows, which "
            "the model has not seen."
        )
    _require_no_copies(fit, prints)


def _require_no_copies(fit: Training, unlabelled: Array) -> None:
    """Fresh rows repeat one another about as often as they repeat a training row (Good-Turing)."""
    repeated = _repeated_share(unlabelled)
    expected = max(np.isin(fit.fingerprints, unlabelled).mean(), _repeated_share(fit.fingerprints))
    noise = 3 / np.sqrt(len(fit.fingerprints)) + 4 / np.sqrt(len(unlabelled))
    if repeated > expected + noise + _NATURAL_REPEATS:
        raise InputError(
            f"{repeated:.0%} of the unlabelled rows are repeated, where about {expected:.0%} would "
            "be by chance. Copies are not independent: give each example once."
        )


def _repeated_share(prints: Array) -> float:
    _, uses = np.unique(prints, return_counts=True)
    return float(uses[uses > 1].sum() / uses.sum())
