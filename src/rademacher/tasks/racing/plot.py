"""The race: running means until each candidate stopped, or a gate's limits as they close in."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from rademacher.core.formatting import confidence, printable
from rademacher.inference.design import design_of
from rademacher.report.figure import (
    ACCENT,
    MAIN,
    MUTED,
    SERIES,
    label,
    legend_below,
    plain_log_ticks,
)
from rademacher.report.phrases import Wording
from rademacher.tasks.racing.result import RaceResult, Runner, Status, headline, wording_of

_MARKS: dict[Status, tuple[str, str, str]] = {
    "leader": (MAIN, "*", "leader"),
    "in": (SERIES[2], "o", "still in"),
    "paused": (SERIES[4], "s", "paused"),
    "dropped": (MUTED, "x", "dropped (not the best)"),
}
_CROWD = 40
_KEY_WIDTH = 46  # Characters that fit across a phone.


def draw(result: RaceResult, ax: Axes) -> None:
    """Draw a race for the best or a gate, under its headline."""
    words = wording_of(result)
    title = printable(headline(result, words, shorten=label))
    if result.best.estimate is None:
        ax.text(0.5, 0.5, title.capitalize(), ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return
    if result.margin is not None:
        title = f"{(result.verdict or '').upper() or 'No verdict yet'}: {title}"
    ax.set_title(title, wrap=True, parse_math=False)
    ax.set_xlabel(f"{design_of(result.grouped_by).unit.capitalize()}s scored")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    if result.margin is None:
        _running_means(result, words, ax)
    else:
        _running_gain(result, words, ax)


def _running_means(result: RaceResult, words: Wording, ax: Axes) -> None:
    """Draw each candidate's mean so far, ending in a mark that says why it stopped."""
    course = result._course
    means = dict(zip(course.rules.names, course.means, strict=True))
    is_crowded = len(means) > _CROWD
    for each in reversed(result.candidates):
        color, marker, _ = _MARKS[each.status]
        own = means[each.name]
        width, alpha, size = (0.5, 0.3, 3) if is_crowded else (1, 0.6, 5)
        if each.status == "leader":
            width, alpha, size = 2.2, 1, 12
        ax.plot(course.ends, own, color=color, linewidth=width, alpha=alpha)
        last = np.flatnonzero(~np.isnan(own))[-1]
        ax.plot(course.ends[last], own[last], marker, color=color, markersize=size, zorder=3)
    # Most candidates stop early, and rounds grow by a tenth.
    if course.ends[-1] >= 10 * course.ends[0]:
        ax.set_xscale("log")
        plain_log_ticks(ax.xaxis, (1, 3) if course.ends[-1] < 5000 else (1,))
        ax.set_xlabel(ax.get_xlabel() + " (log scale)")
    if words.scale.percent:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel(f"Mean so far ({result.better} is better)")
    ax.grid(axis="y")
    legend_below(ax, _keys(result.candidates))


def _running_gain(result: RaceResult, words: Wording, ax: Axes) -> None:
    """Draw the gain between its limits. The gate stops once both are on one side of the margin."""
    course = result._course
    factor, margin = 100 if words.scale.percent else 1, result.margin or 0.0
    low, high = factor * course.gain_limits()
    gain = factor * course.rules.units.sign * (course.means[1] - course.means[0])
    line = -factor * margin

    limits = f"limits, {confidence(result.delta)} each"
    ax.fill_between(course.ends, low, high, color=MAIN, alpha=0.15, linewidth=0, label=limits)
    ax.plot(course.ends, gain, color=MAIN, label="gain so far")
    ax.plot([course.ends[-1]] * 2, [low[-1], high[-1]], color=MAIN, marker="_", linewidth=2)
    ax.plot(course.ends[-1], gain[-1], "o", color=MAIN, markersize=5)
    ax.axhline(line, color=ACCENT, linestyle="--", linewidth=1.2, label=words.margin_label(margin))
    ax.axhline(0, color=MUTED, linewidth=1, label="no change", zorder=1)

    # The first limits span the whole range, and would flatten the end, where the gate decides.
    late = course.ends >= course.ends[-1] / 4
    bottom, top = min(low[late].min(), line, 0), max(high[late].max(), line, 0)
    room = (top - bottom) / 10 or 1.0
    ax.set_ylim(bottom - room, top + room)
    ax.set_xlim(left=0)
    ax.set_ylabel(f"Gain{', in points' if words.scale.percent else ''} (up is better)")
    legend_below(ax)


def _keys(candidates: tuple[Runner, ...]) -> list[Line2D]:
    """Return a legend entry for each status, with its candidates. The title names the leader."""
    keys = []
    for status, (color, marker, text) in _MARKS.items():
        names = [each.name for each in candidates if each.status == status]
        if not names:
            continue
        who = label(names[0]) if len(names) == 1 else f"{len(names):,} candidates"
        key = text if status == "leader" else textwrap.fill(f"{text}: {who}", _KEY_WIDTH)
        size = 10 if status == "leader" else 5
        keys.append(Line2D([], [], color=color, marker=marker, markersize=size, label=key))
    return keys
