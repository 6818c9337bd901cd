"""What a gate must be told, and the honest input that needs no option."""

import json
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import rademacher as rd

N = 1000
GOOD, BAD = (np.arange(N) < 850) * 1, (np.arange(N) < 750) * 1
COSTS = np.linspace(0.01, 0.1, N)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def offered(cli):
    """Run a command that is refused, and return the statuses of the commands that it offers."""

    def statuses(*arguments):
        run = cli(*arguments)
        assert run.status == 2
        commands = [line for line in run.err.splitlines() if line.startswith("    rademacher ")]
        return [cli(*shlex.split(line)[1:]).status for line in commands]

    return statuses


def csv(name, **columns):
    pd.DataFrame({"id": range(N), **columns}).to_csv(name, index=False)
    return name


def inspect_log(name, scores, *, scorer="match", task="t", **spec):
    samples = [
        {"id": i, "epoch": 1, "input": f"{task}{i}", "scores": {scorer: {"value": int(score)}}}
        for i, score in enumerate(scores)
    ]
    header = {"status": "success", "eval": {"task": task, "model": "m", **spec}}
    Path(name).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("summaries.json", json.dumps(samples))
    return name


@pytest.mark.parametrize(
    ("old", "new"), [("old", "new"), ("Before", "After"), ("acc_main", "acc_pr")]
)
def test_an_evident_pair_is_read_by_its_names_in_any_order(old, new):
    table = {new: BAD, old: GOOD}
    assert rd.compare(table, margin=0.01).verdict == "regression"
    assert rd.race(table, margin=0.01).verdict == "regression"
    times = {new: COSTS + 1, old: COSTS}
    assert rd.compare(times, quantile=0.5, margin=0.01, better="lower").verdict == "regression"


@pytest.mark.parametrize("gate", [rd.compare, rd.race])
@pytest.mark.parametrize("stem", ["failed", "refused", "off_topic"])
def test_the_words_that_a_pair_shares_name_its_score(gate, stem):
    table = {f"{stem}_main": 1 - GOOD, f"{stem}_pr": 1 - BAD}
    with pytest.raises(rd.InputError, match=f"higher or a lower score better in '{stem}'"):
        gate(table, margin=0.01)
    assert gate(table, margin=0.01, better="lower").verdict == "regression"


@pytest.mark.parametrize("stem", ["correct", "model", "prompt", "gpt-4o"])
def test_a_pair_that_shares_a_plain_score_or_a_model_needs_no_direction(stem):
    assert (
        rd.compare({f"{stem}_old": GOOD, f"{stem}_new": BAD}, margin=0.01).verdict == "regression"
    )


def test_a_margin_in_percent_is_in_points_or_relative(offered):
    table = csv("t.csv", old=GOOD, new=BAD)
    assert offered("compare", table, "--margin", "7%") == [3, 3]
    assert offered("compare", table, "--margin", "13%") == [0, 4]


@pytest.mark.parametrize("command", ["compare", "race"])
def test_other_names_must_be_given(offered, command):
    table = csv("t.csv", **{"it's b": BAD, "-a": GOOD})
    assert offered(command, table, "--margin", 0.01) == [0, 3]


def test_a_plan_is_no_gate_and_takes_two_runs_in_order():
    assert rd.sample_size({"b": BAD, "a": GOOD}, margin=0.01).old == "b"


def test_two_tables_are_compared_on_one_column(cli, offered):
    old = csv("a.csv", score=GOOD, error="")
    assert cli("compare", old, csv("b.csv", score=GOOD), "--margin", 0.01).status == 0
    assert offered("compare", old, csv("c.csv", points=BAD), "--margin", 0.01) == [3]
    crashed = csv("d.csv", score="", error="true")
    assert cli("compare", old, crashed, "--margin", 0.01).status == 2


@pytest.mark.parametrize("name", ["error_rate", "attack_success_rate", "refused", "score_gap"])
def test_a_gate_asks_which_way_a_named_score_is_better(offered, name):
    runs = csv("a.csv", **{name: 1 - GOOD}), csv("b.csv", **{name: 1 - BAD})
    assert offered("compare", *runs, "--margin", 0.01) == [0, 3]
    assert offered("select", *runs, "--require", 0.1) == [0, 3]
    series = [pd.Series(1 - each, name=name) for each in (GOOD, BAD)]
    for inputs in series, [rd.read(runs)]:
        with pytest.raises(rd.InputError, match="higher or a lower"):
            rd.compare(*inputs, margin=0.01, old="a", new="b")
    with pytest.raises(rd.InputError, match="higher or a lower"):
        rd.slices({name: GOOD, "g": BAD}, score=name, by="g", gate=True)


@pytest.mark.parametrize("name", ["score", "Exact Match", "isCorrect"])
def test_a_plain_name_needs_no_direction_and_is_in_the_verdict(name):
    runs = [csv(path, **{name: each}) for path, each in (("a.csv", GOOD), ("b.csv", BAD))]
    for result in rd.compare(*runs, margin=0.01), rd.race(runs, margin=0.01):
        assert result.verdict == "regression"
        assert name in str(result).splitlines()[0]


def test_outside_a_gate_only_telling_words_raise_the_question():
    with pytest.raises(rd.InputError, match="higher or a lower"):
        rd.select({"wer_a": GOOD, "wer_b": BAD})
    assert rd.select({"focal_loss": GOOD, "plain": BAD}).best.name == "focal_loss"
    assert rd.select([csv("a.csv", refused=GOOD), csv("b.csv", refused=BAD)]).best.name == "a"
    assert rd.select(rd.read({"wer_a": GOOD, "wer_b": BAD}), better="lower").best.name == "wer_b"


@pytest.mark.parametrize(
    "call",
    [
        lambda **o: rd.select({"a": COSTS}, **o),
        lambda **o: rd.select(rd.Scores(COSTS[:, None], **o)),
        lambda **o: rd.select(rd.read({"a": COSTS}), **o),
        lambda **o: rd.compare(COSTS, COSTS, margin=0.1, **o),
        lambda **o: rd.slices(COSTS, {"g": GOOD}, **o),
        lambda **o: rd.race({"a": COSTS, "b": COSTS}, **o),
        lambda **o: rd.race(lambda _, rows: COSTS[rows], ["a", "b"], N, **o),
    ],
)
def test_a_cost_needs_its_range(call):
    with pytest.raises(rd.InputError, match="How large could a score be"):
        call(better="lower")
    assert call(better="lower", bounds=(0, 1)).bounds == (0, 1)


def test_errors_of_0_and_1_need_no_range_and_an_assumed_one_is_printed():
    grouped = rd.select({"a": GOOD, "g": np.arange(N) % 100}, group="g", better="lower")
    assert grouped.best.estimate == pytest.approx(0.85)
    assert "from 0 to 1" in " ".join(rd.select({"a": COSTS}).assumptions)
    assert "from 0 to 1" not in " ".join(rd.select({"a": COSTS}, bounds=(0, 1)).assumptions)


def test_cells_shown_in_percent_are_percentages():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 2, ["a", "b"])
        sheet.write_column(2, 2, [0.071, 0.5], book.add_format({"num_format": "0.0%"}))
        sheet.write_column(2, 3, [7.1, 50], book.add_format({"num_format": '0.0"%"'}))
    assert rd.read("t.xlsx", exclude="b").values.tolist() == [[0.071], [0.5]]
    assert rd.read("t.xlsx", exclude="a", bounds=(0, 100)).values.tolist() == [[7.1], [50]]
    with pytest.raises(rd.InputError, match="percent signs"):
        rd.read("t.xlsx", bounds=(0, 100))


@pytest.mark.parametrize(
    "change",
    [
        {"task_version": 2},
        {"model_roles": {"grader": {"model": "small"}}},
        {"scorers": [{"name": "match", "options": {"location": "any"}}]},
        {"scorer": "includes"},
    ],
)
def test_runs_must_be_scored_alike(cli, offered, change):
    old = inspect_log("a/r.eval", GOOD, scorers=[{"name": "match"}])
    alike = inspect_log("b/r.eval", GOOD, scorers=[{"name": "match"}], config={"epochs": 3})
    changed = inspect_log("c/r.eval", GOOD, **change)
    assert cli("compare", old, alike, "--margin", 0.01).status == 0
    assert offered("compare", old, changed, "--margin", 0.01) == [0]
    result = rd.compare(old, changed, margin=0.01, allow_changes=True)
    assert "NOT scored alike" in str(result).splitlines()[0]


def test_epochs_must_agree_under_a_reducer(shared):
    runs = [shared(f"data/inspect_pairs/moreepochs/{side}.eval") for side in ("old", "new")]
    with pytest.raises(rd.InputError, match="number of epochs of 'moreepochs' is '1' and '4'"):
        rd.compare(*runs, margin=0.02)


def test_a_gate_covers_every_task_that_it_is_given(cli, offered):
    for side, safety in ("a", GOOD), ("b", 0 * GOOD):
        inspect_log(f"{side}/chat.eval", GOOD, task="chat")
        inspect_log(f"{side}/safety.eval", safety, task="safety", scorer="includes")
    assert offered("compare", "a", "b", "--metric", "match", "--margin", 0.01) == [0]
    assert cli("select", "a", "b", "--metric", "match").status == 0


@pytest.mark.parametrize("order", [1, -1])
def test_unrun_instances_decide_nothing(order):
    ids = [f"repo-{i}" for i in range(500)]
    for name, ran in ("short", 350), ("full", 500):
        report = {"total_instances": 500, "incomplete_ids": ids[ran:]}
        report |= {"resolved_ids": ids[:ran:2], "unresolved_ids": ids[1:ran:2]}
        Path(f"{name}.json").write_text(json.dumps(report))
    result = rd.compare(*["short.json", "full.json"][::order], margin=0.01)
    assert (result.verdict, result.filled) == ("inconclusive", 150)


@pytest.mark.parametrize("shortlist", [{"exclude": ["b", "c"]}, {"where": "model=a"}])
def test_a_judges_shortlist_is_paid_for(shortlist):
    human = np.where(np.arange(N) % 5, np.nan, GOOD)
    rows = {"id": np.tile(np.arange(N), 3), "model": np.repeat(list("abc"), N)}
    rows |= {"judge": np.tile(GOOD, 3), "human": np.r_[human, [np.nan] * 2 * N]}
    result = rd.select(rows, candidate="model", score="human", proxy="judge", **shortlist)
    alone = {"judge": GOOD, "human": human}
    assert result.tried == 3
    assert result.best.bound == rd.select(alone, score="human", proxy="judge", tried=3).best.bound


def test_a_live_gate_refuses_an_evident_pair_in_the_wrong_order():
    scores = {"new": BAD, "old": GOOD}

    def race(names):
        return rd.race(lambda name, rows: scores[name][rows], names, N, margin=0.01)

    with pytest.raises(rd.InputError, match="takes the old run first"):
        race(["new", "old"])
    assert race(["old", "new"]).verdict == "regression"


@pytest.mark.parametrize(
    "gate",
    [
        "compare main pr --quantile 0.5 --column score --better higher --margin 0.5",
        "slices pr --score score --by task --gate",
        "cdf pr --column score --quantile 0.5 --require 1",
    ],
)
def test_a_gate_on_a_log_s_table_must_cover_every_task(offered, cli, gate):
    scores = np.random.default_rng(0).permutation(GOOD)
    for run in "main", "pr":
        inspect_log(f"{run}/a.eval", scores, task="maths")
        inspect_log(f"{run}/b.eval", scores, task="safety", scorer="includes")
    assert offered(*gate.split(), "--metric", "match") == [0]
    assert cli(*gate.split(), "--metric", "match", "--where", "task=maths").status == 0


def test_scores_keep_what_was_not_declared_about_them():
    def read(**runs):
        rows = [{"id": i, "model": m, "wrong": x} for m in runs for i, x in enumerate(runs[m])]
        return rd.read(rows, candidate="model", score="wrong")

    old, new, topic = {"old": 1 - GOOD}, {"new": 1 - BAD}, np.arange(N) % 2
    for inputs, options in [
        ((read(**old), read(**new)), {}),
        ((read(**old, **new),), {"strata": topic}),
    ]:
        with pytest.raises(rd.InputError, match="higher or a lower score better in 'wrong'"):
            rd.compare(*inputs, margin=0.01, **options)
        assert rd.compare(*inputs, margin=0.01, better="lower", **options).verdict == "regression"


def test_logs_are_compared_only_if_they_are_read_together():
    paths = (
        inspect_log("old/a.eval", GOOD, model="old"),
        inspect_log("new/a.eval", BAD, model="new"),
    )
    with pytest.raises(rd.InputError, match="both runs in one call"):
        rd.compare(*map(rd.read, paths), margin=0.01)
    assert rd.compare(rd.read(list(paths)), margin=0.01).verdict == "regression"


def test_a_quantile_of_scores_needs_runs_that_were_scored_alike(offered, cli):
    scores = np.random.default_rng(0).permutation(GOOD)
    for run, version in ("main", 1), ("same", 1), ("pr", 2):
        inspect_log(f"{run}/a.eval", scores, task_version=version)
    gate = ["--quantile", 0.5, "--column", "score", "--better", "higher", "--margin", 0.5]
    assert offered("compare", "main", "pr", *gate) == [0]
    assert "NOT scored alike" in cli("compare", "main", "pr", *gate, "--allow-changes").out
    assert cli("compare", "main", "same", *gate).status == 0
