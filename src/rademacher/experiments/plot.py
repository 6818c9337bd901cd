"""The figure of an experiment: its panels, side by side."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from rademacher.core.errors import InputError
from rademacher.experiments.figures import Bars, Curves, Diagram, Panel, Row, Scatter, column
from rademacher.report.figure import (
    ACCENT,
    MAIN,
    MUTED,
    SERIES,
    legend_below,
    name_rows,
    plain_log_ticks,
)


def draw_panels(title: str, panels: Sequence[Panel], rows: Sequence[Row], ax: Axes) -> None:
    """Draw the panels side by side, in the space of `ax`."""
    figure, place = ax.figure, ax.get_subplotspec()
    if place is None:
        raise InputError("An experiment has several panels. Give axes from subplots(), or none.")
    ax.set_visible(False)
    figure.suptitle(title, fontweight="bold")
    grid = place.subgridspec(1, len(panels))
    # A legend's width depends on how many panels there are, so all are made first.
    places = [figure.add_subplot(grid[index]) for index in range(len(panels))]
    for panel, own in zip(panels, places, strict=True):
        own.set_title(panel.title)
        match panel:
            case Curves():
                _curves(panel, rows, own)
            case Bars():
                _bars(panel, rows, own)
            case Scatter():
                _scatter(panel, own)
            case Diagram():
                _diagram(panel, own)
        legend_below(own)


def _curves(panel: Curves, rows: Sequence[Row], ax: Axes) -> None:
    x = column(rows, panel.x)
    for columns, colors, styles in (
        (panel.bounds, (*SERIES[1:], "0.2"), ("s-", "D--", "v-.", "x:", "+--")),
        (panel.measured, (MAIN,), ("o-", "^:")),
    ):
        for (name, label), color, style in zip(columns.items(), cycle(colors), cycle(styles)):
            ax.plot(x, column(rows, name), style, color=color, label=label, markersize=3.5)
    if panel.y_limits is not None:
        ax.set_ylim(panel.y_limits)
    # The line is left out where it would only squeeze the curves.
    if panel.vacuous_above is not None and panel.vacuous_above < 2 * ax.dataLim.ymax:
        label = "Bounds above this are vacuous"
        ax.axhline(panel.vacuous_above, color=MUTED, linewidth=1, label=label, zorder=1)
    ax.set(xlabel=panel.x_label, ylabel=panel.y_label, xscale=panel.x_axis, yscale=panel.y_axis)
    for axis, scale in ((ax.xaxis, panel.x_axis), (ax.yaxis, panel.y_axis)):
        if scale == "log":
            low, high = axis.get_view_interval()
            # Powers of ten alone would not label a short range.
            plain_log_ticks(axis, (1, 2, 5) if high < 30 * low else (1,))
    if panel.y_axis == "linear":
        ax.set_ylim(bottom=0)
    ax.grid()


def _bars(panel: Bars, rows: Sequence[Row], ax: Axes) -> None:
    height = 0.8 / len(rows)
    for index, (row, color) in enumerate(zip(rows, cycle((MAIN, ACCENT)))):
        places = np.arange(len(panel.columns)) - 0.4 + (index + 0.5) * height
        values = [float(row[name]) for name in panel.columns]
        label = f"{row[panel.series]} {panel.series}"
        ax.bar_label(
            ax.barh(places, values, height, color=color, label=label), fmt="%.2f", padding=3
        )
    name_rows(ax, list(panel.columns.values()))
    ax.margins(x=0.15)
    ax.set_xlabel(panel.x_label)


def _scatter(panel: Scatter, ax: Axes) -> None:
    for (label, points), color, marker in zip(
        panel.groups.items(), (MAIN, ACCENT), "o^", strict=True
    ):
        ax.plot(*points.T, marker, color=color, label=label, markersize=3, alpha=0.6)
    ax.set(xlabel="x1", ylabel="x2")
    ax.locator_params(nbins=5)


def _diagram(panel: Diagram, ax: Axes) -> None:
    sizes = [len(panel.inputs), *map(len, panel.weights)]
    heights = [(size - 1) / 2 - np.arange(size) for size in sizes]
    for layer, matrix in enumerate(panel.weights):
        for (unit, source), weight in np.ndenumerate(matrix):
            ends = heights[layer][source], heights[layer + 1][unit]
            color = MUTED if weight == 0 else MAIN if weight > 0 else ACCENT
            ax.plot([layer, layer + 1], ends, color=color, linewidth=0.4 + 5 * abs(weight))
    diameter = min(26, 160 / max(sizes))
    for layer, units in enumerate(heights):
        ax.plot([layer] * len(units), units, "o", markersize=diameter, mfc="white", mec="0.2")
    if diameter >= 20:  # Smaller circles have no room for a name.
        for name, height in zip(panel.inputs, heights[0], strict=True):
            ax.text(0, height, name, ha="center", va="center")
    for label, color in (("Positive weight", MAIN), ("Negative weight", ACCENT), ("Zero", MUTED)):
        ax.plot([], [], color=color, label=label)
    ax.set_xticks(range(len(sizes)), panel.layers)
    ax.set_yticks([])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.margins(0.13)
