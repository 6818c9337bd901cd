import json
import zipfile

import pytest
from lm_eval_logs import lm_eval

import rademacher as rd
from rademacher.core.errors import InputError


def inspect(path, task, items, model="toy", summaries_hold_choices=False):
    samples = [
        {"id": i, "epoch": 1, "input": stem, "choices": choices, "metadata": {}}
        | {"target": "AB"[choices.index(min(choices))] if choices else "A"}
        | {"scores": {"choice": {"value": score}}}
        for i, (stem, choices, score) in enumerate(items)
    ]
    header = {"version": 2, "status": "success", "eval": {"task": task, "model": model}}
    if path.suffix == ".json":
        path.write_text(json.dumps(header | {"samples": samples}))
        return
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
            if not summaries_hold_choices:
                del sample["choices"]
        archive.writestr("summaries.json", json.dumps(samples))


def column(scores):
    return scores.values[:, 0].tolist()


def test_a_question_is_averaged_over_its_tasks_whatever_its_ids(tmp_path):
    a, b, c = ({"q": q} for q in "abc")
    scores = rd.read(lm_eval(tmp_path, x=[(a, 1), (b, 0)], y=[(c, 1), (a, 0)]))
    assert column(scores) == [0.5, 0, 1]
    assert any("share 1 question" in note for note in scores.notes)


def test_occurrences_within_a_task_pair_in_order(tmp_path):
    a = {"q": "a"}
    logs = lm_eval(tmp_path, x=[(a, 1), (a, 0)], y=[(a, 1), (a, 0.5), (a, 0)])
    assert column(rd.read(logs)) == [1, 0.25, 0]


@pytest.mark.parametrize("doc", [None, {}, {"q": ""}])
def test_empty_documents_are_not_one_question(tmp_path, doc):
    assert column(rd.read(lm_eval(tmp_path, x=[(doc, 1)], y=[(doc, 0)]))) == [1, 0]


def test_a_group_may_hold_a_question_but_not_split_it(tmp_path):
    a, b, c = ({"q": q, "passage": p} for q, p in ["a1", "b1", "c2"])
    logs = lm_eval(tmp_path, x=[(a, 1), (b, 0), (c, 1)], y=[(a, 0)])
    assert column(rd.read(logs, group="passage")) == [0.25, 1]
    with pytest.raises(InputError, match="question 'x/0' has the group"):
        rd.read(logs, group="task")


def test_a_dropped_gap_leaves_the_question_its_other_tasks(tmp_path):
    a, b = {"q": "a", "p": 1}, {"q": "b", "p": 2}
    logs = lm_eval(tmp_path, x=[(a, None), (b, 0)], y=[(a, 1), (b, 1)])
    assert sorted(column(rd.read(logs, missing="drop", group="p"))) == [0.5, 1]
    assert rd.read(logs, missing="worst").best_case.tolist() == [[1], [0.5]]


def test_shared_questions_are_repeated_ids_in_the_long_table(tmp_path, cli):
    rows = [({"q": i, "kind": i % 2}, i % 3 == 0) for i in range(40)]
    command = ["slices", lm_eval(tmp_path, x=rows, y=rows), "--score", "score", "--by", "kind"]
    assert "--allow-repeats" in cli(*command).err
    assert cli(*command, "--where", "task=y").status == 0


@pytest.mark.parametrize(("suffix", "held"), [(".json", True), (".eval", True), (".eval", False)])
def test_inspect_questions_include_their_choices_in_any_order(tmp_path, suffix, held):
    inspect(tmp_path / "x.json", "x", [("Odd one?", ["a", "b"], 1), ("Odd one?", ["c", "d"], 1)])
    items = [("Odd one?", ["e", "f"], 0), ("Odd one?", ["b", "a"], 0)]
    inspect(tmp_path / f"y{suffix}", "y", items, summaries_hold_choices=held)
    assert column(rd.read(tmp_path)) == [0.5, 1, 0]


def test_items_with_one_stem_are_not_paired_between_models(tmp_path):
    inspect(tmp_path / "a.json", "x", [("Odd one?", ["a", "b"], 1)], model="a")
    inspect(tmp_path / "b.eval", "x", [("Odd one?", ["c", "d"], 1)], model="b")
    with pytest.raises(InputError, match="is a different example"):
        rd.read(tmp_path)


@pytest.mark.parametrize("stem", ["", None, [{"role": "user", "content": [{"type": "image"}]}]])
def test_inspect_samples_with_no_text_are_not_one_question(tmp_path, stem):
    for task, score in [("x", 1), ("y", 0)]:
        inspect(tmp_path / f"{task}.json", task, [(stem, None, score)])
    assert column(rd.read(tmp_path)) == [1, 0]
