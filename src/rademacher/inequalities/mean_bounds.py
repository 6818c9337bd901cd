"""The bounds on the mean of independent values in [0, 1], by name.

docs/proofs/bounds.md states them.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Limit
from rademacher.inequalities.binomial import clopper_pearson_upper, complement
from rademacher.inequalities.concentration import hoeffding
from rademacher.inequalities.gaffke import gaffke_upper_all
from rademacher.inequalities.roots import safe_root
from rademacher.inequalities.tally import Tally

_STAKE_MULTIPLES = 2.0 ** np.arange(6)
# Staking everything would lose it all on a single value of 1, and take the log of zero.
_LARGEST_SHARE = 1 - 1e-9


def betting_upper(values: FloatArray, counts: FloatArray, *, delta: float) -> float:
    """Return U with P(true mean > U) <= delta, for i.i.d. values in [0, 1], in any order.

    `values[j]` was seen `counts[j]` times. Six gamblers each stake a fixed b on every value
    being below u, and end with the product of 1 + b (u - x). At the true mean that has
    expectation 1, and it grows with u, so U is where their average wealth reaches 1 / delta.
    After Waudby-Smith and Ramdas (2024); docs/proofs/bounds.md has the proof.
    """
    n = counts.sum()
    mean = counts @ values / n
    nats = -math.log(delta)
    stakes = _STAKE_MULTIPLES * math.sqrt(8 * nats / n)

    def slack(limit: float) -> float:
        affordable = np.minimum(stakes, _LARGEST_SHARE / (1 - limit))
        log_wealth = np.log1p(np.outer(affordable, limit - values)) @ counts
        return np.logaddexp.reduce(log_wealth) - math.log(len(stakes)) - nats - 1e-7

    highest = 1 - 1e-12
    if mean >= highest:
        return 1.0
    margin = math.sqrt(2 * nats * (counts @ (values - mean) ** 2)) / n + nats / n
    limit = safe_root(
        slack, guess=mean + margin, slope=2 * nats / margin, limits=(mean, highest), tolerance=1e-5
    )
    return 1.0 if limit is None else float(limit)


@dataclass(frozen=True)
class MeanBound:
    """`at_level(tally, a)` gives limits that each true mean exceeds with probability at most a."""

    name: str
    at_level: Callable[[Tally, float], FloatArray]
    binary_name: str = ""
    reads_only_the_mean: bool = False

    def name_for(self, *, binary: bool) -> str:
        """Return the bound's name in the ledger."""
        return (binary and self.binary_name) or self.name

    def upper(self, tally: Tally, budget: Budget, event: str) -> Limit[FloatArray]:
        """Return a ceiling on each true mean."""
        spend = budget.spend(event, self.name_for(binary=tally.is_binary))
        return Limit(self.at_level(tally, spend.chance), spend)

    def lower(self, tally: Tally, budget: Budget, event: str) -> Limit[FloatArray]:
        """Return a floor on each true mean."""
        upper, spend = self.upper(tally.mirrored(), budget, event)
        return Limit(complement(upper), spend)


def _exact(tally: Tally, level: float) -> FloatArray:
    if not tally.is_binary:
        return gaffke_upper_all(_seen(tally), level)
    counts = tally.rounded_up()[1]
    return clopper_pearson_upper(counts[:, 1], counts.sum(axis=1), delta=level)


def _betting(tally: Tally, level: float) -> FloatArray:
    @cache
    def limit(packed_values: bytes, packed_counts: bytes) -> float:
        values, counts = np.frombuffer(packed_values), np.frombuffer(packed_counts)
        return betting_upper(values, counts, delta=level) if len(values) else 1.0

    return np.array([limit(values.tobytes(), counts.tobytes()) for values, counts in _seen(tally)])


def _hoeffding(tally: Tally, level: float) -> FloatArray:
    grid, counts = tally.rounded_up()
    n = counts.sum(axis=1)
    return np.minimum(counts @ grid / n + hoeffding(1, delta=level, span=1.0) / np.sqrt(n), 1.0)


def _seen(tally: Tally) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield each sample's losses, rounded up to the grid, and their counts."""
    grid, counts = tally.rounded_up()
    for row in counts:
        (seen,) = (row != 0).nonzero()
        yield grid[seen], row[seen].astype(np.float64)


EXACT = MeanBound("Gaffke", _exact, binary_name="Clopper-Pearson")
MEAN_BOUNDS = {
    "exact": EXACT,
    "betting": MeanBound("order-free betting", _betting),
    "hoeffding": MeanBound("Hoeffding", _hoeffding, reads_only_the_mean=True),
}
