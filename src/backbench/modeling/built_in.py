"""A MiniZinc model as a solver of a problem that is written in Python, such as a built-in one.

Its parameters are the instance's fields. It reports its array `solution`, or the problem's named variables.
"""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Any

from backbench.core.contract import Search
from backbench.core.errors import InputError, nearest
from backbench.core.problem import Problem
from backbench.core.solver import Loaded
from backbench.core.values import assignment, solution_key, to_plain

from .minizinc import LoadedMiniZinc
from .model import Data
from .solvers import ModelSolver

Derived = Mapping[str, Callable[[Any], object]]

# What a model may declare besides the fields. The counts are named as in each problem's text form.
DERIVED: dict[str, Derived] = {
    "queens": {"m": lambda board: len(board.fixed)},
    "knapsack": {"n": lambda sack: len(sack.weights)},
    "loading": {"n": lambda cargo: len(cargo.weights)},
    "hamilton": {"m": lambda graph: len(graph.edges)},
    "coloring": {"m": lambda graph: len(graph.edges)},
    "tsp": {"n": lambda cities: cities.n, "matrix": lambda cities: cities.distances()},
    "jobshop": {"n": lambda shop: len(shop.jobs), "m": lambda shop: shop.machines},
}
STANDS_FOR = {("tsp", "matrix"): ("points", "metric", "scale")}
# Their solutions hold numbers that start at 0, so a model whose values start at 1 can only be counting from there.
NUMBERED = ("queens", "knight", "hamilton", "coloring", "tsp", "jobshop")
NUMBERING = "the fields number everything from 0"
ENTRIES = "[backbench_entry + 0 | backbench_entry in solution]"
LEAST_DECLARED = """if length(solution) > 0 /\\ forall(backbench_entry in solution)(has_bounds(backbench_entry))
    then min(backbench_entry in solution)(lb(backbench_entry + 0)) else 0 endif"""


@dataclass(frozen=True)
class FieldsSolver(ModelSolver):
    def load(self, problem: Problem[Any]) -> Loaded:
        settings, derived = self.model_settings, DERIVED.get(problem.reference, {})
        self.model.prepare(settings)
        model = self.model.load(Data(), settings)
        assert isinstance(model, LoadedMiniZinc)
        needed = {name: model.types[name] for name in model.inputs if name not in settings}
        _check_parameters(problem, needed, model, derived)
        _check_variables(problem, model)
        wanted = list(problem.variables) or [ENTRIES, "backbench_least"]
        least = "" if problem.variables else f"int: backbench_least = {_least(model, problem)};\n"

        def solve(instance: Any, search: Any) -> None:
            _decline_what_it_cannot_see(problem, instance, needed, search)
            data = {name: derived[name](instance) if name in derived else getattr(instance, name) for name in needed}
            _decline_what_it_cannot_hold(data, needed, search)
            loaded = LoadedMiniZinc(self.model, Data(parameters=to_plain(data)), settings)
            loaded.run(reports := _Reports(search, problem), wanted, least)
            # MiniZinc takes a constraint with an index out of bounds as false.
            if not reports.seen and (
                warning := next((text for text in loaded.warnings if "out of bounds" in text), "")
            ):
                search.decline(f"{warning}; {NUMBERING}")

        # With an objective it lists only improving solutions, and without one it says nothing about the best.
        left_out = "count" if model.objective else "optimize"
        if not (tasks := [task for task in problem.tasks if task != left_out]):
            solve_item = "satisfy" if model.objective else "minimize" if problem.minimize else "maximize"
            raise InputError(f"the task of {problem.name} is {left_out}, so it needs 'solve {solve_item}'")
        return solve, {"TASKS": tasks}


class _Reports:
    """Stands in for the model's `search`, and passes on each solution once, in the problem's own form."""

    def __init__(self, search: Any, problem: Problem[Any]) -> None:
        vars(self).update(search=search, problem=problem, seen=set())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.search, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.search, name, value)

    def found(self, values: Mapping[str, Any]) -> None:
        solution: Any = assignment({name: values[name] for name in self.problem.variables})
        if not solution:
            solution = tuple(entry - (values["backbench_least"] == 1) for entry in values[ENTRIES])
        # A solution comes once for each value of any variable that it leaves free.
        if (key := solution_key(solution)) not in self.seen:
            self.seen.add(key)
            self.search.found(solution)

    def bound(self, value: float) -> None:
        """The model's objective may be in other units than the problem's, so its bounds are not passed on."""

    def decline(self, reason: str) -> None:
        self.search.decline(f"{reason}; {NUMBERING}" if "value out of range" in reason else reason)


def _least(model: LoadedMiniZinc, problem: Problem[Any]) -> str:
    """Return an expression for the least value that `solution` is declared to hold, or 0 if that says nothing."""
    item = model.declared["solution"]
    if problem.reference not in NUMBERED:
        return "0"
    if "solution" not in model.for_output:
        return LEAST_DECLARED
    domain = item.text[slice(*item.domain)] if item.domain else "int"
    return "0" if domain in ("int", "bool") else f"if card({domain}) > 0 then min({domain}) else 0 endif"


def _check_variables(problem: Problem[Any], model: LoadedMiniZinc) -> None:
    if missing := [name for name in problem.variables if name not in model.declared]:
        raise InputError(f"it has no variable {missing[0]}; those of {problem.name} are {', '.join(problem.variables)}")
    described = model.types.get("solution", {})
    is_array = described.get("dim") and described["type"] in ("int", "bool") and not described.get("set")
    if not (problem.variables or is_array):
        raise InputError("it must have an array of integers called solution, as in array[1..n] of var 0..1: solution")


def _defaults(problem: Problem[Any]) -> dict[str, Any]:
    return {
        field.name: field.default for field in fields(problem.instance) if field.init and field.default is not MISSING
    }


def _check_parameters(
    problem: Problem[Any], needed: Mapping[str, Any], model: LoadedMiniZinc, derived: Derived
) -> None:
    offered = list(dict.fromkeys([*problem.field_names, *derived]))
    for name in needed:
        if name not in offered:
            guess = f" (did you mean {close!r}?)" if (close := nearest(name, offered)) else ""
            raise InputError(
                f"its parameter {name!r} has no value{guess}; {problem.name} gives {', '.join(offered)}. "
                "Rename it, or define it from those"
            )
    for name in problem.field_names:
        if name in model.declared and name not in needed and name not in _defaults(problem):
            raise InputError(f"it defines {name} itself; declare it without a value, so that it gets the instance's")
    if problem.field_names and not needed:
        raise InputError(f"it declares no parameter without a value; {problem.name} gives {', '.join(offered)}")


def _decline_what_it_cannot_see(
    problem: Problem[Any], instance: Any, needed: Mapping[str, Any], search: Search
) -> None:
    """Decline an instance that uses an optional field, such as fixed queens, which the model does not take."""
    seen = {field for name in needed for field in (name, *STANDS_FOR.get((problem.reference, name), ()))}
    for name, default in _defaults(problem).items():
        if name not in seen and getattr(instance, name) != default:
            search.decline(f"the model does not take the field {name}")


def _decline_what_it_cannot_hold(data: Mapping[str, Any], needed: Mapping[str, Any], search: Search) -> None:
    for name, value in data.items():
        if value is None and not needed[name].get("optional"):
            search.decline(f"the model needs {name}, which this instance does not have")
        level = [value]
        while level and isinstance(level[0], list | tuple) and not needed[name].get("set"):
            if len({len(row) if isinstance(row, list | tuple) else -1 for row in level}) > 1:
                search.decline(f"the rows of {name} differ in length, which an array of MiniZinc cannot")
            level = [entry for row in level for entry in row]
