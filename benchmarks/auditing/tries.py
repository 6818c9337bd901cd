"""`select` and `compare` on pass@K and pass^K, from each example's repeats."""

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

COMMAND = "reduce"
TRIES, K = 4, 3
# Each example passes a try with one of these chances, which are equally likely.
CHANCES = np.array([0.2, 0.5, 0.8])
TRUTH = {"pass@": np.mean(1 - (1 - CHANCES) ** K), "pass^": np.mean(CHANCES**K)}


def ours(sample, delta, seed):
    """A sample is examples by tries. The gate compares it with a run that never passes."""
    table = {"id": np.repeat(np.arange(len(sample)), TRIES), "new": sample.ravel()}
    floor = rd.select(table, reduce=f"pass^{K}", delta=delta).best.bound
    table["old"] = np.zeros(sample.size)
    gate = rd.compare(table, old="old", new="new", margin=0, reduce=f"pass@{K}", delta=delta)
    return floor, gate.gain.high


def plugged_in(sample, delta, seed):
    """Put each example's rate of passes in place of its chance, which is biased."""
    rates, ids = sample.mean(axis=1), np.arange(len(sample))
    floor = rd.select({"id": ids, "new": rates**K}, delta=delta).best.bound
    table = {"id": ids, "old": np.zeros(len(ids)), "new": 1 - (1 - rates) ** K}
    return floor, rd.compare(table, old="old", new="new", margin=0, delta=delta).gain.high


def judge(answer, truth):
    floor, ceiling = answer
    return {
        "pass^K floor": (floor > truth["pass^"], truth["pass^"] - floor),
        "pass@K gain": (ceiling < truth["pass@"], ceiling - truth["pass@"]),
    }


def cells(quick):
    def draw(rng):
        return (rng.random((400, TRIES)) < rng.choice(CHANCES, (400, 1))) * 1.0

    case = simulated("3 of 4 tries, n = 400", 0.2, draw, TRUTH, 100, quick, fewest=10)
    methods = [Method("exact", ours), Method("plugged in", plugged_in, "control", most=20)]
    return measure(COMMAND, methods, [case], judge)
