"""`select --method bootstrap`: one limit at a time, beside the percentile bootstrap."""

from dataclasses import dataclass

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated
from auditing.weighted import LOWER_IS_BETTER, STATISTICS

POPULATION = 100_000
RESAMPLES = 999


def near_perfect(rng, size):
    """5% are positive, and one positive in twenty is scored like a negative."""
    y = rng.random(size) < 0.05
    return {"y": y.astype(int), "a": rng.normal(size=size) + 5 * (y & (rng.random(size) > 0.05))}


def rare_classes(rng, size):
    y = rng.choice(5, size, p=[0.6, 0.25, 0.08, 0.04, 0.03])
    return {"y": y, "a": np.where(rng.random(size) < 0.85, y, rng.integers(5, size=size))}


def lognormal(rng, size):
    return {"y": np.zeros(size), "a": rng.lognormal(0, 1.5, size)}


def word_errors(rng, size):
    words = rng.integers(1, 31, size)
    return {"a": rng.binomial(words, rng.beta(0.3, 3, size)), "words": words}


def subjects(rng, size):
    subject = rng.integers(10, size=size)
    return {"a": (rng.random(size) < 0.7 + 0.03 * subject).astype(int), "subject": subject}


def passages(rng, size):
    passage = rng.integers(size // 5, size=size)
    right = rng.random(size) < rng.beta(2, 0.2, size // 5)[passage]
    return {"a": right.astype(int), "passage": passage}


@dataclass(frozen=True)
class Sample:
    """A table with candidates a and perhaps b, its metric, and the options that read it."""

    table: dict
    metric: str
    options: dict

    @property
    def units(self):
        """Each row's independent unit: its cluster, or else itself."""
        rows = np.arange(len(self.table["a"]))
        return np.unique(self.table.get("passage", rows), return_inverse=True)[1]

    def statistic(self, weights):
        """Return a's metric, or its gain over b, for each row of `weights`."""
        first, *second = (
            STATISTICS[self.metric](self.table, self.table[name], weights)
            for name in "ab"
            if name in self.table
        )
        sign = -1 if self.metric in LOWER_IS_BETTER else 1
        return sign * (first - second[0]) if second else first


def is_refused(sample):
    """Whether the bootstrap finds a sample's tail too heavy."""
    if sample.metric not in ("mae", "rmse", "log-loss"):
        return False
    try:
        rd.select(sample.table, method="bootstrap", **sample.options)
    except rd.InputError:
        return True
    return False


def case(name, table, metric, n, trials, quick=False, **design):
    """Return samples from a table, whose own metric is the truth: with two columns, the gain."""
    whole = Sample(table, metric, design or {"label": "y", "metric": metric})
    units = whole.units
    members = np.split(np.argsort(units, kind="stable"), np.bincount(units).cumsum()[:-1])

    def draw(rng):
        """Return a sample that is not refused, so that misses are counted among the answers."""
        while is_refused(sample := draw_any(rng)):
            pass
        return sample

    def draw_any(rng):
        drawn = [members[unit] for unit in rng.integers(len(members), size=n)]
        rows = np.concatenate(drawn)
        part = {column: values[rows] for column, values in table.items()}
        if "passage" in part:
            part["passage"] = np.repeat(np.arange(n), list(map(len, drawn)))
        return Sample(part, metric, whole.options)

    (truth,) = whole.statistic(np.ones((1, len(units))))
    return simulated(f"{name}, n = {n}", 0.05, draw, truth, trials, quick, reference=True)


def ours(sample, delta, seed):
    """Return a lower and an upper limit, each at delta."""
    asked = {"method": "bootstrap", "rng": seed, **sample.options}
    if "b" in sample.table:
        found = rd.compare(sample.table, old="b", new="a", margin=0, delta=delta, **asked).gain
    else:
        (found,) = rd.select(sample.table, delta=2 * delta, **asked).candidates
    return found.low, found.high


def percentile(sample, delta, seed):
    """Resample the units with replacement, within their strata, as counts."""
    rng, units = np.random.default_rng(seed), sample.units
    strata = sample.table.get("subject", np.zeros(units.max() + 1))
    counts = np.empty((RESAMPLES, len(strata)))
    for stratum, size in zip(*np.unique(strata, return_counts=True), strict=True):
        counts[:, strata == stratum] = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return np.quantile(sample.statistic(counts[:, units]), [delta, 1 - delta])


def judge(answer, truth):
    low, high = answer
    return {"lower limit": (low > truth, truth - low), "upper limit": (high < truth, high - truth)}


def hard_cases(trials, quick=False):
    rng, size = np.random.default_rng(6), POPULATION // 20 if quick else POPULATION
    return [
        case(name, draw(rng, size), metric, n, trials, quick)
        for name, draw, metric, n in [
            ("average precision, near-perfect", near_perfect, "average-precision", 300),
            ("macro-F1, rare classes", rare_classes, "macro-f1", 200),
            ("lognormal loss", lognormal, "mae", 200),
        ]
    ]


def design_cases(trials, quick=False):
    rng, size = np.random.default_rng(7), POPULATION // 20 if quick else POPULATION
    ratio = {"per": "words", "largest": 30, "bounds": (0, 30), "better": "lower"}
    return [
        case(name, draw(rng, size), metric, n, trials, quick, **design)
        for name, draw, metric, n, design in [
            ("word errors", word_errors, "per word", 100, ratio),
            ("10 strata", subjects, "mean of subjects", 200, {"strata": "subject"}),
            ("clusters", passages, "mean", 60, {"cluster": "passage", "largest": 30}),
        ]
    ]


def cells(quick):
    methods = [Method("bootstrap", ours, "approximate")]
    if not quick:
        methods.append(Method("percentile bootstrap", percentile, "approximate"))
    cases = [*hard_cases(400, quick), *design_cases(200, quick)]
    return measure("select bootstrap", methods, cases, judge)
