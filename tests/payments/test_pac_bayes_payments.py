"""`rd.pac_bayes` pays for the divergence, the moment and delta."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, stats
from simulation import covers

import rademacher as rd


def test_the_bound_solves_the_inequality():
    def slack(p):
        return 1000 * stats.entropy([0.1, 0.9], [p, 1 - p]) - 5 - math.log(2 * 1000**0.5 / 0.05)

    assert rd.pac_bayes(0.1, 5, 1000).bound == pytest.approx(optimize.brentq(slack, 0.1, 0.9))
    exact = 1 - (0.01 / 20 / math.e**3) ** (1 / 100)
    assert exact <= rd.pac_bayes(0, 3, 100, delta=0.01).bound < exact + 1e-9
    assert rd.pac_bayes(1, 0, 100).bound == 1


@pytest.mark.parametrize("n", range(1, 12))
def test_the_moment_is_at_most_twice_the_root_of_n(n):
    shares = [Fraction(k, n) for k in range(n + 1)]
    moment = sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k, p in enumerate(shares))
    assert moment**2 <= 4 * n


def test_it_covers_the_best_of_many_coins_and_fails_without_the_divergence():
    count, n, trials = 100_000, 50, 60
    rng = np.random.default_rng(0)
    losses = [rng.binomial(n, 0.5, count).min() / n for _ in range(trials)]

    def misses(kl):
        return sum(rd.pac_bayes(loss, kl, n).bound < 0.5 for loss in losses)

    assert covers(misses(math.log(count)), trials)
    assert not covers(misses(0), trials)


@pytest.mark.parametrize(
    "given", [(1.2, 1, 10), (-0.1, 1, 10), (math.nan, 1, 10), (0.1, -1, 10), (0.1, 1, 0)]
)
def test_bad_input_is_refused(given):
    with pytest.raises(rd.InputError):
        rd.pac_bayes(*given)


def test_the_result_prints_and_saves(tmp_path):
    result = rd.pac_bayes(0.1, 5, 1000)
    assert "true loss at most 0.15" in str(result)
    for name in ("a.json", "a.html"):
        rd.save(result, tmp_path / name)
        assert "0.15" in (tmp_path / name).read_text("utf-8")
