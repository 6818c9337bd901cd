"""One column of values, such as latencies, as a sorted sample for each label of another column."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.column import earliest_fault
from rademacher.tables.table import Table, changed
from rademacher.tables.units import Unit, measured, unit_of

MOST_GROUPS = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    """One group's values, in increasing order. Requests that failed have none."""

    label: str | None
    values: FloatArray
    unit: Unit | None
    failed: int
    marked: Mapping[str, int]
    """How many rows each column of failures marks."""

    @property
    def n(self) -> int:
        """The number of rows, failed or not."""
        return len(self.values) + self.failed


@dataclass(frozen=True, eq=False)
class _Piece:
    """One group's rows of one batch."""

    values: FloatArray
    failed: int
    marked: Counter[str]


def read_samples(
    table: Table, column: str, by: str | None = None, failing: Mapping[str, Sequence[str]] = {}
) -> list[Sample]:
    """Return each group's sample, in order of first appearance.

    `failing` has, for some columns, the labels that mark a row as a failed request.
    """
    unit = unit_of(table.head.column(column))
    stored, end = matrix.zeros((table.row_limit,), np.float64), 0
    pieces: dict[str | None, list[_Piece]] = defaultdict(list)
    names = [column, *filter(None, [by]), *failing]
    for batch in table.map(partial(_pieces, column, by, failing, unit), names):
        for label, piece in batch.items():
            kept, end = stored[end : end + len(piece.values)], end + len(piece.values)
            if end > len(stored):
                raise changed(table.name)
            kept[:] = piece.values
            pieces[label].append(_Piece(kept, piece.failed, piece.marked))
        matrix.release(stored)
        _check_groups(len(pieces))

    samples = []
    for label, own in pieces.items():
        values = stored[:end] if len(pieces) == 1 else _together(own)
        values.sort()
        matrix.release(values)
        marked = sum((piece.marked for piece in own), Counter[str]())
        samples.append(Sample(label, values, unit, sum(piece.failed for piece in own), marked))
    return samples


def _pieces(
    column: str,
    by: str | None,
    failing: Mapping[str, Sequence[str]],
    unit: Unit | None,
    batch: Batch,
) -> dict[str | None, _Piece]:
    marks = {name: batch.column(name).text.is_in(own).to_numpy() for name, own in failing.items()}
    is_failed = np.logical_or.reduce([np.zeros(batch.n, bool), *marks.values()])

    def read_values() -> FloatArray:
        if not is_failed.any():
            return measured(batch.column(column), unit)
        values, rows = np.full(batch.n, np.nan), np.flatnonzero(~is_failed)
        if len(rows):
            values[rows] = measured(batch.take(rows).column(column), unit)
        return values

    members: dict[str | None, slice | np.ndarray] = {None: slice(None)}
    if by is None:
        values = read_values()
    else:
        read_labels = partial(identifiers.complete_labels, batch.column(by), "group")
        values, (codes, levels) = earliest_fault([read_values, read_labels])
        _check_groups(len(levels))
        runs = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        members = dict(zip(levels, runs, strict=True))
    return {
        label: _Piece(
            values[rows][~is_failed[rows]],
            int(is_failed[rows].sum()),
            Counter({name: int(marked[rows].sum()) for name, marked in marks.items()}),
        )
        for label, rows in members.items()
    }


def _together(pieces: Sequence[_Piece]) -> FloatArray:
    values, end = matrix.zeros((sum(len(piece.values) for piece in pieces),), np.float64), 0
    for piece in pieces:
        values[end : end + len(piece.values)], end = piece.values, end + len(piece.values)
        matrix.release(values, piece.values)
    return values


def _check_groups(count: int) -> None:
    if count > MOST_GROUPS:
        raise InputError(f"There are too many groups: the limit is {MOST_GROUPS:,}.")
