"""From a caller's model, rows and labels to a checked network and class indices."""

import sys
import warnings
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from rademacher.core.arrays import Array, finite_array, plain_tensors
from rademacher.core.errors import InputError, listing, quote
from rademacher.models.networks.layers import Activation, Layer
from rademacher.models.networks.network import (
    LayerBlock,
    Network,
    Traced,
    require_agreement,
    require_finite,
)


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
    values = plain_tensors(X)
    try:
        ndim = max(np.ndim(values), 2)
    except ValueError:  # Ragged rows, which finite_array puts into words.
        ndim = 2
    return finite_array(values, "X", ndim=ndim)


def trace(model: object, X: Any) -> Traced:
    """Return the network that the model computes, checked on the rows of X."""
    if is_mlp(model):
        return _trace_sklearn(model, examples(X), getattr(X, "columns", None))
    if is_torch(model):
        from rademacher.models.networks.from_torch import trace_torch

        return trace_torch(model, examples(X))
    raise InputError(
        "The network must be a PyTorch module or a scikit-learn MLP, not a "
        f"{quote(type(model).__name__)}. For a pipeline, pass its last step and transformed rows."
    )


def is_network(model: object) -> bool:
    """Say whether this is a PyTorch module or a scikit-learn MLP."""
    return is_torch(model) or is_mlp(model)


def _trace_sklearn(model: Any, inputs: Array, columns: Any) -> Traced:
    """Read the model's layers, and check that they give its own predictions."""
    _require_supported(model, inputs, columns)
    link = () if model.activation == "identity" else (Activation(model.activation),)
    layers = (
        Layer(f"{index} (dense)", weight.T[None].astype(np.float64), bias.astype(np.float64))
        for index, (weight, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True))
    )
    network = Network(tuple(LayerBlock(link if i else (), layer) for i, layer in enumerate(layers)))
    outputs = require_finite(network.outputs(inputs))

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        predict = model.predict_proba if hasattr(model, "classes_") else model.predict
        theirs = predict(inputs.astype(np.float64)).reshape(len(inputs), -1)
    ours = outputs
    if model.out_activation_ == "softmax":
        ours = softmax(outputs, axis=1)
    elif model.out_activation_ == "logistic":
        ours = expit(np.hstack([-outputs, outputs]))
    require_agreement(ours, theirs, "Its methods or attributes were changed after fitting.")
    return Traced(network, inputs, outputs)


def _require_supported(model: Any, inputs: Array, columns: Any) -> None:
    name = type(model).__name__
    if not type(model).__module__.startswith("sklearn."):
        raise InputError(
            f"{quote(name)} is a subclass of an MLP and may predict differently. "
            "Certify it on held-out rows instead."
        )
    if not hasattr(model, "coefs_"):
        raise InputError(f"This {name} is not fitted. Call fit(X, y) first.")
    if model.out_activation_ == "exp":
        raise InputError(f"An {name} with loss='poisson' is not supported: it ends with exp.")
    if model.out_activation_ == "logistic" and (model.n_outputs_, len(model.classes_)) != (1, 2):
        raise InputError(f"The {name} must choose one of two or more classes for each example.")
    if inputs.shape[1:] != (len(model.coefs_[0]),):
        raise InputError(
            f"The {name} was fitted on {len(model.coefs_[0]):,} columns, "
            f"but X has shape {inputs.shape}."
        )
    fitted = getattr(model, "feature_names_in_", None)
    if columns is not None and fitted is not None and list(columns) != list(fitted):
        raise InputError(
            "X must have the columns that the model was fitted on, in order: "
            f"{listing([quote(column) for column in fitted])}."
        )
