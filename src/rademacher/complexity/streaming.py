"""Signed sums over rows that arrive in blocks. Each row's signs depend only on its position."""

import math
from functools import partial
from typing import Any, cast

import numpy as np

from rademacher._kernels.rounding import round_to_grid
from rademacher.classes.base import Envelope
from rademacher.classes.finite import GRID_RADIUS
from rademacher.complexity.signs import random_signs
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.estimates import MonteCarlo
from rademacher.core.scores import ScoreSource

_DRAWS_PER_PASS = 1024
# Signs can be addressed from any multiple of this many rows.
_ALIGNMENT = 256


def signed_sums(block: Array, start: int, *, seed: int, first: int, count: int) -> FloatArray:
    """Return, for `count` draws from `first`, the block's share of each column's signed sum."""
    lead = start % _ALIGNMENT
    signs = random_signs(seed, n=lead + len(block), first=first, count=count, row=start - lead)
    return signs.times(np.pad(block, ((lead, 0), (0, 0))))


def columns_monte_carlo(scores: ScoreSource, *, draws: int, seed: int) -> MonteCarlo:
    """Return what `monte_carlo` gives for the finite class of the columns, from sums over blocks.

    Real values are rounded on the same grid as there, so the two agree.
    """
    n, size = scores.n, len(scores.names)
    low, high = scores.bounds

    def envelope(block: Array) -> Envelope:
        return Envelope(block.min(axis=1).astype(np.float64), block.max(axis=1).astype(np.float64))

    step = 0.0
    if not (scores.is_binary and (low, high) == (0, 1)):
        # Blocks are combined by adding, so each hands over a list of its widest row.
        radii: Any = scores.sum_blocks(lambda block, _: cast(Any, [envelope(block).radii.max()]))
        step = max(radii) / GRID_RADIUS

    def sums(first: int, block: Array, start: int) -> FloatArray:
        rows = envelope(block)
        centred = round_to_grid(block, rows.centre, step) if step else block - rows.centre[:, None]
        count = min(_DRAWS_PER_PASS, draws - first)
        squares = np.full(size, (((rows.radii + step / 2) / (high - low)) ** 2).sum())
        return np.vstack(
            [signed_sums(centred, start, seed=seed, first=first, count=count), squares]
        )

    suprema: list[float] = []
    for first in range(0, draws, _DRAWS_PER_PASS):
        total = scores.sum_blocks(partial(sums, first), columns=max(size, _DRAWS_PER_PASS // 8))
        suprema += ((step or 1.0) * total[:-1].max(axis=1)).tolist()
    reach = (high - low) * math.sqrt(total[-1, 0])
    allowance = step / 2 * math.sqrt(2 * n * math.log(size))
    return MonteCarlo(math.fsum(suprema) / (n * draws), draws, reach / n, n, seed, allowance / n)
