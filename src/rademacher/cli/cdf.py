"""`rademacher cdf`."""

from pathlib import Path
from typing import Annotated, Any

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, Scheduler, reads
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA, BandMethod
from rademacher.tables.options import SAMPLE_OPTIONS


@reads(SAMPLE_OPTIONS)
def cdf(
    path: Annotated[Path, INPUT],
    /,
    *,
    column: str,
    quantile: tuple[float, ...] | None = None,
    by: str | None = None,
    method: BandMethod = "tails",
    require: float | str | None = None,
    allow_failures: bool = False,
    delta: Delta = DEFAULT_DELTA,
    scheduler: Scheduler = None,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Bound a column's quantiles, or its whole distribution.

    Parameters
    ----------
    path
        A table with one row per observation, or a folder of Parquet files.
    column
        The column of numbers.
    quantile
        A quantile to bound, such as 0.99. Can be repeated. With none, the whole CDF is bounded.
    by
        Give each value of this column its own result. All hold at once.
    method
        The kind of band. Choose it before looking.
    require
        Exit with status 3 unless every named quantile is certified to be at most this.
        Percentages and durations need a unit, as in 80% or 500ms.
    allow_failures
        Let --require pass though the table records many failed requests.
    """
    if require is not None and not quantile:
        raise InputError("--require needs a quantile to apply to, such as --quantile 0.99.")
    output.check([path])
    options.update(column=column, by=by, method=method, delta=delta, scheduler=scheduler)
    if quantile:
        options.update(require=require, allow_failures=allow_failures)
        return output.deliver(rd.quantiles(path, quantile, **options))
    return output.deliver(rd.cdf_band(path, **options))
