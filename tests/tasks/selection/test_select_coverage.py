"""Every method against a known truth, on cases where ignoring the pick fails."""

import numpy as np
import pytest
from simulation import covers

import rademacher as rd

METHODS = ["exact", "betting", "hoeffding", "rademacher", "split", "calibrated", "adaptive"]
TRIALS = 120
LOSSES = {"better": "lower", "bounds": (0, 1)}


def equal_coins(rng):
    return rng.random((100, 60)) < 0.5, 0.5


def rare_errors(rng):
    return rng.random((300, 40)) < 0.02, 0.02


def skewed(rng):
    return np.where(rng.random((80, 6)) < 0.2, 1.0, rng.choice([0.0, 0.1], (80, 6))), 0.24


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("population", [equal_coins, rare_errors, skewed])
def test_all_three_statements_cover(population, method):
    rng = np.random.default_rng(0)
    misses = np.zeros(3)
    for _ in range(TRIALS):
        losses, truth = population(rng)
        result = rd.select(losses, method=method, rng=rng, **LOSSES)
        misses += [
            result.best.bound < truth,
            any(not c.low <= truth <= c.high for c in result.candidates),
            "0" not in result.contenders,
        ]
    assert covers(misses.max(), TRIALS)


@pytest.mark.parametrize("population", [equal_coins, skewed])
def test_these_cases_defeat_a_bound_that_ignores_the_pick(population):
    rng = np.random.default_rng(0)
    misses = np.zeros(2)
    for _ in range(3 * TRIALS):
        losses, truth = population(rng)
        winner = losses.mean(axis=0).argmin()
        alone = rd.select(losses[:, [winner]], **LOSSES)
        duel = rd.select(losses[:, [0, winner]], **LOSSES)
        misses += [alone.best.bound < truth, "0" not in duel.contenders]
    assert not covers(misses.min(), 3 * TRIALS)


def test_split_covers_on_sorted_rows():
    rng = np.random.default_rng(0)
    samples = np.sort(rng.random((400, 300, 1)) < 0.09, axis=1)
    bounds = [rd.select(s, method="split", rng=rng, **LOSSES).best.bound for s in samples]
    assert covers((np.array(bounds) < 0.09).sum(), 400)


@pytest.mark.parametrize(
    ("name", "ceiling"), [("sweep", 0.0240), ("threshold", 0.0215), ("regression", 0.0054)]
)
def test_the_default_is_tight_on_real_losses(shared, name, ceiling):
    population = np.load(shared(f"data/populations/pop_{name}.npz"))["loss"]
    rng = np.random.default_rng(0)
    picks = [rd.select(rng.choice(population, 3000), **LOSSES).best for _ in range(8)]
    assert np.mean([best.bound - best.estimate for best in picks]) <= ceiling
