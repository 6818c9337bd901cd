"""Strata and clusters in logs give what tables give, and the harness's own headlines."""

import json

import numpy as np
import pytest
from lm_eval_logs import lm_eval, noted, write

import rademacher as rd
from rademacher.core.errors import InputError

UNEVEN = {"t": [1, 1], "u": [1, 0, 0, 0, 0, 0]}
MACRO, POOLED = 7 / 12, 3 / 8


def advised(folder, **options):
    """Return the conditions that end a refusal, and the refusal."""
    with pytest.raises(InputError) as refusal:
        rd.read(folder, **options)
    (where,) = (way["where"] for way in refusal.value.answers.values() if "where" in way)
    return where, str(refusal.value)


@pytest.mark.parametrize(
    "options",
    [
        {"strata": "task"},
        {"strata": "passage", "weights": "rows"},
        {"strata": "task", "group": ["task", "passage"]},
        {"cluster": "passage", "largest": 4},
    ],
)
@pytest.mark.parametrize("missing", ["worst", "drop"])
def test_logs_give_what_a_table_gives(tmp_path, options, missing):
    own = {
        "a": {"t": [1, 0, 1, 1], "u": [0, 0.5, 1, 1, 0, 1]},
        "b": {"t": [0, 0, 1, 0], "u": [1, 0, 0, 1, 1]},
    }
    for model, tasks in own.items():
        write(tmp_path, tasks, model=model)
    cells = [(task, i) for task, scores in own["a"].items() for i in range(len(scores))]
    columns = {"task": [task for task, _ in cells], "passage": [f"{i // 2}" for _, i in cells]}
    table = {name: columns[name] for name in columns if name in str(options)}
    table["id"] = [f"{task}/{i}" for task, i in cells]
    table |= {model: [[*own[model][task], np.nan][i] for task, i in cells] for model in own}
    ours, theirs = (rd.read(data, missing=missing, **options) for data in (tmp_path, table))
    assert ours.measure == theirs.measure
    assert (ours.filled, ours.dropped) == (theirs.filled, theirs.dropped) != (0, 0)
    assert ours.grouped_by == theirs.grouped_by
    assert ours.values == pytest.approx(theirs.values)
    assert ours.with_gaps_at_best("b").values == pytest.approx(theirs.with_gaps_at_best("b").values)
    assert ours.companions.keys() == theirs.companions.keys()
    for role, companion in ours.companions.items():
        assert companion.tolist() == theirs.companions[role].tolist()


@pytest.mark.parametrize(
    ("stated", "weights", "other"), [(MACRO, "equal", "rows"), (POOLED, "rows", "equal")]
)
def test_the_note_names_the_weights_that_give_the_headline(tmp_path, cli, stated, weights, other):
    write(tmp_path, UNEVEN, group=stated)
    right, wrong = (rd.read(tmp_path, strata="task", weights=each) for each in (weights, other))
    assert noted(right, f"'suite' is {stated:.4f} for 'm'")
    assert noted(right, f"weights='{weights}', as here, reproduces it")
    assert noted(wrong, f"weights='{weights}' reproduces it")
    assert noted(wrong, f"'m' has {MACRO + POOLED - stated:.4f}")
    out = cli("select", tmp_path, "--strata", "task", "--weights", weights, "--json").out
    assert json.loads(out)["best"]["estimate"] == pytest.approx(stated)


def test_both_weights_or_neither_may_give_the_headline(tmp_path):
    write(tmp_path, {"t": [1, 1], "u": [1, 0]}, group=0.75)
    assert noted(rd.read(tmp_path, strata="task"), "Both weights='equal' and weights='rows'")
    write(tmp_path, {"t": [1, 1], "u": [1]}, model="short")
    assert noted(rd.read(tmp_path, strata="task", missing="drop"), "Neither choice")


def test_a_group_of_only_some_tasks_is_not_said_to_be_reproduced(tmp_path):
    write(tmp_path, UNEVEN, group=MACRO)
    assert noted(rd.read(tmp_path), "which strata='task' reproduces")
    write(tmp_path, {"v": [1, 0]}, day=2)
    assert not noted(rd.read(tmp_path), "reproduces")
    assert noted(rd.read(tmp_path, strata="task"), "its tasks: 'suite' (weights='equal')")
    assert noted(rd.read(tmp_path, strata="task", where="task!=v"), "as here, reproduces")


def test_several_tasks_lead_to_strata(tmp_path, cli):
    write(tmp_path, UNEVEN)
    assert noted(rd.read(tmp_path), "add strata='task'")
    assert "add --strata task" in cli("select", tmp_path, "--json").out
    assert noted(rd.read(tmp_path, group="task"), "about new tasks")
    assert not noted(rd.read(tmp_path, where="task=u"), "strata=")
    assert not noted(rd.read(tmp_path, strata="task"), "strata=")


@pytest.mark.parametrize("shared", [1, 11])
def test_shared_questions_are_refused_with_flags_that_work(tmp_path, shared):
    x, y = ([({"q": f"{task}{i}", "kind": 0}, 1) for i in range(10)] for task in "xy")
    x += [({"q": i, "kind": 1}, 0) for i in range(2)]
    lm_eval(tmp_path, x=x, y=y + x[:shared] * 2)
    assert not noted(rd.read(tmp_path), "strata=")
    where, message = advised(tmp_path, strata="task")
    assert "would not be independent" in message
    assert rd.read(tmp_path, strata="task", where=where).n == 12
    # Copies within one stratum are averaged, as they are without strata.
    assert rd.read(tmp_path, strata="kind").n == rd.read(tmp_path).n


@pytest.mark.parametrize(("field", "left"), [("task", "t"), ("score", "easy")])
def test_a_stratum_emptied_by_drop_does_not_vanish(tmp_path, field, left):
    lm_eval(tmp_path, t=[({"score": "easy"}, 1)], u=[({"score": "so hard"}, None)] * 2)
    where, message = advised(tmp_path, strata=field, missing="drop")
    assert "leaves none" in message
    kept = rd.read(tmp_path, strata=field, missing="drop", where=where)
    assert kept.measure.stratum_names == (left,)
    assert len(rd.read(tmp_path, strata=field, missing="worst").measure.stratum_names) == 2


def test_a_group_lies_in_one_stratum(tmp_path):
    write(tmp_path, UNEVEN)
    with pytest.raises(InputError, match=r"(?s)'0' has the stratum 'u'.* 't'.*'passage', 'task'"):
        rd.read(tmp_path, strata="task", group="passage")
    scores = rd.read(tmp_path, strata="task", group=["passage", "task"])
    assert scores.companions["stratum"].ravel().tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"label": "gold"}, "already scored"),
        ({"per": "words", "largest": 9}, "denominators in a table"),
        ({"proxy": "judge"}, "people's scores in a table"),
        ({"weights": "rows"}, "without strata"),
        ({"count": "100"}, "count cannot be used with evaluation logs"),
        ({"largest": 3}, "without cluster"),
        ({"positive": "yes"}, "without label"),
        ({"cluster": "passage"}, "largest=N"),
        ({"cluster": "passage", "largest": 3}, "cluster '0' has 4 rows"),
        ({"cluster": "passage", "largest": 4, "strata": "task"}, "No bound is proved"),
        ({"strata": "task", "group": "task"}, "each stratum would be one row"),
        ({"strata": "pasage"}, "nearest are 'passage'"),
    ],
)
def test_refusals(tmp_path, options, words):
    write(tmp_path, UNEVEN)
    with pytest.raises(InputError, match=words):
        rd.read(tmp_path, **options)


def test_too_many_strata(tmp_path, monkeypatch):
    write(tmp_path, UNEVEN)
    monkeypatch.setattr("rademacher.tables.finish.MOST_STRATA", 2)
    assert rd.read(tmp_path, strata="task").n == 8
    with pytest.raises(InputError, match="has 3 values, and the limit is 2"):
        rd.read(tmp_path, strata="passage")


def test_real_subjects(shared):
    result = rd.select(sorted(shared("data/lm_eval").glob("*mmlu*")), strata="task")
    assert result.best.estimate == pytest.approx(2 / 3)
