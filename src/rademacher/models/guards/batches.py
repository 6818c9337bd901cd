"""A model must predict each row by itself: otherwise its losses are not independent."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rademacher.core.arrays import Array
from rademacher.core.errors import InputError, quote
from rademacher.models.fitted.ask import Predictor, Response
from rademacher.models.fitted.rows import count_rows, rows_at_hand, take_rows
from rademacher.models.fitted.walk import is_stock
from rademacher.models.networks.trace import is_torch

_MOST_ROWS = 1024
_BATCH = 32
_SMALL_BATCHES = 8
# Rounding can tip the odd row over a threshold inside the model, so several must change.
_FEWEST_CHANGED = 3
_SHARE_CHANGED = 0.1
# Two sets of 16 draws from one law lie apart with probability at most 2 / C(32, 16) < 4e-9.
_REPEATS = 16


def require_row_wise(
    predictor: Predictor, X: Any, ask: Callable[[Any], Response] | None = None
) -> None:
    """Refuse a model whose prediction for a row depends on the rows that come with it.

    Some rows are predicted again in other batches. This is a spot check, not a proof. `ask`
    gives the output to check, where that is not the model's predictions.
    """
    X = rows_at_hand(X)
    n = count_rows(X)
    if n < _FEWEST_CHANGED or is_stock(predictor.model):
        return
    respond = ask or predictor.respond
    sample = np.linspace(0, n - 1, min(n, _MOST_ROWS)).astype(np.int64)

    def run(rows: Array) -> Response | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                return respond(take_rows(X, sample[rows]))
        except Exception:  # A model may reject a small batch, which shows nothing either way.
            return None

    whole = run(np.arange(len(sample)))
    if whole is None:
        return
    tolerance = _tolerance(predictor.model, whole)
    for company, batches in _regroupings(whole):
        suspects = [
            (batch, place)
            for batch in batches
            for place in _changed(whole.take(batch), run(batch), tolerance)
        ]
        if len(suspects) < max(_FEWEST_CHANGED, _SHARE_CHANGED * sum(map(len, batches))):
            continue
        for batch, place in suspects[:_FEWEST_CHANGED]:
            if _always_differs(run, len(sample), batch, place, tolerance):
                raise InputError(
                    f"The predictions of {quote(predictor.name)} depend on the batch: row "
                    f"{sample[batch[place]]:,} of X is answered differently {company}. Make the "
                    "model a function of one row: use StandardScaler in place of scale, fixed "
                    "thresholds in place of a batch's quantiles, and batch normalization with "
                    "running statistics, in eval mode."
                )


def _changed(before: Response, after: Response | None, tolerance: float) -> list[int]:
    """Return the places in a batch whose answers moved by more than rounding."""
    if after is None or after.scores.shape != before.scores.shape:
        return []
    relabelled = (before.labels != after.labels) & (before.leads > 2 * tolerance)
    return np.flatnonzero(relabelled | before.scores_differ(after, tolerance)).tolist()


def _always_differs(
    run: Callable[[Array], Response | None], n: int, batch: Array, place: int, tolerance: float
) -> bool:
    """Tell a batch's effect from a randomized model's noise, by running it and all n rows again."""
    labels, scores = [], []
    for _ in range(_REPEATS):
        whole, part = run(np.arange(n)), run(batch)
        if whole is None or part is None:
            return False
        labels.append((whole.labels[batch[place]], part.labels[place]))
        scores.append((whole.scores[batch[place]], part.scores[place]))
        gaps = np.min(scores, axis=0) - np.max(scores, axis=0)[::-1]
        first, second = map(set, zip(*labels, strict=True))
        if first & second and not (gaps > tolerance).any():
            return False
    return True


def _regroupings(whole: Response) -> Iterator[tuple[str, list[Array]]]:
    """Yield batches whose statistics are unlike those of the whole."""
    n = len(whole.labels)
    shuffled = np.random.default_rng(0).permutation(n)
    pairs = shuffled[: 2 * min(_SMALL_BATCHES, n // 2)].reshape(-1, 2)
    yield "in a batch of two", list(pairs)
    yield "on its own", list(shuffled[-_SMALL_BATCHES:, None])
    for label in list(dict.fromkeys(whole.labels.tolist()))[:4]:
        alike = shuffled[whole.labels[shuffled] == label]
        yield "among rows with the same prediction", [alike[:_BATCH]]
    if whole.scores.shape[1]:
        order, size = np.argsort(whole.scores[:, -1]), min(_BATCH, n // 2)
        yield "among the rows with the lowest scores", [order[:size]]
        yield "among the rows with the highest scores", [order[-size:]]


def _tolerance(model: Any, whole: Response) -> float:
    """Kernels round differently for batches of different sizes."""
    spread = float(whole.scores.std(axis=0).max(initial=0.0))
    if _is_coarse(model):
        return 0.1 * spread + 0.02 * whole.size
    return 0.01 * spread + 1e-5 * whole.size


def _is_coarse(value: Any, depth: int = 5) -> bool:
    """Whether this is, or wraps, a half-precision or quantized module."""
    if is_torch(value):
        halved = any(p.element_size() < 4 for p in value.parameters())
        return halved or any(".quantized" in type(part).__module__ for part in value.modules())
    parts = value if isinstance(value, list | tuple) else getattr(value, "__dict__", {}).values()
    return depth > 0 and any(_is_coarse(part, depth - 1) for part in parts)
