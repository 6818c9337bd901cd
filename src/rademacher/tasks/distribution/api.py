"""A whole distribution, or some of its quantiles, from a sample."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Spend
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import option
from rademacher.core.options import DEFAULT_DELTA, BandMethod
from rademacher.core.progress import tracked
from rademacher.core.result import Requirement
from rademacher.inference.design import INDEPENDENT, STEADY
from rademacher.tables.classes import Classes
from rademacher.tables.declarations import require_whole
from rademacher.tables.failures import are_too_many, ask_if_doubtful
from rademacher.tables.options import SAMPLE_OPTIONS, ReadOptions, takes
from rademacher.tables.samples import Sample, ask_if_negative, notes_on_order
from rademacher.tables.units import check_unit, limit_of
from rademacher.tasks.distribution import bands
from rademacher.tasks.distribution.result import Band, BandPoint, Distribution, Quantile, Staircase
from rademacher.tasks.distribution.samples import Samples, samples_of

_USUAL_QUANTILES = (0.5, 0.9, 0.95, 0.99)
_POINTS_LISTED = 200


@takes(SAMPLE_OPTIONS)
def cdf_band(
    x: object,
    *,
    column: str | None = None,
    method: BandMethod = "tails",
    by: object = None,
    delta: float = DEFAULT_DELTA,
    scheduler: str | None = None,
    **options: Any,
) -> Distribution:
    """Return a band that holds the true CDF everywhere at once, so you may look and then choose.

    Parameters
    ----------
    x : array, series, data frame or path
        Independent measurements, or a table that holds them. A Dask array or series will do.
    column : str, optional
        In a table, the column of measurements.
    method : {"tails", "kolmogorov", "kuiper", "dkw", "rademacher"}, default "tails"
        The kind of band; choose it before looking. "tails" narrows towards both ends, and the
        others have one width. "kuiper" suits the probabilities of intervals.
    by : array or str, optional
        A group's label for each value, or a table's column of them. Each group gets its own
        result, and all hold together.
    delta : float, default 0.05
        The chance that each statement fails.
    scheduler : str, optional
        The address of a Dask scheduler whose workers can see the files.
    **options
        With a table, which rows to read.

    Returns
    -------
    Distribution
        Its `lower(t)` and `upper(t)` bound P(X <= t), and `interval(a, b)` bounds P(a <= X <= b).

    Examples
    --------
    >>> band = rd.cdf_band(np.arange(1000), method="dkw")
    >>> round(band.lower(499), 2), round(band.upper(499), 2)
    (0.46, 0.54)
    """
    budget, method = Budget(checks.delta(delta)), checks.choice(method, "method", BandMethod)
    read = samples_of(x, column, by, ReadOptions(**options), scheduler)
    return _describe(read, None, method, budget)


@takes(SAMPLE_OPTIONS)
def quantiles(
    x: object,
    q: float | Iterable[float],
    *,
    column: str | None = None,
    method: BandMethod = "tails",
    by: object = None,
    delta: float = DEFAULT_DELTA,
    require: float | str | timedelta | None = None,
    allow_failures: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Distribution:
    """Return limits that hold together for quantiles named in advance, such as [0.5, 0.99].

    Parameters
    ----------
    x : array, series, data frame or path
        Independent measurements, or a table that holds them. A Dask array or series will do.
    q : float or list of float
        The quantiles, each between 0 and 1.
    column : str, optional
        In a table, the column of measurements.
    method : {"tails", "kolmogorov", "kuiper", "dkw", "rademacher"}, default "tails"
        "tails" gives each quantile limits of its own. The others read them off a band of one
        width, as in `cdf_band`.
    by : array or str, optional
        A group's label for each value, or a table's column of them. Each group gets its own
        result, and all hold together.
    delta : float, default 0.05
        The chance that each statement fails.
    require : float, str or timedelta, optional
        A gate, met if every quantile is certified to be at most this. Percentages and durations
        need a unit, as in "80%" or "500ms".
    allow_failures : bool, default False
        Let the gate pass though the table records many failed requests. Otherwise that is refused.
    scheduler : str, optional
        The address of a Dask scheduler whose workers can see the files.
    **options
        With a table, which rows to read.

    Returns
    -------
    Distribution
        Its `quantiles` each have an `estimate`, a `low` and a `high`. With too few values an end
        is infinite, and `rows_needed` says about how many would bound it.

    Examples
    --------
    >>> result = rd.quantiles(np.arange(1000), 0.99, require=1000)
    >>> p99 = result.quantiles[0]
    >>> p99.estimate, p99.high, result.require.met
    (989.0, 996.0, True)
    """
    named = [
        checks.fraction(each, "A quantile") for each in (q if isinstance(q, Iterable) else [q])
    ]
    if not named:
        raise InputError("Name at least one quantile, or use cdf_band().")
    budget, method = Budget(checks.delta(delta)), checks.choice(method, "method", BandMethod)
    limit = None if require is None else limit_of(require)
    read = samples_of(x, column, by, reading := ReadOptions(**options), scheduler)
    if limit is not None:
        check_unit(limit, read.column, read.groups[0].unit)
        if read.log is not None:
            require_whole(read.log.provenance)
        ask_if_doubtful(read.failures, reading)
        known = sum(each.failed for each in read.failures)
        ask_if_negative(read.column, read.groups, reading if column else None, known)
    result = _describe(read, list(dict.fromkeys(named)), method, budget)
    if limit is None:
        return result
    gate = Requirement(limit[0], all(each.high <= limit[0] for each in result.quantiles))
    if gate.met and not allow_failures:
        _refuse_failures(read, max(named))
    return replace(result, require=gate)


def _describe(
    read: Samples, named: list[float] | None, method: BandMethod, budget: Budget
) -> Distribution:
    """Bound each group at an equal share of delta. Given the labels, groups are independent
    samples, so their number may be read off the data."""
    samples = read.groups
    parts = zip(tracked(samples, "Computing bands"), budget.split(*[1] * len(samples)), strict=True)
    groups = [_describe_one(sample, named, method, part) for sample, part in parts]

    found = tuple(quantile for group in groups for quantile in group.quantiles)
    ledger = [budget.ledger("the band in plots and JSON", *(group.band_spend for group in groups))]
    if any(group.quantile_spend is not group.band_spend for group in groups):
        ledger.insert(0, budget.ledger("quantiles", *(group.quantile_spend for group in groups)))
    is_proved = ledger[0].guarantee == "proved"
    on_case = Classes(tuple(str(sample.label) for sample in samples)).note_on_case("groups")
    on_order = notes_on_order({quote(sample.label or read.column): sample for sample in samples})
    return Distribution(
        column=read.column,
        unit=samples[0].unit,
        by=read.by,
        named=named is not None,
        quantiles=found,
        bands=tuple(group.band for group in groups),
        require=None,
        _failed=max((each.failed for each in read.failures), default=0),
        _where=read.where,
        n=sum(sample.n for sample in samples),
        delta=budget.delta,
        method=method,
        guarantee=ledger[0].guarantee,
        assumptions=(INDEPENDENT.assumption if is_proved else STEADY,),
        notes=(*map(str, read.failures), *read.notes, *on_case, *on_order),
        ledger=tuple(ledger),
    )


def _refuse_failures(read: Samples, q: float) -> None:
    """Refuse a pass that may rest on failed requests. Those past 1 - q could fill the tail."""
    for each in read.failures:
        if are_too_many(each.failed, each.rows, 1 - q):
            raise InputError(
                "This gate would pass with failed requests counted as answers. If that is what you "
                f"want, add {option('allow_failures', True)}. {each}"
            )


@dataclass(frozen=True)
class _Group:
    band: Band
    quantiles: list[Quantile]
    band_spend: Spend
    quantile_spend: Spend


def _describe_one(
    sample: Sample, named: list[float] | None, method: BandMethod, budget: Budget
) -> _Group:
    """Bound one group. Limits rest on the values taken as independent, and estimates on all."""
    wanted, effective_n = named or _USUAL_QUANTILES, sample.order.effective_n
    if effective_n is not None:
        budget = replace(budget, guarantee="approximate")
    values = sample.values if sample.cannot_tell else sample.as_independent
    n = len(values)
    whose = "" if sample.label is None else f" of {sample.label}"
    event = f"the CDF{whose} leaves its band"
    if sample.cannot_tell:
        limits = bands.no_limits(n, budget, event)
    else:
        limits = bands.rank_limits(n, method, budget, event)
    event = f"a named quantile{whose} is outside its limits"
    spend = (
        bands.named_spend(n, len(wanted), budget, event) if named and method == "tails" else None
    )
    level = None if spend is None else spend.chance

    found = []
    for q in wanted:
        if level is None or sample.cannot_tell:
            below, above = limits.quantile_ranks(q, n)
        else:
            below, above = bands.named_ranks(n, q, level)
        low = float(values[below - 1]) if below >= 1 else -math.inf
        high = float(values[above - 1]) if above <= n else math.inf
        needed = None
        if not math.isfinite(high - low):
            needed = sample.rows_worth(bands.rows_to_bound(q, method, budget.delta, level))
        estimate = sample.quantile(q)
        found.append(Quantile(sample.label, sample.n, q, estimate, low, high, needed, effective_n))
    return _Group(_band(sample, limits, values), found, limits.spend, spend or limits.spend)


def _band(sample: Sample, limits: bands.RankLimits, values: FloatArray) -> Band:
    """Return the band that has `limits` at their ranks among the sorted `values`."""
    steps = values[limits.ranks - 1]
    stairs = Staircase(
        values=steps,
        lower=np.append(-limits.width, limits.lower),
        upper=np.append(limits.upper, 1 + limits.width),
        interval_credit=limits.interval_credit,
    )
    # Spaced by angle, which lists more points in the tails.
    shares = np.sin(np.linspace(0, math.pi / 2, _POINTS_LISTED)) ** 2
    listed = np.unique(
        steps[np.searchsorted(limits.ranks, np.rint(1 + shares * (len(values) - 1)))]
    )
    at = np.searchsorted(steps, listed, side="right")
    estimates = np.searchsorted(sample.values, listed, side="right") / sample.n
    columns = [listed, estimates, *np.clip([stairs.lower[at], stairs.upper[at]], 0, 1)]
    points = tuple(BandPoint(*row) for row in np.column_stack(columns).tolist())
    return Band(
        sample.label, sample.n, limits.width or None, points, stairs, sample.order.effective_n
    )
