"""What is known of a class's Rademacher complexity. The type says what the number proves.

All four describe E sup_f (1/n) sum_i sign_i f(z_i) on one sample, with no absolute value. They
share no base class and do not convert to float, so one cannot be passed off as another.
"""

import math
from dataclasses import dataclass

from rademacher.core import checks
from rademacher.core.results.base import html_of, plain, plot_of, text_of


@dataclass(frozen=True, slots=True)
class Step:
    """One rule of a derivation, the value that it gives, and the steps that it rests on."""

    rule: str
    value: float
    parts: tuple["Step", ...] = ()


@dataclass(frozen=True, slots=True, repr=False)
class Exact:
    """The complexity itself, by enumeration or an exact formula."""

    value: float
    n: int
    derivation: Step

    to_dict, plot, __repr__, _repr_html_ = plain, plot_of, text_of, html_of


@dataclass(frozen=True, slots=True, repr=False)
class UpperBound:
    """A value that the complexity never exceeds."""

    value: float
    n: int
    derivation: Step

    to_dict, plot, __repr__, _repr_html_ = plain, plot_of, text_of, html_of


@dataclass(frozen=True, slots=True, repr=False)
class MonteCarlo:
    """True suprema averaged over `draws` independent sign vectors.

    `scale` is a proved sub-Gaussian scale of one draw, never an estimated standard error.
    `allowance` is what the complexity may exceed the draws' expectation by.
    """

    mean: float
    draws: int
    scale: float
    n: int
    seed: int
    allowance: float = 0.0

    def ceiling(self, delta: float) -> float:
        """Return a value that the complexity exceeds with probability at most delta.

        Flipping sign i moves a centred supremum by at most the range of the class on row i, so
        McDiarmid's inequality applies. Pellegrina, Cousins, Vandin and Riondato (2020).
        """
        delta = checks.fraction(delta, "delta")
        error = self.scale * math.sqrt(-2 * math.log(delta) / self.draws)
        return max(self.mean + self.allowance + error, 0.0)

    to_dict, plot, __repr__, _repr_html_ = plain, plot_of, text_of, html_of


@dataclass(frozen=True, slots=True, repr=False)
class LowerEstimate:
    """The average of the best that a search found. It is for display, and proves nothing."""

    found: float
    draws: int
    n: int
    seed: int

    to_dict, plot, __repr__, _repr_html_ = plain, plot_of, text_of, html_of


Bounded = Exact | UpperBound
Evidence = Exact | UpperBound | MonteCarlo
"""What a theorem accepts."""


def exactly(value: float, n: int, rule: str) -> Exact:
    """Return an exact value that rests on one rule."""
    return Exact(float(value), n, Step(rule, float(value)))


def at_most(value: float, n: int, rule: str) -> UpperBound:
    """Return an upper bound that rests on one rule."""
    return UpperBound(float(value), n, Step(rule, float(value)))


def expected_value(evidence: Evidence) -> float:
    """Return the figure that a theorem starts from, before any Monte Carlo error."""
    if isinstance(evidence, MonteCarlo):
        return evidence.mean + evidence.allowance
    return evidence.value
