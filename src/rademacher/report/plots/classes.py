"""A complexity beside what bounds it and what follows from it."""

import math

from matplotlib.axes import Axes

from rademacher.core.estimates import Exact, LowerEstimate, MonteCarlo, UpperBound
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.results.classes import ClassCertificate, PopulationComplexity
from rademacher.report.plots.style import bars
from rademacher.report.text import confidence

Plottable = (
    Exact | UpperBound | MonteCarlo | LowerEstimate | ClassCertificate | PopulationComplexity
)


def complexity_bars(result: Plottable, ax: Axes) -> None:
    """Draw one bar for each figure of the result."""
    figures = {name: value for name, value in _figures(result).items() if math.isfinite(value)}
    bars(ax, figures)
    ax.set_title(f"Rademacher complexity on {result.n:,} examples")
    ax.set_xlabel("In the functions' own units")


def _figures(result: Plottable) -> dict[str, float]:
    match result:
        case Exact():
            return {"exact": result.value}
        case UpperBound():
            return {"upper bound": result.value}
        case LowerEstimate():
            return {"lower estimate": result.found}
        case MonteCarlo():
            ceiling = f"ceiling, {confidence(DEFAULT_DELTA)}"
            return {"Monte Carlo mean": result.mean, ceiling: result.ceiling(DEFAULT_DELTA)}
        case PopulationComplexity():
            return {"low": result.low, "estimate": result.estimate, "high": result.high}
        case ClassCertificate():
            return {
                "complexity": result.value,
                "its closed-form bound": result.upper_bound,
                f"deviation, {confidence(result.delta)}": result.deviation,
            }
