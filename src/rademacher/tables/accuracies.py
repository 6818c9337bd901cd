"""A paper's table: each candidate's accuracy as printed, and the number of examples behind it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, counted, listing, nearest, quote
from rademacher.core.measure import Measure
from rademacher.core.options import Bounds
from rademacher.core.scores import Provenance, Scores
from rademacher.tables import identifiers, summaries, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.decode import in_range
from rademacher.tables.options import ReadOptions
from rademacher.tables.shapes import model_column
from rademacher.tables.table import Table

MOST_CANDIDATES = 20_000
MOST_EXAMPLES = 10**9
_FRACTIONS, _PERCENTAGES = (0.0, 1.0), (0.0, 100.0)
_OPTIONS = {"count", "score", "candidate", "id", "exclude", "better", "bounds", "where", "decimal"}
# As fractions. 0.9 has lost a trailing zero, and digits past the seventh are a float's own noise.
_COARSEST_ROUNDING, _FINEST_ROUNDING = 0.005, 1e-7


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Accuracies(Scores):
    """One row of accuracies. Each is within `rounding` of the exact one, in the same units."""

    rounding: FloatArray


class _Cell(NamedTuple):
    column: Column
    row: int


def possible_counts(
    shares: FloatArray, rounding: FloatArray, n: IntArray
) -> tuple[IntArray, IntArray]:
    """Return the least and greatest k with k / n within `rounding` of each share.

    The least exceeds the greatest where there is no such k.
    """
    reach = rounding + 1e-12  # A tie may have been rounded either way.
    fewest, most = np.ceil((shares - reach) * n), np.floor((shares + reach) * n)
    return np.maximum(fewest, 0).astype(np.int64), np.minimum(most, n).astype(np.int64)


def read_accuracies(table: Table, options: ReadOptions) -> Accuracies:
    """Read a row for each candidate, or one row with a column for each."""
    bounds = _checked_options(options)
    head = table.head
    sizes = _count_column(head, options.count)
    excluded = {name.casefold() for name in options.exclude or ()}
    kept = [c for c in head.columns if c is not sizes and c.name.casefold() not in excluded]
    kept = [c for c in kept if c.name not in table.fixed_columns or head.n == 1]
    named = _name_column(head, kept, options)
    numeric = [c for c in kept if c is not named and _may_hold_accuracies(c, table)]
    if options.score is not None:
        numeric = list(map(head.column, options.score))
    if not numeric:
        raise InputError(
            f"{head.source} has no column of accuracies. Write each as a number alone, such as "
            "0.857 or 85.7%."
        )
    _refuse_examples(head, numeric)

    is_wide = head.n == 1 and named is None
    chosen = numeric if is_wide else [_accuracy_column(head, numeric)]
    used = [column.name for column in (*chosen, named, sizes) if column is not None]
    batch = head if is_wide else table.load(used)
    _check_size(batch.source, batch.n * len(chosen))
    names = [column.name for column in chosen] if is_wide else _names(batch, named)
    _check_exclusions(head, options.exclude or (), names)
    if not is_wide:
        rows = [row for row, name in enumerate(names) if name.casefold() not in excluded]
        if not rows:
            raise InputError(f"Every candidate in {head.source} is excluded. Keep at least one.")
        batch, names = batch.take(np.array(rows)), [names[row] for row in rows]
    _refuse_summaries(batch.source, names)

    columns = [batch.column(column.name) for column in chosen]
    cells = [_Cell(column, row) for column in columns for row in range(batch.n)]
    values = np.concatenate([_values(column, bounds) for column in columns])
    rounding = np.concatenate([_rounding(column, bounds[1]) for column in columns])
    count = options.count if sizes is None else batch.column(sizes.name)
    counts = _counts(count, len(names))
    _refuse_impossible(cells, values / bounds[1], rounding / bounds[1], counts)

    notes = table.notes
    if left_out := [quote(c.name) for c in kept if c.name not in {*used, *table.fixed_columns}]:
        notes += (f"Left out of {head.source}: {listing(left_out)}.",)
    return Accuracies(
        values[None, :],
        names,
        bounds=bounds,
        better=options.better or "higher",
        notes=notes,
        measure=Measure(has_only_accuracies=True),
        companions={"count": counts[None, :].astype(np.float64)},
        provenance=Provenance(
            score=None if is_wide else chosen[0].name, has_direction=options.better is not None
        ),
        rounding=rounding,
    )


def _checked_options(options: ReadOptions) -> Bounds:
    """Refuse the options that mean nothing here, and return the range."""
    strays = {name: value for name, value in options.given().items() if name not in _OPTIONS}
    if strays.get("rows") == "candidates":
        del strays["rows"]
    checks.unused("with count, as the table then has no rows of examples", **strays)
    if options.candidate is not None:
        checks.unused("with count and candidate, which already names the rows", id=options.id)
    bounds = _FRACTIONS if options.bounds is None else checks.bounds(options.bounds)
    if bounds not in (_FRACTIONS, _PERCENTAGES):
        raise InputError(
            "With count, each figure is a share of examples, so bounds must be 0 1 or 0 100. For "
            "a mean of other scores, give the score of each example and leave out count."
        )
    return bounds


def _count_column(head: Batch, count: object) -> Column | None:
    if not isinstance(count, str) or (count not in head.names and _as_number(count) is not None):
        return None
    return head.column(count)


def _as_number(text: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,3}([,_][0-9]{3})+|[+-]?[0-9]+(e[0-9]{1,2})?", text.strip()):
        return float(re.sub("[,_]", "", text))
    return None


def _name_column(head: Batch, kept: Sequence[Column], options: ReadOptions) -> Column | None:
    if (given := options.candidate or options.id) is not None:
        return head.column(given)
    texts = [column for column in kept if column.is_text]
    plain = next(
        (c for c in texts if words.is_named(f"{words.MODEL}|{words.CANDIDATE}|name", c.name)), None
    )
    if head.n == 1 and not any(words.is_named(words.ACCURACY, column.name) for column in kept):
        return plain  # Other words, such as a benchmark's name, label a row of candidates.
    distinct = (column for column in texts if len(column.coded.levels) == head.n)
    choices = (model_column(head), plain, *distinct, *texts)
    return next((column for column in choices if column in kept), None)


def _may_hold_accuracies(column: Column, table: Table) -> bool:
    is_count = words.is_named(words.COUNT, column.name) and (column.readable_numbers() > 1).all()
    is_conditioned = column.name in {each.column for each in table.conditions}
    is_label = column.name in table.head.index or identifiers.is_saved_index(column)
    is_blank = column.is_empty and table.head.n > 1
    return not (column.is_text or is_blank or is_count or is_conditioned or is_label)


def _refuse_examples(head: Batch, numeric: Sequence[Column]) -> None:
    scores = [c.readable_numbers() for c in numeric if not identifiers.names_an_id(c.name)]
    if head.n > 2 and scores and all(np.isin(s[~np.isnan(s)], (0, 1)).all() for s in scores):
        raise InputError(
            f"{head.source} holds only 0 and 1, as the scores of single examples do. Leave out "
            "count: those scores tell candidates apart better than their averages."
        )


def _accuracy_column(head: Batch, numeric: Sequence[Column]) -> Column:
    plain = [column for column in numeric if words.is_named(words.ACCURACY, column.name)]
    column, *others = plain or numeric
    if others:
        names = listing([quote(each.name) for each in (column, *others)])
        raise InputError(
            f"In {head.source}, the accuracies could be any of {names}. Choose one with --score "
            "COLUMN (score=). If each column is a candidate, keep one row with --where."
        )
    return column


def _check_size(source: str, candidates: int) -> None:
    if candidates > MOST_CANDIDATES:
        raise InputError(
            f"{source} has {candidates:,} accuracies, and count takes at most "
            f"{MOST_CANDIDATES:,}. Keep the leaders, and give the whole number with --tried."
        )


def _names(batch: Batch, named: Column | None) -> list[str]:
    if named is None:
        return list(map(str, range(batch.n)))
    column = batch.column(named.name)
    identifiers.require_labels(column, "candidate")
    if (repeated := ~column.text.is_first_distinct()).any():
        raise column.error(
            int(repeated.arg_true()[0]),
            "the candidate is repeated. With count each has one row: keep one benchmark with "
            "--where, or name another column with --candidate.",
        )
    return column.text.to_list()


def _check_exclusions(head: Batch, exclude: Sequence[str], candidates: Sequence[str]) -> None:
    known = [*head.names, *candidates]
    folded = {name.casefold() for name in known}
    for name in exclude:
        if name.casefold() not in folded:
            raise InputError(
                f"{head.source} has no column or candidate {quote(name)} to exclude. The nearest "
                f"names are {nearest(name, known)}."
            )


def _refuse_summaries(source: str, names: Sequence[str]) -> None:
    for name in filter(summaries.names_a_summary, names):
        raise InputError(
            f"In {source}, {quote(name)} looks like a summary of the others. Exclude it, or "
            "rename it if it is a candidate."
        )


def _values(column: Column, bounds: Bounds) -> FloatArray:
    values = column.numbers()
    if (gaps := np.isnan(values)).any():
        raise column.error(
            int(gaps.argmax()), "the accuracy is missing. Fill it in, or exclude the candidate."
        )
    if column.has_percent and (bare := ~column.text.str.ends_with("%")).any():
        raise column.error(
            int(bare.arg_true()[0]), "other cells have a percent sign. Give every cell one."
        )
    if bounds == _FRACTIONS and 1 < values.max() <= 100 and not column.has_percent:
        row = int(values.argmax())
        raise column.error(
            row,
            f"{column.label(row)} is above 1. If these are percentages, say so with "
            "--bounds 0 100 (bounds=(0, 100)).",
        )
    return in_range(column, bounds).astype(np.float64)


def _rounding(column: Column, whole: float) -> FloatArray:
    """Return half a unit in the last place of each cell. Only text keeps its trailing zeros."""
    halves = []
    for text, value in zip(column.text, column.numbers(), strict=True):
        half = 0.5 * 10.0 ** int(Decimal(f"{value:.7g}").as_tuple().exponent)
        printed = re.fullmatch(r"[0-9]*[.,]([0-9]{1,7})\s?(%?)", text)
        if printed and column.is_typed_text:
            half = 0.5 * 10.0 ** -(len(printed[1]) + 2 * len(printed[2]))
        halves.append(half)
    return np.clip(halves, _FINEST_ROUNDING * whole, _COARSEST_ROUNDING * whole)


def _counts(count: Any, candidates: int) -> IntArray:
    """Return each candidate's number of examples, from a column, a number or a list."""
    wanted = f"a whole number of examples, from 1 to {MOST_EXAMPLES:,}"
    if isinstance(count, Column):
        values = count.numbers()
    else:
        try:
            values = np.asarray(_as_number(count) if isinstance(count, str) else count)
        except ValueError:
            values = np.array(None)
        if values.dtype.kind not in "iuf" or values.shape not in ((), (candidates,)):
            raise InputError(
                f"count must be a number, a column's name, or a list with one number for each of "
                f"the {counted(candidates, 'candidate')}, not {quote(count)}."
            )
        values = np.atleast_1d(values)
    if (bad := ~((values >= 1) & (values <= MOST_EXAMPLES) & (np.floor(values) == values))).any():
        row = int(bad.argmax())
        if isinstance(count, Column):
            raise count.error(row, f"the count must be {wanted}. Correct the cell.")
        raise InputError(f"count must be {wanted}, not {values[row]:g}.")
    return np.broadcast_to(values, candidates).astype(np.int64)


def _refuse_impossible(
    cells: Sequence[_Cell], shares: FloatArray, rounding: FloatArray, counts: IntArray
) -> None:
    fewest, most = possible_counts(shares, rounding, counts)
    if (impossible := fewest > most).any():
        k = int(impossible.argmax())
        (column, row), n = cells[k], counts[k]
        raise column.error(
            row,
            f"no whole number out of {n:,} rounds to {column.label(row)}; the nearest are "
            f"{most[k] / n:.4%} and {fewest[k] / n:.4%}. Check the count. If it is a mean of "
            "several runs or of scores other than 0 and 1, give the score of each example and "
            "leave out count, or exclude the candidate.",
        )
