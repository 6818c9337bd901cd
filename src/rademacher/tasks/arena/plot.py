"""The models' win rates, with their intervals and ranks."""

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from rademacher.core.errors import counted
from rademacher.core.formatting import confidence
from rademacher.report.figure import MAIN, MUTED, interval_row, legend_below, name_rows
from rademacher.report.phrases import MOST_PLOT_ROWS
from rademacher.tasks.arena.result import Arena


def win_rates(result: Arena, ax: Axes) -> None:
    """Draw the models, highest win rate first, with the contenders in colour."""
    shown, total = result.candidates[:MOST_PLOT_ROWS], len(result.candidates)
    for row, each in enumerate(shown):
        color = MAIN if each.rank_low == 1 else MUTED
        interval_row(ax, row, each.low, each.estimate, each.high, color)
        beside = ax.get_yaxis_transform()
        ax.text(1.01, row, f"rank {each.ranks}", transform=beside, va="center", fontsize="small")
    name_rows(ax, [each.name for each in shown])
    which = f"The first {len(shown)} of {total:,} models" if len(shown) < total else "Win rates"
    ax.set_title(f"{which}: joint intervals at {confidence(result.delta)}")
    ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set_xlabel(f"Win rate against a random opponent, from {counted(result.votes, 'vote')}")
    keys = [Line2D([], [], color=color, marker="o") for color in (MAIN, MUTED)]
    legend_below(ax, keys, ["could be best", "ruled out"])
