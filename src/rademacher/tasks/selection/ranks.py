"""Each candidate's place among all that were tried."""

from collections.abc import Callable
from dataclasses import replace

from rademacher.core.budget import Budget
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Metric
from rademacher.inference.ranks import bound_ranks
from rademacher.tasks.selection.result import Selection

_GAPS_NOTE = (
    "Ranks hold whatever the gaps hide: a candidate outranks another only with its own gaps at the "
    "worst score and the other's at the best."
)


def with_ranks(
    selection: Selection, metric: Metric, measure: Callable[[Scores], Metric]
) -> Selection:
    """Add an interval for the true rank of every candidate."""
    lows, highs, ledger = bound_ranks(
        metric, measure, Budget(selection.delta), tried=selection.tried
    )
    contenders = set(selection.contenders)
    # Contenders meet fewer rivals. Widening is always valid, and keeps the two statements agreed.
    candidates = tuple(
        replace(
            each, rank_low=1 if each.name in contenders else int(lows[k]), rank_high=int(highs[k])
        )
        for each, k in zip(selection.candidates, metric.ranking, strict=True)
    )
    return replace(
        selection,
        candidates=candidates,
        ledger=(*selection.ledger, ledger),
        notes=selection.notes + ((_GAPS_NOTE,) if selection.filled else ()),
    )
