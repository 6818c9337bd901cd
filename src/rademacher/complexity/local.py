"""The critical radius of a class, and the error of least squares on a fixed design.

The local complexity at r is that of the functions whose sample mean square is at most r.
docs/proofs/local.md has the proofs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from rademacher.classes.balls import KernelBall, L2Ball, row_norms
from rademacher.classes.base import Builtin, FunctionClass, as_builtin
from rademacher.classes.family import norm
from rademacher.complexity.estimators import DEFAULT_DRAWS
from rademacher.complexity.randomness import Rng, resolve_seed
from rademacher.complexity.signs import sign_batches
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import InputError, counted
from rademacher.core.estimates import MonteCarlo, scale_of
from rademacher.core.formatting import confidence
from rademacher.core.options import DEFAULT_DELTA
from rademacher.core.result import Guaranteed
from rademacher.core.view import View, scalar_fields

_ROOT_PRECISION = 1e-9
MOST_TABLE_VALUES = 2 * 10**7
# Squares of sizes beyond this, or below its reciprocal, could overflow or underflow.
_LARGEST_SIZE = 1e50
_DEFINITION = (
    "The local complexity at r is that of the functions whose sample mean square is at most r. "
    "The critical radius is the r at which it equals r."
)


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """A ball's values on n examples. `axes` are its squared half-axes, as sample mean squares."""

    axes: FloatArray
    n: int

    @classmethod
    def of(cls, ball: KernelBall | L2Ball) -> "Ellipsoid":
        """Return radius^2 times the eigenvalues of Gram / n, raised by their rounding error."""
        if isinstance(ball, L2Ball):
            lengths = ball.radius * np.linalg.svd(ball.inputs, compute_uv=False)
        else:
            lengths = ball.radius * np.sqrt(np.maximum(np.linalg.eigvalsh(ball.gram), 0.0))
        axes = lengths**2 / ball.n
        return cls(axes + len(axes) * np.finfo(np.float64).eps * axes.max(), ball.n)

    @property
    def largest(self) -> float:
        """The largest sample mean square of any function."""
        return float(self.axes.max())

    def local(self, r: float) -> float:
        """Bound the local complexity, for signs and for Gaussian weights alike. Derived here.

        For every u in [0, 1] its square is at most (1/n) sum_j 1 / (u / axis_j + (1 - u) / r), so
        an inexact search for the best u is still a bound.
        """
        if r == 0 or self.largest == 0:
            return 0.0
        # Past the largest axis the constraint is idle.
        r = min(r, self.largest)

        def total(u: float) -> float:
            return r * float(np.sum(self.axes / (u * r + (1 - u) * self.axes)))

        inside = minimize_scalar(total, bounds=(0, 1), method="bounded", options={"xatol": 1e-9})
        return math.sqrt(min(total(inside.x), self.axes.sum(), r * len(self.axes)) / self.n)

    def error(self, sigma: float, budget: Budget) -> Limit[float]:
        """Bound the sample mean of (fit - truth)^2 for least squares over the ball. Derived here.

        The inputs are fixed, and y is a function of the ball plus sigma times standard normal
        noise. With probability 1 - exp(-nats) the error is at most the r that solves
        r = sigma psi(r) + sigma sqrt(2 r nats / n), where psi is the local complexity: a
        symmetric convex class is nowhere wider than about 0, wherever in it the truth lies.
        """
        spend = budget.spend("the class fits the noise unusually well", "Gaussian concentration")

        def noise_fitted(r: float) -> float:
            return sigma * (self.local(r) + math.sqrt(2 * r * spend.total_nats / self.n))

        return Limit(fixed_point(noise_fitted, self.largest), spend)


@dataclass(frozen=True, eq=False)
class StarHull:
    """A table's columns, each times any factor from 0 to 1, with one set of sign draws."""

    sizes: FloatArray
    """Each column's root mean square."""
    magnitudes: FloatArray
    gains: FloatArray
    """For each draw and column, the mean of sign times value, or 0 if that is more."""
    seed: int

    @classmethod
    def of(cls, table: Array, *, draws: int, seed: int) -> "StarHull":
        """Draw the signs once, so that the local complexity is a smooth function of r."""
        values, n = table.astype(np.float64, copy=False), len(table)
        sums = np.concatenate([s.times(values) for s in sign_batches(seed, n=n, draws=draws)])
        sizes = row_norms(values.T, 2) / math.sqrt(n)
        return cls(sizes, np.abs(values), np.maximum(sums, 0.0) / n, seed)

    @property
    def largest(self) -> float:
        """The largest sample mean square of any function."""
        return float(self.sizes.max()) ** 2

    def local(self, r: float) -> MonteCarlo:
        """Average the true suprema, in which each column is shrunk just enough to qualify."""
        if r == 0:
            factors = np.zeros_like(self.sizes)
        else:
            factors = math.sqrt(r) / np.maximum(self.sizes, math.sqrt(r))
        n, mean = len(self.magnitudes), float((self.gains * factors).max(axis=1).mean())
        reach = norm((self.magnitudes * factors).max(axis=1))
        return MonteCarlo(mean, len(self.gains), reach / n, n, self.seed)

    def ceiling(self, delta: float, r: float) -> float:
        """Bound the local complexity at r, but for delta."""
        return self.local(r).ceiling(delta)

    def error(self, sigma: float, budget: Budget) -> Limit[float]:
        """Bound the error of least squares, as `Ellipsoid.error` does, when the truth is a column.

        A column at mean square distance r beats the truth with probability at most
        exp(-n r / (8 sigma^2)), and each of the other columns is paid for.
        """
        rivals = budget.each(max(len(self.sizes) - 1, 1), "the columns other than the truth")
        spend = rivals.spend("a distant column fits better than the truth", "the normal tail")
        return Limit(8 * sigma**2 * spend.total_nats / len(self.magnitudes), spend)


def fixed_point(bound: Callable[[float], float], start: float) -> float:
    """Return an r with bound(r) <= r, just above the least such r that is not 0.

    bound(r) / sqrt(r) must not rise with r. Then r -> bound(r) at least halves the logarithm of
    the distance to the fixed point and never crosses it, so the iteration stays on the safe side.
    """
    if start == 0:
        return 0.0
    r = max(start, (bound(start) / math.sqrt(start)) ** 2)
    while 0 < (lower := bound(r)) < r * (1 - _ROOT_PRECISION):
        r = lower
    return r * (1 + _ROOT_PRECISION) if lower else 0.0


@dataclass(frozen=True, kw_only=True, repr=False)
class CriticalRadius(Guaranteed):
    """A class's critical radius, and what least squares over it can get wrong.

    Attributes
    ----------
    value : float
        An upper bound on the r at which the local complexity equals r. It does not depend on
        `sigma`. For a ball it is certain; for a table it holds with probability 1 - delta.
    error_bound : float or None
        With probability 1 - delta, the mean of (fit - truth)^2 over these inputs is at most this.
        None if no `sigma` was given.
    vacuous : bool
        Whether `error_bound` says no more than the size of the class does.
    sigma : float or None
        The declared standard deviation of the noise.
    function_class : str
        The class, in words.

    Examples
    --------
    >>> found = rd.critical_radius(rd.KernelBall(np.eye(2)))
    >>> found.error_bound is None, round(found.local(0.25), 6)
    (True, 0.5)
    """

    function_class: str
    value: float
    error_bound: float | None
    vacuous: bool
    sigma: float | None
    _local: Callable[[float], float]

    def local(self, r: float) -> float:
        """Bound the complexity of the functions whose sample mean square is at most `r`.

        For a table it is a Monte Carlo ceiling, which holds at delta for any one `r`.
        """
        return self._local(checks.non_negative(r, "r"))

    def view(self) -> View:
        level = f", with {confidence(self.delta)}"
        answer = [("Critical radius", _at_most(self.value) + ("" if self.seed is None else level))]
        if self.error_bound is not None:
            error = f"mean squared error {_at_most(self.error_bound)}{level}"
            answer.append(("Least squares", error))
        if self.vacuous:
            answer.append(("", "Vacuous: no function of the class is worse. More rows would help."))
        title = f"Local complexity of {self.function_class}, on {counted(self.n, 'example')}"
        return View(title, answer, (), [_DEFINITION, *self.small_print()], [scalar_fields(self)])

    def draw(self, ax: Any) -> None:
        radii = np.linspace(0, 1, 60) ** 2 * (3 * self.value or 1.0)
        ax.plot(radii, [self._local(r) for r in radii], label="local complexity, bound")
        ax.plot(radii, radii, color="0.55", linestyle="--", label="r")
        found = f"critical radius, {_at_most(self.value)}"
        ax.plot(self.value, self.value, "o", label=found)
        ax.set_title(f"Local complexity on {counted(self.n, 'example')}")
        ax.set(xlabel="r, the largest sample mean square allowed", xlim=(0, None), ylim=(0, None))
        ax.set_ylabel("In the functions' own units")
        ax.legend(loc="upper left")


def critical_radius(
    function_class: FunctionClass,
    *,
    sigma: float | None = None,
    delta: float = DEFAULT_DELTA,
    rng: Rng = None,
) -> CriticalRadius:
    """Bound a class's local complexity, and the error of least squares on a fixed design.

    The error bound assumes that y is a function of the class plus independent normal noise. It is
    about the fit at these inputs, and says nothing of new ones.

    Parameters
    ----------
    function_class : KernelBall, L2Ball or Finite
        A table's local complexity is that of its star hull: each column times 0 to 1.
    sigma : float, optional
        The noise's standard deviation, or a bound on it, known without looking at y.
    delta : float
        The chance that a statement fails.
    rng : int or Generator, optional
        Seeds the signs that a table needs. A ball draws none.

    Returns
    -------
    CriticalRadius
        The radius in `value` and, with `sigma`, the `error_bound` of least squares.

    Examples
    --------
    >>> found = rd.critical_radius(rd.KernelBall(np.eye(2)), sigma=0.1)
    >>> round(found.local(0.25), 6)
    0.5
    """
    family, budget = as_builtin(function_class), Budget(checks.delta(delta))
    if sigma is not None:
        sigma = checks.positive(sigma, "sigma")
        _require_moderate(sigma, "sigma")
    shape: Ellipsoid | StarHull
    ledger, seed, error = [], None, None
    if isinstance(family, KernelBall | L2Ball):
        largest = float(family.envelope().high.max())
        _require_moderate(largest, f"The largest value of {family.label}")
        shape = Ellipsoid.of(family)
        local: Callable[[float], float] = shape.local
    else:
        seed = resolve_seed(rng)
        shape = StarHull.of(_checked_table(family), draws=DEFAULT_DRAWS, seed=seed)
        spend = budget.spend("the sign draws understate the local complexity", "McDiarmid")
        local = partial(shape.ceiling, spend.chance)
        ledger.append(budget.ledger("critical radius", spend))
    if sigma is not None:
        error, spend = shape.error(sigma, budget)
        ledger.append(budget.ledger("error of least squares", spend))
    # No two functions are farther apart than twice the size of the largest.
    trivial = 4 * shape.largest
    return CriticalRadius(
        function_class=family.label,
        value=fixed_point(local, shape.largest),
        error_bound=None if error is None else min(error, trivial),
        vacuous=error is not None and error >= trivial > 0,
        sigma=sigma,
        n=family.n,
        delta=budget.delta,
        method="eigenvalues" if seed is None else "star hull",
        guarantee="proved",
        assumptions=() if sigma is None else _assumptions(sigma),
        ledger=tuple(ledger),
        seed=seed,
        _local=local,
    )


def _checked_table(family: Builtin) -> Array:
    if (table := family.table()) is None:
        raise InputError(
            f"The local complexity of {family.label} is not known. It is for KernelBall, L2Ball "
            "and Finite; upper_bound() bounds that of the whole class."
        )
    n, size = table.shape
    if max(n, DEFAULT_DRAWS) * size > MOST_TABLE_VALUES:
        raise InputError(
            f"The critical radius of a table on {counted(n, 'example')} is limited to "
            f"{MOST_TABLE_VALUES // max(n, DEFAULT_DRAWS):,} functions, not {size:,}. "
            "monte_carlo() bounds the complexity of the whole class."
        )
    largest = max(float(table.max()), -float(table.min()))
    _require_moderate(largest, f"The largest value of {family.label}")
    return table


def _assumptions(sigma: float) -> tuple[str, ...]:
    return (
        "Each y is the value of one function of the class, the truth, plus independent normal "
        f"noise with mean 0 and standard deviation at most {sigma:g}. This cannot be checked here.",
        "The class and sigma were fixed without looking at y, and the fit is the exact least "
        "squares fit over the class.",
        "The error is the mean of (fit - truth)^2 at these inputs. It says nothing of new inputs.",
    )


def _require_moderate(size: float, name: str) -> None:
    if size and not 1 / _LARGEST_SIZE <= size <= _LARGEST_SIZE:
        raise InputError(
            f"{name} must be from {1 / _LARGEST_SIZE:g} to {_LARGEST_SIZE:g}, not {size:g}. "
            "Change the units."
        )


def _at_most(value: float) -> str:
    return f"at most {scale_of(value).up(value)}"
