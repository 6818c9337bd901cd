"""The gain against the margin, and the slices in which the new run is provably worse."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rademacher.core.errors import counted
from rademacher.report.figure import (
    ACCENT,
    MAIN,
    MUTED,
    interval_within,
    label,
    legend_below,
    name_rows,
)
from rademacher.report.phrases import MOST_PLOT_ROWS, stated_confidence
from rademacher.tasks.comparison.result import Comparison, figures_of, wording_of
from rademacher.tasks.comparison.suite import Suite

_MOST_SLICES = 10


def gain_against_margin(result: Comparison, ax: Axes) -> None:
    """Draw the gain's limits over the two regions that decide, then the worst slices."""
    words = wording_of(result)
    factor = 100 if words.scale.percent else 1
    gain, slices = result.gain, result.worse[:_MOST_SLICES]
    ends = [(gain.low, gain.estimate, gain.high)]
    ends += [(-math.inf, s.estimate, s.high) for s in slices]  # A slice has only a ceiling.
    rows = [[factor * value for value in row] for row in ends]
    line = -factor * result.margin
    left, right = _edges([0.0, line, *(value for row in rows for value in row)])

    passing = f"pass: the {'top ' if slices else ''}bar is all here"
    ax.axvspan(line, right, color=MAIN, alpha=0.1, linewidth=0, label=passing)
    hatched = dict[str, Any](facecolor="none", edgecolor=(ACCENT, 0.25), hatch="///", linewidth=0)
    ax.axvspan(left, line, label="regression: it is all here", **hatched)
    wanted = words.margin_label(result.margin)
    ax.axvline(line, color=ACCENT, linestyle="--", linewidth=1.2, label=wanted, zorder=1.9)
    ax.axvline(0, color=MUTED, linewidth=1, label="no change", zorder=1.8)

    inset = (right - left) / 50
    for row, interval in enumerate(rows):
        interval_within(ax, row, interval, (left + inset, right - inset), "0.25" if row else MAIN)
    name_rows(ax, ["overall", *(f"{each.name} (n = {each.n:,})" for each in slices)])
    ax.grid(visible=False)
    ax.set_xlim(left, right)
    unit = f", in{words.unit}" if words.unit else ""
    if result.relative:
        unit = f", in % of the mean of {label(result.old)}"
    what = f" in {label(result.quantity)}" if result.quantity else ""
    ax.set_xlabel(f"Gain{what}{unit} (right is better)", parse_math=False, wrap=True)
    ax.set_title(_title(result), wrap=True)
    legend_below(ax)


def _edges(values: list[float]) -> tuple[float, float]:
    """Return the ends of an axis on which both regions show, and an unbounded limit has room."""
    finite = [value for value in values if math.isfinite(value)]
    span = max(finite) - min(finite) or 1.0
    left, right = (0.3 if end in values else 0.15 for end in (-math.inf, math.inf))
    return min(finite) - left * span, max(finite) + right * span


def _title(result: Comparison) -> str:
    parts = [f"{result.verdict.upper()}: each limit at {stated_confidence(result)}"]
    if result.unpaired or result.scope == "benchmark":
        parts.append("unpaired" if result.unpaired else "on these examples only")
    if len(result.worse) > _MOST_SLICES:
        parts.append(f"{_MOST_SLICES} of {len(result.worse):,} worse slices")
    if result.worse or math.isinf(result.gain.high - result.gain.low):
        parts.append("arrows are unbounded")
    return "; ".join(parts)


def checks_against_margins(suite: Suite, ax: Axes) -> None:
    """Draw each check's limits on a scale of its own, so that all the margins fall on one line."""
    checks = suite.checks[:MOST_PLOT_ROWS]
    left, right = -1.25, 1.25
    ax.axvspan(
        0, right, color=MAIN, alpha=0.1, linewidth=0, label="to pass, all of a bar lies here"
    )
    ax.axvline(0, color=ACCENT, linestyle="--", linewidth=1.2, label="margin", zorder=1.9)
    for row, check in enumerate(checks):
        ends = np.add(check.margin, (check.gain.low, check.gain.estimate, check.gain.high))
        size = max(abs(each) for each in (*ends, check.margin) if math.isfinite(each)) or 1.0
        color = {"pass": MAIN, "regression": ACCENT, "inconclusive": "0.35"}[check.verdict]
        interval_within(ax, row, (ends / size).tolist(), (left + 0.05, right - 0.05), color)
        unchanged = "no change" if row == 0 else None
        ax.plot(check.margin / size, row, "|", color=MUTED, markersize=16, label=unchanged)
        *_, gain, margin = figures_of(check)
        words = f"{check.verdict}: {gain}, margin {margin}"
        ax.text(left + 0.03, row - 0.2, words, fontsize="small", color=color, parse_math=False)
    name_rows(ax, [check.name for check in checks])
    ax.grid(visible=False)
    ax.set(xlim=(left, right), xticks=[], xlabel="Gain, each on its own scale (right is better)")
    shown = f"{len(checks)} of " if len(checks) < len(suite.checks) else ""
    count = counted(len(suite.checks), "check")
    ax.set_title(
        f"{suite.verdict.upper()}: {shown}{count}, at {stated_confidence(suite)}", wrap=True
    )
    legend_below(ax)
