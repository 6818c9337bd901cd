"""Array types, and the conversion of callers' arrays into them."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from rademacher.core.errors import InputError

Array = NDArray[Any]
FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
_Items = TypeVar("_Items", bound=Sequence[Any] | Array)


def plain_tensors(data: Any) -> Any:
    """Return a torch tensor, or a list of them, in NumPy, and anything else as it is."""
    if (torch := sys.modules.get("torch")) is None:
        return data
    if isinstance(data, torch.Tensor):
        # NumPy has no bfloat16, and float32 holds each one exactly.
        return (data.float() if data.dtype == torch.bfloat16 else data).numpy(force=True)
    if isinstance(data, list | tuple) and data and isinstance(data[0], torch.Tensor | list | tuple):
        return list(map(plain_tensors, data))
    return data


def numeric_array(data: object, name: str, *, ndim: int) -> Array:
    """Return a non-empty read-only array of real numbers, copying only if it must.

    Small dtypes are kept to save memory, so widen before any sum, product or difference.
    """
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise InputError(f"{name} has masked values. Fill them or remove their rows.")
    try:
        array = np.asarray(plain_tensors(data))
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be a rectangular array of numbers ({error}).") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    if array.ndim != ndim:
        raise InputError(
            f"{name} must be {ndim}-dimensional, with one row per example; "
            f"its shape is {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}.")
    if not array.dtype.isnative or array.dtype.itemsize > 8:
        # Compiled kernels would misread the bytes of either.
        array = array.astype(np.float64 if array.dtype.kind == "f" else array.dtype.name)
    view = array.view()
    view.flags.writeable = False
    return view


def finite_array(data: object, name: str, *, ndim: int) -> Array:
    """Return `numeric_array(data)`, refusing NaN and infinities."""
    array = numeric_array(data, name, ndim=ndim)
    # Extremes carry any NaN, and need no array the size of the data.
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        index = tuple(int(i) for i in np.argwhere(~np.isfinite(array))[0])
        raise InputError(
            f"{name}{list(index)} is {array[index]}. Every value must be a finite number."
        )
    return array


def batches(items: _Items, size: int) -> Iterator[_Items]:
    """Yield consecutive runs of `size` items or rows, or of one if `size` is 0."""
    size = max(size, 1)
    return (cast(_Items, items[first : first + size]) for first in range(0, len(items), size))
