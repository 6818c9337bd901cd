"""A race's progress as statements in the user's units."""

import numpy as np

from rademacher.core.budget import Budget
from rademacher.inference.design import design_of
from rademacher.tasks.racing.progress import Progress
from rademacher.tasks.racing.referees import INEQUALITY, NEW, OLD, Duel, round_end
from rademacher.tasks.racing.result import (
    Course,
    Leader,
    RaceResult,
    Runner,
    RunningGain,
    Status,
    Stop,
)

_BENCHMARK = "The statements are about these very examples, and say nothing about new ones."
_FIXED = (
    "Candidates were fixed before the race, and their scores do not drift. A failed call is scored "
    "by a rule fixed beforehand, and never skipped."
)


def standings(
    progress: Progress, stopped: Stop, evaluations: int, budget: int | None
) -> RaceResult:
    """Return a race's result so far. `evaluations` counts every score that was paid for."""
    rules, track, referee = progress.terms.rules, progress.track, progress.referee
    names, units, leader, chance = rules.names, rules.units, referee.leader, Budget(rules.delta)
    each = chance.each(len(names), "candidates")
    spend = each.spend("any candidate is ever worse than its bound", INEQUALITY)
    bound = units.bad_end(1 - track.floor(leader, spend.total_nats))
    estimates = [
        units.worst + units.sign * units.span * total / rows if rows else None
        for total, rows in zip(track.totals.tolist(), track.rows.tolist(), strict=True)
    ]
    gain, verdict, statuses = None, None, list[Status]()
    if isinstance(referee, Duel):
        low, high = (units.span * limit for limit in referee.gain_limits())
        old, new = estimates[OLD], estimates[NEW]
        observed = None if old is None or new is None else units.sign * (new - old) + 0.0
        gain = RunningGain(observed, low, high)
        regret = max(high if leader == OLD else -low, 0.0)
        verdict = None if stopped == "waiting" else referee.verdict
        statuses += ["dropped" if low > 0 else "in", "dropped" if high < 0 else "in"]
    else:
        regret = units.span * referee.regret()
        if referee.finished:  # Scaling back can round to just above epsilon.
            regret = min(regret, rules.epsilon or 0.0)
        is_out = [referee.dropped, referee.paused]
        statuses += np.select(is_out, ["dropped", "paused"], default="in").tolist()
    statuses[leader] = "leader"

    means, used = track.totals / np.maximum(track.rows, 1), progress.used.tolist()
    ranking = sorted(range(len(names)), key=lambda k: (k != leader, -track.rows[k], -means[k]))
    design = design_of(progress.terms.grouped_by)
    return RaceResult(
        best=Leader(names[leader], estimates[leader], bound),
        regret=regret,
        contenders=tuple(names[k] for k in ranking if statuses[k] != "dropped"),
        candidates=tuple(Runner(names[k], estimates[k], used[k], statuses[k]) for k in ranking),
        finished=referee.finished,
        stopped=stopped,
        evaluations=evaluations,
        saved=1 - evaluations / rules.cells,
        epsilon=rules.epsilon,
        margin=rules.margin,
        verdict=verdict,
        gain=gain,
        scope=rules.scope,
        budget=budget,
        better=rules.better,
        bounds=rules.bounds,
        grouped_by=progress.terms.grouped_by,
        n=track.n,
        delta=rules.delta,
        method="betting",
        guarantee="proved",
        seed=progress.terms.seed,
        assumptions=(_BENCHMARK if rules.scope == "benchmark" else design.assumption, _FIXED),
        ledger=(*referee.ledgers, chance.ledger("bound on the best", spend)),
        _course=_course(progress),
    )


def _course(progress: Progress) -> Course:
    track, rules, units = progress.track, progress.terms.rules, progress.terms.rules.units
    reached, stops = int(track.rows.max()), [0]
    while stops[-1] < reached:
        stops.append(round_end(stops[-1], track.n))
    ends = np.array(stops[1:], dtype=np.int64)
    means = units.worst + units.sign * units.span * track.sums[:, ends] / ends
    means[ends > track.rows[:, None]] = np.nan
    pair = None if rules.margin is None else track.scores[:, :reached].copy()
    return Course(rules, track.bets, ends, means, pair)
