"""What the gates share: paying for a limit, the size that would decide, and the result."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rademacher.core.budget import Budget, Ledger, Spend
from rademacher.core.flags import option
from rademacher.core.scores import Block
from rademacher.inference.gate import Narrowing, outcome_of
from rademacher.inference.metrics.base import Metric
from rademacher.inference.pilot import DEFAULT_POWER
from rademacher.inference.terms import Gate
from rademacher.tasks.comparison.result import Comparison, Difference

_GAPS_NOTE = (
    "For the lower limit, the old run's gaps count as the best score and the new run's as the "
    "worst. The upper limit takes the opposite, so the verdict holds whatever the gaps hide."
)


def spend_on(end: str, budget: Budget, inequality: str) -> tuple[Spend, Ledger]:
    """Spend a whole budget on the gain's "lower" or "upper" limit."""
    beyond = "below" if end == "lower" else "above"
    spend = budget.spend(f"the true gain is {beyond} its {end} limit", inequality)
    return spend, budget.ledger(f"{end} limit on the gain", spend)


def rows_to_decide(
    n: int,
    gain: Difference,
    margin: float,
    delta: float,
    known: Narrowing | None = None,
    alike: float = 0.0,
) -> int | None:
    """Estimate the rows in all that would decide, if the true gain is the one observed on n.

    Unless it is `known` how the limits narrow, their width is scaled, as in `Narrowing.of_width`.
    """
    distance = abs(gain.estimate + margin)
    width = gain.estimate - gain.low if gain.estimate > -margin else gain.high - gain.estimate
    if not 1e-9 * width < distance < math.inf:
        return None
    narrowing = known or Narrowing.of_width(n, width, delta, alike)
    return max(narrowing.examples(distance, DEFAULT_POWER), math.ceil(1.2 * n))


def conclude(
    runs: Sequence[tuple[Metric, int]],
    gate: Gate,
    gain: Difference,
    needed: Callable[[], int | None],
    notes: Sequence[str] = (),
    *,
    ledger: tuple[Ledger, Ledger],
    **fields: Any,
) -> Comparison:
    """Return the verdict on the old run and the new, each given as a metric and its column.

    `needed` sizes a comparison that is inconclusive. `fields` are the rest of the result's.
    """
    (before, old), (after, new) = runs
    metrics, scores = [after] if before is after else [before, after], after.scores
    verdict = outcome_of(gain.low, gain.high, gate.numeric_margin)
    notes = [*(note for each in metrics for note in each.scores.notes), *notes]
    if filled := sum(each.scores.filled for each in metrics):
        notes.append(_GAPS_NOTE)
    if verdict == "inconclusive" and gate.method == "exact" and all(map(_is_range_loose, runs)):
        notes.append(
            f"Every score is in the lowest tenth of the range, {scores.bounds[0]:g} to "
            f"{scores.bounds[1]:g}, and the limits allow for all of it. If a tighter range is "
            f"known without these scores, declare it with {option('bounds', like='LOW HIGH')}."
        )
    names = before.scores.names[old], scores.names[new]
    flaky = [
        each
        for (metric, _), name in zip(runs, names, strict=True)
        for each in metric.scores.provenance.flaky
        if each.name == name
    ]
    return Comparison(
        verdict=verdict,
        gain=gain,
        margin=gate.numeric_margin + 0.0,
        old=names[0],
        new=names[1],
        old_estimate=float(before.estimates[old]),
        new_estimate=float(after.estimates[new]),
        # More examples with as many gaps would leave the limits as far apart.
        needed=needed() if verdict == "inconclusive" and not filled else None,
        better=after.units.better,
        bounds=after.units.bounds,
        metric=scores.metric or scores.measure.metric,
        quantity=after.words,
        score=scores.provenance.score,
        scoring_changes=scores.provenance.changes,
        limit=scores.provenance.limit,
        reduce=scores.provenance.reduce,
        flaky=tuple(flaky),
        dropped=sum(each.scores.dropped for each in metrics),
        filled=filled,
        allow_inconclusive=gate.allow_inconclusive,
        n=sum(each.n for each in metrics),
        delta=gate.delta,
        method=gate.method,
        guarantee=ledger[0].guarantee,
        ledger=ledger,
        seed=after.seed,
        notes=tuple(dict.fromkeys(notes)),
        **fields,
    )


def _is_range_loose(run: tuple[Metric, int]) -> bool:
    """Whether a run's scores are graded, and all in the lowest tenth of their range."""
    metric, column = run
    scores, (low, high) = metric.scores, metric.scores.bounds
    if scores.is_binary or not scores.measure.is_plain_mean:
        return False
    return not scores.sum_blocks(partial(_count_above, low + (high - low) / 10, column), columns=1)


def _count_above(level: float, column: int, block: Block) -> int:
    return int((block.column(column) > level).sum())
