"""Ways to learn a class's Rademacher complexity."""

import numpy as np

from rademacher.classes.finite import Finite
from rademacher.complexity.signs import sign_batches
from rademacher.core.estimates import MonteCarlo
from rademacher.core.randomness import Rng, resolve_seed

DEFAULT_DRAWS = 1024


def monte_carlo(
    function_class: Finite, *, draws: int = DEFAULT_DRAWS, rng: Rng = None
) -> MonteCarlo:
    """Average true suprema over random signs."""
    seed, n = resolve_seed(rng), function_class.n
    low, high = function_class.envelope()
    # Subtracting a fixed function keeps the expectation, and this one leaves the least noise.
    centre = ((low + high) / 2)[:, None]
    total = sum(
        (function_class.packed_suprema(signs) - signs.times(centre)[:, 0]).sum()
        for signs in sign_batches(seed, n=n, draws=draws)
    )
    scale = float(np.linalg.norm(high - low)) / (2 * n)
    return MonteCarlo(float(total) / (n * draws), draws, scale, n, seed)
