"""Metrics of weighted rows, written apart from the package's, for truths and for a peer.

Each takes a table, one candidate's column and a matrix of weights, and gives a value for each row
of the weights.
"""

import numpy as np

LOWER_IS_BETTER = "mae", "rmse", "log-loss", "per word"


def _ratio(above, below):
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)


def mean(table, values, weights):
    return weights @ values / weights.sum(axis=1)


def mean_of_subjects(table, values, weights):
    inside = table["subject"][:, None] == np.unique(table["subject"])
    return (weights @ (inside * values[:, None]) / (weights @ inside)).mean(axis=1)


def per_word(table, values, weights):
    return weights @ values / (weights @ table["words"])


def mae(table, said, weights):
    return mean(table, np.abs(said - table["y"]), weights)


def rmse(table, said, weights):
    return np.sqrt(mean(table, (said - table["y"]) ** 2, weights))


def log_loss(table, said, weights):
    return mean(table, -np.log(np.where(table["y"], said, 1 - said)), weights)


def mcc(table, said, weights):
    actual, predicted, both = (
        mean(table, v, weights) for v in (table["y"], said, table["y"] * said)
    )
    spread = np.sqrt(actual * (1 - actual) * predicted * (1 - predicted))
    return _ratio(both - actual * predicted, spread)


def macro_f1(table, said, weights):
    """Average over the classes that occur, as a label or as a prediction."""
    classes = np.union1d(table["y"], said)
    actual, predicted = (each[:, None] == classes for each in (table["y"], said))
    sizes = weights @ actual + weights @ predicted
    return _ratio(2 * weights @ (actual & predicted), sizes).sum(axis=1) / (sizes > 0).sum(axis=1)


def average_precision(table, said, weights):
    order = np.argsort(-said)
    last_of_ties = np.flatnonzero(np.diff(said[order], append=-np.inf))
    flagged, hits = (
        each[:, order].cumsum(axis=1)[:, last_of_ties] for each in (weights, weights * table["y"])
    )
    return _ratio((np.diff(hits, prepend=0) * _ratio(hits, flagged)).sum(axis=1), hits[:, -1])


STATISTICS = {
    "mean": mean,
    "mean of subjects": mean_of_subjects,
    "per word": per_word,
    "mae": mae,
    "rmse": rmse,
    "log-loss": log_loss,
    "mcc": mcc,
    "macro-f1": macro_f1,
    "average-precision": average_precision,
}
