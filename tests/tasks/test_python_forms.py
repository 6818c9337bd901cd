"""Each command has a Python form that gives the same answer, from a path or from a frame."""

import json

import numpy as np
import pandas as pd
import pytest

import rademacher as rd

FORMS = {
    "select --exclude ms": (rd.select, {"exclude": "ms"}),
    "plan --exclude ms --gap 0.1": (rd.sample_size, {"exclude": ["ms"], "gap": 0.1}),
    "cdf --column ms --by site": (rd.cdf_band, {"column": "ms", "by": "site"}),
    "cdf --column ms --quantile 0.5": (rd.quantiles, {"column": "ms", "q": 0.5}),
    "threshold --score ms --label a --recall 0.8": (
        rd.threshold,
        {"score": "ms", "label": "a", "recall": 0.8},
    ),
    "slices --score a --by site": (rd.slices, {"score": "a", "by": "site"}),
}


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.binomial(1, [0.8, 0.6, 0.5], (300, 3)), columns=["a", "b", "test"])
    rows = rows.assign(ms=rng.integers(1, 900, 300), site=rng.choice(["east", "west"], 300))
    rows.to_csv("rows.csv", index=False)
    return rows


@pytest.mark.parametrize("command", FORMS)
def test_python_and_the_command_line_agree(command, cli, frame):
    function, options = FORMS[command]
    run = cli(*command.split(), "rows.csv", "--where", "test=1", "--json")
    assert run.status == 0, run.err
    printed = json.loads(run.out)
    assert f"Kept {frame.test.sum()} rows of 300, with 'test=1'." in printed["notes"]
    for where in ("test=1", ["test=1"], {"test": 1}):
        assert function("rows.csv", where=where, **options).to_dict() == printed
    held = function(frame, where={"test": 1}, **options).to_dict()
    assert held | {"notes": []} == printed | {"notes": []}


@pytest.mark.parametrize("command", FORMS)
def test_a_wrong_keyword_is_named(command, frame):
    function, options = FORMS[command]
    with pytest.raises(rd.InputError, match=r"no option 'wher'.*'where'"):
        function(frame, wher="test=1", **options)


@pytest.mark.parametrize("where", ["test=1", "test!=0"])
def test_a_column_fixed_by_where_is_no_candidate(where, frame):
    scores = rd.read("rows.csv", where=where, exclude="ms")
    assert scores.names == ("a", "b")
    assert np.array_equal(scores.values, frame.loc[frame.test == 1, ["a", "b"]])


def test_repeated_ids_in_a_frame_are_refused_unless_allowed(frame):
    options = {"score": "a", "by": "site"}
    twice = frame.assign(id=np.arange(300) // 2)
    with pytest.raises(rd.InputError, match="repeated"):
        rd.slices(twice, **options)
    assert "Repeats were allowed" in rd.slices(twice, allow_repeats=True, **options).notes[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: rd.quantiles("rows.csv", 0.5), "with column"),
        (lambda f: rd.cdf_band(f.ms, where="test=1"), "where cannot"),
        (lambda f: rd.threshold(f, score="ms", recall=0.8), "score and label"),
        (lambda f: rd.threshold(f.ms, f.a, recall=0.8, where="test=1"), "where cannot"),
        (lambda f: rd.slices(f.a, f[["site"]], where="test=1"), "where cannot"),
        (lambda f: rd.select(f, metric="acc"), "only with evaluation logs"),
        (lambda f: rd.select(rd.Scores(np.eye(2)), where="test=1"), "where cannot"),
        (lambda f: rd.sample_size(epsilon=0.1, where="test=1"), "where cannot"),
    ],
)
def test_no_option_is_ignored(call, message, frame):
    with pytest.raises(rd.InputError, match=message):
        call(frame)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: rd.select(np.eye(3), seed=0), "Give a seed with rng="),
        (lambda: rd.quantiles([1.0, np.nan], 0.5), "leave out such rows; the answer"),
        (lambda: rd.select({"y": [0, 1], "a": [0, 1]}, metric="f1"), "with label="),
        (lambda: rd.select({"y": [0, 1, 2], "a": [0, 1, 1]}, label="y", metric="f1"), "macro-f1"),
    ],
)
def test_a_newcomer_is_told_the_way_out(call, advice):
    with pytest.raises(rd.InputError, match=advice):
        call()


def test_a_label_among_the_features_is_pointed_out():
    table = {"size": [0.5, 0.1, 0.9], "label": [0, 1, 1]}
    assert "If it is a label" in rd.certify(table, kind="stumps").notes[0]
    assert not rd.certify(table, kind="stumps", exclude="label").notes
