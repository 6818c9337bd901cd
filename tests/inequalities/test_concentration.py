from functools import partial

import numpy as np
import pytest
from scipy import stats
from simulation import covers

import rademacher as rd
from rademacher.inequalities.concentration import hoeffding

mcdiarmid = partial(rd.mcdiarmid, sides=1)


@pytest.mark.parametrize("n", [8, 30, 500])
def test_hoeffding_covers_a_fair_coin_and_needs_the_whole_range(n):
    def miss(span):
        return stats.binom.sf(n * (0.5 + hoeffding(n, delta=0.05, span=span) / 2), n, 0.5)

    assert miss(2.0) <= 0.05 < miss(1.0)


def test_unequal_ranges_cover_where_their_average_does_not():
    spans = np.array([30.0] * 6 + [0.1] * 94)
    means = (np.random.default_rng(0).choice([-0.5, 0.5], (4000, 100)) * spans).mean(axis=1)
    assert covers((means > mcdiarmid(spans / 100, delta=0.05)).sum(), 4000)
    assert not covers((means > hoeffding(100, delta=0.05, span=spans.mean())).sum(), 4000)
    assert mcdiarmid([2 / 9] * 9, delta=0.1) == pytest.approx(hoeffding(9, delta=0.1, span=2))


def test_mcdiarmid_covers_the_number_of_occupied_bins():
    balls = np.sort(np.random.default_rng(0).integers(0, 50, (4000, 50)), axis=1)
    excess = 1 + (np.diff(balls) > 0).sum(axis=1) - 50 * (1 - (49 / 50) ** 50)
    assert covers((excess > mcdiarmid(np.ones(50), delta=0.05)).sum(), 4000)
    assert not covers((excess > mcdiarmid(np.ones(1), delta=0.05)).sum(), 4000)
