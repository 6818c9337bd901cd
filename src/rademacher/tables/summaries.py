"""Rows that sum up the others, and would count as one more example."""

import re
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import option
from rademacher.tables.batch import Batch
from rademacher.tables.column import Column
from rademacher.tables.table import FOOT_ROWS, Table

# Shared with polars, so this keeps to the syntax that both engines have.
_SUMMARY = (
    r"(?i)^\W*((grand|sub|macro|micro|weighted|overall)[ _-]?)?"
    r"(average|avg|mean|totale?|overall|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio"
    r"|итого|合计|总计|合計|平均)s?( (score|accuracy|result))?( ?\(n ?= ?[0-9,]+\))?\W*$"
)
# These could also name a real example, so they count only among the last rows.
_STATISTIC = re.compile(r"(?i)^(sum|median|std|stdev|accuracy|all|count|min|max)\W*$")
_LAST_ROWS = 5
_FEWEST_ADDENDS = 10
_COINCIDENCE = 1e-4


def names_a_summary(name: str) -> bool:
    """Whether a name is one such as "Average"."""
    return re.match(_SUMMARY, name) is not None


def refuse_summary_ids(column: Column) -> None:
    """Refuse an id such as "Average", in any row of a part."""
    if column.is_typed_text:
        is_summary = column.coded.levels.str.contains(_SUMMARY)
        column.refuse_levels(is_summary, partial(_as_summary, column.name))


def _as_summary(column: str, label: str) -> str:
    without = f" or add {option('where', f'{column}!={label}')}" if column else ""
    way_out = f"Delete the row{without}. If it is an example, rename it."
    return f"{quote(label)} looks like a summary of the other rows. {way_out}"


def refuse_summary_row(table: Table, numbers: Sequence[str], ids: Sequence[str] = ()) -> None:
    """Refuse a summary at the foot. `numbers` and `ids` name the columns with those roles."""
    foot = table.foot
    last = range(max(foot.n - _LAST_ROWS, 0), foot.n)
    labels = [column for column in foot.columns if column.is_typed_text]
    for row in last:
        for column in labels:
            label = column.text[row]
            is_alone = names_a_summary(label) and (column.text == label).sum() == 1
            is_id = column.name in ids and row >= foot.n - 3
            if is_alone or (is_id and _STATISTIC.fullmatch(label)):
                raise column.error(row, _as_summary(column.name, label))
    if not numbers:
        return

    values, scored = _values(numbers, foot), set(numbers)
    labels = [column for column in labels if column.name not in scored]

    @cache
    def before_foot() -> FloatArray:
        totals = table.map(lambda batch: _totals(_values(numbers, batch)), numbers)
        return np.sum(list(totals), axis=0) - _totals(values)

    # Several summaries may follow the examples, so these may end at any of the last rows.
    for end in (row for row in last if row >= 3):
        above = values[:end]
        totals, odd = _totals(above), _odd_rows(labels, end)
        for row in range(end, foot.n):
            match = partial(_statistic, values[row], above, is_odd=row in odd)
            kind = match(totals, is_guess=foot.n >= FOOT_ROWS)
            if kind and foot.n >= FOOT_ROWS:
                kind = match(totals + before_foot(), is_guess=False)
            if kind:
                raise InputError(
                    f"{foot.place(row)} holds the {kind} of the rows above it, as a summary would. "
                    "Delete the row, or move it to the top if it is an example."
                )


def _values(numbers: Sequence[str], batch: Batch) -> FloatArray:
    values = np.column_stack([batch.column(name).readable_numbers() for name in numbers])
    return np.where(np.abs(values) < 1e150, values, np.nan)  # Squares must stay finite.


def _totals(values: FloatArray) -> FloatArray:
    """Return each column's sum, and how many of its values are present and nonzero."""
    present, nonzero = (~np.isnan(values)).sum(axis=0), (np.abs(values) > 0).sum(axis=0)
    return np.array([np.nansum(values, axis=0), present, nonzero])


def _odd_rows(labels: Sequence[Column], end: int) -> set[int]:
    """Return the rows from `end` on whose label is empty, a statistic, or unlike all above it."""
    odd: set[int] = set()
    for column in labels:
        text = column.text
        signs = [text == "", ~text.str.contains(r"\d"), ~text.str.contains(r"^\d+$")]
        for sign in (*signs, text.str.contains(_STATISTIC.pattern)):
            if not sign[:end].any():
                odd.update(sign.arg_true())
    return odd


def rounding_of(values: FloatArray) -> float:
    """Return half a unit in the last decimal place that these values use."""
    places = (d for d in range(6) if not (np.abs(values - values.round(d)) > 1e-9).any())
    return 0.501 * 10.0 ** -next(places, 6)


def _statistic(
    row: FloatArray, above: FloatArray, totals: FloatArray, *, is_odd: bool, is_guess: bool
) -> str | None:
    """Return "sums" or "averages" if a row totals the earlier ones.

    With `is_guess`, only the last of those rows are known, so the test is lenient.
    """
    used = ~np.isnan(row) & ~np.isnan(above).all(axis=0)
    if not used.any():
        return None
    row, above, (sums, present, nonzero) = row[used], above[:, used], totals[:, used]
    # Signed values cancel, so a sum counts only if it is larger than any of them.
    large = np.abs(row) > np.fmax.reduce(np.abs(above))
    if large.any():
        unit = rounding_of(np.append(above[:, large], row[large]))
        drift = unit if unit > 0.5 else unit + 1e-4 * np.abs(row)
        is_sum = (np.abs(row - sums) <= drift) & (nonzero >= (2 if is_odd else _FEWEST_ADDENDS))
        if is_guess or (large & is_sum).any():
            return "sums"

    slack, means = rounding_of(row), sums / present
    if is_guess and is_odd:
        return "averages"
    if (np.abs(row - means) > (slack + is_guess * np.fmax.reduce(np.abs(above - means)) / 3)).any():
        return None
    # The chance that an example would agree as well. Coarse scales, as of ratings, show nothing.
    spread, near = np.nanstd(above, axis=0), np.abs(above - row) <= slack
    is_new = (row % 1 > 0) & ~(above % 1 > 0).any(axis=0)
    chance = np.maximum(near.mean(axis=0), slack / np.maximum(spread, slack))
    chance = np.where(is_new, np.minimum(chance, 0.005), chance)
    telling = chance[chance < (0.5 if is_odd else 0.1)]
    agree = len(telling) > 1 and telling.prod() < _COINCIDENCE and not near.all(axis=1).any()
    return "averages" if agree or (is_odd and len(telling)) else None
