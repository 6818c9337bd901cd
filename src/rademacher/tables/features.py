"""A table's numeric columns as a matrix, with no declared range and no gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, listing, quote
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.column import earliest_fault
from rademacher.tables.store import Decoded, store
from rademacher.tables.table import Table


@dataclass(frozen=True, eq=False)
class Features:
    """One row per example, one named column per feature."""

    values: FloatArray
    names: tuple[str, ...]


def matrix_of(names: Sequence[str], batch: Batch) -> FloatArray:
    """Return these columns side by side."""
    return np.array(earliest_fault(batch.column(name).complete_numbers for name in names)).T


def read_features(table: Table, names: Sequence[str], *, may_stay_remote: bool) -> Features:
    """Return these columns of every row. Many of them are held in a temporary file."""

    def decode(batch: Batch) -> Decoded:
        return Decoded({"features": matrix_of(names, batch)}, {}, batch.n)

    stored = store(table, decode, names, may_stay_remote=may_stay_remote)
    return Features(stored.arrays["features"], tuple(names))


def feature_names(
    table: Table, *, only: Sequence[str] = (), exclude: Sequence[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the columns named in `only`, or else all but ids, text and `exclude`; and notes."""
    head = table.head
    skipped = {head.column(name).name for name in exclude}
    chosen, notes = [head.column(name).name for name in only if name not in skipped], table.notes
    if not only:
        ids = identifiers.id_columns(head, skipped, (-np.inf, np.inf))
        rest = [column for column in head.columns if column.name not in skipped]
        spare = table.empty_columns | table.fixed_columns
        left_out = [c.name for c in rest if c in ids or c.is_text or c.name in spare]
        chosen = [column.name for column in rest if column.name not in left_out]
        if left_out:
            names = listing(list(map(quote, left_out)))
            notes += (f"Left out of {head.source} as ids or text: {names}.",)
    if not chosen:
        raise InputError(f"{head.source} has no column of numbers to use.")
    return tuple(chosen), notes
