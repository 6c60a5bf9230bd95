"""The solvers of a problem that a model defines: models, Python functions and programs. All report values by name."""

import ast
import inspect
import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast

from backbench.core.contract import Stop
from backbench.core.errors import InputError, unknown
from backbench.core.problem import Problem
from backbench.core.records import Case, FileNote, Limits
from backbench.core.solver import Loaded, Pairs, Ship, Solver
from backbench.core.values import OBJECTIVE, Assignment, Number, assignment, solution_key
from backbench.running.building import command_for
from backbench.running.launcher import ProgramError
from backbench.running.program import run_program
from backbench.running.scripts import names_in, parse_file, top_level
from backbench.running.supervisor import Supervisor, WorkerDied

from .minizinc_text import from_json, read_assignments
from .model import Data, LoadedModel, Model
from .problem import GOALS, READING_S, has_shape, listed, model_of

WHOLE_DATA = ("instance", "data", "params", "parameters")
READS_INPUT = re.compile(r"\b(argv|stdin|argparse|input\()")


@dataclass(frozen=True)
class ModelSolver(Solver):
    """A model. All its settings but those that every solver has go to the model."""

    model: Model
    inherited: Pairs = ()
    """For the reference: the settings that it was named with as the problem."""
    is_reference: bool = False

    is_model = True

    @property
    def runs_in_worker(self) -> bool:  # type: ignore[override]
        return self.model.runs_in_worker

    @property
    def own_settings(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*Solver.own_settings, *dict(self.settings))

    @property
    def model_settings(self) -> dict[str, Any]:
        return {name: value for name, value in (*self.inherited, *self.settings) if name not in Solver.own_settings}

    def load(self, problem: Problem[Any]) -> Loaded:
        settings = self.model_settings
        self.model.prepare(settings)
        return lambda data, search: _Run(self.model.load_to_run(data, settings), data, search).solve(), {}

    def files(self, problem: Problem[Any]) -> list[Path]:
        # On a cluster the path is relative, and only the worker can follow it.
        return self.model.files() if os.path.isabs(self.model.path) else [Path(self.model.path)]

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return Path(self.model.path) if self.model.path.endswith(".py") else None

    def shipped(self, ship: Ship) -> Self:
        return replace(self, model=replace(self.model, path=ship(*self.model.files())))

    @property
    def origin(self) -> str:
        """The reference defines the problem, so each engine's run of it is a witness of its own."""
        engine = self.is_reference and self.model.other_engine(self.model_settings)
        return f"{self.model.spec} on {engine}" if engine else self.model.spec

    @property
    def relative_source(self) -> str:
        return os.path.relpath(self.model.spec)


def shared_variables(loaded: LoadedModel, data: Data) -> list[str]:
    """Name the variables that a model has in common with the reference. If it has all its decisions, those will do."""
    own = set(loaded.variables).difference(_guessed(loaded, data))
    return list(data.decisions) if own.issuperset(data.decisions) else [name for name in data.shapes if name in own]


def _guessed(loaded: LoadedModel, data: Data) -> list[str]:
    """Name the arrays whose indices have other tags than in the reference, so that a match might be a wrong one."""

    def is_guess(name: str) -> bool:
        own, wanted, shape = loaded.tags.get(name), data.tags.get(name), data.shapes[name]
        # If only one of them has tags, the indices can still be told apart by their lengths.
        return own != wanted and (bool(own and wanted) or len(set(shape)) < len(shape))

    return [name for name in data.shapes if name in loaded.variables and is_guess(name)]


def _can_be_checked(loaded: LoadedModel, data: Data, shared: Collection[str]) -> bool:
    """Whether these variables say anything about a solution. The objective alone is only an answer."""
    return {*data.decisions} <= {*shared} or bool({*shared} - {loaded.objective_name})


def _of_same_shape(loaded: LoadedModel, data: Data) -> list[str]:
    shapes = {**data.shapes, **loaded.shapes()}  # what is defined only for output is taken to fit
    return [name for name in shared_variables(loaded, data) if list(shapes[name]) == list(data.shapes[name])]


class _HasSolution(Stop):
    """Ends the search of a model whose solution the reference cannot check."""


class _Run:
    """One run of a model. It stands in for the model's `search`, and passes on what means the same to the reference."""

    def __init__(self, loaded: LoadedModel, data: Data, search: Any) -> None:
        self.loaded, self.data, self.search = loaded, data, search
        self.minimize, self.settings = loaded.sense == "minimize", dict[str, Any]()
        self.shared = shared_variables(loaded, data)
        # If one minimises what is left and the other maximises what is taken, only the solutions can be compared.
        self.has_same_goal = loaded.sense == ("minimize" if search.minimize else "maximize")
        self.has_solution = False
        self.own_best: Number | None = None
        self.own_solutions: set[bytes] = set()
        self.passed_on: set[bytes] = set()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.search, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("node_unit", "parameters"):
            setattr(self.search, name, value)
        else:
            vars(self)[name] = value

    def solve(self) -> object:
        search, sense = self.search, self.loaded.sense
        if search.task == "count" and sense != "satisfy":
            search.decline("a model with an objective lists only improving solutions, so it cannot count")
        if not _can_be_checked(self.loaded, self.data, self.shared):
            self._stand_apart()
        if search.task == "optimize" and sense == "satisfy":
            search.disclaim()
        # A model that has all the reference's decisions may have more variables, but those make no new solution.
        counts_its_own = search.task == "count" and self.shared != list(self.data.decisions)
        try:
            self.loaded.run(
                self, list(dict.fromkeys([*self.shared, *(self.loaded.decisions if counts_its_own else ())]))
            )
        except _HasSolution:
            return True
        if not (self.has_solution or _can_be_checked(self.loaded, self.data, _of_same_shape(self.loaded, self.data))):
            search.stand_apart()
        return len(self.own_solutions) if search.task == "count" else self.own_best

    def found(self, solution: Mapping[str, Any]) -> None:
        values, task = assignment(solution), self.search.task
        objective = values.pop(OBJECTIVE, None)
        # A variable of the same name and another shape is another variable.
        shared = Assignment(
            {name: values[name] for name in self.shared if has_shape(values[name], self.data.shapes[name])}
        )
        if task == "count":
            self.own_solutions.add(_digest(values))
        if task == "optimize" and self.has_same_goal and objective is not None:
            self.own_best = objective
        self.has_solution = True
        if not _can_be_checked(self.loaded, self.data, shared):
            self._stand_apart()
            if task == "find":
                raise _HasSolution
        elif task != "count":
            self.search.found(Assignment({**shared, OBJECTIVE: objective if self.has_same_goal else None}))
        elif (key := _digest(shared)) not in self.passed_on:
            self.passed_on.add(key)
            self.search.found(shared)
        self.search.check_deadline()

    def bound(self, value: float) -> None:
        if self.has_same_goal:
            self.search.bound(value)

    def _stand_apart(self) -> None:
        if self.search.task == "optimize" and not self.has_same_goal:
            self.search.decline("it has neither a variable nor the goal of the reference; --task find compares them")
        self.search.stand_apart()


def _digest(values: Assignment) -> bytes:
    return blake2b(solution_key(values), digest_size=16).digest()


def describe_models(
    problem: Problem[Any], solvers: Sequence[Solver], case: Case, supervisor: Supervisor, limits: Limits
) -> list[FileNote]:
    """Say what each other model has in common with the reference, on one instance."""
    reference, _ = model_of(problem) or (None, {})
    others = {solver.model: solver for solver in reversed(solvers) if isinstance(solver, ModelSolver)}
    notes = []
    for model, solver in reversed(others.items()):
        if model != reference:
            with suppress(InputError, WorkerDied):  # its runs will say what is wrong
                arguments = model, solver.model_settings, case.instance
                said = supervisor.call(problem, None, replace(limits, time_s=READING_S), _in_common, *arguments)
                notes.append(FileNote(solver.spec, model.description, 0, said))
    return notes


def _in_common(problem: Problem[Any], model: Model, settings: Mapping[str, Any], data: Data) -> str:
    loaded = model.load(data, settings)
    shared = _of_same_shape(loaded, data)
    unlike = [name for name in shared_variables(loaded, data) if name not in shared]
    if _can_be_checked(loaded, data, shared):
        sharing = f"it shares {listed(shared)} with {problem.name}"
    else:
        what = "only its objective" if shared else "no variable"
        sharing = f"it shares {what} with {problem.name}, so only its answers are compared"
    other_shapes = [f"{listed(unlike)} {'has' if len(unlike) == 1 else 'have'} another shape"] if unlike else []
    other_tags = [f"to share {listed(names)}, label the indices alike"] if (names := _guessed(loaded, data)) else []
    return "; ".join([GOALS[loaded.sense], sharing, *other_shapes, *other_tags, *loaded.remarks])


@dataclass(frozen=True)
class HandWritten(Solver):
    """A solver of another kind, which is given the parameters and reports the variables by name."""

    inner: Solver

    def files(self, problem: Problem[Any]) -> list[Path]:
        return self.inner.files(problem)

    def entry_file(self, problem: Problem[Any]) -> Path | None:
        return self.inner.entry_file(problem)

    def shipped(self, ship: Ship) -> Self:
        return replace(self, inner=self.inner.shipped(ship))

    @property
    def origin(self) -> str:
        return self.inner.origin

    @property
    def pickled_code(self) -> bytes:
        return self.inner.pickled_code

    @property
    def relative_source(self) -> str:
        return self.inner.relative_source


@dataclass(frozen=True)
class NamedFunction(HandWritten):
    """A Python function whose arguments are named after the parameters, and perhaps `search`.

    It may also be `solve(instance, search)`, where the parameters are the attributes of `instance`.
    """

    def load(self, problem: Problem[Any]) -> Loaded:
        function, scope = cast(tuple[Callable[..., Any], Mapping[str, Any]], self.inner.load(problem))
        signature = inspect.signature(function)

        def solve(data: Data, search: Any, **settings: Any) -> object:
            returned = function(**_arguments(signature, data, search, settings))
            if not isinstance(returned, Mapping | list | tuple | set) and not getattr(returned, "shape", ()):
                return returned
            search.found(returned)
            return None

        # Its settings are its arguments that have a default, or are keyword-only.
        kinds = inspect.Parameter
        settings = [
            inspect.Parameter(
                name, kinds.KEYWORD_ONLY, default=None if argument.default is kinds.empty else argument.default
            )
            for name, argument in signature.parameters.items()
            if argument.default is not kinds.empty or argument.kind == kinds.KEYWORD_ONLY
        ]
        solve.__signature__ = inspect.Signature(settings)  # type: ignore[attr-defined]
        return solve, scope


def _arguments(signature: inspect.Signature, data: Data, search: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    kinds, arguments = inspect.Parameter, signature.parameters.values()
    takes_all = any(argument.kind == kinds.VAR_KEYWORD for argument in arguments)
    named = [argument for argument in arguments if argument.kind not in (kinds.VAR_KEYWORD, kinds.VAR_POSITIONAL)]
    wanted = {name: value for name, value in data.parameters.items() if takes_all or name in signature.parameters}
    values: dict[str, Any] = _for_python(assignment(wanted))
    first, second, *_ = [*signature.parameters, "", ""]
    if not values and named and (first in WHOLE_DATA or second == "search"):
        values[named[0].name] = _Parameters(_for_python(assignment(data.parameters)))
    if not values and (data.files or data.params):
        search.decline(f"none of its arguments is named after a parameter: {listed(list(data.parameters))}")
    values |= ({"search": search} if "search" in signature.parameters else {}) | dict(settings)
    for argument in named:
        if argument.name not in values and argument.default is kinds.empty:
            search.decline(str(unknown("parameter", argument.name, data.parameters)))
    return values


class _Parameters(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no parameter {name}; there are {listed(list(self))}")
        return self[name]


def _for_python(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _for_python(entry) for name, entry in value.items()}
    if isinstance(value, tuple):
        return list(map(_for_python, value))
    return set(value) if isinstance(value, frozenset) else value


def function_in(path: Path) -> str:
    """Name the solver in a Python file: `solve`, or else the function that no other calls. It is "" for a program."""
    statements = list(top_level(tree := parse_file(path)))
    functions = [node for node in statements if isinstance(node, ast.FunctionDef)]
    if any(function.name == "solve" for function in functions):
        return "solve"
    if not functions or READS_INPUT.search(ast.unparse(tree)):
        return ""
    called = {name for function in functions for name in names_in([function]) if name != function.name}
    roots = [function.name for function in functions if function.name not in called and function.name[0] != "_"]
    if len(roots) != 1:
        example = f"{os.path.relpath(path)}:{(roots or [functions[-1].name])[-1]}"
        raise InputError(f"{path.name} has no function called solve; name the one to run, as in {example}")
    return roots[0]


@dataclass(frozen=True)
class NamedProgram(HandWritten):
    """A command or a source file. It gets the parameters as a JSON file: its last argument, and its standard input."""

    runs_in_worker = False

    @property
    def relative_source(self) -> str:
        return self.inner.relative_source.removesuffix(":")  # a source file has no function

    def load(self, problem: Problem[Any]) -> Loaded:
        command = getattr(self.inner, "command", None) or command_for(self.inner.files(problem)[0])

        def solve(data: Data, search: Any) -> object:
            assert problem.text
            with TemporaryDirectory(prefix="backbench-") as folder:
                (path := Path(folder, "data.json")).write_text(text := problem.text(data))
                return run_program([*command, str(path)], text, search, _PrintedSolutions(data).read)

        return solve, {}


class _PrintedSolutions:
    """Collects a program's lines into solutions: JSON objects, or assignments as in a .dzn file.

    A solution of the second kind ends when it has all the decisions, at MiniZinc's line of dashes, at a name that
    comes again, or with the output.
    """

    def __init__(self, data: Data) -> None:
        self._names, self._decisions = {*data.shapes, OBJECTIVE}, set(data.decisions)
        self._text, self._values, self._was_whole = "", dict[str, Any](), False

    def read(self, line: str | None) -> list[Any] | None:
        """Return the solutions that a line completes, or None if it is part of none. None is the end of the output."""
        if line is None or line.startswith(("-----", "=====")):
            if self._text and line is not None:
                raise ProgramError(f"it printed an unfinished solution, {self._text[:60]!r}")
            return self._take()
        begun = re.match(r"\s*(?:\{\s*(?:\"|$)|(\w+)\s*=)", line)
        if not (self._text or (begun and (not begun[1] or begun[1] in self._names or line.rstrip().endswith(";")))):
            return None
        self._text += line + "\n"
        try:
            return self._read_json() if self._text.lstrip().startswith("{") else self._read_assignments()
        except ValueError as error:
            raise ProgramError(f"cannot read the solution {self._text[:60]!r}: {error}") from None

    def _read_json(self) -> list[Any]:
        if self._text.count("{") > self._text.count("}"):
            return []
        values, self._text = from_json(json.loads(self._text)), ""
        return [values]

    def _read_assignments(self) -> list[Any]:
        text = self._text.rstrip()
        if text.endswith("=") or sum(map(text.count, "[{(")) > sum(map(text.count, "]})")):
            return []
        values, self._text = read_assignments(text), ""
        finished = self._take() if values.keys() & self._values.keys() else []
        self._values |= values
        return finished + (self._take() if self._values.keys() >= self._decisions else [])

    def _take(self) -> list[Any]:
        values, self._values = self._values, {}
        is_rest = self._was_whole and not values.keys() & self._decisions  # such as its objective, printed last
        self._was_whole = values.keys() >= self._decisions
        return [values] if values and not is_rest else []
