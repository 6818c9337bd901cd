"""A mean as a multiple of a baseline's mean. docs/proofs/gate.md has the proof."""

import itertools
import math
from functools import cached_property, partial

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import quote
from rademacher.core.scores import Block, Scores
from rademacher.core.units import Units
from rademacher.inference.metrics.base import Sides, Unmeasurable
from rademacher.inference.metrics.ratio import LARGEST_RATIO
from rademacher.inference.metrics.ratio_of_means import RatioOfMeans, Terms


class Relative(RatioOfMeans):
    """Each candidate's mean over the baseline's. Rows are i.i.d., and no score can be negative."""

    def __init__(self, scores: Scores, baseline: int) -> None:
        super().__init__(scores)
        self.baseline = baseline
        if self.totals[baseline, 0] <= self.totals[:, 0].max() / LARGEST_RATIO:
            raise Unmeasurable(
                f"The mean of {quote(scores.names[baseline])} is 0, so no change is a share of it",
                "Leave out relative, and give the margin in the scores' own units",
            )

    @property
    def units(self) -> Units:
        return Units((0.0, math.inf), self.scores.better)

    @property
    def terms(self) -> Terms:
        return partial(_terms, self.baseline)

    @cached_property
    def corners(self) -> FloatArray:
        ends = itertools.product(self.scores.bounds, repeat=3)
        return np.array([(one, baseline, other, baseline) for one, other, baseline in ends])

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return limits on gains over the baseline, whose own ratio is known to be exactly 1."""
        assert (rivals == self.baseline).all()
        if self.scores.better == "lower":
            sides = tuple("high" if side == "low" else "low" for side in sides)
        ratios, spend = self.limits(columns, sides, budget, event)
        outward = np.array([[-1.0 if side == "low" else np.inf] for side in sides])
        return Limit(self.units.sign * np.nextafter(ratios - 1, outward), spend)


def _terms(baseline: int, block: Block, column: int) -> FloatArray:
    return np.column_stack([block.column(column), block.column(baseline)])
