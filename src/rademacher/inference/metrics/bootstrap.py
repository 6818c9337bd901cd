"""Any metric, approximately: the Bayesian bootstrap with one harmful pseudo-row.

Nothing here is proved, and every spend says so. Each limit is Gaffke's with a part of its
hypotheses dropped: the metric need not be a mean, or the range is read off the sample.
docs/guides/bootstrap.md has the miss rates.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import InputError, counted
from rademacher.core.flags import as_given
from rademacher.core.measure import spec_of
from rademacher.core.options import Bounds
from rademacher.core.progress import tracked
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inequalities.gaffke import gaffke_upper
from rademacher.inference.metrics import class_named, proved_class
from rademacher.inference.metrics.base import Metric, Sides, Unmeasurable, by_side, no_limits
from rademacher.inference.metrics.heavy_tails import refuse_heavy_tails
from rademacher.inference.metrics.ratio import RatioOfMeans
from rademacher.inference.metrics.stratified import Stratified
from rademacher.inference.metrics.weighted import (
    EVERY_NUMBER,
    MOST_WEIGHTS_AT_ONCE,
    Weighted,
    known_range,
)
from rademacher.inference.metrics.weighted_means import Quotient, StrataMean

_MOST_MINUTES = 10
_SEED = 0
_DRAWS_IN_THE_TAIL = 50
# Where draws are nearly free, more of them take the seed's luck out of a limit.
_MOST_SPARE_DRAWS, _SPARE_NANOSECONDS = 20_000, 3e6


class Bootstrap(Metric):
    """Approximate limits. `of` picks the subclass that computes them."""

    assumptions: tuple[str, ...] = (
        "The bootstrap is approximate: it takes the sample to show every kind of row that matters. "
        "Rare, extreme rows that were not drawn make it miss more often than stated.",
    )

    @classmethod
    def of(cls, scores: Scores, seed: int) -> Metric:
        """Return the bootstrap of a sample. Its draws have a seed of their own, so runs repeat."""
        measure = scores.measure
        if measure.proxy is not None or measure.has_only_accuracies:
            given = "count" if measure.proxy is None else "proxy"
            raise InputError(
                f"The bootstrap does not serve {as_given(given)}. Leave out {as_given('method')}, "
                "for a proved bound."
            )
        scores, spec = scores.loaded(), spec_of(measure.metric)
        if spec.weighted is not None:
            return Resampled(class_named(spec.weighted)(scores))
        if measure.strata is not None:
            return Resampled(StrataMean(scores))
        if measure.per is not None or measure.cluster is not None:
            return Resampled(Quotient(scores))
        return RowMean(scores)

    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        targets = np.column_stack([columns] if rivals is None else [columns, rivals])
        refuse_heavy_tails(self.scores, columns if rivals is None else np.unique(targets))
        each = replace(each, guarantee="approximate")
        spend = each.spend(event, "Bayesian bootstrap with a pseudo-row")
        work = tracked(targets.tolist(), "Resampling" if rivals is None else "Resampling pairs")
        found = by_side([self._limits_of(target, sides, spend.chance) for target in work], sides)
        return Limit(np.clip(found, *self._units_of(rivals).bounds), spend)

    @abstractmethod
    def _limits_of(self, columns: list[int], sides: Sides, level: float) -> FloatArray:
        """Return limits at this level on one candidate, or on the first's gain over the second."""


class RowMean(Bootstrap):
    """A mean of rows, or its root. The pseudo-row is an end of the range, known or observed."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self._range, self._is_root = known_range(scores), scores.measure.metric == "rmse"
        widest = (0.0, math.inf) if scores.measure.holds == "losses" else EVERY_NUMBER
        self.units = Units(self._range or widest, scores.better)

    @cached_property
    def estimates(self) -> FloatArray:
        means = np.clip(self.scores.values.mean(axis=0, dtype=np.float64), *self.units.bounds)
        return np.sqrt(means) if self._is_root else means

    def _limits_of(self, columns: list[int], sides: Sides, level: float) -> FloatArray:
        if self._range is None and are_too_few(self.n, level):
            return no_limits(sides)
        if len(columns) == 1:
            values = self.scores.values[:, columns[0]].astype(np.float64)
            found = mean_limits(values, self._range or _ends(values), sides, level)
            return np.sqrt(np.maximum(found, 0.0)) if self._is_root else found
        own, other = map(self._terms, columns)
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
        self._weighted, self.units = weighted, Units(weighted.bounds, self.scores.better)
        # The proved metric of the same strata, clusters or ratio lends its words.
        kind = proved_class(self.scores.measure)
        self._proved = None
        if kind and issubclass(kind, Stratified | RatioOfMeans):
            self._proved = kind(self.scores)
            self.design = self._proved.design

    @property
    def words(self) -> str | None:
        return super().words if self._proved is None else self._proved.words

    @cached_property
    def estimates(self) -> FloatArray:
        found = [self._weighted.estimate(column) for column in range(len(self.scores.names))]
        return np.clip(found, *self.units.bounds)

    def _limits_of(self, columns: list[int], sides: Sides, level: float) -> FloatArray:
        self._refuse_long_job(sides, level)
        signs = [1] if len(columns) == 1 else [self.units.sign, -self.units.sign]
        return Contrast(self._weighted, columns, signs).limits(sides, level)

    @cached_property
    def _cost(self) -> float:
        """Nanoseconds for one draw of every candidate's two limits and paired test."""
        leaders, count = self.ranking[:2].tolist(), len(self.ranking)
        alone = Contrast(self._weighted, leaders[:1], [1]).cost
        paired = Contrast(self._weighted, leaders, [1, -1]).cost if count > 1 else 0.0
        return 2 * count * alone + (count - 1) * paired

    def _refuse_long_job(self, sides: Sides, level: float) -> None:
        """Judge the whole selection by its two-sided draws, so that its first limit refuses."""
        draws = fewest_draws(level * len(sides) / 2)
        if (minutes := draws * self._cost / 60e9) > _MOST_MINUTES:
            raise Unmeasurable(
                f"The bootstrap would need {draws:,} draws for "
                f"{counted(len(self.ranking), 'candidate')} on {counted(self.n, 'row')}: about "
                f"{minutes:,.0f} minutes, and the limit is {_MOST_MINUTES}",
                f"Raise {as_given('delta')}, use fewer candidates or a random subset of the rows, "
                f"or leave out {as_given('method')} and use a metric with a proved bound, such as "
                "f1 or auc",
            )


def _ends(values: FloatArray) -> Bounds:
    return float(values.min()), float(values.max())


def fewest_draws(level: float) -> int:
    """Return how many draws a quantile at this level needs."""
    return math.ceil(_DRAWS_IN_THE_TAIL / level)


def are_too_few(n: int, level: float) -> bool:
    """Whether n rows, even of a symmetric law, too often all lie on one side of its mean.

    A limit that stays within the observed rows then cannot keep its level.
    """
    return 0.5**n > level


def mean_limits(values: FloatArray, ends: Bounds, sides: Sides, level: float) -> FloatArray:
    """Return limits for a mean, with a pseudo-row at each of `ends`. This needs no draws."""
    low, high = ends
    if low == high:
        return no_limits(sides)
    seen, counts = np.unique(values, return_counts=True)
    scaled, weights = np.clip((seen - low) / (high - low), 0, 1), counts.astype(np.float64)
    return np.array(
        [
            low + (high - low) * gaffke_upper(scaled, weights, delta=level)
            if side == "high"
            else high - (high - low) * gaffke_upper(1 - scaled, weights, delta=level)
            for side in sides
        ]
    )


class Contrast:
    """One candidate's metric, or the signed sum of two, on the distinct rows of their tables."""

    def __init__(self, metric: Weighted, columns: Sequence[int], signs: Sequence[int]) -> None:
        self.metric, self.signs = metric, signs
        # Equal rows are merged: the sum of their exponential weights is one gamma weight.
        rows = np.hstack([metric.table(column) for column in columns])
        rows = rows[np.lexsort(rows.T)]
        is_new = (rows[1:] != rows[:-1]).any(axis=1) | (not metric.merges_rows)
        starts = np.flatnonzero(np.append(True, is_new))
        self.counts = np.diff(starts, append=len(rows)).astype(np.float64)
        self.tables = np.hsplit(rows[starts], len(columns))
        self.cost = sum(map(metric.cost, self.tables))
        """About how many nanoseconds one draw takes, for one side."""

    def limits(self, sides: Sides, level: float) -> FloatArray:
        """Return each side's quantile, under that side's most harmful pseudo-row."""
        if self.metric.sees_only_the_sample and are_too_few(self.metric.scores.n, level):
            return no_limits(sides)
        outward = np.sign(no_limits(sides))
        statistics = [
            list(map(self.metric.statistic, tables)) for tables in self._with_pseudo_rows(outward)
        ]
        shapes = np.append(self.metric.shapes(self.tables[0], self.counts), 1.0)[:, None]
        spare = min(_MOST_SPARE_DRAWS, int(_SPARE_NANOSECONDS / self.cost))
        draws = max(fewest_draws(level), spare)
        # A chunk is small in memory, and short enough for progress to move.
        step = max(min(MOST_WEIGHTS_AT_ONCE // len(shapes), int(2e7 / self.cost)), 1)
        kept = int(level * (draws + 1))

        generator = np.random.default_rng(_SEED)
        tails, least = np.empty((len(sides), 0)), np.full(len(sides), math.inf)
        for start in tracked(range(0, draws, step), "Resampling"):
            weights = generator.standard_gamma(shapes, (len(shapes), min(step, draws - start)))
            values = np.array([np.dot(self.signs, [f(weights) for f in fs]) for fs in statistics])
            values *= outward[:, None]
            least = np.minimum(least, values.min(axis=1))
            tails = np.sort(np.hstack([tails, values]), axis=1)[:, -kept:]
        # Where no weights move the metric, the sample says nothing of its spread.
        is_flat = np.isclose(least, tails[:, -1], rtol=1e-12, atol=0)
        return np.where(is_flat, no_limits(sides), outward * tails[:, 0])

    def _with_pseudo_rows(self, outward: FloatArray) -> list[list[FloatArray]]:
        """Return the tables for each direction, with the row that moves the contrast furthest."""
        offers = self.metric.pseudo_rows(self.tables)
        effects = []
        for sign, table, offer in zip(self.signs, self.tables, offers, strict=True):
            values = self.metric.with_each(table, self.counts, offer.reshape(-1, table.shape[1]))
            effects.append(sign * values.reshape(offer.shape[:2]))
        found = []
        for direction in outward:
            # Given the example, each candidate's answer can be chosen alone.
            example = np.sum([(direction * each).max(axis=1) for each in effects], axis=0).argmax()
            rows = (
                offer[example, (direction * each[example]).argmax()]
                for offer, each in zip(offers, effects, strict=True)
            )
            found.append([np.vstack(pair) for pair in zip(self.tables, rows, strict=True)])
        return found
