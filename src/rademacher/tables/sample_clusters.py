"""The check for clusters in a column of latencies: runs put end to end, and sessions or users.

Other spare columns, such as a request's path or size, describe a request and relate it to no other.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rademacher.core.errors import quote
from rademacher.tables.batch import Batch, stacked
from rademacher.tables.clusters import check_clusters
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import Answers
from rademacher.tables.samples import Sample, group_rows
from rademacher.tables.spare import is_sampled, spare_labels, worth_reading
from rademacher.tables.table import Table
from rademacher.tables.units import measured

_MOST_ROWS = 2**20


def check_samples(
    table: Table,
    column: str,
    by: str | None,
    samples: Sequence[Sample],
    options: ReadOptions,
    *,
    can_split: bool = False,
) -> tuple[str, ...]:
    """Refuse values that are alike within a spare column's levels, or return notes.

    `table` has just the rows that gave `samples`. `can_split` says whether `by` can be offered.
    """
    # Values that already count as fewer have paid for their clusters.
    own = {each.label: each for each in samples if each.pooled_by or not each.order.is_dependent()}
    pooled = [each.pooled_by for each in own.values() if each.pooled_by]
    units = [name for name in table.head.names if is_sampled(name) and name not in (column, by)]
    if not own or not (spare := list(dict.fromkeys([*pooled, *worth_reading(table, units)]))):
        return ()
    step = sum(each.n for each in own.values()) // _MOST_ROWS + 1
    table = table if by is None else table.keeping(by, map(str, own))
    names = [column, *filter(None, [by]), *spare]
    rows = stacked(list(table.map(partial(_every, step), names)), table.name)
    values = np.array(measured(rows.column(column), samples[0].unit))
    for members in group_rows(rows, by).values():  # Groups may differ, and that is no cluster.
        values[members] = (values[members] - values[members].mean()) / (values[members].std() or 1)

    def answers_for(name: str) -> Answers:
        return (
            {f"Bound each {quote(name)} alone": {"by": name}}
            if can_split and name in pooled
            else {}
        )

    return check_clusters(values, spare_labels(spare, rows), options, table.name, answers_for)


def _every(step: int, batch: Batch) -> Batch:
    return batch.take(np.arange(0, batch.n, step))
