"""`compare` on separate arms, and on the repeats of a fixed benchmark."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import stats

import rademacher as rd
from rademacher.core.errors import Question

LOGS = ROOT / "examples/ci/main", ROOT / "examples/ci/pr"
LONG = {"candidate": "arm", "score": "score"}


def arms(sizes=(300, 200), rates=(0.5, 0.6)):
    rng = np.random.default_rng(0)
    return [(rng.random(n) < rate).astype(float) for n, rate in zip(sizes, rates, strict=True)]


def frames():
    return [
        pd.DataFrame({"id": [f"{name}{i}" for i in range(len(own))], "score": own})
        for name, own in zip("ab", arms(), strict=True)
    ]


def long_table():
    old, new = frames()
    return pd.concat([old.assign(arm="old"), new.assign(arm="new")], ignore_index=True)


def tries(repeats, seed, n=60):
    rates = np.linspace(0.05, 0.95, n)
    ids = np.repeat(np.arange(n), repeats)
    scores = np.random.default_rng(seed).random(len(ids)) < rates[ids]
    return pd.DataFrame({"id": [f"q{i}" for i in ids], "score": scores.astype(float)})


def unpaired(*runs, **options):
    return rd.compare(*runs, margin=0.02, unpaired=True, **options)


def fixed(*runs, **options):
    return rd.compare(*runs, margin=0.05, scope="benchmark", **options)


def width(result):
    return result.gain.high - result.gain.low


def test_every_layout_of_two_arms_gives_one_answer():
    expected = unpaired(*arms())
    assert (expected.verdict, expected.n, expected.unpaired) == ("pass", 500, True)
    assert "200 and 300 examples" in str(expected)
    for result in (
        unpaired(*frames()),
        unpaired(*map(pd.Series, arms())),
        unpaired(long_table(), **LONG),
        unpaired(long_table().drop(columns="id"), **LONG),
    ):
        assert result.gain == expected.gain


def test_arms_beat_a_limit_for_each_at_half_of_delta():
    old, new = (stats.binomtest(int(x.sum()), len(x)).proportion_ci(0.95) for x in arms())
    assert width(unpaired(*arms())) < 0.7 * (new.high - new.low + old.high - old.low)


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_paired_gate_offers_unpaired_and_it_works(cli, tmp_path, has_ids):
    paths = tmp_path / "old.csv", tmp_path / "new.csv"
    for path, frame in zip(paths, frames(), strict=True):
        (frame if has_ids else frame[["score"]]).to_csv(path, index=False)
    with pytest.raises(Question) as asked:
        rd.compare(*paths, margin=0.02)
    assert list(asked.value.answers.values()) == [{"unpaired": True}]
    assert cli("compare", *map(str, paths), "--margin", "0.02", "--unpaired").status == 0


def test_arms_that_share_examples_are_refused():
    old, new = frames()
    with pytest.raises(rd.InputError, match="share 1 id, such as 'a7'"):
        unpaired(old, new.replace({"b3": "a7"}))
    with pytest.raises(rd.InputError, match="share 400 ids"):
        unpaired(*LOGS)
    with pytest.raises(rd.InputError, match="share 1 group"):
        unpaired(old.assign(user="u"), new.assign(user="u"), group="user")
    with pytest.raises(rd.InputError, match="pairs them"):
        unpaired({"old": [0, 1], "new": [1, 1]})


def test_an_arms_related_rows_are_refused_or_grouped():
    thrice = [pd.concat([each] * 3, ignore_index=True) for each in frames()]
    with pytest.raises(Question):
        unpaired(*thrice)
    assert unpaired(*thrice, group="id").gain == unpaired(*arms()).gain


def test_an_arms_direction_is_never_guessed():
    costs = [each.rename(columns={"score": "churned"}) for each in frames()]
    with pytest.raises(Question):
        unpaired(*costs)
    assert unpaired(*costs, better="lower").gain.high == pytest.approx(-unpaired(*arms()).gain.low)


@pytest.mark.parametrize("gate", [unpaired, fixed])
def test_limits_hold_whatever_gaps_hide(gate):
    runs = frames() if gate is unpaired else [tries(4, 0), tries(4, 1)]
    for run in runs:
        run.loc[:9, "score"] = np.nan
    with pytest.raises(Question):
        gate(*runs)
    gain = gate(*runs, missing="worst").gain
    assert gain.low == pytest.approx(gate(runs[0].fillna(1), runs[1].fillna(0)).gain.low)
    assert gain.high == pytest.approx(gate(runs[0].fillna(0), runs[1].fillna(1)).gain.high)


@pytest.mark.parametrize("gate", [unpaired, fixed])
@pytest.mark.parametrize(
    "option",
    [
        {"by": "id"},
        {"quantile": 0.5},
        {"method": "bootstrap"},
        {"strata": "id"},
        {"wins": True},
        {"relative": True},
    ],
)
def test_what_has_no_proof_is_refused(gate, option):
    with pytest.raises(rd.InputError, match="cannot be used with"):
        gate(*frames(), **option)


def test_more_repeats_narrow_the_limits():
    few, many = (fixed(tries(count, 0), tries(count, 1)) for count in (4, 64))
    assert width(many) < 0.3 * width(few)
    assert (few.verdict, many.verdict, many.scope) == ("inconclusive", "pass", "benchmark")
    assert "60 fixed examples with 64 repeats each" in str(many)


def test_the_order_of_the_tries_does_not_matter():
    runs = tries(5, 0), tries(5, 1)
    result = fixed(*(run.sort_values("score") for run in runs))
    assert width(result) == pytest.approx(width(fixed(*runs)))


def test_examples_count_equally_whatever_their_repeats():
    old = pd.DataFrame({"id": ["a"] * 900 + ["b"] * 300, "score": [0] * 900 + [1] * 300})
    new = pd.DataFrame({"id": ["a"] * 1000 + ["b"] * 200, "score": [1] * 1000 + [0] * 200})
    gain = fixed(old, new, allow_repeats=True).gain
    assert -0.15 < gain.low < gain.estimate == 0 < gain.high < 0.15


def test_groups_count_equally():
    runs = [tries(200, seed, n=4).assign(score=0.0) for seed in (0, 1)]
    runs[1].loc[:199, "score"] = 1.0
    runs = [run.assign(topic=np.where(run["id"] == "q0", "x", "y")) for run in runs]
    gain = fixed(*runs, id="id", group="topic", allow_repeats=True).gain
    assert 0.4 < gain.low < gain.estimate == 0.5 < gain.high < 0.6


def test_repeats_that_never_differ_count_once_unless_the_user_insists():
    once = tries(1, 0), tries(1, 1)
    copies = [pd.concat([run] * 9, ignore_index=True) for run in once]
    assert width(fixed(*copies)) == pytest.approx(width(fixed(*once)))
    assert width(fixed(*copies, allow_repeats=True)) < width(fixed(*once)) / 2


def test_a_benchmark_drops_no_example():
    with pytest.raises(rd.InputError, match="would change the benchmark"):
        fixed(tries(2, 0), tries(2, 1)[2:], missing="drop")


def test_logs_on_the_command_line(cli):
    assert cli("compare", *map(str, LOGS), "--margin", "0.02", "--scope", "benchmark").status == 0


def inspect_log(path, frame):
    epochs = frame.groupby("id").cumcount() + 1
    samples = [
        {"id": id, "epoch": epoch, "input": id, "target": "", "scores": {"acc": {"value": score}}}
        for id, epoch, score in zip(frame["id"], epochs, frame["score"], strict=True)
    ]
    spec = {"model": path.stem, "task": "t", "created": "T1"}
    path.write_text(
        json.dumps({"version": 2, "status": "success", "eval": spec, "samples": samples})
    )
    return path


@pytest.mark.parametrize("gate", [unpaired, fixed])
def test_logs_give_what_tables_do(gate, tmp_path):
    runs = frames() if gate is unpaired else [tries(4, 0), tries(3, 1)]
    logs = map(inspect_log, [tmp_path / "old.json", tmp_path / "new.json"], runs)
    result = gate(*logs, better="higher")
    assert width(result) == pytest.approx(width(gate(*runs)))
    assert "count once" not in str(result)


@pytest.mark.parametrize("design", [{"unpaired": True}, {"scope": "benchmark"}])
def test_a_suite_divides_only_the_upper_limit(design):
    runs = frames() if "unpaired" in design else [tries(4, 0), tries(4, 1)]
    checks = [{"name": name, "margin": 0.02, **design} for name in "ab"]
    gain = rd.compare(*runs, checks=checks).checks[0].gain
    assert gain.low == rd.compare(*runs, margin=0.02, **design).gain.low
    assert gain.high == rd.compare(*runs, margin=0.02, delta=0.025, **design).gain.high


def test_pass_rates_serve_arms_and_are_refused_on_a_benchmark():
    old, new = tries(4, 0), tries(4, 1)
    with pytest.raises(rd.InputError, match="reduce cannot be used"):
        fixed(old, new, reduce="pass@4")
    new["id"] += "b"
    any_passed = [run.groupby("id")["score"].max().to_numpy() for run in (old, new)]
    assert width(unpaired(old, new, reduce="pass@4")) == pytest.approx(width(unpaired(*any_passed)))


def test_a_logs_reduced_score_is_not_counted_once_for_each_epoch(tmp_path):
    runs, logs = [tries(4, 0), tries(4, 1)], [tmp_path / "old.json", tmp_path / "new.json"]
    for path, run in zip(logs, runs, strict=True):
        log = json.loads(inspect_log(path, run).read_text())
        best = run.groupby("id")["score"].max()
        samples = [{"sample_id": id, "value": value} for id, value in best.items()]
        log["eval"]["config"] = {"epochs": 4, "epochs_reducer": ["max"]}
        log["reductions"] = [{"scorer": "acc", "reducer": "max", "samples": samples}]
        path.write_text(json.dumps(log))
    with pytest.raises(Question, match="reduces an example's epochs") as asked:
        fixed(*logs, better="higher", allow_repeats=True)
    (answer,) = asked.value.answers.values()
    assert width(fixed(*logs, better="higher", **answer)) == pytest.approx(width(fixed(*runs)))
