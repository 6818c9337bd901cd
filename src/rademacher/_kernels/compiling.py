"""How kernels are compiled and run."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np

from rademacher.core.arrays import Array
from rademacher.core.threads import thread_count

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Below this many input words, starting threads costs more than it saves.
_SMALLEST_THREADED_JOB = 2**15


def kernel(function: _Function) -> _Function:
    """Compile a serial loop that releases the GIL.

    numba's own threading layers are unsafe after a fork or with two calling threads, so
    parallelism comes from `over_draws`. A cached kernel must be in one file with its callees.
    """
    try:
        compiled = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # No folder is writable, so there can be no cache.
        compiled = numba.njit(nogil=True)(function)
    return cast(_Function, compiled)


def over_draws(compiled: Callable[..., Array], draws: Array, *others: object) -> Array:
    """Run a kernel that treats each row of `draws` on its own, sharing the rows among threads."""
    threads = min(thread_count(), len(draws))
    if threads == 1 or draws.size < _SMALLEST_THREADED_JOB:
        return compiled(draws, *others)
    with ThreadPoolExecutor(threads) as pool:
        parts = pool.map(lambda part: compiled(part, *others), np.array_split(draws, threads))
        return np.concatenate(list(parts))
