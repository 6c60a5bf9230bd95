"""The `kernel` decorator, which compiles a function with Numba and caches it on disk.

Keep a kernel's compiled helpers in its own file: Numba's cache misses an edit to a helper in another.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _TolerantCache(FunctionCache):
    """Numba's cache, except that a damaged file or a full disk only causes a recompilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()  # empties the index, which saving would otherwise read again
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def bare_kernel(function: Function) -> Function:
    """Compile a kernel that makes no array, nor calls one that does, without counting references.

    Otherwise each call counts one for every array passed, which can take most of the time of a search.
    """
    return kernel(function, _nrt=False)


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, without the GIL, and cache the result where there is a folder to write to."""
    compiled: Any = njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache folder can be written to
        compiled._cache = _TolerantCache(function)  # what njit(cache=True) sets
    return cast(Function, compiled)
