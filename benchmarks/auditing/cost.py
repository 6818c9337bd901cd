"""`select --cost` on equal scores, with costs that are just over the budget or well within it."""

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA, N, BUDGET, SCORE = 0.2, 200, 0.5, 0.5


def ours(sample, delta, seed):
    scores, costs = sample
    result = rd.select(scores, cost=costs, afford=BUDGET, largest=1, delta=delta)
    return result.best, result.contenders


def by_sample_cost(sample, delta, seed):
    """Pay for the pick, but admit whatever looks affordable on the sample."""
    scores, costs = sample
    cheap = {str(k): scores[:, k] for k in np.flatnonzero(costs.mean(axis=0) <= BUDGET)}
    if not cheap:
        return None, ()
    result = rd.select(cheap, delta=delta, tried=scores.shape[1])
    return result.best, result.contenders


def judge(answer, costs):
    best, contenders = answer
    is_wrong = best is not None and (costs[int(best.name)] > BUDGET or best.bound > SCORE)
    verdicts = {"affordable pick": (is_wrong, 0)}
    if costs[0] <= BUDGET:
        verdicts["affordable contenders"] = ("0" not in contenders, 0)
    return verdicts


def draw(costs):
    shape = N, len(costs)
    return lambda rng: (1.0 * (rng.random(shape) < SCORE), 1.0 * (rng.random(shape) < costs))


def cells(quick):
    over = BUDGET + 1e-6
    plans = {
        "10 just over the budget": np.full(10, over),
        "5 cheap, 5 just over": np.repeat([0.1, over], 5),
        "1 at the budget, 9 cheap": np.array([BUDGET, *[0.1] * 9]),
    }
    cases = [
        simulated(
            name, DELTA, draw(costs), costs, 300, quick, fewest=60 if costs[0] == BUDGET else 10
        )
        for name, costs in plans.items()
    ]
    methods = [Method("exact", ours), Method("by sample cost", by_sample_cost, "control")]
    return measure("select", methods, cases, judge)
