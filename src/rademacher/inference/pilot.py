"""Planning from a pilot: what it must hold, and the examples that tell its two leaders apart."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Spend
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given
from rademacher.core.units import Units
from rademacher.inequalities.roots import first_float
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.mean import Mean

# Fewer rows say too little about how often two candidates differ.
FEWEST_PILOT_ROWS = 10
DEFAULT_POWER = 0.8
DEFAULT_GAP_SHARE = 0.02
_ROUND_GAPS = [step / 10**power for power in range(2, 10) for step in (5, 2, 1)]
_SMALLEST_GAP_SHARE = 1e-12


def checked_gap(gap: float, units: Units) -> float:
    """Require a difference that two scores could have."""
    return checks.inside(gap, "gap", (_SMALLEST_GAP_SHARE * units.span, units.span))


def check_power(power: float, event: str) -> None:
    """Refuse a plan under which `event` is less likely than not."""
    if power < 0.5:
        raise InputError(
            f"{as_given('power')} is the chance of {event}: 0.5 or more, not {power:g}."
        )


def check_size(pilot: Metric, way_out: str) -> None:
    """Refuse a pilot with too few rows."""
    if pilot.n < FEWEST_PILOT_ROWS:
        raise InputError(
            f"The pilot has {pilot.design.describe(pilot.n)}, and a plan needs at least "
            f"{FEWEST_PILOT_ROWS}. {way_out}"
        )


@dataclass(frozen=True)
class Pairing:
    """A normal approximation to the paired test. Gaps are shares of the range."""

    leader: int
    runner_up: int
    variance: float
    binary: bool
    spend: Spend
    power: float

    @classmethod
    def observe(cls, mean: Mean, budget: Budget, *, tried: int, power: float) -> "Pairing":
        """Measure the leader against the best candidate that is not a copy of it."""
        leader, others = mean.ranking[0], mean.ranking[1:]
        mean_squares = mean.squared_distances(mean.ranking[:1])[0] / mean.scores.n
        runner_up = others[np.argmax(mean_squares[others] > 1e-14)]
        # For 0/1 scores the rate of disagreement is the variance of an evenly matched pair.
        lead = 0.0 if mean.scores.is_binary else mean.means[runner_up] - mean.means[leader]
        # Two sides, as either of the two may turn out to be ahead.
        each = replace(budget, guarantee="approximate").each(tried - 1, "rivals").each(2, "sides")
        return cls(
            leader=int(leader),
            runner_up=int(runner_up),
            variance=max(float(mean_squares[runner_up] - lead**2), 0.0),
            binary=mean.scores.is_binary,
            spend=each.spend("a paired test errs", "normal approximation"),
            power=power,
        )

    def examples_for(self, gap: float) -> int:
        """Return about how many examples detect a true difference of `gap`."""
        return math.ceil(self._size(np.array(gap)))

    def gap_at(self, n: int) -> float:
        """Return about the smallest true difference that n examples detect."""
        return float(first_float(lambda gap: self._size(gap) <= n, np.array(_SMALLEST_GAP_SHARE)))

    def next_gap(self, n: int) -> float:
        """Return the largest round gap, up to the default, that n examples cannot yet detect."""
        limit = min(self.gap_at(n), DEFAULT_GAP_SHARE)
        return next((gap for gap in _ROUND_GAPS if gap <= limit), _ROUND_GAPS[-1])

    def _size(self, gap: FloatArray) -> FloatArray:
        z_level, z_power = -special.ndtri(self.spend.chance), special.ndtri(self.power)
        if self.binary:
            # Connor (1987). A pair that differs by `gap` must disagree at least that often.
            disagreement = np.maximum(self.variance, gap)
            spread = z_level * np.sqrt(disagreement) + z_power * np.sqrt(disagreement - gap**2)
        else:
            spread = (z_level + z_power) * math.sqrt(self.variance)
        # However alike the pair, a valid test must allow for an unseen difference of full range.
        return np.maximum((spread / gap) ** 2, -math.log(self.spend.chance) / gap)
