"""Running compiled work on several cores."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds its own copy of a solver's state


def cores() -> int:
    """The number of threads to use by default."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


class _OneBlasThread:
    """Holds BLAS to one thread while any of our pools runs; its own would fight ours for cores."""

    def __init__(self) -> None:
        self._lock, self._pools = threading.Lock(), 0

    @functools.cached_property
    def _blas(self) -> Any:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._pools:
                self._limit = self._blas.limit(limits=1, user_api="blas")
            self._pools += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._pools -= 1
            if not self._pools:
                self._limit.restore_original_limits()


_ONE_BLAS_THREAD = _OneBlasThread()
_WORKER = threading.local()


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> list[Result]:
    """Apply `work` to each item. Results keep the items' order, and no thread outlives the call."""
    threads = min(threads or cores(), len(items))
    if threads <= 1 or getattr(_WORKER, "has_no_spare_core", False):
        return [work(item) for item in items]
    mark = functools.partial(setattr, _WORKER, "has_no_spare_core", threads >= cores())
    with _ONE_BLAS_THREAD, ThreadPoolExecutor(threads, initializer=mark) as pool:
        return list(pool.map(work, items))
