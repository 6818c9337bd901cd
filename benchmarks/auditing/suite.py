"""The verdict of several checks, with every one of them at its margin."""

from functools import partial

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA, N, CHECKS, TRIALS, QUICK_TRIALS = 0.3, 600, 5, 150, 40
NAMES = [f"metric {k}" for k in range(CHECKS)]


def draw(rng):
    """Two equal runs, on independent metrics."""
    return [{name: rng.integers(2, size=N) for name in NAMES} for _ in range(2)]


def checks_at(margins):
    return [
        {"name": name, "score": name, "margin": margin, "better": "higher"}
        for name, margin in zip(NAMES, margins, strict=True)
    ]


def together(margins, runs, delta, seed):
    return [rd.compare(*runs, checks=checks_at(margins), delta=delta).verdict]


def in_a_loop(margins, runs, delta, seed):
    """Gate on each metric alone, and heed any of the verdicts."""
    return [rd.compare(*runs, checks=[each], delta=delta).verdict for each in checks_at(margins)]


def judge(wrong, verdicts, truth):
    return {wrong: (wrong in verdicts, np.nan)}


def cells(quick):
    name = f"{CHECKS} metrics, n = {N}"
    cases = [simulated(name, DELTA, draw, 0.0, TRIALS, quick, fewest=QUICK_TRIALS)]
    found = []
    # A wrong pass is likeliest if one check is only just bad, and the others are far from it.
    for wrong, margins in ("pass", [-1e-9] + [0.5] * (CHECKS - 1)), ("regression", [0] * CHECKS):
        methods = [
            Method("exact", partial(together, margins)),
            Method("a loop", partial(in_a_loop, margins), "control"),
        ]
        found += measure("compare, checks", methods, cases, partial(judge, wrong))
    return found
