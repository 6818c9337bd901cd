"""True labels and predictions as the values that a metric takes, one batch at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import quote
from rademacher.core.measure import Measure
from rademacher.core.options import UNBOUNDED
from rademacher.tables.classes import UNKNOWN, classes_named
from rademacher.tables.column import Column, earliest_fault

# As scikit-learn clips them, so that a confident mistake has a finite log loss.
_LEAST_PROBABILITY = np.finfo(np.float64).eps


def read_predictions(
    measure: Measure, label: Column, predictions: Sequence[Column]
) -> tuple[FloatArray, list[FloatArray]]:
    """Return the label companion, and each candidate's values with NaN for gaps."""
    classes = classes_named(measure.classes)
    if measure.holds in ("correctness", "classes"):
        truth, predicted = classes.codes(label), [classes.codes(each) for each in predictions]
    else:
        read = partial(classes.codes, label) if measure.classes else label.complete_numbers
        reads = [partial(_numbers, measure, each) for each in predictions]
        truth, *predicted = earliest_fault([read, *reads])
    positive = None if measure.positive is None else measure.classes.index(measure.positive)
    if positive is not None:
        truth = (truth == positive).astype(np.float64)
    return truth, [_row_scores(measure, each, truth, positive) for each in predicted]


def _row_scores(
    measure: Measure, predicted: FloatArray, truth: FloatArray, positive: int | None
) -> FloatArray:
    """Return each row's correctness or loss (for rmse, squared), or else the prediction itself."""
    if measure.holds == "correctness":
        said = predicted if positive is None else predicted == positive
        return np.where(np.isnan(predicted), np.nan, (said == truth) & (predicted != UNKNOWN))
    if measure.holds != "losses":
        return predicted
    if measure.metric == "log-loss":
        return log_loss(np.where(truth == 1, predicted, 1 - predicted))
    errors = np.abs(predicted - truth)
    return errors if measure.metric == "mae" else errors**2


def log_loss(chances: FloatArray) -> FloatArray:
    """Return each row's log loss, from the probability that was given to its true class."""
    return -np.log(chances.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


def _numbers(measure: Measure, column: Column) -> FloatArray:
    are_probabilities = measure.metric in ("brier", "log-loss")
    # Squared errors must stay within the range that stands for no range.
    low, high = (0, 1) if are_probabilities else np.multiply(UNBOUNDED, 1e-51)
    problem = (
        f"is {'no probability' if are_probabilities else 'too large'}. The metric {measure.metric} "
        f"takes numbers from {low:g} to {high:g}. Exclude the column if it is not a candidate."
    )
    return column.numbers_within((low, high), lambda cell: f"{quote(cell)} {problem}")
