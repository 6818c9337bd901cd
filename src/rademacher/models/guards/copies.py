"""Copied rows among a model's features, whatever holds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, IntArray
from rademacher.core.errors import Question
from rademacher.models.fitted.rows import fingerprints, half_fingerprints, level_codes
from rademacher.tables.copies import FEWEST_RICH_ROWS, refuse_copies


def require_no_copies(
    X: Any, y: Array, units: IntArray | None = None, *, allow_repeats: bool
) -> tuple[str, ...]:
    """Refuse wholesale copies of rows, label included. Return a note if the user insists.

    Copies within one of the `units`, a group or cluster, count once already.
    """
    keys = _keys(X, y)
    return _refuse_among(X, y, keys, _once_a_unit(keys, units), allow_repeats=allow_repeats)


def require_no_copies_across(
    X: Any, y: Array, units: IntArray | None, held: Sequence[IntArray], *, allow_repeats: bool
) -> tuple[str, ...]:
    """Refuse wholesale copies that a split could part, and warn of stray ones that it did.

    Copies within one of the `units`, a group or cluster, stay together and so do no harm.
    `held` lists the rows that each fit leaves out.
    """
    keys = _keys(X, y)
    rows = _once_a_unit(keys, units)
    try:
        notes = _refuse_among(X, y, keys, rows, allow_repeats=allow_repeats)
    except Question as asked:
        raise Question(
            f"{asked.question} Or give the copies of a row one value of group."
            if units is None
            else "Different groups or clusters hold copies of the same rows, more than chance "
            "explains, so the fit would see held-out rows. Give the copies of a row one label.",
            asked.answers,
        ) from None
    parted = sum(int(np.isin(keys[part], np.delete(keys, part)).sum()) for part in held)
    total = sum(map(len, held))
    # Where most rows recur, the features are discrete and repeat by nature.
    if notes or allow_repeats or not parted or 2 * len(np.unique(keys)) < len(rows):
        return notes
    return (
        f"Warning: {parted:,} of the {total:,} held-out rows also occur in the fitted part. If "
        "they are duplicates, and not independent draws, the bound does not hold: drop them first.",
    )


def repeated_rows(X: Any, y: Array) -> tuple[str, ...]:
    """Warn of rows that are copies of others, label included."""
    repeats = len(y) - len(np.unique(_keys(X, y)))
    if not repeats:
        return ()
    return (
        f"Warning: {repeats:,} of the {len(y):,} rows are repeated. If they are duplicates "
        "from oversampling or augmentation, and not independent draws, the bound does not hold.",
    )


def _refuse_among(
    X: Any, y: Array, keys: Array, rows: IntArray, *, allow_repeats: bool
) -> tuple[str, ...]:
    first = rows[np.unique(keys[rows], return_index=True)[1]]
    if len(first) == len(rows):
        return ()
    # Rows that repeat by nature also have neighbours that agree with them in half of the columns.
    poorer, richer = sorted(len(np.unique(half)) for half in half_fingerprints(X)[first].T)
    nearly_all = max(0.98 * len(first), FEWEST_RICH_ROWS - 1)
    return refuse_copies(
        keys[rows],
        lambda _: poorer > nearly_all,
        allow_repeats=allow_repeats,
        classes=level_codes(y)[rows] if richer > nearly_all and poorer > 1 else None,
    )


def _once_a_unit(keys: Array, units: IntArray | None) -> IntArray:
    """Return the rows that are no copy of an earlier one in the same unit."""
    if units is None:
        return np.arange(len(keys))
    pairs = np.column_stack([keys, units.astype(np.uint64)])
    return np.sort(np.unique(pairs, axis=0, return_index=True)[1])


def _keys(X: Any, y: Array) -> Array:
    return fingerprints(X) + level_codes(y).astype(np.uint64)
