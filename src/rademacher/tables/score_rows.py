"""One part of a table as checked scores. Every input, of any size, goes through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, counted, listing, outside_range, quote
from rademacher.core.measure import Measure, Role
from rademacher.core.options import UNBOUNDED, Bounds
from rademacher.tables import identifiers, summaries
from rademacher.tables.batch import Batch
from rademacher.tables.classes import classes_named
from rademacher.tables.column import Column, earliest_fault
from rademacher.tables.features import complete_numbers
from rademacher.tables.layouts import GAP_ADVICE, Layout
from rademacher.tables.parts.base import Parts
from rademacher.tables.plan import ReadPlan
from rademacher.tables.predictions import read_predictions
from rademacher.tables.roles import Roles


class ScoreRows(NamedTuple):
    """Scores with NaN for gaps, beside each row's labels. Whole numbers keep their small type."""

    values: Array
    key: pl.Series | None
    group: pl.Series | None
    candidate: pl.Series | None
    companions: dict[Role, Array]


class GapError(InputError):
    """A gap where none is allowed. `ScoreTable.gap_error` then counts them all."""


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One input, and what its columns mean."""

    plan: ReadPlan
    roles: Roles
    layout: Layout
    measure: Measure
    name: str | None = None
    """What to call its only candidate in a join."""

    @property
    def tables(self) -> Parts[Batch]:
        """The columns that have a role."""
        return self.columns(self.roles.columns)

    def columns(self, names: Iterable[str]) -> Parts[Batch]:
        """Return some columns, less the rows of excluded candidates."""
        parts = self.plan.parts([*names, *filter(None, [self.roles.candidate])])
        if self.roles.candidate is None or not self.layout.exclude:
            return parts
        return parts.then(partial(_without, self.roles.candidate, self.layout.exclude))

    @property
    def rows(self) -> Parts[ScoreRows]:
        """The scores of each part."""
        return self.tables.then(partial(_read, self.roles, self.layout.bounds, self.measure))

    def gap_error(self) -> InputError:
        """Name the first gap, and count them all."""
        first, counts = "", np.zeros(len(self.roles.scores), dtype=np.int64)
        for table in self.tables:
            gaps = np.isnan(_read(self.roles, self.layout.bounds, self.measure, table).values)
            if gaps.any() and not first:
                row, column = np.argwhere(gaps)[0]
                first = table.place(int(row), self.roles.complete[column])
            counts += gaps.sum(axis=0)
        pairs = zip(self.roles.complete, counts.tolist(), strict=True)
        where = listing([f"{count:,} in {quote(name)}" for name, count in pairs if count])
        return InputError(
            f"{first}: the score is missing (empty or NaN). In all, "
            f"{counted(int(counts.sum()), 'empty cell')}: {where}. {GAP_ADVICE} Rows that are "
            "not examples can be left out with where."
        )


def _without(candidate: str, excluded: tuple[str, ...], table: Batch) -> Batch | None:
    kept = np.flatnonzero(~table.column(candidate).text.is_in(excluded).to_numpy())
    return table.take(kept) if len(kept) else None


def _read(roles: Roles, bounds: Bounds, measure: Measure, table: Batch) -> ScoreRows:
    labels = dict.fromkeys(roles.group, "group") | dict.fromkeys(roles.key, "id")
    labels |= {} if roles.candidate is None else {roles.candidate: "candidate"}
    checks = [partial(_check_labels, table.column(name), role) for name, role in labels.items()]
    checks += [partial(_check_text, table.column(name)) for name in roles.watched]
    *_, (values, companions) = earliest_fault(
        [*checks, partial(_values, roles, bounds, measure, table)]
    )
    key, group, candidate = (
        identifiers.joint_labels(table, names) if names else None
        for names in (roles.key, roles.group, list(filter(None, [roles.candidate])))
    )
    return ScoreRows(np.asarray(values).T, key, group, candidate, companions)


def _values(
    roles: Roles, bounds: Bounds, measure: Measure, table: Batch
) -> tuple[Sequence[Array] | Array, dict[Role, Array]]:
    """Return each candidate's values, and their companions."""
    named = {role: list(map(table.column, names)) for role, names in roles.companions.items()}
    scores = list(map(table.column, roles.scores))
    if not named and (block := _plain_block(scores, bounds)) is not None:
        return block, {}
    companions: dict[Role, Sequence[Array]] = {}
    if "stratum" in named:
        companions["stratum"] = [classes_named(measure.stratum_names).codes(*named["stratum"])]
    if "label" in named:
        truth, values = read_predictions(measure, named["label"][0], scores)
        companions["label"] = [truth]
        if measure.cluster is not None and not measure.is_row_average:
            companions["true_positive"] = [truth * each for each in values]
    else:
        advice = _range_advice(measure)
        reads = [partial(in_range, c, bounds, advice) for c in [*scores, *named.get("judge", ())]]
        reads += [partial(_denominators, c, measure.largest) for c in named.get("per", ())]
        found = earliest_fault(reads)
        values, rest = found[: len(scores)], found[len(scores) :]
        if "judge" in named:
            values, companions["human"] = rest, values
        elif rest:
            companions["per"] = rest
    return values, {role: np.array(own, dtype=np.float64).T for role, own in companions.items()}


def _plain_block(columns: Sequence[Column], bounds: Bounds) -> Array | None:
    """Return the columns as rows, in one copy, if every cell is a plain number in the range."""
    pieces = []
    for column in columns:
        if (own := column.plain_pieces()) is None:
            return None
        pieces.append(own)
    kinds = {own[0].dtype if own[0].dtype.kind != "f" else np.dtype(float) for own in pieces}
    block = np.empty((len(columns), len(columns[0])), np.result_type(*kinds))
    for row, own in zip(block, pieces, strict=True):
        np.concatenate(own, out=row)
    # Extremes carry any NaN or infinity.
    least, most = float(block.min()), float(block.max())
    is_inside = bounds[0] <= least and most <= bounds[1] and np.isfinite([least, most]).all()
    return block if is_inside else None


def _range_advice(measure: Measure) -> str:
    if measure.per is not None:
        return f" The range is of one row's score, before it is divided by {quote(measure.per)}."
    if measure.is_plain_mean:
        return " With no known range, select --method bootstrap gives an approximate answer."
    return ""


def _denominators(column: Column, largest: Any) -> Array:
    def check_range() -> None:
        values = column.readable_numbers()
        if (outside := (values < 0) | (values > largest)).any():
            row = int(outside.argmax())
            raise column.error(
                row,
                f"{column.label(row)} is outside the declared range, 0 to {largest:g}. Set "
                "--largest to the most that any example could have.",
            )

    return earliest_fault([partial(complete_numbers, column), check_range])[0]


def in_range(column: Column, bounds: Bounds, advice: str = "") -> Array:
    """Return a column's scores, refusing the first cell that is no number in the range."""
    low, high = bounds
    whole = column.whole_numbers()
    if whole is not None and low <= int(whole.min()) and int(whole.max()) <= high:
        return whole
    if column.has_percent and high >= 100 and bounds != UNBOUNDED:
        raise column.error(
            int(column.text.str.ends_with("%").arg_true()[0]),
            f"the column has percent signs, so 50% is read as 0.5, but bounds go up to {high:g}. "
            "Give bounds as fractions, such as 0 and 1.",
        )

    def check_range() -> None:
        values = column.readable_numbers()
        if (outside := ((values < low) | (values > high)) & np.isfinite(values)).any():
            row = int(outside.argmax())
            problem = outside_range(column.label(row), bounds)
            raise column.error(
                row, f"{problem}, or exclude the column if it is not a candidate.{advice}"
            )

    return earliest_fault([column.numbers, check_range])[0]


def _check_labels(column: Column, role: str) -> None:
    summary = [] if role == "group" else [partial(summaries.refuse_summary_ids, column)]
    earliest_fault([partial(identifiers.require_labels, column, role), *summary])


def _check_text(column: Column) -> None:
    if (is_number := np.isfinite(column.readable_numbers())).any():
        raise column.error(
            int(is_number.argmax()),
            "this is a score, but the column starts with text, such as an error. Empty the cells "
            "that hold no score, or exclude the column if it is not a candidate.",
        )
