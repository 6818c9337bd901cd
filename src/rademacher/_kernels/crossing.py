"""The chance that a Poisson process stays inside a corridor."""

import math

import numpy as np

from rademacher._kernels.compiling import kernel
from rademacher.core.arrays import Array

_NEGLIGIBLE = 1e-13


@kernel
def _poisson_weights(mean: float) -> tuple[int, Array]:
    """Return the least count that is not negligible, and the probabilities from there on."""
    mode = int(mean)
    reach = int(8 * math.sqrt(mean)) + 16
    first = max(mode - reach, 0)
    weights = np.ones(mode + reach + 1 - first)
    for count in range(mode + 1, mode + reach + 1):
        weights[count - first] = weights[count - first - 1] * mean / count
    for count in range(mode - 1, first - 1, -1):
        weights[count - first] = weights[count - first + 1] * (count + 1) / mean
    weights /= weights.sum()
    kept = np.flatnonzero(weights > _NEGLIGIBLE)
    return first + kept[0], weights[kept[0] : kept[-1] + 1]


@kernel
def corridor_mass(means: Array, least: Array, most: Array) -> float:
    """Return P(least[j] <= N_j <= most[j] for all j), where N_j - N_(j-1) is Poisson(means[j]).

    `least` never falls. Dropping negligible terms can only lower the result.
    """
    law, base = np.ones(1), 0
    for j in range(len(means)):
        if most[j] < least[j]:
            return 0.0
        first, weights = _poisson_weights(means[j])
        following = np.zeros(most[j] - least[j] + 1)
        for jump in range(len(weights)):
            shift = base + first + jump - least[j]
            start, stop = max(-shift, 0), min(len(law), len(following) - shift)
            if start < stop:
                source, target = law[start:stop], following[start + shift : stop + shift]
                weight = weights[jump]
                for i in range(len(source)):
                    target[i] += weight * source[i]
        law, base = following, least[j]
    return law.sum()
