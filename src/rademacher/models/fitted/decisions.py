"""Which class a model gives each row: by its own labels, its largest output, or a threshold.

The rule never depends on the outputs, as that would be a choice made on the sample. The outputs
are inspected only to refuse a rule that the model may not mean.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, listing, quote
from rademacher.models.fitted.predictions import one_per_row, raw_predictions
from rademacher.models.fitted.rows import count_rows
from rademacher.models.networks.certify import is_network, outputs
from rademacher.models.networks.network import decide, require_logits

_CUT_IT = (
    "If it is a probability or a score, say where to cut it, as with threshold=0.5 "
    "(--threshold 0.5), chosen without these rows."
)


@dataclass(frozen=True, eq=False)
class Cut:
    """The second of two `classes` wins where the last of `columns` outputs exceeds `threshold`."""

    threshold: float
    classes: Array
    columns: int = 1

    def labels(self, scores: FloatArray) -> Array:
        """Return each row's class."""
        return self.classes[(scores[:, -1] > self.threshold).astype(np.int64)]

    def describe(self, name: str) -> str:
        """State the rule, and what it assumes."""
        low, high = map(quote, self.classes.tolist())
        output = "output" if self.columns == 1 else "second output"
        return (
            f"{quote(name)} predicts {high} where its {output} is above {self.threshold:.15g}, "
            f"and otherwise {low}. That threshold was chosen without these rows."
        )


@dataclass(frozen=True, eq=False)
class Decisions:
    """A model's predicted classes, and how they were read from its outputs."""

    labels: Array
    classes: Array | None
    """All that it can predict, or None if it does not say."""
    cut: Cut | None = None
    scores: FloatArray | None = None
    """The outputs behind the labels, unless the model gave labels."""


def is_bare_network(model: Any) -> bool:
    """Whether the model is a PyTorch module that has outputs, and no predict method."""
    return is_network(model) and not hasattr(model, "predict")


def classify(name: str, model: Any, X: Any, targets: Array, threshold: float | None) -> Decisions:
    """Run a classifier. `targets` only say how its classes are spelled."""
    given, classes = _outputs(name, model, X), getattr(model, "classes_", None)
    if is_bare_network(model):
        if threshold is None and given.shape[1] == 1:
            require_logits(name, given)
            _refuse_log_probability(name, model, given)
            threshold = 0.0
        if threshold is None or (given.shape[1] > 1 and not _is_two_probabilities(given)):
            return Decisions(decide(given), np.arange(given.shape[1]), scores=given)
        return _cut(name, given, network_classes(1, targets), threshold)
    if threshold is None or (classes is not None and not _strays(given, classes)):
        labels = one_per_row(name, given)
        _require_labels(name, labels, targets, classes)
        return Decisions(labels, None if classes is None else np.asarray(classes))
    scores = finite_array(given.reshape(len(given), -1), f"The output of {quote(name)}", ndim=2)
    if scores.shape[1] > 1 and not _is_two_probabilities(scores):
        raise InputError(
            f"threshold cuts one output, or the second of two probabilities, but {quote(name)} has "
            f"{scores.shape[1]:,} outputs. Make its predict return one."
        )
    classes = network_classes(1, targets) if classes is None else np.asarray(classes)
    return _cut(name, scores.astype(np.float64), classes, threshold)


def require_threshold_used(threshold: float | None, found: list[Decisions]) -> None:
    """Refuse a threshold that cut no model's output."""
    if threshold is not None and not any(each.cut for each in found):
        raise InputError(
            "threshold is for a model whose output is one probability or score, and none here is. "
            "Leave it out. To move a scikit-learn classifier's own cut, wrap it in a "
            "FixedThresholdClassifier."
        )


def predicted_labels(model: Any, X: Any, cut: Cut | None) -> Array:
    """Classify more rows, by a rule that `classify` has checked."""
    name = type(model).__name__
    given = _outputs(name, model, X)
    scores = given.reshape(len(given), -1)
    if cut is not None and scores.shape[1] == cut.columns:
        return cut.labels(finite_array(scores, f"The output of {quote(name)}", ndim=2))
    return decide(given) if is_bare_network(model) else one_per_row(name, given)


def network_classes(width: int, targets: Array) -> Array:
    """Return 0, 1 and so on for `width` outputs. One output may also stand for -1 and 1."""
    if width == 1 and -1 in targets.tolist():
        return np.array([-1, 1])
    return np.arange(max(width, 2))


def are_probabilities(scores: FloatArray) -> bool:
    """Whether every row could be a softmax's output, even in half precision."""
    is_share = ((scores >= 0) & (scores <= 1)).all()
    return bool(is_share and np.allclose(scores.sum(axis=1), 1, rtol=0, atol=0.01))


def _refuse_log_probability(name: str, module: Any, scores: FloatArray) -> None:
    """Outputs alone cannot tell a log-probability from the logit of a rare class."""
    if scores.max() <= 0 and any(type(part).__name__ == "LogSigmoid" for part in module.modules()):
        raise InputError(
            f"The output of {quote(name)} may be the logarithm of a probability. Say where to cut "
            "it: threshold=math.log(0.5) for that, or threshold=0 for a logit."
        )


def _is_two_probabilities(scores: FloatArray) -> bool:
    return scores.shape[1] == 2 and are_probabilities(scores)


def _outputs(name: str, model: Any, X: Any) -> Array:
    if is_bare_network(model):
        return outputs(model, X)
    return raw_predictions(name, model, X, count_rows(X))


def _cut(name: str, scores: FloatArray, classes: Array, threshold: float) -> Decisions:
    if len(classes) != 2:
        raise InputError(f"threshold needs two classes, and {quote(name)} has {len(classes):,}.")
    cut = Cut(threshold, classes, scores.shape[1])
    return Decisions(cut.labels(scores), classes, cut, scores)


def _strays(predicted: Array, labels: Any) -> list[Any]:
    """Return the distinct predictions that are none of the labels."""
    known = set(np.asarray(labels).tolist())
    return [each for each in dict.fromkeys(predicted.ravel().tolist()) if each not in known]


def _require_labels(name: str, predicted: Array, targets: Array, classes: Any) -> None:
    """Refuse predictions that are no labels, and so would all count as errors.

    A model that lists no classes may know one that a sample of many classes lacks.
    """
    labels = list(dict.fromkeys((targets if classes is None else np.asarray(classes)).tolist()))
    for stray in _strays(predicted, np.array(labels, dtype=object)):
        is_fraction = isinstance(stray, float) and not stray.is_integer()
        if is_fraction or len(labels) == 2:
            way_out = _CUT_IT if isinstance(stray, int | float) else "Make it predict those."
            raise InputError(
                f"{quote(name)} predicts {quote(stray)}, which is none of the classes: "
                f"{listing(list(map(quote, labels)))}. {way_out} For a regressor, use a loss or a "
                "metric of numbers, such as mae or rmse."
            )
