"""How every kernel is compiled.

Keep a kernel's compiled helpers in its own file: Numba's cache misses an edit to a helper in another.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and cache the result where there is a folder to write to."""
    try:
        return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install folder nor the user's cache folder can be written to
        return cast(Function, njit(nogil=True, error_model="numpy")(function))
