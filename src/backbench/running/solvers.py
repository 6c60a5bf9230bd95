"""The kinds of solver that follow the contract: a listed solver, a Python file, a function, and a command."""

import os
import pickle
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from backbench.core.errors import InputError
from backbench.core.instances import to_text
from backbench.core.problem import Problem
from backbench.core.solver import Loaded, Ship, Solver

from .code_files import code_files
from .code_size import built_in_file
from .program import run_program
from .python_files import load_file, package_folder, source_files

# A file's name within an argument, as in --config=FILE or sh -c "./solve < FILE".
NAME_IN_ARGUMENT = re.compile(r"""[^\s=:,;<|&'"]+""")


@dataclass(frozen=True)
class ListedSolver(Solver):
    """A solver listed in `Problem.solvers`: a built-in engine, or a function that a user's problem lists."""

    name: str
    module: str = ""
    """The module with its function `solve`, unless the problem lists the function itself."""
    is_listed = True

    def load(self, problem: Problem[Any]) -> Loaded:
        listed = self.module or problem.solvers[self.name]
        return _function_in(vars(import_module(listed)), "solve") if isinstance(listed, str) else (listed, {})

    def files(self, problem: Problem[Any]) -> list[Path]:
        if not self.module.startswith("backbench."):
            return []
        shared = (self.module.rsplit(".", 2)[0], "backbench.adapters", "backbench.problems")
        own = sorted(package_folder(self.module.rsplit(".", 1)[0]).rglob("*.py"))
        return own + [path for package in shared for path in sorted(package_folder(package).glob("*.py"))]

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return built_in_file(self.module)


@dataclass(frozen=True)
class FileSolver(Solver):
    path: str
    function: str

    def load(self, problem: Problem[Any]) -> Loaded:
        sys.dont_write_bytecode = True  # stale bytecode of a module that it imports would hide a quick edit
        sys.argv = [os.path.abspath(self.path)]
        return _function_in(vars(load_file(Path(sys.argv[0]))), self.function)

    def files(self, problem: Problem[Any]) -> list[Path]:
        return source_files(Path(self.path))

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return Path(self.path)

    def shipped(self, ship: Ship) -> Self:
        return replace(self, path=ship(Path(self.path)))

    @property
    def origin(self) -> str:
        return f"{self.path}:{self.function}"

    @property
    def relative_source(self) -> str:
        return f"{os.path.relpath(self.path)}:{self.function}"


@dataclass(frozen=True)
class FunctionSolver(Solver):
    """A function passed from Python, which is pickled by value for the worker."""

    pickled: bytes = field(repr=False)
    import_path: tuple[str, ...] = field(repr=False)
    neighbours: tuple[Path, ...]
    """The user's files that it imports, which a worker reads for itself."""
    file: FileSolver | None
    function: str
    """Tells the function from others, whatever arguments are bound to it."""

    def load(self, problem: Problem[Any]) -> Loaded:
        sys.path += self.import_path
        function, beside = pickle.loads(self.pickled)
        return function, beside

    def files(self, problem: Problem[Any]) -> list[Path]:
        return self.file.files(problem) if self.file else list(self.neighbours)

    @property
    def pickled_code(self) -> bytes:
        return self.pickled

    @property
    def origin(self) -> str:
        return self.file.origin if self.file else self.function

    @property
    def relative_source(self) -> str:
        return self.file.relative_source if self.file else ""


@dataclass(frozen=True)
class ProgramSolver(Solver):
    command: tuple[str, ...]
    runs_in_worker = False

    def load(self, problem: Problem[Any]) -> Loaded:
        def solve(instance: Any, search: Any) -> object:
            return run_program(self.command, to_text(problem, instance), search)

        return solve, {}

    def files(self, problem: Problem[Any]) -> list[Path]:
        names = [shutil.which(self.command[0]) or self.command[0]]
        for argument in self.command[1:]:
            # `python -m NAME` and `java NAME` leave out the file's extension.
            inner = NAME_IN_ARGUMENT.findall(argument)
            inner += [name.replace(".", "/") + end for name in inner for end in (".py", "/__main__.py", ".class")]
            names += [argument] if os.path.isfile(argument) else inner
        return [file for name in names if os.path.isfile(name) for file in code_files(Path(os.path.abspath(name)))]

    def shipped(self, ship: Ship) -> Self:
        def remote(name: str) -> str:
            # An absolute path, or a program on the PATH, must exist on the cluster already.
            return ship(Path(name)) if os.path.isfile(name) and not os.path.isabs(name) else name

        def rewritten(word: str) -> str:
            return remote(word) if os.path.isfile(word) else NAME_IN_ARGUMENT.sub(lambda name: remote(name[0]), word)

        return replace(self, command=tuple(map(rewritten, self.command)))


def _function_in(names: Mapping[str, Any], function: str) -> Loaded:
    if not callable(names.get(function)):
        raise InputError(f"it has no function {function}(instance, search)")
    return names[function], names
