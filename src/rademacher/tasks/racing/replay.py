"""What racing would have saved on a table that is already full."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import InputError, counted
from rademacher.core.options import DEFAULT_DELTA, Scope
from rademacher.core.scores import Scores
from rademacher.io.scores import read_scores
from rademacher.io.two_runs import read_pair, read_tries
from rademacher.tables.column import encode
from rademacher.tables.finish import complete, finish
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked
from rademacher.tasks.racing.progress import Progress
from rademacher.tasks.racing.result import RaceResult, Stop
from rademacher.tasks.racing.standings import standings
from rademacher.tasks.racing.terms import Order, Rules, seed_of_order


@dataclass(frozen=True, eq=False)
class _Entrants:
    """The columns of `scores` that race."""

    scores: Scores
    columns: list[int]
    rows: Array | None = None
    """The scores before their groups were averaged, if they were."""
    groups: IntArray | None = None


def replay(
    data: Any,
    *,
    epsilon: float | None = None,
    margin: float | None = None,
    scope: Scope = "population",
    budget: int | None = None,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
    old: str | None = None,
    new: str | None = None,
    **options: Any,
) -> RaceResult:
    """Race the columns of a table, reading only the cells that a live race would have paid for."""
    seed = seed_of_order(rng, scope)
    budget = None if budget is None else checks.count(budget, "budget")
    reading = ReadOptions(**options)
    # On a benchmark, the guarantee rests on the order alone.
    entrants = _read(data, reading, sides(margin, old, new), is_sample=scope != "benchmark")
    table = entrants.scores
    table.measure.require_plain_mean("A race")
    names = [table.names[k] for k in entrants.columns]
    rules = Rules.checked(
        names,
        table.n if entrants.rows is None else len(entrants.rows),
        epsilon=epsilon,
        margin=margin,
        scope=scope,
        delta=delta,
        bounds=table.bounds,
        better=table.better,
    )
    if margin is not None and table.filled:
        raise InputError(
            f"A gate cannot race with {counted(table.filled, 'gap')} filled: the worst score for "
            "one run would flatter the other. Use compare, whose verdict stands whatever a gap "
            "hides, or set missing to 'drop'."
        )
    groups = np.arange(rules.n) if entrants.groups is None else entrants.groups
    progress = Progress(rules, Order.shuffled(groups, seed))
    progress.require_first_round(budget)
    values = table.values if entrants.rows is None else entrants.rows
    progress.advance(np.ascontiguousarray(values.T[entrants.columns], dtype=np.float64), budget)
    stopped: Stop = "finished" if progress.referee.finished else "rows"
    result = standings(
        progress,
        stopped="budget" if progress.wanted else stopped,
        evaluations=int(progress.used.sum()),
        budget=budget,
        seed=seed,
        grouped_by=table.grouped_by,
        notes=table.notes + _notes(entrants),
    )
    return replace(result, score=table.provenance.score)


def sides(margin: float | None, old: object, new: object) -> Asked | None:
    """Return the names that were given to a gate's two runs, or None if this is no gate."""
    if margin is None:
        checks.unused("without margin, which makes the race a gate", old=old, new=new)
        return None
    return Asked.of(old, new)


def _read(data: Any, options: ReadOptions, asked: Asked | None, *, is_sample: bool) -> _Entrants:
    if options.group is None or isinstance(data, Scores):
        if asked is None:
            table = read_scores(data, options, is_gate=False, is_sample=is_sample)
            entrants = _Entrants(table, list(range(len(table.names))))
        else:
            pair = read_pair(data, None, options, asked=asked, is_gate=True, is_sample=is_sample)
            entrants = _Entrants(pair.scores, [pair.old, pair.new])
        # A log may declare groups, and a race counts the evaluations inside them.
        if entrants.scores.grouped_by is None or isinstance(data, Scores):
            return entrants
    cells, names = read_tries(data, options, asked)
    examples = complete(cells)
    table = finish(examples, None if asked is None else names, is_sample=is_sample).scores
    groups = encode(map(str, examples.examples["group"].codes)).codes
    return _Entrants(table, list(map(table.names.index, names)), examples.planes["scores"], groups)


def _notes(entrants: _Entrants) -> tuple[str, ...]:
    table, notes = entrants.scores, []
    if table.filled:
        notes.append(f"The worst score was given to {counted(table.filled, 'gap')}.")
    if table.dropped:
        notes.append(
            f"Left out for a gap: {counted(table.dropped, 'example')}. The result is about the "
            "examples that every candidate completes."
        )
    if table.grouped_by and entrants.rows is None:
        notes.append(
            "These scores were already averaged, so a whole group counts as one evaluation. To "
            "count rows, give the race the table and its group."
        )
    return tuple(notes)
