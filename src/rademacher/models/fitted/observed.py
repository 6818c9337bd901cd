"""A model's losses on some rows."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import special

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, quote
from rademacher.core.options import Bounds, ModelLoss
from rademacher.models.bounds.risk import ClippedLoss
from rademacher.models.fitted.decisions import (
    Cut,
    Decisions,
    are_probabilities,
    classify,
    is_bare_network,
    require_threshold_used,
)
from rademacher.models.fitted.predictions import check_labels, checked_targets, one_per_row, predict
from rademacher.models.guards.batches import require_row_wise
from rademacher.models.networks.certify import outputs
from rademacher.models.risk_bound import declared_loss


@dataclass(frozen=True, eq=False)
class Observed:
    """`targets` are class numbers for the 0/1 loss, and otherwise what `loss` takes."""

    losses: FloatArray
    targets: Array
    loss: ClippedLoss | None
    """None for the 0/1 loss."""
    classes: Array | None
    predictions: FloatArray | None = None
    """What `loss` was applied to, before clipping. None for the 0/1 loss."""
    unclipped: float | None = None
    """The mean loss without clipping the predictions. None for the 0/1 loss."""
    cut: Cut | None = None
    """How outputs became classes, if by a threshold."""

    @property
    def threshold(self) -> float | None:
        """Where the model's output was cut, if it was."""
        return None if self.cut is None else self.cut.threshold

    @property
    def ceiling(self) -> float:
        """The largest possible loss."""
        return 1.0 if self.loss is None else self.loss.ceiling

    @property
    def baseline(self) -> float:
        """The mean loss of the best constant prediction."""
        if self.loss is None:
            return 1 - np.bincount(self.targets).max() / len(self.targets)
        return float(self.constant_losses.mean())

    @property
    def constant_losses(self) -> FloatArray:
        """That constant's loss on each row."""
        if self.loss is None:
            return np.asarray(self.targets != np.bincount(self.targets).argmax(), dtype=np.float64)
        mean = self.targets.mean()
        constants = (mean, np.median(self.targets), special.logit((1 + np.clip(mean, -1, 1)) / 2))
        return min((self.loss(each, self.targets) for each in constants), key=lambda e: e.mean())


def observe(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: ModelLoss | None,
    bounds: Bounds | None,
    threshold: float | None = None,
) -> Observed:
    """Run the model on the rows. A classifier's default loss is 0/1, a regressor's squared."""
    name, y = type(model).__name__, checked_targets(y, X)
    asked = None if loss is None else checks.choice(loss, "loss", ModelLoss)
    if asked in ("squared", "absolute"):
        checks.unused(f"with the {asked} loss, which is for regressors", threshold=threshold)
        return _observe_regressor(name, model, X, y, asked, bounds)
    has_classes = hasattr(model, "classes_") or (is_bare_network(model) and bounds is None)
    if asked is None and threshold is None and not has_classes:
        return _observe_regressor(name, model, X, y, "squared", bounds)
    if asked in ("hinge", "logistic") and not (
        hasattr(model, "classes_") or is_bare_network(model)
    ):
        predict(name, model, X, len(y))
        raise InputError(f"The {asked} loss is for classifiers, and {name} has no classes_.")

    found = classify(name, model, X, y, threshold)
    require_threshold_used(threshold, [found])
    require_row_wise(name, model, X)
    classes = found.classes
    if classes is None:
        classes = np.unique(np.concatenate([found.labels, y]))
    check_labels(name, classes, y)
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    targets = np.array([numbers[label] for label in y.tolist()])
    if asked is None or asked == "zero-one":
        checks.unused("with the zero-one loss", bounds=bounds)
        errors = (found.labels != y).astype(np.float64)
        return Observed(errors, targets, None, classes, cut=found.cut)
    margins = _margins(name, model, X, found, asked)
    return _real(declared_loss(asked, bounds), margins, 2.0 * targets - 1, classes)


def _observe_regressor(
    name: str,
    model: Any,
    X: Any,
    y: Array,
    loss: Literal["squared", "absolute"],
    bounds: Bounds | None,
) -> Observed:
    if is_bare_network(model):
        predicted = one_per_row(name, outputs(model, X))
    else:
        predicted = predict(name, model, X, len(y))
        if hasattr(model, "classes_"):
            raise InputError(f"The {loss} loss is for regressors, and {name} is a classifier.")
    require_row_wise(name, model, X)
    clipped, targets = regression_targets(y, loss, bounds)
    values = finite_array(predicted, f"The prediction of {name}", ndim=1)
    return _real(clipped, values.astype(np.float64), targets, None)


def _margins(name: str, model: Any, X: Any, found: Decisions, loss: str) -> FloatArray:
    """Return the scores that a hinge or logistic loss takes: positive for the second class."""
    scores = found.scores if is_bare_network(model) else None
    has_scores = scores is not None or hasattr(model, "decision_function")
    if found.classes is None or len(found.classes) != 2 or not has_scores:
        raise InputError(f"The {loss} loss needs two classes and a decision_function.")
    is_softmax = scores is not None and scores.shape[1] == 2 and are_probabilities(scores)
    if is_softmax or (found.cut is not None and found.cut.threshold != 0):
        raise InputError(
            f"The {loss} loss takes logits, whose threshold is 0, and not probabilities. Leave "
            "out the last sigmoid or softmax, as model[:-1] does, or use the zero-one loss."
        )
    if scores is None:
        margins = model.decision_function(X)
    else:
        margins = scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]
    return finite_array(margins, f"The score of {name}", ndim=1).astype(np.float64)


def _real(
    loss: ClippedLoss, predictions: FloatArray, targets: FloatArray, classes: Array | None
) -> Observed:
    with np.errstate(over="ignore"):
        unclipped = float(replace(loss, bounds=(-np.inf, np.inf))(predictions, targets).mean())
    return Observed(loss(predictions, targets), targets, loss, classes, predictions, unclipped)


def regression_targets(
    y: Array, loss: Literal["squared", "absolute"], bounds: Bounds | None
) -> tuple[ClippedLoss, FloatArray]:
    """Return a regressor's loss and targets. Refuse a target outside its declared range."""
    if bounds is None and set(y.tolist()) in ({0, 1}, {-1, 1}):
        raise InputError(
            f"The model has no classes_, so it is taken as a regressor, whose {loss} loss is "
            "unbounded: declare the range of y with bounds. For its error rate, say where its "
            "output is cut, as with threshold=0.5 (--threshold 0.5) for a probability."
        )
    clipped = declared_loss(loss, bounds)
    targets, bounds = finite_array(y, "y", ndim=1).astype(np.float64), clipped.bounds
    outside = (targets < bounds[0]) | (targets > bounds[1])
    if outside.any():
        row = int(outside.argmax())
        raise InputError(
            f"y[{row}] is {quote(targets[row])}, outside the declared range, {bounds[0]:g} to "
            f"{bounds[1]:g}. Declare bounds that hold for every possible target."
        )
    return clipped, targets
