"""Example ids that come again, in a table whose rows must each be an independent example."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from rademacher.core.errors import InputError, counted, quote
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.parts.base import Parts
from rademacher.tables.parts.buckets import MOST_BUCKETS, Buckets
from rademacher.tables.plan import ReadPlan

# Rows that match under a restarted index are copies once chance is this poor an explanation.
_COINCIDENCE = 1e-3
_PARTS_IN_A_BUCKET = 4
_ADVICE = (
    "Delete the repeats; in a long table or logs, keep one candidate or task with --where "
    "COLUMN=VALUE; or name the true id column with --id"
)


@dataclass(frozen=True)
class Repeat:
    """The first id that comes again, and how many rows repeat an earlier id in all."""

    place: str
    label: str
    earlier: str
    count: int

    def __str__(self) -> str:
        return (
            f"{self.place}: the id {quote(self.label)} is repeated from {self.earlier} "
            f"({counted(self.count, 'repeat')} found)"
        )


class Keys:
    """The keys of the rows of so many parts, in buckets so that equal ones meet."""

    def __init__(self, parts: int) -> None:
        self._buckets, self._rows = Buckets(min(-(-parts // _PARTS_IN_A_BUCKET), MOST_BUCKETS)), 0

    def add(self, keys: pl.Series) -> None:
        """Take the next rows' keys. An empty key repeats nothing."""
        rows = pl.DataFrame({"key": keys}).with_columns(at=pl.int_range(pl.len()) + self._rows)
        self._buckets.add(rows.filter(pl.col("key") != ""), pl.col("key").hash())
        self._rows += len(keys)

    def first_repeat(self, tables: Parts[Batch], names: Sequence[str]) -> Repeat | None:
        """Find the first repeat, and its places in the tables whose columns made the keys."""
        again = [rows.filter(~pl.col("key").is_first_distinct()) for rows in self._buckets]
        if not (count := sum(map(len, again))):
            return None
        _, key = min((rows["at"][0], rows["key"][0]) for rows in again if len(rows))
        places: list[tuple[Batch, int]] = []
        for table in tables:
            rows = (identifiers.joint_labels(table, names) == key).arg_true()
            if len(places := places + [(table, row) for row in rows[:2]]) > 1:
                break
        (first, earlier), (table, row) = places[:2]
        whence = first.origin.row(earlier) if first.source == table.source else first.place(earlier)
        return Repeat(table.place(row, names[0]), table.column(names[0]).label(row), whence, count)


def settle(repeat: Repeat | None, *, allowed: bool, advice: str = _ADVICE) -> tuple[str, ...]:
    """Refuse a repeat, or return the note that the report must carry."""
    if repeat is None:
        return ()
    if allowed:
        return (
            f"{repeat}. Repeats were allowed, so each row counts as an independent example. The "
            "guarantee holds only if that is so.",
        )
    raise InputError(
        f"{repeat}, and would count as a new example. {advice}. If the rows are independent all "
        "the same, pass --allow-repeats (allow_repeats=True in Python)."
    )


def note_on_repeats(plan: ReadPlan, name: str, by: Sequence[str]) -> tuple[str, ...]:
    """Point out ids that repeat within a group of measurements, where that can be right."""
    if (repeat := find_repeat(plan, used=[name, *by], within=by)) is None:
        return ()
    return (
        f"{repeat}. Each row counts as an independent observation. If these are not, keep one "
        "row for each id, with --where or in the file.",
    )


def find_repeat(
    plan: ReadPlan, *, id: str | None = None, used: Collection[str] = (), within: Sequence[str] = ()
) -> Repeat | None:
    """Return the first repeat of an id, `within` each value of some other columns.

    `id` names the column of ids, which is otherwise found by its name. Columns in `used` have
    another role, and are no ids.
    """
    head = plan.head
    free = [column for column in head.columns if column.name not in used]
    if (column := _example_ids(free) if id is None else head.column(id)) is not None:
        return _search(plan, [column.name, *within])
    indexes = [c.name for c in free if c.name in head.index or identifiers.is_saved_index(c)]
    others = [c.name for c in head.columns if c.name not in indexes and c.name in used]
    if not indexes or not others or (by_index := _search(plan, indexes)) is None:
        return None
    by_row = _search(plan, [*indexes, *others])
    return by_row if by_row and _are_copies(head, indexes, others, by_index, by_row) else None


def _search(plan: ReadPlan, names: Sequence[str]) -> Repeat | None:
    parts = plan.parts(names)
    keys = Keys(len(parts.handles))
    for part in parts.map(partial(identifiers.joint_labels, names=names), activity="Checking ids"):
        if part is not None:
            keys.add(part)
    return keys.first_repeat(parts, names)


def _example_ids(columns: Sequence[Column]) -> Column | None:
    """Return the likeliest column that is named as an id."""
    named = [column for column in columns if identifiers.holds_ids(column)]
    for column in named:
        if column.name.casefold() == "id":
            return column
    # A constant model_id names no example, and nor does store_id beside a distinct order_id.
    counts = {column: column.text.n_unique() for column in named}
    return max(
        (column for column in named if counts[column] > 1),
        key=lambda column: (identifiers.names_example_ids(column.name), counts[column]),
        default=None,
    )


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
