"""Every metric gives the same answer in memory, on a mapped matrix, and on a Dask array."""

import tracemalloc
from dataclasses import replace

import cloudpickle
import dask
import dask.array as da
import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core import cluster, matrix

N = 240


def wide(count, draw, **companions):
    rng = np.random.default_rng(0)
    return pl.DataFrame({f"m{k}": draw(rng) for k in range(count)} | companions)


def long(count, **columns):
    rng = np.random.default_rng(0)
    keys = {"id": np.repeat(np.arange(N), count), "model": [f"m{k}" for k in range(count)] * N}
    return pl.DataFrame(keys | {name: draw(rng, N * count) for name, draw in columns.items()})


def bits(rng):
    return rng.integers(2, size=N)


def quarters(rng, size=N):
    return rng.integers(5, size=size) / 4


def some_labels(rng, size):
    return pl.Series(quarters(rng, size)).scatter(np.flatnonzero(rng.random(size) < 0.7), None)


ROWS, LONG = np.arange(N), {"candidate": "model", "score": "s", "better": "higher"}
GAPS = {"missing": "worst"}
CASES = {
    "mean": (lambda k: wide(k, lambda rng: rng.random(N)), {}),
    "zeros and ones": (lambda k: wide(k, bits), {}),
    "gaps": (lambda k: wide(k, lambda rng: some_labels(rng, N)), GAPS),
    "gaps in strata": (
        lambda k: wide(k, lambda rng: some_labels(rng, N), t=ROWS % 2),
        GAPS | {"strata": "t"},
    ),
    "gaps in f1": (
        lambda k: wide(
            k, lambda rng: pl.Series(bits(rng)).scatter([rng.integers(N)], None), y=ROWS % 2
        ),
        GAPS | {"label": "y", "metric": "f1"},
    ),
    "auc": (lambda k: wide(k, quarters, y=ROWS % 2), {"label": "y", "metric": "auc"}),
    "f1": (lambda k: wide(k, bits, y=ROWS % 2), {"label": "y", "metric": "f1"}),
    "f2": (lambda k: wide(k, bits, y=ROWS % 2), {"label": "y", "metric": "f2"}),
    "clustered recall": (
        lambda k: wide(k, bits, y=ROWS % 2, c=ROWS // 3),
        {"label": "y", "metric": "recall", "cluster": "c", "largest": 3},
    ),
    "ratio": (lambda k: wide(k, quarters, w=1 + ROWS % 3), {"per": "w", "largest": 3}),
    "own denominators": (
        lambda k: long(k, s=quarters, w=quarters),
        LONG | {"per": "w", "largest": 1},
    ),
    "strata": (lambda k: wide(k, quarters, t=ROWS % 2), {"strata": "t"}),
    "judge": (lambda k: long(k, s=some_labels, j=quarters), LONG | {"proxy": "j"}),
}


def mapped(array):
    stored = matrix.zeros(array.shape, np.uint8 if np.isin(array, (0, 1)).all() else array.dtype)
    stored[:] = array
    return stored


def on_dask(array):
    return da.from_array(array, chunks=((1, 49, 0, len(array) - 50), -1))


@pytest.fixture(params=[mapped, on_dask])
def stored(request, monkeypatch):
    """Return a function that moves scores out of memory. A task must not carry a `Scores`."""
    run = cluster.run

    def checked(function, jobs):
        assert b"Provenance" not in cloudpickle.dumps(function)
        return run(function, jobs)

    def store(scores):
        monkeypatch.setattr(matrix, "MOST_BYTES_IN_MEMORY", 0)
        monkeypatch.setattr(matrix, "SLAB_BYTES", 1500)
        move = request.param
        return replace(
            scores,
            values=move(scores.values),
            best_case=None if scores.best_case is None else move(scores.best_case),
            companions={role: move(each) for role, each in scores.companions.items()},
            borrow=True,
        )

    monkeypatch.setattr(cluster, "run", checked)
    with dask.config.set(scheduler="synchronous"):
        yield store


def figures(*rows):
    return np.array([(row.estimate, row.low, row.high) for row in rows])


def assert_same_selection(scores, stored, **options):
    expected = rd.select(scores, baseline="m1", **options)
    found = rd.select(stored(scores), baseline="m1", **options)
    assert (found.contenders, found.plan) == (expected.contenders, expected.plan)
    assert found.best.bound == pytest.approx(expected.best.bound, abs=1e-9)
    assert [c.rank_high for c in found.candidates] == [c.rank_high for c in expected.candidates]
    rows = [figures(*each.candidates, *each.gains, *each.strata) for each in (found, expected)]
    assert rows[0] == pytest.approx(rows[1], abs=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_select(case, stored):
    frame, options = CASES[case]
    assert_same_selection(rd.read(frame(3), **options), stored, ranks=True)


@pytest.mark.parametrize("case", ["zeros and ones", "gaps"])
@pytest.mark.parametrize(
    "method", ["betting", "split", "adaptive", "calibrated", "rademacher", "bootstrap"]
)
def test_other_methods(case, method, stored):
    frame, options = CASES[case]
    assert_same_selection(rd.read(frame(3), **options), stored, method=method)


def test_more_candidates_than_are_tallied_at_once(stored):
    frame, options = CASES["ratio"]
    assert_same_selection(rd.read(frame(10), **options), stored)


@pytest.mark.parametrize("case", CASES)
def test_compare(case, stored):
    frame, options = CASES[case]
    scores, runs = rd.read(frame(2), **options), {"old": "m0", "new": "m1", "margin": 0.01}
    expected = rd.compare(scores, **runs)
    found = rd.compare(stored(scores), **runs)
    assert figures(found.gain) == pytest.approx(figures(expected.gain), abs=1e-9)
    assert (found.fixed, found.broken) == (expected.fixed, expected.broken)
    assert found.changes == expected.changes


def test_gaps_are_filled_without_a_copy():
    values = np.zeros((100_000, 3))
    scores = rd.Scores(values, best_case=values + 1, bounds=(0, 2), borrow=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrix, "SLAB_BYTES", 2**16)
        tracemalloc.start()
        filled = scores.with_gaps_at_best("0").with_gaps_at_best("2")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < values.nbytes / 10
    assert (filled.loaded().values == [1, 0, 1]).all()
