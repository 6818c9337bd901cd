"""The examples that would detect a gap between a pilot's two leaders."""

from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.core.flags import option
from rademacher.core.scores import Scores
from rademacher.inference.design import INDEPENDENT
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import (
    DEFAULT_GAP_SHARE,
    Pairing,
    check_power,
    check_size,
    checked_gap,
)
from rademacher.tasks.planning.accuracy import curve_around
from rademacher.tasks.planning.result import GapPlan


def plan_gap(
    scores: Scores, gap: float | None, power: float, tried: int | None, delta: float
) -> GapPlan:
    """Size a test of the gap between two candidates, from how the pilot's two leaders differ."""
    scores.measure.require_plain_mean("A plan for a gap")
    if len(scores.names) < 2:
        raise InputError(
            "A gap needs two candidates, and the pilot has one. To plan for its accuracy, give "
            f"{option('epsilon')} and no pilot."
        )
    check_power(power, "detecting the gap")
    mean = Mean(scores)
    span = mean.units.span
    gap = DEFAULT_GAP_SHARE * span if gap is None else checked_gap(gap, mean.units)
    tried = checks.tried(tried, len(scores.names))
    more = "Give the scores of more examples, not their averages"
    check_size(mean, f"{more}, or give {option('epsilon')} and no pilot.")
    pairing = Pairing.observe(mean, Budget(delta), tried=tried, power=power)
    n = pairing.examples_for(gap / span)
    return GapPlan(
        n=n,
        gap=gap,
        power=power,
        candidates=tried,
        _score=scores.provenance.score,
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
