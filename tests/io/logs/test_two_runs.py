"""An old run and a new one among logs, and the names that runs go by."""

import json
from pathlib import Path

import pytest

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.open import open_table
from rademacher.io.two_runs import read_pair
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log(name, scores, *, model="m", task="t", time="T1", **fields):
    """Write an Inspect log. Each field has one value for each example."""
    samples = [
        {
            "id": i,
            "epoch": 1,
            "input": f"{task} {i}",
            "target": "",
            "scores": {"acc": {"value": score}},
            "metadata": {key: values[i] for key, values in fields.items()},
        }
        for i, score in enumerate(scores)
    ]
    spec = {"model": model, "task": task, "created": time}
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    document = {"version": 2, "status": "success", "eval": spec, "samples": samples}
    Path(name).write_text(json.dumps(document))
    return name


def pair(data, other=None, *, old=None, new=None, by=(), **options):
    return read_pair(data, other, ReadOptions(**options), asked=Asked(old, new), by=by)


def runs(found):
    scores = found.scores
    return [(scores.names[k], scores.values[:, k].tolist()) for k in (found.old, found.new)]


def test_each_folder_is_one_side_whatever_its_runs_are_called():
    for folder, score in ("ci/main", 1), ("ci/pr", 0):
        log(f"{folder}/a.json", [score, 1])
        log(f"{folder}/b.json", [score], task="u", time="T2")
    found = pair("ci/pr", "ci/main", by=["task"])
    assert runs(found) == [("pr", [0, 1, 0]), ("main", [1, 1, 1])]
    assert found.by["task"].text.to_list() == ["t", "t", "u"]
    assert pair("ci/main", "ci/pr", where="task=u").scores.n == 1
    assert rd.read("ci").names == ("m (main)", "m (pr)")


def test_files_named_by_time_go_by_their_models():
    old = log("2025-02-02T10-00.json", [1, 0], model="z")
    new = log("2025-01-01T10-00.json", [0, 0], model="a")
    assert runs(pair(old, new)) == [("z", [1, 0]), ("a", [0, 0])]


def test_a_folder_with_several_candidates_needs_a_name():
    log("main/a.json", [1, 0])
    log("pr/a.json", [1, 1], model="good")
    log("pr/b.json", [7], model="trial")
    with pytest.raises(InputError, match=r"(?s)pr has 2 candidates.*new='good'"):
        pair("main", "pr")
    assert runs(pair("main", "pr", new="good")) == [("m", [1, 0]), ("good", [1, 1])]
    for options in {"exclude": "trial"}, {"where": "candidate!=trial"}:
        assert runs(pair("main", "pr", **options))[1] == ("pr", [1, 1])
    assert runs(pair(".", old="good", new="m")) == [("good", [1, 1]), ("m", [1, 0])]
    with pytest.raises(InputError, match="both the old run and the new"):
        pair(".", "main", old="m")


def test_a_short_run_gets_advice_that_keeps_both_runs():
    old, new = log("a.json", [1] * 5), log("b.json", [1])
    with pytest.raises(InputError, match="missing='worst'") as refusal:
        pair(old, new)
    assert "exclude" not in str(refusal.value)
    assert pair(old, new, missing="worst").scores.filled == 4
    assert pair(old, new, missing="drop").scores.n == 1


def test_logs_are_not_paired_with_a_table():
    Path("t.csv").write_text("id,s\n0,1\n")
    with pytest.raises(InputError, match=r"the other input does not"):
        pair("t.csv", log("a.json", [1]))


def test_slices_follow_gaps_and_groups():
    old = log("a.json", [1, 0, 1, 1], kind="pqpr", g="GHGI", odd="wxyz")
    new = log("b.json", [1, 1, 0], kind="pqp", g="GHG", odd="wxz")
    found = pair(old, new, by=["kind"], group="g", missing="drop")
    assert found.by["kind"].text.to_list() == ["p", "q"]
    with pytest.raises(InputError, match="on which such rows agree"):
        pair(old, new, by=["g"], group="task", missing="drop")
    with pytest.raises(InputError, match="has the odd 'z' here, and 'y'"):
        pair(old, new, by=["odd"], missing="drop")
    with pytest.raises(InputError, match="nearest are 'kind'"):
        pair(old, new, by=["kin"], missing="drop")


def test_folders_name_runs_before_times():
    log("ci/main/a.json", [1, 0])
    log("ci/pr/a.json", [1, 1], time="T2")
    for name in "m (main)", "ci/main", "ci/main/a.json":
        assert rd.select("ci", baseline=name).baseline == "m (main)"
    assert rd.read("ci", exclude="m (main)").names == ("m (pr)",)
    assert rd.read("ci", where="candidate=m (pr)").names == ("m (pr)",)
    assert runs(pair("ci", old="m (pr)"))[0] == ("m (pr)", [1, 1])
    assert runs(pair("ci/main", "ci/pr", old="m (main)", new="m (pr)"))[0] == ("main", [1, 0])
    assert open_table("ci", ReadOptions(where="candidate=m (pr)")).head.n == 2


def test_a_folder_for_each_task_does_not_split_a_run():
    for task in "tu":
        for time in "T1", "T2":
            log(f"logs/{task}/{time}.json", [1], task=task, time=time)
    assert rd.read("logs").names == ("m (T1)", "m (T2)")
