"""Covers and packings of a class, and what Dudley's and Sudakov's bounds make of them.

Distance is the root mean square over the examples. docs/proofs/gaussian.md has the proofs.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from rademacher.classes.base import Builtin, FunctionClass, as_builtin
from rademacher.classes.ordered import Intervals, Stumps, Thresholds
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, counted
from rademacher.core.estimates import UpperBound, at_most, draw_complexity, scale_of
from rademacher.core.result import Report, Result
from rademacher.core.view import LOW_FIGURE, Sheet, View, scalar_fields

# More than the rounding of any distance, and than the error of the quadrature.
_MARGIN = 1e-8
_SMALL_PRINT = (
    "Distance is the root mean square over these examples. The functions are picked farthest "
    "first, so the least cover may be smaller, and the largest packing larger.",
    "Dudley's bound is for study: upper_bound() and monte_carlo() are usually several times lower.",
)
MOST_FUNCTIONS = 4000
MOST_VALUES = 5 * 10**7
# Comparing every two of K functions takes n K^2 / 2 steps: several seconds at this limit.
MOST_STEPS = 10**10


@dataclass(frozen=True, slots=True, repr=False)
class GaussianFloor(Report):
    """A value that the Gaussian complexity is never below. No theorem accepts it.

    Attributes
    ----------
    value : float
        The floor, by Sudakov's bound.
    n : int
        The number of examples.
    size : int
        How many functions it rests on.
    separation : float
        Each two of them are at least this far apart.
    """

    value: float
    n: int
    size: int
    separation: float

    def view(self) -> View:
        apart = scale_of(self.separation).down(self.separation)
        basis = f"Sudakov's bound, from {counted(self.size, 'function')} at least {apart} apart."
        return View(
            f"Gaussian complexity on {counted(self.n, 'example')}",
            [("At least", scale_of(self.value).down(self.value))],
            (),
            [basis, "A floor cannot support a certificate."],
            [scalar_fields(self)],
            figure_size=LOW_FIGURE,
        )

    def draw(self, ax: Any) -> None:
        # A bar's label is rounded up, which a floor must not be.
        shown = float(scale_of(10 * self.value).down(self.value).replace(",", ""))
        draw_complexity(ax, self.n, {"Sudakov's floor": shown}, "gaussian")


@dataclass(frozen=True, kw_only=True, repr=False)
class Covering(Result):
    """Covers and packings of a class at every radius.

    Attributes
    ----------
    dudley : UpperBound
        Dudley's entropy integral: its `value` bounds the Rademacher complexity from above.
    sudakov : GaussianFloor
        Its `value` bounds the Gaussian complexity from below. No theorem accepts it.
    radii : tuple of float
        Every function is within `radii[m - 1]` of one of the first m picked. The last is 0.
    order : tuple of int
        The functions in the order picked, without duplicates. For a table, they are its columns.
    function_class : str
        The class, in words.
    n : int
        The number of examples.

    Examples
    --------
    >>> found = rd.covering(rd.Thresholds([1, 2, 3, 4]))
    >>> found.cover(0.5), found.cover(0)
    (3, 5)
    """

    function_class: str
    n: int
    dudley: UpperBound
    sudakov: GaussianFloor
    radii: tuple[float, ...]
    order: tuple[int, ...]

    def cover(self, eps: float) -> int:
        """Return the size of a set of the functions that has one within `eps` of every function.

        The covering number is at most this, and at least `packing(2 * eps)`.
        """
        eps = checks.non_negative(eps, "eps")
        return 1 + sum(radius > eps for radius in self.radii)

    def packing(self, eps: float) -> int:
        """Return the size of a set of the functions that are all more than `eps` apart.

        The packing number is at least this, and at most `cover(eps / 2)`. The set is the cover's
        own: each of its functions was picked because the earlier ones did not cover it.
        """
        return self.cover(eps)

    def view(self) -> View:
        ceiling, floor = self.dudley.value, self.sudakov.value
        answer = [
            ("Dudley", f"Rademacher complexity at most {scale_of(ceiling).up(ceiling)}"),
            ("Sudakov", f"Gaussian complexity at least {scale_of(floor).down(floor)}"),
            ("Distinct", counted(len(self.order), "function")),
        ]
        # Rounded first, so that the counts are those at the radius shown.
        shown = {float(f"{self.radii[0] * share:.2g}") for share in (1, 0.7, 0.5, 0.3, 0.2, 0.1, 0)}
        rows = [
            (f"{eps:g}", f"{self.packing(2 * eps):,}", f"{self.cover(eps):,}")
            for eps in sorted(shown, reverse=True)
        ]
        sheet = Sheet("The size of the least cover.", ("Radius", "At least", "At most"), rows, 0)
        records = [
            {"size": size, "function": function, "radius": radius}
            for size, (function, radius) in enumerate(zip(self.order, self.radii, strict=True), 1)
        ]
        title = f"Covers of {self.function_class}, on {counted(self.n, 'example')}"
        return View(title, answer, [sheet], _SMALL_PRINT, records)

    def draw(self, ax: Any) -> None:
        radii, sizes = np.array(self.radii[::-1]), np.arange(len(self.radii), 0, -1)
        edge, sizes = 1.1 * self.radii[0] or 1.0, np.append(sizes, 1)
        ax.step(np.append(radii, edge), sizes, where="post", label="at most: a cover")
        label = "at least: a packing at twice the radius"
        ax.step(np.append(radii / 2, edge), sizes, where="post", linestyle="--", label=label)
        ax.set(xlim=(0, edge), yscale="log", ylabel="Functions in the least cover")
        ticks = [10**power for power in range(len(str(sizes[0])))]
        ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.tick_params(axis="y", which="minor", labelleft=False)
        ax.set_xlabel("Radius, as a root mean square")
        ax.set_title(f"Covering numbers on {counted(self.n, 'example')}")
        ax.legend(loc="upper right")


def covering(function_class: FunctionClass) -> Covering:
    """Cover and pack a class at every radius, and bound its complexity from both.

    Parameters
    ----------
    function_class : Finite, Thresholds, Intervals or Stumps
        Up to 4,000 functions, and fewer beyond 1,250 examples: n K^2 is at most 2e10.

    Returns
    -------
    Covering
        The sizes of covers and packings, with Dudley's and Sudakov's bounds.

    Examples
    --------
    >>> found = rd.covering(rd.Thresholds([1, 2, 3, 4]))
    >>> found.cover(0.5), found.packing(0.5)
    (3, 3)
    """
    family = as_builtin(function_class)
    distances, spread = _distances(listed(family))
    order, radii = _farthest_first(distances)
    return Covering(
        function_class=family.label,
        n=family.n,
        dudley=dudley(radii, min(spread, radii[0]), family.n),
        sudakov=sudakov(radii, family.n),
        radii=tuple(radii.tolist()),
        order=tuple(order),
    )


def dudley(radii: FloatArray, spread: float, n: int) -> UpperBound:
    """Return the least 4a + (12 / sqrt n) times the integral of sqrt(ln N) from a to spread / 2.

    It bounds the Rademacher complexity of any class within `spread` of one point, where N(x) is
    the size of a cover of radius x. This is `dudley_entropy_integral` in the Lean library
    lean-rademacher. The best a is where the integrand crosses 4.
    """
    ends = np.minimum(radii, spread / 2)
    heights = np.minimum(12 * np.sqrt(np.log(np.arange(2, len(radii) + 1)) / n), 4.0)
    value = float(heights @ (ends[:-1] - ends[1:])) * (1 + _MARGIN)
    return at_most(value, n, f"Dudley's entropy integral over {counted(len(radii), 'function')}")


def sudakov(radii: FloatArray, n: int) -> GaussianFloor:
    """Return the largest eps e_M / sqrt(2n), over M functions that are at least eps apart.

    e_M is the expected maximum of M standard normals. By the Sudakov-Fernique inequality.
    """
    if len(radii) == 1:
        return GaussianFloor(0.0, n, 1, 0.0)
    floors = radii[:-1] * expected_maxima(np.arange(2, len(radii) + 1)) / math.sqrt(2 * n)
    best = int(floors.argmax())
    return GaussianFloor(float(floors[best]) * (1 - _MARGIN), n, best + 2, float(radii[best]))


def expected_maxima(sizes: Array) -> FloatArray:
    """Return the expected maximum of so many standard normals, by the trapezoidal rule."""
    x, step = np.linspace(-10, 10, 401, retstep=True)
    densities = np.exp(np.outer(sizes - 1, special.log_ndtr(x)) - x**2 / 2)
    return np.asarray(sizes * (densities @ x) * step / math.sqrt(2 * math.pi))


def _distances(table: Array) -> tuple[FloatArray, float]:
    """Return the distance between each two columns, and the largest from the mean column."""
    from scipy.spatial.distance import pdist, squareform

    functions = np.array(table.T, dtype=np.float64, order="C")
    largest = max(functions.max(), -functions.min())
    if largest > checks.WIDEST_RANGE:
        raise InputError(
            f"Values can be up to {checks.WIDEST_RANGE:g}, not {largest:g}. Change the units."
        )
    # A power of two rescales exactly, so a distance that equals eps still does.
    unit = math.ldexp(1.0, math.frexp(np.ptp(functions, axis=0).max())[1])
    functions[:, np.ptp(functions, axis=0) == 0] = 0.0
    functions /= unit
    squares = squareform(pdist(functions, "sqeuclidean"))
    functions -= functions.mean(axis=0)
    spread = math.sqrt(np.einsum("ij,ij->i", functions, functions).max() / len(table))
    return unit * np.sqrt(squares / len(table)), unit * spread


def _farthest_first(distances: FloatArray) -> tuple[list[int], FloatArray]:
    """From the most central function, add the farthest until all are covered at radius 0."""
    order = [int(distances.max(axis=1).argmin())]
    nearest = distances[order[0]]
    radii = [nearest.max()]
    while radii[-1] > 0:
        order.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances[order[-1]])
        radii.append(nearest.max())
    return order, np.array(radii)


def listed(family: Builtin) -> Array:
    """Return every function's values. Refuse, before listing any, too many to compare in pairs."""
    if isinstance(family, Thresholds | Intervals):
        return _indicators(family)
    if isinstance(family, Stumps):
        return _stumps(family)
    if (table := family.table()) is None:
        raise InputError(
            f"A cover needs a list of functions, and {family.label} cannot be listed. Finite, "
            "Thresholds, Intervals and Stumps can; upper_bound() needs no list."
        )
    _require_few(family, table.shape[1])
    return table


def _indicators(family: Thresholds | Intervals) -> Array:
    """Each set changes between out and in at a few cuts, and is out above the last of them."""
    rank = _ranks(family.points[:, 0])
    places = int(rank.max()) + 2
    numbers = (
        [1] if isinstance(family, Thresholds) else range(0, min(2 * family.count, places) + 1, 2)
    )
    size = 0
    for cuts in numbers:
        size += math.comb(places, cuts)
        _require_few(family, size)
    choices = (each for cuts in numbers for each in itertools.combinations(range(places), cuts))
    return np.column_stack(
        [np.searchsorted(each, rank, "right") % 2 != len(each) % 2 for each in choices]
    )


def _stumps(family: Stumps) -> Array:
    ranks = [_ranks(column) for column in family.points.T]
    _require_few(family, 2 + 2 * sum(int(rank.max()) for rank in ranks))
    sides = [rank[:, None] <= np.arange(rank.max()) for rank in ranks]
    signs = 2 * np.column_stack([np.ones(family.n, bool), *sides]).astype(np.int8) - 1
    return np.hstack([signs, -signs])


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _require_few(family: Builtin, size: int) -> None:
    most = min(MOST_FUNCTIONS, MOST_VALUES // family.n, math.isqrt(2 * MOST_STEPS // family.n))
    if size > most:
        raise InputError(
            f"A cover on {counted(family.n, 'example')} is limited to {counted(most, 'function')}, "
            f"and {family.label} would list {size:,} or more. Use fewer examples, or "
            "upper_bound() or monte_carlo(), which need no list."
        )
