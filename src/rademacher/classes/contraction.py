"""A class passed through a Lipschitz map, such as a loss."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rademacher.classes.base import Builtin, Combination, FunctionClass
from rademacher.classes.family import Envelope, Family, takes_only
from rademacher.classes.finite import Finite
from rademacher.classes.signs import Signs
from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray, finite_array
from rademacher.core.errors import InputError
from rademacher.core.options import Bounds

_LIPSCHITZ_PROBES = 65


class Lipschitz(Combination):
    """Every function of a class, passed through a map that stretches by at most `constant`.

    Parameters
    ----------
    phi : callable
        Takes one function's n values and returns n values. It may treat each example differently,
        as a loss does with each label, but entry i may depend only on entry i.
    function_class : FunctionClass
        The functions to map.
    constant : float
        The Lipschitz constant of `phi`. One that its values contradict is refused.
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
    >>> squashed = rd.Lipschitz(np.tanh, rd.L2Ball(np.eye(100)), constant=1, bounds=(-1, 1))
    >>> round(rd.upper_bound(squashed).value, 3)
    0.1
    """

    def __init__(
        self,
        phi: Callable[[FloatArray], Any],
        function_class: FunctionClass,
        *,
        constant: float,
        bounds: Bounds | None = None,
    ) -> None:
        super().__init__(function_class)
        self._phi = phi
        self.constant = checks.non_negative(constant, "constant")
        self.label = f"a {self.constant:g}-Lipschitz map of {self.parts[0].label}"
        self._envelope = self._probe() if self._mapped is None else self._mapped.envelope()
        self.declare(bounds)

    def _apply(self, values: Array) -> FloatArray:
        mapped = finite_array(self._phi(values.astype(np.float64)), "phi's result", ndim=1)
        if len(mapped) != self.n:
            raise InputError(f"phi must return {self.n:,} values, not {len(mapped):,}.")
        return mapped.astype(np.float64)

    def _require_constant(self, inputs: Array, outputs: FloatArray) -> None:
        """Refuse a constant that neighbouring inputs, sorted along each row, contradict."""
        runs, rises = np.diff(inputs.astype(np.float64)), np.abs(np.diff(outputs))
        rounding = 1e-9 * (np.abs(outputs).max() + self.constant * np.abs(inputs).max())
        too_steep = rises > self.constant * runs + rounding
        if too_steep.any():
            row, at = np.argwhere(too_steep)[0]
            raise InputError(
                f"phi is not {self.constant:g}-Lipschitz: on row {row} it moves by "
                f"{rises[row, at]:.4g} between {inputs[row, at]:.4g} and {inputs[row, at + 1]:.4g}."
            )

    @cached_property
    def _mapped(self) -> Finite | None:
        """The class itself, where the inner functions can be listed."""
        table = self.parts[0].table()
        if table is None:
            return None
        mapped = np.column_stack([self._apply(column) for column in table.T])
        order = np.argsort(table, axis=1)
        self._require_constant(*(np.take_along_axis(a, order, axis=1) for a in (table, mapped)))
        return Finite(mapped)

    def _probe(self) -> Envelope:
        """Evaluate phi across each example's range. Between probes, the constant bounds it."""
        inner = self.parts[0].envelope()
        inputs = np.linspace(inner.low, inner.high, _LIPSCHITZ_PROBES, axis=1)
        outputs = np.column_stack([self._apply(column) for column in inputs.T])
        self._require_constant(inputs, outputs)
        unseen = float((inner.high - inner.low).max()) / (2 * (_LIPSCHITZ_PROBES - 1))
        return Envelope(outputs.min(1), outputs.max(1), self.constant * (unseen + inner.slack))

    @property
    def obstacle(self) -> Family | None:
        return self if self._mapped is None else None

    def envelope(self) -> Envelope:
        return self._envelope

    def table(self) -> Array | None:
        return None if self._mapped is None else self._mapped.table()

    def maximise(self, signs: Signs) -> FloatArray:
        if self._mapped is None:
            raise InputError(f"There is no search over {self.label}. Use upper_bound().")
        return self._mapped.maximise(signs)

    def maximise_weighted(self, weights: FloatArray) -> FloatArray:
        self.require_suprema()
        return super().maximise_weighted(weights)

    def _counted_by(self) -> tuple[Builtin, ...]:
        table = self.table()
        if table is None or not takes_only(table, self.bounds):
            return ()
        return (Finite(table, bounds=self.bounds),)
