"""What a log declares is adopted, unless the user says otherwise."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from lm_eval_logs import noted, write

import rademacher as rd
from rademacher.core.errors import InputError, Question

ACCURACY = {"accuracy": {"name": "accuracy"}}
CLUSTERED = ACCURACY | {"stderr": {"params": {"cluster": "passage"}}}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grouped(inner="accuracy", key="subject", how="groups", **arguments):
    metric = {"type": "metric", "name": inner, "params": arguments}
    return {"name": "all", "params": {"metric": metric, "group_key": key, "all": how}}


def log(name, scores, metrics=ACCURACY, *, spec=None, results=None, more=None, **fields):
    """Write an Inspect log. A score is a number, or a list with one for each epoch that ran."""
    samples = [
        {
            "id": i,
            "epoch": epoch,
            "input": f"{(spec or {}).get('task')}{i}",
            "metadata": {field: values[i] for field, values in fields.items()},
            "scores": {"match": {"value": value}},
        }
        for i, own in enumerate(scores)
        for epoch, value in enumerate(own if isinstance(own, list) else [own], 1)
    ]
    document = {
        "status": "success",
        "eval": {"task": "t", "model": "m"} | (spec or {}),
        "results": {"scores": [{"name": "match", "scorer": "match", "metrics": metrics}]}
        | (results or {}),
        "samples": samples,
    }
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(document | (more or {})))
    return name


def pasted(cli, *arguments):
    """Return the JSON result of each command that a refusal offers."""
    refusal = cli(*arguments, "--json")
    assert refusal.status == 2
    lines = [line for line in refusal.err.splitlines() if line.startswith("    rademacher ")]
    return [json.loads(cli(*shlex.split(line)[1:]).out) for line in lines]


@pytest.mark.parametrize(
    "error_bar",
    [
        {"params": {"cluster": "passage"}},
        {"options": {"cluster": "passage"}},
        grouped("stderr", cluster="passage"),
    ],
)
def test_a_declared_cluster_counts_once(error_bar):
    path = log("a.json", [1, 1, 1, 0, 0, 0], ACCURACY | {"s": error_bar}, passage="aabbcc")
    scores = rd.read(path)
    assert (scores.values.ravel().tolist(), scores.grouped_by) == ([1, 0.5, 0], "passage")


def test_floors_cover_under_declared_clusters_and_not_without():
    rng, misses = np.random.default_rng(0), np.zeros(2)
    for _ in range(60):
        scores = np.repeat(rng.integers(0, 2, 8), 12).tolist()
        path = log("a.json", scores, CLUSTERED, passage=[i // 12 for i in range(96)])
        misses += [rd.select(path, allow_repeats=each).best.bound > 0.5 for each in (False, True)]
    assert misses[0] <= 6 < misses[1]


def test_one_run_that_declares_a_cluster_is_enough():
    passages = [i // 20 for i in range(200)]
    old = log("old.json", [0] * 100 + [1] * 100, passage=passages)
    new = log("new.json", [1] * 40 + [0] * 60 + [1] * 100, CLUSTERED, passage=passages)
    assert rd.compare(old, new, margin=0).verdict == "inconclusive"
    assert rd.compare(old, new, margin=0, allow_repeats=True).verdict == "pass"


def test_clusters_of_one_change_nothing():
    assert rd.read(log("a.json", [1, 0, 1], CLUSTERED, passage="abc")).grouped_by is None


def test_uneven_clusters_are_a_question(cli):
    path = log("a.json", [1, 1, 1, 0], CLUSTERED, passage="aaab")
    assert [each["best"]["estimate"] for each in pasted(cli, "select", path)] == [0.5, 0.75]
    log("b.json", [1, 0, 0, 0], CLUSTERED, passage="aaab", spec={"model": "n"})
    assert [each["n"] for each in pasted(cli, "race", ".")] == [2]


def test_a_race_counts_the_evaluations_inside_declared_clusters():
    for model, score in ("m", 1), ("n", 0):
        passages = [i // 2 for i in range(200)]
        log(f"{model}.json", [score] * 200, CLUSTERED, spec={"model": model}, passage=passages)
    adopted, given = (rd.race(".", rng=0, **each) for each in ({}, {"group": "passage"}))
    assert (adopted.n, adopted.evaluations) == (100, given.evaluations)


def test_slices_refuses_declared_clusters():
    path = log("a.json", [1, 0] * 4, CLUSTERED, passage="aabbccdd", subject="xxxxyyyy")
    with pytest.raises(Question, match="passage=a"):
        rd.slices(path, score="score", by="subject")
    assert rd.slices(path, score="score", by="subject", allow_repeats=True).n == 8


def test_the_users_design_is_final():
    path = log("a.json", [1, 1, 1, 0], CLUSTERED, passage="aabb", book="xxxx")
    for options, n in ({"group": "book"}, 1), ({"strata": "passage"}, 4):
        scores = rd.read(path, **options)
        assert (scores.n, noted(scores, "overrule")) == (n, True)


def test_tasks_that_declare_different_things_are_a_question(cli):
    log("a.json", [1, 1, 1, 0], CLUSTERED, passage="aabb")
    by_book = ACCURACY | {"stderr": {"params": {"cluster": "book"}}}
    log("b.json", [1, 0, 0], by_book, spec={"task": "u"}, book="xxx")
    assert [each["n"] for each in pasted(cli, "select", ".")] == [2, 1]
    log("a.json", [1, 1, 1, 0], {"all": grouped()}, subject="aaab")
    log("b.json", [1, 0, 0, 0], spec={"task": "u"})
    assert [each["best"]["estimate"] for each in pasted(cli, "select", ".")] == [0.5, 0.25]


def test_two_clusters_of_one_task_are_a_question(cli):
    metrics = CLUSTERED | {"ci": {"params": {"cluster": "book"}}}
    path = log("a.json", [1, 1, 1, 0], metrics, passage="aabb", book="xxxx")
    assert [each["n"] for each in pasted(cli, "select", path)] == [2, 1]


@pytest.mark.parametrize(
    ("metrics", "headline", "options", "estimate"),
    [
        ({"all": grouped()}, None, {}, 0.5),
        ({"all": grouped()}, None, {"weights": "rows"}, 0.75),
        ({"all": grouped(how="samples")}, None, {}, 0.75),
        (ACCURACY | {"all": grouped("stderr")}, None, {}, 0.75),
        (ACCURACY | {"all": grouped()}, "accuracy", {}, 0.75),
        (ACCURACY | {"all": grouped()}, "all", {}, 0.5),
    ],
)
def test_the_estimate_is_the_headlines_average(metrics, headline, options, estimate):
    results = {"headline": headline and {"scorer": "match", "score": "match", "metric": headline}}
    path = log("a.json", [1, 1, 1, 0], metrics, results=results, subject="aaab")
    result = rd.select(path, **options)
    assert result.best.estimate == pytest.approx(estimate)
    assert not noted(result, "another quantity")


def test_clusters_within_strata_and_clusters_that_are_strata():
    metrics = {"all": grouped(), "stderr": CLUSTERED["stderr"]}
    path = log("a.json", [1, 1, 1, 1, 0, 0], metrics, passage="aabbcc", subject="xxxxyy")
    assert (rd.select(path).n, rd.select(path).best.estimate) == (3, 0.5)
    metrics["all"] = grouped(key="passage")
    result = rd.select(log("a.json", [1, 1, 1, 0], metrics, passage="aaab"))
    assert (result.n, result.best.estimate) == (2, 0.5)


def test_a_declared_field_may_be_named_task():
    macro = log("a.json", [1, 1, 1, 0], {"all": grouped(key="task")}, task="aaab")
    assert rd.select(macro).best.estimate == 0.5
    clustered = log("b.json", [1, 1, 1, 0], {"s": {"params": {"cluster": "task"}}}, task="aabb")
    assert rd.read(clustered).values.tolist() == [[1], [0.5]]


def test_real_declarations(shared):
    def compared(name, **options):
        runs = (shared(f"data/inspect_pairs/{name}/{side}.eval") for side in ("old", "new"))
        return rd.compare(*runs, better="higher", **options)

    clustered, macro = compared("clustered", margin=0), compared("macrotask", margin=0.02)
    assert (clustered.verdict, clustered.n) == ("inconclusive", 10)
    assert (macro.verdict, macro.old_estimate) == ("regression", pytest.approx(41 / 48))


def best_of_two(name, reducer, **results):
    best = [{"sample_id": 0, "value": 1}, {"sample_id": 1, "value": 0}]
    scores = [{"name": "match", "scorer": "match", "reducer": each} for each in ("mean", "max")]
    headline = {"scorer": "match", "score": "match", "reducer": reducer}
    return log(
        name,
        [[0, 1], [0, 0]],
        spec={"model": name, "config": {"epochs": 2, "epochs_reducer": ["mean", "max"]}},
        results={"scores": scores, "headline": headline} | results,
        more={"reductions": [{"scorer": "match", "reducer": "max", "samples": best}]},
    )


def test_the_headline_chooses_the_metric_and_its_reducer_is_named():
    best, mean = rd.read(best_of_two("a.json", "max")), rd.read("a.json", metric="match")
    assert (best.values.tolist(), mean.values.tolist()) == ([[1], [0]], [[0.5], [0]])
    assert (noted(best, "reduced by 'max'"), noted(best, "averaged")) == (True, False)
    assert noted(mean, "averaged")
    best_of_two("b.json", "mean")
    with pytest.raises(InputError, match="Choose one with metric"):
        rd.read(".")


def stopping(*stops):
    return {"early_stopping": {"early_stops": [{"id": i, "epoch": epoch} for i, epoch in stops]}}


def test_under_early_stopping_only_first_epochs_count():
    path = log("a.json", [[1], [0, 1], [0, 0]], results=stopping((0, 2)))
    assert rd.read(path).values.ravel().tolist() == [1, 0, 0]
    path = best_of_two("b.json", "max", **stopping((0, 3)))
    with pytest.raises(InputError, match=r"early stopping.*Choose among 'match'"):
        rd.read(path)
    assert rd.read(path, metric="match").values.ravel().tolist() == [0, 0]


def test_a_sample_that_was_stopped_before_it_ran_is_a_gap():
    scores = rd.read(log("a.json", [1, 1], results=stopping((2, 1))))
    assert (scores.values.ravel().tolist(), scores.filled) == ([1, 1, 0], 1)


@pytest.mark.parametrize(
    ("limit", "size", "shuffled", "is_said"),
    [(4, 9, False, True), ([2, 6], 9, None, True), (4, 9, True, False), (50, 4, False, False)],
)
def test_a_limit_is_in_every_headline(limit, size, shuffled, is_said):
    spec = {"config": {"limit": limit}, "dataset": {"samples": size, "shuffled": shuffled}}
    old, new = (log(name, [1, 0, 1, 1], spec=spec) for name in ("old.json", "new.json"))
    for result in rd.select(old), rd.select(old, require=0.5), rd.compare(old, new, margin=0.1):
        assert ("--limit ran 4 of 9" in str(result).splitlines()[0]) == is_said


@pytest.mark.parametrize(
    ("original", "first", "limit"), [(9, 0, True), (2, 0, False), (9, 7, False)]
)
def test_lm_evals_limit_takes_the_first_documents(tmp_path, original, first, limit):
    stamp = write(tmp_path, {"t": [1, 0]})
    for name, old, new in (
        (f"results_{stamp}.json", '"effective"', f'"original": {original}, "effective"'),
        (f"samples_t_{stamp}.jsonl", '"doc_id": 0', f'"doc_id": {first}'),
    ):
        Path("m", name).write_text(Path("m", name).read_text().replace(old, new))
    assert rd.select("m").limit == ("--limit ran 2 of 9, unshuffled" if limit else None)


def test_shards_are_read_through_their_merged_log():
    for shard in "01":
        log(f"logs/run.shards/{shard}/s.json", [1, 0])
    assert rd.read("logs/run.shards/0").n == 2
    with pytest.raises(InputError, match="merge-shards"):
        rd.read("logs")
    ledger = [{"shard": shard, "log": "s.json"} for shard in "01"]
    log("logs/run.json", [1, 0, 1, 0], spec={"shards": {"ledger": ledger}})
    assert (rd.read("logs").values.shape, noted(rd.read("logs"), "Passed")) == ((4, 1), False)
    log("logs/run.shards/1/retried.json", [1], more={"status": "error"})
    assert noted(rd.read("logs"), "retried.json")


@pytest.mark.parametrize(
    ("version", "options", "aside"),
    [
        (0, [], "(match)"),
        (0, ["--reduce", "pass^2"], "(pass^2 of match)"),
        (1, ["--allow-changes"], "(match, NOT scored alike)"),
    ],
)
def test_a_race_describes_its_score_as_a_comparison_does(cli, version, options, aside):
    old = log("old.json", [[1, 1]] * 60)
    new = log("new.json", [[1, 0]] * 60, spec={"task_version": version})
    for command in ("race", "compare"):
        assert aside in " ".join(cli(command, old, new, "--margin", 0.1, *options).out.split())
