"""`rademacher complexity`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import rademacher as rd
from rademacher.cli.common import (
    DEFAULT_OUTPUT,
    INPUT,
    Delta,
    Output,
    Scheduler,
    Seed,
    keywords,
    reads,
)
from rademacher.core.options import DEFAULT_DELTA, Bounds, ClassName, Form
from rademacher.tables.options import EXAMPLE_OPTIONS


@reads(EXAMPLE_OPTIONS)
def complexity(
    path: Annotated[Path, INPUT],
    /,
    *,
    kind: Annotated[ClassName, Parameter(name="--class")] = "finite",
    column: tuple[str, ...] | None = None,
    exclude: tuple[str, ...] | None = None,
    radius: float | None = None,
    depth: int | None = None,
    count: int | None = None,
    constant: float | None = None,
    bounds: Bounds | None = None,
    delta: Delta = DEFAULT_DELTA,
    sides: int = 2,
    method: Form = "tight",
    draws: int | None = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Compute a class's Rademacher complexity, and the guarantee that follows.

    Parameters
    ----------
    path
        A table with one row per example: functions' values, features, or a Gram matrix.
    kind
        The class to build on the table.
    column
        Use only this column. Can be repeated.
    exclude
        Leave this column out. Can be repeated.
    radius
        For l1, l2 and kernel: the largest norm of the weights. By default, 1.
    depth
        For trees: the most cuts on the way to a leaf. By default, 2.
    count
        For intervals: allow unions of this many. By default, 1.
    constant
        For lipschitz: the most that a function may change for each unit of the column.
    bounds
        LOW HIGH: the range of every function on any example. For finite, 0 1 by default.
    sides
        2, or 1 to bound only true means above sample means.
    method
        The form of the theorem. Choose it before looking.
    draws
        Use this many sign vectors. By default, an exact value if there is one, else 1,024,
        or fewer where those would be slow.
    """
    output.check([path])
    return output.deliver(rd.certify(path, **keywords(complexity, locals())))
