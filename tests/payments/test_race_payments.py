"""What a race pays, against reference values and closed forms. Rows are left in order."""

import math

import numpy as np
import pytest
from plain_race import unshuffled

import rademacher as rd
from rademacher.inequalities.sequential import Bets, log_wealth
from rademacher.tasks.racing.referees import Track

ROW = np.arange(1000)
TABLE = [ROW % 10 < 8, ROW % 10 < 7, ROW % 2 == 0]


@pytest.mark.parametrize(
    ("n", "is_benchmark", "margin", "wealth"),
    [(4, False, 0.0, 0.7586875), (10, True, 0.1, 1.0100429)],
)
def test_the_wealth_of_four_rows(n, is_benchmark, margin, wealth):
    track = Track(2, Bets(n, is_benchmark))
    track.extend(np.arange(2), np.array([[1.0, 0, 0, 1], [0, 0, 1, 0]]))
    factors = track.pair_factors(0, np.array([1]), margin, 0, 4)
    assert math.exp(log_wealth(factors).item()) == pytest.approx(wealth, abs=1e-7)


@pytest.mark.parametrize(
    ("scope", "rows", "floor"),
    [("population", [80, 80, 60], 0.638393), ("benchmark", [70, 70, 50], 0.631533)],
)
def test_the_rows_and_floor_of_three_columns(scope, rows, floor):
    progress = unshuffled(TABLE, epsilon=0, scope=scope)
    assert (progress.referee.leader, progress.referee.finished) == (0, True)
    assert progress.used.tolist() == rows
    assert progress.track.floor(0, math.log(3 / 0.05)) == pytest.approx(floor, abs=1e-6)


def test_the_regret_at_a_budget():
    progress = unshuffled(TABLE, 100, epsilon=0)
    assert (progress.used.tolist(), progress.referee.finished) == ([30, 30, 30], False)
    assert progress.referee.regret() == pytest.approx(0.119085, abs=1e-6)


@pytest.mark.parametrize(("scope", "row"), [("population", 449), ("benchmark", 372)])
def test_the_row_at_which_identical_runs_pass(scope, row):
    progress = unshuffled([TABLE[0]] * 2, margin=0.01, scope=scope)
    assert (progress.referee.verdict, progress.used.tolist()) == ("pass", [row, row])


def wealth(ratio, rows):
    """Two bettors' mean wealth, if every row returns this ratio."""
    return sum((1 - stake + stake * ratio) ** rows for stake in (0.9, 0.45)) / 2


@pytest.mark.parametrize("count", [2, 7])
def test_the_chase_and_the_pairs_share_the_stake_and_the_floor_pays_for_all(count):
    result = rd.race(np.ones((40, count)), epsilon=0, rng=0)
    ratio = 1 / (1 - result.regret)
    evidence = wealth(ratio, 30) / 2 + wealth(ratio, 40) / (2 * (count - 1))
    assert 20 <= evidence == pytest.approx(20)
    assert 20 * count <= wealth(1 / result.best.bound, 40) == pytest.approx(20 * count)


def test_each_limit_of_the_gate_takes_delta():
    gain = rd.race(np.ones((40, 2)), margin=0, old="0", new="1", rng=0).gain
    assert gain.low == -gain.high
    assert 20 <= wealth(1 / (1 - gain.high), 40) == pytest.approx(20)
