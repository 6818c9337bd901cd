"""The Rademacher route: a norm ball around the fitted model, and contraction."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rademacher.classes.balls import L1Ball, L2Ball
from rademacher.classes.family import norm
from rademacher.classes.ordered import Stumps
from rademacher.complexity.estimators import upper_bound
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, NoRoute
from rademacher.models.fitted import trees
from rademacher.models.fitted.forms import INTERCEPT_SCALES, Kernel, Linear
from rademacher.models.fitted.training import Training
from rademacher.models.networks.bounds import ASSUMPTIONS, certify_network, output_class
from rademacher.models.networks.trace import is_network
from rademacher.models.risk import lipschitz_bound, margin_bound, margins_of


@dataclass(frozen=True)
class _Ball:
    """The model lies in exp(log_radius) times a fixed class, of at most `unit` complexity."""

    what: str
    log_radius: float
    unit: float


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Bound the risk through the best of the balls that hold the model."""
    targets, zero_one = fit.observed.targets, fit.is_zero_one
    if is_network(fit.estimator):
        try:
            return _network(fit, budget)
        except InputError as refusal:  # It has no norm bound, but another route may cover it.
            raise NoRoute(str(refusal)) from None
    if fit.kind != "AdaBoostClassifier":
        form = fit.form
        if isinstance(form, Linear):
            balls = _linear_balls(form)
            margins = margins_of(form.scores, targets) if zero_one else None
        else:
            balls = _kernel_balls(form, fit)
            margins = form.margins(targets) if zero_one else None
        return _best(fit, balls, margins, fit.paying(budget, form.nats))
    if not zero_one:
        raise NoRoute("AdaBoost is covered only for the zero-one loss.")
    votes = trees.stump_votes(fit)
    stumps = upper_bound(Stumps(fit.tree_inputs)).value
    # Two shares differ by an average of stumps. Otherwise each share has half their complexity,
    # and a margin among k classes at most 2k times that.
    unit = stumps if votes.shape[1] == 2 else votes.shape[1] * stumps
    ball = _Ball("the hull of stumps", 0.0, unit)
    return _best(fit, [ball], margins_of(votes, targets), fit.paying(budget, fit.inputs.nats))


def _network(fit: Training, budget: Budget) -> Certificate[float]:
    if not fit.kind and hasattr(fit.estimator, "predict"):
        raise NoRoute("A PyTorch module with its own predict may not follow its largest output.")
    features, nats = (fit.inputs.features, fit.inputs.nats) if fit.kind else (fit.X, 0.0)
    budget = fit.paying(budget, nats)
    if fit.is_zero_one:
        targets, threshold = fit.observed.targets, fit.observed.threshold
        return certify_network(
            fit.estimator, features, targets, budget, input_norm=fit.input_norm, threshold=threshold
        )
    ball = _Ball("the path norm", *output_class(fit.estimator, features))
    return replace(_best(fit, [ball], None, budget), assumptions=ASSUMPTIONS)


def _best(
    fit: Training, balls: list[_Ball], margins: FloatArray | None, budget: Budget
) -> Certificate[float]:
    """Take the smallest bound, each at an equal share of delta."""
    loss = fit.observed.loss
    if loss is not None:
        theorem = partial(lipschitz_bound, fit.observed.losses, loss)
    elif margins is not None:
        theorem = partial(margin_bound, fit.checked_margins(margins))
    each = budget.each(len(balls), "the balls")
    bounds = (
        theorem(each, log_radius=ball.log_radius, unit_complexity=ball.unit, what=ball.what)
        for ball in balls
    )
    return min(bounds, key=lambda certificate: certificate.high)


def _linear_balls(linear: Linear) -> list[_Ball]:
    n, outputs = len(linear.features), len(linear.weights)
    balls = []
    for scale in INTERCEPT_SCALES:
        inputs = np.column_stack([linear.features, np.full(n, scale)])
        weights = np.column_stack([linear.weights, linear.intercepts / scale])
        l1 = _Ball("the l1 norm", _log(np.abs(weights).sum(axis=1).max()), _unit(L1Ball(inputs)))
        l2 = _Ball("the l2 norm", _log(norm(weights.ravel())), _unit(L2Ball(inputs)))
        if outputs > 1:
            # Mohri et al. (2018), Theorem 9.2; and vector contraction, Maurer (2016).
            l1 = replace(l1, unit=2 * outputs * l1.unit)
            l2 = replace(l2, unit=2 * math.sqrt(outputs) * l2.unit)
        balls += [l1, l2]
    return balls


def _kernel_balls(kernel: Kernel, fit: Training) -> list[_Ball]:
    n, classes = len(kernel.diagonal), fit.observed.classes
    # The narrowest of k - 1 contests is 1-Lipschitz in their scores: vector contraction.
    contests = 1 if classes is None or len(classes) == 2 else 2 * (len(classes) - 1)
    return [
        _Ball(
            "the kernel norm",
            _log(kernel.squared_norm + ((kernel.intercepts / scale) ** 2).sum()) / 2,
            math.sqrt(contests * (kernel.diagonal.sum() + n * scale**2)) / n,
        )
        for scale in INTERCEPT_SCALES
    ]


def _unit(ball: L1Ball | L2Ball) -> float:
    # Not upper_bound(): vector contraction needs Jensen's formula itself, not a smaller one.
    return ball.closed_form().value


def _log(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf
