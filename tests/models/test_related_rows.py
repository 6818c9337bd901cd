"""Ids and spare columns that relate a model's rows are asked about, in frames as in files."""

import shlex
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import rademacher as rd
from rademacher.cli.app import run
from rademacher.core.errors import Question
from rademacher.models.fitted import stream

FEATURES = list("abcd")
TREE = DecisionTreeClassifier(random_state=0)


def visits(name="id", seed=0):
    """Return 2 to 8 visits of each of 140 patients, whose labels are coin flips."""
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(140), 2 + np.arange(140) % 7)
    X = rng.normal(size=(140, 4))[patient] + rng.normal(0, 0.05, (len(patient), 4))
    frame = pd.DataFrame(X, columns=FEATURES).assign(y=rng.integers(2, size=140)[patient])
    return frame.assign(**{name: patient}).sample(frac=1, random_state=0, ignore_index=True)


def fitted():
    rows = visits(seed=1)
    return DecisionTreeClassifier(random_state=0).fit(rows[FEATURES], rows.y)


def certify(data, frame, **options):
    model = TREE if data == "split" else fitted()
    return rd.certify_model(model, frame, target="y", data=data, **options)


FRAMES = {
    "an excluded id": (visits(), ["id"]),
    "polars": (pl.DataFrame(visits().to_dict("list")), ["id"]),
    "an index": (visits("patient_id").set_index("patient_id"), []),
    "a unit beside an id": (visits("Patient").assign(id=range(700)), ["id", "Patient"]),
    "words": (visits("farm").assign(farm=lambda rows: "f" + rows.farm.astype(str)), ["farm"]),
}


@pytest.mark.parametrize("metric", [None, "f1"])
@pytest.mark.parametrize("data", ["split", "holdout"])
@pytest.mark.parametrize("kind", FRAMES)
def test_related_rows_are_refused_and_each_answer_works(kind, data, metric):
    frame, exclude = FRAMES[kind]
    with pytest.raises(Question) as asked:
        certify(data, frame, exclude=exclude, metric=metric)
    ways = list(asked.value.answers.values())
    assert ways[0].keys() == ({"group"} if metric is None else {"cluster", "largest"})
    results = [certify(data, frame, exclude=exclude, metric=metric, **way) for way in ways]
    assert results[0].bound > 0.5 if metric is None else results[0].bound < 0.5
    assert any("Repeats were allowed" in note for note in results[-1].notes)


@pytest.mark.parametrize("name", ["id", "patient_id"])
def test_a_split_finds_ids_among_the_features(name):
    frame = visits(name)
    with pytest.raises(Question, match=f"'{name}'") as asked:
        certify("split", frame)
    assert certify("split", frame, **next(iter(asked.value.answers.values()))).n == 28
    with pytest.raises(Question, match=f"'{name}'") as asked:
        rd.certify_model(TREE, frame.drop(columns="y"), frame.y, data="split")
    assert list(asked.value.answers.values()) == [{"allow_repeats": True}]


def test_a_split_takes_the_name_of_the_ids():
    frame = visits("case_number")
    with pytest.raises(Question, match=r"'case_number'.*is repeated"):
        certify("split", frame, id="case_number")
    assert certify("split", frame, id="case_number", group="case_number").n == 28


def test_a_repeated_index_is_refused_wherever_a_frame_is_taken():
    frame = visits("patient_id").set_index("patient_id")
    X, y = frame[FEATURES], frame.y
    network = MLPClassifier([2], tol=1, n_iter_no_change=1, random_state=0).fit(X, y)
    for call in (
        lambda **more: rd.certify_model(TREE, X, y, data="split", **more),
        lambda **more: rd.certify_model(fitted(), X, y, data="holdout", **more),
        lambda **more: rd.certify_model(
            LogisticRegression().fit(X, y), X, y, data="training", **more
        ),
        lambda **more: rd.evaluate({"tree": fitted()}, X, y, **more),
        lambda **more: rd.capacities(network, X, y, **more),
    ):
        with pytest.raises(Question, match="is repeated"):
            call()
        assert any("Repeats were allowed" in note for note in call(allow_repeats=True).notes)
    assert rd.evaluate({"tree": fitted()}, X, y, group=X.index.to_numpy()).n == 140


def first_feature(rows):
    return (np.asarray(rows["a"]) > 0).astype(int)


def in_batches(frame, container):
    parts = (frame[start : start + 100] for start in range(0, len(frame), 100))
    return [(container(part.drop(columns="y")), part.y.to_numpy()) for part in parts]


ID_HOLDERS = {
    "a column": lambda rows: rows,
    "an index": lambda rows: rows.set_index("id"),
    "polars": lambda rows: pl.DataFrame(rows.to_dict("list")),
    "arrow": lambda rows: pl.DataFrame(rows.to_dict("list")).to_arrow(),
}


@pytest.mark.parametrize("kind", ID_HOLDERS)
def test_an_id_that_comes_again_in_a_late_batch_is_refused(kind, monkeypatch):
    monkeypatch.setattr(stream, "_MOST_KEPT_CELLS", 1)
    batches = in_batches(visits().assign(id=np.arange(700) % 650), ID_HOLDERS[kind])
    for call in (
        lambda **more: rd.certify_model(first_feature, batches, data="holdout", **more),
        lambda **more: rd.evaluate({"rule": first_feature}, batches, **more),
    ):
        with pytest.raises(Question, match=r"is repeated.*50 repeats"):
            call()
        assert any("Repeats were allowed" in note for note in call(allow_repeats=True).notes)


@pytest.mark.parametrize(
    "container",
    [
        *ID_HOLDERS.values(),
        lambda rows: rows.drop(columns="id").reset_index(drop=True),
        lambda rows: pl.DataFrame(rows.drop(columns="id").to_dict("list")),
    ],
)
def test_batches_of_independent_rows_pass(container):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(-1, 2, size=(700, 4)), columns=FEATURES)
    frame = frame.assign(y=rng.integers(2, size=700), id=rng.permutation(700))
    result = rd.certify_model(first_feature, in_batches(frame, container), data="holdout")
    assert (result.n, result.notes) == (700, ())


def test_allow_repeats_is_true_or_false():
    frame = visits().drop_duplicates("id")
    X, y = frame[FEATURES], frame.y
    network = MLPClassifier([2], tol=1, n_iter_no_change=1, random_state=0).fit(X, y)
    for call in (partial(rd.evaluate, {"tree": fitted()}), partial(rd.capacities, network)):
        with pytest.raises(rd.InputError, match="allow_repeats is True or False, not 'false'"):
            call(X, y, allow_repeats="false")
        assert call(X, y, allow_repeats=np.False_).n == 140


@pytest.mark.parametrize("data", ["split", "holdout"])
def test_a_group_settles_repeated_ids_and_the_copies_within_it(data):
    frame = pd.concat([visits().drop_duplicates("id")] * 3)
    assert certify(data, frame, exclude="id", group=frame["id"].to_numpy()).n in (28, 140)


@pytest.mark.parametrize("data", ["split", "holdout"])
def test_independent_rows_pass_with_a_restarted_index_and_columns_that_leak(data):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(800, 4)), np.tile(range(400), 2), FEATURES)
    delay = (20 * frame.a + rng.normal(0, 20, 800)).round()
    frame = frame.assign(y=(delay > 15) * 1, delay=delay, id=rng.permutation(800))
    frame["store_id"] = rng.integers(40, size=800)
    assert certify(data, frame, exclude=["id", "delay"]).n in (160, 800)


def test_strata_that_are_named_as_ids_are_asked_about():
    with pytest.raises(Question, match="named as an id") as asked:
        certify("holdout", visits(), strata="id")
    assert certify("holdout", visits(), **next(iter(asked.value.answers.values()))).n == 140


@pytest.mark.parametrize("kind", ["an excluded id", "a unit beside an id"])
@pytest.mark.parametrize("flags", [[], ["--metric", "f1"]])
def test_each_command_that_is_offered_works_when_pasted(kind, flags, tmp_path, capsys):
    model, table = tmp_path / "m.skops", tmp_path / "t.csv"
    skops.io.dump(fitted(), model)
    FRAMES[kind][0].to_csv(table, index=False)
    assert run(["model", str(model), str(table), "--target", "y", "--data", "holdout", *flags]) == 2
    lines = map(str.strip, capsys.readouterr().err.splitlines())
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("rademacher model")]
    assert [run(command) for command in commands] == [0, 0]


def test_an_excluded_column_of_vectors_is_passed_over():
    frame = pl.DataFrame(visits().drop_duplicates("id").to_dict("list"))
    frame = frame.with_columns(embedding=pl.Series(np.ones((140, 3))))
    assert certify("split", frame, exclude=["id", "embedding"]).n == 28
