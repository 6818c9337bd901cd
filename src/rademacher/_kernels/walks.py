"""Extremes of the running sum of signs, a byte of signs at a time."""

from functools import cache

import numpy as np

from rademacher._kernels.compiling import kernel
from rademacher.core.arrays import Array


@cache
def byte_table() -> Array:
    """For entry 256 * stops + signs: the byte's total, and at its stops the highest running sum,
    the lowest, and the largest rise between two."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    running = np.cumsum(2 * bits.astype(np.int8) - 1, axis=1, dtype=np.int8)[None]
    stops = bits.astype(bool)[:, None]
    # Beyond any real sum of eight signs, yet a difference of two still fits in int8.
    highs, lows = np.where(stops, running, -60), np.where(stops, running, 60)
    rises = highs - np.minimum.accumulate(lows, axis=2)
    totals = np.broadcast_to(running[..., -1], (256, 256))
    columns = [totals, highs.max(axis=2), lows.min(axis=2), rises.max(axis=2)]
    return np.stack(columns, axis=2).reshape(-1, 4).astype(np.int8)


@kernel
def walk_extremes(signs: Array, stops: Array, table: Array) -> Array:
    """For each draw's bytes: the highest running sum, the lowest, and the largest rise.

    Only the start, and the positions whose bit is set in `stops`, count.
    """
    extremes = np.empty((len(signs), 3), np.int64)
    for draw in range(len(signs)):
        row = signs[draw]
        position = highest = lowest = rise = 0
        for j in range(len(stops)):
            entry = np.uint32(stops[j]) << np.uint32(8) | np.uint32(row[j])
            if stops[j]:
                top = position + table[entry, 1]
                rise = max(rise, max(top - lowest, table[entry, 3]))
                highest = max(highest, top)
                lowest = min(lowest, position + table[entry, 2])
            position += table[entry, 0]
        extremes[draw] = highest, lowest, rise
    return extremes


@kernel
def reorder_bits(signs: Array, order: Array) -> Array:
    """Return each draw's bytes with bit i taken from bit order[i]."""
    reordered = np.zeros_like(signs)
    for draw in range(len(signs)):
        source, target = signs[draw], reordered[draw]
        for first in range(0, len(order), 8):
            byte = 0
            for offset in range(min(8, len(order) - first)):
                i = order[first + offset]
                byte |= ((source[i >> 3] >> (i & 7)) & 1) << offset
            target[first >> 3] = byte
    return reordered
