"""Guarantees for every predictor of a class, under a loss."""

import math
from functools import partial
from typing import Literal

from rademacher.classes.base import Builtin, FunctionClass, as_builtin
from rademacher.classes.ordered import Intervals, Stumps, Thresholds
from rademacher.complexity.deviation import (
    OneSided,
    contracted,
    excess_risk,
    population_deviation,
    sharp_deviation,
    sharp_tail,
    tight_deviation,
    variance_deviation,
)
from rademacher.complexity.estimators import DEFAULT_DRAWS, best_evidence, upper_bound
from rademacher.complexity.growth import (
    LogPatterns,
    growth_deviation,
    has_count,
    require_count,
    rule_limit,
)
from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.budget import Budget, Ledger
from rademacher.core.errors import InputError
from rademacher.core.estimates import Evidence, MonteCarlo, shown_value
from rademacher.core.options import DEFAULT_DELTA, Bounds, ClassLoss, RiskMethod
from rademacher.inference.design import INDEPENDENT
from rademacher.models.result import RiskBound
from rademacher.models.risk import declared_loss

_Theorem = Literal["growth", "contraction", "growth or contraction"]
_by_growth = partial(growth_deviation, span=1.0, sides=1)
# Where the complexity is small, this form has enough to spare to pay for the choice.
_by_variance = partial(variance_deviation, span=1.0, sides=1, mean_square=1.0)


def risk_bound(
    predictors: FunctionClass,
    *,
    loss: ClassLoss,
    bounds: Bounds | None = None,
    margin: float | None = None,
    classes: int | None = None,
    errors: int | None = None,
    method: RiskMethod | None = None,
    delta: float = DEFAULT_DELTA,
    draws: int | None = None,
    rng: Rng = None,
) -> RiskBound:
    """Bound how far any predictor's true loss can exceed its sample loss, whatever the labels.

    Parameters
    ----------
    predictors
        The class, fixed before the sample was seen.
    loss
        "zero-one" needs predictors with two values. "margin" is the ramp loss, which bounds the
        error rate. The other losses clip predictions to `bounds`.
    bounds
        The range of the predictions. For "squared" and "absolute", it must hold the targets too.
    margin, classes
        For "margin": the margin, fixed beforehand, and the number of classes. With more than
        two, `predictors` holds each single output.
    errors
        For "zero-one": the number of rows that your predictor gets wrong. `bound` then limits its
        true error, however it was picked from the class.
    method
        "growth" counts the patterns that the class can make, and is the default for "zero-one"
        where there is a count. "contraction" uses the Rademacher complexity, which adapts to ties
        and redundant features. Choose before looking. Without `errors`, a table, thresholds,
        intervals and stumps keep contraction, alone or beside growth, where it could be tighter.
    delta
        The chance that the guarantee fails.
    draws, rng
        The number of sign vectors for the complexity, and their seed.

    Returns
    -------
    RiskBound
        The `deviation` that holds for the whole class, and with `errors`, a `bound` for yours.

    Examples
    --------
    >>> thresholds = rd.Thresholds(range(100))
    >>> round(rd.risk_bound(thresholds, loss="zero-one", errors=10).bound, 4)
    0.2819
    """
    family = as_builtin(predictors)
    delta = checks.delta(delta)
    loss = checks.choice(loss, "loss", ClassLoss)
    if loss != "zero-one":
        checks.unused(f"with the {loss} loss, only with zero-one", errors=errors)
    elif errors is not None:
        errors = checks.count(errors, "errors, a number of rows,", least=0, most=family.n)
    if loss != "margin":
        checks.unused(f"with the {loss} loss", margin=margin, classes=classes)
    if loss == "zero-one" or loss == "margin":
        checks.unused(f"with the {loss} loss", bounds=bounds)
        span, scope = 1.0, "The class and the loss were fixed before these examples were seen."
        factor = _zero_one_factor(family) if loss == "zero-one" else _margin_factor(margin, classes)
    else:
        hint = " Give it to risk_bound itself, even if the class has bounds of its own."
        clipped = declared_loss(loss, bounds, hint)
        span, factor = clipped.span, clipped.lipschitz
        low, high = clipped.bounds
        scope = f"The class was fixed beforehand. Predictions are clipped to {low:g} to {high:g}"
        scope += ", where every target lies." if loss in ("squared", "absolute") else "."

    route = _choose_theorem(family, loss, method, errors, draws, delta)
    # Growth needs no signs, so a caller who asked for it does not wait for any.
    is_weighed = method is None and errors is None and _is_quick_to_draw(family)
    if route == "growth" and draws is None and not is_weighed:
        evidence = contracted(upper_bound(family), factor)
    else:
        evidence = contracted(best_evidence(family, draws=draws, rng=rng), factor)

    theorem: OneSided = partial(tight_deviation, evidence, span=span, sides=1)
    if route == "growth":
        theorem = partial(_by_growth, require_count(family), family.n)
    elif route == "growth or contraction":
        theorem = partial(_by_the_better, require_count(family), evidence)
    elif loss == "zero-one":
        # The choice between growth and contraction is proved against this form.
        theorem = partial(sharp_deviation, evidence, span=span, sides=1)
    elif draws is None and (worst := family.worst_complexity()) is not None:
        theorem = partial(population_deviation, factor * worst, family.n, span=span, sides=1)
    deviation, ledger = theorem("deviation of every predictor", Budget(delta))
    excess, excess_ledger = excess_risk(theorem, family.n, Budget(delta), span=span)

    bound = None
    if errors is not None and route == "growth":
        bound = rule_limit(errors, family.n, ledger)
    elif errors is not None:
        bound = min(math.nextafter(errors / family.n + deviation, math.inf), 1.0)
    return RiskBound(
        function_class=family.label,
        loss=loss,
        complexity=shown_value(evidence),
        deviation=deviation,
        excess_risk=excess,
        errors=errors,
        bound=bound,
        vacuous=deviation >= span or bound == 1,
        n=family.n,
        delta=delta,
        method=route,
        guarantee="proved",
        assumptions=(INDEPENDENT.assumption, scope, *family.assumptions),
        ledger=(ledger, excess_ledger),
        seed=evidence.seed if isinstance(evidence, MonteCarlo) else None,
    )


def _choose_theorem(
    family: Builtin,
    loss: ClassLoss,
    method: RiskMethod | None,
    errors: int | None,
    draws: int | None,
    delta: float,
) -> _Theorem:
    """Choose the theorem from what was asked, before anything is read off the sample."""
    if method is not None and checks.choice(method, "method", RiskMethod) == "growth":
        if loss != "zero-one":
            raise InputError(
                f'Growth bounds only the zero-one loss. For {loss}, use "contraction".'
            )
        require_count(family, 'Use method="contraction".')
        return "growth"
    if method == "contraction" or loss != "zero-one" or not has_count(family):
        return "contraction"
    if errors is not None or not _is_quick_to_draw(family):
        return "growth"
    return _default_theorem(family, delta) if draws is None else "contraction"


def _zero_one_factor(family: Builtin) -> float:
    """On a predictor with two values, the 0/1 loss is linear."""
    if family.bounds is not None and family.is_two_valued():
        return 1 / (family.bounds[1] - family.bounds[0])
    raise InputError(
        "The zero-one loss needs predictors that take only the two ends of their declared range. "
        "It is not Lipschitz in a real score: for scores, use the margin loss."
    )


def _margin_factor(margin: float | None, classes: int | None) -> float:
    """Mohri, Rostamizadeh and Talwalkar (2018), Theorems 5.8 and 9.2."""
    if margin is None:
        raise InputError("The margin loss needs margin=, fixed before the sample is seen.")
    count = 2 if classes is None else checks.count(classes, "classes", least=2)
    return (1 if count == 2 else 2 * count) / checks.positive(margin, "margin")


def _is_quick_to_draw(family: Builtin) -> bool:
    """Whether a draw of signs costs one pass over the data, so contraction is worth weighing."""
    if isinstance(family, Intervals):
        return family.count == 1
    return isinstance(family, Thresholds | Stumps) or family.is_table


def _default_theorem(family: Builtin, delta: float) -> _Theorem:
    """Return a theorem that is as tight as contraction, whatever the sample turns out to be.

    Growth is usually tighter. But contraction sees ties and redundant features, which a count
    cannot, and taking the better of two bounds is not free. So the choice reads the class, n and
    delta, and never the sample. docs/proofs/growth.md shows that it does not lose to contraction.
    """
    n, count = family.n, require_count(family)
    tail = sharp_tail(n, delta=delta, span=1.0)
    # Both constants alone make twice the complexity E|sum of signs| / n, which is more than this.
    # A table's can be zero, and its estimate five standard errors less.
    has_constants = not family.is_table
    least = 1 / math.sqrt(2 * n) if has_constants else -5 / math.sqrt(DEFAULT_DRAWS * n)
    if _by_growth(count, n, "", Budget(delta))[0] <= tail + least:
        return "growth"

    # Growth at half of delta wins from this complexity up. Below it, the other half must.
    half = Budget(delta / 2)
    gap = _by_growth(count, n, "", half)[0]
    widest = 0.501 / math.sqrt(n)  # The scale of a draw, with room for a table's rounding.
    crossing = MonteCarlo(max(gap - tail, 0.0) / 2, DEFAULT_DRAWS, widest, n, seed=0)
    is_safe = _by_variance(crossing, "", half)[0] <= gap
    return "growth or contraction" if is_safe else "contraction"


def _by_the_better(
    count: LogPatterns, losses: Evidence, statement: str, budget: Budget
) -> tuple[float, Ledger]:
    """Return the smaller of the two bounds, each at half of the budget."""
    first, second = budget.split(1, 1)
    gap, counted = _by_growth(count, losses.n, statement, first)
    deviation, drawn = _by_variance(losses, statement, second)
    return min(gap, deviation), budget.ledger(statement, *counted.spends, *drawn.spends)
