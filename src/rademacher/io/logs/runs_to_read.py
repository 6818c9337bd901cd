"""Which candidates and attempts of some logs are read, by `exclude`, `where`, `old` and `new`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rademacher.core.errors import InputError, counted, nearest, quote
from rademacher.core.flags import as_given
from rademacher.io.logs.candidates import candidates_of, notes_on_names
from rademacher.io.logs.grading import under_one_metric, without_reducers
from rademacher.io.logs.runs import Attempt, Candidates, Run, runs_of
from rademacher.io.logs.search import Logs
from rademacher.tables import where
from rademacher.tables.batch import Batch, check_size
from rademacher.tables.column import Column, Origin
from rademacher.tables.frames import cell_array
from rademacher.tables.options import ReadOptions
from rademacher.tables.pairs import SIDES, Asked, Names, choose_one, choose_two
from rademacher.tables.table import Table

OWN_COLUMNS = ("id", "candidate", "task", "score", "latency")


@dataclass(frozen=True)
class NamedRuns:
    """The runs of each candidate that is to be read, and what was said in finding them."""

    source: str
    candidates: Candidates
    notes: tuple[str, ...]
    unread: tuple[str, ...]


def all_candidates(logs: Logs, options: ReadOptions) -> NamedRuns:
    """Return every candidate that is not excluded, with the attempts that meet `where`."""
    candidates = _without(logs.runs, options.excluded)
    candidates, kept = _meeting(candidates, options.where or (), logs.source)
    notes = (*logs.notes, *notes_on_names(candidates), *kept)
    return NamedRuns(logs.source, candidates, notes, logs.unread)


def old_and_new(
    sides: Sequence[Logs], options: ReadOptions, asked: Asked, paths: Names | None
) -> NamedRuns:
    """Return two candidates, the old one first: of one set of logs, or one of each of two."""
    source = " and ".join(each.source for each in sides)
    on_names = [each for each in options.where or () if _candidate_in(each) is not None]
    on_examples = [each for each in options.where or () if each not in on_names]
    known = [set(candidates_of(each.runs)) for each in sides]
    rivals = []
    for logs, own in zip(sides, known, strict=True):
        # What leaves out a candidate of one side need not be known to the other.
        foreign = set.union(*known) - own
        candidates = _without(logs.runs, [n for n in options.excluded if n not in foreign])
        conditions = [each for each in on_names if _candidate_in(each) not in foreign]
        rivals.append(_meeting(candidates, conditions, logs.source)[0])
    if len(sides) == 1:
        two = {name: rivals[0][name] for name in choose_two(source, list(rivals[0]), asked)}
    else:
        two = _one_of_each(sides, rivals, asked, paths)

    kept, counts = _meeting(two, on_examples, source)
    for name in two.keys() - kept.keys():
        wanted = " and ".join(map(quote, on_examples))
        raise InputError(f"No example of {quote(name)} has {wanted}. Keep some of both runs.")
    notes = (*(note for each in sides for note in each.notes), *notes_on_names(kept), *counts)
    unread = tuple(reason for each in sides for reason in each.unread)
    kept = without_reducers(kept, options)
    return NamedRuns(source, kept if options.metric else under_one_metric(kept), notes, unread)


def _one_of_each(
    sides: Sequence[Logs], rivals: Sequence[Candidates], asked: Asked, paths: Names | None
) -> Candidates:
    # A run may also be asked for by the name that it has when both sides are read together.
    together = candidates_of([run for each in sides for run in each.runs])
    wanted = [
        next((name for name, runs in own.items() if runs == together.get(given or "")), given)
        for own, given in zip(rivals, asked.names, strict=True)
    ]
    names = [
        choose_one(sides[k].source, list(rivals[k]), side, wanted[k], paths and paths[k])
        for k, side in enumerate(SIDES)
    ]
    old, new = (own[name] for own, name in zip(rivals, names, strict=True))
    seen = {(os.path.realpath(run.source), run.names) for run in old}
    for run in new:
        if (os.path.realpath(run.source), run.names) in seen:
            raise InputError(
                f"{run.source} is part of both the old run and the new. Give each its own folder."
            )
    if names[0] != names[1] and (paths is None or any(len(own) > 1 for own in rivals)):
        paths = names[0], names[1]
    return dict(zip(paths or _told_apart(old, new), (old, new), strict=True))


def _told_apart(old: list[Run], new: list[Run]) -> Names:
    """Name two runs of one model by the settings in which they differ."""
    together = candidates_of(old + new)
    one, other = (
        min(name for name, own in together.items() if any(run is runs[0] for run in own))
        for runs in (old, new)
    )
    return (one, other) if len(together) == 2 and one != other else SIDES


def _without(runs: Sequence[Run], names: Sequence[str]) -> Candidates:
    candidates = candidates_of(runs)
    for name in names:
        if name not in candidates:
            raise InputError(
                f"These logs have no candidate {quote(name)} to exclude. "
                f"The nearest names are {nearest(name, candidates)}."
            )
    if not (left := {name: own for name, own in candidates.items() if name not in names}):
        raise InputError("Every candidate in these logs is excluded. Keep at least one.")
    # A trial run may have been all that kept one model's other runs apart.
    joined = candidates_of(runs_of(left)) if names else left
    return joined if len(joined) < len(left) else left


def _candidate_in(condition: str) -> str | None:
    """Return the name in a condition such as candidate=NAME, or None if it is on another column."""
    column, value, _ = where.parse(condition)
    return value if column.casefold() == "candidate" else None


def _meeting(
    candidates: Candidates, written: Sequence[str], source: str
) -> tuple[Candidates, list[str]]:
    """Return the attempts that meet every condition, and notes that count them."""
    if not written:
        return candidates, []
    rows = [(name, r, a) for name, own in candidates.items() for r in own for a in r.attempts]
    several_tasks = len({run.task for _, run, _ in rows}) > 1
    columns: dict[str, list[object]] = {
        "id": [f"{run.task}/{a.id}" if several_tasks else a.id for _, run, a in rows],
        "candidate": [name for name, _, _ in rows],
        "task": [run.task for _, run, _ in rows],
    }
    attempts = [attempt for *_, attempt in rows]
    outcome = (
        "Examples cannot be chosen by their outcome. Use task, candidate or metadata in "
        f"{as_given('where')}."
    )
    batch = batch_of(columns, attempts, source, dict.fromkeys(["score", "latency"], outcome))
    met = where.kept_rows(list(map(Table.of(batch).condition, written)), batch)
    wanted = " and ".join(map(quote, written))
    if not met.any():
        raise InputError(f"No row of {source} has {wanted}.")
    notes = [f"Kept {counted(int(met.sum()), 'logged row')} of {len(met):,}, with {wanted}."]
    lost = (attempts[row] for row in np.flatnonzero(~met))
    if blank := sum(not a.metadata and all(s is None for s in a.scores.values()) for a in lost):
        notes.append(f"Among those left out, {blank:,} had neither a score nor metadata.")
    verdicts = iter(met.tolist())
    kept: Candidates = {}
    for name, runs in candidates.items():
        for run in runs:
            own = [attempt for attempt in run.attempts if next(verdicts)]
            if len(own) == len(run.attempts):
                kept.setdefault(name, []).append(run)
            elif own:
                part = replace(run, attempts=own, headlines={}, groups=())
                kept.setdefault(name, []).append(part)
    return kept, notes


def batch_of(
    own: dict[str, list[object]], attempts: Sequence[Attempt], source: str, absent: dict[str, str]
) -> Batch:
    """Return a batch of some columns, followed by the attempts' metadata."""
    fields = dict.fromkeys(chain.from_iterable(attempt.metadata for attempt in attempts))
    check_size(f"The table of {source}", len(attempts), len(OWN_COLUMNS) + len(fields))
    columns = own | {column_of(name): [a.metadata.get(name) for a in attempts] for name in fields}
    origin = Origin(source, "example", range(1, len(attempts) + 1))
    named = [Column(name, cell_array(values), origin) for name, values in columns.items()]
    return Batch(origin, named, absent=absent)


def column_of(field: str) -> str:
    """Return the name of a metadata field's column, which must differ from our own columns'."""
    return f"metadata.{field}" if field in OWN_COLUMNS else field
