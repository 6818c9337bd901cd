"""Some rows of a table, in memory: named columns, and where each row came from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import InputError, counted, nearest, quote
from rademacher.tables.column import Column, Origin

MOST_CELLS = 100_000_000
MOST_COLUMNS = 200_000
UNNAMED_INDEX = "(index)"


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table past the limits, before it is built."""
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{source} reaches {counted(rows, 'row')} by {counted(columns, 'column')}. The limits "
            f"are {MOST_CELLS:,} cells and {MOST_COLUMNS:,} columns; pass more as a NumPy array."
        )


@dataclass(frozen=True, eq=False)
class Batch:
    """Columns of one length, with distinct names and at least one row."""

    origin: Origin
    columns: Sequence[Column]
    notes: tuple[str, ...] = ()
    index: tuple[str, ...] = ()
    """The columns that were a data frame's index."""
    absent: Mapping[str, str] = field(default_factory=dict)
    """Why a column that one might expect is not there. Only its use is an error."""

    def __post_init__(self) -> None:
        if not any(map(len, self.columns)):
            raise InputError(f"{self.source} has no rows of data.")
        name, uses = Counter(self.names).most_common(1)[0]
        if uses > 1:
            raise InputError(
                f"{self.source} has {uses} columns named {quote(name)}. Give each its own name."
            )
        for column in self.columns:
            if len(column) != self.n:
                raise InputError(
                    f"In {self.source}, {quote(column.name)} has {counted(len(column), 'row')} "
                    f"and {quote(self.columns[0].name)} has {self.n:,}. Give every column one "
                    "value per example."
                )

    @property
    def source(self) -> str:
        """The file's name, or a phrase such as "the data frame"."""
        return self.origin.source

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.columns[0])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The columns' names, in order."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return dict(zip(self.names, self.columns, strict=True))

    def place(self, row: int, column: str | None = None) -> str:
        """Name a row, or a cell, as it is found in the user's file."""
        return self.origin.place(row, column)

    def column(self, name: str) -> Column:
        """Return the column of that name, or the only one that differs from it just in case."""
        if name in self._by_name:
            return self._by_name[name]
        alike = [c for c in self.columns if c.name.casefold() == str(name).casefold()]
        if len(alike) == 1:
            return alike[0]
        raise InputError(
            self.absent.get(name)
            or f"{self.source} has no column {quote(name)}. "
            f"The nearest names are {nearest(str(name), self.names)}."
        )

    def select(self, names: Iterable[str] | None) -> "Batch":
        """Return only these columns, or all for None."""
        if names is None:
            return self
        return replace(self, columns=list(dict.fromkeys(map(self.column, names))))

    def take(self, rows: IntArray) -> "Batch":
        """Return some rows, which keep their places in the user's file."""
        origin = self.origin.take(rows)
        return replace(self, origin=origin, columns=[c.take(rows, origin) for c in self.columns])

    def first(self, n: int) -> "Batch":
        """Return at most n rows from the top."""
        return self if self.n <= n else self.take(np.arange(n))

    def last(self, n: int) -> "Batch":
        """Return at most n rows from the foot."""
        return self if self.n <= n else self.take(np.arange(self.n - n, self.n))


def stacked(batches: Sequence[Batch], source: str) -> Batch:
    """Return batches with the same columns, end to end. Rows keep their places in their files."""
    first = batches[0]
    if len(batches) == 1:
        return first
    places = [np.asarray(each.origin.take(np.arange(each.n)).positions) for each in batches]
    sources = np.array([each.source for each in batches], dtype=object)
    files = np.repeat(sources, [each.n for each in batches]) if set(sources) != {source} else None
    origin = replace(first.origin, source=source, positions=np.concatenate(places), files=files)
    columns = [
        replace(c, values=_end_to_end([each.column(c.name) for each in batches]), origin=origin)
        for c in first.columns
    ]
    return replace(first, origin=origin, columns=columns)


def _end_to_end(pieces: Sequence[Column]) -> Array | pl.Series:
    """Return the values of several columns. Pieces of different types meet as objects."""
    series = [piece.values for piece in pieces if isinstance(piece.values, pl.Series)]
    if len(series) == len(pieces) and len({each.dtype for each in series}) == 1:
        return pl.concat(series)
    arrays = [piece.verbatim() for piece in pieces]
    return np.concatenate(arrays, dtype=None if len({a.dtype for a in arrays}) == 1 else object)
