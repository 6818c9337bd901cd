"""A judge on every row and people on a few: coverage, routes and refusals."""

import numpy as np
import pandas as pd
import pytest

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.core.measure import Measure
from rademacher.inference.metrics.judged import Judged, trust

FIRST, SECOND, BOTH = np.array([0]), np.array([1]), ("low", "high")


def judged(human, judge, **declared):
    measure, companions = Measure(proxy="judge"), {"human": human}
    return Judged(rd.Scores(judge, measure=measure, companions=companions, **declared))


def sample(rng, n=2000, labelled=(slice(200), slice(200)), rates=(0.7, 0.6)):
    truth = rng.random((n, 1)) < rates
    judge = (truth ^ (rng.random((n, 2)) < 0.1)).astype(float)
    human = np.full((n, 2), np.nan)
    for k, rows in enumerate(labelled):
        human[rows, k] = truth[rows, k]
    return human, judge


def long_table(human, judge):
    n = len(human)
    labels = {"id": np.repeat(np.arange(n), 2), "model": np.tile(["a", "b"], n)}
    return pd.DataFrame(labels | {"human": human.ravel(), "judge": judge.ravel()})


LONG = {"candidate": "model", "score": "human", "proxy": "judge"}


def test_a_lenient_judge_is_covered_where_the_normal_limit_is_not():
    rng, ours, normal = np.random.default_rng(0), 0, 0
    for _ in range(120):
        truth = rng.random(1000) < 0.95
        judge = (truth | (rng.random(1000) < 0.5)).astype(float)
        metric = judged(np.where(np.arange(1000) < 50, truth, np.nan)[:, None], judge[:, None])
        ours += metric.limits(FIRST, ("low",), Budget(0.05), "").value.item() > 0.95
        residuals = truth[:50] - judge[:50]
        error = np.sqrt(residuals.var() / 50 + judge[50:].var() / 950)
        normal += residuals.mean() + judge[50:].mean() - 1.645 * error > 0.95
    assert ours <= 6 < 20 < normal


@pytest.mark.parametrize(
    "labelled",
    [
        (slice(200), slice(200)),
        (slice(200), slice(200, 500)),
        (slice(300), slice(250, 450)),
        (slice(1000), slice(1000, None)),
        (slice(None), slice(160)),
    ],
)
def test_gains_are_centred_on_the_truth_whoever_was_labelled(labelled):
    rng, found = np.random.default_rng(1), []
    for _ in range(12):
        human, judge = sample(rng, labelled=labelled)
        judge[rng.random(2000) < 0.7, 1] = 1  # The judge flatters the worse one.
        found.append(judged(human, judge).gain_limits(FIRST, SECOND, BOTH, Budget(0.05), "").value)
    low, high = np.array(found)[..., 0].T
    assert ((low > 0.1) | (high < 0.1)).sum() <= 2
    assert np.mean((low + high) / 2) == pytest.approx(0.1, abs=0.03)
    assert np.mean(high - low) < 0.22


def test_with_every_row_labelled_it_is_the_plain_mean():
    human, judge = sample(np.random.default_rng(2), 300, (slice(None),) * 2)
    ours = rd.select(long_table(human, judge), baseline="b", **LONG)
    plain = rd.select({"a": human[:, 0], "b": human[:, 1]}, baseline="b")
    assert ours.best.bound == pytest.approx(plain.best.bound, abs=1e-5)
    assert ours.gains[0].low == pytest.approx(plain.gains[0].low, abs=1e-5)
    assert "People's scores alone" in ours.notes[-1]


def test_counts_alone_set_the_judges_weight():
    assert (trust(300, 9700), trust(300, 9700, paired=True), trust(300, 600)) == (13, 8, 9)
    assert trust(29, 9700) == trust(300, 299) == trust(40, 99) == trust(149, 9700, paired=True) == 0


def test_another_range_and_direction_mirror_the_limits():
    human, judge = sample(np.random.default_rng(3))
    unit = rd.select(long_table(human, judge), baseline="b", **LONG)
    table = long_table(5 - 4 * human, 5 - 4 * judge)
    turned = rd.select(table, baseline="b", bounds=(1, 5), better="lower", **LONG)
    assert turned.best.bound == pytest.approx(5 - 4 * unit.best.bound)
    assert turned.gains[0].low == pytest.approx(4 * unit.gains[0].low)
    assert turned.proxy_bias.low == pytest.approx(-4 * unit.proxy_bias.high)


def test_scores_off_the_grid_round_outward():
    human = np.where(np.arange(200_000) < 100_000, 0.3, np.nan)[:, None]
    low, high = judged(human, np.full_like(human, 0.7)).limits(FIRST, BOTH, Budget(0.4), "").value
    assert 0.299 < low.item() < 0.3 < high.item() < 0.301


def test_a_candidate_without_labels_is_named():
    human, judge = sample(np.random.default_rng(5), labelled=(slice(200), slice(0)))
    with pytest.raises(rd.InputError, match=r"no row of 'b'.*still paid for"):
        rd.select(long_table(human, judge), **LONG)
    result = rd.select(long_table(human, judge), exclude="b", tried=2, **LONG)
    assert (result.best.name, result.tried) == ("a", 2)


def test_labelling_the_doubtful_rows_is_refused_and_random_rows_are_not():
    rng = np.random.default_rng(6)
    judge = rng.random((3000, 1))
    with pytest.raises(rd.InputError, match="not chosen at random"):
        judged(np.where(abs(judge - 0.5) < 0.03, 1.0, np.nan), judge)
    for share in np.linspace(0.005, 0.995, 100):
        judged(np.where(rng.random((3000, 1)) < share, 1.0, np.nan), judge)


def test_one_row_a_tiny_delta_and_no_columns():
    metric = judged(np.array([[1.0, 0.0]]), np.array([[0.0, 1.0]]))
    budget, none = Budget(1e-9), np.array([], dtype=int)
    assert metric.limits(FIRST, BOTH, budget, "").value[:, 0] == pytest.approx([0, 1], abs=1e-6)
    gains = metric.gain_limits(FIRST, SECOND, BOTH, budget, "").value
    assert gains[:, 0] == pytest.approx([-1, 1], abs=1e-6)
    assert metric.limits(none, BOTH, budget, "").value.shape == (2, 0)
    assert metric.gain_limits(none, none, BOTH, budget, "").value.shape == (2, 0)
