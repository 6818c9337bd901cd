"""What a sample says of its whole distribution."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, counted, listing, quote
from rademacher.core.formatting import Scale
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Sheet, Verdict, View, plain
from rademacher.report.phrases import figure_for_rows, interval_cells, percentile, stated_confidence

# More groups than this could not be told apart, and are drawn as rows of quantiles.
MOST_BANDS_DRAWN = 5


@dataclass(frozen=True, slots=True)
class Quantile:
    """The true q-quantile is between `low` and `high`."""

    group: str | None
    """The group's label, or None without `by`."""
    n: int
    """The number of values in the group."""
    q: float
    """Which quantile, such as 0.99."""
    estimate: float
    """The least value with a share q of the sample at or below it."""
    low: float
    """A floor on the true quantile, or -inf if there are too few values."""
    high: float
    """A ceiling on it, or inf if there are too few values."""
    rows_needed: int | None
    """If either end is unbounded, about how many values would bound it."""
    effective_n: int | None = None
    """If the values depend on their neighbours, about how many independent ones they are worth.

    The limits are then approximate.
    """


@dataclass(frozen=True, slots=True)
class BandPoint:
    """P(X <= value) is between `low` and `high`."""

    value: float
    """A value of the sample."""
    estimate: float
    """The share of the sample at or below it."""
    low: float
    """A floor on the true share."""
    high: float
    """A ceiling on the true share."""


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
    """The group's label, or None without `by`."""
    n: int
    """The number of values in the group."""
    half_width: float | None
    """How far the true CDF can be from the sample's. None if the width varies."""
    points: tuple[BandPoint, ...]
    """Places on the band, in increasing order."""
    _stairs: Staircase = field(repr=False, compare=False)
    effective_n: int | None = None
    """As in `Quantile`."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Distribution(Guaranteed):
    """Limits for some quantiles, and a band around each group's distribution function.

    Examples
    --------
    >>> result = rd.quantiles(np.arange(1000), 0.5)
    >>> [(each.low, each.estimate, each.high) for each in result.quantiles]
    [(468.0, 499.0, 531.0)]
    """

    column: str
    """The name of what was measured."""
    unit: str | None = None
    """The unit of every value here, if it is known: "%", or "s" for seconds."""
    by: str | None
    """The column that gave the groups, if any."""
    named: bool
    """Whether the quantiles were named in advance, or are the usual ones read off the band."""
    quantiles: tuple[Quantile, ...]
    """The limits for each quantile of each group. They hold together."""
    bands: tuple[Band, ...]
    """One for each group. `lower`, `upper` and `interval` read them at any value."""
    require: Requirement | None
    """The gate, if one was set: met if no quantile's `high` is above its value."""
    _failed: int = 0
    _where: tuple[str, ...] = ()

    @property
    def quantity(self) -> str:
        """The column's name, with its unit."""
        return self.column + {None: "", "%": ", in percent", "s": ", in seconds"}[self.unit]

    def lower(self, t: ArrayLike, *, group: object = None) -> Any:
        """Return a floor on P(X <= t), for a number or an array.

        If there are groups, `group` is the label of one.
        """
        stairs = self._stairs(group)
        return _probability(stairs.lower[_step(stairs, t, "right")], t)

    def upper(self, t: ArrayLike, *, group: object = None) -> Any:
        """Return a ceiling on P(X <= t), for a number or an array.

        If there are groups, `group` is the label of one.
        """
        stairs = self._stairs(group)
        return _probability(stairs.upper[_step(stairs, t, "right")], t)

    def interval(self, a: ArrayLike, b: ArrayLike, *, group: object = None) -> tuple[Any, Any]:
        """Return a floor and a ceiling on P(a <= X <= b). The ends may be chosen after looking.

        If there are groups, `group` is the label of one.
        """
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

    def view(self) -> View:
        """Say where the quantiles truly are, and what it would take to bound the rest."""
        widths = [w for each in self.quantiles if 0 < (w := each.high - each.low) < math.inf]
        scale = Scale.showing(min(widths, default=abs(self.quantiles[0].estimate) / 10))
        levels = list(dict.fromkeys(each.q for each in self.quantiles))
        answer = [
            (percentile(q), _summary([each for each in self.quantiles if each.q == q], scale))
            for q in levels
        ]
        answer.append(("", f"{stated_confidence(self)}, for all quantiles at once"))
        if self.guarantee == "approximate":
            answer.append(("Dependent", _dependence(self)))
        if self.by is None and self.bands[0].half_width is not None:
            width = self.bands[0].half_width
            answer.append(
                ("Band", f"within {Scale.showing(width / 10).up(width)} of the sample CDF")
            )
        if self.require is not None:
            limit = f"{self.require.value:.15g}{self.unit or ''}"
            answer.append(self.require.verdict(f"each quantile at most {limit}"))

        title = f"{self.quantity}: {counted(self.n, 'value')}"
        if self.by is not None:
            title += f" in {counted(len(self.bands), 'group')} by {self.by}"
        if self.named:
            records = plain(self.quantiles)
        else:
            records = [{"group": b.group} | plain(point) for b in self.bands for point in b.points]
        if self.unit is not None:
            records = [record | {"unit": self.unit} for record in records]
        sheets = [] if self.by is None else [_groups(self, q, scale) for q in levels]
        title += f", {self.method} method"
        if self.guarantee == "approximate":
            title += ", approximate"
        verdict = _verdict(self, scale)
        view = View(title, answer, sheets, self.small_print(), records, verdict=verdict)
        in_rows = len(self.bands) > MOST_BANDS_DRAWN
        return replace(view, figure_size=figure_for_rows(len(self.bands))) if in_rows else view

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.distribution.plot import distribution_plot

        distribution_plot(self, ax)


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


def _dependence(result: Distribution) -> str:
    dependent = [band for band in result.bands if band.effective_n is not None]
    if result.by is None:
        return (
            f"the {result.n:,} values are worth about {dependent[0].effective_n:,} independent ones"
        )
    worth = [f"{band.group} ({band.n:,} worth about {band.effective_n:,})" for band in dependent]
    return f"the values of {listing(worth)}"


def _summary(groups: list[Quantile], scale: Scale) -> str:
    needed = [each.rows_needed for each in groups if each.rows_needed is not None]
    if groups[0].group is None:
        (only,) = groups
        estimate, low, high = interval_cells(only, scale)
        limits = f"{estimate}; true value from {low} to {high}"
        if needed and only.effective_n is not None:
            floor = f" how high, but at least {low}" if math.isfinite(only.low) else ""
            ceiling = f" how low, but at most {high}" if math.isfinite(only.high) else ""
            limits = f"{estimate}; cannot tell{floor}{ceiling}"
        return limits + (f"; about {needed[0]:,} rows would bound it" if needed else "")
    if not needed:
        return f"bounded in every group, at most {scale.up(max(each.high for each in groups))}"
    return (
        f"unbounded in {len(needed):,} of {counted(len(groups), 'group')}; about {max(needed):,} "
        "rows in each would bound it"
    )


def _groups(result: Distribution, q: float, scale: Scale) -> Sheet:
    chosen = [each for each in result.quantiles if each.q == q]
    rows = [(str(each.group), f"{each.n:,}", *interval_cells(each, scale)) for each in chosen]
    name = percentile(q)
    return Sheet(
        f"Limits on each group's true {name}.", ("Group", "Rows", name, "Low", "High"), rows
    )


def _verdict(result: Distribution, scale: Scale) -> Verdict | None:
    """Return a gate's headline. All limits hold at once, so it may name the deciding quantile."""
    if result.require is None:
        return None
    limit, unit = result.require.value, result.unit or ""
    written = f"{limit:,.15g}{unit}"
    wanted = f"the limit is {written}"
    over = [each for each in result.quantiles if each.low > limit]
    if over:
        worst = max(over, key=lambda each: each.low)
        word, claim = "FAIL", f"is at least {_apart(scale, worst.low, limit).down(worst.low)}{unit}"
    else:
        worst = max(result.quantiles, key=lambda each: each.high)
        word = "PASS" if result.require.met else "INCONCLUSIVE"
        verb = "is at most" if result.require.met else "may be up to"
        claim = f"{verb} {_apart(scale, worst.high, limit).up(worst.high)}{unit}"
        if math.isinf(worst.high):
            claim = "has no ceiling yet"
        elif worst.high == limit:
            claim, wanted = f"{verb} {written}", "that just meets the limit"
    where = _where(result, worst, is_met=result.require.met)
    sentence = f"{percentile(worst.q)} of {result.column} {claim}{where}"
    if result.guarantee == "approximate":
        is_unknown = not over and math.isinf(worst.high) and worst.effective_n is not None
        label = "cannot tell" if is_unknown else "approximate"
        sentence += f" ({label}: neighbouring values are dependent)"
    sentence += f"; {wanted}"
    if not over and math.isinf(worst.high) and worst.rows_needed is not None:
        each_group = "" if result.by is None else " in each group"
        sentence += f"; about {worst.rows_needed:,} rows{each_group} would bound it"
    if result._where:
        sentence += f"; only rows with {' and '.join(result._where)}"
    if result.require.met and result._failed:
        sentence += f"; but {result._failed:,} of {result.n:,} requests failed, and count as logged"
    return Verdict(word, sentence)


def _apart(scale: Scale, value: float, limit: float) -> Scale:
    """Return a scale on which rounding cannot carry `value` across `limit`."""
    gap = abs(value - limit)
    if not 0 < gap < math.inf:
        return scale
    return Scale(max(scale.decimals, Scale.showing(10 * gap).decimals))


def _where(result: Distribution, worst: Quantile, *, is_met: bool) -> str:
    if result.by is None:
        return ""
    return f" for every {result.by}" if is_met else f" for {result.by} = {worst.group}"
