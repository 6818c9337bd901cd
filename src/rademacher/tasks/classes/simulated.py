"""The population's complexity, from the class on many fresh samples."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rademacher.classes.base import FunctionClass, as_builtin
from rademacher.complexity.deviation import simulation_error
from rademacher.complexity.estimators import monte_carlo
from rademacher.core.budget import Budget, Ledger
from rademacher.core.errors import InputError
from rademacher.core.progress import tracked
from rademacher.tasks.classes.result import PopulationComplexity
from rademacher.tasks.classes.subject import assumptions_of, declared_range

_DRAWS_PER_SAMPLE = 16


def simulate_population(
    sampler: Callable[[np.random.Generator], FunctionClass], delta: float, samples: int, seed: int
) -> PopulationComplexity:
    generator = np.random.default_rng(seed)
    shapes, estimates = set(), []
    for _ in tracked(range(samples), "Sampling"):
        family = as_builtin(sampler(generator))
        shapes.add((family.n, declared_range(family, None)))
        if len(shapes) > 1:
            raise InputError("Every sample must have the same size and the same declared range.")
        estimates.append(monte_carlo(family, draws=_DRAWS_PER_SAMPLE, rng=generator))
    ((n, bounds),) = shapes
    mean = float(np.mean([estimate.mean for estimate in estimates]))
    allowance = max(estimate.allowance for estimate in estimates)
    ceiling_at = partial(_simulated_ceiling, mean + allowance, n, samples, bounds[1] - bounds[0])
    high, ledger = ceiling_at(Budget(delta))
    return PopulationComplexity(
        function_class=family.label,
        estimate=max(mean, 0.0),
        low=max(2 * mean - high, 0.0),
        high=high,
        samples=samples,
        n=n,
        delta=delta,
        method="simulation",
        guarantee="proved",
        assumptions=assumptions_of(bounds),
        ledger=(ledger,),
        seed=seed,
        notes=family.doubts(),
        _ceiling_at=ceiling_at,
    )


def _simulated_ceiling(
    start: float, n: int, samples: int, span: float, budget: Budget
) -> tuple[float, Ledger]:
    error, ledger = simulation_error(n, budget, samples=samples, draws=_DRAWS_PER_SAMPLE, span=span)
    return max(start + error, 0.0), ledger
