"""A decision threshold with a guarantee."""

from dataclasses import dataclass

from rademacher.core.options import Rate
from rademacher.core.results.base import Guaranteed


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    """How the rule "score > threshold" did on the sample."""

    threshold: float
    flagged: int
    precision: float | None
    recall: float
    false_positive_rate: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Threshold(Guaranteed):
    """If `certified`, flagging when score > `threshold` truly meets `target` for `rate`.

    If not, `attainable` is about the hardest target that these rows could certify, and
    `more_labels` about how many more would certify this one. Neither is a guarantee.
    """

    rate: Rate
    target: float
    certified: bool
    threshold: float | None
    observed: OperatingPoint | None
    attainable: float | None
    more_labels: int | None
    positive: str
    positives: int
    curve: tuple[OperatingPoint, ...]
