"""Tables made ready to arrange: shapes checked, shared columns copied in, and roles found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rademacher.core.errors import InputError, counted, listing, nearest, quote
from rademacher.core.flags import option
from rademacher.tables import doubts, identifiers, shapes, summaries
from rademacher.tables.batch import Batch, stacked
from rademacher.tables.column import Column
from rademacher.tables.options import ReadOptions
from rademacher.tables.roles import ScoreTable, find_roles
from rademacher.tables.shapes import refuse_folds
from rademacher.tables.table import Table
from rademacher.tables.transposed import transposed


def score_tables(
    tables: Sequence[Table],
    options: ReadOptions,
    *,
    by: Sequence[str] = (),
    are_runs: bool = False,
    are_named: bool = False,
    are_arms: bool = False,
) -> list[ScoreTable]:
    """Say what each table's columns mean, without reading its scores, or ask.

    `are_runs` says that every table holds candidates, even one that alone has the true labels.
    `are_named` says that the caller has named the only candidates that will be read.
    `are_arms` says that the candidates scored different examples, which then need no ids.
    """
    tables = [table.prepared(options) for table in tables]
    named = [*(options.score or ()), *(options.reverse or ())]
    for name in by if options.rows == "candidates" else [*by, *named]:
        if not any(table.has(name) for table in tables):
            tables[0].head.column(name)  # Raises, with the nearest names.
    tables = _with_shared_columns(tables, options, are_runs)
    options = replace(options, exclude=[_as_spelled(name, tables) for name in options.excluded])  # type: ignore[arg-type]
    tables = [table.with_letters(table.head.names) for table in tables]
    if options.rows == "candidates":
        tables = [transposed(table, options) for table in tables]
    _check_excluded(tables, options)
    found = []
    for table in tables:
        _require_named_scores(table, options)
        refuse_folds(table.head, options, options.candidate)
        roles = find_roles(table, options, by, are_arms=are_arms)
        if roles.candidate is not None and options.excluded:
            table = table.keeping(roles.candidate, options.excluded, is_wanted=False)
            if next(table.batches([roles.candidate]), None) is None:
                raise InputError(f"Every candidate in {table.name} is excluded. Keep at least one.")
        found.append(each := ScoreTable(table, roles))
        shapes.refuse_other_rows(each, options)
        # A comparison reads only the two runs that were named, so a count may be among the rest.
        unread = roles.scores if are_named and not options.score else ()
        shapes.refuse_tallies(table.head, {*roles.columns} - {*unread}, options)
        # Before any question about the columns, whose answer may insist on every row too.
        if options.rows != "examples":
            labels = [*roles.key, *filter(None, [roles.candidate])]
            summaries.refuse_summary_row(table, roles.scores, labels)
        doubts.require_plain(each, options, are_named=are_named)
    scored = {name.casefold() for each in found for name in each.roles.scores}
    if strays := [quote(name) for name in options.reverse or () if name.casefold() not in scored]:
        raise InputError(
            f"{option('reverse')} takes columns of scores, and {listing(strays)} is none. To flag "
            f"the other class, use {option('positive')}."
        )
    return found


def _require_named_scores(table: Table, options: ReadOptions) -> None:
    if options.score is None or any(map(table.has, options.score)):
        return
    if options.proxy is not None:
        raise InputError(
            f"{table.name} lacks people's scores, {quote(options.score[0])}. Put them in one table "
            "with the judge's, and leave their cell empty where nobody scored the row."
        )
    table.head.column(options.score[0])  # Raises, with the nearest names.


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
    # Among several candidates, a denominator such as tokens may be each one's own.
    per = options.per if are_runs else None
    shared = list(filter(None, [options.label, options.strata, per, *options.related]))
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
        f"one to each file, or name it with {option('id')}."
    )


def _borrowing(
    table: Table, lender: Table, names: Sequence[str], options: ReadOptions, *, is_truth: bool
) -> Table:
    """Return a table, now in memory, with some of the lender's columns matched to it by id."""
    id = _id_of(lender, options)
    lent, rows = lender.load([id, *names]), table.load(table.head.names)
    codes, known = identifiers.complete_labels(lent.column(id), "id")
    firsts = np.unique(codes, return_index=True)[1]
    for column in map(lent.column, names):
        column.refuse(
            column.text != column.text[firsts[codes]],
            f"the id is repeated, and an earlier row differs. Give each example one "
            f"{quote(column.name)}, or add the column to {table.name} too.",
        )
    own = rows.column(id if table.has(id) else _id_of(table, options))
    places = own.text.replace_strict(known, pl.Series(firsts), default=None)
    notes, dropped = list(table.notes), frozenset(own.text.filter(places.is_null()))
    if absent := places.null_count():
        problem = f"{lender.name} has no {quote(names[0])} for {counted(absent, 'row')}"
        if options.missing != "drop" or absent == rows.n:
            drop = f", or use {option('missing', 'drop')}" if absent < rows.n else ""
            row = int(places.is_null().arg_true()[0])
            example = quote(own.label(row))
            raise own.error(row, f"{problem}, such as {example}. Add them there{drop}.")
        notes.append(f"{problem} of {table.name}, which are left out.")
        rows = rows.take(np.flatnonzero(places.is_not_null().to_numpy()))
    matched = places.drop_nulls().to_numpy()
    if is_truth:
        notes += lent.notes
        notes.append(f"{lent.source} gives the true labels. None of its columns is a candidate.")
        # An example with no prediction is a gap like any other.
        if len(unanswered := firsts[(~known.is_in(own.text.implode())).to_numpy()]):
            copied = [*filter(None, [options.candidate]), *(c.column for c in table.conditions)]
            rows = _with_empty_rows(rows, own.name, lent.take(unanswered).column(id), copied)
            matched = np.concatenate([matched, unanswered])
    columns = [*rows.columns, *dict.fromkeys(map(lent.take(matched).column, names))]
    joined = Table.of(replace(rows, columns=columns, notes=tuple(notes)))
    # Each cell keeps the notation of its own file.
    notations = {column.name: column.notation for column in columns if column.notation is not None}
    return replace(joined, notations=notations, conditions=table.conditions, dropped_ids=dropped)


def _with_empty_rows(rows: Batch, id: str, ids: Column, copied: Sequence[str]) -> Batch:
    """Add a row for each of these ids, empty but for some columns `copied` from the first row."""
    first = rows.take(np.zeros(len(ids), np.int64))
    cells = {column.name: column.values for column in map(first.column, copied)} | {id: ids.text}
    columns = [
        replace(column, values=cells.get(column.name, np.full(len(ids), np.nan)), origin=ids.origin)
        for column in first.columns
    ]
    return stacked([rows, Batch(ids.origin, columns)], rows.source)
