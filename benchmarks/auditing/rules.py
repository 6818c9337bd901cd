"""`rule` on coin-flip labels, where every rule's true error is one half."""

from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.growth import fewest_errors
from auditing.trials import Method, measure, simulated

N, TRIALS = 60, 100
CLASSES = {
    "thresholds": (lambda X: rd.Thresholds(X[:, 0]), 1),
    "intervals": (lambda X: rd.Intervals(X[:, 0]), 1),
    "stumps": (rd.Stumps, 5),
    "rectangles": (rd.Rectangles, 2),
    "trees": (rd.Trees, 2),
}


def draw(build, features, tied, rng):
    X = rng.integers(6, size=(N, features)) if tied else rng.normal(size=(N, features))
    return build(X), rng.integers(2, size=N)


def ours(method, sample, delta, seed):
    seeded = {"rng": seed} if method in ("prior", "split") else {}
    return rd.best_rule(*sample, method=method, delta=delta, **seeded).bound


def uncorrected(sample, delta, seed):
    """The binomial limit of the best rule, as if it had been the only one."""
    errors = rd.best_rule(*sample).errors
    return stats.beta.isf(delta, errors + 1, N - errors)


def best_stump(sample, delta, seed):
    X, y = sample
    return rd.best_rule(rd.Stumps(X), y, method="compression", delta=delta).bound


def best_feature_alone(sample, delta, seed):
    """Pay for the best stump's cut, and not for its feature."""
    X, y = sample
    errors = [fewest_errors(column[:, None], y) for column in X.T]
    return best_stump((X[:, [np.argmin(errors)]], y), delta, seed)


def many_features(rng):
    return rng.normal(size=(N, 500)), rng.integers(2, size=N)


def judge(bound, truth):
    return {"true error": (bound < truth, bound - truth)}


def cells(quick):
    # Compression takes credit for ties. A large delta makes a missing payment show.
    cases = [
        simulated(
            f"{name} on coin flips, {'tied' if tied else 'distinct'} values",
            delta,
            partial(draw, build, features, tied),
            0.5,
            TRIALS,
            quick,
            fewest=5,
            reference=name == "stumps" and delta < 0.5,
        )
        for name, (build, features) in CLASSES.items()
        for tied, delta in ((False, 0.05), (False, 0.5), (True, 0.5))
    ]
    methods = [
        Method(name, partial(ours, name)) for name in ("compression", "prior", "split", "growth")
    ]
    control = Method("uncorrected", uncorrected, "control")
    found = measure("rule", [*methods, control], cases, judge)
    # With so many features, most of the price of a stump is for its shape.
    wide = simulated("stumps on 500 features", 0.5, many_features, 0.5, TRIALS, quick, fewest=48)
    control = Method("the best feature alone", best_feature_alone, "control")
    return found + measure("rule", [Method("compression", best_stump), control], [wide], judge)
