"""What the limits for separate arms and for a benchmark's repeats pay."""

import itertools
import math

import numpy as np
import pytest
from lm_eval_logs import lm_eval
from payments.reference_limits import spent

import rademacher as rd
from rademacher.inequalities.strata import StratumSample, stratified_lower
from rademacher.inequalities.tally import grid_steps

DELTA = 0.08


def test_each_limit_on_arms_is_the_stratified_bound_at_delta():
    old, new = np.repeat([2, 7], [60, 40]), np.repeat([2, 7], [30, 50])
    result = rd.compare(old, new, margin=0.1, unpaired=True, bounds=(2, 7), delta=DELTA)
    strata = [
        StratumSample(np.array([-2.0, -7.0]), np.array([60, 40]), -7, -2, 1),
        StratumSample(np.array([2.0, 7.0]), np.array([30, 50]), 2, 7, 1),
    ]
    low = stratified_lower(strata, level=DELTA)
    high = -stratified_lower([each.negated() for each in strata], level=DELTA)
    assert (result.gain.low, result.gain.high) == pytest.approx((low, high))
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA], [DELTA]]


def on_benchmark(old, new, **options):
    """Compare two runs, each given as the tries at each example."""
    tables = [
        {"id": [f"q{i}" for i, own in enumerate(run) for _ in own], "score": np.concatenate(run)}
        for run in (old, new)
    ]
    return rd.compare(*tables, margin=0.1, scope="benchmark", bounds=(0, 1), delta=DELTA, **options)


def mean_wealth(old, new, pairs, gain, sign):
    """What four gamblers hold on average, when each example is worth so many pairs."""

    def wealth(multiple):
        stake = multiple * math.sqrt(8 * math.log(1 / DELTA) / sum(1 / m for m in pairs))
        stake = min(stake, 0.95 * min(pairs) / ((1 + sign * gain) / 2))
        return math.prod(
            (1 + stake / m * sign * (y - x - gain) / 2) ** (m / len(a) / len(b))
            for a, b, m in zip(old, new, pairs, strict=True)
            for x, y in itertools.product(a, b)
        )

    return np.mean([wealth(multiple) for multiple in (1, 2, 4, 8)])


def test_at_each_limit_on_repeats_the_gamblers_hold_one_over_delta():
    rng = np.random.default_rng(0)
    old, new = ([rng.integers(0, 5, rng.integers(2, 6)) / 4 for _ in range(30)] for _ in range(2))
    result = on_benchmark(old, new)
    pairs = [min(len(a), len(b)) for a, b in zip(old, new, strict=True)]
    for limit, sign in (result.gain.low, 1), (result.gain.high, -1):
        assert 1 <= mean_wealth(old, new, pairs, limit, sign) * DELTA < 1.01
    assert [spent(ledger) for ledger in result.ledger] == [[DELTA], [DELTA]]


@pytest.mark.parametrize("gaps", [0, 1])
def test_copies_in_one_run_make_each_example_one_pair_even_beside_a_gap(gaps):
    rng = np.random.default_rng(0)
    old, new = rng.integers(0, 5, (30, 4)) / 4, np.tile(rng.integers(1, 5, (30, 1)) / 4, 4)
    new[0, :gaps] = np.nan
    low = on_benchmark(old, new, missing="worst").gain.low
    assert 1 <= mean_wealth(old, np.nan_to_num(new), [1] * 30, low, 1) * DELTA < 1.01


def test_a_question_in_two_tasks_of_a_benchmark_weighs_no_more_than_another(tmp_path):
    def logs(name, score):
        (folder := tmp_path / name).mkdir()
        shared = [({"q": f"shared {i}"}, score) for i in range(30)]
        return lm_eval(folder, x=shared, y=shared + [({"q": f"own {i}"}, 0) for i in range(30)])

    runs = logs("old", 0), logs("new", 1)
    low = rd.compare(*runs, margin=0.1, scope="benchmark", delta=DELTA).gain.low
    old, new = ([[score] * 2] * 30 + [[0]] * 30 for score in (0, 1))
    assert 1 <= mean_wealth(old, new, [2] * 30 + [1] * 30, low, 1) * DELTA < 1.01


def test_each_arm_is_rounded_to_the_next_step_against_the_new_one():
    step = 1 / grid_steps(100)
    old, new = np.full(100, 0.25 + step / 4), np.full(100, 0.5 - step / 4)
    result = rd.compare(old, new, margin=0.1, unpaired=True, bounds=(0, 1), delta=DELTA)
    strata = [
        StratumSample(np.array([-0.25 - step]), np.array([100]), -1, 0, 1),
        StratumSample(np.array([0.5 - step]), np.array([100]), 0, 1, 1),
    ]
    assert result.gain.low == pytest.approx(stratified_lower(strata, level=DELTA), abs=1e-8)


@pytest.mark.parametrize(("old", "new"), [(0.5 + 1e-6, 0.5), (0.5, 0.5 - 1e-6)])
def test_a_try_off_the_grid_is_rounded_against_the_new_run(old, new):
    def gain(*scores):
        runs = (np.full(100, score) for score in scores)
        return rd.compare(*runs, margin=0.1, bounds=(0, 1), scope="benchmark").gain

    # The smallest loss costs the lower limit a whole step, and leaves the upper limit as it was.
    equal, off_grid = gain(0.5, 0.5), gain(old, new)
    assert off_grid.low == pytest.approx(equal.low - 1 / grid_steps(100), rel=1e-3)
    assert off_grid.high == pytest.approx(equal.high, abs=1e-9)


def test_repeats_that_look_like_copies_get_the_wider_of_both_limits():
    # Counting them once is decided by the scores, so it may not narrow a limit, as it would here.
    def low(examples, **options):
        ids = [f"q{i}" for i in examples]
        runs = ({"id": ids, "score": 1.0 * right} for right in (examples < 4, examples >= 15))
        return rd.compare(*runs, margin=0.1, scope="benchmark", **options).gain.low

    once = np.arange(30)
    repeated = np.r_[4, once]
    assert low(repeated) == low(repeated, allow_repeats=True) < low(once) - 1e-4
