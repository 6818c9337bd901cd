"""The sequential tests that decide who is scored next. docs/proofs/race.md proves them.

Candidates are fixed beforehand, and share one random order of rows, which are independent draws or
else the whole benchmark.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget
from rademacher.inequalities.sequential import Bets, last_rejected, log_wealth
from rademacher.inference.gate import Outcome, outcome_of

FIRST_ROUND = 10
TIE = 1e-12
"""Means this close are equal. Scaling scores to [0, 1] and averaging groups can break true ties."""
INEQUALITY = "Ville's inequality, on bets"
OLD, NEW = 0, 1


def round_end(start: int, n: int) -> int:
    """Return where the round that starts at this row ends. Rounds grow by a tenth."""
    return min(n, start + max(FIRST_ROUND, start // 10))


def snapped(gaps: FloatArray, mark: float) -> FloatArray:
    """Return differences of means, with any that is within rounding of `mark` set to `mark`."""
    return np.where(np.abs(gaps - mark) <= TIE, mark, gaps)


class Track:
    """Scores in [0, 1], higher being better. Candidate k has the first `rows[k]` of n rows."""

    def __init__(self, candidates: int, bets: Bets) -> None:
        self.bets, self.n = bets, bets.n
        self.scores = np.zeros((candidates, self.n))
        self.sums = np.zeros((candidates, self.n + 1))
        """Each candidate's total before each row."""
        self.rows = np.zeros(candidates, dtype=np.int64)

    def extend(self, who: IntArray, scores: FloatArray) -> None:
        """Add the next scores of some candidates that have come equally far, a row for each."""
        start = self.rows[who[0]]
        self.rows[who] = stop = start + scores.shape[1]
        self.scores[who, start:stop] = scores
        self.sums[who, start + 1 : stop + 1] = self.sums[who, start, None] + scores.cumsum(axis=1)
        if stop == self.n and self.bets.is_benchmark:
            # Whole columns are compared exactly, so their totals must not depend on the order.
            self.sums[who, stop] = [math.fsum(self.scores[k].data) for k in who]

    @property
    def totals(self) -> FloatArray:
        """Each candidate's total over its own rows."""
        return self.sums[np.arange(len(self.rows)), self.rows]

    def is_exact(self, k: int | IntArray) -> np.ndarray:
        """Whether a true mean is known, as a benchmark's is once every row is scored."""
        return (self.rows[k] == self.n) & self.bets.is_benchmark

    def pair_factors(
        self, rival: int, others: IntArray, margin: float, start: int, stop: int
    ) -> FloatArray:
        """Bet, on some rows, that each of `others` is less than `margin` better than `rival`."""
        rows = slice(start, stop)
        shifted = 1 + (self.scores[rival, rows] - self.scores[others, rows])
        earlier = np.arange(start, stop) + (self.sums[rival, rows] - self.sums[others, rows])
        return self.bets.log_factors(shifted, earlier, 1 - margin, start)

    def floor(self, k: int, nats: float) -> float:
        """Return the largest mean against which bets on a candidate have won exp(nats)."""
        if self.is_exact(k):
            return float(self.totals[k] / self.n)
        scores, earlier = (each[[k], : self.rows[k]] for each in (self.scores, self.sums))

        def is_rejected(mean: float) -> bool:
            return bool(log_wealth(self.bets.log_factors(scores, earlier, mean, 0))[0] >= nats)

        return last_rejected(is_rejected, 0.0, 1.0)


class Round(NamedTuple):
    """Rows from `start` to `stop`, and who led when they began."""

    start: int
    stop: int
    leader: int | None


class Contest:
    """The referee of a race for the best candidate.

    Fix a truly best candidate. With probability 1 - delta, at all times at once, it is never
    dropped, and it is at most `regret()` better than the leader.

    `batches()` yields who must be scored on their next round. Extend the track before going on.
    Everything is a function of the scores so far, so a race is resumed by replaying them.
    """

    def __init__(self, track: Track, epsilon: float, budget: Budget) -> None:
        count = len(track.rows)
        self.track, self.epsilon = track, epsilon
        self.spend = budget.spend("the bets against the true best ever win", INEQUALITY)
        self.ledgers = [budget.ledger("regret and contenders", self.spend)]
        self.leader = 0
        self.dropped: BoolArray = np.zeros(count, dtype=bool)
        self.paused: BoolArray = np.zeros(count, dtype=bool)
        self.rounds: dict[int, Round] = {}
        """The rounds so far, by their first row."""
        zeros = partial(np.zeros, (count, len(track.bets.stakes)))
        # By leader and margin: log factors on the rounds that it led, and on all rows so far.
        self._chases: dict[tuple[int, float], FloatArray] = defaultdict(zeros)
        self._pairs: dict[tuple[int, float], tuple[IntArray, FloatArray]] = defaultdict(
            lambda: (np.zeros(count, dtype=np.int64), zeros())
        )

    @property
    def rivals(self) -> IntArray:
        """The candidates that are neither the leader, dropped nor paused."""
        is_in = ~self.dropped & ~self.paused
        is_in[self.leader] = False
        return np.flatnonzero(is_in)

    @property
    def finished(self) -> bool:
        """Whether the leader is shown to be within epsilon of the best."""
        return not len(self.rivals)

    def batches(self) -> Iterator[IntArray]:
        """Run the race, until it is finished or the rows run out."""
        track, reached = self.track, 0
        while reached < track.n:
            stop = round_end(reached, track.n)
            self.rounds[reached] = Round(reached, stop, self.leader if reached else None)
            yield from self._score(np.sort([self.leader, *self.rivals]))
            reached = stop
            self._change_leader(reached)
            yield from self._catch_up(reached)
            while track.is_exact(self.leader) and self._change_leader(reached):
                yield from self._catch_up(reached)
            if self.finished:
                return

    def regret(self) -> float:
        """Return how much better than the leader any candidate that is not dropped could be."""
        regret = 0.0
        # The largest is likely to come first, which spares bisecting for the others.
        ranked = np.lexsort((-self.track.totals, self.track.rows, self.paused))
        for k in ranked[~self.dropped[ranked] & (ranked != self.leader)].tolist():
            is_rejected = partial(self._is_rejected, k)
            most = self.epsilon if self.paused[k] else 1.0
            if self.track.is_exact(k):
                regret = max(regret, float(self._exact_leads()[k]))
            elif regret < most and not is_rejected(regret):
                regret = last_rejected(is_rejected, most, regret)
        return regret

    def _score(self, who: IntArray) -> Iterator[IntArray]:
        starts = self.track.rows[who]
        yield who
        for first in np.unique(starts).tolist():
            start, stop, leader = self.rounds[first]
            if leader is not None:
                own = who[(starts == start) & (who != leader)]
                for margin in {0.0, self.epsilon}:
                    factors = self.track.pair_factors(leader, own, margin, start, stop)
                    self._chases[leader, margin][own] += factors
                    # These are the pair's next factors too, wherever it is up to date.
                    done, pair = self._pairs[leader, margin]
                    is_next = done[own] == start
                    pair[own[is_next]] += factors[is_next]
                    done[own[is_next]] = stop

    def _change_leader(self, reached: int) -> bool:
        track = self.track
        totals = np.where(~self.dropped & (track.rows == reached), track.totals, -np.inf)
        # A small lead is not worth having the paused candidates tested again.
        lead = 0.0 if reached == track.n else self.epsilon * reached / 4
        top = totals.max() - TIE * reached
        if top <= totals[self.leader] + lead:
            return False
        self.leader = int(np.argmax(totals >= top))
        self.paused[:] = False
        return True

    def _catch_up(self, reached: int) -> Iterator[IntArray]:
        """Test every rival. Those that were paused against another leader get their missed rows."""
        self._test(self.rivals)
        while len(behind := self.rivals[self.track.rows[self.rivals] < reached]):
            yield from self._score(behind)
            self._test(behind)

    def _test(self, who: IntArray) -> None:
        is_exact, leads = self.track.is_exact(who), self._exact_leads()
        exact, unsure = who[is_exact], who[~is_exact]
        self.paused[exact] = leads[exact] <= self.epsilon
        self.dropped[exact] = leads[exact] < 0
        # Evidence grows with the margin, so only those that can be paused can be dropped.
        near = unsure[self._log_evidence(unsure, self.epsilon) >= self.spend.total_nats]
        self.paused[near] = True
        self.dropped[near] = self._log_evidence(near, 0.0) >= self.spend.total_nats
        self.paused &= ~self.dropped

    def _exact_leads(self) -> FloatArray:
        totals = self.track.totals
        leads = (totals - totals[self.leader]) / self.track.n
        return snapped(snapped(leads, self.epsilon), 0.0)

    def _log_evidence(self, who: IntArray, margin: float) -> FloatArray:
        key, track = (self.leader, margin), self.track
        done, pair = self._pairs[key]
        late = who[done[who] < track.rows[who]]
        starts, stops = done[late], track.rows[late]
        for start, stop in set(zip(starts.tolist(), stops.tolist(), strict=True)):
            own = late[(starts == start) & (stops == stop)]
            pair[own] += track.pair_factors(self.leader, own, margin, start, stop)
            done[own] = stop
        return self._mixed(who, self._chases[key][who], pair[who])

    def _is_rejected(self, k: int, margin: float) -> bool:
        """Whether bets from the first row on reject that k is the best, and `margin` ahead."""
        who, rows = np.array([k]), self.track.rows[k]
        bet = partial(self.track.pair_factors, self.leader, who, margin)
        chase = pair = np.zeros((1, len(self.track.bets.stakes)))
        played = (each for each in self.rounds.values() if each.stop <= rows)
        for has_led, stretch in groupby(played, lambda each: each.leader == self.leader):
            rounds = list(stretch)
            factors = bet(rounds[0].start, rounds[-1].stop)
            chase, pair = chase + factors if has_led else chase, pair + factors
        return bool(self._mixed(who, chase, pair)[0] >= self.spend.total_nats)

    def _mixed(self, who: IntArray, chase: FloatArray, pair: FloatArray) -> FloatArray:
        """Return log wealth: half is staked on each round's leader, and half on fixed rivals."""
        for (leader, margin), earlier in self._chases.items():
            if leader != self.leader and margin == 0:
                chase = chase + earlier[who]
        rivals = max(len(self.dropped) - 1, 1)
        return np.logaddexp(log_wealth(chase), log_wealth(pair) - math.log(rivals)) - math.log(2)


class Duel:
    """The referee of a gate, which scores an old and a new candidate until there is a verdict.

    Each limit on the gain holds at all times at once with probability 1 - delta, and for a given
    truth only one verdict is wrong.
    """

    def __init__(self, track: Track, margin: float, budget: Budget) -> None:
        self.track, self.margin = track, margin
        below = budget.spend("the true gain is ever below its lower limit", INEQUALITY)
        above = budget.spend("the true gain is ever above its upper limit", INEQUALITY)
        self.ledgers = [
            budget.ledger("lower limit on the gain", below),
            budget.ledger("upper limit on the gain", above),
        ]
        self.verdict: Outcome = "inconclusive"

    @property
    def finished(self) -> bool:
        """Whether there is a verdict."""
        return self.verdict != "inconclusive"

    @property
    def leader(self) -> int:
        """The candidate that is ahead so far."""
        return int(self.track.totals.argmax())

    def batches(self) -> Iterator[IntArray]:
        """Run the gate, until there is a verdict or the rows run out."""
        while not self.finished and self.track.rows[OLD] < self.track.n:
            yield np.array([OLD, NEW])
            if self.track.is_exact(OLD):
                self.verdict = outcome_of(*self.gain_limits(), self.margin)
            elif self._is_less_ahead(OLD, self.margin):
                self.verdict = "pass"
            elif self._is_less_ahead(NEW, -self.margin):
                self.verdict = "regression"

    def gain_limits(self) -> tuple[float, float]:
        """Return a lower and an upper limit on how much better the new candidate is."""
        if self.track.is_exact(OLD):
            gains = np.diff(self.track.totals) / self.track.n
            gain = snapped(snapped(gains, 0.0), -self.margin).item() + 0.0
            return gain, gain
        known = {"pass": (self.margin, 1.0), "regression": (1.0, -self.margin)}
        old, new = (
            last_rejected(partial(self._is_less_ahead, k), safe, -1.0)
            for k, safe in enumerate(known.get(self.verdict, (1.0, 1.0)))
        )
        return -old, new

    def _is_less_ahead(self, k: int, lead: float) -> bool:
        factors = self.track.pair_factors(1 - k, np.array([k]), lead, 0, self.track.rows[k])
        return bool(log_wealth(factors)[0] >= self.ledgers[k].spends[0].total_nats)
