import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rademacher.core.budget import Budget
from rademacher.inequalities.binomial import clopper_pearson_upper
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inequalities.mean_bounds import EXACT, betting_upper
from rademacher.inequalities.tally import Tally, count_on_grid

samples = st.lists(st.integers(0, 50).map(lambda j: j / 50), min_size=1, max_size=25).map(np.array)


def dirichlet_tail(sample, limit):
    """P(weighted mean > limit), as a race between exponential clocks on either side."""
    gaps = np.append(sample, 1.0) - limit
    above, below = gaps[gaps > 0], -gaps[gaps < 0]
    wins = [0.0] * len(below)
    for rise in above:
        previous = 1.0
        for j, fall in enumerate(below):
            previous = wins[j] = (rise * previous + fall * wins[j]) / (rise + fall)
    return wins[-1] if len(below) else 1.0


@given(samples, st.sampled_from([0.2, 0.05, 1e-4, 1e-9]))
def test_gaffke_matches_the_exact_recursion(sample, delta):
    limit = gaffke_upper(sample, np.ones(len(sample)), delta=delta)
    if (sample == 1).all():
        assert limit == 1
    else:
        assert 0.99 * delta < dirichlet_tail(sample, limit) <= delta


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1)])
def test_gaffke_matches_the_recursion_where_it_uses_moments(shape):
    sample = np.random.default_rng(0).beta(*shape, size=1200)
    limit = gaffke_upper(sample, np.ones(len(sample)), delta=1e-3)
    assert 0.999e-3 < dirichlet_tail(sample, limit) <= 1e-3


@pytest.mark.parametrize(
    ("k", "n", "delta"), [(0, 1, 0.05), (3, 40, 0.01), (1000, 10**9, 0.05), (400, 5000, 1e-300)]
)
def test_gaffke_is_clopper_pearson_on_zeros_and_ones(k, n, delta):
    limit = gaffke_upper(np.array([0.0, 1.0]), np.array([n - k, k], dtype=float), delta=delta)
    exact = clopper_pearson_upper(k, n, delta=delta)
    assert exact * (1 - 1e-8) <= limit <= exact * (1 + 1e-4)


@given(samples)
def test_betting_limit_is_where_wealth_reaches_one_over_delta(sample):
    def wealth(limit):
        stakes = np.minimum(2.0 ** np.arange(6) * np.sqrt(8 * np.log(20) / n), 1 / (1 - limit))
        return np.mean([np.prod(1 + stake * (limit - sample)) for stake in stakes])

    n = len(sample)
    limit = betting_upper(sample, np.ones(n), delta=0.05)
    if limit < 1:
        assert 20 <= wealth(limit) <= 20.01
    else:
        assert wealth(1 - 1e-9) < 20


def student_upper(values, counts, delta):
    sample = np.repeat(values, counts.astype(int))
    return sample.mean() + stats.t.isf(delta, len(sample) - 1) * stats.sem(sample)


@pytest.mark.parametrize(
    ("bound", "valid"), [(gaffke_upper, True), (betting_upper, True), (student_upper, False)]
)
def test_coverage_on_every_sample_of_skewed_laws(bound, valid):
    n, values = 12, np.array([0.0, 0.15, 1.0])
    counts = np.array([c for c in itertools.product(range(n + 1), repeat=3) if sum(c) == n])
    limits = np.array([bound(values, c.astype(float), delta=0.05) for c in counts])
    laws = np.random.default_rng(0).dirichlet([1, 1, 0.5], size=300)
    misses = [stats.multinomial.pmf(counts, n, law)[limits < law @ values].sum() for law in laws]
    assert (max(misses) <= 0.05) == valid


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20).map(np.array))
def test_rounding_to_the_grid_is_outward_and_slight(sample):
    tally = Tally(count_on_grid(sample[:, None], 4096))
    ones = np.ones(len(sample))
    upper, lower = (
        gaffke_upper(sample, ones, delta=0.05),
        1 - gaffke_upper(1 - sample, ones, delta=0.05),
    )
    assert -1e-5 <= EXACT.upper(tally, Budget(0.05), "").value[0] - upper <= 1.1 / 4096
    assert -1e-5 <= lower - EXACT.lower(tally, Budget(0.05), "").value[0] <= 1.1 / 4096
