"""An iterable of batches, read once. It may shuffle, so every model is run in the same pass."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, quote
from rademacher.core.progress import tracked
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import (
    Streamed,
    as_matrix,
    checked_targets,
    fingerprints,
    half_fingerprints,
    id_names,
    join_rows,
    take_rows,
)
from rademacher.tables.frames import is_frame

_MOST_KEPT_CELLS = 2**22
_LABEL_KEYS = ("labels", "label")
_FORM = 'Each batch must be a pair (inputs, labels), or a dict with the key "labels".'


def is_stream(X: Any) -> bool:
    """Whether X could be an iterable of batches, as no array, table or path is."""
    is_rows = hasattr(X, "shape") or is_frame(X) or isinstance(X, str | Mapping)
    return isinstance(X, Iterable) and not is_rows


def read_stream(
    models: Mapping[str, Any], batches: Iterable[Any], **by_row: Any
) -> tuple[Streamed, Array]:
    """Run the models on each batch. Return what stands for X from then on, and the targets.

    Options `by_row` have a value for each row, and are refused.
    """
    checks.unused("with batches, whose order is not known. Give X and y as arrays", **by_row)
    predictors = [Predictor(model, name) for name, model in models.items()]
    outputs: dict[tuple[Predictor, str], list[Array]] = defaultdict(list)
    targets: list[Array] = []
    prints: list[Array] = []
    ids: list[Any] = []
    kept, cells = [], 0
    for number, batch in enumerate(_with_progress(batches)):
        try:
            X, y = _inputs_and_labels(batch)
            y, matrix = checked_targets(y, X).copy(), as_matrix(X)
            _extend(targets, y, np.concatenate)
            _extend(prints, _fingerprints(matrix), np.concatenate)
            if is_frame(X):
                names = id_names(X)
                _extend(ids, X[names] if hasattr(X, "iloc") else X.select(names), join_rows)
            if number == 0:
                width = matrix.shape[1]
            # Texts that are padded batch by batch cannot be joined.
            if cells < _MOST_KEPT_CELLS and matrix.shape[1] == width:
                kept.append((take_rows(X, np.arange(len(y))), y))
                cells += matrix.size
            for each in predictors:
                for method in each.methods:
                    _extend(outputs[each, method], each.outputs(X, method), each.joined)
        except InputError as error:
            raise InputError(f"In batch {number:,} of X: {error}") from error
    if not targets:
        raise InputError("X gave no batches. If it is a generator that was used, make a new one.")
    whole_and_halves = np.concatenate(prints)
    streamed = Streamed(
        outputs={(each.name, how): each.joined(parts) for (each, how), parts in outputs.items()},
        fingerprints=whole_and_halves[:, 0],
        half_fingerprints=whole_and_halves[:, 1:],
        kept=join_rows([X for X, _ in kept]),
        kept_targets=np.concatenate([y for _, y in kept]),
        ids=join_rows(ids) if ids else None,
    )
    return streamed, np.concatenate(targets)


def _extend(parts: list[Array], batch: Array, join: Callable[[list[Array]], Array]) -> None:
    """Keep few parts. A small array for each batch would pin the memory that the batch freed."""
    parts.append(batch)
    while len(parts) > 1 and len(parts[-2]) < 2 * len(parts[-1]):
        parts[-2:] = [join(parts[-2:])]


def _fingerprints(matrix: Any) -> Array:
    """Return each row's fingerprint and those of its halves, reading each cell once."""
    halves = half_fingerprints(matrix)
    return np.column_stack(
        [fingerprints(halves.view(np.uint32) if matrix.shape[1] > 1 else matrix), halves]
    )


def _with_progress(batches: Iterable[Any]) -> Iterator[Any]:
    remaining = iter(batches)
    # A length is only a hint: there may be none, or more batches than it says.
    steps = tracked(range(operator.length_hint(batches)), "Predicting")
    yield from (batch for _, batch in zip(steps, remaining, strict=False))
    yield from remaining


def _inputs_and_labels(batch: Any) -> tuple[Any, Any]:
    if isinstance(batch, Mapping):
        keys = [key for key in _LABEL_KEYS if key in batch]
        if len(keys) == 1:
            return {key: batch[key] for key in batch if key != keys[0]}, batch[keys[0]]
    elif isinstance(batch, list | tuple) and len(batch) == 2 and not np.isscalar(batch[1]):
        return batch[0], batch[1]
    raise InputError(
        f"No labels can be told from the inputs of this {quote(type(batch).__name__)}. {_FORM} "
        "If X holds rows, and not batches, give their labels as y."
    )
