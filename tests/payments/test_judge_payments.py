"""Judged scores pay for candidates and sides, and for not knowing the judge's own mean."""

import numpy as np
import pytest

import rademacher as rd
from rademacher.inequalities.strata import StratumSample, stratified_lower

CELLS = [189, 21, 9, 81]
HUMAN, JUDGE = np.repeat([1.0, 1, 0, 0], CELLS), np.repeat([1.0, 0, 1, 0], CELLS)
ORDER = np.random.default_rng(0).permutation(10_000)
TABLE = {
    "human": np.append(HUMAN, np.full(9700, np.nan))[ORDER],
    "judge": np.append(JUDGE, np.arange(9700) < 6402)[ORDER],
}
STRATA = [
    StratumSample(np.array([0.35, 1, -0.65, 0]), np.array(CELLS), -0.65, 1, 1),
    StratumSample(np.array([1.0, 0]), np.array([6402, 3298]), 0, 1, 0.65),
]


def select(**options):
    return rd.select(TABLE, score="human", proxy="judge", **options)


def test_the_reference_value():
    assert select().best.bound == pytest.approx(0.6671, abs=1e-4)


def test_limits_pay_for_candidates_and_sides():
    result = select(tried=5)
    (only,) = result.candidates
    assert result.best.bound == pytest.approx(stratified_lower(STRATA, level=0.01))
    assert only.low == pytest.approx(stratified_lower(STRATA, level=0.005))
    assert -only.high == pytest.approx(stratified_lower([s.negated() for s in STRATA], level=0.005))


def test_the_bias_pays_for_candidates_and_sides():
    bias = select(tried=5).proxy_bias
    (gain,) = rd.select({"judge": JUDGE, "human": HUMAN}, baseline="human", delta=0.01).gains
    assert (bias.estimate, bias.low, bias.high) == pytest.approx((-0.04, gain.low, gain.high))


def test_gains_pay_for_rivals_and_sides():
    rival = np.where(np.isnan(TABLE["human"]), np.nan, 0.0)
    table = {
        "id": np.tile(np.arange(10_000), 2),
        "model": np.repeat(["a", "b"], 10_000),
        "human": np.append(TABLE["human"], rival),
        "judge": np.append(TABLE["judge"], np.zeros(10_000)),
    }
    columns = {"candidate": "model", "score": "human", "proxy": "judge"}
    (gain,) = rd.select(table, baseline="b", tried=3, **columns).gains
    strata = [
        StratumSample(np.array([0.6, 1, -0.4, 0]), np.array(CELLS), -1.4, 1.4, 1),
        StratumSample(np.array([1.0, 0]), np.array([6402, 3298]), -1, 1, 0.4),
    ]
    assert gain.low == pytest.approx(stratified_lower(strata, level=0.0125, paired=True))
