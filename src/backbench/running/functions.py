"""Pickles a user's function for a worker, even one from a notebook or a script without a `__main__` guard."""

import inspect
import io
import marshal
import os
import sys
from collections import ChainMap
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar

import cloudpickle

from backbench.core.contract import Solve
from backbench.core.errors import InputError

from .python_files import source_files


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    # cloudpickle's own reducer for code drops the file name, which an error message needs.
    # After version 2, marshal's bytes depend on reference counts, so equal functions would not pickle alike.
    dispatch_table: ClassVar[Any] = ChainMap(
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code, 2),))}, cloudpickle.Pickler.dispatch_table
    )


def _unwrapped(solve: Any) -> Any:
    return _unwrapped(solve.func) if isinstance(solve, partial) else solve


def name_of(solve: Solve) -> str:
    return str(getattr(_unwrapped(solve), "__name__", type(solve).__name__)).strip("<>")


def identify(solve: Solve) -> str:
    """Return a name that differs between functions, but not between partial applications of one."""
    return f"{name_of(solve)} {sha256(b''.join(source_of(_unwrapped(solve)))).hexdigest()[:16]}"


def _module_of(solve: Solve) -> ModuleType | None:
    return sys.modules.get(getattr(_unwrapped(solve), "__module__", ""))


def file_of(solve: Solve) -> str | None:
    """Return the file from which this function can be imported by name without running a script, or None."""
    module = _module_of(solve)
    importable = module and module.__name__ != "__main__" and getattr(module, name_of(solve), None) is solve
    return getattr(module, "__file__", None) if importable else None


def neighbours_of(solve: Solve) -> list[Path]:
    """List the user's other files that the function's own file imports."""
    path = getattr(_module_of(solve), "__file__", None)
    files = source_files(Path(path).resolve()) if path and os.path.isfile(path) else []
    return [file for file in files if file != Path(path or "").resolve()]


def pack_function(solve: Solve) -> bytes:
    """Pickle the function, together with its module's `TASKS`, `EXACT` and `warm_up`."""
    module = _module_of(solve)
    package = module.__name__.partition(".")[0] if module else ""
    # By value, so that the worker runs exactly this code, even if it could not import the module.
    by_value = module and package != "backbench" and package not in sys.stdlib_module_names
    # Without its EXACT a heuristic would be judged wrong, so that counts for a partial or in a notebook too.
    names = ("TASKS", "EXACT", "warm_up") if file_of(solve) else ("EXACT",)
    beside = {name: getattr(module, name) for name in names if hasattr(module, name)}
    if by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(packed := io.BytesIO()).dump((solve, beside))
    except Exception as error:
        raise InputError(
            f"{name_of(solve)} cannot be sent to a worker ({error}); name it as FILE.py:FUNCTION"
        ) from None
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return packed.getvalue()


def source_of(solve: Any, seen: frozenset[Any] = frozenset()) -> list[bytes]:
    """Return the bytes to hash for a function: its code, and that of the functions it calls in the same module."""
    function = _unwrapped(solve)
    if not inspect.isfunction(function) or function in seen:
        return []
    codes, parts, used = [function.__code__], [], []
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        constants = [each for each in code.co_consts if not inspect.iscode(each) and type(each) is not frozenset]
        parts.append(code.co_code + repr((constants, code.co_names)).encode())
        used += [function.__globals__.get(name) for name in code.co_names]
    used += [*solve.args, *solve.keywords.values()] if isinstance(solve, partial) else []
    for each in [*used, *inspect.getclosurevars(function).nonlocals.values()]:
        if isinstance(each, int | float | str):
            parts.append(repr(each).encode())
        elif getattr(each, "__module__", None) == function.__module__:
            parts += source_of(each, seen | {function})
    return parts
