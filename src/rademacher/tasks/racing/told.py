"""Checks of the rows and scores that a race is told. Each error names the candidate and row."""

from collections.abc import Iterator
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray, IntArray, plain_tensors
from rademacher.core.errors import InputError, counted, listing, outside_range, quote
from rademacher.core.options import Bounds
from rademacher.tables.options import is_series

_NEVER_SKIP = (
    "Try the call again, or score a failed call by a rule fixed beforehand, such as the worst score"
)


def checked_rows(rows: Any, name: str, n: int) -> IntArray:
    """Require distinct positions from 0 to n - 1."""
    array = _vector(rows)
    if array is None:
        raise InputError(f"The rows of {quote(name)} must be a list of numbers, not {quote(rows)}.")
    # Booleans are a mask, or scores that were given in the place of rows.
    suspects = array[(array < 0) | (array >= n)] if array.dtype.kind in "iu" else array
    for row in suspects.tolist():
        if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < n:
            raise InputError(
                f"Candidate {quote(name)} has no row {quote(row) if isinstance(row, str) else row}."
                f" Rows are whole numbers from 0 to {n - 1}, as ask() gives them."
            )
    distinct, uses = np.unique(array := array.astype(np.int64), return_counts=True)
    if len(distinct) < len(array):
        raise _error(name, distinct[uses.argmax()], "the row is repeated. Give each row once")
    return array


def checked_scores(scores: Any, name: str, rows: IntArray, bounds: Bounds) -> FloatArray:
    """Require one number within the bounds for each row."""
    array = _vector(scores)
    if array is None or len(array) != len(rows):
        shape = getattr(scores, "shape", None)
        found = f"the shape {tuple(shape)}" if shape else quote(scores)
        raise InputError(
            f"Candidate {quote(name)} needs {counted(len(rows), 'score')}, for rows "
            f"{listing([str(row) for row in rows.tolist()], most=4)}, and got "
            f"{found if array is None else counted(len(array), 'score')}. Give a list with one "
            "number for each row, in the order of the rows."
        )
    _require_aligned(scores, name, rows)
    if array.dtype.kind not in "biuf":
        array = np.array([_number(each, name, row) for each, row in zip(array, rows, strict=True)])
    values = array.astype(np.float64) + 0.0  # The file does not keep the sign of a zero.
    is_bad = ~((bounds[0] <= values) & (values <= bounds[1]))
    if is_bad.any():
        row, value = rows[is_bad][0], values[is_bad][0]
        if np.isnan(value):
            raise _error(name, row, f"the score is missing. {_NEVER_SKIP}")
        raise _error(name, row, f"{outside_range(value, bounds)}, before a race begins")
    return values


def not_recorded(known: FloatArray, name: str, rows: IntArray, scores: FloatArray) -> Array:
    """Mark the scores that are not yet in `known`, the candidate's record. Refuse a changed one."""
    before = known[rows]
    is_new = np.isnan(before)
    if len(changed := np.flatnonzero(~is_new & (before != scores))):
        at = changed[0]
        raise _error(
            name,
            rows[at],
            f"the score was {before[at]} and is now {scores[at]}. A score cannot change once the "
            "race has it. Keep the first, or start a new race",
        )
    return is_new


def _vector(values: Any) -> Array | None:
    """Return a list, array, series, tensor or lone number in one dimension, or else None."""
    if isinstance(values, Iterator):
        values = list(values)
    if isinstance(values, list | tuple):
        values = [None if each is np.ma.masked else plain_tensors(each) for each in values]
    elif isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    values = plain_tensors(values)
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufmM":
            # One word in a list would turn its numbers into text too.
            array = np.asarray(values, dtype=object)
    except ValueError:
        array = np.fromiter(values, dtype=object)
    if array.ndim == 0:
        return array.reshape(1) if array.dtype.kind in "biuf" else None
    return array.reshape(-1) if array.shape[1:] in ((), (1,)) else None


def _number(value: Any, name: str, row: int) -> float:
    if value is None or type(value).__name__ == "NAType":
        return np.nan
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, np.timedelta64) or not isinstance(value, Real | Decimal | np.bool_):
        kind = type(value).__name__
        raise _error(name, row, f"{quote(value)} is a {kind}, not a number. Convert it to one")
    try:
        return float(value)
    except OverflowError:
        return np.inf


def _require_aligned(scores: Any, name: str, rows: IntArray) -> None:
    """Refuse a pandas series whose index shows these very rows in another order."""
    if not is_series(scores) or (index := np.asarray(scores.index)).dtype.kind not in "iu":
        return
    is_plain = np.array_equal(index, rows) or np.array_equal(index, np.arange(len(rows)))
    if not is_plain and np.array_equal(np.sort(index), np.sort(rows)):
        raise _error(
            name,
            rows[index != rows][0],
            "the index of the scores has the rows in another order. Use .loc[rows] to match them "
            "by index, or .to_numpy() to match them by position",
        )


def _error(name: str, row: int, problem: str) -> InputError:
    return InputError(f"Candidate {quote(name)}, row {row}: {problem}.")
