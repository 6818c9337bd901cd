"""Lipschitz functions into [0, 1]. docs/proofs/lipschitz.md proves each supremum and bound."""

import numpy as np
from numpy.typing import ArrayLike

from rademacher._kernels.compiling import over_draws
from rademacher._kernels.sweeps import best_lipschitz
from rademacher.classes import formulas
from rademacher.classes.base import Builtin
from rademacher.classes.family import Family
from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded, at_most
from rademacher.core.progress import tracked

# The triangle inequality and each draw's assignment both take n^3 steps.
MOST_METRIC_POINTS = 1500
# Real weights need a linear programme with n^2 / 4 variables for each draw.
MOST_WEIGHTED_METRIC_POINTS = 200


class LipschitzBall(Builtin):
    """The functions into [0, 1] with |f(x) - f(y)| <= constant * distance(x, y).

    Parameters
    ----------
    z : array of shape (n,), optional
        Points on a line.
    distances : array of shape (n, n), optional
        In place of `z`, the distances between points of any metric space. Suprema are computed
        for up to 1,500 points, or 200 with Gaussian weights; `upper_bound` takes any number.
    constant : float
        The Lipschitz constant.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float)
        The range of the functions, 0 to 1.

    Examples
    --------
    >>> rd.exact(rd.LipschitzBall([0, 0.5, 1], constant=1)).value
    0.375
    """

    mirrored = True
    """1 - f has the range and the Lipschitz constant of f."""

    def __init__(
        self,
        z: ArrayLike | None = None,
        *,
        constant: float,
        distances: ArrayLike | None = None,
    ) -> None:
        if (z is None) == (distances is None):
            raise InputError(
                "Give either z, for points on a line, or distances=, an n by n matrix, not both."
            )
        self.constant = checks.non_negative(constant, "constant")
        self._space = (
            _Line(finite_array(z, "z", ndim=1), self.constant)
            if distances is None
            else _MetricSpace(finite_array(distances, "distances", ndim=2), self.constant)
        )
        self.n = self._space.n
        self.bounds = (0.0, 1.0)
        self.label = f"{self.constant:g}-Lipschitz functions on {self._space.name}"

    def hull_point(self) -> Array:
        return np.zeros(self.n)

    @property
    def obstacle(self) -> Family | None:
        is_slow = isinstance(self._space, _MetricSpace) and self.n > MOST_METRIC_POINTS
        return self if is_slow else None

    def require_suprema(self) -> None:
        if self.obstacle is not None:
            raise self._too_large(MOST_METRIC_POINTS, "Exact suprema")

    def _too_large(self, most: int, what: str) -> InputError:
        return InputError(
            f"{what} of {self.label} would take too long on {self.n:,} points: the limit is "
            f"{most:,}. upper_bound() and certify() still give a bound, from a cover of the points."
        )

    def maximise(self, signs: Signs) -> FloatArray:
        self.require_suprema()
        return signs.map_dense(self._space.for_signs)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        if isinstance(self._space, _MetricSpace) and self.n > MOST_WEIGHTED_METRIC_POINTS:
            raise self._too_large(MOST_WEIGHTED_METRIC_POINTS, "For real weights, the suprema")
        return self._space.for_weights(weights)

    def closed_form(self) -> Bounded:
        """Free the function on each of a few groups of points, and pay for its moves within them.

        Derived here. The groups depend only on the points, so the best grouping is free to choose.
        """
        total, groups = self._space.best_grouping()
        rule = f"{self.label}: a free level on each group of points ({groups:,}), plus moves within"
        return at_most(total / self.n, self.n, rule)


class _Line:
    """Sorted points, and how far a function can move between neighbours."""

    name = "a line"

    def __init__(self, points: Array, constant: float) -> None:
        self.n, self._order = len(points), np.argsort(points)
        ordered = points[self._order]
        with np.errstate(over="ignore"):
            if ordered.dtype.kind == "f":
                # Halves keep the widest gaps finite.
                moves = 2 * (constant * np.diff(ordered.astype(np.float64) / 2))
            else:
                # Floats would merge large integers. Unsigned differences of sorted ones are exact.
                moves = constant * np.diff(ordered.astype(np.uint64)).astype(np.float64)
        self._gaps = np.minimum(moves, 1.0)

    def for_weights(self, weights: FloatArray) -> FloatArray:
        return over_draws(best_lipschitz, np.ascontiguousarray(weights), self._order, self._gaps)

    for_signs = for_weights

    def best_grouping(self) -> tuple[float, int]:
        """Sum by parts within blocks of equal size, from the middle of each."""
        walks, position = formulas.mean_walks(self.n), np.arange(1, self.n)
        found = []
        for size in {-(-self.n // round(1.5**power)) for power in range(2 * self.n.bit_length())}:
            (whole, rest), before = divmod(self.n, size), position % size
            after = np.minimum(size - before, self.n - position)
            moves = self._gaps @ walks[np.minimum(before, after)]
            total = (whole * walks[size] + walks[rest]) / 2 + moves
            found.append((float(total), whole + (rest > 0)))
        return min(found)


class _MetricSpace:
    """How far a function can move between each two points."""

    name = "a metric space"

    def __init__(self, distances: Array, constant: float) -> None:
        matrix = _checked_distances(distances)
        self.n = len(matrix)
        with np.errstate(over="ignore"):
            self._moves = np.minimum(constant * matrix, 1.0)

    def for_signs(self, signs: FloatArray) -> FloatArray:
        """Any matching of the rarer sign bounds the supremum above, and the cheapest attains it."""
        from scipy.optimize import linear_sum_assignment

        best = np.maximum(signs.sum(axis=1), 0.0)
        for draw in tracked(range(len(signs)), "Matching"):
            costs = self._moves[np.ix_(signs[draw] > 0, signs[draw] < 0)]
            best[draw] += costs[linear_sum_assignment(costs)].sum()
        return best

    def for_weights(self, weights: FloatArray) -> FloatArray:
        draws = tracked(range(len(weights)), "Moving")
        return np.array([self._transport(weights[draw]) for draw in draws])

    def _transport(self, weights: FloatArray) -> float:
        """Solve the dual: any flow within the weights bounds the supremum from above."""
        from scipy import optimize, sparse

        supply, demand = weights[weights > 0], -weights[weights < 0]
        savings = 1 - self._moves[np.ix_(weights > 0, weights < 0)]
        sources, sinks = np.nonzero(savings)
        if not len(sources):
            return float(supply.sum())
        limits, unit = np.append(supply, demand), np.abs(weights).max()
        ends = np.append(sources, len(supply) + sinks), np.tile(np.arange(len(sources)), 2)
        uses = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(len(limits), len(sources)))
        solved = optimize.linprog(-savings[sources, sinks], A_ub=uses, b_ub=limits / unit)
        if not solved.success:
            raise InputError(f"The solver failed ({solved.message}). Use upper_bound().")
        # The solver meets its constraints only to a tolerance, so shrink the flow until it fits.
        flow = unit * np.maximum(solved.x, 0.0)
        fits = limits / np.maximum(uses @ flow, limits)
        flow *= np.minimum(fits[sources], fits[len(supply) + sinks])
        return float(supply.sum() - flow @ savings[sources, sinks])

    def best_grouping(self) -> tuple[float, int]:
        """Group the points about centres, adding the farthest point as a centre each time."""
        walks, nearest = formulas.mean_walks(self.n), np.zeros(self.n, dtype=np.int64)
        moves, found = np.full(self.n, np.inf), []
        centre = int(self._moves.sum(axis=1).argmin())
        for group in range(self.n):
            closer = self._moves[centre] < moves
            nearest[closer], moves[closer] = group, self._moves[centre, closer]
            found.append((float(walks[np.bincount(nearest)].sum() / 2 + moves.sum()), group + 1))
            centre = int(moves.argmax())
            if not moves[centre]:
                break
        return min(found)


def _checked_distances(given: Array) -> FloatArray:
    if given.shape[0] != given.shape[1]:
        raise InputError(
            f"distances must be n by n, and its shape is {given.shape}. For a matrix X of points, "
            "pass scipy.spatial.distance.cdist(X, X)."
        )
    matrix = given.astype(np.float64)
    precision = np.finfo(given.dtype if given.dtype.kind == "f" else np.float64).eps
    # Distances found through inner products are off by far more than one rounding.
    tolerance = max(8 * float(precision), 1e-7) * matrix.max()
    for wrong, rule in [
        (matrix < 0, "none can be negative"),
        (np.diag(np.diag(matrix) > tolerance), "a point is at distance 0 from itself"),
        (np.abs(matrix - matrix.T) > tolerance, "the matrix must be symmetric"),
    ]:
        if wrong.any():
            i, j = np.argwhere(wrong)[0]
            raise InputError(f"distances[{i}, {j}] is {matrix[i, j]:g}, but {rule}.")
    matrix = np.maximum(matrix, matrix.T)
    np.fill_diagonal(matrix, 0.0)
    # Only exactness needs the triangle inequality. The bound that remains past the limit does not.
    if len(matrix) <= MOST_METRIC_POINTS:
        _require_triangles(matrix, tolerance)
    return matrix


def _require_triangles(matrix: FloatArray, tolerance: float) -> None:
    """It holds exactly when no two rows differ anywhere by more than their points' distance."""
    from scipy.spatial.distance import pdist, squareform

    broken = squareform(pdist(matrix, "chebyshev")) > matrix + tolerance
    if broken.any():
        i, j = np.argwhere(broken)[0]
        k = np.abs(matrix[i] - matrix[j]).argmax()
        i, j = (i, j) if matrix[i, k] > matrix[j, k] else (j, i)
        raise InputError(
            f"distances breaks the triangle inequality: [{i}, {k}] is {matrix[i, k]:g}, but the "
            f"way through point {j} is {matrix[i, j] + matrix[j, k]:g}. If they are squared, take "
            "their roots. Otherwise scipy.sparse.csgraph.shortest_path mends them."
        )
