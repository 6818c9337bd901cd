"""The norm-based capacities of a neural network. Every logarithm is natural."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from rademacher.core.budget import Ledger
from rademacher.core.errors import counted
from rademacher.core.formatting import Scale, confidence
from rademacher.core.options import Guarantee
from rademacher.core.result import Result
from rademacher.core.view import Sheet, View, plain

MeasureName = Literal["l1_infinity", "frobenius", "spectral", "pac_bayes", "compression"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Capacity:
    """One capacity, and the full bound on the error if it has one."""

    name: MeasureName
    """"l1_infinity", "frobenius", "spectral", "pac_bayes" or "compression"."""
    log_capacity: float
    """The natural logarithm of the capacity divided by the squared margin."""
    bound: float | None
    """A ceiling on the true error, or None where no theorem applies."""
    vacuous: bool | None
    """Whether the bound is no better than always predicting the commonest class."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LayerCapacity:
    """One layer's norms, bias included, and how it responds to noise.

    Logarithms are natural. The responses are those of Arora, Ge, Neyshabur and Zhang (2018), at
    their worst over the rows measured. They certify nothing.
    """

    name: str
    """The layer's name."""
    units: int
    """The rows of its matrix, counting one that carries the biases of later layers."""
    log_l1_infinity: float
    """The largest l1 norm of a row."""
    log_frobenius: float
    """The Frobenius norm."""
    log_spectral: float
    """The spectral norm, or for a convolution a bound on it."""
    log_two_one: float
    """The sum of the rows' l2 norms."""
    log_layer_cushion: float
    """The output's length, over the input's times the weights' Frobenius norm."""
    log_interlayer_cushion: float
    """The same for the linearised map from this layer to each later one, at its least."""
    log_contraction: float
    """The factor by which the steps before the next layer shorten the signal."""
    log_smoothness: float
    """The size of added noise, over the later layers' departure from their linear map."""
    log_compression: float
    """This layer's term of the sum in the compression capacity."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Capacities(Result):
    """Five capacities, which compare networks and promise nothing, and their full bounds.

    Each bound holds on its own at `delta`. `capacities` has an example.
    """

    n: int
    """The number of rows."""
    error: float
    """The share of them that the network gets wrong."""
    constant_error: float
    """The error of always predicting the commonest class."""
    threshold: float | None = None
    """Where a module's one output was cut, or None for any other network."""
    margin: float
    """The margin whose square divides the capacities."""
    margin_error: float
    """The share of rows whose margin is at most that."""
    margin_percentiles: tuple[float, ...]
    """Percentiles 0 to 100 of the rows' margins."""
    measures: tuple[Capacity, ...]
    """The five capacities, each with its bound if it has one."""
    layers: tuple[LayerCapacity, ...]
    """The norms and responses of each layer."""
    compression_rows: int
    """How many rows the responses to noise were measured on."""
    delta: float
    """The chance that each bound fails."""
    method: str
    """Always "norms"."""
    guarantee: Guarantee | None
    """"proved", or None if there are no bounds."""
    assumptions: tuple[str, ...]
    """What the figures rest on, in sentences."""
    ledger: tuple[Ledger, ...]
    """How each bound spent `delta`."""

    def view(self) -> View:
        """Say how large each capacity is, and whether any of them bounds the error."""
        short = _PERCENT.near(self.margin_error)
        answer = [
            ("Error on these rows", _PERCENT.near(self.error)),
            ("Margin", f"{self.margin:.3g}, which {short} of rows do not exceed"),
            *_verdict(self),
        ]
        totals = [
            (TITLES[measure.name], power_of_ten(measure.log_capacity), _bound(measure, self))
            for measure in self.measures
        ]
        measured = f"Response to noise, at its worst over {counted(self.compression_rows, 'row')}."
        sheets = [
            Sheet(
                "Capacities, over the squared margin.",
                ("Measure", "Capacity", "True error"),
                totals,
            ),
            _by_layer("Norms by layer, biases included.", _NORMS, self),
            _by_layer(measured, _STABILITY, self),
        ]
        small_print = ["A capacity compares networks and promises nothing.", *self.assumptions]
        if self.ledger:
            small_print.append(
                f"Each bound holds on its own with {confidence(self.delta)}, at its own best "
                "margin. To quote the lowest, use certify_model, which pays for the choice."
            )
        title = f"Network of {counted(len(self.layers), 'layer')}; {counted(self.n, 'example')}"
        return View(title, answer, sheets, small_print, plain(self.measures))

    def draw(self, ax: Any) -> None:
        from rademacher.models.networks.plot import capacity_plot

        capacity_plot(self, ax)


TITLES = {
    "l1_infinity": "l1-infinity",
    "frobenius": "Frobenius",
    "spectral": "spectral, (2,1)",
    "pac_bayes": "spectral PAC-Bayes",
    "compression": "compression",
}

_PERCENT = Scale(1, percent=True)
_NORMS = {
    "l1-infinity": "log_l1_infinity",
    "Frobenius": "log_frobenius",
    "Spectral": "log_spectral",
    "(2,1)": "log_two_one",
}
_STABILITY = {
    "Cushion": "log_layer_cushion",
    "Interlayer": "log_interlayer_cushion",
    "Contraction": "log_contraction",
    "Smoothness": "log_smoothness",
}


def power_of_ten(log_value: float) -> str:
    """Write exp(log_value) to three digits, even if no float can hold it."""
    if math.isinf(log_value):
        return "infinite" if log_value > 0 else "0"
    exponent, fraction = divmod(log_value / math.log(10), 1)
    if -3 <= exponent < 3:
        return f"{math.exp(log_value):.3g}"
    digits, carry = f"{10**fraction:.2e}".split("e")
    return f"{digits}e{int(exponent) + int(carry)}"


def _verdict(result: Capacities) -> list[tuple[str, str]]:
    useful = [TITLES[measure.name] for measure in result.measures if measure.vacuous is False]
    constant = f"a constant predictor ({_PERCENT.near(result.constant_error)} error)"
    if useful:
        return [("Full bounds", f"better than {constant}: {'; '.join(useful)}")]
    found = f"all vacuous: none beats {constant}" if result.ledger else "none for this network"
    return [("Full bounds", found), ("", "To bound the true error, certify it on held-out rows.")]


def _bound(measure: Capacity, result: Capacities) -> str:
    if measure.bound is not None:
        return f"at most {_PERCENT.up(measure.bound)}{' (vacuous)' if measure.vacuous else ''}"
    if measure.name == "compression":
        return "diagnostic only"
    return "needs input_norm=" if result.ledger else "no bound"


def _by_layer(caption: str, columns: dict[str, str], result: Capacities) -> Sheet:
    rows = [
        (layer.name, *(power_of_ten(getattr(layer, field)) for field in columns.values()))
        for layer in result.layers
    ]
    return Sheet(caption, ("Layer", *columns), rows)
