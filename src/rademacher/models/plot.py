"""A model's bounds beside its loss on the sample."""

import math

from matplotlib.axes import Axes

from rademacher.core.formatting import Scale
from rademacher.models.result import ModelCertificate
from rademacher.report.figure import ACCENT, bars, label, legend_below


def route_bars(result: ModelCertificate, ax: Axes) -> None:
    """Draw each route's bound, and the constant predictor that a bound must beat."""
    kind = "bound" if result.metric is None else "floor" if result.better == "higher" else "ceiling"
    figures = {"on these rows": result.empirical}
    figures |= {f"{route.name} {kind}": route.bound for route in result.routes}
    bars(ax, {name: value if math.isfinite(value) else 0.0 for name, value in figures.items()})
    for text, (name, value) in zip(ax.texts[-len(figures) :], figures.items(), strict=True):
        # Bars are labelled rounding up, which would flatter a floor.
        scale = Scale.showing(abs(value) / 10)
        outward = scale.down if result.better == "higher" else scale.up
        if result.metric is not None:
            text.set_text(scale.near(value) if name == "on these rows" else outward(value))
    if result.baseline is not None:
        ax.axvline(result.baseline, color=ACCENT, linestyle=":", label="constant predictor")
    if result.require is not None:
        name = f"required: {result.require.value:g}"
        ax.axvline(result.require.value, color="0.1", linestyle="--", linewidth=1, label=name)
    for text in ax.texts[-len(figures) :]:
        # A line may pass behind a figure.
        text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1})
    if result.quantity is None:
        ax.set_xlabel(f"Mean {'' if result.bounds is None else 'clipped '}{result.loss} loss")
    else:
        ax.set_xlabel(f"{label(result.quantity)} ({result.better} is better)")
    ax.set_title(f"{label(result.model)}, n = {result.n:,}, {result.basis}")
    if result.baseline is not None or result.require is not None:
        legend_below(ax)
