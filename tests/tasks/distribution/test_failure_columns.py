"""A column named like errors marks failed requests only if its cells or the user say so."""

import shlex

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.errors import Question

MS = np.random.default_rng(0).exponential(size=300).round(4)
WORD_ERRORS = [0, 0, 1, 3, 0, 2] * 50


def answers(run):
    assert run.status == 2
    return [shlex.split(x)[1:] for x in run.err.splitlines() if x.strip().startswith("rademacher ")]


@pytest.fixture
def paths(tmp_path):
    pl.DataFrame({"ms": MS}).write_csv(old := tmp_path / "old.csv")
    pl.DataFrame({"ms": MS, "errors": WORD_ERRORS}).write_csv(new := tmp_path / "new.csv")
    return old, new


def test_a_comparison_asks_and_takes_either_answer(cli, paths):
    failed, fine = answers(cli("compare", *paths, "--quantile", 0.9, "--margin", 1))
    run = cli(*failed)
    assert (run.status, "150 of 300 new requests failed" in run.out) == (4, True)
    run = cli(*fine)
    assert (run.status, "failed" in run.out + run.err) == (0, False)


def test_a_gate_asks_and_takes_either_answer(cli, paths):
    command = ("cdf", paths[1], "--column", "ms", "--quantile", 0.5)
    failed, fine = answers(cli(*command, "--require", 0.5))
    assert "FAILED" in cli(*failed).err
    assert cli(*fine).err == ""
    assert cli(*command, "--require", 5, "--not-failures", "errors").status == 0
    run = cli(*command)  # Without a gate, the role changes no figure.
    assert (run.status, "FAILED" in run.err, "--not-failures" in run.err) == (0, False, True)


@pytest.mark.parametrize(
    ("name", "fine", "bad"),
    [
        ("errors", "", "timeout"),
        ("errors", 0, 503),
        ("errors", False, True),
        ("error", 0, 1),
        ("error_code", 0, 7),
    ],
)
def test_messages_codes_and_flags_need_no_option(name, fine, bad):
    table = {"ms": MS, name: [bad] * 3 + [fine] * 297}
    assert "3 of 300" in rd.compare(table, table, quantile=0.5, margin=1, column="ms").quantity


def test_any_column_can_be_declared_and_a_wrong_name_is_refused():
    table = {"ms": MS, "dropped": [1] * 3 + [0] * 297}
    asked = {"quantile": 0.5, "margin": 1}
    assert "3 of 300" in rd.compare(table, table, failures="dropped", **asked).quantity
    with pytest.raises(rd.InputError, match="no column 'droped'"):
        rd.compare(table, table, failures="droped", column="ms", **asked)
    with pytest.raises(rd.InputError, match="not both"):
        rd.quantiles(table, 0.5, column="ms", failures="dropped", not_failures="dropped")
    with pytest.raises(rd.InputError, match="without quantile"):
        rd.compare(table, table, margin=1, failures="dropped")


def with_column(name, fine, bad=None):
    return {"ms": MS, name: [fine if bad is None else bad] * 3 + [fine] * 297}


def median_gate(old, new, **options):
    return rd.compare(old, new, quantile=0.5, margin=1, column="ms", **options)


@pytest.mark.parametrize(
    ("name", "fine", "bad"),
    [
        ("status", "ok", "rate_limited"),
        ("status", "completed", "cancelled"),
        ("grpc_status", "StatusCode.OK", "StatusCode.UNAVAILABLE"),
        ("status", True, False),
        ("success", "ok", "error"),
        ("error", "", "failed"),
        ("error_reason", "", "overloaded"),
        ("timed_out", False, True),
    ],
)
def test_plain_failures_are_counted(name, fine, bad):
    healthy = with_column(name, fine)
    assert "3 of 300" in median_gate(healthy, with_column(name, fine, bad)).quantity
    assert median_gate(healthy, healthy).quantity == "p50 of ms"


@pytest.mark.parametrize(
    ("name", "fine", "bad"),
    [
        ("status", "ok", "shed"),
        ("status", "ok", ""),
        ("status", "200 OK", "429 Too Many Requests"),
        ("status", 0, 14),
        ("success", "True", ""),
        ("pr_error", "", "overloaded"),
        ("job_status", "done", "failed"),
    ],
)
def test_doubtful_failures_are_asked_about(name, fine, bad):
    runs = with_column(name, fine), with_column(name, fine, bad)
    with pytest.raises(Question) as asked:
        median_gate(*runs)
    failed, honest = (median_gate(*runs, **way) for way in asked.value.answers.values())
    assert ("3 of 300" in failed.quantity, honest.quantity) == (True, "p50 of ms")
    with pytest.raises(Question):
        rd.quantiles(runs[1], 0.5, column="ms", require=5)


@pytest.mark.parametrize(
    ("name", "usual", "other"),
    [
        ("word_error_rate", 0, 1),
        ("word_errors", 0, 3),
        ("std_error", 0.1, 0.2),
        ("timeout", 30, 60),
        ("cache_status", "HIT", "-"),
        ("task_success", 1, 0),
        ("status", "OK", "success"),
        ("status", 200, 304),
    ],
)
def test_measurements_and_settings_are_no_failures(name, usual, other):
    table = with_column(name, usual, other)
    assert median_gate(table, table).quantity == "p50 of ms"


@pytest.mark.parametrize(("fine", "bad"), [("ok", "shed"), (0, 14), (200, 0)])
def test_a_run_with_no_success_is_seen_beside_a_healthy_one(fine, bad):
    with pytest.raises(rd.InputError, match=r"Did a request fail|Every request of new failed"):
        median_gate(with_column("status", fine), with_column("status", bad))


def test_a_second_answer_keeps_the_first():
    old, new = with_column("status", "ok", "shed"), with_column("pr_error", "", "x")
    with pytest.raises(Question) as asked:
        median_gate(old, new, failures="status")
    assert asked.value.answers["Those requests failed"] == {"failures": ["status", "pr_error"]}


def test_each_run_of_a_wide_table_has_its_own_failures():
    table = {"main_ms": MS, "pr_ms": MS, "main_error": ["x"] * 30 + [""] * 270}
    gate = {"quantile": 0.5, "margin": 1, "failures": "main_error"}
    assert rd.compare(table, **gate).quantity == "p50"
    with pytest.raises(rd.InputError, match="main_ms cannot pass"):
        rd.compare(table, old="pr_ms", new="main_ms", **gate)


def test_a_negative_time_is_asked_about(cli, tmp_path):
    times = np.where(np.random.default_rng(1).random(300) < 0.4, -1, MS)
    pl.DataFrame({"ms": MS}).write_csv(old := tmp_path / "old.csv")
    pl.DataFrame({"ms": times}).write_csv(new := tmp_path / "new.csv")
    failed, true = answers(cli("compare", old, new, "--quantile", 0.5, "--margin", 0.1))
    assert f"{(times < 0).sum()} of 300 new requests failed" in cli(*failed).out
    assert cli(*true).status == 0
    failed, true = answers(cli("cdf", new, "--column", "ms", "--quantile", 0.5, "--require", 5))
    assert ("FAILED" in cli(*failed).err, cli(*true).status) == (True, 0)
    with pytest.raises(rd.InputError, match="negative"):
        rd.compare(MS, pl.Series("latency", times), quantile=0.5, margin=1)
    assert rd.quantiles({"offset_ms": times}, 0.5, column="offset_ms", require=5).require.met


@pytest.mark.parametrize("name", ["status", "response_code"])
@pytest.mark.parametrize(
    ("fine", "failed"), [(0, 1), (False, True), ("", "dropped"), ("ok", "aborted"), (201, 503)]
)
def test_a_declared_column_marks_failures_though_it_is_named_as_a_status(name, fine, failed):
    table = {"ms": np.random.default_rng(0).random(300), name: [fine, fine, failed] * 100}
    gate = {"column": "ms", "require": 2, "failures": name}
    with pytest.raises(rd.InputError, match="100 of 300"):
        rd.quantiles(table, 0.5, **gate)
    assert rd.quantiles(table | {name: [fine] * 300}, 0.5, **gate).require.met


@pytest.mark.parametrize(
    ("name", "fine", "failed"),
    [("ok", True, False), ("is_completed", 1, 0), ("state", "completed", "aborted")],
)
def test_a_declared_column_may_record_successes(name, fine, failed):
    table = {"ms": MS, name: [failed] * 6 + [fine] * 294}
    notes = rd.quantiles(table, 0.5, column="ms", failures=name).notes
    assert any(note.startswith("6 of 300 rows") for note in notes)
    assert not any("FAILED" in note for note in rd.quantiles(table, 0.5, column="ms").notes)


def test_a_series_of_times_may_not_be_negative():
    values = np.r_[MS, -1]
    with pytest.raises(rd.InputError, match="1 negative value"):
        rd.quantiles(pl.Series("latency_ms", values), 0.5, require=5)
    assert rd.quantiles(pl.Series("profit", values), 0.5, require=5).require.met


def test_a_column_that_holds_errors_is_not_offered_as_one_without_failures():
    def run(*statuses):
        return {"ms": MS, "status": [*statuses] * 100}

    def compare(new):
        return rd.compare(run("ok", "ok", "stale"), new, quantile=0.5, column="ms", margin=1)

    with pytest.raises(rd.InputError, match="They did not"):
        compare(run("ok", "ok", "ok"))
    with pytest.raises(rd.InputError, match="also records failures") as refused:
        compare(run("ok", "stale", "error"))
    assert list(refused.value.answers) == ["Those requests failed"]


def test_an_outage_shows_beside_the_other_run_s_status():
    def compare(status):
        runs = {"old_ms": MS, "new_ms": MS / 100, "old_status": ["ok"] * 300}
        runs["new_status"] = [status] * 300
        return rd.compare(runs, old="old_ms", new="new_ms", quantile=0.5, margin=0.1)

    with pytest.raises(rd.InputError, match="'new_status' is 'shed'"):
        compare("shed")
    assert compare("ok").verdict == "pass"
