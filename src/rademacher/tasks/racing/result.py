"""What a race knows when it stops, as fields and in words."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rademacher.core.errors import counted, listing
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import Better, Bounds, Scope
from rademacher.core.result import Guaranteed, Requirement
from rademacher.core.view import Sheet, Verdict, View, plain, scalar_fields
from rademacher.inference.design import design_of
from rademacher.inference.gate import INCONCLUSIVE, Outcome
from rademacher.report.phrases import Wording
from rademacher.tasks.racing.progress import Course

Stop = Literal["finished", "budget", "rows", "interrupted", "waiting"]
Status = Literal["leader", "in", "paused", "dropped"]
_NAMED = 5
_STATUSES = {
    "leader": "leader",
    "in": "still in",
    "paused": "paused",
    "dropped": "dropped",
}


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
        return _view_of(self)

    def draw(self, ax: Any) -> None:
        from rademacher.tasks.racing import plot

        (plot.running_means if self.margin is None else plot.running_gain)(self, ax)


def wording_of(result: RaceResult) -> Wording:
    """Return how to write this result's figures."""
    low, high = result.bounds
    wanted = abs(result.epsilon or result.margin or math.inf)
    words = Wording(Scale.of_scores(min(wanted, (high - low) / 100), result.bounds))
    if result.gain is None or result.margin is None:
        return words
    return words.precise_enough(result.gain.low, result.gain.high, result.margin)


def _view_of(result: RaceResult) -> View:
    """Return the view of a race for the best, or of a gate."""
    words = wording_of(result)
    rows = design_of(result.grouped_by).describe(result.n)
    about = f"{rows}, {result.better} is better"
    if result.gain is None:
        return View(
            title=f"Race of {len(result.candidates):,} candidates: {about}",
            sentence=headline(result, words),
            answer=_answer(result, words) + _ending(result),
            sheets=[_standings(result, words)] if has_begun(result) else [],
            small_print=_small_print(result),
            records=plain(result.candidates),
        )
    old, new = result._course.rules.names
    gain = {f"gain_{name}": value for name, value in plain(result.gain).items()}
    sentence = headline(result, words)
    if result.verdict is None:
        verdict, answer = None, [("No verdict yet", sentence)]
    else:
        verdict, answer = Verdict(result.verdict.upper(), sentence), []
    return View(
        title=f"{new} against {old}: {about}",
        verdict=verdict,
        sentence="" if verdict else f"No verdict yet: {sentence}",
        answer=answer + _gain(result, result.gain, words) + _ending(result),
        sheets=[],
        small_print=_small_print(result),
        records=[scalar_fields(result) | {"old": old, "new": new} | gain],
    )


def has_begun(result: RaceResult) -> bool:
    """Whether a round is complete, without which nobody leads."""
    return result.best.estimate is not None


def headline(result: RaceResult, words: Wording, shorten: Callable[[str], str] = str) -> str:
    """Return the answer as one sentence, with its scope."""
    if not has_begun(result):
        return _not_begun(result)
    claim = _claim(result, words, shorten)
    return claim if result.finished or result.gain is not None else f"Unfinished: {claim}"


def _claim(result: RaceResult, words: Wording, shorten: Callable[[str], str]) -> str:
    if result.gain is not None:
        old, new = map(shorten, result._course.rules.names)
        claim = words.claim(result.verdict, result.gain.low, result.gain.high)
        wanted = words.wanted(result.margin or 0.0)
        return f"{new} {claim} {old} ({result.score or 'mean score'}) {_scope(result)}; {wanted}"
    name, near = shorten(result.best.name), f"{_nearness(result, words)} {_scope(result)}"
    return f"{name} is {near}" if result.finished else f"{name} leads, {near}"


def status_lines(result: RaceResult) -> list[str]:
    """Return a few lines on a race that is under way."""
    words, most = wording_of(result), min(_cells(result), result.budget or _cells(result))
    spent = f"Racing: {result.evaluations:,} of at most {most:,} evaluations"
    claim = [_claim(result, words, str)] if has_begun(result) else []
    if result.margin is not None:
        return [spent, *claim]
    return [f"{spent}; {_tally(result)}", *claim, f"Still in: {listing(_still_in(result))}"]


def _tally(result: RaceResult) -> str:
    """Count the candidates that are still in, paused and dropped."""
    counts = Counter[str](
        "in" if each.status == "leader" else each.status for each in result.candidates
    )
    return ", ".join(f"{counts[key]:,} {text}" for key, text in _STATUSES.items() if counts[key])


def _still_in(result: RaceResult) -> list[str]:
    """Return the names of the candidates that are being scored, the leader first."""
    return [each.name for each in result.candidates if each.status in ("leader", "in")]


def _cells(result: RaceResult) -> int:
    """Return how many evaluations the full table takes."""
    return result._course.rules.n * len(result.candidates)


def _not_begun(result: RaceResult) -> str:
    return "the first round is not complete" if result.evaluations else "nothing is scored yet"


def _scope(result: RaceResult) -> str:
    return "on this benchmark only" if result.scope == "benchmark" else "on new examples"


def _nearness(result: RaceResult, words: Wording) -> str:
    if result.regret == 0:
        return "the best" if len(result.contenders) == 1 else "as good as the best"
    return f"within {words.amount(words.scale.up(result.regret))} of the best"


def _answer(result: RaceResult, words: Wording) -> list[tuple[str, str]]:
    best, scale = result.best, words.scale
    if best.estimate is None:
        return [("No leader yet", _not_begun(result))]
    bound = f"at least {scale.down(best.bound)}"
    if result.better == "lower":
        bound = f"at most {scale.up(best.bound)}"
    observed = (
        f"{scale.near(best.estimate)} on {counted(result.candidates[0].evaluations, 'example')}"
    )
    score = f"{bound} (observed {observed})"
    if result.scope == "benchmark" and result.candidates[0].evaluations == result._course.rules.n:
        score = f"{observed}, which is the whole benchmark"
    lines = [
        ("Pick" if result.finished else "Leader", best.name),
        ("", f"{_nearness(result, words)} {_scope(result)}"),
        ("True score", score),
        ("", f"{confidence(result.delta)} each, whenever the race stops"),
    ]
    if not result.finished:
        lines.append(("Wanted", _wanted(result, words)))
        lines.append(("Still in", listing(_still_in(result), most=_NAMED)))
    return lines


def _wanted(result: RaceResult, words: Wording) -> str:
    goal = f"within {words.given(result.epsilon)}" if result.epsilon else "the very best"
    return f"{goal}: cannot tell" + ("" if result.stopped == "rows" else " yet")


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
    used = f"{result.evaluations:,} of {_cells(result):,}"
    if result.finished:
        whole = _cells(result)
        return [("Evaluations", f"{used}: {100 * (whole - result.evaluations) // whole}% saved")]
    looser = "a larger epsilon" if result.margin is None else "a wider margin"
    if result.stopped == "waiting":
        return [("Evaluations", f"{used} so far"), ("Next", "the race is waiting for more scores")]
    if result.stopped == "budget":
        why = f"the next round would go over the budget of {result.budget or 0:,}"
        remedy = "raise the budget; with a state file, the race goes on from here"
    elif result.stopped == "interrupted":
        why, remedy = "interrupted", "run it again; with a state file, the race goes on from here"
    else:
        why = f"the {design_of(result.grouped_by).unit}s ran out"
        remedy = f'race on more of them, or with {looser}; scope "benchmark" always decides, but '
        remedy += "only for these examples"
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
    return Sheet(
        caption=caption,
        header=("Candidate", "Status", "Examples", "Observed"),
        rows=[
            (
                each.name,
                _STATUSES[each.status],
                f"{each.evaluations:,}",
                "" if each.estimate is None else words.scale.near(each.estimate),
            )
            for each in listed
        ],
        text_columns=2,
    )


def _small_print(result: RaceResult) -> list[str]:
    # The usual line on the seed warns against a second look, which a race allows.
    shown = result.ledger if result.gain is None else result.ledger[:2]
    return [
        *replace(result, seed=None, ledger=shown).small_print(),
        f"You may look, stop and resume at any time. Seed {result.seed} fixes the order of the "
        "examples; keep it, as shopping for an order voids the guarantee.",
    ]
