"""What a selection may add: gains over a baseline, ranks, a table by stratum, a judge's bias."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, listing, nearest, quote
from rademacher.core.result import Requirement
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Metric, with_gaps_at_best
from rademacher.inference.ranks import bound_ranks
from rademacher.inference.union import bound_gains
from rademacher.tables.finish import path_prefix
from rademacher.tasks.selection.result import Bias, Gain, Selection, Stratum
from rademacher.tasks.selection.verdict import pick_of

if TYPE_CHECKING:
    from rademacher.inference.metrics.stratified import Stratified

_GAINS_NOTE = (
    "For a gain and its lower limit, any gap of the baseline counts as the best score, and others' "
    "as the worst. The upper limit takes the opposite, so the interval holds whatever gaps hide."
)
_RANKS_NOTE = (
    "Ranks hold whatever the gaps hide: a candidate outranks another only with its own gaps at the "
    "worst score and the other's at the best."
)


@dataclass(frozen=True)
class Baseline:
    """A baseline's column, and the metric with gaps filled against the others, and for them."""

    column: int
    cautious: Metric
    optimistic: Metric

    @classmethod
    def named(cls, name: str, metric: Metric, measure: Callable[[Scores], Metric]) -> "Baseline":
        """Find the baseline by its name, or by the path from which it was read.

        `measure` gives the same metric of the scores with their gaps filled another way.
        """
        scores = metric.scores
        name = _candidate(name, scores)
        if len(scores.names) < 2:
            raise InputError("A baseline needs at least one other candidate to compare with it.")

        # The worst score in the baseline's gaps would flatter everyone else.
        cautious = with_gaps_at_best(metric, measure, name)
        optimistic = with_gaps_at_best(
            metric, measure, *(other for other in scores.names if other != name)
        )
        return cls(scores.names.index(name), cautious, optimistic)


def with_gains(selection: Selection, baseline: Baseline, require_gain: float | None) -> Selection:
    """Add each other candidate's gain over the baseline, and the verdict of a gate on them."""
    base, cautious, optimistic = baseline.column, baseline.cautious, baseline.optimistic
    scores = cautious.scores
    notes = () if optimistic is cautious else (_GAINS_NOTE,)
    if require_gain is not None:
        span = cautious.units.span
        require_gain = checks.inside(require_gain, "require_gain", (-span, span))

    others = cautious.ranking[cautious.ranking != base]
    proof = bound_gains(
        cautious, optimistic, others, base, Budget(selection.delta), tried=selection.tried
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
    prefix = path_prefix(baseline)
    inside = (own for alias, own in scores.aliases.items() if alias.startswith(prefix))
    found = list(dict.fromkeys(inside)) if is_path else []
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
        f"are {nearest(baseline, scores.names)}.{as_path if is_path else ''}"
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
        notes=selection.notes + ((_RANKS_NOTE,) if selection.filled else ()),
    )


def with_details(selection: Selection, metric: Metric) -> Selection:
    """Add statements that hold for every candidate tried, and so for the pick."""
    each, names = Budget(selection.delta).each(selection.tried, "candidates"), metric.scores.names
    if (proof := metric.bias(each)) is not None:
        name = pick_of(selection).name
        pick = names.index(name)
        figures = (float(values[pick]) for values in (proof.estimate, proof.low, proof.high))
        bias = Bias(name, *figures)
        return replace(selection, proxy_bias=bias, ledger=(*selection.ledger, proof.ledger))
    if (proof := metric.by_stratum(each)) is not None:
        metric = cast("Stratified", metric)
        estimates, lows, highs = (v.tolist() for v in (proof.estimate, proof.low, proof.high))
        strata = tuple(
            Stratum(name, names[k], int(size), estimates[s][k], lows[s][k], highs[s][k])
            for k in metric.ranking.tolist()
            for s, (name, size) in enumerate(zip(metric.stratum_names, metric.sizes, strict=True))
        )
        return replace(selection, strata=strata, ledger=(*selection.ledger, proof.ledger))
    return selection
