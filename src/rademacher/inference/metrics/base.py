"""What is bounded, apart from any correction for a pick."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate, Limit
from rademacher.core.errors import InputError, quote
from rademacher.core.measure import Measure, spec_of
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inference.design import design_of

Side = Literal["low", "high"]
Sides = tuple[Side, ...]
BOTH_SIDES: Sides = ("low", "high")


class Unmeasurable(InputError):
    """A sample on which a metric has no limit. A report on slices gives only the `reason`."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason}. {advice}." if advice else f"{reason}.")
        self.reason, self.advice = reason, advice

    def __reduce__(self) -> tuple[type["Unmeasurable"], tuple[str, str]]:
        return Unmeasurable, (self.reason, self.advice)


class Metric(ABC):
    """One quantity, measured for every candidate on one sample.

    A metric reads its sample through `sum_blocks`, so it also works on disk and on Dask.
    It pays for the sides of a limit, and its caller for the number of candidates.
    """

    seed: int | None = None
    """Set where the limits drew from the caller's seed, which the result then reports."""
    assumptions: tuple[str, ...] = ()
    """What the user vouches for, beyond the design's own assumption."""
    notes: tuple[str, ...] = ()

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.n = scores.n
        """The number of independent rows."""
        self.design = design_of(scores.grouped_by)
        self.units = Units(scores.bounds, scores.better)
        """The metric's range, and which end is good."""

    @classmethod
    def of(cls, scores: Scores, seed: int) -> "Metric":
        """Return the metric of a sample. One that draws at random keeps the seed."""
        return cls(scores)

    @property
    def words(self) -> str | None:
        """What is bounded, for a headline. None is the mean of the user's own scores."""
        words = self.scores.metric or metric_words(self.scores.measure)
        read = self.scores.provenance
        if read.reduce in (None, "mean"):
            return words
        if words:
            return f"{words}, under {read.reduce}"
        return f"{read.reduce} of {read.score}" if read.score else read.reduce

    @property
    @abstractmethod
    def estimates(self) -> FloatArray:
        """Each candidate's value on the sample."""

    def limits(
        self, columns: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return limits on these candidates' true values, with one row for each side."""
        return self._limits(columns, None, sides, budget.each(len(sides), "sides"), event)

    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return limits on how much better each candidate truly is than its rival, likewise."""
        return self._limits(columns, rivals, sides, budget.each(len(sides), "sides"), event)

    @abstractmethod
    def _limits(
        self, columns: IntArray, rivals: IntArray | None, sides: Sides, each: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return `gain_limits`, or `limits` if there are no rivals. `each` is one side's budget."""

    def _units_of(self, rivals: IntArray | None) -> Units:
        """Return the units of `_limits`. A paired loss of 0 is the greatest gain."""
        span = self.units.span
        return self.units if rivals is None else Units((-span, span), "higher")

    @property
    def bad_side(self) -> Side:
        """The side on which a limit is a promise."""
        return "low" if self.units.better == "higher" else "high"

    @cached_property
    def ranking(self) -> IntArray:
        """Columns from best to worst; ties keep their order."""
        return np.argsort(-self.units.sign * self.estimates, kind="stable")

    def beaten(self, budget: Budget, event: str) -> Limit[BoolArray]:
        """Mark the candidates that some rival is shown to beat, each test at the whole budget."""
        leader, others = self.ranking[0], self.ranking[1:]
        rivals = np.full(len(others), leader)
        (gains,), spend = self.gain_limits(others, rivals, ("high",), budget, event)
        return Limit(np.isin(np.arange(len(self.ranking)), others[gains < 0]), spend)

    def by_stratum(self, each: Budget) -> Certificate[FloatArray] | None:
        """Bound every candidate's true mean within each stratum, if the design has strata."""
        return None

    def bias(self, each: Budget) -> Certificate[FloatArray] | None:
        """Bound a judge's bias on every candidate, if the design has a judge."""
        return None


def with_gaps_at_best(metric: Metric, measure: Callable[[Scores], Metric], *names: str) -> Metric:
    """Return the metric with these candidates' gaps at the best score, or itself if it has none.

    `measure` builds the same metric of other scores.
    """
    filled = metric.scores.with_gaps_at_best(*names)
    return metric if filled is metric.scores else measure(filled)


def no_limits(sides: Sides) -> FloatArray:
    """Return limits that say nothing."""
    return np.array([-np.inf if side == "low" else np.inf for side in sides])


def by_side(limits: Sequence[ArrayLike], sides: Sides) -> FloatArray:
    """Turn a list of each candidate's limits into a row for each side."""
    return np.array(limits, dtype=np.float64).reshape(-1, len(sides)).T


def metric_words(measure: Measure) -> str | None:
    """Name a metric of labels as a reader would, with its positive class unless that is plain."""
    if measure.label is None:
        return None
    name = getattr(measure.function, "__name__", spec_of(measure.metric).words)
    is_plain = measure.positive is None or measure.positive.casefold() in ("1", "1.0", "true")
    return name if is_plain else f"{name} for {quote(measure.positive)}"
