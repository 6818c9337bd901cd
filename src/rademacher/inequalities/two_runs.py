"""Lower limits on the gain between two runs whose rows are not independent pairs.

Both take losses in [0, 1]. docs/proofs/arms-and-repeats.md has the statements and proofs.
"""

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.inequalities.strata import StratumSample, betting_lower, stratified_lower
from rademacher.inequalities.tally import Tally, grid_steps

Tries = tuple[IntArray, FloatArray]
"""Each try's example, numbered from 0, and its loss."""


def arms_lower(old: FloatArray, new: FloatArray, *, level: float) -> float:
    """Return L with P(true old loss - true new loss < L) <= level, for independent i.i.d. samples.

    The arms are two strata of `stratified_lower`: the old one's losses, and minus the new one's.
    """
    arms = []
    for losses, top in (1 - old, 1.0), (new, 0.0):
        grid, (counts,) = Tally.of_losses(losses).rounded_up()
        arms.append(StratumSample(top - grid, counts, top - 1, top, 1.0))
    return stratified_lower(arms, level=level)


def repeats_lower(
    old: Tries, new: Tries, weights: FloatArray, pairs: IntArray, *, level: float
) -> float:
    """Return L with P(sum of weight x (true old loss - true new loss) < L) <= level.

    All tries are independent, and those of one run at one example share a mean. Example i is worth
    `pairs[i]` bets, at most the fewer of its two runs' tries. The bets' logarithms are averaged
    over every way to match old tries with new ones, so the order of the tries does not matter.
    """
    steps = grid_steps(int(pairs.sum()))
    old_examples, old_losses, old_shares = _shares(old[0], np.floor(old[1] * steps))
    new_examples, new_losses, new_shares = _shares(new[0], np.ceil(new[1] * steps))
    # Match each old loss, i, with each new one of the same example, j.
    partners = np.bincount(new_examples)[old_examples]
    i = np.repeat(np.arange(len(partners)), partners)
    example = old_examples[i]
    j = np.searchsorted(new_examples, example) + np.arange(len(i)) - np.searchsorted(i, i)
    gains = (old_losses[i] - new_losses[j]) / steps
    counts = old_shares[i] * new_shares[j] * pairs[example]
    # Examples whose bets weigh the same can be pooled, whatever their means.
    kinds = np.unique(weights / pairs, return_inverse=True)[1]
    pools = []
    for kind in range(kinds.max() + 1):
        is_own = kinds[example] == kind
        values, places = np.unique(gains[is_own], return_inverse=True)
        pooled, weight = np.bincount(places, counts[is_own]), weights[kinds == kind].sum()
        pools.append(StratumSample(values, pooled, -1.0, 1.0, weight))
    return betting_lower(pools, level=level)


def _shares(examples: IntArray, losses: FloatArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the distinct examples and losses in order, and each one's share of its tries."""
    distinct, counts = np.unique(np.column_stack([examples, losses]), axis=0, return_counts=True)
    owners = distinct[:, 0].astype(np.int64)
    return owners, distinct[:, 1], counts / np.bincount(examples)[owners]
