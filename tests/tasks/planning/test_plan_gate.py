"""Planning a gate from a pilot."""

import json

import numpy as np
import polars as pl
import pytest

import rademacher as rd


def pilot(flips, n=1000):
    counts = [flips // 2, flips - flips // 2, n - flips]
    return np.repeat([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], counts, axis=0)


def classifiers(n, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.random(n) < 0.3
    shared = label ^ (rng.random(n) < 0.1)
    old, new = (shared ^ (rng.random(n) < 0.04) for _ in range(2))
    return {"y": label.astype(int), "old": old.astype(int), "new": new.astype(int)}


@pytest.mark.parametrize(("flips", "n"), [(2, 431), (20, 1612), (80, 5339)])
def test_reference_sizes(flips, n):
    plan = rd.sample_size(pilot(flips), margin=0.01)
    assert (type(plan), plan.n, plan.guarantee) == (rd.GatePlan, n, "approximate")
    powers = {point.n: point.power for point in plan.curve}
    assert powers[n] == pytest.approx(0.8, abs=0.002)
    assert list(powers.values()) == sorted(powers.values())


def test_the_chance_at_the_pilots_size_is_near_the_enumerated_one():
    assert rd.sample_size(pilot(80), margin=0.01).pilot_power == pytest.approx(0.262, abs=0.04)
    assert rd.sample_size(pilot(0, 298), margin=0.01).pilot_power == 0


@pytest.mark.parametrize(("n", "delta"), [(50, 0.05), (20_000, 0.05), (20_000, 1e-6)])
def test_no_disagreement_is_planned_as_one_and_suffices_for_identical_runs(n, delta):
    plan = rd.sample_size(pilot(0, n), margin=0.01, delta=delta)
    assert plan.n == rd.sample_size(pilot(1, n), margin=0.01, delta=delta).n
    assert rd.compare(pilot(0, plan.n), old="0", margin=0.01, delta=delta).verdict == "pass"
    assert "agree on all" in plan.notes[-1]


def test_a_large_pilot_of_identical_f1_does_not_promise_too_little():
    def identical(n):
        label = np.resize([1, 0, 0], n)
        said = label ^ np.resize([0] * 9 + [1], n)
        return {"y": label, "old": said, "new": said}

    asked = {"label": "y", "metric": "f1", "margin": 0.02}
    n = rd.sample_size(identical(3000), **asked).n
    assert rd.compare(identical(n), **asked).verdict == "pass"
    assert rd.compare(identical(n // 3), **asked).verdict == "inconclusive"


def test_units_do_not_change_the_plan():
    assert rd.sample_size(10 * pilot(80), margin=0.1, bounds=(0, 10), better="lower").n == 5339


@pytest.mark.parametrize(
    "asked",
    [
        {"metric": "f1"},
        {"metric": "mcc", "method": "bootstrap", "rng": 0},
        {"strata": "task"},
        {"cluster": "user", "largest": 2},
    ],
)
def test_the_planned_size_narrows_the_gate_to_two_thirds_of_the_margin(asked):
    def sample(n):
        designs = {"strata": ("task", np.arange(n) % 3), "cluster": ("user", np.arange(n) // 2)}
        return classifiers(n) | dict(own for role, own in designs.items() if role in asked)

    plan = rd.sample_size(sample(800), label="y", margin=0.025, **asked)
    rows = plan.n * 800 // plan.pilot_n
    gain = rd.compare(sample(rows), label="y", margin=0.025, **asked).gain
    assert 0.55 < (gain.high - gain.low) / 2 / 0.025 < 0.8


def test_gaps_use_up_the_margin():
    scores = pilot(80)
    scores[-5:, 1] = np.nan
    frame = {"old": scores[:, 0], "new": scores[:, 1]}
    assert rd.sample_size(frame, margin=0.01, missing="worst").n > 1.5 * 5339
    with pytest.raises(rd.InputError, match="no number of examples"):
        rd.sample_size(frame, margin=0.002, missing="worst")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": 0}, "must be better"),
        ({"margin": 1}, "write 0.01"),
        ({"margin": 1e-200}, "needs over"),
        ({"margin": 0.01, "power": 0.2}, "0.5 or more"),
        ({"margin": 0.01, "gap": 0.01}, "gap cannot be used with a gate"),
        ({"margin": 0.01, "method": "hoeffding"}, "exact, bootstrap"),
        ({"margin": 0.01, "pilot": None}, "needs a pilot"),
        ({"margin": 0.01, "pilot": pilot(2, 9)}, "at least 10"),
        ({"margin": 0.01, "pilot": np.full((50, 2), 7.0), "method": "bootstrap"}, "vacuous"),
        ({"label": "y"}, "label cannot be used without margin"),
        ({"pilot": None, "epsilon": 0.1, "strata": "task"}, "strata cannot be used without margin"),
        ({"old": "a"}, "old cannot be used without margin"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.sample_size(**{"pilot": pilot(80)} | options)


def test_the_command_takes_one_table_or_two(cli, tmp_path):
    old, new = pilot(80).T
    ids = [f"q{row}" for row in range(1000)]
    paths = [tmp_path / f"{name}.csv" for name in ("all", "main", "pr")]
    pl.DataFrame({"id": ids, "third": 1 - old, "main": old, "pr": new}).write_csv(paths[0])
    pl.DataFrame({"id": ids, "score": old}).write_csv(paths[1])
    pl.DataFrame({"id": ids, "score": new}).reverse().write_csv(paths[2])
    for inputs in ([paths[0], "--old", "main", "--new", "pr"], paths[1:]):
        answer = json.loads(cli("plan", *inputs, "--margin", "0.01", "--json").out)
        assert (answer["n"], answer["old"], answer["new"]) == (5339, "main", "pr")
    assert "about 5,300 in all (approximate)" in cli("plan", *paths[1:], "--margin", "0.01").out


def test_the_plot_marks_the_plan_and_the_pilot():
    plan = rd.sample_size(pilot(80), margin=0.01)
    marks = {line.get_label(): line.get_xdata()[0] for line in plan.plot().lines}
    assert (marks["Plan"], marks["Pilot"]) == (5339, 1000)
