"""Runs as a long table: with a row for each attempt, or one for each candidate and example."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, Question, counted, nearest, quote
from rademacher.core.options import Missing
from rademacher.core.scores import Flaky, Provenance
from rademacher.io.logs.averages import average_notes
from rademacher.io.logs.candidates import Candidates, candidates_of, notes_on_names
from rademacher.io.logs.changes import changes_in, without_reducers
from rademacher.io.logs.declared import cluster_fields, limit_of, with_design
from rademacher.io.logs.documents import finite
from rademacher.io.logs.examples import Examples, mean_by_row
from rademacher.io.logs.metrics import Choice, choose
from rademacher.io.logs.runs import Attempt, Run
from rademacher.io.logs.runs_to_read import OWN_COLUMNS, NamedRuns, batch_of
from rademacher.io.logs.search import Logs
from rademacher.io.logs.usage import is_usage, with_usage
from rademacher.tables import cells
from rademacher.tables.arrange import Cells, arrange
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, Column, Origin
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import Roles, ScoreTable
from rademacher.tables.table import LogFacts, Table
from rademacher.tables.tries import flaky_of

_MOST_SPARE_FIELDS = 50
_ONLY_FOR_TABLES = {
    "label": "whose examples are already scored. Choose a score with metric, or put the labels "
    "and predictions in a table",
    "per": "which give one score for each example. Put the scores and denominators in a table",
    "proxy": "which give one score for each example. Put the judge's and people's scores in a "
    "table",
}


class _Attempts(NamedTuple):
    """Every scored attempt, with its candidate, its file, its example's number and its score."""

    attempts: list[Attempt]
    candidates: list[str]
    files: list[str]
    examples: IntArray
    scores: FloatArray
    notes: list[str]


def arrange_logs(
    named: NamedRuns, options: ReadOptions, by: Sequence[str] = (), *, counts_tries: bool = False
) -> Cells:
    """Arrange the candidates' attempts as any long table is, under what the logs declare."""
    _refuse_options(options)
    unreduced = without_reducers(named.candidates, options)
    candidates = with_usage(unreduced, options.metric)
    listed = list(chain.from_iterable(candidates.values()))
    choice = choose(listed, options.metric, options.filter)
    candidates = _with_metric(candidates, choice)
    runs = list(chain.from_iterable(candidates.values()))
    examples = Examples(runs)
    found = _attempts_of(candidates, examples, choice, counts_tries or bool(options.passes))
    better, said = choice.direction(runs, options.better)
    notes = [*named.notes, *choice.notes, *said, *(n for run in runs for n in run.notes)]
    notes += found.notes + _blank_conflicts(found, examples, options)
    labels = partial(_field, found=found, examples=examples, source=named.source, runs=runs)
    options, adopted = with_design(
        options, runs, choice.metric, lambda name: _sizes(labels(name), found, examples)
    )
    options = replace(options, missing=options.missing or _declared_missing(found, examples))
    measure = asked_measure(options)
    limit, on_limit = limit_of(runs)
    notes += adopted + on_limit

    ids = _text(list(map(examples.id, range(len(examples.first)))))
    columns = {"id": ids[found.examples], "candidate": _text(found.candidates)}
    if shared := examples.shared_questions():
        columns["(question)"] = ids[examples.originals[found.examples]]
        notes.append(f"{shared}. Each is averaged over its tasks, and counts once.")
    fields = {name: _column_name(name) for name in [*options.related, *by, options.strata] if name}
    for name, column in fields.items():
        columns[column] = labels(name)
    notes += _note_on_merged(options, columns, examples, found)
    spare = {name: own for name, own in _metadata(found.attempts).items() if name not in columns}
    columns |= spare

    provenance = Provenance(
        score=choice.metric,
        changes=tuple(changes_in(runs, choice)),
        unscored_tasks=tuple(dict.fromkeys(r.task for r in listed if r.task not in choice.filters)),
        unread=named.unread,
        limit=limit,
        flaky=_flaky(candidates, examples, choice, ids),
    )
    notes += [f"Not scored alike: {change}." for change in provenance.changes]
    log = LogFacts(
        provenance=provenance,
        files={name: [run.source for run in own] for name, own in candidates.items()},
        headline_notes=partial(average_notes, candidates, bool(shared), choice, options),
        is_unbounded=is_usage(unreduced, options.metric),
    )
    roles = Roles(
        scores=("score",),
        key=("id",),
        has_tries=True,
        candidate="candidate",
        question="(question)" if shared else None,
        group=tuple(fields[name] for name in options.related),
        stratum=None if options.strata is None else fields[options.strata],
        by={f"by {name}": fields[name] for name in by},
        spare=tuple(spare),
        notes=tuple(notes),
    )
    table = replace(Table.of(_batch(named.source, found, columns)), log=log)
    read = ScoreTable(table, roles, candidates=_text(list(candidates)).to_list())
    options = replace(options, better=better, rows="examples", strata=roles.stratum)
    return arrange([read], options, measure)


def _refuse_options(options: ReadOptions) -> None:
    reason = "with evaluation logs, which name their own examples. Choose a score with metric"
    checks.unused(reason, id=options.id, candidate=options.candidate, score=options.score)
    for option, way_out in _ONLY_FOR_TABLES.items():
        checks.unused(f"with evaluation logs, {way_out}", **{option: getattr(options, option)})
    if options.group == (options.strata,):
        raise InputError(
            f"With group and strata both {quote(options.strata)}, each stratum would be one row. "
            "Use strata for an average over these values, or group to ask about new ones."
        )


def _with_metric(candidates: Candidates, choice: Choice) -> Candidates:
    return {name: [r for r in own if r.task in choice.filters] for name, own in candidates.items()}


def _attempts_of(
    candidates: Candidates, examples: Examples, choice: Choice, counts_tries: bool
) -> _Attempts:
    attempts, names, files, notes, numbers, scores = [], [], [], [], [], []
    for name, run in ((name, run) for name, own in candidates.items() for run in own):
        own, values = choice.scored(run)
        rows, is_scored = examples.rows(run, own), ~np.isnan(values)
        notes += choice.headline_notes(run, mean_by_row(rows[is_scored], values[is_scored])[1])
        if reducer := run.reducers.get(choice.metric):
            if counts_tries:
                raise Question(
                    f"{run.source} reduces an example's epochs to one score, by {quote(reducer)}, "
                    "and the bound on a benchmark is proved only for their mean.",
                    {"Compare the mean of the epochs": {"reduce": "mean"}},
                )
            notes.append(f"An example's epochs are reduced by {quote(reducer)}, and count once.")
        elif len(np.unique(rows)) < len(rows) and not counts_tries:
            notes.append("Epochs and repeats of an example are averaged, and count once.")
        attempts += own
        names += [name] * len(own)
        files += [run.source] * len(own)
        numbers.append(rows)
        scores.append(np.where([each.missing is not None for each in own], np.nan, values))
    return _Attempts(attempts, names, files, np.concatenate(numbers), np.concatenate(scores), notes)


def _flaky(
    candidates: Candidates, examples: Examples, choice: Choice, ids: pl.Series
) -> tuple[Flaky, ...]:
    """List each candidate's flaky examples, by the scores that no reducer has touched."""
    found = []
    for name, runs in candidates.items():
        rows, scores = [np.zeros(0, np.int64)], [np.zeros(0)]
        for run in runs:
            own, values = choice.scored(run)
            if choice.metric in run.reducers:
                values = np.array([finite(a.unreduced.get(choice.metric)) for a in own], float)
            rows.append(examples.rows(run, own))
            scores.append(values)
        tried = Coded(np.concatenate(rows), ids)
        found.append(flaky_of(name, tried, np.concatenate(scores), len(candidates)))
    return tuple(filter(None, found))


def _blank_conflicts(found: _Attempts, examples: Examples, options: ReadOptions) -> list[str]:
    """Make an id with different content a gap for all, as no run's version has the better claim."""
    if not examples.conflicts:
        return []
    first = next(iter(examples.conflicts.values()))
    problem = f"The {first} ({counted(len(examples.conflicts), 'such id')} in all)."
    if options.missing in (None, "refuse") or len(examples.conflicts) == len(examples.first):
        raise InputError(
            f"{problem} Run every candidate on one version of the data. If only some ids differ, "
            "use --missing drop to leave them out, or --missing worst to give them the worst score."
        )
    found.scores[np.isin(found.examples, list(examples.conflicts))] = np.nan
    return [f"{problem} Each is a gap for every candidate."]


def _declared_missing(found: _Attempts, examples: Examples) -> Missing | None:
    """Return what the logs say to do about gaps, if they give every gap the same cause."""
    ways = {found.attempts[row].missing for row in np.flatnonzero(np.isnan(found.scores))}
    if len(ways) != 1:
        return None
    listed = len(set(zip(found.candidates, found.examples.tolist(), strict=True)))
    return ways.pop() if listed == len(set(found.candidates)) * len(examples.first) else None


def _sizes(labels: pl.Series, found: _Attempts, examples: Examples) -> IntArray:
    """Count the distinct questions that have each label."""
    pairs = pl.DataFrame({"label": labels, "question": examples.originals[found.examples]})
    return pairs.unique().group_by("label").len()["len"].to_numpy()


def _column_name(field: str) -> str:
    return f"metadata.{field}" if field in OWN_COLUMNS and field != "task" else field


def _field(
    name: str, found: _Attempts, examples: Examples, source: str, runs: Sequence[Run]
) -> pl.Series:
    """Return each attempt's task or metadata field. One that lacks it takes its example's."""
    if name == "task":
        return _text([run.task for run, _ in examples.first])[found.examples]
    known = {key for attempt in found.attempts for key in attempt.metadata}
    if (key := name if name in known else name.removeprefix("metadata.")) not in known:
        raise InputError(
            f"The examples in {source} have no field {quote(name)}. The nearest are "
            f"{nearest(name, ['task', *sorted(known)])}."
        )
    own = pl.DataFrame(
        {"example": found.examples, "label": _text([a.metadata.get(key) for a in found.attempts])}
    )
    label, conflicts = pl.col("label"), list(examples.conflicts)
    # Where one id stands for different examples, they need not agree.
    borrows = (label == "") | pl.col("example").is_in(conflicts)
    first = label.filter(label != "").first().over("example").fill_null("")
    labels = own.select(pl.when(borrows).then(first).otherwise(label)).to_series()
    if name not in cluster_fields(runs):
        return labels
    alone = _text(list(map(examples.id, examples.originals[found.examples].tolist())))
    return labels.zip_with(labels != "", alone)


def _metadata(attempts: Sequence[Attempt]) -> dict[str, pl.Series]:
    """Return the fields that hold words or whole numbers, which may show related examples."""
    keys = dict.fromkeys(
        key for each in attempts for key, own in each.metadata.items() if isinstance(own, str | int)
    )
    return {
        f"metadata.{key}" if key in OWN_COLUMNS else key: _text(
            [each.metadata.get(key) for each in attempts]
        )
        for key in islice(keys, _MOST_SPARE_FIELDS)
    }


def _note_on_merged(
    options: ReadOptions, columns: Mapping[str, pl.Series], examples: Examples, found: _Attempts
) -> list[str]:
    """Point out groups or clusters whose names recur in several tasks, and so are merged."""
    if not options.related or "task" in options.related:
        return []
    groups = pl.DataFrame({name: columns[_column_name(name)] for name in options.related})
    tasks = _text([examples.first[row][0].task for row in examples.originals])[found.examples]
    if groups.with_columns(task=tasks).n_unique() == groups.n_unique():
        return []
    way_out = "group by task too" if options.cluster is None else "keep one task with where"
    return [
        f"Values of {quote(' and '.join(options.related))} recur across tasks, and are merged. If "
        f"they start again in each task, {way_out}."
    ]


def _batch(source: str, found: _Attempts, labels: Mapping[str, pl.Series]) -> Batch:
    """Return the attempts as rows, which a message names by their file and their id."""
    ids = np.array([quote(each.id) for each in found.attempts], dtype=object)
    origin = Origin(source, "id", ids, np.array(found.files, dtype=object))
    columns = [Column(name, values, origin) for name, values in labels.items()]
    return Batch(origin, [*columns, Column("score", found.scores, origin)])


def _text(values: Sequence[object]) -> pl.Series:
    return pl.Series(list(map(cells.spell, values)), dtype=pl.String)


def table_of_examples(logs: Logs, options: ReadOptions) -> Table:
    """Return the columns id, candidate, task, score and latency, then the metadata."""
    candidates = with_usage(candidates_of(logs.runs), options.metric)
    notes = [*logs.notes, *notes_on_names(candidates)]
    choice, absent = None, {}
    try:
        choice = choose(list(chain(*candidates.values())), options.metric, options.filter)
        candidates = _with_metric(candidates, choice)
        notes += choice.notes
    except InputError as error:
        if options.metric is not None or options.filter is not None:
            raise
        absent["score"] = str(error)
    runs = list(chain.from_iterable(candidates.values()))
    examples = Examples(runs)
    has_tasks = len({run.task for run in runs}) > 1
    ids = [f"{run.task}/{a.id}" if has_tasks else a.id for run, a in examples.first]
    if shared := examples.shared_questions():
        notes.append(f"{shared}. Each has one id, that of its first task.")
    for field in cluster_fields(runs)[:1]:
        key = field.removeprefix("metadata.")
        labels = [cells.spell(a.metadata.get(key)) for _, a in examples.first]
        ids = [f"{field}={label}" if label else own for label, own in zip(labels, ids, strict=True)]
        notes.append(f"Examples with the same {quote(field)} are related, and so have one id.")
    notes += limit_of(runs)[1]
    if examples.conflicts:
        notes.append(f"The {next(iter(examples.conflicts.values()))}.")

    columns: dict[str, list[object]] = {name: [] for name in OWN_COLUMNS if name not in absent}
    firsts: list[Attempt] = []
    for name, run in ((name, run) for name, own in candidates.items() for run in own):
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
    batch = replace(
        batch_of(columns, firsts, logs.source, absent), notes=tuple(dict.fromkeys(notes))
    )
    return replace(Table.of(batch), log=_facts_of(runs, choice))


def _facts_of(runs: Sequence[Run], choice: Choice | None) -> LogFacts:
    metric = None if choice is None else choice.metric
    directions = {run.better[metric] for run in runs if metric and metric in run.better}
    return LogFacts(
        provenance=Provenance(score=metric),
        better=directions.pop() if len(directions) == 1 else None,
        has_examples=all(run.has_examples for run in runs),
        has_crashes=any(each.has_crashed for run in runs for each in run.attempts),
    )
