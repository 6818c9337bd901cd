"""A bound on the pick, and contenders, that pay less where candidates err on the same examples.

Rows are i.i.d. up to their order, the table holds every candidate tried, and the seed does not
depend on the rows. docs/proofs/adaptive.md has the proofs.
"""

import math

import numpy as np
from scipy import special

from rademacher.complexity.randomness import Stream, row_uniforms
from rademacher.core.arrays import BoolArray, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Certificate, Ledger
from rademacher.inequalities.binomial import TAIL_SAFETY, clopper_pearson_upper
from rademacher.inference import union
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.split import LEARNING_SHARE, learn_then_bound

_EVEN_SHARE = 0.25
_CELLS = 400
# Few enough that temporaries stay in cache.
_ROWS_AT_ONCE = 512
# A win must clear the rounding of a long sum of logarithms.
_WINNING_LOG_WEALTH = 1e-6


def bound_pick(mean: Mean, budget: Budget, *, seed: int) -> tuple[int, Certificate[float]]:
    """Bound the sample's winner if a few probe rows are all 0/1, and otherwise as `split` does.

    Either bound holds given the probe, so the choice is free. Choosing by the whole table would
    add their chances of a miss.
    """
    order, (keys, coins) = _shuffle(mean.n, seed)
    # The probe lies among the rows that `split` only learns from.
    probed = min(math.ceil(math.sqrt(mean.n) / 2), int((keys < LEARNING_SHARE).sum()))
    values = mean.scores.loaded().values
    probe = mean.units.losses(values[order[:probed]])
    if not 0 < probed < mean.n or not np.isin(probe, (0, 1)).all():
        return learn_then_bound(mean, budget, seed=seed)

    # Rounding at random keeps each true mean, and leaves 0 and 1 as they are.
    rest = batches(order[probed:], _ROWS_AT_ONCE)
    errors = np.vstack([coins[rows, None] < mean.units.losses(values[rows]) for rows in rest])
    winner = int(mean.ranking[0])
    event = f"any candidate is worse than its bound from {len(errors):,} rows"
    spend = budget.spend(event, "binomial test at rebalanced weights")
    bound = mean.units.bad_end(rebalanced_upper(errors, winner, delta=spend.chance))
    return winner, union.certify_pick(mean, winner, bound, budget.ledger(union.BEST_BOUND, spend))


def rebalanced_upper(errors: BoolArray, column: int, *, delta: float) -> float:
    """Return a ceiling on one column's error rate. All columns' hold at once, but for delta.

    Rows are i.i.d. in the order given. A rate is tested at a level that grows with the share
    that the column would have earned in the early rows, had it erred at that rate.
    """
    (n, count), wrong = errors.shape, int(errors[:, column].sum())
    least_level = delta * _EVEN_SHARE / count * TAIL_SAFETY
    lowest, highest = clopper_pearson_upper(wrong, n, delta=[delta, least_level])
    if lowest == 1:
        return 1.0
    edges = np.linspace(lowest, highest, _CELLS + 1)
    m = max(0, n - math.ceil(13 * math.sqrt(n)))
    # Counts that are further out have next to no mass, and leaving them out only lowers a level.
    reach = 4 * math.sqrt(m)
    first = max(0, m - (n - wrong), math.floor(m * lowest - reach))
    last = min(m, wrong, math.ceil(m * highest + reach))
    levels = np.full(_CELLS, least_level)
    if first <= last:
        masses = _binomial_masses(np.arange(first, last + 1), m, edges[:, None])
        # Each mass is unimodal in the rate, so within a cell it is least at an end.
        earned = np.minimum(masses[:-1], masses[1:]) @ _shares(errors, column, m, first, last)
        levels += delta * (1 - _EVEN_SHARE) * earned * TAIL_SAFETY
    tails = special.betaincc(wrong + 1, n - wrong, edges[:-1]) / TAIL_SAFETY
    # Rejection is not monotone in the rate, so every cell is tested.
    return float(edges[1:][~(tails <= levels)].max(initial=lowest))


def _shares(errors: BoolArray, column: int, m: int, first: int, last: int) -> FloatArray:
    """Return the column's share in its first s wrong and m - s right rows, for s first to last."""
    wrong, right = errors[errors[:, column]], errors[~errors[:, column]]
    start = wrong[:first].sum(axis=0) + right[: m - first].sum(axis=0)
    swaps = wrong[first:last].astype(np.int64) - right[m - last : m - first][::-1]
    totals = np.vstack([start, swaps]).cumsum(axis=0)
    return special.softmax(-30 / math.sqrt(len(errors)) * totals, axis=1)[:, column]


def _binomial_masses(counts: IntArray, m: int, rates: FloatArray) -> FloatArray:
    """Return P(Binomial(m, rate) = count), rounded down."""
    log_choose = -special.betaln(counts + 1, m - counts + 1) - math.log(m + 1)
    logs = log_choose + special.xlogy(counts, rates) + special.xlog1py(m - counts, -rates)
    return np.exp(logs - 1e-14 * m * math.log(m + 1))


def could_be_best(mean: Mean, budget: Budget, *, seed: int) -> tuple[BoolArray, Ledger]:
    """Mark the candidates that a blend of the leaders is not shown to beat.

    No blend beats a true best, so its one bet wins with probability at most delta.
    """
    if len(mean.means) <= 2:
        # With one rival there is no union to save, and the paired test is sharper.
        return union.could_be_best(mean, budget, tried=len(mean.means))
    from rademacher._kernels.blends import blended_losses, log_wealths

    order, _ = _shuffle(mean.n, seed)
    values = mean.scores.loaded().values
    losses = np.empty(values.shape)
    for rows in batches(np.arange(mean.n), _ROWS_AT_ONCE):
        losses[rows] = mean.units.losses(values[order[rows]])
    spend = budget.spend("the true best loses to a blend of the leaders", "betting")
    wealths = log_wealths(losses, blended_losses(losses), -spend.total_nats)
    kept = wealths < _WINNING_LOG_WEALTH
    kept[mean.ranking[0]] = True
    return kept, budget.ledger("contenders", spend)


def _shuffle(n: int, seed: int) -> tuple[IntArray, FloatArray]:
    """Return a random order, and two uniforms for each row: its key in that order, and a spare."""
    draws = row_uniforms(seed, Stream.SPLIT, start=0, rows=n, width=2).T
    return np.argsort(draws[0], kind="stable"), draws
