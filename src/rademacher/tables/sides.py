"""Which candidates are the old run and the new, and tables narrowed to them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from rademacher.core.errors import InputError, Question, counted, listing, nearest, quote
from rademacher.tables import identifiers, words
from rademacher.tables.column import Column
from rademacher.tables.layouts import Layout
from rademacher.tables.parts.base import Source
from rademacher.tables.plan import ReadPlan
from rademacher.tables.score_rows import ScoreTable
from rademacher.tables.truth import has_column, id_of

SIDES = ("old", "new")


class Asked(NamedTuple):
    """What the caller gave as the old run's name and the new one's."""

    old: str | None = None
    new: str | None = None
    may_assume_order: bool = False
    """Whether the first of two may be taken as the old. A gate never may."""

    @classmethod
    def of(cls, old: object, new: object, *, may_assume_order: bool = False) -> "Asked":
        """Return the names as text."""
        return cls(
            None if old is None else str(old), None if new is None else str(new), may_assume_order
        )

    @property
    def names(self) -> tuple[str | None, str | None]:
        """The old run's name and the new one's."""
        return self.old, self.new


def choose_two(
    source: str, names: Sequence[str], asked: Asked, aliases: Mapping[str, str] | None = None
) -> tuple[str, str]:
    """Return the old candidate and the new. Of exactly two, one name implies the other."""
    old, new = (
        None if name is None else known_name(source, names, name, side, aliases)
        for name, side in zip(asked.names, SIDES, strict=True)
    )
    if len(names) < 2:
        raise InputError(only_one(source, names[0]))
    if old is not None and old == new:
        raise InputError(f"--old and --new are both {quote(old)}. Name two different candidates.")
    unsaid = [side for side, name in zip(SIDES, (old, new), strict=True) if name is None]
    if len(unsaid) == len(names) == 2 and (evident := words.evident_pair(names)):
        return evident
    rest = [name for name in names if name not in (old, new)]
    if unsaid and len(rest) > 1 and not (len(names) == 2 and asked.may_assume_order):
        ways = (dict(zip(unsaid, order, strict=False)) for order in (rest[:2], rest[1::-1]))
        raise Question(
            f"{several(source, names)} Which is the {' run, and which the '.join(unsaid)} run?",
            {f"{quote(way[unsaid[0]])} is the {unsaid[0]}": way for way in ways},
        )
    return rest[0] if old is None else old, rest[-1] if new is None else new


def known_name(
    source: str,
    names: Sequence[str],
    name: str,
    side: str,
    aliases: Mapping[str, str] | None = None,
) -> str:
    """Return the candidate of that name or alias, or the only one that differs just in case."""
    own = name if name in names else (aliases or {}).get(name, name)
    alike = [own] if own in names else [n for n in names if n.casefold() == own.casefold()]
    if len(alike) != 1:
        raise InputError(
            f"{source} has no candidate {quote(name)} for --{side}. The nearest names are "
            f"{nearest(name, names)}."
        )
    return alike[0]


def only_one(source: str, name: str) -> str:
    """Say that an input lacks a second run."""
    return (
        f"{source} has only the candidate {quote(name)}. Give two inputs, OLD and NEW, or one "
        "that holds both runs."
    )


def several(source: str, names: Sequence[str]) -> str:
    """List an input's candidates, in a sentence."""
    return f"{source} has {counted(len(names), 'candidate')}: {listing(list(map(quote, names)))}."


def candidates_in(table: ScoreTable, asked: Sequence[str | None]) -> list[str]:
    """Return a table's candidates, with any that was asked for though it holds no score."""
    roles = table.roles
    if roles.candidate is None:
        scoreless = {*roles.watched, *table.plan.empty_columns} if any(asked) else set()
        extra = scoreless.intersection(asked) - {*roles.scores, *table.layout.exclude}
        return [*roles.scores, *sorted(extra)]
    names: dict[str, None] = {}
    for part in table.columns([]):
        identifiers.require_labels(column := part.column(roles.candidate), "candidate")
        names |= dict.fromkeys(column.coded.levels)
    if not names:
        raise InputError(f"Every candidate in {table.plan.source.name} is excluded. Keep the runs.")
    return list(names)


def narrowed(table: ScoreTable, names: Sequence[str], kept: Sequence[str]) -> ScoreTable:
    """Keep some of a table's candidates, so that the others' cells are never read."""
    roles, layout = table.roles, table.layout
    if roles.candidate is not None:
        others = tuple(name for name in names if name not in kept)
        return replace(table, layout=replace(layout, exclude=layout.exclude + others))
    companions = {
        role: own if len(own) == 1 else tuple(own[roles.scores.index(name)] for name in kept)
        for role, own in roles.companions.items()
    }
    narrow = replace(roles, scores=tuple(kept), companions=companions, watched=())
    return replace(table, roles=narrow)


def with_shared_columns(old: ReadPlan, new: ReadPlan, layout: Layout) -> list[ReadPlan]:
    """Copy the truth, strata, groups and denominators, by id, to a table that lacks them."""
    shared = list(filter(None, [layout.label, layout.strata, layout.per, *layout.related]))
    plans = []
    for plan, lender in (old, new), (new, old):
        lacking = [n for n in shared if has_column(lender.head, n) and not has_column(plan.head, n)]
        plans.append(_borrowing(plan, lender, lacking, layout) if lacking else plan)
    return plans


def _borrowing(plan: ReadPlan, lender: ReadPlan, names: Sequence[str], layout: Layout) -> ReadPlan:
    lender_id = id_of(lender.head, layout)
    lent, table = lender.load([lender_id, *names]), plan.load(plan.head.names)
    known = lent.column(lender_id).text
    own = table.column(lender_id if has_column(table, lender_id) else id_of(plan.head, layout))
    firsts = known.arg_unique()
    places = known.replace_strict(known[firsts], firsts)
    for column in map(lent.column, names):
        if (differs := column.text != column.text[places]).any():
            raise column.error(
                int(differs.arg_true()[0]),
                f"an earlier row of this id differs. Add the column to {table.source} too.",
            )
    rows = own.text.replace_strict(known[firsts], firsts, default=None, return_dtype=pl.Int64)
    notes = table.notes
    if absent := rows.null_count():
        row = int(rows.is_null().arg_true()[0])
        problem = f"{lent.source} has no {quote(names[0])} for {counted(absent, 'row')}"
        if layout.missing != "drop" or absent == table.n:
            drop = ", or set missing to 'drop'" * (absent < table.n)
            raise own.error(
                row, f"{problem}, such as {quote(own.label(row))}. Add them there{drop}."
            )
        notes += (f"{problem} of {table.source}, which are left out.",)
        table = table.take(np.flatnonzero(rows.is_not_null().to_numpy()))
    matched = lent.take(rows.drop_nulls().to_numpy())
    added: list[Column] = list(map(matched.column, dict.fromkeys(names)))
    table = replace(table, columns=[*table.columns, *added], notes=notes)
    # Each cell keeps the notation of its own file.
    notations = {c.name: c.notation for c in table.columns if c.notation is not None}
    return ReadPlan(Source.of(table), table.first(plan.head.n), plan.conditions, notations, notes)
