"""Which theorem bounds a class's error rates by default: growth, contraction, or the better.

Growth is usually tighter. But contraction sees ties and redundant features, which a count cannot,
and taking the better of two bounds is not free. So the choice reads the class, n and delta, and
never the sample. docs/proofs/growth.md shows that it does not lose to contraction.
"""

import math
from typing import Literal

from rademacher.classes.base import Builtin
from rademacher.classes.ordered import Intervals, Stumps, Thresholds
from rademacher.complexity.deviation import sharp_tail, variance_deviation
from rademacher.complexity.estimators import DEFAULT_DRAWS
from rademacher.complexity.growth import LogPatterns, growth_deviation, require_count
from rademacher.core.budget import Budget, Ledger
from rademacher.core.estimates import Evidence, MonteCarlo

Route = Literal["growth", "contraction", "better"]


def is_quick_to_draw(family: Builtin) -> bool:
    """Whether a draw of signs costs one pass over the data, so contraction is worth weighing."""
    if isinstance(family, Intervals):
        return family.count == 1
    return isinstance(family, Thresholds | Stumps) or family.is_table


def default_route(family: Builtin, delta: float) -> Route:
    """Return a route that is as tight as contraction, whatever the sample turns out to be."""
    n, count = family.n, require_count(family)
    tail = sharp_tail(n, delta=delta, span=1.0)
    # Both constants alone make twice the complexity E|sum of signs| / n, which is more than this.
    # A table's can be zero, and its estimate five standard errors less.
    has_constants = not family.is_table
    least = 1 / math.sqrt(2 * n) if has_constants else -5 / math.sqrt(DEFAULT_DRAWS * n)
    if by_growth(count, n, "", Budget(delta))[0] <= tail + least:
        return "growth"

    # Growth at half of delta wins from this complexity up. Below it, the other half must.
    half = Budget(delta / 2)
    gap = by_growth(count, n, "", half)[0]
    widest = 0.501 / math.sqrt(n)  # The scale of a draw, with room for a table's rounding.
    crossing = MonteCarlo(max(gap - tail, 0.0) / 2, DEFAULT_DRAWS, widest, n, seed=0)
    return "better" if _by_variance(crossing, "", half)[0] <= gap else "contraction"


def by_growth(count: LogPatterns, n: int, statement: str, budget: Budget) -> tuple[float, Ledger]:
    """Bound every true error's excess over its sample error, by the count alone."""
    return growth_deviation(count, n, statement, budget, span=1.0, sides=1)


def by_the_better(
    count: LogPatterns, losses: Evidence, statement: str, budget: Budget
) -> tuple[float, Ledger]:
    """Return the smaller of the two bounds, each at half of the budget."""
    first, second = budget.split(1, 1)
    gap, counted = by_growth(count, losses.n, statement, first)
    deviation, drawn = _by_variance(losses, statement, second)
    return min(gap, deviation), budget.ledger(statement, *counted.spends, *drawn.spends)


def _by_variance(losses: Evidence, statement: str, budget: Budget) -> tuple[float, Ledger]:
    """Where the complexity is small, this form has enough to spare to pay for the choice."""
    return variance_deviation(losses, statement, budget, span=1.0, sides=1, mean_square=1.0)
