"""Gaffke's limit for the mean of values in [0, 1].

The work is done on shortfalls, which are one minus the values. The room is one minus the limit,
and the tail is the chance that the weighted mean shortfall is below the room.
docs/proofs/bounds.md derives the computation.
"""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from rademacher.core.arrays import FloatArray
from rademacher.inequalities.roots import safe_root

_SERIES_RADIUS = 0.6
_SERIES_ERROR = 1e-8
# With fewer values than this, a series costs more than the logarithms that it saves.
_FEWEST_IN_BULK = 48
_BLOCK = 8192
# Aliasing and truncation only ever raise the computed tail. These keep the excess near 1e-6.
_ALIASING_NATS = 15.0
_TRUNCATION = 1e-7
_MOST_NODES = 2**14
_SAFETY_NATS = 1e-6
# A shortfall and one minus the room each round by at most half of this, however small the limit.
_ROUNDING = 2.0**-53
# The search ends when the log of the tail is below that of the level by at most this share.
_TOLERANCE = 1e-5
# Below this level the limit is well above the weighted mean, which has a tail of 1/e or more.
_CENTRAL_LEVEL = 0.3
_START_NATS = 1.5
_MOST_STEPS = 30
_MOST_VALUES_REMEMBERED = 8


class Shortfalls:
    """One minus each value, and one more shortfall of 0, with their weights.

    The bulk is the shortfalls near their mean. It is the last of the `atoms`, at the mean with
    all its weight, and `series` makes up the difference. Until `cover` is called there is none.
    docs/proofs/bounds.md bounds the error of the series.
    """

    def __init__(self, values: FloatArray, counts: FloatArray) -> None:
        self._shortfalls = np.append(np.subtract(1.0, values, dtype=np.float64), 0.0)
        self._counts = np.append(counts, 1.0)
        self.size = float(self._counts.sum())
        self.mean = float(self._counts.dot(self._shortfalls)) / self.size
        self.spread = math.sqrt(self._counts.dot((self._shortfalls - self.mean) ** 2))
        self.atoms, self.weights = self._shortfalls, self._counts
        self.has_bulk = False
        self._reach = 0.0 if len(values) >= _FEWEST_IN_BULK else math.inf

    def cover(self, reach: float) -> None:
        """Make `series` accurate for arguments of modulus up to `reach`."""
        if reach <= self._reach:
            return
        # A little to spare lets one set of moments serve the whole search.
        self._reach = 1.15 * reach
        scaled = (self.mean - self._shortfalls) * self._reach
        (outer,) = (np.abs(scaled) > _SERIES_RADIUS).nonzero()
        scaled[outer] = 0.0
        self.has_bulk = len(scaled) - len(outer) >= _FEWEST_IN_BULK
        if not self.has_bulk:
            self.atoms, self.weights, self._reach = self._shortfalls, self._counts, math.inf
            return
        outer_weights = self._counts[outer]
        self.atoms = np.concatenate((self._shortfalls[outer], [self.mean]))
        self.weights = np.concatenate((outer_weights, [self.size - outer_weights.sum()]))
        terms = _terms_needed(float(np.abs(scaled).max()), (self._reach * self.spread) ** 2)
        self._orders = np.arange(1.0, terms + 1)
        self._coefficients = _power_sums(scaled, self._counts, terms) / self._orders

    def series(self, arguments: np.ndarray) -> np.ndarray:
        """Return -sum(weight * log(1 + y (shortfall - mean))) over the bulk, at each y."""
        powers = (arguments / self._reach)[:, None].repeat(len(self._orders), axis=1)
        return np.multiply.accumulate(powers, axis=1).dot(self._coefficients)

    def series_and_slopes(self, y: float) -> tuple[float, float, float]:
        """Return the series at one real y, and its first two derivatives."""
        terms = self._coefficients * (y / self._reach) ** self._orders
        first = float(terms.dot(self._orders))
        second = float((terms * self._orders).dot(self._orders)) - first
        return float(terms.sum()), first / y, second / y**2


def _terms_needed(radius: float, squares: float) -> int:
    """Return a P that makes squares * radius^(P - 1) / ((P + 1) (1 - radius)) negligible."""
    radius, terms = max(radius, 1e-3), 4
    while squares * radius ** (terms - 1) > _SERIES_ERROR * (terms + 1) * (1 - radius):
        terms += 4
    return terms


def _power_sums(x: FloatArray, weights: FloatArray, terms: int) -> FloatArray:
    """Return sum(weights * x^k) for k = 1, ..., terms, which is a multiple of 4.

    x^(4i + j) is x^(4i) times x^j, so each product with the first four powers gives four sums.
    Blocks stay in cache.
    """
    sums = np.zeros((terms // 4, 4))
    space = np.empty(4 * min(len(x), _BLOCK))
    for start in range(0, len(x), _BLOCK):
        block, high = x[start : start + _BLOCK], weights[start : start + _BLOCK]
        low = space[: 4 * len(block)].reshape(4, -1)
        low[0] = block
        for j in range(1, 4):
            np.multiply(low[j - 1], block, out=low[j])
        sums[0] += low.dot(high)
        for row in sums[1:]:
            high = high * low[3]
            row += low.dot(high)
    return sums.ravel()


class _Saddlepoint(NamedTuple):
    """A room, the tilt that centres the sum there, and rough figures that only guide the work."""

    room: float
    tilt: float
    deviation: float
    log_tail: float
    slope: float


def gaffke_upper(values: FloatArray, counts: FloatArray, *, delta: float) -> float:
    """Return U with P(true mean > U) <= delta, for independent values in [0, 1] with one mean.

    `values[j]` was seen `counts[j]` times. U is the 1 - delta quantile of the mean of the sample
    and one more value of 1, under flat Dirichlet weights. On 0/1 data it is Clopper-Pearson.
    Conjectured by Gaffke (2005); proved by Vlassis and Thomas (2026, arXiv:2607.08415).
    """
    sample = Shortfalls(values, counts)
    if sample.spread == 0:
        return 1.0
    wanted_nats = -math.log(delta) + _SAFETY_NATS
    z = max(-float(special.ndtri(delta)), 0.1)
    sample.cover(math.hypot(z, 6.0) / sample.spread)
    least_tilt = 0.02 / sample.spread
    start = _rough_root(sample, z, wanted_nats, least_tilt)
    if start is None:
        return 1.0
    # The inversion needs a positive tilt, so the limit stays above the mean at any level.
    most_room = _saddlepoint(sample, least_tilt).room if delta > _CENTRAL_LEVEL else sample.mean

    inversion = _Inversion(sample, start)
    aim = wanted_nats * (1 + _TOLERANCE / 2)
    # In a large sample the rough figures are so good that one inversion often ends the search.
    change = -(start.log_tail + aim) / start.slope
    room, safe_room = min(max(start.room + change, start.room / 2), most_room), 0.0
    for _ in range(_MOST_STEPS):
        log_tail = inversion.log_tail(room)
        slack = -log_tail - wanted_nats
        if slack >= 0:
            safe_room = max(safe_room, room)
            if slack <= _TOLERANCE * wanted_nats or room >= most_room:
                break
        slope, curvature = inversion.derivatives()
        newton = -(log_tail + aim) / slope
        halley = newton / min(max(1 + newton * curvature / slope / 2, 0.5), 2.0)
        # Rounding down keeps the search moving where one float spans the whole tolerance.
        room = min(max(math.nextafter(room + halley, 0.0), room / 2), most_room)
    return min(1.0, 1 - safe_room + _ROUNDING)


def gaffke_upper_all(samples: Iterable[tuple[FloatArray, FloatArray]], level: float) -> FloatArray:
    """Return Gaffke's upper limit for each pair of values and counts, each at this level."""
    limits = []
    for values, counts in samples:
        if len(values) > _MOST_VALUES_REMEMBERED:
            limits.append(gaffke_upper(values, counts, delta=level))
        else:
            entries = tuple(sorted(zip(values.tolist(), counts.tolist(), strict=True)))
            limits.append(_remembered_upper(entries, level) if entries else 1.0)
    return np.array(limits)


@functools.lru_cache(maxsize=4096)
def _remembered_upper(entries: tuple[tuple[float, float], ...], level: float) -> float:
    """Return `gaffke_upper` of (value, count) pairs, cached as small samples often recur."""
    values, counts = np.array(entries).T
    return gaffke_upper(values, counts, delta=level)


def _rough_root(
    sample: Shortfalls, z: float, wanted_nats: float, least_tilt: float
) -> _Saddlepoint | None:
    """Return a saddlepoint whose tail is about the level, or None if the room is too small."""
    tried: dict[float, _Saddlepoint] = {}
    window = _START_NATS / max(wanted_nats, 3.0)

    def slack(log_tilt: float) -> float:
        point = tried[log_tilt] = _saddlepoint(sample, math.exp(log_tilt))
        return math.log(max(-point.log_tail, 1e-9) / wanted_nats) + window / 2

    skew = z * sample.mean / sample.spread
    # The second guess is for small samples, where the added value of 1 makes most of the tail.
    guess = min(
        math.log(z / sample.spread) + skew * (1 + skew) / (1 + skew / 2),
        math.log(wanted_nats / sample.mean),
    )
    log_tilt = safe_root(
        slack,
        guess=guess,
        slope=z * (z + 1 / (z + 1)) / wanted_nats,
        limits=(math.log(least_tilt), math.log(1e17)),
        tolerance=window,
    )
    return None if log_tilt is None else tried[log_tilt]


def _saddlepoint(sample: Shortfalls, tilt: float) -> _Saddlepoint:
    """Return the saddlepoint at a tilt. Choosing the tilt first gives the room in closed form."""
    at_mean = 1 / (1 + tilt * sample.mean)
    sample.cover(tilt * at_mean)
    series, first, second = (
        sample.series_and_slopes(tilt * at_mean) if sample.has_bulk else (0.0, 0.0, 0.0)
    )
    stretch = 1.0 + tilt * sample.atoms
    tilted = sample.weights / stretch
    shift = first * at_mean**2
    room = (float(tilted.dot(sample.atoms)) - shift) / (float(tilted.sum()) + tilt * shift)

    scale = 1 + tilt * room
    rates = (room - sample.atoms) / stretch
    bulk = scale * at_mean**3 * (second * scale * at_mean + 2 * first * (room - sample.mean))
    root = math.sqrt(float(sample.weights.dot(rates * rates)) + max(bulk, 0.0))
    log_chernoff = series - float(sample.weights.dot(np.log(stretch / scale)))
    # The tail is this share of its Chernoff bound if the tilted sum is normal.
    fraction = float(special.erfcx(tilt * root / math.sqrt(2))) / 2
    deviation = root * scale
    slope = (sample.size - 1) / (math.sqrt(2 * math.pi) * deviation * fraction)
    return _Saddlepoint(room, tilt, deviation, log_chernoff + math.log(fraction), slope)


class _Inversion:
    """Upper bounds on the tail at rooms near a saddlepoint's, by Laplace inversion."""

    def __init__(self, sample: Shortfalls, start: _Saddlepoint) -> None:
        self._sample, self._start = sample, start
        # The bound holds wherever the sum is cut. This guess suits a gamma law, and may grow.
        lone = start.room * (1 + start.tilt * start.room)
        rest = max(start.deviation**2 - lone**2, start.deviation**2 / 400)
        shape = sample.size if sample.has_bulk else min(sample.size, 16.0)
        self._cut = math.sqrt(shape * math.expm1(32 / shape) / rest)

    def log_tail(self, room: float) -> float:
        """Return a ceiling on the log of the tail."""
        _, tilt, deviation, rough_log_tail, _ = self._start
        saddle = tilt / (1 + tilt * room)
        period = max(
            (_ALIASING_NATS - rough_log_tail) / saddle,
            _ALIASING_NATS * room * (1 + tilt * room) + 6 * deviation,
        )
        step = 2 * math.pi / period
        while True:
            nodes = min(max(math.ceil(self._cut / step), 2), _MOST_NODES)
            line = np.empty(nodes + 1, dtype=np.complex128)
            line.real, line.imag = saddle, np.arange(nodes + 1.0) * step
            logs, log_chernoff = _log_transform(self._sample, room, line)
            # log |M| is concave in log s, so past the cut it falls faster than this last chord.
            before, last = logs.real[-2:].tolist()
            fall = before - last - 2 * _SERIES_ERROR
            decay = max(fall / math.log(nodes / (nodes - 1)), 1e-300)
            remainder = math.exp(last) / decay
            if remainder < _TRUNCATION or nodes == _MOST_NODES:
                break
            growth = math.log(remainder / _TRUNCATION) / decay
            self._cut = nodes * step * math.exp(min(growth + 0.05, 1.0))

        transform = np.exp(logs)
        transform[0] = 0.5
        # The terms partly cancel, so the error of the series is a share of their moduli.
        moduli = 0.5 / saddle + math.asinh(nodes * step / saddle) / step
        area = float(transform.dot(np.reciprocal(line)).real)
        area += remainder / step + 2 * _SERIES_ERROR * moduli
        self._latest = line, transform, area
        return log_chernoff + math.log(area * step / math.pi)

    def derivatives(self) -> tuple[float, float]:
        """Return estimates of the first two derivatives of the latest `log_tail`."""
        line, transform, area = self._latest
        size = self._sample.size
        slope = (size - 1) * float(transform.real.sum()) / area
        second = (size - 1) * (size - 2) * float(transform.dot(line).real) / area
        return slope, second - slope**2


def _log_transform(sample: Shortfalls, room: float, line: np.ndarray) -> tuple[np.ndarray, float]:
    """Return log M(z) - log M(t) along a line z = t + is that rises from s = 0, and log M(t)."""
    top: complex = line.item(-1)
    # For a room up to the mean, the argument of the series grows in modulus along the line.
    sample.cover(abs(top / (1 + top * (sample.mean - room))))
    gaps = room - sample.atoms
    tilted_gaps = -top.real * gaps
    log_chernoff = -float(sample.weights.dot(np.log1p(tilted_gaps)))
    products = (gaps / (1.0 + tilted_gaps))[:, None] * line.imag
    logs = np.empty_like(line)
    logs.real = -0.5 * sample.weights.dot(np.log1p(products * products))
    logs.imag = sample.weights.dot(np.arctan(products))
    if not sample.has_bulk:
        return logs, log_chernoff
    series = sample.series(line / (1 + line * (sample.mean - room)))
    return logs + (series - series[0]), log_chernoff + float(series[0].real)
