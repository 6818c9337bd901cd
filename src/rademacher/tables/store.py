"""A table's decoded batches, end to end: in memory, in a temporary file or on Dask's workers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from rademacher.core import cluster, matrix
from rademacher.core.arrays import Array
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, encode
from rademacher.tables.table import Table, changed

_FEWEST_WAITING = 2**18


@dataclass(frozen=True, eq=False)
class Decoded:
    """Some rows of an input, in their own order."""

    arrays: dict[str, Array]
    """The scores, with NaN for a gap, and each companion, by role. 0/1 scores are uint8."""
    labels: dict[str, Coded]
    """Each row's id, candidate, group and so on, by role."""
    n: int
    is_binary: bool = False
    """Whether every score that is there is 0 or 1."""


class Numbering:
    """Numbers labels in order of first appearance, over the batches of one input or of several.

    Numbering is put off until the pending labels outnumber the known ones, so the work is linear.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._levels = pl.Series(list(known), dtype=pl.String)
        self._waiting: list[tuple[Array, pl.Series]] = []
        self._waiting_labels = 0

    def write(self, labels: Coded, codes: Array) -> None:
        """Fill `codes` with a batch's numbers. They are final once `levels` has been called."""
        codes[:] = labels.codes
        self._waiting.append((codes, labels.levels))
        self._waiting_labels += len(labels.levels)
        if self._waiting_labels > max(len(self._levels), _FEWEST_WAITING):
            self.levels()

    def levels(self) -> pl.Series:
        """Return every label so far, in the order of their numbers."""
        if self._waiting:
            start, numbers = 0, self._numbers(pl.concat(levels for _, levels in self._waiting))
            for codes, levels in self._waiting:
                codes[:], start = numbers[start:][codes], start + len(levels)
                matrix.release(codes)
            self._waiting, self._waiting_labels = [], 0
        return self._levels

    def _numbers(self, labels: pl.Series) -> Array:
        """Look labels up, and add any new ones. A join would take four times the memory."""
        known = self._levels
        if known.is_empty():
            numbers, self._levels = encode(labels)
            return numbers
        order = known.arg_sort()
        nearest = order.gather(known.gather(order).search_sorted(labels) % len(known))
        numbers = nearest.to_numpy(writable=True)
        if (is_new := (known.gather(nearest) != labels).to_numpy()).any():
            codes, levels = encode(labels.filter(is_new))
            numbers[is_new] = len(known) + codes
            self._levels = pl.concat([known, levels])
        return numbers


def store(
    table: Table,
    decode: Callable[[Batch], Decoded],
    columns: Iterable[str],
    numberings: Mapping[str, Numbering] | None = None,
    *,
    may_stay_remote: bool = False,
    among: int = 1,
) -> Decoded:
    """Decode every batch once, and return them as one. Labels get their numbers from `numberings`.

    With `may_stay_remote`, a cluster's workers keep what they decode, as Dask arrays.
    A table that is `among` several shares the memory with them.
    """
    numberings = defaultdict(Numbering) if numberings is None else numberings
    arrays: dict[str, Any] = {}
    batches: Iterable[Decoded]
    if may_stay_remote and table.is_remote and cluster.has_workers():
        arrays, batches = _on_workers(table, decode, columns)
        room = sum(each.n for each in batches)
    else:
        batches, room = table.map(decode, columns), table.row_limit
    codes: dict[str, Array] = defaultdict(lambda: matrix.zeros((room,), np.int32, among=among))
    end, is_binary = 0, True
    for batch in batches:
        rows, end = slice(end, end + batch.n), end + batch.n
        if end > room:
            raise changed(table.name)
        if rows.start == 0:
            row_bytes = [each[0].nbytes for each in batch.arrays.values()] + [4] * len(batch.labels)
            matrix.require_room(*(room * each for each in row_bytes))
        for role, labels in batch.labels.items():
            numberings[role].write(labels, codes[role][rows])
        for role, block in batch.arrays.items():
            if role not in arrays:
                arrays[role] = matrix.zeros((room, block.shape[1]), block.dtype, among=among)
            elif not np.can_cast(block.dtype, arrays[role].dtype):  # Earlier scores were 0 or 1.
                arrays[role] = matrix.transformed(np.asarray, arrays[role])
            arrays[role][rows] = block
            matrix.release(arrays[role])
        is_binary &= batch.is_binary
    return Decoded(
        {role: array[:end] for role, array in arrays.items()},
        {role: Coded(own[:end], numberings[role].levels()) for role, own in codes.items()},
        end,
        is_binary,
    )


def _on_workers(
    table: Table, decode: Callable[[Batch], Decoded], columns: Iterable[str]
) -> tuple[dict[str, Any], list[Decoded]]:
    """Return a Dask array for each role, and the batches with only their labels."""

    def outline(batch: Decoded | None) -> Decoded | None:
        return batch and replace(batch, arrays={k: v[:0].copy() for k, v in batch.arrays.items()})

    held = cluster.hold(table.reader(decode, columns), zip(table.parts))
    found = list(cluster.run(outline, zip(held)))
    held, outlines = list(compress(held, found)), list(filter(None, found))
    arrays = {
        role: cluster.as_array(
            [each.arrays[role] for each in held],
            [each.n for each in outlines],
            array.shape[1],
            np.result_type(*{each.arrays[role].dtype for each in outlines}),
        )
        for role, array in outlines[0].arrays.items()
    }
    return arrays, [replace(each, arrays={}) for each in outlines]
