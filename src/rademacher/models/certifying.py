"""A ceiling on the true risk of a fitted model."""

from typing import Any

from rademacher.core import checks
from rademacher.core.certificate import Certificate, Ledger, share
from rademacher.core.errors import InputError, NoRoute
from rademacher.core.options import DEFAULT_DELTA, Bounds, Data, ModelLoss, ModelMethod
from rademacher.core.results.base import INDEPENDENT_EXAMPLES, Requirement
from rademacher.core.results.models import ModelCertificate, RouteFigure
from rademacher.models.observing import Observed, observe
from rademacher.models.routes import classical
from rademacher.models.training import Training
from rademacher.theorems.holdout import holdout_bound
from rademacher.theorems.risk import RISK

_ROUTES = {"rademacher": classical}
_HOLD_OUT = 'To certify any model, score it on rows that it has not seen, with data="holdout".'


def certify_model(
    model: Any,
    X: Any,
    y: Any,
    *,
    data: Data,
    method: ModelMethod = "auto",
    loss: ModelLoss | None = None,
    bounds: Bounds | None = None,
    delta: float = DEFAULT_DELTA,
    require: float | None = None,
    input_norm: float | None = None,
) -> ModelCertificate:
    """Bound a fitted model's true mean loss.

    `data` is "training" if the model has seen these rows, and "holdout" if it has not. Pass the
    whole pipeline, and the rows as they were before it. A classifier's default `loss` is the error
    rate. A regressor's is the squared error, and `bounds` must declare the target's range, to which
    predictions are clipped. docs/models.md lists what each route covers.
    """
    delta = checks.delta(delta)
    checks.choice(data, "data", Data)
    checks.choice(method, "method", ModelMethod)
    observed = observe(model, X, y, loss=loss, bounds=bounds)
    require = None if require is None else checks.inside(require, "require", (0, observed.ceiling))

    if data == "holdout":
        chosen = None if method == "auto" else method
        checks.unused('with data="holdout"', method=chosen, input_norm=input_norm)
        proofs = {"holdout": holdout_bound(observed.losses, ceiling=observed.ceiling, delta=delta)}
        assumptions: tuple[str, ...] = (
            "These rows played no part in fitting or choosing the model.",
        )
        notes: tuple[str, ...] = ()
    else:
        fit = Training.of(model, X, observed, input_norm=input_norm)
        proofs, notes = _from_training(fit, method, delta)
        by_route = (claim for proof in proofs.values() for claim in proof.assumptions)
        assumptions = (*_training_assumptions(fit), *dict.fromkeys(by_route))

    bound = min(proof.high for proof in proofs.values())
    vacuous = bool(bound >= observed.baseline)
    return ModelCertificate(
        model=type(model).__name__ if data == "holdout" else type(fit.estimator).__name__,
        data=data,
        loss="zero-one" if observed.loss is None else observed.loss.name,
        bounds=None if observed.loss is None else observed.loss.bounds,
        bound=bound,
        empirical=float(observed.losses.mean()),
        baseline=float(observed.baseline),
        vacuous=vacuous,
        subject="own",
        routes=tuple(
            RouteFigure(name, proof.high, proof.ledger.delta, proof.ledger.spends[0].inequality)
            for name, proof in proofs.items()
        ),
        advice=_advice(observed, data) if vacuous else (),
        require=None if require is None else Requirement(require, bool(bound <= require)),
        n=len(observed.losses),
        delta=delta,
        method="holdout" if data == "holdout" else method,
        guarantee="proved",
        assumptions=(INDEPENDENT_EXAMPLES, *assumptions),
        notes=notes,
        ledger=(Ledger(RISK, delta, tuple(s for p in proofs.values() for s in p.ledger.spends)),),
    )


def _from_training(
    fit: Training, method: ModelMethod, delta: float
) -> tuple[dict[str, Certificate[float]], tuple[str, ...]]:
    """Run each route that the model's type admits, at an equal share of delta."""
    names = [
        name for name, route in _ROUTES.items() if method in ("auto", name) and route.applies(fit)
    ]
    proofs, refusals = {}, []
    for name in names:
        try:
            proofs[name] = _ROUTES[name].certify(fit, share(delta, len(names)))
        except NoRoute as refusal:
            refusals.append(str(refusal))
    refusals = list(dict.fromkeys(refusals))
    if not proofs:
        unknown = f"The {method} method does not cover {type(fit.estimator).__name__}."
        raise InputError(" ".join([*(refusals or [unknown]), _HOLD_OUT]))
    return proofs, tuple(refusals)


def _training_assumptions(fit: Training) -> tuple[str, ...]:
    assumptions = [
        "The rows are raw: whatever was learned from them is inside the model that was passed, and "
        "its features and settings were otherwise chosen without them.",
        *fit.assumptions,
    ]
    if fit.observed.classes is not None:
        assumptions.append("The model's classes are all the labels that can occur.")
    return tuple(assumptions)


def _advice(observed: Observed, data: Data) -> tuple[str, ...]:
    if observed.losses.mean() >= observed.baseline:
        return ("The model does no better than a constant on these very rows.",)
    return ("More rows would help.",) if data == "holdout" else (_HOLD_OUT,)
