"""What a model says of some rows, in as much detail as it gives, for comparing two runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray
from rademacher.models.fitted.predictions import one_per_row, raw_predictions
from rademacher.models.fitted.rows import count_rows
from rademacher.models.networks.network import decide
from rademacher.models.networks.trace import examples, is_torch


@dataclass(frozen=True, eq=False)
class Response:
    """A regressor's predictions are its scores, and its labels are all alike."""

    labels: Array
    scores: FloatArray
    """One row per example, with no columns if the model gives only labels."""

    @classmethod
    def of_outputs(cls, outputs: FloatArray) -> "Response":
        """Read a network's raw outputs."""
        return cls(decide(outputs), outputs)

    @classmethod
    def of_numbers(cls, numbers: FloatArray) -> "Response":
        """Read one number for each row, which decides nothing."""
        return cls(np.zeros(len(numbers)), numbers[:, None])

    def cut_at(self, threshold: float | None) -> "Response":
        """Return the response of the classifier that cuts the last score at `threshold`, if any."""
        if threshold is None or not self.scores.shape[1]:
            return self
        return Response.of_outputs(self.scores[:, -1:] - threshold)

    def take(self, rows: Array) -> "Response":
        """Return the response to some of the rows."""
        return Response(self.labels[rows], self.scores[rows])

    @property
    def leads(self) -> FloatArray:
        """How far each row's best score is ahead of the next, or a lone score is from zero."""
        if self.scores.shape[1] == 0:
            return np.full(len(self.labels), np.inf)
        if self.scores.shape[1] == 1:
            return np.abs(self.scores[:, 0])
        ordered = np.sort(self.scores, axis=1)
        return ordered[:, -1] - ordered[:, -2]

    @property
    def size(self) -> float:
        """The largest score, in absolute value."""
        return float(np.abs(self.scores).max(initial=0.0))

    def scores_differ(self, other: "Response", tolerance: float) -> BoolArray:
        """Mark the rows with a score that moved by more than the tolerance."""
        return np.asarray((np.abs(self.scores - other.scores) > tolerance).any(axis=1))

    def matches(self, other: "Response") -> bool:
        """Whether the labels are the same, and the scores too, up to rounding."""
        same_labels = np.array_equal(self.labels, other.labels)
        return same_labels and not self.scores_differ(other, 1e-5 * self.size).any()


def responder(model: Any) -> Callable[[Any], Response]:
    """Return a function from rows to the model's response. A bare module is copied just once."""
    if not is_torch(model) or hasattr(model, "predict"):
        return partial(respond, model)
    from rademacher.models.networks.torch_module import eval_copy, run_module

    module = eval_copy(model, precise=False)
    return lambda X: Response.of_outputs(run_module(module, examples(X)))


def respond(model: Any, X: Any) -> Response:
    """Ask a model that has a predict method."""
    n = count_rows(X)
    predicted = raw_predictions(type(model).__name__, model, X, n)
    if predicted.dtype.kind == "f" and (
        not hasattr(model, "classes_") or not np.isin(predicted, model.classes_).all()
    ):
        return Response(np.zeros(n), _columns(predicted, n))
    predicted = one_per_row(type(model).__name__, predicted)
    for method in ("decision_function", "predict_proba"):
        try:
            return Response(predicted, _columns(getattr(model, method)(X), n))
        except Exception:  # Scores are optional, and a wrapper may inherit a method that fails.
            continue
    return Response(predicted, np.empty((n, 0)))


def _columns(scores: Any, n: int) -> FloatArray:
    # Scores that are not finite become numbers, so that two of a kind compare as equal.
    return np.nan_to_num(np.array(scores, dtype=np.float64).reshape(n, -1), posinf=0, neginf=0)
