"""A regression gate: whether a new run is worse than an old one by more than a margin."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from rademacher.complexity.randomness import Rng
from rademacher.core import checks
from rademacher.core.cluster import joining
from rademacher.core.options import DEFAULT_DELTA, CompareMethod
from rademacher.tables.options import FAILURE_OPTIONS, METRIC_OPTIONS, ReadOptions, as_names, takes
from rademacher.tasks.comparison.latency import compare_quantiles
from rademacher.tasks.comparison.means import compare_means
from rademacher.tasks.comparison.result import Comparison
from rademacher.tasks.comparison.terms import Gate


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
    gate = Gate(
        margin=margin,
        old=old,
        new=new,
        by=as_names(by),
        overall=overall,
        quantile=quantile,
        column=column,
        method=method,
        allow_inconclusive=allow_inconclusive,
        delta=delta,
        rng=rng,
    )
    if quantile is not None:
        checks.unused("with quantile", scheduler=scheduler)
    with joining(scheduler):
        return _decide(scores, other, ReadOptions(**options), gate)


def _decide(scores: object, other: object, reading: ReadOptions, gate: Gate) -> Comparison:
    if gate.quantile is not None:
        return compare_quantiles(scores, other, reading, gate)
    return compare_means(scores, other, reading, gate)
