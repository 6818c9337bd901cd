"""A table of another shape is refused by name, and its honest look-alikes are read."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import rademacher as rd

MODELS = "model,algebra,code,law\nalpha,0.9,0.5,0.7\nbeta,0.8,0.4,0.6\n"
SHAPES = [
    ("y_true,good,bad\n0,0,1\n1,1,1\n", "label='y_true'"),
    ("Label,a,b\n0,0,1\n1,1,1\n", "label='Label'"),
    ("id,answer,svm_proba\nq1,cat,0.2\nq2,dog,0.9\n", "label='answer'"),
    ("class,a\n" + "spam,0.9\nham,0.2\n" * 20, "label='class'"),
    (MODELS, "rows='candidates'"),
    (",q1,q2\ngpt-4o,1,0\nLlama-3-8B,0,1\n", "rows='candidates'"),
    ("model,accuracy\na,0.9\nb,0.8\n", "count=N"),
    ("params,split0_test_score,mean_test_score\na,0.9,0.8\nb,0.7,0.8\n", "cv_results_"),
    ("number,value,params_x,state\n0,0.9,0.1,COMPLETE\n1,0.8,0.3,COMPLETE\n", "Optuna"),
]


@pytest.mark.parametrize(("content", "message"), SHAPES)
def test_other_shapes_are_refused_unless_one_insists(read, content, message):
    with pytest.raises(rd.InputError, match=f"(?s){message}.*(rows='examples'|score=)"):
        read(content)
    assert read(content, rows="examples").n == content.count("\n") - 1


def test_excluding_the_count_does_not_make_accuracies_scores(read):
    with pytest.raises(rd.InputError, match="count='n'"):
        read("name,accuracy,n\na,0.9,500\nb,0.8,500\n", exclude="n")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("label_smoothing,target_encoder\n1,0\n0,1\n", {"label_smoothing": 1, "target_encoder": 1}),
        ("name,a\nAda,1\nAlan,0\nGrace,1\n", {"a": 2}),
        ("model,reference\n1,0\n0,1\n1,1\n", {"model": 2, "reference": 2}),
        ("id,target,prediction,ok\nq1,A,A,1\nq2,B,C,0\n", {"ok": 1}),
        ("test,pass\nt1,1\nt2,0\n", {"pass": 1}),
        ("test,pass\nt1,pass\nt2,fail\n", {"pass": 1}),
        ("id,Llama-3-ID,shop_id\nx,1,0\ny,0,2\nz,1,2\n", {"Llama-3-ID": 2}),
        ("a,b,c,d,e\nY,t,C,Y,0.5\nN,f,I,Y,0.5\n", {"a": 1, "b": 1, "c": 1, "d": 2, "e": 1}),
        ("id,grade,sex,a\nx,C,F,1\ny,F,F,0\n", {"a": 1}),
        ("# a=1, b=2\na,b\n1,0\n1,1\n", {"a": 2, "b": 1}),
        ("# a=1, b=2\na\n1\n0\n1\n", {"a": 2}),
    ],
)
def test_look_alikes_are_read(read, content, expected):
    scores = read(content)
    assert dict(zip(scores.names, scores.values.sum(axis=0), strict=True)) == expected


def test_rows_of_candidates_are_turned(read):
    values = [[0.9, 0.5, 0.7], [0.8, 0.4, 0.6]]
    frame = pd.DataFrame(values, index=["alpha", "beta"])
    for scores in (read(MODELS, rows="candidates"), rd.read(frame, rows="candidates")):
        assert (scores.names, scores.values.T.tolist()) == (("alpha", "beta"), values)
    assert rd.read(np.array(values), rows="candidates").values.T.tolist() == values
    assert read(MODELS, rows="candidates", exclude=["beta", "law"]).values.tolist() == [
        [0.9],
        [0.5],
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("law", "Average", "'Average'.*Exclude it"),
        ("0.4", "", "column 'code', row 'beta'.*missing"),
        ("0.4", "40", "line 3, column 'code'"),
        ("beta", "alpha", "line 3.*repeated"),
    ],
)
def test_faults_in_rows_of_candidates_are_placed(read, old, new, message):
    with pytest.raises(rd.InputError, match=message):
        read(MODELS.replace(old, new), rows="candidates")


@pytest.mark.parametrize("levels", [None, ["model", "seed"]])
@pytest.mark.parametrize("index", [None, "id"])
def test_a_second_header_is_no_example(read, levels, index):
    columns = pd.MultiIndex.from_tuples([("a", 0), ("b", 1)], names=levels)
    frame = pd.DataFrame(np.ones((6, 2)), columns=columns).rename_axis(index)
    with pytest.raises(rd.InputError, match=r"line 2.*MultiIndex"):
        read(frame.to_csv())


def test_letters_are_scores_for_slices_too():
    table = {"ok": list("YN" * 40), "kind": list("ab" * 40)}
    found = rd.slices(table, score="ok", by="kind")
    assert found == rd.slices(table | {"ok": [1, 0] * 40}, score="ok", by="kind")


def marked(name, right="1", wrong="0"):
    """A model that always says 1, so that its correctness is a perfect copy of the label."""
    return f"label,pred,{name}\n1,1,{right}\n1,1,{right}\n1,1,{right}\n0,1,{wrong}\n"


@pytest.mark.parametrize("metric", ["accuracy", "f1", "auc"])
@pytest.mark.parametrize(
    "content",
    [
        marked("correct"),
        marked("Is Correct", "TRUE", "FALSE"),
        marked("isCorrect", "yes", "no"),
        marked("pred_exact_match", "1.0", "0.0"),
        marked("svm_correct") + "1,1,\n",
    ],
)
def test_correctness_is_not_taken_for_a_prediction(read, content, metric):
    with pytest.raises(
        rd.InputError, match=r"(?s)whether a prediction was right.*score=\['pred'\]"
    ):
        read(content, label="label", metric=metric)


def test_each_way_out_of_correctness_among_predictions_works(read):
    content = marked("correct")
    assert read(content, label="label", exclude="correct").names == ("pred",)
    assert read(content, label="label", rows="examples").names == ("pred", "correct")
    assert read(content, label="label", score="pred").values.mean() == 0.75
    alone = "label,correct\n1,1\n1,1\n1,1\n0,0\n"
    with pytest.raises(rd.InputError, match=r"label=None.*score=\['correct'\]"):
        read(alone, label="label")
    assert read(alone, score="correct").values.mean() == 0.75


def test_predictions_with_a_name_like_correctness_are_read(read):
    assert read("human_correct,judge_correct\n1,1\n0,1\n", label="human_correct").n == 2
    assert read("y,p_correct\n1,0.9\n0,0.2\n", label="y", metric="auc").n == 2
    assert read("y,spell_correct\ncat,cat\ndog,cat\n", label="y").n == 2
    assert read("y,bias_corrected\n1,1\n0,1\n", label="y").n == 2
    runs = {"y": [1, 0], "a": [1, 1], "b": [1, 0], "b_correct": [1, 1]}
    assert rd.compare(runs, label="y", old="a", new="b", margin=0.1).n == 2


def test_a_row_of_totals_is_refused_before_a_column_of_them():
    scores = pd.DataFrame(np.random.default_rng(0).integers(2, size=(60, 4)), columns=list("abcd"))
    scores.loc["Total"] = scores.sum()
    table = scores.assign(Total=scores.sum(axis=1)).rename(index="q{}".format)
    table = table.rename(index={"qTotal": "Total"}).rename_axis("id").reset_index()
    with pytest.raises(rd.InputError, match="where='id!=Total'"):
        rd.read(table)
    assert rd.read(table, where="id!=Total", exclude="Total", rows="examples").n == 60


TALLIES = {
    "votes": (rd.arena, {"model_a": ["x"] * 2, "model_b": ["y"] * 2, "winner": ["x", "y"]}),
    "scores": (partial(rd.select, score="correct"), {"topic": ["law"] * 2, "correct": [1, 0]}),
}


@pytest.mark.parametrize("kind", TALLIES)
def test_a_tally_is_not_read_as_one_example_in_each_row(kind):
    task, columns = TALLIES[kind]
    tally = pd.DataFrame({**columns, "count": [90, 10]})
    with pytest.raises(rd.InputError, match="seems to count the examples"):
        task(tally)
    rows = tally.loc[tally.index.repeat(tally["count"])].reset_index(drop=True)
    assert task(rows.drop(columns="count")).candidates[0].estimate == 0.9
    assert task(tally, allow_repeats=True).n == 2
    assert task(tally.assign(id=["q1", "q2"])).n == 2
    assert task(rows.assign(count=7)).n == 100


def test_a_histogram_is_not_read_as_one_latency_in_each_row():
    bins = {"ms": [10, 20, 40, 80], "count": [5, 900, 90, 5]}
    with pytest.raises(rd.InputError, match="seems to count the examples"):
        rd.quantiles(bins, 0.5, column="ms")
    with pytest.raises(rd.InputError, match="seems to count the examples"):
        rd.compare(bins, bins, quantile=0.5, column="ms", margin=1)
    assert rd.quantiles(bins, 0.5, column="count").n == 4


def test_a_tally_of_two_named_runs_is_refused():
    tally = {"old": [1, 1, 0, 0], "new": [0, 1, 0, 1], "count": [900, 50, 45, 5]}
    with pytest.raises(rd.InputError, match="seems to count the examples"):
        rd.compare(tally, old="old", new="new", margin=0.01)
