"""A gate on two runs that scored different examples, as the arms of a live test do."""

import numpy as np

from rademacher.core.flags import as_given
from rademacher.core.result import ONE_LOOK
from rademacher.inequalities.two_runs import arms_lower
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.terms import Gate
from rademacher.io.two_runs import read_arms
from rademacher.tables.options import ReadOptions
from rademacher.tasks.comparison.plain_means import decide_on_means, require_plain_options
from rademacher.tasks.comparison.result import Comparison

_ASSIGNED = (
    "The gain is the effect of the change only if arms were assigned at random. Otherwise it is "
    "the difference between two populations, whatever its cause."
)
_DROPPED = "The result covers only examples that have a score, which may differ between the arms."


def compare_arms(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Comparison:
    """Say whether the new arm's mean is worse than the old arm's by more than the margin."""
    require_plain_options(reading, as_given("unpaired"))
    arms = read_arms(scores, other, reading, gate.asked)
    for arm in arms:
        arm.measure.require_plain_mean("An unpaired comparison")
    old, new = map(Mean, arms)

    def least_gain(rival: int, run: int, level: float) -> float:
        # A gap of the rival counts as the best score, and one of the run as the worst.
        tables = arms[rival].with_gaps_at_best(*arms[rival].names), arms[run]
        losses = (new.units.losses(np.asarray(each.values)[:, 0]) for each in tables)
        return arms_lower(*losses, level=level)

    independent = (
        f"Each arm's {new.design.unit}s are independent draws from its population, and the arms "
        "are independent of each other."
    )
    dropped = [_DROPPED] if any(arm.dropped for arm in arms) else []
    return decide_on_means(
        [(old, 0), (new, 0)],
        least_gain,
        "the stratified bound, with each arm a stratum",
        gate,
        rows=old.n + new.n,
        assumptions=[independent, _ASSIGNED, *dropped, ONE_LOOK],
        sample=f"{new.n:,} and {old.design.describe(old.n)}",
        unpaired=True,
        _row=new.design.unit,
    )
