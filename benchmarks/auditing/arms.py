"""`compare --unpaired`, and `compare --scope benchmark` on examples whose means differ."""

import itertools
from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.quantile_gap import judge
from auditing.trials import Case, Method, measure, overspending, simulated


def unpaired(sample, delta, seed):
    gain = rd.compare(*sample, margin=0, unpaired=True, delta=delta).gain
    return gain.low, gain.high


def two_coins(m, n):
    """Return every pair of 0/1 arms of these sizes, under a grid of true rates."""
    counts = list(itertools.product(range(m + 1), range(n + 1)))
    rates = list(itertools.product(np.linspace(0.01, 0.99, 15), repeat=2))
    chances = np.array([stats.binom.pmf(counts, (m, n), each).prod(axis=1) for each in rates])
    samples = [(1.0 * (np.arange(m) < i), 1.0 * (np.arange(n) < j)) for i, j in counts]
    return Case(f"0/1, n = {m} and {n}", 0.1, samples, [new - old for old, new in rates], chances)


def benchmark(sample, delta, seed, **options):
    gain = rd.compare(*sample, margin=0, scope="benchmark", delta=delta, **options).gain
    return gain.low, gain.high


def tries(rates, repeats, rng, *, is_cached):
    """Return a table for each run. A cache gives an example's first score at every try."""
    tables = []
    for own, counts in zip(rates, repeats, strict=True):
        ids = np.repeat(np.arange(len(own)), counts)
        chance = rng.random(len(own))[ids] if is_cached else rng.random(len(ids))
        tables.append({"id": [f"q{i}" for i in ids], "score": 1.0 * (chance < own[ids])})
    return tables


def cells(quick):
    coins = [two_coins(10, 10)] if quick else [two_coins(4, 6), two_coins(10, 14)]
    found = measure("compare --unpaired", [Method("exact", unpaired)], coins, judge)
    found += measure("compare --unpaired", [overspending(unpaired, 5)], coins[-1:], judge)

    rates = np.linspace(0.1, 0.9, 30), np.linspace(0.7, 0.3, 30)
    repeats = np.linspace(20, 60, 30).astype(int), np.linspace(50, 25, 30).astype(int)
    draw = partial(tries, rates, repeats, is_cached=False)
    fresh = simulated("30 examples, 20 to 60 repeats", 0.1, draw, 0.0, 100, quick)
    draw = partial(tries, rates, np.full((2, 30), 300), is_cached=True)
    cached = simulated("30 examples, cached repeats", 0.1, draw, 0.0, 40, quick, fewest=30)
    control = Method("copies counted", partial(benchmark, allow_repeats=True), "control")
    command = "compare --scope benchmark"
    found += measure(
        command, [Method("exact", benchmark, most=8 if quick else None)], [fresh, cached], judge
    )
    return found + measure(command, [control], [cached], judge)
