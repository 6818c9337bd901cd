"""`rademacher slices`."""

from pathlib import Path
from typing import Annotated, Any

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, keywords, reads
from rademacher.core.options import DEFAULT_DELTA, Better, Bounds
from rademacher.tables.options import EXAMPLE_OPTIONS


@reads(EXAMPLE_OPTIONS)
def slices(
    path: Annotated[Path, INPUT],
    /,
    *,
    score: str,
    by: tuple[str, ...],
    depth: int = 2,
    better: Better | None = None,
    bounds: Bounds | None = None,
    categorical: tuple[str, ...] = (),
    top: int = 10,
    gate: bool = False,
    delta: Delta = DEFAULT_DELTA,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Find where a model is worst, allowing for the whole search.

    Parameters
    ----------
    path
        A table with one row per example; - is standard input.
    score
        The column of scores.
    by
        A column of labels or numbers to slice by. Can be repeated.
    depth
        The most columns that one rule may use.
    better
        Which way is better. By default, higher, where the score's name leaves no doubt.
    bounds
        LOW HIGH: the range that a score can take. By default, 0 1. Costs and losses need it.
    categorical
        A --by column that holds labels, though they look like numbers. Can be repeated.
    top
        The most findings to report.
    gate
        Exit with status 3 if any slice is found. A pass does not prove that there is none.
    """
    output.check([path])
    return output.deliver(rd.slices(path, **keywords(slices, locals())))
