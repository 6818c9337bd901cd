"""`reduce`, and the flaky examples."""

import itertools
import json

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.errors import InputError, Question
from rademacher.tables.options import Passes
from rademacher.tables.tries import pass_rates

GAP = float("nan")


def long(**runs):
    """Return a long table. A run lists each example's tries."""
    rows = [
        (f"q{k}", name, trial, float(score))
        for name, examples in runs.items()
        for k, tries in enumerate(examples)
        for trial, score in enumerate(tries)
    ]
    return pl.DataFrame(rows, schema=["task_id", "model", "trial", "passed"], orient="row")


LONG = {"candidate": "model", "score": "passed"}
A, B = [[1, 0, 0], [1, 1, 0], [0, 0, 0]], [[1, 1, 1, 0], [1, 1], [0, 1]]


def inspect_log(path, examples, reducer=None, **more):
    samples = [
        {"id": k, "epoch": epoch, "input": f"q{k}", "scores": {"match": {"value": score}}}
        for k, tries in enumerate(examples)
        for epoch, score in enumerate(tries, 1)
    ]
    best = [{"sample_id": k, "value": max(tries)} for k, tries in enumerate(examples)]
    config = {"epochs": len(examples[0]), "epochs_reducer": reducer and [reducer]}
    log = {"status": "success", "eval": {"task": "t", "model": "m", "config": config}}
    log |= {
        "samples": samples,
        "reductions": [{"scorer": "match", "reducer": "max", "samples": best}],
    }
    path.write_text(json.dumps(log | more))
    return path


@pytest.mark.parametrize("needs_all", [False, True])
def test_rates_are_those_of_every_subset(needs_all):
    for m, c, k in itertools.product(range(1, 7), range(7), range(1, 7)):
        if c <= m and k <= m:
            subsets = itertools.combinations([1] * c + [0] * (m - c), k)
            share = np.mean(list(map(all if needs_all else any, subsets)))
            assert pass_rates(np.array([c]), np.array([m]), Passes(k, needs_all)) == [share]


def test_long_wide_and_joined_tables_agree(tmp_path):
    expected = np.array([[2 / 3, 1], [1, 1], [0, 1]])
    assert rd.read(long(a=A, b=B), reduce="pass@2", **LONG).values == pytest.approx(expected)
    every = rd.read(long(a=A, b=B), reduce="pass^2", **LONG).values
    assert every == pytest.approx(np.array([[0, 0.5], [1 / 3, 1], [0, 0]]))
    for name, run in {"a": A, "b": B}.items():
        long(x=run).select("task_id", "passed").write_csv(tmp_path / f"{name}.csv")
    joined = rd.read([tmp_path / "a.csv", tmp_path / "b.csv"], reduce="pass@2")
    assert joined.values == pytest.approx(expected)
    assert rd.read(tmp_path / "a.csv", reduce="pass@2").values == pytest.approx(expected[:, :1])
    assert rd.read(tmp_path / "a.csv", reduce="mean").values[:, 0] == pytest.approx(
        [1 / 3, 2 / 3, 0]
    )


def test_the_id_is_asked_for_where_another_column_may_number_the_repeats():
    table = long(a=A * 4).select(sample_id="trial", task_id="task_id", passed="passed")
    with pytest.raises(Question, match="Which column") as asked:
        rd.read(table, reduce="pass@2", score="passed")
    answer = asked.value.answers["They share 'task_id'"]
    assert rd.read(table, reduce="pass@2", score="passed", **answer).n == 12


def test_tries_are_reduced_before_groups_and_clusters_are_averaged():
    table = long(a=A).with_columns(repo=pl.col("task_id") == "q2").drop("model", "trial")
    for design in {"group": "repo"}, {"cluster": "repo", "largest": 2}:
        scores = rd.read(table, id="task_id", reduce="pass@2", **design)
        assert scores.values[:, 0] == pytest.approx([5 / 6, 0])


def test_accuracy_against_labels():
    table = {"id": [1, 1, 2, 2], "y": ["x", "x", "z", "z"], "a": ["x", "z", "x", "x"]}
    assert rd.read(table, label="y", reduce="pass@2").values[:, 0].tolist() == [1, 0]
    with pytest.raises(InputError, match="no mean of one score"):
        rd.read(table, label="y", metric="f1", positive="x", reduce="pass@2")


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        ({"a": A, "b": B}, {"reduce": "pass@3"}, "'b' has 2 repeats of the id 'q1'"),
        ({"a": [[1], [0]]}, {"reduce": "pass^2"}, "1 repeat of the id 'q0'"),
        ({"a": [[1, 0.5], [1, 0]]}, {"reduce": "pass@2"}, "the score is 0.5"),
        ({"a": A}, {"reduce": "pass@2", "bounds": (0, 5)}, "Leave out bounds"),
        ({"a": A}, {"reduce": "pass@0"}, "reduce must be"),
        ({"a": A}, {"reduce": "max"}, "reduce must be"),
    ],
)
def test_refusals(runs, options, message):
    with pytest.raises(InputError, match=message):
        rd.read(long(**runs), id="task_id", **options, **LONG)


def test_reduce_needs_ids():
    with pytest.raises(InputError, match="no example id"):
        rd.select(np.ones((6, 2)), reduce="pass@1")


def test_gaps_are_bracketed():
    table = long(a=[[0, 0, GAP], [1, 1, 1], [1, 0, 0]], b=[[1, 1, GAP], [1, 1, 1]])
    with pytest.raises(Question, match="missing"):
        rd.read(table, reduce="pass@2", **LONG)
    scores = rd.read(table, reduce="pass^2", missing="worst", **LONG)
    assert scores.values == pytest.approx(np.array([[0, 1 / 3], [1, 1], [0, 0]]))
    assert scores.best_case == pytest.approx(np.array([[0, 1], [1, 1], [0, 1]]))
    assert [each.ids for each in scores.provenance.flaky] == [("q2",), ()]
    assert rd.read(table, reduce="pass^2", missing="drop", **LONG).values.tolist() == [[1, 1]]


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("reduce", ["pass@2", "pass^2"])
def test_a_gate_holds_whatever_the_gaps_hide(reduce, better):
    def gain(old, new):
        table = long(old=[[1, 0, old], [1, 1, 0]] * 10, new=[[0, 1, new], [0, 0, 1]] * 10)
        options = {"reduce": reduce, "better": better, "missing": "worst", "allow_repeats": True}
        return rd.compare(table, margin=0.1, **options, **LONG).gain

    open_ended = gain(GAP, GAP)
    hidden = [gain(0, 1), gain(1, 0)]
    assert open_ended.low == pytest.approx(min(each.low for each in hidden))
    assert open_ended.high == pytest.approx(max(each.high for each in hidden))


def test_results_name_the_reduction_and_the_flaky_examples():
    table = long(old=A, new=B)
    for command, options in (rd.select, {}), (rd.compare, {"margin": 0.1}):
        result = command(table, reduce="pass@2", **options, **LONG)
        assert (result.reduce, result.quantity) == ("pass@2", "pass@2 of passed")
        assert [(f.name, f.count, f.repeated, f.ids) for f in result.flaky] == [
            ("old", 2, 3, ("q0", "q1")),
            ("new", 2, 3, ("q0", "q2")),
        ]
        assert "new has repeats that disagree on 2 of 3: q0, q2" in str(result)
    assert rd.select(table, group="task_id", **LONG).flaky[0].ids == ("q0", "q1")
    assert rd.select(table.filter(trial=0).drop("trial"), **LONG).flaky == ()
    topics = {"topic": ["x", "x", "y", "y"], "a": [1, 0, 1, 1]}
    assert rd.select(topics, group="topic").flaky == ()


def test_reduce_overrides_the_reducer_of_a_log(tmp_path):
    old = inspect_log(tmp_path / "old.json", A, "max")
    own = rd.read(old)
    assert own.values[:, 0].tolist() == [1, 1, 0]
    assert own.provenance.flaky[0].ids == ("t/0", "t/1")
    assert rd.read(old, reduce="mean").values[:, 0] == pytest.approx([1 / 3, 2 / 3, 0])
    assert rd.read(old, reduce="pass^2", metric="match").values[:, 0] == pytest.approx(
        [0, 1 / 3, 0]
    )
    new = inspect_log(tmp_path / "new.json", [[1, 1], [0, 1], [0, 0]])
    result = rd.compare(old, new, margin=0.1, reduce="pass@2")
    assert (result.old_estimate, result.new_estimate) == pytest.approx((5 / 9, 2 / 3))
    assert result.scoring_changes == ()


def test_early_stopping_is_refused(tmp_path):
    results = {"early_stopping": {"early_stops": [{"id": 0, "epoch": 4}]}}
    path = inspect_log(tmp_path / "a.json", A, results=results)
    with pytest.raises(InputError, match="early stopping"):
        rd.read(path, reduce="pass@1")
    assert rd.read(path, reduce="mean").values[:, 0].tolist() == [1, 1, 0]


def test_pass_at_k_agrees_with_inspect(shared):
    path = shared("data/inspect_pairs/passk/old.eval")
    own = rd.read(path)
    k = own.provenance.score.rpartition("_")[2]
    assert rd.read(path, reduce=f"pass@{k}").values == pytest.approx(own.values)


def test_a_race_replays_reduced_scores_and_keeps_no_state_of_them(tmp_path):
    table = long(a=[[1, 1, 0]] * 200, b=[[0, 0, 0], [0, 0, 1]] * 100)
    for more in {}, {"group": "task_id"}:
        result = rd.race(table, reduce="pass@2", **LONG, **more)
        assert (result.best.name, result.best.estimate) == ("a", 1)
        assert any("pass@2" in note for note in result.notes)
    with pytest.raises(InputError, match="reduce cannot be used with state"):
        rd.race(table, reduce="pass@2", state=tmp_path / "race.json", **LONG)
