"""The answer to "where is this model worst?"."""

from dataclasses import dataclass

from rademacher.core.options import Better, Bounds, Guarantee
from rademacher.core.results.base import Guaranteed


@dataclass(frozen=True, slots=True)
class Term:
    """One condition of a rule. `relation` is "=", "<", ">" or "missing"."""

    column: str
    relation: str
    value: str | float | None


@dataclass(frozen=True, slots=True)
class Finding:
    """A slice that is worse than the rest. All findings and their intervals hold together."""

    rule: str
    n: int
    estimate: float
    low: float
    high: float
    rest: float
    """The mean score of the sample's other rows."""
    terms: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Detectable:
    """A slice of `n` rows would be found from about this mean score. None if from none."""

    n: int
    estimate: float | None
    guarantee: Guarantee = "approximate"


@dataclass(frozen=True, kw_only=True, repr=False)
class Slices(Guaranteed):
    """The slices that are worse than the rest, worst first."""

    findings: tuple[Finding, ...]
    overall: float
    detectable: tuple[Detectable, ...]
    searched: int
    columns: tuple[str, ...]
    depth: int
    better: Better
    bounds: Bounds
