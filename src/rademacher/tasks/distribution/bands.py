"""Bands for a distribution function, and limits for its quantiles.

Values are i.i.d. Any sample is a monotone image of a uniform one, so limits for uniform order
statistics hold for every distribution, and are conservative with ties. docs/proofs/cdf.md has
proofs.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rademacher.classes import formulas
from rademacher.complexity.deviation import sharp_deviation
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Spend
from rademacher.core.estimates import at_most
from rademacher.core.options import BandMethod
from rademacher.inequalities import order_statistics as uniform_order
from rademacher.inequalities.binomial import least_unlikely_count

# Above this n, every method constrains only the ranks that the default one does.
EVERY_RANK_UP_TO = 2_000_000
_TYPICAL_N = 2000


@dataclass(frozen=True, eq=False)
class RankLimits:
    """F(X) >= lower[j] and F(just below X) <= upper[j], for the X of rank ranks[j], all at once.

    Limits are not clipped to [0, 1]. A method that bounds intervals directly counts its width
    in both ends of one, and `interval_credit` gives one of them back.
    """

    ranks: IntArray
    lower: FloatArray
    upper: FloatArray
    spend: Spend
    width: float = 0.0
    interval_credit: float = 0.0

    def quantile_ranks(self, q: float, n: int) -> tuple[int, int]:
        """Return ranks on either side of the true quantile; 0 and n + 1 stand for unbounded."""
        padded = np.concatenate([[0], self.ranks, [n + 1]])
        below, above = np.searchsorted(self.upper, q), np.searchsorted(self.lower, q)
        return int(padded[below]), int(padded[above + 1])


def rank_limits(n: int, method: BandMethod, budget: Budget, event: str) -> RankLimits:
    """Return limits at the ranks of n values, which all hold except with the budget's chance."""
    spend = budget.spend(event, "")
    if method == "tails":
        ranks, level = uniform_order.band_ranks(n), uniform_order.equal_local_level(n, spend.chance)
        spend = replace(spend, inequality=f"Clopper-Pearson, at equal local levels of {level:.3g}")
        return RankLimits(ranks, *uniform_order.local_limits(n, ranks, level), spend)

    ranks = np.arange(1, n + 1) if n <= EVERY_RANK_UP_TO else uniform_order.band_ranks(n)
    width, inequality = _constant_width(n, method, spend.chance)
    credit = width if method in ("kuiper", "rademacher") else 0.0
    spend = replace(spend, inequality=inequality)
    return RankLimits(ranks, ranks / n - width, (ranks - 1) / n + width, spend, width, credit)


def no_limits(n: int, budget: Budget, event: str) -> RankLimits:
    """Return limits that say nothing, for values that can tell nothing."""
    ranks = uniform_order.band_ranks(n)
    spend = budget.spend(event, "none: the band is from 0 to 1")
    return RankLimits(ranks, np.zeros(len(ranks)), np.ones(len(ranks)), spend)


def _constant_width(n: int, method: BandMethod, delta: float) -> tuple[float, str]:
    exact = uniform_order.is_exact_width(n, delta)
    match method:
        case "kolmogorov":
            return uniform_order.kolmogorov_width(n, delta), "Kolmogorov" if exact else "DKW"
        case "kuiper":
            return uniform_order.kuiper_width(n, delta), "Kuiper" if exact else "twice DKW"
        case "rademacher":
            complexity = at_most(formulas.intervals(n), n, "intervals")
            width, _ = sharp_deviation(complexity, "band", Budget(delta), span=1.0, sides=2)
            return width, "the sharp Rademacher theorem for the class of intervals"
        case _:
            return uniform_order.dkw_width(n, delta), "DKW"


def named_spend(n: int, count: int, budget: Budget, event: str) -> Spend | None:
    """Return the spend for each tail of `count` quantiles named in advance.

    None means that the band's own level is larger, so it is better to read them off the band.
    Neither level depends on the values, so the choice is free.
    """
    each = budget.each(count, "quantiles").each(2, "sides")
    spend = each.spend(event, "the binomial law of ranks")
    return spend if spend.chance >= uniform_order.equal_local_level(n, budget.delta) else None


def named_ranks(n: int, q: float, level: float) -> tuple[int, int]:
    """Return ranks that the true q-quantile is beyond with probability `level` on each side."""
    return n + 1 - least_unlikely_count(n, 1 - q, level), least_unlikely_count(n, q, level)


def rows_to_bound(q: float, method: BandMethod, delta: float, level: float | None) -> int:
    """Return about how many values give the q-quantile a finite limit on both sides.

    It is exact for a named quantile's `level`. A band's level and width drift with n.
    """
    tail = min(q, 1 - q)
    if method != "tails":
        width, _ = _constant_width(_TYPICAL_N, method, delta)
        return math.ceil(_TYPICAL_N * (width / tail) ** 2)

    def rows(level: float) -> int:
        # The extreme value bounds the quantile once (1 - tail)^n is below the level.
        return math.ceil(math.log(level) / math.log1p(-tail))

    if level is not None:
        return rows(level)
    rough = rows(uniform_order.equal_local_level(_TYPICAL_N, delta))
    return rows(uniform_order.equal_local_level(min(rough, uniform_order.ALL_RANKS_UP_TO), delta))
