"""A Dask series beside its labels, paired by position however either is cut."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rademacher.core.errors import InputError
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.frames import as_column
from rademacher.tables.parts.base import Parts


def labelled(x: Parts[Batch], by: object) -> Parts[Batch]:
    """Return parts with the column "x", and "by" if there are labels."""
    values = x.then(partial(_only_column, "x"))
    if by is None:
        return values
    sizes = _sizes(x)
    handles: Sequence[Any]
    load: Callable[[Any], Any]
    if isinstance(by, Parts):
        load, handles = by.then(partial(_only_column, "by")).then(_labels).load, by.handles
        edges = np.cumsum([0, *_sizes(by)])
    else:
        handles = np.split(as_column(by, "by").labels(), np.cumsum(sizes)[:-1])
        load, edges = np.asarray, np.cumsum([0, *map(len, handles)])
    if edges[-1] != sum(sizes):
        raise InputError(f"by has {edges[-1]:,} labels for {sum(sizes):,} values.")
    pairs, start = [], 0
    for handle, size in zip(x.handles, sizes, strict=True):
        cuts = np.clip(edges, start, start + size)
        pieces = [
            (handles[k], int(cuts[k] - edges[k]), int(cuts[k + 1] - edges[k]))
            for k in np.flatnonzero(np.diff(cuts)).tolist()
        ]
        pairs.append((handle, pieces))
        start += size
    return replace(x, handles=pairs, load=partial(_load_pair, values.load, load))


def _sizes(parts: Parts[Batch]) -> list[int]:
    return [size or 0 for size in parts.map(lambda table: table.n, activity="Counting")]


def _only_column(name: str, table: Batch) -> Batch:
    columns = [column for column in table.columns if column.name not in table.index]
    if len(columns) != 1:
        raise InputError(f"{name} must be one column, and {table.source} has {len(columns):,}.")
    return Batch(table.origin, [replace(columns[0], name=name)])


def _labels(table: Batch) -> Any:
    return table.columns[0].labels()


def _load_pair(
    load_x: Callable[[Any], Batch | None], load_by: Callable[[Any], Any], pair: Any
) -> Batch | None:
    handle, pieces = pair
    if (table := load_x(handle)) is None:
        return None
    labels = np.concatenate([load_by(piece)[start:stop] for piece, start, stop in pieces])
    return replace(table, columns=[*table.columns, Column("by", labels, table.origin)])
