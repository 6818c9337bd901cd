"""The verdict on two runs' mean scores, from any lower limit on a difference of mean losses."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rademacher.core import checks
from rademacher.inference.gate import check_margin
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.terms import Gate
from rademacher.tables.declarations import ASSUMED_RANGE
from rademacher.tables.options import SCORE_OPTIONS, ReadOptions
from rademacher.tasks.comparison.conclusion import conclude, rows_to_decide, spend_on
from rademacher.tasks.comparison.result import Comparison, Difference


def require_plain_options(reading: ReadOptions, design: str) -> None:
    """Refuse the options that ask for anything but a mean of scores."""
    others = {k: v for k, v in reading.given().items() if k not in SCORE_OPTIONS}
    checks.unused(f"with {design}, which compares plain means of scores", **others)


def decide_on_means(
    runs: Sequence[tuple[Mean, int]],
    least_gain: Callable[[int, int, float], float],
    inequality: str,
    gate: Gate,
    *,
    rows: int,
    assumptions: Sequence[str],
    **fields: Any,
) -> Comparison:
    """Return the verdict on the old run and the new, each given as some means and its column.

    `least_gain(rival, run, level)` bounds from below the rival's mean loss less the run's, where
    the old run is 0. `rows` counts what more of would narrow the limits.
    """
    margin, metric = gate.numeric_margin, runs[1][0]
    check_margin(margin, metric)
    below, lower = spend_on("lower", gate.for_pass, inequality)
    above, upper = spend_on("upper", gate.for_regression, inequality)
    low = metric.units.span * least_gain(0, 1, below.chance)
    high = -metric.units.span * least_gain(1, 0, above.chance)
    before, after = (float(each.estimates[k]) for each, k in runs)
    gain = Difference(metric.units.sign * (after - before) + 0.0, low + 0.0, high + 0.0)
    if not all(each.scores.provenance.has_range for each, _ in runs):
        assumptions = (*assumptions, ASSUMED_RANGE)
    needed = partial(rows_to_decide, rows, gain, margin, gate.delta)
    return conclude(
        runs, gate, gain, needed, ledger=(lower, upper), assumptions=tuple(assumptions), **fields
    )
