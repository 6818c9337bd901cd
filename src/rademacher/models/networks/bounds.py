"""Bounds on a dense network's 0/1 risk, from the norms of its layers.

Rows are i.i.d., and the architecture is fixed beforehand. Norms and margins are read off the
trained network, and paid for over a grid. docs/proofs/networks.md has the proofs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import logsumexp

from rademacher.classes import formulas
from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, quote
from rademacher.core.flags import option
from rademacher.models.networks import norms, trace
from rademacher.models.networks.layers import Activation, run
from rademacher.models.networks.network import Traced
from rademacher.models.networks.norms import LayerNorms
from rademacher.models.networks.result import MeasureName
from rademacher.models.risk import (
    ABOVE,
    RISK,
    margin_bound,
    margins_of,
    risk_certificate,
    round_up,
    with_unions,
)

ASSUMPTIONS = (
    "The architecture was fixed before these rows were seen; the weights need not have been.",
    "The network is in eval mode, and the rounding in its own arithmetic is left out.",
)

Bound = Callable[[Budget], Certificate[float]]
"""A certificate, as a function of its budget."""
_LARGEST_LOG = 700.0
_MARGINS_TRIED = 32


def certify_network(
    model: Any,
    X: Any,
    targets: IntArray,
    budget: Budget,
    *,
    input_norm: float | None = None,
    threshold: float | None = None,
) -> Certificate[float]:
    """Bound a dense classifier's 0/1 risk by the least of its norm bounds, which share delta.

    `targets` are class numbers; a single output means class 1 when it is above `threshold`,
    or by default positive.
    """
    traced = _trace_dense(model, X, threshold)
    if traced.network.is_relu:
        tried = list(relu_bounds(traced, targets, input_norm).values())
    else:
        checks.unused("unless every activation is a ReLU", input_norm=input_norm)
        tried = [partial(recursion_bound, Classification(traced, targets))]
    parts = budget.split(*[1] * len(tried))
    proofs = [bound(part) for bound, part in zip(tried, parts, strict=True)]
    return replace(
        min(proofs, key=lambda proof: proof.high),
        estimate=traced.error(targets),
        ledger=budget.ledger(RISK, *(spend for proof in proofs for spend in proof.ledger.spends)),
        assumptions=bound_assumptions(traced, input_norm),
    )


def output_class(model: Any, X: Any) -> tuple[float, float]:
    """Return ln of a one-output ReLU network's path norm, and the complexity at path norm 1."""
    traced = _trace_dense(model, X)
    if not traced.network.is_relu or traced.outputs.shape[1] != 1:
        raise InputError(
            "On its training rows, a regression network needs ReLU activations and one output. "
            "Certify this one on held-out rows instead."
        )
    unit = _path_complexity(_column_norms(traced), len(traced.inputs), len(traced.network.layers))
    return norms.log_path_norm(traced.network), unit


def relu_bounds(
    traced: Traced, targets: IntArray, input_norm: float | None
) -> dict[MeasureName, Bound]:
    """Return the bounds that apply to a dense ReLU network, by the name of their capacity."""
    seen = Classification(traced, targets)
    found: dict[MeasureName, Bound] = {
        "l1_infinity": partial(path_bound, seen),
        "frobenius": partial(frobenius_bound, seen),
        "spectral": partial(spectral_bound, seen),
    }
    if input_norm is not None:
        limit = math.hypot(_checked_input_norm(traced, input_norm), traced.network.has_bias)
        found["pac_bayes"] = partial(pac_bayes_bound, seen, limit)
    return found


def bound_assumptions(traced: Traced, input_norm: float | None) -> tuple[str, ...]:
    """Return what a network's bounds rest on, besides independent examples."""
    if input_norm is None:
        return ASSUMPTIONS + traced.caveats
    declared = f"No possible input has a Euclidean norm above {input_norm:g}."
    return (*ASSUMPTIONS, *traced.caveats, declared)


def _trace_dense(model: Any, X: Any, threshold: float | None = None) -> Traced:
    traced = trace.trace(model, X)
    if threshold is not None:
        traced = traced.cut_at(threshold)
    if not traced.network.is_dense:
        spatial = [layer.name for layer in traced.network.layers if layer.axes]
        found = f"layer {quote(spatial[0])}" if spatial else "pooling, or an activation at one end"
        raise InputError(
            "A bound from the training rows needs dense layers with activations only between "
            f"them, but this network has {found}. Certify it on held-out rows instead."
        )
    return traced


def _column_norms(traced: Traced) -> FloatArray:
    """Return the l2 norm of each column of the inputs. Biases add a column of ones."""
    rows = traced.inputs.reshape(len(traced.inputs), -1).astype(np.float64, copy=False)
    columns = np.exp(norms.log_lengths(rows.T))
    return np.append(columns, math.sqrt(len(rows))) if traced.network.has_bias else columns


def _checked_input_norm(traced: Traced, input_norm: float) -> float:
    limit = checks.positive(input_norm, "input_norm")
    lengths = np.exp(norms.log_lengths(traced.inputs.astype(np.float64, copy=False)))
    row = int(lengths.argmax())
    # Rows that were normalised in float32 come out a little longer than intended.
    allowed = limit * (1 + 1e-6)
    if lengths[row] > allowed:
        raise InputError(
            f"{option('input_norm', like=f'{limit:g}')} must bound every possible input's "
            f"Euclidean norm, but X[{row}] has norm {lengths[row]:g}. Work it out from the "
            "features' ranges, not from X."
        )
    return allowed


class Classification:
    """A dense network beside its rows. Two outputs are replaced by their difference."""

    def __init__(self, traced: Traced, targets: IntArray) -> None:
        self.network = traced.network.as_one_score()
        self.margins = margins_of(traced.outputs, targets)
        self.n = len(targets)
        self.columns = _column_norms(traced)

    @cached_property
    def layers(self) -> list[LayerNorms]:
        """The norms of each layer."""
        return norms.layer_norms(self.network)


def _path_complexity(columns: FloatArray, n: int, depth: int) -> float:
    """Bound the complexity of one-output ReLU networks whose l1 path norm is at most 1.

    `columns` has the norm of each column of the n rows. Golowich, Rakhlin and Shamir (2018),
    Theorem 2, without rounding of the constants.
    """
    log_count = depth * math.log(2) + math.log(len(columns))
    return float(columns.max()) * math.sqrt(2 * log_count) / n


def path_bound(seen: Classification, budget: Budget) -> Certificate[float]:
    """Bound a ReLU network's risk by its l1 path norm, which is at most the l1-infinity product."""
    complexity = _path_complexity(seen.columns, seen.n, len(seen.layers))
    return _by_margin(
        seen, norms.log_path_norm(seen.network), complexity, budget, "the l1 path norm"
    )


def frobenius_bound(seen: Classification, budget: Budget) -> Certificate[float]:
    """Bound a ReLU network's risk by the product of its Frobenius norms.

    The factor for depth is the smaller of those of Neyshabur, Tomioka and Srebro (2015) and of
    Golowich, Rakhlin and Shamir (2018).
    """
    layers = seen.layers
    log_paths = len(layers) * math.log(2)
    factor = min(_exp(log_paths) / 2, 1 + math.sqrt(2 * log_paths))
    log_product = math.fsum(layer.log_frobenius for layer in layers)
    complexity = factor * math.hypot(*seen.columns) / seen.n
    return _by_margin(seen, log_product, complexity, budget, "the product of Frobenius norms")


def spectral_bound(seen: Classification, budget: Budget) -> Certificate[float]:
    """Bound a ReLU network's risk by ramp + 8/n + 96 |X| R sqrt(ln 2h^2) ln(n) / (gamma n) + tail.

    R is the spectral complexity of Bartlett, Foster and Telgarsky (2017), about zero matrices,
    and h the largest width. Their covering number bounds the ramp loss for any number of classes.
    """
    n, layers = seen.n, seen.layers
    ratios = [round_up(layer.log_row_sum - layer.log_spectral) for layer in layers]
    spread = _exp(1.5 * logsumexp([2 / 3 * log_ratio for log_ratio, _ in ratios]))
    covering = math.hypot(*seen.columns) * spread * math.sqrt(math.log(2 * _width(layers) ** 2))
    certificate = margin_bound(
        seen.margins,
        budget.paying(sum(nats for _, nats in ratios), "each layer's ratio of norms"),
        log_radius=math.fsum(layer.log_spectral for layer in layers),
        unit_complexity=48 * covering * math.log(n) / n,
        what="the product of spectral norms",
    )
    return replace(certificate, high=min(certificate.high + 8 / n, 1.0))


def pac_bayes_bound(seen: Classification, input_norm: float, budget: Budget) -> Certificate[float]:
    """Bound a ReLU network's risk by margin error + 4 sqrt((KL + ln(6n / level)) / (n - 1)).

    Every possible input must have l2 norm at most `input_norm`. Neyshabur, Bhojanapalli and
    Srebro (2018), Lemma 1, with the constants of their proof of Theorem 1.
    """
    n, layers = seen.n, seen.layers
    depth, width = len(layers), _width(layers)
    log_product = math.fsum(layer.log_spectral for layer in layers)
    ranks = sum(math.exp(2 * (layer.log_frobenius - layer.log_spectral)) for layer in layers)
    log_unit = math.log(882 * depth**2 * width * math.log(4 * depth * width) * ranks)
    positive = seen.margins[seen.margins > 0]
    grid = "the product of spectral norms by margin"
    inequality = with_unions(f"PAC-Bayes margin bound, over a grid of {grid}", budget)
    best, spent = 1.0, budget.spend(ABOVE, inequality)
    if n > 1 and positive.size:
        levels = np.linspace(0, 1, _MARGINS_TRIED)
        for margin in np.quantile(positive, levels, method="lower"):
            # Rounding is strictly upward, so rows with exactly this margin clear the grid's.
            log_t, grid_nats = round_up(log_product - math.log(margin))
            divergence = _exp(log_unit + 2 * (log_t + math.log(input_norm)))
            spend = budget.paying(grid_nats, grid).spend(ABOVE, inequality)
            nats = divergence + math.log(6 * n) + spend.total_nats
            bound = float(np.mean(seen.margins < margin)) + 4 * math.sqrt(nats / (n - 1))
            if bound < best:
                best, spent = bound, spend
    return risk_certificate(float(np.mean(seen.margins <= 0)), best, n, spent)


def recursion_bound(seen: Classification, budget: Budget) -> Certificate[float]:
    """Bound the risk for any Lipschitz links, by R' = B (2 slope R + (|link(0)| + 1) E|sum s| / n).

    B is a layer's largest l1 norm of a row with its bias. The factor 2 is not needed where
    link - link(0) is odd. After Bartlett and Mendelson (2002), Theorem 18.
    """
    constants = formulas.constants(seen.n)
    log_rows = [norms.log_largest_row(layer) for layer in seen.network.layers]
    complexity, nats = _path_complexity(seen.columns, seen.n, 1), 0.0
    for log_row, block in zip(log_rows[:-1], seen.network.blocks[1:], strict=True):
        links = [step for step in block.before if isinstance(step, Activation)]
        is_odd = [link.kind for link in links] in ([], ["tanh"], ["logistic"])
        slope = math.prod(link.gains[0] for link in links)
        at_zero = abs(run(links, np.zeros(1)).item())
        log_limit, grid_nats = round_up(log_row)
        gain = (1 if is_odd else 2) * slope * _exp(log_limit)
        complexity = gain * complexity + (at_zero + 1) * constants
        nats += grid_nats
    budget = budget.paying(nats, "each hidden layer's l1 norm")
    return _by_margin(seen, log_rows[-1], complexity, budget, "the last layer's l1 norm")


def _by_margin(
    seen: Classification, log_radius: float, output_complexity: float, budget: Budget, what: str
) -> Certificate[float]:
    # The margin among k outputs is at most 2k times as complex as one output: Maurer (2016).
    outputs = seen.network.layers[-1].output_shape[0]
    unit = output_complexity * (1 if outputs == 1 else 2 * outputs)
    return margin_bound(
        seen.margins, budget, log_radius=log_radius, unit_complexity=unit, what=what
    )


def _width(layers: Sequence[LayerNorms]) -> int:
    return max(max(layer.rows, layer.columns) for layer in layers)


def _exp(log_value: float) -> float:
    return math.exp(log_value) if log_value < _LARGEST_LOG else math.inf
