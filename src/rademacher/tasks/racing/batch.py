"""A race that is fed from a table, whose empty cells are not scored yet."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, Question, counted, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.core.scores import Scores
from rademacher.io.logs.search import find_logs
from rademacher.io.open import paths_in
from rademacher.io.two_runs import read_tries
from rademacher.tables.arrange import Arranged
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import Asked
from rademacher.tables.repeats import INSIST
from rademacher.tasks.racing.replay import Goal, renumbered
from rademacher.tasks.racing.result import RaceResult
from rademacher.tasks.racing.session import Race
from rademacher.tasks.racing.state import Saved, StateFile
from rademacher.tasks.racing.terms import Rules, Terms
from rademacher.tasks.racing.todo import check_todo, write_todo

# Spreadsheets keep 15 digits, and pandas reads the last one loosely. Neither changes a score.
_RESAVING_ERROR = 1e-13


def step(
    data: Any,
    reading: ReadOptions,
    asked: Asked | None,
    goal: Goal,
    budget: int | None,
    rng: Rng,
    file: StateFile,
    todo: Path | None,
) -> RaceResult:
    """Give the race in `file` a table's new scores, and list in `todo` those that it wants next.

    An empty cell is not scored yet. Everything is checked before anything is written.
    """
    saved = file.saved
    if saved is not None:
        # The columns' roles were settled when the race began.
        reading = replace(reading, rows=reading.rows or "examples")
        if asked is not None and not any(asked.names):
            asked = Asked.of(*saved.terms.rules.names[:2])
    cells, names, ids, inputs = _read(data, reading, asked)
    try:
        pair = None if asked is None else names
        table = finish(cells, pair, is_sample=goal["scope"] != "benchmark", is_partial=True).scores
    except Question as question:
        if saved is None:
            raise
        advice = (
            f"A race keeps its groups: for others, use {option('group')} and another state file."
        )
        raise Question(f"{question.question} {advice}", INSIST) from None
    rows, source = np.arange(len(ids)), cells.source
    if saved is not None:
        _require_same("candidate", names, saved.terms.rules.names, source, file.name)
        if asked is None:  # Sorting a long table reorders its candidates.
            names = saved.terms.rules.names
        rows = _stored_order(ids, saved.terms, source, file.name)
        ids = [ids[row] for row in rows]
    rules = Rules(tuple(names), len(ids), table.bounds, table.better, **goal)
    scores = cells.arrays["scores"][rows].T[list(map(table.names.index, names))].astype(np.float64)
    groups = renumbered(cells.examples["group"].codes[rows]) if table.grouped_by else None
    if todo is not None:
        check_todo(todo, state=file.path, inputs=inputs, names=names, ids=ids)

    notes, has_new_scores = table.notes, True
    if saved is None:
        terms = replace(Terms.drawn(rules, groups, rng, table.grouped_by), table={"ids": ids})
    else:
        terms, budget = saved.terms, saved.budget if budget is None else budget
        terms.require_same(rules, groups, rng, file.name)
        notes += _reconcile(scores, saved, ids, source, file.name)
        scores = np.where(np.isnan(saved.scores), scores, saved.scores)
        has_new_scores = not np.array_equal(scores, saved.scores, equal_nan=True)
    race = Race._of(terms, budget, file)
    filled = (np.flatnonzero(~np.isnan(own)) for own in scores)
    race._record({k: (known, scores[k, known]) for k, known in enumerate(filled)})

    pairs = [(name, ids[row]) for name, own in race.ask() for row in own]
    if todo is not None:
        notes += write_todo(todo, pairs)
    if pairs and not has_new_scores:
        notes += (f"{source} has no new score. A cell that says NaN or NA is empty.",)
    if pairs and todo is not None:
        wanted = counted(len(pairs), "pair")
        notes += (f"Score the {wanted} in {todo}, fill them into {source}, and run again.",)
    elif pairs:
        wanted = counted(len(pairs), "more score")
        notes += (f"The race wants {wanted}. To list them, give {option('next', 'todo.csv')}.",)
    return replace(race.result(), notes=notes, score=table.provenance.score)


def _read(
    data: Any, options: ReadOptions, asked: Asked | None
) -> tuple[Arranged, Sequence[str], list[str], list[Path]]:
    """Return the cells, the candidates that race, the ids and the files that they came from."""
    state = as_given("state")
    reason = "an empty cell is not scored yet. Write a failed call's score in it"
    checks.unused(f"with {state}, where {reason}", missing=options.missing)
    reason = f"each cell is one evaluation. Leave out {state} to replay a full table"
    checks.unused(f"with {state}, where {reason}", reduce=options.reduce)
    paths = [] if isinstance(data, Scores) else paths_in(data, options)
    if isinstance(data, Scores) or (paths and find_logs(paths) is not None):
        raise InputError(
            f"With {state}, give a table that lists every id, with an empty cell for each score to "
            f"come. Logs and Scores list only what is scored: leave out {state} to replay them."
        )
    # Asking for gaps to be filled keeps an empty column as a candidate. The cells keep their gaps.
    cells, names = read_tries(paths or data, replace(options, missing="worst"), asked)
    are_named = all(
        len(each.roles.key) == 1 and not each.roles.counts_rows for each in cells.inputs
    )
    if not are_named or len(cells.examples["id"].levels) < len(cells.arrays["scores"]):
        raise InputError(
            f"{cells.source} needs a column in which each example has an id of its own, as scores "
            f"are asked for and matched by id. Name it with {option('id')}, or add one. Repeats of "
            f"an example each need an id, and a column for {option('group')}."
        )
    ids = cells.examples["id"].labels().to_list()
    return cells, names, ids, [Path(p).expanduser() for p in paths]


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
