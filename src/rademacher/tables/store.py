"""A table's decoded batches, end to end: in memory, in a temporary file or on Dask's workers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rademacher.core import cluster, matrix
from rademacher.core.arrays import Array
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, encode
from rademacher.tables.decode import Decoded
from rademacher.tables.table import Table, changed

_FEWEST_WAITING = 2**18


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

    With `may_stay_remote`, a cluster's workers keep the planes that they decode, as Dask arrays.
    A table that is `among` several shares the memory with them.
    """
    numberings = defaultdict(Numbering) if numberings is None else numberings
    held = None
    if may_stay_remote and table.is_remote and cluster.has_workers():
        held = cluster.hold(table.reader(decode, columns), zip(table.parts))
        outlines = list(cluster.run(_outline, zip(held)))
        held = [each for each, outline in zip(held, outlines, strict=True) if outline]
        batches: Iterable[Decoded] = filter(None, outlines)
        room = sum(each.n for each in filter(None, outlines))
    else:
        batches, room = table.map(decode, columns), table.row_limit

    planes: dict[str, Any] = {}
    codes: dict[str, Array] = defaultdict(lambda: matrix.zeros((room,), np.int32, among=among))
    end, is_binary = 0, True
    for batch in batches:
        rows, end = slice(end, end + batch.n), end + batch.n
        if end > room:
            raise changed(table.name)
        if rows.start == 0:
            blocks = batch.planes.values() if held is None else ()
            row_bytes = [each[0].nbytes for each in blocks] + [4] * len(batch.labels)
            matrix.require_room(*(room * each for each in row_bytes))
        for role, labels in batch.labels.items():
            numberings[role].write(labels, codes[role][rows])
        for role, block in batch.planes.items() if held is None else ():
            if role not in planes:
                planes[role] = matrix.zeros((room, block.shape[1]), block.dtype, among=among)
            planes[role] = _written(planes[role], rows, block)
        is_binary &= batch.is_binary
    if held is not None:
        planes = _on_workers(held, list(filter(None, outlines)))
    return Decoded(
        {role: plane[:end] for role, plane in planes.items()},
        {role: Coded(own[:end], numberings[role].levels()) for role, own in codes.items()},
        end,
        is_binary,
    )


def _written(plane: Array, rows: slice, block: Array) -> Array:
    """Write a block into a plane, which starts as bytes if it can, and widens if it must."""
    if not np.can_cast(block.dtype, plane.dtype):
        plane = matrix.transformed(np.asarray, plane)
    plane[rows] = block
    matrix.release(plane)
    return plane


def _outline(batch: Decoded | None) -> Decoded | None:
    """Return all that the client needs of a batch: its labels, and only the shape of its planes."""
    if batch is None:
        return None
    return replace(batch, planes={role: plane[:0].copy() for role, plane in batch.planes.items()})


def _on_workers(held: list[Any], outlines: list[Decoded]) -> dict[str, Any]:
    return {
        role: cluster.as_array(
            [each.planes[role] for each in held],
            [each.n for each in outlines],
            plane.shape[1],
            np.result_type(*{each.planes[role].dtype for each in outlines}),
        )
        for role, plane in outlines[0].planes.items()
    }
