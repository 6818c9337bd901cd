"""Pick on some rows, then certify the pick on the others."""

import numpy as np

from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.scores import Block
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally, count_on_grid, grid_steps
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.union import BEST_BOUND, certify_pick

PICKING_SHARE = 0.2


def pick_then_bound(mean: Mean, budget: Budget, *, seed: int) -> tuple[int, Certificate[float]]:
    """Pick the best column on a random fifth of the rows, and bound it on the rest.

    Rows are i.i.d. up to their order, and the seed does not depend on them. Given the first
    part, the pick is one fixed candidate and the other rows are i.i.d., so its limit needs no
    correction for the number of candidates.
    """
    scores, units = mean.scores, mean.units
    steps = 1 if scores.is_binary else grid_steps(scores.n)

    def picks(block: Block) -> BoolArray:
        draws = row_uniforms(seed, Stream.SPLIT, start=block.start, rows=len(block), width=1)
        return draws[:, 0] < PICKING_SHARE

    def picking_totals(block: Block) -> FloatArray:
        return units.losses(block.values[picks(block)]).sum(axis=0)

    def held_out_counts(block: Block) -> IntArray:
        return count_on_grid(units.losses(block.scores_of(pick)[~picks(block), None]), steps)

    pick = int(np.argmin(scores.sum_blocks(picking_totals)))
    held_out = Tally(scores.sum_blocks(held_out_counts, columns=1, reads=1))
    event = f"the pick is worse than its bound from {held_out.counts.sum():,} held-out rows"
    most_loss, spend = EXACT.upper(held_out, budget, event)
    bound = units.bad_end(most_loss.item())
    return pick, certify_pick(mean, pick, bound, budget.ledger(BEST_BOUND, spend))
