"""Work on several threads: its order, its errors and its limits."""

import os
import threading

import pytest

import rademacher as rd
from rademacher.core import threads


def test_threads_keep_the_order_and_raise_the_earliest_fault(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 3)
    later_failed = threading.Event()

    def job(index):
        if index == 4:
            assert later_failed.wait(10)
        if index == 5:
            later_failed.set()
        if index >= 4:
            raise rd.InputError(f"part {index}")
        return index

    results = threads.in_order(job, range(9))
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(rd.InputError, match="part 4"):
        list(results)


def test_an_interrupt_starts_no_more_work(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 3)
    started = []

    def job(index):
        started.append(index)
        if index == 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(threads.in_order(job, range(9)))
    assert set(started) <= {0, 1, 2}


@pytest.mark.parametrize("name", ["POLARS_MAX_THREADS", "OMP_NUM_THREADS"])
def test_either_variable_limits_the_threads(monkeypatch, name):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for each in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(each, raising=False)
    assert threads.thread_count() == 64
    monkeypatch.setenv(name, "1")
    assert set(threads.in_order(lambda _: threading.get_ident(), range(3))) == {
        threading.get_ident()
    }
