"""Thresholds for the rule "flag when score > threshold", proved in docs/proofs/threshold.md.

Rows are i.i.d., and the score was fixed before they were seen.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from rademacher.core.arrays import Array, BoolArray, IntArray
from rademacher.core.budget import Budget, Ledger, Spend
from rademacher.inequalities.binomial import at_least, least_unlikely_count
from rademacher.inequalities.roots import first_integer

# Where each walk starts, as a share of the rows, and its parts of delta. A walk works best when
# it starts near half the share that can be flagged, so together they serve rare positives too.
_STARTS = ((0.25, 2), (0.1, 6), *((0.1 / 3**step, 1) for step in range(1, 12)))
_ROOT_STEP = 0.15


@dataclass(frozen=True, eq=False)
class Ranking:
    """Scores from the highest down, and how many of the first k rows are positive."""

    scores: Array
    positives: IntArray

    @classmethod
    def of(cls, scores: Array, is_positive: BoolArray) -> "Ranking":
        """Sort the rows."""
        order = np.argsort(scores)[::-1]
        return cls(scores[order], np.append(0, np.cumsum(is_positive[order])))

    def flagged(self, thresholds: Array | float) -> IntArray:
        """Count the rows that score strictly above each threshold."""
        return len(self.scores) - np.searchsorted(self.scores[::-1], thresholds, side="right")

    @cached_property
    def large_ties(self) -> tuple[Array, IntArray]:
        """The scores that several rows share, and how many do. Slight ties gain nothing."""
        scores, sizes = np.unique(self.scores, return_counts=True)
        large = sizes > max(1, len(self.scores) // 1000)
        return scores[large], sizes[large]

    def of_class(self, *, positive: bool) -> Array:
        """Return one class's scores, from the highest down."""
        return self.scores[np.diff(self.positives) == positive]


def for_precision(ranking: Ranking, target: float, budget: Budget) -> tuple[float | None, Ledger]:
    """Return a threshold whose true precision is at least `target`, or None.

    Each walk tests thresholds at ranks fixed by n, the target and delta, towards more recall,
    and stops at its first failure. It errs only if its first bad threshold passes. Ties can
    stall a walk, so each tied score is also tested alone, at a level in proportion to its rows.
    """
    n, (for_ties, for_walks) = len(ranking.scores), budget.split(1, 9)
    spends = [for_ties.spend("a bad threshold at a tied score passes", "exact binomial tests")]
    ties, sizes = ranking.large_ties
    flagged = ranking.flagged(ties)
    levels = spends[0].chance * sizes / n
    passed = ties[at_least(ranking.positives[flagged], flagged, target) <= levels].tolist()
    for ranks, spend in plan_walks(n, target, for_walks):
        thresholds = ranking.scores[ranks]
        flagged = ranking.flagged(thresholds)
        passes = at_least(ranking.positives[flagged], flagged, target) <= spend.chance
        passed += thresholds[np.logical_and.accumulate(passes)].tolist()[-1:]
        spends.append(spend)
    return min(passed, default=None), budget.ledger("precision", *spends)


@lru_cache(maxsize=128)
def plan_walks(n: int, target: float, budget: Budget) -> list[tuple[IntArray, Spend]]:
    """Return each walk's ranks and spend. Starts too near the top ever to pass are left out."""
    usable = [each for each in _STARTS if n * each[0] >= fewest_flagged(target, budget.delta / 4)]
    starts, weights = zip(*(usable if len(usable) > 1 else [_STARTS[1]]), strict=True)
    walks = []
    for start, part in zip(starts, budget.split(*weights), strict=True):
        event = f"the walk from the top {start:.2%} of the rows passes a bad threshold"
        spend = part.spend(event, "exact binomial tests in a fixed sequence")
        if len(ranks := _walk_ranks(round(n * start), n, target, spend.chance)):
            walks.append((ranks, spend))
    return walks


def fewest_flagged(target: float, level: float) -> int:
    """Return how many rows must be flagged, all rightly, for a test at this level to pass."""
    return math.ceil(math.log(level) / math.log(target) + 1e-6)


def _walk_ranks(start: int, n: int, target: float, level: float) -> IntArray:
    """Return the ranks that a walk tests: those where a test first tolerates one more mistake.

    A test is likeliest to pass there. Later ranks are a third of a standard deviation apart, as
    finer steps would only stop on noise.
    """
    first, last = (max(rows - least_unlikely_count(rows, target, level), 0) for rows in (start, n))
    roots = np.arange(math.sqrt(first), math.sqrt(last) + _ROOT_STEP, _ROOT_STEP)
    mistakes = np.unique(np.rint(roots**2).astype(np.int64))
    enough = first_integer(
        lambda rows: at_least(rows - mistakes, rows, target) <= level,
        mistakes,
        np.maximum(mistakes, n),
    )
    return enough[enough < n]


def for_recall(ranking: Ranking, target: float, budget: Budget) -> tuple[float | None, Ledger]:
    """Return a threshold whose true recall is at least `target`, or None.

    The share of true positives at or above the k-th highest positive score is at least a
    Beta(k, m + 1 - k) variable. The threshold is the next lower score.
    """
    scores = ranking.of_class(positive=True)
    level, ledger = _by_ranks("recall", budget)
    rank = least_unlikely_count(len(scores), target, level)
    if rank > len(scores):
        return None, ledger
    lowest_flagged = scores[rank - 1]
    lower = ranking.scores[ranking.scores < lowest_flagged]
    return float(lower[0]) if len(lower) else _well_below(float(lowest_flagged)), ledger


def _well_below(score: float) -> float:
    """Return a lower number that no float type rounds back up to the score.

    It has at most 7 significant bits, and bfloat16 keeps 8. Lowering a threshold loses no recall.
    """
    step = math.ldexp(1.0, math.frexp(max(abs(score), 1.0))[1] - 6)
    return (math.floor(score / step) - 1) * step


def for_false_positive_rate(
    ranking: Ranking, target: float, budget: Budget
) -> tuple[float | None, Ledger]:
    """Return a threshold whose true false-positive rate is at most `target`, or None.

    The share of true negatives strictly above the k-th highest negative score is at most a
    Beta(k, m + 1 - k) variable. Tong, Feng and Li (2018).
    """
    scores = ranking.of_class(positive=False)
    level, ledger = _by_ranks("false-positive rate", budget)
    rank = len(scores) + 1 - least_unlikely_count(len(scores), 1 - target, level)
    return float(scores[rank - 1]) if rank else None, ledger


def _by_ranks(rate: str, budget: Budget) -> tuple[float, Ledger]:
    spend = budget.spend(f"the true {rate} misses its target", "the binomial law of ranks")
    return spend.chance, budget.ledger(rate, spend)
