"""The Rademacher theorem applied to the columns of a table."""

from rademacher.complexity.deviation import sharp_deviation
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.estimates import MonteCarlo
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.union import ALL_INTERVALS, BEST_BOUND, certify_pick


def complexity_of(mean: Mean, *, seed: int) -> MonteCarlo:
    """Estimate the complexity of the columns. Negating a class keeps it, so scores will do."""
    # These compile kernels, which the other methods of `select` should not wait for.
    from rademacher.classes.finite import Finite
    from rademacher.complexity.estimators import monte_carlo

    return monte_carlo(Finite(mean.scores.values, bounds=mean.scores.bounds), rng=seed)


def bound_best(mean: Mean, complexity: MonteCarlo, budget: Budget) -> Certificate[float]:
    """Bound the winner's true mean on its bad side, by the one-sided `sharp_deviation`."""
    span = mean.units.span
    deviation, ledger = sharp_deviation(complexity, BEST_BOUND, budget, span=span, sides=1)
    winner = int(mean.ranking[0])
    most_loss = mean.means[winner] + deviation / span
    return certify_pick(mean, winner, mean.units.bad_end(most_loss), ledger)


def bound_all(mean: Mean, complexity: MonteCarlo, budget: Budget) -> Certificate[FloatArray]:
    """Bound every true mean on both sides at once, by the two-sided `sharp_deviation`."""
    span = mean.units.span
    deviation, ledger = sharp_deviation(complexity, ALL_INTERVALS, budget, span=span, sides=2)
    margin = deviation / span
    low, high = mean.units.interval(mean.means - margin, mean.means + margin)
    return Certificate(estimate=mean.estimates, low=low, high=high, n=mean.scores.n, ledger=ledger)
