"""CODED: a PyTorch network whose weights lie on a declared grid is a list of integers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rademacher.core import checks
from rademacher.core.arrays import Array, FloatArray
from rademacher.core.budget import Budget, Certificate
from rademacher.core.errors import InputError, listing, quote
from rademacher.models.bounds.occam import Description, occam_bound
from rademacher.models.bounds.tensor_codes import tensor_nats
from rademacher.models.fitted.training import Training
from rademacher.models.networks.trace import is_network

_ASSUMPTION = (
    "The architecture, the steps and any tensor declared fixed were chosen without these rows, "
    "and the network holds nothing else learned from them."
)


def applies(fit: Training) -> bool:
    """Whether a grid was declared for a PyTorch module."""
    return fit.options.weight_steps is not None and not fit.kind and is_network(fit.estimator)


def uses(_fit: Training) -> tuple[str, ...]:
    """The options that the route reads."""
    return ("weight_steps",)


def certify(fit: Training, budget: Budget) -> Certificate[float]:
    """Code every parameter and buffer, and check that they alone fix the network."""
    from rademacher.models.networks.rebuild import named_tensors, require_rebuildable
    from rademacher.models.networks.torch_module import as_numpy

    model, declared = fit.estimator, fit.options.weight_steps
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
