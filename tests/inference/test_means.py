"""The sums behind a mean match brute force, and cost no more than they must."""

import subprocess
import sys
import threading
from functools import partial

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.core.measure import METRICS
from rademacher.core.progress import one_job, tracked, watching
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally, count_on_grid, grid_steps
from rademacher.inference.metrics import class_named, mean
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.mean import _shared_errors
from rademacher.inference.metrics.weighted import Weighted


def table(count, *, n=240):
    rng = np.random.default_rng(count)
    values = 0.4 * rng.random((n, 1)) + 0.3 * rng.random((n, count)) + np.linspace(0, 0.3, count)
    values[:, -2] = np.roll(values[:, -1], 1)  # A tie, so that there is a plan.
    return pl.DataFrame(values, schema=[f"m{k}" for k in range(count)])


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("kind", ["plain", "compiled", "two values"])
def test_paired_limits_match_those_of_a_plain_count(monkeypatch, better, kind):
    monkeypatch.setattr(mean, "_FEWEST_COMPILED", 0 if kind == "compiled" else np.inf)
    monkeypatch.setattr(mean, "_ROWS_AT_ONCE", 1100)
    rng = np.random.default_rng(0)
    values = rng.uniform(-1, 2, (1500, 2))
    values[::2] = rng.integers(-4, 9, (750, 2)) / 4
    values[1] = np.nextafter(-1, 0), np.nextafter(2, 0)
    if kind == "two values":
        values = np.where(values > [0, 0.5], 2, -1)
    metric = mean.Mean(rd.Scores(values, bounds=(-1, 2), better=better))
    losses = (2 - values if better == "higher" else values + 1) / 3
    budget = Budget(0.05)

    def ceiling(of):
        steps = len(np.unique(of)) - 1 if kind == "two values" else grid_steps(1500)
        return EXACT.upper(Tally(count_on_grid(of[:, None], steps)), budget, "a miss").value.item()

    first, second = np.array([0]), np.array([1])
    gain = metric.gain_limits(first, second, ("low",), budget, "a miss").value.item()
    assert gain == pytest.approx(
        3 - 6 * ceiling((1 + (losses[:, 0] - losses[:, 1])) / 2), abs=1e-12
    )
    own = metric.limits(second, (metric.bad_side,), budget, "a miss").value.item()
    assert own == pytest.approx(metric.units.bad_end(ceiling(losses[:, 1])), abs=1e-9)


@pytest.mark.parametrize("shape", [(1, 3), (65, 3), (140_000, 3), (70, 300)])
@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("order", "CF")
def test_distances_and_means_match_brute_force(shape, binary, order):
    values = np.random.default_rng(0).random(shape)
    values[:, 0] = 0  # The most errors that a count must hold.
    values = np.asarray(values > 0.5 if binary else values, order=order)
    metric, rivals, wide = mean.Mean(rd.Scores(values)), np.array([2, 0]), values.astype(float)
    expected = [((wide - wide[:, [k]]) ** 2).sum(axis=0) for k in rivals]
    assert metric.squared_distances(rivals) == pytest.approx(np.array(expected), abs=1e-6)
    assert metric.estimates == pytest.approx(wide.mean(axis=0))


@pytest.mark.parametrize("delta", [0.3, 0.05, 1e-6])
def test_skipping_hopeless_tests_keeps_the_contenders(monkeypatch, delta):
    # Rare wins by the full range succeed at the least z-score.
    skewed = 1.0 - (np.arange(300)[:, None] < np.arange(30))
    skewed[-1] = 0.5
    tables = [skewed, table(20)]
    screened = [rd.select(each, delta=delta).contenders for each in tables]
    monkeypatch.setattr(mean, "_PROMISING", 0.0)
    assert screened == [rd.select(each, delta=delta).contenders for each in tables]
    assert 1 < len(screened[0]) < 30


def test_threads_change_nothing(monkeypatch):
    scores = rd.read(table(12, n=2100))
    monkeypatch.setattr("rademacher.core.scores._BLOCK_CELLS", 1)
    monkeypatch.setattr("rademacher.core.threads._FEWEST_THREADED_CELLS", 0)
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(rd.select(scores, baseline="m0"))
        workers = scores.sum_blocks(lambda _: [threading.get_ident()])
        assert (threading.get_ident() in workers) == (threads == "1")
    assert results[0] == results[1]


def test_one_bar_covers_the_whole_selection(monkeypatch):
    monkeypatch.setattr("rademacher.core.matrix.SLAB_BYTES", 1000)
    seen = []
    with watching(lambda _, fraction: seen.append(fraction)):
        rd.select(table(3))
    assert seen == sorted(seen)
    assert len(set(seen)) >= 10
    assert seen.index(1.0) == len(seen) - 1


def test_a_job_with_more_loops_than_expected_still_advances():
    seen = []
    with watching(lambda _, fraction: seen.append(fraction)), one_job(2):
        for _ in range(3):
            list(tracked("ab", "Reading"))
    assert seen == pytest.approx([0.25, 0.5, 0.725, 0.95, 0.9725, 0.995, 1.0])


def test_a_small_file_loads_only_what_it_uses(tmp_path):
    table(4).write_csv(tmp_path / "scores.csv")
    code = (
        "import sys, numpy as np, rademacher as rd; from rademacher.cli.app import run;"
        "assert run(['select', sys.argv[1], '--baseline', 'm0']) == 0;"
        "rd.select(np.eye(9), baseline='0'); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, tmp_path / "scores.csv"]
    loaded = set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())
    assert not loaded & {"numba", "matplotlib", "scipy.stats", "scipy.optimize", "scipy.sparse"}
    metrics = {name.rpartition(".")[2] for name in loaded if ".inference.metrics." in name}
    assert metrics == {"base", "mean"}


@pytest.mark.parametrize("spec", METRICS.values(), ids=METRICS)
def test_the_table_of_metrics_names_real_classes(spec):
    assert spec.proved is None or issubclass(class_named(spec.proved), Metric)
    assert spec.weighted is None or issubclass(class_named(spec.weighted), Weighted)
    assert spec.proved or spec.weighted or spec.needs.holds == "losses"


@pytest.mark.parametrize("rows", [1, 65, 140_001])
def test_shared_errors_match_a_matrix_product(rows):
    # A candidate that is always wrong would overflow a count of 16 bits.
    values = (np.random.default_rng(1).random((rows, 4)) < [0, 0.3, 0.8, 1]).astype(np.int8)
    wrong = (values == 0).astype(np.int64)
    counted = rd.Scores(values).sum_blocks(partial(_shared_errors, 0, None))
    assert np.array_equal(counted, np.vstack([wrong.T @ wrong, wrong.sum(axis=0)]))
