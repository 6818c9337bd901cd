"""Learning problems whose true risk is known."""

import numpy as np
from scipy import stats


def two_gaussians(rng, n, dimension, separation=1.5):
    """Two classes that differ only in the first feature."""
    y = rng.integers(2, size=n)
    X = rng.normal(size=(n, dimension))
    X[:, 0] += separation * (2 * y - 1)
    return X, y


def linear_risk(weights, intercept, separation=1.5):
    """The exact error of a linear rule on `two_gaussians`."""
    centres = separation * weights[0] + np.array([intercept, -intercept])
    return stats.norm.sf(centres / np.linalg.norm(weights)).mean()


def coin_flips(rng, n, dimension):
    """Labels that nothing predicts: every model's risk is 1/2."""
    return rng.normal(size=(n, dimension)), rng.integers(2, size=n)
