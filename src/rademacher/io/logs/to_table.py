"""Runs as a long table: with a row for each attempt, or one for each candidate and example."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rademacher.core import checks
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import as_given, option
from rademacher.core.scores import Flaky, Provenance
from rademacher.io.logs import declared, metrics
from rademacher.io.logs.averages import average_notes
from rademacher.io.logs.candidates import candidates_of, notes_on_names
from rademacher.io.logs.documents import finite
from rademacher.io.logs.examples import Attempts, Examples, as_labels, mean_by_row, with_gaps
from rademacher.io.logs.grading import changes_in, grading_of, without_reducers
from rademacher.io.logs.metrics import Choice
from rademacher.io.logs.runs import Attempt, Candidates, runs_of
from rademacher.io.logs.runs_to_read import OWN_COLUMNS, NamedRuns, batch_of, column_of
from rademacher.io.logs.search import Logs
from rademacher.tables import cells, where
from rademacher.tables.arrange import Arranged, arrange
from rademacher.tables.column import Coded
from rademacher.tables.declarations import with_range
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import Roles, ScoreTable
from rademacher.tables.table import LogFacts, Table
from rademacher.tables.tries import flaky_of


def arrange_logs(
    named: NamedRuns,
    options: ReadOptions,
    by: Sequence[str] = (),
    *,
    needs_range: bool = True,
    needs_raw_tries: bool = False,
) -> Arranged:
    """Arrange the candidates' attempts as any long table is, under what the logs declare."""
    _refuse_options(options)
    unreduced = without_reducers(named.candidates, options)
    listed = metrics.with_usage(unreduced, options.metric)
    choice = metrics.choose(runs_of(listed), options.metric, options.filter)
    candidates = _with_metric(listed, choice)
    found = Attempts(named.source, candidates, choice, needs_raw_tries or bool(options.passes))
    runs = found.runs
    better, said = choice.direction(runs, options.better)
    notes = [*named.notes, *choice.notes, *said, *(n for run in runs for n in run.notes)]
    notes += found.notes + found.blank_conflicts(options.missing)
    options, on_clusters = declared.with_clusters(options, runs, choice.metric, found.sizes)
    options, on_strata = declared.with_strata(options, runs, choice.metric)
    options = replace(options, missing=options.missing or found.declared_missing())
    options = with_range(options, needs_range)
    measure = asked_measure(options)
    limit, on_limit = declared.notes_on_limit(runs)
    notes += on_clusters + on_strata + on_limit

    columns = {"id": found.ids[found.rows], "candidate": as_labels(found.candidates)}
    if shared := found.examples.shared_questions():
        columns["(question)"] = found.ids[found.questions]
        notes.append(f"{shared}. Each is averaged over its tasks, and counts once.")
    wanted = filter(None, [*options.related, *by, options.strata])
    fields = {name: name if name == "task" else column_of(name) for name in wanted}
    columns |= {column: found.field(name) for name, column in fields.items()}
    notes += found.note_on_merged(options)
    spare = {name: own for name, own in found.metadata().items() if name not in columns}

    provenance = Provenance(
        score=choice.metric,
        changes=tuple(changes_in(runs, choice)),
        unscored_tasks=_unscored(listed, choice),
        unread=named.unread,
        is_logged=True,
        limit=limit,
        flaky=_flaky(candidates, found, choice),
    )
    notes += [f"Not scored alike: {change}." for change in provenance.changes]
    log = LogFacts(
        provenance=provenance,
        files={name: [run.source for run in own] for name, own in candidates.items()},
        headline_notes=partial(average_notes, candidates, bool(shared), choice, options),
        is_unbounded=metrics.is_usage(unreduced, options.metric),
    )
    roles = Roles(
        scores=("score",),
        key=("id",),
        repeats_are_tries=True,
        candidate="candidate",
        question="(question)" if shared else None,
        group=tuple(fields[name] for name in options.related),
        stratum=None if options.strata is None else fields[options.strata],
        by={f"by {name}": fields[name] for name in by},
        spare=tuple(spare),
        notes=tuple(notes),
    )
    table = replace(Table.of(found.batch(columns | spare)), log=log)
    read = ScoreTable(table, roles, candidates=as_labels(list(candidates)).to_list())
    options = replace(options, better=better, rows="examples", strata=roles.stratum)
    return arrange([read], options, measure)


def _refuse_options(options: ReadOptions) -> None:
    choose = f"Choose a score with {option('metric')}"
    reason = f"with evaluation logs, which name their own examples. {choose}"
    checks.unused(reason, id=options.id, candidate=options.candidate, score=options.score)
    reason = f"with evaluation logs, whose examples are already scored. {choose}"
    checks.unused(f"{reason}, or put the labels and predictions in a table", label=options.label)
    reason = "with evaluation logs, which give one score for each example"
    checks.unused(f"{reason}. Put the scores and denominators in a table", per=options.per)
    checks.unused(f"{reason}. Put the judge's and people's scores in a table", proxy=options.proxy)
    if options.group == (options.strata,):
        group, strata = as_given("group"), as_given("strata")
        raise InputError(
            f"With {group} and {strata} both {quote(options.strata)}, each stratum would be one "
            f"row. Use {strata} for an average over these values, or {group} to ask about new ones."
        )


def _with_metric(candidates: Candidates, choice: Choice) -> Candidates:
    return {name: [r for r in own if r.task in choice.filters] for name, own in candidates.items()}


def _unscored(candidates: Candidates, choice: Choice) -> tuple[str, ...]:
    return tuple(dict.fromkeys(r.task for r in runs_of(candidates) if r.task not in choice.filters))


def _flaky(candidates: Candidates, found: Attempts, choice: Choice) -> tuple[Flaky, ...]:
    """List each candidate's flaky examples, by the scores that no reducer has touched."""
    flaky = []
    for name, runs in candidates.items():
        rows, scores = [np.zeros(0, np.int64)], [np.zeros(0)]
        for run in runs:
            own, values = choice.scored(run)
            if choice.metric in run.reducers:
                values = np.array([finite(a.unreduced.get(choice.metric)) for a in own], float)
            rows.append(found.examples.rows(run, own))
            scores.append(values)
        tried = Coded(np.concatenate(rows), found.ids)
        flaky.append(flaky_of(name, tried, np.concatenate(scores), len(candidates)))
    return tuple(filter(None, flaky))


def table_of_examples(logs: Logs, options: ReadOptions) -> Table:
    """Return the rows that `where` keeps: id, candidate, task, score, latency and the metadata."""
    candidates = metrics.with_usage(candidates_of(logs.runs), options.metric)
    notes = [*logs.notes, *notes_on_names(candidates)]
    choice, absent, unscored = None, {}, tuple[str, ...]()
    try:
        choice = metrics.choose(runs_of(candidates), options.metric, options.filter)
        candidates, unscored = _with_metric(candidates, choice), _unscored(candidates, choice)
        notes += choice.notes
    except InputError as error:
        if options.metric is not None or options.filter is not None:
            raise
        absent["score"] = str(error)
    runs = runs_of(candidates)
    examples = Examples(runs)
    has_tasks = len({run.task for run in runs}) > 1
    ids = [f"{run.task}/{a.id}" if has_tasks else a.id for run, a in examples.first]
    if shared := examples.shared_questions():
        notes.append(f"{shared}. Each has one id, that of its first task.")
    for field in declared.cluster_fields(runs)[:1]:
        key = field.removeprefix("metadata.")
        labels = [cells.spell(a.metadata.get(key)) for _, a in examples.first]
        ids = [f"{field}={label}" if label else own for label, own in zip(labels, ids, strict=True)]
        notes.append(f"Examples with the same {quote(field)} are related, and so have one id.")
    notes += declared.notes_on_limit(runs)[1]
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
            tried = examples.rows(run, attempts)
            notes += choice.headline_notes(run, mean_by_row(tried, scores)[1])
            scored, means = mean_by_row(tried, with_gaps(attempts, scores))
            values = np.full(len(rows), np.nan)
            values[np.searchsorted(rows, scored)] = means
            columns["score"] += values.tolist()
    batch = batch_of(columns, firsts, logs.source, absent)
    metric = None if choice is None else choice.metric
    directions = {run.better[metric] for run in runs if metric and metric in run.better}
    unscored, options = _under_conditions(unscored, options)
    log = LogFacts(
        provenance=Provenance(score=metric, unscored_tasks=unscored, unread=logs.unread),
        grading={name: grading_of(own, choice) for name, own in candidates.items() if choice},
        better=directions.pop() if len(directions) == 1 else None,
        has_examples=all(run.has_examples for run in runs),
        has_crashes=any(each.has_crashed for run in runs for each in run.attempts),
    )
    table = Table.of(replace(batch, notes=tuple(dict.fromkeys(notes))))
    return replace(table, log=log).prepared(options)


def _under_conditions(
    unscored: tuple[str, ...], options: ReadOptions
) -> tuple[tuple[str, ...], ReadOptions]:
    """Return the unscored tasks that `where` would keep, and options that do not look for them."""
    wanted, conditions = unscored, []
    for written in options.where or ():
        column, value, is_kept = where.parse(written)
        if column == "task":
            wanted = tuple(task for task in wanted if (task == value) == is_kept)
        if is_kept or column != "task" or value not in unscored:
            conditions.append(written)
    return wanted, replace(options, where=tuple(conditions))
