"""The values to describe, group by group, from arrays, a table or a table in parts."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, listing, quote
from rademacher.io.read import open_table
from rademacher.tables import identifiers, summaries
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column, earliest_fault
from rademacher.tables.failures import Failures, failures_in
from rademacher.tables.frames import as_column, common_index
from rademacher.tables.options import ReadOptions
from rademacher.tables.parts.base import Parts
from rademacher.tables.parts.cluster import is_dask, joining, open_dask
from rademacher.tables.parts.ranks import Groups, ranking
from rademacher.tables.parts.series import labelled
from rademacher.tables.plan import ReadPlan
from rademacher.tables.repeats import note_on_repeats
from rademacher.tables.units import Unit, measured, unit_of

MOST_GROUPS = 1000


@dataclass(frozen=True)
class Sample:
    """One group's values, known through their order statistics at any ranks from 1 to n."""

    group: str | None
    n: int
    at_ranks: Callable[[IntArray], FloatArray]


@dataclass(frozen=True)
class Samples:
    """The groups of one column's values, and what was seen in reading them."""

    column: str
    by: str | None
    unit: Unit | None
    groups: list[Sample]
    notes: tuple[str, ...] = ()
    failures: tuple[Failures, ...] = ()
    where: tuple[str, ...] = ()

    def note_on_case(self) -> tuple[str, ...]:
        """Point out groups whose labels differ only in case."""
        alike: dict[str, list[str]] = {}
        for sample in self.groups:
            alike.setdefault(str(sample.group).casefold(), []).append(quote(sample.group))
        split = [" and ".join(labels) for labels in alike.values() if len(labels) > 1]
        note = f"Labels that differ only in case are separate groups: {listing(split or [''])}."
        return (f"{note} To join them, write them alike.",) if split else ()


@contextmanager
def samples_of(
    x: object, column: str | None, by: object, reading: ReadOptions, scheduler: str | None
) -> Iterator[Samples]:
    """Provide the samples. Any cluster is joined until the block ends."""
    with joining(scheduler):
        if column is not None:
            read = _of_table(open_table(x, reading), str(column), None if by is None else str(by))
            yield replace(read, where=reading.where or ())
            return
        if isinstance(x, str | os.PathLike):
            raise InputError("Name the table's column of numbers with column.")
        checks.unused("without column, which names a column of a table", **reading.given())
        if is_dask(x):
            parts = labelled(open_dask(x).parts(), open_dask(by).parts() if is_dask(by) else by)
            labels = None if by is None else "by"
            unit = next(iter(parts.then(lambda part: [unit_of(part.column("x"))])), [None])[0]
            yield Samples("x", labels, unit, _ranked(parts, "x", labels, unit))
            return
        values, groups = as_column(x, "x"), None if by is None else as_column(by, "by")
        if groups is not None and len(groups) != len(values):
            raise InputError(f"by has {len(groups):,} labels for {len(values):,} values.")
        common_index({"x": x, "by": by})
        unit, labels = unit_of(values), None if groups is None else groups.name
        yield Samples(values.name, labels, unit, _held(values, groups, unit))


def _of_table(plan: ReadPlan, column: str, by: str | None) -> Samples:
    column, by = plan.head.column(column).name, by and plan.head.column(by).name
    names = [column, *filter(None, [by])]
    summaries.refuse_summary_row(plan, [column])
    unit = unit_of(plan.head.column(column))
    if plan.source.is_large:
        samples = _ranked(plan.parts(names), column, by, unit)
    else:
        table = plan.load(names)
        samples = _held(table.column(column), table.column(by) if by else None, unit)
    notes = plan.notes + note_on_repeats(plan, column, names[1:])
    return Samples(column, by, unit, samples, notes, tuple(failures_in(plan, names)))


def _groups(values: Column, by: Column | None, unit: Unit | None) -> Groups:
    if by is None:
        return {None: np.sort(measured(values, unit))}
    reads = partial(measured, values, unit), partial(identifiers.complete_labels, by, "group")
    numbers, (codes, names) = earliest_fault(reads)
    if len(names) > MOST_GROUPS:
        raise InputError(f"There are too many groups: the limit is {MOST_GROUPS:,}.")
    pieces = np.split(numbers[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(names, map(np.sort, pieces), strict=True))


def _held(values: Column, by: Column | None, unit: Unit | None) -> list[Sample]:
    return [
        Sample(name, len(ordered), partial(_at_ranks, ordered))
        for name, ordered in _groups(values, by, unit).items()
    ]


def _at_ranks(ordered: FloatArray, ranks: IntArray) -> FloatArray:
    return ordered[ranks - 1]


def _ranked(parts: Parts[Batch], column: str, by: str | None, unit: Unit | None) -> list[Sample]:
    groups = parts.then(
        lambda part: _groups(part.column(column), part.column(by) if by else None, unit)
    )
    return [
        Sample(name, each.n, each.at_ranks) for name, each in ranking(groups, MOST_GROUPS).items()
    ]
