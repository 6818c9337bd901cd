"""Gaffke's upper limit for many samples of values in [0, 1], laid end to end.

`values[j]` was seen `counts[j]` times. Sample s has the entries from `edges[s]` up to
`edges[s + 1]`, and at least one.
"""

import functools
import math
from collections.abc import Iterable

import numpy as np
from scipy import special

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.inequalities.binomial import clopper_pearson_upper
from rademacher.inequalities.gaffke import (
    ALIASING_NATS,
    CENTRAL_LEVEL,
    ROUNDING,
    SAFETY_NATS,
    SERIES_ERROR,
    SERIES_RADIUS,
    TOLERANCE,
    TRUNCATION,
    gaffke_upper,
    terms_needed,
)

_MOST_VALUES_REMEMBERED = 8
# A longer sample is faster alone, and so is a batch that stays in cache.
_MOST_VALUES_BATCHED = 2048
_BATCH_VALUES = 2**14
_START_NATS = 0.3
_MOST_TILTS = 8
_MOST_INVERSIONS = 3
_MOST_NODES = 96


def gaffke_upper_each(
    values: FloatArray, counts: FloatArray, edges: IntArray, level: float
) -> FloatArray:
    """Return Gaffke's upper limit for each sample, each at this level."""
    sizes, ones, zeros = (
        np.add.reduceat(counts * chosen, edges[:-1]) for chosen in (1, values == 1, values == 0)
    )
    # On 0/1 values Gaffke's limit is Clopper-Pearson's, which is much faster.
    limits = clopper_pearson_upper(ones, sizes, delta=level)
    (others,) = (ones + zeros < sizes).nonzero()
    owns = [slice(edges[s], edges[s + 1]) for s in others]
    limits[others] = gaffke_upper_all(((values[own], counts[own]) for own in owns), level)
    return limits


def gaffke_upper_all(samples: Iterable[tuple[FloatArray, FloatArray]], level: float) -> FloatArray:
    """Return Gaffke's upper limit for each pair of values and counts, each at this level."""
    limits: list[float] = []
    waiting: dict[int, tuple[FloatArray, FloatArray]] = {}

    def run_batch() -> None:
        values, counts = zip(*waiting.values(), strict=True)
        lengths = np.array([len(own) for own in values])
        found = gaffke_upper_batch(np.concatenate(values), np.concatenate(counts), lengths, level)
        for (s, sample), limit in zip(waiting.items(), found.tolist(), strict=True):
            limits[s] = gaffke_upper(*sample, delta=level) if math.isnan(limit) else limit
        waiting.clear()

    held = 0
    for s, (values, counts) in enumerate(samples):
        if len(values) <= _MOST_VALUES_REMEMBERED:
            entries = tuple(sorted(zip(values.tolist(), counts.tolist(), strict=True)))
            limits.append(_remembered_upper(entries, level) if entries else 1.0)
        elif len(values) > _MOST_VALUES_BATCHED:
            limits.append(gaffke_upper(values, counts, delta=level))
        else:
            limits.append(math.nan)
            waiting[s], held = (values, counts), held + len(values)
            if held >= _BATCH_VALUES:
                run_batch()
                held = 0
    if waiting:
        run_batch()
    return np.array(limits)


@functools.lru_cache(maxsize=4096)
def _remembered_upper(entries: tuple[tuple[float, float], ...], level: float) -> float:
    """Return `gaffke_upper` of (value, count) pairs, cached as small samples often recur."""
    values, counts = np.array(entries).T
    return gaffke_upper(values, counts, delta=level)


class _Samples:
    """Weighted shortfalls, laid end to end."""

    def __init__(self, shortfalls: FloatArray, weights: FloatArray, lengths: IntArray) -> None:
        self.shortfalls, self.weights, self.lengths = shortfalls, weights, lengths
        self.starts = np.cumsum(lengths) - lengths

    def total(self, terms: Array) -> FloatArray:
        """Return each sample's weighted sum, along the last axis."""
        return np.add.reduceat(terms * self.weights, self.starts, axis=-1)

    def repeat(self, figures: FloatArray) -> FloatArray:
        """Give each shortfall its sample's figure."""
        return figures.repeat(self.lengths)


def gaffke_upper_batch(
    values: FloatArray, counts: FloatArray, lengths: IntArray, level: float
) -> FloatArray:
    """Return Gaffke's upper limit for samples laid end to end, or NaN where it is not found.

    These are the steps of `gaffke_upper`, taken for many samples at once and only in the usual
    case. No sample's limit depends on the others in its batch.
    """
    limits = np.full(len(lengths), np.nan)
    if level > CENTRAL_LEVEL:
        return limits
    # Each sample starts with two shortfalls of 0: a place for its bulk, and the added value of 1.
    places = (np.cumsum(lengths) - lengths).repeat(2)
    added = np.tile([0.0, 1.0], len(lengths))
    samples = _Samples(
        np.insert(1 - values, places, 0.0), np.insert(counts, places, added), lengths + 2
    )
    wanted_nats = -math.log(level) + SAFETY_NATS
    # A sample whose arithmetic fails gets NaN, which passes no check below.
    with np.errstate(all="ignore"):
        inversion = _Inversions(samples, level)
        room = inversion.first_room
        for _ in range(_MOST_INVERSIONS):
            log_tail, slope, curvature = inversion.log_tail(room)
            slack = -log_tail - wanted_nats
            is_found = np.isnan(limits) & (slack >= 0) & (slack <= TOLERANCE * wanted_nats)
            limits[is_found] = np.minimum(1 - room[is_found] + ROUNDING, 1.0)
            if not (np.isnan(limits) & np.isfinite(slack)).any():
                break
            newton = (slack - TOLERANCE * wanted_nats / 2) / slope
            room = room + newton / (1 + newton * curvature / slope / 2)
    return limits


def _rough_roots(
    samples: _Samples, mean: FloatArray, spread: FloatArray, level: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return tilts whose tails are about the level, their rooms, and the squared rates there."""
    z, wanted_nats = -float(special.ndtri(level)), -math.log(level)
    skew = z * mean / spread
    following = z / spread * np.exp(skew * (1 + skew) / (1 + skew / 2))
    following = np.minimum(following, wanted_nats / mean)
    for _ in range(_MOST_TILTS):
        tilt = following
        damping = 1 / (1 + samples.repeat(tilt) * samples.shortfalls)
        room = samples.total(damping * samples.shortfalls) / samples.total(damping)
        scale = 1 + tilt * room
        damping *= samples.repeat(scale)
        squares = ((samples.repeat(room) - samples.shortfalls) * damping) ** 2
        height = tilt / scale * np.sqrt(samples.total(squares))
        nats = -samples.total(np.log(damping)) - np.log(special.erfcx(height / math.sqrt(2)) / 2)
        far = np.abs(nats - wanted_nats) > _START_NATS
        if not far.any():
            break
        # Newton's step for the log of the nats, as a function of the log of the tilt.
        slope = height * (height + 1 / (height + 1)) / scale / nats
        change = np.clip(np.log(wanted_nats / nats) / slope, -2.0, 2.0)
        following = np.where(far, tilt * np.exp(change), tilt)
    return tilt, room, squares


class _Inversions:
    """Upper bounds on each sample's tail, at rooms near `first_room`. Nodes are rows."""

    def __init__(self, samples: _Samples, level: float) -> None:
        self._size = np.add.reduceat(samples.weights, samples.starts)
        self._mean = samples.total(samples.shortfalls) / self._size
        offsets = samples.shortfalls - samples.repeat(self._mean)
        spread = np.sqrt(samples.total(offsets * offsets))
        self._tilt, self.first_room, squares = _rough_roots(samples, self._mean, spread, level)
        saddle = self._place_nodes(samples, squares, level)
        self._reach = 1.05 * np.hypot(saddle, self._nodes * self._step)
        self._gather_bulk(samples, offsets * samples.repeat(-self._reach), spread)

    def _place_nodes(self, samples: _Samples, squares: FloatArray, level: float) -> FloatArray:
        """Choose each step and number of nodes, which affect only tightness. Return the saddles."""
        scale = 1 + self._tilt * self.first_room
        saddle, lone = self._tilt / scale, self.first_room * scale
        variance = samples.total(squares)
        period = np.maximum(
            (ALIASING_NATS - math.log(level)) / saddle, ALIASING_NATS * lone + 6 * np.sqrt(variance)
        )
        # log |M| is concave in log s, so one Newton step gives a cut that is far enough.
        cut = 5.5 / np.sqrt(np.maximum(variance - lone**2, variance / 400))
        scaled = squares * samples.repeat(cut**2)
        decay = samples.total(scaled / (1 + scaled))
        excess = -samples.total(np.log1p(scaled)) / 2 - np.log(decay * TRUNCATION)
        cut *= np.exp(excess / decay)
        nodes = np.ceil(cut * period / (2 * math.pi))
        usual = (nodes >= 2) & (nodes <= _MOST_NODES)
        self._nodes = np.where(usual, nodes, 2).astype(np.int64)
        self._step = np.where(usual, cut / nodes, np.nan)
        return saddle

    def _gather_bulk(self, samples: _Samples, scaled: FloatArray, spread: FloatArray) -> None:
        """Replace the shortfalls near each mean by one atom there, and a series."""
        outer = np.abs(scaled) > SERIES_RADIUS
        outer[samples.starts] = True
        (kept,) = outer.nonzero()
        lengths = np.diff(kept.searchsorted(samples.starts), append=len(kept))
        atoms = self._atoms = _Samples(samples.shortfalls[kept], samples.weights[kept], lengths)
        atoms.shortfalls[atoms.starts] = self._mean
        atoms.weights[atoms.starts] = self._size - np.add.reduceat(atoms.weights, atoms.starts)

        scaled[kept] = 0.0
        radii = np.maximum.reduceat(np.abs(scaled), samples.starts).tolist()
        terms = np.array([*map(terms_needed, radii, ((self._reach * spread) ** 2).tolist())])
        self._coefficients = np.empty((terms.max(), len(terms)))
        powers = samples.weights.copy()
        for row in self._coefficients:
            powers *= scaled
            np.add.reduceat(powers, samples.starts, out=row)
        orders = np.arange(1, terms.max() + 1)[:, None]
        self._coefficients *= (orders <= terms) / orders

    def log_tail(self, room: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return ceilings on the logs of the tails, and estimates of two derivatives of each."""
        nodes, step, size, each = self._nodes, self._step, self._size, np.arange(len(room))
        indices = np.arange(nodes.max() + 1.0)[:, None]
        saddle = self._tilt / (1 + self._tilt * room)
        line = saddle + 1j * (indices * step)

        arguments = line / (1 + line * (self._mean - room)) / self._reach
        logs = np.zeros_like(line)
        for coefficient in self._coefficients[::-1]:
            logs += coefficient
            logs *= arguments
        atoms = self._atoms
        gaps = atoms.shortfalls - atoms.repeat(room)
        tilted_gaps = atoms.repeat(saddle) * gaps
        log_chernoff = logs[0].real - atoms.total(np.log1p(tilted_gaps))
        products = indices[1:] * (atoms.repeat(-step) * gaps / (1 + tilted_gaps))
        logs -= logs[0].copy()
        logs[1:] += 1j * atoms.total(np.arctan(products)) - atoms.total(np.log1p(products**2)) / 2

        before, last = logs.real[nodes - 1, each], logs.real[nodes, each]
        decay = (before - last - 2 * SERIES_ERROR) / np.log(nodes / (nodes - 1))
        remainder = np.exp(last) / decay
        transform = np.exp(logs)
        transform[0] = 0.5
        integrands = np.array([transform / line, transform, transform * line]).real
        area, first, second = integrands.cumsum(axis=1)[:, nodes, each]
        moduli = 0.5 / saddle + np.arcsinh(nodes * step / saddle) / step
        area += remainder / step + 2 * SERIES_ERROR * moduli
        slope = (size - 1) * first / area
        curvature = (size - 1) * (size - 2) * second / area - slope**2

        proved = (room > 0) & (room <= self._mean) & (np.abs(arguments[nodes, each]) <= 1)
        proved &= (decay > 0) & (remainder < 10 * TRUNCATION)
        log_tail = log_chernoff + np.log(area * step / math.pi)
        return np.where(proved, log_tail, np.nan), slope, curvature
