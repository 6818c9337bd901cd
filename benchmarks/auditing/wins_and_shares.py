"""`compare --wins` and `--relative`: the exact chance that each limit misses."""

import itertools
import math

import rademacher as rd
from auditing.trials import Method, enumerated, measure, overspending

DELTA = 0.1
CHANCES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.45)
# Each row is an old cost and a new one: a tie, a win and a loss.
UNBOUNDED_ROWS = [(3.0, 3.0), (2.0, 1.9), (1.0, 1e6)]
EXTREME_ROWS = [(5.0, 5.0), (5.0, 0.0), (0.0, 5.0)]


def wins(sample, delta, seed):
    gain = rd.compare(*sample.T, margin=0, wins=True, better="lower", delta=delta).gain
    return gain.low, gain.high


def relative(sample, delta, seed):
    if not sample[:, 0].any():  # This is refused, so nothing is claimed.
        return -math.inf, math.inf
    terms = {"relative": True, "better": "lower", "bounds": (0, 5)}
    gain = rd.compare(*sample.T, margin=0, delta=delta, **terms).gain
    return gain.low, gain.high


def judge(limits, truth):
    low, high = limits
    return {"lower limit": (low > truth, 0.0), "upper limit": (high < truth, 0.0)}


def cells(quick):
    n, found = 10 if quick else 25, []
    laws = [(1 - win - loss, win, loss) for win, loss in itertools.product(CHANCES, CHANCES)]
    for answer, rows, truths in (
        (wins, UNBOUNDED_ROWS, [win - loss for _, win, loss in laws]),
        (relative, EXTREME_ROWS, [(win - loss) / (1 - loss) for _, win, loss in laws]),
    ):
        case = enumerated(f"three kinds of row, n = {n}", DELTA, rows, n, laws, truths)
        methods = [Method("exact", answer), overspending(answer, 3)]
        found += measure(f"compare --{answer.__name__}", methods, [case], judge)
    return found
