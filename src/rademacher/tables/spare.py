"""Columns with no role, which are read beside the scores if they may show related rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from rademacher.tables import identifiers, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, Column
from rademacher.tables.table import Table

SPARE = "spare "
"""What the role of a spare column starts with. Its name follows."""

_MOST_COLUMNS = 12
_LONGEST_LABEL = 40
# With fewer repeats than this, the design effect is too small to matter.
_LEAST_REPEATS = 0.05


def worth_reading(table: Table, names: Iterable[str], key: Sequence[str] = ()) -> list[str]:
    """Return those of the columns whose labels, in the first rows, recur between examples.

    Rows that share a `key` are one example, as in a long table.
    """
    if not (columns := list(filter(_holds_labels, map(table.head.column, names)))):
        return []
    head, firsts = table.head, np.arange(table.head.n)
    if key:
        firsts = identifiers.joint_labels(head, key).arg_unique().to_numpy()
    # Of the rows that share a label, the head may hold only this share.
    seen = head.n / table.most_rows if table.most_rows else 0.0
    found = []
    for column in columns:
        labels = column.text.gather(firsts)
        labels = labels.filter(labels != "")
        repeats = len(labels) - labels.n_unique()
        # Whole runs of the examples may follow each other, so that the head shows no repeat.
        may_repeat_later = seen < 1 and _is_named_for_repeats(column.name)
        if repeats > _LEAST_REPEATS * seen * len(firsts) or may_repeat_later:
            found.append(column.name)
    return sorted(found, key=lambda name: not is_sampled(name))[:_MOST_COLUMNS]


def is_sampled(name: str) -> bool:
    """Whether a column's name says that its values are a sample, and no fixed set of subjects."""
    return identifiers.names_an_id(name) or words.names_a_unit(name)


def _is_named_for_repeats(name: str) -> bool:
    return identifiers.names_example_ids(name) or words.names_a_unit(name)


def _holds_labels(column: Column) -> bool:
    """Whether a column is words or whole numbers, and is neither 0/1 scores nor an outcome."""
    if identifiers.is_saved_index(column) or words.names_an_outcome(column.name):
        return False
    if isinstance(column.values, pl.Series) and column.values.dtype.is_nested():
        return False
    if column.is_text or identifiers.holds_ids(column):
        return True
    numbers = column.readable_numbers()
    numbers = numbers[np.isfinite(numbers)]
    return bool(((numbers != 0) & (numbers != 1)).any() and not (numbers % 1).any())


def spare_labels(names: Sequence[str], batch: Batch) -> dict[str, Coded]:
    """Return the columns' labels by role. A long label, such as a passage, is kept as its hash."""
    labels = {}
    for name in names:
        codes, levels = batch.column(name).coded
        if (is_long := levels.str.len_bytes() > _LONGEST_LABEL).any():
            levels = ("#" + levels.hash().cast(pl.String)).zip_with(is_long, levels)
        labels[SPARE + name] = Coded(codes, levels)
    return labels
