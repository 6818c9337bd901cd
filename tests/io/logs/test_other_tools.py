"""The formats that have no file of tests of their own, and finding logs among other files."""

import gzip
import json
from functools import partial

import numpy as np
import polars as pl
import pytest
from reshaping import refusals

import rademacher as rd
from rademacher.core.errors import InputError
from rademacher.io.files import open_file
from rademacher.io.logs.formats import deepeval, pytest_benchmark
from rademacher.io.logs.search import find_logs, refuse_streamed_log

DATE = "2025-01-02T03-04-05.678901"


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def details(root, model, metrics, task="quiz|0", ids=None):
    path = root / "details" / model / DATE / f"details_{task}_{DATE}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    ids = ids or range(len(metrics))
    docs = [
        {"id": str(i), "task_name": task, "query": f"Why {at}?", "choices": ["a", "b"]}
        for at, i in enumerate(ids)
    ]
    pl.DataFrame({"doc": docs, "metric": metrics}).write_parquet(path)
    return path


def entry(instance, value, trial=0, split="test", name="em", **more):
    stat = {"name": {"name": name, "split": split, **more}, "count": 1, "mean": value}
    return {"instance_id": instance, "train_trial_index": trial, "stats": [stat], **more}


def helm(folder, entries, model="m", headline=None, method="joint"):
    spec = {
        "name": f"quiz:subject=art,method={method},model={model}",
        "adapter_spec": {"model": model},
        "scenario_spec": {"class_name": "scenarios.Quiz", "args": {"subject": "art"}},
    }
    save(folder / "run_spec.json", spec)
    if headline is not None:
        save(folder / "stats.json", entry("", headline)["stats"])
    return save(folder / "per_instance_stats.json", entries)


def trec(path, *lines):
    path.write_text("".join("{:22}\t{}\t{}\n".format(*line.split()) for line in lines))
    return path


def test_lighteval_names_models_by_path_and_keeps_shots_apart(tmp_path):
    details(tmp_path, "org/a", [{"acc": 1}, {"acc": 0}])
    details(tmp_path, "org/a", [{"acc": 1}, {"acc": 1}], task="quiz|5")
    scores = rd.read(tmp_path)
    assert scores.names == ("org/a (shots=0)", "org/a (shots=5)")
    assert scores.values.tolist() == [[1, 1], [0, 1]]


def test_lighteval_corpus_metrics_are_refused_and_headlines_checked(tmp_path):
    details(tmp_path, "a", [{"acc": i, "f1": 0.5, "bleu": {"golds": ["x"]}} for i in (0, 1)])
    metrics = [{"metric_name": ["acc", "f1"], "corpus_level_fn": {"acc": "mean", "f1": "max"}}]
    results = {
        "config_general": {"model_name": "a"},
        "results": {"quiz|0": {"acc": 0.75}},
        "config_tasks": {"quiz|0": {"metrics": metrics}},
    }
    save(tmp_path / "results" / "a" / f"results_{DATE}.json", results)
    for metric in ("f1", "bleu"):
        with pytest.raises(InputError, match="whole corpus"):
            rd.read(tmp_path, metric=metric)
    notes = " ".join(rd.read(tmp_path, metric="acc").notes)
    assert "states 0.75" in notes
    assert "Passed over" not in notes


def test_lighteval_ids_of_two_splits_are_two_examples(tmp_path):
    path = details(tmp_path, "a", [{"acc": 1}, {"acc": 0}, {"acc": 0}], ids=[0, 1, 0])
    assert rd.read(path).values.ravel().tolist() == [1, 0, 0]


def test_helm_averages_trials_and_leaves_out_perturbations_and_other_splits(tmp_path):
    entries = [entry("a", 1), entry("a", 0, trial=1), entry("b", 1), entry("b", 1, trial=1)]
    entries += [entry("a", 0, perturbation={"name": "typos"}), entry("a", 7, name="tokens")]
    helm(tmp_path, [*entries, entry("c", 0, split="valid")], headline=0.75)
    scores = rd.read(tmp_path, metric="em")
    notes = " ".join(scores.notes)
    assert scores.values.ravel().tolist() == [0.5, 1]
    assert "perturbed copies of 1 instance" in notes
    assert "mismatch" not in notes
    assert "Passed over" not in notes
    assert rd.read(tmp_path, metric="valid/em").values.ravel().tolist() == [0]


def test_helm_methods_are_candidates_on_the_same_instances(tmp_path):
    helm(tmp_path / "1", [entry("a", 1), entry("b", 0)], headline=0.9)
    helm(tmp_path / "2", [entry("b", 1), entry("a", 0)], method="separate")
    scores = rd.read(tmp_path)
    assert scores.names == ("m (method=joint)", "m (method=separate)")
    assert scores.values.tolist() == [[1, 0], [0, 1]]
    assert any("states 0.9" in note for note in scores.notes)


@pytest.mark.parametrize("name", ["run.txt", "run.eval", "run.tsv"])
def test_trec_eval_reads_means_and_refuses_other_summaries(tmp_path, name):
    rows = ["num_ret 1 9", "map 1 0.2000", "gm_map 1 -1.6094", "odd 1 0.1000"]
    rows += ["num_ret 2 9", "map 2 0.8000", "gm_map 2 -0.2231", "odd 2 0.3000"]
    rows += ["relstring_20 2 '01--1'"]
    path = trec(tmp_path / name, *rows, "runid all bm25", "map all 0.5000", "odd all 0.2500")
    scores = rd.read(path, metric="map")
    assert (scores.names, scores.values.ravel().tolist()) == (("bm25",), [0.2, 0.8])
    for metric, reason in [("num_ret", "a sum"), ("gm_map", "geometric"), ("odd", "average 0.2")]:
        with pytest.raises(InputError, match=reason):
            rd.read(path, metric=metric)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["runid all x", "map all 0.5000"], "trec_eval -q"),
        (["map 1 0.5000", "map 1 0.2000"], "file of its own"),
        (["map 1 0.5000", "num_q all 2", "map all 0.2500"], "over 2 queries but lists 1"),
        (["map 1 0.5000", "map 2 oops"], "line 2"),
    ],
)
def test_trec_eval_faults(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        rd.read(trec(tmp_path / "run.txt", *lines))


def test_hyperfine_leads_to_cdf_and_tells_of_failures(tmp_path, cli):
    times = [float(t) for t in range(1, 31)]
    results = [
        {"command": "a", "times": times, "exit_codes": [1] * 9 + [None] + [0] * 20},
        {"command": "b", "times": times},
    ]
    path = save(tmp_path / "times.json", {"results": results})
    with pytest.raises(InputError, match=r"cdf (--column.*0\.5)") as refusal:
        rd.read(path)
    advice = str(refusal.value).split("`rademacher cdf ")[1].split("`")[0].split()
    run = cli("cdf", path, *advice)
    assert run.status == 0
    assert "failed in 10 of 30 runs" in " ".join((run.out + run.err).split())
    where = ["--where", "candidate=a", "--where", "exit_code=0"]
    assert json.loads(cli("cdf", path, "--column", "latency", *where, "--json").out)["n"] == 20


def test_tables_that_resemble_logs_stay_tables(tmp_path):
    (tmp_path / "a.tsv").write_text("map\tndcg\tP_10\n0.1\t0.2\t0.3\n")
    save(tmp_path / "b.json", [{"instance_id": "x", "stats": 1}])
    pl.DataFrame({"doc": ["x"], "metric": [{"a": 1}]}).write_parquet(tmp_path / "c.parquet")
    for name in ("a.tsv", "b.json", "c.parquet", "."):
        assert find_logs([str(tmp_path / name)]) is None


def test_strays_and_working_folders_do_not_disturb_logs(tmp_path):
    helm(tmp_path / "_runs", [entry("a", 1)])
    helm(tmp_path / "_temporary", [entry("a", 0)], model="unfinished")
    pl.DataFrame({"x": [0, 1]}).write_parquet(tmp_path / "old.parquet")
    scores = rd.read(tmp_path)
    assert scores.names == ("m",)
    assert "old.parquet" in scores.notes[0]


def test_compressed_and_streamed_logs_are_named(tmp_path):
    logs = [helm(tmp_path, [entry("a", 1)]), trec(tmp_path / "run", "map 1 0.5000")]
    for tool, path in zip(["HELM", "trec_eval"], logs, strict=True):
        packed = tmp_path / tool / f"{path.name}.gz"
        packed.parent.mkdir()
        packed.write_bytes(gzip.compress(path.read_bytes()))
        for given in (packed, packed.parent):
            with pytest.raises(InputError, match=f"compressed log of {tool}"):
                rd.read(given)
        with pytest.raises(InputError, match=f"holds a log of {tool}"):
            refuse_streamed_log(open_file(str(packed)))
    assert refuse_streamed_log(open_file(str(save(tmp_path / "t", [{"a": 1}])))) is None


@pytest.mark.parametrize("measure", ["rbp_p=0.9", "utility_2,-1,0,0", "ndcg_1=3,2=9,3=12,4=20.5"])
def test_trec_eval_measures_with_parameters(tmp_path, measure):
    path = trec(tmp_path / "run.txt", f"{measure} 1 0.2500", f"{measure} 2 0.7500")
    assert rd.read(path, metric=measure).values.tolist() == [[0.25], [0.75]]


def benchmarks(**times):
    listed = [
        {"fullname": name, "stats": {"rounds": len(own), "iterations": 10, "data": own}}
        for name, own in times.items()
    ]
    return {"machine_info": {}, "benchmarks": listed}


def test_pytest_benchmark_gates_on_one_benchmark(tmp_path, cli):
    fast, slow = (np.random.default_rng(0).uniform(k, k + 1, 50).tolist() for k in (1, 3))
    old = save(tmp_path / "old.json", benchmarks(parse=fast, dump=slow))
    new = save(tmp_path / "new.json", benchmarks(parse=slow, dump=fast))
    gate = "compare", old, new, "--quantile", 0.5, "--margin", 0.1
    assert cli(*gate).status == 2
    statuses = [cli(*gate, "--where", f"candidate={name}").status for name in ("parse", "dump")]
    assert statuses == [3, 0]
    assert "mean of 10 calls" in " ".join(find_logs([str(old)]).runs[0].notes)
    with pytest.raises(InputError, match="no upper limit"):
        rd.select(old)


@pytest.mark.parametrize(
    ("stats", "words"), [({}, "--benchmark-save-data"), ({"data": [1.0]}, "lacks a time")]
)
def test_pytest_benchmark_needs_every_round(tmp_path, stats, words):
    document = benchmarks(parse=[])
    document["benchmarks"][0]["stats"] = {"rounds": 2} | stats
    with pytest.raises(InputError, match=words):
        find_logs([str(save(tmp_path / "run.json", document))])


def deepeval_run(scores, passes=lambda score: score >= 0.5, **more):
    """Return a test run. A score of None is a judge's error."""
    cases = []
    for question, score in scores:
        success = score is not None and passes(score)
        outcome = {"error": "timed out"} if score is None else {"score": score}
        metric = {"name": "Toxicity", "threshold": 0.5, "success": success} | outcome | more
        cases.append(
            {"name": "test", "input": question, "success": success, "metricsData": [metric]}
        )
    return {"testCases": cases, "conversationalTestCases": []}


def test_deepeval_pairs_cases_by_question_and_averages_repeats(tmp_path):
    save(tmp_path / "a.json", deepeval_run([("x", 0.9), ("y", 0.1), ("y", 0.7)]))
    save(tmp_path / "b.json", {"testRunData": deepeval_run([("y", 1), ("x", 0.2)])})
    assert rd.read(tmp_path).values.tolist() == [[1, 0], [0.5, 1]]
    scores = rd.read(tmp_path, metric="Toxicity").values
    assert scores == pytest.approx(np.array([[0.9, 0.2], [0.4, 1]]))


def test_deepeval_conversations_are_examples(tmp_path):
    talks = [{"turns": [{"role": "user", "content": x}], "success": x == "a"} for x in "ab"]
    path = save(tmp_path / "a.json", {"testCases": [], "conversationalTestCases": talks})
    assert rd.read(path).values.tolist() == [[1], [0]]


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_deepeval_direction_is_the_side_that_passes(tmp_path, better):
    run = deepeval_run([("x", 0), ("y", 1)], lambda score: score == (better == "higher"))
    assert rd.read(save(tmp_path / "a.json", run), metric="Toxicity").better == better


def test_deepeval_judges_error_is_a_gap(tmp_path):
    path = save(tmp_path / "a.json", deepeval_run([("x", 1), ("y", None)]))
    with pytest.raises(InputError, match="1 gap"):
        rd.read(path)


@pytest.mark.parametrize("change", [{"threshold": 0.1}, {"evaluationModel": "lenient"}])
def test_deepeval_gate_needs_one_threshold_and_judge(tmp_path, change):
    old = save(tmp_path / "old.json", deepeval_run([("x", 1)]))
    new = save(tmp_path / "new.json", deepeval_run([("x", 1)], **change))
    with pytest.raises(InputError, match="not scored alike"):
        rd.compare(old, new, margin=0.1)


@pytest.mark.parametrize(
    ("reader", "document"),
    [(deepeval, deepeval_run([("x", 1)])), (pytest_benchmark, benchmarks(parse=[1.0]))],
)
def test_any_shape_is_read_or_refused_by_name(reader, document):
    messages = refusals(reader, document)
    assert messages
    assert all("odd.json" in message for message in messages)


@pytest.mark.parametrize(
    ("change", "is_alike"),
    [
        (lambda case: case["metricsData"].pop(), False),
        (lambda case: case["metricsData"][1].update(flaky=True), False),
        (lambda case: case.update(metricsData=None), False),
        (lambda case: case["metricsData"].reverse(), True),
        (lambda case: case.update(metricsData=None, success=False), True),
    ],
)
def test_deepeval_success_needs_the_same_metrics_in_each_case(tmp_path, change, is_alike):
    run = deepeval_run([("x", 1), ("y", 1)])
    for case in run["testCases"]:
        case["metricsData"].append(case["metricsData"][0] | {"name": "Bias"})
    old = save(tmp_path / "old.json", run)
    change(run["testCases"][1])
    gate = partial(rd.compare, old, save(tmp_path / "new.json", run), margin=0.1)
    assert bool(gate(allow_changes=True).scoring_changes) != is_alike
    assert not gate(metric="Toxicity", better="higher", missing="worst").scoring_changes


def test_helm_pairs_an_id_only_if_its_question_and_answer_are_the_same(tmp_path):
    def run(name, question, order="xy", key="x"):
        answers = [{"output": {"text": x}, "tags": ["correct"] * (x == key)} for x in order]
        instance = {"id": "a", "input": {"text": question}, "references": answers}
        typo = instance | {"input": name, "perturbation": {"name": "typos"}}
        requests = [{"instance": instance}, {"instance": typo}]
        save(tmp_path / name / "scenario_state.json", {"request_states": requests})
        return helm(tmp_path / name, [entry("a", 1)], model=name)

    old, bare = run("old", "Why?"), helm(tmp_path / "bare", [entry("a", 0)])
    assert rd.read([old, run("new", "Why?", order="yx"), bare]).values.shape == (1, 3)
    for changed in (run("question", "How?"), run("key", "Why?", key="y")):
        with pytest.raises(InputError, match="is a different example"):
            rd.read([old, changed])


def test_lighteval_pairs_an_id_only_under_one_answer_key(tmp_path):
    def run(model, key):
        path = details(tmp_path, model, [{"acc": 1}])
        keyed = pl.col("doc").struct.with_fields(gold_index=pl.lit(key))
        pl.read_parquet(path).with_columns(keyed).write_parquet(path)
        return path

    assert rd.read([run("a", 0), run("b", 0)]).values.tolist() == [[1, 1]]
    with pytest.raises(InputError, match="is a different example"):
        rd.read([run("a", 0), run("b", 1)])
