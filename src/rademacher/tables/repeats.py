"""Example ids that come again, in a table whose rows must each be an independent example."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, Question, counted, quote
from rademacher.core.flags import option
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.column import LOOSE_VALUES, Coded, Column, Origin
from rademacher.tables.frames import index_columns
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import ReadOptions
from rademacher.tables.store import Decoded, store
from rademacher.tables.table import Table

# Rows that match under a restarted index are copies once chance is this poor an explanation.
_COINCIDENCE = 1e-3


Answers = dict[str, Mapping[str, object]]
INSIST: Answers = {"The rows are independent all the same": {"allow_repeats": True}}
ALLOWED = (
    "Repeats were allowed, so each row counts as an independent example. The guarantee holds only "
    "if that is so."
)


@dataclass(frozen=True)
class Repeat:
    """The first id that comes again, and how many rows repeat an earlier id in all."""

    place: str
    label: str
    earlier: str
    count: int
    column: str

    def __str__(self) -> str:
        return (
            f"{self.place}: the id {quote(self.label)} is repeated from {self.earlier} "
            f"({counted(self.count, 'repeat')} found)"
        )


def occurrences_of(ids: Coded, candidates: Coded | None = None) -> Array | None:
    """Return 0 for an id's first row, 1 for its second, and so on. None means no repeats."""
    n, width = len(ids.codes), len(ids.levels)
    if candidates is None and (ids.codes[1:] > ids.codes[:-1]).all():
        return None
    owners = np.broadcast_to(0, n) if candidates is None else candidates.codes
    seen = matrix.zeros((width * (1 if candidates is None else len(candidates.levels)),), np.int32)
    occurrences = None
    for rows in matrix.slabs(ids.codes, owners):
        cells = owners[rows].astype(np.int64) * width + ids.codes[rows]
        before = seen[cells]
        np.add.at(seen, cells, np.int32(1))
        if (seen[cells] > 1).any():
            occurrences = matrix.zeros((n,), np.int32) if occurrences is None else occurrences
            # Sorting puts equal cells side by side, where each can count those before it.
            order = np.argsort(cells, kind="stable")
            earlier = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
            occurrences[rows][order] = before[order] + earlier
            matrix.release(occurrences)
        matrix.release(seen)
    return occurrences


def first_repeat(
    table: Table, column: str, occurrences: Array, ids: Coded, candidates: Coded | None = None
) -> Repeat:
    """Describe the first row that repeats an id."""
    row = int((occurrences > 0).argmax())
    is_same = ids.codes[:row] == ids.codes[row]
    if candidates is not None:
        is_same &= candidates.codes[:row] == candidates.codes[row]
    first, again = (table.row(each, [column]) for each in (int(is_same.argmax()), row))
    whence = first.origin.row(0) if first.source == again.source else first.place(0)
    label, count = again.column(column).label(0), int(np.count_nonzero(occurrences))
    return Repeat(again.place(0, column), label, whence, count, column)


def refuse_or_note(
    repeat: Repeat | None,
    *,
    allowed: bool,
    answers: Answers | None = None,
    advice: str = "",
) -> tuple[str, ...]:
    """Refuse a repeat, or return the note that the report must carry.

    `answers` are the ways to count repeats as one, where the command has any.
    """
    if repeat is None:
        return ()
    if allowed:
        return (f"{repeat}. {ALLOWED}",)
    raise repeat_question(repeat, answers or {}, advice)


def repeat_question(repeat: Repeat, answers: Answers, advice: str = "") -> Question:
    """Return the refusal of a repeat. Its last answer is to insist."""
    advice = advice or (
        "Delete the repeats; in a long table or logs, keep one candidate or task with "
        f"{option('where', 'COLUMN=VALUE')}; or name the true id column with {option('id')}."
    )
    return Question(f"{repeat}, and would count as a new example. {advice}", answers | INSIST)


def as_one(options: ReadOptions, column: str, largest: int) -> Answers:
    """Return the answer that counts rows that share a label once, where that has a proof.

    `largest` is the most rows that any label has in the sample.
    """
    bounded = f"Such rows are related, and could never be over {largest:,}"
    bounded += f" (else raise {option('largest')})"
    ways: Answers = {
        "Such rows are related, and count as one": {"group": column},
        bounded: {"cluster": column, "largest": largest},
    }
    return next(({meaning: way} for meaning, way in ways.items() if is_proved(options, way)), {})


def is_proved(options: ReadOptions, answer: Mapping[str, Any]) -> bool:
    """Whether there is a bound for the metric and design that an answer would ask for."""
    try:
        asked_measure(replace(options, **answer))
    except InputError:
        return False
    return True


def note_on_repeats(
    table: Table, name: str, by: Sequence[str], id: str | None = None
) -> tuple[str, ...]:
    """Point out ids that repeat within a group of measurements, where that can be right."""
    if (repeat := find_repeat(table, id=id, used=[name, *by], within=by)) is None:
        return ()
    return (
        f"{repeat}. Each row counts as an independent observation. If these are not, keep one "
        f"row for each id, with {option('where')} or in the file.",
    )


def find_repeat(
    table: Table, *, id: str | None = None, used: Collection[str] = (), within: Sequence[str] = ()
) -> Repeat | None:
    """Return the first repeat of an id, `within` each value of some other columns.

    `id` names the column of ids, which is otherwise found by its name. Columns in `used` have
    another role, and are no ids.
    """
    head = table.head
    free = [column for column in head.columns if column.name not in used]
    if (column := _example_ids(free) if id is None else head.column(id)) is not None:
        return _search(table, [column.name, *within])
    indexes = [c.name for c in free if c.name in head.index or identifiers.is_saved_index(c)]
    others = [c.name for c in head.columns if c.name not in indexes and c.name in used]
    if not indexes or not others or (by_index := _search(table, indexes)) is None:
        return None
    by_row = _search(table, [*indexes, *others])
    return by_row if by_row and _are_copies(head, indexes, others, by_index, by_row) else None


def require_distinct_index(
    index: Any, columns: Sequence[Column], *, allow_repeats: bool
) -> tuple[str, ...]:
    """Refuse a pandas index that shows repeated examples, or return a note if they are allowed.

    `columns` hold the rows, which tell copies from different frames put end to end.
    """
    origin = Origin(LOOSE_VALUES)
    if not (levels := index_columns(index, origin, set())):
        return ()
    # Their own names could repeat a level's.
    contents = [replace(column, name=f"(column {j})") for j, column in enumerate(columns)]
    table = Batch(origin, [*levels, *contents], index=tuple(level.name for level in levels))
    repeat = find_repeat(Table.of(table), used=[c.name for c in contents])
    return refuse_or_note(repeat, allowed=allow_repeats)


def _search(table: Table, names: Sequence[str]) -> Repeat | None:
    def decode(batch: Batch) -> Decoded:
        return Decoded({}, {"id": identifiers.joint_codes(batch, names)}, batch.n)

    keys = store(table, decode, names).labels["id"]
    if (occurrences := occurrences_of(keys)) is None:
        return None
    if "" in keys.levels:
        occurrences[keys.codes == keys.levels.index_of("")] = 0  # An empty id repeats nothing.
    return first_repeat(table, names[0], occurrences, keys) if occurrences.any() else None


def _example_ids(columns: Sequence[Column]) -> Column | None:
    """Return the likeliest column that is named as an id."""
    counts = {c: c.text.n_unique() for c in columns if identifiers.holds_ids(c)}

    def likelihood(column: Column) -> tuple[int, ...]:
        name = column.name
        return name.casefold() == "id", identifiers.names_example_ids(name), counts[column]

    # A constant model_id names no example, and nor does store_id beside a distinct order_id.
    named = (c for c in counts if counts[c] > 1 or c.name.casefold() == "id")
    return max(named, key=likelihood, default=None)


def _are_copies(
    head: Batch, indexes: Sequence[str], others: Sequence[str], by_index: Repeat, by_row: Repeat
) -> bool:
    """Tell copies from different frames end to end, whose discrete rows can match by chance."""

    def equal_pairs(names: Sequence[str]) -> int:
        uses = identifiers.joint_labels(head, names).unique_counts().to_numpy()
        return int((uses.astype(np.int64) ** 2).sum())

    unrelated = max(head.n**2 - equal_pairs(indexes), 1)
    chance = (equal_pairs(others) - equal_pairs([*indexes, *others])) / unrelated
    return not chance or (by_row.count == by_index.count and chance**by_row.count < _COINCIDENCE)
