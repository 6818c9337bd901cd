import json

import numpy as np
import pytest
from simulation import covers

import rademacher as rd


def test_gains_cover_together_where_separate_intervals_do_not():
    rng, misses = np.random.default_rng(0), np.zeros(2)
    for _ in range(50):
        table = rng.random((200, 21)) < np.append(0.5, np.full(20, 0.55))
        gains = rd.select(table, baseline="0").gains
        extreme = max(gains, key=lambda gain: abs(gain.estimate - 0.05))
        (alone,) = rd.select(table[:, [0, int(extreme.name)]], baseline="0").gains
        misses += [
            any(not g.low <= 0.05 <= g.high for g in gains),
            not alone.low <= 0.05 <= alone.high,
        ]
    assert covers(misses[0], 50)
    assert not covers(misses[1], 50)


def test_positive_is_better_in_either_direction():
    old = np.random.default_rng(0).uniform(10, 90, 2000)
    table = {"old": old, "new": old - 5}
    (cost,) = rd.select(table, bounds=(0, 100), better="lower", baseline="old").gains
    (score,) = rd.select(table, bounds=(0, 100), baseline="old").gains
    assert 4.5 < cost.low < cost.estimate == pytest.approx(5)
    assert (score.low, score.high) == pytest.approx((-cost.high, -cost.low))


@pytest.mark.parametrize("group", [None, "passage"])
def test_gaps_never_flatter_a_gain(group):
    table = {"passage": list("aabb"), "old": [np.nan, 1, np.nan, 0], "new": [1, 1, 1, np.nan]}
    result = rd.select(table, missing="worst", baseline="old", group=group)
    assert result.gains[0].estimate == 0
    assert {c.name: c.estimate for c in result.candidates} == {"old": 0.25, "new": 0.75}


@pytest.mark.parametrize(("n", "status"), [(360, 3), (380, 0)])
def test_the_gate_needs_enough_examples(cli, tmp_path, n, status):
    options = ("--baseline", "old", "--require-gain", -0.01, "--output", tmp_path / "out.csv")
    run = cli("select", "-", *options, "--json", stdin=b"old,new\n" + b"1,1\n0,0\n" * (n // 2))
    assert run.status == status
    assert json.loads(run.out)["require_gain"]["met"] == (status == 0)
    assert "gain_low" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "Old"}, "nearest names are 'old'"),
        ({"require_gain": 0}, "without a baseline"),
        ({"baseline": "old", "require_gain": -1}, "strictly between"),
        ({"baseline": "old", "exclude": "new"}, "one other candidate"),
    ],
)
def test_bad_baselines(options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.select({"old": [1, 0], "new": [1, 1]}, **options)


@pytest.mark.parametrize("method", ["exact", "betting"])
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_each_end_of_a_gain_takes_its_own_fill(better, method):
    rng = np.random.default_rng(0)
    table = np.where(rng.random((400, 3)) < 0.2, np.nan, rng.random((400, 3)))
    options = {"baseline": "0", "better": better, "bounds": (0, 1), "method": method}

    def gains(values, **more):
        return {gain.name: gain for gain in rd.select(values, **options, **more).gains}

    best = float(better == "higher")
    against = np.array([best, 1 - best, 1 - best])
    floor, ceiling = (gains(np.where(np.isnan(table), f, table)) for f in (against, 1 - against))
    for name, gain in gains(table, missing="worst").items():
        expected = floor[name].estimate, floor[name].low, ceiling[name].high
        assert (gain.estimate, gain.low, gain.high) == pytest.approx(expected)


def test_an_equal_model_is_not_certified_worse_because_of_gaps():
    same = (np.arange(3000) % 5 > 0).astype(float)
    table = {"old": np.where(np.arange(3000) % 4, same, np.nan), "new": same}
    (gain,) = rd.select(table, baseline="old", missing="worst").gains
    assert gain.low < -0.05
    assert gain.high > 0.2
