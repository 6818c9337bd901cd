"""Monte Carlo for a class on rows in parts. Signed sums add up over the parts."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from rademacher.classes.finite import Grid
from rademacher.classes.in_parts import ClassInParts, Recipe, SumBlocks, blocks_of
from rademacher.complexity.signs import random_signs
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.estimates import MonteCarlo
from rademacher.core.progress import tracked
from rademacher.core.scores import Scores

_DRAWS_PER_PASS = 1024
# One part's sums, for all the draws of a pass, hold at most this many values.
_SUMS_PER_PASS = 2**20
# Signs can be addressed from any multiple of this many rows.
_ALIGNMENT = 256


def monte_carlo_in_parts(family: ClassInParts, draws: int, seed: int) -> MonteCarlo:
    """Use the same signs, and for a finite class the same grid, as in memory."""
    recipe, totals = family.recipe, family.totals
    grid = Grid() if recipe.ball or totals.is_binary else Grid.covering(totals.widest)
    per_pass = min(max(_SUMS_PER_PASS // family.size, 8), _DRAWS_PER_PASS)
    return _monte_carlo(family.sum_blocks, recipe, grid, family.n, draws, seed, per_pass)


def columns_monte_carlo(scores: Scores, *, draws: int, seed: int) -> MonteCarlo:
    """Return the Monte Carlo of `ClassInParts.of_scores`, without its costly first pass."""
    recipe, sum_blocks, grid = Recipe(), blocks_of(scores), Grid()
    if not (scores.is_binary and scores.bounds == (0, 1)):
        # Blocks are combined by adding, so each hands over a list of its widest row.
        grid = Grid.covering(max(sum_blocks(lambda rows, _: [recipe.envelope(rows).radii.max()])))
    return _monte_carlo(sum_blocks, recipe, grid, scores.n, draws, seed, _DRAWS_PER_PASS)


@dataclass(frozen=True, eq=False)
class _Sums:
    """Each draw's centred signed sum of each column, and how far the rows can move them."""

    signed: FloatArray
    reach: float

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(self.signed + other.signed, math.hypot(self.reach, other.reach))


def _sums(recipe: Recipe, grid: Grid, seed: int, draws: range, block: Array, start: int) -> _Sums:
    rows, lead = recipe.envelope(block), start % _ALIGNMENT
    padded = np.pad(grid.centred(block, rows.centre), ((lead, 0), (0, 0)))
    signs = random_signs(seed, n=len(padded), first=draws[0], count=len(draws), row=start - lead)
    return _Sums(signs.times(padded), grid.reach(rows.radii))


def _monte_carlo(
    sum_blocks: SumBlocks, recipe: Recipe, grid: Grid, n: int, draws: int, seed: int, per_pass: int
) -> MonteCarlo:
    suprema: list[float] = []
    for first in tracked(range(0, draws, per_pass), "Drawing signs"):
        total = sum_blocks(partial(_sums, recipe, grid, seed, range(draws)[first:][:per_pass]))
        # A class's best value on a row of signed sums is its supremum for those signs.
        suprema += ((grid.step or 1.0) * recipe.envelope(total.signed).high).tolist()
    mean, allowance = math.fsum(suprema) / (n * draws), grid.allowance(n, total.signed.shape[1])
    return MonteCarlo(mean, draws, total.reach / n, n, seed, allowance / n)
