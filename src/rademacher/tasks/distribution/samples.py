"""The values to describe, group by group, from arrays or from a table."""

import os
from dataclasses import dataclass, replace

from rademacher.core import checks, cluster
from rademacher.core.errors import InputError
from rademacher.core.flags import option
from rademacher.io.open import open_table
from rademacher.tables import summaries
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.failures import Failures, failures_in, require_declared_columns
from rademacher.tables.frames import as_column, common_index
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import note_on_repeats
from rademacher.tables.samples import Sample, check_samples, read_samples
from rademacher.tables.shapes import refuse_tallies
from rademacher.tables.table import LogFacts, Table


@dataclass(frozen=True)
class Samples:
    """The groups of one column's values, and what was seen in reading them."""

    column: str
    by: str | None
    groups: list[Sample]
    notes: tuple[str, ...] = ()
    failures: tuple[Failures, ...] = ()
    where: tuple[str, ...] = ()
    log: LogFacts | None = None


def samples_of(
    x: object, column: str | None, by: object, options: ReadOptions, scheduler: str | None
) -> Samples:
    """Read the values: a column of the table `x`, or else `x` itself."""
    with cluster.joining(scheduler):
        if column is not None:
            return _of_table(open_table(x, options), column, by, options)
        if isinstance(x, str | os.PathLike):
            raise InputError(f"Name the table's column of numbers with {option('column')}.")
        checks.unused("without column, which names a column of a table", **options.given())
        if by is None and cluster.is_dask(x):
            table = open_table(x, options)
            return Samples("x", None, read_samples(table, _only_column(table, "x")))
        columns = [_as_column(x, "x"), *([] if by is None else [_as_column(by, "by")])]
        if len(columns[-1]) != len(columns[0]):
            raise InputError(f"by has {len(columns[1]):,} labels for {len(columns[0]):,} values.")
        common_index({"x": x, "by": by})
        table, labels = Table.of(Batch(columns[0].origin, columns)), None if by is None else "by"
        name = str(getattr(x, "name", None) or "x")
        return Samples(name, labels, read_samples(table, "x", labels))


def _of_table(table: Table, column: object, by: object, options: ReadOptions) -> Samples:
    names = [table.head.column(str(name)).name for name in (column, by) if name is not None]
    values, labels = names[0], None if by is None else names[1]
    summaries.refuse_summary_row(table, [values])
    refuse_tallies(table.head, names, options)
    require_declared_columns(options, table.head.names)
    samples = read_samples(table, values, labels, allow_repeats=options.allow_repeats)
    notes = table.notes + note_on_repeats(table, values, names[1:])
    failures = tuple(failures_in(table, names, options))
    if table.log and table.log.has_crashes and values != "score" and table.has("score"):
        # An attempt that crashed keeps its time and has no score.
        gaps = table.load(["score"]).column("score").gaps()
        crashes = Failures("score", int(gaps.sum()), len(gaps), option("where", "score!="))
        failures += (crashes,) if crashes.failed else ()
    notes += check_samples(table, values, labels, samples, options, can_split=by is None)
    return Samples(values, labels, samples, notes, failures, options.where or (), table.log)


def _as_column(values: object, name: str) -> Column:
    """Return a list, an array or a series as a column. One on Dask is loaded."""
    if not cluster.is_dask(values):
        return as_column(values, name)
    table = open_table(values, ReadOptions())
    return replace(table.load([_only_column(table, name)]).columns[0], name=name)


def _only_column(table: Table, name: str) -> str:
    names = [each for each in table.head.names if each not in table.head.index]
    if len(names) != 1:
        raise InputError(f"{name} must be one column, and {table.name} has {len(names):,}.")
    return names[0]
