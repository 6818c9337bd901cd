"""A gate on a mean or another metric of two runs on the same examples."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rademacher.complexity.randomness import resolve_seed
from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.core.options import UNBOUNDED, Better
from rademacher.core.result import ONE_LOOK
from rademacher.core.scores import Scores
from rademacher.inference.gate import (
    check_margin,
    examples_by_scaling,
    examples_to_decide,
    gain_limit,
    outcome_of,
    width_if_alike,
)
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Metric, with_gaps_at_best
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.metrics.relative import Relative
from rademacher.inference.pilot import DEFAULT_POWER
from rademacher.inference.terms import Gate
from rademacher.inference.union import assumptions_of
from rademacher.io.two_runs import Pair, read_pair
from rademacher.tables.declarations import RangeQuestion
from rademacher.tables.options import ReadOptions
from rademacher.tasks.comparison.changes import ChangeCounts, changes_of, counted_words
from rademacher.tasks.comparison.result import Changes, Comparison, Difference
from rademacher.tasks.comparison.wins import as_wins, has_wins
from rademacher.tasks.comparison.worse import with_worse

GAPS_NOTE = (
    "For the lower limit, the old run's gaps count as the best score and the new run's as the "
    "worst. The upper limit takes the opposite, so the verdict holds whatever the gaps hide."
)


def compare_means(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Comparison:
    """Say whether the new run's metric is worse than the old run's by more than the margin."""
    margin = gate.numeric_margin
    checks.unused("without quantile", failures=reading.failures, not_failures=reading.not_failures)
    measure: Callable[[Scores], Metric] = partial(
        metric_of, seed=resolve_seed(gate.rng), approximate=gate.method == "bootstrap"
    )
    pair = _read(scores, other, reading, gate)
    declared = pair.scores
    if gate.wins:
        pair = as_wins(pair)
    table, names = pair.scores, pair.scores.names
    metric = absolute = measure(table)
    if gate.relative:
        _check_relative(table, margin)
        measure = partial(Relative, baseline=pair.old)
        metric = measure(table)
    check_margin(margin, metric)
    changes = changes_of(absolute, pair.new, pair.old)
    # Filling a gap of the old run with the worst score would flatter the new, and vice versa.
    cautious, optimistic = (
        with_gaps_at_best(metric, measure, names[k]) for k in (pair.old, pair.new)
    )
    low, below = gain_limit(cautious, pair.new, pair.old, "low", gate.for_pass)
    # With `by`, either the whole or a slice can prove a regression, so the two share delta.
    slices_decide = bool(gate.by) and not gate.overall
    budget = gate.for_regression
    for_whole, for_slices = budget.split(1, 1) if slices_decide else (budget, budget)
    high, above = gain_limit(optimistic, pair.new, pair.old, "high", for_whole)
    before, after = (float(metric.estimates[k]) for k in (pair.old, pair.new))
    # Adding zero turns -0.0 into 0.0.
    gain = Difference(_gain(before, after, metric.units.better), low + 0.0, high + 0.0)
    verdict = outcome_of(low, high, margin)
    needed = None
    if verdict == "inconclusive":
        needed = _needed(metric, pair.new, pair.old, gain, margin, gate.delta)
    result = Comparison(
        verdict=verdict,
        gain=gain,
        margin=margin + 0.0,
        old=names[pair.old],
        new=names[pair.new],
        old_estimate=float(absolute.estimates[pair.old]),
        new_estimate=float(absolute.estimates[pair.new]),
        needed=needed,
        better=declared.better if gate.wins else metric.units.better,
        bounds=absolute.units.bounds,
        wins=gate.wins,
        relative=gate.relative,
        metric=declared.metric or declared.measure.metric,
        quantity=metric.words,
        score=table.provenance.score,
        scoring_changes=table.provenance.changes,
        limit=table.provenance.limit,
        reduce=table.provenance.reduce,
        flaky=tuple(
            each
            for k in (pair.old, pair.new)
            for each in table.provenance.flaky
            if each.name == names[k]
        ),
        sample=metric.design.describe(metric.n),
        dropped=table.dropped,
        filled=table.filled,
        allow_inconclusive=gate.allow_inconclusive,
        n=metric.n,
        delta=gate.delta,
        method=gate.method,
        guarantee=below.guarantee,
        seed=metric.seed,
        assumptions=(*assumptions_of(metric), ONE_LOOK),
        notes=table.notes + metric.notes + (GAPS_NOTE,) * bool(table.filled),
        ledger=(below, above),
        _row=metric.design.unit,
        _is_graded=not declared.is_binary and declared.measure.holds != "classes",
        _could_count_wins=has_wins(table.measure)
        and not (table.is_binary or table.provenance.has_uneven_tries),
        **({} if changes is None else _changes(metric, changes)),
    )
    return with_worse(result, pair, optimistic, measure, for_slices, decides=slices_decide)


def _read(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Pair:
    """Read the two runs. A gate on wins needs no range, even for its gaps."""
    given = reading.given().keys()
    has_range = given & {"bounds", "label"} or Scores in (type(scores), type(other))
    if gate.wins and reading.missing == "worst" and not has_range:
        reading = replace(reading, bounds=UNBOUNDED)
    needs_range = gate.method == "exact" and not gate.wins
    read = partial(read_pair, asked=gate.asked, by=gate.by, needs_range=needs_range, is_gate=True)
    try:
        return read(scores, other, reading)
    except RangeQuestion as question:
        if not (gate.relative or given & {"cluster", "per", "proxy", "count"}):
            meaning = "Gate on wins less losses, with the margin as a share of the examples"
            question.answers = {**question.answers, meaning: {"wins": True}}
        raise


def _check_relative(scores: Scores, margin: float) -> None:
    if not scores.measure.is_plain_mean:
        raise InputError(
            "relative is proved only for a mean of independent examples or groups, and not with "
            "strata, cluster, per, proxy, count or a metric such as F1. Leave it out, and give the "
            "margin in the metric's own units."
        )
    if scores.bounds[0] < 0:
        raise InputError(
            f"relative needs scores that cannot be negative, and their range starts at "
            f"{scores.bounds[0]:g}. Leave it out, and give the margin in the scores' own units."
        )
    if (margin if scores.better == "higher" else -margin) >= 1:
        raise InputError(
            f"No mean can fall by more than 100%, so a margin of {100 * margin:g}% would decide "
            "nothing. Give one nearer to 0."
        )


def _gain(before: float, after: float, better: Better) -> float:
    if before == after:  # Both may be infinite.
        return 0.0
    return after - before if better == "higher" else before - after


def _changes(metric: Metric, found: ChangeCounts) -> dict[str, Any]:
    fixed, broken = found.fixed, found.broken
    ids = Changes(fixed.ids(metric.scores), broken.ids(metric.scores))
    return {
        "fixed": fixed.count,
        "broken": broken.count,
        "changes": ids,
        "_among": f"{found.counted:,} {counted_words(metric.scores.measure, metric.design.unit)}",
        "_has_ids": metric.scores.ids is not None or not broken.count,
    }


def _needed(
    metric: Metric, new: int, old: int, gain: Difference, margin: float, delta: float
) -> int | None:
    """Estimate the examples that would decide, if the true gain is the one observed."""
    distance = abs(gain.estimate + margin)
    width = gain.estimate - gain.low if gain.estimate > -margin else gain.high - gain.estimate
    # More examples with as many gaps would leave the limits as far apart.
    if metric.scores.filled or not 1e-9 * width < distance < math.inf:
        return None
    odds = {"delta": delta, "power": DEFAULT_POWER}
    if isinstance(metric, Mean):
        variance = metric.squared_distances(np.array([new]))[0, old] / metric.n
        needed = examples_to_decide(variance, distance / metric.units.span, **odds)
    else:
        # A cost's range is far above its mean, so most of the width is for an unseen example.
        alike = width_if_alike(metric, old, Budget(delta)) if isinstance(metric, Relative) else 0.0
        needed = examples_by_scaling(metric.n, width, distance, alike=alike, **odds)
    return max(needed, math.ceil(1.2 * metric.n))
