"""The figure around any plot, and the marks that plots share."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from rademacher.core.formatting import Scale, printable
from rademacher.core.view import Reportable

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "grid.color": "0.9",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "font.size": 9,
}

# Told apart with the common kinds of colour blindness.
MAIN = "#0072B2"
ACCENT = "#D55E00"
MUTED = "0.55"
SERIES = (MAIN, ACCENT, "#009E73", "#CC79A7", "#E69F00")

_LONGEST_LABEL = 52
_AXIS_DEPTH = 0.45  # Inches that the ticks and the label of an x axis take.
_LINE_DEPTH = 0.15
_CHARACTERS_PER_INCH = 15
_PHONE_WIDTH = 4.0  # Inches, at which 9-point text is about 11 pixels high on a phone.
_ROW_LABEL = 20  # Characters in a line on a phone, as are the next two.
_AXIS_LABEL = 40
_TITLE = 54
_LINE = 0.16  # Inches.


def plot(result: Reportable, ax: Axes | None) -> Axes:
    """Draw on `ax`, or on a new pyplot figure."""
    with matplotlib.rc_context(STYLE):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(
                figsize=result.view().figure_size, layout="constrained"
            ).add_subplot()
        _draw(result, ax)
    return ax


def as_image(result: Reportable, image_format: str) -> bytes:
    """Return the picture as a PNG, SVG or PDF file, without touching pyplot's state."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=result.view().figure_size, layout="constrained")
        _draw(result, figure.add_subplot())
        figure.savefig(buffer, format=image_format, dpi=130)
    return buffer.getvalue()


def as_narrow_svg(result: Reportable) -> bytes | None:
    """Return the picture laid out for a phone, or None if it has several panels."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(_PHONE_WIDTH, _PHONE_WIDTH), layout="constrained")
        ax = figure.add_subplot()
        result.draw(ax)
        if not _is_one_panel(ax):
            return None
        figure.set_figheight(_fold_words(ax))
        if (legend := ax.get_legend()) is not None:
            handles = [handle for handle in legend.legend_handles if handle is not None]
            legend_below(ax, handles, [text.get_text() for text in legend.get_texts()])
        figure.savefig(buffer, format="svg")
    return buffer.getvalue()


def _draw(result: Reportable, ax: Axes) -> None:
    """Draw a result, and escape the dollar signs in any text that matplotlib will wrap.

    It measures such text as mathematics even where `parse_math` is off, and fails on most of it.
    """
    result.draw(ax)
    for text in ax.figure.findobj(Text):
        if text.get_wrap() and not text.get_parse_math():
            text.set(text=text.get_text().replace("$", r"\$"), parse_math=True)


def label(name: str) -> str:
    """Return a user's name fit for a plot, keeping both of its ends."""
    text = printable(name)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 2]}...{text[-half:]}"


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(names)), [label(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")


def legend_below(
    ax: Axes, handles: Sequence[Artist] | None = None, labels: Sequence[str] | None = None
) -> Legend:
    """Put a legend under the x axis, clear of the data. By default it lists every label."""
    if handles is None:
        handles, found = ax.get_legend_handles_labels()
        labels = found if labels is None else labels
    texts = [str(each.get_label()) for each in handles] if labels is None else list(labels)
    widest = max(map(len, texts), default=0) + 6
    inches = ax.figure.bbox.width / ax.figure.dpi / len(ax.figure.axes)
    rows = math.ceil(len(texts) / max(1, int(inches * _CHARACTERS_PER_INCH / widest))) or 1
    return ax.legend(
        handles,
        texts,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=_under_axis(ax),
        ncols=math.ceil(len(texts) / rows) or 1,
        borderaxespad=0,
        columnspacing=1.2,
    )


def _under_axis(ax: Axes) -> Transform:
    """Return axes coordinates moved below the x label, and as wide as a figure of one panel."""
    across = ax.figure.transSubfigure if ax.figure.axes == [ax] else ax.transAxes
    depth = _AXIS_DEPTH + _LINE_DEPTH * ax.get_xlabel().count("\n")
    down = ScaledTranslation(0, -depth, ax.figure.dpi_scale_trans)
    return blended_transform_factory(across, ax.transAxes + down)


def interval_row(
    ax: Axes, row: float, low: float, estimate: float, high: float, color: str
) -> None:
    """Draw an interval and its estimate."""
    ax.plot([low, high], [row, row], color=color, linewidth=2, solid_capstyle="butt")
    ax.plot(estimate, row, "o", color=color, markersize=5)


def interval_within(
    ax: Axes, row: float, interval: Sequence[float], edges: tuple[float, float], color: str
) -> None:
    """Draw a (low, estimate, high) interval. An unbounded end stops at its edge, in an arrow."""
    low, estimate, high = interval
    left, right = max(low, edges[0]), min(high, edges[1])
    interval_row(ax, row, left, estimate, right, color)
    ax.plot(left, row, "<" if math.isinf(low) else "|", color=color)
    ax.plot(right, row, ">" if math.isinf(high) else "|", color=color)


def plain_log_ticks(axis: Axis, multiples: Sequence[int]) -> None:
    """Label these multiples of each power of ten in plain numbers, as STYLE has no mathtext."""
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter("{x:,.10g}")
    axis.set_minor_formatter(NullFormatter())


def bars(ax: Axes, figures: Mapping[str, float]) -> None:
    """Draw named figures as labelled horizontal bars."""
    drawn = ax.barh(range(len(figures)), list(figures.values()), color=MAIN, height=0.6)
    ax.bar_label(drawn, [Scale.showing(abs(v) / 10).up(v) for v in figures.values()], padding=3)
    ax.margins(x=0.12)
    name_rows(ax, list(figures))


def finite_edges(values: Sequence[float]) -> tuple[float, float]:
    """Return where to end a line that is unbounded: well past all the values that are finite."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    room = (max(finite) - min(finite)) / 2 or 1.0
    return min(finite) - room, max(finite) + room


def _is_one_panel(ax: Axes) -> bool:
    """Whether the plot is one panel. Several side by side do not fit a phone."""
    return ax.axison and not ax.child_axes and ax.figure.axes == [ax]


def _fold(name: str) -> list[str]:
    """Break a row's name into lines, but not inside a closing "(n = 120)"."""
    return textwrap.wrap(name.replace("(n = ", "(n\xa0=\xa0"), _ROW_LABEL)


def _fold_words(ax: Axes) -> float:
    """Fold the plot's words to a phone's width, and return the height needed, in inches."""
    title = textwrap.wrap(ax.get_title("left"), _TITLE)
    ax.set_title("", loc="left")
    ax.figure.suptitle("\n".join(title), x=0.01, ha="left", fontsize="medium")
    across = textwrap.wrap(ax.get_xlabel(), _AXIS_LABEL)
    ax.set_xlabel("\n".join(across), wrap=False)
    if ax.get_xscale() == "linear" and ax.xaxis.isDefault_majloc:
        ax.locator_params(axis="x", nbins=4)

    body = 2.2
    if ax.yaxis_inverted():  # Named rows, from the top down.
        names = [_fold(text.get_text()) for text in ax.get_yticklabels()]
        ax.set_yticks(ax.get_yticks(), ["\n".join(name) for name in names])
        body = max(0.7, len(names) * (0.1 + _LINE * max(map(len, names), default=1)))
    legend = ax.get_legend()
    entries = len(legend.get_texts()) if legend else 0
    return body + 0.5 + _LINE * (len(title) + len(across) + entries)
