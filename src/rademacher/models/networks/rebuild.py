"""Rebuilding a PyTorch module from its code, to see that nothing else decides its predictions."""

import hashlib
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from rademacher.core.arrays import Array
from rademacher.core.errors import InputError
from rademacher.models.fitted.ask import Predictor, Response
from rademacher.models.fitted.rows import count_rows, take_rows
from rademacher.models.networks.torch_module import as_numpy, eval_copy, run_module
from rademacher.models.networks.trace import examples

# Lists this short pass as architecture: a mean for each colour, or the widths of the layers.
_MOST_FLOATS = 4
_MOST_INTEGERS = 32


def named_tensors(module: Any) -> dict[str, Any]:
    """Return every parameter and buffer, by name."""
    return dict(module.named_parameters()) | dict(module.named_buffers())


def require_rebuildable(
    model: Any, decoded: Mapping[str, Array], X: Any, threshold: float | None
) -> None:
    """Refuse a module unless a copy made from its code alone responds to X as it does.

    `decoded` holds the values of the coded tensors. The other named tensors are declared fixed.
    `threshold` is where the module's output is cut, if it is.
    """
    original, rebuilt = eval_copy(model, precise=False), _rebuild(model, decoded)
    tensors = named_tensors(rebuilt)
    # A closure in the copy still points at the user's own layers.
    stand_ins = {id(tensor): tensors[name] for name, tensor in named_tensors(model).items()}
    n, imported = count_rows(X), []
    for rows in filter(len, np.split(np.arange(n), [n // 3])):
        # Both run under a watch, as PyTorch may choose other kernels under one.
        expected = _respond(original, take_rows(X, rows), _OperandCheck(original, {}))
        watch = _OperandCheck(rebuilt, stand_ins)
        try:
            found = _respond(rebuilt, take_rows(X, rows), watch)
        except InputError as error:
            raise _refusal("rebuilt from them alone, it fails to run") from error
        if watch.stray:
            raise _refusal(f"it also uses {watch.stray}")
        labels = expected.cut_at(threshold).labels
        is_cut_alike = np.array_equal(labels, found.cut_at(threshold).labels)
        if not (expected.matches(found) and is_cut_alike):
            raise _refusal(
                "rebuilt from them alone, it predicts otherwise, so it reads an array or a list "
                "among its attributes, or the sign of a zero"
            )
        imported.append(watch.imported)
    # What comes in from NumPy or a list is input only if it changes with the rows.
    if len(imported) == 2 and imported[0] & imported[1]:
        raise _refusal("it also makes a tensor from an array or a list of its own")


def _refusal(reason: str) -> InputError:
    return InputError(
        f"The network's code covers only its parameters and buffers, but {reason}. Certify it "
        "before quantizing or freezing it, keep its layers in a ModuleList, and pass any other "
        "values to register_buffer, with a step of None if they were fixed beforehand."
    )


def _rebuild(model: Any, decoded: Mapping[str, Array]) -> Any:
    seen = set(map(id, named_tensors(model).values()))
    rebuilt = eval_copy(model, precise=False, replacing=dict(_blanks(model, seen)))
    tensors = named_tensors(rebuilt)
    for name, values in decoded.items():
        tensor = tensors[name]
        fresh = torch.as_tensor(values).to(tensor.device, tensor.dtype)
        if tensor.layout != torch.strided:
            fresh = fresh.to_sparse(layout=tensor.layout)
        tensor.detach().copy_(fresh)
    return rebuilt


def _blanks(value: Any, seen: set[int]) -> Iterator[tuple[int, Any]]:
    """Yield the id of each undeclared store of numbers, with zeros to take its place."""
    if id(value) in seen or isinstance(value, type | ModuleType):
        return
    seen.add(id(value))
    if isinstance(value, torch.Tensor):
        if not value.is_quantized:
            yield id(value), torch.zeros_like(value)
    elif isinstance(value, np.ndarray):
        yield id(value), np.zeros_like(value)
    elif isinstance(value, list | tuple | dict):
        leaves = tree_leaves(value)
        floats = sum(isinstance(leaf, float | np.floating) for leaf in leaves)
        integers = sum(isinstance(leaf, int | np.integer) for leaf in leaves)
        if all(map(np.isscalar, leaves)) and (floats > _MOST_FLOATS or integers > _MOST_INTEGERS):
            yield id(value), tree_map(lambda leaf: type(leaf)(), value)
            return
        for part in value.values() if isinstance(value, dict) else value:
            yield from _blanks(part, seen)
    else:
        for name, part in getattr(value, "__dict__", {}).items():
            if name != "classes_":  # The labels are assumed to be known beforehand.
                yield from _blanks(part, seen)


def _respond(module: Any, X: Any, watch: "_OperandCheck") -> Response:
    # A randomized module draws the same noise each time.
    with torch.random.fork_rng(devices=[]):
        if not hasattr(module, "predict"):
            return Response.of_outputs(run_module(_CheckedModule(module, watch), examples(X)))
        watch.admit(X)
        with watch:
            return Predictor(module).respond(X)


class _CheckedModule(torch.nn.Module):  # type: ignore[misc]
    """A module whose forward pass runs under a watch."""

    def __init__(self, module: Any, watch: "_OperandCheck") -> None:
        super().__init__()
        self.module, self.watch = module, watch

    def forward(self, inputs: Any) -> Any:
        self.watch.admit(inputs)
        with self.watch:
            return self.module(inputs)


class _OperandCheck(TorchDispatchMode):  # type: ignore[misc]
    """Notes any operand that does not come from the input or the module's named tensors."""

    def __init__(self, module: Any, stand_ins: Mapping[int, Any]) -> None:
        super().__init__()
        self.stray = ""
        self.imported: set[bytes] = set()
        self._stand_ins = stand_ins
        self._scripted = any(isinstance(m, torch.jit.ScriptModule) for m in module.modules())
        self._known: set[int] = set()
        self.admit(list(named_tensors(module).values()))

    def admit(self, values: Any) -> None:
        """Count these tensors, and views of them, as accounted for."""
        self._known.update(_address(v) for v in tree_leaves(values) if isinstance(v, torch.Tensor))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = tree_map(lambda v: self._stand_ins.get(id(v), v), (args, kwargs or {}))
        if func is torch.ops.aten.lift_fresh.default:
            self._note_import(args[0])
        else:
            for operand in tree_leaves((args, kwargs)):
                self._note_operand(operand)
        result = func(*args, **kwargs)
        self.admit(result)
        return result

    def _note_import(self, tensor: Any) -> None:
        if tensor.numel() > (_MOST_FLOATS if tensor.is_floating_point() else _MOST_INTEGERS):
            self.imported.add(hashlib.blake2b(as_numpy(tensor).tobytes()).digest())

    def _note_operand(self, operand: Any) -> None:
        if isinstance(operand, torch.ScriptObject):
            self.stray = "packed weights"
        elif isinstance(operand, torch.Tensor) and operand.numel():
            # TorchScript stores the numbers written in the source as tensors.
            literal = self._scripted and operand.ndim == 0
            if not literal and _address(operand) not in self._known:
                self.stray = self.stray or f"another tensor, of shape {tuple(operand.shape)}"


def _address(tensor: Any) -> int:
    """An address that is freed and used again cannot be that of a tensor which the model keeps."""
    viewable = tensor.layout == torch.strided and not tensor.is_nested
    return int(tensor.untyped_storage().data_ptr()) if viewable else id(tensor)
