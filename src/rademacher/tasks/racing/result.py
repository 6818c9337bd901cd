"""What a race knows when it stops."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rademacher.core.options import Better, Bounds, Scope
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import View
from rademacher.inference.gate import INCONCLUSIVE, Outcome
from rademacher.tasks.racing.course import Course

Stop = Literal["finished", "budget", "rows", "interrupted", "waiting"]
Status = Literal["leader", "in", "paused", "dropped"]


@dataclass(frozen=True, slots=True)
class Leader:
    """The pick.

    Attributes
    ----------
    name : str
        Its name. Before any round is complete it is merely the first candidate.
    estimate : float or None
        Its mean on the rows that it was given, which the pick and the stop both flatter.
    bound : float
        A floor on its true mean, or a ceiling if lower is better. It allows for both.
    """

    name: str
    estimate: float | None
    bound: float


@dataclass(frozen=True, slots=True)
class Runner:
    """One candidate.

    Attributes
    ----------
    name : str
        Its name.
    estimate : float or None
        Its mean on the rows that it was given. Means of different numbers of rows are no ranking.
    evaluations : int
        How many of its scores the race has used.
    status : str
        "leader"; "in", if it may still be more than epsilon better than the leader; "paused", if
        it is not both the best and that far ahead; or "dropped", if it is not the best.
    """

    name: str
    estimate: float | None
    evaluations: int
    status: Status


@dataclass(frozen=True, slots=True)
class RunningGain:
    """How much better the new candidate is. Positive is better.

    Attributes
    ----------
    estimate : float or None
        The gain on the rows so far.
    low, high : float
        Limits on the true gain. Each holds at `delta`, whenever the race stops.
    """

    estimate: float | None
    low: float
    high: float


@dataclass(frozen=True, kw_only=True, repr=False)
class RaceResult(Guaranteed):
    """The leader of a race, and how much better any other candidate could be.

    Every statement holds at `delta`, whenever and for whatever reason the race stopped.

    Attributes
    ----------
    best : Leader
        The pick, with a bound on its true mean.
    regret : float
        The true best is at most this much better than the pick, in the scores' units.
    contenders : tuple of str
        The candidates that were not dropped, the pick first. The true best is among them.
    candidates : tuple of Runner
        Every candidate: the pick, and then the others from the last to stop to the first.
    finished : bool
        Whether `regret` is within `epsilon`, or a gate has passed or found a regression.
    stopped : str
        "finished", "budget", "rows" (they ran out), "interrupted", or "waiting" for scores.
    evaluations : int
        How many scores were paid for.
    saved : float
        The share of the full table, from 0 to 1, that has not been scored.
    epsilon : float or None
        How near the best the pick had to be. None for a gate.
    margin : float or None
        How much worse a gate's new candidate may be.
    verdict : str or None
        "pass", "regression" or "inconclusive". None without a margin, or while waiting for scores.
    gain : RunningGain or None
        A gate's limits on how much better the new candidate is.
    scope : str
        "population" if true means are over new examples, or "benchmark" if over these very ones.
    budget : int or None
        The most evaluations that were allowed.
    n : int
        How many examples there are, or how many groups if `grouped_by` is set.

    Examples
    --------
    >>> import numpy as np
    >>> import rademacher as rd
    >>> table = np.random.default_rng(0).random((400, 2)) < [0.9, 0.4]
    >>> result = rd.race(lambda name, rows: table[rows, int(name)], ["0", "1"], 400, rng=0)
    >>> result.best.name, result.finished, result.saved > 0.5
    ('0', True, True)
    """

    best: Leader
    regret: float
    contenders: tuple[str, ...]
    candidates: tuple[Runner, ...]
    finished: bool
    stopped: Stop
    evaluations: int
    saved: float
    epsilon: float | None
    margin: float | None
    verdict: Outcome | None
    gain: RunningGain | None
    scope: Scope
    budget: int | None
    better: Better
    """Which way is better: "higher" or "lower"."""
    bounds: Bounds
    """The declared range of a score."""
    grouped_by: str | None
    """The column whose groups were averaged into rows, if any."""
    score: str | None = None
    """The name of the column or the log's metric that was raced, if it has one."""
    _course: Course = field(compare=False)

    def __post_init__(self) -> None:
        """Add no warning against a second look, which a race allows."""

    @property
    def gates(self) -> tuple[Requirement, ...]:
        """A gate's one requirement, which only a pass meets. A race for the best has none."""
        if self.margin is None:
            return ()
        return (Requirement(0.0 - self.margin, self.verdict == "pass"),)

    @property
    def exit_status(self) -> int:
        """3 for a regression, 4 for an inconclusive gate or while scores are wanted, or else 0."""
        if self.stopped == "waiting" or self.verdict == "inconclusive":
            return INCONCLUSIVE
        return super().exit_status

    def view(self) -> View:
        """Lead with the pick or the verdict; then what it cost, and who is still in."""
        from rademacher.tasks.racing.wording import view_of

        return view_of(self)

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.racing import plot

        (plot.running_means if self.margin is None else plot.running_gain)(self, ax)
