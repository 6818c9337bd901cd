"""A table's numeric columns as a matrix, with no declared range and no gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, listing, quote
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.column import LOOSE_VALUES, Column, earliest_fault
from rademacher.tables.plan import ReadPlan


@dataclass(frozen=True, eq=False)
class Features:
    """One row per example, one named column per feature."""

    values: FloatArray
    names: tuple[str, ...]


def complete_numbers(column: Column) -> FloatArray:
    """Return a column's numbers, refusing empty cells."""

    def refuse_gaps() -> None:
        if (gaps := column.gaps()).any():
            row = int(gaps.argmax())
            option = f" with --where {quote(f'{column.name}!={column.label(row)}')}"
            raise column.error(
                row,
                "the value is missing. Fill it in, or leave out such rows"
                f"{option * (column.origin.source != LOOSE_VALUES)}; the answer is then about the "
                "other rows only.",
            )

    return earliest_fault([column.numbers, refuse_gaps])[0]


def matrix_of(names: Sequence[str], table: Batch) -> FloatArray:
    """Return these columns side by side."""
    return np.column_stack(
        earliest_fault(partial(complete_numbers, table.column(n)) for n in names)
    )


def feature_names(
    plan: ReadPlan, *, only: Sequence[str] = (), exclude: Sequence[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the columns named in `only`, or else all but ids, text and `exclude`; and notes."""
    head = plan.head
    skipped = {head.column(name).name for name in exclude}
    chosen, notes = [head.column(name).name for name in only if name not in skipped], plan.notes
    if not only:
        ids = identifiers.id_columns(head, skipped, (-np.inf, np.inf))
        rest = [column for column in head.columns if column.name not in skipped]
        spare = plan.empty_columns | plan.fixed_columns
        left_out = [c.name for c in rest if c in ids or c.is_text or c.name in spare]
        chosen = [column.name for column in rest if column.name not in left_out]
        if left_out:
            names = listing(list(map(quote, left_out)))
            notes += (f"Left out of {head.source} as ids or text: {names}.",)
    if not chosen:
        raise InputError(f"{head.source} has no column of numbers to use.")
    return tuple(chosen), notes
