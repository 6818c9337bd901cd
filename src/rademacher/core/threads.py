"""Work shared among threads, with the results in a fixed order."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rademacher.core.flags import for_this_caller

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# Below this many cells, starting threads costs more than it saves.
_FEWEST_THREADED_CELLS = 2**21
_LIMITS = ("OMP_NUM_THREADS", "POLARS_MAX_THREADS")
_THREAD_NAME = "rademacher"


def thread_count() -> int:
    """Return the cores available, or fewer if the BLAS or polars has been limited."""
    limits = [int(limit) for name in _LIMITS if (limit := os.environ.get(name, "")).isdecimal()]
    if limits:
        return max(min(limits), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    function: Callable[[_Item], _Value],
    items: Sequence[_Item],
    *,
    cells: int = _FEWEST_THREADED_CELLS,
    most_threads: int | None = None,
) -> Iterator[_Value]:
    """Yield `function(item)` for each item, on every core if the job has enough `cells`.

    Items are taken one for each thread at a time. So few results wait in memory, the first error
    raised is the earliest, and nothing runs while the caller has control.
    """
    threads = min(thread_count(), most_threads or len(items), len(items))
    # Off the main thread, this pool or a cluster's tasks are already using the other cores.
    is_main = threading.current_thread() is threading.main_thread()
    if threads <= 1 or cells < _FEWEST_THREADED_CELLS or not is_main:
        yield from map(function, items)
        return
    task = for_this_caller(function)
    with ThreadPoolExecutor(threads, _THREAD_NAME) as pool:
        for first in range(0, len(items), threads):
            yield from list(pool.map(task, items[first : first + threads]))


def works_for_main_thread() -> bool:
    """Whether this is the main thread, or one that the main thread is waiting for."""
    thread = threading.current_thread()
    return thread is threading.main_thread() or thread.name.startswith(_THREAD_NAME)
