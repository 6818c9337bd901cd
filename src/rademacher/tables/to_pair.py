"""An old run and a new one, in one table or in two."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rademacher.core.errors import InputError, Question, quote
from rademacher.core.scores import Scores
from rademacher.tables.attributes import attribute
from rademacher.tables.column import Column
from rademacher.tables.layouts import PairLayout
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import ReadOptions
from rademacher.tables.parts.base import Source
from rademacher.tables.plan import ReadPlan
from rademacher.tables.score_rows import ScoreTable
from rademacher.tables.sides import (
    SIDES,
    Asked,
    candidates_in,
    choose_two,
    known_name,
    narrowed,
    only_one,
    several,
    with_shared_columns,
)
from rademacher.tables.to_scores import joined_scores, score_tables
from rademacher.tables.truth import has_column
from rademacher.tables.words import evident_pair


class Paired(NamedTuple):
    """Scores, the names of the old run and the new, and the columns to slice by."""

    scores: Scores
    names: tuple[str, str]
    by: dict[str, Column]


def pair_in_table(source: Source, reading: ReadOptions, asked: Asked, by: Sequence[str]) -> Paired:
    """Return two candidates of one table, wide or long."""
    (table,) = _settled([source], reading, by)
    names = candidates_in(table, asked.names)
    if len(names) == 1 and (lost := [n for n in table.roles.notes if n.startswith("Left out")]):
        raise InputError(" ".join([only_one(source.name, names[0]), *lost]))
    two = choose_two(source.name, names, asked)
    return _read([narrowed(table, names, two)], two, by)


def pair_of_tables(
    sources: Sequence[Source],
    labels: tuple[str, str] | None,
    reading: ReadOptions,
    asked: Asked,
    by: Sequence[str],
    *,
    rows_agree: bool = False,
) -> Paired:
    """Return one candidate of each table, joined by id. `labels` are their paths' names.

    `rows_agree` says that row numbers are known to name the same examples in both.
    """
    inputs, chosen, had_choice = [], [], False
    for k, table in enumerate(_settled(sources, reading, by)):
        names = candidates_in(table, [asked.names[k]])
        chosen.append(_choose_one(table, names, asked.names[k], SIDES[k], labels and labels[k]))
        had_choice |= len(names) > 1
        table = narrowed(table, names, chosen[-1:])
        if rows_agree or reading.id is not None:
            table = replace(table, roles=replace(table.roles, counts_rows=False))
        _require_ids(table)
        inputs.append(table)
    if reading.candidate is None:
        _require_one_column(sources, chosen, asked)
    if chosen[0] != chosen[1] and (labels is None or had_choice):
        labels = chosen[0], chosen[1]
    two = labels or SIDES
    return _read([replace(t, name=name) for t, name in zip(inputs, two, strict=True)], two, by)


def _settled(
    sources: Sequence[Source], reading: ReadOptions, by: Sequence[str]
) -> list[ScoreTable]:
    asked, layout = asked_measure(reading), PairLayout.of(reading)
    plans = [ReadPlan.settle(source, reading) for source in sources]
    for name in by:
        if not any(has_column(plan.head, name) for plan in plans):
            plans[0].head.column(name)  # Raises, with the nearest names.
    if len(plans) == 2:
        plans = with_shared_columns(plans[0], plans[1], layout)
    if layout.score is None:
        named = [layout.id, *layout.related, *layout.companions.values(), *layout.exclude]
        taken = {name.casefold() for name in named if name is not None}
        spare = {name.casefold() for name in by} - taken
        columns = {name for plan in plans for name in plan.head.names if name.casefold() in spare}
        layout = replace(layout, exclude=(*layout.exclude, *sorted(columns)))
    return score_tables(plans, layout, asked)


def _choose_one(
    table: ScoreTable, names: Sequence[str], name: str | None, side: str, label: str | None
) -> str:
    source = table.plan.source.name
    if len(names) == 1 and name in (None, label):
        return names[0]
    if name is None:
        both = ", or name the column of both with --score" * (table.roles.candidate is None)
        raise InputError(
            f"{several(source, names)} Say which is the {side} run with --{side}{both}."
        )
    return known_name(source, names, name, side)


def _require_one_column(sources: Sequence[Source], chosen: Sequence[str], asked: Asked) -> None:
    """Refuse columns of different names, unless the user named both or they say old and new."""
    old, new = chosen
    is_named = [str(name).casefold() for name in asked.names] == [old.casefold(), new.casefold()]
    if old.casefold() != new.casefold() and not is_named and evident_pair(chosen) != (old, new):
        raise Question(
            f"The scores of {sources[0].name} are in {quote(old)}, and those of {sources[1].name} "
            f"in {quote(new)}. Is that one quantity? If a run failed, and so has no scores in the "
            "other's column, run it again.",
            {"It is one quantity": {"old": old, "new": new}},
        )


def _require_ids(table: ScoreTable) -> None:
    roles = table.roles
    if not roles.key or roles.counts_rows:
        trust = f" If its row numbers are ids, add --id '{roles.key[0]}'." if roles.key else ""
        raise InputError(
            f"{table.plan.source.name} has no id column, and row numbers cannot show that both "
            "runs list the same examples in the same order. Name the column of ids with --id, or "
            "add one. If the rows do match, put the two columns of scores side by side in one "
            f"table, and give only that.{trust}"
        )


def _read(inputs: Sequence[ScoreTable], names: tuple[str, str], by: Sequence[str]) -> Paired:
    scores = joined_scores(inputs)
    return Paired(scores, names, {name: attribute(inputs, scores, name) for name in by})
