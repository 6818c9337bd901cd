"""What is bounded, apart from any correction for a pick."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from rademacher.core.arrays import BoolArray, FloatArray, IntArray
from rademacher.core.budget import Budget, Limit
from rademacher.core.errors import quote
from rademacher.core.measure import Measure
from rademacher.core.scores import Scores
from rademacher.core.units import Units
from rademacher.inference.design import Design, design_of

Side = Literal["low", "high"]
Sides = tuple[Side, ...]
BOTH_SIDES: Sides = ("low", "high")

_WORDS = {
    **{name: name.upper() for name in ("f1", "f2", "f0.5", "mcc", "mae", "rmse")},
    **{name: name.replace("-", " ") for name in ("balanced-accuracy", "average-precision")},
    "auc": "ROC AUC",
    "brier": "Brier score",
    "macro-f1": "macro-F1",
    "log-loss": "log loss",
}


@dataclass
class _Rider:
    statistic: Callable[[Scores], Any]
    total: Any = None


@dataclass(frozen=True)
class _Both:
    first: Any
    second: Any

    def __add__(self, later: "_Both") -> "_Both":
        return _Both(self.first + later.first, self.second + later.second)


def _both(first: Callable[[Scores], Any], second: Callable[[Scores], Any], part: Scores) -> _Both:
    return _Both(first(part), second(part))


class Metric(ABC):
    """One quantity, measured for every candidate on one sample.

    A metric reads its sample through `sum_blocks`, so summaries that add work in parts and on Dask.
    It pays for the sides of a limit, and its caller for the number of candidates.
    """

    seed: int | None = None
    """Set where the limits drew from the caller's seed, which the result then reports."""
    assumptions: tuple[str, ...] = ()
    """What the user vouches for, beyond the design's own assumption."""
    notes: tuple[str, ...] = ()
    _has_expected = False
    _rider: _Rider | None = None

    def __init__(self, scores: Scores) -> None:
        self.scores = scores

    @classmethod
    def of(cls, scores: Scores, seed: int) -> "Metric":
        """Return the metric of a sample. One that draws at random keeps the seed."""
        return cls(scores)

    @staticmethod
    @abstractmethod
    def serves(measure: Measure) -> bool:
        """Whether this class bounds that metric, under that design."""

    @property
    def n(self) -> int:
        """The number of independent rows."""
        return self.scores.n

    @property
    def design(self) -> Design:
        """How the rows were drawn."""
        return design_of(self.scores.grouped_by)

    @property
    def words(self) -> str | None:
        """What is bounded, for a headline. None is the mean of the user's own scores."""
        return self.scores.metric or metric_words(self.scores.measure)

    @property
    @abstractmethod
    def units(self) -> Units:
        """The metric's range, and which end is good."""

    @property
    @abstractmethod
    def estimates(self) -> FloatArray:
        """Each candidate's value on the sample."""

    @abstractmethod
    def limits(
        self, columns: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return limits on these candidates' true values, with one row for each side."""

    @abstractmethod
    def gain_limits(
        self, columns: IntArray, rivals: IntArray, sides: Sides, budget: Budget, event: str
    ) -> Limit[FloatArray]:
        """Return limits on how much better each candidate truly is than its rival, likewise."""

    @property
    def bad_side(self) -> Side:
        """The side on which a limit is a promise."""
        return "low" if self.units.better == "higher" else "high"

    @cached_property
    def ranking(self) -> IntArray:
        """Columns from best to worst; ties keep their order."""
        return np.argsort(-self.units.sign * self.estimates, kind="stable")

    @property
    def is_in_parts(self) -> bool:
        """Whether a pass over the sample reads it again."""
        return not isinstance(self.scores, Scores)

    def along(self, statistic: Callable[[Scores], Any]) -> Callable[[], Any]:
        """Return a way to get a caller's own sum over the parts, taken on the next pass if any."""
        self._rider = rider = _Rider(statistic)
        return lambda: self.scores.sum_parts(statistic) if rider.total is None else rider.total

    def _sum_parts(self, statistic: Callable[[Scores], Any]) -> Any:
        """Make one pass, with whatever was asked to go `along`."""
        rider, self._rider = self._rider, None
        if rider is None:
            return self.scores.sum_parts(statistic)
        both = self.scores.sum_parts(partial(_both, statistic, rider.statistic))
        rider.total = both.second
        return both.first

    def expect_gains(self, columns: IntArray, rivals: IntArray) -> None:  # noqa: B027
        """Say that `gain_limits` will be asked for these pairs, so that an earlier pass reads them.

        No result depends on this.
        """

    def _expect_selection(self) -> None:
        """A first limit is followed by all the others, and by `beaten`. One pass serves them."""
        if self.is_in_parts and not self._has_expected:
            self._has_expected = True
            self._expect_limits()
            self._expect_beaten(int(self.ranking[0]), self.ranking[1:])

    def _expect_limits(self) -> None:  # noqa: B027
        """Note what `limits` reads for every candidate, if it reads anything."""

    def _expect_beaten(self, leader: int, others: IntArray) -> None:
        self.expect_gains(others, np.full(len(others), leader))

    def beaten(self, budget: Budget, event: str) -> Limit[BoolArray]:
        """Mark the candidates that some rival is shown to beat, each test at the whole budget."""
        leader, others = self.ranking[0], self.ranking[1:]
        rivals = np.full(len(others), leader)
        (gains,), spend = self.gain_limits(others, rivals, ("high",), budget, event)
        return Limit(np.isin(np.arange(len(self.ranking)), others[gains < 0]), spend)


def metric_words(measure: Measure) -> str | None:
    """Name a metric of labels as a reader would, with its positive class unless that is plain."""
    if measure.label is None:
        return None
    name = getattr(measure.function, "__name__", _WORDS.get(measure.metric, measure.metric))
    is_plain = measure.positive is None or measure.positive.casefold() in ("1", "1.0", "true")
    return name if is_plain else f"{name} for {quote(measure.positive)}"
