"""What a sample says of its whole distribution."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.results.base import Guaranteed, Requirement


@dataclass(frozen=True, slots=True)
class Quantile:
    """The true q-quantile is between `low` and `high`. If either is unbounded, about
    `rows_needed` values would bound it."""

    group: str | None
    n: int
    q: float
    estimate: float
    low: float
    high: float
    rows_needed: int | None


@dataclass(frozen=True, slots=True)
class BandPoint:
    """P(X <= value) is between `low` and `high`."""

    value: float
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Staircase:
    """Unclipped limits on the CDF before, between and after the sorted `values`."""

    values: FloatArray
    lower: FloatArray
    upper: FloatArray
    interval_credit: float


@dataclass(frozen=True)
class Band:
    """One group's band. `points` lists a few hundred places on it."""

    group: str | None
    n: int
    half_width: float | None
    points: tuple[BandPoint, ...]
    _stairs: Staircase = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class Distribution(Guaranteed):
    """Limits for some quantiles, and a band around each group's distribution function."""

    column: str
    by: str | None
    named: bool
    """Whether the quantiles were named in advance, or are the usual ones read off the band."""
    quantiles: tuple[Quantile, ...]
    bands: tuple[Band, ...]
    require: Requirement | None

    def lower(self, t: ArrayLike, *, group: object = None) -> Any:
        """Return a floor on P(X <= t), for a number or an array."""
        stairs = self._stairs(group)
        return _probability(stairs.lower[_step(stairs, t, "right")], t)

    def upper(self, t: ArrayLike, *, group: object = None) -> Any:
        """Return a ceiling on P(X <= t), for a number or an array."""
        stairs = self._stairs(group)
        return _probability(stairs.upper[_step(stairs, t, "right")], t)

    def interval(self, a: ArrayLike, b: ArrayLike, *, group: object = None) -> tuple[Any, Any]:
        """Return a floor and a ceiling on P(a <= X <= b). The ends may be chosen after looking."""
        stairs = self._stairs(group)
        before, through = _step(stairs, a, "left"), _step(stairs, b, "right")
        if np.any(np.greater(a, b)):
            raise InputError(f"An interval needs a <= b, not {quote(a)} and {quote(b)}.")
        lower, upper = stairs.lower, stairs.upper
        floor, ceiling = np.clip(lower, 0, 1), np.clip(upper, 0, 1)
        least = np.maximum(
            lower[through] - upper[before] + stairs.interval_credit,
            floor[through] - ceiling[before],
        )
        most = np.minimum(
            upper[through] - lower[before] - stairs.interval_credit,
            ceiling[through] - floor[before],
        )
        return _probability(least, least), _probability(most, most)

    def _stairs(self, group: object) -> Staircase:
        for band in self.bands:
            if band.group == (None if group is None else str(group)):
                return band._stairs
        groups = listing([quote(band.group) for band in self.bands])
        raise InputError(f"group must be one of {groups}, not {quote(group)}.")


def _step(stairs: Staircase, t: ArrayLike, side: Any) -> Any:
    try:
        points = np.asarray(t, dtype=np.float64)
    except (TypeError, ValueError):
        points = np.array(np.nan)
    if np.isnan(points).any():
        raise InputError(f"A point on the band must be a number, not {quote(t)}.")
    return np.searchsorted(stairs.values, points, side=side)


def _probability(limit: Any, like: ArrayLike) -> Any:
    clipped = np.clip(limit, 0.0, 1.0)
    return clipped if np.ndim(like) else float(clipped)
