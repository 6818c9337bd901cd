"""`watch`: false alarms at the floor, and wrong verdicts, beside fixed tests that are repeated."""

from functools import partial

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Method, measure, simulated

FLOOR, HORIZON, BEFORE, BATCH, LOOK = 0.9, 100_000, 2000, 1000, 50


def alarm(streams, delta, seed):
    return [rd.watch(x, floor=FLOOR, horizon=HORIZON, delta=delta).row for x in streams]


def batch_tests(streams, delta, seed):
    def first_rejection(x):
        is_low = stats.binom.cdf(x.reshape(-1, BATCH).sum(axis=1), BATCH, FLOOR) <= delta
        return BATCH * (is_low.argmax() + 1) if is_low.any() else None

    return list(map(first_rejection, streams))


def judge_alarm(rows, truth):
    """The first stream stays at the floor. The second falls, and its delay is the slack."""
    steady, falling = rows
    return {"alarm": (steady is not None, max((falling or HORIZON) - BEFORE, 0))}


def two_streams(rng):
    chances = np.repeat([0.92, 0.85], [BEFORE, 6 * BATCH])
    return [rng.random(HORIZON) < FLOOR, rng.random(len(chances)) < chances]


def gate(x, delta, seed):
    result = rd.watch(x, require=FLOOR, delta=delta)
    return result.n, result.candidates[0].low, result.candidates[0].high


def repeated_intervals(x, delta, seed):
    n = np.arange(LOOK, len(x) + 1, LOOK)
    wins = x.cumsum()[n - 1]
    low = np.nan_to_num(stats.beta.ppf(delta / 2, wins, n - wins + 1))
    high = np.nan_to_num(stats.beta.isf(delta / 2, wins + 1, n - wins), nan=1.0)
    stop = np.append(np.flatnonzero((low >= FLOOR) | (high <= FLOOR)), -1)[0]
    return n[stop], low[stop], high[stop]


def judge_limits(answer, chances):
    n, low, high = answer
    return {"limits at the stop": (not low < chances[:n].mean() < high, (high - low) / 2)}


def coins(chances, rng):
    return 1.0 * (rng.random(len(chances)) < chances)


def cells(quick):
    name = "at the floor of 0.9, 100,000 rows"
    steady = simulated(name, 0.05, two_streams, None, 400, quick, reference=True)
    methods = [Method("default", alarm), Method("a test of each 1,000", batch_tests, "control")]
    found = measure("watch", methods, [steady], judge_alarm)
    laws = {"steady": np.full(10_000, FLOOR), "drifting": np.linspace(0.91, 0.89, 10_000)}
    case = partial(simulated, trials=300, quick=quick, fewest=50)
    cases = [
        case(f"{name}, 10,000 rows", 0.05, partial(coins, law), law, reference=name == "steady")
        for name, law in laws.items()
    ]
    methods = [Method("default", gate), Method("a test every 50", repeated_intervals, "control")]
    return found + measure("watch", methods, cases, judge_limits)
