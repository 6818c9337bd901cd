"""A fitted model, taken apart, beside the rows that it was fitted on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError, NoRoute
from rademacher.models.fitted.observed import Observed
from rademacher.models.fitted.rows import fingerprints
from rademacher.models.fitted.walk import settings_of, sklearn_name, steps_of

if TYPE_CHECKING:
    from rademacher.models.fitted.preprocessing import CodedFeatures


_Form = TypeVar("_Form")
OTHER_PREDICTIONS = "The model's predictions do not follow from its weights."


@dataclass(frozen=True, kw_only=True)
class RouteOptions:
    """What the user declared or supplied for particular routes. None means not given."""

    input_norm: float | None = None
    grid: Any = None
    unlabelled: Any = None
    refit: Callable[[Any, Any], Any] | None = None
    weight_steps: float | Mapping[str, float | None] | None = None
    tried: int = 1
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Training:
    """A fitted model, with its training rows and its losses on them.

    `estimator` is the last step, `steps` come before it, and all their settings were chosen from a
    list of so many `configurations`.
    """

    model: Any
    X: Any
    observed: Observed
    options: RouteOptions
    estimator: Any
    steps: list[Any]
    configurations: int
    _forms: dict[type, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: Any, X: Any, observed: Observed, options: RouteOptions | None = None
    ) -> "Training":
        """Open up any pipelines and searches around the last step."""
        options = options or RouteOptions()
        estimator, steps, configurations = model, [], options.tried
        while True:
            match sklearn_name(estimator):
                case "Pipeline":
                    *earlier, estimator = steps_of(estimator)
                    steps += earlier
                case "GridSearchCV" | "RandomizedSearchCV":
                    configurations *= len(estimator.cv_results_["params"])
                    estimator = estimator.best_estimator_
                case _:
                    return cls(model, X, observed, options, estimator, steps, configurations)

    @property
    def is_zero_one(self) -> bool:
        """Whether the loss is the error rate."""
        return self.observed.loss is None

    @cached_property
    def fingerprints(self) -> Array:
        """A number for each row of X, which only equal rows share."""
        return fingerprints(self.X)

    def paying(self, budget: Budget, nats: float) -> Budget:
        """Pay for the choice of settings, and for the `nats` that name the features."""
        return budget.each(self.configurations, "the settings tried").paying(nats, "the features")

    def form(self, kind: type[_Form]) -> _Form:
        """Return `kind.of(self)`, which several routes may need."""
        if kind not in self._forms:
            self._forms[kind] = cast(Any, kind).of(self)
        return self._forms[kind]

    def grid(self, features: int) -> list[Array] | None:
        """Return each feature's declared levels."""
        grid = self.options.grid
        if grid is None:
            return None
        if not hasattr(grid, "__len__") or not len(grid):
            raise InputError("grid must list the values that features can take.")
        if np.ndim(grid[0]) == 0:
            return [finite_array(grid, "grid", ndim=1)] * features
        if len(grid) != features:
            raise InputError(
                f"grid has levels for {len(grid):,} features; the trees take {features:,}."
            )
        return [finite_array(levels, "Each entry of grid", ndim=1) for levels in grid]

    @cached_property
    def kind(self) -> str:
        """The last step's scikit-learn class, or "" if it is anything else."""
        return sklearn_name(self.estimator)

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

        return account(self.steps, self.X, linear=linear)

    def checked_margins(self, margins: FloatArray) -> FloatArray:
        """Make sure that every row that the model really gets wrong has no positive margin."""
        wrong = self.observed.losses > 0
        # The model may work in float32, and break a near tie the other way.
        if (margins[wrong] > 1e-4 * np.abs(margins).max()).any():
            raise NoRoute(OTHER_PREDICTIONS)
        return np.where(wrong, np.minimum(margins, 0.0), margins)


def refuse_in_place_steps(model: Any) -> None:
    """Refuse a model that overwrites its input: the rows given are then no longer the raw ones."""
    for name, value in settings_of(model) if sklearn_name(model) else ():
        if name in ("copy", "copy_X") and value is False:
            raise InputError(
                f"{name}=False overwrites the training rows. Refit with it set to True."
            )
