"""Passes over a table in parts: how many there are, on how many threads, and what is kept."""

import json
import os
import tempfile
import threading
import time
from collections import Counter

import numpy as np
import polars as pl
import pytest
from rademacher.tables.parts import base, kept, threads

import rademacher as rd
from rademacher.core.progress import tracked
from rademacher.io import delimited, json_tables

pytestmark = pytest.mark.own_part_sizes

VALUES = np.random.default_rng(0).random((600, 3))
FRAME = pl.DataFrame(VALUES, schema=list("abc"))


@pytest.fixture
def in_parts(monkeypatch):
    monkeypatch.setattr(base, "MOST_CELLS_HELD", 0)
    monkeypatch.setattr(base, "PART_BYTES", 2000)
    monkeypatch.setattr("rademacher.tables.plan.HEAD_ROWS", 20)
    monkeypatch.setattr("rademacher.tables.plan.FOOT_ROWS", 20)
    monkeypatch.setattr("rademacher.tables.summaries.FOOT_ROWS", 20)
    monkeypatch.setattr(threads, "thread_count", lambda: 3)


def summed(scores):
    return scores.sum_blocks(lambda block: block.values.sum(axis=0))


def counting(monkeypatch, owner, name):
    """Count the calls of a reader for each part, which is its second argument."""
    calls, read = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given[1]) or read(*given))
    return lambda: [uses for _, uses in sorted(Counter(calls).items())]


@pytest.mark.parametrize(
    ("options", "passes"),
    [({"exclude": ["y", "topic"]}, 1), ({"label": "y", "strata": "topic"}, 2)],
)
def test_later_passes_do_not_parse_text_again(tmp_path, monkeypatch, in_parts, options, passes):
    bits = FRAME.select((pl.all() > 0.5).cast(int))
    frame = bits.with_columns(y=pl.int_range(600) % 2, topic=pl.lit("t" * 30))
    frame.write_csv(path := tmp_path / "t.csv")
    reads = counting(monkeypatch, delimited._Reader, "__call__")
    scores = rd.read(path, **options)
    assert summed(scores).tolist() == summed(rd.read(frame, **options)).tolist()
    # The two ends are also read to settle the columns' roles.
    assert set(reads()[1:-2]) == {passes}


def test_json_lines_are_parsed_once(tmp_path, monkeypatch, in_parts):
    rows = [row | ({"note": "late"} if k > 590 else {}) for k, row in enumerate(FRAME.to_dicts())]
    (path := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    reads = counting(monkeypatch, json_tables, "_records")
    assert np.array_equal(rd.read(path, where="note=").values, VALUES[:591])
    assert len(reads()) > 5
    assert set(reads()) == {1}


@pytest.mark.parametrize("room", [0, 5000])
def test_what_is_not_kept_is_read_again_and_checked(tmp_path, monkeypatch, in_parts, room):
    monkeypatch.setattr(kept, "MOST_BYTES_KEPT", room)
    FRAME.write_parquet(path := tmp_path / "t.parquet")
    scores = rd.read(path)
    assert summed(scores) == pytest.approx(VALUES.sum(axis=0))
    FRAME[:-1].write_parquet(path)
    with pytest.raises(rd.InputError, match="changed while it was being read"):
        summed(scores)


def test_text_that_lost_rows_is_refused(tmp_path, monkeypatch, in_parts):
    monkeypatch.setattr(kept, "MOST_BYTES_KEPT", 0)
    FRAME.write_csv(path := tmp_path / "t.csv")
    scores = rd.read(path)
    FRAME[:-1].write_csv(path)
    with pytest.raises(rd.InputError, match="changed while it was being read"):
        summed(scores)


def test_kept_files_may_vanish_and_go_with_the_scores(tmp_path, monkeypatch, in_parts):
    FRAME.write_csv(path := tmp_path / "t.csv")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    scores = rd.read(path)
    gone, cut, *_ = scratch.glob("*/*")
    gone.unlink()
    os.truncate(cut, 10)
    assert np.array_equal(scores.values, VALUES)
    del scores
    assert not list(scratch.iterdir())


def test_threads_keep_the_order_and_raise_the_earliest_fault(in_parts):
    later_failed = threading.Event()

    def job(index):
        if index == 4:
            assert later_failed.wait(10)
        if index == 5:
            later_failed.set()
        if index >= 4:
            raise rd.InputError(f"part {index}")
        return index

    results = threads.on_threads(job, [(index,) for index in range(9)])
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(rd.InputError, match="part 4"):
        list(results)


def test_an_interrupt_stops_the_other_threads(in_parts):
    started, steps = threading.Event(), []

    def job(index):
        if index == 0:
            assert started.wait(10)
            raise KeyboardInterrupt
        for step in tracked(range(5000), "Working"):
            started.set()
            steps.append(step)
            time.sleep(0.001)

    with pytest.raises(KeyboardInterrupt):
        list(threads.on_threads(job, [(0,), (1,)]))
    assert 0 < len(steps) < 5000


@pytest.mark.parametrize("name", ["POLARS_MAX_THREADS", "OMP_NUM_THREADS"])
def test_either_variable_limits_the_threads(monkeypatch, name):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for each in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(each, raising=False)
    assert threads.thread_count() == threads.MOST_THREADS
    monkeypatch.setenv(name, "1")
    assert set(threads.on_threads(threading.get_ident, [()] * 3)) == {threading.get_ident()}


@pytest.mark.parametrize("rows", [1, 65, 140_001])
def test_shared_errors_match_a_matrix_product(rows):
    # A candidate that is always wrong would overflow a count of 16 bits.
    values = (np.random.default_rng(1).random((rows, 4)) < [0, 0.3, 0.8, 1]).astype(np.int8)
    wrong = (values == 0).astype(np.int64)
    assert np.array_equal(_shared_errors(values, 0), wrong.T @ wrong)
