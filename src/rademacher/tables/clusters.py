"""Spare columns, which have no role, and whether scores are too alike within their levels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.dependence import design_effect
from rademacher.core.errors import Question, quote
from rademacher.tables import identifiers, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Coded, Column
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import ALLOWED, INSIST, Answers
from rademacher.tables.table import Table

_LEAST_EFFECT = 1.25
_CLUSTER_ALARM = 0.01
MANY_LEVELS = 10
_STRONG_CORRELATION = 0.2
STRETCHES = 10
SPARE = "spare "
"""What the role of a spare column starts with. Its name follows."""

_MOST_COLUMNS = 12
_LONGEST_LABEL = 40
# With fewer repeats than this, the design effect is too small to matter.
_LEAST_REPEATS = 0.05
ROUNDING = 1e-9
"""Relative differences this small are rounding errors, which must not pass for clusters."""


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
    is_sample = levels >= MANY_LEVELS and (levels**2 > n or is_strong)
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
        # The contents cannot tell a few large clusters from fixed subjects, such as "language_id".
        # In votes, a few questions can fill a table, as each has many pairs.
        if words.names_a_sampled_thing(name) or (within is not None and is_sampled(name)):
            verdict = "refuse"
        alike = (
            f"In {source}, rows that share a value of {quote(name)} score alike. If those values "
            f"are a sample of many more, as patients or passages are, {len(values):,} rows are "
            f"worth about {max(round(len(values) / effect), 1):,} independent ones."
        )
        if verdict == "refuse" and not options.allow_repeats:
            answers = {} if answers_for is None else answers_for(name)
            way_out = "" if answers else " Then keep one random row for each value."
            raise Question(alike + way_out, answers | INSIST)
        notes.append(alike if verdict == "note" else f"{alike} {ALLOWED}")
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


def worth_reading(table: Table, names: Iterable[str], key: Sequence[str] = ()) -> list[str]:
    """Return those of the columns whose labels, in the first rows, recur between examples.

    Rows that share a `key` are one example, as in a long table.
    """
    if not (columns := list(filter(_holds_labels, map(table.head.column, names)))):
        return []
    head, firsts = table.head, np.arange(table.head.n)
    if key:
        firsts = identifiers.joint_labels(head, key).arg_unique().to_numpy()
    # Of the rows that share a label, the head may hold only this share.
    seen = head.n / table.most_rows if table.most_rows else 0.0
    found = []
    for column in columns:
        labels = column.text.gather(firsts)
        labels = labels.filter(labels != "")
        repeats = len(labels) - labels.n_unique()
        # Whole runs of the examples may follow each other, so that the head shows no repeat.
        is_unit = words.noun_of(column.name) in words.SAMPLED
        may_repeat_later = seen < 1 and (is_unit or identifiers.names_example_ids(column.name))
        if repeats > _LEAST_REPEATS * seen * len(firsts) or may_repeat_later:
            found.append(column.name)
    return sorted(found, key=lambda name: not is_sampled(name))[:_MOST_COLUMNS]


def is_sampled(name: str) -> bool:
    """Whether a column's name says that its values are a sample, and no fixed set of subjects."""
    return identifiers.names_an_id(name) or words.noun_of(name) in words.SAMPLED


def _holds_labels(column: Column) -> bool:
    """Whether a column is words or whole numbers, and is neither 0/1 scores nor an outcome."""
    if identifiers.is_saved_index(column) or words.noun_of(column.name) in words.OUTCOMES:
        return False
    if isinstance(column.values, pl.Series) and column.values.dtype.is_nested():
        return False
    if column.is_text or identifiers.holds_ids(column):
        return True
    numbers = column.finite_numbers()
    return bool(((numbers != 0) & (numbers != 1)).any() and not (numbers % 1).any())


def spare_labels(names: Sequence[str], batch: Batch) -> dict[str, Coded]:
    """Return the columns' labels by role. A long label, such as a passage, is kept as its hash."""
    labels = {}
    for name in names:
        codes, levels = batch.column(name).coded
        if (is_long := levels.str.len_bytes() > _LONGEST_LABEL).any():
            levels = ("#" + levels.hash().cast(pl.String)).zip_with(is_long, levels)
        labels[SPARE + name] = Coded(codes, levels)
    return labels
