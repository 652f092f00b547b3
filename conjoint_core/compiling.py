"""How this package's loops are compiled.

Kernels release the GIL and run on ordinary threads, because numba's own `parallel=True` aborts
the process when two browser tabs use it at once. They never allocate, so reference counting
(`_nrt`) is left out.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a kernel that Python calls, and cache it on disk."""
    kernel = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, so each start compiles anew
        kernel.enable_caching()
    return cast(Function, kernel)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it; keep it in their file, for the cache."""
    decorate = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, decorate(function))


def internal(function: Function) -> Function:
    """Compile a large helper that only kernels call, without the slow-to-build door for Python."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def pasted(function: Function) -> Function:
    """Paste a helper that calls `internal` ones into its callers, lest those be optimised again."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
