"""Every metric through `select` and `compare`, on equal candidates.

The winner leads by luck alone, and delta is one half, so a lost payment shows in few trials.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from string import ascii_lowercase

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA, N, TRIALS, QUICK_TRIALS = 0.5, 1000, 60, 24
# The metrics of a quick run. Means and strata meet a pick in their own topics too.
QUICK = "f1", "auc", "ratio", "judge"
# Each verdict, with the margin at which it is only just wrong for equal runs.
WRONG_VERDICTS = ("pass", -1e-9), ("regression", 0)


def wide(candidates, shared):
    return shared | candidates


def long(candidates, shared):
    """Stack candidates that each have two columns: people's score and the judge's."""
    human, judge = np.vstack(list(candidates.values())).T
    ids, names = np.tile(np.arange(N), len(candidates)), np.repeat(list(candidates), N)
    return {"id": ids, "model": names, "human": human, "judge": judge}


@dataclass(frozen=True, eq=False)
class Metric:
    """`candidate(rng, **shared)` draws one candidate's scores, whose true value is `truth`."""

    name: str
    candidate: Callable
    truth: float
    options: dict = field(default_factory=dict)
    shared: Callable = lambda rng: {}
    layout: Callable = wide
    candidates: int = 10

    def draw(self, rng):
        shared = self.shared(rng)
        names = ascii_lowercase[: self.candidates]
        return Sample(self, {name: self.candidate(rng, **shared) for name in names}, shared)


@dataclass(frozen=True, eq=False)
class Sample:
    """Every candidate's scores, and the columns that the candidates share."""

    metric: Metric
    candidates: dict
    shared: dict

    def table(self, *names):
        return self.metric.layout({name: self.candidates[name] for name in names}, self.shared)


def labels(rng):
    return {"y": rng.integers(2, size=N)}


def coin(rng, **_):
    return rng.integers(2, size=N)


def judged(rng):
    """People score the first 400 rows, and the judge agrees with them 9 times in 10."""
    right = coin(rng)
    return np.column_stack(
        [np.where(np.arange(N) < 400, right, np.nan), right ^ (rng.random(N) < 0.1)]
    )


METRICS = [
    Metric("mean of 0/1", coin, 0.5),
    Metric("mean of reals", lambda rng: rng.beta(0.5, 0.5, N), 0.5, {"bounds": (0, 1)}),
    *(
        Metric(name, coin, 0.5, {"label": "y", "metric": name}, labels)
        for name in ("precision", "recall", "specificity", "f1", "f2", "balanced-accuracy")
    ),
    # This bound has room to spare, so it takes a larger pick to show a lost payment.
    Metric(
        "auc",
        lambda rng, y: rng.random(N),
        0.5,
        {"label": "y", "metric": "auc"},
        labels,
        candidates=24,
    ),
    Metric(
        "ratio",
        lambda rng, words: words * coin(rng),
        0.5,
        {"per": "words", "largest": 3, "bounds": (0, 3), "better": "higher"},
        lambda rng: {"words": rng.integers(1, 4, size=N)},
    ),
    Metric(
        "clusters",
        lambda rng, passage: coin(rng)[passage],
        0.5,
        {"cluster": "passage", "largest": 3},
        lambda rng: {"passage": np.repeat(np.arange(N // 2), rng.integers(1, 4, size=N // 2))},
    ),
    Metric("strata", coin, 0.5, {"strata": "subject"}, lambda rng: {"subject": np.arange(N) % 2}),
    Metric(
        "judge",
        judged,
        0.5,
        {"candidate": "model", "score": "human", "proxy": "judge", "better": "higher"},
        layout=long,
    ),
]


@cache
def selection(sample, delta, seed):
    """Select among all the candidates. The controls reuse the ranking."""
    return rd.select(
        sample.table(*sample.candidates), delta=delta, rng=seed, **sample.metric.options
    )


def paid(sample, delta, seed):
    return selection(sample, delta, seed).best.bound


def uncorrected(sample, delta, seed):
    """Bound the winner as if it had been the only candidate."""
    table = sample.table(selection(sample, delta, seed).best.name)
    return rd.select(table, delta=delta, rng=seed, **sample.metric.options).best.bound


def verdict(sample, old, new, margin, delta, seed):
    asked = {"old": old, "new": new, "margin": margin, "delta": delta, "rng": seed}
    return rd.compare(sample.table(old, new), **asked, **sample.metric.options).verdict


def fixed_pair(margin, sample, delta, seed):
    return verdict(sample, "a", "b", margin, delta, seed)


def picked_pair(margin, sample, delta, seed):
    """Compare the winner with the loser, as if the two had been named beforehand."""
    winner, *_, loser = (each.name for each in selection(sample, delta, seed).candidates)
    old, new = (loser, winner) if margin < 0 else (winner, loser)
    return verdict(sample, old, new, margin, delta, seed)


def judge_floor(floor, truth):
    return {"best": (floor > truth, truth - floor)}


def judge_verdict(wrong, found, truth):
    return {wrong: (found == wrong, np.nan)}


def cells(quick):
    found = []
    for metric in METRICS:
        if quick and metric.name not in QUICK:
            continue
        name = f"{metric.candidates} equal, n = {N:,}"
        cases = [
            simulated(name, DELTA, metric.draw, metric.truth, TRIALS, quick, fewest=QUICK_TRIALS)
        ]
        floors = [Method("exact", paid), Method("uncorrected", uncorrected, "control")]
        found += measure(f"select, {metric.name}", floors, cases, judge_floor)
        for wrong, margin in WRONG_VERDICTS[: 1 if quick else None]:
            gates = [
                Method("exact", partial(fixed_pair, margin)),
                Method("a picked pair", partial(picked_pair, margin), "control"),
            ]
            found += measure(f"compare, {metric.name}", gates, cases, partial(judge_verdict, wrong))
        selection.cache_clear()
    return found
