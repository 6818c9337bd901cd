"""`pac_bayes`, with a uniform prior on many fair coins and a posterior on the luckiest."""

import math

import rademacher as rd
from auditing.trials import Method, measure, simulated

COINS, N = 100_000, 50


def paying(kl):
    return lambda loss, delta, seed: rd.pac_bayes(loss, kl, N, delta).bound


def judge(bound, truth):
    return {"ceiling": (bound < truth, bound - truth)}


def cells(quick):
    def draw(rng):
        return rng.binomial(N, 0.5, COINS).min() / N

    case = simulated("best of 100,000 coins, n = 50", 0.05, draw, 0.5, 200, quick, fewest=10)
    methods = [Method("kl", paying(math.log(COINS))), Method("no divergence", paying(0), "control")]
    return measure("pac_bayes", methods, [case], judge)
