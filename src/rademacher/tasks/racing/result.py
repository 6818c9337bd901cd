"""What a race knows when it stops, as fields and in words."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget
from rademacher.core.errors import counted, listing
from rademacher.core.flags import option
from rademacher.core.formatting import confidence
from rademacher.core.options import Better, Bounds, Scope
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Sheet, Verdict, View, plain, scalar_fields
from rademacher.inequalities.sequential import Bets
from rademacher.inference.design import design_of
from rademacher.inference.gate import INCONCLUSIVE, Outcome
from rademacher.report.phrases import Wording, score_scale
from rademacher.tasks.racing.referees import NEW, OLD, Duel, Track
from rademacher.tasks.racing.terms import Rules

Stop = Literal["finished", "budget", "rows", "interrupted", "waiting"]
Status = Literal["leader", "in", "paused", "dropped"]
_NAMED = 5
_STATUSES = {"leader": "leader", "in": "still in", "paused": "paused", "dropped": "dropped"}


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
    _aside: str | None = None
    """What a gate's headline says of the score, where its name is not all."""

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
        words = wording_of(self)
        sentence = headline(self, words)
        about = f"{design_of(self.grouped_by).describe(self.n)}, {self.better} is better"
        # The usual line on the seed warns against a second look, which a race allows.
        small_print = replace(self, seed=None, ledger=self.ledger[:2]).small_print()
        small_print.append(
            f"You may look, stop and resume at any time. Seed {self.seed} fixes the order of the "
            "examples; keep it, as shopping for an order voids the guarantee."
        )
        if self.gain is None:
            return View(
                title=f"Race of {len(self.candidates):,} candidates: {about}",
                sentence=sentence,
                answer=_answer(self, words) + _ending(self),
                sheets=[] if self.best.estimate is None else [_standings(self, words)],
                small_print=small_print,
                records=plain(self.candidates),
            )
        old, new = self._course.rules.names
        gain = {f"gain_{name}": value for name, value in plain(self.gain).items()}
        waiting = [] if self.verdict else [("No verdict yet", sentence)]
        return View(
            title=f"{new} against {old}: {about}",
            verdict=Verdict(self.verdict.upper(), sentence) if self.verdict else None,
            sentence="" if self.verdict else f"No verdict yet: {sentence}",
            answer=waiting + _gain(self, self.gain, words) + _ending(self),
            sheets=[],
            small_print=small_print,
            records=[scalar_fields(self) | {"old": old, "new": new} | gain],
        )

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.racing.plot import draw

        draw(self, ax)


def wording_of(result: RaceResult) -> Wording:
    """Return how to write this result's figures."""
    low, high = result.bounds
    wanted = abs(result.epsilon or result.margin or math.inf)
    words = Wording(score_scale(min(wanted, (high - low) / 100), result.bounds, result.score))
    if result.gain is None or result.margin is None:
        return words
    return words.precise_enough(result.gain.low, result.gain.high, result.margin)


def headline(result: RaceResult, words: Wording, shorten: Callable[[str], str] = str) -> str:
    """Return the answer as one sentence, with its scope."""
    if result.best.estimate is None:
        return "the first round is not complete" if result.evaluations else "nothing is scored yet"
    if result.gain is not None:
        old, new = map(shorten, result._course.rules.names)
        claim = words.claim(result.verdict, result.gain.low, result.gain.high)
        wanted = words.wanted(result.margin or 0.0)
        aside = result._aside or result.score or "mean score"
        return f"{new} {claim} {old} ({aside}) {_scope(result)}; {wanted}"
    name, near = shorten(result.best.name), _nearness(result, words)
    return f"{name} is {near}" if result.finished else f"Unfinished: {name} leads, {near}"


def status_lines(result: RaceResult) -> list[str]:
    """Return a few lines on a race that is under way."""
    cells = result._course.rules.cells
    most = min(cells, result.budget or cells)
    spent = f"Racing: {result.evaluations:,} of at most {most:,} evaluations"
    claim = headline(result, wording_of(result))
    if result.margin is not None:
        return [spent, claim]
    counts = Counter[str]("in" if c.status == "leader" else c.status for c in result.candidates)
    tally = ", ".join(f"{counts[key]:,} {text}" for key, text in _STATUSES.items() if counts[key])
    return [f"{spent}; {tally}", claim, f"Still in: {listing(_still_in(result))}"]


def _still_in(result: RaceResult) -> list[str]:
    """Return the names of the candidates that are being scored, the leader first."""
    return [each.name for each in result.candidates if each.status in ("leader", "in")]


def _scope(result: RaceResult) -> str:
    return "on this benchmark only" if result.scope == "benchmark" else "on new examples"


def _nearness(result: RaceResult, words: Wording) -> str:
    """Say how near to the best the leader is, and on what."""
    near = f"within {words.amount(words.scale.up(result.regret))} of the best"
    if result.regret == 0:
        near = "the best" if len(result.contenders) == 1 else "as good as the best"
    return f"{near} {_scope(result)}"


def _answer(result: RaceResult, words: Wording) -> list[tuple[str, str]]:
    best, scale, rows = result.best, words.scale, result.candidates[0].evaluations
    if best.estimate is None:
        return [("No leader yet", headline(result, words))]
    observed = f"{scale.near(best.estimate)} on {counted(rows, 'example')}"
    if result.scope == "benchmark" and rows == result._course.rules.n:
        score = f"{observed}, which is the whole benchmark"
    elif result.better == "higher":
        score = f"at least {scale.down(best.bound)} (observed {observed})"
    else:
        score = f"at most {scale.up(best.bound)} (observed {observed})"
    lines = [
        ("Pick" if result.finished else "Leader", best.name),
        ("", _nearness(result, words)),
        ("True score", score),
        ("", f"{confidence(result.delta)} each, whenever the race stops"),
    ]
    if not result.finished:
        goal = f"within {words.given(result.epsilon)}" if result.epsilon else "the very best"
        lines.append(("Wanted", f"{goal}: cannot tell{'' if result.stopped == 'rows' else ' yet'}"))
        lines.append(("Still in", listing(_still_in(result), most=_NAMED)))
    return lines


def _gain(result: RaceResult, gain: RunningGain, words: Wording) -> list[tuple[str, str]]:
    if gain.estimate is None:
        return []
    scale = words.scale
    means = {each.name: each.estimate or 0.0 for each in result.candidates}
    both = ", ".join(f"{name} {scale.near(means[name])}" for name in result._course.rules.names)
    return [
        ("Gain", words.gain(gain.estimate, gain.low, gain.high)),
        ("", f"{confidence(result.delta)} each, whenever the race stops; positive is better"),
        ("Observed", f"{both}, on {counted(result.candidates[0].evaluations, 'example')}"),
    ]


def _ending(result: RaceResult) -> list[tuple[str, str]]:
    """Say what was spent and, if the race is unfinished, why and what would help."""
    whole = result._course.rules.cells
    used = f"{result.evaluations:,} of {whole:,}"
    if result.finished:
        return [("Evaluations", f"{used}: {100 * (whole - result.evaluations) // whole}% saved")]
    looser = "a larger epsilon" if result.margin is None else "a wider margin"
    if result.stopped == "waiting":
        return [("Evaluations", f"{used} so far"), ("Next", "the race is waiting for more scores")]
    if result.stopped == "budget":
        why = f"the next round would go over the budget of {result.budget or 0:,}"
        remedy = "raise the budget; with a state file, the race goes on from here"
    elif result.stopped == "interrupted":
        why, remedy = "interrupted", "run it again; with a state file, the race goes on from here"
    elif result.scope == "benchmark":
        why, remedy = "the two tie on the whole benchmark", "only a margin above 0 passes a tie"
    else:
        why = f"the {design_of(result.grouped_by).unit}s ran out"
        remedy = f"race on more of them, or with {looser}; {option('scope', 'benchmark')} finds "
        remedy += "the exact answer, but only for these examples"
    return [("Evaluations", used), ("Stopped", why), ("To decide", remedy)]


def _standings(result: RaceResult, words: Wording) -> Sheet:
    statuses = {each.status for each in result.candidates}
    # In the user's own order within a status, since any order by score would read as a ranking.
    place = {name: index for index, name in enumerate(result._course.rules.names)}
    listed = sorted(result.candidates, key=lambda c: ([*_STATUSES].index(c.status), place[c.name]))
    caption = "Not a ranking: means of different numbers of examples cannot be compared."
    if "dropped" in statuses:
        caption += " Dropped means not the best, and no more."
    if "paused" in statuses:
        near = words.given(result.epsilon or 0.0)
        caption += f" Paused means that if it is the best, the leader is within {near} of it."
    rows = []
    for each in listed:
        observed = "" if each.estimate is None else words.scale.near(each.estimate)
        rows.append((each.name, _STATUSES[each.status], f"{each.evaluations:,}", observed))
    return Sheet(caption, ("Candidate", "Status", "Examples", "Observed"), rows, text_columns=2)
