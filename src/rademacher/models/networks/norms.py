"""The norms of a network's layers, biases included, as natural logarithms."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError
from rademacher.models.networks.layers import Layer
from rademacher.models.networks.network import Network

# Added to the logarithm of every norm: far above the rounding error of a sum or of an SVD.
_SLACK = 1e-12


@dataclass(frozen=True, slots=True, kw_only=True)
class LayerNorms:
    """Natural logarithms of upper bounds on one matrix's norms. It has a row for each unit."""

    rows: int
    columns: int
    log_largest_row: float
    """The largest l1 norm of a row."""
    log_frobenius: float
    log_spectral: float
    log_row_sum: float
    """The (2,1) norm: the sum of the rows' l2 norms."""


def log_abs(values: Array | float) -> FloatArray:
    """Return ln |values|, which is -inf at zero."""
    with np.errstate(divide="ignore"):
        return np.log(np.abs(values))


def log_lengths(batch: FloatArray) -> FloatArray:
    """Return ln of each example's Euclidean norm, however large or small its entries."""
    flat = batch.reshape(len(batch), -1)
    largest = np.abs(flat).max(axis=1)
    scaled = flat / np.where(largest > 0, largest, 1.0)[:, None]
    return log_abs(largest) + log_abs(np.einsum("ij,ij->i", scaled, scaled)) / 2


def layer_norms(network: Network) -> list[LayerNorms]:
    """Return the norms of a network without biases that computes the same function of (x, 1).

    An extra unit carries a constant as far as the last bias. Each layer multiplies it by its own
    norm, so rescaling a layer rescales its whole matrix and the products stay as they were.
    The gains of pooling and activations count towards the layer that follows them.
    """
    biased = [index for index, layer in enumerate(network.layers) if layer.bias is not None]
    last_bias = max(biased, default=-1)
    constant_l1 = constant_l2 = 0.0
    norms = []
    for index, block in enumerate(network.blocks):
        steps = block.before + (network.tail if index == len(network.blocks) - 1 else ())
        gain_l1, gain_l2 = np.log([(1.0, 1.0), *(step.gains for step in steps)]).sum(axis=0)
        carries = index < last_bias

        l1 = gain_l1 + log_largest_row(block.layer, constant_l1 + gain_l1)
        scale, layer = _rescaled(block.layer, constant_l2 + gain_l2)
        carried, spectral = _spectral_norms(layer, carries)
        squares = layer.row_sums(2) + _bias_column(layer) ** 2
        rows = np.sqrt(np.append(squares, carried**2) if carries else squares)
        scale += gain_l2 + _SLACK
        norms.append(
            LayerNorms(
                rows=len(rows),
                columns=math.prod(layer.input_shape) + (index <= last_bias),
                log_largest_row=float(l1),
                log_frobenius=float(scale + log_abs(math.sqrt(rows @ rows))),
                log_spectral=float(scale + log_abs(spectral)),
                log_row_sum=float(scale + log_abs(rows.sum())),
            )
        )
        constant_l1 += l1
        constant_l2 += scale + log_abs(carried)
    return norms


def log_largest_row(layer: Layer, log_constant: float = 0.0) -> float:
    """Return ln of the largest l1 norm of a row of [W, bias / constant]."""
    scale, scaled = _rescaled(layer, log_constant)
    rows = scaled.row_sums(1) + np.abs(_bias_column(scaled))
    return scale + float(log_abs(rows.max())) + _SLACK


def log_path_norm(network: Network) -> float:
    """Return ln of the largest sum, over the paths into one output, of |product of weights|."""
    paths = np.zeros(network.layers[0].input_shape)
    for layer in network.layers:
        terms = log_abs(layer.weight) + paths.reshape(len(layer.weight), 1, -1)
        paths = logsumexp(terms, axis=2).ravel()
        if layer.bias is not None:
            paths = np.logaddexp(paths, log_abs(layer.bias))
    return float(paths.max()) + _SLACK * len(network.layers)


def _rescaled(layer: Layer, log_constant: float) -> tuple[float, Layer]:
    """Return s, and [W, bias / constant] divided by exp(s) so that its largest entry is 1."""
    log_weight = log_abs(layer.weight)
    log_bias = log_abs(0.0 if layer.bias is None else layer.bias) - log_constant
    scale = float(max(log_weight.max(), log_bias.max()))
    if scale == -math.inf:
        raise InputError(
            f"Layer {layer.name} is all zeros, so the network ignores its input. Train it first."
        )
    bias = None if layer.bias is None else np.sign(layer.bias) * np.exp(log_bias - scale)
    weight = np.sign(layer.weight) * np.exp(log_weight - scale)
    return scale, replace(layer, weight=weight, bias=bias)


def _bias_column(layer: Layer) -> FloatArray:
    bias = np.zeros(layer.output_shape[0]) if layer.bias is None else layer.bias
    return np.repeat(bias, layer.positions)


def _spectral_norms(layer: Layer, carries: bool) -> tuple[float, float]:
    """Return bounds r on the norm of [W, b], and on that of the layer with the row [0, r]."""
    bias = _bias_column(layer)
    if layer.is_matrix:
        matrix = np.column_stack([layer.weight[0], bias])
    else:
        # A block matrix's norm is at most that of the matrix of its blocks' norms.
        matrix = np.array([[layer.spectral_bound(), np.linalg.norm(bias)]])
    carried = float(np.linalg.norm(matrix, 2))
    if not carries:
        return carried, carried
    extra_row = np.append(np.zeros(matrix.shape[1] - 1), carried)
    return carried, float(np.linalg.norm(np.vstack([matrix, extra_row]), 2))
