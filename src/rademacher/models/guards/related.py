"""Rows that an id, an index or a spare column shows to be related.

This gives a model's rows to the checks that every table of scores gets.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import Question
from rademacher.core.flags import option
from rademacher.core.scores import Scores
from rademacher.models.fitted.rows import Streamed, fingerprints, id_names, level_codes
from rademacher.tables import independence, repeats
from rademacher.tables.batch import UNNAMED_INDEX, Batch
from rademacher.tables.clusters import SPARE, is_sampled, spare_labels, worth_reading
from rademacher.tables.column import Coded, Column, Origin
from rademacher.tables.frames import as_column, index_columns
from rademacher.tables.options import ReadOptions
from rademacher.tables.table import Table

_CONTENTS = "(features)"


@dataclass(frozen=True, eq=False)
class Beside:
    """A table with a row for each of a model's rows. Only its `spare` columns have no role."""

    table: Table
    spare: Sequence[str]
    features: Sequence[str] = ()
    """Features that are named as ids, whose values a fit could memorise."""

    @classmethod
    def frame(cls, X: Any, spare: Mapping[str, Any] | None = None) -> "Beside | None":
        """Return a frame's index and its features that are named as ids, with other columns."""
        origin, spare = Origin("the data frame"), spare or {}
        frame = X.ids if isinstance(X, Streamed) else X
        named = id_names(frame)
        values = {name: frame[name] for name in named if named.count(name) == 1} | dict(spare)
        # A column of vectors or records, as Polars may hold, labels nothing.
        values = {name: own for name, own in values.items() if np.asarray(own).ndim == 1}
        index = index_columns(frame.index if hasattr(frame, "iloc") else None, origin, set(values))
        if not (index or values) or not len(X):
            return None
        columns = [replace(as_column(own, name), origin=origin) for name, own in values.items()]
        if index and not frame.index.is_unique:
            # The contents tell copies from different frames that were put end to end.
            columns.append(Column(_CONTENTS, level_codes(fingerprints(X)), origin))
        levels = tuple(level.name for level in index)
        table = Table.of(Batch(origin, [*index, *columns], index=levels))
        unused = [*levels, *(name for name in values if name in spare)]
        return cls(table, unused, [name for name in values if name not in spare])


@dataclass(frozen=True, eq=False)
class Relations:
    """The labels by which rows may be related, and the notes on ids that were allowed to repeat.

    `can_name` says whether the call could take a column's name as its group, cluster or strata.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    can_name: bool = False
    source: str = ""
    labels: Mapping[str, Coded] = field(default_factory=dict)
    units: Mapping[str, Coded] = field(default_factory=dict)
    """The labels that may be of sampled units, such as patients, and no property of the target."""
    strata: Mapping[str, Coded] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    rows: IntArray | None = None
    """The rows that are scored, if not all are."""

    def check_scores(self, scores: Scores) -> tuple[str, ...]:
        """Refuse a spare column within whose levels the scores are alike."""
        return self._check(scores, self.source, self.labels)

    def check_targets(self, targets: Array) -> tuple[str, ...]:
        """Refuse units whose rows have like targets. A fit that memorises them hides its losses."""
        if not self.units:
            return ()
        ranks = level_codes(targets)
        scores = Scores(ranks[:, None] / max(ranks.max(), 1), ["target"])
        notes = self._check(scores, f"the targets of {self.source}", self.units)
        return notes if self.options.allow_repeats else ()

    def _check(self, scores: Scores, source: str, labels: Mapping[str, Coded]) -> tuple[str, ...]:
        if not labels:
            return ()
        rows = slice(None) if self.rows is None else self.rows
        every = {**labels, **self.strata}
        examples = {role: Coded(own.codes[rows], own.levels) for role, own in every.items()}
        try:
            return independence.check_scores(scores, self.options, source, examples, has_ids=True)
        except Question as asked:
            answers = {} if self.can_name else repeats.INSIST
            for meaning, way in asked.answers.items() if self.can_name else ():
                if "cluster" in way:  # The largest may not be among the rows that were checked.
                    name = str(way["cluster"])
                    answers |= _as_one(self.options, name, labels[SPARE + name])
                else:
                    answers[meaning] = way
            raise Question(asked.question, answers) from None


def find_relations(
    beside: Beside | None,
    design: Mapping[str, Any],
    options: ReadOptions,
    *,
    can_name: bool = False,
) -> Relations:
    """Refuse repeated ids, and read the spare columns. A declared group or cluster settles both."""
    has_units = "group" in design or "cluster" in design
    if beside is None or (options.id is None and has_units):
        return Relations()
    table = beside.table
    free = [*beside.spare, *(name for name in beside.features if name.casefold() == "id")]
    used = [name for name in table.head.names if name not in free or name == options.strata]
    repeat = repeats.find_repeat(table, id=options.id, used=used)
    if repeat is not None and repeat.column in options.related:
        repeat = None
    answers: repeats.Answers = {}
    if can_name and repeat is not None and repeat.column != UNNAMED_INDEX:
        ids = table.load([repeat.column]).column(repeat.column).coded
        answers = _as_one(options, repeat.column, ids)
    advice = (
        f"Keep one row for each id, or give related rows one value of {option('group')}, which "
        "needs all the rows at once, not in batches, and is not for training rows. If the rows are "
        f"a table with another column of ids, name that with {option('id')}."
    )
    notes = repeats.refuse_or_note(
        repeat, allowed=options.allow_repeats, answers=answers, advice=advice
    )
    if has_units:
        return Relations(notes=notes)
    taken = {options.id, options.strata, repeat and repeat.column}
    names = worth_reading(table, [n for n in (*beside.spare, *beside.features) if n not in taken])
    if not names:
        return Relations(notes=notes)
    batch = table.load(names)
    strata = {"stratum": as_column(design["strata"], "strata").coded} if "strata" in design else {}
    return Relations(
        options,
        can_name,
        table.name,
        spare_labels([name for name in names if name in beside.spare], batch),
        spare_labels([name for name in names if _may_be_units(batch.column(name))], batch),
        {role: own for role, own in strata.items() if len(own.codes) == batch.n},
        notes,
    )


def _as_one(options: ReadOptions, name: str, labels: Coded) -> repeats.Answers:
    return repeats.as_one(options, name, int(np.bincount(labels.codes).max()))


def _may_be_units(column: Column) -> bool:
    """A column that was left out because it gives the target away is numbers, or a few words."""
    has_small_levels = len(column.coded.levels) ** 2 > len(column)
    return is_sampled(column.name) or (column.is_text and has_small_levels)
