"""A total of scores over a total of denominators, and the mean over rows that come in clusters."""

import itertools
import math
from functools import cached_property, partial

import numpy as np

from rademacher.core.arrays import FloatArray
from rademacher.core.errors import listing, quote
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inference.metrics.base import Unmeasurable
from rademacher.inference.metrics.ratio_of_means import RatioOfMeans, Terms

# Products of a ratio and a denominator must not overflow.
LARGEST_RATIO = 1e150


class Ratio(RatioOfMeans):
    """Scores per `measure.per`, or a cluster's total score per row of it."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self.per, self.largest = scores.measure.per, scores.measure.largest or 1.0
        if self.per is None:
            return
        above, below = np.abs(self.totals.T)
        if (tiny := (below > 0) & (above / LARGEST_RATIO > below)).any():
            raise Unmeasurable(
                f"The total of {quote(self.per)} is {below[tiny][0]:g}, which is too near 0 to "
                "divide by",
                "Give it in smaller units",
            )
        self.assumptions = (
            f"In the whole population, {quote(self.per)} lies between 0 and {self.largest:g}.",
        )
        if self.lacking:
            self.notes = (
                f"{quote(self.per)} is 0 on every row for {listing(self.lacking)}. With no ratio "
                "to measure, the estimate is the bad end of the range.",
            )

    @property
    def words(self) -> str | None:
        own = super().words
        # An array that was passed in has the option's own name.
        unit = "unit of the denominator" if self.per == "per" else self.per
        return own if self.per is None else f"{own or 'total'} per {unit}"

    @property
    def units(self) -> Units:
        low, high = self.scores.bounds
        if self.per is not None:
            # A mean denominator can be as near to 0 as you like.
            low = max(math.nextafter(low / self.largest, -math.inf), 0.0) if low >= 0 else -math.inf
            high = (
                min(math.nextafter(high / self.largest, math.inf), 0.0) if high <= 0 else math.inf
            )
        return Units((low, high), self.scores.better)

    @property
    def offset(self) -> float:
        """Clusters are totalled above the low end, which keeps a large offset harmless."""
        return self.scores.bounds[0] if self.per is None else 0.0

    @property
    def terms(self) -> Terms:
        return partial(_cluster_terms, self.offset) if self.per is None else _terms

    @cached_property
    def corners(self) -> FloatArray:
        own: list[tuple[float, float]]
        if self.per is None:
            own = [(0.0, self.most_rows), (self.units.span * self.most_rows, self.most_rows)]
        else:
            own = [(x, y) for x in self.scores.bounds for y in (0.0, self.largest)]
        pairs = np.array([(*a, *b) for a, b in itertools.product(own, own)], dtype=np.float64)
        is_shared = self.per is None or self.scores.companions["per"].shape[1] == 1
        return pairs[pairs[:, 1] == pairs[:, 3]] if is_shared else pairs


def _terms(block: Block, column: int) -> FloatArray:
    return np.column_stack([block.column(column), block.column(column, "per")])


def _cluster_terms(low: float, block: Block, column: int) -> FloatArray:
    size = block.column(column, "size")
    return np.column_stack([(block.column(column) - low) * size, size])
