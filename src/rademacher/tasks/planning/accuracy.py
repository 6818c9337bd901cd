"""The examples that put every estimate within epsilon of the truth, known before any are drawn."""

import bisect
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from rademacher.complexity.deviation import population_deviation, sharp_tail, tight_deviation
from rademacher.core import checks
from rademacher.core.budget import Budget, Ledger, Limit
from rademacher.core.errors import InputError
from rademacher.core.estimates import at_most
from rademacher.core.options import Bounds, ClassName, ClassPlanMethod, PlanMethod
from rademacher.inequalities.mean_bounds import MEAN_BOUNDS
from rademacher.inequalities.tally import Tally
from rademacher.inference.design import INDEPENDENT
from rademacher.tasks.planning.result import AccuracyPlan, CurvePoint

_PROBES = 17
LARGEST_PLAN = 10**13
ACCURACY = "accuracy of all estimates"


def plan_accuracy(
    epsilon: float, candidates: int, method: PlanMethod, delta: float, bounds: Bounds
) -> AccuracyPlan:
    """Plan for a finite number of candidates, by inverting the bound of `method`."""
    span = bounds[1] - bounds[0]
    epsilon = checks.inside(epsilon, "epsilon", (0.0, span))
    budget = Budget(delta)
    half_width = partial(finite_half_width, budget=budget, candidates=candidates, method=method)
    n = fewest_examples(lambda n: span * half_width(n).value <= epsilon)
    assumptions = [INDEPENDENT.assumption, "The candidates are fixed before the examples are seen."]
    if method in ("exact", "betting"):
        assumptions.append(
            "Scores are at the two ends of the range, as with right and wrong. Scores in between "
            "usually need fewer examples; the hoeffding method's plan is proved for any scores."
        )
    return AccuracyPlan(
        n=n,
        epsilon=epsilon,
        candidates=candidates,
        function_class=None,
        bounds=bounds,
        curve=curve_around(n, lambda n: span * min(half_width(n).value, 1.0)),
        delta=delta,
        method=method,
        guarantee="proved",
        assumptions=tuple(assumptions),
        ledger=(budget.ledger(ACCURACY, half_width(n).spend),),
    )


def plan_class(
    epsilon: float, name: ClassName, shape: dict[str, Any], method: ClassPlanMethod, delta: float
) -> AccuracyPlan:
    """Plan for every function of a named class, from its worst case over samples."""
    # The classes compile kernels, which other plans should not wait for.
    from rademacher.complexity.growth import growth_deviation
    from rademacher.complexity.named import worst_case

    family = worst_case(name, **shape)
    low, high = family.bounds
    epsilon = checks.inside(epsilon, "epsilon", (0.0, high - low))
    count = family.log_patterns if method == "growth" else None
    if method == "growth" and count is None:
        raise InputError(
            f"The method growth counts the patterns of a class with two values, and {name} takes "
            "real values. Use the method rademacher."
        )

    # These are the theorems of `certify`, so that it confirms the plan.
    shared: dict[str, Any] = {"span": high - low, "sides": 1 if family.symmetric else 2}

    @cache
    def theorem(n: int) -> tuple[float, Ledger]:
        if count is not None:
            return growth_deviation(count, n, ACCURACY, Budget(delta), span=high - low, sides=2)
        if family.is_formula:
            return population_deviation(family.complexity(n), n, ACCURACY, Budget(delta), **shared)
        complexity = at_most(family.complexity(n), n, "the worst case over samples")
        return tight_deviation(complexity, ACCURACY, Budget(delta), **shared)

    n = fewest_examples(lambda n: theorem(n)[0] <= epsilon)
    return AccuracyPlan(
        n=n,
        epsilon=epsilon,
        candidates=None,
        function_class=name,
        bounds=family.bounds,
        curve=curve_around(n, lambda n: min(theorem(n)[0], high - low)),
        delta=delta,
        method=method,
        guarantee="proved",
        assumptions=(
            INDEPENDENT.assumption,
            f"The class is fixed beforehand, with values from {low:g} to {high:g} on any example.",
        ),
        ledger=(theorem(n)[1],),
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


def fewest_examples(suffices: Callable[[int], bool]) -> int:
    """Bisect for the first n that suffices. The answer itself is always checked."""
    enough = 1
    while not suffices(enough):
        enough *= 2
        if enough > LARGEST_PLAN:
            raise InputError(f"That needs over {LARGEST_PLAN:.0e} examples. Raise epsilon.")
    return bisect.bisect_left(range(enough), True, lo=enough // 2 + 1, key=suffices)


def curve_around(n: int, margin: Callable[[int], float]) -> tuple[CurvePoint, ...]:
    sizes = sorted({max(1, round(n * factor)) for factor in np.exp2(np.arange(-4, 3))})
    return tuple(CurvePoint(size, float(margin(size))) for size in sizes)
