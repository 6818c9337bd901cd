"""`select` by learned weights, on equal candidates, where a pick costs the most."""

from functools import partial

import numpy as np

import rademacher as rd
from auditing.select import coins, judge
from auditing.trials import Method, measure, overspending, simulated


def ours(method, sample, delta, seed):
    result = rd.select(sample, delta=delta, method=method, rng=seed)
    answer = {"best": (int(result.best.name), result.best.bound)}
    if method == "adaptive":
        answer["contenders"] = [int(name) for name in result.contenders]
    return answer


def cells(quick):
    def nearly_binary(rng):
        scores = (rng.random((400, 5)) < 0.7).astype(float)
        scores[rng.random(400) < 0.07] = 0.3
        return scores

    cases = [
        coins("20 equal, n = 1,000", 0.05, 1000, [0.9] * 20, 400, quick, fewest=60),
        coins("10 equal, 1% errors, n = 600", 0.2, 600, [0.99] * 10, 200, quick),
        coins("20 equal, n = 30", 0.2, 30, [0.7] * 20, 200, quick),
        simulated(
            "5 equal, rare partial credit", 0.2, nearly_binary, np.full(5, 0.672), 200, quick
        ),
    ]
    found = []
    for name in ("adaptive", "split"):
        answer = partial(ours, name)
        found += measure(name, [Method(name, answer, random=True)], cases, judge)
        found += measure(name, [overspending(answer, 10)], cases[:1], judge)
    return found
