"""A model's rows and their targets, in an array, sparse matrix, frame, tensor, list or dict."""

import hashlib
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, FloatArray, IntArray, plain_tensors
from rademacher.core.errors import InputError, NoRoute, counted, listing, quote
from rademacher.tables.clusters import is_sampled
from rademacher.tables.frames import is_frame

_MOST_DENSE_CELLS = 300_000_000


@dataclass(frozen=True, eq=False)
class Streamed:
    """What is left of batches that were read once: a few numbers for each row, and some rows."""

    outputs: Mapping[tuple[str, str], Array]
    """By the model's name and the method."""
    fingerprints: Array
    half_fingerprints: Array
    kept: Any
    """The earliest rows, up to a fixed size, for the guards that need rows themselves."""
    kept_targets: Array
    ids: Any
    """If the batches are frames, every row's index and its columns that are named as ids."""

    def __len__(self) -> int:
        return len(self.fingerprints)


def rows_at_hand(X: Any) -> Any:
    """Return the rows on which a model can still be run."""
    return X.kept if isinstance(X, Streamed) else X


def is_in_memory(X: Any) -> bool:
    """Whether X holds its rows, as an array or a list does, and a loader or Dataset does not."""
    return (hasattr(X, "shape") or hasattr(X, "__getitem__")) and not _is_dataset(X)


def refuse_dataset(X: Any) -> None:
    """Refuse a PyTorch Dataset of single examples. An iterable one may give batches."""
    if _is_dataset(X) and not hasattr(X, "__iter__"):
        raise InputError(
            "X is a PyTorch Dataset. For a hold-out, wrap it, as in DataLoader(X, batch_size=256), "
            "and give no y. Otherwise give X and y as tensors."
        )


def _is_dataset(X: Any) -> bool:
    module = sys.modules.get("torch.utils.data")
    return module is not None and isinstance(X, module.Dataset)


def count_rows(X: Any) -> int:
    """Return the number of rows."""
    if isinstance(X, Mapping):
        counts = {key: count_rows(part) for key, part in X.items()}
        if len(set(counts.values())) != 1:
            raise InputError(f"The entries of X must have equally many rows, not {counts}.")
        return max(counts.values())
    return X.shape[0] if hasattr(X, "shape") else len(X)


def column_names(X: Any) -> list[Any]:
    """Return the names of a frame's columns. Any other container has none."""
    return list(getattr(X, "column_names", X.columns)) if is_frame(X) else []


def id_names(X: Any) -> list[str]:
    """Return the names of a frame's columns that are named as ids."""
    return [name for name in column_names(X) if isinstance(name, str) and is_sampled(name)]


def copy_of(X: Any) -> Any:
    """Return rows that a caller's model may overwrite. It gets these, or those of `take_rows`."""
    if type(X) in (list, tuple):
        return type(X)(map(copy_of, X))
    if type(X) is dict:
        return {key: copy_of(part) for key, part in X.items()}
    if hasattr(X, "clone"):
        return X.clone()
    return X.copy() if hasattr(X, "copy") else X


def take_rows(X: Any, rows: IntArray) -> Any:
    """Return a copy of some rows, in the same kind of container and the same sparse format."""
    if isinstance(X, Mapping):
        return {key: take_rows(part, rows) for key, part in X.items()}
    if isinstance(X, Sequence):
        return [copy_of(X[row]) for row in rows]
    if sparse.issparse(X):
        return X.tocsr()[rows].asformat(X.format)
    if hasattr(X, "column_names") and hasattr(X, "schema"):  # An Arrow table indexes columns.
        return X.take(rows)
    # Asked for every row in order, pandas shares its memory, and scikit-learn can write to that.
    return X.iloc[rows].copy() if hasattr(X, "iloc") else X[rows]


def take_columns(X: Any, columns: Any) -> Any:
    """Return the columns that a ColumnTransformer hands to one of its parts."""
    from sklearn.utils import _safe_indexing

    table = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    return _safe_indexing(table, columns, axis=1)


def join_rows(parts: Sequence[Any]) -> Any:
    """Return batches end to end, in the same kind of container."""
    first, library = parts[0], type(parts[0]).__module__.partition(".")[0]
    if isinstance(first, Mapping):
        return {key: join_rows([part[key] for part in parts]) for key in first}
    if isinstance(first, list):
        return [row for part in parts for row in part]
    if sparse.issparse(first):
        return sparse.vstack(parts)
    if library in ("pandas", "polars", "torch"):
        return sys.modules[library].concat(parts)
    return sys.modules[library].concat_tables(parts) if is_frame(first) else np.concatenate(parts)


def as_matrix(X: Any) -> Any:
    """Return each row's cells side by side, in an array unless they are sparse."""
    if sparse.issparse(X):
        return X
    if isinstance(X, Mapping):
        return np.column_stack([as_matrix(X[key]) for key in sorted(X)])
    try:
        array = np.asarray(plain_tensors(X))
    except ValueError:  # Rows of unequal lengths, as lists of tokens are, count as texts.
        texts = (str(row.tolist() if hasattr(row, "tolist") else row) for row in X)
        array = np.fromiter(texts, object)
    return array.reshape(len(array), -1)


def fingerprints(X: Any) -> Array:
    """Return a number for each row, which only equal rows share."""
    if isinstance(X, Streamed):
        return X.fingerprints
    digests = (hashlib.sha256(row).digest()[:8] for row in _row_bytes(X))
    return np.frombuffer(b"".join(digests), dtype=np.uint64)


def half_fingerprints(X: Any) -> Array:
    """Return the fingerprints of the even columns, and of the odd. A text's are its words."""
    if isinstance(X, Streamed):
        return X.half_fingerprints
    matrix = X.tocsc() if sparse.issparse(X) else as_matrix(X)
    if matrix.shape[1] > 1:
        return np.column_stack([fingerprints(matrix[:, half::2]) for half in (0, 1)])
    cells = [None] * matrix.shape[0] if sparse.issparse(X) else matrix.ravel().tolist()
    texts = [cell.split() if isinstance(cell, str) else [] for cell in cells]
    halves = (np.array([" ".join(words[half::2]) for words in texts], object) for half in (0, 1))
    return np.column_stack([fingerprints(half) for half in halves])


def _row_bytes(X: Any) -> Iterator[bytes]:
    if sparse.issparse(X):
        matrix = X.tocsr().sorted_indices()
        for start, stop in zip(matrix.indptr, matrix.indptr[1:], strict=False):
            yield matrix.indices[start:stop].tobytes() + matrix.data[start:stop].tobytes()
        return
    for row in as_matrix(X):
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
    if y is None:
        raise InputError("Give the labels as y, or give X as batches of (inputs, labels).")
    if hasattr(X, "__iter__") and not is_in_memory(X):
        raise InputError("Batches may be shuffled, so put the labels in each, and give no y.")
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
        array = np.asarray(plain_tensors(values))
    except ValueError:
        raise InputError(f"{name} must have one value per example, not ragged rows.") from None
    if array.ndim == 0:
        raise InputError(f"{name} must have one value per example; its shape is {array.shape}.")
    return array


def places_among(values: Array, labels: Sequence[Any]) -> IntArray:
    """Return each value's place among the labels, or -1 if it is none of them."""
    places = {label: place for place, label in enumerate(labels)}
    return np.array([places.get(value, -1) for value in values.tolist()], dtype=np.int64)


def class_numbers(name: str, classes: Array, targets: Array) -> IntArray:
    """Return each target's place among the classes of the model called `name`.

    A label that the model can never predict is refused: "1" for 1 would score it 0 throughout.
    """
    places = places_among(targets, classes.tolist())
    if (places < 0).any():
        row = int(places.argmin())
        label = targets.item(row)
        raise InputError(
            f"y[{row}] is {quote(label)} ({type(label).__name__}), which is not among the "
            f"classes of {quote(name)}: {listing([repr(each) for each in classes.tolist()])}. "
            "Encode y as it was for fitting."
        )
    return places


def one_per_row(values: Array, name: str, way_out: str = "") -> Array:
    """Flatten targets or predictions, and refuse several for one example."""
    if values.shape[1:] not in ((), (1,)):
        raise InputError(
            f"{name} must have one value per example; its shape is {values.shape}.{way_out}"
        )
    return values.ravel()
