"""The norm-based capacities of a neural network. Every logarithm is natural."""

from dataclasses import dataclass
from typing import Literal

from rademacher.core.certificate import Ledger
from rademacher.core.options import Guarantee
from rademacher.core.results.base import Result

MeasureName = Literal["l1_infinity", "frobenius", "spectral", "pac_bayes", "compression"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Measure:
    """One capacity, divided by the squared margin, and the full bound on the error if it has one.

    `vacuous` says that the bound is no better than always predicting the commonest class.
    """

    name: MeasureName
    log_capacity: float
    bound: float | None
    vacuous: bool | None


@dataclass(frozen=True, slots=True, kw_only=True)
class LayerCapacity:
    """One layer's norms, bias included, and how it responds to noise."""

    name: str
    units: int
    log_l1_infinity: float
    log_frobenius: float
    log_spectral: float
    log_two_one: float
    log_layer_cushion: float
    log_interlayer_cushion: float
    log_contraction: float
    log_smoothness: float
    log_compression: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Capacities(Result):
    """Five capacities, which compare networks and promise nothing, and their full bounds.

    Each bound holds on its own at `delta`, and has an entry in `ledger`. `guarantee` is None if
    there are none. `margin_percentiles` holds percentiles 0 to 100 of the rows' margins.
    """

    n: int
    error: float
    constant_error: float
    margin: float
    margin_error: float
    margin_percentiles: tuple[float, ...]
    measures: tuple[Measure, ...]
    layers: tuple[LayerCapacity, ...]
    compression_rows: int
    delta: float
    method: str
    guarantee: Guarantee | None
    assumptions: tuple[str, ...]
    ledger: tuple[Ledger, ...]
