"""Columns with no role, within whose levels the scores are too alike to be independent."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.dependence import design_effect
from rademacher.core.errors import Question, quote
from rademacher.tables import repeats
from rademacher.tables.column import Coded
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import Answers
from rademacher.tables.row_values import ROUNDING
from rademacher.tables.spare import SPARE, is_sampled

_LEAST_EFFECT = 1.25
_CLUSTER_ALARM = 0.01
_MANY_LEVELS = 10
_STRONG_CORRELATION = 0.2
STRETCHES = 10


class Clustering(NamedTuple):
    """How alike the values are within a column's levels."""

    verdict: Literal["silent", "note", "refuse"]
    effect: float = 1.0
    chance: float = 1.0
    """Roughly the chance of so large a design effect, if the rows are independent."""


def clustering(values: FloatArray, codes: IntArray, within: IntArray | None = None) -> Clustering:
    """Judge a column's levels, by a heuristic: no rule can tell sampled levels from fixed ones.

    The design effect is about chi-squared over its degrees of freedom if rows are independent.
    Levels are taken for a sample if they are many, and either small or very alike within.
    With `within`, only rows that also share one of those codes are compared.
    """
    levels = np.count_nonzero(np.bincount(codes))
    if within is not None:
        _, codes = np.unique(within * (int(codes.max()) + 1) + codes, return_inverse=True)
    sizes, n = np.bincount(codes).astype(np.float64), len(values)
    typical = sizes @ sizes / n
    if levels <= 1 or typical == 1 or np.ptp(values) <= ROUNDING * np.abs(values).max():
        return Clustering("silent")
    effect, freedom = design_effect(values, codes), n / typical - 1
    chance = float(special.chdtrc(freedom, freedom * effect))
    if effect <= _LEAST_EFFECT or chance >= _CLUSTER_ALARM:
        return Clustering("silent", effect, chance)
    is_strong = (effect - 1) / (typical - 1) > _STRONG_CORRELATION
    is_sample = levels >= _MANY_LEVELS and (levels**2 > n or is_strong)
    return Clustering("refuse" if is_sample else "note", effect, chance)


def check_clusters(
    values: FloatArray,
    examples: Mapping[str, Coded],
    options: ReadOptions,
    source: str,
    answers_for: Callable[[str], Answers] | None = None,
    within: IntArray | None = None,
) -> tuple[str, ...]:
    """Refuse the spare column within whose levels the values are most alike, or return notes.

    `examples` has each row's labels by role. `answers_for` gives the ways to allow for a column.
    For votes, `within` has the model whose side each value takes.
    """
    found = {
        role: clustering(
            _without_trend(values, role.removeprefix(SPARE), labels), _levels(labels), within
        )
        for role, labels in examples.items()
        if role.startswith(SPARE)
    }
    notes = []
    for role in sorted(found, key=lambda role: -found[role].effect):
        name, (verdict, effect, _) = role.removeprefix(SPARE), found[role]
        if verdict == "silent":
            continue
        if within is not None and is_sampled(name):
            verdict = "refuse"  # A few questions can fill a table of votes, as each has many pairs.
        alike = (
            f"In {source}, rows that share a value of {quote(name)} score alike. If those values "
            f"are a sample of many more, as patients or passages are, the {len(values):,} rows are "
            f"worth about {max(round(len(values) / effect), 1):,} independent ones."
        )
        if verdict == "refuse" and not options.allow_repeats:
            answers = {} if answers_for is None else answers_for(name)
            way_out = "" if answers else " Then keep one random row for each value."
            raise Question(alike + way_out, answers | repeats.INSIST)
        notes.append(alike if verdict == "note" else f"{alike} {repeats.ALLOWED}")
    return tuple(notes)


def _levels(labels: Coded) -> IntArray:
    """Return each row's level. An empty cell relates a row to no other."""
    codes, levels = labels
    if (blank := levels.index_of("")) is None:
        return codes
    return np.where(codes == blank, len(levels) + np.arange(len(codes)), codes)


def _without_trend(values: FloatArray, name: str, labels: Coded) -> FloatArray:
    """Remove any smooth trend in a column of numbers, which may measure a length or an age.

    Numbers that are named as ids, or whose rows lie together, are labels and have no trend.
    """
    numbers = labels.levels.replace("", "0").cast(pl.Float64, strict=False)
    if is_sampled(name) or numbers.has_nulls() or (np.diff(labels.codes) >= 0).all():
        return values
    own = numbers.to_numpy()[labels.codes]
    shares = np.linspace(0, 1, STRETCHES + 1)
    # A rating has few values, and each is then a stretch of its own.
    cuts = numbers.to_numpy() if len(numbers) <= 2 * STRETCHES else np.quantile(own, shares)
    return centred(values, np.searchsorted(np.sort(cuts), own, side="right"))


def centred(values: FloatArray, codes: IntArray) -> FloatArray:
    """Subtract from each value the mean of its level."""
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return np.where(
        np.isclose(values, means[codes], rtol=ROUNDING, atol=0), 0.0, values - means[codes]
    )


def holds_whole(outer: IntArray, inner: IntArray) -> bool:
    """Whether the rows that share an inner level all share an outer one."""
    found = np.zeros(inner.max() + 1, outer.dtype)
    found[inner] = outer
    return bool((found[inner] == outer).all())
