"""Copied rows among a model's features, whatever holds them."""

from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, IntArray, plain_tensors
from rademacher.core.errors import InputError
from rademacher.models.fitted.rows import fingerprints, take_rows
from rademacher.tables.copies import FEWEST_RICH_ROWS, refuse_copies


def require_no_copies(X: Any, y: Array, *, allow_repeats: bool) -> tuple[str, ...]:
    """Refuse wholesale copies of rows, label included. Return a note if the user insists."""
    return refuse_copies(
        _keys(X, y), lambda first: _are_rich(take_rows(X, first)), allow_repeats=allow_repeats
    )


def require_no_copies_across(
    X: Any, y: Array, units: IntArray | None, held: IntArray, *, allow_repeats: bool
) -> tuple[str, ...]:
    """Refuse wholesale copies that a split could part, and warn of stray ones that it did.

    Copies within one of the `units`, a group or cluster, stay together and so do no harm.
    """
    keys = _keys(X, y)
    rows = np.arange(len(keys))
    if units is not None:
        pairs = np.column_stack([keys, units.astype(np.uint64)])
        rows = np.sort(np.unique(pairs, axis=0, return_index=True)[1])
    try:
        notes = refuse_copies(
            keys[rows],
            lambda first: _are_rich(take_rows(X, rows[first])),
            allow_repeats=allow_repeats,
        )
    except InputError as error:
        if units is None:
            raise InputError(f"{error} Or give the copies of a row one value of group.") from None
        raise InputError(
            "Different groups or clusters hold copies of the same rows, more than chance explains, "
            "so the fit would see held-out rows. Give the copies of a row one label. If they "
            "really are independent draws, insist with allow_repeats=True."
        ) from None
    parted = int(np.isin(keys[held], np.delete(keys, held)).sum())
    # Where most rows recur, the features are discrete and repeat by nature.
    if notes or allow_repeats or not parted or 2 * len(np.unique(keys)) < len(rows):
        return notes
    return (
        f"Warning: {parted:,} of the {len(held):,} held-out rows also occur in the fitted part. If "
        "they are duplicates, and not independent draws, the bound does not hold: drop them first.",
    )


def _keys(X: Any, y: Array) -> Array:
    labels = np.unique(y.astype(str) if y.dtype == object else y, return_inverse=True)[1]
    return fingerprints(X) + labels.astype(np.uint64)


def _are_rich(distinct: Any) -> bool:
    """Whether either half of the columns alone tells the distinct rows apart.

    Rows that repeat by nature also have neighbours that agree with them in half of the columns.
    """
    if sparse.issparse(distinct):
        matrix = distinct.tocsc()
    else:
        array = np.asarray(plain_tensors(distinct))
        matrix = array.reshape(len(array), -1)
    rows, columns = matrix.shape
    if rows < FEWEST_RICH_ROWS or columns < 2:
        return False
    return all(len(np.unique(fingerprints(matrix[:, half::2]))) > 0.98 * rows for half in (0, 1))
