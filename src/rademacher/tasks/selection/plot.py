"""Ranked candidates with their intervals, their gains, or their scores against their costs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from rademacher.core.result import Requirement
from rademacher.report.figure import (
    ACCENT,
    MAIN,
    MUTED,
    finite_edges,
    interval_row,
    label,
    legend_below,
    name_rows,
)
from rademacher.report.phrases import MOST_PLOT_ROWS, are_shares, stated_confidence
from rademacher.tasks.selection.result import Candidate, Gain, Selection
from rademacher.tasks.selection.verdict import (
    costs_of,
    given,
    pick_of,
    verdict_of,
    with_promise,
)
from rademacher.tasks.selection.wording import rank_range

_GAIN_KINDS = {MAIN: "certified", MUTED: "undecided", ACCENT: "proved to miss"}
_CANDIDATE_KINDS = {MAIN: "could be best", MUTED: "ruled out by a direct test"}
_COST_KINDS = {ACCENT: "the pick", MAIN: "certified affordable", MUTED: "not certified"}
_MOST_NAMED = 8


def draw(result: Selection, ax: Axes) -> None:
    """Draw what the headline is about."""
    gate, other = result.require_gain, result.require
    if result.afford is not None:
        _costs(result, result.afford, ax)
    elif gate is not None and (other is None or (other.met and not gate.met)):
        _gains(result, gate, ax)
    else:
        _candidates(result, ax)


def _candidates(result: Selection, ax: Axes) -> None:
    shown, contenders = with_promise(result)[:MOST_PLOT_ROWS], set(result.contenders)
    colors = [MAIN if each.name in contenders else MUTED for each in shown]
    keys = _rows(ax, shown, colors, _CANDIDATE_KINDS if result.tried > 1 else {})
    if np.isfinite(pick_of(result).bound):
        promise = ax.axvline(pick_of(result).bound, color=ACCENT, linestyle="--", linewidth=1)
        keys["promised for the best" if result.tried > 1 else "promised"] = promise
    if result.require is not None:
        keys |= _requirement(result, result.require, ax)
    if shown[0].rank_low is not None:
        ranks = ax.secondary_yaxis("right")
        ranks.set_yticks(range(len(shown)), [rank_range(each) for each in shown])
        differs = any(each.rank_low == 1 and each.name not in contenders for each in shown)
        aside = "\n(by stricter tests)" if differs else ""
        ranks.set_ylabel(f"True rank among {result.tried:,}{aside}")
        ranks.tick_params(length=0)
        ranks.spines["right"].set_visible(False)
    total = len(result.candidates)
    which = f"The best {len(shown)} of {total:,}" if len(shown) < total else "All candidates"
    what = f"{which}: the promise, and joint limits," if result.tried > 1 else "Each limit"
    _frame(result, ax, what, f"{result.quantity or 'Mean score'} ({result.better} is better)")
    legend_below(ax, list(keys.values()), list(keys))


def _gains(result: Selection, gate: Requirement, ax: Axes) -> None:
    # The worst gains decide the gate, so they are the ones kept.
    shown = result.gains[-MOST_PLOT_ROWS:]
    colors = [
        MAIN if each.low >= gate.value else ACCENT if each.high < gate.value else MUTED
        for each in shown
    ]
    keys = _rows(ax, shown, colors, _GAIN_KINDS) | _requirement(result, gate, ax)
    total = len(result.gains)
    which = f"The worst {len(shown)} of {total:,} gains" if len(shown) < total else "All gains"
    quantity = f"Gain over {label(str(result.baseline))} (positive is better)"
    _frame(result, ax, f"{which}: joint intervals", quantity)
    legend_below(ax, list(keys.values()), list(keys))


def _costs(result: Selection, afford: Requirement, ax: Axes) -> None:
    pick, shown = result.best and result.best.name, result.candidates
    edges = finite_edges([value for c in shown for value in (c.low, c.estimate, c.high)])
    middle = max(afford.value, *(costs_of(each)[1] for each in shown)) / 2
    colors = [ACCENT if c.name == pick else MAIN if c.affordable else MUTED for c in shown]
    for each, color in zip(shown, colors, strict=True):
        (cost, ceiling), score = costs_of(each), each.estimate
        ends = np.clip([each.low, each.high], *edges)
        ax.plot([cost, cost], ends, color=color, linewidth=1, alpha=0.35)
        ax.plot([cost, ceiling], [score, score], "-|", color=color, linewidth=1, markevery=[1])
        ax.plot(cost, score, "o", color=color, markersize=5, zorder=4 if color == ACCENT else 3)
        if len(shown) <= _MOST_NAMED or each.name == pick:
            ax.annotate(
                label(each.name),
                (cost, score),
                xytext=(4 if cost < middle else -4, 5),
                textcoords="offset points",
                ha="left" if cost < middle else "right",
                color=ACCENT if each.name == pick else "black",
                fontsize="small",
                parse_math=False,
                in_layout=False,
            )
    keys = {
        text: Line2D([], [], color=c, marker="o") for c, text in _COST_KINDS.items() if c in colors
    }
    keys[f"budget: {afford.value:,.12g}"] = ax.axvline(afford.value, color="black", linewidth=1)
    if result.best is not None and np.isfinite(result.best.bound):
        promise = ax.axhline(result.best.bound, color=ACCENT, linestyle="--", linewidth=1)
        keys["promised for the pick"] = promise
    if (gate := result.require) is not None:
        line = ax.axhline(gate.value, color="black", linestyle=":", linewidth=1)
        keys[f"required: {given(result, gate.value)}"] = line
    if are_shares(result.bounds, result.score):
        ax.yaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set_xlim(left=0)
    ax.set_xlabel(f"Mean cost and its ceiling, {result.sample}", parse_math=False, wrap=True)
    quantity = f"{result.quantity or 'Mean score'} ({result.better} is better)"
    ax.set_ylabel(label(quantity), parse_math=False)
    verdict, level = verdict_of(result), stated_confidence(result)
    ax.set_title(f"{verdict and verdict.word}. Score against cost, each at {level}")
    legend_below(ax, list(keys.values()), list(keys))


def _rows(
    ax: Axes, shown: Sequence[Candidate | Gain], colors: Sequence[str], kinds: dict[str, str]
) -> dict[str, Line2D]:
    """Draw the intervals, and return a key to the colours that occur."""
    edges = finite_edges([value for c in shown for value in (c.low, c.estimate, c.high)])
    for row, (each, color) in enumerate(zip(shown, colors, strict=True)):
        low, high = np.clip([each.low, each.high], *edges)
        interval_row(ax, row, low, each.estimate, high, color)
    name_rows(ax, [each.name for each in shown])
    return {text: Line2D([], [], color=c, marker="o") for c, text in kinds.items() if c in colors}


def _requirement(result: Selection, gate: Requirement, ax: Axes) -> dict[str, Line2D]:
    line = ax.axvline(gate.value, color="black", linewidth=1)
    return {f"required: {given(result, gate.value)}": line}


def _frame(result: Selection, ax: Axes, what: str, quantity: str) -> None:
    if are_shares(result.bounds, result.score):
        ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set_xlabel(f"{quantity}, {result.sample}", parse_math=False, wrap=True)
    verdict = verdict_of(result)
    word = "" if verdict is None else f"{verdict.word}. "
    ax.set_title(f"{word}{what} at {stated_confidence(result)}")
