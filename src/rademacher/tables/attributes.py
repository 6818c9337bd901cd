"""A column that describes the examples, with one cell for each row of their scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rademacher.core.errors import InputError, quote
from rademacher.core.scores import Scores
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch, stacked
from rademacher.tables.column import Column, Origin
from rademacher.tables.score_rows import ScoreTable
from rademacher.tables.truth import has_column


def attribute(inputs: Sequence[ScoreTable], scores: Scores, name: str) -> Column:
    """Return a column after gaps, joins and groups. Rows that became one must agree on it."""
    having = [each for each in inputs if has_column(each.plan.head, name)] or inputs
    if any(each.plan.head.column(name).name in each.roles.scores for each in having):
        raise InputError(f"{quote(name)} holds the scores. Give --by a column about the examples.")
    layout = inputs[0].layout
    if len(inputs) == 1 and layout.candidate is None and not layout.related:
        return _row_by_row(inputs[0], name, has_dropped=scores.dropped > 0)

    tables = [_loaded(each, name) for each in having]
    rows = pl.concat(map(_keyed, having, tables, [name] * len(tables))).with_row_index("at")
    source = " and ".join(table.source for table in tables)
    origin = Origin.stacked(source, [(table.origin, table.n) for table in tables])
    column = Column.stacked([table.column(name) for table in tables], origin)
    ids = pl.Series(scores.ids)
    # A run that crashed on an example may have left the cell empty.
    rows = rows.filter(pl.col("group").is_in(ids.implode())).filter(
        (pl.col("label") != "") | (pl.col("label") == "").all().over("id")
    )
    unit = "group" if layout.cluster is None else "cluster"
    if having[0].roles.key != having[0].roles.group:
        _refuse_differing(rows, column, "id", "id", "on which both runs agree")
    _refuse_differing(rows, column, "group", unit, f"that is constant within each {unit}")

    firsts = rows.unique("group", keep="first")
    places = ids.replace_strict(firsts["group"], firsts["at"], default=None)
    taken = places.fill_null(0).to_numpy().astype(np.int64)
    aligned = column.take(taken, origin.take(taken))
    if places.has_nulls():  # Examples that only the table without this column lists.
        return replace(
            aligned, values=aligned.text.clone().scatter(places.is_null().arg_true(), "")
        )
    return aligned


def _row_by_row(table: ScoreTable, name: str, *, has_dropped: bool) -> Column:
    loaded = table.plan.load([name])
    if has_dropped:
        gaps = np.concatenate([np.isnan(part.values).any(axis=1) for part in table.rows])
        loaded = loaded.take(np.flatnonzero(~gaps))
    return loaded.column(name)


def _loaded(table: ScoreTable, name: str) -> Batch:
    parts = table.columns([*table.roles.key, *table.roles.group, name])
    return stacked(list(parts), table.plan.source.name)


def _keyed(table: ScoreTable, loaded: Batch, name: str) -> pl.DataFrame:
    """Return each row's id and group, as a regrouping spells them, and its label."""
    roles = table.roles
    ids = identifiers.joint_labels(loaded, roles.key)
    rows = pl.DataFrame({"id": ids, "label": loaded.column(name).text})
    if table.layout.allow_repeats and roles.key != roles.group:
        candidate = pl.lit("") if roles.candidate is None else loaded.column(roles.candidate).text
        turn = pl.int_range(pl.len()).over("id", "candidate")
        id = pl.when(turn > 0).then(pl.format("{} #{}", "id", turn + 1)).otherwise("id")
        rows = rows.with_columns(candidate=candidate).select(id.alias("id"), "label")
    group = identifiers.joint_labels(loaded, roles.group) if roles.group else pl.col("id")
    return rows.with_columns(group=group)


def _refuse_differing(rows: pl.DataFrame, column: Column, key: str, unit: str, wanted: str) -> None:
    rows = rows.with_columns(first=pl.col("at").first().over(key))
    strays = rows.filter(pl.col("label") != pl.col("label").first().over(key))
    for at, first, own in strays.select("at", "first", key).head(1).rows():
        raise column.error(
            at,
            f"the {unit} {quote(own.replace(chr(0), '/'))} has {quote(column.label(at))} here, and "
            f"{quote(column.label(first))} at {column.origin.place(first)}. Give --by a column "
            f"{wanted}.",
        )
