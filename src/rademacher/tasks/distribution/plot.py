"""Bands around distribution functions, or each group's quantiles."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rademacher.core.errors import listing
from rademacher.core.formatting import Scale
from rademacher.report.figure import (
    ACCENT,
    MUTED,
    SERIES,
    interval_within,
    label,
    legend_below,
    name_rows,
)
from rademacher.report.phrases import MOST_PLOT_ROWS, percentile, stated_confidence
from rademacher.tasks.distribution.result import MOST_BANDS_DRAWN, Band, Distribution


def distribution_plot(result: Distribution, ax: Axes) -> None:
    """Draw the bands, or with many groups one row of quantiles each."""
    ax.set_xlabel(label(result.quantity), parse_math=False)
    if len(result.bands) > MOST_BANDS_DRAWN:
        _quantile_rows(result, ax)
        return
    lines = [_band(ax, band, color) for band, color in zip(result.bands, SERIES, strict=False)]
    for line, band in zip(lines, result.bands, strict=True):
        line.set_label("on the sample" if result.by is None else label(str(band.group)))
    if result.named:
        lines += _marks(result, ax)
    lines += _requirement(result, ax)
    ax.set(ylabel="Share at or below", ylim=(0, 1.03))
    ax.set_title(f"The true CDF lies in the band, at {stated_confidence(result)}")
    ax.grid()
    legend_below(ax, lines)


def _marks(result: Distribution, ax: Axes) -> list[Line2D]:
    """Mark each quantile and its limits, and drop a line from its ceiling to the axis."""
    ends = [point.value for band in result.bands for point in (band.points[0], band.points[-1])]
    edges = _edges(result, min(ends), max(ends))
    colors = {band.group: color for band, color in zip(result.bands, SERIES, strict=False)}
    for each in result.quantiles:
        color = ACCENT if result.by is None else colors[each.group]
        interval_within(ax, each.q, (each.low, each.estimate, each.high), edges, color)
        if math.isfinite(each.high):
            ax.plot([each.high] * 2, [0, each.q], ":", color=color, linewidth=1)
    key = ACCENT if result.by is None else MUTED
    levels = listing([percentile(q) for q in dict.fromkeys(each.q for each in result.quantiles)])
    keys = [Line2D([], [], color=key, marker="o", label=label(f"{levels}, with limits"))]
    highest = max(each.high for each in result.quantiles)
    if any(math.isfinite(each.high) for each in result.quantiles):
        name = "upper limit"
        if len(result.quantiles) == 1:
            width = highest - result.quantiles[0].estimate
            name += f": {Scale.showing(width or abs(highest) / 10).up(highest)}"
        keys.append(Line2D([], [], color=key, linestyle=":", linewidth=1, label=name))
    if math.isinf(highest):
        keys.append(Line2D([], [], color=key, linestyle="", marker=">", label="unbounded"))
    return keys


def _edges(result: Distribution, left: float, right: float) -> tuple[float, float]:
    """Return where unbounded limits end: past the requirement, lest they seem to meet it."""
    if result.require is not None:
        left, right = min(left, result.require.value), max(right, result.require.value)
    room = (right - left) / 20
    return left - room, right + room


def _requirement(result: Distribution, ax: Axes) -> list[Line2D]:
    if result.require is None:
        return []
    name = f"required: at most {result.require.value:,.10g}{result.unit or ''}"
    return [ax.axvline(result.require.value, color="0.1", linestyle="--", linewidth=1, label=name)]


def _band(ax: Axes, band: Band, color: str) -> Line2D:
    values, shares, lows, highs = np.transpose(
        [(p.value, p.estimate, p.low, p.high) for p in band.points]
    )
    # Between listed points, only the next point's ceiling is known to hold.
    ceilings = np.append(highs[1:], 1.0)
    ax.fill_between(values, lows, ceilings, step="post", color=color, alpha=0.25, linewidth=0)
    return ax.step(values, shares, where="post", color=color, linewidth=1)[0]


def _quantile_rows(result: Distribution, ax: Axes) -> None:
    groups = [band.group for band in result.bands[:MOST_PLOT_ROWS]]
    levels = list(dict.fromkeys(each.q for each in result.quantiles))[: len(SERIES)]
    shown = [each for each in result.quantiles if each.group in groups and each.q in levels]
    ends = np.array([(each.low, each.estimate, each.high) for each in shown])
    edges = _edges(result, ends[np.isfinite(ends)].min(), ends[np.isfinite(ends)].max())
    for each in shown:
        place = levels.index(each.q)
        row = groups.index(each.group) + 0.6 * ((place + 0.5) / len(levels) - 0.5)
        interval_within(ax, row, (each.low, each.estimate, each.high), edges, SERIES[place])
    name_rows(ax, [str(group) for group in groups])
    keys = [
        Line2D([], [], color=color, marker="o", label=percentile(q))
        for q, color in zip(levels, SERIES, strict=False)
    ]
    legend_below(ax, keys + _requirement(result, ax))
    which = f"First {len(groups)} groups: joint" if len(groups) < len(result.bands) else "Joint"
    ax.set_title(f"{which} limits at {stated_confidence(result)}; arrows are unbounded")
