"""Any metric, approximately: the Bayesian bootstrap with one harmful pseudo-row.

Nothing here is proved, and every spend says so. docs/guides/bootstrap.md has its miss rates.
"""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Limit, Spend
from rademacher.core.errors import InputError, counted
from rademacher.core.measure import Measure
from rademacher.core.options import Bounds
from rademacher.core.progress import tracked
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inference.design import Design
from rademacher.inference.metrics import weighted_labels
from rademacher.inference.metrics.base import Metric, Sides
from rademacher.inference.metrics.confusion import ConfusionRatio
from rademacher.inference.metrics.ratio import Ratio
from rademacher.inference.metrics.resampling import (
    Contrast,
    are_too_few,
    fewest_draws,
    mean_limits,
    no_limits,
)
from rademacher.inference.metrics.stratified import Stratified
from rademacher.inference.metrics.weighted import EVERY_NUMBER, Weighted, known_range
from rademacher.inference.metrics.weighted_function import OwnFunction
from rademacher.inference.metrics.weighted_means import Quotient, StrataMean

_LOSSES = ("log-loss", "mae", "rmse")
_OF_LABELS: dict[str, type[Weighted]] = {
    **dict.fromkeys(weighted_labels.DECISION_TERMS, weighted_labels.Decisions),
    "balanced-accuracy": StrataMean,
    "macro-f1": weighted_labels.MacroF1,
    "mcc": weighted_labels.Matthews,
    "average-precision": weighted_labels.AveragePrecision,
    "auc": weighted_labels.RocAuc,
}
_MOST_MINUTES = 10


class Bootstrap(Metric):
    """Approximate limits. `of` picks the subclass that computes them."""

    assumptions: tuple[str, ...] = (
        "The bootstrap is approximate: it takes the sample to show every kind of row that matters. "
        "Rare, extreme rows that were not drawn make it miss more often than stated.",
    )

    @staticmethod
    def serves(measure: Measure) -> bool:
        return measure.proxy is None and not measure.has_only_accuracies

    @classmethod
    def of(cls, scores: Scores, seed: int) -> Metric:
        """Return the bootstrap of a sample. Its draws have a seed of their own, so runs repeat."""
        measure = scores.measure
        if not cls.serves(measure):
            given = "count" if measure.proxy is None else "proxy"
            raise InputError(
                f"The bootstrap does not serve {given}. Leave out method, for a proved bound."
            )
        if measure.is_plain_mean or measure.metric in _LOSSES:
            return RowMean(scores)
        if measure.function is not None:
            return Resampled(OwnFunction(scores, measure.function))
        by_design = Quotient if measure.strata is None else StrataMean
        return Resampled(_OF_LABELS.get(measure.metric, by_design)(scores))

    def limits(
        self, columns: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        spend = self._spend(sides, budget, event)
        found = [self._own(k, sides, spend.chance) for k in tracked(columns.tolist(), "Resampling")]
        return Limit(_by_side(found, sides, self.units.bounds), spend)

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        spend, span = self._spend(sides, budget, event), self.units.span
        pairs = tracked(np.column_stack([columns, rivals]).tolist(), "Resampling pairs")
        found = [self._gain(column, rival, sides, spend.chance) for column, rival in pairs]
        return Limit(_by_side(found, sides, (-span, span)), spend)

    def _spend(self, sides: Sides, budget: Budget, event: str) -> Spend:
        each = replace(budget, guarantee="approximate").each(len(sides), "sides")
        return each.spend(event, "Bayesian bootstrap with a pseudo-row")

    @abstractmethod
    def _own(self, column: int, sides: Sides, level: float) -> FloatArray:
        """Return one candidate's limits, each at this level."""

    @abstractmethod
    def _gain(self, column: int, rival: int, sides: Sides, level: float) -> FloatArray:
        """Return the limits of one gain, each at this level."""


class RowMean(Bootstrap):
    """A mean of rows, or its root. The pseudo-row is an end of the range, known or observed."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self._range, self._is_root = known_range(scores), scores.measure.metric == "rmse"

    @property
    def units(self) -> Units:
        widest = (0.0, math.inf) if self.scores.measure.metric in _LOSSES else EVERY_NUMBER
        return Units(self._range or widest, self.scores.better)

    @cached_property
    def estimates(self) -> FloatArray:
        means = np.clip(self.scores.values.mean(axis=0, dtype=np.float64), *self.units.bounds)
        return np.sqrt(means) if self._is_root else means

    def _own(self, column: int, sides: Sides, level: float) -> FloatArray:
        if self._range is None and are_too_few(self.n, level):
            return no_limits(sides)
        values = self.scores.values[:, column].astype(np.float64)
        found = mean_limits(values, self._range or _ends(values), sides, level)
        return np.sqrt(np.maximum(found, 0.0)) if self._is_root else found

    def _gain(self, column: int, rival: int, sides: Sides, level: float) -> FloatArray:
        if self._range is None and are_too_few(self.n, level):
            return no_limits(sides)
        own, other = self._terms(column), self._terms(rival)
        gains = self.units.sign * (own - other)
        ends = (-self.units.span, self.units.span) if self._range else _ends(gains)
        if ends[0] == ends[1]:
            # No difference was seen to vary, so only the scores' own spread gives it a scale.
            spread = float(max(np.ptp(own), np.ptp(other)))
            ends = (ends[0] - spread, ends[1] + spread)
        return mean_limits(gains, ends, sides, level)

    def _terms(self, column: int) -> FloatArray:
        """Return rows whose mean is the estimate: for a root, those of its tangent there."""
        values, root = self.scores.values[:, column].astype(np.float64), self.estimates[column]
        return (values / root + root) / 2 if self._is_root and root > 0 else values


class Resampled(Bootstrap):
    """Any other metric, by simulation."""

    def __init__(self, weighted: Weighted) -> None:
        super().__init__(weighted.scores)
        self._weighted = weighted

    @cached_property
    def _proved(self) -> Metric | None:
        """The proved metric of the same strata, clusters or ratio, whose words these share."""
        kinds = (Stratified, Ratio, ConfusionRatio)
        return next((kind(self.scores) for kind in kinds if kind.serves(self.scores.measure)), None)

    @property
    def design(self) -> Design:
        return super().design if self._proved is None else self._proved.design

    @property
    def words(self) -> str | None:
        return super().words if self._proved is None else self._proved.words

    @property
    def units(self) -> Units:
        return Units(self._weighted.bounds, self.scores.better)

    @cached_property
    def estimates(self) -> FloatArray:
        found = [self._weighted.estimate(column) for column in range(len(self.scores.names))]
        return np.clip(found, *self.units.bounds)

    def _own(self, column: int, sides: Sides, level: float) -> FloatArray:
        self._refuse_long_job(sides, level)
        return Contrast.of(self._weighted, [column], [1]).limits(sides, level)

    def _gain(self, column: int, rival: int, sides: Sides, level: float) -> FloatArray:
        self._refuse_long_job(sides, level)
        signs = [self.units.sign, -self.units.sign]
        return Contrast.of(self._weighted, [column, rival], signs).limits(sides, level)

    @cached_property
    def _cost(self) -> float:
        """Nanoseconds for one draw of every candidate's two limits and paired test."""
        leaders, count = self.ranking[:2].tolist(), len(self.ranking)
        alone = Contrast.of(self._weighted, leaders[:1], [1]).cost
        paired = Contrast.of(self._weighted, leaders, [1, -1]).cost if count > 1 else 0.0
        return 2 * count * alone + (count - 1) * paired

    def _refuse_long_job(self, sides: Sides, level: float) -> None:
        """Judge the whole selection by its two-sided draws, so that its first limit refuses."""
        draws = fewest_draws(level * len(sides) / 2)
        if (minutes := draws * self._cost / 60e9) > _MOST_MINUTES:
            raise InputError(
                f"The bootstrap would need {draws:,} draws for "
                f"{counted(len(self.ranking), 'candidate')} on {counted(self.n, 'row')}: about "
                f"{minutes:,.0f} minutes, and the limit is {_MOST_MINUTES}. Raise delta, use fewer "
                "candidates or a random subset of the rows, or leave out method and use a metric "
                "with a proved bound, such as f1 or auc."
            )


def _ends(values: FloatArray) -> Bounds:
    return float(values.min()), float(values.max())


def _by_side(found: list[FloatArray], sides: Sides, bounds: Bounds) -> FloatArray:
    return np.clip(np.reshape(found, (-1, len(sides))).T, *bounds)
