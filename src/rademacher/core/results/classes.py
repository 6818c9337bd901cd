"""Guarantees for a whole class of functions."""

from dataclasses import dataclass
from typing import Literal

from rademacher.core.estimates import Step
from rademacher.core.options import Bounds
from rademacher.core.results.base import Guaranteed

Kind = Literal["exact", "upper_bound", "monte_carlo", "population"]


@dataclass(frozen=True, kw_only=True, repr=False)
class ClassCertificate(Guaranteed):
    """No function's true mean is further than `deviation` from its sample mean.

    With `sides` 1, none is that far above it. `value` is the complexity that was used and `kind`
    says how it is known; `upper_bound` is the closed form, for comparison.
    """

    function_class: str
    kind: Kind
    value: float
    draws: int | None
    upper_bound: float
    derivation: Step | None
    deviation: float
    vacuous: bool
    sides: int
    bounds: Bounds | None


@dataclass(frozen=True, kw_only=True, repr=False)
class PopulationComplexity(Guaranteed):
    """The complexity, averaged over all samples of size n, is between `low` and `high`."""

    function_class: str
    estimate: float
    low: float
    high: float
    samples: int
