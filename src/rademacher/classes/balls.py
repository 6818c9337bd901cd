"""Linear functions whose weights lie in a ball. There is no intercept: add a column of ones."""

import math
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rademacher.classes import formulas
from rademacher.classes.base import Builtin
from rademacher.classes.blocks import MatrixClass, RowBlocks
from rademacher.classes.family import Envelope, Sampler, norm, reduced_products
from rademacher.classes.signs import Signs, SignSource
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded, at_most
from rademacher.core.options import Bounds

_MOST_SUMS = 2**22
_RANGE_RULE = (
    "The range is plus or minus the radius times the largest {} that any input could have, not "
    "the largest in this sample."
)


class _LinearBall(MatrixClass):
    """By Hoelder's inequality, the best w . v in the ball is the radius times v's dual norm."""

    _name: str
    _dual: float
    symmetric = True

    def __init__(self, X: ArrayLike, *, radius: float = 1.0, bounds: Bounds | None = None) -> None:
        self.radius = checks.non_negative(radius, "radius")
        super().__init__(X, "X", partial(_scan, self.radius, self._dual))
        self.dimension = self._width
        self.draws_per_pass = _MOST_SUMS // self.dimension
        self.label = (
            f"the {self._name} ball of radius {self.radius:g}, dimension {self.dimension:,}"
        )
        self.declare(bounds)

    @cached_property
    def inputs(self) -> FloatArray:
        """The examples, one row each. A Dask array is loaded on first use, if it is small."""
        return self._blocks.local.values.astype(np.float64, copy=False)

    def _reach(self, vectors: Array) -> FloatArray:
        return self.radius * row_norms(vectors, self._dual)

    def maximise(self, signs: Signs) -> FloatArray:
        parts = signs.few_at_a_time(self.dimension)
        return np.concatenate([self._largest(self._blocks.local, few) for few in parts])

    def _largest(self, blocks: RowBlocks, signs: SignSource) -> FloatArray:
        sums = blocks.map(lambda b: signs.rows(b.start, len(b.values)).times(b.values))
        return self._reach(reduce(np.add, sums))

    def sampler(self) -> Sampler:
        """A ball is symmetric, so its suprema are centred already."""
        return Sampler(partial(self._largest, self._blocks), self._radii_norm)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        return reduced_products(self._reach, weights, self.inputs)

    def mean_square_from(self, origin: float) -> float:
        return sum(self._blocks.map(lambda block: block.envelope.squares_from(origin))) / self.n

    def largest_gaps(self, truth: Any) -> tuple[float, float]:
        gap = float(self._reach(self._column_gaps(truth)[None])[0])
        return gap, gap


class L1Ball(_LinearBall):
    """The functions w . x with |w|_1 <= radius: the LASSO's class.

    There is no intercept: add a column of ones for that.

    A Dask array is read chunk by chunk. What needs every row at once (a cover, Gaussian noise,
    signs for a combination of classes) loads it up to 20 million cells, and refuses a larger one.

    Parameters
    ----------
    X : array of shape (n, d)
        One row for each example.
    radius : float, default 1
        The greatest l1 norm of the weights.
    bounds : (float, float), optional
        The range of every function on any example, not only on these. A certificate needs one.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.
    dimension : int
        The number of features.

    Examples
    --------
    >>> round(rd.exact(rd.L1Ball([[1, 0], [0, 1]])).value, 3)
    0.5
    """

    _name, _dual = "l1", np.inf
    range_rule = _RANGE_RULE.format("absolute entry")

    @cached_property
    def longest_corner(self) -> float:
        """The radius times the largest Euclidean norm of a column."""
        norms = self._blocks.map(lambda block: row_norms(block.values.T, 2))
        return self.radius * float(reduce(np.hypot, norms).max())

    def closed_form(self) -> Bounded:
        """The ball is the hull of 2d signed coordinates, so Massart's lemma bounds it.

        Shalev-Shwartz and Ben-David (2014), Lemma 26.11, with the largest column norm.
        """
        value = formulas.massart(self.n, count=2 * self.dimension, radius=self.longest_corner)
        return at_most(value, self.n, f"Massart's lemma on the corners of {self.label}")

    def other_bounds(self) -> tuple[Bounded, ...]:
        n, rule = self.n, "radius times the largest entry times sqrt(2 ln 2d / n)"
        longest = self.extremes[1] * math.sqrt(n)
        return (at_most(formulas.massart(n, count=2 * self.dimension, radius=longest), n, rule),)


class L2Ball(_LinearBall):
    """The functions w . x with |w|_2 <= radius.

    There is no intercept: add a column of ones for that.

    A Dask array is read chunk by chunk. What needs every row at once (a cover, Gaussian noise,
    signs for a combination of classes) loads it up to 20 million cells, and refuses a larger one.

    Parameters
    ----------
    X : array of shape (n, d)
        One row for each example.
    radius : float, default 1
        The greatest l2 norm of the weights.
    bounds : (float, float), optional
        The range of every function on any example, not only on these. A certificate needs one.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.
    dimension : int
        The number of features.

    Examples
    --------
    >>> round(rd.exact(rd.L2Ball([[1, 0], [0, 1]])).value, 3)
    0.707
    """

    _name, _dual = "l2", 2
    range_rule = _RANGE_RULE.format("Euclidean norm")

    def closed_form(self) -> Bounded:
        """R <= radius |X|_F / n, by Jensen. Bartlett and Mendelson (2002), Lemma 22."""
        return _by_jensen(self, self._radii_norm)

    def other_bounds(self) -> tuple[Bounded, ...]:
        return (_by_longest(self.n, self.extremes[1]),)


class KernelBall(Builtin):
    """The functions of norm at most `radius` in the space of a kernel, whose Gram matrix is G.

    Parameters
    ----------
    G : array of shape (n, n)
        The kernel's value on each two examples: symmetric and positive semidefinite.
    radius : float, default 1
        The greatest norm of a function.
    bounds : (float, float), optional
        The range of every function on any example, not only on these. A certificate needs one.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.

    Examples
    --------
    >>> round(rd.upper_bound(rd.KernelBall(np.eye(100), radius=2)).value, 3)
    0.2
    """

    symmetric = True
    range_rule = _RANGE_RULE.format("sqrt(k(x, x))")

    def __init__(self, G: ArrayLike, *, radius: float = 1.0, bounds: Bounds | None = None) -> None:
        self.gram = _checked_gram(finite_array(G, "G", ndim=2))
        self.radius = checks.non_negative(radius, "radius")
        self.n = len(self.gram)
        self.label = f"the kernel ball of radius {self.radius:g}"
        self.declare(bounds)

    def envelope(self) -> Envelope:
        reach = self.radius * np.sqrt(np.maximum(np.diag(self.gram), 0.0))
        return Envelope(-reach, reach)

    def maximise(self, signs: Signs) -> FloatArray:
        squares = [
            (few.times(self.gram) * few.dense(0, self.n)).sum(axis=1)
            for few in signs.few_at_a_time(self.n)
        ]
        return self.radius * np.sqrt(np.maximum(np.concatenate(squares), 0.0))

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        squares = (weights @ self.gram * weights).sum(axis=1)
        return self.radius * np.sqrt(np.maximum(squares, 0.0))

    def other_bounds(self) -> tuple[Bounded, ...]:
        return (_by_longest(self.n, self.envelope().high.max()),)

    def closed_form(self) -> Bounded:
        """R <= radius sqrt(trace G) / n. Bartlett and Mendelson (2002), Lemma 22."""
        return _by_jensen(self, norm(self.envelope().high))


def row_norms(vectors: Array, order: float) -> FloatArray:
    """Return each row's l2 or l-infinity norm, with no overflow or underflow."""
    if order == np.inf:
        return np.maximum(vectors.max(axis=1), -vectors.min(axis=1).astype(np.float64))
    return np.hypot.reduce(vectors, axis=1, dtype=np.float64, initial=0.0)


def _scan(radius: float, dual: float, values: Array) -> tuple[Envelope, None]:
    reach = radius * row_norms(values, dual)
    return Envelope(-reach, reach), None


def _by_jensen(ball: Builtin, reach: float) -> Bounded:
    """`reach` is the Euclidean norm of the ball's largest values on the examples."""
    return at_most(reach / ball.n, ball.n, f"Jensen's inequality on {ball.label}")


def _by_longest(n: int, reach: float) -> Bounded:
    """Return Jensen's bound with every example at the largest value, `reach`."""
    return at_most(reach / math.sqrt(n), n, "radius times the longest example, over sqrt(n)")


def _checked_gram(matrix: Array) -> FloatArray:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A Gram matrix is n by n, and this one is {matrix.shape}.")
    gram = matrix.astype(np.float64)
    # A singular matrix has eigenvalues just below zero once its entries are rounded.
    precision = np.finfo(matrix.dtype if matrix.dtype.kind == "f" else np.float64).eps
    tolerance = max(precision, 1e-12) * len(gram) * np.abs(gram).max()
    if np.abs(gram - gram.T).max() > tolerance:
        raise InputError("A Gram matrix is symmetric, and this one is not.")
    least = np.linalg.eigvalsh(gram)[0]
    if least < -tolerance:
        raise InputError(
            f"The Gram matrix is not positive semidefinite: it has the eigenvalue {least:.3g}. "
            "Use a true kernel, such as the RBF, and keep its values at full precision."
        )
    return gram
