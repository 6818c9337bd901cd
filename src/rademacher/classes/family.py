"""What the engine asks of a function class: its range on each example, suprema and bounds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, batches
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded, at_most
from rademacher.core.options import Bounds

_BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Envelope:
    """A class's least and greatest values on each example. The true ones are within `slack`."""

    low: FloatArray
    high: FloatArray
    slack: float = 0.0

    @property
    def centre(self) -> FloatArray:
        """The middle of each example's range."""
        return self.low / 2 + self.high / 2

    @property
    def radii(self) -> FloatArray:
        """How far any function can be from the centre, on each example."""
        return self.high / 2 - self.low / 2 + self.slack

    def squares_from(self, origin: float) -> float:
        """Bound any function's sum of (f - origin)^2 over the examples."""
        return float(np.sum((np.abs(self.centre - origin) + self.radii) ** 2))

    def require_within(self, bounds: Bounds, label: str, rule: str, first_row: int = 0) -> None:
        """Refuse a declared range that the sample already contradicts.

        A `rule` for the range stands in for the row's values, which a reader would copy.
        """
        low, high = bounds
        rounding = 1e-12 * (high - low)
        outside = (self.low < low - rounding) | (self.high > high + rounding)
        if outside.any():
            row = int(outside.argmax())
            seen = "" if rule else f" from {self.low[row]:g} to {self.high[row]:g},"
            advice = rule or "Declare bounds that hold for every possible example."
            raise InputError(
                f"On row {first_row + row}, {label} takes values{seen} outside the declared "
                f"range, {low:g} to {high:g}. {advice}"
            )


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws whose expectation, plus `allowance`, is at least n times the complexity.

    Flipping sign i moves a draw by at most 2 r_i, and `reach` is the Euclidean norm of r.
    `draw` takes `Signs`, or for a class on a matrix any `SignSource`.
    """

    draw: Callable[[Any], FloatArray]
    reach: float
    allowance: float = 0.0


class Family(ABC):
    """A class of functions on `n` examples, as the engine sees it. Signs stay packed."""

    n: int
    bounds: Bounds | None = None
    label: str
    symmetric = False
    """Whether the class is known to hold -f whenever it holds f."""

    vc_dimension: int | None = None
    """For a class with two values: a bound on its VC dimension, on any examples at all."""

    assumptions: tuple[str, ...] = ()
    """What a user has claimed of the class, on which its count rests. Each is a sentence."""

    range_rule = ""
    """A sentence on how to work out the range, if the class has such a rule."""

    def doubts(self) -> tuple[str, ...]:
        """Return a sentence for each user's class in this one whose suprema look wrong."""
        return ()

    def without_formula(self) -> str:
        """Name the class, with whatever keeps an exact formula from applying."""
        return self.label

    @property
    def mirrored(self) -> bool:
        """Whether, for one constant a, the class holds a - f with each f, on any examples.

        Its largest gaps above and below the sample means are then equal.
        """
        return self.symmetric

    def worst_complexity(self) -> float | None:
        """Return the largest complexity on any n examples, if a formula gives it.

        It is a fact about the class and n, and never read off this sample.
        """
        return None

    def declare(self, bounds: Bounds | None) -> None:
        """Set the declared range, once the envelope can be computed."""
        if bounds is not None:
            self.bounds = checks.bounds(bounds)
            self.require_within(self.bounds)

    def require_within(self, bounds: Bounds) -> None:
        """Refuse a range that the sample already contradicts."""
        self.envelope().require_within(bounds, self.label, self.range_rule)

    def envelope(self) -> Envelope:
        """Return the least and the greatest value on each example: by default, the range's ends."""
        if self.bounds is None:
            raise InputError(f"{self.label} declares no range. Set its bounds to (low, high).")
        return Envelope(np.full(self.n, self.bounds[0]), np.full(self.n, self.bounds[1]))

    @property
    def obstacle(self) -> "Family | None":
        """The smallest part of this class whose true suprema cannot be computed."""
        return None

    @abstractmethod
    def maximise(self, signs: Signs) -> FloatArray:
        """Return each draw's best signed sum: the true maximum, unless there is an obstacle."""

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        """Return the true maximum of sum_i weight_i f(z_i), for each of a few rows of weights."""
        if (table := self.table()) is None:
            raise InputError(
                f"The suprema of {self.label} are known only for signs, and not for real weights."
            )
        return reduced_products(lambda sums: sums.max(axis=1), weights, table)

    def log_patterns(self, m: int) -> float | None:
        """Bound the log of how many patterns the class makes on any m examples, if that is known.

        It is a fact about the class, for one with two values, and never read off this sample.
        """
        table = self.table()
        if table is None or not self.is_two_valued():
            return None
        return min(math.log(table.shape[1]), m * math.log(2))

    def table(self) -> Array | None:
        """Return every function's values, one column each, if they can be listed."""
        return None

    @property
    def is_table(self) -> bool:
        """Whether there is a `table`. Asking loads none."""
        return self.table() is not None

    def is_two_valued(self) -> bool:
        """Whether every value is known to be at one end of the declared range."""
        table = self.table()
        return table is not None and takes_only(table, self.bounds)

    def hull_point(self) -> Array | None:
        """Return a short vector in the class's convex hull, if one is known."""
        if self.symmetric:
            return np.zeros(self.n)
        if (table := self.table()) is None:
            return None
        values = table.astype(np.float64, copy=False)
        shortest = np.hypot.reduce(values, axis=0, initial=0.0).argmin()
        return min(values.mean(axis=1), values[:, shortest], key=norm)

    def closed_form(self) -> Bounded:
        """Return the best value or bound that needs no signs."""
        return self.half_range()

    def other_bounds(self) -> tuple[Bounded, ...]:
        """Return simpler bounds than `closed_form`, which are worth showing beside it."""
        return ()

    def count_bound(self) -> Bounded | None:
        """R <= (high - low) sqrt(ln P(n) / 2n): Massart's lemma on a two-valued class's count."""
        if self.bounds is None or (log_count := self.log_patterns(self.n)) is None:
            return None
        value = (self.bounds[1] - self.bounds[0]) * math.sqrt(log_count / (2 * self.n))
        source = "claimed growth function" if self.assumptions else "growth function"
        return at_most(value, self.n, f"Massart's lemma on the {source} of {self.label}")

    def half_range(self) -> Bounded:
        """Bound the complexity by that of all functions inside the envelope."""
        rule = f"{self.label}: no more than all functions with its ranges"
        return at_most(self._mean_radius(), self.n, rule)

    def _mean_radius(self) -> float:
        return float(self.envelope().radii.mean())

    def sampler(self) -> Sampler:
        """Centre the suprema: that keeps their expectation and leaves the least noise."""
        envelope = self.envelope()
        centre = envelope.centre
        return Sampler(lambda signs: self.maximise(signs) - signs.dot(centre), norm(envelope.radii))

    def mean_square_from(self, origin: float) -> float:
        """Bound the largest sample mean of (f - origin)^2."""
        return self.envelope().squares_from(origin) / self.n

    def largest_gaps(self, truth: Any) -> tuple[float, float]:
        """Return how far a true mean can be above its sample mean, and how far below."""
        raise InputError(
            f"The largest gap cannot be computed for {self.label}. It can for Finite, Thresholds, "
            "Intervals, L1Ball and L2Ball."
        )

    def suprema(self, signs: ArrayLike) -> FloatArray:
        """Return the maximum of sum_i sign_i f(z_i), for each row of signs."""
        self.require_suprema()
        return self.maximise(Signs.pack(np.atleast_2d(signs), self.n))

    def require_suprema(self) -> None:
        """Refuse a class whose maxima are unknown."""
        if self.obstacle is not None:
            raise InputError(
                f"The true suprema of {self.obstacle.label} cannot be computed. Use upper_bound() "
                "or certify() for a guarantee, or lower_estimate() for a search."
            )

    def __repr__(self) -> str:
        return f"<{self.label}, on {self.n:,} examples>"


def reduced_products(
    best_of: Callable[[FloatArray], FloatArray], weights: FloatArray, matrix: Array
) -> FloatArray:
    """Return `best_of(weights @ matrix)`, a few rows of each at a time so that memory is small."""
    step, found = max(1, _BLOCK_CELLS // matrix.shape[1]), []
    for few in batches(weights, step):
        total = np.zeros((len(few), matrix.shape[1]))
        for at in range(0, len(matrix), step):
            total += few[:, at : at + step] @ np.asarray(matrix[at : at + step], np.float64)
        found.append(best_of(total))
    return np.concatenate(found)


def takes_only(table: Array, ends: Bounds | None) -> bool:
    """Whether every value of the table is one of the two ends."""
    blocks = batches(table, _BLOCK_CELLS // table.shape[1])
    return ends is not None and all(np.isin(block, ends).all() for block in blocks)


def norm(vector: FloatArray) -> float:
    """Return the Euclidean norm, rescaled first so that squares cannot underflow to zero."""
    largest = float(np.abs(vector).max())
    return largest * float(np.linalg.norm(vector / largest)) if largest else 0.0
