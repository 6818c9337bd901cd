"""From a caller's model, rows and labels to a checked network and class indices."""

import sys
from typing import Any

import numpy as np

from rademacher.core.arrays import Array, IntArray, finite_array
from rademacher.core.errors import InputError, listing, quote
from rademacher.models.networks.from_sklearn import trace_sklearn
from rademacher.models.networks.network import Traced


def is_torch(model: object) -> bool:
    """Say whether this is a PyTorch module, without importing PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


def is_mlp(model: object) -> bool:
    """Say whether this is a scikit-learn MLP, without importing scikit-learn."""
    module = sys.modules.get("sklearn.neural_network")
    return module is not None and isinstance(model, module.MLPClassifier | module.MLPRegressor)


def examples(X: Any) -> Array:
    """Return an array, frame or tensor as an array of finite numbers, one entry per example."""
    values = off_device(X)
    try:
        ndim = max(np.ndim(values), 2)
    except ValueError:  # Ragged rows, which finite_array puts into words.
        ndim = 2
    return finite_array(values, "X", ndim=ndim)


def trace(model: object, X: Any) -> Traced:
    """Return the network that the model computes, checked on the rows of X."""
    if is_mlp(model):
        return trace_sklearn(model, examples(X), getattr(X, "columns", None))
    if is_torch(model):
        from rademacher.models.networks.from_torch import trace_torch

        return trace_torch(model, examples(X))
    raise InputError(
        "The network must be a PyTorch module or a scikit-learn MLP, not a "
        f"{quote(type(model).__name__)}. For a pipeline, pass its last step and transformed rows."
    )


def class_indices(y: Any, traced: Traced, classes: Any = None) -> IntArray:
    """Return each label's place in `classes`, which by default are 0, 1, ..."""
    labels = np.asarray(off_device(y))
    n, outputs = traced.outputs.shape
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(
            f"y must hold one label for each of the {n:,} rows of X; its shape is {labels.shape}."
        )
    given = labels.ravel().tolist()
    if classes is None:
        classes = (-1, 1) if outputs == 1 and -1 in given else range(max(outputs, 2))
    places = {label: place for place, label in enumerate(classes)}
    indices = np.array([places.get(label, -1) for label in given], dtype=np.int64)
    if (indices < 0).any():
        row = int(indices.argmin())
        raise InputError(
            f"y[{row}] is {quote(given[row])}, which is not one of the network's classes: "
            f"{listing([quote(label) for label in places])}."
        )
    return indices


def off_device(data: Any) -> Any:
    """Return a tensor as an array, and anything else as it is."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(data, torch.Tensor):
        return data
    from rademacher.models.networks.torch_module import as_numpy

    return as_numpy(data)
