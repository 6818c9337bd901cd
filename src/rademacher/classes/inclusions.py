"""Hulls and subsets: classes that hold another, or lie inside one."""

from rademacher.classes.base import (
    Algebraic,
    Builtin,
    Combination,
    FunctionClass,
    Single,
    Union,
    as_builtin,
    only_at,
)
from rademacher.classes.family import Envelope, Family, takes_only
from rademacher.classes.signs import Signs
from rademacher.core.arrays import FloatArray


class _SameMaxima(Combination):
    """A class that has the maxima of its first part."""

    def envelope(self) -> Envelope:
        return self.parts[0].envelope()

    def maximise(self, signs: Signs) -> FloatArray:
        return self.parts[0].maximise(signs)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        return self.parts[0].maximise_weighted(weights)


class Hull(_SameMaxima, Algebraic):
    """Every weighted average of a class's functions. Its complexity is that of the class.

    Parameters
    ----------
    function_class : FunctionClass
        The functions to average.
    include_zero : bool, default False
        Let the weights add up to less than 1, which can raise the complexity.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.

    Examples
    --------
    >>> rd.exact(rd.Hull(rd.Finite([[0, 1], [1, 0]]))).value
    0.25
    """

    def __init__(self, function_class: FunctionClass, *, include_zero: bool = False) -> None:
        inner = as_builtin(function_class)
        super().__init__(Union(inner, Single.constant(0.0, inner.n)) if include_zero else inner)
        self.label = f"the hull of {inner.label}{' and zero' if include_zero else ''}"
        self.bounds = self.parts[0].bounds


class Subset(_SameMaxima):
    """A class that you declare to lie inside another, whose guarantees then cover it.

    Parameters
    ----------
    function_class : FunctionClass
        The smaller class.
    of : FunctionClass
        A class on the same examples that holds all of its functions. That is taken on trust.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.

    Examples
    --------
    >>> z = np.arange(100)
    >>> few = rd.Finite(z[:, None] <= np.arange(0, 100, 10))
    >>> inside = rd.Subset(few, of=rd.Thresholds(z))
    >>> rd.upper_bound(inside).value == rd.upper_bound(rd.Thresholds(z)).value
    True
    """

    def __init__(self, function_class: FunctionClass, *, of: FunctionClass) -> None:
        super().__init__(function_class, of)
        inner, outer = self.parts
        self.label = f"{inner.label}, inside {outer.label}"
        self.bounds = inner.bounds or outer.bounds

    @property
    def obstacle(self) -> Family | None:
        return self.parts[0].obstacle

    def envelope(self) -> Envelope:
        return self.parts[0 if self.obstacle is None else 1].envelope()

    def _counted_by(self) -> tuple[Builtin, ...]:
        inner = self.parts[0]
        # Values in between can be seen in a hull or a table, whatever has been declared.
        table = inner.table()
        if isinstance(inner, Hull) or (table is not None and not takes_only(table, self.bounds)):
            return ()
        return tuple(part for part in self.parts if only_at(part, self.bounds))
