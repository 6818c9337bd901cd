"""Function classes, and the sums, multiples and unions that their operators make.

Those are function classes too, so they share this file. complexity/rules.py says what each does to
complexity.
"""

import math
from functools import cached_property, reduce
from itertools import chain
from numbers import Real
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from rademacher.classes import formulas
from rademacher.classes.family import Envelope, Family, norm
from rademacher.classes.foreign import Foreign
from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded, exactly
from rademacher.core.options import Bounds

_DEEPEST_NESTING = 100


class FunctionClass:
    """A class of functions, seen through their values on a sample of `n` examples.

    To add one, set `n` and `bounds` and write `suprema(signs)`, which returns **the sum, not the
    mean**. It gets -1 and +1 with one row of n for each draw, and returns one value per draw: the
    true maximum of sum_i sign_i f(z_i). Dividing by n would make every certificate false. If the
    maximum can only be searched for, write `search(signs)` in its place.

    Set `real_weights = True` if `suprema` is right for any real numbers in place of the signs.
    Set `returns_sums = True` if its sums are so small that they are refused as means.
    Set `binary = True` if every value is at one end of `bounds`. A binary class may also claim a
    `vc_dimension`, or have a method `log_growth(m)` that bounds the natural log of the number of
    its patterns on any m examples.

    Classes on one sample combine: `F + G` holds every sum, `c * F` every multiple, `F | G` the
    functions of both, and `F + values` shifts every function by the same one.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The range of every function on any example, not only on these.

    Examples
    --------
    >>> class Constants(rd.FunctionClass):
    ...     n, bounds = 2, (-1.0, 1.0)
    ...
    ...     def suprema(self, signs):
    ...         return np.abs(signs.sum(axis=1))
    >>> rd.exact(Constants()).value
    0.5
    """

    n: int
    bounds: Bounds | None = None
    """The range of every function on any example, not only on these. It is declared."""

    # Makes `array + F` call `F.__radd__`, not add F to each element.
    __array_ufunc__ = None

    def __add__(self, other: "FunctionClass | ArrayLike") -> "FunctionClass":
        if is_class(other):
            return Sum(self, cast(FunctionClass, other))
        if isinstance(other, Real):
            return Sum(self, Single.constant(checks.number(other, "A shift"), self.n))
        # The function's range on other examples is unknown, so the sum has no declared range.
        return Sum(self, Single(finite_array(other, "A shift", ndim=1)))

    __radd__ = __add__

    def __mul__(self, factor: float) -> "FunctionClass":
        return Scaled(self, factor)

    __rmul__ = __mul__

    def __neg__(self) -> "FunctionClass":
        return -1 * self

    def __sub__(self, other: "FunctionClass | ArrayLike") -> "FunctionClass":
        return -(-self + other)

    def __rsub__(self, other: "FunctionClass | ArrayLike") -> "FunctionClass":
        return -self + other

    def __or__(self, other: "FunctionClass") -> "FunctionClass":
        return Union(self, other)


class Builtin(Family, FunctionClass):
    """A class that the engine handles directly, and that combines with others."""


class _Adapted(Foreign, Builtin):
    """A caller's own class, which can then be combined like any other."""


def as_builtin(function_class: object, bounds: Bounds | None = None) -> Builtin:
    """Return any function class in the engine's form. `bounds` serve one that declares none."""
    if isinstance(function_class, Builtin):
        return function_class
    if is_class(function_class):
        return _Adapted(function_class, bounds)
    name = type(function_class).__name__
    if _has_maxima(function_class):
        raise TypeError(f"{name} has no attribute n. Set it to the number of examples.")
    if isinstance(function_class, FunctionClass):
        raise TypeError(f"{name} has no method suprema or search. Write one of them.")
    raise TypeError(
        f"A {name} is not a function class, which has n and a suprema or search method. Build one "
        "on an array: Finite(values) if each column is a function, or a class such as L2Ball(X) "
        "or Stumps(X) if the columns are features."
    )


def is_class(value: object) -> bool:
    """Whether `value` has what a function class needs."""
    return hasattr(value, "n") and _has_maxima(value)


def _has_maxima(value: object) -> bool:
    return hasattr(value, "suprema") or hasattr(value, "search")


class Single(Builtin):
    """One function, given by its value on each example."""

    label = "1 function"

    def __init__(self, values: Array) -> None:
        self._values, self.n = values.astype(np.float64), len(values)

    @classmethod
    def constant(cls, value: float, n: int) -> "Single":
        """Return the function that has this value on any example."""
        function = cls(np.full(n, value))
        function.bounds, function.vc_dimension = (value, value), 0
        return function

    def envelope(self) -> Envelope:
        return Envelope(self._values, self._values)

    def table(self) -> Array:
        return self._values[:, None]

    def maximise(self, signs: Signs) -> FloatArray:
        return signs.dot(self._values)

    def closed_form(self) -> Bounded:
        return exactly(0.0, self.n, "a single function")

    def worst_complexity(self) -> float:
        return 0.0


class Combination(Builtin):
    """A class built from parts, all on the same sample."""

    def __init__(self, *parts: FunctionClass) -> None:
        self.parts = tuple(map(as_builtin, parts))
        self.n = self.parts[0].n
        for part in self.parts:
            if part.n != self.n:
                raise InputError(
                    f"Classes can be combined only on the same sample, but {self.parts[0].label} "
                    f"has {self.n:,} examples and {part.label} has {part.n:,}."
                )
        self.depth: int = 1 + max(getattr(part, "depth", 0) for part in self.parts)
        if self.depth > _DEEPEST_NESTING:
            raise InputError(f"Classes can be nested at most {_DEEPEST_NESTING} deep.")
        claims = (claim for part in self.parts for claim in part.assumptions)
        self.assumptions = tuple(dict.fromkeys(claims))

    @cached_property
    def vc_dimension(self) -> int | None:  # type: ignore[override]
        """The least that the parts with these same patterns give."""
        known = (part.vc_dimension for part in self._counted_by())
        return min((each for each in known if each is not None), default=None)

    def log_patterns(self, m: int) -> float | None:
        known = (part.log_patterns(m) for part in self._counted_by())
        return min((each for each in known if each is not None), default=None)

    def is_two_valued(self) -> bool:
        return bool(self._counted_by())

    def doubts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(doubt for part in self.parts for doubt in part.doubts()))

    def _counted_by(self) -> tuple[Builtin, ...]:
        """Return two-valued classes, each with all of this one's patterns, if it has two values."""
        return ()

    def require_suprema(self) -> None:
        # The part that is in the way knows best what to do about it.
        if (obstacle := self.obstacle) is not None and obstacle is not self:
            obstacle.require_suprema()
        super().require_suprema()

    @property
    def obstacle(self) -> Family | None:
        return next(filter(None, (part.obstacle for part in self.parts)), None)

    def _ranges(self) -> Array | None:
        """Return the parts' declared ranges, one row each, if all have one."""
        ranges = [part.bounds for part in self.parts]
        return None if None in ranges else np.array(ranges)


def only_at(part: Builtin, ends: Bounds | None) -> bool:
    """Whether all of a part's values are among these two."""
    return set(part.bounds or ()) <= set(ends or ()) and part.is_two_valued()


class Algebraic(Combination):
    """A sum, union, multiple or hull, which is symmetric if all of its parts are."""

    def __init__(self, *parts: FunctionClass) -> None:
        super().__init__(*parts)
        self.symmetric = all(part.symmetric for part in self.parts)

    def hull_point(self) -> Array | None:
        points = (part.hull_point() for part in self.parts)
        return min((point for point in points if point is not None), key=norm, default=None)


class _Joined(Algebraic):
    """A sum or a union. Its ranges and maxima are those of its parts, joined in the same way."""

    _lowest: np.ufunc
    _highest: np.ufunc

    def __init__(self, *parts: FunctionClass) -> None:
        nested = (part.parts if isinstance(part, type(self)) else [part] for part in parts)
        super().__init__(*chain.from_iterable(nested))
        if (ranges := self._ranges()) is not None:
            lows, highs = ranges.T
            self.bounds = float(self._lowest.reduce(lows)), float(self._highest.reduce(highs))

    def envelope(self) -> Envelope:
        def join(a: Envelope, b: Envelope) -> Envelope:
            low, high = self._lowest(a.low, b.low), self._highest(a.high, b.high)
            return Envelope(low, high, float(self._highest(a.slack, b.slack)))

        return reduce(join, (part.envelope() for part in self.parts))

    def maximise(self, signs: Signs) -> FloatArray:
        return self._highest.reduce([part.maximise(signs) for part in self.parts])

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        return self._highest.reduce([part.maximise_weighted(weights) for part in self.parts])


class Sum(_Joined):
    """Every sum of one function from each part."""

    label, _lowest, _highest = "a sum of classes", np.add, np.add

    def worst_complexity(self) -> float | None:
        known = [worst for part in self.parts if (worst := part.worst_complexity()) is not None]
        return sum(known) if len(known) == len(self.parts) else None

    def _counted_by(self) -> tuple[Builtin, ...]:
        """A shift by constants keeps the patterns. Any other sum can take more values."""
        moving = [part for part in self.parts if not part.bounds or len(set(part.bounds)) > 1]
        # A vast shift can round the two values to one.
        apart = len(set(self.bounds or ())) == 2
        return (moving[0],) if apart and len(moving) == 1 and moving[0].is_two_valued() else ()

    def hull_point(self) -> Array | None:
        points = [point for part in self.parts if (point := part.hull_point()) is not None]
        return np.sum(points, axis=0) if len(points) == len(self.parts) else None


class Union(_Joined):
    """The functions of all the parts."""

    label, _lowest, _highest = "a union of classes", np.minimum, np.maximum

    def is_two_valued(self) -> bool:
        return all(only_at(part, self.bounds) for part in self.parts)

    def log_patterns(self, m: int) -> float | None:
        """The parts' counts add."""
        if not self.is_two_valued():
            return None
        logs = [each for part in self.parts if (each := part.log_patterns(m)) is not None]
        if len(logs) < len(self.parts):
            return None
        return min(float(np.logaddexp.reduce(logs)), m * math.log(2))

    @cached_property
    def vc_dimension(self) -> int | None:  # type: ignore[override]
        """The most examples on which Sauer's bounds, or better counts, add up to every pattern."""
        if not self.is_two_valued() or any(part.vc_dimension is None for part in self.parts):
            return None
        return formulas.largest_shattered(lambda m: self.log_patterns(m) or 0.0)


class Scaled(Algebraic):
    """Every function of a class, times one number."""

    def __init__(self, function_class: FunctionClass, factor: float) -> None:
        super().__init__(function_class)
        self.factor = checks.number(factor, "A class's factor")
        self.label = f"{self.factor:g} times {self.parts[0].label}"
        if (ranges := self._ranges()) is not None:
            self.bounds = float((self.factor * ranges).min()), float((self.factor * ranges).max())

    def envelope(self) -> Envelope:
        inner = self.parts[0].envelope()
        low, high = np.sort([self.factor * inner.low, self.factor * inner.high], axis=0)
        return Envelope(low, high, abs(self.factor) * inner.slack)

    def maximise(self, signs: Signs) -> FloatArray:
        return abs(self.factor) * self.parts[0].maximise(signs if self.factor >= 0 else -signs)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        turned = weights if self.factor >= 0 else -weights
        return abs(self.factor) * self.parts[0].maximise_weighted(turned)

    def worst_complexity(self) -> float | None:
        worst = self.parts[0].worst_complexity()
        return None if worst is None else abs(self.factor) * worst

    def _counted_by(self) -> tuple[Builtin, ...]:
        return self.parts if self.factor and self.parts[0].is_two_valued() else ()

    def hull_point(self) -> Array | None:
        point = super().hull_point()
        return None if point is None else self.factor * point
