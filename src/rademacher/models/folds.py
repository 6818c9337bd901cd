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
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.rows import take_rows
from rademacher.models.guards.refit import require_like_folds
from rademacher.models.question import ModelQuestion
from rademacher.models.result import ModelCertificate
from rademacher.models.risk import RISK
from rademacher.models.risk_result import as_accuracy, loss_certificate
from rademacher.models.split import Fitting, kind_of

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


def certify_folds(estimator: Any, X: Any, y: Any, question: ModelQuestion) -> ModelCertificate:
    """Fit a clone without each fold and one on all the rows, and bound the error of the last."""
    _refuse_unmeasured(estimator, question)
    fitting = Fitting(X, y, question)
    targets, groups = fitting.targets, fitting.units
    rows = np.arange(len(targets))
    units = rows if groups is None else groups
    folds = _folds(units, question.seed, "row" if groups is None else "group")
    held_parts = [rows[folds == k] for k in range(FOLDS)]
    model, notes = fitting.clone(estimator, rows[folds != 0], held_parts)
    from sklearn.base import clone

    of_errors = replace(question, metric=None, better=None, loss="zero-one")
    fold_models, errors = [clone(model, safe=False) for _ in held_parts], np.empty(len(rows))
    for fold_model, held in zip(fold_models, held_parts, strict=True):
        fitting.fit(fold_model, np.delete(rows, held), held)
        if not hasattr(fold_model, "classes_"):
            raise _unmeasured(f"{type(model).__name__}, which has no classes_")
        errors[held] = observe(fold_model, take_rows(X, held), targets[held], of_errors).losses
    fitting.fit(model, rows, rows[:0])
    notes += require_like_folds(model, fold_models, X, len(rows), question.seed)
    scores = question.arranged(Scores(errors[:, None], ["error"], bounds=(0, 1), better="lower"))
    notes += question.relations.check_scores(scores) + scores.notes

    def by_unit(losses: FloatArray) -> FloatArray:
        return np.bincount(units, losses) / np.bincount(units)

    observed = observe(model, X, targets, of_errors)
    proof = folds_bound(by_unit(errors), question.budget_each)
    baseline = float(by_unit(observed.constant_losses).mean())
    drawn = INDEPENDENT.assumption if groups is None else _GROUPS
    assumptions = (drawn, _STABLE, *fitting.assumptions(model))
    result = replace(
        loss_certificate(model, observed, {"cross-validation": proof}, question, assumptions),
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
        notes=notes,
        _estimator=model,
    )
    result = replace(result, advice=advise_on_metric(result))
    return result if question.metric is None else as_accuracy(result)


def _refuse_unmeasured(estimator: Any, question: ModelQuestion) -> None:
    """With no proof behind the ceiling, it serves only the cases in which it was measured."""
    if question.metric_name != "accuracy":
        raise _unmeasured(question.metric_name)
    if question.loss not in (None, "zero-one"):
        raise _unmeasured(f"the {question.loss} loss")
    if kind_of(estimator) == "regressor":
        raise _unmeasured("a regressor")
    if others := sorted(set(question.design) - {"group"}):
        raise _unmeasured(f"rows with {others[0]}=", " Or give only group=.")
    checks.unused(
        'with data="cross-validation", which bounds an error rate or accuracy',
        method="bootstrap" if question.method == "bootstrap" else None,
        bounds=question.bounds,
        positive=question.positive,
        better=None if question.better == "higher" else question.better,
    )


def _unmeasured(asked: str, other_way: str = "") -> InputError:
    return InputError(
        "Cross-validation has been measured only for a classifier's error rate or accuracy, and "
        f"not for {asked}. {_WAY_OUT}{other_way}"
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
