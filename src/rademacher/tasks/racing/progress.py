"""A race's rules applied to the scores that are known, as far as they and the budget reach."""

from collections.abc import Iterator

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.inequalities.sequential import Bets
from rademacher.tasks.racing.referees import Contest, Duel, Track, round_end
from rademacher.tasks.racing.result import Stop
from rademacher.tasks.racing.terms import Terms


class Progress:
    """How far a race has come. The referee sees a score only once it asks, however early known."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.order, rules = terms, terms.order, terms.rules
        self.track = Track(len(rules.names), Bets(len(self.order), rules.scope == "benchmark"))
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

    def stop(self, budget: int | None) -> Stop:
        """Say why the race has gone no further."""
        if not self.wanted:
            return "finished" if self.referee.finished else "rows"
        return "budget" if budget is not None and self.cost > budget else "waiting"

    def require_first_round(self, budget: int | None) -> None:
        """Refuse a budget that a race which has not begun could do nothing with."""
        if self.stop(budget) == "budget":
            raise InputError(
                f"The first round takes {self.cost:,} evaluations, so a budget of {budget:,} "
                "would show nothing. Raise it, or race fewer candidates."
            )

    def advance(self, scores: FloatArray, budget: int | None) -> None:
        """Play the rounds that are scored: K by n scores in the user's units, NaN if unknown."""
        while self.stop(budget) == "waiting":
            runs = list(self._runs(np.fromiter(self.wanted, np.int64)))
            blocks = [scores[who[:, None], self.order.rows_of(*run)] for who, run in runs]
            if any(np.isnan(block).any() for block in blocks):
                return
            for (who, run), block in zip(runs, blocks, strict=True):
                gains = 1 - self.terms.rules.units.losses(block)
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
