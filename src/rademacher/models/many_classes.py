"""Metrics that read a score for every class: top-k accuracy, the Brier score and log loss.

Each is the mean of one value for each row, so the bounds on means serve it.
"""

import re
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError, quote
from rademacher.core.measure import METRICS
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Scores
from rademacher.models.fitted.answers import scores_of_all_classes
from rademacher.models.fitted.ask import Predictor
from rademacher.tables.measures import metric_name
from rademacher.tables.predictions import log_loss

OF_PROBABILITIES = ("brier", "log-loss")


def top_k(metric: object) -> int | None:
    """Return the k of a metric such as "top-5", or None for any other metric."""
    found = re.fullmatch(r"top[-_]?([1-9][0-9]*)", str(metric).strip().casefold())
    return int(found[1]) if found else None


def model_metric_name(metric: object) -> str:
    """Return the name of any metric of models, as results spell it."""
    k = top_k(metric)
    return f"top-{k}" if k else metric_name(metric)


def as_table_metric(metric: Any) -> Any:
    """Return the metric whose options and designs apply. Top-k accuracy takes accuracy's."""
    return "accuracy" if top_k(metric) else metric


def model_values(
    metric: str, predictor: Predictor, X: Any, truth: IntArray, classes: int
) -> FloatArray:
    """Run a model, and score each row. `truth` holds places among the model's classes."""
    k = top_k(metric)
    if k is not None and classes <= max(k, 2):
        raise InputError(
            f"{metric} needs more than {max(k, 2):,} classes, and {quote(predictor.name)} has "
            f"{classes:,}. Use the metric accuracy."
        )
    table = scores_of_all_classes(predictor, X, "ranks" if k else "probabilities", classes)
    own = table[np.arange(len(truth)), truth]
    if k is not None:
        # A class that ties with the true one counts as ahead of it.
        return ((table >= own[:, None]).sum(axis=1) <= k).astype(np.float64)
    return _losses(metric, own, (table**2).sum(axis=1))


def constant_values(metric: str, truth: IntArray) -> FloatArray:
    """Score the best constant: the k commonest classes, or the classes' shares as probabilities."""
    shares = np.bincount(truth) / len(truth)
    if (k := top_k(metric)) is not None:
        return np.isin(truth, np.argsort(-shares)[:k]).astype(np.float64)
    return _losses(metric, shares[truth], shares @ shares)


def _losses(metric: str, own: FloatArray, sum_of_squares: Array) -> FloatArray:
    """Return each row's loss, from the probability of its own class."""
    if metric == "log-loss":
        return log_loss(own)
    # Rounding in the probabilities can carry the score just outside its range.
    return np.clip(sum_of_squares - 2 * own + 1, 0.0, 2.0)


def as_scores(metric: str, values: dict[str, FloatArray]) -> Scores:
    """Return each model's values, with the metric's range, direction and name."""
    table, names = np.column_stack(list(values.values())), list(values)
    if top_k(metric):
        return Scores(table, names, metric=f"{metric} accuracy")
    bounds, words = UNBOUNDED, METRICS[metric].words
    if metric == "brier":
        bounds, words = (0.0, 2.0), f"{words} (0 to 2)"
    return Scores(table, names, bounds=bounds, better="lower", metric=words)
