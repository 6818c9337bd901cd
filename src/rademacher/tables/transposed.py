"""A table with a row for each candidate, turned to have a row for each example."""

import numpy as np
import polars as pl

from rademacher.core import checks
from rademacher.core.errors import InputError, listing, quote
from rademacher.core.flags import option
from rademacher.tables import identifiers, summaries, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column, Origin
from rademacher.tables.decode import in_range
from rademacher.tables.options import ReadOptions
from rademacher.tables.shapes import model_column, refuse_search
from rademacher.tables.table import Table


class _Transposed(Origin):
    """Each position is the name of one of the user's columns."""

    def place(self, row: int, column: str | None = None) -> str:
        where = super().place(row)
        return where if column is None else f"{where}, row {quote(column)}"


def transposed(table: Table, options: ReadOptions) -> Table:
    """Return the turned table. `id` names the candidates, and `exclude` a row or a column."""
    columns_named = ("candidate", "group", "label", "strata", "cluster", "per", "proxy")
    given = {name: getattr(options, name) for name in columns_named}
    checks.unused(f"with {option('rows', 'candidates')}", **given)
    head = table.head
    refuse_search(head)
    kept = [column for column in head.columns if column.name not in options.excluded]
    labels = [c for c in kept if c.is_text or c.name in head.index or identifiers.is_saved_index(c)]
    named = head.column(options.id) if options.id else model_column(head)
    if named is None:
        named = next((c for c in labels if c.is_text), labels[0] if labels else None)
    skipped = {*table.fixed_columns, *(column.name for column in labels)}
    examples = [c.name for c in kept if c is not named and c.name not in skipped]
    if not examples:
        raise InputError(f"{head.source} has no column of scores. Give each example a column.")
    summary = f"{words.ACCURACY}|{words.COUNT}|rank"
    for name in examples:
        if summaries.names_a_summary(name) or words.is_named(summary, name):
            raise InputError(
                f"Column {quote(name)} of {head.source} looks like a summary. Exclude it, or "
                f"rename it if it is an example. Accuracies alone are read with {option('count')}."
            )

    batch = table.load(examples if named is None else [named.name, *examples])
    names = identifiers.candidate_names(batch, named, "Give each one row and its own name.")
    rows = [row for row, name in enumerate(names) if name not in options.excluded]
    if not rows:
        raise InputError(f"Every candidate in {head.source} is excluded. Keep at least one.")
    batch = batch.take(np.array(rows))
    if named is not None:
        summaries.refuse_summary_ids(batch.column(named.name))
    values = np.array([in_range(batch.column(name), options.score_range) for name in examples]).T

    origin = _Transposed(head.source, "column", np.array(list(map(quote, examples))))
    ids = Column(options.id or "(columns)", pl.Series(examples), origin)
    columns = [Column(names[row], each, origin) for row, each in zip(rows, values, strict=True)]
    # What was excluded stays by name, so that a misspelt exclusion is still told from it.
    excluded = set(options.excluded) & {*head.names, *names}
    columns += [Column(name, np.full(len(examples), np.nan), origin) for name in sorted(excluded)]
    notes = table.notes
    if left_out := [quote(c.name) for c in kept if c is not named and c.name in skipped]:
        notes += (f"Left out of {head.source} as labels: {listing(left_out)}.",)
    turned = Batch(origin, [ids, *columns], notes, index=(ids.name,))
    return Table.of(turned).prepared(ReadOptions())
