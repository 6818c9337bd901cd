"""`compare` on every metric and design: its verdicts, its words and what it counts as changed."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.tasks.comparison import changes
from rademacher.tasks.comparison.result import Difference, WorseSlice, figures_of

N = 400


def runs(fixed, broken, n=N):
    """Right and wrong answers, of which the first are fixed and the next are broken."""
    main, pr = np.ones(n), np.ones(n)
    main[:fixed] = 0
    pr[fixed : fixed + broken] = 0
    return {"main": main, "pr": pr}


def compare(columns, margin=0.01, **options):
    return rd.compare(pl.DataFrame(columns), margin=margin, rng=0, **options)


def headline(result):
    return result.view().verdict.sentence


def line(result, label):
    return dict(result.view().answer)[label]


@pytest.mark.parametrize(
    ("table", "options", "word", "status"),
    [
        (runs(30, 2), [], "PASS", 0),
        (runs(2, 40), [], "REGRESSION", 3),
        (runs(2, 40), ["--allow-inconclusive"], "REGRESSION", 3),
        (runs(20, 20), [], "INCONCLUSIVE", 4),
        (runs(20, 20), ["--allow-inconclusive"], "INCONCLUSIVE", 0),
    ],
)
def test_each_verdict_leads_and_has_its_status(cli, tmp_path, table, options, word, status):
    pl.DataFrame(table).write_csv(path := tmp_path / "runs.csv")
    run = cli("compare", path, "--margin", 0.01, *options)
    assert (run.status, run.out.split()[0]) == (status, word)
    assert "until it passes voids the guarantee" in " ".join(run.out.split())
    run = cli("compare", path, "--margin", 0.01, "--json", *options)
    assert (run.status, json.loads(run.out)["verdict"]) == (status, word.lower())


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ([], "--margin"),
        (["--margin", 1], "write 0.01"),
        (["--margin", "nan"], "finite"),
        (["--margin", 0.01, "--column", "pr"], "quantile"),
        (["b.csv", "c.csv", "--margin", 0.01], "3 paths"),
    ],
)
def test_bad_usage_exits_2(cli, tmp_path, options, advice):
    pl.DataFrame(runs(1, 1)).write_csv(path := tmp_path / "runs.csv")
    run = cli("compare", path, *options)
    assert (run.status, run.out) == (2, "")
    assert advice in " ".join(run.err.split())


def test_identical_runs_pass_from_299_examples():
    assert [compare(runs(0, 0, n)).verdict for n in (298, 299)] == ["inconclusive", "pass"]


@pytest.mark.parametrize(
    ("table", "margin", "verdict", "words"),
    [
        (runs(0, 0), 0.01, "pass", r"at most 0.8 points worse than main .*; the margin is 1 point"),
        (
            runs(0, 0),
            0,
            "inconclusive",
            r"may be up to .* worse than main \(mean score\); it must be better$",
        ),
        (
            runs(40, 0),
            0,
            "pass",
            r"is at least .* better than main \(mean score\); it must be better$",
        ),
        (runs(40, 0), -0.05, "pass", r"is at least .* it must be better by 5 points"),
        (runs(40, 0), -0.1, "inconclusive", r"may be only .* better"),
        (runs(40, 0), -0.2, "regression", r"is at most .* better .* by 20 points"),
        (runs(0, 40), 0.02, "regression", r"is at least .* worse"),
    ],
)
def test_margins_of_each_sign(table, margin, verdict, words):
    result = compare(table, margin)
    assert result.verdict == verdict
    assert re.search(words, headline(result))


def test_rounding_never_contradicts_the_verdict():
    passed = replace(compare(runs(30, 2)), margin=0.0125, gain=Difference(0, -0.0121, 0.02))
    assert "at most 1.21 points worse" in headline(passed)
    failed = replace(passed, verdict="regression", gain=Difference(-0.03, -0.05, -0.0127))
    assert "at least 1.27 points worse" in headline(failed)


def test_zero_has_no_sign():
    result = compare(runs(5, 5), -0.0, better="lower")
    assert not re.search(r"[-+]0\.0+\b(?!\d)", json.dumps(result.to_dict()) + str(result))


def test_an_unbounded_limit_is_null_and_said_in_words():
    result = replace(compare(runs(5, 5)), gain=Difference(0.0, -np.inf, np.inf), needed=None)
    assert "no margin would pass" in line(result, "To decide")
    assert result.to_dict()["gain"] == {"estimate": 0.0, "low": None, "high": None}
    assert "no lower limit, and no upper limit" in line(result, "Gain")


def test_a_pass_beside_a_worse_task_says_so_in_the_headline():
    worse = (WorseSlice("algebra", 50, -0.3, -0.1), WorseSlice("law", 50, -0.2, -0.05))
    result = replace(compare(runs(30, 2)), worse=worse, searched=9)
    assert headline(result).endswith("But it is provably worse in algebra and 1 more")
    assert result.exit_status == 0


def test_lower_is_better_on_another_range_mirrors_the_usual():
    usual = compare(runs(30, 10))
    costs = {name: 10 - 8 * own for name, own in runs(30, 10).items()}
    result = compare(costs, 0.08, bounds=(2, 10), better="lower")
    assert result.changes == usual.changes
    assert (result.verdict, result.fixed, result.broken) == ("pass", 30, 10)
    assert result.gain.low == pytest.approx(8 * usual.gain.low)
    assert "point" not in headline(result)


def labelled():
    """The new run fixes 60 positives, and breaks 4 positives and 6 negatives."""
    y = np.arange(N) % 2
    main, pr = y.copy(), y.copy()
    main[1:120:2], pr[201:208:2], pr[300:312:2] = 0, 0, 1
    return {"main": main, "pr": pr, "y": y}


@pytest.mark.parametrize(
    ("metric", "method", "counts"),
    [
        *((name, "exact", (60, 10)) for name in ("accuracy", "balanced-accuracy", "f1", "brier")),
        ("precision", "exact", (60, 10)),
        ("recall", "exact", (60, 4)),
        ("specificity", "exact", (0, 6)),
        ("auc", "exact", (None, None)),
        ("recall", "bootstrap", (60, 4)),
        *((name, "bootstrap", (60, 10)) for name in ("mcc", "macro-f1", "mae", "rmse")),
        ("average-precision", "bootstrap", (None, None)),
    ],
)
def test_label_metrics(metric, method, counts):
    result = compare(labelled(), label="y", metric=metric, method=method)
    assert (result.fixed, result.broken) == counts
    assert result.gain.low <= result.gain.estimate <= result.gain.high
    assert (result.verdict == "pass") == (metric not in ("precision", "specificity"))
    assert ("approximate" in headline(result)) == (method == "bootstrap")
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(("metric", "counts"), [("recall", (30, 2)), ("specificity", (0, 3))])
def test_clusters_change_only_by_the_class_that_counts(metric, counts):
    table = labelled() | {"page": np.arange(N) // 4}
    result = compare(table, label="y", metric=metric, cluster="page", largest=4)
    assert (result.fixed, result.broken) == counts


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        ({"group": "g"}, "10 better, 2 worse, of 100 groups"),
        ({"cluster": "g", "largest": 4}, "10 better, 2 worse, of 100 clusters"),
    ],
)
def test_groups_are_counted_whole(options, changed):
    result = compare(runs(40, 6) | {"g": np.arange(N) // 4}, **options)
    assert line(result, "Changed") == changed
    assert result.changes.broken == ("10", "11")


def test_the_order_of_a_groups_scores_is_no_change():
    table = {"main": [0.1, 0.2, 0.3] * 9, "pr": [0.3, 0.2, 0.1] * 9, "g": np.arange(27) // 3}
    result = compare(table, group="g")
    assert (result.fixed, result.broken) == (0, 0)


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        (0.5, 0.5 - 1e-10, 0),
        (0.1, float(np.float32(0.1)), 0),
        (0.1 + 0.2 - 0.3, 0.0, 0),
        (0.5, 0.499999, 30),
        (2e-9, 1e-9, 30),
    ],
)
def test_rounding_is_no_change_but_a_small_loss_is(old, new, broken):
    result = compare({"main": [old] * 30, "pr": [new] * 30}, better="higher")
    assert (result.fixed, result.broken) == (0, broken)


def test_strata_weigh_equally():
    result = compare(runs(40, 0) | {"task": ["small"] * 80 + ["large"] * 320}, strata="task")
    assert (result.verdict, result.fixed) == ("pass", 40)
    assert result.gain.estimate == pytest.approx(0.25)


def test_a_ratio_compares_each_rows_rate():
    table = {
        "id": [*"abcd"] * 2,
        "run": ["main"] * 4 + ["pr"] * 4,
        "cost": [2, 2, 3, 1, 3, 4, 5, 1],
        "solved": [1, 1, 0, 1, 2, 2, 0, 0],
    }
    layout = {"id": "id", "candidate": "run", "score": "cost", "bounds": (0, 5), "better": "lower"}
    result = compare(table, per="solved", largest=2, **layout)
    assert (result.changes.fixed, result.changes.broken) == (("a",), ("c", "d"))


def test_a_proxy_counts_only_what_people_scored():
    people = np.where(np.arange(N) < 100, np.array([*runs(7, 3).values()]), np.nan)
    table = {
        "id": np.tile(np.arange(N), 2),
        "run": ["main"] * N + ["pr"] * N,
        "human": people.ravel(),
        "judge": np.concatenate([np.ones(N), np.arange(N) % 2]),
    }
    result = compare(table, id="id", candidate="run", score="human", proxy="judge", better="higher")
    assert line(result, "Changed") == "7 fixed, 3 broken, of 100 examples that people scored"


def test_accuracies_alone_have_no_changes():
    result = compare({"main": [0.8], "pr": [0.7]}, count=1000)
    assert (result.verdict, result.changes) == ("regression", None)


@pytest.mark.parametrize("gappy", ["main", "pr"])
def test_gaps_decide_nothing(gappy):
    table = runs(0, 0)
    table[gappy][:60] = np.nan
    with pytest.raises(rd.InputError, match="missing"):
        compare(table)
    dropped = compare(table, missing="drop")
    assert (dropped.n, dropped.dropped) == (N - 60, 60)
    assert "gaps dropped" in headline(dropped)
    # Taken at face value, the filled scores would show a gain or a loss of 15 points.
    filled = compare(table, 0, missing="worst")
    assert (filled.verdict, filled.fixed, filled.broken) == ("inconclusive", 0, 0)
    assert filled.needed is None
    assert "gaps" in line(filled, "To decide")


def test_the_examples_needed_would_decide():
    result = compare(runs(16, 16))
    times = -(-result.needed // N)
    assert compare(runs(16 * times, 16 * times, N * times)).verdict == "pass"
    fewer = times // 4
    assert compare(runs(16 * fewer, 16 * fewer, N * fewer)).verdict == "inconclusive"


@pytest.mark.parametrize("has_ids", [False, True])
def test_parts_give_the_same_answer(tmp_path, monkeypatch, as_if_large, has_ids):
    table = pl.DataFrame(runs(150, 100))
    if has_ids:
        table = table.with_columns(id=pl.Series([f"q{row}" for row in range(N)]))
    whole = compare(table)
    as_if_large()
    monkeypatch.setattr(changes, "MOST_IDS", 80)
    for index, part in enumerate(table.iter_slices(70)):
        part.write_parquet(tmp_path / f"part-{index}.parquet")
    parts = rd.compare(tmp_path, margin=0.01)
    assert (parts.fixed, parts.broken) == (150, 100)
    assert parts.changes.broken == whole.changes.broken[:80]
    assert parts.gain.low == pytest.approx(whole.gain.low)


def test_figures_for_a_table():
    runs = {"main": [1, 1, 1, 0] * 100, "pr": [1] * 400}
    written = "75.0%", "100.0%", "+21.1 to +28.9", "2.0"
    assert figures_of(rd.compare(runs, margin=0.02)) == written
    assert figures_of(rd.compare(runs, margin=0.02125))[3] == "2.125"
    few = rd.compare([1.0, 2.0, 3.0], [2.0, 3.0, 4.0], quantile=0.9, margin=1)
    assert figures_of(few)[2] == "unbounded to unbounded"
