"""`rademacher model`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, Seed, keywords, reads
from rademacher.core.errors import Question
from rademacher.core.options import DEFAULT_DELTA, Bounds, Data, ModelLoss, ModelMethod
from rademacher.tables.options import EXAMPLE_OPTIONS


@reads(
    (*EXAMPLE_OPTIONS, "positive", "strata", "weights", "cluster", "largest"),
    metric="In place of --loss: accuracy, or on a hold-out balanced-accuracy, precision, recall, "
    "specificity, f1, f2, f0.5, auc, brier or top-5 (any k); with --method bootstrap also "
    "average-precision, macro-f1, mcc, log-loss, mae or rmse.",
    strata="In a hold-out, the column of fixed subjects, to average over.",
    largest="The most rows that a cluster could have.",
)
def model(
    model_file: Path,
    path: Annotated[Path, INPUT],
    /,
    *,
    target: str,
    data: Data | None = None,
    method: Literal[ModelMethod, "bootstrap"] = "auto",
    loss: ModelLoss | None = None,
    bounds: Bounds | None = None,
    threshold: float | None = None,
    exclude: tuple[str, ...] | None = None,
    group: str | None = None,
    unlabelled: Path | None = None,
    tried: int = 1,
    input_norm: float | None = None,
    seed: Seed = None,
    require: float | None = None,
    delta: Delta = DEFAULT_DELTA,
    output: Output = DEFAULT_OUTPUT,
    **options: Any,
) -> int:
    """Bound the true risk of a fitted model, or a metric such as F1.

    Parameters
    ----------
    model_file
        The whole pipeline, saved with skops.
    path
        A table of raw rows.
    target
        The column to predict.
    data
        Required: training if the model was fitted on these rows, or holdout if it has never seen
        them. split and cross-validation are Python only.
    method
        For training rows: one route, or auto for all that apply. For a hold-out, bootstrap is
        approximate, and serves any metric.
    loss
        By default, zero-one for a classifier and squared for a regressor.
    bounds
        LOW HIGH: the range of the target, or of the scores. Predictions are clipped to it.
    threshold
        For a model that predicts a probability or a score: the value above which it means class
        1. Choose it without these rows.
    exclude
        A column that is not a feature. Can be repeated.
    group
        In a hold-out, a column whose equal values mark related rows. Each group counts once.
    unlabelled
        A table of fresh rows, with no labels needed, for the twin route.
    tried
        How many configurations, listed beforehand, this one was picked from.
    input_norm
        For a network: the largest l2 norm that any input could have.
    require
        Exit with status 3 unless the true risk is certified to be at most this, or the metric
        to be at least this good.
    """
    if data is None:
        raise Question(
            "Has the model seen these rows? The wrong guess would give a false certificate.",
            {
                "It has never seen them": {"data": "holdout"},
                "It was fitted on them": {"data": "training"},
            },
        )
    output.check([model_file, path, *filter(None, [unlabelled])])
    return output.deliver(rd.certify_model(model_file, path, **keywords(model, locals())))
