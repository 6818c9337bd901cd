"""`compare --quantile` on heavy tails, ties and samples of unequal sizes."""

import itertools
import math
from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Case, Method, measure, overspending, simulated

DELTA, TRIALS, RESAMPLES = 0.05, 1000, 1000
# A name, the quantile, and the old and new runs' laws and sizes.
CASES = [
    ("lognormal p99", 0.99, (stats.lognorm(1), 2000), (stats.lognorm(1), 2000)),
    ("p99, the new run heavier", 0.99, (stats.lognorm(0.5), 10_000), (stats.pareto(1.5), 500)),
    ("Cauchy median", 0.5, (stats.cauchy(), 15), (stats.cauchy(0, 10), 40)),
    ("tied p90", 0.9, (stats.poisson(20), 300), (stats.geom(0.1), 60)),
]


def ours(q, sample, delta, seed):
    gain = rd.compare(*sample, quantile=q, margin=0, delta=delta).gain
    return gain.low, gain.high


def percentile(q, sample, delta, seed):
    """A resample's kth value is the sample's, at the rank that a Beta(k, n + 1 - k) picks."""
    rng, drawn = np.random.default_rng(seed), []
    for values in sample:
        n, k = len(values), math.ceil(q * len(values))
        drawn.append(np.sort(values)[(n * rng.beta(k, n + 1 - k, RESAMPLES)).astype(int)])
    return np.quantile(drawn[0] - drawn[1], [delta, 1 - delta])


def judge(limits, truth):
    low, high = limits
    return {"lower limit": (low > truth, truth - low), "upper limit": (high < truth, high - truth)}


def draw(runs, rng):
    return [law.rvs(n, random_state=rng).astype(float) for law, n in runs]


def two_values(m, n):
    """Return every pair of samples whose medians are 2, and which take one other value each.

    The old run is 2 or 3 and the new one 1 or 2, so the lower limit misses whenever the counts
    allow it to. With the values swapped, the upper limit does. No laws are harder.
    """
    counts = list(itertools.product(range(m + 1), range(n + 1)))
    rate, rng = 0.5 - 1e-9, np.random.default_rng(0)
    chances = stats.binom.pmf(counts, (m, n), rate).prod(axis=1)[None]

    def run(size, others, step):
        return 2.0 + step * (rng.permutation(size) < others)

    for step, name in ((1, "old"), (-1, "new")):
        samples = [(run(m, i, step), run(n, j, -step)) for i, j in counts]
        title = f"two values, the {name} run higher, n = {m} and {n}"
        yield Case(title, 0.1, samples, [0.0], chances)


def cells(quick):
    median, hardest = partial(ours, 0.5), list(two_values(*((7, 9) if quick else (20, 25))))
    methods = [Method("exact", median), overspending(median, 2)]
    found = measure("compare --quantile", methods, hardest, judge)
    for place, (name, q, *runs) in enumerate(CASES):
        (old, m), (new, n) = runs
        title, truth = f"{name}, n = {m:,} and {n:,}", old.ppf(q) - new.ppf(q)
        case = simulated(
            title, DELTA, partial(draw, runs), truth, TRIALS, quick, reference=not place
        )
        methods = [
            Method("exact", partial(ours, q)),
            Method("percentile bootstrap", partial(percentile, q), "approximate"),
        ]
        found += measure("compare --quantile", methods, [case], judge)
    return found
