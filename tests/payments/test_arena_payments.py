"""The margins of `arena`, against values worked out from the proof."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import rademacher as rd
from rademacher.inequalities.bounded_sums import unit_margin

PAIRS = list(itertools.combinations("xyz", 2))


def margin(v, level):
    return math.sqrt(v) * stats.norm.isf(level / 5.699065) / 2


def played(wins, n=100):
    """Each pair meets on questions 0 to n - 1, and its first model wins so many of them."""
    rows = [(a, b, a if q < won else b) for (a, b), won in wins.items() for q in range(n)]
    return dict(
        zip(("model_a", "model_b", "winner"), map(list, zip(*rows, strict=True)), strict=True)
    )


def half_widths(result):
    return {each.name: (each.high - each.low) / 2 for each in result.candidates}


def test_three_models_with_100_votes_a_pair_beat_hoeffding():
    hoeffding = math.sqrt(0.005 * math.log(6 / 0.05) / 2)
    assert hoeffding == pytest.approx(0.1094, abs=5e-5)
    for width in half_widths(rd.arena(played(dict.fromkeys(PAIRS, 50)))).values():
        assert width == pytest.approx(margin(0.005, 0.0375 / 6))
        assert width == pytest.approx(0.1083, abs=5e-5)
        assert width < hoeffding


def test_a_question_that_spans_both_of_a_models_pairs_doubles_its_variance():
    votes = played(dict.fromkeys(PAIRS, 50)) | {"q": list(range(100)) * 3}
    result = rd.arena(votes, group="q")
    assert (result.n, result.votes) == (100, 300)
    assert half_widths(result)["x"] == pytest.approx(margin(0.01, 0.0375 / 6))


def test_a_pair_that_never_met_costs_half_its_weight():
    widths = half_widths(rd.arena(played({("x", "y"): 50, ("y", "z"): 50})))
    assert widths["x"] == pytest.approx(0.25 + margin(0.0025, 0.0375 / 6))
    assert widths["y"] == pytest.approx(margin(0.005, 0.0375 / 6))


@pytest.mark.parametrize("z_loses", [False, True])
def test_a_lead_pays_for_the_shared_votes_and_the_undecided_pairs(z_loses):
    n = 10_000
    needed = margin(1.5 / n, 0.0125 / (4 if z_loses else 6))
    # x leads y by its share against y, less one half.
    least, against_z = math.ceil(n * (0.5 + needed)), n if z_loses else n // 2
    for wins in least - 1, least:
        votes = played({("x", "y"): wins, ("x", "z"): against_z, ("y", "z"): against_z}, n)
        assert ("y" in rd.arena(votes).contenders) == (wins < least)


def test_a_lead_pays_for_the_questions_that_two_models_share():
    # Every question spans all pairs, so the test of order is no sharper than the intervals.
    n = 1000
    least = math.ceil(n * (0.5 + 2 * margin(1 / n, 0.0375 / 6)))
    for wins in least - 1, least:
        votes = played({("x", "y"): wins, ("x", "z"): n // 2, ("y", "z"): n // 2}, n)
        result = rd.arena(votes | {"q": list(range(n)) * 3}, group="q")
        assert ("y" in result.contenders) == (wins < least)


def test_a_lead_pays_for_the_pairs_that_the_trailing_model_never_met():
    # If y always beat z, x would lead it by its share against y, less one half.
    n = 10_000
    least = math.ceil(n * (0.5 + margin(0.5 / n, 0.0375 / 6) + margin(0.25 / n, 0.0375 / 6)))
    for wins in least - 1, least:
        result = rd.arena(played({("x", "y"): wins, ("x", "z"): n}, n))
        assert ("y" in result.contenders) == (wins < least)


def test_an_interval_is_rounded_outwards():
    exact = stats.norm.isf(0.0375 / 4 / (120 * (math.e / 5) ** 5)) / 20
    assert 1e-12 < half_widths(rd.arena(played({("x", "y"): 50})))["x"] - exact < 1e-8


def test_a_lead_pays_for_pairs_that_never_met():
    # x leads y by 0.15, but would trail if it always lost to z.
    result = rd.arena(played({("x", "y"): 6000, ("y", "z"): 4000}, 10_000))
    assert "y" in result.contenders


@pytest.mark.parametrize("level", [0.4, 0.05, 1e-3, 1e-9])
def test_the_tail_bound_holds_for_coins_and_is_never_above_hoeffdings(level):
    t = unit_margin(-math.log(level))
    n, p = np.arange(1, 400)[:, None], np.linspace(0.05, 0.95, 19)
    assert level / 20 < stats.binom.sf(n * p + t * np.sqrt(n), n, p).max() <= level
    assert t <= math.sqrt(-math.log(level) / 2)


def test_at_a_loose_level_the_tail_bound_is_hoeffdings():
    assert unit_margin(1.0) == pytest.approx(math.sqrt(1 / 2))
