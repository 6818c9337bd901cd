"""A mean takes few passes over its scores, and every way of counting gives the same tallies."""

import subprocess
import sys
import threading

import numpy as np
import polars as pl
import pytest

import rademacher as rd
from rademacher.core.budget import Budget
from rademacher.core.progress import one_job, tracked, watching
from rademacher.inference.metrics import mean, mean_pass, mean_summaries
from rademacher.inference.metrics.mean_pass import ALONE, Request
from rademacher.tables.parts.scores import StreamedScores


def table(count, *, gaps=False, binary=False, n=240):
    rng = np.random.default_rng(count)
    values = 0.4 * rng.random((n, 1)) + 0.3 * rng.random((n, count)) + np.linspace(0, 0.3, count)
    values = (values > 0.5).astype(float) if binary else values
    values[:, -2] = np.roll(values[:, -1], 1)  # A tie, so that there is a plan.
    if gaps:
        values[rng.random(values.shape) < 0.02] = np.nan
    return pl.DataFrame(values, schema=[f"m{k}" for k in range(count)]).fill_nan(None)


@pytest.fixture
def in_parts(tmp_path, monkeypatch):
    def write(frame):
        monkeypatch.setattr("rademacher.tables.parts.base.MOST_CELLS_HELD", 0)
        for index, part in enumerate(frame.iter_slices(100)):
            part.write_parquet(tmp_path / f"part-{index}.parquet")
        return tmp_path

    return write


@pytest.fixture
def passes(monkeypatch):
    """Record every pass after the reader's own."""
    made = []

    def counting(method):
        def counted(*arguments, **options):
            made.append(method.__name__)
            return method(*arguments, **options)

        return counted

    for name in ("sum_parts", "sum_blocks"):
        monkeypatch.setattr(StreamedScores, name, counting(getattr(StreamedScores, name)))
    return made


def assert_same(result, expected):
    def figures(of):
        return [x for c in (*of.candidates, *of.gains) for x in (c.estimate, c.low, c.high)]

    assert (result.contenders, result.plan) == (expected.contenders, expected.plan)
    assert figures(result) == pytest.approx(figures(expected), abs=1e-12)


@pytest.mark.parametrize(
    ("count", "baseline", "gaps"),
    [(3, None, False), (3, "m0", False), (3, "m0", True), (270, None, False), (40, "m7", True)],
)
def test_select_takes_two_more_passes(in_parts, passes, count, baseline, gaps):
    frame, options = table(count, gaps=gaps), {"baseline": baseline, "missing": "worst"}
    expected = rd.select(frame, **options)
    assert_same(rd.select(in_parts(frame), **options), expected)
    assert len(passes) == 2
    assert expected.plan
    assert 1 < len(expected.contenders) < count


@pytest.mark.parametrize(("gaps", "more"), [(False, 0), (True, 1)])
def test_zeros_and_ones_need_another_pass_only_for_gaps(in_parts, passes, gaps, more):
    frame, options = table(5, gaps=gaps, binary=True), {"baseline": "m1", "missing": "worst"}
    expected = rd.select(frame, **options)
    assert_same(rd.select(in_parts(frame), **options), expected)
    assert len(passes) == more


def test_compare_takes_two_more_passes(in_parts, passes):
    frame = table(2)
    expected = rd.compare(frame, margin=0.005, old="m0")
    result = rd.compare(in_parts(frame), margin=0.005, old="m0")
    assert (result.gain.low, result.gain.high) == (expected.gain.low, expected.gain.high)
    assert result.needed == expected.needed is not None
    assert len(passes) == 2


def test_gaps_cost_compare_no_more_passes(in_parts, passes):
    frame, options = table(2, gaps=True), {"margin": 0.005, "missing": "worst"}
    expected = rd.compare(frame, old="m0", **options)
    result = rd.compare(in_parts(frame), old="m0", **options)
    assert (result.gain.low, result.gain.high) == (expected.gain.low, expected.gain.high)
    assert len(passes) <= 2


def test_summaries_that_do_not_fit_cost_only_passes(in_parts, passes, monkeypatch):
    frame, options = table(7, gaps=True), {"baseline": "m1", "missing": "worst"}
    expected = rd.select(frame, **options)
    monkeypatch.setattr(mean_summaries, "_MOST_SLOTS", 3 * 8193)
    monkeypatch.setattr(mean_summaries, "_MOST_MULTIPLIED", 3)
    assert_same(rd.select(in_parts(frame), **options), expected)
    assert len(passes) > 2


@pytest.mark.parametrize("name", ["m0", "m2"])
def test_favoured_means_match_those_of_the_filled_table(name):
    scores = rd.read(table(3, gaps=True), missing="worst")
    shared, alone = mean.Mean(scores).favouring(name), mean.Mean(scores.favouring(name))
    columns, rest = np.arange(3), (("low", "high"), Budget(0.05), "a miss")

    def figures(of):
        gains = of.gain_limits(columns, np.roll(columns, 1), *rest).value
        limits = of.limits(columns, *rest).value
        return np.vstack([of.estimates, limits, gains, of.squared_distances(columns)])

    assert figures(shared) == pytest.approx(figures(alone), abs=1e-12)
    assert shared.estimates.sum() > mean.Mean(scores).estimates.sum()


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(("rows", "compiled"), [(7, False), (1500, False), (1500, True)])
def test_every_way_of_counting_matches_brute_force(monkeypatch, better, rows, compiled):
    monkeypatch.setattr(mean_pass, "_FEWEST_COMPILED", 0 if compiled else np.inf)
    rng, steps = np.random.default_rng(0), 16
    values = rng.uniform(-1, 2, (1500, 2))
    values[::2] = rng.integers(-4, 9, (750, 2)) / 4
    values[1] = np.nextafter(-1, 0), np.nextafter(2, 0)
    request = Request(1500, False, steps, [(1, ALONE), (0, 1)], False, False, False)
    first, *others = (
        request(rd.Scores(values[start : start + rows], bounds=(-1, 2), better=better))
        for start in range(0, 1500, rows)
    )
    losses = (2 - values if better == "higher" else values + 1) / 3
    series, grid = [losses[:, 1], (1 + (losses[:, 0] - losses[:, 1])) / 2], np.arange(17) / steps
    for counts, each in zip(sum(others, first).tallies(), series, strict=True):
        assert counts[::2].tolist() == [(each == point).sum() for point in grid]
        assert counts[1::2].tolist() == [
            ((g < each) & (each < g + 1 / 16)).sum() for g in grid[:-1]
        ]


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
        workers = scores.sum_blocks(lambda *_: [threading.get_ident()])
        assert (threading.get_ident() in workers) == (threads == "1")
    assert results[0] == results[1]


def test_one_bar_covers_all_passes(in_parts):
    seen = []
    with watching(lambda _, fraction: seen.append(fraction)):
        rd.select(in_parts(table(3)))
    assert seen == sorted(seen)
    assert len(set(seen)) >= 10
    assert seen.index(1.0) == len(seen) - 1


def test_a_job_with_more_loops_than_expected_still_advances():
    seen = []
    with watching(lambda _, fraction: seen.append(fraction)), one_job(2):
        for _ in range(3):
            list(tracked("ab", "Reading"))
    assert seen == pytest.approx([0.25, 0.5, 0.725, 0.95, 0.9725, 0.995, 1.0])


def test_small_tables_do_not_load_numba():
    code = (
        "import sys, numpy as np, rademacher as rd; x = np.random.default_rng(0).random((5000, 4));"
        "rd.select(x, baseline='0'); rd.select(x > 0.5, baseline='0');"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
