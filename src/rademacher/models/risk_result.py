"""Bounds on a model's mean loss, as the result that a user gets."""

import math
from dataclasses import replace

from rademacher.core import checks
from rademacher.core.budget import Budget, Certificate
from rademacher.core.result import Requirement
from rademacher.models.advice import advise
from rademacher.models.bounds.risk import RISK
from rademacher.models.fitted.answers import Cut
from rademacher.models.fitted.observed import Observed
from rademacher.models.result import ModelCertificate, RouteFigure


def loss_certificate(
    name: str,
    observed: Observed,
    proofs: dict[str, Certificate[float]],
    budget: Budget,
    require: float | None,
) -> ModelCertificate:
    """State the least of bounds that share `budget`. The caller adds what they rest on."""
    require = None if require is None else checks.inside(require, "require", (0, observed.ceiling))
    bound = min(proof.high for proof in proofs.values())
    return ModelCertificate(
        model=name,
        data="holdout" if "holdout" in proofs else "training",
        loss="zero-one" if observed.loss is None else observed.loss.name,
        bounds=None if observed.loss is None else observed.loss.bounds,
        bound=bound,
        empirical=float(observed.losses.mean()),
        unclipped=observed.unclipped,
        baseline=float(observed.baseline),
        vacuous=bool(bound >= observed.baseline),
        subject="own",
        routes=tuple(RouteFigure.of(route, p.high, p.ledger) for route, p in proofs.items()),
        advice=advise(observed, proofs, delta=budget.delta),
        require=None if require is None else Requirement(require, bool(bound <= require)),
        n=len(observed.losses),
        delta=budget.delta,
        method="holdout" if "holdout" in proofs else "auto",
        guarantee="proved",
        assumptions=(),
        ledger=(budget.ledger(RISK, *(s for p in proofs.values() for s in p.ledger.spends)),),
    )


def stating_cut(result: ModelCertificate, cut: Cut | None) -> ModelCertificate:
    """Add the rule by which the model's outputs became classes, if they were cut."""
    if cut is None:
        return result
    assumptions = (*result.assumptions, cut.describe(result.model))
    return replace(result, threshold=cut.threshold, assumptions=assumptions)


def as_accuracy(result: ModelCertificate, require: float | None) -> ModelCertificate:
    """Restate a ceiling on the error rate as a floor under the accuracy."""
    assert result.baseline is not None
    bound = _floor(result.bound)
    advice = result.advice
    if len(advice) > 1:  # Only the advice on a weak bound has figures.
        advice += ("Those figures are error rates, or 1 - accuracy.",)
    return replace(
        result,
        loss=None,
        metric="accuracy",
        quantity="accuracy",
        better="higher",
        bound=bound,
        empirical=1 - result.empirical,
        baseline=1 - result.baseline,
        routes=tuple(replace(route, bound=_floor(route.bound)) for route in result.routes),
        advice=advice,
        require=None if require is None else Requirement(require, bound >= require),
    )


def _floor(error: float) -> float:
    return max(math.nextafter(1 - error, 0.0), 0.0)
