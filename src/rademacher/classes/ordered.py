"""Classes that see only the order of each feature: thresholds, intervals and stumps."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rademacher._kernels.compiling import over_draws
from rademacher._kernels.sweeps import best_runs
from rademacher._kernels.walks import byte_table, reorder_bits, walk_extremes
from rademacher.classes import formulas
from rademacher.classes.base import Builtin
from rademacher.classes.family import Family, Sampler
from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, counted
from rademacher.core.estimates import Bounded, at_most, exactly
from rademacher.core.options import Bounds
from rademacher.core.progress import tracked

# One draw for a union of intervals takes n times count steps.
_MOST_STEPS = 10**8


class _Walk(NamedTuple):
    """Extremes of the running sum of signs, taken in order of value, for each draw."""

    highest: Array
    lowest: Array
    rise: Array


class Ordering:
    """One column in sorted order. A cut can fall only where the value changes."""

    def __init__(self, values: Array) -> None:
        self._values = values
        self.sorted = np.sort(values)
        self.ends_a_tie = np.append(self.sorted[1:] != self.sorted[:-1], True)
        self.distinct = int(self.ends_a_tie.sum())
        self._stops = np.packbits(self.ends_a_tie, bitorder="little")

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._values)

    def walk(self, signs: Signs, *, presorted: bool = False) -> _Walk:
        packed = signs.words.view(np.uint8)
        if not presorted:
            packed = over_draws(reorder_bits, packed, self._order)
        return _Walk(*over_draws(walk_extremes, packed, self._stops, byte_table()).T)

    def sums_at_cuts(self, weights: FloatArray) -> FloatArray:
        """Return each row's running sum wherever a tie ends. The last is its total."""
        return np.cumsum(weights[:, self._order], axis=1)[:, self.ends_a_tie]

    def best_runs(self, weights: FloatArray, count: int) -> FloatArray:
        """Return each row's best total over a union of `count` intervals."""
        rows = np.ascontiguousarray(weights)
        return over_draws(best_runs, rows, self._order, self.ends_a_tie, count)


class PointRules(Builtin):
    """A class with two values, on points with one row each. `given` is what they were read from."""

    bounds: Bounds

    def __init__(self, given: Any, points: Array) -> None:
        self.points, (self.n, self.dimension) = points, points.shape
        self.feature_names, self.index = _names_of(given), getattr(given, "index", None)

    def is_two_valued(self) -> bool:
        return True

    def hull_point(self) -> Array:
        return np.zeros(self.n)

    @cached_property
    def _orderings(self) -> list[Ordering]:
        return [Ordering(column) for column in self.points.T]

    def _best_stumps(self, weights: FloatArray) -> FloatArray:
        """Return the maxima of -1 and 1 on the two sides of a cut in any one feature."""
        best = np.zeros(len(weights))
        for ordering in self._orderings:
            below = ordering.sums_at_cuts(weights)
            best = np.maximum(best, np.abs(2 * below - below[:, -1:]).max(axis=1))
        return best


def _names_of(data: Any) -> tuple[str, ...] | None:
    """Return a frame's column names or a Series' name, as text, if it has any."""
    columns = getattr(data, "column_names", getattr(data, "columns", None))
    # A Series offers its index labels as attributes, so its shape is what tells it from a frame.
    if columns is not None and len(data.shape) == 2:
        return tuple(map(str, columns))
    name = getattr(data, "name", None)
    return None if name is None or name == "" else (str(name),)


class _Indicators(PointRules):
    """Indicators of sets of one real variable. The empty set is one of them."""

    vc_dimension: int
    _extreme: str
    _formula: Callable[[int], float]

    def __init__(self, z: ArrayLike) -> None:
        super().__init__(z, finite_array(z, "z", ndim=1)[:, None])
        self.bounds = (0.0, 1.0)
        (self._ordering,) = self._orderings

    def log_patterns(self, m: int) -> float:
        """Sauer's bound is attained: m + 1 for thresholds, and two cuts for each interval."""
        return formulas.log_sauer(m, self.vc_dimension)

    def maximise(self, signs: Signs) -> FloatArray:
        return getattr(self._ordering.walk(signs), self._extreme).astype(np.float64)

    def sampler(self) -> Sampler:
        """Read random signs as if already in sorted order, which leaves their law the same."""

        def draw(signs: Signs) -> FloatArray:
            walk = self._ordering.walk(signs, presorted=True)
            return getattr(walk, self._extreme) - signs.totals() / 2

        return Sampler(draw, reach=math.sqrt(self.n) / 2)

    def closed_form(self) -> Bounded:
        value = self._formula(self.n)
        if self._ordering.distinct == self.n <= formulas.LARGEST_INTERVALS_N:
            return exactly(value, self.n, f"{self.label} on distinct points: exact formula")
        return at_most(value, self.n, f"{self.label}: at most their value without ties")

    def without_formula(self) -> str:
        distinct = self._ordering.distinct
        if distinct < self.n:
            return f"{self.label} with tied values ({distinct:,} of {self.n:,} are distinct)"
        return f"{self.label} on more than {formulas.LARGEST_INTERVALS_N:,} examples"

    def worst_complexity(self) -> float | None:
        return self._formula(self.n)

    def _cdf_gaps(self, cdf: Any) -> FloatArray:
        """Return true minus sample CDF just below and at each value, between two zeros."""
        if not callable(cdf):
            raise InputError("truth must be the true CDF: a function of an array.")
        ends = self._ordering.ends_a_tie
        values = self._ordering.sorted[ends].astype(np.float64)
        at = (np.flatnonzero(ends) + 1) / self.n
        below = np.append(0.0, at[:-1])
        gaps = np.column_stack([cdf(np.nextafter(values, -np.inf)) - below, cdf(values) - at])
        return np.pad(gaps.ravel(), 1)


class Thresholds(_Indicators):
    """The indicators 1[z <= t], for every t.

    Parameters
    ----------
    z : array of shape (n,)
        One value for each example.

    Attributes
    ----------
    points : array of shape (n, 1)
        The values, in the precision that they came in.
    feature_names : tuple of str, or None
        The name of `z`, if it is a named Series.

    Examples
    --------
    >>> round(rd.exact(rd.Thresholds([1, 2])).value, 6)
    0.375
    """

    label = "thresholds"
    _extreme = "highest"
    _formula = staticmethod(formulas.thresholds)
    vc_dimension = 1

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        return self._ordering.sums_at_cuts(weights).max(axis=1, initial=0.0)

    def largest_gaps(self, truth: Any) -> tuple[float, float]:
        gaps = self._cdf_gaps(truth)
        return float(gaps.max()), float(-gaps.min())


class Intervals(_Indicators):
    """The indicators 1[a <= z <= b], for every a and b, or of unions of such intervals.

    Parameters
    ----------
    z : array of shape (n,)
        One value for each example.
    count : int
        The most intervals in a union.

    Attributes
    ----------
    points : array of shape (n, 1)
        The values, in the precision that they came in.
    feature_names : tuple of str, or None
        The name of `z`, if it is a named Series.

    Examples
    --------
    >>> rd.Intervals([1, 2, 3, 4, 5], count=2).suprema([1, -1, 1, -1, 1]).tolist()
    [2.0]
    """

    label = "intervals"
    _extreme = "rise"
    _formula = staticmethod(formulas.intervals)

    def __init__(self, z: ArrayLike, *, count: int = 1) -> None:
        super().__init__(z)
        self.count = checks.count(count, "count")
        self.vc_dimension = 2 * self.count
        # This many can already pick out any set of the sample's values.
        self._runs = min(self.count, (self._ordering.distinct + 1) // 2)
        if self.count > 1:
            self.label = f"unions of {self.count:,} intervals"

    @property
    def obstacle(self) -> Family | None:
        is_slow = self._runs > 1 and self._runs * self._ordering.distinct > _MOST_STEPS
        return self if is_slow else None

    def require_suprema(self) -> None:
        if self.obstacle is not None:
            raise InputError(
                f"Exact suprema of {self.label} would take too long on "
                f"{self._ordering.distinct:,} distinct values: the limit on their product is "
                f"{_MOST_STEPS:,}. upper_bound() and certify() still give a bound, from the "
                "number of patterns."
            )

    def maximise(self, signs: Signs) -> FloatArray:
        if self.count == 1:
            return super().maximise(signs)
        return signs.map_dense(self.maximise_weighted)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        self.require_suprema()
        return self._ordering.best_runs(weights, self._runs)

    def sampler(self) -> Sampler:
        return super().sampler() if self.count == 1 else Builtin.sampler(self)

    def without_formula(self) -> str:
        return super().without_formula() if self.count == 1 else self.label

    def worst_complexity(self) -> float | None:
        """Other formulas are only bounds, and drawing signs does better than they do."""
        is_exact = self.count == 1 and self.n <= formulas.LARGEST_INTERVALS_N
        return super().worst_complexity() if is_exact else None

    def closed_form(self) -> Bounded:
        """A union is a sum of disjoint intervals, and Massart's lemma bounds its patterns."""
        if self.count == 1:
            return super().closed_form()
        by_sum = self._runs * formulas.intervals(self.n)
        by_count = math.sqrt(self.log_patterns(self._ordering.distinct) / (2 * self.n))
        if by_sum < by_count:
            return at_most(by_sum, self.n, f"{self.label}: at most {self._runs:,} times one")
        return at_most(by_count, self.n, f"Massart's lemma on the patterns of {self.label}")

    def largest_gaps(self, truth: Any) -> tuple[float, float]:
        gaps = self._cdf_gaps(truth)
        if self.count > 1:
            self.require_suprema()
            steps = np.diff(gaps)
            in_order, runs = Ordering(np.arange(len(steps))), min(self.count, len(steps))
            rises = in_order.best_runs(np.array([steps, -steps]), runs)
            return float(rises[0]), float(rises[1])
        above, below = gaps - np.minimum.accumulate(gaps), np.maximum.accumulate(gaps) - gaps
        return float(above.max()), float(below.max())


class Stumps(PointRules):
    """Rules that give +1 on one side of a cut in one feature and -1 on the other, either way
    round. The two constants are among them.

    Parameters
    ----------
    X : array of shape (n, d)
        One row for each example.

    Attributes
    ----------
    points : array of shape (n, d)
        The values, in the precision that they came in.
    feature_names : tuple of str, or None
        The columns' names, if `X` is a frame.

    Examples
    --------
    >>> rd.Stumps([[1, 5], [2, 3], [3, 4]]).suprema([1, -1, 1]).tolist()
    [3.0]
    """

    symmetric = True

    def __init__(self, X: ArrayLike) -> None:
        super().__init__(X, finite_array(X, "X", ndim=2))
        self.bounds = (-1.0, 1.0)
        self.label = f"stumps on {counted(self.dimension, 'feature')}"
        self.vc_dimension = formulas.largest_shattered(self.log_patterns)

    def log_patterns(self, m: int) -> float:
        return formulas.log_trees(m, self.dimension, depth=1)

    def maximise(self, signs: Signs) -> FloatArray:
        totals, best = signs.totals(), np.zeros(len(signs))
        for ordering in tracked(self._orderings, "Scanning"):
            walk = ordering.walk(signs)
            best = np.max([best, 2 * walk.highest - totals, totals - 2 * walk.lowest], axis=0)
        return best

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        return self._best_stumps(weights)

    def closed_form(self) -> Bounded:
        count = 2 + 2 * sum(ordering.distinct - 1 for ordering in self._orderings)
        value = formulas.massart(self.n, count=count, radius=math.sqrt(self.n))
        return at_most(value, self.n, f"Massart's lemma: {self.label} make {count:,} patterns")
