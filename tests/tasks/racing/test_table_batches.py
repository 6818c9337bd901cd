"""`race --state --next`, as a harness would drive it."""

import csv
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rademacher as rd

N = 120
IDS = [f"q,{row}" for row in range(N)]
DRAWN = (np.random.default_rng(0).random((N, 3)) < [0.2, 0.95, 0.5]).astype(float)
FULL = pl.DataFrame({"id": IDS, "topic": [f"t{row // 2}" for row in range(N)]}).hstack(
    pl.DataFrame(DRAWN, schema=["a", "b", "c"])
)
STEP = ("race", "partial.csv", "--state", "race.json", "--next", "todo.csv")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def asked():
    header, *pairs = csv.reader(Path("todo.csv").read_text().splitlines())
    assert header == ["candidate", "id"]
    return set(map(tuple, pairs))


def partial(scored=()):
    return FULL.with_columns(
        pl.when(pl.Series([(name, id) in scored for id in IDS])).then(name) for name in "abc"
    )


def files():
    return {path.name: (path.read_bytes(), path.stat().st_ino) for path in Path().glob("[!.]*")}


@pytest.fixture
def begun():
    """A race that has been told ten scores of each candidate."""
    table = partial({(name, id) for name in "abc" for id in IDS[:10]})
    table.write_csv("partial.csv")
    assert rd.race("partial.csv", state="race.json", next="todo.csv", rng=3).stopped == "waiting"
    return table


@pytest.mark.parametrize(
    ("is_long", "options", "last"),
    [
        (True, {}, 0),
        (False, {"group": "topic"}, 0),
        (True, {"margin": 0.01, "old": "b", "new": "a"}, 3),
    ],
)
def test_the_loop_ends_as_a_replay_does_however_rows_are_sorted(cli, is_long, options, last):
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    flags += ["--candidate", "variable", "--score", "value", "--better", "higher"] * is_long
    scored = set()
    for turn in range(20):
        table = partial(scored).unpivot(index=["id", "topic"]) if is_long else partial(scored)
        table.sample(fraction=1, shuffle=turn > 0, seed=turn).write_csv("partial.csv")
        run = cli(*STEP, *flags, "--seed", 3, "--json")
        if run.status != 4:
            break
        assert asked()
        assert not asked() & scored
        scored |= asked()
    assert (run.status, asked()) == (last, set())
    found, replayed = json.loads(run.out), rd.race(FULL, rng=3, **options).to_dict()
    assert found | {"notes": [], "score": None} == replayed | {"notes": []}
    assert found["evaluations"] == len(scored)


def test_python_takes_a_frame():
    scored = set()
    step = {"state": "race.json", "next": "todo.csv", "rng": 3}
    while (result := rd.race(partial(scored), **step)).stopped == "waiting":
        scored |= asked()
    assert (result.best.name, result.finished) == ("b", True)


def test_swapping_columns_does_not_swap_a_gates_runs():
    rd.race(partial().select("id", "b", "a"), margin=0.01, old="b", state="race.json", rng=3)
    result = rd.race(FULL.select("id", "a", "b"), margin=0.01, state="race.json")
    assert result.verdict == "regression"


def test_a_rerun_with_nothing_new_changes_nothing(cli, begun):
    before = files()
    run = cli(*STEP)
    assert (run.status, files()) == (4, before)
    assert "no new score" in run.err


def test_scores_outlive_the_table(cli, begun):
    partial().write_csv("partial.csv")
    before = files()
    assert "keeps 30 scores" in cli(*STEP).err
    assert files() == before


def test_lost_last_digits_are_no_change(cli, begun):
    begun.with_columns(pl.col("b") * (1 - 1e-15)).write_csv("partial.csv")
    assert cli(*STEP).status == 4


def test_a_spent_budget_empties_the_list_until_it_is_raised(cli):
    partial().write_csv("partial.csv")
    assert cli(*STEP, "--budget", 29).status == 2
    assert list(files()) == ["partial.csv"]
    cli(*STEP, "--budget", 30, "--seed", 3)
    partial(asked()).write_csv("partial.csv")
    assert (cli(*STEP).status, asked()) == (0, set())
    assert cli(*STEP, "--budget", 100).status == 4
    assert asked()


@pytest.mark.parametrize(
    ("change", "flags", "said"),
    [
        (lambda t: t.with_columns(a=1 - pl.col("a")), "", "10 changed scores"),
        (lambda t: t.with_columns(a=1 - pl.col("a")), "--budget 500", "changed scores"),
        (lambda t: t.with_columns(pl.col("a").fill_null(7)), "", "column 'a'"),
        (lambda t: t[1:], "", "lacks 1 id ('q,0')"),
        (lambda t: t.with_columns(pl.col("id").replace("q,7", "x")), "", "adds 1 id ('x')"),
        (lambda t: t.rename({"c": "d"}), "", "adds 1 candidate ('d')"),
        (lambda t: t.drop("id"), "", "an id of its own"),
        (lambda t: t, "--epsilon 0.1", "epsilon"),
        (lambda t: t, "--seed 4", "seed"),
        (lambda t: t, "--group topic", "no groups"),
        (lambda t: t, "--missing worst", "not scored yet"),
        (lambda t: t, "--output race.json", "both --state and --output"),
    ],
)
def test_changes_are_refused_and_nothing_is_written(cli, begun, change, flags, said):
    change(begun).write_csv("partial.csv")
    before = files()
    run = cli(*STEP, *flags.split())
    assert (run.status, files()) == (2, before)
    assert said in " ".join(run.err.split())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("partial.csv", None),
        ("state.csv", None),
        ("no/todo.csv", None),
        ("mine.csv", "name,age\nAda,36\n"),
        ("mine.csv", "candidate,id\nAda,36\n"),
        ("mine.csv", 'candidate,id,score\na,"q,1",1\n'),
    ],
)
def test_next_overwrites_only_its_own_list(cli, name, content):
    partial().write_csv("partial.csv")
    if content:
        Path(name).write_text(content)
    before = files()
    assert cli("race", "partial.csv", "--state", "state.csv", "--next", name).status == 2
    assert files() == before


def test_a_race_without_ids_takes_no_table():
    rd.Race(["a", "c"], N, state="race.json")
    with pytest.raises(rd.InputError, match="began in Python"):
        rd.race(partial().drop("b"), state="race.json")


def test_the_list_holds_no_formula_and_keeps_other_names():
    live, plain = ["=1+1", "+SUM(A1)", "-1+cmd|x!A0", "@NOW()"], ["-1", "-aB_3", "+44", "a=b"]
    table = {"id": live + plain, "@cf/llama-3.1": [None] * 8, "=b": [None] * 8}
    for _ in range(2):  # The second run must know the list for its own.
        result = rd.race(table, id="id", state="race.json", next="todo.csv")
    ids = plain + [f"'{each}" for each in live]
    assert asked() == {(name, id) for name in ("@cf/llama-3.1", "'=b") for id in ids}
    assert "apostrophe" in " ".join(result.notes)
