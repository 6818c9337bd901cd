"""`rademacher plan`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, Seed, keywords, reads
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA, ClassName, PlanMethod
from rademacher.tables.options import METRIC_OPTIONS


@reads(METRIC_OPTIONS)
def plan(
    pilot: Annotated[list[Path] | None, INPUT] = None,
    /,
    *,
    epsilon: float | None = None,
    candidates: int | None = None,
    method: Literal[PlanMethod, "growth", "bootstrap"] | None = None,
    function_class: Annotated[ClassName | None, Parameter(name="--class")] = None,
    dimension: int | None = None,
    radius: float | None = None,
    input_norm: float | None = None,
    depth: int | None = None,
    count: int | None = None,
    gap: float | None = None,
    power: float | None = None,
    tried: int | None = None,
    margin: float | None = None,
    checks: Path | None = None,
    old: str | None = None,
    new: str | None = None,
    delta: Delta = DEFAULT_DELTA,
    seed: Seed = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Say how many examples are needed.

    Parameters
    ----------
    pilot
        A table of scores, as for select, to plan for detecting a gap. With --margin: OLD NEW, or
        one table that holds both, as for compare.
    epsilon
        With no pilot: how close every estimate must be to the truth.
    candidates
        With no pilot: how many candidates will be scored. By default, 1.
    method
        The bound to plan for. By default, exact. With --class: rademacher, or growth for a class
        with two values. With --margin: exact or bootstrap.
    function_class
        With no pilot: plan for every function of this class, in place of candidates.
    dimension
        For stumps, rectangles, halfspaces, trees and l1: the number of features.
    radius
        For l1, l2 and kernel: the largest norm of the weights. By default, 1.
    input_norm
        The largest |feature| (l1), |x| (l2) or root of k(x, x) (kernel). By default, 1.
    depth
        For trees: the most cuts on a path. By default, 2.
    count
        For intervals: how many are joined. By default, 1.
    gap
        With a pilot: the true difference to detect. By default, 2% of the range.
    power
        With a pilot: the chance of detecting it, or of passing the gate. By default, 0.8.
    tried
        With a pilot: how many candidates there are in all, if it holds only some.
    margin
        With a pilot: plan for an equally good model to pass compare with this margin. Only this
        plan takes --label, --strata and the other options of metric and design.
    checks
        With a pilot: plan for it to pass every required check in this TOML file.
    old
        With --margin: the old run's name, where there are more than two candidates.
    new
        With --margin: the new run's name, likewise.
    """
    paths = pilot or []
    is_gate = margin is not None or checks is not None
    if is_gate and len(paths) > 2:
        raise InputError(
            f"A plan for a gate takes OLD and NEW, and {len(paths)} paths were given. Put each "
            "run's logs in one folder."
        )
    output.check([*paths, *filter(None, [checks])])
    pilots: list[Any] = paths if is_gate else [paths or None]
    return output.deliver(rd.sample_size(*pilots, **keywords(plan, locals())))
