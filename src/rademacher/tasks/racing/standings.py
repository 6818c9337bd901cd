"""A race's progress as statements in the user's units."""

from typing import Any

import numpy as np

from rademacher.core.budget import Budget
from rademacher.inference.design import design_of
from rademacher.tasks.racing.progress import Course, Progress
from rademacher.tasks.racing.referees import INEQUALITY, NEW, OLD, Contest, Duel
from rademacher.tasks.racing.result import Leader, RaceResult, Runner, RunningGain, Status, Stop

_BENCHMARK = "The statements are about these very examples, and say nothing about new ones."
_FIXED = (
    "Candidates were fixed before the race, and their scores do not drift. A failed call is scored "
    "by a rule fixed beforehand, and never skipped."
)


def standings(
    progress: Progress,
    *,
    stopped: Stop,
    evaluations: int,
    budget: int | None,
    seed: int,
    grouped_by: str | None = None,
    notes: tuple[str, ...] = (),
) -> RaceResult:
    """Return a race's result so far. `evaluations` counts every score that was paid for."""
    rules, track, referee = progress.rules, progress.track, progress.referee
    chance, leader = Budget(rules.delta), referee.leader
    each = chance.each(len(rules.names), "candidates")
    spend = each.spend("any candidate is ever worse than its bound", INEQUALITY)
    bound = rules.units.bad_end(1 - track.floor(leader, spend.total_nats))
    estimates = _estimates(progress)
    if isinstance(referee, Duel):
        statuses, statements = _of_duel(progress, referee, estimates)
        if stopped == "waiting":
            statements["verdict"] = None
    else:
        statuses, statements = _of_contest(progress, referee)
    statements["ledger"] = (*statements["ledger"], chance.ledger("bound on the best", spend))
    means = track.totals / np.maximum(track.rows, 1)
    ranking = sorted(range(len(means)), key=lambda k: (k != leader, -track.rows[k], -means[k]))
    design = design_of(grouped_by)
    return RaceResult(
        best=Leader(rules.names[leader], estimates[leader], bound),
        contenders=tuple(rules.names[k] for k in ranking if statuses[k] != "dropped"),
        candidates=tuple(
            Runner(rules.names[k], estimates[k], int(progress.used[k]), statuses[k])
            for k in ranking
        ),
        finished=referee.finished,
        stopped=stopped,
        evaluations=evaluations,
        saved=1 - evaluations / (rules.n * len(rules.names)),
        epsilon=rules.epsilon,
        margin=rules.margin,
        scope=rules.scope,
        budget=budget,
        better=rules.better,
        bounds=rules.bounds,
        grouped_by=grouped_by,
        n=track.n,
        delta=rules.delta,
        method="betting",
        guarantee="proved",
        seed=seed,
        assumptions=(_BENCHMARK if rules.scope == "benchmark" else design.assumption, _FIXED),
        notes=notes,
        _course=Course.of(progress),
        **statements,
    )


def _estimates(progress: Progress) -> list[float | None]:
    units, track = progress.rules.units, progress.track
    return [
        units.worst + units.sign * units.span * total / rows if rows else None
        for total, rows in zip(track.totals.tolist(), track.rows.tolist(), strict=True)
    ]


def _of_contest(progress: Progress, contest: Contest) -> tuple[list[Status], dict[str, Any]]:
    rules = progress.rules
    statuses: list[Status] = [
        "dropped" if is_dropped else "paused" if is_paused else "in"
        for is_dropped, is_paused in zip(contest.dropped, contest.paused, strict=True)
    ]
    statuses[contest.leader] = "leader"
    regret = rules.units.span * contest.regret()
    if contest.finished:  # Scaling back can round to just above epsilon.
        regret = min(regret, rules.epsilon or 0.0)
    ledger = Budget(rules.delta).ledger("regret and contenders", contest.spend)
    return statuses, {"regret": regret, "verdict": None, "gain": None, "ledger": (ledger,)}


def _of_duel(
    progress: Progress, duel: Duel, estimates: list[float | None]
) -> tuple[list[Status], dict[str, Any]]:
    units, chance = progress.rules.units, Budget(progress.rules.delta)
    low, high = (units.span * limit for limit in duel.gain_limits())
    old, new = estimates[OLD], estimates[NEW]
    estimate = None if old is None or new is None else units.sign * (new - old) + 0.0
    statuses: list[Status] = ["dropped" if low > 0 else "in", "dropped" if high < 0 else "in"]
    statuses[duel.leader] = "leader"
    names = ("lower limit on the gain", "upper limit on the gain")
    return statuses, {
        "regret": max(high if duel.leader == OLD else -low, 0.0),
        "verdict": duel.verdict,
        "gain": RunningGain(estimate, low, high),
        "ledger": tuple(map(chance.ledger, names, duel.spends)),
    }
