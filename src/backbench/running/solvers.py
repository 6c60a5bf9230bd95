"""The kinds of solver that follow the contract: a listed solver, a Python file, a function, and a command."""

import io
import marshal
import os
import pickle
import re
import shutil
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar, Self

import cloudpickle

from backbench.core.contract import Solve
from backbench.core.errors import InputError
from backbench.core.instances import to_text
from backbench.core.problem import Problem
from backbench.core.solver import Loaded, Ship, Solver

from .code_files import built_in_file
from .program import run_program
from .python_files import load_file, package_folder
from .used_files import digest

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
        sys.argv = [os.path.abspath(self.path)]
        return _function_in(vars(load_file(Path(sys.argv[0]))), self.function)

    def files(self, problem: Problem[Any]) -> list[Path]:
        return [Path(self.path)]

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

    pickled: bytes = field(repr=False, compare=False)
    content: bytes = field(repr=False)
    """Its code and every value that it uses, in a form that is the same in any process."""
    import_path: tuple[str, ...] = field(repr=False)
    file: FileSolver | None
    function: str
    """Tells the function from others, whatever arguments are bound to it."""

    def load(self, problem: Problem[Any]) -> Loaded:
        sys.path += self.import_path
        function, beside = pickle.loads(self.pickled)
        return function, beside

    def files(self, problem: Problem[Any]) -> list[Path]:
        return self.file.files(problem) if self.file else []

    @property
    def pickled_code(self) -> bytes:
        return self.content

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
        return [Path(os.path.abspath(name)) for name in names if os.path.isfile(name)]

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


def function_solver(solve: Solve) -> FunctionSolver:
    """Pickle a function for a worker, even one from a notebook or a script without a `__main__` guard."""
    function: Any = solve
    while isinstance(function, partial):
        function = function.func
    name = str(getattr(function, "__name__", type(solve).__name__)).strip("<>")
    module = sys.modules.get(getattr(function, "__module__", ""))
    is_importable = module and module.__name__ != "__main__" and getattr(module, name, None) is solve
    path = getattr(module, "__file__", None) if is_importable else None
    # Without its EXACT a heuristic would be judged wrong, so that counts for a partial or in a notebook too.
    wanted = ("TASKS", "EXACT", "warm_up") if path else ("EXACT",)
    beside = {key: getattr(module, key) for key in wanted if hasattr(module, key)}
    try:
        with _by_value(module):
            pickled, content = _pickled((solve, beside), _Pickler), _pickled((solve, beside), _ContentPickler)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker ({error}); name it as FILE.py:FUNCTION") from None
    code = digest(_pickled(getattr(function, "__code__", None), _ContentPickler))
    file = FileSolver(name, "", path, name) if path else None
    return FunctionSolver(name, "", pickled, content, tuple(sys.path), file, f"{name} {code}")


@contextmanager
def _by_value(module: ModuleType | None) -> Iterator[None]:
    """Pickle a user's module by value, so that the worker runs exactly this code, even if it could not import it."""
    with ExitStack() as stack:
        if module and module.__name__.partition(".")[0] not in ("backbench", *sys.stdlib_module_names):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _pickled(value: object, pickler: type[cloudpickle.Pickler]) -> bytes:
    pickler(packed := io.BytesIO()).dump(value)
    return packed.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    # cloudpickle's own reducer for code drops the file name, which an error message needs.
    dispatch_table: ClassVar[Any] = ChainMap(
        {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))}, cloudpickle.Pickler.dispatch_table
    )


class _ContentPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out what differs between two processes that hold the same function. Its output is never loaded."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) is CodeType:  # without its file and lines, which a notebook renames
            arguments = value.co_argcount, value.co_kwonlyargcount, value.co_varnames, value.co_flags
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, *arguments]
        if type(value) in (set, frozenset) and all(type(member) is str for member in value):
            return [type(value), *sorted(value)]
        if type(value) is str and value in cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID:
            return "the random name of a class"
        return None
