"""`compare` by task or slice: those listed as worse truly are, and so is a regression."""

from functools import partial

import numpy as np

import rademacher as rd
from auditing.trials import Method, measure, simulated

TASKS = 12


def equal_tasks(n, flips, rng):
    """Equal models, which differ on a share of the rows."""
    old = rng.integers(2, size=n)
    return {"old": old, "new": old ^ (rng.random(n) < flips), "x": np.arange(n) % TASKS}


def sloping(n, rng):
    """The new run is wrong with a chance of x, which is uniform. The old one never is."""
    x = rng.random(n)
    return {"old": np.ones(n), "new": (rng.random(n) >= x).astype(float), "x": x}


def gain_on_the_slope(name):
    """Return minus the middle of a range such as "0.2 < x < 0.5", "x < 0.2" or "x > 0.7"."""
    match name.split():
        case [low, "<", "x", "<", high]:
            return -(float(low) + float(high)) / 2
        case ["x", "<", high]:
            return -float(high) / 2
    return -(float(name.removeprefix("x > ")) + 1) / 2


def ours(option, sample, delta, seed):
    return rd.compare(sample, margin=0.01, delta=delta, rng=seed, **{option: "x"}).worse


def judge(found, gain_in):
    slack = [each.high - gain_in(each.name) for each in found]
    return {"worse": (min(slack, default=0) < 0, np.mean(slack or [0]))}


def named_tasks(rng):
    """Two fair coins, on four tasks."""
    old, new = rng.integers(2, size=(2, 2000))
    return {"old": old, "new": new, "task": rng.choice(list("abcd"), 2000)}


def sliced_verdict(sample, delta, seed):
    return rd.compare(sample, margin=0, by="task", delta=delta, rng=seed).verdict


def each_task_alone(sample, delta, seed):
    """Call it a regression if any task is one, each at the whole of delta."""
    for task in np.unique(sample["task"]):
        runs = {run: sample[run][sample["task"] == task] for run in ("old", "new")}
        if rd.compare(runs, margin=0, delta=delta).verdict == "regression":
            return "regression"
    return "inconclusive"


def judge_verdict(verdict, _):
    return {"regression": (verdict == "regression", np.nan)}


def cells(quick):
    case = simulated("4 equal tasks, n = 2,000", 0.3, named_tasks, 0.0, 600, quick, fewest=60)
    methods = [Method("by", sliced_verdict), Method("each task alone", each_task_alone, "control")]
    return _listed(quick) + measure("compare", methods, [case], judge_verdict)


def _listed(quick):
    equal = [
        simulated(
            f"{TASKS} equal tasks, {flips:.0%} flips, n = {n}",
            delta,
            partial(equal_tasks, n, flips),
            lambda _: 0.0,
            120,
            quick,
        )
        for n, flips, delta in ((1200, 1.0, 0.2), (6000, 0.08, 0.05))
    ]
    slope = simulated(
        "a loss that grows with a number, n = 400",
        0.2,
        partial(sloping, 400),
        gain_on_the_slope,
        200,
        quick,
        reference=True,
    )
    by, strata = (Method(option, partial(ours, option)) for option in ("by", "strata"))
    return measure("compare", [by], [*equal, slope], judge) + measure(
        "compare", [strata], equal, judge
    )
