"""ROC AUC, by Gaffke's bound on blocks that share no row. docs/proofs/auc.md has the proof."""

from collections.abc import Iterator
from functools import cached_property
from itertools import repeat

import numpy as np
from scipy import stats

from rademacher.complexity.randomness import BUILT_IN_SEED, Stream, counter_stream
from rademacher.core.arrays import Array, FloatArray, IntArray, batches
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import listing, quote
from rademacher.core.flags import option
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inequalities.quorum import quorum_upper
from rademacher.inference.design import DRAWS, Design
from rademacher.inference.metrics.base import Metric, Sides, Unmeasurable
from rademacher.inference.metrics.row_order import order_p_value

# The most often that rows in a random order get the note on sorted ones.
_FALSE_ALARM = 1e-4
_MOST_CELLS_AT_ONCE = 2**25
# The 64-bit integers that floats cannot all tell apart.
_INEXACT_INTEGERS = 2.0**53, 2.0**64
BLOCKINGS = 90
# Ranks that fill the last, short round of a deal. They win no pair for the positive class.
_NO_POSITIVE, _NO_NEGATIVE = -1, np.iinfo(np.int32).max


def layout_for(positives: int, negatives: int, *, paired: bool) -> tuple[int, int]:
    """Return how many blocks a blocking has, and how many blockings must agree on a limit.

    Only the class sizes choose them, so the choice costs nothing. Small blocks leave pairs unused.
    Large ones are few, and the bound allows for one unseen block at the bad end. That end is twice
    as far for a difference, which so takes smaller blocks. The fewer pairs they hold, the more
    blockings differ, and the more a small quorum gains.
    """
    rarer, pairs = min(positives, negatives), positives * negatives
    size = rarer / (2 * (pairs * (positives + negatives)) ** 0.25)
    if not paired:
        return rarer // max(1, round(size)), BLOCKINGS // 3
    blocks = rarer // max(1, round(0.8 * size))
    return blocks, min(max(round(1.5 * pairs / blocks**2), 6), BLOCKINGS // 3)


class Auc(Metric):
    """The chance that a random positive outscores a random negative, with ties counting half.

    Rows must be i.i.d. within each class. A block's AUC then has the true AUC as its mean, and
    blocks are independent, so Gaffke's bound applies; `quorum_upper` joins many ways to deal them.
    The deals are drawn from `seed`, whatever the rows hold.
    """

    def __init__(self, scores: Scores, seed: int) -> None:
        super().__init__(scores)
        self._is_positive = scores.companions["label"][:, 0] == 1
        self._positives = int(self._is_positive.sum())
        self._negatives = scores.n - self._positives
        if not (self._positives and self._negatives):
            absent = "negative" if self._positives else "positive"
            raise Unmeasurable(f"ROC AUC needs both classes, and no row is {absent}", "Add some")
        self.units = Units((0.0, 1.0), "higher")
        # The share of positives may have been fixed.
        within = f"Within each class, examples are independent {DRAWS}."
        self.design = Design(assumption=within, after=f" ({self._positives:,} positive)")
        self._ranks = np.empty(scores.values.shape, dtype=np.int32, order="F")
        for k, column in enumerate(scores.values.T):
            _refuse_merged(scores.names[k], column)
            self._ranks[:, k] = 2 * stats.rankdata(column)  # Whole numbers, ties included.
        self._held: tuple[tuple[int, bytes], Array] | None = None

        self._dealing_seed = seed
        self.seed = None if seed == BUILT_IN_SEED else seed
        self.assumptions = (
            "The order of the rows does not depend on their scores, or the seed is a random one.",
        )
        self.notes = self._notes(self._ordered_by())

    @classmethod
    def of(cls, scores: Scores, seed: int) -> "Auc":
        return cls(scores.loaded(), seed)

    @cached_property
    def estimates(self) -> FloatArray:
        """Mann and Whitney's statistic, over the number of pairs."""
        totals = self._ranks[self._is_positive].sum(axis=0, dtype=np.int64)
        halves = totals - self._positives * (self._positives + 1)
        return halves / (2 * self._positives * self._negatives)

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        paired, units = rivals is not None, self._units_of(rivals)
        targets = np.column_stack([columns] if rivals is None else [columns, rivals])
        blocks, quorum = layout_for(self._positives, self._negatives, paired=paired)
        inequality = f"Gaffke on blocks, in {quorum} of {BLOCKINGS} blockings"
        spend = each.spend(event, inequality)
        halves = 2 * block_sizes(self._positives, blocks) * block_sizes(self._negatives, blocks)

        found = np.empty((len(sides), len(targets)))
        for index, wins in enumerate(self._half_wins(targets, blocks)):
            losses = units.losses((wins[0] - wins[1] if paired else wins[0]) / halves)
            estimate = self.estimates[targets[index]] @ ([1, -1] if paired else [1])
            for row, side in enumerate(sides):
                if side == "low":
                    low = units.bad_end(quorum_upper(losses, quorum, delta=spend.chance))
                    found[row, index] = min(low, estimate)
                else:
                    least = np.array(1 - quorum_upper(1 - losses, quorum, delta=spend.chance))
                    found[row, index] = max(float(units.interval(least, least)[1]), estimate)
        return Limit(found, spend)

    def _half_wins(self, targets: IntArray, blocks: int) -> Iterator[Array]:
        """Yield each target's counts, working on a few at a time so that memory stays bounded."""
        width = _MOST_CELLS_AT_ONCE // max(BLOCKINGS * blocks, self.n)
        for batch in batches(targets, width):
            columns = np.unique(batch)
            # Contenders and gains over a baseline ask for the same counts, one after the other.
            key = blocks, columns.tobytes()
            if self._held is None or self._held[0] != key:
                self._held = None
                self._held = key, half_wins(*self._by_class(columns), blocks, self._dealing_seed)
            wins = self._held[1]
            yield from (wins[places] for places in np.searchsorted(columns, batch))

    def _by_class(self, columns: IntArray) -> tuple[Array, Array]:
        ranks = np.ascontiguousarray(self._ranks[:, columns])
        return ranks[self._is_positive], ranks[~self._is_positive]

    def _ordered_by(self) -> str | None:
        """Name the candidate on whose scores the order within a class most clearly depends."""
        positive, negative = self._is_positive, ~self._is_positive
        p_values = np.array([order_p_value(r[positive], r[negative]) for r in self._ranks.T])
        if p_values.min() > _FALSE_ALARM / p_values.size:
            return None
        return self.scores.names[int(p_values.argmin())]

    def _notes(self, ordered_by: str | None) -> tuple[str, ...]:
        notes = []
        if ordered_by is not None:
            notes.append(
                f"The order of the rows depends on the scores of {quote(ordered_by)}. If they were "
                "sorted, the seed has shuffled them, and the guarantee is over its draw too. If "
                "the scores drift over time, the rows are no random sample, and no bound holds."
            )
        columns = zip(self.scores.names, self.scores.values.T, strict=True)
        if decided := [quote(name) for name, own in columns if ((own == 0) | (own == 1)).all()]:
            notes.append(
                f"Only 0 and 1 occur in {listing(decided)}. The AUC of predicted classes is their "
                "balanced accuracy; for the model's AUC, give its scores or probabilities."
            )
        best = self.ranking[0]
        # Two standard errors of a useless score. It only decides whether to give a hint.
        noise = 2 * np.sqrt((self.n + 1) / (12 * self._positives * self._negatives))
        if self.estimates[best] < 0.5 - noise:
            notes.append(
                f"Even the best AUC, that of {quote(self.scores.names[best])}, is well below 0.5, "
                "so the scores may point the other way. A higher score must favour the positive "
                f"class: if that is by design, name the column with {option('reverse')}, or the "
                f"other class with {option('positive')}."
            )
        return tuple(notes)


def _refuse_merged(name: str, scores: Array) -> None:
    """Refuse ties that reading may have made, as they would bound another score's AUC."""
    least, most = _INEXACT_INTEGERS
    sizes = np.abs(scores, dtype=np.float64)
    large = scores[(sizes >= least) & (sizes <= most)]
    if len(np.unique(large)) < len(large):
        raise Unmeasurable(
            f"{quote(name)} has tied scores beyond {least:.0e}, where different whole numbers are "
            "read as equal",
            "Replace its scores by their ranks, which leaves its AUC the same",
        )


def shuffles(positives: int, negatives: int, seed: int) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield an order of each class for every blocking. They depend on nothing but the arguments."""
    # The jump parts these from a hold-out split with the same seed. NumPy has frozen RandomState.
    generator = np.random.RandomState(counter_stream(seed, Stream.SPLIT).jumped())
    for _ in range(BLOCKINGS):
        yield generator.permutation(positives), generator.permutation(negatives)


def block_sizes(rows: int, blocks: int) -> IntArray:
    """Return how many of a class's rows each block is dealt."""
    return rows // blocks + (np.arange(blocks) < rows % blocks)


def half_wins(positives: Array, negatives: Array, blocks: int, seed: int) -> Array:
    """Count 2 for each pair in a block whose positive ranks higher, and 1 for each tie.

    Each class is an int32 table of ranks, one column per candidate. The result is indexed by
    candidate, blocking and block.
    """
    wins = np.empty((positives.shape[1], BLOCKINGS, blocks), dtype=np.int32)
    for blocking, orders in enumerate(shuffles(len(positives), len(negatives), seed)):
        above = _dealt(positives, orders[0], blocks, _NO_POSITIVE)
        below = _dealt(negatives, orders[1], blocks, _NO_NEGATIVE)
        # Loop over the rounds of the rarer class, which are few.
        is_rarer = len(above) <= len(below)
        rounds = zip(above, repeat(below)) if is_rarer else zip(repeat(above), below)
        total = np.zeros(above.shape[1:], dtype=np.int32)
        for high, low in rounds:
            halves = (high > low).view(np.int8) + (high >= low).view(np.int8)
            total += halves.sum(axis=0, dtype=np.int32)
        wins[:, blocking] = total.T
    return wins


def _dealt(ranks: Array, order: IntArray, blocks: int, filler: int) -> Array:
    """Deal rows round-robin. The result is indexed by round, block and candidate."""
    rounds = -(-len(order) // blocks)
    table = np.empty((rounds * blocks, ranks.shape[1]), dtype=np.int32)
    np.take(ranks, order, axis=0, out=table[: len(order)], mode="clip")
    table[len(order) :] = filler
    return table.reshape(rounds, blocks, -1)
