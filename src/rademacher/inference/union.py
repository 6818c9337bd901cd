"""Statements on many candidates at once, for any metric: a limit for each, at a share of delta.

The `tried` candidates are fixed before the rows are seen. docs/proofs/bounds.md has the proofs.
"""

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate, Ledger
from rademacher.inference.metrics.base import BOTH_SIDES, Metric
from rademacher.tables.declarations import ASSUMED_RANGE

BEST_BOUND = "bound on the best"
ALL_INTERVALS = "intervals for all candidates"


def assumptions_of(metric: Metric) -> tuple[str, ...]:
    """Return what every statement here rests on."""
    fixed = (
        "Candidates were fixed before these examples were seen. Ones tuned on them (by Optuna's "
        "default sampler or a prompt optimiser, say) are not covered."
    )
    dropped = ["The result covers only examples that every candidate completes."]
    scope = dropped if metric.scores.dropped else []
    if not metric.scores.provenance.has_range:
        scope.append(ASSUMED_RANGE)
    return (metric.design.assumption, *metric.assumptions, fixed, *scope)


def bound_best(metric: Metric, each: Budget) -> Certificate[float]:
    """Bound the true value of the sample's winner on its bad side.

    With `each` the budget of one candidate, all their limits hold at once, the winner's too.
    """
    event = "any candidate is worse than its bound"
    bound, spend = metric.limits(metric.ranking[:1], (metric.bad_side,), each, event)
    winner = int(metric.ranking[0])
    return certify_pick(metric, winner, bound.item(), each.ledger(BEST_BOUND, spend))


def bound_all(metric: Metric, each: Budget) -> Certificate[FloatArray]:
    """Bound every true value on both sides at once, as `bound_best` does on one."""
    event = "any true value is outside its interval"
    (low, high), spend = metric.limits(np.arange(len(metric.estimates)), BOTH_SIDES, each, event)
    ledger = each.ledger(ALL_INTERVALS, spend)
    return Certificate(estimate=metric.estimates, low=low, high=high, n=metric.n, ledger=ledger)


def could_be_best(metric: Metric, budget: Budget, *, tried: int) -> tuple[BoolArray, Ledger]:
    """Mark the candidates that no rival is shown to beat.

    A given true best is dropped only if one of its own tried - 1 paired tests errs.
    """
    each = budget.each(max(tried - 1, 1), "rivals")
    beaten, spend = metric.beaten(each, "the true best loses any of its paired tests")
    return ~beaten, budget.ledger("contenders", spend)


def bound_gains(
    metric: Metric,
    optimistic: Metric,
    columns: IntArray,
    baseline: int,
    budget: Budget,
    *,
    tried: int,
) -> Certificate[FloatArray]:
    """Bound each column's true gain over a baseline that was fixed beforehand, all at once.

    Gaps are filled against the columns in `metric`, which gives the estimate and the lower limit,
    and in their favour in `optimistic`, which gives the upper limit. Row by row the two enclose the
    real difference, so the limits hold whatever the gaps hide. Without gaps they are one object.
    """
    each, rivals = budget.each(tried - 1, "candidates"), np.full(len(columns), baseline)
    event = "any true gain is outside its interval"
    if optimistic is metric:
        (low, high), *spends = metric.gain_limits(columns, rivals, BOTH_SIDES, each, event)
    else:
        below, above = each.split(1, 1)
        (low,), first = metric.gain_limits(columns, rivals, ("low",), below, event)
        (high,), second = optimistic.gain_limits(columns, rivals, ("high",), above, event)
        spends = [first, second]
    own, base = metric.estimates[columns], metric.estimates[baseline]
    # Two ratios may both be infinite.
    leads = np.subtract(own, base, out=np.zeros(len(own)), where=own != base)
    return Certificate(
        estimate=metric.units.sign * leads + 0.0,
        low=low,
        high=high,
        n=metric.n,
        ledger=budget.ledger("gains over the baseline", *spends),
    )


def certify_pick(metric: Metric, pick: int, bound: float, ledger: Ledger) -> Certificate[float]:
    """State a limit on the bad side of one candidate's true value."""
    low, high = metric.units.bounds
    return Certificate(
        estimate=float(metric.estimates[pick]),
        low=bound if metric.bad_side == "low" else low,
        high=bound if metric.bad_side == "high" else high,
        n=metric.n,
        ledger=ledger,
    )
