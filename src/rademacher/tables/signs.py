"""Signs in a table's first rows that some column is no candidate. They need no list of names."""

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from rademacher.core.arrays import BoolArray, FloatArray
from rademacher.tables import words
from rademacher.tables.classes import Classes
from rademacher.tables.column import Column
from rademacher.tables.summaries import rounding_of

FEWEST_ROWS = 30
"""In fewer rows, a sign could be chance."""
MOST_CLASSES = 20
# Wider tables are leaderboards, on which these searches would only cost time.
_MOST_PAIRED, _MOST_COMPARED = 12, 40


def is_binary(column: Column) -> bool:
    """Whether a column holds numbers, and all are 0 or 1."""
    return bool(len(values := column.finite_numbers()) and np.isin(values, (0, 1)).all())


def has_fractions(column: Column) -> bool:
    """Whether some number is not whole."""
    return bool((column.finite_numbers() % 1).any())


def unlike_the_rest(scores: Sequence[Column]) -> list[Column]:
    """Return the columns of another kind or size than the rest. A constant one fits any kind."""
    varied = {c: v for c in scores if len(v := c.finite_numbers()) >= FEWEST_ROWS and np.ptp(v)}
    # Wins, ties and losses are of a kind with 0 and 1.
    varied = {c: v for c, v in varied.items() if is_binary(c) or not np.isin(v, (0, 0.5, 1)).all()}
    not_binary = {column: np.mean((v != 0) & (v != 1)) for column, v in varied.items()}
    not_whole = {column: np.mean(v != np.rint(v)) for column, v in varied.items()}
    # In a tie, 0 and 1 are the likelier scores, and larger whole numbers the likelier counts.
    for shares, is_odd in (not_binary, operator.lt), (not_whole, operator.le):
        inside = [column for column, share in shares.items() if share == 0]
        if inside and max(shares.values()) >= 0.25:
            outside = [column for column in varied if column not in inside]
            return inside if is_odd(len(inside), len(outside)) else outside
    sizes = {c: np.abs(v) for c in scores if len(v := c.finite_numbers()) and np.ptp(v)}
    smallest = min((each.max() for each in sizes.values()), default=0)
    return [column for column, each in sizes.items() if each.min() > 100 * smallest]


def odd_constants(scores: Sequence[Column]) -> list[Column]:
    """Return the constants beside columns of 0 and 1 that are written as none of those are."""
    constants = [column for column in scores if len(column.coded.levels) == 1]
    others = [column for column in scores if column not in constants] if constants else []
    if not others or len(others[0]) < FEWEST_ROWS or not all(map(is_binary, others)):
        return []
    # With every 1 as a 0, "1.0" and "0.0" are alike, and "1" is not.
    styles = {level.replace("1", "0") for column in others for level in column.coded.levels}
    return [
        c for c in constants if c.coded.levels[0].replace("1", "0") not in styles and not c.is_empty
    ]


def summaries_among(scores: Sequence[Column]) -> list[Column]:
    """Return the columns that are the mean or the sum of all the others, where those differ."""
    if len(scores) < 3 or len(scores[0]) < FEWEST_ROWS:
        return []
    values = np.column_stack([column.readable_numbers() for column in scores])
    values = values[(np.abs(values) < 1e150).all(axis=1)]
    if not np.ptp(values, axis=1).any():
        return []
    others, count = values.sum(axis=1, keepdims=True) - values, len(scores) - 1
    errors = np.minimum(
        np.abs(values - others / count).max(axis=0), np.abs(values - others).max(axis=0)
    )
    is_near = (errors <= min(rounding_of(values), 0.005) * 2) & (np.ptp(values, axis=0) > 0)
    # Where the others are all but equal, each is the mean of the rest.
    return [scores[k] for k in np.flatnonzero(is_near).tolist()] if is_near.sum() == 1 else []


def could_sum_up(column: Column, scores: Sequence[Column]) -> bool:
    """Whether a column always lies among the others' values, or always above them, and varies."""
    others = np.column_stack([each.readable_numbers() for each in scores if each is not column])
    own, most = column.readable_numbers(), np.fmax.reduce(others, axis=1)
    slack = rounding_of(column.finite_numbers()) if has_fractions(column) else 0
    is_low, is_high = own < np.fmin.reduce(others, axis=1) - slack, own > most + slack
    is_among, is_above = not (is_low | is_high).any(), not (own < most - slack).any()
    return len(column.coded.levels) > 1 and (is_among or is_above)


def _agreement(pairs: Iterable[tuple[Column, Column]], scores: Sequence[Column]) -> list[Column]:
    """Return a pair, and a column that is 1 just where they are equal, in each of their classes."""
    marks = list(filter(is_binary, scores))
    if not marks or len(scores[0]) < FEWEST_ROWS:
        return []
    for one, other in pairs:
        is_equal = (one.text == other.text).to_numpy()
        if one.is_numeric and other.is_numeric:
            is_equal = one.numbers() == other.numbers()
        if np.bincount(2 * is_equal + (one.coded.codes == 0), minlength=4).min() < 2:
            continue
        for mark in marks:
            if mark not in (one, other) and np.array_equal(mark.readable_numbers(), is_equal):
                return [one, other, mark]
    return []


def agreement_among(scores: Sequence[Column]) -> list[Column]:
    """Return two columns, and a third that says whether they are equal."""
    return _agreement(combinations(scores, 2), scores) if len(scores) <= _MOST_PAIRED else []


def correctness_among(truth: Column, scores: Sequence[Column]) -> list[Column]:
    """Return a prediction and its correctness. With two classes, either could be either."""
    if len(scores) > _MOST_COMPARED:
        return []
    found = _agreement(((truth, column) for column in scores), scores)
    return list(filter(is_binary, found[1:]))


def foretells(column: Column, truth: Column) -> bool:
    """Whether numbers track a label of two classes, as predictions do and correctness does not."""
    values = column.readable_numbers()
    values, codes = values[np.isfinite(values)], truth.coded.codes[np.isfinite(values)]
    if len(truth.coded.levels) > 2 or len(values) < FEWEST_ROWS:
        return False
    return bool(np.ptp(values) and np.ptp(codes) and abs(np.corrcoef(codes, values)[0, 1]) > 0.6)


def spelled_alike(truth: Column, columns: Sequence[Column]) -> list[Column]:
    """Return the columns that often equal the truth, letter for letter."""
    return [c for c in columns if c is not truth and (c.text == truth.text).sum() > len(c) / 4]


def share_of_labels(column: Column, truth: Column) -> float:
    """Return the share of a column's cells that hold one of the truth's classes."""
    if is_binary(column) and is_binary(truth):
        return 1.0
    codes = Classes.of(truth.coded.levels).codes(column)
    return float(np.mean(codes[~np.isnan(codes)] >= 0)) if not np.isnan(codes).all() else 1.0


def is_respelled(column: Column, truth: Column) -> bool:
    """Whether text could be predictions in other words, as POS is for positive."""
    (codes, levels), (classes, names) = column.coded, truth.coded
    if not column.is_text or len(levels) > 2 * len(names) or len(names) > MOST_CLASSES:
        return False
    if words.is_named(f"{words.PREDICTION}|{words.KNOWN_MODEL}", column.name):
        return True
    counts = np.zeros((len(levels), len(names)))
    np.add.at(counts, (codes, classes), 1)
    with_it, without = counts.max(axis=1).sum(), counts.sum(axis=0).max()
    is_other = words.is_named(f"{words.REMARK}|{words.TASK}|split|date", column.name)
    cuts_errors = len(column) - with_it < 0.75 * (len(column) - without)
    return bool(cuts_errors and len(levels) < len(column) and not is_other)


def ranks_backwards(values: FloatArray, is_positive: BoolArray) -> bool:
    """Whether the AUC is below one half by more than five of its standard errors under chance."""
    is_positive = is_positive[np.isfinite(values)]
    ranks = pl.Series(values[np.isfinite(values)]).rank().to_numpy()
    n, positives = len(ranks), int(is_positive.sum())
    if not 0 < positives < n:
        return False
    auc = (ranks[is_positive].mean() - (positives + 1) / 2) / (n - positives)
    return bool(auc < 0.5 - 5 * math.sqrt((n + 1) / (12 * positives * (n - positives))))
