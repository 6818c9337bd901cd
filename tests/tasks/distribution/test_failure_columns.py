"""A column named like errors marks failed requests only if its cells or the user say so."""

import shlex

import numpy as np
import polars as pl
import pytest

import rademacher as rd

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
