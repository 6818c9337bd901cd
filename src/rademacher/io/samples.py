"""An old sample and a new one of any two sizes, such as two runs' latencies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rademacher.core import checks
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, Question, counted, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.core.options import DEFAULT_BOUNDS, Better
from rademacher.io.open import distinct_paths, is_path, open_table
from rademacher.tables import identifiers, summaries, words
from rademacher.tables.batch import Batch
from rademacher.tables.declarations import require_whole
from rademacher.tables.failures import (
    Failures,
    failed_labels,
    leaving_out,
    may_record_failures,
    require_declared_columns,
)
from rademacher.tables.features import feature_names
from rademacher.tables.frames import as_column, index_columns
from rademacher.tables.held_runs import is_vector
from rademacher.tables.options import ReadOptions, as_names, is_series
from rademacher.tables.pairs import SIDES, Asked, Names, choose_one, choose_two, path_names
from rademacher.tables.repeats import note_on_repeats
from rademacher.tables.samples import Sample, ask_if_negative, check_samples, read_samples
from rademacher.tables.shapes import refuse_tallies
from rademacher.tables.table import Table


@dataclass(frozen=True, eq=False)
class TimedRun:
    """One run's sample, and what is known of where it came from."""

    name: str
    sample: Sample
    title: str
    """What the values are called in their table, log or series, if anything."""
    column: str | None = None
    failures: tuple[Failures, ...] = ()
    notes: tuple[str, ...] = ()
    is_logged_time: bool = False
    """Whether these are a log's latencies: plain numbers, but known to be seconds."""
    examples: Sequence[Array] = ()
    """Batches of hashed ids of the examples that were timed, where the input has them."""
    is_column: bool = False
    """Whether it stands beside the other run in one table, whose rows may be examples."""
    is_logged_score: bool = False
    better: Better | None = None
    """Which way is better, where a log says so."""
    grading: Mapping[str, str] = field(default_factory=dict)
    """How a log's score was given."""

    def changes_from(self, other: "TimedRun") -> tuple[str, ...]:
        """Describe each setting under which the two runs were scored differently."""
        return tuple(
            f"{setting} is {quote(other.grading[setting])} and {quote(value)}"
            for setting, value in self.grading.items()
            if other.grading.get(setting, value) != value
        )

    def shares_examples(self, other: "TimedRun") -> bool:
        """Whether both runs may have timed some example, so that they need not be independent."""
        if self.examples and other.examples:
            own, others = np.concatenate(self.examples), np.concatenate(other.examples)
            return bool(pl.Series(own).is_in(pl.Series(others).implode()).any())
        return self.is_column and self.sample.n == other.sample.n


def read_two_samples(
    data: Any,
    other: Any,
    options: ReadOptions,
    asked: Asked,
    *,
    column: str | None,
    candidate: str | None,
) -> list[TimedRun]:
    """Return the old run and the new: from two inputs, a wide table or a long one."""
    if other is not None:
        return _one_from_each((data, other), options, asked, column, candidate)
    keys = set(map(str, data)) if isinstance(data, Mapping) else set()
    has_failures = len(keys) > 2 and any(map(may_record_failures, keys - {*asked.names}))
    if keys and not (column or candidate or options.given() or has_failures):
        # Unlike a table's columns, these may differ in length.
        named = {str(name): values for name, values in data.items()}
        return [_of_vector(named[n], n) for n in choose_two("The dict", list(named), asked)]
    if not is_path(data) and is_vector(data):
        raise InputError("This is one sample. Give the old run's values, and then the new run's.")
    table = open_table(data, options)
    require_declared_columns(options, table.head.names)
    if candidate is None and column is None and table.log is None:
        two = _two_columns(table, options, asked)
        return [_of_column(table, options, *names) for names in (two, two[::-1])]
    if (candidate := _candidate_column(table, candidate)) is None:
        raise InputError(
            f"{table.name} is one table, so name the column that says which run each row is "
            f"from with {option('candidate')}. If each run has its own column, name them with "
            f"{option('old')} and {option('new')} in place of {option('column')}."
        )
    column = _value_column(table, options, column, candidate)
    old, new = (name and table.label_in(candidate, name) for name in asked.names)
    whose = f"Column {quote(candidate)} of {table.name}"
    two = choose_two(whose, _runs_in(table, candidate), Asked(old, new))
    return [_read_run(table, options, name, column, (candidate, name)) for name in two]


def _one_from_each(
    inputs: Sequence[Any], options: ReadOptions, asked: Asked, column: str | None, by: str | None
) -> list[TimedRun]:
    """Return a run from each of two inputs. `by` names a column of runs."""
    names, runs, titles = _names_of(inputs[0], inputs[1], asked), [], list[str]()
    tables = [open_table(x, options) if is_path(x) or not is_vector(x) else None for x in inputs]
    for k, (name, side, wanted) in enumerate(zip(names, SIDES, asked.names, strict=True)):
        if (table := tables[k]) is None:
            unused = {"column": column, "candidate": by, side: wanted, **options.given()}
            checks.unused("with a list of values, only with a table", **unused)
            runs.append(_of_vector(inputs[k], name))
            continue
        read = partial(_read_run, table, options, beside=tables[1 - k])
        titles += table.head.names
        candidate = _candidate_column(table, by)
        values = _value_column(table, options, column, candidate)
        if candidate is None:
            reason = f"with two inputs, unless {option('candidate')} names a column of runs"
            checks.unused(reason, **{side: wanted})
            runs.append(read(name, values))
        else:
            spelled = wanted and table.label_in(candidate, wanted)
            label = choose_one(table.name, _runs_in(table, candidate), side, spelled, None)
            runs.append(read(spelled or name, values, (candidate, label)))
    require_declared_columns(options, titles)
    if len({run.column.casefold() for run in runs if run.column}) > 1:
        raise InputError(
            f"The old run's values are in {quote(runs[0].column)}, and the new run's in "
            f"{quote(runs[1].column)}. If that is one quantity, give both columns one name."
        )
    is_one_name = runs[0].name == runs[1].name
    return [replace(run, name=names[k]) for k, run in enumerate(runs)] if is_one_name else runs


def _runs_in(table: Table, candidate: str) -> list[str]:
    column = table.load([candidate]).column(candidate)
    return identifiers.complete_labels(column, "candidate").levels.to_list()


def _read_run(
    table: Table,
    options: ReadOptions,
    name: str,
    column: str,
    only: tuple[str, str] | None = None,
    *,
    beside: Table | None = None,
    theirs: Sequence[str] = (),
) -> TimedRun:
    """Read a column. `only` is the column of runs, and the label of the rows to read.

    The other run may have a table `beside` this one, or columns in it that are `theirs`.
    """
    by = [] if only is None else [only[0]]
    if table.log is not None:
        require_whole(table.log.provenance)
    summaries.refuse_summary_row(table, [column])
    refuse_tallies(table.head, [column, *theirs], options)
    failing = failed_labels(table, [column, *by], options, beside) | _crashes(table, column)
    failing = {title: bad for title, bad in failing.items() if title not in theirs}
    notes = (*table.notes, *note_on_repeats(table, column, by, options.id))
    own = table if only is None else table.keeping(only[0], [only[1]])
    (sample,) = read_samples(own, column, failing=failing, allow_repeats=options.allow_repeats)
    failures = tuple(
        Failures(title, count, sample.n, leaving_out(title, bad, set(table.levels(title)) - {*bad}))
        for title, bad in failing.items()
        if (count := sample.marked.get(title))
    )
    if not len(sample.values):
        raise InputError(
            f"Every request of {name} failed, by the column {quote(failures[0].column)} of "
            f"{table.name}, so it has no values to compare. If that column does not record "
            f"failures, name it with {option('not_failures')}."
        )
    ask_if_negative(column, [sample], options)
    successes = own
    for title, bad in failing.items():
        successes = successes.keeping(title, bad, is_wanted=False)
    notes += check_samples(successes, column, None, [sample], options)
    examples = _examples(own, _id_columns(table, options, [column, *by]))
    run = TimedRun(name, sample, column, column, failures, notes, examples=examples)
    if table.log is None or column != "score":
        return replace(run, is_logged_time=table.log is not None and column == "latency")
    metric = table.log.provenance.score or column
    run = replace(run, title=metric, column=metric, is_logged_score=True, better=table.log.better)
    return replace(run, grading=table.log.grading.get(own.levels("candidate")[0], {}))


def _id_columns(table: Table, options: ReadOptions, used: Sequence[str]) -> list[str]:
    """Return the ids that were given, those that would pair scores, and any that name examples.

    Row numbers count too: they cannot be told from ids, and the mistake only widens a limit.
    """
    if table.log is not None:
        return ["id"] if table.log.has_examples else []
    given = [table.head.column(name).name for name in as_names(options.id)]
    found = [each.name for each in identifiers.id_columns(table.head, used, DEFAULT_BOUNDS)]
    return list(dict.fromkeys([*given, *found[:1], *filter(identifiers.names_example_ids, found)]))


def _examples(table: Table, ids: Sequence[str]) -> list[Array]:
    return [each for title in ids for each in table.map(partial(_hashed_ids, title), [title])]


def _hashed_ids(column: str, batch: Batch) -> Array:
    return batch.column(column).coded.levels.hash().to_numpy()


def _crashes(table: Table, column: str) -> dict[str, list[str]]:
    """In logs, an attempt that crashed keeps its time and has no score."""
    if table.log is None or column == "score":
        return {}
    if "score" in table.head.names:
        return {"score": [""]} if "" in table.levels("score") else {}
    if table.log.has_crashes:
        raise InputError(
            f"In {table.name}, some attempts ended in an error. Name a score with "
            f"{option('metric')}, whose gaps tell which, and add {option('column', column)}."
        )
    return {}


def _two_columns(table: Table, options: ReadOptions, asked: Asked) -> Names:
    old, new = (None if name is None else table.head.column(name).name for name in asked.names)
    names = list(filter(None, [old, new]))
    if len(names) < 2:
        numeric = feature_names(table, exclude=_not_values(table, options))[0]
        if len(names := list(dict.fromkeys([*numeric, *names]))) != 2:
            raise InputError(
                f"{table.name} has {counted(len(names), 'column')} of numbers: "
                f"{listing(list(map(quote, names)))}. Name the two runs' columns with "
                f"{option('old')} and {option('new')}; or the values with {option('column')}, and "
                f"the column of runs with {option('candidate')}."
            )
    return choose_two(table.name, names, Asked(old, new))


def _of_column(table: Table, options: ReadOptions, name: str, other: str) -> TimedRun:
    """Read one column of a wide table, beside `other`. The shorter sample ends in empty cells."""
    # The failures in "pr_error" are not those of "main_ms".
    others = {*words.words_in(other)} - {*words.words_in(name)}
    theirs = [title for title in table.head.names if others and others <= {*words.words_in(title)}]
    theirs.append(other)
    if padding := int(table.load([name]).column(name).gaps()[::-1].argmin()):
        note = (
            f"Column {quote(name)} ends with {counted(padding, 'empty cell')}, taken to mean that "
            "its sample is shorter. If those requests failed, the verdict does not hold."
        )
        rows = table.load(table.head.names)
        shorter = Table.of(rows.take(np.arange(rows.n - padding)))
        table = replace(shorter, conditions=table.conditions, notes=(*table.notes, note))
    run = _read_run(table, options, name, name, theirs=theirs)
    return replace(run, column=None, is_column=True)


def _of_vector(values: Any, name: str) -> TimedRun:
    column = as_column(values, name)
    index = index_columns(values.index if is_series(values) else None, column.origin, {name})
    table = Table.of(Batch(column.origin, [*index, column], index=tuple(c.name for c in index)))
    (sample,) = read_samples(table, name)
    title = str(getattr(values, "name", None) or name)
    ask_if_negative(title, [sample], None)
    ids = _id_columns(table, ReadOptions(), [name])
    return TimedRun(name, sample, title, examples=_examples(table, ids))


def _candidate_column(table: Table, candidate: str | None) -> str | None:
    if candidate is None:
        return "candidate" if "candidate" in table.head.names else None
    return table.head.column(candidate).name


def _value_column(
    table: Table, options: ReadOptions, column: str | None, candidate: str | None
) -> str:
    if column is not None or table.log is not None:
        name = table.head.column(column or _logged_column(table, options.metric)).name
        if name == candidate:
            both = f"{as_given('column')} and {as_given('candidate')}"
            raise InputError(f"{both} are both {quote(name)}. Name two columns.")
        return name
    others = [*filter(None, [candidate]), *_not_values(table, options)]
    if len(names := feature_names(table, exclude=others)[0]) > 1:
        raise InputError(
            f"{table.name} has several columns of numbers: {listing(list(map(quote, names)))}. "
            f"Name one with {option('column')}."
        )
    return names[0]


def _logged_column(table: Table, metric: str | None) -> str:
    """Return the column of a log that is meant where none is named."""
    if metric in (None, "latency"):
        return "latency"
    if metric in ("tokens", "cost") or table.levels("latency") == [""]:
        return "score"
    raise Question(
        f"Is the quantile one of {quote(metric)}, or of the latency?",
        {
            f"Of {quote(metric)}": {"column": "score"},
            f"Of the latency. {quote(metric)} only tells what crashed": {"column": "latency"},
        },
    )


def _not_values(table: Table, options: ReadOptions) -> list[str]:
    """Return the columns that mark failures, or that were said not to, or to hold ids."""
    named = [*(options.failures or ()), *(options.not_failures or ()), *as_names(options.id)]
    found = [*failed_labels(table, (), options), *filter(table.has, named)]
    return [name for name in found if not words.is_time(name)]  # Times may mark their own failures.


def _names_of(old: Any, new: Any, asked: Asked) -> Names:
    """Name two inputs after their paths, or their own names, or else their sides."""
    if is_path(old) and is_path(new):
        paths = distinct_paths(old)[:1] + distinct_paths(new)[:1]
        # One file may hold both runs, but only under two names.
        return path_names(*(distinct_paths(paths) if asked.old == asked.new else paths)) or SIDES
    one, other = (getattr(each, "name", None) for each in (old, new))
    are_named = isinstance(one, str) and isinstance(other, str) and one and other
    return (str(one), str(other)) if are_named and one != other else SIDES
