"""Runs a CP-SAT or CPMpy script as its author does, up to its call of `solve`, and takes the model there.

While it runs, the library's classes are watched: each constraint and variable is noted with the script's line, and
`solve` ends the script. The data goes in as the path on its command line, or else by name.
"""

import copy
import inspect
import io
import json
import os
import random
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, wraps
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple, NoReturn
from unittest.mock import patch

import numpy as np
from ortools.sat.python import cp_model

from backbench.adapters import cpsat
from backbench.core.errors import InputError, describe
from backbench.core.values import assignment

from . import script_source as source
from .model import Data

Place = tuple[str, int]
"""A file and a line."""

NOT_THE_USERS = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]), "<")


class Script(NamedTuple):
    path: Path
    function: str
    uses_cpmpy: bool
    notes_lines: bool
    """Whether the line of each constraint is noted. That about doubles the time of building, so a run does without."""


@dataclass
class Taken:
    """A model as its script left it. The places are by the position of each constraint and variable."""

    model: Any
    variables: list[Any] = field(default_factory=list)
    """Those of a CPMpy model. A CP-SAT model numbers its own."""
    constraint_places: list[Place] = field(default_factory=list)
    variable_places: list[Place] = field(default_factory=list)
    objective_place: Place | None = None
    engine: str = "cpsat"
    parameters: dict[str, Any] = field(default_factory=dict)
    """What the script set for its engine."""
    hints: list[tuple[Any, int]] = field(default_factory=list)
    holders: list[tuple[str, object]] = field(default_factory=list)
    """The script's Python variables, in the order of their definitions."""
    fields: dict[str, Any] = field(default_factory=dict)
    """The data by name, if it was given so."""
    unused: list[str] = field(default_factory=list)
    """The fields that the script has no place for."""
    remark: str = ""

    def labels(self) -> list[str]:
        """The name that the script gave each variable, or an empty one."""
        if isinstance(self.model, cp_model.CpModel):
            return [variable.name for variable in self.model.proto.variables]
        return ["" if re.fullmatch(r"[IB]V\d+", variable.name) else variable.name for variable in self.variables]

    def ignores(self, numbers: Iterable[int]) -> bool:
        """Whether CPMpy would leave these variables without values, as no constraint has any of them."""
        return bool(self.variables) and not any(
            number >= 0 and self.variables[number].name in self._used for number in numbers
        )

    @cached_property
    def _used(self) -> set[str]:
        from cpmpy.transformations.get_variables import get_variables

        return {variable.name for variable in get_variables([self.model.constraints, self.scored()])}

    def scored(self) -> list[Any]:
        """The variables in a CPMpy model's objective."""
        from cpmpy.transformations.get_variables import get_variables

        objective = self.model.objective_
        is_real = hasattr(objective, "components")  # a FloatSum is no expression
        return [] if objective is None else list(get_variables(objective.components()[1] if is_real else objective))

    def kinds(self) -> list[str]:
        """Whether each variable is "boolean" or "integer", or a "constant" that CP-SAT has made a variable of."""
        if not isinstance(self.model, cp_model.CpModel):
            return ["boolean" if variable.is_bool() else "integer" for variable in self.variables]
        ends = [(variable.name, *variable.domain) for variable in self.model.proto.variables]
        return [
            "boolean" if (low, high) == (0, 1) else "constant" if low == high and not name else "integer"
            for name, low, *_, high in ends
        ]

    def number_of(self, value: object) -> int | None:
        """Return the number of one of the model's variables, or None for any other value."""
        if isinstance(value, cp_model.IntVar):
            return value.index if value.model_proto is getattr(self.model, "proto", None) else None
        return self._numbers.get(id(value))

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {id(variable): number for number, variable in enumerate(self.variables)}


def take_model(script: Script, data: Data, overrides: Mapping[str, Any]) -> Taken:
    """Run the script with the data. `overrides` are settings that name its variables or parameters."""
    path, overrides, in_files = script.path, {**data.params, **overrides}, _fields_in(data)
    fields, failure = {**(in_files or {}), **overrides}, None
    with TemporaryDirectory() as folder:
        for files in _command_lines(data, in_files, overrides, Path(folder)) if source.reads_command_line(path) else ():
            with _noting_opened_files() as opened:
                try:
                    taken = _run(script, files, overrides)
                except InputError as error:
                    failure = failure or (error if files[-1] in opened or not in_files else None)
                    continue
            if files[-1] in opened:
                return replace(
                    taken, fields=fields, unused=[name for name in taken.unused if name not in (in_files or ())]
                )
    if failure or (data.files and not _compiled(source.tree_of(path), path, tuple(fields))[1] & set(in_files or ())):
        raise failure or InputError(_why_no_data(path, in_files))
    return replace(_run(script, [], fields), fields=fields)


def _command_lines(
    data: Data, in_files: Mapping[str, Any] | None, overrides: Mapping[str, Any], folder: Path
) -> Iterator[list[str]]:
    """Yield the files to try as the script's arguments. Fields from several places are first joined in one."""
    suffixes = [suffix for suffix, _ in data.files]
    if data.files and in_files is not None and (overrides or suffixes != [".json"]):
        (joined := folder / "data.json").write_text(json.dumps({**in_files, **overrides}, default=sorted))
        yield [str(joined)]
    if data.files and (not overrides or in_files is None):
        yield list(map(str, data.write_files(folder)))


def _fields_in(data: Data) -> dict[str, Any] | None:
    """Return the fields of the data files, or None if their format is the script's own."""
    if any(suffix == ".dzn" for suffix, _ in data.files) and data.parameters:
        return {name: _thawed(value) for name, value in assignment(data.parameters).items()}
    with suppress(ValueError, RecursionError):
        objects = [json.loads(text.removeprefix("\ufeff")) for _, text in data.files]
        if all(isinstance(fields, dict) for fields in objects):
            return {name: value for fields in objects for name, value in fields.items()}
    return None


def _thawed(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_thawed, value))
    return set(value) if isinstance(value, frozenset) else value


def _why_no_data(path: Path, fields: Mapping[str, Any] | None) -> str:
    by_name = "the data is not a JSON object, whose fields could be given by name"
    if fields is not None:
        by_name = f"it has no top-level variable or function that takes the fields {', '.join(fields)[:200]}"
    return f"the data did not arrive: {path.name} does not open the file on its command line, and {by_name}"


_opened: list[set[str]] = []


@contextmanager
def _noting_opened_files() -> Iterator[set[str]]:
    _listen_for_opened_files()
    _opened.append(paths := set[str]())
    try:
        yield paths
    finally:
        _opened.pop()


@cache  # a hook cannot be removed, so it is added once
def _listen_for_opened_files() -> None:
    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if _opened and event == "open" and not isinstance(arguments[0], int):
            _opened[-1].add(os.fsdecode(arguments[0]))

    sys.addaudithook(listen)


# Running the script


class _Solving(BaseException):
    """Ends the script at its call of solve."""


@lru_cache(maxsize=32)
def _compiled(tree: object, path: Path, names: tuple[str, ...]) -> tuple[CodeType, set[str]]:
    """Return the script's code, and which of the names it takes. `tree` is part of the key, so that an edit shows."""
    changed, used = source.with_data(path, names)
    return compile(changed, path, "exec", dont_inherit=True), used


def _run(script: Script, arguments: list[str], fields: Mapping[str, Any]) -> Taken:
    path, function, uses_cpmpy, notes_lines = script
    (code, used), watcher = _compiled(source.tree_of(path), path, tuple(fields)), _Watcher(notes_lines)
    with _as_main(path, arguments) as (names, complaints), ExitStack() as patches:
        binder = _Binder(fields, names)
        names |= {source.BIND: binder.bind, source.WRAP: binder.wrap, "__name__": path.stem if function else "__main__"}
        watcher.watch_cpsat(patches)
        if uses_cpmpy:
            watcher.watch_cpmpy(patches)
        try:
            with suppress(_Solving):
                exec(code, names)
            if function and (watcher.taken or watcher.refusal):
                watcher.forget()  # that was its demonstration
            if function or not (watcher.refusal or watcher.take_from(names.values())):
                builder = names[_builder_of(path, function, fields)]
                given = {name: fields[name] for name in inspect.signature(builder).parameters if name in fields}
                watcher.take_from(_with_contents(builder(**copy.deepcopy(given))))
        except (_Solving, Exception, SystemExit) as error:
            if not (watcher.taken or watcher.refusal):
                said = complaints.getvalue().strip().rpartition("\n")[2] if isinstance(error, SystemExit) else ""
                ended = InputError(f"{path.name} ended before it solved a model: {said or describe(error)}")
                raise error if isinstance(error, InputError) else ended from None
    if watcher.refusal or not watcher.taken:
        raise watcher.refusal or InputError(f"{path.name} neither solves a model nor has a function that returns one")
    return replace(watcher.taken, unused=[name for name in fields if name not in used])


def _builder_of(path: Path, function: str, fields: Mapping[str, Any]) -> str:
    """Name the function to call, in a script that solves nothing by itself."""
    defined = {node.name: node for node in source.functions_of(source.tree_of(path))}
    if function and function not in defined:
        raise InputError(f"{path.name} has no function {function}")
    names = [function] if function else source.outermost(source.builders(path, fields))
    if len(names) > 1:
        raise InputError(
            f"{path.name} has several models; name one, as {path.name}:{names[0]} or {path.name}:{names[1]}"
        )
    every = {name for node in defined.values() for name in source.parameters_of(node)}
    for name in names or source.outermost(source.builders(path, every))[:1]:
        parameters = source.parameters_of(defined[name])
        if missing := [
            parameter for parameter, is_required in parameters.items() if is_required and parameter not in fields
        ]:
            raise InputError(f"{path.name}: {name}() needs {', '.join(missing)}, from a JSON file or --param")
        return name
    raise InputError(f"{path.name} neither solves a model nor has a function that returns one")


def _with_contents(returned: Any) -> list[Any]:
    """A function may return its model beside the variables, or in an object."""
    inner = returned.values() if isinstance(returned, dict) else returned if isinstance(returned, tuple | list) else ()
    return [returned, *inner, *getattr(returned, "__dict__", {}).values()]


@contextmanager
def _as_main(path: Path, arguments: list[str]) -> Iterator[tuple[dict[str, Any], io.StringIO]]:
    """Give the script a fresh `__main__` and no terminal. Yield its variables, and what it writes to standard error."""
    module, before = ModuleType("__main__"), set(sys.modules)
    module.__file__ = str(path)
    os.environ.setdefault("MPLBACKEND", "agg")  # a plot's window would wait to be closed
    main, sys.modules["__main__"] = sys.modules["__main__"], module
    own: dict[str, Any] = {
        "argv": [str(path), *arguments],
        "path": [str(path.parent), *sys.path],
        "stdin": io.StringIO(),
    }
    try:
        with (
            _fixed_seeds(),
            patch.multiple(sys, **own, dont_write_bytecode=True),
            open(os.devnull, "w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(io.StringIO()) as complaints,
        ):
            yield vars(module), complaints
    finally:
        sys.modules["__main__"] = main
        for name in set(sys.modules) - before:  # its own modules may hold data or a model, so they are run afresh too
            file = str(inspect.getattr_static(sys.modules[name], "__file__", ""))
            if file.startswith(f"{path.parent}{os.sep}") and _is_users(file):
                del sys.modules[name]


@contextmanager
def _fixed_seeds() -> Iterator[None]:
    """A script that draws its data at random must draw the same for every run and check."""

    def seeded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            has_seed = any(value is not None for value in (*arguments, *keywords.values()))
            return function(*arguments, **keywords) if has_seed else function(0)

        return call

    with ExitStack() as patches:
        for module, name in ((random, "seed"), (np.random, "seed"), (np.random, "default_rng")):
            patches.enter_context(patch.object(module, name, seeded(getattr(module, name))))
            getattr(module, name)()
        yield


class _Binder:
    """Hands the script its fields, each converted to the type of the value that it replaces."""

    def __init__(self, fields: Mapping[str, Any], variables: Mapping[str, Any]) -> None:
        self.fields, self.variables, self.given = fields, variables, set[str]()

    def bind(self, name: str) -> Any:
        return _like(self.variables.get(name), self.fields[name])

    def wrap(self, names: list[str]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(function)
            def with_fields(*arguments: Any, **keywords: Any) -> Any:
                call = inspect.signature(function).bind(*arguments, **keywords)
                call.apply_defaults()
                # An inner call keeps what the outer one made of a field.
                for name in set(names) - self.given:
                    call.arguments[name] = _like(call.arguments[name], self.fields[name])
                outer, self.given = self.given, self.given | set(names)
                try:
                    return function(*call.args, **call.kwargs)
                finally:
                    self.given = outer

            return with_fields

        return decorate


def _like(example: Any, value: Any) -> Any:
    """Copy a JSON value. JSON has no tuples, sets, arrays or numbers as keys, but the script's own value shows them."""
    if isinstance(value, dict):
        key, entry = next(iter(example.items()), ("", None)) if isinstance(example, dict) else ("", None)
        keys = [int(name) if isinstance(key, int) and name.lstrip("-").isdigit() else name for name in value]
        examples = example if isinstance(example, dict) else {}
        return {name: _like(examples.get(name, entry), inner) for name, inner in zip(keys, value.values())}
    if not isinstance(value, list):
        return set(value) if isinstance(value, set) else value
    if isinstance(example, np.ndarray):
        return np.array(value).view(type(example))
    if not isinstance(example, list | tuple | set | frozenset):
        return [_like(None, entry) for entry in value]
    is_record = isinstance(example, tuple) and len(example) == len(value)
    entries = list(map(_like, example if is_record else repeat(next(iter(example), None)), value))
    return getattr(example, "_make", type(example))(entries)


# Watching the libraries


@cache
def _is_users(file: str) -> bool:
    return not file.startswith(NOT_THE_USERS) and "site-packages" not in file


def _users_frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame and frame.f_code is not _run.__code__:
        if _is_users(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def _place() -> Place:
    frame: Any = sys._getframe(2)
    while frame.f_back and not _is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class _Watcher:
    """Notes what a script does with a library, and takes its model."""

    def __init__(self, notes_lines: bool) -> None:
        self._notes_lines = notes_lines
        self.taken: Taken | None = None
        self.refusal: InputError | None = None
        self._frames: dict[CodeType, FrameType | None] = {}
        """The frames that made variables, which keep their locals. None for a function that was called again."""
        self._first_lines: dict[CodeType, int] = {}
        self._made: dict[str, tuple[Any, Place]] = {}
        """CPMpy's variables by name."""
        self._takers: dict[type, Callable[[Any], Taken]] = {}

    def forget(self) -> None:
        self.taken = self.refusal = None
        for noted in (self._frames, self._first_lines, self._made):
            noted.clear()

    def take_from(self, values: Any) -> bool:
        """Take the model among the values, if there is exactly one."""
        models = {id(value): value for value in values if isinstance(value, tuple(self._takers))}
        if len(models) == 1 and not self.taken:
            (model,) = models.values()
            self._take(next(taker for kind, taker in self._takers.items() if isinstance(model, kind))(model))
        return self.taken is not None

    def _note_frames(self) -> None:
        caller = sys._getframe(2)
        for frame in () if self._frames.get(caller.f_code) is caller else _users_frames(caller):
            if self._frames.get(frame.f_code) is frame:
                return
            self._first_lines.setdefault(frame.f_code, frame.f_lineno)
            self._frames[frame.f_code] = None if frame.f_code in self._frames else frame

    def _take(self, taken: Taken) -> None:
        # A function's own names come before those that its caller gives to what it returns.
        for frame in filter(None, self._frames.values()):
            if scope := source.scope_of(frame):
                local, arguments = frame.f_locals, frame.f_code.co_varnames[: frame.f_code.co_argcount]
                taken.holders += getattr(local.get("self"), "__dict__", {}).items()
                taken.holders += [
                    (name, local[name]) for name in (*source.lasting_names(scope), *arguments) if name in local
                ]
        self.taken = taken

    def _stop(self, take: Callable[[], Taken]) -> NoReturn:
        if not self.taken and not self.refusal:  # or else the script has caught the first stop
            try:
                remark = source.require_one_solve(list(_users_frames(sys._getframe())), self._first_lines)
                self._take(replace(take(), remark=remark))
            except InputError as error:
                self.refusal = error
        raise _Solving

    def watch_cpsat(self, patches: ExitStack) -> None:
        def with_frames(method: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                self._note_frames()
                return method(*arguments, **keywords)

            return call

        def with_lines(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(method)
            def call(model: Any, *arguments: Any, **keywords: Any) -> Any:
                place, marks = _place(), vars(model).setdefault("_marks", [])
                if name in ("minimize", "maximize"):
                    model._objective_place = place
                if not marks or marks[-1][2] != place:
                    marks.append((len(model.proto.constraints), len(model.proto.variables), place))
                if name.startswith("new_"):
                    self._note_frames()
                result = method(model, *arguments, **keywords)
                if name == "clone":
                    result._marks = list(marks)
                return result

            return call

        def take(model: Any, parameters: Any = cpsat.DEFAULTS) -> Taken:
            taken = Taken(model, parameters=_changed(parameters), objective_place=vars(model).get("_objective_place"))
            marks = [(0, 0, _place()), *vars(model).get("_marks", ())]
            ends = [*marks[1:], (len(model.proto.constraints), len(model.proto.variables), None)]
            for (constraints, variables, place), (last_constraint, last_variable, _) in zip(marks, ends):
                taken.constraint_places += [place] * (last_constraint - constraints)
                taken.variable_places += [place] * (last_variable - variables)
            if taken.parameters.pop("fix_variables_to_their_hinted_value", False):
                hint = model.proto.solution_hint
                for number, value in zip(hint.vars, hint.values):
                    model.add(model.get_int_var_from_proto_index(number) == value)
                    taken.constraint_places.append(_place())
            return taken

        def solve(solver: Any, model: Any, *arguments: Any, **keywords: Any) -> NoReturn:
            self._stop(lambda: take(model, solver.parameters))

        for name, method in list(vars(cp_model.CpModel).items()):
            if self._notes_lines and (name.startswith(("add", "new_")) or name in ("minimize", "maximize", "clone")):
                patches.enter_context(patch.object(cp_model.CpModel, name, with_lines(name, method)))
            elif name.startswith(("new_int_var", "new_bool_var")):
                patches.enter_context(patch.object(cp_model.CpModel, name, with_frames(method)))
        for name in ("solve", "SolveWithSolutionCallback"):  # the second is gone, but old scripts call it
            patches.enter_context(patch.object(cp_model.CpSolver, name, solve, create=True))
        self._takers[cp_model.CpModel] = take

    def watch_cpmpy(self, patches: ExitStack) -> None:
        import cpmpy
        from cpmpy.expressions.core import Expression
        from cpmpy.expressions.variables import NegBoolView, _NumVarImpl

        from backbench.adapters.cpmpy import ENGINES

        made = self._made
        make_variable, make_expression = _NumVarImpl.__init__, Expression.__init__
        add_to_model, set_objective = cpmpy.Model.add, cpmpy.Model.objective

        def variable(own: Any, *arguments: Any, **keywords: Any) -> None:
            make_variable(own, *arguments, **keywords)
            if not isinstance(own, NegBoolView):
                made.setdefault(own.name, (own, _place()))  # CPMpy takes two with one name for the same variable
                self._note_frames()

        def expression(own: Any, *arguments: Any, **keywords: Any) -> None:
            make_expression(own, *arguments, **keywords)
            own._place = _place()

        def add(model: Any, constraints: Any) -> Any:
            add_to_model(model, constraints)
            places = vars(model).setdefault("_places", [])
            places += [_place()] * (len(model.constraints) - len(places))
            return model

        def objective(model: Any, expr: Any, minimize: bool) -> None:
            set_objective(model, expr, minimize)
            model._objective_place = _place()

        def take(model: Any) -> Taken:
            taken = Taken(cpmpy.Model(), objective_place=vars(model).get("_objective_place"))
            taken.model.objective_, taken.model.objective_is_min = model.objective_, model.objective_is_min
            places = [*vars(model).get("_places", ()), *[_place()] * len(model.constraints)]
            for added, place in zip(model.constraints, places):
                for constraint in _flattened(added):  # in a list, each has the line on which it is written
                    taken.model.constraints.append(constraint)
                    taken.constraint_places.append(getattr(constraint, "_place", place))
            taken.variables = [own for own, _ in made.values()]
            taken.variable_places = [place for _, place in made.values()]
            return taken

        def stand_in_for(engine: str) -> dict[str, Any]:
            """The methods of an engine's solver, made to collect a model in place of translating it."""

            def start(solver: Any, cpm_model: Any = None, subsolver: str | None = None, **keywords: Any) -> None:
                solver.collected, solver.hints, solver.ort_solver = cpmpy.Model(), [], cp_model.CpSolver()
                solver.name = f"{engine}:{subsolver}" if subsolver else engine
                for name, value in vars(cpm_model).items() if cpm_model is not None else ():
                    setattr(solver.collected, name, list(value) if isinstance(value, list) else value)

            def collect(solver: Any, constraints: Any) -> Any:
                add(solver.collected, constraints)
                return solver

            def aim(solver: Any, expr: Any, minimize: bool = True) -> None:
                vars(solver.collected).update(objective_=expr, objective_is_min=minimize, _objective_place=_place())

            def hint(solver: Any, cpm_vars: Any, vals: Any) -> None:
                solver.hints = list(zip(_flattened(cpm_vars), map(int, _flattened(vals))))

            def solve(solver: Any, *arguments: Any, assumptions: Any = None, **keywords: Any) -> NoReturn:
                def take_with_parameters() -> Taken:
                    taken = take(add(solver.collected, list(assumptions or ())))
                    taken.engine, taken.hints = solver.name, solver.hints
                    taken.parameters = _changed(solver.ort_solver.parameters) | keywords
                    return taken

                self._stop(take_with_parameters)

            methods = {"__init__": start, "objective": aim, "solution_hint": hint}
            return methods | {"add": collect, "__add__": collect, "solve": solve, "solveAll": solve}

        for engine, solver_class in ENGINES.items():
            patches.enter_context(patch.multiple(solver_class, **stand_in_for(engine)))
        patches.enter_context(patch.object(_NumVarImpl, "__init__", variable))
        if self._notes_lines:
            patches.enter_context(patch.multiple(cpmpy.Model, add=add, __add__=add, objective=objective))
            patches.enter_context(patch.object(Expression, "__init__", expression))
        self._takers[cpmpy.Model] = take


def _flattened(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list | tuple | np.ndarray):
        for entry in nested.flat if isinstance(nested, np.ndarray) else nested:
            yield from _flattened(entry)
    else:
        yield nested


def _changed(parameters: Any) -> dict[str, Any]:
    """Return CP-SAT's parameters that are not at their defaults. Its text form lists those that were set."""
    names = {line.split()[0].rstrip(":") for line in str(parameters).splitlines() if line[:1].isalpha()}
    values = {name: getattr(parameters, name) for name in sorted(names)}
    return {name: list(value) if hasattr(value, "extend") else value for name, value in values.items()}
