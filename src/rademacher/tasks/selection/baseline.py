"""Every candidate against one baseline, on the same examples."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, listing, nearest, quote
from rademacher.core.result import Requirement
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.mean import favoured
from rademacher.inference.union import bound_gains
from rademacher.tables.origins import candidates_at
from rademacher.tasks.selection.result import Gain, Selection

_GAPS_NOTE = (
    "For a gain and its lower limit, any gap of the baseline counts as the best score, and others' "
    "as the worst. The upper limit takes the opposite, so the interval holds whatever gaps hide."
)


@dataclass(frozen=True)
class Baseline:
    """A baseline's column, and the metric with gaps filled against the others, and for them."""

    column: int
    cautious: Metric
    hopeful: Metric

    @classmethod
    def named(cls, name: str, metric: Metric, measure: Callable[[Scores], Metric]) -> "Baseline":
        """Find a baseline before any pass, so that its pairs can be tallied on the way.

        `measure` gives the same metric of the scores with their gaps filled another way.
        """
        scores = metric.scores
        name = _candidate(name, scores)
        if len(scores.names) < 2:
            raise InputError("A baseline needs at least one other candidate to compare with it.")

        # The worst score in the baseline's gaps would flatter everyone else.
        cautious = favoured(metric, measure, name)
        hopeful = favoured(metric, measure, *(other for other in scores.names if other != name))
        column = scores.names.index(name)
        others = np.delete(np.arange(len(scores.names)), column)
        for each in (cautious, hopeful):
            each.expect_gains(others, np.full(len(others), column))
        return cls(column, cautious, hopeful)


def with_gains(selection: Selection, baseline: Baseline, require_gain: float | None) -> Selection:
    """Add each other candidate's gain over the baseline, and the verdict of a gate on them."""
    base, cautious, hopeful = baseline.column, baseline.cautious, baseline.hopeful
    scores = cautious.scores
    notes = () if hopeful is cautious else (_GAPS_NOTE,)
    if require_gain is not None:
        span = cautious.units.span
        require_gain = checks.inside(require_gain, "require_gain", (-span, span))

    others = cautious.ranking[cautious.ranking != base]
    proof = bound_gains(
        cautious, hopeful, others, base, Budget(selection.delta), tried=selection.tried
    )
    figures = np.column_stack([proof.estimate, proof.low, proof.high]).tolist()
    gate = None
    if require_gain is not None:
        gate = Requirement(require_gain, bool((proof.low >= require_gain).all()))
    return replace(
        selection,
        baseline=scores.names[base],
        gains=tuple(Gain(scores.names[k], *row) for k, row in zip(others, figures, strict=True)),
        require_gain=gate,
        ledger=(*selection.ledger, proof.ledger),
        notes=selection.notes + notes,
    )


def _candidate(baseline: str, scores: Scores) -> str:
    """Return the candidate of that name, or else the only one that was read from that path."""
    if (name := scores.aliases.get(baseline, baseline)) in scores.names:
        return name
    is_path = os.path.exists(os.path.expanduser(baseline))
    found = candidates_at(baseline, scores.aliases) if is_path else []
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{baseline} holds {len(found):,} candidates: {listing(list(map(quote, found)))}. "
            "Give one of these names as the baseline."
        )
    as_path = " A path must be one of several inputs, or lie in a folder of logs that is one."
    raise InputError(
        f"There is no candidate {quote(baseline)} to use as the baseline. The nearest names "
        f"are {nearest(baseline, scores.names)}.{as_path * is_path}"
    )
