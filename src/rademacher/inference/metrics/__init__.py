"""What is bounded: one module for each kind of metric."""

from rademacher.core.errors import InputError
from rademacher.core.scores import Scores
from rademacher.inference.metrics.auc import Auc
from rademacher.inference.metrics.base import Metric
from rademacher.inference.metrics.bootstrap import Bootstrap
from rademacher.inference.metrics.confusion import ConfusionRatio
from rademacher.inference.metrics.judged import Judged
from rademacher.inference.metrics.mean import Mean
from rademacher.inference.metrics.ratio import Ratio
from rademacher.inference.metrics.stratified import Stratified
from rademacher.inference.metrics.unpaired import Unpaired

METRICS: tuple[type[Metric], ...] = (Mean, ConfusionRatio, Ratio, Stratified, Auc, Judged, Unpaired)
"""The proved metrics. The first that serves a measure bounds it."""


def metric_of(scores: Scores, *, seed: int, approximate: bool = False) -> Metric:
    """Return what bounds these scores' measure. Only some metrics draw from `seed`."""
    if approximate:
        return Bootstrap.of(scores, seed)
    for kind in METRICS:
        if kind.serves(scores.measure):
            return kind.of(scores, seed)
    name = "your own function" if scores.measure.function else scores.measure.metric
    raise InputError(
        f"No bound is proved for {name}. For an approximate one, ask for --method bootstrap "
        '(method="bootstrap").'
    )
