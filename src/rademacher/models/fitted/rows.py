"""A model's rows and their targets, in an array, a sparse matrix, a frame, a tensor or a list."""

import hashlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, FloatArray, IntArray, plain_tensors
from rademacher.core.errors import InputError, NoRoute, counted, listing, quote
from rademacher.tables.frames import is_frame

_MOST_DENSE_CELLS = 300_000_000


def count_rows(X: Any) -> int:
    """Return the number of rows."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def column_names(X: Any) -> list[Any]:
    """Return the names of a frame's columns. Any other container has none."""
    return list(getattr(X, "column_names", X.columns)) if is_frame(X) else []


def take_rows(X: Any, rows: IntArray) -> Any:
    """Return some rows, in the same kind of container."""
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if hasattr(X, "column_names") and hasattr(X, "schema"):  # An Arrow table indexes columns.
        return X.take(rows)
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def fingerprints(X: Any) -> Array:
    """Return a number for each row, which only equal rows share."""
    digests = (hashlib.blake2b(row, digest_size=8).digest() for row in _row_bytes(X))
    return np.frombuffer(b"".join(digests), dtype=np.uint64)


def _row_bytes(X: Any) -> Iterator[bytes]:
    if sparse.issparse(X):
        matrix = X.tocsr().sorted_indices()
        for start, stop in zip(matrix.indptr, matrix.indptr[1:], strict=False):
            yield matrix.indices[start:stop].tobytes() + matrix.data[start:stop].tobytes()
        return
    array = np.asarray(plain_tensors(X))
    for row in array.reshape(len(array), -1):
        yield (
            row.astype(np.float64).tobytes()
            if row.dtype.kind in "biuf"
            else ascii(row.tolist()).encode()
        )


def level_codes(values: Array) -> IntArray:
    """Return each value's place among the distinct ones. Objects are compared as text."""
    # An array of strings would give every text the width of the longest.
    comparable = np.frompyfunc(str, 1, 1)(values) if values.dtype == object else values
    return np.unique(comparable, return_inverse=True)[1]


def dense(features: Any) -> FloatArray:
    """Return features as an array of float64."""
    if sparse.issparse(features):
        if math.prod(features.shape) > _MOST_DENSE_CELLS:
            raise NoRoute(f"Sparse features are limited to {_MOST_DENSE_CELLS:,} cells in all.")
        features = features.toarray()
    try:
        return np.asarray(features, dtype=np.float64)
    except (TypeError, ValueError):
        raise NoRoute("The model's last step takes features that are not numbers.") from None


def checked_targets(y: Any, X: Any) -> Array:
    """Return y as one value for each row of X."""
    if np.ma.is_masked(y):
        raise InputError("y has masked values. Remove their rows.")
    targets = one_per_row(as_rows(y, "y"), "y")
    try:
        rows = count_rows(X)
    except (TypeError, IndexError):
        raise InputError(f"X must have one row per example, not be {quote(X)}.") from None
    if rows != len(targets) or not rows:
        raise InputError(
            f"X has {counted(rows, 'row')} and y has {counted(len(targets), 'value')}. "
            "Give one of each per example."
        )
    check_order("y", y, X)
    return targets


def check_order(name: str, values: Any, X: Any) -> None:
    """Refuse a series that has the rows of X in another order, as rows are paired by position."""
    has_index = hasattr(X, "iloc") and hasattr(values, "iloc")
    if has_index and not X.index.equals(values.index) and set(X.index) == set(values.index):
        raise InputError(
            f"X and {name} list their index in different orders. Use {name}.loc[X.index]."
        )


def as_rows(values: Any, name: str) -> Array:
    """Return targets or predictions as an array with an entry for each example."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have one value per example, not ragged rows.") from None
    if array.ndim == 0:
        raise InputError(f"{name} must have one value per example; its shape is {array.shape}.")
    return array


def check_labels(name: str, classes: Any, targets: Array) -> None:
    """Refuse a label that the model can never predict: "1" for 1 would score it 0 throughout."""
    known = np.asarray(classes).tolist()
    lookup = set(known)
    for row, label in enumerate(targets.tolist()):
        if label not in lookup:
            raise InputError(
                f"y[{row}] is {quote(label)} ({type(label).__name__}), which is not among the "
                f"classes of {quote(name)}: {listing([repr(each) for each in known])}. "
                "Encode y as it was for fitting."
            )


def one_per_row(values: Array, name: str, way_out: str = "") -> Array:
    """Flatten targets or predictions, and refuse several for one example."""
    if values.shape[1:] not in ((), (1,)):
        raise InputError(
            f"{name} must have one value per example; its shape is {values.shape}.{way_out}"
        )
    return values.ravel()
