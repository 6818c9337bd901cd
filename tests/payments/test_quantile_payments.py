"""What `compare --quantile` pays for, against limits worked out from known ranks."""

import numpy as np
import pytest
from scipy import signal, stats

import rademacher as rd

# For a p99 of 1,000 rows each, at delta = 0.05.
FIRST, SECOND = np.array([983, 984, 985, 986, 988, 990]), np.array([991, 993, 994, 995, 996, 997])
RANKS = np.arange(1.0, 1001)


def test_each_limit_takes_the_whole_of_delta_and_allows_for_both_samples():
    result = rd.compare(RANKS, 2 * RANKS, quantile=0.99, margin=1)
    assert result.gain.low == (FIRST - 2 * SECOND).min() == -1004
    assert result.gain.high == (SECOND - 2 * FIRST).max() == -975
    assert [spend.chance for entry in result.ledger for spend in entry.spends] == [0.05, 0.05]


def test_a_failure_costs_its_run_a_rank():
    old = {"t": RANKS, "error": [""] * 1000}
    new = {"t": RANKS, "error": ["timeout"] * 2 + [""] * 998}
    gain = rd.compare(old, new, quantile=0.99, column="t", margin=1).gain
    assert gain.low == (FIRST - (SECOND + 2)).min()
    assert rd.compare(new, old, quantile=0.99, column="t", margin=1).gain.high == -gain.low


def test_runs_that_share_examples_split_delta_between_them():
    old, new = ({"prompt_id": RANKS, "t": times} for times in (RANKS, 2 * RANKS))
    first, second = stats.binom.ppf(0.025, 1000, 0.99), stats.binom.isf(0.025, 1000, 0.99) + 1
    gain = rd.compare(old, new, quantile=0.99, column="t", margin=1).gain
    assert (gain.low, gain.high) == (first - 2 * second, second - 2 * first)
    new["prompt_id"] = RANKS + 1000
    assert rd.compare(old, new, quantile=0.99, column="t", margin=1).gain.low == -1004


def test_a_rank_whose_tail_is_a_hair_above_half_of_delta_is_not_taken():
    old, new = ({"prompt_id": RANKS[:20], "t": times} for times in (RANKS[:20], np.zeros(20)))
    edge = 2 * stats.binom.cdf(5, 20, 0.5)
    for delta, rank in (edge * (1 + 1e-6), 6), (edge * (1 - 1e-12), 5):
        assert (
            rd.compare(old, new, quantile=0.5, column="t", margin=1, delta=delta).gain.low == rank
        )


def test_dependent_runs_are_both_thinned_and_a_lone_failure_still_counts():
    noise = np.random.default_rng(0).normal(size=(2, 4000))
    old, new = 100 + signal.lfilter([1], [1, -0.5], noise)
    ids, errors = np.arange(4000), [""] * 4000
    runs = {"t": old, "error": errors}, {"t": new, "error": ["timeout", *errors[1:]]}
    runs = (run | {"prompt_id": ids} for run in runs)
    result = rd.compare(*runs, quantile=0.9, column="t", margin=1)
    m, n = result.old_effective_n, result.new_effective_n
    first, second = stats.binom.ppf(0.025, m, 0.9), stats.binom.isf(0.025, n + 1, 0.9) + 1
    before = np.sort(old)[int(first) * 4000 // (m + 1)]
    after = np.sort(new[1:])[int(second) * 3999 // (n + 1)]
    assert result.gain.low == pytest.approx(before - after)
