"""Limits on each model's win rate against a random opponent, and the order that they prove."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Ledger
from rademacher.inequalities.bounded_sums import unit_margin
from rademacher.tables.votes import Votes

_INEQUALITY = "Hoeffding, Pinelis"
# More than the rounding error of any sum here.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Tally:
    """All that the limits need of the votes. The matrices are models by models."""

    estimates: FloatArray
    """The mean of each model's shares of wins, with one half for a pair that never met."""
    counts: IntArray
    """The independent votes, or groups, of each pair."""
    overlaps: FloatArray
    """The sum, over independent votes or groups, of their weights in two models' estimates."""


@dataclass(frozen=True, eq=False)
class Limits:
    """Intervals for the win rates, and `beats[k, l]` where k's is proved higher than l's."""

    low: FloatArray
    high: FloatArray
    beats: BoolArray
    ledger: Ledger


def tally(votes: Votes) -> Tally:
    """Add up the votes. Those of one group on one pair are averaged, and count once."""
    size = len(votes.names)
    pairs, scores, groups = votes.pairs, votes.scores, votes.groups
    if groups is not None:
        cells, members = np.unique(groups * size**2 + pairs, return_inverse=True)
        scores = np.bincount(members, scores) / np.bincount(members)
        groups, pairs = np.divmod(cells, size**2)
    counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
    leads = np.bincount(pairs, scores - 0.5, size**2).reshape(size, size)
    counts = counts + counts.T
    weights = (counts > 0) / (np.maximum(counts, 1) * (size - 1))
    if groups is None:
        overlaps = counts * weights**2
        overlaps += np.diag(overlaps.sum(axis=1))
    else:
        places = np.tile(groups, 2), np.concatenate(np.divmod(pairs, size))
        reach = sparse.csr_matrix((np.tile(weights.ravel()[pairs], 2), places))
        overlaps = (reach.T @ reach).toarray()
    return Tally(0.5 + ((leads - leads.T) * weights).sum(axis=1), counts, overlaps)


def bound_rates(tallied: Tally, budget: Budget) -> Limits:
    """Return intervals and comparisons that all hold together, with probability 1 - delta.

    Given who met whom, votes or groups are independent, and each pair has one mean. An estimate,
    or a difference of two, is then a sum of independent bounded terms. docs/proofs/arena.md has
    the proof.
    """
    estimates, size = tallied.estimates, len(tallied.estimates)
    for_intervals, for_order = budget.split(3, 1)
    # A share that was never seen is within one half of the half that stands for it.
    unseen = ((tallied.counts == 0).sum(axis=1) - 1) / (2 * (size - 1)) + _ROUNDING
    own = np.diag(tallied.overlaps)
    intervals = for_intervals.each(2 * size, "ends of intervals").spend(
        "any win rate is outside its interval", _INEQUALITY
    )
    margins = unseen + unit_margin(intervals.total_nats) * np.sqrt(own)
    low, high = np.maximum(estimates - margins, 0.0), np.minimum(estimates + margins, 1.0)

    leads = (estimates - unseen)[:, None] - (estimates + unseen)
    spreads = np.sqrt(own[:, None] + own + 2 * tallied.overlaps)
    beats, decided = low[:, None] > high, -1
    # As in Holm's method, pairs that are decided leave the divisor.
    while beats.sum() > decided:
        decided = int(beats.sum())
        order = for_order.each(size * (size - 1) - decided, "ordered pairs").spend(
            "any model is declared better than one that is at least as good", _INEQUALITY
        )
        beats |= leads > unit_margin(order.total_nats) * spreads
    ledger = budget.ledger("win rates, ranks and contenders", intervals, order)
    return Limits(low, high, beats, ledger)
