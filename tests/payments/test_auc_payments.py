"""Each payment of the AUC bound, on classes so far apart that its limits have a closed form."""

import math

import numpy as np
import pytest
from scipy import stats

import rademacher as rd
from rademacher.inference.metrics.auc import layout_for

LABEL = (np.arange(200) < 100) * 1.0


def select(**options):
    columns = {"y": LABEL, "right": LABEL, "wrong": -LABEL, "same": LABEL}
    return rd.select(columns, label="y", metric="auc", rows="examples", **options)


def test_one_model_pays_for_the_quorum():
    bound = rd.select({"y": LABEL, "a": LABEL}, label="y", metric="auc").best.bound
    assert bound == pytest.approx(0.95988, abs=1e-5)
    exact = (0.05 / 3) ** (1 / 100)
    assert exact - 5e-7 <= bound <= exact


def test_the_pick_and_the_sides_are_paid_for():
    result = select()
    assert result.best.bound == pytest.approx((0.05 / 3 / 3) ** (1 / 100), abs=1e-5)
    floor = (0.05 / 6 / 3) ** (1 / 100)
    assert result.candidates[0].low == pytest.approx(floor, abs=1e-5)
    assert result.candidates[-1].high == pytest.approx(1 - floor, abs=1e-5)


def test_gains_pay_for_candidates_sides_and_their_own_quorum():
    gains = {each.name: each for each in select(baseline="same").gains}
    unseen = stats.beta.isf(0.05 / 4 * 6 / 90, 1, 100)
    assert (gains["right"].low, gains["right"].high) == pytest.approx((-unseen, unseen), abs=1e-5)
    assert gains["wrong"].high == pytest.approx(2 * unseen - 1, abs=1e-5)


def test_block_counts():
    assert layout_for(100, 100, paired=False) == (100, 30)
    assert layout_for(1500, 1500, paired=False) == (500, 30)
    assert layout_for(1500, 1500, paired=True) == (750, 6)


@pytest.mark.parametrize(
    ("positives", "p_value"),
    [
        (np.arange(10), 2 / math.factorial(10)),
        # Ten of the 190 pairs fall, so Kendall's score is 170, and its variance 950.
        (np.r_[10, :10, 11:20], 2 * math.exp(-(170**2) / (2 * 950))),
    ],
    ids=["sorted", "drifting"],
)
def test_the_order_check_pays_for_six_tests_of_each_candidate(positives, p_value):
    scores = np.r_[positives, np.full(20, 4.5)]
    label = 1 * (np.arange(len(scores)) < len(positives))
    most = math.floor(1e-4 / 6 / p_value)
    for count in most, most + 1:
        table = {f"m{k}": scores + k for k in range(count)}
        result = rd.select(table, label=label, metric="auc", rows="examples")
        assert any("shuffled" in note for note in result.notes) == (count == most)
