"""Long tables whose column of candidates was not named."""

import shlex

import numpy as np
import pandas as pd
import pytest

import rademacher as rd
from rademacher.core.errors import Question
from rademacher.tables import table

LONG = {"candidate": "model", "score": ["score"]}


def long_table(column="model", n=40):
    scores = np.random.default_rng(0).integers(2, size=3 * n)
    ids = [f"q{k}" for k in range(n)] * 3
    return pd.DataFrame({"id": ids, column: np.repeat(["ash", "elm", "oak"], n), "score": scores})


def asked(data, **options):
    with pytest.raises(Question) as raised:
        rd.read(data, **options)
    return raised.value


@pytest.mark.parametrize("column", ["model", "Anbieter"])
def test_the_first_answer_names_the_candidates_and_the_others_say_that_they_pool(column):
    (_, first), *others = asked(long_table(column).assign(topic="law")).answers.items()
    assert first == LONG | {"candidate": column}
    assert len(others) > 1
    assert all(f"averaged over every '{column}'" in meaning for meaning, _ in others)


def test_candidates_are_found_past_the_first_rows(monkeypatch):
    monkeypatch.setattr(table, "HEAD_ROWS", 30)
    assert next(iter(asked(long_table()).answers.values())) == LONG


@pytest.mark.own_part_sizes
@pytest.mark.parametrize(
    "command", ["select", "race", "plan --gap 0.01", "compare --margin 0.1"], ids=str
)
def test_every_command_offers_it_first_through_other_questions(command, cli, tmp_path):
    data = pd.concat([long_table(), long_table().iloc[::40]]).assign(latency_ms=250.5)
    data.loc[5, "score"] = None
    data.to_csv(tmp_path / "t.csv", index=False)
    refused = cli(*command.split(), tmp_path / "t.csv")
    first = next(line for line in refused.err.splitlines() if line.startswith("    rademacher"))
    assert "--candidate model" in first
    assert cli(*shlex.split(first)[1:]).status in (0, 3, 4)


@pytest.mark.parametrize("way", [{"group": "id"}, {"allow_repeats": True}, {"reduce": "mean"}])
def test_a_run_that_pools_models_says_so(way):
    assert "averaged over every 'model'" in " ".join(rd.read(long_table(), **way).notes)
    for honest in long_table().assign(model="ash"), long_table("run"):
        assert "averaged over every" not in " ".join(rd.read(honest, **way).notes)


def test_models_are_not_pooled_in_silence_where_no_column_is_named_as_ids():
    data = long_table(n=200).rename(columns={"id": "Frage"}).assign(score=[0, 1] * 300)
    first, *others = asked(data).answers.items()
    assert first[1] == {"id": "Frage", **LONG}
    assert all("averaged over every 'model'" in meaning for meaning, _ in others)


@pytest.mark.parametrize(
    "command", ["select", "race", "threshold --label y --score p --recall 0.5"]
)
def test_models_that_are_stacked_with_no_ids_raise_a_question(command, cli, tmp_path):
    data = long_table().drop(columns="id")
    if "threshold" in command:
        data = data.rename(columns={"score": "y"}).assign(p=np.random.default_rng(1).random(120))
    data.to_csv(tmp_path / "t.csv", index=False)
    refused = cli(*command.split(), tmp_path / "t.csv")
    offered = [x for x in refused.err.splitlines() if x.startswith("    rademacher")]
    assert "its rows differ in 'model'" in refused.err
    assert [shlex.split(x)[-1] for x in offered] == ["model=ash", "--allow-repeats"]


def test_the_answers_about_stacked_models_keep_one_or_pool_them():
    data = long_table().drop(columns="id")
    one, pooled = (rd.read(data, **way) for way in asked(data).answers.values())
    assert (one.n, pooled.n) == (40, 120)
    assert "averaged over every 'model'" in " ".join(pooled.notes)


def test_one_model_or_distinct_examples_raise_no_question():
    assert rd.read(long_table().drop(columns="id").assign(model="ash")).n == 120
    assert rd.read(long_table().assign(id=[f"q{k}" for k in range(120)])).n == 120


def test_tries_and_slips_are_not_taken_for_candidates():
    tries = long_table("response")
    slip = long_table("topic").iloc[:41]
    for data in tries, slip:
        assert next(iter(asked(data).answers.values())) == {"group": "id"}


def test_a_repeat_within_a_candidate_asks_for_nothing_that_was_given():
    question = str(asked(pd.concat([long_table()] * 2, ignore_index=True), **LONG))
    assert "candidate=" not in question
    assert "where='COLUMN=VALUE'" in question


def test_a_question_that_no_answer_settles_tells_of_the_fault():
    data = {"score": ["-", *["0.5", "0.7"] * 20], "latency_ms": range(100, 510, 10)}
    question = asked(data)
    assert not question.answers
    assert "row 0, column 'score': '-' is not a finite number" in str(question)
    assert "every such cell is empty" in str(question)


def test_a_series_is_called_one():
    with pytest.raises(rd.InputError, match="the series, row 1"):
        rd.read(pd.Series([0.5, 7]))
