"""A gate on a mean or another metric of two runs on the same examples."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rademacher.complexity.randomness import resolve_seed
from rademacher.core import checks
from rademacher.core.errors import InputError, Question
from rademacher.core.flags import as_given, option
from rademacher.core.options import UNBOUNDED
from rademacher.core.result import ONE_LOOK
from rademacher.core.scores import Scores
from rademacher.inference.gate import Narrowing, check_margin, gain_limit, width_if_alike
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Metric, with_gaps_at_best
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.metrics.ratio import Relative
from rademacher.inference.terms import Gate
from rademacher.inference.union import assumptions_of
from rademacher.io.two_runs import Pair, read_pair
from rademacher.tables.declarations import RangeQuestion
from rademacher.tables.options import ReadOptions
from rademacher.tasks.comparison.changes import with_changes
from rademacher.tasks.comparison.conclusion import conclude, rows_to_decide
from rademacher.tasks.comparison.result import Comparison, Difference
from rademacher.tasks.comparison.wins import as_wins, has_wins
from rademacher.tasks.comparison.worse import with_worse


def compare_means(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Comparison:
    """Say whether the new run's metric is worse than the old run's by more than the margin."""
    margin = gate.numeric_margin
    reason = f"without {option('quantile')}"
    checks.unused(reason, failures=reading.failures, not_failures=reading.not_failures)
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
    lead = 0.0 if before == after else metric.units.sign * (after - before)  # Both may be infinite.
    gain = Difference(lead, low + 0.0, high + 0.0)  # Adding zero turns -0.0 into 0.0.
    result = conclude(
        [(absolute, pair.old), (absolute, pair.new)],
        gate,
        gain,
        partial(_needed, metric, pair, gain, gate),
        notes=metric.notes,
        wins=gate.wins,
        relative=gate.relative,
        sample=metric.design.describe(metric.n),
        assumptions=(*assumptions_of(metric), ONE_LOOK),
        ledger=(below, above),
        _row=metric.design.unit,
        _is_graded=not declared.is_binary and declared.measure.holds != "classes",
        _could_count_wins=has_wins(table.measure)
        and not (table.is_binary or table.provenance.has_uneven_tries),
    )
    result = with_changes(result, absolute, pair)
    if gate.wins:  # The result names the scores as they were given, and not as wins.
        name = declared.metric or declared.measure.metric
        result = replace(result, better=declared.better, metric=name)
    return with_worse(result, pair, optimistic, measure, for_slices, decides=slices_decide)


def _read(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Pair:
    """Read the two runs. A gate on wins needs no range, even for its gaps."""
    given = reading.given().keys()
    has_range = given & {"bounds", "label"} or Scores in (type(scores), type(other))
    if gate.wins and not has_range and "count" not in given:
        reading = replace(reading, bounds=UNBOUNDED)
    needs_range = gate.method == "exact" and not gate.wins
    read = partial(read_pair, asked=gate.asked, by=gate.by, needs_range=needs_range, is_gate=True)
    try:
        return read(scores, other, reading)
    except Question as question:
        if gate.relative or given & {"cluster", "per", "proxy", "count"}:
            raise
        is_on_range = isinstance(question, RangeQuestion)
        if is_on_range or any("bounds" in way for way in question.answers.values()):
            question.question += (
                f" The margin is in the scores' own units; with {option('relative', True)} it is a "
                "share of the old mean, such as 10%."
            )
        if is_on_range:
            meaning = "Gate on wins less losses, with the margin as a share of the examples"
            question.answers = {**question.answers, meaning: {"wins": True}}
        raise


def _check_relative(scores: Scores, margin: float) -> None:
    given = as_given("relative")
    if not scores.measure.is_plain_mean:
        raise InputError(
            f"{given} is proved only for a mean of independent examples or groups, and not with "
            "strata, cluster, per, proxy, count or a metric such as F1. Leave it out, and give the "
            "margin in the metric's own units."
        )
    if scores.bounds[0] < 0:
        raise InputError(
            f"{given} needs scores that cannot be negative, and their range starts at "
            f"{scores.bounds[0]:g}. Leave it out, and give the margin in the scores' own units."
        )
    if (margin if scores.better == "higher" else -margin) >= 1:
        raise InputError(
            f"No mean can fall by more than 100%, so a margin of {100 * margin:g}% would decide "
            "nothing. Give one nearer to 0."
        )


def _needed(metric: Metric, pair: Pair, gain: Difference, gate: Gate) -> int | None:
    """Estimate the examples that would decide, if the true gain is the one observed."""
    known, alike = None, 0.0
    if isinstance(metric, Mean):
        variance = metric.squared_distances(np.array([pair.new]))[0, pair.old] / metric.n
        known = Narrowing.of_mean(variance, gate.delta, metric.units.span)
    elif isinstance(metric, Relative):
        # A cost's range is far above its mean, so most of the width is for an unseen example.
        alike = width_if_alike(metric, pair.old, gate.for_pass)
    return rows_to_decide(metric.n, gain, gate.numeric_margin, gate.delta, known, alike)
