"""How many examples are needed."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

from rademacher.complexity.randomness import Rng
from rademacher.core import checks as check
from rademacher.core.errors import InputError
from rademacher.core.flags import as_given, option
from rademacher.core.options import (
    DEFAULT_DELTA,
    ClassName,
    ClassPlanMethod,
    CompareMethod,
    PlanMethod,
)
from rademacher.inference.pilot import DEFAULT_POWER
from rademacher.inference.terms import Gate
from rademacher.io.scores import read_scores
from rademacher.tables.declarations import require_direction
from rademacher.tables.options import METRIC_OPTIONS, SCORE_OPTIONS, ReadOptions, takes
from rademacher.tasks.planning.accuracy import plan_accuracy, plan_class
from rademacher.tasks.planning.gap import plan_gap
from rademacher.tasks.planning.gate import plan_gate
from rademacher.tasks.planning.result import AccuracyPlan, GapPlan, GatePlan
from rademacher.tasks.planning.suite import SuitePlan, plan_suite


@takes(METRIC_OPTIONS)
def sample_size(
    pilot: object = None,
    other: object = None,
    *,
    epsilon: float | None = None,
    candidates: int | None = None,
    method: PlanMethod | ClassPlanMethod | CompareMethod | None = None,
    function_class: ClassName | None = None,
    dimension: int | None = None,
    radius: float | None = None,
    input_norm: float | None = None,
    depth: int | None = None,
    count: int | None = None,
    gap: float | None = None,
    power: float | None = None,
    tried: int | None = None,
    margin: float | None = None,
    checks: str | os.PathLike[str] | Sequence[Mapping[str, Any]] | None = None,
    old: str | None = None,
    new: str | None = None,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
    **options: Any,
) -> AccuracyPlan | GapPlan | GatePlan | SuitePlan:
    """Say how many examples are needed.

    With `epsilon`: for all `candidates` estimates to be within epsilon of the truth, by inverting
    the bound of `method`; or for all functions of a `function_class` to be, by "rademacher" (the
    default) or, for a class with two values, by "growth".

    With a `pilot` table, read as `select` reads it: to detect a true `gap` between its two
    leaders with probability `power`, which is approximate.

    With a `pilot` of two runs and a `margin`: for an equally good model to pass `compare` with
    probability `power`, which is approximate too. `other`, `old`, `new`, `method`, `rng` and the
    options of metric and design are then as in `compare`.

    Parameters
    ----------
    pilot : table, optional
        Scores, as `select` takes them. With `margin`, both runs, or the old one beside `other`.
    other : table, optional
        With `margin`, the new run.
    epsilon : float, optional
        With no pilot, how close every estimate must be to the truth.
    candidates : int, optional
        With no pilot, how many candidates will be scored. By default, 1.
    method : str, optional
        The bound to plan for. For candidates: "exact" (the default), "betting", "hoeffding" or
        "rademacher". For a class: "rademacher" or "growth". With `margin`: "exact" or "bootstrap".
    function_class : str, optional
        In place of `candidates`: "thresholds", "intervals", "stumps", "rectangles", "trees",
        "halfspaces", "lipschitz", "l1", "l2" or "kernel". "finite" means candidates.
    dimension : int, optional
        For stumps, rectangles, halfspaces, trees and l1, the number of features.
    radius : float, optional
        For l1, l2 and kernel, the largest norm of the weights. By default, 1.
    input_norm : float, optional
        The largest absolute feature (l1), length of x (l2) or root of k(x, x) (kernel). By
        default, 1.
    depth : int, optional
        For trees, the most cuts on a path. By default, 2.
    count : int, optional
        For intervals, how many are joined. By default, 1.
    gap : float, optional
        With a pilot, the true difference to detect. By default, 2% of the range.
    power : float, optional
        With a pilot, the chance of detecting it, or of passing the gate. By default, 0.8.
    tried : int, optional
        With a pilot, how many candidates there are in all, if it holds only some.
    margin : float, optional
        With a pilot, plan for a gate that lets the new run be this much worse.
    checks : path or list of dict, optional
        With a pilot, plan for this suite of gates, as `compare` takes it.
    old, new : str, optional
        With `margin`, the runs' names, where there are more than two candidates.
    delta : float, default 0.05
        The chance of failure that the later guarantee may have.
    rng : int or numpy.random.Generator, optional
        With `margin`, the seed of the bootstrap.
    **options
        How to read the pilot, as in `read`. With no pilot, only `bounds` applies. Only a plan with
        `margin` takes `label`, `strata` and the other options of metric and design.

    Returns
    -------
    AccuracyPlan, GapPlan, GatePlan or SuitePlan
        For `epsilon`, a pilot, or a pilot and `margin`. The answer is its `n`.

    Examples
    --------
    >>> main, pr = [1, 0] + [1] * 98, [0, 1] + [1] * 98
    >>> rd.sample_size({"main": main, "pr": pr}, margin=0.01).n
    1612
    """
    delta = check.delta(delta)
    reading = ReadOptions(**options)
    shape = {"dimension": dimension, "radius": radius, "input_norm": input_norm}
    shape |= {"depth": depth, "count": count}
    chance = DEFAULT_POWER if power is None else check.fraction(power, "power")
    if margin is not None or checks is not None:
        check.unused("with a gate", epsilon=epsilon, candidates=candidates, gap=gap, tried=tried)
        check.unused("with a gate", function_class=function_class, **shape)
        terms = dict[str, Any](margin=margin, old=old, new=new, delta=delta, rng=rng)
        terms["method"] = method or "exact"
        if checks is not None:
            return plan_suite(pilot, other, checks, reading, chance, **terms)
        return plan_gate(pilot, other, reading, Gate(**terms), chance)
    measuring = {k: value for k, value in reading.given().items() if k not in SCORE_OPTIONS}
    no_gate = f"without {option('margin')}"
    check.unused(f"{no_gate}: only a plan for a gate takes more than a plain mean", **measuring)
    check.unused(no_gate, other=other, old=old, new=new, rng=rng)
    if function_class in (None, "finite"):
        check.unused("without an infinite class", **shape)
    if pilot is None:
        given = reading.given()
        bounds = given.pop("bounds", None)
        check.unused("without a pilot table", gap=gap, power=power, tried=tried, **given)
        if epsilon is None:
            raise InputError(
                f"Give {option('epsilon')}, the accuracy wanted, or a pilot table of scores."
            )
        if function_class not in (None, "finite"):
            check.choice(function_class, "function_class", ClassName)
            check.unused("with an infinite class", candidates=candidates, bounds=bounds)
            theorem = cast(ClassPlanMethod, method or "rademacher")
            check.choice(theorem, f"With an infinite class, {as_given('method')}", ClassPlanMethod)
            return plan_class(epsilon, function_class, shape, theorem, delta)
        if method == "growth":
            raise InputError(
                "The method growth plans for an infinite class with two values. Name one, such as "
                f"thresholds, or leave out {as_given('method')} to plan for candidates."
            )
        candidates = 1 if candidates is None else check.count(candidates, "candidates")
        bound = cast(PlanMethod, check.choice(method or "exact", "method", PlanMethod))
        bounds = check.bounds(reading.score_range)
        return plan_accuracy(epsilon, candidates, bound, delta, bounds)
    check.unused("with a pilot table", epsilon=epsilon, candidates=candidates, method=method)
    check.unused("with a pilot table", function_class=function_class)
    scores = read_scores(pilot, reading)
    require_direction(scores.provenance, scores.names, is_gate=False, needs_range=False)
    return plan_gap(scores, gap, chance, tried, delta)
