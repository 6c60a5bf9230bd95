"""The kinds of solver. Each class loads its kind, fingerprints it and sends it to a cluster."""

import os
import pickle
import re
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

from backbench.core.contract import Solve
from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.running.program import run_program
from backbench.running.python_files import load_file, source_files

from .cases import to_text
from .code_files import code_files
from .code_size import built_in_file
from .engines import package_folder
from .problems import problem_files
from .solver_settings import Pairs, write_settings

# A file's name within an argument, as in --config=FILE or sh -c "./solve < FILE".
NAME_IN_ARGUMENT = re.compile(r"""[^\s=:,;<|&'"]+""")

Loaded = tuple[Solve, Mapping[str, Any]]
"""A solver's function, and other names from its module, such as `TASKS` and `warm_up`."""
Ship = Callable[[Path], str]
"""Sends a file to a cluster, and returns its path there."""


@dataclass(frozen=True)
class Solver(ABC):
    """A source, settings and a label. Two are equal if they run the same code alike, whatever their labels."""

    label: str = field(compare=False)
    """The name in the results."""
    spec: str = field(compare=False)
    """How the user named its source. Empty for a function passed from Python."""
    settings: Pairs = field(default=(), kw_only=True)

    own_settings: ClassVar[tuple[str, ...]] = ("exact", "seed")
    """The settings that this kind of solver reads itself. Any other goes to its function or its engine."""
    is_listed: ClassVar[bool] = False
    runs_in_worker: ClassVar[bool] = True

    @abstractmethod
    def load(self, problem: Problem[Any]) -> Loaded:
        """Import the solver. Only a worker calls this."""

    @abstractmethod
    def files(self, problem: Problem[Any]) -> list[Path]:
        """Return the files that hold the solver's code."""

    def setting(self, name: str, default: Any = None) -> Any:
        return dict(self.settings).get(name, default)

    def with_setting(self, name: str, value: Any) -> Self:
        return replace(self, settings=tuple(sorted({**dict(self.settings), name: value}.items())))

    def seed(self, repeat: int) -> int:
        return int(self.setting("seed", 1)) + repeat

    @property
    def origin(self) -> str:
        """What all the settings of one source have in common."""
        return self.spec

    def source(self, problem: Problem[Any]) -> list[bytes]:
        """Return the solver's code, to be hashed into a fingerprint."""
        return [path.read_bytes() for path in self.files(problem)]

    def source_hash(self, problem: Problem[Any]) -> str:
        """Hash the solver's code and its problem's, by content and not by folder. Settings are left out."""

        def without_folder(name: re.Match[str]) -> str:
            return os.path.basename(name[0]) if os.path.isfile(name[0]) else name[0]

        definition = problem_files(problem) or [package_folder("backbench.problems") / f"{problem.name}.py"]
        files = [path.read_bytes() for path in [*self.files(problem), *definition] if path.is_file()]
        return _hash(os.fsencode(NAME_IN_ARGUMENT.sub(without_folder, self.origin)), *files)

    def identity(self, problem: Problem[Any]) -> str:
        """Hash all that decides what the solver does, apart from its libraries."""
        return _hash(self.source_hash(problem).encode(), ascii(self.settings).encode())

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        """Return the Python file of this solver alone, if it has one."""
        return None

    def shipped(self, ship: Ship) -> Self:
        """Send the solver's files to a cluster with `ship`, and return a solver that uses their paths there."""
        return self

    @property
    def relative_spec(self) -> str:
        """The text that names this solver in a command run from the current folder, or an empty one."""
        return self.relative_source and self.relative_source + write_settings(self.settings)

    @property
    def relative_source(self) -> str:
        return self.spec


@dataclass(frozen=True)
class ListedSolver(Solver):
    """A solver listed in `Problem.solvers`: a built-in engine, or a function that a user's problem lists."""

    name: str
    is_listed = True

    def load(self, problem: Problem[Any]) -> Loaded:
        listed = problem.solvers[self.name]
        return _function_in(vars(import_module(listed)), "solve") if isinstance(listed, str) else (listed, {})

    def files(self, problem: Problem[Any]) -> list[Path]:
        module = problem.solvers[self.name]
        if not (isinstance(module, str) and module.startswith("backbench.")):
            return []
        shared = (module.rsplit(".", 2)[0], "backbench.adapters", "backbench.problems")
        own = sorted(package_folder(module.rsplit(".", 1)[0]).rglob("*.py"))
        return own + [path for package in shared for path in sorted(package_folder(package).glob("*.py"))]

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return built_in_file(module) if isinstance(module := problem.solvers[self.name], str) else None


@dataclass(frozen=True)
class WholeFileSolver(Solver):
    """A solver that its file's path alone names."""

    path: str

    @property
    def origin(self) -> str:
        return self.path

    @property
    def relative_source(self) -> str:
        return os.path.relpath(self.path)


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
    code: tuple[bytes, ...] = field(repr=False)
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
        return list(self.neighbours)

    def source(self, problem: Problem[Any]) -> list[bytes]:
        return [*self.code, *(self.file.source(problem) if self.file else super().source(problem))]

    def source_hash(self, problem: Problem[Any]) -> str:
        return self.file.source_hash(problem) if self.file else super().source_hash(problem)

    def identity(self, problem: Problem[Any]) -> str:
        return _hash(super().identity(problem).encode(), self.pickled)  # which holds every value that it uses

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


def _hash(*parts: bytes) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]


def _function_in(names: Mapping[str, Any], function: str) -> Loaded:
    if not callable(names.get(function)):
        raise InputError(f"it has no function {function}(instance, search)")
    return names[function], names
