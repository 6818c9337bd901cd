"""A model's losses on some rows."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import special

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import as_given, option
from rademacher.core.options import Bounds, ModelLoss
from rademacher.models.fitted.answers import Cut, class_scores, classes_of, classify, quantities
from rademacher.models.fitted.ask import Predictor
from rademacher.models.fitted.rows import checked_targets, class_numbers
from rademacher.models.question import ModelQuestion
from rademacher.models.risk import ClippedLoss, declared_loss


@dataclass(frozen=True, eq=False)
class Observed:
    """A model's loss on each row.

    `targets` are class numbers for the 0/1 loss, and otherwise what `loss` takes.
    """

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
    def loss_name(self) -> ModelLoss:
        """The loss, as the option names it."""
        return "zero-one" if self.loss is None else self.loss.name

    @property
    def ceiling(self) -> float:
        """The largest possible loss."""
        return 1.0 if self.loss is None else self.loss.ceiling

    @property
    def constant_losses(self) -> FloatArray:
        """The best constant prediction's loss on each row."""
        if self.loss is None:
            return np.asarray(self.targets != np.bincount(self.targets).argmax(), dtype=np.float64)
        mean = self.targets.mean()
        constants = (mean, np.median(self.targets), special.logit((1 + np.clip(mean, -1, 1)) / 2))
        return min((self.loss(each, self.targets) for each in constants), key=lambda e: e.mean())


def observe(model: Any, X: Any, y: Any, question: ModelQuestion) -> Observed:
    """Run the model on the rows. A classifier's default loss is 0/1, a regressor's squared."""
    y, predictor = checked_targets(y, X), Predictor(model)
    loss, bounds, threshold = question.loss, question.bounds, question.threshold
    declares_classes = predictor.classes is not None or (
        not predictor.is_estimator and bounds is None
    )
    if loss is None:
        loss = "zero-one" if declares_classes or threshold is not None else "squared"
    loss = checks.choice(loss, "loss", ModelLoss)
    if loss == "squared" or loss == "absolute":
        checks.unused(f"with the {loss} loss, which is for regressors", threshold=threshold)
        predicted = quantities(predictor, X)
        return _real(predicted, *regression_targets(y, loss, bounds), None)
    if loss != "zero-one" and classes_of(predictor, X, y) is None:
        raise InputError(
            f"The {loss} loss is for classifiers, and {predictor.name} has no classes_."
        )

    (found,) = classify([predictor], X, y, threshold).values()
    classes = (
        np.unique(np.concatenate([found.labels, y])) if found.classes is None else found.classes
    )
    targets = class_numbers(predictor.name, classes, y)
    if loss == "zero-one":
        checks.unused("with the zero-one loss", bounds=bounds)
        question.check_error_gate(targets)
        errors = (found.labels != y).astype(np.float64)
        return Observed(errors, targets, None, classes, cut=found.cut)
    if len(classes) != 2 or not (predictor.is_module or predictor.offers("decision_function")):
        raise InputError(f"The {loss} loss needs two classes and a decision_function.")
    if threshold:
        raise InputError(
            f"The {loss} loss takes logits, whose threshold is 0, and not probabilities. Leave "
            "out the last sigmoid or softmax, as model[:-1] does, or use the zero-one loss."
        )
    margins = class_scores(predictor, X, "logits", place=1, classes=2)
    return _real(margins, declared_loss(loss, bounds), 2.0 * targets - 1, classes)


def _real(
    predictions: FloatArray, loss: ClippedLoss, targets: FloatArray, classes: Array | None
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
            f"unbounded: declare the range of y with {option('bounds', like='LOW HIGH')}. For its "
            f"error rate, say where its output is cut, as with {option('threshold', 0.5)} for a "
            "probability."
        )
    clipped = declared_loss(loss, bounds)
    targets, bounds = finite_array(y, "y", ndim=1).astype(np.float64), clipped.bounds
    outside = (targets < bounds[0]) | (targets > bounds[1])
    if outside.any():
        row = int(outside.argmax())
        raise InputError(
            f"y[{row}] is {quote(targets[row])}, outside the declared range, {bounds[0]:g} to "
            f"{bounds[1]:g}. Declare {as_given('bounds')} that hold for every possible target."
        )
    return clipped, targets
