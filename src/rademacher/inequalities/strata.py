"""A lower limit on a weighted sum of the means of independent strata.

docs/proofs/strata.md has the statement, the proof and the notation used here.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.inequalities.binomial import clopper_pearson_upper, complement
from rademacher.inequalities.gaffke import gaffke_upper, gaffke_upper_all
from rademacher.inequalities.roots import safe_root
from rademacher.inequalities.tally import slots_on_grid

BOX_SHARE = 0.05
"""The part of the level that pays for a box around the strata's means."""
_BETS_BELOW = 10
_PAIRED_BETS_BELOW = 40
_STAKE_MULTIPLES = 2.0 ** np.arange(4)
_LARGEST_SHARE = 0.95
_CELL_EDGES = np.linspace(0.0, 1.0, 17)
_LOGIT_TILTS = np.arange(-8.0, 6.0)
_NODES = np.append(0.0, 0.01 * 1.04 ** np.arange(200))
_SINH_SQUARED = np.sinh(_NODES[:-1]) ** 2
# Both are far above the rounding error of the sums that they protect.
_SAFETY_NATS = 1e-6
_SAFETY = 1e-12


@dataclass(frozen=True, eq=False)
class StratumSample:
    """I.i.d. rows in the declared range [low, high]: `values[j]` was seen `counts[j]` times.

    `weight` is positive, and like the range and the number of rows it is fixed beforehand.
    """

    values: FloatArray
    counts: FloatArray | IntArray
    low: float
    high: float
    weight: float

    @property
    def size(self) -> int:
        """The number of rows."""
        return int(np.sum(self.counts))

    def negated(self) -> "StratumSample":
        """Return minus each row. Minus a lower limit for these is an upper limit."""
        return StratumSample(-self.values, self.counts, -self.high, -self.low, self.weight)


def stratified_lower(
    strata: Sequence[StratumSample], *, level: float, paired: bool = False
) -> float:
    """Return L with P(sum of weight x true mean < L) <= level, for independent strata.

    It bounds Gaffke's p-value (Vlassis and Thomas, 2026) over a confidence box for the strata's
    means (Berger and Boos, 1994), or bets where strata are tiny. The sizes alone choose between
    the two; `paired` says that rows are differences, for which betting wins up to larger sizes.
    An empty stratum counts at the low end of its range.
    """
    floor = math.fsum(s.weight * s.low for s in strata)
    rounding = _SAFETY * math.fsum(s.weight * max(abs(s.low), abs(s.high)) for s in strata)
    informative = [s for s in strata if s.size and s.high > s.low]
    if not informative:
        return floor
    sample = _ScaledStrata.of(informative)
    if len(informative) == 1:
        scaled = 1 - gaffke_upper(1 - sample.values, sample.counts, delta=level)
    elif bets(sample.sizes, paired=paired):
        scaled = _betting_lower(sample, level)
    else:
        scaled = _tilted_lower(sample, level)
    return max(floor, floor + sample.span * scaled - rounding)


def betting_lower(strata: Sequence[StratumSample], *, level: float) -> float:
    """Return the same limit by betting, which holds even if a stratum's rows differ in mean."""
    sample, floor = _ScaledStrata.of(strata), math.fsum(s.weight * s.low for s in strata)
    return max(floor, floor + sample.span * (_betting_lower(sample, level) - _SAFETY))


def bets(sizes: FloatArray | IntArray, *, paired: bool) -> bool:
    """Whether strata of these sizes are so small that betting is the tighter bound."""
    seen = sizes[sizes > 0]
    threshold = _PAIRED_BETS_BELOW if paired else _BETS_BELOW
    # The harmonic mean of equal sizes must not round to below that size.
    return len(seen) > 1 and bool(len(seen) / np.sum(1 / seen) < threshold - 1e-9)


@dataclass(frozen=True, eq=False)
class _ScaledStrata:
    """Every stratum's distinct values end to end, rescaled to [0, 1] with weights that sum to 1."""

    values: FloatArray
    counts: FloatArray
    stratum: IntArray
    starts: IntArray
    sizes: FloatArray
    weights: FloatArray
    span: float

    @classmethod
    def of(cls, strata: Sequence[StratumSample]) -> "_ScaledStrata":
        scaled = [(np.asarray(s.values, np.float64) - s.low) / (s.high - s.low) for s in strata]
        values = np.concatenate(scaled)
        counts = np.concatenate([s.counts for s in strata]).astype(np.float64)
        stratum = np.repeat(np.arange(len(strata)), [len(v) for v in scaled])
        values, stratum, counts = values[counts > 0], stratum[counts > 0], counts[counts > 0]
        spans = np.array([s.weight * (s.high - s.low) for s in strata])
        if not (np.all(np.abs(values - 0.5) <= 0.5 + _SAFETY) and np.all(spans > 0)):
            raise ValueError("Each stratum needs a positive weight, and values within its range.")
        starts = np.searchsorted(stratum, np.arange(len(strata)))
        sizes, span = np.add.reduceat(counts, starts), math.fsum(spans)
        return cls(np.clip(values, 0.0, 1.0), counts, stratum, starts, sizes, spans / span, span)

    @functools.cached_property
    def row_weights(self) -> FloatArray:
        """The weight of one row, for each distinct value."""
        return (self.weights / self.sizes)[self.stratum]

    def totals(self, terms: FloatArray) -> FloatArray:
        """Sum over each stratum's rows. The last axis has one term for each distinct value."""
        return np.add.reduceat(terms * self.counts, self.starts, axis=-1)

    def centred(self, means: FloatArray) -> FloatArray:
        """Return V: each value's weighted distance above its stratum's supposed mean."""
        return self.row_weights * (self.values - means[..., self.stratum])


def _betting_lower(sample: _ScaledStrata, level: float) -> float:
    """Find where four gamblers, who each stake on every row, reach a mean wealth of 1 / level."""
    nats, rows = -math.log(level), sample.row_weights
    squares = sample.counts @ rows**2
    stakes = _STAKE_MULTIPLES * math.sqrt(8 * nats / squares)

    def slack(shortfall: float) -> float:
        limit = 1 - shortfall
        affordable = np.minimum(stakes, _LARGEST_SHARE / (limit * rows.max()))
        log_wealth = np.log1p(np.outer(affordable, rows * (sample.values - limit))) @ sample.counts
        return np.logaddexp.reduce(log_wealth) - math.log(len(stakes)) - nats - _SAFETY_NATS

    lowest, highest = max(1 - float(sample.counts @ (rows * sample.values)), 0.0), 1 - _SAFETY
    if lowest >= highest:
        return 0.0
    margin = math.sqrt(nats * squares / 2)
    shortfall = safe_root(
        slack,
        guess=lowest + margin,
        slope=2 * nats / margin,
        limits=(lowest, highest),
        tolerance=1e-5,
    )
    return 0.0 if shortfall is None else float(1 - shortfall)


def _tilted_lower(sample: _ScaledStrata, level: float) -> float:
    """Reject every point of the box whose weighted mean is below the result."""
    # The box is Gaffke's two limits for each stratum.
    each = BOX_SHARE * level / (2 * len(sample.sizes))
    edges = np.append(sample.starts, len(sample.values))
    low = complement(upper_by_stratum(1 - sample.values, sample.counts, edges, each))
    high = upper_by_stratum(sample.values, sample.counts, edges, each)
    floor, cap = float(sample.weights @ low), _normal_lower(sample, level)
    if cap <= floor:
        return floor
    # Only points with a weighted mean below the cap need rejecting, which shrinks the box.
    high = np.minimum(high, low + (cap - floor) / sample.weights)
    limit_at = _Tilting(sample, low, high, (1 - BOX_SHARE) * level).limit

    # Every tilt gives a valid limit, so a poor search costs only width.
    scanned = [limit_at(logit) for logit in _LOGIT_TILTS]
    start = _LOGIT_TILTS[np.argmax(scanned)]
    refined = optimize.minimize_scalar(
        lambda logit: -limit_at(logit), bounds=(start - 1, start + 1), options={"xatol": 0.02}
    )
    return min(cap, max(floor, *scanned, -float(refined.fun)))


def _normal_lower(sample: _ScaledStrata, level: float) -> float:
    """Return the normal approximation's limit. It only caps ours, which is valid under any cap."""
    means = sample.totals(sample.values) / sample.sizes
    squares = sample.totals((sample.values - means[sample.stratum]) ** 2)
    variances = np.where(sample.sizes > 1, squares / np.maximum(sample.sizes - 1, 1), 0.25)
    error = math.sqrt(sample.weights**2 @ (variances / sample.sizes))
    return float(sample.weights @ means + min(special.ndtri(level), 0.0) * error)


def upper_by_stratum(
    values: FloatArray, counts: FloatArray, edges: IntArray, level: float
) -> FloatArray:
    """Return Gaffke's upper limit for each stratum: the entries from one edge up to the next."""
    sizes, ones, zeros = (
        np.add.reduceat(counts * chosen, edges[:-1]) for chosen in (1, values == 1, values == 0)
    )
    # On 0/1 values Gaffke's limit is Clopper-Pearson's, which is much faster.
    limits = clopper_pearson_upper(ones, sizes, delta=level)
    (others,) = (ones + zeros < sizes).nonzero()
    owns = [slice(edges[s], edges[s + 1]) for s in others]
    limits[others] = gaffke_upper_all(((values[own], counts[own]) for own in owns), level)
    return limits


class _Tilting:
    """A bound on Gaffke's p-value that holds over a whole box of means, for each tilt."""

    def __init__(
        self, sample: _ScaledStrata, low: FloatArray, high: FloatArray, level: float
    ) -> None:
        self.sample, self.level = sample, level
        self.floor, self.widths = sample.weights @ low, sample.weights * (high - low)
        self.at_low, self.at_high = sample.centred(low), sample.centred(high)
        self.deepest = float(np.max(sample.weights / sample.sizes * high))
        self.tallest = max(float(self.at_low.max()), 0.0)
        edges = sample.centred(low + np.outer(_CELL_EDGES, high - low))
        self.nearest = np.clip(0.0, edges[1:], edges[:-1])

    def limit(self, logit: float) -> float:
        """Return the weighted mean below which this tilt rejects the whole box."""
        share = special.expit(logit)
        tilt = share / self.deepest
        at_low = -self.sample.totals(np.log1p(tilt * self.at_low))
        rises = -self.sample.totals(np.log1p(tilt * self.at_high)) - at_low
        allowed = math.log(self.level * (1 - share) / self._fraction_of_chernoff(tilt))
        spare = allowed - at_low.sum() - _SAFETY_NATS
        if spare <= 0:
            # It rejects nothing. Going on below the floor shows the search which way to go.
            return float(self.floor + spare / tilt)

        # The hardest point to reject raises first the means that cost the most nats per unit.
        order = np.argsort(-rises / np.maximum(self.widths, np.finfo(float).tiny))
        spent, gained = (np.append(0.0, np.cumsum(v[order])) for v in (rises, self.widths))
        return float(self.floor + np.interp(spare, spent, gained))

    def _fraction_of_chernoff(self, tilt: float) -> float:
        """Bound the modulus of the inversion integral, over Chernoff's bound."""

        def damped(v: FloatArray) -> FloatArray:
            return tilt * v / (1 + tilt * v)

        g, tallest = np.abs(damped(np.array([-self.deepest, self.tallest])))
        r_squared = max(g, tallest) ** 2
        q = self.sample.totals(damped(self.nearest) ** 2).min(axis=0).sum()
        rows = q / r_squared * np.log1p(r_squared * _SINH_SQUARED)
        integrand = np.exp(-(rows + np.log1p(g * g * _SINH_SQUARED)) / 2)
        integral = integrand @ np.diff(_NODES) + 3 * math.exp(-_NODES[-1]) / g
        return min(float(integral) / math.pi, 1.0)


def count_by_stratum(
    losses: FloatArray, stratum: IntArray, strata: int, steps: int
) -> sparse.csr_array:
    """Count as `count_on_grid` does, with one row for each column of losses and each stratum.

    Such counts add, and only occupied slots are held.
    """
    slots = slots_on_grid(losses, steps)
    rows = stratum[:, None] + strata * np.arange(losses.shape[1])
    width = 2 * steps + 1
    cells, counts = np.unique(rows * width + slots, return_counts=True)
    shape = (strata * losses.shape[1], width)
    return sparse.csr_array((counts, np.divmod(cells, width)), shape=shape)
