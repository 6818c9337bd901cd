"""A race's result in words."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from rademacher.core.errors import counted, listing
from rademacher.core.formatting import Scale, confidence
from rademacher.core.view import Sheet, Verdict, View, plain, scalar_fields
from rademacher.inference.design import design_of
from rademacher.report.gains import Wording
from rademacher.tasks.racing.result import RaceResult, RunningGain

_NAMED = 5
_STATUSES = {
    "leader": "leader",
    "in": "still in",
    "paused": "paused",
    "dropped": "dropped",
}


def wording_of(result: RaceResult) -> Wording:
    """Return how to write this result's figures."""
    low, high = result.bounds
    wanted = abs(result.epsilon or result.margin or math.inf)
    words = Wording(Scale.of_scores(min(wanted, (high - low) / 100), result.bounds))
    if result.gain is None or result.margin is None:
        return words
    return words.telling(result.gain.low, result.gain.high, result.margin)


def view_of(result: RaceResult) -> View:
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
    if result.gain is not None:
        old, new = map(shorten, result._course.rules.names)
        claim = words.claim(result.verdict, result.gain.low, result.gain.high)
        wanted = words.wanted(result.margin or 0.0)
        return f"{new} {claim} {old} ({result.score or 'mean score'}) {_scope(result)}; {wanted}"
    name, near = shorten(result.best.name), f"{_nearness(result, words)} {_scope(result)}"
    return f"{name} is {near}" if result.finished else f"Unfinished: {name} leads, {near}"


def tally(result: RaceResult) -> str:
    """Count the candidates that are still in, paused and dropped."""
    counts = Counter[str](
        "in" if each.status == "leader" else each.status for each in result.candidates
    )
    return ", ".join(f"{counts[key]:,} {text}" for key, text in _STATUSES.items() if counts[key])


def still_in(result: RaceResult) -> list[str]:
    """Return the names of the candidates that are being scored, the leader first."""
    return [each.name for each in result.candidates if each.status in ("leader", "in")]


def cells(result: RaceResult) -> int:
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
        lines.append(("Still in", listing(still_in(result), most=_NAMED)))
    return lines


def _wanted(result: RaceResult, words: Wording) -> str:
    goal = f"within {words.given(result.epsilon)}" if result.epsilon else "the very best"
    return f"{goal}: cannot tell" + " yet" * (result.stopped != "rows")


def _gain(result: RaceResult, gain: RunningGain, words: Wording) -> list[tuple[str, str]]:
    if gain.estimate is None:
        return []
    scale = words.scale
    low, high = words.signed(scale.down(gain.low)), words.signed(scale.up(gain.high))
    estimate = words.signed(scale.near(gain.estimate)) + words.unit
    means = {each.name: each.estimate or 0.0 for each in result.candidates}
    both = ", ".join(f"{name} {scale.near(means[name])}" for name in result._course.rules.names)
    return [
        ("Gain", f"{estimate}: at least {low}, and at most {high}"),
        ("", f"{confidence(result.delta)} each, whenever the race stops; positive is better"),
        ("Observed", f"{both}, on {counted(result.candidates[0].evaluations, 'example')}"),
    ]


def _ending(result: RaceResult) -> list[tuple[str, str]]:
    """Say what was spent and, if the race is unfinished, why and what would help."""
    used = f"{result.evaluations:,} of {cells(result):,}"
    if result.finished:
        whole = cells(result)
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
