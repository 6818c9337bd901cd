"""Running any PyTorch module without changing it. Imported only once one has been passed."""

import contextlib
import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from rademacher.core.arrays import Array, FloatArray, plain_tensors
from rademacher.core.errors import InputError, quote
from rademacher.core.progress import tracked
from rademacher.models.fitted.rows import count_rows, take_rows
from rademacher.models.networks.network import require_finite
from rademacher.models.networks.trace import examples

_MOST_ROWS = 1024
# A token is one entry, but thousands of activations.
_ROWS_OF_A_DICT = 32
_INPUT_ENTRIES_PER_BATCH = 2**17


def as_numpy(tensor: Any) -> Array:
    """Return a tensor's values on the CPU. NumPy has no bfloat16, so half precision is widened."""
    values = tensor.detach().cpu().to_dense()
    narrow = values.is_floating_point() and values.element_size() < 4
    return (values.float() if narrow else values).numpy()


def eval_copy(model: Any, *, precise: bool, replacing: Mapping[int, Any] | None = None) -> Any:
    """Return a copy in eval mode: in float64 on the CPU if `precise`, or else as the model is.

    `replacing` maps the ids of objects that the model holds to what the copy holds instead.
    """
    copies = {}
    for module in model.modules():
        # Pruning and weight norm keep computed tensors as attributes, which deepcopy refuses.
        loose = (value for value in vars(module).values() if isinstance(value, torch.Tensor))
        for tensor in (*module.parameters(False), *module.buffers(False), *loose):
            if torch.nn.parameter.is_lazy(tensor) or tensor.is_meta or tensor.is_complex():
                raise InputError(
                    f"The model's {type(module).__name__} has no real-valued weights. "
                    "Train it, or load its weights, first."
                )
            values = tensor.detach()
            if precise:
                values = values.cpu().double() if values.is_floating_point() else values.cpu()
            values = values.clone()
            is_parameter = isinstance(tensor, torch.nn.Parameter)
            copies[id(tensor)] = torch.nn.Parameter(values, False) if is_parameter else values
    try:
        twin = copy.deepcopy(model, {**copies, **(replacing or {})})
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"The model is run as a copy, to leave it unchanged, but copying it failed: {error}. "
            "For a hold-out, put it in eval mode, and pass a function that calls it."
        ) from None
    with contextlib.suppress(NotImplementedError):  # An exported program's mode is fixed.
        twin.eval()
    if stuck := [part for part in twin.modules() if getattr(part, "training", False)]:
        raise InputError(
            f"The model's {type(stuck[0]).__name__} stays in training mode after eval(). Make its "
            "train method obey. To certify it as it is, pass a function, as lambda X: model(X)."
        )
    return twin


def _typical_weight(module: Any) -> Any:
    tensors = [*module.parameters(), *module.buffers()]
    return next((tensor for tensor in tensors if tensor.is_floating_point()), torch.zeros(()))


def as_input(module: Any, inputs: Array) -> Any:
    """Return a copy of the rows, of the type and on the device that the module takes."""
    like = _typical_weight(module)
    embeds = (torch.nn.Embedding, torch.nn.EmbeddingBag)
    tokens = inputs.dtype.kind in "iu" and any(isinstance(m, embeds) for m in module.modules())
    return torch.from_numpy(inputs.copy()).to(like.device, torch.int64 if tokens else like.dtype)


def run_on_rows(module: Any, X: Any) -> FloatArray:
    """Run the module on rows in any container. A dict's entries are its keyword arguments."""
    if isinstance(X, Mapping):
        inputs = {key: np.asarray(plain_tensors(X[key])) for key in X}
        return run_module(module, inputs, flatten=False)
    return run_module(module, examples(X), flatten=False)


def run_module(
    module: Any, inputs: Array | dict[str, Array], *, flatten: bool = True
) -> FloatArray:
    """Return the module's outputs, one row for each example. A grid is flattened, or refused."""
    if isinstance(inputs, dict):
        size, form = _ROWS_OF_A_DICT, f"keys are {list(inputs)}"
    else:
        size = min(max(1, _INPUT_ENTRIES_PER_BATCH // math.prod(inputs.shape[1:])), _MOST_ROWS)
        form = f"shape is {inputs.shape}"
    n, batches = count_rows(inputs), []
    for start in tracked(range(0, n, size), "Predicting"):
        rows = np.arange(start, min(start + size, n))
        try:
            with torch.no_grad():
                result = _forward(module, take_rows(inputs, rows))
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise InputError(f"The model cannot take X, whose {form}: {error}") from None
        batches.append(_by_row(getattr(result, "logits", result), len(rows), flatten=flatten))
    return require_finite(np.concatenate(batches))


def _forward(module: Any, rows: Array | dict[str, Array]) -> Any:
    if not isinstance(rows, dict):
        return module(as_input(module, rows))
    # Masks and indices keep their types.
    device = _typical_weight(module).device
    keywords = {
        key: as_input(module, part) if part.dtype.kind == "f" else torch.tensor(part, device=device)
        for key, part in rows.items()
    }
    return module(**keywords)


def _by_row(result: Any, rows: int, *, flatten: bool) -> FloatArray:
    if not isinstance(result, torch.Tensor):
        raise InputError(
            f"The model returns a {quote(type(result).__name__)}. "
            "Wrap it in a module that returns one tensor of scores."
        )
    # A model that ends with squeeze() drops the batch axis of a single row.
    is_grid = sum(length > 1 for length in result.shape[1:]) > 1
    if (is_grid and not flatten) or (rows > 1 and result.shape[:1] != (rows,)):
        raise InputError(
            f"The model turned {rows:,} examples into shape {tuple(result.shape)}. "
            "It must return one row of outputs for each."
        )
    return as_numpy(result).astype(np.float64).reshape(rows, -1)
