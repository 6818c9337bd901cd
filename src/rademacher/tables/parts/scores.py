"""Blocks of scores, joined in memory if they are few, and otherwise added up part by part."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import InputError
from rademacher.core.measure import Measure, Role
from rademacher.core.options import Better, Bounds
from rademacher.core.scores import Provenance, Scores, equals
from rademacher.core.units import Units
from rademacher.tables.parts.base import LOCAL, Parts, changed
from rademacher.tables.parts.kept import Kept
from rademacher.tables.parts.threads import stop_if_abandoned
from rademacher.tables.repeats import Keys
from rademacher.tables.table import MOST_CELLS

# Up to this many candidates, the first pass also counts the errors that each pair shares.
_MOST_PAIRED = 256
# The most words of 64 bits whose set bits can be counted in 16 bits.
_WORDS_AT_ONCE = 1023

Blocks = Parts[Any]
"""Each part is Scores, or the number of its rows if they were all dropped."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StreamedScores:
    """A table of scores that is read in parts. It has the attributes of `Scores`."""

    parts: Parts[Scores]
    sizes: Sequence[int]
    names: Sequence[str]
    bounds: Bounds
    better: Better
    is_binary: bool
    shared_errors: IntArray | None
    filled: int
    dropped: int
    notes: tuple[str, ...] = ()
    grouped_by: str | None = None
    metric: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    measure: Measure = field(default_factory=Measure)
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def n(self) -> int:
        """The number of independent rows."""
        return sum(self.sizes)

    @cached_property
    def _whole(self) -> Scores:
        if self.n * len(self.names) > MOST_CELLS:
            raise InputError(
                f"{self.parts.source} is too large to load: {self.n:,} rows by {len(self.names):,} "
                f"candidates is over the limit of {MOST_CELLS:,} cells. Pass the scores "
                "themselves to select, which reads them in parts."
            )
        return _joined(list(self.parts), self.dropped)

    @property
    def values(self) -> Array:
        """The whole n by K table, loaded on first use if it is within the limit of cells."""
        return self._whole.values

    @property
    def best_case(self) -> Array | None:
        """The values, had the filled cells been given the best score."""
        return self._whole.best_case if self.filled else None

    @property
    def ids(self) -> Sequence[str] | None:
        """What names each row, if anything does."""
        return self._whole.ids

    @property
    def companions(self) -> Mapping[Role, Array]:
        """What the measure needs beside the values, loaded with them."""
        return self._whole.companions

    def sum_parts(self, statistic: Callable[[Scores], Any]) -> Any:
        """Add up, with +, a statistic of each part's `values` and `companions`."""
        totals = self.parts.map(partial(_of_part, statistic, self.parts.source), self.sizes)
        return reduce(operator.add, (total for total in totals if total is not None))

    def sum_blocks(self, statistic: Callable[[Array, int], Array], *, columns: int = 0) -> Array:
        """Add up `statistic(block, first_row)` over every block of every part, in their order."""
        starts = np.cumsum([0, *self.sizes[:-1]]).tolist()
        job = partial(_sum_part, statistic, columns, self.parts.source)
        totals = self.parts.map(job, self.sizes, starts)
        return reduce(operator.add, (total for total in totals if total is not None))

    def favouring(self, name: str, *others: str) -> "StreamedScores":
        """Return the scores with these candidates' gaps at the best score."""
        if not self.filled:
            return self
        parts = self.parts.then(operator.methodcaller("favouring", name, *others))
        return replace(self, parts=parts, shared_errors=None)

    def __getstate__(self) -> dict[str, Any]:
        # A statistic may refer to these scores for their range. It need not take the parts along.
        return vars(self) | {"parts": None, "_whole": None}

    def __repr__(self) -> str:
        return f"Scores({self.n:,} rows in parts, {len(self.names):,} candidates)"


def gather(
    blocks: Blocks, *, hold: bool, ids: Keys | None = None, is_text: bool = False
) -> Scores | StreamedScores:
    """Make the first pass, adding every row's id to `ids`, and keeping blocks for later passes."""
    kept = Kept() if blocks.run is LOCAL and not hold else None
    places = range(len(blocks.handles))
    held, sizes, filled, dropped, is_binary = [], [], 0, 0, True
    shared: Any = 0
    for found in blocks.map(partial(_survey, hold, kept, is_text), places):
        if not isinstance(found, tuple):
            sizes.append(0)
            dropped += found or 0
            continue
        block, size, own_ids, own_shared, is_own_binary = found
        if ids is not None and own_ids is not None:
            ids.add(own_ids)
        held.append(block)
        sizes.append(size)
        filled, dropped = filled + block.filled, dropped + block.dropped
        is_binary &= is_own_binary
        shared = None if shared is None or own_shared is None else shared + own_shared
    if not held:
        raise none_complete(blocks.source)
    if hold:
        # Whole numbers keep their small type, as they do in parts, which is much faster.
        return _joined(held, dropped, widen=False)
    parts = blocks.then(_scores_in)
    if kept is not None:
        parts = replace(parts, handles=places, load=partial(_kept_or_read, kept, parts))
    return StreamedScores(
        parts=parts,
        sizes=sizes,
        names=held[0].names,
        bounds=held[0].bounds,
        better=held[0].better,
        is_binary=is_binary,
        shared_errors=shared,
        filled=filled,
        dropped=dropped,
    )


def with_facts(scores: Scores | StreamedScores, **facts: Any) -> Scores | StreamedScores:
    """Return the same scores with other notes or counts, copying no values."""
    if isinstance(scores, Scores):
        return replace(scores, borrow=True, **facts)
    return replace(scores, **facts)


def none_complete(source: str) -> InputError:
    """Return the error for a table of which every example was dropped."""
    return InputError(
        f"No example in {source} has a score from every candidate. Exclude the candidates with "
        "many gaps, or set missing to 'worst'."
    )


def _scores_in(block: Scores | int) -> Scores | None:
    return block if isinstance(block, Scores) else None


def _kept_or_read(kept: Kept, parts: Parts[Scores], place: int) -> Scores | None:
    block: Scores | None = kept.get(place)
    if block is None:
        return parts.load(parts.handles[place])
    block.values.flags.writeable = False
    return block


def _survey(hold: bool, kept: Kept | None, is_text: bool, block: Scores | int, place: int) -> Any:
    """Return a block whole if it is to be held, and else its first row and what a pass can save."""
    if not isinstance(block, Scores):
        return block
    if hold:
        return block, block.n, block.ids, None, False
    first = replace(block, values=block.values[:1], best_case=None, ids=None, companions={})
    is_binary = first.is_binary and block.is_binary
    paired = is_binary and len(block.names) <= _MOST_PAIRED
    worst = Units(block.bounds, block.better).worst
    shared = _shared_errors(block.values, worst) if paired else None
    # With the shared errors there is seldom a second pass, and stored 0/1 scores are quick to read.
    if kept is not None and (is_text or not paired or block.companions):
        is_bits = is_binary and block.bounds == (0, 1) and block.best_case is None
        small = (
            replace(block, values=block.values.astype(np.int8), borrow=True) if is_bits else block
        )
        kept[place] = small
    return first, block.n, block.ids, shared, is_binary


def _joined(blocks: Sequence[Scores], dropped: int, *, widen: bool = True) -> Scores:
    dtype = float if widen or blocks[0].companions else None

    def stacked(arrays: list[Array]) -> Array:
        return (
            np.concatenate(arrays, dtype=dtype) if len(arrays) > 1 else np.asarray(arrays[0], dtype)
        )

    best = [block.values if block.best_case is None else block.best_case for block in blocks]
    has_gaps = any(map(operator.is_not, best, (block.values for block in blocks)))
    values = stacked([block.values for block in blocks])
    best_case = stacked(best) if has_gaps else None
    ids: Any = [block.ids for block in blocks]
    return replace(
        blocks[0],
        values=values,
        best_case=None if best_case is None or np.array_equal(best_case, values) else best_case,
        ids=None if ids[0] is None else pl.concat(ids),
        companions={
            role: stacked([block.companions[role] for block in blocks])
            for role in blocks[0].companions
        },
        filled=sum(block.filled for block in blocks),
        dropped=dropped,
        borrow=True,
    )


def _shared_errors(values: Array, worst: float) -> IntArray:
    """Count the rows on which both of two candidates have the worst score, 64 at a time."""
    rows, count = values.shape
    packed = np.zeros((count, -(-rows // 64) * 8), np.uint8)
    for own, column in zip(packed, values.T, strict=True):
        own[: -(-rows // 8)] = np.packbits(equals(column, worst))
    words, shared = packed.view(np.uint64), np.zeros((count, count), np.int64)
    for start in range(0, words.shape[1], _WORDS_AT_ONCE):
        bits = np.ascontiguousarray(words[:, start : start + _WORDS_AT_ONCE])
        for k, row in enumerate(bits):
            shared[k, k:] += np.bitwise_count(row & bits[k:]).sum(axis=1, dtype=np.uint16)
    return shared + np.triu(shared, 1).T


def _of_part(statistic: Callable[[Scores], Any], source: str, part: Scores, size: int) -> Any:
    if part.n != size:
        raise changed(source)
    return statistic(part)


def _sum_part(
    statistic: Callable[[Array, int], Array],
    columns: int,
    source: str,
    part: Scores,
    size: int,
    start: int,
) -> Array:
    if part.n != size:
        raise changed(source)

    def of_block(block: Array, first: int) -> Array:
        stop_if_abandoned()
        return statistic(block, start + first)

    return part.sum_blocks(of_block, columns=columns)
