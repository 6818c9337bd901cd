"""Quantiles of queued latencies, and the false alarms of the check that finds them."""

import math
from functools import partial

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA, WARM_UP = 0.05, 5000
QUANTILES = (0.5, 0.9, 0.99)
# The load, the number of rows, and the trials.
QUEUES = [(0.8, 5000, 300), (0.5, 5000, 300), (0.9, 5000, 300), (0.8, 50_000, 60)]
INDEPENDENT = {
    "lognormal, n = 150": lambda rng: rng.lognormal(size=150),
    "ties, n = 1,000": lambda rng: rng.poisson(2, 1000) * 1.0,
    "rare spikes, n = 5,000": lambda rng: (rng.random(5000) < 0.01) * 1.0,
}


def queue(load, n, rng):
    """Return an M/M/1 queue's latencies in order. They are exponential, of mean 1 / (1 - load)."""
    service = rng.exponential(size=WARM_UP + n)
    walk = np.cumsum(np.append(0, service - rng.exponential(1 / load, WARM_UP + n)))[:-1]
    return (walk - np.minimum.accumulate(walk) + service)[WARM_UP:]


def ceilings(sample, delta, seed):
    # Each of the two sides takes half of delta.
    return [rd.quantiles(sample, q, delta=2 * delta).quantiles[0].high for q in QUANTILES]


def judge_ceilings(highs, mean):
    return {
        f"p{100 * q:g} ceiling": (high < -mean * math.log(1 - q), math.isinf(high))
        for q, high in zip(QUANTILES, highs, strict=True)
    }


def two_queues(load, n, rng):
    return np.array([queue(load, n, rng), queue(load, n, rng)])


def least_gain(runs, delta, seed):
    return rd.compare(*runs, quantile=0.9, margin=0, delta=delta).gain.low


def judge_gain(low, truth):
    return {"p90 gain's lower limit": (low > truth, math.isinf(low))}


def methods(answer):
    """The control makes the same call on shuffled rows, whose dependence cannot be seen."""

    def shuffled(sample, delta, seed):
        return answer(np.random.default_rng(seed).permuted(sample, axis=-1), delta, seed)

    return [
        Method("effective number", answer, "approximate"),
        Method("shuffled", shuffled, "control"),
    ]


def is_alarmed(sample, delta, seed):
    return rd.quantiles(sample, 0.5).guarantee != "proved"


def cells(quick):
    def cases(draw, truth_of):
        return [
            simulated(
                f"load {load}, n = {n:,}",
                DELTA,
                partial(draw, load, n),
                truth_of(load),
                trials,
                quick,
                reference=not place,
                fewest=40,
            )
            for place, (load, n, trials) in enumerate(QUEUES[:1] if quick else QUEUES)
        ]

    one, two = cases(queue, lambda load: 1 / (1 - load)), cases(two_queues, lambda load: 0.0)
    honest = [simulated(name, 1e-6, draw, None, 1000, quick) for name, draw in INDEPENDENT.items()]
    check = [Method("the check of order", is_alarmed)]
    return [
        *measure("queues", methods(ceilings), one, judge_ceilings),
        *measure("queues", methods(least_gain), two, judge_gain),
        *measure("queues", check, honest, lambda alarm, _: {"false alarm": (alarm, 0)}),
    ]
