"""A fitted model, taken apart, beside the rows that it was fitted on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget
from rademacher.core.errors import NoRoute
from rademacher.models.fitted.forms import (
    KERNEL_MACHINES,
    LINEAR_MODELS,
    OTHER_PREDICTIONS,
    Kernel,
    Linear,
)
from rademacher.models.fitted.observed import Observed
from rademacher.models.fitted.rows import dense
from rademacher.models.fitted.walk import sklearn_name, steps_of

if TYPE_CHECKING:
    from rademacher.models.fitted.preprocessing import CodedFeatures


@dataclass(eq=False)
class Training:
    """A fitted model, with its training rows, its losses on them and the routes' options.

    `estimator` is the last step, `steps` come before it, and all their settings were chosen from a
    list of so many `configurations`.
    """

    model: Any
    X: Any
    observed: Observed
    tried: int = 1
    seed: int = 0
    input_norm: float | None = None
    grid: Any = None
    unlabelled: Any = None
    refit: Callable[[Any, Any], Any] | None = None
    weight_steps: float | Mapping[str, float | None] | None = None
    y: Any = None
    """The targets as they were given. Routes read them from `observed`."""

    def __post_init__(self) -> None:
        """Open up any pipelines and searches around the last step."""
        self.estimator, self.configurations = self.model, self.tried
        self.steps: list[Any] = []
        while sklearn_name(self.estimator) in ("Pipeline", "GridSearchCV", "RandomizedSearchCV"):
            if sklearn_name(self.estimator) == "Pipeline":
                *earlier, self.estimator = steps_of(self.estimator)
                self.steps += earlier
            else:
                self.configurations *= len(self.estimator.cv_results_["params"])
                self.estimator = self.estimator.best_estimator_

    @property
    def is_zero_one(self) -> bool:
        """Whether the loss is the error rate."""
        return self.observed.loss is None

    def paying(self, budget: Budget, nats: float) -> Budget:
        """Pay for the choice of settings, and for the `nats` that name the features."""
        return budget.each(self.configurations, "the settings tried").paying(nats, "the features")

    @cached_property
    def kind(self) -> str:
        """The last step's scikit-learn class, or "" if it is anything else."""
        return sklearn_name(self.estimator)

    @property
    def is_linear(self) -> bool:
        """Whether the last step is linear. With more than two classes, an SVC votes instead."""
        if self.kind in KERNEL_MACHINES:
            return self.estimator.kernel == "linear" and len(self.estimator.intercept_) == 1
        return self.kind in LINEAR_MODELS

    @cached_property
    def form(self) -> Linear | Kernel:
        """The last step, as a linear model or else as a kernel machine."""
        if self.is_linear:
            return Linear(self.estimator, self.linear_inputs, self.observed)
        return Kernel(self.estimator, self.inputs, self.observed)

    @cached_property
    def tree_inputs(self) -> Array:
        """The features as trees compare them: in float32, except for histogram boosters."""
        features = self.inputs.features
        return features if self.kind.startswith("Hist") else features.astype(np.float32)

    @cached_property
    def inputs(self) -> "CodedFeatures":
        """What the last step sees, and the cost of everything learned before it."""
        return self._account(linear=False)

    @cached_property
    def linear_inputs(self) -> "CodedFeatures":
        """The same up to a scale and shift of each feature, which is cheaper."""
        return self._account(linear=True)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the user vouches for, in whichever accounts were drawn up."""
        accounts = (vars(self).get(name) for name in ("inputs", "linear_inputs"))
        return tuple(dict.fromkeys(claim for a in accounts if a for claim in a.assumptions))

    def _account(self, *, linear: bool) -> "CodedFeatures":
        from rademacher.models.fitted.preprocessing import account

        coded = account(self.steps, self.X, linear)
        return replace(coded, features=dense(coded.features))

    def checked_margins(self, margins: FloatArray) -> FloatArray:
        """Make sure that every row that the model really gets wrong has no positive margin."""
        wrong = self.observed.losses > 0
        # The model may work in float32, and break a near tie the other way.
        if (margins[wrong] > 1e-4 * np.abs(margins).max()).any():
            raise NoRoute(OTHER_PREDICTIONS)
        return np.where(wrong, np.minimum(margins, 0.0), margins)
