"""Classes written outside the engine, adapted to it and checked as they run."""

from typing import Any

import numpy as np

from rademacher.classes.base import Builtin, Envelope
from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.options import Bounds


def as_builtin(function_class: object, bounds: Bounds | None = None) -> Builtin:
    """Return any function class in the engine's form. `bounds` serve one that declares none."""
    if isinstance(function_class, Builtin):
        return function_class
    if not is_class(function_class):
        raise TypeError(
            f"A {type(function_class).__name__} is not a function class, which has n and a "
            "suprema or search method. For a matrix of values, use Finite(values)."
        )
    return Foreign(function_class, bounds)


def is_class(value: object) -> bool:
    """Whether `value` has what a function class needs."""
    return hasattr(value, "n") and (hasattr(value, "suprema") or hasattr(value, "search"))


class Foreign(Builtin):
    """An object with `n`, `bounds`, and `suprema` or `search`."""

    def __init__(self, source: Any, bounds: Bounds | None) -> None:
        self._source = source
        self.label = type(source).__name__
        self.n = checks.count(source.n, f"{self.label}.n")
        self.declare(bounds if (own := getattr(source, "bounds", None)) is None else own)

    @property
    def obstacle(self) -> Builtin | None:
        return None if hasattr(self._source, "suprema") else self

    def envelope(self) -> Envelope:
        if self.bounds is None:
            raise InputError(f"{self.label} declares no range. Set its bounds to (low, high).")
        return Envelope(np.full(self.n, self.bounds[0]), np.full(self.n, self.bounds[1]))

    def maximise(self, signs: Signs) -> FloatArray:
        return np.concatenate([self._call(few) for few in signs.few_at_a_time(self.n)])

    def _call(self, signs: Signs) -> FloatArray:
        method = "suprema" if self.obstacle is None else "search"
        name = f"The result of {self.label}.{method}"
        sums = finite_array(getattr(self._source, method)(signs.dense(0, self.n)), name, ndim=1)
        if len(sums) != len(signs):
            raise InputError(f"{name} has {len(sums):,} values for {len(signs):,} rows of signs.")
        if self.bounds is not None:
            low, high = self.bounds
            excess = np.abs(sums - signs.totals() * (low + high) / 2)
            if excess.max() > self.n * (high - low) / 2 * (1 + 1e-9):
                raise InputError(
                    f"{name} is impossible for values from {low:g} to {high:g}. Correct its bounds."
                )
        return sums.astype(np.float64)
