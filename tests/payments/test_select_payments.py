"""Each statement of `select` pays for every candidate tried and every side claimed."""

import math

import numpy as np
import pytest
from payments.reference_limits import (
    betting_limits,
    binomial_limits,
    gaffke_limits,
    gaffke_tail,
    hoeffding_margin,
    spent,
)
from scipy import linalg, optimize, stats

import rademacher as rd

DELTA = 0.08
RIGHT_OR_WRONG = {"A": (60, 0, 140), "B": (80, 0, 120), "C": (110, 0, 90)}
PARTIAL_CREDIT = {"A": (40, 50, 110), "B": (70, 30, 100), "C": (90, 60, 50)}


def table_of(counts):
    return {name: np.repeat([0, 0.5, 1], each) for name, each in counts.items()}


def exact_limits(counts, level):
    if counts[1]:
        return gaffke_limits(counts, level)
    return binomial_limits(counts[2], sum(counts), level)


def hoeffding_limits(counts, level):
    mean, margin = np.average([0, 0.5, 1], weights=counts), hoeffding_margin(sum(counts), level)
    return mean - margin, mean + margin


LIMITS = {"exact": exact_limits, "betting": betting_limits, "hoeffding": hoeffding_limits}


@pytest.mark.parametrize("tried", [None, 11])
@pytest.mark.parametrize("counts", [RIGHT_OR_WRONG, PARTIAL_CREDIT], ids=["binary", "partial"])
@pytest.mark.parametrize("method", LIMITS)
def test_the_best_pays_for_one_side_of_each_and_intervals_for_two(method, counts, tried):
    result = rd.select(table_of(counts), method=method, tried=tried, delta=DELTA)
    limits, level = LIMITS[method], DELTA / (tried or 3)
    assert result.best.bound == pytest.approx(limits(counts["A"], level)[0], abs=1e-5)
    for each in result.candidates:
        assert (each.low, each.high) == pytest.approx(
            limits(counts[each.name], level / 2), abs=1e-5
        )
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA]] * 3


@pytest.mark.parametrize("method", LIMITS)
def test_a_loss_pays_the_same_on_its_own_side_and_range(method):
    table = {name: 2 + 5 * each for name, each in table_of(RIGHT_OR_WRONG).items()}
    result = rd.select(table, method=method, better="lower", bounds=(2, 7), delta=DELTA)
    high = LIMITS[method](RIGHT_OR_WRONG["C"], DELTA / 3)[1]
    assert result.best.bound == pytest.approx(2 + 5 * high, abs=5e-5)


def test_compared_methods_pay_as_they_do_alone():
    result = rd.select(table_of(RIGHT_OR_WRONG), compare=True, tried=11, delta=DELTA)
    known = {name: limits(RIGHT_OR_WRONG["A"], DELTA / 11)[0] for name, limits in LIMITS.items()}
    assert {each.method: each.bound for each in result.comparison} == pytest.approx(known, abs=1e-5)


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize("span", [1, 5])
def test_rademacher_pays_for_the_complexity_the_draws_and_the_sides(span, in_parts):
    n, draws = 600, 1024
    values = span * (np.random.default_rng(0).random((n, 3)) < [0.4, 0.5, 0.6]).astype(float)
    table = pytest.importorskip("dask.array").from_array(values, (200, 3)) if in_parts else values
    result = rd.select(table, method="rademacher", bounds=(0, span), delta=DELTA, rng=0)

    drawn = rd.monte_carlo(rd.Finite(values), draws=draws, rng=result.seed).mean
    # Values other than 0 and 1 are rounded to 2**-14 of the widest half-range.
    rounding = 0 if span == 1 else span / 2**16
    complexity = drawn + rounding * math.sqrt(2 * math.log(3) / n)
    inflation = 1 + 2 * np.mean(((np.ptp(values, axis=1) / 2 + rounding) / span) ** 2) / draws
    one, two = (
        2 * complexity + 2 * span * hoeffding_margin(n, DELTA / sides) * inflation
        for sides in (1, 2)
    )
    assert result.best.estimate - result.best.bound == pytest.approx(one, rel=1e-9)
    for each in result.candidates:
        assert (each.estimate - each.low, each.high - each.estimate) == pytest.approx(
            (two, two), rel=1e-9
        )
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA], [DELTA / 2] * 2, [DELTA]]


@pytest.mark.parametrize(
    ("table", "independent"),
    [(np.tile(linalg.hadamard(64)[:, 1:5] > 0, 10), 4), (np.ones((64, 12), dtype=bool), 12)],
    ids=["copies of orthogonal columns", "constant columns"],
)
def test_calibrated_pays_for_the_independent_candidates(table, independent):
    result = rd.select(table, method="calibrated", delta=0.3, rng=0)
    floors = [result.best.bound, result.candidates[0].low]
    levels = stats.binom.sf(table[:, 0].sum() - 1, 64, floors)
    sidak = 1 - 0.7 ** (1 / independent)
    # Three standard errors of a tail that is simulated from 999 draws.
    assert levels == pytest.approx([sidak, sidak / 2], rel=0.17)


def paired(wins, defeats, tie=1.0):
    """A's record against B, with 60 ties."""
    rows = np.repeat([[1, 0], [0, 1], [tie, tie]], [wins, defeats, 60], axis=0)
    return {"A": rows[:, 0], "B": rows[:, 1]}


def assert_dropped_from(delta, table, **options):
    assert "B" in rd.select(table, delta=0.99 * delta, **options).contenders
    assert "B" not in rd.select(table, delta=1.01 * delta, **options).contenders


@pytest.mark.parametrize("tried", [2, 6])
def test_a_contender_pays_for_a_sign_test_against_each_rival(tried):
    p_value = stats.binom.sf(29, 42, 0.5)
    assert_dropped_from((tried - 1) * p_value, paired(30, 12), tried=tried)


def test_a_contender_with_partial_credit_pays_for_each_rival():
    assert_dropped_from(5 * gaffke_tail((30, 60, 12), 0.5), paired(30, 12, tie=0.5), tried=6)


def test_a_contender_by_betting_pays_for_each_rival():
    level = optimize.brentq(lambda level: betting_limits((36, 60, 10), level)[1] - 0.5, 1e-6, 0.1)
    assert_dropped_from(5 * level, paired(36, 10), tried=6, method="betting")


def test_the_leader_pays_too_when_another_rival_is_stronger():
    rows = np.repeat(
        [[1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 1, 1], [0.5] * 3], [24, 6, 7, 5, 60], axis=0
    )
    table = dict(zip("ABC", rows.T, strict=True))
    by_leader, by_rival = gaffke_tail((30, 60, 12), 0.5), gaffke_tail((24, 71, 7), 0.5)
    assert by_rival < by_leader < 19 * by_rival
    assert_dropped_from(19 * by_rival, table, tried=20)


@pytest.mark.parametrize("tried", [2, 6])
@pytest.mark.parametrize("method", ["exact", "betting"])
def test_gains_pay_for_both_sides_of_each_rival(method, tried):
    table = {name: 5 * each for name, each in paired(30, 12).items()}
    result = rd.select(table, baseline="B", method=method, tried=tried, bounds=(0, 5), delta=DELTA)
    low, high = LIMITS[method]((12, 60, 30), DELTA / (2 * (tried - 1)))
    (gain,) = result.gains
    assert (gain.low, gain.high) == pytest.approx((10 * low - 5, 10 * high - 5), abs=1e-4)
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA]] * 4


def test_scores_between_grid_points_are_rounded_outward():
    (only,) = rd.select({"A": np.full(200, 0.3)}, delta=DELTA).candidates
    # On a constant sample, Gaffke's limit moves this share of the way to the end of the range.
    unseen = 1 - (DELTA / 2) ** (1 / 200)
    assert 0 <= 0.3 * (1 - unseen) - only.low < 2**-12
    assert 0 <= only.high - (0.3 + 0.7 * unseen) < 2**-12
