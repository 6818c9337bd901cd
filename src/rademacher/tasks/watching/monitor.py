"""Running totals of scores from 0 (worst) to 1 (best), and the row that decides a question."""

import math
from collections.abc import Callable

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray
from rademacher.core.budget import Budget
from rademacher.inequalities.drifting import exceeds, running_floor

PLOTTED = 5
_CELLS_AT_ONCE = 2**16
_SCREENED_ROWS = 64
_LOOKAHEADS = np.unique(np.rint(1.25 ** np.arange(38)))
_CHECKPOINTS = np.unique(np.rint(1.05 ** np.arange(700))).astype(np.int64)
_ROUNDING = 1e-6

Rule = Callable[[Array, Array, Array, Array | int, float], BoolArray]
"""Given totals with gaps at worst and at best, their rows, some rows ahead and a level: whether
the question could be decided within those further rows. With none ahead, whether it is."""


def requiring(target: float) -> Rule:
    """Return the rule that stops once every mean is above a target, or any is below it."""

    def rule(worst: Array, best: Array, n: Array, ahead: Array | int, level: float) -> BoolArray:
        passes = exceeds(worst + ahead, n + ahead, target, level)
        fails = exceeds(n - best + ahead, n + ahead, 1 - target, level)
        return np.asarray(passes.all(axis=-1) | fails.any(axis=-1))

    return rule


def within(epsilon: float) -> Rule:
    """Return the rule that stops once every limit is within epsilon of its estimate."""

    def rule(worst: Array, best: Array, n: Array, ahead: Array | int, level: float) -> BoolArray:
        rows = n + ahead
        from_below = exceeds(worst + ahead, rows, worst / rows - epsilon, level)
        from_above = exceeds(n - best + ahead, rows, (n - worst) / rows - epsilon, level)
        return np.asarray((from_below & from_above).all(axis=-1))

    return rule


class Alarm:
    """Fires when a column has provably fallen below a floor.

    If each score's mean, given the earlier rows, is at least the floor, the chance that it fires
    within the horizon is at most the budget. docs/proofs/watch.md has the proof.
    """

    def __init__(self, floor: float, horizon: int, columns: int, budget: Budget) -> None:
        self.spend = budget.each(columns, "the columns").spend("a false alarm", "Ville")
        self._floor, self._horizon = floor, horizon
        self._goal = (1 + _ROUNDING) / self.spend.chance
        self._stakes = 0.5 ** np.arange(1, 7) / (1 - floor)
        self._wealth = np.zeros((columns, len(self._stakes)))

    @property
    def column(self) -> int:
        """The column with the most evidence of a fall."""
        return int(self._wealth.sum(axis=1).argmax())

    def rows_taken(self, values: FloatArray, seen: int) -> int:
        """Bet on some rows, and return how many of them it took to fire, or 0."""
        from rademacher._kernels.alarms import rows_until_alarm

        terms = self._floor, self._horizon - seen, self._horizon, self._goal
        return rows_until_alarm(values, self._wealth, self._stakes, *terms)

    def could_fire(self, ahead: Array) -> BoolArray:
        """Whether the worst scores could fire the alarm within so many rows."""
        wealth = self._wealth.mean(axis=1).max() + ahead / self._horizon
        growth = math.log1p(self._stakes[0] * self._floor)
        return np.log(wealth) + ahead * growth >= math.log(self._goal - 1)


class Monitor:
    """Takes rows until its rule or its alarm stops it. With neither, it takes them all."""

    def __init__(
        self, columns: int, budget: Budget, rule: Rule | None = None, alarm: Alarm | None = None
    ) -> None:
        shared = budget.each(columns, "the columns").each(2, "both sides")
        self.spend = shared.spend("a mean so far is ever outside its limits", "Ville")
        self.alarm, self._rule = alarm, rule
        self.n, self.is_decided = 0, False
        self.worst, self.gaps = np.zeros(columns), np.zeros(columns)
        self._trail: list[tuple[int, FloatArray, FloatArray]] = []

    def patience(self) -> int:
        """Return a number of further rows, of which only the last could decide the question."""
        could = np.zeros(len(_LOOKAHEADS), bool)
        if self.alarm is not None:
            could = self.alarm.could_fire(_LOOKAHEADS)
        elif self._rule is not None:
            now = self.worst, self.worst + self.gaps, np.array(self.n)
            could = self._rule(*now, _LOOKAHEADS[:, None], self.spend.chance)
        return int(_LOOKAHEADS[~could].max(initial=0)) + 1

    def take(self, values: FloatArray) -> None:
        """Take rows, with NaN for a gap, up to the one that decides."""
        step = max(_CELLS_AT_ONCE // values.shape[1], _SCREENED_ROWS)
        for start in range(0, len(values), step):
            if not self.is_decided:
                self._take(values[start : start + step])

    def _take(self, values: FloatArray) -> None:
        gaps = np.broadcast_to(self.gaps, values.shape)
        if (is_gap := np.isnan(values)).any():
            values, gaps = np.where(is_gap, 0.0, values), gaps + is_gap.cumsum(axis=0)
        # Adding in row order, from the total so far, rounds alike wherever the batches are cut.
        worst = np.concatenate([self.worst[None], values]).cumsum(axis=0)[1:]
        if self.alarm is not None:
            taken = self.alarm.rows_taken(np.ascontiguousarray(values), self.n)
        else:
            taken = self._rows_taken(worst, gaps)
        is_decided, taken = taken > 0, taken or len(values)
        for n in _CHECKPOINTS[(self.n < _CHECKPOINTS) & (self.n + taken >= _CHECKPOINTS)]:
            place = np.s_[n - self.n - 1, :PLOTTED]
            self._trail.append((int(n), worst[place].copy(), gaps[place].copy()))
        # Set together and last, so that Ctrl-C finds them in agreement.
        state = is_decided, self.n + taken, worst[taken - 1], gaps[taken - 1]
        self.is_decided, self.n, self.worst, self.gaps = state

    def _rows_taken(self, worst: FloatArray, gaps: FloatArray) -> int:
        """Return how many of these rows decide, or 0. Runs that cannot decide are skipped."""
        if (rule := self._rule) is None:
            return 0

        def holds(rows: Array, ahead: int) -> Array:
            n = self.n + 1.0 + rows[:, None]
            return rows[rule(worst[rows], worst[rows] + gaps[rows], n, ahead, self.spend.chance)]

        starts = holds(np.arange(0, len(worst), _SCREENED_ROWS), _SCREENED_ROWS - 1)
        rows = (starts[:, None] + np.arange(_SCREENED_ROWS)).ravel()
        deciding = holds(rows[rows < len(worst)], 0)
        return int(deciding[0]) + 1 if len(deciding) else 0

    def limits(self) -> FloatArray:
        """Return every column's estimate, lower limit and upper limit, as three rows."""
        return self._limits(np.array(self.n), self.worst, self.gaps)

    def trail(self) -> tuple[Array, FloatArray]:
        """Return some row counts, and the first columns' estimates and limits after each."""
        earlier = [each for each in self._trail if each[0] < self.n]
        now = self.n, self.worst[:PLOTTED], self.gaps[:PLOTTED]
        n, worst, gaps = map(np.array, zip(*earlier, now, strict=True))
        return n, self._limits(n[:, None], worst, gaps)

    def _limits(self, n: Array, worst: FloatArray, gaps: FloatArray) -> FloatArray:
        low, shortfall = running_floor(np.array([worst, n - worst - gaps]), n, self.spend.chance)
        return np.array([worst / n, low, 1 - shortfall])
