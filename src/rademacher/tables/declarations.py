"""What must be declared about scores before they are bounded, and more so before a gate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rademacher.core.errors import Question, listing, quote
from rademacher.core.flags import option
from rademacher.core.options import UNBOUNDED, Better
from rademacher.core.scores import Provenance
from rademacher.tables import words
from rademacher.tables.options import ReadOptions

ASSUMED_RANGE = "No range was declared, so every score is taken to lie from 0 to 1."
_UNIT_RANGE = {"bounds": (0, 1)}


class RangeQuestion(Question):
    """The scores' range must be declared. A command that can do without one adds that answer."""


def require_direction(
    provenance: Provenance, candidates: Sequence[str], *, is_gate: bool, needs_range: bool
) -> None:
    """Ask which way is better, unless that was declared or the score's name leaves no doubt.

    `needs_range` says whether a lower-is-better reading would also need `bounds`.
    """
    if provenance.has_direction:
        return
    if (score := provenance.score or words.shared_score(candidates)) is not None:
        doubtful = [score]
        is_doubtful = not words.is_higher_better(score) if is_gate else words.suggests_lower(score)
    else:
        # Rivals measure one quantity, so a lone "focal_loss" more likely names a model.
        doubtful = list(filter(words.suggests_lower, candidates))
        is_doubtful = bool(doubtful) if is_gate else len(doubtful) == len(candidates)
    if not is_doubtful:
        return
    lower: dict[str, dict[str, object]] = {"Lower is better": {"better": "lower"}}
    advice = ""
    if needs_range and not provenance.has_range:
        advice = f" A lower one also needs a range. {_on_declaring_a_range()}"
        lower = {"Lower is better, and no score can pass 1": {"better": "lower", **_UNIT_RANGE}}
    raise Question(
        f"Is a higher or a lower score better in {listing(list(map(quote, doubtful)))}? Nothing "
        f"says so, and the wrong guess would reverse the answer.{advice}",
        {"Higher is better": {"better": "higher"}, **lower},
    )


def with_range(options: ReadOptions, needs_range: bool) -> ReadOptions:
    """Return the options, with the range left open where none is needed or given."""
    has_range = options.given().keys() & {"label", "count", "bounds"}
    if needs_range or has_range or options.missing == "worst":
        return options
    return replace(options, bounds=UNBOUNDED)


def require_range(better: Better, has_range: bool) -> None:
    """Ask for the range of a cost or a loss, whose ceiling would rest on the unseen worst case."""
    if better == "lower" and not has_range:
        raise RangeQuestion(
            "How large could a score be? Lower is better and the scores are not all 0 or 1, so a "
            "bound on their mean rests on the worst one possible, which a sample cannot show. "
            f"{_on_declaring_a_range()}",
            {"No score can pass 1": _UNIT_RANGE},
        )


def _on_declaring_a_range() -> str:
    return (
        "Declare the tightest range that you knew beforehand, with "
        f"{option('bounds', like='LOW HIGH')}: a wider one needs more examples."
    )


def require_whole(provenance: Provenance) -> None:
    """Refuse a gate on only a part of its input."""
    if provenance.unread:
        raise Question(f"A gate must cover all that it is given. {provenance.unread[0]}", {})
    if tasks := provenance.unscored_tasks:
        raise Question(
            f"The tasks {listing(list(map(quote, tasks)))} have no {quote(provenance.score)}, and "
            "a gate must cover all that it is given. Gate on them apart, with their own metric.",
            {"Gate on the other tasks": {"where": [f"task!={task}" for task in tasks]}},
        )


def require_alike(provenance: Provenance, *, allow_changes: bool) -> None:
    """Refuse a gate on runs that were scored differently."""
    if provenance.changes and not allow_changes:
        raise Question(
            f"The runs were not scored alike: {listing(provenance.changes, most=4)}. A difference "
            "could come from that alone, so score them again in one way.",
            {"Compare them all the same": {"allow_changes": True}},
        )


class Demands(NamedTuple):
    """What a command needs to have been declared about the scores that it is given."""

    needs_range: bool = True
    is_gate: bool | None = None
    """None if the scores are only read, and nothing is needed."""
    is_sample: bool = True
    """Whether the rows are taken for independent draws, and so must be checked."""

    def check(
        self, provenance: Provenance, better: Better, names: Sequence[str], options: ReadOptions
    ) -> None:
        """Raise the first question that an answer about these candidates would have to guess."""
        if self.is_gate is None:
            return
        if self.is_gate:
            require_whole(provenance)
            require_alike(provenance, allow_changes=options.allow_changes)
        require_direction(provenance, names, is_gate=self.is_gate, needs_range=self.needs_range)
        if self.needs_range:
            require_range(better, provenance.has_range)
