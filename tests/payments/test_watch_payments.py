"""Limits take delta / 2K, and the alarm takes delta / K over its horizon."""

import numpy as np
import pytest

import rademacher as rd

NINETY = 1.0 * (np.arange(100) % 10 > 0)


@pytest.mark.parametrize("columns", [1, 3])
def test_the_limits_pay_for_each_column_and_both_sides(columns):
    x = np.tile(NINETY[:, None], columns)
    delta = 0.05 * 2 * columns
    assert rd.watch(x, delta=delta).candidates[0].low == pytest.approx(0.782192, abs=1e-6)
    assert rd.watch(1 - x, delta=delta).candidates[0].high == pytest.approx(0.217808, abs=1e-6)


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
