"""Any input as a table: its first rows, and a way to read the rest in batches.

The first rows decide what the cells mean. Each later row is read from those and itself alone, so
the size of a batch cannot change a result.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from rademacher.core import cluster
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.options import Better
from rademacher.core.progress import tracked
from rademacher.core.scores import Provenance, Scores
from rademacher.core.threads import in_order
from rademacher.tables import cells, where
from rademacher.tables.batch import Batch, check_size, stacked
from rademacher.tables.cells import Notation
from rademacher.tables.options import ReadOptions

# Read at the time of use, so that tests can run everything on tiny batches.
BATCH_BYTES = 2**23
"""The bytes of text in one part. A batch of a binary file may take eight times as much memory."""
HEAD_ROWS = 10_000
FOOT_ROWS = 1000

_MOST_CELLS_KEPT = 10_000_000
_HEAD_CELLS = 200_000
_FEWEST_HEAD_ROWS = 200
# Each thread holds a batch, and a fourth takes the peak to 1 GB. polars itself uses every core.
_MOST_THREADS = 3

_Value = TypeVar("_Value")
PartReader = Callable[[Any, Sequence[str] | None], Batch | None]
"""Reads some columns of one part of an input, or all for None. A part may have no rows."""


@dataclass(frozen=True, kw_only=True)
class LogFacts:
    """What evaluation logs declare, beyond the table that they became."""

    provenance: Provenance
    better: Better | None = None
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The files of each candidate."""
    grading: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """How each candidate was scored, where the candidates have not been set side by side."""
    has_examples: bool = True
    """False where the ids only count rows, and so pair nothing."""
    is_unbounded: bool = False
    """The score is a cost or a time, which has no ceiling even if only 0 and 1 were seen."""
    has_crashes: bool = False
    headline_notes: Callable[[Scores], Sequence[str]] | None = None
    """Sets the finished scores beside the averages that the logs state."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Named columns with no meaning yet. Only the rows that meet `conditions` are ever seen."""

    name: str
    head: Batch
    """The first rows, from which roles and decimal marks are found."""
    parts: Sequence[Any]
    read_part: PartReader
    most_rows: int | None
    """An upper bound on the number of rows, or None if only reading them can tell."""
    usual_marks: frozenset[str] = cells.POINT
    """The decimal marks that the format leaves possible, if no number shows one."""
    is_remote: bool = False
    """Whether Dask reads the parts."""
    conditions: tuple[where.Condition, ...] = ()
    notations: Mapping[str, Notation] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    log: LogFacts | None = None
    dropped_ids: frozenset[str] = frozenset()
    """Examples that were left out, as the file of true labels or groups lacks them."""

    @classmethod
    def of(cls, batch: Batch, usual_marks: frozenset[str] = cells.POINT) -> "Table":
        """Return rows that are already in memory as a table."""
        return cls(
            name=batch.source,
            head=_head_of([batch], batch.source),
            parts=[batch],
            read_part=Batch.select,
            most_rows=batch.n,
            usual_marks=usual_marks,
            notes=batch.notes,
        )

    @classmethod
    def in_parts(
        cls,
        name: str,
        parts: Sequence[Any],
        read_part: PartReader,
        *,
        most_rows: int | None,
        usual_marks: frozenset[str] = cells.POINT,
        is_remote: bool = False,
    ) -> "Table":
        """Return a table that is read a part at a time, after reading its first rows."""
        is_remote = is_remote or cluster.reads_files.get()
        read = partial(_read, read_part, None, (), {}, partial(Batch.first, n=HEAD_ROWS))
        head = _head_of(_one_by_one(read, parts, is_remote), name)
        return cls(
            name=name,
            head=head,
            parts=parts,
            read_part=read_part,
            most_rows=most_rows,
            usual_marks=usual_marks,
            is_remote=is_remote,
            notes=head.notes,
        )

    def in_memory(self) -> "Table":
        """Return a table whose parts are already parsed, unless it is too large for that."""
        if self.is_remote or self.row_limit * len(self.head.names) > _MOST_CELLS_KEPT:
            return self
        return replace(self, parts=list(self.batches()), read_part=Batch.select)

    def prepared(self, options: ReadOptions) -> "Table":
        """Return the rows that `where` keeps, with each column's decimal mark chosen."""
        table = self._where(options.where) if options.where else self
        return table.with_notations(_notations(table.head, self.usual_marks, options.decimal))

    def _where(self, written: Sequence[str]) -> "Table":
        conditions = tuple(map(self.condition, written))
        names = [each.column for each in conditions]
        counts = self.map(lambda batch: (where.kept_rows(conditions, batch).sum(), batch.n), names)
        kept, rows = map(int, np.sum(list(counts), axis=0))
        wanted = " and ".join(map(quote, written))
        if not kept:
            raise InputError(f"No row of {self.name} has {wanted}.")
        note = f"Kept {counted(kept, 'row')} of {rows:,}, with {wanted}."
        table = replace(self, conditions=conditions, most_rows=kept, notes=(*self.notes, note))
        return replace(table, head=_head_of(table.batches(), self.name))

    def condition(self, written: str) -> where.Condition:
        """Return COLUMN=VALUE or COLUMN!=VALUE, with the value as this table spells it."""
        name, value, is_wanted = where.parse(written)
        name = self.head.column(name).name
        return where.Condition(name, (self.label_in(name, value),), is_wanted)

    def label_in(self, column: str, value: str) -> str:
        """Return the label of a column that a value names."""
        pieces = (batch.column(column) for batch in self.batches([column]))
        return where.find_label(pieces, value, f"Column {quote(column)} of {self.name}")

    def keeping(self, column: str, labels: Iterable[str], *, is_wanted: bool = True) -> "Table":
        """Return the rows that have one of these labels, or the others. The head stays as it is."""
        condition = where.Condition(column, tuple(labels), is_wanted)
        return replace(self, conditions=(*self.conditions, condition))

    def with_notations(self, notations: Mapping[str, Notation]) -> "Table":
        """Return the table with these columns' numbers read in another way."""
        notations = {**self.notations, **notations}
        return replace(self, head=_with_notations(self.head, notations), notations=notations)

    def with_letters(self, names: Iterable[str]) -> "Table":
        """Read Y/N and the like as scores, in those of these columns that hold nothing else."""
        columns = [c for c in map(self.head.column, names) if c.is_typed_text and c.is_text]
        pairs = cells.letter_pairs({column.name: column.text for column in columns})
        lettered = {name: Notation(letters=pair) for name, pair in pairs.items()}
        return self.with_notations(lettered) if lettered else self

    def reader(
        self, function: Callable[[Batch], _Value], columns: Iterable[str] | None
    ) -> Callable[[Any], _Value | None]:
        """Return the function that reads one part, and applies `function` if it has any rows."""
        if columns is not None:
            named = [self.head.column(name).name for name in columns]
            columns = list(dict.fromkeys([*named, *(each.column for each in self.conditions)]))
        return partial(_read, self.read_part, columns, self.conditions, self.notations, function)

    def map(self, function: Callable[[Batch], _Value], columns: Iterable[str]) -> Iterator[_Value]:
        """Yield `function(batch)` for every batch, in order.

        The function may run on another thread or machine, and twice, so it must be pure.
        """
        read = self.reader(function, columns)
        if self.is_remote:
            results = cluster.run(read, zip(self.parts))
        else:
            results = in_order(read, self.parts, most_threads=_MOST_THREADS)
        for _ in tracked(self.parts, "Reading"):
            if (result := next(results)) is not None:
                yield result

    def batches(self, columns: Iterable[str] | None = None) -> Iterator[Batch]:
        """Yield the batches, reading each only when it is asked for."""
        read = self.reader(lambda batch: batch, columns)
        return _one_by_one(read, self.parts, self.is_remote)

    def load(self, columns: Iterable[str]) -> Batch:
        """Return some columns whole."""
        columns, batches, rows = list(columns), [], 0
        for batch in self.map(partial(Batch.select, names=columns), columns):
            batches.append(batch)
            rows += batch.n
            check_size(self.name, rows, len(columns))
        return replace(stacked(batches, self.name), notes=self.notes)

    def levels(self, column: str) -> list[str]:
        """Return a column's labels, in order of first appearance."""
        found = self.map(lambda batch: batch.column(column).coded.levels.to_list(), [column])
        return list(dict.fromkeys(level for levels in found for level in levels))

    def row(self, number: int, columns: Iterable[str]) -> Batch:
        """Return one row, counting from 0. It is slow, and is meant for the words of an error."""
        for batch in self.batches(columns):
            if number < batch.n:
                return batch.take(np.array([number]))
            number -= batch.n
        raise changed(self.name)

    def has(self, column: str) -> bool:
        """Whether there is a column of this name, in any letter case."""
        return column.casefold() in map(str.casefold, self.head.names)

    @cached_property
    def row_limit(self) -> int:
        """An upper bound on the number of rows, so that room can be made before reading them."""
        return self.most_rows or sum(self.map(lambda batch: batch.n, self.head.names[:1]))

    @cached_property
    def foot(self) -> Batch:
        """The last rows, where a summary would be."""
        read = self.reader(partial(Batch.last, n=FOOT_ROWS), None)
        last = list(_enough(_one_by_one(read, self.parts[::-1], self.is_remote), FOOT_ROWS))
        return stacked(last[::-1], self.name).last(FOOT_ROWS)

    @property
    def fixed_columns(self) -> set[str]:
        """The columns that a condition makes constant. One such as is_test would win as a score."""
        named = {each.column for each in self.conditions if each.is_wanted or any(each.labels)}
        return {name for name in named if self.head.column(name).text.n_unique() == 1}

    @cached_property
    def empty_columns(self) -> set[str]:
        """The columns that hold nothing in any row."""
        empty = {column.name for column in self.head.columns if column.is_empty}
        for batch in self.batches(empty) if empty else ():
            if not (empty := {name for name in empty if batch.column(name).is_empty}):
                break
        return empty


def changed(source: str) -> InputError:
    """Return the error for an input that differs between two readings."""
    return InputError(f"{source} changed while it was being read. Run again.")


def _read(
    read_part: PartReader,
    columns: Sequence[str] | None,
    conditions: Sequence[where.Condition],
    notations: Mapping[str, Notation],
    function: Callable[[Batch], _Value],
    part: Any,
) -> _Value | None:
    if (batch := read_part(part, columns)) is None:
        return None
    if conditions:
        if not len(kept := np.flatnonzero(where.kept_rows(conditions, batch))):
            return None
        batch = batch.take(kept) if len(kept) < batch.n else batch
    return function(_with_notations(batch, notations))


def _one_by_one(
    read: Callable[[Any], Batch | None], parts: Sequence[Any], is_remote: bool
) -> Iterator[Batch]:
    for part in parts:
        if (batch := next(cluster.run(read, [(part,)])) if is_remote else read(part)) is not None:
            yield batch


def _enough(batches: Iterable[Batch], rows: int) -> Iterator[Batch]:
    """Yield batches until they have so many rows."""
    for batch in batches:
        yield batch
        if (rows := rows - batch.n) <= 0:
            break


def _head_of(batches: Iterable[Batch], name: str) -> Batch:
    """Return the first rows: fewer of them, the wider the table is."""
    batches = iter(batches)
    if (first := next(batches, None)) is None:
        raise InputError(f"{name} has no rows of data.")
    rows = min(max(_HEAD_CELLS // len(first.names), _FEWEST_HEAD_ROWS), HEAD_ROWS)
    taken = [batch.first(rows) for batch in _enough(chain([first], batches), rows)]
    return stacked(taken, name).first(rows)


def _with_notations(batch: Batch, notations: Mapping[str, Notation]) -> Batch:
    if not notations:
        return batch
    return replace(batch, columns=[replace(c, notation=notations[c.name]) for c in batch.columns])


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
    chosen = {column.name: cells.notation_of(column.text, shown, usual) for column in doubtful}
    return dict.fromkeys(head.names, Notation()) | chosen
