"""How this package's loops are compiled by numba, and how the machine code is cached.

Python calls the functions marked `compiled`; they in turn call helpers marked `inlined`,
`internal` or `pasted`, which differ only in speed and time to compile.

They release the GIL and run on ordinary threads, because numba's own `parallel=True` aborts
the process when two browser tabs use it at once. Reference counting (`_nrt`) is left out, so
none can allocate: its caller passes in the results' memory and any scratch memory.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _shared_sources() -> bytes:
    """A digest of what any function may be built from, beside its own file."""
    solvers = Path(__file__).parents[1]
    files = sorted(file for file in solvers.rglob("*.py") if file.is_file())
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).digest()


def _stamp(function: Callable[..., Any]) -> bytes:
    """Changes with whatever is compiled into a function, which includes the numbers it imports."""
    source = Path(inspect.getfile(function)).read_bytes()
    global_names = function.__globals__.items()
    numbers = sorted(
        (name, value) for name, value in global_names if isinstance(value, int | float)
    )
    return hashlib.sha256(_shared_sources() + source + repr(numbers).encode()).digest()


class _SealedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Seals each entry, since machine code that is damaged or stale would load and then run.

    The index's stamp is not enough: numba writes the index first, so after an interruption a
    fresh index points at old code.
    """

    def _seal(self, entry: bytes) -> bytes:
        return hashlib.sha256(self._source_stamp + entry).digest()

    def save(self, key: object, data: object) -> None:
        entry = serialize.dumps((key, data))
        super().save(key, (self._seal(entry), entry))

    def load(self, key: object) -> object:
        if (sealed := super().load(key)) is None:
            return None
        seal, entry = sealed
        if seal != self._seal(entry):
            return None
        saved_key, data = pickle.loads(entry)
        return data if saved_key == key else None


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, but one that notices changes in other files and can only ever cost time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _SealedFiles(self.cache_path, self._impl.filename_base, _stamp(function))

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, code: object) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(signature, code)


def compiled(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, so each start compiles anew
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a helper into the functions that call it."""
    decorate = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, decorate(function))


def internal(function: Function) -> Function:
    """Compile a large helper once, for compiled callers: an entry from Python is slow to build."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def pasted(function: Function) -> Function:
    """Paste a helper's source into its callers, before anything is compiled.

    Use it for a helper that calls `internal` ones. Compiling it apart would optimise them again.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
