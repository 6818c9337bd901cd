"""A pick within a cost takes every limit at delta / K, on one side."""

import numpy as np
import pytest
from payments.reference_limits import binomial_limits, spent

import rademacher as rd

DELTA, N = 0.08, 200


def ones(**counts):
    return {name: 1.0 * (np.arange(N) < count) for name, count in counts.items()}


@pytest.mark.parametrize("tried", [None, 11])
def test_the_bound_and_the_ceilings_pay_for_each_candidate_once(tried):
    paid = {"A": 150, "B": 40, "C": 20}
    costs = {name: 3 * each for name, each in ones(**paid).items()}
    result = rd.select(
        ones(A=180, B=140, C=90), cost=costs, afford=1, largest=3, tried=tried, delta=DELTA
    )
    level = DELTA / (tried or 3)
    assert result.best.name == "B"
    assert result.best.bound == pytest.approx(binomial_limits(140, N, level)[0], abs=1e-6)
    for each in result.candidates:
        high = 3 * binomial_limits(paid[each.name], N, level)[1]
        assert each.cost_high == pytest.approx(high, abs=1e-6)
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA]] * 4


@pytest.mark.parametrize(("step", "kept"), [(1e-5, ("A", "B")), (-1e-5, ())])
def test_a_contender_is_ruled_out_by_its_floor_on_cost(step, kept):
    afford = binomial_limits(100, N, DELTA / 2)[0] + step
    table = ones(A=100, B=100)
    assert rd.select(table, cost=table, afford=afford, largest=1, delta=DELTA).contenders == kept


@pytest.mark.parametrize(("tried", "kept"), [(10, ("A",)), (11, ("A", "B"))])
def test_a_contender_is_ruled_out_by_a_paired_test_at_delta_over_k(tried, kept):
    # With 7 wins and no losses the p-value is 2^-7, between delta / 11 and delta / 10.
    result = rd.select(
        ones(A=107, B=100), cost=ones(A=0, B=0), afford=0.5, largest=1, tried=tried, delta=DELTA
    )
    assert result.contenders == kept


@pytest.mark.parametrize(("step", "is_met"), [(-1e-5, True), (1e-5, False)])
def test_a_requirement_is_judged_by_the_picks_bound(step, is_met):
    require = binomial_limits(140, N, DELTA / 2)[0] + step
    terms = {"afford": 0.5, "largest": 1, "require": require, "delta": DELTA}
    result = rd.select(ones(A=180, B=140), cost=ones(A=150, B=40), **terms)
    assert (result.exit_status == 0) == is_met
