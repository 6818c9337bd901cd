"""Runs as a long table, with one row for each candidate and example."""

from dataclasses import replace

import numpy as np

from rademacher.core.errors import InputError
from rademacher.io.logs.candidates import candidates_of
from rademacher.io.logs.examples import Examples, mean_by_row
from rademacher.io.logs.metrics import Choice, choose
from rademacher.io.logs.runs import Attempt
from rademacher.io.logs.search import Logs
from rademacher.io.logs.subsets import OWN_COLUMNS, table_of
from rademacher.tables.batch import Batch


def tabulate(logs: Logs, metric: str | None, filter: str | None) -> Batch:
    """Return the columns id, candidate, task, score and latency, then the metadata."""
    candidates, notes = candidates_of(logs.runs)
    choice: Choice | None = None
    absent = {}
    try:
        choice = choose(logs.runs, metric, filter)
        notes += choice.notes
        if any(run.better.get(choice.metric) == "lower" for run in logs.runs):
            notes.append("The logs say that a lower score is better. Set better where it applies.")
    except InputError as error:
        if metric is not None or filter is not None:
            raise
        absent["score"] = str(error)
    runs = [
        (name, run)
        for name, own in candidates.items()
        for run in own
        if choice is None or run.task in choice.filters
    ]
    examples = Examples(run for _, run in runs)
    several_tasks = len({run.task for _, run in runs}) > 1
    ids = [f"{run.task}/{a.id}" if several_tasks else a.id for run, a in examples.first]
    if shared := examples.shared_questions():
        notes.append(f"{shared}. Each has one id, that of its first task.")
    columns: dict[str, list[object]] = {name: [] for name in OWN_COLUMNS if name not in absent}
    firsts: list[Attempt] = []
    for name, run in runs:
        notes += run.notes
        rows, places = np.unique(examples.rows(run, run.attempts), return_index=True)
        own = [run.attempts[place] for place in places]
        firsts += own
        columns["id"] += [ids[row] for row in examples.originals[rows].tolist()]
        columns["candidate"] += [name] * len(own)
        columns["task"] += [run.task] * len(own)
        # A mean of repeats would have a thinner tail than one request has.
        columns["latency"] += [attempt.latency for attempt in own]
        if len({(a.id, a.filter) for a in run.attempts}) < len(run.attempts):
            notes.append("An example's repeats give one row: their mean score, the first latency.")
        if choice is not None:
            attempts, scores = choice.scored(run)
            scored, means = mean_by_row(examples.rows(run, attempts), scores)
            notes += choice.headline_notes(run, means)
            values = np.full(len(rows), np.nan)
            values[np.searchsorted(rows, scored)] = means
            columns["score"] += values.tolist()
    if examples.conflicts:
        notes.append(f"The {next(iter(examples.conflicts.values()))}.")
    if len(candidates) > 1:
        notes.append(
            "Rows of several candidates are not independent examples. For slices, pick one with "
            "--where candidate=NAME."
        )
    table = table_of(columns, firsts, logs.source, absent)
    return replace(table, notes=tuple(dict.fromkeys([*logs.notes, *notes])))
