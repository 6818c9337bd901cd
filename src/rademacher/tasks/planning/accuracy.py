"""The examples that put every estimate within epsilon of the truth, known before any are drawn."""

import bisect
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rademacher.complexity.deviation import population_deviation, sharp_tail, tight_deviation
from rademacher.core import checks
from rademacher.core.budget import Budget, Ledger, Limit
from rademacher.core.errors import InputError
from rademacher.core.estimates import at_most
from rademacher.core.flags import as_given, option
from rademacher.core.options import Bounds, ClassName, ClassPlanMethod, PlanMethod
from rademacher.inequalities.mean_bounds import MEAN_BOUNDS
from rademacher.inequalities.tally import Tally
from rademacher.inference.design import INDEPENDENT
from rademacher.tasks.planning.result import AccuracyPlan, CurvePoint

_Theorem = Callable[[int], tuple[float, Ledger]]
"""Gives the margin of all estimates on n examples, and its account."""

_PROBES = 17
LARGEST_PLAN = 10**13
ACCURACY = "accuracy of all estimates"


def plan_accuracy(
    epsilon: float, candidates: int, method: PlanMethod, delta: float, bounds: Bounds
) -> AccuracyPlan:
    """Plan for a finite number of candidates, by inverting the bound of `method`."""
    span, budget = bounds[1] - bounds[0], Budget(delta)

    def theorem(n: int) -> tuple[float, Ledger]:
        width, spend = finite_half_width(n, budget, candidates=candidates, method=method)
        return span * width, budget.ledger(ACCURACY, spend)

    assumptions = ["The candidates are fixed before the examples are seen."]
    if method in ("exact", "betting"):
        assumptions.append(
            "Scores are at the two ends of the range, as with right and wrong. Scores in between "
            "usually need fewer examples; the hoeffding method's plan is proved for any scores."
        )
    about = {"candidates": candidates, "function_class": None, "method": method}
    return _inverted(theorem, epsilon, bounds, assumptions, **about)


def plan_class(
    epsilon: float, name: ClassName, shape: dict[str, Any], method: ClassPlanMethod, delta: float
) -> AccuracyPlan:
    """Plan for every function of a named class, from its worst case over samples."""
    # The classes compile kernels, which other plans should not wait for.
    from rademacher.complexity.growth import growth_deviation
    from rademacher.complexity.named import worst_case

    family = worst_case(name, **shape)
    low, high = family.bounds
    count = family.log_patterns if method == "growth" else None
    if method == "growth" and count is None:
        raise InputError(
            f"The method growth counts the patterns of a class with two values, and {name} takes "
            f"real values. Use {option('method', 'rademacher')}."
        )

    # These are the theorems of `certify`, so that it confirms the plan.
    shared: dict[str, Any] = {"span": high - low, "sides": 1 if family.symmetric else 2}

    def theorem(n: int) -> tuple[float, Ledger]:
        if count is not None:
            return growth_deviation(count, n, ACCURACY, Budget(delta), span=high - low, sides=2)
        if family.is_formula:
            return population_deviation(family.complexity(n), n, ACCURACY, Budget(delta), **shared)
        complexity = at_most(family.complexity(n), n, "the worst case over samples")
        return tight_deviation(complexity, ACCURACY, Budget(delta), **shared)

    fixed = f"The class is fixed beforehand, with values from {low:g} to {high:g} on any example."
    about = {"candidates": None, "function_class": name, "method": method}
    return _inverted(theorem, epsilon, family.bounds, [fixed], **about)


def _inverted(
    theorem: _Theorem, epsilon: float, bounds: Bounds, assumptions: list[str], **about: Any
) -> AccuracyPlan:
    """Bisect for the first n at which a theorem's margin is epsilon. That n is always checked."""
    span, cached, enough = bounds[1] - bounds[0], cache(theorem), 1
    epsilon = checks.inside(epsilon, "epsilon", (0.0, span))

    def suffices(n: int) -> bool:
        return cached(n)[0] <= epsilon

    while not suffices(enough):
        enough *= 2
        if enough > LARGEST_PLAN:
            raise InputError(
                f"That needs over {LARGEST_PLAN:.0e} examples. Raise {as_given('epsilon')}."
            )
    n = bisect.bisect_left(range(enough), True, lo=enough // 2 + 1, key=suffices)
    _, ledger = cached(n)
    return AccuracyPlan(
        n=n,
        epsilon=epsilon,
        bounds=bounds,
        curve=curve_around(n, lambda n: min(cached(n)[0], span)),
        delta=ledger.delta,
        guarantee="proved",
        assumptions=(INDEPENDENT.assumption, *assumptions),
        ledger=(ledger,),
        **about,
    )


def finite_half_width(
    n: int, budget: Budget, *, candidates: int, method: PlanMethod
) -> Limit[float]:
    """Return the furthest that a two-sided limit can be from its estimate, on a range of 1.

    For `exact` and `betting` the worst case is taken over 0/1 scores.
    """
    event, budget = "any estimate is further than epsilon from the truth", budget.each(2, "sides")
    if method == "rademacher":
        spend = budget.spend(event, "Massart's lemma, symmetrization and McDiarmid")
        massart = math.sqrt(math.log(candidates) / (2 * n))
        return Limit(2 * massart + sharp_tail(n, delta=spend.chance, span=1.0), spend)

    # The width rises and then falls with the count of errors, so zoom in on its peak.
    each, first, last = budget.each(candidates, "candidates"), 0, n
    while True:
        errors = np.unique(np.linspace(first, last, _PROBES).round().astype(np.int64))
        limits, spend = MEAN_BOUNDS[method].upper(Tally.of_errors(errors, n), each, event)
        widths = limits - errors / n
        if last - first < _PROBES:
            return Limit(float(widths.max()), spend)
        peak = int(widths.argmax())
        first, last = errors[max(peak - 1, 0)], errors[min(peak + 1, len(errors) - 1)]


def curve_around(n: int, margin: Callable[[int], float]) -> tuple[CurvePoint, ...]:
    """Return the margins at sizes from a sixteenth of n to four times it."""
    sizes = sorted({max(1, round(n * factor)) for factor in np.exp2(np.arange(-4, 3))})
    return tuple(CurvePoint(size, float(margin(size))) for size in sizes)
