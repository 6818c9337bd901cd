"""`rademacher compare`."""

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
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA, CompareMethod, Scope
from rademacher.tables.options import FAILURE_OPTIONS, METRIC_OPTIONS


@reads((*METRIC_OPTIONS, *FAILURE_OPTIONS))
def compare(
    paths: Annotated[list[Path], INPUT],
    /,
    *,
    margin: float | str | None = None,
    checks: Path | None = None,
    old: str | None = None,
    new: str | None = None,
    by: tuple[str, ...] | None = None,
    overall: bool = False,
    wins: bool = False,
    relative: bool = False,
    quantile: float | None = None,
    column: str | None = None,
    unpaired: bool = False,
    scope: Scope = "population",
    method: CompareMethod = "exact",
    allow_inconclusive: bool = False,
    delta: Delta = DEFAULT_DELTA,
    seed: Seed = None,
    scheduler: Scheduler = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Say whether a new run is worse than an old one: PASS (0), REGRESSION (3) or INCONCLUSIVE (4).

    Parameters
    ----------
    paths
        OLD NEW: two tables, logs or folders of logs. Or one that holds both runs.
    margin
        How much worse the new run may be, such as 0.01 for one point. 0 asks whether it
        is better, which an equal model fails. With --quantile it may have a unit, as in 50ms.
    checks
        A TOML file of several gates, which get one verdict. The other options are their defaults.
    old
        The old run's name, in an input that holds both. Names such as main and pr need none.
    new
        The new run's name, likewise.
    by
        Also search this column's slices. One that is provably worse than the margin allows is a
        REGRESSION. Can be repeated.
    overall
        With --by: only list the slices, and leave the verdict to all the examples together.
    wins
        Gate on wins less losses, as a share of the examples. This needs no --bounds.
    relative
        The margin is a share of the old run's true mean: 0.1 or 10% lets a cost grow by a tenth.
    quantile
        Compare this quantile of two samples, such as 0.99. By default, lower is then better.
    column
        With --quantile: the column of values, such as latency.
    unpaired
        The runs scored different examples, as the arms of a live test do.
    scope
        benchmark: the claim is about these very examples, and more repeats narrow it.
    method
        bootstrap is approximate, and serves any metric.
    allow_inconclusive
        Exit with status 0 if the examples do not decide.
    """
    if len(paths) > 2:
        raise InputError(
            f"compare takes OLD and NEW, and {len(paths)} paths were given. Put each run's logs in "
            "one folder."
        )
    output.check([*paths, *filter(None, [checks])])
    return output.deliver(rd.compare(*paths, **keywords(compare, locals())))
