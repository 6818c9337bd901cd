"""Limits take delta / 2K, and the alarm takes delta / K over its horizon."""

import math

import numpy as np
import pytest
from scipy import special

import rademacher as rd

NINETY = 1.0 * (np.arange(100) % 10 > 0)


@pytest.mark.parametrize("columns", [1, 3])
def test_the_limits_pay_for_each_column_and_both_sides(columns):
    x = np.tile(NINETY[:, None], columns)
    delta = 0.05 * 2 * columns
    assert rd.watch(x, delta=delta).candidates[0].low == pytest.approx(0.782192, abs=1e-6)
    assert rd.watch(1 - x, delta=delta).candidates[0].high == pytest.approx(0.217808, abs=1e-6)


def test_a_gap_is_the_worst_score_for_one_limit_and_the_best_for_the_other():
    low = rd.watch(np.where(NINETY, 1.0, np.nan), missing="worst", delta=0.1).candidates[0].low
    high = rd.watch(np.where(NINETY, 0.0, np.nan), missing="worst", delta=0.1).candidates[0].high
    assert (low, high) == pytest.approx((0.782192, 0.217808), abs=1e-6)


@pytest.mark.parametrize("n", [100, 100_000])
def test_the_evidence_at_a_limit_clears_the_rounding_of_the_total_and_its_own(n):
    low = rd.watch(np.resize(NINETY, n), delta=0.1).candidates[0].low
    rates, total = 2.0 ** np.arange(-8, 2), 0.9 * n - n * n * 2.0**-52
    evidence = special.logsumexp(rates * total - n * np.log1p(low * np.expm1(rates)), b=0.1)
    assert 9e-10 < evidence - math.log(20) < 1e-8


@pytest.mark.parametrize(("spare", "row"), [(1e-7, None), (1e-5, 1)])
def test_an_alarm_must_clear_the_rounding_of_its_wealth(spare, row):
    wealth = np.mean([1 + 9 / 2**j for j in range(1, 7)])
    assert rd.watch([0.0], floor=0.9, horizon=1, delta=(1 + spare) / wealth).row == row


def test_an_alarm_sees_no_row_past_its_horizon():
    with pytest.raises(rd.InputError, match=r"Row 101 .* is past the horizon"):
        rd.watch(np.r_[np.ones(100), np.zeros(50)], floor=0.9, horizon=100)


def plain_alarm(x, floor, horizon, level):
    wealth = [0.0] * 6
    for t, score in enumerate(x, 1):
        gain = (floor - score) / (1 - floor)
        wealth = [(own + 1 / horizon) * (1 + gain / 2**j) for j, own in enumerate(wealth, 1)]
        if sum(wealth) / 6 + (horizon - t) / horizon >= 1 / level:
            return t
    return len(x) + 1


@pytest.mark.parametrize(("columns", "horizon"), [(1, 3000), (1, 10**6), (4, 10**5)])
def test_the_alarm_pays_for_each_column_and_the_horizon(columns, horizon):
    x = np.random.default_rng(columns).beta(8.8, 1.2, (3000, columns))
    rows = [plain_alarm(each, 0.9, horizon, 0.05 / columns) for each in x.T]
    result = rd.watch(x, floor=0.9, horizon=horizon)
    assert (result.row, result.culprit) == (min(rows), str(np.argmin(rows)))
