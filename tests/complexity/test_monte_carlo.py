import hashlib
import tracemalloc

import numpy as np
import pytest
from simulation import covers

import rademacher as rd
from rademacher._kernels import compiling
from rademacher.complexity.signs import random_signs
from rademacher.core.progress import watching

X = np.random.default_rng(0).normal(size=(12, 4))
CLASSES = {
    "binary": lambda X: rd.Finite(X > 0),
    "real": lambda X: rd.Finite(X + 100),
    "intervals": lambda X: rd.Intervals(X[:, 0].round(1)),
    "thresholds": lambda X: rd.Thresholds(X[:, 0]),
    "stumps": rd.Stumps,
    "l2": rd.L2Ball,
    "union": lambda X: rd.Intervals(X[:, 0]) | rd.L1Ball(X, radius=0.3),
}


@pytest.mark.parametrize("kind", CLASSES)
def test_the_ceiling_covers_where_the_mean_does_not(kind):
    F = CLASSES[kind](X)
    truth = rd.exact(F).value
    runs = [rd.monte_carlo(F, draws=4, rng=seed) for seed in range(300)]
    assert covers(sum(run.ceiling(0.05) < truth for run in runs), 300)
    assert not covers(sum(run.mean < truth for run in runs), 300)
    assert np.mean([run.mean for run in runs]) == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("kind", ["binary", "real"])
def test_fast_sums_match_a_plain_product(kind):
    rng = np.random.default_rng(1)
    values = rng.random((60_000, 9)) ** 3
    values = (values > 0.1).astype(float) if kind == "binary" else values
    centre = (values.min(axis=1) + values.max(axis=1))[:, None] / 2
    signs = random_signs(7, n=60_000, first=0, count=20).dense(0, 60_000)
    plain = (signs @ (values - centre)).max(axis=1).mean() / 60_000
    fast = rd.monte_carlo(rd.Finite(values), draws=20, rng=7)
    assert fast.mean == pytest.approx(plain, abs=fast.allowance + 1e-15)
    assert (fast.allowance > 0) == (kind == "real")


@pytest.mark.parametrize("kind", CLASSES)
def test_threads_and_blocks_never_change_a_result(kind, monkeypatch):
    F = CLASSES[kind](np.random.default_rng(2).normal(size=(1500, 5)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    plain = rd.monte_carlo(F, draws=50, rng=3).mean
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(compiling, "_SMALLEST_THREADED_JOB", 0)
    monkeypatch.setattr("rademacher.complexity.signs._MOST_DRAWS_AT_ONCE", 7)
    monkeypatch.setattr("rademacher.classes.finite._GRID_ROWS", 64)
    monkeypatch.setattr("rademacher.classes.finite._BLOCK_COLUMNS", 2)
    # Only the balls add in floating point, where order moves the last digits.
    rounding = 1e-14 if kind in ("l2", "union") else 0
    assert abs(rd.monte_carlo(F, draws=50, rng=3).mean - plain) <= rounding


def test_signs_are_addressed_by_seed_draw_and_row():
    whole = random_signs(5, n=1000, first=0, count=6)
    part = random_signs(5, n=300, first=2, count=3)
    assert (part.dense(0, 300) == whole.dense(0, 300)[2:5]).all()
    assert hashlib.sha256(whole.words.tobytes()).hexdigest()[:16] == "c081df3047bb511a"


def test_memory_does_not_grow_with_the_draws():
    F = rd.Intervals(np.arange(50_000))
    rd.monte_carlo(F, draws=1)
    peaks = []
    for draws in (3000, 12_000):
        tracemalloc.start()
        rd.monte_carlo(F, draws=draws, rng=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_progress_rises_to_completion():
    seen = []
    with watching(lambda _activity, fraction: seen.append(fraction)):
        rd.monte_carlo(rd.Stumps(X), draws=3000, rng=0)
    assert len(seen) > 10
    assert (np.diff(seen) > -1e-12).all()
    assert seen[-1] == pytest.approx(1)
