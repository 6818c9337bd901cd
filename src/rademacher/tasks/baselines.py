"""Every candidate against one baseline, on the same examples."""

from dataclasses import replace

import numpy as np

from rademacher.core import checks
from rademacher.core.errors import InputError, nearest, quote
from rademacher.core.results.base import Requirement
from rademacher.core.results.selection import Gain, Selection
from rademacher.core.scores import Scores
from rademacher.theorems.gains import bound_gains
from rademacher.theorems.losses import Losses


def with_gains(
    selection: Selection, scores: Scores, baseline: str, require_gain: float | None
) -> Selection:
    """Add each other candidate's gain over `baseline`, and the verdict of a gate on them."""
    if baseline not in scores.names:
        raise InputError(
            f"There is no candidate {quote(baseline)} to use as the baseline. The nearest names "
            f"are {nearest(baseline, scores.names)}."
        )
    if len(scores.names) < 2:
        raise InputError("A baseline needs at least one other candidate to compare with it.")
    base = scores.names.index(baseline)
    losses, notes = _favouring(scores, base)
    if require_gain is not None:
        span = losses.units.span
        require_gain = checks.inside(require_gain, "require_gain", (-span, span))

    others = losses.ranking[losses.ranking != base]
    proof = bound_gains(
        losses,
        others,
        base,
        delta=selection.delta,
        tried=selection.tried,
        inequality="betting" if selection.method == "betting" else "exact",
    )
    figures = np.column_stack([proof.estimate, proof.low, proof.high]).tolist()
    gate = None
    if require_gain is not None:
        gate = Requirement(require_gain, bool((proof.low >= require_gain).all()))
    return replace(
        selection,
        baseline=baseline,
        gains=tuple(Gain(scores.names[k], *row) for k, row in zip(others, figures, strict=True)),
        require_gain=gate,
        ledger=(*selection.ledger, proof.ledger),
        notes=selection.notes + notes,
    )


def _favouring(scores: Scores, base: int) -> tuple[Losses, tuple[str, ...]]:
    """Give the baseline's gaps the best score: the worst would flatter everyone else."""
    if scores.best_case is None or (scores.best_case[:, base] == scores.values[:, base]).all():
        return Losses(scores), ()
    values = scores.values.copy()
    values[:, base] = scores.best_case[:, base]
    note = "For the gains, the baseline's gaps count as the best score and all others as the worst."
    return Losses(replace(scores, values=values)), (note,)
