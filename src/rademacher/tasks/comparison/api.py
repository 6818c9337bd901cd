"""A regression gate: whether a new run is worse than an old one by more than a margin."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from rademacher.complexity.randomness import Rng
from rademacher.core.checks import unused
from rademacher.core.cluster import joining
from rademacher.core.errors import InputError, NoPairs, Question
from rademacher.core.flags import as_given, option
from rademacher.core.options import DEFAULT_DELTA, CompareMethod, Scope
from rademacher.inference.terms import Gate
from rademacher.io.checks_file import in_check, read_checks
from rademacher.io.open import opening_once
from rademacher.tables.frames import common_index, is_labelled, require_in_order
from rademacher.tables.options import FAILURE_OPTIONS, METRIC_OPTIONS, ReadOptions, is_series, takes
from rademacher.tasks.comparison.arms import compare_arms
from rademacher.tasks.comparison.benchmark import compare_on_benchmark
from rademacher.tasks.comparison.latency import compare_quantiles
from rademacher.tasks.comparison.means import compare_means
from rademacher.tasks.comparison.result import Comparison
from rademacher.tasks.comparison.suite import Suite, suite_of


@takes((*METRIC_OPTIONS, *FAILURE_OPTIONS))
def compare(
    scores: object,
    other: object = None,
    *,
    margin: float | str | timedelta | None = None,
    checks: str | os.PathLike[str] | Sequence[Mapping[str, Any]] | None = None,
    old: str | None = None,
    new: str | None = None,
    by: str | Iterable[str] | None = None,
    overall: bool = False,
    wins: bool = False,
    relative: bool = False,
    quantile: float | None = None,
    column: str | None = None,
    unpaired: bool = False,
    scope: Scope = "population",
    method: CompareMethod = "exact",
    allow_inconclusive: bool = False,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
    scheduler: str | None = None,
    **options: Any,
) -> Comparison | Suite:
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
    checks : path or list of dict, optional
        Several gates with one verdict: a TOML file of [[check]] tables, or dicts. Each has a `name`
        and any of these keywords, for which the ones given here are defaults.
    old, new : str, optional
        The runs to compare, in an input that holds both. They are needed unless the names are an
        evident pair, such as old and new, or main and pr.
    by : str or list of str, optional
        Columns whose slices are searched for where the new run is provably worse. One that is
        worse by more than the margin makes the verdict a regression.
    overall : bool
        With `by`, only list the slices, and leave the verdict to all the examples together.
    wins : bool
        Count each example as a win, a tie or a loss, which needs no range. The gain and the margin
        are then wins less losses, as a share of the examples.
    relative : bool
        The gain and the margin are shares of the old run's true mean: 0.1, or "10%", lets a cost
        grow by a tenth.
    quantile : float, optional
        Compare this quantile of two samples, such as latencies.
    column : str, optional
        With `quantile`, the column of values.
    unpaired : bool
        The runs scored different examples, as the arms of a live test do.
    scope : {"population", "benchmark"}
        With "benchmark" the claim is about these very examples, and more repeats narrow it.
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
    Comparison or Suite
        The `verdict`, and limits on the new run's true `gain`. With `checks`, those of each check.

    Examples
    --------
    >>> same = [1, 0, 1, 1] * 100
    >>> rd.compare({"main": same, "pr": same}, margin=0.01).verdict
    'pass'
    """
    terms = dict[str, Any](
        margin=margin,
        old=old,
        new=new,
        by=by,
        overall=overall,
        wins=wins,
        relative=relative,
        quantile=quantile,
        column=column,
        unpaired=unpaired,
        scope=scope,
        method=method,
        allow_inconclusive=allow_inconclusive,
        delta=delta,
        rng=rng,
    )
    reading = ReadOptions(**options)
    if checks is None and margin is None:
        raise InputError(
            f"Say how much worse the new run may be with {option('margin')}, such as 0.01 for one "
            f"point. {option('margin', 0)} asks whether it is better."
        )
    if quantile is not None:
        unused(f"with {as_given('quantile')}", scheduler=scheduler)
    if checks is None:
        with joining(scheduler):
            return _decide(scores, other, reading, terms)
    given, results = read_checks(checks, reading, terms), {}
    with joining(scheduler), opening_once():
        for name, own_reading, own_terms, keys in given:
            with in_check(name, keys):
                results[name] = _decide(scores, other, own_reading, own_terms, among=len(given))
    return suite_of(results)


def _decide(
    scores: object, other: object, reading: ReadOptions, terms: Mapping[str, Any], among: int = 1
) -> Comparison:
    if is_series(terms["by"]):  # A gate keeps only its cells, and pairs them with the first rows.
        first = other if is_series(other) and not is_labelled(scores) else scores
        common_index({"the scores": first, "by": terms["by"]})
        require_in_order(scores, {"by": terms["by"]})
    gate = Gate(**terms, among=among)
    if gate.quantile is not None:
        return compare_quantiles(scores, other, reading, gate)
    if gate.unpaired:
        return compare_arms(scores, other, reading, gate)
    if gate.scope == "benchmark":
        return compare_on_benchmark(scores, other, reading, gate)
    try:
        return compare_means(scores, other, reading, gate)
    except NoPairs as error:
        arms = {"The runs scored different examples, as two arms do": {"unpaired": True}}
        raise Question(str(error), arms) from None
