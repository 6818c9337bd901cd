"""The sample, the rule on it, and its bound."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.core.formatting import Scale, confidence, printable
from rademacher.report.figure import ACCENT, MAIN, label, legend_below
from rademacher.tasks.rules.result import BestRule
from rademacher.tasks.rules.rule import Rule

_MOST_POINTS = 2000
_TITLE_WIDTH = 90
_SHADE = to_rgba(ACCENT, 0.14)


def draw(result: BestRule, ax: Axes) -> None:
    """Draw the points by label, and shade where the rule gives one of the two."""
    rule, n = result.structure, len(result._points)
    # Drawn at random, since a file may be sorted, and the same on every call.
    rows = np.random.default_rng(0).permutation(n)[:_MOST_POINTS]
    points, inside = result._points[rows], result._inside[rows]
    layout = {0: _line, 1: _line, 2: _plane}.get(len(rule.columns), _lanes)
    layout(result, ax, points, inside)

    scale = Scale.showing(abs(result.bound - result.empirical), percent=True)
    words = textwrap.fill(printable(result.rule), _TITLE_WIDTH, max_lines=3, placeholder=" ...")
    shown = f" ({len(rows):,} shown)" if len(rows) < n else ""
    ax.set_title(
        f"{words}\nTrue error at most {scale.up(result.bound)}"
        f"{' (vacuous)' if result.vacuous else ''}, {confidence(result.delta)}"
        f"\nSample error {scale.near(result.empirical)}, n = {n:,}{shown}"
    )
    names = [label(str(each)) for each in (rule.inside, rule.outside)]
    handles = [
        Line2D([], [], color=ACCENT, marker="^", linestyle=""),
        Line2D([], [], color=MAIN, marker="o", linestyle=""),
        Patch(color=_SHADE, linewidth=0),
    ]
    legend_below(ax, handles, [*(f"label {name}" for name in names), f"rule says {names[0]}"])


def _line(result: BestRule, ax: Axes, points: FloatArray, inside: BoolArray) -> None:
    """Draw one feature across, and a row of points for each label."""
    rule = result.structure
    column = rule.columns[0] if rule.columns else 0
    _scatter(ax, points[:, column], inside + _jitter(len(points), 0.3), inside)
    edges = _edges(rule, column, ax.get_xlim())
    probes = np.zeros((len(edges) - 1, points.shape[1]))
    probes[:, column] = _middles(edges)
    _shade(ax, edges, np.array([-0.5, 1.5]), rule.covers(probes)[None])
    for condition in rule.conditions:
        ax.axvline(condition.cut, color="0.2", linewidth=0.8)
    ax.set_yticks([0, 1], [label(str(each)) for each in (rule.outside, rule.inside)])
    ax.set(xlabel=label(result.feature_names[column]), ylabel="Label")


def _plane(result: BestRule, ax: Axes, points: FloatArray, inside: BoolArray) -> None:
    """Draw the plane of the two features that the rule reads."""
    rule = result.structure
    across, up = rule.columns
    _scatter(ax, points[:, across], points[:, up], inside)
    xs, ys = _edges(rule, across, ax.get_xlim()), _edges(rule, up, ax.get_ylim())
    x, y = np.meshgrid(_middles(xs), _middles(ys))
    probes = np.zeros((x.size, points.shape[1]))
    probes[:, across], probes[:, up] = x.ravel(), y.ravel()
    covered = rule.covers(probes).reshape(x.shape)
    _shade(ax, xs, ys, covered)
    for row, at in np.argwhere(covered[:, 1:] != covered[:, :-1]):
        ax.plot(xs[[at + 1, at + 1]], ys[row : row + 2], color="0.2", linewidth=0.8)
    for row, at in np.argwhere(covered[1:] != covered[:-1]):
        ax.plot(xs[at : at + 2], ys[[row + 1, row + 1]], color="0.2", linewidth=0.8)
    ax.set(xlabel=label(result.feature_names[across]), ylabel=label(result.feature_names[up]))


def _lanes(result: BestRule, ax: Axes, points: FloatArray, inside: BoolArray) -> None:
    """Draw a lane for each feature, with the rows that meet its region's other conditions."""
    regions = result.structure.regions
    # A tree's root only sends each row to one lane or the other.
    deciding = [region if len(regions) == 1 else region[-1:] for region in regions]
    lanes = [
        (region, column)
        for region, conditions in zip(regions, deciding, strict=True)
        for column in dict.fromkeys(each.column for each in conditions)
    ]
    for lane, (region, column) in enumerate(lanes):
        own = tuple(each for each in region if each.column == column)
        others = tuple(each for each in region if each.column != column)
        reached = Rule((others,), True, False).covers(points)
        values = np.sort(points[:, column])
        seen = points[reached, column]
        ranks = (np.searchsorted(values, seen) + np.searchsorted(values, seen, side="right")) / 2
        heights = 0.4 * inside[reached] - 0.2 + _jitter(len(ranks), 0.12)
        _scatter(ax, ranks / len(points), heights - 1.3 * lane, inside[reached])
        ordered = points[np.argsort(points[:, column])]
        met = np.flatnonzero(Rule((own,), True, False).covers(ordered))
        if len(met):
            ends = np.array([met[0], met[-1] + 1]) / len(points)
            ax.fill_between(ends, -1.3 * lane - 0.4, -1.3 * lane + 0.4, color=_SHADE, linewidth=0)
        said, given = (" and ".join(map(str, each)) for each in (own, others))
        caption = f"{label(said)}, among rows with {label(given)}" if others else label(said)
        ax.text(0, 0.45 - 1.3 * lane, caption, parse_math=False)
    ax.set(xlim=(-0.01, 1.01), ylim=(0.8 - 1.3 * len(lanes), 0.8), yticks=[])
    ax.set_xlabel("Percentile of each lane's feature")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.spines["left"].set_visible(False)


def _scatter(ax: Axes, x: FloatArray, y: FloatArray, inside: BoolArray) -> None:
    for rows, color, marker in ((~inside, MAIN, "o"), (inside, ACCENT, "^")):
        ax.scatter(x[rows], y[rows], s=9, color=color, marker=marker, alpha=0.55, linewidths=0)


def _jitter(count: int, reach: float) -> FloatArray:
    return np.random.default_rng(0).uniform(-reach, reach, count)


def _edges(rule: Rule, column: int, limits: tuple[float, float]) -> FloatArray:
    """Return the ends of the stretches of one axis on which the rule cannot change."""
    return np.unique([*limits, *(each.cut for each in rule.conditions if each.column == column)])


def _middles(edges: FloatArray) -> FloatArray:
    return edges[:-1] / 2 + edges[1:] / 2


def _shade(ax: Axes, xs: FloatArray, ys: FloatArray, covered: BoolArray) -> None:
    colors = ListedColormap([(0, 0, 0, 0), _SHADE])
    ax.pcolormesh(xs, ys, covered, cmap=colors, vmin=0, vmax=1, zorder=0)
    ax.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
