"""Certify a model on rows that it has not seen, by a loss or by any metric."""

from dataclasses import replace
from typing import Any

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.flags import option
from rademacher.core.result import Requirement
from rademacher.core.scores import Scores
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally
from rademacher.inference.design import INDEPENDENT
from rademacher.inference.metrics import metric_of
from rademacher.inference.union import bound_best
from rademacher.models.advice import advise_on_metric
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.rows import checked_targets
from rademacher.models.guards.copies import require_no_copies
from rademacher.models.guards.freshness import require_unseen
from rademacher.models.question import ModelQuestion
from rademacher.models.result import ModelCertificate, RouteFigure, loss_words
from rademacher.models.risk import ABOVE, risk_certificate, with_unions
from rademacher.models.risk_result import loss_certificate, stating_cut
from rademacher.models.scoring import Scoring
from rademacher.tables.declarations import require_direction

_UNSEEN = "These rows played no part in fitting or tuning the model."


def certify_holdout(
    model: Any, X: Any, y: Any, question: ModelQuestion, *, is_fresh: bool = False
) -> ModelCertificate:
    """Bound the model's true loss or metric on its bad side.

    The rows played no part in fitting the `tried` models that it was picked from, and each of those
    gets an equal share of delta. The limit is the one that `select` gives the same predictions.
    `is_fresh` says that the caller held the rows out itself, and has checked them for copies.
    """
    name, targets = type(model).__name__, checked_targets(y, X)
    if question.metric is None:
        return _by_loss(model, X, targets, question, is_fresh=is_fresh)
    scoring = Scoring(question, targets)
    scores, cuts = scoring.of_models({name: model}, X)
    require_direction(
        scores.provenance, (), is_gate=question.require is not None, needs_range=False
    )
    notes = () if is_fresh else _require_fresh(model, X, targets, question)
    notes += question.relations.check_scores(scores)
    baseline = None
    if (constants := scoring.of_constants(scores)) is not None:
        rivals = metric_of(
            constants, seed=question.seed, approximate=question.method == "bootstrap"
        )
        baseline = float(rivals.estimates[rivals.ranking[0]])
    result = replace(_certify(scores, baseline, question, notes), metric=scoring.name)
    return stating_cut(result, cuts.get(name))


def holdout_bound(losses: FloatArray, budget: Budget, *, ceiling: float) -> Certificate[float]:
    """Bound the true mean of losses in [0, ceiling], by the exact limit.

    The rows are i.i.d., and played no part in fitting the model. Clopper and Pearson (1934) for
    0/1 losses, and Gaffke's bound for others.
    """
    (upper,), spend = EXACT.upper(Tally.of_losses(losses / ceiling), budget, ABOVE)
    spend = replace(spend, inequality=with_unions(spend.inequality, spend))
    return risk_certificate(float(losses.mean()), ceiling * float(upper), len(losses), spend)


def _by_loss(
    model: Any, X: Any, targets: Array, question: ModelQuestion, *, is_fresh: bool
) -> ModelCertificate:
    observed = observe(model, X, targets, question)
    # A model remembers a classifier's labels as they were given, and a regressor's as numbers.
    targets = observed.targets if observed.classes is None else targets
    notes = () if is_fresh else _require_fresh(model, X, targets, question)

    def arranged(losses: FloatArray) -> Scores:
        names, limits = [type(model).__name__], (0, observed.ceiling)
        words = loss_words(observed.loss_name)
        return question.arranged(
            Scores(losses[:, None], names, bounds=limits, better="lower", metric=words)
        )

    scores = arranged(observed.losses)
    notes += question.relations.check_scores(scores)
    if not question.design and question.method != "bootstrap":
        proof = holdout_bound(observed.losses, question.budget_each, ceiling=observed.ceiling)
        assumptions = (INDEPENDENT.assumption, _UNSEEN)
        result = loss_certificate(model, observed, {"holdout": proof}, question, assumptions)
        return replace(result, notes=notes)

    constant = arranged(observed.constant_losses.clip(0, observed.ceiling))
    baseline = metric_of(constant, seed=question.seed).estimates.item()
    return replace(
        stating_cut(_certify(scores, baseline, question, notes), observed.cut),
        metric=None,
        loss=observed.loss_name,
        bounds=None if observed.loss is None else observed.loss.bounds,
        # That is a mean over rows, which the estimate over equal strata or groups is not.
        unclipped=None if {"strata", "group"} & set(question.design) else observed.unclipped,
    )


def _require_fresh(model: Any, X: Any, targets: Array, question: ModelQuestion) -> tuple[str, ...]:
    units = question.units(len(targets))
    notes = require_no_copies(X, targets, units, allow_repeats=question.allow_repeats)
    way_out = (
        "Give rows that it has not seen, or use data='split', in Python, to fit a copy on some of "
        "these and certify it on the rest. To certify this very model on them, use "
        f"{option('data', 'training')}."
    )
    require_unseen(type(model).__name__, model, X, targets, way_out=way_out)
    return notes


def _certify(
    scores: Scores, baseline: float | None, question: ModelQuestion, notes: tuple[str, ...]
) -> ModelCertificate:
    if question.group_column is not None:
        scores = replace(scores, grouped_by=question.group_column, borrow=True)
    approximate = question.method == "bootstrap"
    metric = metric_of(scores, seed=question.seed, approximate=approximate)
    units, require = metric.units, question.require
    require = None if require is None else checks.inside(require, "require", units.bounds)
    proof = bound_best(metric, question.budget_each)
    bound = float(getattr(proof, metric.bad_side))
    vacuous = bool(units.is_as_good(units.worst if baseline is None else baseline, bound))
    result = ModelCertificate(
        model=scores.names[0],
        data="holdout",
        metric=scores.measure.metric,
        quantity=metric.words,
        better=units.better,
        bound=bound,
        empirical=proof.estimate,
        baseline=baseline,
        vacuous=vacuous,
        routes=(RouteFigure.of("holdout", bound, proof.ledger),),
        require=None if require is None else Requirement(require, units.is_as_good(bound, require)),
        sample=None if metric.design == INDEPENDENT else metric.design.describe(metric.n),
        n=metric.n,
        delta=question.delta,
        method="bootstrap" if approximate else "holdout",
        guarantee=proof.ledger.guarantee,
        assumptions=(metric.design.assumption, *metric.assumptions, _UNSEEN),
        notes=notes + scores.notes + metric.notes,
        ledger=(replace(proof.ledger, statement=f"true {metric.words}"),),
        seed=metric.seed,
    )
    return replace(result, advice=advise_on_metric(result))
