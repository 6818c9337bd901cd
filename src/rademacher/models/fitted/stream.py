"""An iterable of batches, read once. It may shuffle, so every model is run in the same pass."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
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
    outputs: dict[tuple[str, str], list[Array]] = defaultdict(list)
    targets, prints, halves, kept, cells = [], [], [], [], 0
    for number, batch in enumerate(_with_progress(batches)):
        try:
            X, y = _inputs_and_labels(batch)
            targets.append(checked_targets(y, X).copy())
            matrix = as_matrix(X)
            prints.append(fingerprints(matrix))
            halves.append(half_fingerprints(matrix))
            if number == 0:
                width = matrix.shape[1]
            # Texts that are padded batch by batch cannot be joined.
            if cells < _MOST_KEPT_CELLS and matrix.shape[1] == width:
                kept.append((take_rows(X, np.arange(len(targets[-1]))), targets[-1]))
                cells += matrix.size
            for each in predictors:
                for method in each.methods:
                    outputs[each.name, method].append(each.outputs(X, method).copy())
        except InputError as error:
            raise InputError(f"In batch {number:,} of X: {error}") from error
    if not targets:
        raise InputError("X gave no batches. If it is a generator that was used, make a new one.")
    by_name = {each.name: each for each in predictors}
    streamed = Streamed(
        outputs={key: by_name[key[0]].joined(parts) for key, parts in outputs.items()},
        fingerprints=np.concatenate(prints),
        half_fingerprints=np.concatenate(halves),
        kept=join_rows([X for X, _ in kept]),
        kept_targets=np.concatenate([y for _, y in kept]),
    )
    return streamed, np.concatenate(targets)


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
