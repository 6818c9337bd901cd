"""From a result to its picture."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rademacher.core.figures import Findings
from rademacher.core.results.capacities import Capacities
from rademacher.core.results.distribution import Distribution
from rademacher.core.results.models import ModelCertificate, RiskBound
from rademacher.core.results.planning import AccuracyPlan, GapPlan
from rademacher.core.results.selection import Selection
from rademacher.core.results.slices import Slices
from rademacher.core.results.thresholds import Threshold
from rademacher.report.plots import (
    capacities,
    classes,
    distribution,
    experiments,
    models,
    planning,
    selection,
    slices,
    thresholds,
)
from rademacher.report.plots.style import STYLE


def draw(result: object, ax: Axes | None) -> Axes:
    """Draw on `ax`, or on a new pyplot figure."""
    with matplotlib.rc_context(STYLE):
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=_size(result), layout="constrained").add_subplot()
        match result:
            case Selection():
                selection.ranked_intervals(result, ax)
            case AccuracyPlan() | GapPlan():
                planning.margin_curve(result, ax)
            case ModelCertificate():
                models.route_bars(result, ax)
            case RiskBound():
                models.risk_bars(result, ax)
            case Capacities():
                capacities.capacity_plot(result, ax)
            case Distribution():
                distribution.distribution_plot(result, ax)
            case Threshold():
                thresholds.trade_off(result, ax)
            case Slices():
                slices.slice_intervals(result, ax)
            case _ if isinstance(result, classes.Plottable):
                classes.complexity_bars(result, ax)
            case _:
                raise TypeError(f"There is no plot for a {type(result).__name__}.")
    return ax


def as_image(result: object, image_format: str) -> bytes:
    """Return the picture as a PNG or SVG file, without touching pyplot's state."""
    if isinstance(result, Findings):
        return experiments.findings_image(result, image_format)
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=_size(result), layout="constrained")
        draw(result, figure.add_subplot())
        figure.savefig(buffer, format=image_format, dpi=130)
    return buffer.getvalue()


def _size(result: object) -> tuple[float, float]:
    if isinstance(result, Selection):
        return 9.0, 2.0 + 0.22 * min(len(result.candidates), selection.MOST_ROWS)
    if isinstance(result, Distribution) and distribution.draws_rows(result):
        return 9.0, 2.0 + 0.3 * min(len(result.bands), distribution.MOST_GROUPS)
    if isinstance(result, Slices):
        return 9.0, 2.0 + 0.3 * min(len(result.findings), slices.MOST_ROWS)
    return 7.5, 2.5 if isinstance(result, classes.Plottable | ModelCertificate | RiskBound) else 4.5
