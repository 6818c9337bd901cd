"""Keeping only some rows of a table, by COLUMN=VALUE or COLUMN!=VALUE."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

import numpy as np

from rademacher.core.arrays import BoolArray
from rademacher.core.errors import InputError, listing, nearest, quote
from rademacher.core.flags import option
from rademacher.tables import cells
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column

_CONDITION = re.compile(r"(.+?)(!=|==?)(.*)", re.DOTALL)
_LEVELS_SUGGESTED = 1000


@dataclass(frozen=True)
class Condition:
    """A column must hold one of some labels, or must hold none of them."""

    column: str
    labels: tuple[str, ...]
    is_wanted: bool


def parse(written: str) -> tuple[str, str, bool]:
    """Return a condition's column and value, and whether rows with that value are the ones kept."""
    parts = _CONDITION.fullmatch(written)
    if parts is None:
        raise InputError(
            f"Write {option('where', 'COLUMN=VALUE')}, or COLUMN!=VALUE, not {quote(written)}."
        )
    name, operator, value = (part.strip() for part in parts.groups())
    return name, value, operator != "!="


def kept_rows(conditions: Sequence[Condition], batch: Batch) -> BoolArray:
    """Mark the rows that meet every condition."""
    kept = np.ones(batch.n, dtype=bool)
    for each in conditions:
        kept &= batch.column(each.column).text.is_in(each.labels).to_numpy() == each.is_wanted
    return kept


def find_label(pieces: Iterable[Column], value: str, whose: str) -> str:
    """Return the label that a value names: itself, or the only one with its number or truth."""
    wanted, alike, seen = meaning(value), dict[str, None](), dict[str, None]()
    for column in pieces:
        if (column.text == value).any():
            return value
        levels = column.text.unique(maintain_order=True)
        seen |= dict.fromkeys(levels[:_LEVELS_SUGGESTED] if len(seen) < _LEVELS_SUGGESTED else ())
        # An empty value may find NA, but the country NA never finds an empty cell.
        if not isinstance(wanted, str) or not value:
            alike |= dict.fromkeys(level for level in levels if meaning(level) == wanted)
    if not value and "NA" in alike and not all(map(cells.is_value, seen)):
        raise InputError(
            f"{whose} has no empty cell, and its 'NA' may be a label, such as a country. "
            "If you mean those rows, write NA as the value."
        )
    if len(alike) > 1:
        raise InputError(
            f"{whose} has no {quote(value)}, and several values like it: "
            f"{listing(list(map(quote, alike)))}. Write one of them exactly."
        )
    if value and not alike:
        near = nearest(value, list(seen)[:_LEVELS_SUGGESTED])
        raise InputError(f"{whose} never holds {quote(value)}. The nearest values are {near}.")
    return next(iter(alike), value)


def meaning(label: str) -> str | Decimal:
    """Return a label's exact number if it has just one, "" for any kind of gap, or its text."""
    numbers = set(cells.readings(label).values())
    if any(map(math.isnan, numbers)):
        return ""
    try:
        return Decimal(label) if numbers else label
    except InvalidOperation:
        return Decimal(repr(numbers.pop())) if len(numbers) == 1 else label
