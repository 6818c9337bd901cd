"""The best candidate among those certified to be affordable. docs/proofs/cost.md has the proofs."""

from dataclasses import replace

import numpy as np

from rademacher.core.arrays import BoolArray
from rademacher.core.budget import Budget, Ledger, Spend
from rademacher.core.errors import counted
from rademacher.core.result import Requirement
from rademacher.inference.metrics.base import Metric
from rademacher.tasks.selection.result import Best, Selection


def within_cost(selection: Selection, score: Metric, cost: Metric, afford: float) -> Selection:
    """Pick again, among the candidates whose ceiling on mean cost is at most `afford`.

    With probability 1 - delta every admitted candidate is truly affordable, and the pick meets its
    bound. Rows are i.i.d., and the K candidates, `afford` and the range of costs are fixed
    beforehand. Each limit is taken at delta / K, and delta is not halved: an unaffordable candidate
    can err only by its ceiling, and an affordable one only by its score's bound. Our own proof.
    """
    each = Budget(selection.delta).each(selection.tried, "candidates")
    names, ranking = score.scores.names, score.ranking
    event = "any true mean cost is above its ceiling"
    (ceilings,), on_cost = cost.limits(np.arange(len(names)), ("high",), each, event)
    is_admitted = ceilings <= afford
    leader = int(ranking[is_admitted[ranking].argmax()])

    event = "an unaffordable candidate is admitted, or an affordable one is worse than its bound"
    bound, on_score = score.limits(np.array([leader]), (score.bad_side,), each, event)
    best = None
    if is_admitted[leader]:
        best = Best(names[leader], float(score.estimates[leader]), bound.item())
    kept, on_contenders = _could_be_best(score, cost, afford, leader if best else None, each)
    rivals = [names[k] for k in ranking if kept[k] and not (best and k == leader)]

    require, largest = selection.require, cost.units.worst
    if require is not None:
        is_met = best is not None and score.units.is_as_good(best.bound, require.value)
        require = Requirement(require.value, is_met)
    fixed = (
        f"No example can cost more than {largest:g}, and the budget of {afford:g} was set before "
        "these costs were seen. A candidate that is not certified may be affordable, and better."
    )
    if cost.scores.measure.strata is not None:
        fixed += " The mean cost weighs the strata as the score does."
    gaps = f"{counted(cost.scores.filled, 'missing cost')} counted as the largest, {largest:g}."
    _, on_intervals, _, *additions = selection.ledger
    return replace(
        selection,
        best=best,
        vacuous=best is None or best.bound == score.units.worst,
        contenders=(best.name, *rivals) if best else tuple(rivals),
        candidates=tuple(
            replace(
                candidate,
                cost=float(cost.estimates[k]),
                cost_high=float(ceilings[k]),
                affordable=bool(is_admitted[k]),
            )
            for candidate, k in zip(selection.candidates, ranking, strict=True)
        ),
        plan=None,
        require=require,
        afford=Requirement(afford, best is not None),
        costs_filled=cost.scores.filled,
        assumptions=(*selection.assumptions, fixed),
        notes=selection.notes + cost.scores.notes + ((gaps,) if cost.scores.filled else ()),
        ledger=(
            each.ledger("affordability and bound on the best", _either(on_score, on_cost)),
            on_intervals,
            on_contenders,
            each.ledger("ceilings on all costs", on_cost),
            *additions,
        ),
    )


def _could_be_best(
    score: Metric, cost: Metric, afford: float, pick: int | None, each: Budget
) -> tuple[BoolArray, Ledger]:
    """Mark the candidates that are neither shown to cost too much nor beaten by the pick.

    The best affordable candidate is lost only if its own floor on cost errs, or through one of its
    K - 1 rivals: by the paired test if the rival is affordable, and else by the rival's ceiling.
    """
    event = "the best affordable candidate is ruled out"
    columns = np.arange(len(score.ranking))
    (floors,), spend = cost.limits(columns, ("low",), each, event)
    kept = floors <= afford
    if pick is not None and len(others := columns[kept & (columns != pick)]):
        picks = np.full(len(others), pick)
        (gains,), paired = score.gain_limits(others, picks, ("high",), each, event)
        kept[others], spend = gains >= 0, _either(paired, spend)
    return kept, each.ledger("contenders", spend)


def _either(on_score: Spend, on_cost: Spend) -> Spend:
    """Return one line of the ledger for limits of which only one can err for each candidate."""
    names = dict.fromkeys([on_score.inequality, on_cost.inequality])
    return replace(on_score, inequality=" or ".join(names))
