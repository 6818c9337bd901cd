"""The band around each mean, as the rows arrived."""

import numpy as np
from matplotlib.axes import Axes

from rademacher.core.formatting import confidence
from rademacher.report.figure import ACCENT, MUTED, SERIES, label, legend_below
from rademacher.tasks.watching.result import Watch


def band(result: Watch, ax: Axes) -> None:
    """Draw the first few columns' estimates and limits, as they were after some of the rows."""
    rows, trail = result._rows, result._trail
    lines = zip(result.candidates, trail.T.swapaxes(1, 2), SERIES, strict=False)
    for each, (mean, low, high), color in lines:
        ax.plot(rows, mean, color=color, label=label(each.name))
        ax.fill_between(rows, low, high, color=color, alpha=0.18, linewidth=0)
    # The first rows' limits span the whole range, and would flatten the rest.
    shown = [trail[:, rows >= result.n / 10].ravel()]
    if result.target is not None and result.question != "epsilon":
        ax.axhline(result.target, color=MUTED, linestyle="--", linewidth=1, label=result.question)
        shown.append(np.array([result.target]))
    if result.row is not None and result.horizon is None:
        ax.axvline(result.row, color=MUTED, linestyle=":", label="decided")
    least, most = np.concatenate(shown).min(), np.concatenate(shown).max()
    padding = (most - least) / 10
    title = f"The mean so far, with {confidence(result.delta)} at every row"
    if trail.shape[2] < len(result.candidates):
        title += f" (first {trail.shape[2]} columns)"
    if result.row is not None and result.horizon is not None:
        ax.axvline(result.row, color=ACCENT, linewidth=3, label=f"alarm at row {result.row:,}")
        alarm = f"Alarm: {label(result.culprit or '')} was past the {result.question} for a stretch"
        title = f"{alarm}, which the mean of all rows may hide\n{title}"
    ax.set(xlabel="Rows", ylabel="Score", ylim=(least - padding, most + padding), title=title)
    legend_below(ax)
