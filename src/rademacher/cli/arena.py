"""`rademacher arena`."""

from pathlib import Path
from typing import Annotated, Any

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, keywords, reads
from rademacher.core.options import DEFAULT_DELTA
from rademacher.tables.options import VOTE_OPTIONS


@reads(VOTE_OPTIONS)
def arena(
    path: Annotated[Path, INPUT],
    /,
    *,
    first: str = "model_a",
    second: str = "model_b",
    winner: str = "winner",
    group: tuple[str, ...] | None = None,
    delta: Delta = DEFAULT_DELTA,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Rank models by votes between two of them at a time.

    Parameters
    ----------
    path
        A table with one row per vote; - is standard input.
    first
        The column that names one model.
    second
        The column that names its opponent.
    winner
        The column that holds the winning model's name, its column's name, or a tie.
    group
        A column, such as the question, whose votes may depend on each other. Can be repeated.
    """
    output.check([path])
    return output.deliver(rd.arena(path, **keywords(arena, locals())))
