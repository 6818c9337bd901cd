"""The worst slices with their intervals."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from rademacher.core.formatting import confidence
from rademacher.report.figure import ACCENT, MAIN, MUTED, interval_row, legend_below, name_rows
from rademacher.report.phrases import MOST_PLOT_ROWS, are_shares
from rademacher.tasks.slices.result import Slices


def slice_intervals(result: Slices, ax: Axes) -> None:
    """Draw the findings, worst first, or else the scores that would have been findings."""
    ax.axvline(result.overall, color=ACCENT, linestyle="--", linewidth=1, label="all examples")
    if result.findings:
        shown = result.findings[:MOST_PLOT_ROWS]
        for row, finding in enumerate(shown):
            interval_row(ax, row, finding.low, finding.estimate, finding.high, MAIN)
        name_rows(ax, [f"{finding.rule} (n = {finding.n:,})" for finding in shown])
        total = len(result.findings)
        which = f"The worst {len(shown)} of {total}" if len(shown) < total else "Worst slices"
        ax.set_title(f"{which}: joint intervals at {confidence(result.delta)}")
    else:
        _reach(result, ax)
    if are_shares(result.bounds, result._score_name):
        ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set_xlabel(f"Mean score ({result.better} is better), n = {result.n:,}")
    legend_below(ax)


def _reach(result: Slices, ax: Axes) -> None:
    worst = result.bounds[0 if result.better == "higher" else 1]
    reach = [(each.n, each.estimate) for each in result.detectable if each.estimate is not None]
    for row, (_, estimate) in enumerate(reach):
        label = None if row else "would be found (approximate)"
        ax.barh(row, estimate - worst, left=worst, height=0.4, color=MUTED, label=label)
    name_rows(ax, [f"{size:,} examples" for size, _ in reach] or ["too few examples"])
    ax.set_xlim(result.bounds)
    ax.set_title(f"No slice is shown to be worse than the rest, at {confidence(result.delta)}")
