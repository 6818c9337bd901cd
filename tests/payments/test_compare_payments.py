"""Each limit of a gate takes the whole of delta, on the whole range of a difference."""

import math
from fractions import Fraction

import numpy as np
import pytest
from payments.reference_limits import gaffke_limits, spent
from scipy import stats

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.inference.metrics.ratio import Relative

DELTA = 0.08


def table(losses, ties, wins):
    return np.repeat([[1.0, 0.0], [1.0, 1.0], [0.0, 1.0]], [losses, ties, wins], axis=0)


def test_reference_limits():
    gain = rd.compare(*table(40, 915, 45).T, margin=0.01).gain
    assert (gain.low, gain.high) == pytest.approx((-0.01120, 0.02124), abs=1e-5)


@pytest.mark.parametrize(("better", "counts"), [("higher", (8, 40, 12)), ("lower", (12, 40, 8))])
def test_each_limit_is_gaffkes_at_delta_on_twice_the_range(better, counts):
    scores = 2 + 5 * table(8, 40, 12)
    result = rd.compare(*scores.T, margin=0.1, bounds=(2, 7), better=better, delta=DELTA)
    expected = [10 * limit - 5 for limit in gaffke_limits(counts, DELTA)]
    assert [result.gain.low, result.gain.high] == pytest.approx(expected, abs=1e-4)
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA], [DELTA]]


def test_identical_runs_pay_for_an_unseen_difference():
    gain = rd.compare(*table(0, 50, 0).T, margin=0.01, delta=DELTA).gain
    assert (-gain.low, gain.high) == pytest.approx([1 - DELTA ** (1 / 50)] * 2, abs=1e-5)


def test_a_plan_pays_for_one_side_the_power_and_an_unseen_difference():
    plan = rd.sample_size(table(8, 80, 12), margin=0.03, power=0.9, delta=DELTA)
    spread = (stats.norm.isf(DELTA) + stats.norm.ppf(0.9)) * math.sqrt(0.2)
    unseen = 2 * math.log(DELTA) / math.log(0.05)
    assert plan.n == math.ceil(np.roots([0.03, -spread, -unseen]).max() ** 2)
    assert spent(*plan.ledger) == [DELTA]


def test_wins_pay_what_zeros_and_ones_do():
    result = rd.compare(*(1e4 * table(8, 40, 12)).T, margin=0.1, wins=True, delta=DELTA)
    expected = [2 * limit - 1 for limit in gaffke_limits((8, 40, 12), DELTA)]
    assert [result.gain.low, result.gain.high] == pytest.approx(expected, abs=1e-5)
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA], [DELTA]]


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_relative_limit_pays_for_an_unseen_row_at_a_corner(better):
    terms = {"relative": True, "bounds": (0, 5), "better": better, "delta": DELTA}
    result = rd.compare(*(5 * table(0, 50, 0)).T, margin=0.1, **terms)
    # An unseen row of weight w has one run at 0 and the other at 5.
    kept = DELTA ** (1 / 50)
    fall, rise = 1 - kept, 1 / kept - 1
    expected = [-fall, rise] if better == "higher" else [-rise, fall]
    assert [result.gain.low, result.gain.high] == pytest.approx(expected, abs=1e-5)
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA], [DELTA]]


def test_a_relative_limit_is_rounded_outwards_from_the_ratios():
    for wins in range(1, 9):
        old, new = table(80, 5, wins).T
        low = rd.compare(old, new, margin=0.1, relative=True).gain.low
        metric = Relative(rd.Scores(np.column_stack([old, new])), baseline=0)
        ratio = metric.limits(np.array([1]), ("low",), Budget(0.05), "a miss").value.item()
        assert 0 <= Fraction(ratio) - 1 - Fraction(low) < 1e-15
