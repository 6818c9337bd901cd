"""The experiments' own trainers, against an independent solver."""

import itertools

import numpy as np
import pytest
from scipy import optimize

from rademacher.experiments import lasso, network, regression


def solve(X, y):
    """Least squares with the l1 norm in [0.8, 1], which is convex in each orthant."""
    solutions = []
    for signs in itertools.product([-1, 1], repeat=X.shape[1]):
        signed = X * signs
        solution = optimize.minimize(
            lambda sizes, signed=signed: np.mean((signed @ sizes - y) ** 2),
            np.full(len(signs), 0.9 / len(signs)),
            bounds=optimize.Bounds(0, 1),
            constraints=optimize.LinearConstraint(np.ones(len(signs)), 0.8, 1),
            method="SLSQP",
            tol=1e-14,
        )
        solutions.append((solution.fun, list(solution.x * signs)))
    return min(solutions)[1]


@pytest.mark.parametrize("n", [10, 100, 5000])
@pytest.mark.parametrize("strength", [1, 0.45, 0.2], ids=["outer edge", "between", "inner edge"])
def test_projected_gradient_agrees_with_a_convex_solver(n, strength):
    X, y = regression.draw(np.random.default_rng(n), n)
    assert lasso.train(X, strength * y) == pytest.approx(solve(X, strength * y), abs=1e-5)


@pytest.mark.parametrize("scale", [0.05, 0.4, 3])
def test_projection_finds_the_nearest_point(scale):
    points = np.random.default_rng(0).normal(0, scale, (8, 3))
    nearest = [solve(np.eye(3), point) for point in points]
    assert regression.project(points) == pytest.approx(np.array(nearest), abs=1e-5)


def test_the_network_learns_and_stays_in_its_class():
    rng = np.random.default_rng(0)
    X, y = regression.draw(rng, 500)
    weights = network.train(X, y, rng)
    norms = np.append(np.abs(weights.hidden).sum(axis=1), np.abs(weights.output).sum())
    assert np.abs(X).max() <= 1
    assert norms == pytest.approx(np.clip(norms, 0.8, 1))
    assert np.mean((weights.predict(X) - y) ** 2) < 0.75 * np.mean(y**2)
