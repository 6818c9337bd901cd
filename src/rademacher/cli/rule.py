"""`rademacher rule`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, Seed, keywords, reads
from rademacher.core.options import DEFAULT_DELTA, RuleClass, RuleMethod
from rademacher.tables.options import EXAMPLE_OPTIONS


@reads(EXAMPLE_OPTIONS)
def rule(
    path: Annotated[Path, INPUT],
    /,
    *,
    label: str,
    kind: Annotated[RuleClass, Parameter(name="--class")] = "stumps",
    column: tuple[str, ...] | None = None,
    exclude: tuple[str, ...] | None = None,
    depth: int | None = None,
    positive: str | None = None,
    method: RuleMethod = "compression",
    delta: Delta = DEFAULT_DELTA,
    seed: Seed = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Find the best rule of a whole class, and bound its true error.

    Parameters
    ----------
    path
        A table with one row per labelled example.
    label
        The column of true labels, with two classes.
    kind
        The rules to search.
    column
        A feature. Can be repeated. By default, every column of numbers but the label and ids.
    exclude
        Leave this column out. Can be repeated.
    depth
        For trees: 1 or 2. By default, 2.
    positive
        The label that the rule's words lead with, unless it is an interval or a rectangle.
    method
        How the search is paid for. Choose it before looking.
    """
    output.check([path])
    return output.deliver(rd.best_rule(path, **keywords(rule, locals())))
