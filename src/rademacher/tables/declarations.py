"""What must be declared about scores before they are bounded, and more so before a gate."""

from collections.abc import Sequence

from rademacher.core.errors import Question, listing, quote
from rademacher.core.options import Better
from rademacher.core.scores import Provenance, Scores
from rademacher.tables import words

ASSUMED_RANGE = "No range was declared, so every score is taken to lie from 0 to 1."
_UNIT_RANGE = {"bounds": (0, 1)}


def require_direction(
    provenance: Provenance, candidates: Sequence[str], *, is_gate: bool, needs_range: bool
) -> None:
    """Ask which way is better, unless that was declared or the score's name leaves no doubt.

    `needs_range` says whether a lower-is-better reading would also need `bounds`.
    """
    if provenance.has_direction:
        return
    if provenance.score is not None:
        doubtful = [provenance.score]
        is_plain = words.is_higher_better(provenance.score)
        is_doubtful = not is_plain if is_gate else words.suggests_lower(provenance.score)
    else:
        # Rivals measure one quantity, so a lone "focal_loss" more likely names a model.
        doubtful = list(filter(words.suggests_lower, candidates))
        is_doubtful = bool(doubtful) if is_gate else len(doubtful) == len(candidates)
    if not is_doubtful:
        return
    lower: dict[str, dict[str, object]] = {"Lower is better": {"better": "lower"}}
    if needs_range and not provenance.has_range:
        lower = {"Lower is better, and no score can pass 1": {"better": "lower", **_UNIT_RANGE}}
    raise Question(
        f"Is a higher or a lower score better in {listing(list(map(quote, doubtful)))}? Nothing "
        "says so, and the wrong guess would reverse the answer.",
        {"Higher is better": {"better": "higher"}, **lower},
    )


def require_range(better: Better, has_range: bool) -> None:
    """Ask for the range of a cost or a loss, whose ceiling would rest on the unseen worst case."""
    if better == "lower" and not has_range:
        raise Question(
            "How large could a score be? Lower is better and the scores are not all 0 or 1, so a "
            "bound on their mean rests on the worst one possible, which a sample cannot show. "
            "Declare the range with bounds.",
            {"No score can pass 1": _UNIT_RANGE},
        )


def require_alike(provenance: Provenance, *, allow_changes: bool) -> None:
    """Refuse a gate on only a part of its input, or on runs that were scored differently."""
    if provenance.unread:
        raise Question(f"A gate must cover all that it is given. {provenance.unread[0]}", {})
    if tasks := provenance.unscored_tasks:
        raise Question(
            f"The tasks {listing(list(map(quote, tasks)))} have no {quote(provenance.score)}, and "
            "a gate must cover all that it is given. Gate on them apart, with their own metric.",
            {"Gate on the other tasks": {"where": [f"task!={task}" for task in tasks]}},
        )
    if provenance.changes and not allow_changes:
        raise Question(
            f"The runs were not scored alike: {listing(provenance.changes, most=4)}. A difference "
            "could come from that alone, so score them again in one way.",
            {"Compare them all the same": {"allow_changes": True}},
        )


def require_declared(
    scores: Scores,
    candidates: Sequence[str],
    *,
    is_gate: bool,
    needs_range: bool = True,
    allow_changes: bool = False,
) -> None:
    """Raise the first question that an answer about these candidates would have to guess."""
    if is_gate:
        require_alike(scores.provenance, allow_changes=allow_changes)
    require_direction(scores.provenance, candidates, is_gate=is_gate, needs_range=needs_range)
    if needs_range:
        require_range(scores.better, scores.provenance.has_range)
