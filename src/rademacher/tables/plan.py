"""What an input's cells mean, settled once and applied to every part.

A plan looks at a fixed number of rows, however they are cut into parts. Everything after it is a
function of the plan and one row, so the size of a part cannot change a result.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rademacher.core.errors import InputError, counted, quote
from rademacher.tables import cells, where
from rademacher.tables.batch import Batch, check_size, stacked
from rademacher.tables.cells import Notation
from rademacher.tables.options import ReadOptions
from rademacher.tables.parts.base import Parts, Source

_HEAD_CELLS = 200_000
_FEWEST_HEAD_ROWS = 200
HEAD_ROWS = 10_000
FOOT_ROWS = 1000


@dataclass(frozen=True, eq=False)
class ReadPlan:
    """`head` holds the first rows that the conditions keep, from which roles are settled."""

    source: Source
    head: Batch
    conditions: Sequence[where.Condition]
    notations: dict[str, Notation]
    notes: tuple[str, ...]

    @classmethod
    def settle(cls, source: Source, reading: ReadOptions | None = None) -> "ReadPlan":
        """Resolve `where`, and choose each column's decimal mark."""
        reading = reading or ReadOptions()
        first = next(iter(source.parts()), None)
        if first is None:
            raise InputError(f"{source.name} has no rows of data.")
        conditions = [where.resolve(source, first, each) for each in reading.where or ()]
        notes = first.notes + _note_on_kept(source, conditions)

        rows = min(max(_HEAD_CELLS // len(first.names), _FEWEST_HEAD_ROWS), HEAD_ROWS)
        parts: Iterable[Batch] = source.parts().then(partial(_read, conditions, {}))
        head = stacked(
            _enough([first] if first.n >= rows and not conditions else parts, rows), source.name
        )
        head = head.first(rows)
        notations = _notations(head, source.usual_marks, reading.decimal)
        return cls(source, _with_notations(head, notations), conditions, notations, notes)

    def parts(self, names: Iterable[str] | None = None) -> Parts[Batch]:
        """Return the rows that are kept, with these columns and those of the conditions."""
        if names is not None:
            named = [self.head.column(name).name for name in names]
            names = list(dict.fromkeys([*named, *(each.column for each in self.conditions)]))
        return self.source.parts(names).then(partial(_read, self.conditions, self.notations))

    def load(self, names: Iterable[str]) -> Batch:
        """Return some columns whole."""
        names, tables, rows = list(names), [], 0
        for table in filter(None, self.parts(names).map(partial(Batch.select, names=names))):
            tables.append(table)
            rows += table.n
            check_size(self.source.name, rows, len(names))
        return replace(stacked(tables, self.source.name), notes=self.notes)

    @cached_property
    def foot(self) -> Batch:
        """The last rows that are kept, where a summary would be."""
        last = self.parts().then(partial(Batch.last, n=FOOT_ROWS)).backwards()
        return stacked(_enough(last, FOOT_ROWS)[::-1], self.source.name).last(FOOT_ROWS)

    @property
    def fixed_columns(self) -> set[str]:
        """The columns that a condition makes constant. One such as is_test would win as a score."""
        named = {each.column for each in self.conditions if each.is_wanted or each.label}
        return {name for name in named if self.head.column(name).text.n_unique() == 1}

    @cached_property
    def empty_columns(self) -> set[str]:
        """The columns that hold nothing in any row that is kept."""
        empty = {column.name for column in self.head.columns if column.is_empty}
        for table in self.parts(empty) if empty else ():
            if not (empty := {name for name in empty if table.column(name).is_empty}):
                break
        return empty


def _enough(tables: Iterable[Batch], rows: int) -> list[Batch]:
    taken = []
    for table in tables:
        taken.append(table.first(rows))
        if sum(each.n for each in taken) >= rows:
            break
    return taken


def _read(
    conditions: Sequence[where.Condition], notations: dict[str, Notation], table: Batch
) -> Batch | None:
    if conditions:
        kept = np.flatnonzero(where.kept_rows(conditions, table))
        if not len(kept):
            return None
        table = table.take(kept) if len(kept) < table.n else table
    return _with_notations(table, notations)


def _with_notations(table: Batch, notations: dict[str, Notation]) -> Batch:
    if not notations:
        return table
    columns = [replace(c, notation=notations.get(c.name, Notation())) for c in table.columns]
    return replace(table, columns=columns)


def _notations(head: Batch, usual: frozenset[str], decimal: str | None) -> dict[str, Notation]:
    if decimal is not None:
        return dict.fromkeys(head.names, Notation(decimal, is_declared=True))
    columns = [column for column in head.columns if column.is_typed_text]
    plain = [column for column in columns if column.plain_numbers is not None]
    odd = [column for column in columns if column.plain_numbers is None]
    shown = frozenset().union(*(cells.marks_shown(column.text) for column in odd))
    if any(cells.marks_shown(column.text) for column in plain):
        shown |= cells.POINT
    # Where only points are shown, columns that polars can read need no closer look.
    doubtful = odd if shown == cells.POINT else columns
    settled = {column.name: cells.notation_of(column.text, shown, usual) for column in doubtful}
    return dict.fromkeys(head.names, Notation()) | settled


def _note_on_kept(source: Source, conditions: Sequence[where.Condition]) -> tuple[str, ...]:
    if not conditions:
        return ()
    parts = source.parts(list(dict.fromkeys(each.column for each in conditions)))
    counts = parts.map(lambda table: (where.kept_rows(conditions, table).sum(), table.n))
    kept, rows = map(int, np.sum(list(filter(None, counts)), axis=0))
    wanted = " and ".join(quote(each.written) for each in conditions)
    if not kept:
        raise InputError(f"No row of {source.name} has {wanted}.")
    return (f"Kept {counted(kept, 'row')} of {rows:,}, with {wanted}.",)
