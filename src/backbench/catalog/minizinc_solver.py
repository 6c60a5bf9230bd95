"""A MiniZinc model as a kind of solver: which parameters it gets, and which instances and tasks it is meant for."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from backbench.core.contract import Search
from backbench.core.errors import InputError, nearest
from backbench.core.problem import Problem
from backbench.core.solver import Loaded, Ship, Solver, WholeFileSolver
from backbench.modeling.minizinc_model import Interface, Sources, included_files, inspect_model, read_sources
from backbench.running.python_files import existing_file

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


def minizinc_solver(spec: str) -> Solver:
    path = existing_file(spec)
    if not shutil.which("minizinc"):
        raise InputError(
            f"{spec} needs MiniZinc, which is not installed; to get it, run: apt-get install minizinc flatzinc"
        )
    return MiniZincSolver(Path(spec).stem, spec, str(path))


@dataclass(frozen=True)
class MiniZincSolver(WholeFileSolver):
    carried: Sources = field(default=(), repr=False)
    """On a cluster, the model's files."""

    own_settings = (*Solver.own_settings, "engine")
    runs_in_worker = False

    def load(self, problem: Problem[Any]) -> Loaded:
        from backbench.modeling.minizinc import run_minizinc

        model, interface = inspect_model(self.carried or read_sources(Path(self.path)), self.setting("engine"))
        derived = DERIVED.get(problem.reference, {})
        _check_parameters(problem, interface, derived)

        def solve(instance: Any, search: Any) -> None:
            _decline_what_it_cannot_see(problem, instance, interface, search)
            data = {
                name: derived[name](instance) if name in derived else getattr(instance, name)
                for name in interface.needed
            }
            _decline_what_it_cannot_hold(data, interface, search)
            run_minizinc(model, data, search, may_count_from_one=problem.reference in NUMBERED)

        # With an objective it lists only improving solutions, and without one it says nothing about the best.
        left_out = "count" if interface.has_objective else "optimize"
        if not (tasks := [task for task in problem.tasks if task != left_out]):
            solve_item = "satisfy" if interface.has_objective else "minimize" if problem.minimize else "maximize"
            raise InputError(f"the task of {problem.name} is {left_out}, so it needs 'solve {solve_item}'")
        return solve, {"TASKS": tasks}

    def files(self, problem: Problem[Any]) -> list[Path]:
        return [] if self.carried else included_files(Path(self.path))

    def shipped(self, ship: Ship) -> Self:
        return replace(self, carried=read_sources(Path(self.path)))  # `ship` would not keep the files together


def _defaults(problem: Problem[Any]) -> dict[str, Any]:
    return {each.name: each.default for each in fields(problem.instance) if each.init and each.default is not MISSING}


def _check_parameters(problem: Problem[Any], interface: Interface, derived: Derived) -> None:
    offered = list(dict.fromkeys([*problem.field_names, *derived]))
    for name in interface.needed:
        if name not in offered:
            guess = f" (did you mean {close!r}?)" if (close := nearest(name, offered)) else ""
            raise InputError(
                f"its parameter {name!r} has no value{guess}; {problem.name} gives {', '.join(offered)}. "
                "Rename it, or define it from those"
            )
    for name in problem.field_names:
        if name in interface.declared and name not in interface.needed and name not in _defaults(problem):
            raise InputError(f"it defines {name} itself; declare it without a value, so that it gets the instance's")
    if problem.field_names and not interface.needed:
        raise InputError(f"it declares no parameter without a value; {problem.name} gives {', '.join(offered)}")


def _decline_what_it_cannot_see(problem: Problem[Any], instance: Any, interface: Interface, search: Search) -> None:
    """Decline an instance that uses an optional field, such as fixed queens, which the model does not take."""
    seen = {each for name in interface.needed for each in (name, *STANDS_FOR.get((problem.reference, name), ()))}
    for name, default in _defaults(problem).items():
        if name not in seen and getattr(instance, name) != default:
            search.decline(f"the model does not take the field {name}")


def _decline_what_it_cannot_hold(data: Mapping[str, Any], interface: Interface, search: Search) -> None:
    for name, value in data.items():
        if value is None and not interface.needed[name].get("optional"):
            search.decline(f"the model needs {name}, which this instance does not have")
        level = [value]
        while level and isinstance(level[0], list | tuple) and not interface.needed[name].get("set"):
            if len({len(each) if isinstance(each, list | tuple) else -1 for each in level}) > 1:
                search.decline(f"the rows of {name} differ in length, which an array of MiniZinc cannot")
            level = [each for row in level for each in row]
