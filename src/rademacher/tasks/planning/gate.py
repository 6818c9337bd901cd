"""The examples with which an equally good model would pass a gate. See docs/proofs/gate.md."""

import math
from functools import partial

import numpy as np

from rademacher.complexity.randomness import resolve_seed
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given, option
from rademacher.inequalities.binomial import clopper_pearson_upper
from rademacher.inference import gate
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import (
    check_power,
    check_size,
)
from rademacher.inference.terms import Gate
from rademacher.inference.union import assumptions_of
from rademacher.io.two_runs import Pair, read_pair
from rademacher.report.phrases import about
from rademacher.tables.declarations import require_direction
from rademacher.tables.options import ReadOptions
from rademacher.tasks.planning.accuracy import LARGEST_PLAN
from rademacher.tasks.planning.result import GatePlan, PassPoint

_FEW_FLIPS = 10
# One disagreement widens the limits of identical runs by about this factor.
_ONE_FLIP = 1.25
_LIKE_THE_PILOT = (
    "Future pairs of runs differ as much as the pilot's two do, but neither is truly better. A "
    "model that is slightly worse passes less often."
)


def plan_gate(
    pilot: object, other: object, reading: ReadOptions, terms: Gate, power: float
) -> GatePlan:
    """Size `compare` for an equal model, from how the pilot's two runs differ."""
    method, delta, margin = terms.method, terms.delta, terms.numeric_margin
    if pilot is None:
        raise InputError("A plan for a margin needs a pilot: two runs on the same examples.")
    _require_room(margin)
    check_power(power, "passing the gate")
    asked = terms.asked._replace(may_assume_order=True)
    pair = read_pair(pilot, other, reading, asked=asked, needs_range=method == "exact")
    table, names = pair.scores, pair.scores.names
    require_direction(table.provenance, pair.names, is_gate=False, needs_range=False)
    measure = partial(metric_of, seed=resolve_seed(terms.rng), approximate=method == "bootstrap")
    # The gate's lower limit fills gaps in the old run's favour.
    metric = measure(table.with_gaps_at_best(names[pair.old]))
    if terms.relative:
        margin *= float(metric.estimates[pair.old])
        _require_room(margin)
    gate.check_margin(margin, metric)
    check_size(metric, "Score both runs on more.")
    distance = margin
    if table.filled:
        optimistic = measure(table.with_gaps_at_best(names[pair.new]))
        distance -= _cost_of_gaps(metric, optimistic, pair, margin)

    budget = Budget(delta, guarantee="approximate")
    if isinstance(metric, Mean):
        narrowing = gate.Narrowing.of_mean(_variance(metric, pair), delta, metric.units.span)
    else:
        narrowing = _by_scaling(metric, pair, Budget(delta))
    if max(narrowing.unseen / LARGEST_PLAN, narrowing.deviation / LARGEST_PLAN**0.5) > distance:
        raise InputError(
            f"That needs over {LARGEST_PLAN:.0e} examples. Raise {as_given('margin')}."
        )
    n = max(narrowing.examples(distance, power), 1)
    sizes = {metric.n, *(max(1, round(n * 2 ** (step / 2))) for step in range(-6, 4))}
    spend = budget.spend("a worse model passes", "normal approximation")
    return GatePlan(
        n=n,
        margin=margin,
        power=power,
        old=names[pair.old],
        new=names[pair.new],
        pilot_n=metric.n,
        pilot_power=narrowing.chance(metric.n, distance),
        bounds=metric.units.bounds,
        metric=table.metric or table.measure.metric,
        quantity=metric.words,
        sample=metric.design.describe(metric.n),
        dropped=table.dropped,
        filled=table.filled,
        curve=tuple(PassPoint(size, narrowing.chance(size, distance)) for size in sorted(sizes)),
        delta=delta,
        method=method,
        guarantee="approximate",
        seed=metric.seed,
        assumptions=(*assumptions_of(metric), _LIKE_THE_PILOT),
        notes=table.notes + metric.notes + _caveats(metric, pair, distance, power, delta),
        ledger=(budget.ledger("a pass is right", spend),),
        _score=table.provenance.score,
        _row=metric.design.unit,
    )


def _require_room(margin: float) -> None:
    if margin <= 0:
        raise InputError(
            f"With a margin of {margin:g} the new run must be better, so no number of examples "
            "lets an equal model pass. Give a margin above 0, or plan to detect a gain with "
            f"{option('gap')}."
        )


def _cost_of_gaps(pessimistic: Metric, optimistic: Metric, pair: Pair, margin: float) -> float:
    """Return how much worse gaps make an equal model look, which more examples do not mend."""
    least, most = (
        each.estimates[pair.new] - each.estimates[pair.old] for each in (pessimistic, optimistic)
    )
    cost = abs(float(most - least)) / 2
    if not cost < margin:
        raise InputError(
            f"The gate counts gaps against the new run, and the pilot's cost it about {cost:.3g}. "
            f"With as many, no number of examples passes a margin of {margin:g}. Score the missing "
            "examples, or widen the margin."
        )
    return cost


def _squares(mean: Mean, pair: Pair) -> float:
    """Sum the squared differences on a range of 1: for 0/1 scores, the number of flips."""
    total = float(mean.squared_distances(np.array([pair.new]))[0, pair.old])
    return total if total > 1e-14 * mean.n else 0.0


def _variance(mean: Mean, pair: Pair) -> float:
    """Return the variance of one example's difference, if neither run were better."""
    if not (squares := _squares(mean, pair)):
        # No disagreement in n examples does not show that there is none.
        return 1 / mean.n
    lead = 0.0 if mean.scores.is_binary else float(mean.means[pair.new] - mean.means[pair.old])
    return max(squares / mean.n - lead**2, 0.0)


def _by_scaling(metric: Metric, pair: Pair, budget: Budget) -> gate.Narrowing:
    """Estimate how limits narrow with examples, from those that the gate gives on the pilot."""
    low, _ = gate.gain_limit(metric, pair.new, pair.old, "low", budget)
    high, _ = gate.gain_limit(metric, pair.new, pair.old, "high", budget)
    alike, span = gate.width_if_alike(metric, pair.old, budget), metric.units.span
    # A limit cut off at the end of the range would understate the width.
    if not (-span < low and high < span and math.isfinite(alike)):
        raise InputError(
            f"On the pilot's {metric.design.describe(metric.n)} the limits on the gain are "
            "vacuous, so they do not show how fast they narrow. Score both runs on more, where "
            "they differ as a real change would."
        )
    width = max((high - low) / 2, _ONE_FLIP * alike)
    return gate.Narrowing.of_width(metric.n, width, budget.delta, alike)


def _caveats(
    metric: Metric, pair: Pair, distance: float, power: float, delta: float
) -> tuple[str, ...]:
    """Say how far off the plan could be, where the pilot shows little of how the runs differ."""
    if metric.scores.measure.has_only_accuracies:
        return (
            "The plan supposes that larger runs print more digits too, as rounding does not narrow "
            "with examples. The score of each example would usually need far fewer.",
        )
    if not isinstance(metric, Mean):
        return (
            "The plan scales the pilot's limits, for a larger sample of the same make-up. It is "
            "rough if the runs differ on only a few examples.",
        )
    flips = _squares(metric, pair)
    if flips >= _FEW_FLIPS or (flips and not metric.scores.is_binary):
        return ()
    rate = clopper_pearson_upper(np.array([round(flips)]), metric.n, delta=delta).item()
    most = gate.Narrowing.of_mean(rate, delta, metric.units.span).examples(distance, power)
    rows = f"{metric.n:,} {metric.design.unit}s"
    seen = f"differ on only {flips:.0f} of {rows}"
    if not flips:
        seen = f"agree on all {rows}, so the plan supposes one disagreement"
    return (
        f"The runs {seen}. The true rate could be {100 * rate:.2g}%, which would need about "
        f"{about(most)}. A larger pilot, of a real change, would tell.",
    )
