"""A race's rules applied to the scores that are known, as far as they and the budget reach."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.inequalities.sequential import Bets
from rademacher.tasks.racing.referees import NEW, OLD, Contest, Duel, Track, round_end
from rademacher.tasks.racing.terms import Order, Rules


class Progress:
    """How far a race has come. The referee sees a score only once it asks, however early known."""

    def __init__(self, rules: Rules, order: Order) -> None:
        self.rules, self.order = rules, order
        self.track = Track(len(rules.names), Bets(len(order), rules.scope == "benchmark"))
        span, budget = rules.units.span, Budget(rules.delta)
        self.referee: Contest | Duel
        if rules.margin is None:
            self.referee = Contest(self.track, (rules.epsilon or 0.0) / span, budget)
        else:
            self.referee = Duel(self.track, rules.margin / span, budget)
        self._batches = self.referee.batches()
        self.wanted = self._next_batch()
        """The rows that each candidate must have before the race goes on. Empty once it is over."""

    @property
    def used(self) -> IntArray:
        """How many rows of each candidate the referee has seen."""
        return self.order.starts[self.track.rows]

    @property
    def cost(self) -> int:
        """How many evaluations will have been used after the next batch."""
        return int(self.used.sum()) + sum(map(len, self.wanted.values()))

    def require_first_round(self, budget: int | None) -> None:
        """Refuse a budget that a race which has not begun could do nothing with."""
        if budget is not None and self.cost > budget:
            raise InputError(
                f"The first round takes {self.cost:,} evaluations, so a budget of {budget:,} "
                "would show nothing. Raise it, or race fewer candidates."
            )

    def advance(self, scores: FloatArray, budget: int | None) -> None:
        """Play the rounds that are scored: K by n scores in the user's units, NaN if unknown."""
        while self.wanted and (budget is None or self.cost <= budget):
            runs = list(self._runs(np.fromiter(self.wanted, np.int64)))
            blocks = [scores[who[:, None], self.order.rows_of(*run)] for who, run in runs]
            if any(np.isnan(block).any() for block in blocks):
                return
            for (who, run), block in zip(runs, blocks, strict=True):
                gains = 1 - self.rules.units.losses(block)
                self.track.extend(who, self.order.averaged(gains, *run))
            self.wanted = self._next_batch()

    def _next_batch(self) -> dict[int, IntArray]:
        wanted: dict[int, IntArray] = {}
        for who, run in self._runs(next(self._batches, np.arange(0))):
            wanted |= dict.fromkeys(who.tolist(), self.order.rows_of(*run))
        return dict(sorted(wanted.items()))

    def _runs(self, who: IntArray) -> Iterator[tuple[IntArray, tuple[int, int]]]:
        """Yield the candidates that have come equally far, and where their next round lies."""
        starts = self.track.rows[who]
        for start in sorted(set(starts.tolist())):
            yield who[starts == start], (start, round_end(start, self.track.n))


@dataclass(frozen=True)
class Course:
    """How a race went, round by round, for its plot. Later scores do not change this copy."""

    rules: Rules
    bets: Bets
    ends: IntArray
    """The number of rows after each round."""
    means: FloatArray
    """By candidate and round, in the user's units. NaN once a candidate has stopped."""
    pair: FloatArray | None
    """A gate's two rows of scores, scaled to [0, 1] and in the race's order."""

    @classmethod
    def of(cls, progress: Progress) -> "Course":
        track, rules, units = progress.track, progress.rules, progress.rules.units
        reached, stops = int(track.rows.max()), [0]
        while stops[-1] < reached:
            stops.append(round_end(stops[-1], track.n))
        ends = np.array(stops[1:], dtype=np.int64)
        means = units.worst + units.sign * units.span * track.sums[:, ends] / ends
        means[ends > track.rows[:, None]] = np.nan
        pair = None if rules.margin is None else track.scores[:, :reached].copy()
        return cls(rules, track.bets, ends, means, pair)

    def gain_limits(self) -> FloatArray:
        """Return a gate's low and high limits after each round, by replaying its scores."""
        assert self.pair is not None
        span, track = self.rules.units.span, Track(2, self.bets)
        duel = Duel(track, (self.rules.margin or 0.0) / span, Budget(self.rules.delta))
        limits = np.empty((len(self.ends), 2))
        for index, stop in enumerate(self.ends):
            track.extend(np.array([OLD, NEW]), self.pair[:, track.rows[OLD] : stop])
            limits[index] = duel.gain_limits()
        return span * limits.T
