"""A predictor's true risk, from the complexity of its class, by contraction.

Rows are i.i.d. The predictor lies in some radius times a unit class that is fixed beforehand.
The radius is read off the fitted model, and paid for over a grid. The budget has already paid
for anything else that was learned from the rows. docs/proofs/margins.md has the proofs.
"""

import math
from dataclasses import dataclass

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget, Certificate, Ledger, Spend
from rademacher.core.errors import InputError
from rademacher.core.flags import option
from rademacher.core.options import Bounds, RealLoss

RISK = "true risk"
ABOVE = "the true risk is above its bound"

_LOG_RATIO = math.log(2) / 4
# Grid points within this many steps of 1 cost about the same; further ones cost a little more.
_LIKELY_STEPS = 32
_MARGINS_TRIED = 80


def round_up(log_value: float) -> tuple[float, float]:
    """Return the log of the next power of 2^(1/4), and the nats that choosing it costs.

    Over all powers, exp(-nats) adds up to less than 1.
    """
    index = math.ceil(max(log_value, -700.0) / _LOG_RATIO + 1e-9)
    rank = abs(index) + _LIKELY_STEPS
    return index * _LOG_RATIO, math.log(2 * rank * (rank + 1) / _LIKELY_STEPS)


@dataclass(frozen=True)
class ClippedLoss:
    """A loss of a real prediction, which is first clipped to the declared `bounds`.

    Targets lie within the bounds, or are -1 and +1 for the hinge and logistic losses.
    """

    name: RealLoss
    bounds: Bounds

    def __call__(self, predictions: FloatArray, targets: FloatArray) -> FloatArray:
        clipped = np.clip(predictions, *self.bounds)
        match self.name:
            case "squared":
                return (clipped - targets) ** 2
            case "absolute":
                return np.abs(clipped - targets)
            case "hinge":
                return np.maximum(1 - targets * clipped, 0.0)
            case "logistic":
                return np.logaddexp(0.0, -targets * clipped)

    def _corners(self) -> FloatArray:
        targets = self.bounds if self.name in ("squared", "absolute") else (-1.0, 1.0)
        return self(np.array(self.bounds)[:, None], np.array(targets))

    @property
    def ceiling(self) -> float:
        """The largest value. Each loss is convex, so it is reached at a corner."""
        return float(self._corners().max())

    @property
    def span(self) -> float:
        """The length of the loss's range."""
        return self.ceiling - float(self._corners().min())

    @property
    def lipschitz(self) -> float:
        """How fast the loss can change with the prediction."""
        return 2 * (self.bounds[1] - self.bounds[0]) if self.name == "squared" else 1.0


def declared_loss(loss: RealLoss, bounds: Bounds | None, hint: str = "") -> ClippedLoss:
    """Return a loss made bounded by the user's range. `hint` adds to the request for one."""
    if bounds is None:
        what = "of the target" if loss in ("squared", "absolute") else "for the scores"
        raise InputError(
            f"The {loss} loss is unbounded, so no sample can certify it. Declare a range {what} "
            f"with {option('bounds', like='LOW HIGH')}, chosen before looking; predictions are "
            f"clipped to it.{hint}"
        )
    return ClippedLoss(loss, checks.bounds(bounds))


def margins_of(scores: FloatArray, targets: Array) -> FloatArray:
    """Return the true class's score less its best rival's. One score favours class 1."""
    if scores.shape[1] == 1:
        return (2 * targets - 1) * scores[:, 0]
    is_target = np.arange(scores.shape[1]) == targets[:, None]
    return scores[is_target] - np.where(is_target, -np.inf, scores).max(axis=1)


def margin_bound(
    margins: FloatArray,
    budget: Budget,
    *,
    log_radius: float,
    unit_complexity: float,
    what: str = "the norm",
) -> Certificate[float]:
    """Bound P(margin <= 0) by ramp loss + 2 t R + sqrt(2 ln(1 / level) / n), at the best t.

    t is the radius over the margin, on the grid of `round_up`. R, `unit_complexity`, bounds the
    empirical complexity of the unit class's margins. Koltchinskii and Panchenko (2002), in the
    sharp form of the theorem.
    """
    inequality = with_unions(f"Rademacher margin bound, over a grid of {what} by margin", budget)
    best, spent, largest = 1.0, budget.spend(ABOVE, inequality), float(margins.max())
    if largest > 0 and unit_complexity > 0:
        # From here up, the complexity term alone exceeds 1.
        log_useless = -math.log(2 * unit_complexity)
        for step in range(1, _MARGINS_TRIED):
            log_t, grid_nats = round_up(log_useless - step * _LOG_RATIO)
            # Using a larger margin than the grid allows only raises the ramp loss.
            per_largest = math.exp(min(log_t - log_radius + math.log(largest), 600.0))
            ramp = np.clip(1 - per_largest * (np.maximum(margins, 0.0) / largest), 0.0, 1.0).mean()
            spend = budget.paying(grid_nats, f"{what} by margin").spend(ABOVE, inequality)
            bound = float(ramp) + 2 * math.exp(log_t) * unit_complexity + _tail(len(margins), spend)
            if bound < best:
                best, spent = bound, spend
    return risk_certificate(float(np.mean(margins <= 0)), best, len(margins), spent)


def lipschitz_bound(
    losses: FloatArray,
    loss: ClippedLoss,
    budget: Budget,
    *,
    log_radius: float,
    unit_complexity: float,
    what: str = "the norm",
) -> Certificate[float]:
    """Bound the true mean loss by the sample's + 2 rho t R + span sqrt(2 ln(1 / level) / n).

    rho is the loss's Lipschitz constant, t the radius rounded up, and R `unit_complexity`.
    Contraction (Meir and Zhang, 2003), in the sharp form of the theorem.
    """
    n, empirical = len(losses), float(losses.mean())
    log_t, grid_nats = round_up(log_radius)
    complexity = loss.lipschitz * math.exp(min(log_t, 600.0)) * unit_complexity
    inequality = with_unions(f"Rademacher bound by contraction, over a grid of {what}", budget)
    spend = budget.paying(grid_nats, what).spend(ABOVE, inequality)
    bound = empirical + 2 * complexity + loss.span * _tail(n, spend)
    return risk_certificate(empirical, min(bound, loss.ceiling), n, spend)


def risk_certificate(empirical: float, bound: float, n: int, spend: Spend) -> Certificate[float]:
    """State a ceiling on the true risk, and account for it."""
    ledger = Ledger(RISK, spend.delta, (spend,))
    return Certificate(estimate=empirical, low=0.0, high=bound, n=n, ledger=ledger)


def union_nats(paid: Budget | Spend) -> float:
    """Return the cost of all its unions, over lists and over codes."""
    return paid.nats + math.log(paid.count)


def with_unions(inequality: str, paid: Budget | Spend) -> str:
    """Name an inequality, and what was paid for choices made outside it."""
    nats = union_nats(paid)
    return inequality + (f", and a union over other choices worth {nats:,.1f} nats" if nats else "")


def _tail(n: int, spend: Spend) -> float:
    return math.sqrt(2 * spend.total_nats / n)
