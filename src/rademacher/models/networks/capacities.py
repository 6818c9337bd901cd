"""Five measures of how much a trained network could have memorised."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from rademacher.core import checks
from rademacher.core.arrays import FloatArray
from rademacher.core.budget import Budget
from rademacher.core.errors import InputError
from rademacher.core.options import DEFAULT_DELTA
from rademacher.inference.design import INDEPENDENT
from rademacher.models.fitted.answers import Cut, network_classes, require_logits
from rademacher.models.fitted.rows import checked_targets, class_numbers, is_in_memory
from rademacher.models.guards.copies import require_no_copies
from rademacher.models.guards.related import Beside, find_relations
from rademacher.models.networks import compression, norms, trace
from rademacher.models.networks.bounds import bound_assumptions, relu_bounds
from rademacher.models.networks.network import Network
from rademacher.models.networks.norms import LayerNorms
from rademacher.models.networks.result import Capacities, Capacity, LayerCapacity, MeasureName
from rademacher.models.risk import margins_of
from rademacher.tables.options import ReadOptions

MARGIN_PERCENTILE = 10


def capacities(
    network: Any,
    X: Any,
    y: Any,
    *,
    threshold: float | None = None,
    margin: float | None = None,
    input_norm: float | None = None,
    delta: float = DEFAULT_DELTA,
    allow_repeats: bool = False,
) -> Capacities:
    """Measure a classifier's five norm-based capacities, in all and by layer, as logarithms.

    A dense ReLU network also gets full bounds on its error, each valid alone at `delta` and at
    its own best margin.

    Parameters
    ----------
    network : MLPClassifier or torch.nn.Module
        A fitted scikit-learn network, or a PyTorch module whose forward pass is a chain of
        supported layers. It is left unchanged.
    X : array or tensor
        The inputs, one row per example.
    y : array
        Class indices, or the MLP's own labels.
    threshold : float, optional
        For a module with one output, the value above which it means class 1. It is needed if the
        output could be a probability. Margins are measured before a final sigmoid.
    margin : float, optional
        Capacities are divided by its square. By default, the 10th percentile of the positive
        margins.
    input_norm : float, optional
        A limit on the l2 norm of every possible input, which the PAC-Bayes bound needs.
    delta : float, default 0.05
        The chance that each bound fails.
    allow_repeats : bool, default False
        Insist that wholesale copies of rows are independent draws. Otherwise they are refused.

    Returns
    -------
    Capacities
        The five in `measures`, and each layer's part in `layers`.

    Examples
    --------
    >>> from sklearn.neural_network import MLPClassifier
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> y = X[:, 0] > 0
    >>> network = MLPClassifier([4], solver="lbfgs", random_state=0).fit(X, y)
    >>> [each.name for each in rd.capacities(network, X, y).measures]
    ['l1_infinity', 'frobenius', 'spectral', 'pac_bayes', 'compression']
    """
    delta = checks.delta(delta)
    checks.switch(allow_repeats, "allow_repeats")
    margin = None if margin is None else checks.positive(margin, "margin")
    if y is None or not is_in_memory(X):
        raise InputError("Give X and y as tensors or arrays. Capacities take no loader or Dataset.")
    traced = trace.trace(network, X)
    checks.count(len(traced.network.layers), "The number of layers", most=compression.MOST_LAYERS)
    if trace.is_mlp(network) and not hasattr(network, "classes_"):
        raise InputError("Capacities need a classifier's margins, and this MLP is a regressor.")
    name, labels = type(network).__name__, checked_targets(y, X)
    width = traced.outputs.shape[1]
    classes = network.classes_ if trace.is_mlp(network) else network_classes(width, labels)
    targets = class_numbers(name, classes, labels)
    rule: tuple[str, ...] = ()
    if trace.is_mlp(network) or width > 1:
        checks.unused("unless the network is a module with one output", threshold=threshold)
    else:
        if threshold is None:
            require_logits(network, name, traced.outputs)
        threshold = 0.0 if threshold is None else checks.number(threshold, "threshold")
        rule = (Cut(threshold, classes).describe(name),)
        traced = traced.cut_at(threshold)
    margins = margins_of(traced.outputs, targets)
    layers = norms.layer_norms(traced.network)

    notes: list[str] = []
    if margin is None:
        if not (margins > 0).any():
            raise InputError(
                "No row is classified correctly with a positive margin. Check y, or pass margin=."
            )
        margin = float(np.percentile(margins[margins > 0], MARGIN_PERCENTILE))
        notes.append(f"The margin is the {MARGIN_PERCENTILE}th percentile of the positive margins.")
    if traced.network.is_dense and traced.network.is_relu:
        insisted = ReadOptions(allow_repeats=allow_repeats)
        notes += find_relations(Beside.frame(X), {}, insisted).notes
        notes += require_no_copies(traced.inputs, targets, allow_repeats=allow_repeats)
        bounds = relu_bounds(traced, targets, input_norm)
        assumptions = (INDEPENDENT.assumption, *bound_assumptions(traced, input_norm))
    else:
        checks.unused("unless the network is dense, with ReLU activations", input_norm=input_norm)
        bounds, assumptions = {}, traced.caveats
        notes.append("Full bounds need dense layers, with ReLU activations only between them.")
    certificates = {name: bound(Budget(delta)) for name, bound in bounds.items()}

    compression_rows, stability = compression.measure(traced)
    logs = _log_capacities(layers, traced.outputs, stability["log_compression"])
    constant_error = float(1 - np.bincount(targets).max() / len(targets))
    highs = {name: certificate.high for name, certificate in certificates.items()}
    return Capacities(
        n=len(targets),
        error=traced.error(targets),
        constant_error=constant_error,
        threshold=threshold,
        margin=margin,
        margin_error=float(np.mean(margins <= margin)),
        margin_percentiles=tuple(np.percentile(margins, range(101)).tolist()),
        measures=tuple(
            Capacity(
                name=name,
                log_capacity=value - 2 * math.log(margin),
                bound=highs.get(name),
                vacuous=highs[name] >= constant_error if name in highs else None,
            )
            for name, value in logs.items()
        ),
        layers=_by_layer(traced.network, layers, stability),
        compression_rows=compression_rows,
        delta=delta,
        method="norms",
        guarantee="proved" if certificates else None,
        assumptions=assumptions + rule,
        ledger=tuple(
            replace(certificate.ledger, statement=f"the {name} bound")
            for name, certificate in certificates.items()
        ),
        notes=tuple(notes),
    )


def _log_capacities(
    layers: Sequence[LayerNorms], outputs: FloatArray, terms: FloatArray
) -> dict[MeasureName, float]:
    """Return ln of each capacity. `terms` has each layer's part of the one by compression."""
    by_compression = math.inf
    if not np.isinf(terms).any():
        by_compression = float(2 * norms.log_lengths(outputs).max() + logsumexp(terms))
    spectral = 2 * math.fsum(layer.log_spectral for layer in layers)
    spreads = [2 * (layer.log_row_sum - layer.log_spectral) for layer in layers]
    ranks = [2 * (layer.log_frobenius - layer.log_spectral) for layer in layers]
    return {
        "l1_infinity": 2 * math.fsum(layer.log_largest_row for layer in layers),
        "frobenius": 2 * math.fsum(layer.log_frobenius for layer in layers),
        "spectral": spectral + float(logsumexp(spreads)),
        "pac_bayes": spectral + float(logsumexp(ranks, b=[layer.rows for layer in layers])),
        "compression": by_compression,
    }


def _by_layer(
    network: Network, layers: Sequence[LayerNorms], stability: Mapping[str, FloatArray]
) -> tuple[LayerCapacity, ...]:
    return tuple(
        LayerCapacity(
            name=layer.name,
            units=own.rows,
            log_l1_infinity=own.log_largest_row,
            log_frobenius=own.log_frobenius,
            log_spectral=own.log_spectral,
            log_two_one=own.log_row_sum,
            **{field: float(values[index]) for field, values in stability.items()},
        )
        for index, (layer, own) in enumerate(zip(network.layers, layers, strict=True))
    )
