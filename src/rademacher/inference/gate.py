"""Whether a new candidate is worse than an old one by more than a margin.

docs/proofs/gate.md has the proof.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from rademacher.core.budget import Budget, Ledger, Limit
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given
from rademacher.inference.metrics.base import Metric, Side

Outcome = Literal["pass", "regression", "inconclusive"]
INCONCLUSIVE = 4
"""The exit status of a gate that the examples do not decide."""
# Where runs differ, the allowance for an unseen difference is about 2 / n at delta = 0.05, against
# log(1 / delta) / n where they do not. A fit, which benchmarks/bench_gate.py checks.
_UNSEEN_SHARE = 2 / math.log(20)
# For other metrics that allowance is only roughly 1 / n, and counts for more in a small sample.
_SCALING_RESERVE = 1.5


def check_margin(margin: float, metric: Metric) -> None:
    """Refuse a margin as wide as the metric's range, which is likely a percentage."""
    span = metric.units.span
    if abs(margin) >= span:
        hint = f" For {margin:g} in a hundred, write {margin / 100:g}." if span <= 2 else ""
        raise InputError(
            f"{as_given('margin')} is in the metric's own units, whose whole range is {span:g}, so "
            f"{margin:g} would decide nothing.{hint}"
        )


def outcome_of(low: float, high: float, margin: float) -> Outcome:
    """Return the verdict of two one-sided limits on a gain.

    If the true gain is below -margin only a pass is wrong, and otherwise only a regression is. Each
    needs one limit to miss, so each limit may take the whole of delta. A margin of 0 asks whether
    the new run is better, so there a gain of 0 falls short too.
    """
    if low >= -margin and not low == margin == 0:
        return "pass"
    return "regression" if high < -margin else "inconclusive"


def gain_limit(
    metric: Metric, new: int, old: int, side: Side, budget: Budget
) -> tuple[float, Ledger]:
    """Return one limit on how much better `new` truly is than `old`, and its account."""
    beyond, name = ("below", "lower") if side == "low" else ("above", "upper")
    event = f"the true gain is {beyond} its {name} limit"
    limit: Limit[np.ndarray] = metric.gain_limits(
        np.array([new]), np.array([old]), (side,), budget, event
    )
    return limit.value.item(), budget.ledger(f"{name} limit on the gain", limit.spend)


@dataclass(frozen=True, slots=True)
class Narrowing:
    """How a limit closes in on the true gain as examples are added. Approximate.

    With n examples the estimate has a standard error of `deviation` / sqrt(n). A valid limit also
    allows for a difference that no example showed: on identical runs it is `unseen` / n away.
    `examples` asks for at least `reserve` times the size at which identical runs pass.
    """

    deviation: float
    unseen: float
    delta: float
    reserve: float = 1.0

    @classmethod
    def of_mean(cls, variance: float, delta: float, span: float = 1.0) -> "Narrowing":
        """Return it for a mean. `variance` is of one example's difference, on a range of 1."""
        return cls(span * math.sqrt(variance), -span * math.log(delta), delta)

    @classmethod
    def of_width(cls, n: int, width: float, delta: float, alike: float = 0.0) -> "Narrowing":
        """Return it for a limit that is `width` away at n, and `alike` away on identical runs.

        Without `alike`, from `width_if_alike`, all of the width narrows as 1 / sqrt(n). That asks
        for too many examples where the answer is above n, and too few where it is below.
        """
        noise = max(width - _UNSEEN_SHARE * alike, 0.0)
        return cls(noise * math.sqrt(n) / _critical(delta), n * alike, delta, _SCALING_RESERVE)

    def examples(self, distance: float, power: float) -> int:
        """Return about how many examples decide with probability `power`.

        `distance` lies between the true gain and the margin.
        """
        spread = (_critical(self.delta) + special.ndtri(power)) * self.deviation / distance
        root = (spread + math.sqrt(spread**2 + 4 * _UNSEEN_SHARE * self.unseen / distance)) / 2
        return math.ceil(max(root**2, self.reserve * self.unseen / distance))

    def chance(self, n: int, distance: float) -> float:
        """Return about the chance that n examples decide."""
        if n < self.unseen / distance:
            return 0.0
        if self.deviation == 0:
            return 1.0
        room = (distance - _UNSEEN_SHARE * self.unseen / n) * math.sqrt(n) / self.deviation
        return float(special.ndtr(room - _critical(self.delta)))


def _critical(delta: float) -> float:
    """Return the normal quantile, kept above 0 so that a width can be divided by it."""
    return max(-float(special.ndtri(delta)), 0.1)


def width_if_alike(metric: Metric, run: int, budget: Budget) -> float:
    """Return the part of a limit's width that narrows as 1 / n: that of a run against itself."""
    # Totals cannot show that two runs are alike, so all of their width is noise.
    if metric.scores.measure.has_only_accuracies:
        return 0.0
    return max(-gain_limit(metric, run, run, "low", budget)[0], 0.0)
