"""True labels in a file of their own, joined by id to the files of predictions, in memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rademacher.core.errors import InputError, counted, quote
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.layouts import Layout
from rademacher.tables.parts.base import Source
from rademacher.tables.plan import ReadPlan


def with_truth(plans: Sequence[ReadPlan], layout: Layout) -> Sequence[ReadPlan]:
    """If one file alone has the labels, return the others, each with a copy of them."""
    labelled = [plan for plan in plans if layout.label and has_column(plan.head, layout.label)]
    if len(plans) == 1 or len(labelled) != 1:
        return plans
    (truth,) = labelled
    id = id_of(truth.head, layout)
    named = filter(None, [layout.label, layout.strata, *layout.related])
    shared = [truth.head.column(name).name for name in named if has_column(truth.head, name)]
    labels = truth.load([id, *shared])
    ids = labels.column(id)
    identifiers.require_labels(ids, "id")
    if not ids.text.is_unique().all():
        row = int((~ids.text.is_first_distinct()).arg_true()[0])
        raise ids.error(row, "the id is repeated. Give each example one row of true labels.")
    return [_joined(plan, labels, id, layout) for plan in plans if plan is not truth]


def has_column(table: Batch, name: str) -> bool:
    """Whether a table has this column, in any letter case."""
    return name.casefold() in map(str.casefold, table.names)


def id_of(head: Batch, layout: Layout) -> str:
    """Return the column by which another table's labels are matched with this one's rows."""
    if layout.id is not None:
        return head.column(layout.id).name
    taken = [
        head.column(name).name for name in layout.companions.values() if has_column(head, name)
    ]
    for column in identifiers.id_columns(head, taken, layout.bounds):
        if column.is_text or not identifiers.is_saved_index(column):
            return column.name
    raise InputError(
        f"{head.source} has no id column, so its labels cannot be matched with predictions. Add "
        "one to each file, or name it with id."
    )


def _joined(plan: ReadPlan, labels: Batch, id: str, layout: Layout) -> ReadPlan:
    table = plan.load(plan.head.names)
    own, known = table.column(id), labels.column(id).text
    rows = own.text.replace_strict(known, pl.int_range(len(known), eager=True), default=None)
    if rows.has_nulls():
        row = int(rows.is_null().arg_true()[0])
        raise own.error(
            row, f"{labels.source} has no label for {quote(own.label(row))}. Add it there."
        )
    notes = (
        *labels.notes,
        f"{labels.source} gives the true labels. None of its columns is a candidate.",
    )
    if len(unanswered := np.setdiff1d(np.arange(labels.n), rows.to_numpy())):
        problem = f"{table.source} has no row for {counted(len(unanswered), 'labelled example')}"
        if layout.missing != "drop":
            raise InputError(
                f"{problem}, such as {quote(known[int(unanswered[0])])}. Add rows for them, which "
                "may be empty beside the id, or set missing to 'drop'."
            )
        notes += (f"{problem}, which are left out.",)
    matched = labels.take(rows.to_numpy().astype(np.int64))
    added = [column for column in matched.columns if not has_column(table, column.name)]
    table = replace(table, columns=[*table.columns, *added], notes=table.notes + notes)
    # Each cell keeps the notation of its own file.
    notations = {c.name: c.notation for c in table.columns if c.notation is not None}
    head = table.first(plan.head.n)
    return ReadPlan(Source.of(table), head, plan.conditions, notations, table.notes)
