"""Gaffke's limit, alone and in a list, against exact tails and against its plain twin."""

import decimal
import math

import numpy as np
import plain_gaffke
import pytest
from scipy import special

from rademacher.inequalities.gaffke import Shortfalls, gaffke_upper, gaffke_upper_all

LEVELS = [0.5, 0.29, 0.05, 1e-5, 1e-12, 1e-60, 1e-300]


def draw(rng, length):
    """Values that are flat, skewed either way, nearly tied, tiny, or tied but for a few."""
    match rng.integers(6):
        case 0:
            return rng.random(length)
        case 1:
            return rng.beta(0.3, 8, length)
        case 2:
            return rng.beta(8, 0.3, length)
        case 3:
            return 0.5 + 10 ** rng.uniform(-4, -1) * rng.uniform(-1, 1, length)
        case 4:
            return 1e-3 * rng.random(length)
    return np.where(rng.random(length) < 0.03, rng.random(length), rng.normal(0.5, 0.01, length))


def exact_log_tail(values, counts, limit):
    """log P(weighted mean > limit), as a race between exponential clocks on either side."""
    gaps = np.append(np.repeat(values, counts.astype(int)), 1.0) - limit
    above, below = gaps[gaps > 0], -gaps[gaps < 0]
    if not len(above):
        return -math.inf
    # chances[i] is for i clocks spent above, and the rest of those spent so far below.
    chances = np.full(len(above) + 1, -np.inf)
    chances[0], won = 0.0, -np.inf
    for spent in range(len(above) + len(below) - 1):
        first, stop = max(spent - len(below) + 1, 0), min(spent + 1, len(above))
        rise, fall = above[first:stop], below[spent - np.arange(first, stop)]
        now = chances[first:stop] - np.log(rise + fall)
        chances[first:stop], chances[stop] = now + np.log(rise), -np.inf
        if spent - first == len(below) - 1:
            won = np.logaddexp(won, chances[first])
        chances[first + 1 : stop + 1] = np.logaddexp(
            chances[first + 1 : stop + 1], now + np.log(fall)
        )
    return won


def log_tail_by_residues(values, counts, limit):
    """The same in 60 digits, for any number of rows, if those above the limit are distinct."""
    with decimal.localcontext(prec=60):
        gaps = [decimal.Decimal(value) - decimal.Decimal(limit) for value in [*values, 1.0]]
        entries = list(zip(gaps, [*map(int, counts), 1], strict=True))
        assert all(count == 1 for gap, count in entries if gap > 0)
        residues = (
            math.prod((pole / (pole - gap)) ** count for gap, count in entries if gap != pole)
            for pole in gaps
            if pole > 0
        )
        return float(sum(residues).ln())


def both_ways(samples, level):
    alone = [gaffke_upper(*sample, delta=level) for sample in samples]
    return zip(samples, alone, gaffke_upper_all(samples, level), strict=True)


def assert_safe_and_tight(log_tail, limit, level):
    assert log_tail(limit) <= math.log(level)
    if level < 0.5:  # At the median the limit may stop at the weighted mean.
        assert log_tail(limit - 5e-16) >= math.log(level) * (1 + 2e-5) - 1e-3


@pytest.mark.parametrize("level", LEVELS)
def test_the_exact_tail_is_just_within_the_level(level):
    rng = np.random.default_rng(LEVELS.index(level))
    lengths = (1, 2, 3, 6, 12, 30, 60, 150, 300)
    samples = [(draw(rng, m), rng.integers(1, 3, m).astype(float)) for m in lengths]
    for sample, *limits in both_ways(samples, level):
        for limit in set(limits):
            assert_safe_and_tight(lambda u, s=sample: exact_log_tail(*s, u), limit, level)


@pytest.mark.parametrize("level", LEVELS)
def test_two_values_have_a_beta_tail_up_to_a_billion_rows(level):
    rng = np.random.default_rng(LEVELS.index(level))
    for n in 10 ** np.arange(10):
        ones, low = int(n ** rng.random()) - 1, rng.choice([0.0, 0.5])
        ones = n - 1 - ones if rng.random() < 0.3 else ones

        def log_tail(limit, n=n, ones=ones, low=low):
            tail = special.betaincc(ones + 1, n - ones, min((limit - low) / (1 - low), 1.0))
            return math.log(tail) if tail else -math.inf

        # Listing a value many times changes nothing, but brings in the series.
        samples = [
            (np.append(np.full(copies, low), 1.0), np.append(np.diff(shares), ones).astype(float))
            for copies in (1, 64)
            for shares in [np.arange(copies + 1) * (n - ones) // copies]
        ]
        for _, *limits in both_ways(samples, level):
            for limit in limits:
                # SciPy's tail underflows early, so there it can only show safety.
                assert log_tail(limit) <= math.log(level)
                if level > 1e-250:
                    assert_safe_and_tight(log_tail, limit, level)


@pytest.mark.parametrize("level", [0.29, 1e-3, 1e-12, 1e-300])
@pytest.mark.parametrize("n", [3e6, 1e9, 1e13])
def test_mostly_tied_rows_are_safe_though_one_minus_a_value_rounds(n, level):
    """Each of these ties has a shortfall that rounds up, which lowers the value."""
    rng = np.random.default_rng(0)
    samples = [
        (np.append(np.full(copies, tie), rng.uniform(0.5, 1, others)), counts)
        for tie in (1e-7, 0.1, 0.2)
        for copies, others in ((1, 1), (1, 15), (50, 3))
        for counts in [np.append(np.full(copies, n / copies), np.ones(others))]
    ]
    for sample, *limits in both_ways(samples, level):
        for limit in set(limits):
            assert_safe_and_tight(lambda u, s=sample: log_tail_by_residues(*s, u), limit, level)


@pytest.mark.parametrize("level", LEVELS)
def test_limits_are_within_rounding_of_the_twin(level):
    rng = np.random.default_rng(LEVELS.index(level))
    samples = []
    for length in (3, 3, 5, 20, 20, 100, 100, 500, 500, 2000, 9000):
        n = 10 ** rng.uniform(math.log10(length), 9)
        counts = np.ceil(n * rng.dirichlet(np.full(length, rng.choice([0.1, 5]))))
        samples.append((np.array([0, 0.5, 1]) if length == 3 else draw(rng, length), counts))
    for (values, counts), *limits in both_ways(samples, level):
        twin = plain_gaffke.gaffke_upper(values, counts, delta=level)
        margin = abs(twin - (values @ counts + 1) / (counts.sum() + 1))
        deviation = math.sqrt(counts @ (values - twin) ** 2 + 1) / counts.sum()
        assert limits == pytest.approx([twin] * 2, rel=0, abs=2e-5 * (margin + deviation) + 5e-16)


@pytest.mark.parametrize("level", [0.35, 0.25, 1e-4, 1e-300])
@pytest.mark.parametrize("n", [1, 1e3, 5e6, 1e9])
def test_a_sample_of_ties_has_a_closed_form(n, level):
    """Here the transform falls slowly, so the bound on the terms left out matters most."""
    limit = gaffke_upper(np.zeros(1), np.array([n]), delta=level)
    exact = -math.expm1(math.log(level) / n)
    assert exact <= limit <= exact * 1.005


@pytest.mark.parametrize("level", [0.05, 1e-12])
def test_unlike_neighbours_change_no_limit(level):
    rng = np.random.default_rng(1)
    samples = [(np.ones(12), np.ones(12)), (np.zeros(12), np.full(12, 1e8))]
    for length in rng.choice([9, 60, 400], size=20):
        samples.append((draw(rng, length), np.ceil(10 ** rng.uniform(0, 7) * rng.random(length))))
    apart = [gaffke_upper_all([sample], level)[0] for sample in samples]
    assert gaffke_upper_all(samples, level).tolist() == apart


def test_an_empty_sample_or_one_of_ones_has_no_limit():
    samples = [(np.ones(length), np.ones(length)) for length in (0, 1, 20, 3000)]
    assert gaffke_upper_all(samples, 0.05).tolist() == [1.0] * 4


@pytest.mark.parametrize("reach", [0.05, 1.0, 8.0])
def test_atoms_and_series_make_up_the_whole_sum_of_logarithms(reach):
    rng = np.random.default_rng(0)
    values, counts = rng.beta(2, 5, 5000), rng.integers(1, 9, 5000).astype(float)
    sample = Shortfalls(values, counts)
    sample.cover(reach)
    arguments = reach * np.exp(1j * np.linspace(0.1, 1.5, 5))

    def logs(shortfalls, weights):
        return -weights @ np.log(1 + np.outer(shortfalls - sample.mean, arguments))

    whole = logs(np.append(1 - values, 0.0), np.append(counts, 1.0))
    found = logs(sample.atoms, sample.weights) + sample.series(arguments)
    assert found == pytest.approx(whole, rel=0, abs=1e-8)
