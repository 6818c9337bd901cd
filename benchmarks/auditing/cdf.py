"""`cdf`: bands, and named quantiles."""

from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Method, coin, measure, simulated

_NAMED = np.array([0.5, 0.9])


def band(method, sample, delta, seed):
    """Return the limits on both sides of every step, which is where a band fails first."""
    result = rd.cdf_band(sample, method=method, delta=delta)
    points = np.concatenate([sample, np.nextafter(sample, -np.inf)])
    return points, result.lower(points), result.upper(points)


def judge_band(answer, law):
    points, low, high = answer
    truth = law.cdf(points)
    return {"band": (not np.all((low <= truth) & (truth <= high)), np.mean(high - low) / 2)}


def named(sample, delta, seed):
    return np.array([(q.low, q.high) for q in rd.quantiles(sample, _NAMED, delta=delta).quantiles])


def quantile_test(sample, delta, seed):
    level = 1 - delta / len(_NAMED)
    limits = np.array([stats.quantile_test(sample, p=q).confidence_interval(level) for q in _NAMED])
    # SciPy gives NaN for a side that the sample cannot bound.
    return np.where(np.isnan(limits), [-np.inf, np.inf], limits)


def judge_named(answer, law):
    (low, high), truth = answer.T, law.ppf(_NAMED)
    missed = not np.all((low <= truth) & (truth <= high))
    return {"p50 and p90": (missed, np.mean(law.cdf(high) - law.cdf(low)) / 2)}


def cells(quick):
    def case(name, law, n, delta, trials, **options):
        def draw(rng):
            return law.rvs(n, random_state=rng).astype(float)

        return simulated(f"{name}, n = {n}", delta, draw, law, trials, quick, **options)

    skewed = stats.lognorm(2)
    cases = [
        case("skewed", skewed, 300, 0.05, 200, reference=True),
        *(case("skewed", skewed, n, 0.2, 500) for n in (1, 20)),
        case("skewed", skewed, 100, 1e-9, 25),
        case("ties", stats.poisson(3), 50, 0.2, 100),
    ]
    if not quick:
        cases.append(coin(12, 0.05, stats.bernoulli))
    names = "tails", "kolmogorov", "kuiper", "dkw", "rademacher"
    bands = [Method(name, partial(band, name)) for name in names]
    quantiles = [Method("tails", named)]
    if not quick:
        quantiles.append(Method("SciPy quantile_test, Bonferroni", quantile_test, "peer"))
    return measure("cdf", bands, cases, judge_band) + measure("cdf", quantiles, cases, judge_named)
