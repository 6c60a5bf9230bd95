"""Watches what a running script does with CP-SAT or CPMpy, and takes its model when it calls `solve`.

While the script runs, methods of the libraries' classes are replaced. Making a variable notes the script's frames,
whose locals may name it. Adding a constraint notes the script's line. Solving ends the script.
"""

import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, wraps
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NoReturn
from unittest.mock import patch

import numpy as np
from ortools.sat.python import cp_model

from backbench.adapters import cpsat
from backbench.core.errors import InputError

from . import script_source as source

Place = tuple[str, int]
"""A file and a line."""

NOT_THE_USERS = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]), "<")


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
    data: list[tuple[str, object]] = field(default_factory=list)
    """The fields of the data, and where those are not all of it, the script's Python variables too."""
    unused: list[str] = field(default_factory=list)
    """The fields that the script has no place for."""
    remark: str = ""

    def labels(self) -> list[str]:
        """The name that the script gave each variable, or an empty one."""
        if isinstance(self.model, cp_model.CpModel):
            return [variable.name for variable in self.model.proto.variables]
        return ["" if re.fullmatch(r"[IB]V\d+", variable.name) else variable.name for variable in self.variables]

    def ignores(self, numbers: Iterable[int]) -> bool:
        """Whether these are left over in a CPMpy model: its constraints have other variables, and none of them."""
        return bool(self.variables and self._used) and not any(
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


class Solving(BaseException):
    """Ends the script at its call of solve."""


@cache
def is_users(file: str) -> bool:
    return not file.startswith(NOT_THE_USERS) and "site-packages" not in file


def _users_frames(frame: FrameType | None, start: FrameType) -> Iterator[FrameType]:
    while frame and frame is not start:
        if is_users(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def _place() -> Place:
    frame: Any = sys._getframe(2)
    while frame.f_back and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class Watcher:
    """Notes what a script does with a library, and takes its model. The function that runs the script makes it."""

    def __init__(self, notes_lines: bool) -> None:
        self._notes_lines, self._start = notes_lines, sys._getframe(1)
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
        for frame in () if self._frames.get(caller.f_code) is caller else _users_frames(caller, self._start):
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
                remark = source.require_one_solve(list(_users_frames(sys._getframe(), self._start)), self._first_lines)
                self._take(replace(take(), remark=remark))
            except InputError as error:
                self.refusal = error
        raise Solving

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
        patches.enter_context(patch.object(cp_model.CpModel, "export_to_file", lambda model, file: True))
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
