"""Blocks of scores, joined in memory if they are few, and otherwise added up part by part."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import InputError
from rademacher.core.scores import Scores, equals
from rademacher.core.units import Units
from rademacher.tables.parts.base import LOCAL, Parts
from rademacher.tables.parts.kept import Kept
from rademacher.tables.repeats import Keys

# Up to this many candidates, the first pass also counts the errors that each pair shares.
_MOST_PAIRED = 256
# The most words of 64 bits whose set bits can be counted in 16 bits.
_WORDS_AT_ONCE = 1023

Blocks = Parts[Any]
"""Each part is Scores, or the number of its rows if they were all dropped."""


StreamedScores = Scores


def gather(
    blocks: Blocks, *, hold: bool, ids: Keys | None = None, is_text: bool = False
) -> Scores | StreamedScores:
    """Make the first pass, adding every row's id to `ids`, and keeping blocks for later passes."""
    hold = True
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
    return _joined(held, dropped, widen=False)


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
