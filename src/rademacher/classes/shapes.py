"""Rectangles, halfspaces and trees: classes whose suprema need a sweep over the points."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rademacher._kernels.compiling import over_draws
from rademacher._kernels.rotations import best_halfplanes, turning_orders
from rademacher._kernels.segments import best_rectangles, best_trees
from rademacher.classes import formulas
from rademacher.classes.family import Family
from rademacher.classes.ordered import PointRules
from rademacher.classes.signs import Signs
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, counted
from rademacher.core.estimates import Bounded, at_most, scale_of

# A step is one update of a segment tree's node. These take a few minutes, and under a minute.
_MOST_STEPS = 10**11
_MOST_STEPS_UNASKED = 10**10
# What `best_evidence` takes unless told: at least so many draws, or all signs on so few examples.
_DRAWS_UNASKED = 16
_ENUMERATED_UNASKED = 14
# The orders take 2 n^2 bytes: 128 MB here.
_MOST_POINTS = 8000
# With magnitudes from 2^-400 to 2^400, the orientation tests cannot overflow or underflow.
_LARGEST_EXPONENT = 400


class Shapes(PointRules):
    """A class of shapes in any number of features, with a count of patterns and an exact sweep."""

    def __init__(self, X: ArrayLike) -> None:
        super().__init__(X, _exact_floats(finite_array(X, "X", ndim=2)))

    @abstractmethod
    def log_patterns(self, m: int) -> float:
        """Bound the log of how many patterns the class makes on any m points."""

    @abstractmethod
    def _out_of_reach(self) -> str | None:
        """Say why there is no exact search, if there is none."""

    @abstractmethod
    def _steps(self) -> int:
        """Return the cost of one draw. It depends on n and d alone, so the route does too."""

    @abstractmethod
    def _sweep(self, weights: FloatArray) -> FloatArray:
        """Return the true maximum for each row of weights."""

    @property
    def draws_unasked(self) -> int:
        """How many suprema can be computed in under a minute."""
        return 0 if self._out_of_reach() else _MOST_STEPS_UNASKED // self._steps()

    @property
    def obstacle(self) -> Family | None:
        """Itself, if even a few draws are too slow to run unasked."""
        needed = 2**self.n if self.n <= _ENUMERATED_UNASKED else _DRAWS_UNASKED
        return self if needed > self.draws_unasked else None

    def require_suprema(self) -> None:
        self.require_draws(1)

    def require_draws(self, draws: int) -> None:
        """Refuse work that would take too long, and name the bound that is still available."""
        most = 0 if self._out_of_reach() else _MOST_STEPS // self._steps()
        if draws <= most:
            return
        problem = self._out_of_reach() or (
            f"An exact search of {self.label} on {self.n:,} examples would take too long for "
            f"{counted(draws, 'draw')}. "
            + (f"Ask monte_carlo() for at most {most:,}." if most else "")
        )
        value = self.closed_form().value
        raise InputError(
            f"{problem.strip()} Counting patterns still bounds the complexity by "
            f"{scale_of(value).up(value)}: use upper_bound(), or certify() with no draws."
        )

    def maximise(self, signs: Signs) -> FloatArray:
        self.require_draws(len(signs))
        return signs.map_dense(self._sweep)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        self.require_draws(len(weights))
        return self._sweep(np.ascontiguousarray(weights))

    def closed_form(self) -> Bounded:
        log_patterns = self.log_patterns(self.n)
        value = formulas.massart_of_count(self.n, log_patterns, self.bounds)
        rule = f"Massart's lemma: {self.label} make about e^{log_patterns:.1f} patterns at most"
        return at_most(value, self.n, rule)

    @cached_property
    def _ranks(self) -> Array:
        """For each feature, a row of each point's place among the distinct values."""
        return np.array([np.unique(column, return_inverse=True)[1] for column in self.points.T])


class Rectangles(Shapes):
    """The indicators of upright rectangles: 1 where every feature is in its own interval, else 0.

    The empty set is one of them. Suprema are exact for one or two features, at n^2 log n steps a
    draw. For more, the complexity is bounded by counting patterns: the VC dimension is 2d.

    Parameters
    ----------
    X : array or frame of shape (n, d)
        One row for each example.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float)
        The range of the functions, 0 to 1.

    Examples
    --------
    >>> rd.exact(rd.Rectangles([[0, 0], [0, 1], [1, 0], [1, 1]])).value
    0.40625
    """

    def __init__(self, X: ArrayLike) -> None:
        super().__init__(X)
        self.bounds = (0.0, 1.0)
        self.label = f"rectangles on {counted(self.dimension, 'feature')}"
        self.vc_dimension = 2 * self.dimension

    def log_patterns(self, m: int) -> float:
        return formulas.log_boxes(m, self.dimension)

    def _out_of_reach(self) -> str | None:
        if self.dimension <= 2:
            return None
        return f"The true suprema of rectangles need 1 or 2 features, not {self.dimension:,}."

    def _steps(self) -> int:
        # Half of the points give a left edge, and on average half lie to its right.
        edges = 1 if self.dimension == 1 else self.n // 4 + 1
        return edges * self.n * self.n.bit_length()

    @cached_property
    def _cells(self) -> tuple[Array, Array, Array]:
        """Each example's distinct point, and those points' ranks across and up."""
        ranks = [np.zeros(self.n, np.int64), *self._ranks][-2:]
        # The sweep starts again at each value across, so that is the feature with fewer.
        across, up = sorted(ranks, key=np.max)
        distinct, groups = np.unique(across * self.n + up, return_inverse=True)
        return groups, distinct // self.n, distinct % self.n

    def _sweep(self, weights: FloatArray) -> FloatArray:
        groups, across, up = self._cells
        return over_draws(best_rectangles, _summed_by(groups, weights), across, up)


class Halfspaces(Shapes):
    """Rules that give +1 where w.x + b > 0 and -1 elsewhere, for every w and b.

    Suprema are exact for one feature, and for two on up to 8,000 examples, at n^2 steps a draw.
    Points may repeat or be collinear; they are taken as the floats given, with no tolerance.
    Otherwise the complexity is bounded by counting patterns: the VC dimension is d + 1.

    Parameters
    ----------
    X : array or frame of shape (n, d)
        One row for each example.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float)
        The range of the functions, -1 to 1.

    Examples
    --------
    >>> rd.exact(rd.Halfspaces([[0, 0], [0, 1], [1, 0], [1, 1]])).value
    0.9375
    """

    symmetric = True

    def __init__(self, X: ArrayLike) -> None:
        super().__init__(X)
        self.bounds = (-1.0, 1.0)
        self.label = f"halfspaces on {counted(self.dimension, 'feature')}"
        self.vc_dimension = self.dimension + 1

    def log_patterns(self, m: int) -> float:
        return formulas.log_halfspaces(m, self.dimension)

    def _out_of_reach(self) -> str | None:
        if self.dimension == 1:
            return None
        if self.dimension > 2:
            return f"The true suprema of halfspaces need 1 or 2 features, not {self.dimension:,}."
        if self.n > _MOST_POINTS:
            return (
                f"An exact search of half-planes keeps n^2 numbers in memory, and is limited to "
                f"{_MOST_POINTS:,} examples, not {self.n:,}."
            )
        if self._rescaled is None:
            return (
                "Half-planes cannot be searched exactly when a feature's nonzero values differ "
                "in size by a factor of over 1e240."
            )
        return None

    def _steps(self) -> int:
        return self.n * (self.n.bit_length() if self.dimension == 1 else self.n // 2 + 1)

    @cached_property
    def _rescaled(self) -> FloatArray | None:
        """The points, each feature times a power of two, which changes no pattern."""
        _, largest = np.frexp(np.abs(self.points).max(axis=0))
        points: FloatArray = np.ldexp(self.points, _LARGEST_EXPONENT - largest)
        too_small = (np.abs(points) < 2.0**-_LARGEST_EXPONENT) & (self.points != 0)
        return None if too_small.any() else points

    @cached_property
    def _turns(self) -> tuple[Array, Array]:
        """Each example's distinct point, and the order of the others about each of those."""
        assert self._rescaled is not None
        across, up = self._ranks
        _, first, groups = np.unique(across * self.n + up, return_index=True, return_inverse=True)
        return groups, turning_orders(self._rescaled[first, 0], self._rescaled[first, 1])

    def _sweep(self, weights: FloatArray) -> FloatArray:
        if self.dimension == 1:
            return self._best_stumps(weights)
        groups, turns = self._turns
        return over_draws(best_halfplanes, _summed_by(groups, weights), turns)


class Trees(Shapes):
    """Decision trees with -1 or +1 on each leaf, and at most `depth` cuts on the way to it.

    Each cut compares one feature with a number. Suprema are exact up to depth 2, at d^2 n log n
    steps a draw. For deeper trees, the complexity is bounded by counting patterns.

    Parameters
    ----------
    X : array or frame of shape (n, d)
        One row for each example.
    depth : int, default 2
        From 1, which gives stumps, to 40.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float)
        The range of the functions, -1 to 1.

    Examples
    --------
    >>> rd.exact(rd.Trees([[0, 0], [0, 1], [1, 0], [1, 1]], depth=2)).value
    1.0
    """

    symmetric = True

    def __init__(self, X: ArrayLike, *, depth: int = 2) -> None:
        super().__init__(X)
        self.bounds = (-1.0, 1.0)
        self.depth = formulas.tree_depth(depth)
        self.label = f"trees of depth {self.depth} on {counted(self.dimension, 'feature')}"
        self.vc_dimension = formulas.largest_shattered(self.log_patterns)

    def log_patterns(self, m: int) -> float:
        return formulas.log_trees(m, self.dimension, self.depth)

    def _out_of_reach(self) -> str | None:
        if self.depth <= 2:
            return None
        return f"The true suprema of trees need a depth of 1 or 2, not {self.depth}."

    def _steps(self) -> int:
        sweeps = self.dimension if self.depth == 1 else 2 * self.dimension**2
        return sweeps * self.n * self.n.bit_length()

    @cached_property
    def _orders(self) -> tuple[Array, Array]:
        """For each feature, the points in rising and in falling order."""
        rising = np.argsort(self._ranks, axis=1)
        return rising, rising[:, ::-1].copy()

    def _sweep(self, weights: FloatArray) -> FloatArray:
        if self.depth == 1:
            return self._best_stumps(weights)
        return over_draws(best_trees, weights, self._ranks, *self._orders)


def _summed_by(groups: Array, weights: FloatArray) -> FloatArray:
    """Add up each row's weights within groups, which are numbered from 0 with none empty."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return np.ascontiguousarray(np.add.reduceat(weights[:, order], starts, axis=1))


def _exact_floats(given: Array) -> FloatArray:
    """Return a read-only copy in float64. Rounding could merge points, and hide patterns."""
    points = given.astype(np.float64)
    if given.dtype.kind in "iu":
        for row, column in np.argwhere(np.abs(points) >= 2**53):
            if int(points[row, column]) != int(given[row, column]):
                raise InputError(
                    f"X[{row}, {column}] is {given[row, column]}, which a float cannot hold "
                    "exactly. Subtract a fixed origin from that column, or convert X to floats."
                )
    points.flags.writeable = False
    return points
