"""A fitted model, taken apart, beside the rows that it was fitted on."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import NoRoute
from rademacher.models.observing import Observed

if TYPE_CHECKING:
    from rademacher.models.preprocessing import Coded


@dataclass(frozen=True, eq=False)
class Training:
    """`estimator` is the last step, `steps` come before it, and `search_nats` pays for having
    chosen all their settings from a list."""

    model: Any
    X: Any
    observed: Observed
    estimator: Any
    steps: list[Any]
    search_nats: float
    input_norm: float | None = None

    @classmethod
    def of(cls, model: Any, X: Any, observed: Observed, **options: Any) -> "Training":
        """Open up any pipelines and searches around the last step."""
        estimator, steps, nats = model, [], 0.0
        while True:
            match sklearn_name(estimator):
                case "Pipeline":
                    *earlier, estimator = (step for _, step in estimator.steps)
                    steps += earlier
                case "GridSearchCV" | "RandomizedSearchCV":
                    nats += math.log(len(estimator.cv_results_["params"]))
                    estimator = estimator.best_estimator_
                case _:
                    return cls(model, X, observed, estimator, steps, nats, **options)

    @cached_property
    def kind(self) -> str:
        """The last step's scikit-learn class, or "" if it is anything else."""
        return sklearn_name(self.estimator)

    @cached_property
    def inputs(self) -> "Coded":
        """What the last step sees, and the cost of everything learned before it."""
        return self._account(linear=False)

    @cached_property
    def linear_inputs(self) -> "Coded":
        """The same up to a scale and shift of each feature, which is cheaper."""
        return self._account(linear=True)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the user vouches for, in whichever accounts were drawn up."""
        accounts = (vars(self).get(name) for name in ("inputs", "linear_inputs"))
        return tuple(dict.fromkeys(claim for a in accounts if a for claim in a.assumptions))

    def _account(self, *, linear: bool) -> "Coded":
        from rademacher.models.preprocessing import account

        coded = account(self.steps, self.X, linear=linear)
        return replace(coded, nats=coded.nats + self.search_nats)

    def checked_margins(self, margins: FloatArray) -> FloatArray:
        """Make sure that every row that the model really gets wrong has no positive margin."""
        wrong = self.observed.losses > 0
        # The model may work in float32, and break a near tie the other way.
        if (margins[wrong] > 1e-4 * np.abs(margins).max()).any():
            raise NoRoute("The model's predictions do not follow from its weights.")
        return np.where(wrong, np.minimum(margins, 0.0), margins)


def sklearn_name(value: object) -> str:
    """Return the name of a scikit-learn class. A subclass may behave otherwise, and gets ""."""
    kind = type(value)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else ""
