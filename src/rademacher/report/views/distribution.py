"""The words for a distribution."""

import math

from rademacher.core.errors import counted
from rademacher.core.results.base import plain
from rademacher.core.results.distribution import Distribution, Quantile
from rademacher.report.text import Scale, confidence, percentile
from rademacher.report.views.view import Sheet, View, small_print, verdict


def distribution_view(result: Distribution) -> View:
    """Say where the quantiles truly are, and what it would take to bound the rest."""
    widths = [w for each in result.quantiles if 0 < (w := each.high - each.low) < math.inf]
    scale = Scale.showing(min(widths, default=abs(result.quantiles[0].estimate) / 10))
    levels = list(dict.fromkeys(each.q for each in result.quantiles))
    answer = [
        (percentile(q), _summary([each for each in result.quantiles if each.q == q], scale))
        for q in levels
    ]
    answer.append(("", f"{confidence(result.delta)}, for all quantiles at once"))
    if result.by is None and result.bands[0].half_width is not None:
        width = result.bands[0].half_width
        answer.append(("Band", f"within {Scale.showing(width / 10).up(width)} of the sample CDF"))
    if result.require is not None:
        answer.append(verdict(result.require, f"each quantile at most {result.require.value:g}"))

    title = f"{result.column}: {counted(result.n, 'value')}"
    if result.by is not None:
        title += f" in {counted(len(result.bands), 'group')} by {result.by}"
    if result.named:
        records = plain(result.quantiles)
    else:
        records = [{"group": b.group} | plain(point) for b in result.bands for point in b.points]
    sheets = [] if result.by is None else [_groups(result, q, scale) for q in levels]
    return View(f"{title}, {result.method} method", answer, sheets, small_print(result), records)


def _summary(groups: list[Quantile], scale: Scale) -> str:
    needed = [each.rows_needed for each in groups if each.rows_needed is not None]
    if groups[0].group is None:
        (only,) = groups
        low, high = scale.down(only.low), scale.up(only.high)
        limits = f"{scale.near(only.estimate)}; true value from {low} to {high}"
        return limits + (f"; about {needed[0]:,} rows would bound it" if needed else "")
    if not needed:
        return f"bounded in every group, at most {scale.up(max(each.high for each in groups))}"
    return (
        f"unbounded in {len(needed):,} of {counted(len(groups), 'group')}; about {max(needed):,} "
        "rows in each would bound it"
    )


def _groups(result: Distribution, q: float, scale: Scale) -> Sheet:
    rows = [
        (str(e.group), f"{e.n:,}", scale.near(e.estimate), scale.down(e.low), scale.up(e.high))
        for e in result.quantiles
        if e.q == q
    ]
    name = percentile(q)
    return Sheet(
        f"Limits on each group's true {name}.", ("Group", "Rows", name, "Low", "High"), rows
    )
