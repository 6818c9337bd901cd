"""What is known of a class's Rademacher complexity. The type says what the number proves.

All four describe E sup_f (1/n) sum_i sign_i f(z_i) on one sample, with no absolute value. They
share only printing and `float()`, and theorems check the type, so none can pass for another.
A `MonteCarlo` may have normal weights in place of signs, and then no theorem accepts it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rademacher.core import checks
from rademacher.core.errors import InputError
from rademacher.core.formatting import Scale
from rademacher.core.result import ComplexityReport
from rademacher.core.view import Sheet

DEFINITION = "Complexity is E sup (1/n) sum of sign times f, with no absolute value."

Noise = Literal["rademacher", "gaussian"]


@dataclass(frozen=True, slots=True)
class Step:
    """One rule of a derivation, the value that it gives, and the steps that it rests on."""

    rule: str
    """The rule, in words."""
    value: float
    """The complexity, or the bound on it, that the rule gives."""
    parts: tuple["Step", ...] = ()
    """The steps for the classes that this one is built from."""

    def sheet(self) -> Sheet:
        """Return the derivation as a tree, one rule a line."""
        caption = "Each rule rests on those below it." if self.parts else "The closed form's rule."
        return Sheet(caption, ("Rule", "Bound"), [*self._rows("", "")])

    def _rows(self, lead: str, indent: str) -> Iterator[tuple[str, str]]:
        yield lead + self.rule, scale_of(self.value).up(self.value)
        for index, part in enumerate(self.parts, start=1):
            branch, stem = ("└ ", "  ") if index == len(self.parts) else ("├ ", "│ ")
            yield from part._rows(indent + branch, indent + stem)


@dataclass(frozen=True, slots=True, repr=False)
class Exact(ComplexityReport):
    """The complexity itself, by enumeration or an exact formula."""

    value: float
    """The complexity."""
    n: int
    """The number of examples."""
    derivation: Step
    """The rule that gave it."""


@dataclass(frozen=True, slots=True, repr=False)
class UpperBound(ComplexityReport):
    """A value that the complexity never exceeds."""

    value: float
    """The least bound that is known."""
    n: int
    """The number of examples."""
    derivation: Step
    """The rules that prove it."""
    known: tuple[Step, ...] = ()
    """Every bound found, least first."""


@dataclass(frozen=True, slots=True, repr=False)
class MonteCarlo(ComplexityReport):
    """True suprema averaged over independent draws of the signs. `ceiling` gives a bound."""

    mean: float
    """The average of the suprema, which is an estimate and no bound."""
    draws: int
    """The number of sign vectors."""
    scale: float
    """A proved sub-Gaussian scale of one draw, never an estimated standard error."""
    n: int
    """The number of examples."""
    seed: int
    """The seed that repeats the draws, as `rng`."""
    allowance: float = 0.0
    """What the complexity may exceed the draws' expectation by."""
    noise: Noise = "rademacher"
    """If "gaussian", the draws are standard normals, and the complexity is the Gaussian one."""

    def ceiling(self, delta: float) -> float:
        """Return a value that the complexity exceeds with probability at most delta.

        Flipping sign i moves a centred supremum by at most the range of the class on row i, so
        McDiarmid's inequality applies. Pellegrina, Cousins, Vandin and Riondato (2020). For normal
        weights, Gaussian concentration gives the same formula: see docs/proofs/gaussian.md.
        """
        return max(self.mean + self.allowance + self._error(delta), 0.0)

    def _error(self, delta: float) -> float:
        return self.scale * math.sqrt(-2 * math.log(checks.fraction(delta, "delta")) / self.draws)


@dataclass(frozen=True, slots=True, repr=False)
class LowerEstimate(ComplexityReport):
    """The average of the best that a search found. It is for display, and proves nothing."""

    found: float
    """The average, over the draws, of the best value found."""
    draws: int
    """The number of sign vectors, each with its own search."""
    n: int
    """The number of examples."""
    seed: int
    """The seed that repeats the draws, as `rng`."""


Bounded = Exact | UpperBound
Evidence = Exact | UpperBound | MonteCarlo
"""What a theorem accepts."""


def exactly(value: float, n: int, rule: str) -> Exact:
    """Return an exact value that rests on one rule."""
    return Exact(float(value), n, Step(rule, float(value)))


def at_most(value: float, n: int, rule: str) -> UpperBound:
    """Return an upper bound that rests on one rule."""
    return UpperBound(float(value), n, Step(rule, float(value)))


def require_signs(evidence: object) -> None:
    """Refuse a Gaussian complexity, which can be below the Rademacher one that theorems need."""
    if isinstance(evidence, MonteCarlo) and evidence.noise != "rademacher":
        raise InputError(
            "A Gaussian complexity cannot support a certificate, as it can be below the "
            "Rademacher complexity. Call monte_carlo() without noise=."
        )


def expected_value(evidence: Evidence) -> float:
    """Return the figure that a theorem starts from, before any Monte Carlo error."""
    require_signs(evidence)
    if isinstance(evidence, MonteCarlo):
        return evidence.mean + evidence.allowance
    return evidence.value


def shown_value(evidence: Evidence) -> float:
    """Return the figure to report. Draws can average below 0, but no complexity is negative."""
    return max(expected_value(evidence), 0.0)


def scale_of(complexity: float) -> Scale:
    """Return the scale that writes a complexity to four digits."""
    return Scale.showing(abs(complexity) / 100)


def draw_complexity(
    ax: Any, n: int, figures: Mapping[str, float], noise: Noise = "rademacher"
) -> None:
    """Draw one bar for each figure that is finite."""
    from rademacher.report.figure import bars

    bars(ax, {name: value for name, value in figures.items() if math.isfinite(value)})
    ax.set_title(f"{noise.title()} complexity on {n:,} examples")
    ax.set_xlabel("In the functions' own units")
