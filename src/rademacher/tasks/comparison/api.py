"""A regression gate: whether a new run is worse than an old one by more than a margin."""

import math
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np

from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.core import checks
from rademacher.core.budget import Budget
from rademacher.core.cluster import joining
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA, Better, CompareMethod
from rademacher.core.result import ONE_LOOK
from rademacher.inference import gate
from rademacher.inference.metrics import metric_of
from rademacher.inference.metrics.base import Metric, with_gaps_at_best
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.pilot import DEFAULT_POWER
from rademacher.inference.union import assumptions_of
from rademacher.io.scores import read_pair
from rademacher.tables.options import FAILURE_OPTIONS, METRIC_OPTIONS, ReadOptions, as_names, takes
from rademacher.tables.pairs import Asked
from rademacher.tasks.comparison.changes import ChangeCounts, changes_of, counted_words
from rademacher.tasks.comparison.latency import compare_quantiles
from rademacher.tasks.comparison.result import Changes, Comparison, Difference
from rademacher.tasks.comparison.worse import with_worse

_GAPS_NOTE = (
    "For the lower limit, the old run's gaps count as the best score and the new run's as the "
    "worst. The upper limit takes the opposite, so the verdict holds whatever the gaps hide."
)


@takes((*METRIC_OPTIONS, *FAILURE_OPTIONS))
def compare(
    scores: object,
    other: object = None,
    *,
    margin: float | str | timedelta,
    old: str | None = None,
    new: str | None = None,
    by: str | Iterable[str] | None = None,
    overall: bool = False,
    quantile: float | None = None,
    column: str | None = None,
    method: CompareMethod = "exact",
    allow_inconclusive: bool = False,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
    scheduler: str | None = None,
    **options: Any,
) -> Comparison:
    """Say whether a new run is worse than an old one by more than a margin.

    Parameters
    ----------
    scores : path, frame, array or Scores
        Both runs, as `select` takes them; or the old run, if `other` is given.
    other : path, frame or array, optional
        The new run.
    margin : float, str or timedelta
        How much worse the new run may be, in the metric's units. 0 asks whether it is better,
        which an equal model fails. With `quantile`, durations and percentages need a unit, as in
        "50ms" or "2%".
    old, new : str, optional
        The runs to compare, in an input that holds both. They are needed unless the names are an
        evident pair, such as old and new, or main and pr.
    by : str or list of str, optional
        Columns whose slices are searched for where the new run is provably worse. One that is
        worse by more than the margin makes the verdict a regression.
    overall : bool
        With `by`, only list the slices, and leave the verdict to all the examples together.
    quantile : float, optional
        Compare this quantile of two independent samples, such as latencies.
    column : str, optional
        With `quantile`, the column of values.
    method : {"exact", "bootstrap"}
        The bootstrap is approximate, and serves any metric.
    allow_inconclusive : bool
        Let an inconclusive verdict meet the gate.
    delta : float
        The chance of a wrong verdict.
    rng : int or Generator, optional
        Repeats a run that drew a seed.
    scheduler : str, optional
        The address of a Dask scheduler whose workers can see the files.
    **options
        How to read the table and what to measure, as in `read`.

    Returns
    -------
    Comparison
        The `verdict`, and limits on the new run's true `gain`.

    Examples
    --------
    >>> same = [1, 0, 1, 1] * 100
    >>> rd.compare({"main": same, "pr": same}, margin=0.01).verdict
    'pass'
    """
    budget = Budget(checks.delta(delta))
    checks.choice(method, "method", CompareMethod)
    reading, searched = ReadOptions(**options), as_names(by)
    if not searched:
        checks.unused("without by", overall=overall or None)
    if quantile is not None:
        checks.unused("with quantile", by=by, scheduler=scheduler)
        checks.unused("with quantile", method=None if method == "exact" else method)
        return compare_quantiles(
            scores,
            other,
            reading,
            old=old,
            new=new,
            quantile=checks.fraction(quantile, "quantile"),
            column=column,
            margin=margin,
            budget=budget,
            allow_inconclusive=allow_inconclusive,
        )
    margin = checks.number(margin, "margin")
    checks.unused("without quantile", failures=reading.failures, not_failures=reading.not_failures)
    checks.unused("without quantile. Name a column of scores with score", column=column)
    measure = partial(metric_of, seed=resolve_seed(rng), approximate=method == "bootstrap")
    with joining(scheduler):
        asked, needs_range = Asked.of(old, new), method == "exact"
        pair = read_pair(
            scores, other, reading, asked=asked, by=searched, needs_range=needs_range, is_gate=True
        )
        table, names = pair.scores, pair.scores.names
        metric = measure(table)
        _check_margin(margin, metric)
        changes = changes_of(metric, pair.new, pair.old)
        # Filling a gap of the old run with the worst score would flatter the new, and vice versa.
        cautious, optimistic = (
            with_gaps_at_best(metric, measure, names[k]) for k in (pair.old, pair.new)
        )
        low, below = gate.gain_limit(cautious, pair.new, pair.old, "low", budget)
        # With `by`, either the whole or a slice can prove a regression, so the two share delta.
        slices_decide = bool(searched) and not overall
        for_whole, for_slices = budget.split(1, 1) if slices_decide else (budget, budget)
        high, above = gate.gain_limit(optimistic, pair.new, pair.old, "high", for_whole)
        before, after = (float(metric.estimates[k]) for k in (pair.old, pair.new))
        # Adding zero turns -0.0 into 0.0.
        gain = Difference(_gain(before, after, metric.units.better), low + 0.0, high + 0.0)
        verdict = gate.outcome_of(low, high, margin)
        needed = None
        if verdict == "inconclusive":
            needed = _needed(metric, pair.new, pair.old, gain, margin, budget.delta)
        result = Comparison(
            verdict=verdict,
            gain=gain,
            margin=margin + 0.0,
            old=names[pair.old],
            new=names[pair.new],
            old_estimate=before,
            new_estimate=after,
            needed=needed,
            better=metric.units.better,
            bounds=metric.units.bounds,
            metric=table.metric or table.measure.metric,
            quantity=metric.words,
            score=table.provenance.score,
            scoring_changes=table.provenance.changes,
            limit=table.provenance.limit,
            sample=metric.design.describe(metric.n),
            dropped=table.dropped,
            filled=table.filled,
            allow_inconclusive=allow_inconclusive,
            n=metric.n,
            delta=budget.delta,
            method=method,
            guarantee=below.guarantee,
            seed=metric.seed,
            assumptions=(*assumptions_of(metric), ONE_LOOK),
            notes=table.notes + metric.notes + (_GAPS_NOTE,) * bool(table.filled),
            ledger=(below, above),
            _row=metric.design.unit,
            **({} if changes is None else _changes(metric, changes)),
        )
        return with_worse(result, pair, optimistic, measure, for_slices, decides=slices_decide)


def _check_margin(margin: float, metric: Metric) -> None:
    span = metric.units.span
    if abs(margin) >= span:
        hint = f" For {margin:g} in a hundred, write {margin / 100:g}." if span <= 2 else ""
        raise InputError(
            f"margin is in the metric's own units, whose whole range is {span:g}, so {margin:g} "
            f"would decide nothing.{hint}"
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
        "_is_graded": not metric.scores.is_binary and metric.scores.measure.holds != "classes",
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
        needed = gate.examples_to_decide(variance, distance / metric.units.span, **odds)
    else:
        needed = gate.examples_by_scaling(metric.n, width, distance, **odds)
    return max(needed, math.ceil(1.2 * metric.n))
