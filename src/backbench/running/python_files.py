"""Loads a user's Python file, and a problem from its name or its file."""

import ast
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from backbench.core.errors import InputError, describe
from backbench.core.problem import Problem

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def existing_file(path: str | Path) -> Path:
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file")
    return Path(path).resolve()


def import_root(path: Path) -> Path:
    """Return the folder above the file's outermost package, or the file's own folder if it is in no package."""
    return next(folder for folder in path.parents if not (folder / "__init__.py").is_file() or folder == folder.parent)


def load_file(path: Path, tree: ast.Module | None = None) -> ModuleType:
    """Run the file, or `tree` in its place, as a new module, with its folder and its package on the import path."""
    root = import_root(path)
    # Appended, so that a user's module cannot shadow a library that we use.
    sys.path += [str(folder) for folder in dict.fromkeys((path.parent, root)) if str(folder) not in sys.path]
    parts = path.relative_to(root).with_suffix("").parts
    ours = parts[0] in ("handwritten", "models") and find_spec(f"backbench.{parts[0]}")
    if ours and ours.origin == str(root / parts[0] / "__init__.py"):
        parts = ("backbench", *parts)  # Numba's cache stores the module's name, so it must have only one
    name = ".".join(parts)
    taken = name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path)
    if taken or parts[0] in sys.stdlib_module_names or not all(map(str.isidentifier, parts)):
        name = f"user_{os.fsencode(name).hex()}"
    spec = spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    exec(compile(tree or path.read_bytes(), path, "exec"), vars(module))
    return module


def distrust_bytecode() -> None:
    """Have this process compile the user's modules from their source, and leave no `__pycache__` beside them.

    Python trusts cached bytecode by its source's size and time in whole seconds. So it misses a quick edit, or a file
    that is unpacked or copied with its old time. Libraries keep their caches, as they are slow to compile.
    """
    read_stats = SourceFileLoader.path_stats

    def path_stats(loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
        if "-packages/" in path or path.startswith(STANDARD_LIBRARY) or loader.name.partition(".")[0] == "backbench":
            return read_stats(loader, path)
        raise OSError  # by which a loader says that it cannot check a cache

    SourceFileLoader.path_stats = path_stats  # type: ignore[assignment, method-assign]


def problem_at(reference: str) -> Problem[Any]:
    """Load a built-in problem by its name, or a user's by its file. A model's file has settings after it."""
    if reference.endswith("]"):
        return cast(Problem[Any], import_module("backbench.modeling.problem").model_problem(reference))
    if reference.endswith(".py"):
        path = existing_file(reference)
        return _problem_in(path, path.read_bytes())
    problem: Problem[Any] = import_module(f"backbench.problems.{reference}").PROBLEM
    return replace(problem, reference=reference)


@cache
def _problem_in(path: Path, source: bytes) -> Problem[Any]:
    """Load a user's problem. The cache key includes the file's content, so that a notebook sees an edit."""
    try:
        problem = getattr(load_file(path), "PROBLEM", None)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} will not load: {describe(error)}") from None
    if not isinstance(problem, Problem):
        raise InputError(f"{path} must set PROBLEM = backbench.Problem(...)")
    return replace(problem, reference=str(path))


def package_folder(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations
    return Path(spec.submodule_search_locations[0])
