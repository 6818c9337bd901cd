"""Which runs are one candidate, and the shortest names that tell candidates apart."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from rademacher.core.errors import quote
from rademacher.io.logs.runs import Candidates, Run, grouped

_BETWEEN_SETTINGS = re.compile(r",\s*(?=[\w.-]+=)")

_Candidate = tuple[tuple[str, ...], list[Run]]


def candidates_of(runs: Sequence[Run]) -> Candidates:
    """Return each candidate's runs, one for each task."""
    candidates: list[_Candidate] = []
    for model, its_runs in grouped(runs, lambda run: run.names[:1]).items():
        # Each task may bring its own solver and arguments, so settings count only if one repeats.
        if _tasks_differ(its_runs):
            candidates.append((model, its_runs))
            continue
        for names, alike in grouped(its_runs, lambda run: run.names[:-1] or run.names).items():
            # Runs that differ only in their last name, the time, and share no task are one.
            if _tasks_differ(alike):
                candidates.append((names, alike))
                continue
            for shots, own in grouped(alike, lambda run: run.shots).items():
                candidates += [((*names, shots, *more), its) for more, its in _rivals_among(own)]
    named: dict[str, list[Run]] = {}
    uses: Counter[str] = Counter()
    for parts, own in _shortest(candidates, 0):
        first, *rest = parts
        name = base = f"{first} ({', '.join(rest)})" if rest else first
        while name in named:
            uses[base] += 1
            name = f"{base} #{uses[base] + 1}"
        named[name] = own
    return named


def notes_on_names(candidates: Candidates) -> list[str]:
    """Point out the candidates that were put together from several runs."""
    return [
        f"{quote(name)} combines {len(own)} tasks from separate runs of one model."
        for name, own in candidates.items()
        if len({run.names for run in own}) > 1
    ]


def _by_folder(runs: Sequence[Run]) -> list[_Candidate] | None:
    """Split runs by the first folder in which their paths differ, and then as far as needed."""
    paths = {run.source: PurePath(os.path.abspath(run.source)).parent.parts for run in runs}
    levels = zip(*paths.values(), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    folders = grouped(runs, lambda run: "".join(paths[run.source][depth : depth + 1]))
    # A folder for each task tells no runs of one task apart.
    tasks = [task for own in folders.values() for task in {run.task for run in own}]
    if len(tasks) == len(set(tasks)):
        return None
    return [
        ((folder, *names), own)
        for folder, beside in folders.items()
        for names, own in _rivals_among(beside)
    ]


def _rivals_among(runs: list[Run]) -> list[_Candidate]:
    """Return the candidates among runs with the same settings, each with what else names it."""
    if _tasks_differ(runs):
        return [((), runs)]
    if split := _by_folder(runs):
        return split
    shared = len(runs[0].names[:-1] or runs[0].names)
    times = grouped(runs, lambda run: run.names)
    is_enough = all(map(_tasks_differ, times.values()))
    apart = times.items() if is_enough else _separated(runs)
    return [(names[shared:], own) for names, own in apart]


def _tasks_differ(runs: Sequence[Run]) -> bool:
    return len({run.task for run in runs}) == len(runs)


def _separated(runs: Sequence[Run]) -> list[_Candidate]:
    """Split runs by all their names, then by folder, then one from another."""
    candidates: list[_Candidate] = []
    for names, alike in grouped(runs, lambda run: run.names).items():
        for folder, beside in grouped(alike, lambda run: str(PurePath(run.source).parent)).items():
            if _tasks_differ(beside):
                candidates.append(((*names, folder), beside))
            else:
                candidates += [((*names, folder, PurePath(r.source).name), [r]) for r in beside]
    return candidates


def _shortest(rivals: Sequence[_Candidate], depth: int) -> list[_Candidate]:
    """Keep the first name, and of the later ones only what sets rivals apart."""
    if depth and (len(rivals) == 1 or all(len(names) <= depth for names, _ in rivals)):
        return [((), runs) for _, runs in rivals]
    groups = grouped(rivals, lambda rival: "".join(rival[0][depth : depth + 1]))
    common = set.intersection(*(set(_BETWEEN_SETTINGS.split(name)) for name in groups))
    shortest: list[_Candidate] = []
    for name, group in groups.items():
        own = [item for item in _BETWEEN_SETTINGS.split(name) if item and item not in common]
        kept = own if depth else [name]
        shortest += [((*kept, *rest), runs) for rest, runs in _shortest(group, depth + 1)]
    return shortest
