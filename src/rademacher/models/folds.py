"""Fit an estimator on all the rows, and bound its error approximately, by cross-validation."""

from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Stream, counter_stream
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, counted
from rademacher.core.scores import Scores
from rademacher.inequalities.binomial import clopper_pearson_upper
from rademacher.inference.design import INDEPENDENT
from rademacher.models.advice import advise_on_metric
from rademacher.models.bounds.risk import RISK
from rademacher.models.fitted.observed import Observed, observe
from rademacher.models.fitted.rows import checked_targets
from rademacher.models.guards.refit import require_like_folds
from rademacher.models.guards.related import Relations
from rademacher.models.holdout import ModelQuestion
from rademacher.models.many_classes import model_metric_name
from rademacher.models.result import ModelCertificate
from rademacher.models.risk_result import as_accuracy, loss_certificate, stating_cut
from rademacher.models.scoring import DesignOptions, units_of, with_design
from rademacher.models.split import (
    Partition,
    checked_clone,
    fit_assumptions,
    fit_part,
    kind_of,
    rows_of,
)

FOLDS = 10
# The smallest sample on which the ceiling was measured.
_FEWEST_UNITS = 30
_WAY_OUT = 'Use data="split", which is proved.'
_GROUPS = "The groups are independent draws from one population, and each counts equally."
_STABLE = "The fit on all the rows errs about as often as the fits on nine tenths of them."


def folds_bound(errors: FloatArray, budget: Budget) -> Certificate[float]:
    """Return an approximate ceiling on the refit's error, from each unit's out-of-fold error.

    It is Clopper-Pearson on half of the errors in half of the units. Folds share their training
    rows, which about doubles the variance: Nadeau and Bengio's correction is 2.11 for ten folds.
    There is no proof, and an unstable learner can break it. The audit measures its misses.
    """
    spend = replace(budget, guarantee="approximate").spend(
        "the folds flatter the refit", "Clopper-Pearson on half the counts"
    )
    n = len(errors)
    high = float(clopper_pearson_upper(errors.sum() / 2, n / 2, delta=spend.chance))
    return Certificate(
        estimate=float(errors.mean()), low=0.0, high=high, n=n, ledger=budget.ledger(RISK, spend)
    )


def certify_folds(
    estimator: Any,
    X: Any,
    y: Any,
    question: ModelQuestion,
    design: DesignOptions,
    relations: Relations,
) -> ModelCertificate:
    """Fit a clone without each fold and one on all the rows, and bound the error of the last."""
    _refuse_unmeasured(estimator, question, design)
    targets = checked_targets(y, X)
    rows, groups = np.arange(len(targets)), units_of(design, len(targets))
    units = rows if groups is None else groups
    folds = _folds(units, question.seed, "row" if groups is None else "group")
    parts = [Partition(rows[folds != k], rows[folds == k], groups) for k in range(FOLDS)]
    model, notes = checked_clone(estimator, X, targets, parts, question, design, relations)
    from sklearn.base import clone

    def observed_on(fitted: Any, own: IntArray) -> Observed:
        cut = question.threshold
        return observe(
            fitted, rows_of(X, own), targets[own], loss="zero-one", bounds=None, threshold=cut
        )

    fold_models, errors = [clone(model, safe=False) for _ in parts], np.empty(len(rows))
    for fold_model, part in zip(fold_models, parts, strict=True):
        fit_part(fold_model, X, y, targets, part, question)
        if not hasattr(fold_model, "classes_"):
            raise InputError(_only_errors(f"{type(model).__name__}, which has no classes_"))
        errors[part.held] = observed_on(fold_model, part.held).losses
    fit_part(model, X, y, targets, Partition(rows, rows[:0], groups), question)
    notes += require_like_folds(model, fold_models, X, len(rows), question.seed)
    scores = with_design(Scores(errors[:, None], ["error"], bounds=(0, 1), better="lower"), design)
    notes += relations.check_scores(scores) + scores.notes

    def by_unit(losses: FloatArray) -> FloatArray:
        return np.bincount(units, losses) / np.bincount(units)

    observed, budget = observed_on(model, rows), Budget(question.delta)
    proof = folds_bound(by_unit(errors), budget.each(question.tried, "the models tried"))
    baseline = float(by_unit(observed.constant_losses).mean())
    drawn = INDEPENDENT.assumption if groups is None else _GROUPS
    result = replace(
        loss_certificate(
            type(model).__name__, observed, {"cross-validation": proof}, budget, question.require
        ),
        data="cross-validation",
        method="cross-validation",
        guarantee="approximate",
        empirical=proof.estimate,
        baseline=baseline,
        vacuous=proof.high >= baseline,
        n=proof.n,
        sample=None if groups is None else counted(proof.n, "group"),
        fitted_rows=len(rows),
        seed=question.seed,
        assumptions=(drawn, _STABLE, *fit_assumptions(model, question, design)),
        notes=notes,
        _estimator=model,
    )
    result = stating_cut(replace(result, advice=advise_on_metric(result)), observed.cut)
    return result if question.metric is None else as_accuracy(result, question.require)


def _refuse_unmeasured(estimator: Any, question: ModelQuestion, design: DesignOptions) -> None:
    """With no proof behind the ceiling, it serves only the cases in which it was measured."""
    if (name := model_metric_name(question.metric)) != "accuracy":
        raise InputError(_only_errors(name))
    if question.loss not in (None, "zero-one"):
        raise InputError(_only_errors(f"the {question.loss} loss"))
    if kind_of(estimator) == "regressor":
        raise InputError(_only_errors("a regressor"))
    if others := sorted(set(design) - {"group"}):
        raise InputError(_only_errors(f"rows with {others[0]}=") + " Or give only group=.")
    checks.unused(
        'with data="cross-validation", which bounds an error rate or accuracy',
        method="bootstrap" if question.approximate else None,
        bounds=question.bounds,
        positive=question.positive,
        better=None if question.better == "higher" else question.better,
    )


def _only_errors(asked: str) -> str:
    return (
        "Cross-validation has been measured only for a classifier's error rate or accuracy, and "
        f"not for {asked}. {_WAY_OUT}"
    )


def _folds(units: IntArray, seed: int, noun: str) -> IntArray:
    """Deal whole units into folds at random, without reading X or y. Return each row's fold."""
    count = int(units.max()) + 1
    if count < _FEWEST_UNITS:
        raise InputError(
            f"Cross-validation needs at least {_FEWEST_UNITS} {noun}s, not {count}. {_WAY_OUT}"
        )
    keys = counter_stream(seed, Stream.SPLIT).random_raw(count)
    return np.asarray(np.argsort(keys, kind="stable")[units] % FOLDS)
