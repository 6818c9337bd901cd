"""Scores, and what each one cost: two tables of the same examples and candidates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, Question, counted, listing, quote
from rademacher.core.flags import as_given, option
from rademacher.core.measure import Measure
from rademacher.core.options import UNBOUNDED
from rademacher.core.scores import Scores
from rademacher.io.logs.search import Logs
from rademacher.io.open import Opened, open_input
from rademacher.io.scores import cells_in, read_scores
from rademacher.io.trials import with_tried_options
from rademacher.tables.arrange import Arranged, arrange
from rademacher.tables.declarations import Demands
from rademacher.tables.finish import finish
from rademacher.tables.options import ReadOptions

# The range is checked afterwards, as a cost outside it has another way out than a score.
_AS_COSTS = ReadOptions(better="lower", bounds=UNBOUNDED, rows="examples", allow_repeats=True)
_AVERAGING = ("id", "group", "strata", "weights", "missing", "allow_repeats")


class Costed(NamedTuple):
    """Scores, and costs with the same rows and columns."""

    scores: Scores
    costs: Scores


def read_costed(
    data: Any, cost: Any, largest: float, options: ReadOptions, demands: Demands
) -> Costed:
    """Read scores and their costs. `cost` names a column or a log's metric, or is a table.

    The scores alone decide which rows are kept. A missing cost is refused, or else is `largest`.
    """
    if isinstance(cost, str) and isinstance(data, Scores):
        raise InputError("Scores have no column of costs. Give cost as a table of its own.")
    if isinstance(cost, Real):
        raise InputError("cost takes a column's name or a table. Give a budget as afford=.")
    if not isinstance(cost, str):
        cost = _table_of_costs(cost, options)
    if isinstance(data, Scores):
        scores = read_scores(data, options, is_gate=demands.is_gate)
        return Costed(scores, _beside_scores(scores, cost, largest))
    opened, options = open_input(data, options)
    read = partial(_costed_in, opened, cost, largest, demands)
    return with_tried_options(read, opened, options)


def _costed_in(
    opened: Opened, cost: str | Arranged, largest: float, demands: Demands, options: ReadOptions
) -> Costed:
    _refuse_designs(options, count=options.count)
    cells = cells_in(opened, demands, options)
    scores = finish(cells).scores
    if isinstance(cost, str):
        is_log = isinstance(opened, Logs)
        cost = _metric(opened, cost, cells, options) if is_log else _column(cost, cells)
    values = _matched(cost, cells.names, _ids(cells), len(cells.arrays["scores"]), largest)
    if cells.tries is not None:
        values = np.where(np.asarray(cells.tries), values, 0.0)
    is_dropped = np.isnan(np.asarray(cells.arrays["scores"])) & (cells.options.missing == "drop")
    is_gap = np.isnan(values) & ~is_dropped.any(axis=1, keepdims=True)
    if is_gap.any() and cells.options.missing in (None, "refuse"):
        answers = {f"Count each as the largest, {largest:g}": {"missing": "worst"}}
        raise Question(_gap_problem(is_gap, cells.names, _ids(cells)), answers)
    # With the scores' gaps and no others, the costs lose the same rows and are averaged alike.
    values = np.where(is_dropped, np.nan, np.nan_to_num(values, nan=largest))
    averaging = {name: getattr(cells.options, name) for name in _AVERAGING}
    priced = replace(
        cells,
        arrays={"scores": values},
        measure=_mean_like(cells.measure),
        options=ReadOptions(better="lower", bounds=(0, largest), **averaging),
    )
    notes = [] if cells.tries is None else ["An example's cost is that of one try, on average."]
    if isinstance(opened, Logs):
        notes += dict.fromkeys(note for run in opened.runs for note in run.usage_notes)
    costs = finish(priced).scores
    return Costed(scores, replace(costs, filled=int(is_gap.sum()), notes=tuple(notes), borrow=True))


def _beside_scores(scores: Scores, cost: Arranged, largest: float) -> Scores:
    """Return the costs of scores that are already arranged."""
    measure = scores.measure
    _refuse_designs(measure, count=measure.has_only_accuracies or None)
    values = _matched(cost, scores.names, scores.ids, scores.n, largest)
    if (is_gap := np.isnan(values)).any():
        raise InputError(f"{_gap_problem(is_gap, scores.names, scores.ids)} Fill them in.")
    return Scores(
        values,
        scores.names,
        bounds=(0, largest),
        better="lower",
        grouped_by=scores.grouped_by,
        measure=_mean_like(measure),
        companions={role: own for role, own in scores.companions.items() if role == "stratum"},
    )


def _refuse_designs(design: ReadOptions | Measure, count: object) -> None:
    reason = (
        f"with {as_given('cost')}, which needs each example's own score. For related rows, "
        f"use {option('group')}"
    )
    checks.unused(reason, cluster=design.cluster, per=design.per, proxy=design.proxy, count=count)


def _mean_like(like: Measure) -> Measure:
    """Return a plain mean that weighs any strata as the scores do."""
    return Measure(strata=like.strata, weights=like.weights, stratum_names=like.stratum_names)


def _table_of_costs(table: Any, options: ReadOptions) -> Arranged:
    if isinstance(table, Scores):
        ids = {} if table.ids is None else {"id": table.ids}
        table = ids | dict(zip(table.names, np.asarray(table.values).T, strict=True))
    opened, own = open_input(table, replace(_AS_COSTS, decimal=options.decimal))
    if isinstance(options.id, str) and isinstance(opened, list) and opened[0].has(options.id):
        own = replace(own, id=options.id)
    return cells_in(opened, Demands(), own)


def _column(name: str, cells: Arranged) -> Arranged:
    """Arrange another column of the tables in place of their scores."""
    tables = []
    for each in cells.inputs:
        if len(each.roles.scores) > 1:
            raise InputError(
                f"{each.table.name} has several columns of scores, so one column cannot hold their "
                f"costs. Name one with {option('score')}, and in a long table the candidates with "
                f"{option('candidate')}. In Python, cost can also be a table with a column for "
                "each."
            )
        if (own := each.table.head.column(name).name) in each.roles.columns:
            raise InputError(
                f"Column {quote(own)} has another role. Give {as_given('cost')} one of its own."
            )
        roles = replace(each.roles, scores=(own,), companions={}, spare=())
        tables.append(replace(each, roles=roles))
    return replace(arrange(tables, _AS_COSTS, Measure()), names=cells.names)


def _metric(logs: Opened, name: str, cells: Arranged, options: ReadOptions) -> Arranged:
    """Arrange another metric of the logs, on the tasks that have scores."""
    where = (*(options.where or ()), *(f"task!={t}" for t in cells.provenance.unscored_tasks))
    kept = replace(_AS_COSTS, where=where, exclude=options.exclude, filter=options.filter)
    return cells_in(logs, Demands(), replace(kept, metric=name, missing="drop"))


def _ids(cells: Arranged) -> pl.Series | None:
    ids = cells.examples.get("id")
    return None if ids is None else ids.labels()


def _matched(
    cost: Arranged, names: Sequence[str], ids: pl.Series | None, n: int, largest: float
) -> FloatArray:
    """Return the costs in the order of the scores' names and ids, with NaN where there is none."""
    if absent := [quote(name) for name in names if name not in cost.names]:
        raise InputError(
            f"There are no costs for {listing(absent)}, only for "
            f"{listing(list(map(quote, cost.names)))}. Give each candidate's costs under its name."
        )
    rows, columns = _rows_of(_ids(cost), ids, cost, n), list(map(cost.names.index, names))
    values = np.asarray(cost.arrays["scores"], dtype=np.float64)
    if cost.tries is not None:
        values = np.where(np.asarray(cost.tries), values, np.nan)
    values = np.where(rows[:, None] < 0, np.nan, values[np.ix_(rows, columns)])
    for row, column in np.argwhere((values < 0) | (values > largest))[:1]:
        raise InputError(
            f"{cost.place(int(rows[row]), columns[column])}: the cost {values[row, column]:.12g} "
            f"is outside the declared range, 0 to {largest:.12g}. No cost can be negative, and "
            f"{option('largest')} must be the most that any example could cost."
        )
    return values


def _rows_of(own: pl.Series | None, wanted: pl.Series | None, cost: Arranged, n: int) -> Any:
    """Return the row of the costs for each row of the scores, or -1. Repeats pair up in order."""
    if own is None and wanted is None and len(cost.arrays["scores"]) == n:
        return np.arange(n)
    if own is None or wanted is None:
        raise InputError(
            "The costs cannot be matched with the scores. Give both tables a column of ids, or "
            "give neither any and list the same examples in the same order."
        )
    repeat = pl.int_range(pl.len()).over("id")
    scored, priced = (
        pl.DataFrame({"id": each.cast(pl.String)}).with_columns(repeat=repeat)
        for each in (wanted, own)
    )
    spare = priced.join(scored, ["id", "repeat"], "anti").join(scored, "id", "semi")
    if len(spare):
        raise InputError(
            f"The id {quote(spare['id'][0])} has more rows of costs than of scores. Give one cost "
            "for each score."
        )
    found = scored.join(priced.with_row_index(), ["id", "repeat"], "left", maintain_order="left")
    return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def _gap_problem(is_gap: Any, names: Sequence[str], ids: pl.Series | None) -> str:
    row, column = np.argwhere(is_gap)[0].tolist()
    example = f"row {row}" if ids is None else f"the id {quote(ids[row])}"
    count = counted(int(is_gap.sum()), "missing cost")
    return f"{quote(names[column])} has no cost for {example} ({count} in all)."
