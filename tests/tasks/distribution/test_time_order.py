"""Values that depend on their neighbours get approximate limits, and no others do."""

import json
import math
import shlex

import dask.array as da
import numpy as np
import polars as pl
import pytest

import rademacher as rd

SQUARES = (np.arange(1000) // 6) ** 2 % 101 * 1.0  # Worth 105 independent values.
SAWTOOTH = np.arange(200) % 50 * 1.0  # Worth 9.
SHUFFLED = np.random.default_rng(0).permutation(SQUARES)
STAND_IN = np.random.default_rng(0).permutation(np.sort(SQUARES)[np.arange(1, 106) * 1000 // 106])


def queue(rng, n, load):
    """Return an M/M/1 queue's latencies, which are exponential with mean 1 / (1 - load)."""
    service, gaps = rng.exponential(size=n), rng.exponential(1 / load, n)
    latencies, last = np.empty(n), rng.exponential(1 / (1 - load))
    for i in range(n):
        latencies[i] = last = max(last - gaps[i], 0) + service[i]
    return latencies


def limits(result):
    return [(each.low, each.high) for each in result.quantiles]


@pytest.mark.parametrize("method", ["tails", "dkw", "kuiper"])
def test_limits_are_those_of_the_effective_number_and_estimates_of_all_rows(method):
    found, expected = (rd.quantiles(x, [0.5, 0.7], method=method) for x in (SQUARES, STAND_IN))
    assert limits(found) == limits(expected)
    assert (found.guarantee, expected.guarantee) == ("approximate", "proved")
    assert {ledger.guarantee for ledger in found.ledger} == {"approximate"}
    for each in found.quantiles:
        assert (each.n, each.effective_n) == (1000, 105)
        assert each.estimate == np.quantile(SQUARES, each.q, method="inverted_cdf")

    band, plain = (rd.cdf_band(x, method=method) for x in (SQUARES, STAND_IN))
    assert np.array_equal(band.interval(20, SQUARES + 20), plain.interval(20, SQUARES + 20))
    assert all(p.estimate == np.mean(p.value >= SQUARES) for p in band.bands[0].points)
    assert "approximate" in band.view().title


def test_rows_needed_are_rows_like_these():
    (p99,) = rd.quantiles(SQUARES, 0.99).quantiles
    assert (p99.high, p99.rows_needed) == (math.inf, math.ceil(368 * 2 * 4.747454))


def test_too_few_effective_rows_cannot_tell():
    result = rd.quantiles(SAWTOOTH, 0.5, require=1000)
    (median,) = result.quantiles
    assert (median.low, median.estimate, median.high) == (-math.inf, 24, math.inf)
    assert median.rows_needed == math.ceil(50 * 2 * 11.055556)
    verdict = result.view().verdict
    assert (verdict.word, result.exit_status) == ("INCONCLUSIVE", 3)
    assert "cannot tell" in verdict.sentence
    assert "1,106 rows" in verdict.sentence
    band = rd.cdf_band(SAWTOOTH, method="kuiper")
    assert (band.lower(100), band.upper(-1), band.interval(5, 9)) == (0, 1, (0, 1))


@pytest.mark.parametrize(("limit", "word", "status"), [(90, "PASS", 0), (5, "FAIL", 3)])
def test_a_gate_is_headed_approximate(cli, tmp_path, limit, word, status):
    pl.DataFrame({"ms": SQUARES}).write_csv(path := tmp_path / "t.csv")
    command = ("cdf", path, "--column", "ms", "--quantile", 0.5, "--require", limit)
    run = cli(*command, "--output", tmp_path / "plot.png")
    headline = run.out.splitlines()[0]
    assert (headline.split()[0], run.status) == (word, status)
    assert "approximate" in headline
    stored = json.loads(cli(*command, "--json").out)
    assert (stored["guarantee"], stored["quantiles"][0]["effective_n"]) == ("approximate", 105)


def test_each_group_is_tested_in_its_own_order():
    table = {"ms": np.column_stack([SQUARES, SHUFFLED]).ravel(), "site": ["a", "b"] * 1000}
    result = rd.quantiles(table, 0.5, column="ms", by="site")
    assert [each.effective_n for each in result.quantiles] == [105, None]
    assert [spend.guarantee for spend in result.ledger[0].spends] == ["approximate", "proved"]
    assert limits(result)[1:] == limits(rd.quantiles(SHUFFLED, 0.5, delta=0.025))


def test_parts_give_what_an_array_does(as_if_large):
    expected = rd.cdf_band(SQUARES).to_dict()
    as_if_large()
    assert rd.cdf_band(da.from_array(SQUARES, chunks=130)).to_dict() == expected


def test_ceilings_cover_on_a_queue_and_do_not_once_its_order_is_hidden():
    rng, truth = np.random.default_rng(0), 5 * math.log(10)
    runs = [queue(rng, 5000, 0.8) for _ in range(60)]

    def misses(samples):
        return sum(rd.quantiles(x, 0.9, delta=0.1).quantiles[0].high < truth for x in samples)

    assert misses(runs) <= 6
    assert misses(map(rng.permutation, runs)) >= 18


@pytest.mark.parametrize("n", [1, 9, 10, 40, 2000])
def test_independent_and_tied_values_keep_their_proof(n):
    rng = np.random.default_rng(n)
    for _ in range(10):
        for x in rng.lognormal(size=n), rng.poisson(2, n), rng.random(n) < 0.02, np.ones(n):
            assert rd.quantiles(x * 1.0, 0.5).guarantee == "proved"
    assert rd.quantiles(np.ones(n), 0.5).notes == ()


@pytest.mark.parametrize("step", [1, -1])
def test_sorted_values_cannot_be_checked(step):
    result = rd.quantiles(np.sort(SQUARES)[::step], 0.5)
    assert (result.guarantee, limits(result)) == ("proved", limits(rd.quantiles(SHUFFLED, 0.5)))
    assert "cannot be checked" in result.notes[0]


def pooled(runs):
    names = np.repeat([f"host{k}" for k in range(len(runs))], list(map(len, runs)))
    return {"ms": np.concatenate(runs), "host": names}


def test_independent_runs_end_to_end_are_no_queue(as_if_large):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(pooled([rng.exponential(mean, 300) for mean in (1, 5, 2, 9, 3)]))
    result = rd.quantiles(table, 0.5, column="ms")
    assert result.guarantee == "proved"
    assert "'host'" in result.notes[0]
    assert rd.quantiles(table["ms"], 0.5).guarantee == "approximate"
    as_if_large()
    assert rd.quantiles(table, 0.5, column="ms").to_dict() == result.to_dict()
    twice = {cells.name: np.repeat(cells.to_numpy(), 2) for cells in table} | {"by": [0, 1] * 1500}
    assert rd.quantiles(twice, 0.5, column="ms", by="by").guarantee == "proved"


@pytest.mark.parametrize(("load", "stretches"), [(0.8, 5), (0.5, 70), (0.5, 1000)])
def test_a_clock_does_not_explain_a_queue(load, stretches):
    rng = np.random.default_rng(0)
    for _ in range(3):
        table = pooled(np.array_split(queue(rng, 5000, load), stretches))
        assert rd.quantiles(table, 0.5, column="ms").guarantee == "approximate"


def test_real_latencies(shared):
    def found(by="endpoint", **options):
        path, column = shared("data/llmperf_latency.csv"), "end_to_end_latency_s"
        result = rd.quantiles(path, 0.5, column=column, by=by, **options)
        return {band.group for band in result.bands if band.effective_n is not None}

    assert found(where="error_code=") == {"replicate_70b"}
    lepton = {f"lepton_{size}b" for size in (7, 13, 70)}
    assert found() == {"replicate_70b", "perplexity_70b", *lepton}
    with pytest.raises(rd.InputError, match="by='endpoint'"):
        found(where="error_code=", by=None)


def test_each_compared_run_counts_for_what_it_is_worth():
    found, expected = (
        rd.compare(SHUFFLED, x, quantile=0.5, margin=30) for x in (SQUARES, STAND_IN)
    )
    assert (found.gain.low, found.gain.high) == (expected.gain.low, expected.gain.high)
    assert (found.old_effective_n, found.new_effective_n, found.gain.estimate) == (None, 105, 0)
    assert (found.verdict, found.guarantee, found.exit_status) == ("pass", "approximate", 0)
    assert {ledger.guarantee for ledger in found.ledger} == {"approximate"}
    assert "approximate" in found.view().verdict.sentence


@pytest.mark.parametrize("runs", [(SAWTOOTH, SHUFFLED), (SHUFFLED, SAWTOOTH), (SAWTOOTH, SAWTOOTH)])
def test_a_comparison_cannot_tell_if_either_run_cannot(runs):
    result = rd.compare(*runs, quantile=0.5, margin=1000)
    assert (result.gain.low, result.gain.high, result.exit_status) == (-math.inf, math.inf, 4)
    assert "cannot tell" in result.view().verdict.sentence
    assert result.needed > 1106


def test_failures_keep_their_share_of_the_effective_rows():
    def gain(values, failed):
        new = {"ms": [*values, *[0.0] * failed], "status": [200] * len(values) + [503] * failed}
        return rd.compare({"ms": SHUFFLED}, new, quantile=0.5, margin=0, column="ms").gain

    assert gain(SQUARES, 200).low == gain(STAND_IN, 21).low < gain(STAND_IN, 0).low


def test_many_unlike_runs_end_to_end_get_a_question_whose_answers_work(cli, tmp_path):
    rng = np.random.default_rng(0)
    table = pooled([rng.normal(mean, 1, 200) for mean in rng.normal(10, 2, 12)])
    pl.DataFrame(table).write_csv(path := tmp_path / "t.csv")
    run = cli("cdf", path, "--column", "ms", "--quantile", 0.5, "--json")
    commands = [shlex.split(x)[1:] for x in run.err.splitlines() if "rademacher cdf" in x]
    apart, insisted = (json.loads(cli(*command).out) for command in commands)
    assert (run.status, apart["by"], insisted["by"]) == (2, "host", None)
    assert apart["guarantee"] == insisted["guarantee"] == "proved"
    with pytest.raises(rd.InputError, match=r"'host'[\s\S]*allow_repeats"):
        rd.compare(table, table, quantile=0.5, margin=1)
    assert rd.compare(table, table, quantile=0.5, margin=1, allow_repeats=True).verdict == "pass"


def test_sessions_are_clusters_and_paths_sizes_and_groups_are_not():
    rng = np.random.default_rng(0)
    level, noise = rng.integers(100, size=2000), rng.exponential(size=2000)
    table = {"ms": level + noise, "bytes": level, "path": [f"/{k}" for k in level]}
    assert rd.quantiles(table, 0.5, column="ms").notes == ()
    with pytest.raises(rd.InputError, match="'session'"):
        rd.quantiles(table | {"session": level}, 0.5, column="ms")
    sites = {"ms": noise * 10 ** (level % 2), "session": level, "site": level % 2}
    assert rd.quantiles(sites, 0.5, column="ms", by="site").notes == ()
