import json
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.errors import Question
from rademacher.inequalities.quantile_difference import difference_lower

OLD = np.random.default_rng(0).lognormal(size=300).round(4)
NEW = np.random.default_rng(1).lognormal(size=200).round(4)
LONG = {"run": ["main"] * 300 + ["pr"] * 200, "t": np.append(OLD, NEW)}


def gate(*data, **options):
    return rd.compare(*data, **{"quantile": 0.5, "margin": 0.5} | options)


def hyperfine(path, **runs):
    results = [
        {"command": name, "times": list(times), "exit_codes": codes or [0] * len(times)}
        for name, (times, codes) in runs.items()
    ]
    path.write_text(json.dumps({"results": results}))
    return path


def test_three_verdicts():
    found = [gate(OLD, NEW), gate(OLD, NEW + 2), gate(OLD, NEW, margin=0.01)]
    assert [each.verdict for each in found] == ["pass", "regression", "inconclusive"]
    assert [each.exit_status for each in found] == [0, 3, 4]
    assert found[2].needed > 500
    assert gate(OLD, NEW, margin=0.01, allow_inconclusive=True).exit_status == 0


def test_higher_is_better_mirrors_the_gain():
    lower, higher = gate(OLD, NEW + 2), gate(OLD, NEW + 2, better="higher")
    assert higher.verdict == "pass"
    assert (higher.gain.low, higher.gain.high) == (-lower.gain.high, -lower.gain.low)


def test_every_form_of_input_gives_one_answer(tmp_path):
    main, pr, wide = (tmp_path / f"{name}.csv" for name in ("main", "pr", "wide"))
    pl.DataFrame({"t": OLD}).write_csv(main)
    pl.DataFrame({"t": NEW}).write_csv(pr)
    pd.DataFrame({"main": pd.Series(OLD), "pr": pd.Series(NEW)}).to_csv(wide, index=False)
    crowded = {"run": ["x", *LONG["run"]], "t": np.append(np.nan, LONG["t"])}
    logs = [
        hyperfine(tmp_path / f"{k}.json", run=(x, None)) for k, x in (("main", OLD), ("pr", NEW))
    ]
    forms = [
        gate(main, pr, column="t"),
        gate(main, pr),
        gate(wide),
        gate(wide, old="main", new="pr"),
        gate(pd.Series(OLD, name="main"), pl.Series("pr", NEW)),
        gate({"pr": list(NEW), "main": list(OLD)}, old="main"),
        gate(LONG, column="t", candidate="run"),
        gate(crowded, column="t", candidate="run", old="main", new="pr"),
        gate(hyperfine(tmp_path / "both.json", main=(OLD, None), pr=(NEW, None)), margin="500ms"),
        gate(*logs, column="latency"),
    ]
    expected = ("main", "pr", 500, 0.5, gate(OLD, NEW).gain)
    assert [(r.old, r.new, r.n, r.margin, r.gain) for r in forms] == [expected] * len(forms)
    assert "100 empty cells" in " ".join(forms[2].notes)


def test_too_few_rows_say_how_many_would_do():
    result = gate(OLD, NEW, quantile=0.99, margin=1e6)
    assert (result.verdict, result.gain.low, result.needed) == ("inconclusive", -np.inf, 2 * 392)
    assert result.to_dict()["gain"]["low"] is None
    assert "392 in each run" in result.to_markdown()
    enough = np.resize(OLD, 392), np.resize(NEW, 392)
    assert gate(*enough, quantile=0.99, margin=1e6).verdict == "pass"


def test_margins_with_units():
    times = [pd.to_timedelta(pd.Series(x), unit="s") for x in (OLD, NEW)]
    assert gate(*times, margin="500ms").verdict == "pass"
    assert gate(*times, margin=timedelta(milliseconds=5)).verdict == "inconclusive"
    with pytest.raises(rd.InputError, match="margin='50s' or margin='50ms'"):
        gate(*times, margin=50)
    loads = pd.Series(["40%"] * 30), pd.Series(["43%"] * 30)
    assert gate(*loads, margin="5%").verdict == "pass"
    assert "3.0 points worse" in gate(*loads, margin="2%").view().verdict.sentence
    with pytest.raises(rd.InputError, match="percent sign"):
        gate(*loads, margin=0.05)
    with pytest.raises(rd.InputError, match="one unit"):
        gate(times[0], NEW)


@pytest.mark.parametrize("recorded", [0.0, None])
def test_a_run_that_is_fast_because_it_failed_does_not_pass(recorded):
    def failing(count):
        times = [recorded] * count + list(OLD[count:])
        return {"t": times, "status": [503] * count + [200] * (300 - count)}

    healthy = failing(0)
    result = gate(healthy, failing(200), column="t")
    assert (result.verdict, result.needed) == ("inconclusive", None)
    assert "200 of 300" in result.view().verdict.sentence
    for count, options in ((200, {"allow_inconclusive": True}), (30, {"margin": 100})):
        with pytest.raises(rd.InputError, match="where='status=200'"):
            gate(healthy, failing(count), column="t", **options)
    assert gate(healthy, failing(30), column="t", where="status=200").verdict == "pass"
    assert gate(healthy, failing(3), column="t").verdict == "pass"
    assert gate(failing(200), healthy, column="t").verdict == "pass"
    with pytest.raises(rd.InputError, match="Every request of new failed"):
        gate(healthy, failing(300), column="t")


def test_failures_are_the_worst_when_higher_is_better():
    old = {"t": OLD, "error": [""] * 300}
    new = {"t": np.append([99.0] * 200, OLD[:100]), "error": ["x"] * 200 + [""] * 100}
    assert gate(old, new, column="t", better="higher").gain.low == -np.inf


def test_a_command_that_crashes_does_not_pass(cli, tmp_path):
    path = hyperfine(tmp_path / "h.json", a=(OLD, None), b=(NEW / 100, [1] * 150 + [0] * 50))
    options = ("compare", path, "--quantile", 0.5, "--margin", "50ms", "--old", "a")
    assert cli(*options).status == 4
    assert cli(*options, "--where", "exit_code=0").status == 0


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((OLD, NEW), {"bounds": (0, 9)}, "bounds cannot be used with quantile"),
        ((OLD, NEW), {"missing": "drop"}, "missing cannot be used"),
        ((OLD, NEW), {"column": "t"}, "column cannot be used"),
        ((OLD, NEW), {"margin": "50ms"}, "plain numbers"),
        ((OLD, NEW), {"margin": "soon"}, "margin must be a number"),
        ((OLD, NEW), {"delta": 1e-250}, "delta must be at least"),
        ((OLD, [1.0, np.nan]), {}, "missing"),
        ((OLD, []), {}, "empty"),
        ((OLD,), {}, "one sample"),
        (({},), {}, "no rows"),
        (({"a": OLD},), {}, "only the candidate 'a'"),
        ((LONG,), {"column": "t"}, "with candidate="),
        ((LONG,), {"column": "t", "candidate": "run", "new": "px"}, "nearest"),
        ((LONG,), {"candidate": "run", "old": "pr", "new": "pr"}, "two different candidates"),
        ((LONG, LONG), {"candidate": "run"}, "Which is the old run"),
        (({"a": OLD, "b": OLD, "c": OLD},), {}, "Which is the old run"),
        ((pd.DataFrame({"a": [1, 2, 3], "b": [1, None, 3]}),), {"old": "a"}, "missing"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(rd.InputError, match=message):
        gate(*data, **options)


def test_real_endpoints(shared):
    def endpoints(old, new):
        columns = {"column": "end_to_end_latency_s", "candidate": "endpoint"}
        return gate(shared("data/llmperf_latency.csv"), old=old, new=new, **columns)

    assert endpoints("anyscale_70b", "groq_70b").verdict == "pass"
    assert endpoints("groq_70b", "anyscale_70b").verdict == "regression"
    # 130 of its 150 requests were turned away, and are recorded as instant.
    assert endpoints("replicate_70b", "lepton_70b").verdict == "inconclusive"


def test_an_attempt_that_crashed_in_an_inspect_log_is_a_failure(tmp_path):
    def log(name, crashed):
        scored = {"scores": {"match": {"value": "C"}}}
        samples = [
            {"id": k, "epoch": 1, "input": f"q{k}", "target": "a"}
            | ({"total_time": 0.0, "error": {"message": "x"}} if k < crashed else scored)
            | ({} if k < crashed else {"total_time": time})
            for k, time in enumerate(OLD)
        ]
        document = {"version": 2, "status": "success", "eval": {"task": "t", "model": name}}
        (path := tmp_path / f"{name}.json").write_text(json.dumps(document | {"samples": samples}))
        return path

    healthy = gate(log("a", 0), log("b", 0))
    assert (healthy.verdict, healthy.unit) == ("pass", "s")
    assert "share examples" in healthy.assumptions[0]
    assert gate(log("a", 0), log("b", 200)).verdict == "inconclusive"
    ceiling = partial(rd.quantiles, q=0.5, column="latency", require=5, allow_repeats=True)
    assert ceiling(log("a", 0)).require.met
    with pytest.raises(rd.InputError, match="200 of 300"):
        ceiling(log("b", 200))


def test_a_logs_direction_is_adopted(tmp_path):
    def log(name, scores):
        samples = [
            {"id": k, "epoch": 1, "input": f"q{k}", "scores": {"f1": {"value": score}}}
            for k, score in enumerate(scores)
        ]
        document = {"version": 2, "status": "success", "eval": {"task": "t", "model": name}}
        (path := tmp_path / f"{name}.json").write_text(json.dumps(document | {"samples": samples}))
        return path

    scores = 1 / (1 + OLD)
    result = gate(log("a", scores), log("b", scores / 2), metric="f1", margin=0.01)
    assert (result.verdict, result.better, result.quantity) == ("regression", "higher", "p50 of f1")


@pytest.fixture
def wordier_logs(tmp_path):
    def log(name, factor):
        rows = [
            {"testIdx": k, "promptIdx": 0, "success": True, "score": 1 / (1 + time) / factor}
            | {"testCase": {"vars": {"q": k}, "assert": [{"type": "equals"}]}}
            | {"latencyMs": 1000 * time, "cost": factor * time}
            | {"response": {"tokenUsage": {"total": factor * int(100 + 10 * time)}}}
            for k, time in enumerate(OLD)
        ]
        results = {"version": 3, "prompts": [{"provider": "m"}], "results": rows}
        (path := tmp_path / f"{name}.json").write_text(json.dumps({"results": results}))
        return path

    return log("main", 1), log("pr", 3)


@pytest.mark.parametrize(
    ("metric", "verdict"), [("tokens", "regression"), ("cost", "regression"), ("latency", "pass")]
)
def test_the_named_metric_of_a_log_is_what_is_bounded(wordier_logs, metric, verdict):
    result = gate(*wordier_logs, metric=metric)
    assert (result.verdict, result.quantity) == (verdict, f"p50 of {metric}")
    assert gate(*wordier_logs, checks=[{"metric": metric}]).verdict == verdict


def test_a_logs_score_may_be_the_values_or_only_tell_what_crashed(wordier_logs):
    with pytest.raises(Question) as asked:
        gate(*wordier_logs, metric="score")
    score, latency = (way | {"metric": "score"} for way in asked.value.answers.values())
    assert gate(*wordier_logs, **latency).gain == gate(*wordier_logs).gain
    with pytest.raises(Question, match="higher or a lower"):
        gate(*wordier_logs, **score)
    assert gate(*wordier_logs, **score, better="higher", margin=0.1).verdict == "regression"


@pytest.mark.parametrize(
    ("name", "q"),
    [
        *((name, 0.5) for name in ("accuracy", "judge_score", "tokens_per_second", "tok/s", "QPS")),
        ("value", 0.1),
    ],
)
def test_the_direction_is_asked_where_higher_may_be_better(name, q):
    old, new = OLD + 9, OLD
    forms = [
        ({name: old}, {name: new}),
        (pd.Series(old, name=name), pd.Series(new, name=name)),
        (pd.DataFrame({f"{name}_main": old, f"{name}_pr": new}),),
    ]
    for data in forms:
        with pytest.raises(Question, match="higher or a lower"):
            gate(*data, quantile=q)
        assert gate(*data, quantile=q, better="higher").verdict == "regression"


@pytest.mark.parametrize(
    ("name", "q"),
    [
        *((name, 0.1) for name in ("ttft_s", "ms_per_token", "cost_usd", "tokens", "score_time")),
        ("value", 0.5),
    ],
)
def test_times_costs_and_upper_quantiles_need_no_direction(name, q):
    assert gate({name: OLD}, {name: OLD + 9}, quantile=q).verdict == "regression"


def test_a_margin_of_zero_needs_a_strictly_better_run():
    found = [gate([20] * 100, [now] * 100, margin=0).verdict for now in (19, 20, 21)]
    assert found == ["pass", "inconclusive", "regression"]


def test_series_share_examples_by_their_index_as_frames_do():
    def run(times, start):
        return pd.Series(times, name="t", index=[f"q{start + k}" for k in range(len(times))])

    old, new = run(OLD, 0), run(NEW, 0)
    shared = gate(old.to_frame(), new.to_frame()).gain
    assert gate(old, new).gain == gate({"old": old, "new": new}).gain == shared
    assert shared.low < gate(old, run(NEW, 300)).gain.low == gate(OLD, NEW).gain.low


def test_a_coarse_margin_keeps_the_observed_values():
    answer = dict(gate([0.010] * 40, [0.034] * 40, margin=5).view().answer)
    assert answer["Observed"] == "old 0.010, new 0.034"


def test_a_table_with_a_logs_columns_is_not_taken_to_be_in_seconds():
    table = {"id": range(500), "candidate": LONG["run"], "latency": LONG["t"]}
    with pytest.raises(rd.InputError, match="plain numbers"):
        gate(table | {"task": ["t"] * 500, "score": [1] * 500}, column="latency", margin="50ms")


def test_a_difference_of_exactly_the_margin_passes():
    assert rd.compare([0.7] * 100, [0.8] * 100, quantile=0.5, margin=0.1).verdict == "pass"


def test_two_columns_of_one_table_may_depend_on_each_other():
    times = np.arange(200.0) + 0.5
    beside = rd.compare(pl.DataFrame({"old": times, "new": times[::-1]}), quantile=0.5, margin=1)
    assert beside.gain.low < rd.compare(times, times, quantile=0.5, margin=1).gain.low


@pytest.mark.parametrize("name", ["id", "qid", "uuid", "prompt", "index"])
def test_runs_with_common_ids_get_the_limit_for_any_dependence(name):
    def gain(name, start=0):
        old = {name: range(300), "t": OLD}
        return gate(old, {name: range(start, start + 200), "t": NEW}, column="t").gain

    assert gain(name) == gain("prompt_id")
    assert gain(name).low < gate(OLD, NEW).gain.low == gain(name, start=300).low


def test_ids_that_were_named_count_in_every_check():
    old, new = ({"t": times, "key": np.arange(200) * 7, "ok": [1] * 200} for times in (NEW, -NEW))
    checks = [{"column": "t", "quantile": 0.5}, {"score": "ok", "id": "key"}]
    alone = gate(old, new, column="t", id="key")
    assert alone.gain.low < gate(old, new, column="t").gain.low
    assert rd.compare(old, new, checks=checks, margin=0.5).checks[0].gain.low == alone.gain.low


def test_equal_runs_that_are_slow_on_opposite_examples_need_the_wider_limit():
    runs = np.sort(np.random.default_rng(0).random((4000, 200)))

    def share_of_misses(related):
        limit = partial(difference_lower, q=0.5, delta=0.05, related=related)
        return np.mean([limit(times, 1 - times[::-1]) > 0 for times in runs])

    assert share_of_misses(related=True) < 0.03
    assert share_of_misses(related=False) > 0.06


def runs_on_shared_examples(key):
    rng, examples = np.random.default_rng(0), [f"q{k}" for k in range(400)]
    return [
        {"ms": rng.exponential(size=400), "trace": rng.random(400), key: examples} for _ in "ab"
    ]


@pytest.mark.parametrize("mistaken", ["ms", "trace"])
def test_a_mistaken_id_does_not_make_the_runs_independent(mistaken):
    runs, gate = runs_on_shared_examples("id"), {"quantile": 0.5, "column": "ms", "margin": 0.1}
    shared = rd.compare(*runs, **gate).gain
    assert rd.compare(*runs, **gate, id=mistaken).gain == shared
    assert rd.compare(*(run["ms"] for run in runs), quantile=0.5, margin=0.1).gain.low > shared.low


def test_one_quantile_check_s_id_does_not_replace_the_suite_s():
    runs, gate = runs_on_shared_examples("key"), {"quantile": 0.5, "column": "ms", "margin": 0.1}
    suite = rd.compare(*runs, **gate, id="key", checks=[{"id": "trace"}, {}])
    assert suite.checks[1].gain.low == rd.compare(*runs, **gate, id="key").gain.low
