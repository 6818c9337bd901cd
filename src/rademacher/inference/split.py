"""Learn from some rows how to share delta among the candidates, then certify on the others.

docs/proofs/adaptive.md has the proof. Any weights are valid, so the constants affect only width.
"""

import math
from functools import partial

import numpy as np
from scipy import special

from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.arrays import BoolArray, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Certificate
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inequalities.binomial import TAIL_SAFETY
from rademacher.inequalities.mean_bounds import EXACT
from rademacher.inequalities.tally import Tally, count_on_grid, grid_steps
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.union import BEST_BOUND, certify_pick

LEARNING_SHARE = 0.2
# Below this dissimilarity, the leaders are so alike that one of them may stand for all.
_ALIKE = 0.35
_EVEN_SHARE = 0.01
_TINY = 1e-12
_MOST_SLOTS_AT_ONCE = 2**20


def learn_then_bound(mean: Mean, budget: Budget, *, seed: int) -> tuple[int, Certificate[float]]:
    """Weigh the candidates on a random fifth of the rows, and pick the best limit on the rest.

    Rows are i.i.d. up to their order, and the seed does not depend on them. Given the first
    part, the weights are fixed and the other rows are i.i.d. So the limits, each at delta times
    its weight, hold all at once.
    """
    scores, units = mean.scores, mean.units
    steps = 1 if scores.is_binary else grid_steps(scores.n)
    weights, limits = learned_weights(scores, units, seed), []
    shares = budget.split(*weights.tolist())
    for columns in batches(range(len(weights)), _MOST_SLOTS_AT_ONCE // (2 * steps + 1)):
        statistic = partial(_held_out_counts, list(columns), units, steps, seed)
        tallies = scores.sum_blocks(statistic, columns=len(columns), reads=len(columns))
        failure = f"is worse than its bound from {tallies[0].sum():,} held-out rows"
        for column, counts in zip(columns, tallies, strict=True):
            event = f"{scores.names[column]} {failure}"
            limits.append(EXACT.upper(Tally(counts[None]), shares[column], event))
    pick = int(np.argmin([limit.value.item() for limit in limits]))
    bound = units.bad_end(limits[pick].value.item())
    ledger = budget.ledger(BEST_BOUND, *(limit.spend for limit in limits))
    return pick, certify_pick(mean, pick, bound, ledger)


def learned_weights(scores: Scores, units: Units, seed: int) -> FloatArray:
    """Return positive weights that sum to at most 1, from the learning rows alone."""
    count = len(scores.names)
    (m, *_), totals, squares = scores.sum_blocks(partial(_moments, np.zeros(count), units, seed))
    if m == 0:
        return np.full(count, TAIL_SAFETY / count)
    variances = _variances(m, totals, squares)
    lags = (totals - totals.min()) / math.sqrt(m * variances[totals.argmin()] + 1)
    blend = special.softmax(-lags)

    _, excesses, distances = scores.sum_blocks(partial(_moments, blend, units, seed))
    observed = blend @ _variances(m, excesses, distances)
    if_independent = max(1 - blend @ blend, 0.0) * (blend @ variances)
    dissimilarity = min((observed + _TINY) / (if_independent + _TINY), 1.0)
    if dissimilarity < _ALIKE:
        leader = np.lexsort((distances, totals))[0]
        weights = np.arange(count) == leader
    else:
        weights = special.softmax(-lags / dissimilarity**2)
    return TAIL_SAFETY * ((1 - _EVEN_SHARE) * weights + _EVEN_SHARE / count)


def _is_learning(block: Block, seed: int) -> BoolArray:
    draws = row_uniforms(seed, Stream.SPLIT, start=block.start, rows=len(block), width=1)
    return draws[:, 0] < LEARNING_SHARE


def _moments(blend: FloatArray, units: Units, seed: int, block: Block) -> FloatArray:
    """Sum the powers 0, 1 and 2 of each loss minus the blend's, over the learning rows."""
    losses = units.losses(block.values[_is_learning(block, seed)])
    excesses = losses - (losses @ blend)[:, None]
    return np.array([(excesses**power).sum(axis=0) for power in range(3)])


def _variances(m: float, totals: FloatArray, squares: FloatArray) -> FloatArray:
    return np.maximum(squares / m - (totals / m) ** 2, 0.0)


def _held_out_counts(
    columns: list[int], units: Units, steps: int, seed: int, block: Block
) -> IntArray:
    scores = np.column_stack([block.scores_of(column) for column in columns])
    return count_on_grid(units.losses(scores[~_is_learning(block, seed)]), steps)
