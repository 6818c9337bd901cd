"""Certificates for a dense network, from the rows that it was trained on."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import FloatArray, IntArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, quote
from rademacher.models.bounds import network_bounds
from rademacher.models.bounds.risk import RISK, margins_of
from rademacher.models.networks import norms, trace
from rademacher.models.networks.network import LayerBlock, Traced
from rademacher.models.networks.operations import Activation, run
from rademacher.models.networks.result import MeasureName

ASSUMPTIONS = (
    "The architecture was fixed before these rows were seen; the weights need not have been.",
    "The network is in eval mode, and the rounding in its own arithmetic is left out.",
)

Bound = Callable[[Budget], Certificate[float]]
"""A certificate, as a function of its budget."""


def certify_network(
    model: Any,
    X: Any,
    targets: Any,
    budget: Budget,
    *,
    input_norm: float | None = None,
    threshold: float | None = None,
) -> Certificate[float]:
    """Bound a dense classifier's 0/1 risk by the least of its norm bounds, which share delta.

    `targets` are class indices; a single output means class 1 when it is above `threshold`,
    or by default positive.
    """
    traced = _trace_dense(model, X, threshold)
    indices = trace.class_indices(targets, traced)
    if traced.network.is_relu:
        tried = list(relu_bounds(traced, indices, input_norm).values())
    else:
        checks.unused("unless every activation is a ReLU", input_norm=input_norm)
        tried = [_recursion_bound(traced, indices)]
    parts = budget.split(*[1] * len(tried))
    proofs = [bound(part) for bound, part in zip(tried, parts, strict=True)]
    return replace(
        min(proofs, key=lambda proof: proof.high),
        estimate=traced.error(indices),
        ledger=budget.ledger(RISK, *(spend for proof in proofs for spend in proof.ledger.spends)),
        assumptions=assumptions(traced, input_norm),
    )


def output_class(model: Any, X: Any) -> tuple[float, float]:
    """Return ln of a one-output ReLU network's path norm, and the complexity at path norm 1."""
    traced = _trace_dense(model, X)
    if not traced.network.is_relu or traced.outputs.shape[1] != 1:
        raise InputError(
            "On its training rows, a regression network needs ReLU activations and one output. "
            "Certify this one on held-out rows instead."
        )
    unit = network_bounds.path_complexity(_sizes(traced), len(traced.network.layers))
    return norms.log_path_norm(traced.network), unit


def relu_bounds(
    traced: Traced, targets: IntArray, input_norm: float | None
) -> dict[MeasureName, Bound]:
    """Return the bounds that apply to a dense ReLU network, by the name of their capacity."""
    network = traced.network.as_one_score()
    seen = _classification(traced, targets)
    layers = norms.layer_norms(network)
    found: dict[MeasureName, Bound] = {
        "l1_infinity": partial(
            network_bounds.path_bound, seen, norms.log_path_norm(network), len(layers)
        ),
        "frobenius": partial(network_bounds.frobenius_bound, seen, layers),
        "spectral": partial(network_bounds.spectral_bound, seen, layers),
    }
    if input_norm is not None:
        limit = math.hypot(_checked_input_norm(traced, input_norm), network.has_bias)
        found["pac_bayes"] = partial(network_bounds.pac_bayes_bound, seen, layers, limit)
    return found


def assumptions(traced: Traced, input_norm: float | None) -> tuple[str, ...]:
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


def _recursion_bound(traced: Traced, targets: IntArray) -> Bound:
    network = traced.network.as_one_score()
    log_rows = [norms.log_largest_row(layer) for layer in network.layers]
    links = [_limits(block) for block in network.blocks[1:]]
    return partial(
        network_bounds.recursion_bound, _classification(traced, targets), log_rows, links
    )


def _limits(block: LayerBlock) -> network_bounds.ActivationLimits:
    links = [step for step in block.before if isinstance(step, Activation)]
    return network_bounds.ActivationLimits(
        slope=math.prod(link.gains[0] for link in links),
        at_zero=abs(run(links, np.zeros(1)).item()),
        odd=[link.kind for link in links] in ([], ["tanh"], ["logistic"]),
    )


def _classification(traced: Traced, targets: IntArray) -> network_bounds.Classification:
    return network_bounds.Classification(
        margins=margins_of(traced.outputs, targets),
        outputs=traced.network.as_one_score().layers[-1].output_shape[0],
        inputs=_sizes(traced),
    )


def _sizes(traced: Traced) -> network_bounds.InputSizes:
    rows = _flat_rows(traced)
    columns = np.exp(norms.log_lengths(rows.T))
    if traced.network.has_bias:
        columns = np.append(columns, math.sqrt(len(rows)))
    return network_bounds.InputSizes(
        n=len(rows),
        columns=len(columns),
        longest_column=float(columns.max()),
        frobenius=math.hypot(*columns),
    )


def _checked_input_norm(traced: Traced, input_norm: float) -> float:
    limit = checks.positive(input_norm, "input_norm")
    lengths = np.exp(norms.log_lengths(_flat_rows(traced)))
    row = int(lengths.argmax())
    # Rows that were normalised in float32 come out a little longer than intended.
    allowed = limit * (1 + 1e-6)
    if lengths[row] > allowed:
        raise InputError(
            f"input_norm={limit:g} must bound every possible input's Euclidean norm, but X[{row}] "
            f"has norm {lengths[row]:g}. Work it out from the features' ranges, not from X."
        )
    return allowed


def _flat_rows(traced: Traced) -> FloatArray:
    return traced.inputs.reshape(len(traced.inputs), -1).astype(np.float64, copy=False)
