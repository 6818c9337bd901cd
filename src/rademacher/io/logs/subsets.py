"""Keeping only some candidates and attempts, by `exclude` and `where`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from rademacher.core.errors import InputError, counted, nearest, quote
from rademacher.io.logs.candidates import candidates_of, earlier_names
from rademacher.io.logs.runs import Attempt, Run
from rademacher.tables import where
from rademacher.tables.batch import Batch, check_size
from rademacher.tables.column import Column, Origin
from rademacher.tables.parts.base import Source

OWN_COLUMNS = ("id", "candidate", "task", "score", "latency")
_ON_CANDIDATE = re.compile(r"(?is)^(\s*candidate\s*[!=]?=\s*)(.*?)\s*$")
Candidates = dict[str, list[Run]]


def without(runs: Sequence[Run], names: Sequence[str]) -> tuple[Candidates, list[str]]:
    """Return the candidates but for some, which may also go by their earlier names."""
    candidates, notes = candidates_of(runs)
    if not names:
        return candidates, notes
    known = earlier_names(runs) | candidates
    for name in names:
        if name not in known:
            raise InputError(
                f"These logs have no candidate {quote(name)} to exclude. "
                f"The nearest names are {nearest(name, candidates)}."
            )
    gone = {(run.source, run.names) for name in names for run in known[name]}
    left = {k: [r for r in own if (r.source, r.names) not in gone] for k, own in candidates.items()}
    left = {name: own for name, own in left.items() if own}
    if not left:
        raise InputError("Every candidate in these logs is excluded. Keep at least one.")
    # A trial run may have been all that kept one model's other runs apart.
    joined = candidates_of(list(chain.from_iterable(left.values())))
    return joined if len(joined[0]) < len(left) else (left, notes)


def candidate_in(condition: str) -> str | None:
    """Return the name in a condition such as candidate=NAME, or None if it is on another column."""
    found = _ON_CANDIDATE.fullmatch(condition)
    return found[2] if found else None


def with_own_names(conditions: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    """Return conditions with each candidate's other name replaced by its own."""
    return [
        _ON_CANDIDATE.sub(lambda found: found[1] + aliases.get(found[2], found[2]), each)
        for each in conditions
    ]


def meeting(
    candidates: Candidates, written: Sequence[str], source: str
) -> tuple[Candidates, list[str]]:
    """Return the attempts that meet every condition, and notes that count them."""
    rows = [(name, r, a) for name, own in candidates.items() for r in own for a in r.attempts]
    several_tasks = len({run.task for _, run, _ in rows}) > 1
    columns: dict[str, list[object]] = {
        "id": [f"{run.task}/{a.id}" if several_tasks else a.id for _, run, a in rows],
        "candidate": [name for name, _, _ in rows],
        "task": [run.task for _, run, _ in rows],
    }
    attempts = [attempt for *_, attempt in rows]
    outcome = (
        "Examples cannot be chosen by their outcome. Use task, candidate or metadata in where."
    )
    table = table_of(columns, attempts, source, dict.fromkeys(["score", "latency"], outcome))
    met = where.kept_rows([where.resolve(Source.of(table), table, w) for w in written], table)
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
            marks = islice(verdicts, len(run.attempts))
            own = [attempt for attempt, keep in zip(run.attempts, marks, strict=True) if keep]
            if len(own) == len(run.attempts):
                kept.setdefault(name, []).append(run)
            elif own:
                kept.setdefault(name, []).append(
                    replace(run, attempts=own, headlines={}, groups=())
                )
    return kept, notes


def table_of(
    own: dict[str, list[object]], attempts: Sequence[Attempt], source: str, absent: dict[str, str]
) -> Batch:
    """Return a table of some columns, followed by the attempts' metadata."""
    fields = dict.fromkeys(chain.from_iterable(attempt.metadata for attempt in attempts))
    check_size(f"The table of {source}", len(attempts), len(OWN_COLUMNS) + len(fields))
    columns = own | {
        f"metadata.{name}" if name in OWN_COLUMNS else name: [
            a.metadata.get(name) for a in attempts
        ]
        for name in fields
    }
    origin = Origin(source, "example", range(1, len(attempts) + 1))
    return Batch(origin, [Column(k, _array(v), origin) for k, v in columns.items()], absent=absent)


def _array(values: list[object]) -> np.ndarray:
    floats = set(map(type, values)) <= {float, type(None)}
    return np.fromiter(values, dtype=object, count=len(values)).astype(float if floats else object)
