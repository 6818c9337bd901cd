"""Runs side by side as Scores, with one row for each independent example."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import polars as pl

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, quote
from rademacher.core.measure import Measure
from rademacher.core.scores import Provenance, Scores
from rademacher.io.logs.averages import average_notes
from rademacher.io.logs.candidates import aliases_of
from rademacher.io.logs.changes import changes_in
from rademacher.io.logs.design import independent_rows
from rademacher.io.logs.examples import Examples
from rademacher.io.logs.fields import field_of_rows
from rademacher.io.logs.gaps import settle
from rademacher.io.logs.metrics import choose
from rademacher.io.logs.search import Logs
from rademacher.io.logs.subsets import Candidates, meeting, with_own_names, without
from rademacher.tables import cells
from rademacher.tables.column import Column
from rademacher.tables.layouts import Layout
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import ReadOptions
from rademacher.tables.origins import path_aliases

_ONLY_FOR_TABLES = {
    "label": "whose examples are already scored. Choose a score with metric, or put the labels "
    "and predictions in a table",
    "per": "which give one score for each example. Put the scores and denominators in a table",
    "proxy": "which give one score for each example. Put the judge's and people's scores in a "
    "table",
    "count": "which list every example. Leave it out",
}


def assemble(logs: Logs, reading: ReadOptions) -> Scores:
    """Return the candidates' scores, with repeats averaged and gaps settled."""
    asked_of_logs(reading)
    candidates, notes = without(logs.runs, reading.exclude or ())
    if reading.where:
        conditions = with_own_names(reading.where, aliases_of(candidates, logs.runs))
        candidates, counts = meeting(candidates, conditions, logs.source)
        notes += counts
    scores, _ = side_by_side(replace(logs, notes=(*logs.notes, *notes)), candidates, reading)
    kept = {name: candidates[name] for name in scores.names}
    paths = path_aliases((run.source, name) for name, own in kept.items() for run in own)
    return replace(scores, aliases=aliases_of(kept, logs.runs) | paths, borrow=True)


def side_by_side(
    logs: Logs,
    candidates: Candidates,
    reading: ReadOptions,
    kind: type[Layout] = Layout,
    by: Sequence[str] = (),
) -> tuple[Scores, dict[str, Column]]:
    """Return these candidates' scores, and each row's value of the fields in `by`."""
    measure, layout = asked_of_logs(reading), kind(**reading.given())
    runs = list(chain.from_iterable(candidates.values()))
    choice = choose(runs, reading.metric, reading.filter)
    unscored = tuple(dict.fromkeys(run.task for run in runs if run.task not in choice.filters))
    candidates = {k: [r for r in own if r.task in choice.filters] for k, own in candidates.items()}
    runs = list(chain.from_iterable(candidates.values()))
    better, said = choice.direction(runs, reading.better)
    notes = [*logs.notes, *choice.notes, *said, *(n for run in runs for n in run.notes)]

    examples = Examples(runs)
    settled_by = partial(
        settle, logs, candidates, examples, choice, skips_are_gaps=reading.missing is not None
    )
    settled = settled_by(replace(layout, better=better))
    rows = independent_rows(logs.source, runs, examples, settled.kept, layout)

    def averaged(values: FloatArray) -> FloatArray:
        # A mean of values in the range can round to just outside it.
        return rows.averaged(values).clip(*layout.bounds)

    values, best_case = averaged(settled.values), None
    if settled.filled:
        opposite = replace(layout, better="lower" if better == "higher" else "higher")
        best_case = averaged(settled_by(opposite).values)
    notes += settled.notes + rows.notes
    notes += average_notes(candidates, examples, choice, layout, rows, values)
    provenance = Provenance(
        score=choice.metric,
        has_direction=reading.better is not None
        or any(choice.metric in run.better for run in runs),
        has_range=reading.bounds is not None or settled.is_binary,
        changes=tuple(changes_in(runs, choice)),
        unscored_tasks=unscored,
        unread=logs.unread,
    )
    notes += [f"Not scored alike: {change}." for change in provenance.changes]
    scores = Scores(
        values,
        list(candidates),
        bounds=layout.bounds,
        better=better,
        notes=tuple(dict.fromkeys(notes)),
        grouped_by=layout.grouped_by,
        dropped=int((~settled.kept).sum()),
        filled=settled.filled,
        best_case=best_case,
        ids=pl.Series(list(map(cells.spell, rows.ids)), dtype=pl.String),
        measure=replace(measure, stratum_names=rows.stratum_names),
        companions=rows.companions,
        provenance=provenance,
        borrow=True,
    )
    return scores, {
        name: field_of_rows(logs.source, runs, examples, settled.kept, rows, name) for name in by
    }


def asked_of_logs(reading: ReadOptions) -> Measure:
    """Return the design that the options ask for, and refuse those that only tables serve."""
    reason = "with evaluation logs, which name their own examples. Choose a score with metric"
    checks.unused(reason, id=reading.id, candidate=reading.candidate, score=reading.score)
    for option, way_out in _ONLY_FOR_TABLES.items():
        checks.unused(f"with evaluation logs, {way_out}", **{option: getattr(reading, option)})
    if reading.group == (reading.strata,):
        raise InputError(
            f"With group and strata both {quote(reading.strata)}, each stratum would be one row. "
            "Use strata for an average over these values, or group to ask about new ones."
        )
    return asked_measure(reading)
