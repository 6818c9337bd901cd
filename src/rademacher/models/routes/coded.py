"""CODED: a PyTorch network whose weights lie on a declared grid is a list of integers.

docs/proofs/coded-network.md has the proof.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, listing, quote
from rademacher.inequalities import codes
from rademacher.models.fitted.training import Training
from rademacher.models.routes.descriptions import Description, occam_bound

_ASSUMPTION = (
    "The architecture, the steps and any tensor declared fixed were chosen without these rows, "
    "and the network holds nothing else learned from them."
)


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Code every parameter and buffer, and check that they alone fix the network."""
    from rademacher.models.networks.rebuild import named_tensors, require_rebuildable
    from rademacher.models.networks.torch_module import as_numpy

    model, declared = fit.estimator, fit.weight_steps
    tensors = named_tensors(model)
    steps = dict(declared) if isinstance(declared, Mapping) else dict.fromkeys(tensors, declared)
    if set(steps) != set(tensors):
        raise InputError(
            f"weight_steps must name exactly these tensors: {listing(list(map(quote, tensors)))}. "
            "Give None for one that was fixed before the rows were seen."
        )
    budget = fit.paying(budget, fit.inputs.nats if fit.steps else 0.0)
    nats, decoded = 0.0, {}
    for name, step in steps.items():
        if step is not None:
            weights = as_numpy(tensors[name])
            whole = _multiples(name, weights, step)
            nats += tensor_nats(whole)
            decoded[name] = whole.astype(weights.dtype) * float(step)
    features = fit.inputs.features if fit.steps else fit.X
    require_rebuildable(model, decoded, features, fit.observed.threshold)
    losses = fit.observed.losses
    ceiling = None if fit.is_zero_one else fit.observed.ceiling
    proof = occam_bound([Description(losses.sum(), nats)], len(losses), budget, ceiling=ceiling)
    return replace(proof, assumptions=(_ASSUMPTION,))


def _multiples(name: str, weights: Array, step: Any) -> FloatArray:
    """Return the integers that give exactly these weights, when multiplied in their own type."""
    size = checks.positive(step, f"The step of {quote(name)}")
    # Adding zero turns -0.0 into 0.0: the code has no sign for it.
    whole = np.rint(weights.astype(np.float64) / size) + 0.0
    off_grid = whole.astype(weights.dtype) * size != weights
    if off_grid.any():
        raise InputError(
            f"{quote(name)} holds {weights[off_grid][0]}, not a whole multiple of {size:g}. "
            "Set it to (weight / step).round() * step."
        )
    return whole


def tensor_nats(values: ArrayLike) -> float:
    """Code an integer array of known shape, by the shorter of two codes and a bit to say which.

    One treats all entries alike. The other reads the array as a matrix, with one row for each
    index of its first axis, and names the rows in use, the places of their non-zeros, and then
    those entries' signs and sizes. Over all arrays of one shape, exp(-length) adds up to at most 1.
    """
    integers = np.asarray(values, dtype=np.float64)
    plain = codes.integers_nats(integers)
    if integers.ndim < 2 or not integers.size:
        return plain
    matrix = integers.reshape(len(integers), -1)
    in_use = matrix.any(axis=1)
    sizes = np.abs(matrix[matrix != 0])
    sparse = _flags_nats(in_use.sum(), len(matrix)) + _places_nats(matrix[in_use] != 0)
    sparse += len(sizes) * math.log(2) + _sizes_nats(sizes)
    return math.log(2) + min(plain, sparse)


def _flags_nats(ones: ArrayLike, among: ArrayLike) -> float:
    """Code each run of `among` flags by its own Krichevsky-Trofimov mixture."""
    zeros = np.subtract(among, ones)
    return float((math.log(math.pi) - special.betaln(np.add(ones, 0.5), zeros + 0.5)).sum())


def _places_nats(flags: Array) -> float:
    """Code a matrix of flags by bands of columns, whose width is a power of two, paid for."""
    rows, columns = flags.shape
    counts = flags.sum(axis=0)
    lengths = []
    for power in range((columns - 1).bit_length() + 1):
        band = np.arange(columns) >> power
        lengths.append(_flags_nats(np.bincount(band, counts), rows * np.bincount(band)))
    return math.log(len(lengths)) + min(lengths)


def _sizes_nats(sizes: Array) -> float:
    """Code positive integers: is each above 1, is each of those above 2, and then the excess."""
    nats = 0.0
    for level in (1, 2):
        nats += _flags_nats(np.count_nonzero(sizes > level), len(sizes))
        sizes = sizes[sizes > level]
    return nats + codes.natural_nats(sizes - 3)
