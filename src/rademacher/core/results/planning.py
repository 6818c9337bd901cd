"""How many examples a question needs."""

from dataclasses import dataclass

from rademacher.core.options import Bounds
from rademacher.core.results.base import Guaranteed


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """The margin, or the detectable gap, that `n` examples give."""

    n: int
    margin: float


@dataclass(frozen=True, kw_only=True, repr=False)
class AccuracyPlan(Guaranteed):
    """With `n` examples, every estimate is within `epsilon` of the truth."""

    epsilon: float
    candidates: int | None
    function_class: str | None
    bounds: Bounds
    curve: tuple[CurvePoint, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class GapPlan(Guaranteed):
    """About `n` examples detect a true difference of `gap` with probability `power`."""

    gap: float
    power: float
    candidates: int
    pair: tuple[str, str]
    pilot_n: int
    detectable_gap: float
    bounds: Bounds
    grouped_by: str | None
    curve: tuple[CurvePoint, ...]
