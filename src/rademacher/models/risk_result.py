"""Bounds on a model's mean loss, as the result that a user gets."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rademacher.core import checks
from rademacher.core.budget import Budget, Certificate
from rademacher.core.result import Requirement
from rademacher.models.advice import advise
from rademacher.models.fitted.answers import Cut
from rademacher.models.fitted.observed import Observed
from rademacher.models.question import ModelQuestion
from rademacher.models.result import ModelCertificate, RouteFigure
from rademacher.models.risk import RISK


def loss_certificate(
    model: Any,
    observed: Observed,
    proofs: dict[str, Certificate[float]],
    question: ModelQuestion,
    assumptions: tuple[str, ...],
    offers: Sequence[str] = (),
) -> ModelCertificate:
    """State the least of several bounds that share delta.

    The result is labelled as a hold-out's, so any other caller must replace `data` and `method`.
    If the bound is weak, its advice lists `offers`, which are other ways to certify the model.
    """
    budget, require = Budget(question.delta), question.require
    require = None if require is None else checks.inside(require, "require", (0, observed.ceiling))
    bound = min(proof.high for proof in proofs.values())
    baseline = float(observed.constant_losses.mean())
    result = ModelCertificate(
        model=type(model).__name__,
        data="holdout",
        loss=observed.loss_name,
        bounds=None if observed.loss is None else observed.loss.bounds,
        bound=bound,
        empirical=float(observed.losses.mean()),
        unclipped=observed.unclipped,
        baseline=baseline,
        vacuous=bool(bound >= baseline),
        routes=tuple(RouteFigure.of(route, p.high, p.ledger) for route, p in proofs.items()),
        advice=advise(observed, proofs, budget.delta, offers),
        require=None if require is None else Requirement(require, bool(bound <= require)),
        n=len(observed.losses),
        delta=budget.delta,
        method="holdout",
        guarantee="proved",
        assumptions=assumptions,
        ledger=(budget.ledger(RISK, *(s for p in proofs.values() for s in p.ledger.spends)),),
    )
    return stating_cut(result, observed.cut)


def stating_cut(result: ModelCertificate, cut: Cut | None) -> ModelCertificate:
    """Add the rule by which the model's outputs became classes, if they were cut."""
    if cut is None:
        return result
    assumptions = (*result.assumptions, cut.describe(result.model))
    return replace(result, threshold=cut.threshold, assumptions=assumptions)


def as_accuracy(result: ModelCertificate) -> ModelCertificate:
    """Restate a ceiling on the error rate as a floor under the accuracy."""
    assert result.baseline is not None
    bound, advice, gate = _floor(result.bound), result.advice, result.require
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
        require=None if gate is None else Requirement(gate.value, bound >= gate.value),
    )


def _floor(error: float) -> float:
    return max(math.nextafter(1 - error, 0.0), 0.0)
