"""The network that a chain of PyTorch layers computes. Imported only when it is needed."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from rademacher.core.arrays import Array, FloatArray
from rademacher.core.errors import InputError, listing, quote
from rademacher.models.networks.chain import is_custom, kind_of, unfold
from rademacher.models.networks.layers import (
    Activation,
    AveragePool,
    KernelAxis,
    Layer,
    MaxPool,
    Operation,
    Reshape,
)
from rademacher.models.networks.network import (
    LayerBlock,
    Network,
    Traced,
    require_agreement,
    spread_rows,
)
from rademacher.models.networks.torch_module import as_numpy, eval_copy, run_module

_CONVOLUTIONS = {nn.Conv1d: 1, nn.Conv2d: 2, nn.Conv3d: 3}
_MAX_POOLS = {nn.MaxPool1d: 1, nn.MaxPool2d: 2, nn.MaxPool3d: 3}
_MAX_POOLS |= {nn.AdaptiveMaxPool1d: 1, nn.AdaptiveMaxPool2d: 2, nn.AdaptiveMaxPool3d: 3}
_AVERAGE_POOLS = {nn.AvgPool1d: 1, nn.AvgPool2d: 2, nn.AvgPool3d: 3}
_AVERAGE_POOLS |= {nn.AdaptiveAvgPool1d: 1, nn.AdaptiveAvgPool2d: 2, nn.AdaptiveAvgPool3d: 3}
_SPATIAL_AXES = {nn.Linear: 0, **_CONVOLUTIONS, **_MAX_POOLS, **_AVERAGE_POOLS}
_BATCH_NORMS = {nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d}
_LINKS = {
    nn.ReLU: Activation("relu"),
    nn.Tanh: Activation("tanh"),
    nn.Sigmoid: Activation("logistic"),
}
_IDLE = {nn.Identity, nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d}
_KNOWN = {*_SPATIAL_AXES, *_BATCH_NORMS, *_LINKS, *_IDLE, nn.LeakyReLU, nn.Flatten, nn.Unflatten}
_CHECKED_ROWS = 64


def trace_torch(model: Any, inputs: Array) -> Traced:
    """Read the model's layers, and check that they give its own output."""
    leaves = list(_leaves(model, ""))
    custom = [quote(name) for name, module in leaves if is_custom(module)]
    for name, module in leaves:
        if not is_custom(module):
            _require_supported(name, module)
    twin = eval_copy(model, precise=True)
    # Running comes before reading, as pruning and weight norm set the weights on each call.
    outputs = run_module(twin, inputs)
    network = _network(twin, inputs.shape[1:])

    hooked = [
        quote(name) if name else "the whole model"
        for name, module in twin.named_modules()
        if any(
            not type(hook).__module__.startswith("torch.nn.utils")
            for hook in (*module._forward_hooks.values(), *module._forward_pre_hooks.values())
        )
    ]
    every_row = network.is_dense or hooked or custom
    rows = spread_rows(len(inputs), len(inputs) if every_row else _CHECKED_ROWS)
    where = f" on {listing(hooked)}" if hooked else ""
    cause = f"Remove the hooks{where}, or whatever else changes it."
    if custom and not hooked:
        cause = f"The forward of {listing(custom)} does more than tracing shows."
    require_agreement(network.outputs(inputs[rows]), outputs[rows], cause)
    caveats = []
    if custom:
        caveats.append(
            f"The forward of {listing(custom)} is a chain of layers on these rows, and is taken "
            "always to be."
        )
    if hooked:
        caveats.append(f"The hooks{where} changed nothing on these rows, and are taken never to.")
    return Traced(network, inputs, outputs, tuple(caveats))


def _leaves(module: Any, path: str) -> Iterator[tuple[str, Any]]:
    plain = isinstance(module, nn.Sequential) and all(
        getattr(type(module), method) is getattr(nn.Sequential, method)
        for method in ("forward", "__call__", "__iter__")
    )
    if plain and "forward" not in vars(module):
        # named_children() would list a layer that is used twice only once.
        for key, child in module._modules.items():
            yield from _leaves(child, f"{path}.{key}" if path else key)
    else:
        yield f"{path} ({kind_of(module).__name__})" if path else kind_of(module).__name__, module


def _require_supported(name: str, module: Any) -> None:
    kind = kind_of(module)
    if kind in (nn.Softmax, nn.LogSoftmax):
        problem = "hides the raw scores. If it comes last, leave it out, as model[:-1] does"
    elif "forward" in vars(module):
        problem = "has a custom forward, which cannot be read. Rewrite it as an nn.Sequential"
    elif kind not in _KNOWN:
        problem = (
            "is not supported. Linear, Conv, max and average pooling, BatchNorm, Dropout, "
            "Flatten, ReLU, LeakyReLU, Tanh and Sigmoid are"
        )
    elif getattr(module, "padding_mode", "zeros") != "zeros":
        problem = f"has padding_mode={module.padding_mode!r}. Only 'zeros' is supported"
    elif kind in _BATCH_NORMS and module.running_mean is None:
        problem = "has track_running_stats=False, so its output depends on the rest of the batch"
    elif kind is nn.LeakyReLU and not 0 <= module.negative_slope <= 1:
        problem = f"has negative_slope={module.negative_slope:g}. It must be from 0 to 1"
    elif getattr(module, "divisor_override", None) or getattr(module, "return_indices", False):
        problem = "sets divisor_override or return_indices, which are not supported"
    else:
        return
    raise InputError(
        f"Module {quote(name)} {problem}. Any model can be certified on held-out rows instead."
    )


def _network(twin: Any, shape: tuple[int, ...]) -> Network:
    blocks: list[LayerBlock] = []
    steps: list[Operation] = []
    pending = deque(_leaves(twin, ""))
    while pending:
        name, module = pending.popleft()
        if is_custom(module):
            pending.extendleft(reversed(unfold(name, module, shape)))
            continue
        _require_supported(name, module)
        kind = kind_of(module)
        with torch.no_grad():
            batch = module.forward(torch.zeros(2, *shape, dtype=torch.float64)).shape
        if batch[0] != 2 or len(shape) - 1 != _SPATIAL_AXES.get(kind, len(shape) - 1):
            raise InputError(
                f"Module {quote(name)} gets examples of shape {shape}. It must keep examples "
                "apart: Linear needs flat ones, and Conv and pooling need a channel axis first."
            )
        if kind in _BATCH_NORMS and blocks and not steps:
            folded = blocks[-1].layer.followed_by(*_scale_and_shift(module))
            blocks[-1] = replace(blocks[-1], layer=folded)
        elif kind is nn.Linear or kind in _CONVOLUTIONS or kind in _BATCH_NORMS:
            blocks.append(LayerBlock(tuple(steps), _layer(name, module, shape)))
            steps = []
        elif kind not in _IDLE:
            steps.append(_step(module, shape, tuple(batch[1:])))
        shape = tuple(batch[1:])
    return Network(tuple(blocks), tuple(steps))


def _layer(name: str, module: Any, shape: tuple[int, ...]) -> Layer:
    if kind_of(module) in _BATCH_NORMS:
        scale, shift = _scale_and_shift(module)
        diagonal = scale.reshape(-1, *[1] * (len(shape) + 1))
        return Layer(name, diagonal, shift, tuple(map(KernelAxis, shape[1:])))
    weight = as_numpy(module.weight)
    bias = None if module.bias is None else as_numpy(module.bias)
    if kind_of(module) is nn.Linear:
        return Layer(name, weight[None], bias)
    if isinstance(module.padding, str):
        reaches = np.multiply(module.dilation, np.subtract(module.kernel_size, 1)).tolist()
        totals = reaches if module.padding == "same" else [0] * len(reaches)
    else:
        totals = [2 * side for side in module.padding]
    paddings = [(total // 2, total - total // 2) for total in totals]
    axes = tuple(map(KernelAxis, shape[1:], module.stride, module.dilation, paddings))
    return Layer(name, weight.reshape(module.groups, -1, *weight.shape[1:]), bias, axes)


def _scale_and_shift(norm: Any) -> tuple[FloatArray, FloatArray]:
    gain = 1.0 if norm.weight is None else as_numpy(norm.weight)
    offset = 0.0 if norm.bias is None else as_numpy(norm.bias)
    scale = gain / np.sqrt(as_numpy(norm.running_var) + norm.eps)
    return scale, offset - scale * as_numpy(norm.running_mean)


def _step(module: Any, shape: tuple[int, ...], result: tuple[int, ...]) -> Operation:
    kind = kind_of(module)
    if kind in _LINKS:
        return _LINKS[kind]
    if kind is nn.LeakyReLU:
        return Activation("relu", float(module.negative_slope))
    if kind in (nn.Flatten, nn.Unflatten):
        return Reshape(result)
    sizes = shape[1:]
    windows = [_windows(module, axis, size, result[axis + 1]) for axis, size in enumerate(sizes)]
    if kind in _MAX_POOLS:
        return MaxPool(list(map(_inside, windows, sizes)))
    with_padding = getattr(module, "count_include_pad", False)
    matrices = [np.zeros(pair) for pair in zip(result[1:], sizes, strict=True)]
    for matrix, spans, size in zip(matrices, windows, sizes, strict=True):
        for row, span in zip(matrix, spans, strict=True):
            entries = [index for index in span if 0 <= index < size]
            row[entries] = 1 / len(span if with_padding else entries)
    return AveragePool(matrices)


def _windows(pool: Any, axis: int, size: int, count: int) -> list[range]:
    """Return the indices of each window along one axis, padding included."""
    if hasattr(pool, "output_size"):
        return [range(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
    taps, stride, padding, dilation = (
        int(np.resize(getattr(pool, option, 1), axis + 1)[axis])
        for option in ("kernel_size", "stride", "padding", "dilation")
    )
    starts = range(-padding, count * stride - padding, stride)
    return [range(at, min(at + taps * dilation, size + padding), dilation) for at in starts]


def _inside(spans: list[range], size: int) -> Array:
    longest = max(map(len, spans))
    return np.array([np.resize([i for i in span if 0 <= i < size], longest) for span in spans])
