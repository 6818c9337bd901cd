"""Scores as they were paid for: one cell an evaluation, with gaps kept and groups not averaged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, quote
from rademacher.core.scores import Scores
from rademacher.io.logs.candidates import aliases_of
from rademacher.io.logs.search import Logs, find_logs
from rademacher.io.logs.subsets import meeting, with_own_names, without
from rademacher.io.logs.to_scores import side_by_side
from rademacher.io.read import distinct_paths, names_files, open_source, refuse_log_options
from rademacher.tables.arrays import with_arrays
from rademacher.tables.batch import check_size
from rademacher.tables.column import Column, encode
from rademacher.tables.layouts import Layout
from rademacher.tables.measures import asked_measure
from rademacher.tables.options import ReadOptions
from rademacher.tables.parts.base import Source
from rademacher.tables.parts.cluster import is_dask, open_dask
from rademacher.tables.parts.scores import StreamedScores
from rademacher.tables.plan import ReadPlan
from rademacher.tables.score_rows import ScoreTable
from rademacher.tables.to_scores import joined_scores, score_tables


@dataclass(frozen=True, eq=False)
class Cells:
    """`values` is n by K, with NaN for a gap. `scores` is the same input as `select` reads it."""

    scores: Scores | StreamedScores
    source: str
    values: FloatArray
    groups: list[str]
    """Each row's group. A row is its own group if none was asked for."""
    ids: list[str] | None
    """None unless each row has an id of its own, which is no mere row number."""


def logs_in(data: Any, reading: ReadOptions) -> Logs | None:
    """Return the evaluation logs that data names, if it names any."""
    return find_logs(distinct_paths(data)) if names_files(data, reading) else None


def read_cells(data: Any, reading: ReadOptions) -> Cells:
    """Return the cells of a table, wide or long, or of several joined by id."""
    if names_files(data, reading):
        sources = list(map(open_source, distinct_paths(data)))
    elif is_dask(data):
        sources = [open_dask(data)]
    else:
        table, reading = with_arrays(data, reading)
        sources = [Source.of(table)]
    refuse_log_options(reading)
    plans = [ReadPlan.settle(source, reading) for source in sources]
    inputs = score_tables(plans, Layout.of(reading), asked_measure(reading))
    scores = joined_scores(inputs)
    assert isinstance(scores, Scores | StreamedScores)
    source = " and ".join(each.name for each in sources)

    files = list(map(_listed, inputs))
    examples = pl.concat(rows.select("row", "id", "group") for rows, _ in files)
    examples = examples.unique("row", keep="first", maintain_order=True)
    check_size(source, len(examples), len(scores.names))
    values = np.hstack([_pivoted(rows, own, examples["row"]) for rows, own in files])
    are_named = examples["id"].is_unique().all() and all(
        each.roles.key and (reading.id is not None or not each.roles.counts_rows) for each in inputs
    )
    if reading.missing is None and np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0].tolist()
        raise InputError(
            f"In {source}, {quote(scores.names[column])} has fewer rows than another candidate for "
            f"{quote(examples['id'][row])}, and a race gives each candidate the same rows. Make "
            "them equal, or set missing to 'drop' to leave out the extra rows."
        )
    ids = examples["id"].to_list() if are_named else None
    return Cells(scores, source, values, examples["group"].to_list(), ids)


def _listed(table: ScoreTable) -> tuple[pl.DataFrame, FloatArray]:
    """Return each line's labels, and its scores. An id's second line is another `row`."""
    parts = list(filter(None, table.rows.map(lambda part: part)))
    values = np.concatenate([part.values for part in parts], dtype=np.float64)

    def labels(role: str, default: pl.Series) -> pl.Series:
        pieces = [getattr(part, role) for part in parts]
        return default if pieces[0] is None else pl.concat(pieces)

    ids = labels("key", pl.int_range(len(values), eager=True).cast(pl.String))
    candidates = labels("candidate", pl.repeat("", len(values), eager=True))
    rows = pl.DataFrame({"id": ids, "group": labels("group", ids), "candidate": candidates})
    turn = pl.int_range(pl.len()).over("id", "candidate")
    return rows.with_columns(row=pl.format("{} {}", turn, "id")), values


def _pivoted(rows: pl.DataFrame, values: FloatArray, order: pl.Series) -> FloatArray:
    places = rows["row"].replace_strict(order, pl.int_range(len(order), eager=True)).to_numpy()
    codes, candidates = encode(rows["candidate"])
    matrix = np.full((len(order), len(candidates), values.shape[1]), np.nan)
    matrix[places, codes] = values
    return matrix.reshape(len(order), -1)


def grouped_logs(logs: Logs, reading: ReadOptions) -> tuple[Array, list[str]]:
    """Return the n by K scores of examples in logs, and each one's group."""
    candidates, _ = without(logs.runs, reading.exclude or ())
    if reading.where:
        conditions = with_own_names(reading.where, aliases_of(candidates, logs.runs))
        candidates, _ = meeting(candidates, conditions, logs.source)
    ungrouped = replace(reading, group=None)
    scores, fields = side_by_side(logs, candidates, ungrouped, by=reading.group or ())
    return scores.values, joint_groups(list(fields.values()))


def joint_groups(columns: Sequence[Column]) -> list[str]:
    """Return one label a row, which only rows that agree in all these columns share."""
    return list(map("\0".join, zip(*(column.text for column in columns), strict=True)))
