"""`race` on equal and nearly equal coins. The last candidate is a truly best one.

A benchmark's columns have exactly their true means, in independent random orders.
"""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

import rademacher as rd
from auditing.trials import Method, measure, simulated

DELTA, N, GAP = 0.05, 1000, 0.03
EPSILON = GAP - 1e-4


class Finish(NamedTuple):
    """Who is still in, and for a race its leader, regret and floor."""

    kept: list
    leader: int | None = None
    regret: float | None = None
    floor: float | None = None


def coins(means, scope, n, rng):
    if scope == "population":
        return (rng.random((n, len(means))) < means) * 1.0
    return rng.permuted((np.arange(n)[:, None] < np.round(means * n)) * 1.0, axis=0)


def round_ends(n):
    """Return when the controls look: every 10 rows at first, and then at every tenth more."""
    ends = [min(n, 10)]
    while ends[-1] < n:
        ends.append(min(n, ends[-1] + max(10, ends[-1] // 10)))
    return np.array(ends)


def ours(scope, epsilon, table, delta, seed):
    result = rd.race(table, epsilon=epsilon, scope=scope, delta=delta, rng=seed)
    kept = [int(name) for name in result.contenders]
    return Finish(kept, int(result.best.name), result.regret, result.best.bound)


def is_ever_beaten(own, others, delta):
    """The exact sign test with a union over rivals holds at one n. This looks after each round."""
    ends = round_ends(len(own)) - 1
    wins, losses = (np.cumsum(each, axis=0)[ends] for each in (others > own, others < own))
    return (stats.binom.sf(wins - 1, wins + losses, 0.5) <= delta / others.shape[1]).any()


def peeking(table, delta, seed):
    is_dropped = is_ever_beaten(table[:, -1:], table[:, :-1], delta)
    return Finish([] if is_dropped else [table.shape[1] - 1])


def wilcoxon(table, delta, seed):
    """Optuna's pruner with its threshold at delta, asked after each round. It promises no rate."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kept = []
    with warnings.catch_warnings(action="ignore"):
        pruner = optuna.pruners.WilcoxonPruner(p_threshold=delta)
        study = optuna.create_study(direction="maximize", pruner=pruner)
        for k, column in enumerate(table.T):
            # Reporting row by row copies the trial each time, so the pruner is handed whole runs.
            def trial(stop, column=column):
                steps = dict(enumerate(column[:stop].tolist()))
                return optuna.trial.create_trial(value=column.mean(), intermediate_values=steps)

            if not any(pruner.prune(study, trial(stop)) for stop in round_ends(len(column))):
                study.add_trial(trial(len(column)))
                kept.append(k)
    return Finish(kept)


def judge(finish, means):
    is_dropped = len(means) - 1 not in finish.kept
    verdicts = {"the best is kept": (is_dropped, np.nan)}
    if finish.leader is not None:
        mean = means[finish.leader]
        excess = finish.regret - (means[-1] - mean)
        verdicts["kept, and regret"] = is_dropped or excess < -1e-9, excess
        verdicts["floor"] = finish.floor > mean, mean - finish.floor
    return verdicts


def our_gate(scope, table, delta, seed):
    return rd.race(table, old="0", new="1", margin=0, scope=scope, delta=delta, rng=seed).verdict


def peeking_gate(table, delta, seed):
    return "regression" if is_ever_beaten(table[:, 1:], table[:, :1], delta) else "inconclusive"


def judge_gate(verdict, means):
    return {"gate": (verdict == ("regression" if means[1] >= means[0] else "pass"), np.nan)}


def cells(quick):
    found, n, most = ([], N // 5, 4) if quick else ([], N, None)
    for scope in ("population", "benchmark"):

        def case(name, count, gap, trials, scope=scope, delta=DELTA, fewest=1):
            means = np.array([0.5] * (count - 1) + [0.5 + gap])
            draw = partial(coins, means, scope, n)
            return simulated(f"{name}, n = {n}", delta, draw, means, trials, quick, fewest=fewest)

        command = f"race, {scope}"
        equal = [
            case("2 equal coins", 2, 0, 200, delta=0.3, fewest=400),
            case("2 equal coins", 2, 0, 120),
            case("20 equal coins", 20, 0, 40),
        ]
        near = [
            case(f"{count} coins, one better by just over epsilon", count, GAP, trials)
            for count, trials in ((2, 70), (20, 40))
        ]
        for epsilon, cases in ((0, equal), (EPSILON, near)):
            race = Method("betting", partial(ours, scope, epsilon), most=most)
            found += measure(command, [race, Method("peeking", peeking, "control")], cases, judge)
        if not quick and scope == "population":
            peer = Method("Optuna WilcoxonPruner", wilcoxon, "peer", most=25)
            found += measure(command, [peer], equal[1:2], judge)
        gates = [
            Method("betting", partial(our_gate, scope), most=most),
            Method("peeking", peeking_gate, "control"),
        ]
        boundary = [*equal[:2], case("the new coin is worse on 1 row in 1,000", 2, -0.001, 70)]
        found += measure(command, gates, boundary[:1] if quick else boundary, judge_gate)
    return found
