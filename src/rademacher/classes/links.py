"""The function that a network applies to each unit's value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from rademacher.classes.base import Envelope
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError

LinkName = Literal["relu", "tanh", "logistic", "identity"]

_PROBES = 65


@dataclass(frozen=True)
class Link:
    """A map of single values that stretches by at most `slope`."""

    name: str
    function: Callable[[FloatArray], Any]
    slope: float = 1.0
    monotone: bool = True
    odd: bool = False
    """Whether link(t) - link(0) is an odd function."""

    def __call__(self, values: Array) -> FloatArray:
        flat = values.astype(np.float64).ravel()
        try:
            mapped = self.function(flat)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"link must map an array to an array, as np.tanh does ({error})."
            ) from error
        mapped = finite_array(mapped, "link's result", ndim=1)
        if len(mapped) != len(flat):
            raise InputError(f"link returned {len(mapped):,} values for {len(flat):,}.")
        return mapped.astype(np.float64).reshape(values.shape)

    @property
    def at_zero(self) -> float:
        """The link's value at 0."""
        return float(self(np.zeros(1))[0])

    def largest(self, inner: Envelope) -> tuple[FloatArray, float]:
        """Return the largest |link| across each example's range, and how much that may miss."""
        if self.monotone:
            ends = np.abs([self.function(inner.low), self.function(inner.high)])
            return ends.max(axis=0), self.slope * inner.slack
        inputs = np.linspace(inner.low, inner.high, _PROBES, axis=1)
        # The bounds measure from link(0), so the stretch up to it is checked as well.
        self._checked(np.linspace(min(inputs.min(), 0), max(inputs.max(), 0), _PROBES**2))
        unseen = float((inner.high - inner.low).max()) / (2 * (_PROBES - 1))
        return np.abs(self._checked(inputs)).max(axis=1), self.slope * (inner.slack + unseen)

    def _checked(self, inputs: FloatArray) -> FloatArray:
        """Apply the link, and refuse it if neighbouring inputs contradict its slope."""
        outputs = self(inputs)
        rounding = 1e-9 * (np.abs(outputs).max() + np.abs(inputs).max())
        too_steep = np.abs(np.diff(outputs)) > self.slope * np.diff(inputs) + rounding
        if too_steep.any():
            raise InputError(
                f"link is not 1-Lipschitz near {inputs[..., :-1][too_steep][0]:.4g}. Divide it by "
                "its largest slope, and multiply the radii by that."
            )
        return outputs


def as_link(link: LinkName | Callable[[FloatArray], Any]) -> Link:
    """Return a named link, or a caller's function that is declared to be 1-Lipschitz."""
    if callable(link):
        return Link("your link", link, monotone=False)
    match checks.choice(link, "link, if not a function,", LinkName):
        case "relu":
            return Link("relu", lambda values: np.maximum(values, 0.0))
        case "tanh":
            return Link("tanh", np.tanh, odd=True)
        case "logistic":
            return Link("logistic", special.expit, slope=0.25, odd=True)
        case "identity":
            return Link("identity", np.positive, odd=True)
