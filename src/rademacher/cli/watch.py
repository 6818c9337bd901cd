"""`rademacher watch`."""

from pathlib import Path
from typing import Annotated, Any

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, keywords, reads
from rademacher.core.options import DEFAULT_DELTA
from rademacher.tables.options import STREAM_OPTIONS


@reads(STREAM_OPTIONS, missing="Refuse an empty score (the default), or give it the worst score.")
def watch(
    path: Annotated[Path, INPUT],
    /,
    *,
    floor: float | None = None,
    ceiling: float | None = None,
    require: float | None = None,
    epsilon: float | None = None,
    horizon: int | None = None,
    delta: Delta = DEFAULT_DELTA,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Follow scores as they arrive, with a promise that holds at every look.

    Parameters
    ----------
    path
        A table in order of time, which may still be growing, or - for a pipe.
    floor
        Exit with status 3 if a true mean has provably fallen below this at some point.
    ceiling
        The same alarm, where lower is better.
    require
        Exit with 0 once every mean so far is provably this good, 3 once any is worse, else 4.
    epsilon
        Exit with 0 once every true mean is within this of its estimate, else 4.
    horizon
        The most rows that an alarm will see. By default, 1,000,000.
    """
    from rademacher.tasks.watching.api import Interrupted

    output.check([path])
    try:
        result = rd.watch(path, **keywords(watch, locals()))
    except Interrupted as interrupted:
        output.deliver(interrupted.result)
        raise
    return output.deliver(result)
