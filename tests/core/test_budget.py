"""A budget divides without creating chance, and its ledger governs the arithmetic."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.tasks.thresholds import rules

RNG = np.random.default_rng(0)
COINS = (RNG.random((400, 3)) < 0.7).astype(float)
X = RNG.random(400)
GAPS = {"old": np.where(X < 0.1, np.nan, COINS[:, 0]), "new": COINS[:, 1]}


@given(st.floats(1e-300, 0.5), st.integers(1, 10**15))
def test_levels_never_add_up_to_more_than_delta(delta, count):
    level = Budget(delta).each(count, "statements").spend("event", "inequality").level
    assert 0 < Fraction(level) * count <= Fraction(delta)


@given(st.floats(1e-300, 0.5), st.lists(st.floats(0.01, 100), min_size=1, max_size=9))
def test_parts_are_in_proportion_and_never_add_up_to_more_than_delta(delta, weights):
    parts = [part.delta for part in Budget(delta).split(*weights)]
    assert sum(map(Fraction, parts)) <= Fraction(delta)
    assert np.divide(parts, delta) == pytest.approx(np.divide(weights, sum(weights)))


def test_a_long_code_is_paid_for_in_logarithms():
    spend = Budget(0.05).each(10, "models").paying(1800, "the code").spend("event", "inequality")
    assert spend.total_nats == pytest.approx(1800 + math.log(200))
    assert spend.unions == ("models", "the code")


def test_a_ledger_cannot_be_overdrawn():
    half = Budget(0.025).spend("event", "inequality")
    assert Budget(0.05).ledger("claim", half, half).spends == (half, half)
    with pytest.raises(ValueError, match="more than delta"):
        Budget(math.nextafter(0.05, 0)).ledger("claim", half, half)


@pytest.mark.parametrize(
    "change",
    [{"level": math.nan}, {"level": -0.1}, {"nats": -1.0}, {"nats": math.nan}, {"count": 2}],
)
def test_an_impossible_spend_cannot_be_built(change):
    with pytest.raises(ValueError, match="Spend"):
        replace(Budget(0.05).spend("event", "inequality"), **change)


def test_one_approximate_spend_makes_the_statement_approximate():
    proved, other = Budget(0.05).split(1, 1)
    spends = proved.spend("a", "b"), other.simulated(0.01, "a bootstrap").spend("c", "d")
    assert Budget(0.05).ledger("claim", spends[0]).guarantee == "proved"
    assert Budget(0.05).ledger("claim", *spends).guarantee == "approximate"


def test_the_ledger_shows_the_candidates_tried():
    spend = rd.select(COINS, tried=1000).to_dict()["ledger"][0]["spends"][0]
    assert (spend["count"], spend["nats"]) == (1000, 0)
    assert spend["level"] == pytest.approx(5e-5)


def coins():
    return rd.Finite(COINS, bounds=(0, 1))


SPLITS = {
    "sharp": lambda: rd.certify(coins(), rng=0),
    "textbook": lambda: rd.certify(coins(), method="textbook", rng=0),
    "variance": lambda: rd.certify(coins(), method="variance", rng=0),
    "population": lambda: rd.certify(coins(), population_complexity=0.1),
    "one sample": lambda: rd.population_complexity(coins(), rng=0),
    "simulation": lambda: rd.population_complexity(lambda _: coins(), samples=2, rng=0),
    "excess risk": lambda: rd.risk_bound(rd.Thresholds(X), loss="zero-one"),
    "rademacher intervals": lambda: rd.select(COINS, method="rademacher", rng=0),
    "gains with gaps": lambda: rd.select(GAPS, baseline="old", missing="worst"),
    "groups": lambda: rd.quantiles(X, 0.5, by=COINS[:, 0]),
    "walks": lambda: rd.threshold(X, COINS[:, 0], precision=0.61),
    "slices": lambda: rd.slices(COINS[:, 0], {"x": X}),
    "arena": lambda: rd.arena({"model_a": ["x"], "model_b": ["y"], "winner": ["x"]}),
    "plan": lambda: rd.sample_size(epsilon=0.2, function_class="thresholds"),
}


@pytest.mark.parametrize("place", SPLITS)
def test_taking_all_of_delta_where_a_part_is_due_raises(place, monkeypatch):
    monkeypatch.setattr(Budget, "split", lambda self, *weights: (self,) * len(weights))
    monkeypatch.setattr(rules, "plan_walks", rules.plan_walks.__wrapped__)
    with pytest.raises(ValueError, match="more than delta"):
        SPLITS[place]()
