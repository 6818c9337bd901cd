"""Tables made ready to arrange: shapes checked, shared columns copied in, and roles found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rademacher.core.errors import InputError, counted, listing, nearest, quote
from rademacher.tables import identifiers, shapes
from rademacher.tables.batch import Batch
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import ScoreTable, find_roles
from rademacher.tables.table import Table


def score_tables(
    tables: Sequence[Table], options: ReadOptions, *, by: Sequence[str] = (), are_runs: bool = False
) -> list[ScoreTable]:
    """Say what each table's columns mean, without reading its scores.

    `are_runs` says that every table holds candidates, even one that alone has the true labels.
    """
    tables = [table.prepared(options) for table in tables]
    for name in by:
        if not any(table.has(name) for table in tables):
            tables[0].head.column(name)  # Raises, with the nearest names.
    tables = _with_shared_columns(tables, options, are_runs)
    options = replace(options, exclude=[_as_spelled(name, tables) for name in options.excluded])  # type: ignore[arg-type]
    tables = [shapes.as_examples(table, options, by) for table in tables]
    _check_excluded(tables, options)
    found = []
    for table in tables:
        roles = find_roles(table, options, by)
        if roles.candidate is not None and options.excluded:
            table = table.keeping(roles.candidate, options.excluded, is_wanted=False)
        found.append(ScoreTable(table, roles))
    return found


def _as_spelled(name: str, tables: Sequence[Table]) -> str:
    """Return the only column that differs from a name just in case, or else the name."""
    alike = {own for t in tables for own in t.head.names if own.casefold() == name.casefold()}
    return alike.pop() if len(alike) == 1 else name


def _check_excluded(tables: Sequence[Table], options: ReadOptions) -> None:
    known = {name for table in tables for name in table.head.names}
    if options.candidate is not None and not known.issuperset(options.excluded):
        known.update(name for table in tables for name in table.levels(options.candidate))
    for name in options.excluded:
        if name not in known:
            raise InputError(
                f"{listing([table.name for table in tables])} has no column {quote(name)} to "
                f"exclude. The nearest names are {nearest(name, sorted(known))}."
            )


def _with_shared_columns(
    tables: Sequence[Table], options: ReadOptions, are_runs: bool
) -> list[Table]:
    """Copy the truth, strata, groups and denominators, by id, to the tables that lack them."""
    labelled = [table for table in tables if options.label and table.has(options.label)]
    truth = labelled[0] if len(labelled) == 1 < len(tables) and not are_runs else None
    shared = list(filter(None, [options.label, options.strata, options.per, *options.related]))
    completed = []
    for table in (table for table in tables if table is not truth):
        for lender in tables:
            if lacking := [name for name in shared if lender.has(name) and not table.has(name)]:
                table = _borrowing(table, lender, lacking, options, is_truth=lender is truth)
        completed.append(table)
    return completed


def _id_of(table: Table, options: ReadOptions) -> str:
    head = table.head
    if options.id is not None:
        return head.column(options.id).name
    taken = [head.column(name).name for name in options.companions.values() if table.has(name)]
    for column in identifiers.id_columns(head, taken, options.score_range):
        if column.is_text or not identifiers.is_saved_index(column):
            return column.name
    raise InputError(
        f"{table.name} has no id column, so its labels cannot be matched with predictions. Add "
        "one to each file, or name it with --id."
    )


def _borrowing(
    table: Table, lender: Table, names: Sequence[str], options: ReadOptions, *, is_truth: bool
) -> Table:
    """Return a table, now in memory, with some of the lender's columns matched to it by id."""
    id = _id_of(lender, options)
    lent, rows = lender.load([id, *names]), table.load(table.head.names)
    identifiers.require_labels(lent.column(id), "id")
    codes, known = lent.column(id).coded
    firsts = np.unique(codes, return_index=True)[1]
    for column in map(lent.column, names):
        if (differs := column.text != column.text[firsts[codes]]).any():
            raise column.error(
                int(differs.arg_true()[0]),
                f"the id is repeated, and an earlier row differs. Give each example one "
                f"{quote(column.name)}, or add the column to {table.name} too.",
            )
    own = rows.column(id if table.has(id) else _id_of(table, options))
    places = own.text.replace_strict(known, pl.Series(firsts), default=None)
    notes = list(table.notes)
    if absent := places.null_count():
        row = int(places.is_null().arg_true()[0])
        problem = f"{lender.name} has no {quote(names[0])} for {counted(absent, 'row')}"
        if options.missing != "drop" or absent == rows.n:
            drop = ", or use --missing drop" if absent < rows.n else ""
            raise own.error(
                row, f"{problem}, such as {quote(own.label(row))}. Add them there{drop}."
            )
        notes.append(f"{problem} of {table.name}, which are left out.")
        rows = rows.take(np.flatnonzero(places.is_not_null().to_numpy()))
    if is_truth:
        notes += _notes_on_truth(
            lent, known.filter(~known.is_in(own.text.implode())), table, options
        )
    matched = lent.take(places.drop_nulls().to_numpy())
    columns = [*rows.columns, *dict.fromkeys(map(matched.column, names))]
    joined = Table.of(replace(rows, columns=columns, notes=tuple(notes)))
    # Each cell keeps the notation of its own file.
    notations = {column.name: column.notation for column in columns if column.notation is not None}
    return replace(joined, notations=notations, conditions=table.conditions)


def _notes_on_truth(
    truth: Batch, unanswered: pl.Series, table: Table, options: ReadOptions
) -> list[str]:
    """Say that a file holds only the true labels, and refuse predictions that skip some of them."""
    notes = [
        *truth.notes,
        f"{truth.source} gives the true labels. None of its columns is a candidate.",
    ]
    if unanswered.is_empty():
        return notes
    problem = f"{table.name} has no row for {counted(len(unanswered), 'labelled example')}"
    if options.missing != "drop":
        raise InputError(
            f"{problem}, such as {quote(unanswered[0])}. Add rows for them, which may be empty "
            "beside the id, or use --missing drop."
        )
    return [*notes, f"{problem}, which are left out."]
