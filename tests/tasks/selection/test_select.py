import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rademacher as rd

METHODS = ["exact", "betting", "hoeffding", "rademacher", "split", "calibrated", "adaptive"]


def pair(both, only_a, only_b, neither):
    rows = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [both, only_a, only_b, neither], axis=0)
    return {"A": rows[:, 0], "B": rows[:, 1]}


def noisy(n=200, count=6):
    return np.random.default_rng(0).beta(np.linspace(2, 4, count), 2, (n, count))


def test_a_one_example_lead_separates_nothing():
    result = rd.select(pair(343, 29, 28, 100))
    assert (result.best.name, result.best.estimate) == ("A", 0.744)
    assert result.contenders == ("A", "B")
    assert result.plan.n > 500
    assert "equal" not in str(result)


@pytest.mark.parametrize(("n", "high"), [(25, 0.1372), (5000, 0.00074)])
def test_a_model_that_always_fails_still_has_an_interval(n, high):
    (only,) = rd.select(np.zeros((n, 1))).candidates
    assert only.low == 0
    assert only.high == pytest.approx(high, rel=0.005)


def test_the_default_plan_is_for_a_gap_that_cannot_be_detected_yet():
    plan = rd.select(pair(9000, 101, 100, 799)).plan
    assert plan.gap == 0.002
    assert plan.n > 10_000


def test_groups_count_once():
    table = {"passage": np.repeat(list("abcd"), 10), "model": np.repeat([1, 1, 1, 0], 10)}
    result = rd.select(table, group="passage")
    (only,) = result.candidates
    assert result.n == 4
    assert (only.low, only.high) == pytest.approx((0.194, 0.994), abs=5e-4)
    assert "4 groups" in str(result).splitlines()[0]


def test_almost_no_data_rules_nothing_out():
    averages = rd.select([[0.1, 0.2, 0.3]], better="lower", bounds=(0, 1))
    assert len(averages.contenders) == 3
    assert "one example" in averages.notes[-1]
    assert len(rd.select({"A": [0, 0, 0], "B": [1, 1, 0]}, better="lower").contenders) == 2


def test_swebench(shared):
    result = rd.select(rd.read(shared("data/swebench_verified_bash_only_2025.csv")))
    assert result.best.estimate == 0.744
    assert 0.684 <= result.best.bound < 0.685
    assert len(result.contenders) == 3
    assert 4300 < result.plan.n < 4350


def test_alpaca_eval_needs_a_decision_on_its_gaps(shared, cli):
    path = shared("data/alpaca_eval_2.csv")
    refused = cli("select", path)
    assert refused.status == 2
    assert "10 gaps" in refused.err
    result = json.loads(cli("select", path, "--missing", "worst", "--json").out)
    assert (result["n"], result["contenders"]) == (805, ["NullModel"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "table",
    [
        np.ones((1, 1)),
        np.zeros((1, 3)),
        np.ones((30, 2)),
        np.full((30, 3), 0.4),
        noisy()[:, [0, 0]],
    ],
)
def test_degenerate_tables_are_ordinary_input(table, method):
    result = rd.select(table, method=method, rng=0)
    assert len(result.contenders) == table.shape[1]
    assert result.best.bound < 1
    assert all(c.low <= c.estimate <= c.high and c.low < c.high for c in result.candidates)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("method", METHODS)
def test_units_and_direction_do_not_change_the_answer(method):
    scores = noisy()
    unit = rd.select(scores, method=method, rng=1)
    costs = rd.select(30 - 20 * scores, bounds=(10, 30), better="lower", method=method, rng=1)
    assert costs.contenders == unit.contenders
    # Negating the scores negates the signs, which is another Monte Carlo sample.
    noise = 0.1 if method == "rademacher" else 1e-3
    assert costs.best.bound == pytest.approx(30 - 20 * unit.best.bound, abs=noise)
    assert costs.candidates[0].low == pytest.approx(30 - 20 * unit.candidates[0].high, abs=noise)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.float16, np.float32, object])
@pytest.mark.parametrize("method", ["exact", "rademacher"])
def test_small_dtypes_do_not_wrap(dtype, method):
    table = noisy(3000) > 0.3
    expected = rd.select(table.astype(float), method=method, rng=0)
    assert rd.select(table.astype(dtype), method=method, rng=0) == expected


@pytest.mark.parametrize("method", ["rademacher", "split", "calibrated", "adaptive"])
def test_a_rerun_gives_the_same_answer_and_reports_its_seed(method):
    first = rd.select(noisy(), method=method)
    assert first == rd.select(noisy(), method=method) != rd.select(noisy(), method=method, rng=0)
    assert rd.select(noisy(), method=method, rng=first.seed) == first
    assert "voids" in str(first)
    assert first.guarantee == ("approximate" if method == "calibrated" else "proved")


@pytest.mark.parametrize("method", METHODS)
def test_blocking_does_not_change_the_answer(method, monkeypatch):
    whole = rd.select(noisy(), method=method, rng=3)
    monkeypatch.setattr("rademacher.core.scores._BLOCK_CELLS", 1)
    monkeypatch.setattr("rademacher.core.scores._FEWEST_BLOCK_ROWS", 37)
    blocked = rd.select(noisy(), method=method, rng=3)
    assert blocked.best.bound == pytest.approx(whole.best.bound, abs=1e-9)
    assert blocked.contenders == whole.contenders


def test_the_default_is_deterministic_and_ignores_row_order():
    table = noisy() > 0.5
    assert rd.select(table) == rd.select(table[::-1])
    assert rd.select(table).seed is None


def test_tried_replaces_the_column_count_in_every_level():
    table = pair(300, 30, 14, 100)
    result = rd.select(table, tried=50)
    assert result.best.bound == pytest.approx(stats.beta.ppf(0.05 / 50, 330, 115))
    assert result.candidates[0].low == pytest.approx(stats.beta.ppf(0.05 / 100, 330, 115))
    assert (len(rd.select(table).contenders), len(result.contenders)) == (1, 2)


def test_compare_shows_what_each_method_gives():
    compared = rd.select(noisy(), compare=True, rng=5)
    assert [other.method for other in compared.comparison] == METHODS
    for other in compared.comparison:
        assert other.bound == rd.select(noisy(), method=other.method, rng=5).best.bound
    assert "before looking" in str(compared)
    assert len(rd.select(noisy(), compare=True, tried=9).comparison) == 3


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_contenders_match_all_pairs_of_sign_tests(seed, count):
    table = np.random.default_rng(seed).random((60, count)) < np.linspace(0.4, 0.7, count)
    wins = table.T.astype(int) @ ~table
    kept = stats.binom.sf(wins - 1, wins + wins.T, 0.5).min(axis=0) > 0.05 / (count - 1)
    assert set(rd.select(table).contenders) == set(map(str, np.flatnonzero(kept)))


def test_a_close_copy_of_the_runner_up_can_rule_a_candidate_out():
    rng = np.random.default_rng(0)
    base = rng.uniform(0.1, 0.9, 600)
    table = {"leader": rng.permutation(base) + 0.001, "copy": base, "worse copy": base - 0.02}
    assert rd.select(table).contenders == ("leader", "copy")


def test_each_statement_has_its_own_ledger():
    result = rd.select(noisy(), delta=0.01)
    assert [entry.statement for entry in result.ledger] == [
        "bound on the best",
        "intervals for all candidates",
        "contenders",
    ]
    # Six candidates: one tail of each, both tails of each, and five rivals of the true best.
    for entry, shares in zip(result.ledger, [6, 12, 5], strict=True):
        (spend,) = entry.spends
        assert spend.delta == 0.01
        assert (spend.count, spend.level) == (shares, pytest.approx(0.01 / shares))
    assert "Optuna" in " ".join(result.assumptions)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.n = 1


def test_a_tiny_delta_widens_and_never_breaks():
    for method in METHODS:
        bound = rd.select(noisy(3000), method=method, delta=1e-300, rng=0).best.bound
        assert 0 <= bound < rd.select(noisy(3000), method=method, rng=0).best.bound


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0}, "use 0.05"),
        ({"delta": 0.95}, "use 0.05"),
        ({"delta": 95}, "use 0.05"),
        ({"delta": float("nan")}, "finite"),
        ({"method": "best"}, "one of exact"),
        ({"tried": 2}, "table has 6"),
        ({"tried": 9, "method": "split"}, "every candidate"),
        ({"require": 70}, "write 0.7"),
        ({"require": 0}, "strictly between"),
        ({"gap": 2}, "write 0.02"),
        ({"bounds": (1, 0)}, "low to high"),
        ({"bounds": (0, 0.5)}, "outside the declared range"),
        ({"bounds": (0, 1e306)}, "Change the units"),
        ({"rng": -1}, "seed"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.select(pd.DataFrame(noisy(), columns=list("abcdef")), **options)


@pytest.mark.parametrize("dtype", [">f8", ">i4", np.longdouble])
def test_unusual_number_formats_are_not_misread(dtype):
    table = np.round(4 * noisy())
    options = {"bounds": (0, 4), "method": "rademacher", "rng": 0}
    assert rd.select(table.astype(dtype), **options) == rd.select(table, **options)


def test_a_large_offset_does_not_move_the_means():
    table = np.round(4 * noisy(50_000, 2)) / 4
    far = rd.select(table + 1e12, bounds=(1e12, 1e12 + 1), method="hoeffding").best
    assert far.bound - 1e12 == pytest.approx(
        rd.select(table, method="hoeffding").best.bound, abs=1e-3
    )
