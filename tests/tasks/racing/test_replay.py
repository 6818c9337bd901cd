"""A replay is the live race that would have been run."""

import json

import numpy as np
import polars as pl
import pytest
from conftest import ROOT

import rademacher as rd

N = 300
NAMES = ["a", "b", "c"]
SCORES = (np.random.default_rng(0).random((N, 3)) < [0.3, 0.9, 0.6]).astype(float)
TOPICS = [f"t{each}" for each in np.random.default_rng(1).integers(90, size=N)]
WIDE = pl.DataFrame({"id": [f"q{row}" for row in range(N)], "topic": TOPICS}).hstack(
    pl.DataFrame(SCORES, schema=NAMES)
)
LONG = WIDE.unpivot(NAMES, index=["id", "topic"], variable_name="model", value_name="right")
LOGS = [ROOT / "examples/ci/main", ROOT / "examples/ci/pr"]


def live(names=NAMES, **options):
    return rd.race(lambda name, rows: SCORES[rows, NAMES.index(name)], names, N, rng=5, **options)


def facts(result):
    fields = ("best", "regret", "candidates", "evaluations", "saved", "stopped", "n", "gain")
    return [getattr(result, name) for name in fields]


@pytest.mark.parametrize("options", [{}, {"scope": "benchmark"}, {"budget": 70}])
def test_a_replay_is_the_live_race(options):
    assert facts(rd.race(WIDE, rng=5, **options)) == facts(live(**options))


@pytest.mark.parametrize(
    ("table", "reading"),
    [
        (WIDE, {"group": "topic"}),
        (WIDE.drop("id"), {"group": "topic"}),
        (WIDE.select(NAMES), {"group": TOPICS}),
        (LONG, {"group": "topic", "candidate": "model", "score": "right"}),
        (LONG.drop("id"), {"group": "topic", "candidate": "model", "score": "right"}),
    ],
)
def test_groups_are_shuffled_whole_and_evaluations_count_rows(table, reading):
    result = rd.race(table, rng=5, **reading)
    assert facts(result) == facts(live(group=TOPICS))
    assert result.n == len(set(TOPICS))


@pytest.mark.parametrize("group", [None, "topic"])
def test_a_gate_takes_the_two_that_are_named(group):
    result = rd.race(WIDE, margin=0.01, old="b", new="a", group=group, rng=5)
    assert result.verdict == "regression"
    assert facts(result) == facts(live(["b", "a"], margin=0.01, group=group and TOPICS))


@pytest.mark.parametrize("options", [{}, {"margin": 0.01}])
def test_grouped_logs_count_their_examples(options):
    result = rd.race(LOGS, group="topic", scope="benchmark", rng=0, **options)
    assert (result.n, result.evaluations) == (4, 800)
    averaged = rd.read(LOGS, group="topic").values.mean(axis=0)
    assert result.best.estimate == pytest.approx(averaged.max())


def test_a_message_names_flags_or_keywords_as_its_reader_gives_them(cli, tmp_path):
    WIDE.write_csv(path := tmp_path / "scores.csv")
    assert "--old cannot be used without --margin" in cli("race", path, "--old", "a").err
    with pytest.raises(rd.InputError, match=r"^old cannot be used without margin="):
        rd.race(path, old="a")


def test_unequal_repeats_are_refused():
    with pytest.raises(rd.InputError, match="'a' has no score for the id"):
        rd.race(LONG.drop("id")[1:], group="topic", candidate="model", score="right")


def test_a_budget_below_the_first_round_is_refused():
    with pytest.raises(rd.InputError, match="first round takes 30"):
        rd.race(WIDE, budget=29)
    assert rd.race(WIDE, budget=30, rng=0).evaluations == 30


@pytest.mark.parametrize("group", [None, "topic"])
def test_gaps_in_the_old_run_cannot_pass_a_worse_one(group):
    crashed = WIDE.with_columns(b=pl.when(pl.int_range(N) % 4 == 0).then("b"))
    gate = {"margin": 0.01, "old": "b", "new": "c", "group": group, "rng": 0}
    with pytest.raises(rd.InputError, match="225 gaps filled"):
        rd.race(crashed, missing="worst", **gate)
    dropped = rd.race(crashed, missing="drop", **gate)
    assert dropped.verdict != "pass"
    assert any("225 examples" in note for note in dropped.notes)
    filled = rd.race(crashed, missing="worst", group=group, rng=0)
    assert filled.best.name == "c"
    assert any("225 gaps" in note for note in filled.notes)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--epsilon 0.01 --scope benchmark", 0),
        ("--margin 0.01 --old a --new b", 0),
        ("--margin 0.01 --old b --new a", 3),
        ("--margin 0.01 --old c --new b --budget 20", 4),
        ("--margin 0.01", 2),
        ("--old a", 2),
        ("--next todo.csv", 2),
    ],
)
def test_exit_statuses(cli, tmp_path, flags, status):
    WIDE.write_csv(path := tmp_path / "scores.csv")
    run = cli("race", path, "--seed", 5, "--json", *flags.split())
    assert run.status == status
    assert status == 2 or json.loads(run.out)["saved"] > 0.5
