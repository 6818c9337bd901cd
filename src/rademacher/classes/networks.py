"""Networks of any width whose units have weights of bounded l1 norm.

docs/proofs/theorems.md proves the two bounds on their complexity.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rademacher.classes import formulas
from rademacher.classes.balls import L1Ball
from rademacher.classes.base import Combination, FunctionClass, is_class
from rademacher.classes.family import Envelope, Family, norm
from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError, counted, quote
from rademacher.core.options import Bounds

LinkName = Literal["relu", "tanh", "logistic", "identity"]

_PROBES = 65
_MOST_LAYERS = 1000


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


_LINKS = {
    "relu": Link("relu", partial(np.maximum, 0.0)),
    "tanh": Link("tanh", np.tanh, odd=True),
    "logistic": Link("logistic", special.expit, slope=0.25, odd=True),
    "identity": Link("identity", np.positive, odd=True),
}


@dataclass(frozen=True)
class LayerBound:
    """A layer's complexity is at most `factor` times the base's, plus `constant`."""

    rule: str
    factor: float
    constant: float

    def given(self, base: float) -> float:
        """Return the bound, for a base whose complexity is at most `base`."""
        return self.factor * base + self.constant


class L1Network(Combination):
    """Layers stacked on a base class, one for each radius.

    A unit is b + sum_j w_j link(f_j), for any number of functions f_j of the layer below.

    Parameters
    ----------
    base : FunctionClass, or array of shape (n, d)
        The class below the first layer. A data matrix stands for its signed coordinates, and the
        bounds for it also hold for `L1Ball(X)`.
    radii : sequence of float
        For each layer, the greatest l1 norm of a unit's weights.
    link : {"relu", "tanh", "logistic", "identity"} or callable, default "relu"
        A callable must be 1-Lipschitz, and is applied to each entry.
    biases : sequence of float, optional
        For each layer, the greatest size of b. By default, 0.
    bounds : (float, float), optional
        The range of every function on any example, not only on these. A certificate needs one.

    Attributes
    ----------
    n : int
        The number of examples.
    bounds : (float, float) or None
        The declared range.

    Examples
    --------
    >>> network = rd.L1Network(np.eye(100), radii=[1, 1])
    >>> rd.upper_bound(network).value < 0.2
    True
    """

    symmetric = True

    def __init__(
        self,
        base: FunctionClass | ArrayLike,
        *,
        radii: Sequence[float],
        link: LinkName | Callable[[FloatArray], Any] = "relu",
        biases: Sequence[float] | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        given: Any = base
        super().__init__(given if is_class(given) else L1Ball(given))
        self.base = self.parts[0]
        if callable(link):
            self.link = Link("your link", link, monotone=False)
        else:
            self.link = _LINKS[checks.choice(link, "link, if not a function,", LinkName)]
        self.radii = _per_layer(radii, "radii")
        self.biases = (0.0,) * len(self.radii) if biases is None else _per_layer(biases, "biases")
        if len(self.biases) != len(self.radii):
            raise InputError(
                f"biases needs one limit for each radius: {len(self.radii):,}, not "
                f"{len(self.biases):,}. Use 0 for a layer with no bias."
            )
        layers = counted(len(self.radii), "layer")
        self.label = f"an l1 network ({layers}, {self.link.name}) on {self.base.label}"
        self._envelope = self._propagate(self.base.envelope())
        if not np.isfinite(self._envelope.radii).all():
            raise InputError("The network's values overflow. Use smaller radii or fewer layers.")
        self.bounds = self._natural_range()
        self.declare(bounds)

    def _propagate(self, envelope: Envelope) -> Envelope:
        with np.errstate(over="ignore", invalid="ignore"):
            for radius, bias in zip(self.radii, self.biases, strict=True):
                largest, slack = self.link.largest(envelope)
                reach = radius * largest + bias
                envelope = Envelope(-reach, reach, radius * slack)
        return envelope

    def _natural_range(self) -> Bounds | None:
        """Return the range that follows from the base's, or from a bounded link."""
        if self.base.bounds is None and not self.link.monotone:
            return None
        low, high = self.base.bounds or (-math.inf, math.inf)
        reach = float(self._propagate(Envelope(np.array([low]), np.array([high]))).radii[0])
        return (-reach, reach) if 0 < reach < math.inf else None

    def envelope(self) -> Envelope:
        return self._envelope

    @property
    def obstacle(self) -> Family:
        return self

    def maximise(self, signs: Signs) -> FloatArray:
        """Search the networks that have one unit in each layer."""
        if isinstance(self.base, L1Ball):
            units = self.base.radius * np.hstack([self.base.inputs, -self.base.inputs])
        elif (table := self.base.table()) is not None:
            units = table
        else:
            raise InputError(f"There is no search over {self.label}. Use upper_bound().")
        for radius in self.radii[:-1]:
            units = radius * self.link(units)
        units = self.link(units)
        best = [np.abs(few.times(units)).max(axis=1) for few in signs.few_at_a_time(units.shape[1])]
        return self.radii[-1] * np.concatenate(best) + self.biases[-1] * np.abs(signs.totals())

    def _doubling(self, layer: int) -> int:
        """Return what weights of either sign cost: nothing, if the units come in both signs."""
        return 1 if self.link.odd and (layer > 0 or self.base.symmetric) else 2

    def recursion(self, *, plain: bool = False) -> list[LayerBound]:
        """Bound each layer by R' <= B (2 slope R + E|s . link(h)| / n) + b E|sum of s| / n.

        Here h is any point of the hull of the layer below; it is 0 above the base. After
        Bartlett and Mendelson (2002), Theorem 18. The term in h is derived here.

        `plain` takes no credit for an odd link or a slope below 1. With link(0) = 0, no biases
        and 0 in the base's hull, that leaves the product of 2B over the layers.
        """
        constants = formulas.constants(self.n)
        factor, constant, bounds = 1.0, 0.0, []
        for layer, (radius, bias) in enumerate(zip(self.radii, self.biases, strict=True)):
            gain = (2 if plain else self._doubling(layer) * self.link.slope) * radius
            anchor = abs(self.link.at_zero) * constants if layer else self._base_anchor()
            extra = radius * anchor + bias * constants
            factor, constant = gain * factor, gain * constant + extra
            rule = f"layer {layer + 1}: times {gain:g}" + (f", plus {extra:.4g}" if extra else "")
            bounds.append(LayerBound(rule, factor, constant))
        return bounds

    def _base_anchor(self) -> float:
        """Bound E|s . link(h)| / n for one h in the base's hull, by Jensen or by contraction."""
        point = self.base.hull_point()
        if point is None:
            largest, slack = self.link.largest(self.base.envelope())
            sizes = largest + slack
        else:
            sizes = np.abs(self.link(point))
        return min(norm(sizes) / self.n, float(sizes.max()) * formulas.constants(self.n))

    def root_depth(self) -> list[LayerBound]:
        """Bound each layer by R <= factor R(base) + r sqrt(2 ln N) / n, where layers double N.

        Golowich, Rakhlin and Shamir (2018), Theorems 1 and 2. The extension to any base, to
        biases and to link(0) != 0 is derived here.
        """
        if isinstance(self.base, L1Ball):
            factor, log_count = 0.0, math.log(2 * self.base.dimension)
            scale = self.base.longest_corner
        else:
            envelope = self.base.envelope()
            factor, log_count, scale = 1.0, 0.0, norm(np.abs(envelope.centre) + envelope.radii)
        bounds = []
        for layer, (radius, bias) in enumerate(zip(self.radii, self.biases, strict=True)):
            gain, shift = self.link.slope * radius, radius * abs(self.link.at_zero) + bias
            factor, scale = gain * factor, gain * scale + shift * math.sqrt(self.n)
            log_count += math.log(self._doubling(layer))
            if shift:
                log_count = max(log_count, math.log(2))
            rule = f"layer {layer + 1}: scale {scale:.4g}, log count {log_count:.4g}"
            bounds.append(LayerBound(rule, factor, scale * math.sqrt(2 * log_count) / self.n))
        return bounds


def _per_layer(limits: Any, name: str) -> tuple[float, ...]:
    limits = limits.tolist() if isinstance(limits, np.ndarray) else limits
    if not isinstance(limits, Sequence):
        raise InputError(f"{name} must be a list with one number a layer, not {quote(limits)}.")
    checks.count(len(limits), f"The length of {name}", most=_MOST_LAYERS)
    return tuple(checks.non_negative(limit, f"Each of {name}") for limit in limits)
