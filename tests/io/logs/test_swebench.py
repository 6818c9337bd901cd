import json

import pytest
from reshaping import log_file, refusals

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.logs.formats import swebench


def report(resolved, **more):
    lists = {f"{kind}_ids": list(ids) for kind, ids in more.items()}
    counts = {"total_instances": 5, "resolved_instances": len(resolved)}
    return {"schema_version": 2, "resolved_ids": list(resolved)} | counts | lists


def means(folder, **documents):
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    scores = rd.read(folder)
    assert len(scores.values) == 5
    return dict(zip(scores.names, scores.values.mean(axis=0), strict=True))


def test_every_kind_of_failure_counts(tmp_path):
    a = report("abc", empty_patch="d", incomplete="e", submitted="abcdz")
    b = report("ad", unresolved="bc", error="ce")
    assert means(tmp_path, A=a, B=b) == {"A": 0.6, "B": 0.4}


@pytest.mark.parametrize("key", ["resolved", "resolved_ids"])
@pytest.mark.parametrize("more", [{}, {"total_instances": 5}, {"no_logs": ["e"]}])
def test_resolved_ids_alone_ask_for_the_id_list(tmp_path, key, more):
    with pytest.raises(InputError, match=r"[AB]\.json.*Add the id list"):
        means(tmp_path, A={key: list("abc")} | more, B={key: list("ad")} | more)


def test_the_id_list_restores_unlisted_failures(tmp_path):
    everything = {"instance_ids": list("abcde")}
    a, b = ({"resolved": list(ids)} | everything for ids in ("abc", "ad"))
    assert means(tmp_path, A=a, B=b) == {"A": 0.6, "B": 0.4}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"a": {"resolved": True, "patch_exists": True}}, "overstate"),
        ({"resolved": 3, "no_logs": []}, "does not list which"),
        ({"resolved": ["a", "z"], "instance_ids": ["a", "b"]}, "lacks 'z'"),
        (report("abc", unresolved="def"), "6 instances but states a total of 5"),
    ],
)
def test_refusals(tmp_path, document, message):
    with pytest.raises(InputError, match=rf"A\.json.*{message}"):
        means(tmp_path, A=document)


def test_a_submission_is_named_after_its_folder_and_sliced_by_repository():
    document = {"resolved": [], "instance_ids": ["some-org__tool-12"]}
    (run,) = swebench.read(log_file(document, "verified/agent/results/results.json"))
    assert run.names == ("agent",)
    assert run.attempts[0].metadata == {"repository": "some-org__tool"}


def test_any_shape_is_read_or_refused_by_name():
    messages = refusals(swebench, report("abc", unresolved="d", incomplete="e", instance="abcde"))
    assert messages
    assert all("odd.json" in message for message in messages)


def test_incomplete_instances_follow_missing(tmp_path):
    assert means(tmp_path, A=report("ab", unresolved="cd", incomplete="e")) == {"A": 0.4}
    assert rd.read(tmp_path, missing="drop").values.mean() == 0.5
    assert rd.read(tmp_path, missing="worst").best_case.mean() == 0.6
    with pytest.raises(InputError, match=r"'e'.*score is missing"):
        rd.read(tmp_path, missing="refuse")


def hundred(path, solved, lost=0, kind="error_ids"):
    """Write a report in which the first instances are lost, and the next ones solved."""
    ids = [f"{'ab'[i // 50]}-{i}" for i in range(100)]
    lists = {"resolved_ids": ids[lost : lost + solved], kind: ids[:lost]}
    path.write_text(json.dumps(lists | {"instance_ids": ids}))
    return path


@pytest.mark.parametrize(
    ("kind", "verdict"),
    [
        ("error_ids", "inconclusive"),
        ("ambiguous_failure_ids", "inconclusive"),
        ("no_logs", "inconclusive"),
        ("no_generation", "inconclusive"),
        ("unresolved_ids", "pass"),
        ("empty_patch_ids", "pass"),
    ],
)
def test_a_gate_holds_whatever_an_error_hides(tmp_path, kind, verdict):
    old, new = hundred(tmp_path / "old.json", 40, 50, kind), hundred(tmp_path / "new.json", 90)
    assert rd.compare(old, new, margin=0.01).verdict == verdict
    assert rd.select(old).best.estimate == pytest.approx(0.4)


def test_the_bootstrap_fills_declared_gaps_as_it_would_if_asked(tmp_path):
    old, new = hundred(tmp_path / "old.json", 40, 50), hundred(tmp_path / "new.json", 90)
    declared, asked = (
        rd.compare(old, new, margin=0.01, method="bootstrap", missing=missing)
        for missing in (None, "worst")
    )
    assert declared.gain == asked.gain
    assert rd.select(old, method="bootstrap").best.estimate == pytest.approx(0.4)


def test_slices_take_no_unrun_instance_for_a_failure(tmp_path, cli):
    options = "--score", "score", "--by", "repository", "--gate"
    unrun = hundred(tmp_path / "unrun.json", 60, 40, "incomplete_ids")
    failed = hundred(tmp_path / "failed.json", 60, 40, "unresolved_ids")
    assert "--where" in cli("slices", unrun, *options).err
    assert cli("slices", unrun, *options, "--where", "score!=").status == 0
    assert cli("slices", failed, *options).status == 3
