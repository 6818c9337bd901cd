"""One column of values, such as latencies, as a sorted sample for each label of another column.

Each sample is also tested for dependence: in its order, and within sessions or runs.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from rademacher.core import matrix
from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.dependence import (
    FEWEST_EFFECTIVE,
    ORDER_ALARM,
    Order,
    log_evidence_within,
    order_of,
    thinned,
)
from rademacher.core.errors import InputError, Question, counted, listing, quote
from rademacher.tables import identifiers, words
from rademacher.tables.batch import Batch, stacked
from rademacher.tables.clusters import check_clusters, is_sampled, spare_labels, worth_reading
from rademacher.tables.column import earliest_fault
from rademacher.tables.failures import declaring
from rademacher.tables.options import ReadOptions
from rademacher.tables.repeats import Answers
from rademacher.tables.table import Table, changed
from rademacher.tables.units import Unit, measured, unit_of

MOST_GROUPS = 1000
_MOST_ROWS_TESTED = 2**20


@dataclass(frozen=True, eq=False)
class Sample:
    """One group's values, in increasing order. Requests that failed have none."""

    label: str | None
    values: FloatArray
    unit: Unit | None
    failed: int
    marked: Mapping[str, int]
    """How many rows each column of failures marks."""
    order: Order
    """What the values showed before they were sorted."""
    pooled_by: str | None = None
    """A column whose labels each fill one stretch of rows, none dependent on its own."""

    @property
    def n(self) -> int:
        """The number of rows, failed or not."""
        return len(self.values) + self.failed

    @property
    def cannot_tell(self) -> bool:
        """Whether the values depend on each other too much to bound anything."""
        return self.order.effective_n is not None and self.order.effective_n < FEWEST_EFFECTIVE

    @cached_property
    def as_independent(self) -> FloatArray:
        """The sorted values that a limit may take to be i.i.d.: fewer, if they are dependent."""
        if self.order.effective_n is None:
            return self.values
        return thinned(self.values, 0 if self.cannot_tell else self.order.effective_n)

    def quantile(self, q: float) -> float:
        """Return the least value with a share q at or below it. 0.07 * 100 must be 7."""
        return float(self.values[math.ceil(Fraction(repr(q)) * len(self.values)) - 1])

    def rows_worth(self, independent: int) -> int:
        """Return about how many rows like these are worth so many independent ones."""
        if self.order.effective_n is None:
            return independent
        return math.ceil(max(independent, FEWEST_EFFECTIVE) * 2 * self.order.effect)


def ask_if_negative(
    column: str, samples: Sequence[Sample], options: ReadOptions | None, known: int = 0
) -> None:
    """Refuse a gate on times below zero, beyond the `known` failures: -1 often stands for one.

    `options` is None for values that are in no table.
    """
    below = np.concatenate([each.values[: each.values.searchsorted(0.0)] for each in samples])
    is_timed = (samples[0].unit == "s" or words.is_time(column)) and not words.is_signed(column)
    if not is_timed or len(below) <= known:
        return
    found = f"{quote(column)} has {counted(len(below), 'negative value')}, which no time can be."
    if options is None:
        raise InputError(f"{found} If those requests failed, give them the time of the timeout.")
    if column.casefold() in map(str.casefold, options.not_failures or ()):
        return
    raise Question(
        f"{found} Did those requests fail? Failures can make a service look fast.",
        {
            "Those requests failed": declaring("failures", [column], options),
            "They are true values": declaring("not_failures", [column], options),
        },
    )


def notes_on_order(samples: Mapping[str, Sample]) -> list[str]:
    """Say what the order of some samples' rows showed. The keys name them in a sentence."""
    named = defaultdict(list)
    for name, sample in samples.items():
        named[_finding(sample)].append(name)
    return [f"The values of {listing(names)} {found}" for found, names in named.items() if found]


def _finding(sample: Sample) -> str | None:
    if sample.order.is_dependent():
        return (
            "depend on their neighbours, as under queueing, warm-up or drift, so they count as "
            "fewer and no limit is proved. A longer run narrows the limits. For proved ones, leave "
            "out the warm-up, and measure requests far enough apart not to affect each other."
        )
    if sample.pooled_by is not None:
        return (
            f"come in one stretch for each {quote(sample.pooled_by)}, and those differ. The limits "
            "are for this mix of them, and hold only if it was fixed beforehand."
        )
    if sample.order.is_suspect:
        return "may depend on their neighbours, which would make the limits too narrow."
    if sample.order.is_sorted:
        return "are sorted, so whether they depend on their neighbours cannot be checked."
    return None


class _Piece(NamedTuple):
    """One group's rows of one batch."""

    values: FloatArray
    failed: int
    marked: Counter[str]


def read_samples(
    table: Table,
    column: str,
    by: str | None = None,
    failing: Mapping[str, Sequence[str]] = {},
    *,
    allow_repeats: bool = False,
) -> list[Sample]:
    """Return each group's sample, in order of first appearance, and tested in its own order.

    `failing` has, for some columns, the labels that mark a row as a failed request.
    `allow_repeats` insists that runs which were put end to end are independent.
    """
    unit = unit_of(table.head.column(column))
    stored, end = matrix.zeros((table.row_limit,), np.float64), 0
    pieces: dict[str | None, list[_Piece]] = defaultdict(list)
    names = [column, *filter(None, [by]), *failing]
    for batch in table.map(partial(_pieces, column, by, failing, unit), names):
        for label, piece in batch.items():
            kept, end = stored[end : end + len(piece.values)], end + len(piece.values)
            if end > len(stored):
                raise changed(table.name)
            kept[:] = piece.values
            pieces[label].append(piece._replace(values=kept))
        matrix.release(stored)
        _check_groups(len(pieces))

    def in_order(label: str | None) -> FloatArray:
        return stored[:end] if len(pieces) == 1 else _together([p.values for p in pieces[label]])

    samples = {}
    for label, own in pieces.items():
        values = _ranked([piece.values for piece in own])
        marked = sum((piece.marked for piece in own), Counter[str]())
        failed, order = sum(piece.failed for piece in own), order_of(in_order(label), values)
        samples[label] = Sample(label, values, unit, failed, marked, order)
        matrix.release(values, stored)

    for spare in (name for name in table.head.names if name not in names):
        dependent = {label: s.order.n for label, s in samples.items() if s.order.is_dependent()}
        for label, sizes in _stretches(table, spare, by, failing, dependent).items():
            stretches = np.split(in_order(label), np.cumsum(sizes)[:-1])
            samples[label] = _pooled(samples[label], spare, stretches, allow_repeats)
    return list(samples.values())


def _pieces(
    column: str,
    by: str | None,
    failing: Mapping[str, Sequence[str]],
    unit: Unit | None,
    batch: Batch,
) -> dict[str | None, _Piece]:
    marks, is_failed = _failed_rows(batch, failing)

    def read_values() -> FloatArray:
        if not is_failed.any():
            return measured(batch.column(column), unit)
        values, rows = np.full(batch.n, np.nan), np.flatnonzero(~is_failed)
        if len(rows):
            values[rows] = measured(batch.take(rows).column(column), unit)
        return values

    values, members = earliest_fault([read_values, partial(group_rows, batch, by)])
    return {
        label: _Piece(
            values[rows][~is_failed[rows]],
            int(is_failed[rows].sum()),
            Counter({name: int(marked[rows].sum()) for name, marked in marks.items()}),
        )
        for label, rows in members.items()
    }


def _failed_rows(
    batch: Batch, failing: Mapping[str, Sequence[str]]
) -> tuple[dict[str, BoolArray], BoolArray]:
    """Mark the rows that failed by each column, and by any."""
    marks = {name: batch.column(name).text.is_in(own).to_numpy() for name, own in failing.items()}
    return marks, np.logical_or.reduce([np.zeros(batch.n, bool), *marks.values()])


def group_rows(batch: Batch, by: str | None) -> dict[str | None, slice | IntArray]:
    """Return each group's rows, in their order."""
    if by is None:
        return {None: slice(None)}
    codes, levels = identifiers.complete_labels(batch.column(by), "group")
    _check_groups(len(levels))
    runs = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(levels, runs, strict=True))


def _together(pieces: Sequence[FloatArray]) -> FloatArray:
    values, end = matrix.zeros((sum(map(len, pieces)),), np.float64), 0
    for piece in pieces:
        values[end : end + len(piece)], end = piece, end + len(piece)
        matrix.release(values, piece)
    return values


def _ranked(pieces: Sequence[FloatArray]) -> FloatArray:
    """Return a sorted copy of some values."""
    values = _together(pieces)
    values.sort()
    matrix.release(values)
    return values


def _stretches(
    table: Table,
    spare: str,
    by: str | None,
    failing: Mapping[str, Sequence[str]],
    sizes: Mapping[str | None, int],
) -> dict[str | None, list[int]]:
    """Return the lengths of the stretches, for groups in which each label of `spare` fills one.

    `sizes` has the groups to look at. A column with more labels than rows to a label is taken for
    a clock or a counter, and not for the names of runs.
    """
    lengths = {label: Counter[str]() for label in sizes}
    for batch in table.batches([spare, *filter(None, [by]), *failing]) if sizes else ():
        (codes, levels), (_, is_failed) = batch.column(spare).coded, _failed_rows(batch, failing)
        for label, rows in group_rows(batch, by).items():
            own, seen = codes[rows][~is_failed[rows]], lengths.get(label)
            if seen is None:
                continue
            starts = np.flatnonzero(np.diff(own, prepend=-1))
            for start, length in zip(starts, np.diff(starts, append=len(own)), strict=True):
                level = levels[int(own[start])]
                seen[level] += int(length)
                if level != next(reversed(seen)) or len(seen) ** 2 > sizes[label]:
                    del lengths[label]
                    break
        if not lengths:
            break
    return {label: list(seen.values()) for label, seen in lengths.items() if len(seen) > 1}


def _pooled(sample: Sample, spare: str, stretches: Sequence[FloatArray], insists: bool) -> Sample:
    """Return a dependent sample as runs put end to end, unless one of its stretches is dependent.

    It keeps its proof only if the stretches are not dependent together either, or the user insists:
    a column of minutes cuts a queue into stretches that are each too short to show anything.
    """
    alarm = ORDER_ALARM / len(stretches)
    if any(order_of(each, _ranked([each]), alarm).is_dependent(alarm) for each in stretches):
        return sample
    pairs = ((each, _ranked([each])) for each in stretches)
    is_explained = insists or log_evidence_within(pairs) <= -math.log(ORDER_ALARM)
    order = Order(sample.order.n) if is_explained else sample.order
    return replace(sample, order=order, pooled_by=spare)


def _check_groups(count: int) -> None:
    if count > MOST_GROUPS:
        raise InputError(f"There are too many groups: the limit is {MOST_GROUPS:,}.")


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
    Only runs put end to end, and columns such as sessions or users, are tested: a request's path
    or size describes it, and relates it to no other.
    """
    # Values that already count as fewer have paid for their clusters.
    own = {each.label: each for each in samples if each.pooled_by or not each.order.is_dependent()}
    pooled = [each.pooled_by for each in own.values() if each.pooled_by]
    units = [name for name in table.head.names if is_sampled(name) and name not in (column, by)]
    if not own or not (spare := list(dict.fromkeys([*pooled, *worth_reading(table, units)]))):
        return ()
    step = sum(each.n for each in own.values()) // _MOST_ROWS_TESTED + 1
    table = table if by is None else table.keeping(by, map(str, own))
    names = [column, *filter(None, [by]), *spare]
    thinned_out = table.map(lambda batch: batch.take(np.arange(0, batch.n, step)), names)
    rows = stacked(list(thinned_out), table.name)
    values = np.array(measured(rows.column(column), samples[0].unit))
    for members in group_rows(rows, by).values():  # Groups may differ, and that is no cluster.
        values[members] = (values[members] - values[members].mean()) / (values[members].std() or 1)

    def answers_for(name: str) -> Answers:
        is_offered = can_split and name in pooled
        return {f"Bound each {quote(name)} alone": {"by": name}} if is_offered else {}

    return check_clusters(values, spare_labels(spare, rows), options, table.name, answers_for)
