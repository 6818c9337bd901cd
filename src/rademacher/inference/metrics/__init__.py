"""What is bounded: one module for each kind of metric, imported only when it is used."""

import pkgutil
from typing import Any

from rademacher.core.errors import InputError
from rademacher.core.flags import option
from rademacher.core.measure import Measure, spec_of
from rademacher.core.scores import Scores
from rademacher.inference.metrics.base import Metric


def class_named(name: str) -> Any:
    """Import a class of this package, given as "module:Class"."""
    return pkgutil.resolve_name(f"{__name__}.{name}")


def proved_class(measure: Measure) -> type[Metric] | None:
    """Return the class that proves bounds for a metric under its design, if there is one."""
    name = spec_of(measure.metric).proved
    if measure.has_only_accuracies:
        name = "unpaired:Unpaired"
    elif measure.is_row_average and measure.cluster is not None:
        name = "ratio:Ratio"
    elif measure.is_row_average and measure.strata is not None:
        name = "stratified:Stratified"
    elif measure.is_row_average and measure.proxy is not None:
        name = "judged:Judged"
    return None if name is None else class_named(name)


def metric_of(scores: Scores, *, seed: int, approximate: bool = False) -> Metric:
    """Return what bounds these scores' measure. Only some metrics draw from `seed`."""
    kind = class_named("bootstrap:Bootstrap") if approximate else proved_class(scores.measure)
    if kind is None:
        name = "your own function" if scores.measure.function else scores.measure.metric
        raise InputError(
            f"No bound is proved for {name}. For an approximate one, ask for "
            f"{option('method', 'bootstrap')}."
        )
    return kind.of(scores, seed)
