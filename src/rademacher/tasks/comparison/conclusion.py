"""The verdict on two runs' mean scores, from any lower limit on a difference of mean losses."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from rademacher.core import checks
from rademacher.inference.gate import check_margin, examples_by_scaling, outcome_of
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import DEFAULT_POWER
from rademacher.inference.terms import Gate
from rademacher.tables.declarations import ASSUMED_RANGE
from rademacher.tables.options import SCORE_OPTIONS, ReadOptions
from rademacher.tasks.comparison.means import GAPS_NOTE
from rademacher.tasks.comparison.result import Comparison, Difference

LeastGain = Callable[[int, int, float], float]
"""Bounds from below, at a level, the first run's mean loss less the second's. The old run is 0."""


def require_plain_options(reading: ReadOptions, design: str) -> None:
    """Refuse the options that ask for anything but a mean of scores."""
    others = {k: v for k, v in reading.given().items() if k not in SCORE_OPTIONS}
    checks.unused(f"with {design}, which compares plain means of scores", **others)


def conclude(
    runs: Sequence[tuple[Mean, int]],
    least_gain: LeastGain,
    inequality: str,
    gate: Gate,
    *,
    rows: int,
    assumptions: Sequence[str],
    notes: Sequence[str] = (),
    **fields: Any,
) -> Comparison:
    """Return the verdict. `runs` are the old and the new, each as some means and its column.

    `rows` counts what more of would narrow the limits, and `fields` describe the design.
    """
    margin, metric = checks.number(gate.margin, "margin"), runs[1][0]
    check_margin(margin, metric)
    units, tables = metric.units, list(dict.fromkeys(each.scores for each, _ in runs))
    below = gate.for_pass.spend("the true gain is below its lower limit", inequality)
    above = gate.for_regression.spend("the true gain is above its upper limit", inequality)
    low = units.span * least_gain(0, 1, below.chance)
    high = -units.span * least_gain(1, 0, above.chance)
    before, after = (float(each.estimates[k]) for each, k in runs)
    gain = Difference(units.sign * (after - before) + 0.0, low + 0.0, high + 0.0)
    verdict, filled = outcome_of(low, high, margin), sum(each.filled for each in tables)

    needed, distance = None, abs(gain.estimate + margin)
    width = gain.estimate - low if gain.estimate > -margin else high - gain.estimate
    if verdict == "inconclusive" and not filled and distance > 1e-9 * width:
        scaled = examples_by_scaling(rows, width, distance, delta=gate.delta, power=DEFAULT_POWER)
        needed = max(scaled, math.ceil(1.2 * rows))
    has_range = all(each.provenance.has_range for each in tables)
    said = [*(note for each in tables for note in each.notes), *notes, *[GAPS_NOTE] * bool(filled)]
    old, new = (each.scores.names[k] for each, k in runs)
    return Comparison(
        verdict=verdict,
        gain=gain,
        margin=margin + 0.0,
        old=old,
        new=new,
        old_estimate=before,
        new_estimate=after,
        needed=needed,
        better=units.better,
        bounds=units.bounds,
        metric=metric.scores.metric or metric.scores.measure.metric,
        quantity=metric.words,
        score=metric.scores.provenance.score,
        scoring_changes=metric.scores.provenance.changes,
        limit=metric.scores.provenance.limit,
        reduce=metric.scores.provenance.reduce,
        flaky=tuple(
            each
            for means, k in runs
            for each in means.scores.provenance.flaky
            if each.name == means.scores.names[k]
        ),
        dropped=sum(each.dropped for each in tables),
        filled=filled,
        allow_inconclusive=gate.allow_inconclusive,
        n=sum(each.n for each in tables),
        delta=gate.delta,
        method="exact",
        guarantee="proved",
        assumptions=(*assumptions, *[ASSUMED_RANGE] * (not has_range)),
        notes=tuple(dict.fromkeys(said)),
        ledger=(
            gate.for_pass.ledger("lower limit on the gain", below),
            gate.for_regression.ledger("upper limit on the gain", above),
        ),
        **fields,
    )
