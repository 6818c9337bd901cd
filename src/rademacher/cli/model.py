"""`rademacher model`."""

from pathlib import Path
from typing import Annotated

from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Delta, Output, Seed
from rademacher.core.options import DEFAULT_DELTA, Bounds, Data, ModelLoss, ModelMethod


def model(
    model_file: Path,
    path: Annotated[Path, INPUT],
    /,
    *,
    target: str,
    data: Data,
    method: ModelMethod = "auto",
    loss: ModelLoss | None = None,
    bounds: Bounds | None = None,
    exclude: tuple[str, ...] | None = None,
    unlabelled: Path | None = None,
    tried: int = 1,
    input_norm: float | None = None,
    seed: Seed = None,
    require: float | None = None,
    delta: Delta = DEFAULT_DELTA,
    output: Output = DEFAULT_OUTPUT,
) -> int:
    """Bound the true risk of a fitted model.

    Parameters
    ----------
    model_file
        The whole pipeline, saved with skops.
    path
        A table of raw rows.
    target
        The column to predict.
    data
        Whether the model was fitted on these rows, or has never seen them.
    method
        For training rows: one route, or auto for all that apply.
    loss
        By default, zero-one for a classifier and squared for a regressor.
    bounds
        LOW HIGH: the range of the target, or of the scores. Predictions are clipped to it.
    exclude
        A column that is not a feature. Can be repeated.
    unlabelled
        A table of fresh rows, with no labels needed, for the twin route.
    tried
        How many configurations, listed beforehand, this one was picked from.
    input_norm
        For a network: the largest l2 norm that any input could have.
    require
        Exit with status 3 unless the true risk is certified to be at most this.
    """
    from rademacher.io.examples import inputs_for, targets_for, unlabelled_for
    from rademacher.io.reading import read_table
    from rademacher.models.certifying import certify_model
    from rademacher.models.loading import load_model

    output.check([model_file, path, *filter(None, [unlabelled])])
    fitted, table = load_model(model_file), read_table(path)
    y = targets_for(fitted, table.column(target))
    left_out = (target, *(exclude or ()))
    X, notes = inputs_for(fitted, table, exclude=left_out)
    fresh = (
        None
        if unlabelled is None
        else unlabelled_for(fitted, read_table(unlabelled), table, left_out)
    )
    result = certify_model(
        fitted,
        X,
        y,
        data=data,
        method=method,
        loss=loss,
        bounds=bounds,
        tried=tried,
        unlabelled=fresh,
        rng=seed,
        input_norm=input_norm,
        require=require,
        delta=delta,
    )
    return output.deliver(result, notes=notes)
