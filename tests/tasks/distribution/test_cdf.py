import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from simulation import covers

import rademacher as rd
from rademacher.inequalities import order_statistics as uniform_order
from rademacher.inequalities.binomial import clopper_pearson_upper

METHODS = ["tails", "kolmogorov", "kuiper", "dkw", "rademacher"]
LAWS = {"continuous": stats.norm(), "tied": stats.poisson(3), "heavy-tailed": stats.pareto(0.5)}


def steck(lower, upper):
    """P(lower <= order statistics <= upper), by Steck's determinant."""
    orders = np.arange(len(lower)) - np.arange(len(lower))[:, None] + 1
    widths = np.maximum(upper[:, None] - lower, 0) ** np.maximum(orders, 0)
    return math.factorial(len(lower)) * np.linalg.det(widths * special.rgamma(orders + 1))


@given(st.integers(1, 7), st.integers(0, 10**6))
def test_the_recursion_matches_a_determinant(n, seed):
    rng = np.random.default_rng(seed)
    lower, upper = np.sort(rng.random(n) ** 3), np.sort(rng.random(n) ** 0.4)
    computed = uniform_order.staying_probability(n, np.arange(1, n + 1), lower, upper)
    assert computed == pytest.approx(steck(lower, upper), abs=1e-9)


def test_the_recursion_with_long_steps_matches_the_beta_law():
    chance = uniform_order.staying_probability(
        10**5, np.array([30_000]), np.array([0.298]), np.array([0.301])
    )
    exact = np.diff(stats.beta(30_000, 70_001).cdf([0.298, 0.301])).item()
    assert exact - 1e-9 < chance <= exact


@pytest.mark.parametrize("n", [1, 2, 20, 140])
def test_kolmogorovs_width_matches_scipy(n):
    assert 0.04999 < stats.kstwo.sf(uniform_order.kolmogorov_width(n, 0.05), n) <= 0.05


@pytest.mark.parametrize("n", [2, 5, 40])
def test_exact_methods_spend_all_of_delta(n):
    ordered = np.sort(np.random.default_rng(0).random((40_000, n)), axis=1)
    gaps = np.arange(1, n + 1) / n - ordered
    kuiper = np.ptp(gaps, axis=1) + 1 / n > uniform_order.kuiper_width(n, 0.05)
    low, high = uniform_order.local_limits(
        n, np.arange(1, n + 1), uniform_order.equal_local_level(n, 0.05)
    )
    tails = ((ordered < low) | (ordered > high)).any(axis=1)
    assert (kuiper.mean(), tails.mean()) == pytest.approx((0.05, 0.05), abs=0.004)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("law", LAWS)
def test_bands_intervals_and_quantiles_cover(method, law):
    rng, truth, levels = np.random.default_rng(0), LAWS[law], [0.1, 0.5, 0.9]
    misses = np.zeros(3)
    for x in truth.rvs((150, 80), random_state=rng):
        band = rd.cdf_band(x, method=method)
        t = np.sort(np.concatenate([x, np.nextafter(x, -np.inf)]))
        a, b = np.sort(rng.choice(x, (2, 500)), axis=0)
        low, high = band.interval(a, b)
        inside = truth.cdf(b) - truth.cdf(np.nextafter(a, -np.inf))
        named = rd.quantiles(x, levels, method=method).quantiles
        misses += [
            ((truth.cdf(t) < band.lower(t)) | (truth.cdf(t) > band.upper(t))).any(),
            ((inside < low) | (inside > high)).any(),
            any(not each.low <= truth.ppf(each.q) <= each.high for each in named),
        ]
    assert covers(misses.max(), 150)


def test_pointwise_limits_do_not_make_a_band():
    ordered = np.sort(np.random.default_rng(0).random((150, 80)), axis=1)
    pointwise = clopper_pearson_upper(np.arange(80), 80, delta=0.025)
    assert not covers((ordered > pointwise).any(axis=1).sum(), 150)


def test_groups_hold_together_where_separate_results_do_not():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(10), 40)
    joint = separate = 0
    for x in rng.normal(size=(80, 400)):
        joint += any(not e.low <= 0 <= e.high for e in rd.quantiles(x, 0.5, by=labels).quantiles)
        alone = (rd.quantiles(part, 0.5).quantiles[0] for part in np.split(x, 10))
        separate += any(not e.low <= 0 <= e.high for e in alone)
    assert covers(joint, 80)
    assert not covers(separate, 80)


def test_a_large_sample_uses_fewer_ranks_and_stays_valid():
    n, rng = 30_000, np.random.default_rng(0)
    ranks = uniform_order.band_ranks(n)
    low, high = uniform_order.local_limits(n, ranks, uniform_order.equal_local_level(n, 0.05))
    sums = np.cumsum(
        rng.gamma(np.diff(ranks, prepend=0, append=n + 1), size=(3000, len(ranks) + 1)), axis=1
    )
    ordered = sums[:, :-1] / sums[:, -1:]
    assert ((ordered < low) | (ordered > high)).any(axis=1).mean() == pytest.approx(0.05, abs=0.012)
    band = rd.cdf_band(np.arange(n))
    assert (band.upper(n / 2) - band.lower(n / 2)) / 2 < 1.04 * 0.00997


def test_a_p99_that_the_sample_cannot_support():
    (short,) = rd.quantiles(np.arange(1, 72), [0.99]).quantiles
    (long,) = rd.quantiles(np.arange(1, 1001), [0.99]).quantiles
    assert (short.low, short.high, short.rows_needed) == (68, math.inf, 368)
    assert (long.low, long.estimate, long.high, long.rows_needed) == (983, 990, 997, None)
    assert [rd.quantiles(np.arange(n), 0.99).quantiles[0].high for n in (367, 368)] == [
        math.inf,
        367,
    ]


@pytest.mark.parametrize("method", METHODS)
def test_the_rows_needed_do_bound_the_quantile(method):
    needed = rd.cdf_band(np.arange(30), method=method).quantiles[1].rows_needed
    assert rd.cdf_band(np.arange(1.1 * needed), method=method).quantiles[1].high < math.inf
    assert rd.cdf_band(np.arange(0.8 * needed), method=method).quantiles[1].high == math.inf


def test_a_band_for_twenty_values():
    for method, width in (("dkw", 0.3037), ("kolmogorov", 0.2941)):
        band = rd.cdf_band(np.arange(1, 21), method=method)
        assert (band.lower(10), band.upper(10)) == pytest.approx(
            (0.5 - width, 0.5 + width), abs=1e-4
        )
        assert (band.lower(0), band.upper(20)) == (0, 1)


def test_tightness_at_3000():
    x = np.arange(1, 3001)
    tails, kuiper = rd.cdf_band(x), rd.cdf_band(x, method="kuiper")
    assert 3.5 * (tails.upper(2970) - tails.lower(2970)) / 2 <= uniform_order.dkw_width(3000, 0.05)
    low, high = kuiper.interval(1000, 2000)
    assert (high - low) / 2 <= 0.032


def test_many_named_quantiles_are_read_off_the_band():
    x, levels = np.arange(300), np.linspace(0.01, 0.99, 99)
    median = rd.quantiles(x, levels).quantiles[49]
    assert (median.low, median.high) == (lambda e: (e.low, e.high))(rd.cdf_band(x).quantiles[0])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("delta", [0.5, 1e-300])
def test_one_value_and_extreme_deltas(method, delta):
    for x in ([3.0], np.arange(5000)):
        result = rd.cdf_band(x, method=method, delta=delta)
        assert 0 <= result.lower(3) < result.upper(3) <= 1
        json.dumps(result.to_dict(), allow_nan=False)


def test_real_latencies(shared, cli, tmp_path):
    run = cli(
        *("cdf", shared("data/llmperf_latency.csv"), "--column", "end_to_end_latency_s"),
        *("--by", "endpoint", "--where", "error_code=", "--quantile", 0.5, "--quantile", 0.99),
        *("--require", 200, "--json", "--output", tmp_path / "plot.png"),
    )
    found = json.loads(run.out)["quantiles"]
    assert (run.status, len(found)) == (3, 38)
    found = [each for each in found if each["group"] != "replicate_70b"]  # Its rows are dependent.
    assert all(each["low"] > 0 and each["high"] for each in found if each["q"] == 0.5)
    assert {(each["high"], each["rows_needed"]) for each in found if each["q"] == 0.99} == {
        (None, 729)
    }


TABLE = (
    b"site,ms,error\n"
    + b"".join(b"%s,%d,\n" % (b"ab"[i % 2 :][:1], i) for i in range(60))
    + b"a,0,500\n"
)


@pytest.mark.parametrize("options", [(), ("--by", "site"), ("--quantile", 0.5, "--require", 50)])
def test_the_command_and_its_outputs(cli, tmp_path, options):
    outputs = [part for s in ("csv", "md", "svg") for part in ("--output", tmp_path / f"out.{s}")]
    run = cli("cdf", "-", "--column", "ms", "--where", "error=", *options, *outputs, stdin=TABLE)
    assert (run.status, len(list(tmp_path.iterdir()))) == (0, 3)
    assert run.out.splitlines()["--require" in options].startswith("ms: 60 values")


@pytest.mark.parametrize(
    ("options", "extra", "message"),
    [
        (("--column", "mss"), b"", "nearest names are 'ms'"),
        (("--column", "ms"), b"a,slow,\n", "line 63, column 'ms'"),
        (("--column", "ms"), b"a,,500\n", "missing"),
        (("--column", "ms"), b"Average,30,\n", "summary"),
        (("--column", "ms", "--by", "site"), b",1,\n", "group is empty"),
        (("--column", "ms", "--where", "site=c"), b"", "never holds"),
        (("--column", "ms", "--where", "site=b", "--where", "error=500"), b"", "No row"),
        (("--column", "ms", "--quantile", 99), b"", "write 0.99"),
        (("--column", "ms", "--require", 5), b"", "needs a quantile"),
    ],
)
def test_bad_input(cli, options, extra, message):
    run = cli("cdf", "-", *options, stdin=TABLE + extra)
    assert run.status == 2
    assert message in run.err


def test_a_huge_sample_gets_a_union_bound_at_once():
    n = 10**9
    assert uniform_order.equal_local_level(n, 0.05) * 2 * len(uniform_order.band_ranks(n)) <= 0.05


def test_groups_that_differ_only_in_case_are_pointed_out():
    values = np.random.default_rng(0).random(60)
    assert rd.quantiles(values, 0.5, by=["eu", "us"] * 30).notes == ()
    (note,) = rd.quantiles(values, 0.5, by=["eu", "EU"] * 30).notes
    assert "differ only in case, and are separate groups" in note


def test_a_ceiling_that_is_the_limit_is_not_rounded_past_it():
    def headline(limit):
        return rd.quantiles([20.125] * 100, 0.5, require=limit).view().verdict.sentence

    assert headline(20.125) == "p50 of x is at most 20.125; that just meets the limit"
    assert headline(21) == "p50 of x is at most 20.2; the limit is 21"
