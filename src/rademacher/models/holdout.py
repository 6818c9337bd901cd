"""Certify a model on rows that it has not seen, by a loss or by any metric."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.options import Better, Bounds, ModelLoss
from rademacher.core.result import Requirement
from rademacher.core.scores import Scores
from rademacher.inference.design import INDEPENDENT
from rademacher.inference.metrics import metric_of
from rademacher.inference.union import bound_best
from rademacher.models.advice import advise_on_metric
from rademacher.models.bounds.holdout import holdout_bound
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.rows import checked_targets
from rademacher.models.guards.copies import require_no_copies
from rademacher.models.guards.freshness import require_unseen
from rademacher.models.result import ModelCertificate, RouteFigure
from rademacher.models.risk_result import loss_certificate, stating_cut
from rademacher.models.scoring import DesignOptions, MetricChoice, Scoring, units_of, with_design

_UNSEEN = "These rows played no part in fitting or tuning the model."
_WAY_OUT = (
    'Give rows that it has not seen, or use data="split", in Python, to fit a copy on some of '
    'these and certify it on the rest. To certify this very model on them, use data="training".'
)


CheckScores = Callable[[Scores], tuple[str, ...]]
"""Refuses scores whose rows are seen to be related, or returns notes."""


@dataclass(frozen=True, kw_only=True)
class ModelQuestion:
    """What to bound and how surely, whichever rows it is asked of."""

    metric: MetricChoice | None
    positive: object
    better: Better | None
    loss: ModelLoss | None
    bounds: Bounds | None
    threshold: float | None
    approximate: bool
    delta: float
    require: float | None
    tried: int
    seed: int
    allow_repeats: bool


def certify_holdout(
    model: Any,
    X: Any,
    y: Any,
    question: ModelQuestion,
    design: DesignOptions,
    check_scores: CheckScores,
    *,
    is_fresh: bool = False,
) -> ModelCertificate:
    """Bound the model's true loss or metric on its bad side.

    The rows played no part in fitting the `tried` models that it was picked from, and each of those
    gets an equal share of delta. The limit is the one that `select` gives the same predictions.
    `is_fresh` says that the caller held the rows out itself, and has checked them for copies.
    """
    if question.metric is None:
        return _by_loss(model, X, y, question, design, check_scores, is_fresh=is_fresh)
    name, targets = type(model).__name__, checked_targets(y, X)
    scoring = Scoring(
        question.metric, targets, question.positive, question.better, design, question.threshold
    )
    scores, cuts = scoring.of_models({name: model}, X)
    notes = () if is_fresh else _require_fresh(model, X, targets, question, design)
    notes += check_scores(scores)
    baseline = None
    if (constants := scoring.of_constants(scores)) is not None:
        rivals = metric_of(constants, seed=question.seed, approximate=question.approximate)
        baseline = float(rivals.estimates[rivals.ranking[0]])
    result = replace(_certify(scores, baseline, question, notes), metric=scoring.name)
    return stating_cut(result, cuts.get(name))


def _require_fresh(
    model: Any, X: Any, targets: Any, question: ModelQuestion, design: DesignOptions
) -> tuple[str, ...]:
    units = units_of(design, len(targets))
    notes = require_no_copies(X, targets, units, allow_repeats=question.allow_repeats)
    require_unseen(type(model).__name__, model, X, targets, way_out=_WAY_OUT)
    return notes


def _by_loss(
    model: Any,
    X: Any,
    y: Any,
    question: ModelQuestion,
    design: DesignOptions,
    check_scores: CheckScores,
    *,
    is_fresh: bool,
) -> ModelCertificate:
    observed = observe(
        model, X, y, loss=question.loss, bounds=question.bounds, threshold=question.threshold
    )
    notes = () if is_fresh else _require_fresh(model, X, observed.targets, question, design)
    budget, name = Budget(question.delta), type(model).__name__

    def arranged(losses: Any) -> Scores:
        plain = Scores(losses[:, None], [name], bounds=(0, observed.ceiling), better="lower")
        return with_design(plain, design)

    notes += check_scores(scores := arranged(observed.losses))
    if not design and not question.approximate:
        proof = holdout_bound(
            observed.losses, budget, ceiling=observed.ceiling, tried=question.tried
        )
        result = loss_certificate(name, observed, {"holdout": proof}, budget, question.require)
        result = replace(result, assumptions=(INDEPENDENT.assumption, _UNSEEN), notes=notes)
        return stating_cut(result, observed.cut)

    constant = arranged(observed.constant_losses.clip(0, observed.ceiling))
    baseline = metric_of(constant, seed=question.seed).estimates.item()
    result = _certify(scores, baseline, question, notes)
    return replace(
        stating_cut(result, observed.cut),
        metric=None,
        quantity=None,
        loss="zero-one" if observed.loss is None else observed.loss.name,
        bounds=None if observed.loss is None else observed.loss.bounds,
        # That is a mean over rows, which the estimate over equal strata or groups is not.
        unclipped=None if {"strata", "group"} & set(design) else observed.unclipped,
    )


def _certify(
    scores: Scores, baseline: float | None, question: ModelQuestion, notes: tuple[str, ...]
) -> ModelCertificate:
    metric = metric_of(scores, seed=question.seed, approximate=question.approximate)
    units, require = metric.units, question.require
    require = None if require is None else checks.inside(require, "require", units.bounds)
    proof = bound_best(metric, Budget(question.delta).each(question.tried, "the models tried"))
    bound = float(getattr(proof, metric.bad_side))
    vacuous = bool(units.is_as_good(units.worst if baseline is None else baseline, bound))
    result = ModelCertificate(
        model=scores.names[0],
        data="holdout",
        loss=None,
        metric=scores.measure.metric,
        quantity=metric.words,
        better=units.better,
        bounds=None,
        bound=bound,
        empirical=proof.estimate,
        unclipped=None,
        baseline=baseline,
        vacuous=vacuous,
        subject="own",
        routes=(RouteFigure.of("holdout", bound, proof.ledger),),
        advice=(),
        require=None if require is None else Requirement(require, units.is_as_good(bound, require)),
        sample=None if metric.design == INDEPENDENT else metric.design.describe(metric.n),
        n=metric.n,
        delta=question.delta,
        method="bootstrap" if question.approximate else "holdout",
        guarantee=proof.ledger.guarantee,
        assumptions=(metric.design.assumption, *metric.assumptions, _UNSEEN),
        notes=notes + scores.notes + metric.notes,
        ledger=(replace(proof.ledger, statement=f"true {metric.words or 'risk'}"),),
        seed=metric.seed,
    )
    return replace(result, advice=advise_on_metric(result))
