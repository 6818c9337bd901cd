"""Guarantees for a whole class of functions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from rademacher.core.budget import Budget, Ledger
from rademacher.core.errors import counted
from rademacher.core.estimates import DEFINITION, Step, draw_complexity, scale_of
from rademacher.core.formatting import confidence
from rademacher.core.options import Bounds
from rademacher.core.result import Guaranteed
from rademacher.core.view import View

ComplexityKind = Literal["exact", "upper_bound", "monte_carlo", "population"]


@dataclass(frozen=True, kw_only=True, repr=False)
class ClassCertificate(Guaranteed):
    """No function's true mean is further than `deviation` from its sample mean.

    Attributes
    ----------
    deviation : float
        The bound, for all functions at once. It is infinite if no range was declared.
    vacuous : bool
        Whether it says no more than the range does.
    sides : int
        2, or 1 if it covers only true means above sample means.
    value : float
        The complexity. By default, thresholds and intervals use its value without ties.
    kind : {"exact", "upper_bound", "monte_carlo", "population"}
        How that is known.
    draws : int or None
        The number of sign vectors, if any were drawn.
    upper_bound : float
        The closed-form bound on the complexity, for comparison.
    derivation : Step or None
        The rules that give `upper_bound`.
    simple_bound : Step or None
        Beside an exact value, the best bound by a simpler rule.
    bounds : (float, float) or None
        The declared range of the functions.
    function_class : str
        The class, in words.

    Examples
    --------
    >>> found = rd.certify(rd.Thresholds(range(1000)))
    >>> found.kind, found.deviation < 0.2, found.vacuous
    ('exact', True, False)
    """

    function_class: str
    kind: ComplexityKind
    value: float
    draws: int | None
    upper_bound: float
    derivation: Step | None
    deviation: float
    vacuous: bool
    sides: int
    bounds: Bounds | None
    simple_bound: Step | None = None

    def __float__(self) -> float:
        """Return `deviation`."""
        return float(self.deviation)

    def view(self) -> View:
        """Say how complex a class is, and how far its sample means can mislead."""
        scale = scale_of(self.value)
        near, up = scale.near(self.value), scale.up(self.value)
        complexity = {
            "exact": f"{near} (exact)",
            "upper_bound": f"{up} (an upper bound)",
            "monte_carlo": f"about {near} (Monte Carlo, {self.draws or 0:,} draws)",
            "population": f"{up} (of the population, as given)",
        }[self.kind]
        answer = [
            ("Complexity", complexity),
            ("Closed form", f"at most {scale.up(self.upper_bound)}"),
        ]
        if (simple := self.simple_bound) is not None:
            answer.append(("Simple bound", f"at most {scale.up(simple.value)} ({simple.rule})"))
        if self.bounds is None:
            answer.append(("Deviation", "cannot tell without a declared range"))
        else:
            relation = "within {} of" if self.sides == 2 else "at most {} above"
            claim = relation.format(scale_of(self.deviation).up(self.deviation))
            answer.append(("Deviation", f"every true mean is {claim} its sample mean"))
            form = "population" if self.kind == "population" else self.method
            answer.append(("", f"{confidence(self.delta)}, by the {form} theorem"))
            if self.vacuous:
                answer.append(("", "This is vacuous. More examples or a smaller class would help."))
        sheets = [] if self.derivation is None else [self.derivation.sheet()]
        return self._brief(_title(self), answer, *sheets)

    def small_print(self) -> list[str]:
        return [DEFINITION, *super().small_print()]

    def draw(self, ax: Any) -> None:
        figures = {"complexity": self.value, "its closed-form bound": self.upper_bound}
        draw_complexity(
            ax, self.n, figures | {f"deviation, {confidence(self.delta)}": self.deviation}
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class PopulationComplexity(Guaranteed):
    """The complexity, averaged over all samples of size n, is between `low` and `high`.

    Attributes
    ----------
    estimate : float
        The complexity on the one sample, or its average over the fresh ones.
    low, high : float
        Limits that hold together, with probability 1 - delta. From one sample, `low` is 0.
    samples : int
        How many samples were used.
    function_class : str
        The class, in words.

    Examples
    --------
    >>> found = rd.population_complexity(rd.Thresholds(range(1000)))
    >>> found.samples, found.low, found.estimate < found.high
    (1, 0.0, True)
    """

    function_class: str
    estimate: float
    low: float
    high: float
    samples: int
    _ceiling_at: Callable[[Budget], tuple[float, Ledger]] = field(compare=False)
    """Takes `high` again at another budget, so that `certify` can pay for it."""

    def __float__(self) -> float:
        """Return `estimate`."""
        return float(self.estimate)

    def view(self) -> View:
        """Say what the complexity is on average over samples."""
        scale = scale_of(self.high)
        limits = f"{scale.down(self.low)} to {scale.up(self.high)}, {confidence(self.delta)}"
        answer = [
            ("Population complexity", limits),
            ("Estimate", f"{scale.near(self.estimate)}, from {counted(self.samples, 'sample')}"),
        ]
        return self._brief(_title(self), answer)

    def draw(self, ax: Any) -> None:
        draw_complexity(ax, self.n, {"low": self.low, "estimate": self.estimate, "high": self.high})


def _title(result: ClassCertificate | PopulationComplexity) -> str:
    return f"Class: {result.function_class}; {counted(result.n, 'example')}"
