"""Monte Carlo complexity against plain NumPy: 1,024 draws, building the class included."""

from measuring import report, seconds

# isort: split
import os
import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

import rademacher as rd

DRAWS = 1024
SIGNS = np.array([-1.0, 1.0])


def plain_finite(values):
    rng = np.random.default_rng(0)
    batches = (rng.choice(SIGNS, (256, len(values))) for _ in range(DRAWS // 256))
    return np.mean([(signs @ values).max(axis=1) for signs in batches]) / len(values)


def plain_intervals(z):
    rng, order, rises = np.random.default_rng(0), np.argsort(z), []
    for _ in range(DRAWS):
        sums = np.cumsum(rng.choice(SIGNS, len(order)))
        rises.append((sums - np.minimum.accumulate(np.minimum(sums, 0))).max())
    return np.mean(rises) / len(z)


def extra_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def with_two_threads(job):
    os.environ.update(OMP_NUM_THREADS="2", POLARS_MAX_THREADS="2")
    with threadpool_limits(2):
        elapsed = seconds(job, clock=time.perf_counter)
    os.environ.update(OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1")
    return elapsed


def compare(name, make, data, plain):
    def job(rows=None, columns=None, draws=DRAWS):
        part = data[:rows] if data.ndim == 1 else data[:rows, :columns]
        return rd.monte_carlo(make(part), draws=draws, rng=0)

    ours, theirs = seconds(job), seconds(lambda: plain(data), repeats=1)
    report(
        f"{name}: ours, NumPy", f"{ours:.2f} s, {theirs:.1f} s: {theirs / ours:.1f} times faster"
    )
    report(f"{name}: two threads", f"{ours / with_two_threads(job):.1f} times faster than one")
    report(
        f"{name}: extra memory, 4,096 draws", f"{extra_megabytes(lambda: job(draws=4096)):.0f} MB"
    )
    halves = {"rows": len(data) // 2, "draws": DRAWS // 2} | (
        {"columns": 500} if data.ndim > 1 else {}
    )
    for size, half in halves.items():
        share = seconds(lambda size=size, half=half: job(**{size: half}), repeats=2) / ours
        report(f"{name}: half the {size}", f"{share:.2f} of the time")
    return ours


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    values = rng.random((100_000, 1000))
    real = compare("real, 100,000 x 1,000", rd.Finite, values, plain_finite)
    square = np.ones((2048, 2048), np.float32)
    bare = seconds(lambda: square @ square) * DRAWS * values.size / 2048**3
    report("real: share of the bare float32 product's speed", f"{bare / real:.0%}")
    compare("0/1, 100,000 x 1,000", rd.Finite, np.round(values, out=values), plain_finite)
    compare("intervals, 1,000,000 points", rd.Intervals, rng.random(10**6), plain_intervals)
