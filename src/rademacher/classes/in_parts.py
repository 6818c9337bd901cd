"""Finite classes and linear balls on rows in parts. All that they need adds up over the parts."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, NoReturn

import numpy as np

from rademacher.classes import formulas
from rademacher.classes.balls import L1Ball, L2Ball, by_longest, row_norms
from rademacher.classes.base import Builtin, Envelope, norm
from rademacher.classes.finite import Finite, centred_norms, column_gaps, massart_bounds
from rademacher.classes.signs import Signs
from rademacher.core.arrays import Array, FloatArray, IntArray
from rademacher.core.errors import InputError
from rademacher.core.estimates import Bounded, at_most, exactly
from rademacher.core.options import Bounds
from rademacher.core.scores import Scores
from rademacher.tables.batch import Batch
from rademacher.tables.column import encode
from rademacher.tables.parts.base import Parts, changed

BLOCK_ROWS = 2**14
# A row's signs, for all the draws of a pass, take as much room as this many values.
_FEWEST_COLUMNS = 128

SumBlocks = Callable[[Callable[[Array, int], Any]], Any]
"""Adds up `statistic(block, first_row)` over the blocks of a matrix, in their order."""


@dataclass(frozen=True)
class Recipe:
    """How a matrix becomes a class: a ball, or else the finite class of its columns."""

    ball: type[L1Ball] | type[L2Ball] | None = None
    radius: float = 1.0
    bounds: Bounds | None = None

    @property
    def origin(self) -> float:
        """The low end of the range, from which the variance form measures."""
        return 0.0 if self.bounds is None else self.bounds[0]

    def envelope(self, values: Array) -> Envelope:
        """Return the class's least and greatest values on some rows."""
        if self.ball:
            return self.on(values).envelope()
        return Envelope(values.min(axis=1).astype(float), values.max(axis=1).astype(float))

    def squares(self, values: Array, origin: float) -> FloatArray:
        """Return sums over some rows, of which the largest bounds any sum of (f - origin)^2."""
        if self.ball:
            return np.array([self.on(values).mean_square_from(origin) * len(values)])
        return ((values - origin) ** 2).sum(axis=0)

    def on(self, values: FloatArray) -> Builtin:
        """Return the class on some rows, with no declared range."""
        return Finite(values) if self.ball is None else self.ball(values, radius=self.radius)


@dataclass(frozen=True, eq=False)
class Totals:
    """Norms are kept rather than sums of squares, which could underflow."""

    label: str
    n: int
    least: float
    greatest: float
    is_binary: bool
    is_two_valued: bool
    widest: float
    radii_sum: float
    radii_norm: float
    column_norms: FloatArray
    """For a finite class, these are the two rows of `centred_norms`."""
    squares: FloatArray
    twins: IntArray
    """Equal columns share a number."""

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.label,
            self.n + other.n,
            min(self.least, other.least),
            max(self.greatest, other.greatest),
            self.is_binary and other.is_binary,
            self.is_two_valued and other.is_two_valued,
            max(self.widest, other.widest),
            self.radii_sum + other.radii_sum,
            math.hypot(self.radii_norm, other.radii_norm),
            np.hypot(self.column_norms, other.column_norms),
            self.squares + other.squares,
            np.unique(self.twins * len(self.twins) + other.twins, return_inverse=True)[1],
        )


class ClassInParts(Builtin):
    """Gives what the same class gives in memory. complexity/in_parts.py draws its signs."""

    def __init__(self, recipe: Recipe, totals: Totals, sum_blocks: SumBlocks) -> None:
        self.recipe, self.totals, self.sum_blocks = recipe, totals, sum_blocks
        self.n, self.label, self.size = totals.n, totals.label, len(totals.twins)
        self.bounds = recipe.bounds
        self.extremes = totals.least, totals.greatest
        if totals.is_two_valued:
            self.vc_dimension = self.size.bit_length() - 1

    @classmethod
    def of_table(
        cls, parts: Parts[Batch], matrix: Callable[[Batch], FloatArray], recipe: Recipe
    ) -> "ClassInParts":
        """Return the class on the `matrix` of each part, after one pass that checks them."""
        rows, totals = [], None
        for found in parts.map(partial(_survey_part, recipe, matrix)):
            rows.append(found.n if found else 0)
            if found:
                totals = totals + found if totals else found
        if totals is None:
            raise InputError(f"{parts.source} has no rows of data.")
        starts = np.cumsum([0, *rows[:-1]]).tolist()

        def sum_blocks(statistic: Callable[[Array, int], Any]) -> Any:
            sums = parts.map(partial(_sum_part, matrix, statistic), rows, starts)
            return reduce(add, (each for each in sums if each is not None))

        return cls(recipe, totals, sum_blocks)

    @classmethod
    def of_scores(cls, scores: Scores) -> "ClassInParts":
        """Return the finite class of the columns, with their declared range."""
        recipe, sum_blocks = Recipe(bounds=scores.bounds), blocks_of(scores)
        totals = sum_blocks(lambda block, _: survey(recipe, block.astype(np.float64)))
        return cls(recipe, totals, sum_blocks)

    def envelope(self) -> NoReturn:
        raise InputError(f"This needs every row of {self.label} in memory.")

    def maximise(self, signs: Signs) -> NoReturn:
        self.envelope()

    def is_two_valued(self) -> bool:
        return self.totals.is_two_valued

    def log_patterns(self, m: int) -> float | None:
        return min(math.log(self.size), m * math.log(2)) if self.is_two_valued() else None

    def half_range(self) -> Bounded:
        rule = f"{self.label}: no more than all functions with its ranges"
        return at_most(self.totals.radii_sum / self.n, self.n, rule)

    def closed_form(self) -> Bounded:
        """The bounds of `Finite`, `L1Ball` and `L2Ball`, which cite their sources."""
        totals, n, ball = self.totals, self.n, self.recipe.ball
        longest = float(totals.column_norms.max())
        if ball is L2Ball:
            return at_most(totals.radii_norm / n, n, f"Jensen's inequality on {self.label}")
        if ball is L1Ball:
            value = formulas.massart(n, count=2 * self.size, radius=self.recipe.radius * longest)
            return at_most(value, n, f"Massart's lemma on the corners of {self.label}")
        if not totals.widest:
            return exactly(0.0, n, "a single function")
        return min(self.other_bounds(), key=lambda bound: bound.value)

    def other_bounds(self) -> tuple[Bounded, ...]:
        totals, ball = self.totals, self.recipe.ball
        if ball:
            dimension = self.size if ball is L1Ball else None
            return (by_longest(self.n, totals.widest, l1_dimension=dimension),)
        distinct = np.unique(totals.twins, return_index=True)[1]
        return massart_bounds(self.n, totals.column_norms[:, distinct])

    def mean_square_from(self, origin: float) -> float:
        recipe, squares = self.recipe, self.totals.squares
        if origin != recipe.origin:
            squares = self.sum_blocks(lambda block, _: recipe.squares(block, origin))
        return float(squares.max()) / self.n

    def require_within(self, bounds: Bounds) -> None:
        if bounds[0] <= self.totals.least and self.totals.greatest <= bounds[1]:
            return
        recipe, label = self.recipe, self.label

        def check(block: Array, start: int) -> int:
            recipe.envelope(block).require_within(bounds, label, first_row=start)
            return 1

        self.sum_blocks(check)

    def largest_gaps(self, truth: Any) -> tuple[float, float]:
        (sums,) = self.sum_blocks(lambda block, _: block.sum(axis=0, keepdims=True))
        gaps = column_gaps(sums[None] / self.n, truth)
        # The class on the one row of gaps takes every function's own gap as a value.
        ends = self.recipe.envelope(gaps[None])
        return float(ends.high[0]), float(-ends.low[0])


def blocks_of(scores: Scores) -> SumBlocks:
    """Return a way to add over blocks that leaves room for their signs."""
    return partial(scores.sum_blocks, columns=max(len(scores.names), _FEWEST_COLUMNS))


def _survey_part(recipe: Recipe, matrix: Callable[[Batch], FloatArray], table: Batch) -> Totals:
    values = matrix(table)
    try:
        return survey(recipe, values)
    except InputError as error:
        raise InputError(f"Taking {table.place(0)} as row 0: {error}") from None


def survey(recipe: Recipe, values: FloatArray) -> Totals:
    """Check some rows, and return all that the closed forms need of them."""
    family = recipe.on(values)
    family.declare(recipe.bounds)
    rows = family.envelope()
    return Totals(
        label=family.label,
        n=family.n,
        least=float(rows.low.min()),
        greatest=float(rows.high.max()),
        is_binary=bool(((values == 0) | (values == 1)).all()),
        is_two_valued=family.is_two_valued(),
        widest=float(rows.radii.max()),
        radii_sum=float(rows.radii.sum()),
        radii_norm=norm(rows.radii),
        column_norms=row_norms(values.T, 2) if recipe.ball else centred_norms(values),
        squares=recipe.squares(values, recipe.origin),
        twins=encode(hashlib.sha256(column.tobytes()).hexdigest() for column in values.T).codes,
    )


def _sum_part(
    matrix: Callable[[Batch], FloatArray],
    statistic: Callable[[Array, int], Any],
    table: Batch,
    expected: int,
    start: int,
) -> Any:
    if table.n != expected:
        raise changed(table.source)
    values, firsts = matrix(table), range(0, table.n, BLOCK_ROWS)
    return reduce(add, (statistic(values[at : at + BLOCK_ROWS], start + at) for at in firsts))
