"""An old run and a new one among evaluation logs."""

import os
from collections.abc import Sequence
from dataclasses import replace

from rademacher.core.errors import InputError, quote
from rademacher.core.scores import Scores
from rademacher.io.logs.candidates import aliases_of, candidates_of
from rademacher.io.logs.changes import under_one_metric
from rademacher.io.logs.runs import Run
from rademacher.io.logs.search import Logs
from rademacher.io.logs.subsets import Candidates, candidate_in, meeting, with_own_names, without
from rademacher.io.logs.to_scores import asked_of_logs, side_by_side
from rademacher.tables.column import Column
from rademacher.tables.layouts import PairLayout
from rademacher.tables.options import ReadOptions
from rademacher.tables.sides import SIDES, Asked, choose_two, known_name, several

_Read = tuple[Scores, dict[str, Column]]


def pair_within(logs: Logs, reading: ReadOptions, asked: Asked, by: Sequence[str]) -> _Read:
    """Return the scores of two candidates of one set of logs, the old one first."""
    asked_of_logs(reading)
    candidates, notes = _narrowed(logs, reading.exclude or (), reading.where or ())
    two = choose_two(logs.source, list(candidates), asked, aliases_of(candidates, logs.runs))
    notes = _about(notes, candidates, two)
    logs = replace(logs, notes=(*logs.notes, *notes))
    return _scores(logs, {name: candidates[name] for name in two}, reading, by)


def pair_across(
    sides: Sequence[Logs],
    labels: tuple[str, str] | None,
    reading: ReadOptions,
    asked: Asked,
    by: Sequence[str],
) -> _Read:
    """Return the scores of one candidate of each set of logs. `labels` are their paths' names."""
    asked_of_logs(reading)
    known = [_every_name(logs, [*sides[0].runs, *sides[1].runs]) for logs in sides]
    names, runs, notes = list[str](), list[list[Run]](), list[str]()
    had_choice = False
    for k, logs in enumerate(sides):
        # What leaves out a candidate of one side need not be known to the other.
        own, foreign = known[k], known[1 - k].keys() - known[k].keys()
        exclude = [own.get(name, name) for name in reading.exclude or () if name not in foreign]
        where = [each for each in reading.where or () if candidate_in(each) not in foreign]
        candidates, said = _narrowed(logs, exclude, with_own_names(where, own))
        wanted = own.get(asked.names[k] or "", asked.names[k])
        name = _choose_one(logs, candidates, wanted, SIDES[k], labels and labels[k])
        had_choice |= len(candidates) > 1
        names.append(name)
        runs.append(candidates[name])
        notes += [*logs.notes, *_about(said, candidates, [name])]
    _refuse_overlap(*runs)
    if labels is None or (had_choice and names[0] != names[1]):
        labels = _own_names(names, runs)
    logs = Logs(
        " and ".join(each.source for each in sides),
        runs[0] + runs[1],
        tuple(notes),
        sides[0].unread + sides[1].unread,
    )
    return _scores(logs, dict(zip(labels, runs, strict=True)), reading, by)


def _scores(logs: Logs, two: Candidates, reading: ReadOptions, by: Sequence[str]) -> _Read:
    if conditions := [each for each in reading.where or () if candidate_in(each) is None]:
        kept, counts = meeting(two, conditions, logs.source)
        for name in two.keys() - kept.keys():
            wanted = " and ".join(map(quote, conditions))
            raise InputError(f"No example of {quote(name)} has {wanted}. Keep some of both runs.")
        two, logs = kept, replace(logs, notes=(*logs.notes, *counts))
    if reading.metric is None:
        two = under_one_metric(two)
    return side_by_side(logs, two, reading, PairLayout, by)


def _narrowed(
    logs: Logs, exclude: Sequence[str], where: Sequence[str]
) -> tuple[Candidates, list[str]]:
    """Apply the options that choose among candidates, but not those that choose examples."""
    candidates, notes = without(logs.runs, exclude)
    if conditions := [each for each in where if candidate_in(each) is not None]:
        conditions = with_own_names(conditions, aliases_of(candidates, logs.runs))
        candidates, counts = meeting(candidates, conditions, logs.source)
        notes += counts
    return candidates, notes


def _every_name(logs: Logs, both: Sequence[Run]) -> dict[str, str]:
    """Map each name that a side's candidates have, alone or beside the other side, to their own."""
    candidates, _ = candidates_of(logs.runs)
    aliases = aliases_of(candidates, both) | aliases_of(candidates, logs.runs)
    return aliases | {name: name for name in candidates}


def _about(notes: Sequence[str], candidates: Candidates, kept: Sequence[str]) -> list[str]:
    others = tuple(quote(name) for name in candidates if name not in kept)
    return [note for note in notes if not note.startswith(others)]


def _choose_one(
    logs: Logs, candidates: Candidates, name: str | None, side: str, label: str | None
) -> str:
    names = list(candidates)
    if len(names) == 1 and name in (None, label):
        return names[0]
    if name is None:
        raise InputError(
            f"{several(logs.source, names)} Say which is the {side} run with --{side}, or give a "
            "folder that holds only that run."
        )
    return known_name(logs.source, names, name, side, aliases_of(candidates, logs.runs))


def _refuse_overlap(old: Sequence[Run], new: Sequence[Run]) -> None:
    seen = {(os.path.realpath(run.source), run.names) for run in old}
    for run in new:
        if (os.path.realpath(run.source), run.names) in seen:
            raise InputError(
                f"{run.source} is part of both the old run and the new. Give each its own folder."
            )


def _own_names(names: Sequence[str], runs: Sequence[list[Run]]) -> tuple[str, str]:
    """Return the candidates' names, or else the settings that tell them apart."""
    if names[0] != names[1]:
        return names[0], names[1]
    together, _ = candidates_of(runs[0] + runs[1])
    owners = [{n for n, own in together.items() if any(r is each[0] for r in own)} for each in runs]
    old, new = map(min, owners)
    return (old, new) if len(together) == 2 and old != new else SIDES
