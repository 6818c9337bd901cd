"""A race that is fed from a table, whose empty cells are not scored yet."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, Question, counted, listing, quote
from rademacher.core.options import DEFAULT_DELTA, Scope
from rademacher.core.scores import Scores
from rademacher.io.logs.search import find_logs
from rademacher.io.open import paths_in
from rademacher.io.two_runs import read_tries
from rademacher.tables.arrange import Cells
from rademacher.tables.column import encode
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked
from rademacher.tables.repeats import INSIST
from rademacher.tasks.racing.replay import replay, sides
from rademacher.tasks.racing.result import RaceResult
from rademacher.tasks.racing.session import Race
from rademacher.tasks.racing.state import Saved, StateFile
from rademacher.tasks.racing.terms import Order, Rules, Terms, seed_of_order
from rademacher.tasks.racing.todo import check_todo, write_todo

FilePath = str | os.PathLike[str]

# Spreadsheets keep 15 digits, and pandas reads the last one loosely. Neither changes a score.
_RESAVING_ERROR = 1e-13


def race_table(
    data: Any, *, state: FilePath | None = None, next: FilePath | None = None, **options: Any
) -> RaceResult:
    """Take one step of the race in `state`, or without one replay a full table."""
    if state is None:
        checks.unused("without state, the file that keeps the race between batches", next=next)
        return replay(data, **options)
    if not isinstance(next, str | os.PathLike | None):
        raise InputError(f"next must be the path of a file, not {quote(next)}.")
    return _step(data, state, None if next is None else Path(os.path.expanduser(next)), **options)


def _step(
    data: Any,
    state: FilePath,
    todo: Path | None,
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
    """Check everything before writing anything. Then write the state, and the list of pairs."""
    asked, seed, file = sides(margin, old, new), seed_of_order(rng, scope), StateFile(state)
    saved = file.load()
    if saved is not None and asked is not None and not any(asked.names):
        asked = Asked.of(*saved.terms.rules.names[:2])
    reading = ReadOptions(**options)
    if saved is not None:  # The columns' roles were settled when the race began.
        reading = replace(reading, rows=reading.rows or "examples")
    cells, names, ids, inputs = _read(data, reading, asked)
    try:
        pair = None if asked is None else names
        table = finish(cells, pair, is_sample=scope != "benchmark", is_partial=True).scores
    except Question as question:
        if saved is None:
            raise
        advice = "A race keeps its groups: for others, use --group and another state file."
        raise Question(f"{question.question} {advice}", INSIST) from None
    rows = np.arange(len(ids))
    if saved is not None:
        _require_same("candidate", names, saved.terms.rules.names, cells.source, file.name)
        if asked is None:  # Sorting a long table reorders its candidates.
            names = saved.terms.rules.names
        rows = _stored_order(ids, saved.terms, cells.source, file.name)
        ids = [ids[row] for row in rows]
    rules = Rules.checked(
        names,
        len(ids),
        epsilon=epsilon,
        margin=margin,
        scope=scope,
        delta=delta,
        bounds=table.bounds,
        better=table.better,
    )
    scores = cells.planes["scores"][rows].T[list(map(table.names.index, names))].astype(np.float64)
    groups = None
    if table.grouped_by:
        groups = encode(map(str, cells.examples["group"].codes[rows])).codes
    if todo is not None:
        check_todo(todo, state=Path(os.path.expanduser(state)), inputs=inputs, names=names, ids=ids)

    race, notes = None, table.notes
    if saved is not None:
        saved.terms.require_same(rules, groups, None if rng is None else seed, file.name)
        notes += _reconcile(scores, saved, ids, cells.source, file.name)
        scores = np.where(np.isnan(saved.scores), scores, saved.scores)
        race = Race._open(state, budget)
    if race is None:
        order = Order.shuffled(rows if groups is None else groups, seed)
        terms = Terms(
            rules=rules, order=order, seed=seed, grouped_by=table.grouped_by, table={"ids": ids}
        )
        race = Race._start(terms, budget, state)
    race._tell_many(scores)

    pairs = [(name, ids[row]) for name, wanted in race.ask() for row in wanted]
    if todo is not None:
        notes += write_todo(todo, pairs)
    if pairs:
        if saved is not None and np.array_equal(scores, saved.scores, equal_nan=True):
            notes += (f"{cells.source} has no new score. A cell that says NaN or NA is empty.",)
        notes += (_what_next(len(pairs), cells.source, todo),)
    result = race.result()
    return replace(result, notes=result.notes + notes, score=table.provenance.score)


def _read(
    data: Any, options: ReadOptions, asked: Asked | None
) -> tuple[Cells, Sequence[str], list[str], list[Path]]:
    """Return the cells, the candidates that race, the ids and the files that they came from."""
    reason = "with state, where an empty cell is not scored yet. Write a failed call's score in it"
    checks.unused(reason, missing=options.missing)
    reason = "with state, where each cell is one evaluation. Leave out state to replay a full table"
    checks.unused(reason, reduce=options.reduce)
    paths = [] if isinstance(data, Scores) else paths_in(data, options)
    if isinstance(data, Scores) or (paths and find_logs(paths) is not None):
        raise InputError(
            "With state, give a table that lists every id, with an empty cell for each score to "
            "come. Logs and Scores list only what is scored: leave out state to replay them."
        )
    # Asking for gaps to be filled keeps an empty column as a candidate. The cells keep their gaps.
    cells, names = read_tries(paths or data, replace(options, missing="worst"), asked)
    are_named = all(
        len(each.roles.key) == 1 and not each.roles.counts_rows for each in cells.inputs
    )
    if not are_named or len(cells.examples["id"].levels) < len(cells.planes["scores"]):
        raise InputError(
            f"{cells.source} needs a column in which each example has an id of its own, as scores "
            "are asked for and matched by id. Name it with id, or add one. Repeats of an example "
            "each need an id, and a column for group."
        )
    codes, levels = cells.examples["id"]
    return cells, names, levels.gather(codes).to_list(), [Path(p).expanduser() for p in paths]


def _stored_order(ids: Sequence[str], terms: Terms, source: str, state: str) -> IntArray:
    """Return the table's row for each of the race's rows."""
    stored = terms.table.get("ids")
    if not isinstance(stored, list):
        raise InputError(
            f"The race in {state} began in Python, with row numbers and no ids, so a table cannot "
            "be matched to it. Resume it with rd.Race, or name another state file."
        )
    _require_same("id", ids, stored, source, state)
    places = {id: row for row, id in enumerate(ids)}
    return np.array([places[id] for id in stored])


def _require_same(
    noun: str, given: Sequence[str], stored: Sequence[str], source: str, state: str
) -> None:
    changes = []
    for verb, these, others in ("lacks", stored, set(given)), ("adds", given, set(stored)):
        if odd := [each for each in these if each not in others]:
            changes.append(f"{verb} {counted(len(odd), noun)} ({listing(list(map(quote, odd)))})")
    if changes:
        raise InputError(
            f"Against the race in {state}, {source} {' and '.join(changes)}. A race keeps the "
            f"{noun}s that it began with. Put them back, or start a new race in another file."
        )


def _reconcile(
    scores: FloatArray, saved: Saved, ids: Sequence[str], source: str, state: str
) -> tuple[str, ...]:
    """Refuse a score that has changed, and point out those that the table has lost.

    A gate may lose none: an emptied table is how a changed candidate looks.
    """
    rules = saved.terms.rules
    tolerance = _RESAVING_ERROR * max(map(abs, rules.bounds))
    if len(changed := np.argwhere(np.abs(scores - saved.scores) > tolerance)):
        k, row = changed[0]
        raise InputError(
            f"In {source}, the score of {quote(rules.names[k])} for the id {quote(ids[row])} is "
            f"{scores[k, row]}, and {state} has {saved.scores[k, row]} "
            f"({counted(len(changed), 'changed score')} in all). A score cannot change once the "
            "race has it. Put it back, or start a new race in another file."
        )
    lost = int((np.isnan(scores) & ~np.isnan(saved.scores)).sum())
    if lost and rules.margin is not None:
        raise InputError(
            f"{source} lacks {counted(lost, 'score')} that {state} holds, so they may be another "
            "candidate's. A gate needs all of its scores in the table. Put them back, or start a "
            "new race in another file."
        )
    if lost:
        return (f"The race keeps {counted(lost, 'score')} from {state} that {source} now lacks.",)
    return ()


def _what_next(count: int, source: str, todo: Path | None) -> str:
    if todo is None:
        return f"The race wants {counted(count, 'more score')}. Set next to a file to list them."
    return f"Score the {counted(count, 'pair')} in {todo}, fill them into {source}, and run again."
