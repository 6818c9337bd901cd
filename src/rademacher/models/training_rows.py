"""Certify a model on its training rows, by every route that covers it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rademacher.core import checks
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, NoRoute
from rademacher.core.flags import option
from rademacher.core.progress import tracked
from rademacher.core.scores import Scores
from rademacher.inference.design import INDEPENDENT
from rademacher.models.fitted.forms import KERNEL_MACHINES
from rademacher.models.fitted.observed import observe
from rademacher.models.fitted.training import Training
from rademacher.models.fitted.walk import settings_of, sklearn_name
from rademacher.models.guards.copies import repeated_rows, require_no_copies
from rademacher.models.networks.trace import is_network, is_torch
from rademacher.models.question import ModelQuestion
from rademacher.models.result import ModelCertificate
from rademacher.models.risk_result import as_accuracy, loss_certificate
from rademacher.models.routes import cell, classical, coded, occam, oob, shift, twin

_ROUTES = {
    "occam": occam.certify,
    "cell": cell.certify,
    "shift": shift.certify,
    "oob": oob.certify,
    "coded": coded.certify,
    "twin": twin.certify,
    "rademacher": classical.certify,
}


def certify_training(
    model: Any, X: Any, y: Any, question: ModelQuestion, options: Mapping[str, Any]
) -> ModelCertificate:
    """Bound the model's true loss or accuracy. `options` has those of single routes, by keyword."""
    if question.method == "bootstrap":
        raise InputError(
            f"The bootstrap cannot allow for what a model memorised. {only_held_out(model)}."
        )
    is_accuracy = question.metric is not None
    if is_accuracy:
        if (name := question.metric_name) != "accuracy":
            raise InputError(
                f"Training rows can certify accuracy, but not {name}. {only_held_out(model)}."
            )
        better = None if question.better == "higher" else question.better
        checks.unused("with the metric accuracy", positive=question.positive, better=better)
        question = replace(question, metric=None, better=None, loss="zero-one")
    for name, value in settings_of(model) if sklearn_name(model) else ():
        if name in ("copy", "copy_X") and value is False:
            raise InputError(
                f"{name}=False overwrites the training rows. Refit with it set to True."
            )
    observed, relations = observe(model, X, y, question), question.relations
    if question.require is not None:  # Before the routes, which may be slow.
        checks.inside(question.require, "require", (0, observed.ceiling))
    notes = require_no_copies(X, observed.targets, allow_repeats=question.allow_repeats)
    losses = Scores(observed.losses[:, None], ["loss"], bounds=(0, observed.ceiling))
    related = relations.check_targets(observed.targets) + relations.check_scores(losses)
    fit = Training(model, X, observed, question.tried, question.seed, y=y, **options)
    proofs, refusals = _run_routes(
        fit, _choose(fit, question.method, options), Budget(question.delta)
    )
    assumptions = _assumptions(fit, proofs)
    offers = ["In Python, data='split' does that."] if hasattr(model, "fit") else []
    offers += _lacking(fit).values()
    result = replace(
        loss_certificate(fit.estimator, observed, proofs, question, assumptions, offers),
        data="training",
        method=question.method,
        notes=refusals + (notes or repeated_rows(X, observed.targets)) + related,
        seed=question.seed if "twin" in proofs else None,
    )
    return as_accuracy(result) if is_accuracy else result


def _covering(fit: Training) -> dict[str, tuple[str, ...]]:
    """Return the routes that cover this type of model, each with the options that it reads."""
    kind, classes, zero_one = fit.kind, fit.observed.classes, fit.is_zero_one
    is_linear, is_kernel = fit.is_linear, kind in KERNEL_MACHINES
    is_booster = kind in ("AdaBoostClassifier", *cell.GRADIENT_BOOSTERS)
    routes: dict[str, tuple[str, ...]] = {}
    if zero_one and kind in ("DecisionTreeClassifier", "ExtraTreeClassifier"):
        routes["occam"] = ("grid",)
    # With more than two classes, rounding moves two scores at once.
    if (is_linear or (is_booster and zero_one)) and (classes is None or len(classes) == 2):
        routes["cell"] = () if is_linear else ("grid",)
    # An SVC with more than two classes votes in pairs.
    if zero_one and (is_linear or (is_kernel and len(fit.estimator.intercept_) == 1)):
        routes["shift"] = ()
    if zero_one and kind in ("RandomForestClassifier", "ExtraTreesClassifier"):
        routes["oob"] = ()
    if is_torch(fit.estimator) and fit.weight_steps is not None:
        routes["coded"] = ("weight_steps",)
    if zero_one and fit.unlabelled is not None:
        routes["twin"] = ("unlabelled", "refit")
    if is_linear or is_kernel or kind == "AdaBoostClassifier":
        routes["rademacher"] = ()
    # A network that was built to be coded should not give up half of delta to its norms.
    if is_network(fit.estimator) and fit.weight_steps is None:
        routes["rademacher"] = ("input_norm",) if zero_one else ()
    return routes


def _choose(fit: Training, method: str, options: Mapping[str, Any]) -> list[str]:
    """Choose by the model's type and the options alone, never by how well a route would do."""
    routes, kind = _covering(fit), type(fit.estimator).__name__
    names = [name for name in routes if method in ("auto", name)]
    lacking = _lacking(fit)
    offers = [lacking[method]] if method in lacking else list(lacking.values())
    if fit.is_zero_one and not (hasattr(fit.model, "classes_") or is_network(fit.model)):
        if fit.unlabelled is None:
            reason = f"{kind} has no classes_, so its margins say nothing of the zero-one loss."
            raise _no_route(fit, [reason, *offers])
        names = [name for name in names if name == "twin"]
    if not names:
        raise _no_route(fit, [f"The {method} method does not cover {kind} as given.", *offers])
    if fit.unlabelled is None:
        checks.unused(f"without fresh rows as {option('unlabelled')}", refit=fit.refit)
    used = {keyword for name in names for keyword in routes[name]}
    unused = {keyword: value for keyword, value in options.items() if keyword not in used}
    checks.unused(f"by the routes for this {kind} ({', '.join(names)})", **unused)
    return names


def _run_routes(
    fit: Training, names: list[str], budget: Budget
) -> tuple[dict[str, Certificate[float]], tuple[str, ...]]:
    """Run each route at an equal share of delta. One that refuses forfeits its share."""
    proofs, refusals = {}, []
    parts = dict(zip(names, budget.split(*[1] * len(names)), strict=True))
    for name in tracked(names, "Certifying"):
        try:
            proofs[name] = _ROUTES[name](fit, parts[name])
        except NoRoute as refusal:
            refusals.append(str(refusal))
    reasons = tuple(dict.fromkeys(refusals))
    if not proofs:
        # A route that ran has said for itself what it lacks.
        offers = (offer for name, offer in _lacking(fit).items() if name not in names)
        raise _no_route(fit, [*reasons, *offers])
    return proofs, reasons


def _assumptions(fit: Training, proofs: dict[str, Certificate[float]]) -> tuple[str, ...]:
    assumptions = [
        INDEPENDENT.assumption,
        "The rows are raw: whatever was learned from them is inside the model that was passed, and "
        "its features and settings were otherwise chosen without them.",
        *fit.assumptions,
        *(claim for proof in proofs.values() for claim in proof.assumptions),
    ]
    if fit.observed.classes is not None:
        assumptions.append("The model's classes are all the labels that can occur.")
    if fit.tried > 1:
        assumptions.append(f"Its settings were picked from {fit.tried:,} listed beforehand.")
    if fit.grid is not None:
        assumptions.append("The grid was declared without looking at these rows.")
    return tuple(dict.fromkeys(assumptions))


def only_held_out(model: Any) -> str:
    """Say how to do without training rows."""
    holdout = f"Give a hold-out, rows that the model has not seen, with {option('data', 'holdout')}"
    if not hasattr(model, "fit"):
        return holdout
    return f"{holdout}, or in Python use data='split' to fit a copy on some of these rows"


def _lacking(fit: Training) -> dict[str, str]:
    """Say, by route, which options it lacks to cover this model."""
    needs: dict[str, list[str]] = {"twin": [], "coded": []}
    if fit.is_zero_one and fit.unlabelled is None:
        needs["twin"].append(f"fresh rows as {option('unlabelled')}")
    if fit.is_zero_one and fit.refit is None and not hasattr(fit.model, "get_params"):
        needs["twin"].append("a function of X and y that trains a new model as refit=")
    if is_torch(fit.estimator) and fit.weight_steps is None:
        needs["coded"].append("weights that lie on a grid, and its step as weight_steps=")
    return {
        name: f"To certify this very model, {option('method', name)} needs {', and '.join(own)}."
        for name, own in needs.items()
        if own
    }


def _no_route(fit: Training, reasons: Iterable[str]) -> InputError:
    return InputError(" ".join([*reasons, f"{only_held_out(fit.model)}."]))
