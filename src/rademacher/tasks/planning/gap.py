"""The examples that would detect a gap between a pilot's two leaders."""

from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.core.scores import Scores
from rademacher.inference.design import INDEPENDENT, design_of
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import DEFAULT_GAP_SHARE, FEWEST_PILOT_ROWS, Pairing, checked_gap
from rademacher.tasks.planning.accuracy import curve_around
from rademacher.tasks.planning.result import GapPlan


def plan_gap(
    scores: Scores, gap: float | None, power: float, tried: int | None, delta: float
) -> GapPlan:
    scores.measure.require_plain_mean("A plan for a gap")
    if len(scores.names) < 2:
        raise InputError(
            "A gap needs two candidates, and the pilot has one. To plan for its accuracy, give "
            "epsilon and no pilot."
        )
    if checks.fraction(power, "power") < 0.5:
        raise InputError(f"power is the chance of detecting the gap: 0.5 or more, not {power:g}.")
    mean = Mean(scores)
    span = mean.units.span
    gap = DEFAULT_GAP_SHARE * span if gap is None else checked_gap(gap, mean.units)
    tried = checks.tried(tried, len(scores.names))
    if scores.n < FEWEST_PILOT_ROWS:
        raise InputError(
            f"The pilot has {design_of(scores.grouped_by).describe(scores.n)}, and a plan needs at "
            f"least {FEWEST_PILOT_ROWS}. Give the scores of more examples, not their averages, or "
            "give epsilon and no pilot."
        )
    pairing = Pairing.observe(mean, Budget(delta), tried=tried, power=power)
    n = pairing.examples_for(gap / span)
    return GapPlan(
        n=n,
        gap=gap,
        power=float(power),
        candidates=tried,
        pair=(scores.names[pairing.leader], scores.names[pairing.runner_up]),
        pilot_n=scores.n,
        detectable_gap=span * pairing.gap_at(scores.n),
        bounds=scores.bounds,
        grouped_by=scores.grouped_by,
        dropped=scores.dropped,
        filled=scores.filled,
        curve=curve_around(n, lambda n: span * pairing.gap_at(n)),
        delta=delta,
        method="paired",
        guarantee="approximate",
        assumptions=(
            INDEPENDENT.assumption,
            "The two candidates differ on new examples as often as in the pilot.",
        ),
        notes=scores.notes,
        ledger=(Budget(delta).ledger("a detected gap is real", pairing.spend),),
    )
