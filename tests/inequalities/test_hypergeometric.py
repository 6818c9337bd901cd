"""The hypergeometric limit, against exact fractions and reference values."""

import math
from fractions import Fraction

import numpy as np
import pytest
from growth_limit import error_limit
from scipy import stats

from rademacher.inequalities.hypergeometric import largest_gap, limit_at


def thresholds(m):
    return math.log(m + 1)


def ten_dimensions(m):
    return math.log(sum(math.comb(m, i) for i in range(11)))


def by_fractions(k, n, chance):
    m = 16 * n
    for ghost in range(m):
        total = k + ghost
        ways = sum(math.comb(total, j) * math.comb(n + m - total, n - j) for j in range(k + 1))
        if Fraction(ways, math.comb(n + m, n)) <= chance:
            return ghost / m
    return 1.0


@pytest.mark.parametrize(
    ("errors", "n", "count", "expected"),
    [
        (0, 20, thresholds, 63 / 160),
        (10, 100, thresholds, 451 / 1600),
        (100, 1000, ten_dimensions, 0.268125),
    ],
)
def test_reference_values(errors, n, count, expected):
    assert expected <= error_limit(errors, n, count, level=0.05) <= expected + 1e-15


@pytest.mark.parametrize("n", [1, 2, 7, 30])
@pytest.mark.parametrize("nats", [1.5, 9.0, 40.0])
def test_limits_and_their_largest_gap_equal_brute_force(n, nats):
    limits = np.array([by_fractions(k, n, math.exp(-nats)) for k in range(n + 1)])
    assert [limit_at(k, n, nats=nats) for k in range(n + 1)] == pytest.approx(limits, abs=1e-15)
    assert largest_gap(n, nats=nats) == pytest.approx(max(limits - np.arange(n + 1) / n))


def test_a_truncated_tail_is_still_the_least_total():
    k, n, nats = 6000, 20_000, 20.0
    total = k + round(limit_at(k, n, nats=nats) * 16 * n)
    at, before = (stats.hypergeom.cdf(k, 17 * n, each, n) for each in (total, total - 1))
    assert at <= math.exp(-nats) < before


@pytest.mark.parametrize(("n", "excess"), [(5001, 1.005), (10**7, 1.005), (10**8 + 1, 1.07)])
def test_the_largest_gap_covers_the_peak_closely_at_any_size(n, excess):
    errors = np.linspace(0.46 * n, 0.5 * n, 5).astype(int)
    peak = max(limit_at(k, n, nats=25.0) - k / n for k in errors)
    assert peak <= largest_gap(n, nats=25.0) <= excess * peak


def test_a_count_beyond_floating_point_does_not_underflow():
    limit = limit_at(0, 100_000, nats=10_000.0)
    assert stats.hypergeom.logpmf(0, 1_700_000, round(limit * 1_600_000), 100_000) == pytest.approx(
        -10_000, abs=0.1
    )
