"""How far any function's true mean can be from its sample mean, given the class's complexity.

In every theorem here the examples are i.i.d., and the class and a range of length `span` for its
values are fixed before they are seen. With one side, the claim is that no true mean is more than
the deviation above its sample mean; negating the class gives the other. docs/proofs/theorems.md has
the proofs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from rademacher.core.budget import Budget, Ledger, Spend
from rademacher.core.estimates import (
    Evidence,
    Exact,
    MonteCarlo,
    UpperBound,
    at_most,
    expected_value,
    require_signs,
)
from rademacher.inequalities.concentration import bousquet, hoeffding, self_bounded

OneSided = Callable[[str, Budget], tuple[float, Ledger]]
"""Takes a statement and its budget, and returns a one-sided deviation and its ledger."""

_MCDIARMID = "symmetrization and McDiarmid"
_SELF_BOUNDING = "self-bounding functions"
_UNDERSTATED = "the sample understates the complexity"


def sharp_tail(n: int, *, delta: float, span: float) -> float:
    """Return the last term of the sharp theorem: one example moves its subject by 2 span / n."""
    return hoeffding(n, delta=delta, span=2 * span)


def sharp_deviation(
    complexity: Evidence, statement: str, budget: Budget, *, span: float, sides: int
) -> tuple[float, Ledger]:
    """Return 2 R + span sqrt(2 ln(sides / delta) / n), and its ledger. Derived here.

    When R is a Monte Carlo mean, its error joins the same inequality, and the second term grows
    by a factor of about 1 + 1 / (2 draws).
    """
    require_evidence(complexity)
    inequality, inflation = _MCDIARMID, 1.0
    if isinstance(complexity, MonteCarlo):
        inflation += 2 * complexity.n * (complexity.scale / span) ** 2 / complexity.draws
        inequality += f", over the sample and {complexity.draws:,} sign draws"
    spends = gap_spends(budget.split(*[1] * sides), inequality)
    tail = sharp_tail(complexity.n, delta=spends[0].chance, span=span)
    deviation = 2 * expected_value(complexity) + tail * inflation
    return max(deviation, 0.0), budget.ledger(statement, *spends)


def tight_deviation(
    complexity: Evidence, statement: str, budget: Budget, *, span: float, sides: int
) -> tuple[float, Ledger]:
    """Return 2 R + min(span, span / 2 + sqrt(2 span U)) sqrt(2 L / n), and its ledger.

    U bounds the population complexity at a twentieth of delta, and L = ln(sides / (0.95 delta)).
    A Monte Carlo mean of d draws, each of scale q, adds 4 n q^2 / (span d) to the minimum. Derived
    here: a class that is small has a complexity that varies little between samples.
    """
    require_evidence(complexity)
    n, (first, rest) = complexity.n, budget.split(1, 19)
    ceiling, paid = population_ceiling(complexity, first, span=span)
    # Both scales are fixed by the population, so taking the smaller costs nothing.
    scale = min(span, span / 2 + math.sqrt(2 * span * ceiling))
    inequality = f"{_MCDIARMID}, with {_SELF_BOUNDING}"
    if isinstance(complexity, MonteCarlo):
        scale += 4 * n * span * (complexity.scale / span) ** 2 / complexity.draws
        inequality += f", over the sample and {complexity.draws:,} sign draws"
    gaps = gap_spends(rest.split(*[1] * sides), inequality)
    deviation = 2 * expected_value(complexity) + sharp_tail(n, delta=gaps[0].chance, span=scale)
    return max(deviation, 0.0), budget.ledger(statement, *paid.spends, *gaps)


def textbook_deviation(
    complexity: Evidence, statement: str, budget: Budget, *, span: float, sides: int
) -> tuple[float, Ledger]:
    """Return 2 R + 3 span sqrt(ln(2 sides / delta) / 2n), and its ledger.

    Mohri, Rostamizadeh and Talwalkar (2018), Theorem 3.3. A Monte Carlo R takes one more share.
    """
    parts = budget.split(*[1] * (2 * sides + isinstance(complexity, MonteCarlo)))
    value, spends = _ceiling(complexity, parts[-1])
    for gap, sample in zip(gap_spends(parts[:sides], _MCDIARMID), parts[sides:], strict=False):
        spends += (gap, sample.spend(_UNDERSTATED, "McDiarmid"))
    gap_term = hoeffding(complexity.n, delta=spends[-2].chance, span=span)
    sample_term = hoeffding(complexity.n, delta=spends[-1].chance, span=span)
    return 2 * value + gap_term + 2 * sample_term, budget.ledger(statement, *spends)


def variance_deviation(
    complexity: Evidence,
    statement: str,
    budget: Budget,
    *,
    span: float,
    sides: int,
    mean_square: float,
) -> tuple[float, Ledger]:
    """Return a deviation that shrinks with the functions' variance, and its ledger.

    `mean_square` bounds every function's sample mean of (f - low end of the range)^2. Bousquet
    (2002), Theorem 2.3, with both of its unknowns bounded from the sample, after Pellegrina and
    Vandin (2023).
    """
    n = complexity.n
    parts = budget.split(*[1] * (2 + sides + isinstance(complexity, MonteCarlo)))
    value, spends = _ceiling(complexity, parts[-1])
    of_complexity = parts[0].spend(_UNDERSTATED, _SELF_BOUNDING)
    of_variance = parts[1].spend("the sample understates the largest variance", _SELF_BOUNDING)
    gaps = gap_spends(parts[2 : 2 + sides], "symmetrization, and Bousquet or McDiarmid")
    population = self_bounded(value, n, delta=of_complexity.chance, step=span / 2)
    largest_square = self_bounded(mean_square, n, delta=of_variance.chance, step=span**2)
    variance = min(span**2 / 4, largest_square)
    # Both terms are fixed by the population, so taking the smaller costs nothing.
    level = gaps[0].chance
    tail = min(
        bousquet(n, delta=level, span=span, variance=variance, expected_gap=2 * population),
        hoeffding(n, delta=level, span=span),
    )
    ledger = budget.ledger(statement, *spends, of_complexity, of_variance, *gaps)
    return 2 * population + tail, ledger


def population_deviation(
    complexity: float, n: int, statement: str, budget: Budget, *, span: float, sides: int
) -> tuple[float, Ledger]:
    """Return 2 R_n + span sqrt(ln(sides / delta) / 2n), given the population complexity R_n.

    Mohri, Rostamizadeh and Talwalkar (2018), Theorem 3.3.
    """
    spends = gap_spends(budget.split(*[1] * sides), _MCDIARMID)
    tail = hoeffding(n, delta=spends[0].chance, span=span)
    return 2 * complexity + tail, budget.ledger(statement, *spends)


def population_ceiling(
    complexity: Evidence, budget: Budget, *, span: float
) -> tuple[float, Ledger]:
    """Bound the population complexity from one sample.

    2 n R / span is self-bounding. Boucheron, Lugosi and Massart (2013), Theorem 6.12.
    """
    parts = budget.split(*[1] * (1 + isinstance(complexity, MonteCarlo)))
    value, spends = _ceiling(complexity, parts[-1])
    spend = parts[0].spend(_UNDERSTATED, _SELF_BOUNDING)
    ceiling = self_bounded(value, complexity.n, delta=spend.chance, step=span / 2)
    return min(ceiling, span / 2), budget.ledger("population complexity", *spends, spend)


def simulation_error(
    n: int, budget: Budget, *, samples: int, draws: int, span: float
) -> tuple[float, Ledger]:
    """Return how far a Monte Carlo mean over fresh samples can be from the population complexity.

    An example moves R by span / 2n, and a sign moves a draw by span / n; McDiarmid's inequality
    covers both at once.
    """
    event = "the simulation errs, on one side"
    spends = [side.spend(event, "McDiarmid") for side in budget.split(1, 1)]
    error = hoeffding(n * samples, delta=spends[0].chance, span=span * math.sqrt(1 / 4 + 1 / draws))
    return error, budget.ledger("population complexity", *spends)


def require_evidence(complexity: object) -> None:
    """Refuse anything that does not bound the complexity from above."""
    if not isinstance(complexity, Exact | UpperBound | MonteCarlo):
        raise TypeError(
            f"A {type(complexity).__name__} cannot support a certificate. Use exact(), "
            "upper_bound() or monte_carlo()."
        )
    require_signs(complexity)


def gap_spends(sides: Sequence[Budget], inequality: str) -> list[Spend]:
    """Spend each side's budget on the event that a deviation is too small."""
    event = "a true mean is beyond its bound, on one side"
    return [side.spend(event, inequality) for side in sides]


def _ceiling(complexity: Evidence, budget: Budget) -> tuple[float, tuple[Spend, ...]]:
    """Return a value above the complexity, and what it cost."""
    require_evidence(complexity)
    if isinstance(complexity, MonteCarlo):
        spend = budget.spend("the sign draws understate the complexity", "McDiarmid")
        return complexity.ceiling(spend.chance), (spend,)
    return complexity.value, ()


def contracted(complexity: Evidence, factor: float) -> Evidence:
    """Return evidence for a class whose complexity is at most `factor` times this one's."""
    require_evidence(complexity)
    if isinstance(complexity, MonteCarlo):
        return replace(
            complexity,
            mean=factor * complexity.mean,
            scale=factor * complexity.scale,
            allowance=factor * complexity.allowance,
        )
    return at_most(factor * complexity.value, complexity.n, f"contraction by {factor:g}")


def excess_risk(theorem: OneSided, n: int, budget: Budget, *, span: float) -> tuple[float, Ledger]:
    """Bound the true loss of the sample's minimiser, less that of the best in the class.

    Rows are i.i.d., and the class of losses is fixed. The minimiser's true loss is at most its
    sample loss plus the one-sided deviation; that sample loss is at most the true best's, which
    is one fixed function and needs only Hoeffding's inequality.
    """
    (gap, best), statement = budget.split(1, 1), "excess risk of the empirical minimiser"
    deviation, ledger = theorem(statement, gap)
    unlucky = best.spend("the best predictor does badly on the sample", "Hoeffding")
    excess = deviation + hoeffding(n, delta=unlucky.chance, span=span)
    return excess, budget.ledger(statement, *ledger.spends, unlucky)
