"""Keeping only some rows of a table."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rademacher.core import cells
from rademacher.core.arrays import BoolArray
from rademacher.core.errors import InputError, counted, nearest, quote
from rademacher.core.table import Column, Table

CONDITION = re.compile(r"(.+?)(!=|==?)(.*)", re.DOTALL)


def rows_where(table: Table, conditions: Sequence[str]) -> Table:
    """Keep the rows that meet every condition: COLUMN=VALUE or COLUMN!=VALUE.

    No value stands for an empty cell.
    """
    if not conditions:
        return table
    kept = np.ones(table.n, dtype=bool)
    for condition in conditions:
        parts = CONDITION.fullmatch(condition)
        if parts is None:
            raise InputError(f"where takes COLUMN=VALUE or COLUMN!=VALUE, not {quote(condition)}.")
        name, operator, value = (part.strip() for part in parts.groups())
        kept &= equal_to(table.column(name), value) != (operator == "!=")
    wanted = " and ".join(map(quote, conditions))
    if not kept.any():
        raise InputError(f"No row of {table.source} has {wanted}.")
    note = f"Kept {counted(int(kept.sum()), 'row')} of {table.n:,}, with {wanted}."
    return replace(table.take(np.flatnonzero(kept)), notes=(*table.notes, note))


def equal_to(column: Column, value: str) -> BoolArray:
    """Mark the cells that hold a value, however a number or a gap is spelled."""
    codes, levels = column.coded
    matches = np.array([meaning(level) == meaning(value) for level in levels])
    if value and not matches.any():
        raise InputError(
            f"Column {quote(column.name)} of {column.origin.source} never holds {quote(value)}. "
            f"The nearest values are {nearest(value, levels[:1000])}."
        )
    return matches[codes]


def meaning(label: str) -> str | float:
    """Return a label's number if it has just one, "" for any kind of gap, and else its text."""
    numbers = set(cells.readings(label).values())
    if any(np.isnan(list(numbers))):
        return ""
    return numbers.pop() if len(numbers) == 1 else label
