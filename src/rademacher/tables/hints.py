"""Notes on spare columns that show how the examples were drawn."""

from collections.abc import Sequence

import numpy as np

from rademacher.core.errors import quote
from rademacher.tables import identifiers
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.measures import metric_name, needs_of
from rademacher.tables.options import ReadOptions


def hints(
    head: Batch,
    key: Sequence[str],
    group: Sequence[str],
    spare: Sequence[Column],
    options: ReadOptions,
) -> tuple[str, ...]:
    """Point out labels that show strata or related examples, or that a group cuts across."""
    units = identifiers.joint_labels(head, group or key) if key else None
    first = np.arange(head.n) if units is None else units.arg_unique().to_numpy()
    found = []
    for column in filter(_holds_labels, spare):
        name, (codes, levels) = quote(column.name), column.coded
        is_task = identifiers.names_a_task(column.name)
        if units is not None and (units + "\0" + column.text).n_unique() > len(first):
            if group and is_task and options.cluster is None:
                found.append(
                    f"Some groups span several values of {name}. If each numbers its groups "
                    f"afresh, add --group {column.name}."
                )
        elif group or "" in levels:
            continue
        elif is_task and 1 < len(levels) <= len(first) / 2 and _takes_strata(options):
            found.append(
                f"If the values of {name} are fixed, as a benchmark's subjects are, --strata "
                f"{column.name} gives the macro average. If they are a sample, as patients are, "
                f"use --group {column.name}."
            )
        elif identifiers.repeats_evenly(codes[first]):
            found.append(
                f"Each value of {name} is shared by several examples. If those are related, as "
                f"questions on one passage are, {_for_related(name, options)}."
            )
    return tuple(found)


def _holds_labels(column: Column) -> bool:
    if identifiers.is_saved_index(column):
        return False
    if column.is_numeric:
        return identifiers.holds_ids(column)
    return column.is_typed_text or identifiers.names_an_id(column.name)


def _is_row_average(options: ReadOptions) -> bool:
    return options.label is None or metric_name(options.metric) in ("accuracy", "brier")


def _takes_strata(options: ReadOptions) -> bool:
    return _is_row_average(options) and not (options.strata or options.per or options.proxy)


def _for_related(name: str, options: ReadOptions) -> str:
    if _is_row_average(options) and options.proxy is None:
        return f"set group to {name} (--group) to count them once"
    if options.label is not None and needs_of(metric_name(options.metric)).holds == "correctness":
        return f"set cluster to {name} (--cluster), and declare --largest"
    return "keep one random row of each"
