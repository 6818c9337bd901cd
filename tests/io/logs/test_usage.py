"""Cost, tokens and latency as scores."""

import json
import zipfile

import polars as pl
import pytest

import rademacher as rd
from rademacher.core.errors import InputError, Question

TOP = 1000


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def used(path, metric):
    """Return the first candidate's values, with TOP for a gap."""
    scores = rd.read(path, metric=metric, bounds=(0, TOP), missing="worst")
    assert scores.better == "lower"
    return pytest.approx(scores.values[:, 0].tolist())


def sample(key, tokens, epoch=1, **more):
    usage = {"toy": {"total_tokens": tokens, "total_cost": tokens / 100}} if tokens else {}
    usage["judge"] = {"total_tokens": 500, "total_cost": 5}
    base = {"id": key, "epoch": epoch, "input": f"q{key}", "metadata": {}, "total_time": 2.0}
    return base | {"scores": {"match": {"value": "C"}}, "model_usage": usage} | more


def log(samples, **spec):
    spec = {"task": "sums", "model": "toy"} | spec
    return {"version": 2, "status": "success", "eval": spec, "samples": samples}


def test_real_logs(shared):
    path = shared("data/inspect/data_arc_qwen.json")
    samples = json.loads(path.read_text())["samples"]
    stated = [each["model_usage"]["ollama/qwen2.5:0.5b"]["total_tokens"] for each in samples]
    assert sorted(rd.read(path, metric="tokens", bounds=(0, 9999)).values[:, 0]) == sorted(stated)
    assert rd.read(path).provenance.score == "choice"
    with pytest.raises(InputError, match="record no 'cost'"):
        rd.read(path, metric="cost")
    with pytest.raises(InputError, match="only 'choice', 'tokens', 'latency'"):
        rd.read(path, metric="token")
    archive = shared("data/inspect/log_streaming.eval")
    assert rd.read(archive, metric="tokens", bounds=(0, 9999)).values.min() > 0
    costs = rd.read(shared("data/promptfoo/ragged_v3.json"), metric="cost", missing="worst")
    assert 0 < costs.values.min() < costs.values[costs.values < 1].max() < 0.001


def test_inspect_averages_epochs_and_leaves_out_graders(tmp_path):
    roles = {"role_usage": {"grader": {"total_tokens": 10, "total_cost": 0.1}}}
    samples = [sample(1, 10), sample(1, 30, 2), sample(2, 50, **roles), sample(3, 0)]
    samples.append(sample(4, 5, error="crashed"))
    spec = {"config": {"epochs_reducer": ["max"]}, "model_roles": {"grader": {"model": "toy"}}}
    path = save(tmp_path / "a.json", log(samples, **spec))
    assert used(path, "tokens") == [20, 40, TOP, TOP]
    assert used(path, "cost") == [0.2, 0.4, TOP, TOP]
    assert used(path, "latency") == [2, 2, 2, TOP]
    save(path, log(samples, model_roles={"grader": {"model": "judge"}}))
    assert used(path, "tokens") == [20, 50, TOP, TOP]


def test_a_partly_cached_sample_is_a_gap_in_a_document_and_an_archive(tmp_path):
    summaries = [sample(1, 10), sample(2, 7)]
    calls = [[{"event": "model", "model": "toy", "cache": use}] for use in ("write", "read")]
    samples = [each | {"events": own} for each, own in zip(summaries, calls, strict=True)]
    members = {"header.json": log(None), "summaries.json": summaries}
    members |= {f"samples/{each['id']}_epoch_1.json": each for each in samples}
    with zipfile.ZipFile(tmp_path / "a.eval", "w") as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))
    for path in tmp_path / "a.eval", save(tmp_path / "a.json", log(samples)):
        assert (used(path, "tokens"), used(path, "latency")) == ([10, TOP], [2, TOP])


def test_a_scorer_of_the_same_name_wins(tmp_path):
    path = save(tmp_path / "a.json", log([sample(1, 10, scores={"cost": {"value": 0.75}})]))
    assert rd.read(path, metric="cost").values.tolist() == [[0.75]]


def test_a_gate_on_cost_needs_a_range_even_if_every_cost_is_0_or_1(tmp_path):
    old, new = (
        save(tmp_path / name, log([sample(k, tokens) for k in range(60)]))
        for name, tokens in (("old.json", 100), ("new.json", 100))
    )
    with pytest.raises(Question, match="How large could a score be"):
        rd.compare(old, new, metric="cost", margin=0.1)
    assert rd.compare(old, new, metric="cost", margin=0.2, bounds=(0, 2)).verdict == "pass"


def test_promptfoo(tmp_path):
    responses = [
        {"cost": 0.5, "tokenUsage": {"total": 12}},
        {"cost": 0, "tokenUsage": {"total": 9}},
        {"cost": 0.5, "tokenUsage": {"total": 12}, "cached": True},
        {"tokenUsage": {"total": 0}},
    ]
    rows = [
        {"testIdx": k, "promptIdx": 0, "testCase": {"vars": {"q": k}}, "success": True}
        | {"response": each, "cost": each.get("cost", 0), "latencyMs": 400}
        | {"tokenUsage": {"total": 99}}
        for k, each in enumerate(responses)
    ]
    results = {"version": 3, "prompts": [{"provider": "small"}], "results": rows}
    path = save(tmp_path / "out.json", {"results": results})
    assert used(path, "cost") == [0.5, 0, TOP, TOP]
    assert used(path, "tokens") == [12, 9, TOP, TOP]
    assert used(path, "latency") == [0.4, 0.4, TOP, 0.4]


def test_deepeval(tmp_path):
    counts = {"tokenCost": 0.25, "inputTokenCount": 3, "outputTokenCount": 4}
    cases = [{"input": "x", "success": True} | counts, {"input": "y", "evaluationCost": 1}]
    path = save(tmp_path / "a.json", {"testCases": cases, "conversationalTestCases": []})
    assert (used(path, "cost"), used(path, "tokens")) == ([0.25, TOP], [7, TOP])


def test_helm(tmp_path):
    values = {"num_prompt_tokens": 30, "num_output_tokens": 2, "inference_runtime": 1.5}
    stats = [{"name": {"name": name, "split": "test"}, "mean": v} for name, v in values.items()]
    entries = [
        {"instance_id": f"id{k}", "train_trial_index": 0, "stats": stats[k:]} for k in (0, 1)
    ]
    save(tmp_path / "run_spec.json", {"name": "quiz:model=m", "adapter_spec": {"model": "m"}})
    save(tmp_path / "per_instance_stats.json", entries)
    assert (used(tmp_path, "tokens"), used(tmp_path, "latency")) == ([32, TOP], [1.5, 1.5])


def test_lighteval(tmp_path):
    responses = [
        {"input_tokens": read, "output_tokens": written, "padded_tokens_count": padding}
        for read, written, padding in (([1, 2], [[3], [4, 5]], 0), ([], [], 0), ([0, 1], [[2]], 1))
    ]
    docs = [{"id": str(k), "task_name": "quiz|0", "query": f"Why {k}?"} for k in range(3)]
    path = tmp_path / "details_quiz.parquet"
    rows = {"doc": docs, "metric": [{"em": 1}] * 3, "model_response": responses}
    pl.DataFrame(rows).write_parquet(path)
    assert used(path, "tokens") == [5, TOP, TOP]
