"""A paper's table: each candidate's accuracy as printed, and the number of examples behind it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.errors import InputError, counted, listing, nearest, quote
from rademacher.core.flags import as_given, option
from rademacher.core.measure import Measure
from rademacher.core.options import Bounds
from rademacher.core.scores import Provenance, Scores
from rademacher.tables import identifiers, summaries, words
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.decode import in_range
from rademacher.tables.identifiers import with_name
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
    sizes = None
    if isinstance(count := options.count, str) and (
        count in head.names or _as_number(count) is None
    ):
        sizes = head.column(count)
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
    # The names of several columns are those of candidates, and not of a metric.
    if len(chosen) == 1 and words.names_an_aggregate(chosen[0].name):
        raise InputError(
            f"{quote(chosen[0].name)} of {head.source} is no share of all the examples, so their "
            "number does not bound it. Give each example's score, or its prediction with "
            f"{option('label')}. If {as_given('count')} is the share's own denominator, as the "
            "positives are for recall, rename the column 'accuracy'."
        )
    used = [column.name for column in (*chosen, named, sizes) if column is not None]
    batch = head if is_wide else table.load(used)
    if (size := batch.n * len(chosen)) > MOST_CANDIDATES:
        raise InputError(
            f"{batch.source} has {size:,} accuracies, and count takes at most {MOST_CANDIDATES:,}. "
            f"Keep the leaders, and give the whole number with {option('tried')}."
        )
    way_out = (
        f"With count each has one row: keep one benchmark with {option('where')}, or name another "
        f"column with {option('candidate')}."
    )
    names = (
        [c.name for c in chosen] if is_wide else identifiers.candidate_names(batch, named, way_out)
    )
    _check_exclusions(head, options.exclude or (), names)
    if not is_wide:
        rows = [row for row, name in enumerate(names) if name.casefold() not in excluded]
        if not rows:
            raise InputError(f"Every candidate in {head.source} is excluded. Keep at least one.")
        batch, names = batch.take(np.array(rows)), [names[row] for row in rows]
    for name in filter(summaries.names_a_summary, names):
        raise InputError(
            f"In {batch.source}, {quote(name)} looks like a summary of the others. Exclude it, or "
            "rename it if it is a candidate."
        )

    columns = [batch.column(column.name) for column in chosen]
    values = np.concatenate([_values(column, bounds) for column in columns])
    rounding = np.concatenate([_rounding(column, bounds[1]) for column in columns])
    counts = _counts(count if sizes is None else batch.column(sizes.name), len(names))
    _refuse_impossible(columns, values / bounds[1], rounding / bounds[1], counts)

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
    count = as_given("count")
    checks.unused(f"with {count}, as the table then has no rows of examples", **strays)
    if options.candidate is not None:
        reason = f"with {count} and {as_given('candidate')}, which already names the rows"
        checks.unused(reason, id=options.id)
    bounds = _FRACTIONS if options.bounds is None else checks.bounds(options.bounds)
    if bounds not in (_FRACTIONS, _PERCENTAGES):
        raise InputError(
            f"With {count}, each figure is a share of examples, so {as_given('bounds')} must be "
            "0 1 or 0 100. For a mean of other scores, give the score of each example and leave "
            f"out {count}."
        )
    return bounds


def _as_number(text: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,3}([,_][0-9]{3})+|[+-]?[0-9]+(e[0-9]{1,2})?", text.strip()):
        return float(re.sub("[,_]", "", text))
    return None


def _name_column(head: Batch, kept: Sequence[Column], options: ReadOptions) -> Column | None:
    if (given := options.candidate or options.id) is not None:
        return head.column(given)
    texts = [column for column in kept if column.is_text]
    plain = next(iter(with_name(f"{words.RUN}|name", texts)), None)
    if head.n == 1 and not with_name(words.ACCURACY, kept):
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
    scores = [c.finite_numbers() for c in numeric if not identifiers.names_an_id(c.name)]
    if head.n > 2 and scores and np.isin(np.concatenate(scores), (0, 1)).all():
        raise InputError(
            f"{head.source} holds only 0 and 1, as the scores of single examples do. Leave out "
            f"{as_given('count')}: those scores tell candidates apart better than their averages."
        )


def _accuracy_column(head: Batch, numeric: Sequence[Column]) -> Column:
    likeliest = with_name(words.ACCURACY, numeric) or numeric
    if len(likeliest) > 1:
        names = listing([quote(each.name) for each in likeliest])
        raise InputError(
            f"In {head.source}, the accuracies could be any of {names}. Choose one with "
            f"{option('score', like='COLUMN')}. If each column is a candidate, keep one row with "
            f"{option('where')}."
        )
    return likeliest[0]


def _check_exclusions(head: Batch, exclude: Sequence[str], candidates: Sequence[str]) -> None:
    known = [*head.names, *candidates]
    folded = {name.casefold() for name in known}
    for name in exclude:
        if name.casefold() not in folded:
            raise InputError(
                f"{head.source} has no column or candidate {quote(name)} to exclude. The nearest "
                f"names are {nearest(name, known)}."
            )


def _values(column: Column, bounds: Bounds) -> FloatArray:
    values = column.numbers()
    gap = "the accuracy is missing. Fill it in, or exclude the candidate."
    column.refuse(np.isnan(values), gap)
    if column.has_percent:
        is_bare = ~column.text.str.ends_with("%")
        column.refuse(is_bare, "other cells have a percent sign. Give every cell one.")
    elif bounds == _FRACTIONS and 1 < values.max() <= 100:
        way_out = f"If these are percentages, say so with {option('bounds', (0, 100))}."
        column.refuse(values == values.max(), lambda cell: f"{cell} is above 1. {way_out}")
    return in_range(column, bounds)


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
        raise InputError(f"{as_given('count')} must be {wanted}, not {values[row]:g}.")
    return np.broadcast_to(values, candidates).astype(np.int64)


def _refuse_impossible(
    columns: Sequence[Column], shares: FloatArray, rounding: FloatArray, counts: IntArray
) -> None:
    fewest, most = possible_counts(shares, rounding, counts)
    if (impossible := fewest > most).any():
        k = int(impossible.argmax())
        (j, row), n = divmod(k, len(columns[0])), counts[k]
        column = columns[j]
        raise column.error(
            row,
            f"no whole number out of {n:,} rounds to {column.label(row)}; the nearest are "
            f"{most[k] / n:.4%} and {fewest[k] / n:.4%}. Check the count. If it is a mean of "
            "several runs or of scores other than 0 and 1, give the score of each example and "
            f"leave out {as_given('count')}, or give the candidate to {option('exclude')}.",
        )
