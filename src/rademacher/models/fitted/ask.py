"""The one place where a caller's model is run. A new kind of model is a case in `Predictor`."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, BoolArray, FloatArray
from rademacher.core.errors import InputError, counted, quote
from rademacher.models.fitted.rows import as_rows, count_rows, one_per_row
from rademacher.models.networks.network import decide
from rademacher.models.networks.trace import examples, is_torch

SCORE_METHODS = ("decision_function", "predict_proba")
_SEVERAL_OUTPUTS = (
    " If those are probabilities, make predict return the likeliest class, or with two classes "
    "give threshold=0.5, which cuts the second column."
)


@dataclass(frozen=True, eq=False)
class Response:
    """A model's labels and scores on some rows, for comparing two runs.

    A regressor's predictions are its scores, and its labels are all alike.
    """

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


class Predictor:
    """A fitted model of any library, with clear errors where it cannot answer.

    Attributes
    ----------
    is_module : bool
        Whether it is a PyTorch module with no predict method, whose outputs are scores.
    classes : array or None
        The classes that it declares. A module's follow from its number of outputs.
    """

    def __init__(self, model: Any, name: str | None = None) -> None:
        self.model, self.name = model, type(model).__name__ if name is None else name
        self.is_module = is_torch(model) and not hasattr(model, "predict")
        if not self.is_module and (isinstance(model, type) or not hasattr(model, "predict")):
            raise InputError(f"{quote(self.name)} is not a fitted model with a predict method.")
        declared = None if self.is_module else getattr(model, "classes_", None)
        self.classes = None if declared is None else np.asarray(declared)

    def offers(self, method: str) -> bool:
        """Whether the model has this one of the `SCORE_METHODS`."""
        return hasattr(self.model, method)

    def outputs(self, X: Any, method: str = "predict") -> Array:
        """Return what a method gives for each row of X. A module's predictions are its outputs."""
        if self.is_module and method == "predict":
            return self._run_module(examples(X))
        try:
            given = getattr(self.model, method)(X)
        except (ValueError, TypeError, AttributeError) as error:
            # By name, so that scikit-learn need not be installed.
            if type(error).__name__ == "NotFittedError":
                raise InputError(f"{quote(self.name)} is not fitted. Fit it first.") from None
            action = "predict" if method == "predict" else f"compute {method}"
            raise InputError(f"{quote(self.name)} cannot {action} from X: {error}") from error
        found, n = as_rows(given, f"The prediction of {quote(self.name)}"), count_rows(X)
        if len(found) != n:
            raise InputError(
                f"{quote(self.name)} made {counted(len(found), 'prediction')} for {n:,} rows."
            )
        return found

    def flat(self, outputs: Array) -> Array:
        """Return outputs as one value for each row, and refuse several."""
        return one_per_row(outputs, f"The prediction of {quote(self.name)}", _SEVERAL_OUTPUTS)

    def respond(self, X: Any) -> Response:
        """Return the labels, and the scores in as much detail as the model gives them."""
        predicted = self.outputs(X)
        if self.is_module:
            return Response.of_outputs(predicted)
        if predicted.dtype.kind == "f" and (
            self.classes is None or not np.isin(predicted, self.classes).all()
        ):
            return Response(np.zeros(len(predicted)), _columns(predicted))
        labels = self.flat(predicted)
        for method in SCORE_METHODS:
            # Scores are optional, and a wrapper may inherit a method that fails.
            with contextlib.suppress(Exception):
                return Response(labels, _columns(self.outputs(X, method)))
        return Response(labels, np.empty((len(labels), 0)))

    @cached_property
    def _run_module(self) -> Callable[[Array], FloatArray]:
        """Runs a copy of the module, which is made once, in eval mode and on its own device."""
        from rademacher.models.networks.torch_module import eval_copy, run_module

        return partial(run_module, eval_copy(self.model, precise=False))


def _columns(scores: Array) -> FloatArray:
    # Scores that are not finite become numbers, so that two of a kind compare as equal.
    return np.nan_to_num(scores.astype(np.float64).reshape(len(scores), -1), posinf=0, neginf=0)
