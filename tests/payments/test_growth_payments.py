"""What the growth bounds pay, and what a supplied population complexity does."""

import math

import numpy as np
import pytest
from scipy.special import comb

import rademacher as rd

N, M = 50, 800
Z = np.random.default_rng(0).random(N)


def gap(delta, patterns):
    """The largest gap over k, from a whole table of the hypergeometric law."""
    k, total = np.arange(N + 1)[:, None], np.arange(N + M + 1)
    tails = (comb(total, k) * comb(N + M - total, N - k) / comb(N + M, N)).cumsum(axis=0)
    ghosts = np.minimum((tails > delta / (2 * patterns)).sum(axis=1) - k[:, 0], M)
    return (ghosts / M - k[:, 0] / N).max()


def spent(ledger):
    return [spend.delta for spend in ledger.spends]


def test_risk_pays_for_twice_the_patterns_on_sample_and_ghost():
    result = rd.risk_bound(rd.Thresholds(Z), loss="zero-one")
    assert result.method == "growth"
    assert result.deviation == pytest.approx(gap(0.05, N + M + 1))
    assert result.ledger[0].spends[0].nats == pytest.approx(math.log(2 * (N + M + 1)))
    excess = gap(0.025, N + M + 1) + math.sqrt(math.log(40) / (2 * N))
    assert result.excess_risk == pytest.approx(excess)
    assert [spent(ledger) for ledger in result.ledger] == [[0.05], [0.025] * 2]


def test_a_rules_limit_is_the_reference_value_whatever_the_ties():
    for z in (np.arange(100), np.zeros(100)):
        result = rd.risk_bound(rd.Thresholds(z), loss="zero-one", errors=10)
        assert result.bound == pytest.approx(451 / 1600)


@pytest.mark.parametrize("sides", [1, 2])
def test_certify_pays_for_each_side_and_the_range(sides):
    table = rd.Finite(np.where(Z[:, None] < np.linspace(0, 1, 30), 2, 7), bounds=(2, 7))
    result = rd.certify(table, method="growth", sides=sides)
    assert result.deviation == pytest.approx(5 * gap(0.05 / sides, 30))
    assert spent(*result.ledger) == [0.05 / sides] * sides


def test_the_better_of_two_pays_half_for_each():
    intervals = rd.Intervals(np.arange(1000))
    result = rd.risk_bound(intervals, loss="zero-one")
    alone = rd.risk_bound(intervals, loss="zero-one", method="growth", delta=0.025)
    assert (result.method, result.deviation) == ("growth or contraction", alone.deviation)
    assert spent(result.ledger[0]) == pytest.approx([0.025] + [0.025 / 3] * 3)


def test_a_plan_inverts_the_two_sided_bound():
    epsilon = gap(0.025, N + M + 1) + 1e-12
    plan = rd.sample_size(epsilon=epsilon, function_class="thresholds", method="growth")
    assert plan.n == N
    assert plan.ledger[0].spends[0].nats == pytest.approx(math.log(2 * (N + M + 1)))


def test_a_plan_for_signs_pays_for_a_range_of_two():
    epsilon = 2 * gap(0.025, 2 + 6 * (N + M - 1)) + 1e-12
    plan = rd.sample_size(epsilon=epsilon, function_class="stumps", dimension=3, method="growth")
    assert plan.n == N


def test_contraction_beside_growth_pays_for_the_largest_variance():
    # Errors may be fair coins, however small the class, so the tail is McDiarmid's.
    n, nats = 5000, math.log(4 / 0.025)
    result = rd.risk_bound(rd.Intervals(np.zeros(n)), loss="zero-one", rng=0)
    assert result.method == "growth or contraction"
    drawn, term = result.complexity + math.sqrt(nats / (2 * n * 1024)), nats / (2 * n)
    population = drawn + term + math.sqrt(term**2 + 2 * term * drawn)
    assert result.deviation == pytest.approx(2 * population + math.sqrt(term))


@pytest.mark.parametrize("keyword", ["complexity", "population_complexity"])
@pytest.mark.parametrize(("its_delta", "share"), [(0.01, 0.01), (0.05, 0.025), (0.3, 0.025)])
@pytest.mark.parametrize("simulated", [False, True])
def test_a_population_complexity_is_paid_for(keyword, its_delta, share, simulated):
    def population(delta):
        if simulated:
            fresh = lambda rng: rd.Thresholds(rng.random(N))  # noqa: E731
            return rd.population_complexity(fresh, samples=3, delta=delta, rng=0)
        return rd.population_complexity(rd.Thresholds(Z), delta=delta)

    result = rd.certify(rd.Thresholds(Z), **{keyword: population(its_delta)})
    tail = math.sqrt(math.log(2 / (0.05 - share)) / (2 * N))
    assert result.deviation == pytest.approx(2 * population(share).high + tail)
    assert sum(spent(*result.ledger)) == pytest.approx(0.05)
