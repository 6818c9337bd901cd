"""The one place where a caller's model is run. A new kind of model is a case in `Predictor`."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from rademacher.core.arrays import Array, BoolArray, FloatArray, finite_array
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.flags import option
from rademacher.core.progress import tracked
from rademacher.models.fitted.rows import Streamed, as_rows, count_rows, one_per_row, take_rows
from rademacher.models.networks.network import decide
from rademacher.models.networks.trace import is_torch

SCORE_METHODS = ("decision_function", "predict_proba")
_ROWS_PER_CALL = 1024
# Each call gets a copy of its rows, which must stay small beside a large X.
_ROWS_PER_ESTIMATOR_CALL = 16_384
# A few rows of vote counts can look like rankings by chance.
_FEWEST_RANKINGS = 10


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
        """Read a number, or a row of them, for each example. They decide no label."""
        return cls(np.zeros(len(numbers)), numbers.reshape(len(numbers), -1))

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
    is_function : bool
        Whether it is a function of a batch, a native booster or a text pipeline. It gives a label
        or a number for each row, or a score for each class.
    classes : array or None
        The classes that it declares. A module's follow from its number of outputs.
    """

    def __init__(self, model: Any, name: str | None = None) -> None:
        self.model, self.name = model, type(model).__name__ if name is None else name
        self._subject = f"The prediction of {quote(self.name)}"
        self.is_module = is_torch(model) and not hasattr(model, "predict")
        self._owner = model.__self__ if inspect.ismethod(model) else model
        self._function = _as_function(model)
        self.is_function = self._function is not None
        self.is_estimator = not (self.is_module or self.is_function)
        if self.is_estimator and (isinstance(model, type) or not hasattr(model, "predict")):
            raise InputError(
                f"{quote(self.name)} is not a fitted model with a predict method, a PyTorch "
                "module or a function of a batch."
            )
        declared = getattr(model, "classes_", None) if self.is_estimator else _text_labels(model)
        self.classes = None if declared is None else np.asarray(declared)

    def offers(self, method: str) -> bool:
        """Whether the model has this one of the `SCORE_METHODS`."""
        return method == "predict_proba" if self.is_function else hasattr(self.model, method)

    @property
    def methods(self) -> list[str]:
        """The methods from which every answer follows."""
        return ["predict", *(() if self.is_function else filter(self.offers, SCORE_METHODS))]

    def gives_class_scores(self, outputs: Array) -> bool:
        """Whether these predictions are a score for each class, of which the largest wins."""
        return not self.is_estimator and outputs.ndim == 2 and outputs.shape[1] > 1

    def outputs(self, X: Any, method: str = "predict") -> Array:
        """Return what a method gives for each row of X. A module's predictions are its outputs."""
        found = self._outputs(X, method)
        if self.gives_class_scores(found) and _are_rankings(found[:_ROWS_PER_CALL]):
            raise InputError(
                f"Each row of outputs of {quote(self.name)} counts through the classes, as argsort "
                "does, and a score for each class is needed. Return the scores before sorting. If "
                "they are ranks, with the likeliest class highest, halve them."
            )
        return found

    def _outputs(self, X: Any, method: str) -> Array:
        if self.is_function and method == "predict_proba":
            return self._probabilities(self.outputs(X))
        if isinstance(X, Streamed):
            return X.outputs[self.name, method]
        if self.is_module and method == "predict":
            from rademacher.models.networks.torch_module import run_on_rows

            return run_on_rows(self._eval_copy, X)
        n, function = count_rows(X), self._method(method)
        size = _ROWS_PER_ESTIMATOR_CALL if hasattr(self.model, "predict") else _ROWS_PER_CALL
        # Taking rows converts all of a sparse matrix, unless it is stored by row.
        size = n if self.is_estimator and sparse.issparse(X) and X.format != "csr" else size
        batches = tracked(np.array_split(np.arange(n), -(-n // size)), "Predicting")
        found = self.joined([self._call(function, take_rows(X, rows), method) for rows in batches])
        if not self.is_function:
            return found
        if found.ndim > 2 or not found.size:
            raise InputError(
                f"{quote(self.name)} returns the shape {found.shape}. It must return a label or a "
                "number for each row, or a score for each class."
            )
        if found.dtype.kind == "f" or self.gives_class_scores(found):
            finite_array(found, self._subject, ndim=found.ndim)
        return found

    def joined(self, batches: Sequence[Array]) -> Array:
        """Return the outputs of several batches as one array."""
        if len(shapes := {batch.shape[1:] for batch in batches}) > 1:
            raise InputError(
                f"The outputs of {quote(self.name)} for one row have different shapes in "
                f"different batches: {sorted(shapes)}. Make it return the same columns for each."
            )
        return np.concatenate(batches)

    def _method(self, name: str) -> Any:
        """Return what to call on rows. A module's method runs on its copy, without gradients."""
        if not is_torch(self._owner):
            return self._function if self.is_function else getattr(self.model, name)
        twin = self._eval_copy
        method = partial(self.model.__func__, twin) if self.is_function else getattr(twin, name)
        return sys.modules["torch"].no_grad()(method)

    def _call(self, function: Callable[[Any], Any], X: Any, method: str) -> Array:
        try:
            given = function(X)
        except Exception as error:  # Each library has errors of its own.
            # By name, so that scikit-learn need not be installed.
            if type(error).__name__ == "NotFittedError":
                raise InputError(f"{quote(self.name)} is not fitted. Fit it first.") from None
            action = "predict" if method == "predict" else f"compute {method}"
            raise InputError(f"{quote(self.name)} cannot {action} from X: {error}") from error
        found = as_rows(getattr(given, "logits", given), self._subject)
        if len(found) != (n := count_rows(X)):
            raise InputError(
                f"{quote(self.name)} made {counted(len(found), 'prediction')} for {n:,} rows."
            )
        return found.copy()  # A runtime may write each batch's outputs to the same buffer.

    def _probabilities(self, outputs: Array) -> FloatArray:
        """Read a function's outputs as each class's probability, or one as that of class 1."""
        table = self.table(outputs)
        if (table == 1).all():
            raise InputError(
                f"Every output of {quote(self.name)} is 1, as a softmax over one output is. End "
                "the function with a sigmoid, or give a column for each class."
            )
        table = np.column_stack([1 - table, table]) if table.shape[1] == 1 else table
        if not is_softmax(table):
            raise InputError(
                f"The outputs of {quote(self.name)} are not probabilities, and this metric needs "
                "them. If they are logits, end the function with a sigmoid or a softmax."
            )
        return table

    def table(self, outputs: Array) -> FloatArray:
        """Return outputs as a row of finite numbers for each example."""
        rows = outputs.reshape(len(outputs), -1)
        return finite_array(rows, self._subject, ndim=2).astype(np.float64)

    def flat(self, outputs: Array) -> Array:
        """Return outputs as one value for each row, and refuse several."""
        way_out = (
            " If those are probabilities, make predict return the likeliest class, or with two "
            f"classes give {option('threshold', 0.5)}, which cuts the second column."
        )
        return one_per_row(outputs, self._subject, way_out)

    def respond(self, X: Any) -> Response:
        """Return the labels, and the scores in as much detail as the model gives them."""
        predicted = self.outputs(X)
        if self.is_module or self.gives_class_scores(predicted):
            return Response.of_outputs(predicted.astype(np.float64))
        if predicted.dtype.kind == "f" and (
            self.classes is None or not np.isin(predicted, self.classes).all()
        ):
            return Response.of_numbers(_columns(predicted))
        labels = self.flat(predicted)
        for method in self.methods[1:]:
            # Scores are optional, and a wrapper may inherit a method that fails.
            with contextlib.suppress(Exception):
                return Response(labels, _columns(self.outputs(X, method)))
        return Response(labels, np.empty((len(labels), 0)))

    @cached_property
    def _eval_copy(self) -> Any:
        """A copy of the module, which is made once, in eval mode and on its own device."""
        from rademacher.models.networks.torch_module import eval_copy

        return eval_copy(self._owner, precise=False)


def is_softmax(scores: FloatArray) -> bool:
    """Whether every row could be a softmax's output, even in half precision."""
    is_share = scores.shape[1] > 1 and ((scores >= 0) & (scores <= 1)).all()
    return bool(is_share and np.allclose(scores.sum(axis=1), 1, rtol=0, atol=0.01))


def _are_rankings(outputs: Array) -> bool:
    """Whether many rows each hold 0, 1, 2 and so on, or 1, 2, 3, in some order.

    With two columns, those are one-hot rows.
    """
    rows, width = outputs.shape
    if rows < _FEWEST_RANKINGS or width < 3 or outputs.dtype.kind not in "iuf":
        return False
    ordered = np.sort(outputs, axis=1)
    return any((ordered == np.arange(width) + first).all() for first in (0, 1))


def _as_function(model: Any) -> Callable[[Any], Any] | None:
    """Return the function of a batch that the model is, unless it is an estimator or a module."""
    if is_native_booster(model):
        return lambda X: model.predict(booster_rows(model, X))
    if (labels := _text_labels(model)) is not None:
        return partial(_text_scores, model, labels)
    is_other = hasattr(model, "predict") or is_torch(model) or isinstance(model, type)
    return model if callable(model) and not is_other else None


def _text_labels(model: Any) -> list[str] | None:
    """Return the classes of a Hugging Face text-classification pipeline, if this is one."""
    if type(model).__name__ != "TextClassificationPipeline":
        return None
    return [label for _, label in sorted(model.model.config.id2label.items())]


def _text_scores(pipeline: Any, labels: list[str], texts: Any) -> list[list[float]]:
    answers = pipeline(list(texts), top_k=None)
    scores = ({each["label"]: each["score"] for each in answer} for answer in answers)
    return [[of_text[label] for label in labels] for of_text in scores]


def _columns(scores: Array) -> FloatArray:
    # Scores that are not finite become numbers, so that two of a kind compare as equal.
    return np.nan_to_num(scores.astype(np.float64).reshape(len(scores), -1), posinf=0, neginf=0)


def is_native_booster(model: Any) -> bool:
    """Whether this is what `xgboost.train` or `lightgbm.train` returns."""
    is_theirs = type(model).__module__ in ("xgboost.core", "lightgbm.basic")
    return is_theirs and hasattr(model, "predict")


def booster_rows(booster: Any, X: Any) -> Any:
    """Return rows as a native booster's predict takes them."""
    if type(booster).__module__ == "xgboost.core":
        return sys.modules["xgboost"].DMatrix(X, enable_categorical=True)
    return X
