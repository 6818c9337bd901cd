"""`rademacher select`."""

from pathlib import Path
from typing import Annotated, Any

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
from rademacher.core.options import DEFAULT_DELTA, SelectMethod
from rademacher.tables.options import METRIC_OPTIONS


@reads(
    METRIC_OPTIONS,
    largest="The most that one example could cost, the most rows that a cluster could have, or the "
    "most that a denominator could be.",
)
def select(
    paths: Annotated[list[Path], INPUT],
    /,
    *,
    delta: Delta = DEFAULT_DELTA,
    method: SelectMethod = "exact",
    compare: bool = False,
    tried: int | None = None,
    require: float | None = None,
    baseline: str | None = None,
    require_gain: float | None = None,
    ranks: bool = False,
    cost: str | None = None,
    afford: float | None = None,
    gap: float | None = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Pick the best candidate, and bound its true score.

    Parameters
    ----------
    paths
        Tables with one row per example and one column per candidate, or evaluation logs and
        their folders; - is standard input.
    method
        Choose it before looking. All are proved, except calibrated and bootstrap, which serves
        any metric, and scores with no known range.
    compare
        Also show what every method gives.
    tried
        How many candidates were tried in all, if the table holds only some.
    require
        Exit with status 3 unless the true score is certified to be this good.
    baseline
        Also bound every other candidate's gain over this one: a name, or the path of an input.
    require_gain
        Exit with status 3 unless every gain is certified to be at least this. Can be negative.
        For two runs, the compare command is sharper.
    ranks
        Also bound every candidate's true rank, for all at once.
    cost
        What each score cost: a column of a long table or of each file, or a log's metric. It
        needs --afford and --largest.
    afford
        Pick the best candidate whose true mean cost is certified to be at most this. Exit with
        status 3 if there is none.
    gap
        The difference to plan for when several could be best. By default, 2% of the range,
        or less if the table can already detect that.
    """
    output.check(paths)
    return output.deliver(rd.select(paths, **keywords(select, locals())))
