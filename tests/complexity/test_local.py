import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import optimize
from simulation import covers

import rademacher as rd
from rademacher.complexity.local import StarHull
from rademacher.complexity.signs import random_signs

SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=8)))


@pytest.mark.parametrize(
    ("gram", "r", "expected"), [(np.diag([4.0, 1.0]), 1, 0.985599), (np.eye(2), 0.25, 0.5)]
)
def test_reference_values(gram, r, expected):
    assert rd.critical_radius(rd.KernelBall(gram)).local(r) == pytest.approx(expected, abs=1e-6)


def test_a_linear_ball_is_its_kernel_ball():
    X = np.random.default_rng(0).normal(size=(30, 4)) * [1, 0.3, 0.1, 0.01]
    linear = rd.critical_radius(rd.L2Ball(X, radius=2), sigma=0.5)
    kernel = rd.critical_radius(rd.KernelBall(X @ X.T, radius=2), sigma=0.5)
    assert (linear.value, linear.error_bound) == pytest.approx((kernel.value, kernel.error_bound))
    assert linear.value * (1 - 1e-7) < linear.local(linear.value) <= linear.value
    assert linear.local(1e9) == pytest.approx(rd.upper_bound(rd.L2Ball(X, radius=2)).value)
    assert linear.local(0) == 0 <= linear.local(5e-324) < 1e-150


def test_the_local_bound_is_just_above_a_solver_over_all_signs():
    X, r = np.random.default_rng(1).normal(size=(5, 3)) * [2, 0.5, 0.1], 0.3
    limits = {"type": "ineq", "fun": lambda w: [1 - w @ w, r - np.mean((X @ w) ** 2)]}
    best = [
        -optimize.minimize(lambda w, s=s: -s @ X @ w / 5, np.zeros(3), constraints=limits).fun
        for s in SIGNS[:16, -5:]
    ]
    assert np.mean(best) < rd.critical_radius(rd.L2Ball(X)).local(r) < 1.2 * np.mean(best)


def test_the_ball_bound_covers_and_its_mean_term_alone_does_not():
    rng, n, sigma = np.random.default_rng(2), 50, 0.3
    X = rng.normal(size=(n, 3))
    truth = np.array([1.0, -2.0, 0.5])
    fits = np.linalg.lstsq(X, (X @ truth)[:, None] + sigma * rng.normal(size=(n, 4000)))[0]
    assert np.linalg.norm(fits, axis=0).max() < 4  # So these are the fits over the ball.
    errors = np.mean((X @ (fits - truth[:, None])) ** 2, axis=0)
    bound = rd.critical_radius(rd.L2Ball(X, radius=4), sigma=sigma).error_bound
    assert covers(np.sum(errors > bound), len(errors))
    assert not covers(np.sum(errors > sigma**2 * 3 / n), len(errors))


def test_the_ball_bound_pays_for_the_tail():
    # With n equal axes a, the local complexity is sqrt(min(r, a)).
    n, tail = 100, math.sqrt(2 * math.log(20) / 100)
    ball = rd.KernelBall(n * np.eye(n))
    assert rd.critical_radius(ball, sigma=0.1).error_bound == pytest.approx((0.1 + 0.1 * tail) ** 2)
    r = rd.critical_radius(ball, sigma=1.5).error_bound
    assert r == pytest.approx(1.5 + 1.5 * tail * math.sqrt(r))
    noisy = rd.critical_radius(ball, sigma=5)
    assert noisy.error_bound == pytest.approx(4)
    assert noisy.vacuous
    assert "Vacuous" in str(noisy)


@pytest.mark.parametrize("sigma", [0.3, 1.0, 2.0])
@pytest.mark.parametrize("length", [0.0, 0.7, 1.0])
def test_the_ball_bound_covers_wherever_the_truth_lies(length, sigma):
    # With orthonormal features, the fit is the projection of y on the ball.
    n, rng = 100, np.random.default_rng(5)
    truth = length * np.eye(n)[0]
    free = truth + sigma * rng.normal(size=(500, n)) / math.sqrt(n)
    fits = free / np.maximum(np.linalg.norm(free, axis=1, keepdims=True), 1)
    bound = rd.critical_radius(rd.L2Ball(math.sqrt(n) * np.eye(n)), sigma=sigma).error_bound
    assert covers(np.sum(((fits - truth) ** 2).sum(axis=1) > bound), 500)


def test_the_table_bound_covers_and_fails_without_the_union():
    size, rng = 300, np.random.default_rng(3)
    noise = rng.normal(size=(1000, size))

    def misses(bound):
        # The truth is 0, and every rival is just beyond the bound, in a direction of its own.
        length = math.sqrt(size * bound) * 1.001
        return np.sum(noise.max(axis=1) > length / 2)

    found = rd.critical_radius(rd.Finite(9 * np.eye(size, size + 1)), sigma=1, rng=0)
    assert found.error_bound == pytest.approx(8 * math.log(size / 0.05) / size)
    assert covers(misses(found.error_bound), 1000)
    assert not covers(misses(8 * math.log(1 / 0.05) / size), 1000)


def star_draws(table, r, signs):
    shrunk = table * np.minimum(1, np.sqrt(r / np.mean(table**2, axis=0)))
    return np.maximum(signs @ shrunk, 0).max(axis=1) / len(table), shrunk


def test_a_table_pays_for_its_sign_draws():
    table = np.random.default_rng(4).normal(size=(8, 5)) * [0.1, 0.3, 1, 1, 2]
    draws, shrunk = star_draws(table, 0.2, random_signs(7, n=8, first=0, count=1024).dense(0, 8))
    error = np.linalg.norm(np.abs(shrunk).max(axis=1)) / 8 * math.sqrt(2 * math.log(20) / 1024)
    found = rd.critical_radius(rd.Finite(table), rng=7)
    assert found.local(0.2) == pytest.approx(draws.mean() + error)
    assert found.local(found.value) == pytest.approx(found.value)
    truth = optimize.brentq(lambda r: star_draws(table, r, SIGNS)[0].mean() - r, 1e-6, 9)
    assert truth < found.value < 1.5 * truth

    # The radius is too low exactly when the estimate at the true radius is.
    runs = [StarHull.of(table, draws=8, seed=seed).local(truth) for seed in range(200)]
    assert covers(sum(run.ceiling(0.05) < truth for run in runs), 200)
    assert not covers(sum(run.mean < truth for run in runs), 200)


@pytest.mark.parametrize("family", [rd.L2Ball(np.zeros((3, 2))), rd.Finite(np.zeros((3, 2)))])
def test_a_class_of_zeros_has_no_radius_and_no_error(family):
    found = rd.critical_radius(family, sigma=1)
    assert (found.value, found.error_bound, found.local(1), found.vacuous) == (0, 0, 0, False)


def test_it_states_its_assumption_and_its_ledger():
    found = pickle.loads(pickle.dumps(rd.critical_radius(rd.L2Ball(np.eye(3)), sigma=0.25)))
    assert "standard deviation at most 0.25" in " ".join(str(found).split())
    assert found.to_dict()["ledger"][0]["spends"][0]["delta"] == 0.05
    assert rd.critical_radius(rd.L2Ball(np.eye(3))).error_bound is None


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        (rd.L1Ball(np.eye(2)), {}, "KernelBall, L2Ball and Finite"),
        (rd.L2Ball(np.eye(2)), {"sigma": 0}, "sigma must be above 0"),
        (rd.L2Ball(np.eye(2)), {"delta": 0.95}, "use 0.05"),
        (rd.L2Ball(1e-200 * np.eye(2)), {}, "Change the units"),
        (rd.Finite(np.zeros((1, 20_000))), {}, "limited to 19,531 functions"),
    ],
)
def test_refusals(family, options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.critical_radius(family, **options)
