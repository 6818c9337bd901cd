"""The best candidate within a cost: reading the costs, the pick, and having none."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT

import rademacher as rd
from rademacher.cli.app import run

N = 200
_RNG = np.random.default_rng(0)
IDS = [f"q{i}" for i in range(N)]
RIGHT = {k: 1.0 * (_RNG.random(N) < p) for k, p in {"big": 0.9, "mid": 0.75, "small": 0.4}.items()}
USD = {k: _RNG.uniform(0, most, N) for k, most in {"big": 2, "mid": 0.6, "small": 0.2}.items()}
LONG = pl.concat(
    pl.DataFrame({"id": IDS, "model": k, "correct": RIGHT[k], "usd": USD[k]}) for k in RIGHT
)
BUDGET = {"afford": 0.5, "largest": 2}
AS_LONG = {"candidate": "model", "score": "correct", "cost": "usd", **BUDGET}
FLAGS = ["--candidate", "model", "--score", "correct", "--cost", "usd", "--largest", "2"]


def costs_in(result):
    return {each.name: each.cost for each in result.candidates}


def assert_usual(result):
    assert costs_in(result) == pytest.approx({name: each.mean() for name, each in USD.items()})
    assert [each.affordable for each in result.candidates] == [False, True, True]
    assert (result.best.name, result.contenders, result.exit_status) == ("mid", ("mid",), 0)


def changed(column, row, value, table=LONG):
    return table.with_columns(table[column].clone().scatter(row, value))


def test_a_long_table_and_joined_files_give_the_same_pick(tmp_path):
    assert_usual(rd.select(LONG.sample(fraction=1, shuffle=True, seed=0), **AS_LONG))
    for (name,), rows in LONG.group_by("model"):
        rows.drop("model").write_csv(tmp_path / f"{name}.csv")
    assert_usual(rd.select(sorted(tmp_path.iterdir()), score="correct", cost="usd", **BUDGET))


def test_standard_input_is_read_once():
    command = [sys.executable, "-m", "rademacher", "select", "-", *FLAGS, "--afford", "0.5"]
    done = subprocess.run(command, input=LONG.write_csv(), capture_output=True, text=True)
    assert (done.returncode, done.stdout[:9]) == (0, "PASS  mid")


@pytest.mark.parametrize("ids", [IDS, list(range(N))], ids=["text", "numbers"])
@pytest.mark.parametrize("held", [dict, rd.read])
def test_a_table_of_costs_is_matched_by_name_and_id(held, ids):
    scores = {"id": ids, **RIGHT}
    costs = pl.DataFrame({"id": ids, **USD}).reverse().select("small", "id", "big", "mid")
    assert_usual(rd.select(held(scores), cost=costs, **BUDGET))
    half = {name: each[:100] for name, each in scores.items()}
    found = costs_in(rd.select(held(half), cost=costs, **BUDGET))
    assert found["mid"] == pytest.approx(USD["mid"][:100].mean())


def test_frames_are_matched_by_their_index():
    scores, costs = pd.DataFrame(RIGHT, index=IDS), pd.DataFrame(USD, index=IDS)
    result = rd.select(scores[:100], cost=costs[::-1], **BUDGET)
    assert costs_in(result)["mid"] == pytest.approx(USD["mid"][:100].mean())


def test_tables_without_ids_are_matched_by_position():
    assert_usual(rd.select(RIGHT, cost=USD, **BUDGET))
    assert_usual(rd.select(RIGHT, cost=rd.read(USD, bounds=(0, 2)), **BUDGET))
    with pytest.raises(rd.InputError, match="cannot be matched"):
        rd.select(RIGHT, cost={name: each[1:] for name, each in USD.items()}, **BUDGET)
    with pytest.raises(rd.InputError, match="no costs for 'big', 'small'"):
        rd.select(RIGHT, cost={"mid": USD["mid"]}, **BUDGET)


def test_whole_numbers_of_tokens_are_costs_and_not_ids():
    tokens = {name: np.random.default_rng(1).permutation(N) * 7 + 100 for name in RIGHT}
    result = rd.select(RIGHT, cost=tokens, afford=1000, largest=2000)
    assert costs_in(result) == pytest.approx(dict.fromkeys(RIGHT, 796.5))


@pytest.mark.parametrize("value", [2.5, -0.1])
def test_a_cost_outside_its_range_names_its_cell(tmp_path, value):
    changed("usd", 204, value).write_csv(path := tmp_path / "runs.csv")
    with pytest.raises(rd.InputError, match=rf"runs.csv.* 206, column 'usd'.*{value}.*largest="):
        rd.select(path, **AS_LONG)


def test_a_missing_cost_is_refused_or_counts_as_the_largest():
    table = changed("usd", 204, None)
    with pytest.raises(rd.InputError, match=r"(?s)'mid' has no cost for the id 'q4'.*'worst'"):
        rd.select(table, **AS_LONG)
    for missing in ("worst", "drop"):
        result = rd.select(table, missing=missing, **AS_LONG)
        assert (result.n, result.costs_filled) == (N, 1)
        assert costs_in(result)["mid"] == pytest.approx((USD["mid"].sum() - USD["mid"][4] + 2) / N)


def test_an_example_dropped_for_its_score_loses_its_costs():
    table = changed("usd", 4, None, changed("correct", 4, None))
    result = rd.select(table, missing="drop", **AS_LONG)
    assert (result.n, result.dropped, result.costs_filled) == (N - 1, 1, 0)
    assert costs_in(result) == pytest.approx({k: np.delete(v, 4).mean() for k, v in USD.items()})


def test_costs_are_averaged_over_tries_and_strata_as_scores_are():
    again = LONG.filter(model="mid").head(1).with_columns(usd=2.0)
    result = rd.select(pl.concat([LONG, again]), group="id", **AS_LONG)
    expected = {name: each.mean() for name, each in USD.items()}
    expected["mid"] += (2 - USD["mid"][0]) / 2 / N
    assert costs_in(result) == pytest.approx(expected)

    table = LONG.with_columns(topic=pl.Series((["x"] * 50 + ["y"] * 150) * 3))
    found = costs_in(rd.select(table, strata="topic", **AS_LONG))
    assert found == pytest.approx({k: (v[:50].mean() + v[50:].mean()) / 2 for k, v in USD.items()})


def test_a_cost_is_that_of_one_try_under_pass_at_k():
    result = rd.select(pl.concat([LONG, LONG]), reduce="pass@2", **AS_LONG)
    assert_usual(result)
    assert any("one try" in note for note in result.notes)


def test_the_tokens_of_inspect_logs_are_costs():
    logs = ROOT / "examples/suite"
    tokens = rd.select(logs, metric="tokens", bounds=(0, 5000)).candidates
    result = rd.select(logs, cost="tokens", afford=500, largest=5000)
    assert costs_in(result) == pytest.approx({each.name: each.estimate for each in tokens})


def test_a_log_metric_is_a_cost(tmp_path):
    for name in RIGHT:
        (tmp_path / name).mkdir()
        rows = (
            {"doc_id": i, "doc": {"q": i}, "filter": "none", "metrics": ["acc", "usd"]}
            | {"acc": RIGHT[name][i], "usd": USD[name][i], "filtered_resps": []}
            for i in range(N)
        )
        path = tmp_path / name / "samples_quiz_2025-01-01T00-00-00.000000.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
    assert_usual(rd.select(tmp_path, metric="acc", cost="usd", **BUDGET))


@pytest.mark.parametrize(("afford", "word"), [("0.11", "INCONCLUSIVE"), ("0.01", "FAIL")])
def test_with_none_affordable_every_format_says_so(tmp_path, capsys, afford, word):
    LONG.write_csv(path := tmp_path / "runs.csv")
    outputs = [f"--output={tmp_path}/out.{kind}" for kind in ("json", "csv", "md", "html")]
    extras = ["--ranks", "--baseline", "big", "--require", "0.1"]
    assert run(["select", str(path), *FLAGS, "--afford", afford, *extras, *outputs]) == 3
    text = capsys.readouterr().out
    assert text.startswith(word)
    assert "The nearest is small" in " ".join(text.split())
    found = json.loads((tmp_path / "out.json").read_text())
    assert (found["best"], found["require"]["met"], found["afford"]["met"]) == (None, False, False)
    assert pl.read_csv(tmp_path / "out.csv")["affordable"].to_list() == [False] * 3


def test_a_requirement_judges_the_pick_and_ranks_judge_scores_alone():
    result = rd.select(LONG, require=0.8, ranks=True, **AS_LONG)
    assert (result.afford.met, result.require.met, result.exit_status) == (True, False, 3)
    assert [each.rank_low for each in result.candidates] == [1, 2, 3]
    assert "the pick" in str(result)
    assert result.plot().get_xlabel().startswith("Mean cost")
    assert rd.select(LONG, require=0.6, **AS_LONG)


def test_other_metrics_and_directions_are_picked_within_the_budget():
    truth = np.arange(N) % 2
    guesses = {name: np.where(each, truth, 1 - truth) for name, each in RIGHT.items()}
    assert_usual(rd.select({"y": truth, **guesses}, label="y", metric="f1", cost=USD, **BUDGET))
    wrong = {name: 1 - each for name, each in RIGHT.items()}
    assert_usual(rd.select(wrong, better="lower", cost=USD, **BUDGET))
    result = rd.select(RIGHT, method="bootstrap", cost=USD, **BUDGET)
    assert (result.best.name, result.guarantee) == ("mid", "approximate")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"afford": None}, "cost needs afford=X"),
        ({"largest": None}, "cost needs afford=X"),
        ({"afford": -1}, "above 0"),
        ({"cost": None}, "afford cannot be used without cost"),
        ({"cost": 0.3}, "Give a budget as afford="),
        ({"cost": "correct"}, "another role"),
        ({"cost": "dollars"}, "no column 'dollars'"),
        *(
            ({"method": m}, f"the {m} method")
            for m in ("split", "adaptive", "calibrated", "rademacher")
        ),
        ({"compare": True}, "compare cannot"),
        ({"gap": 0.1}, "gap cannot"),
        ({"baseline": "big", "require_gain": 0}, "require_gain cannot"),
        ({"cluster": "id"}, "cluster cannot"),
    ],
)
def test_what_has_no_proof_is_refused(options, message):
    with pytest.raises(rd.InputError, match=message):
        rd.select(LONG, **AS_LONG | options)


def test_the_swe_bench_leaderboard():
    stem = ROOT.parent / "shared/data/swebench_verified_bash_only_2025"
    if not stem.with_suffix(".csv").exists():
        pytest.skip("The SWE-bench tables are not in ../shared/data.")
    costs = pl.read_csv(f"{stem}_cost_usd.csv").with_columns(pl.exclude("instance_id").clip(0, 3))
    result = rd.select(f"{stem}.csv", cost=costs, afford=0.6, largest=3)
    assert (sum(each.affordable for each in result.candidates), result.tried) == (18, 24)
    assert (result.best.estimate, result.best.bound) == pytest.approx((0.742, 0.682), abs=5e-4)


def test_flaky_examples_need_no_pick():
    tries = pl.concat([LONG, changed("correct", 0, 1 - LONG["correct"][0])])
    result = rd.select(tries, group="id", **AS_LONG | {"afford": 0.01})
    assert result.flaky
    assert str(result).startswith("FAIL")


def test_missing_costs_prove_no_failure():
    costs = {"a": [0.1, np.nan] * 200}
    asked = {"afford": 0.2, "largest": 1, "missing": "worst"}
    assert str(rd.select({"a": [1] * 400}, cost=costs, **asked)).startswith("INCONCLUSIVE")
    assert str(rd.select({"a": [1] * 400}, cost={"a": [0.1, 1] * 200}, **asked)).startswith("FAIL")


def test_a_cost_over_strata_is_not_called_the_mean():
    task = np.repeat(["easy", "hard"], [900, 100])
    scores, costs = {"big": np.ones(1000)}, {"big": np.where(task == "easy", 1, 0.05)}
    result = rd.select(scores, strata=task, cost=costs, afford=0.6, largest=1)
    assert result.candidates[0].cost == pytest.approx(0.525)
    assert "true cost, averaged over strata as the score is, of at most 0.6" in str(result)
