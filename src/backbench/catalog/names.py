"""Finds problems and solvers by name. It imports no solver: a worker does that."""

import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from backbench.adapters.python_files import load_file
from backbench.core.contract import Solve, Task
from backbench.core.errors import InputError, describe, unknown
from backbench.core.records import AGREEMENT_COLUMNS
from backbench.problems.definition import Problem

PROBLEMS = ("queens", "knapsack", "loading", "knight", "hamilton")
APPROACHES = {"tuned": "handwritten", "cpsat": "models", "textbook": "handwritten", "pyconstraint": "models"}
INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|ruby|perl|julia|java|Rscript|(ba|z)?sh|env")

SolverChoice = str | Path | Solve


@dataclass(frozen=True)
class Solver:
    """What a worker needs to load a solver."""

    name: str
    kind: Literal["listed", "file", "command", "function"] = "listed"
    spec: str = ""
    """How the command line names it; empty for a function that no file can supply."""
    path: str = ""
    function: str = "solve"
    pickled: bytes = field(default=b"", repr=False, compare=False)

    @property
    def command(self) -> list[str]:
        return shlex.split(self.spec.removeprefix("cmd:"))


def load_problem(given: str | Path) -> Problem[Any]:
    if str(given) in PROBLEMS:
        return _built_in(str(given))
    if not str(given).endswith(".py"):
        if os.path.isfile(given):
            raise InputError(f"name the problem before the file {given}: one of {', '.join(PROBLEMS)}")
        raise unknown("problem", str(given), [*PROBLEMS, "FILE.py"])
    path = _existing(str(given))
    return _from_file(str(path), path.read_bytes())


@cache
def _built_in(name: str) -> Problem[Any]:
    problem: Problem[Any] = import_module(f"backbench.problems.{name}").PROBLEM
    solvers = {each: f"backbench.{folder}.{each}.{name}" for each, folder in APPROACHES.items()}
    return replace(problem, solvers=solvers, reference=name)


@cache
def _from_file(path: str, source: bytes) -> Problem[Any]:
    """Cached by content, so that a notebook sees an edit."""
    try:
        problem = getattr(load_file(Path(path)), "PROBLEM", None)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} will not load: {describe(error)}") from None
    if not isinstance(problem, Problem):
        raise InputError(f"{path} must set PROBLEM = backbench.Problem(...)")
    return replace(problem, reference=path)


def choose_task(problem: Problem[Any], given: str | None) -> Task:
    for task in problem.tasks:
        if given in (None, task):
            return task
    raise unknown(f"task of {problem.name}", str(given), problem.tasks)


def choose_solvers(problem: Problem[Any], choices: Iterable[SolverChoice]) -> list[Solver]:
    """The solvers, each under a name of its own."""
    solvers = [_solver(problem, choice) for choice in dict.fromkeys(choices)]
    # agreement.csv has a column for each solver beside its own.
    uses = Counter([*AGREEMENT_COLUMNS, *problem.solvers, *(each.name for each in solvers if each.kind != "listed")])
    named: dict[str, Solver] = {}
    for solver in solvers:
        name = solver.name
        if solver.kind != "listed" and uses[name] > 1:
            name = solver.spec if solver.spec and solver.kind != "function" else f"{name}#{len(named) + 1}"
        named[name] = replace(solver, name=name)
    return list(named.values())


def _solver(problem: Problem[Any], choice: SolverChoice) -> Solver:
    if callable(choice):
        return _function(choice)
    spec = str(choice)
    if spec in problem.solvers:
        return Solver(spec, spec=spec)
    if spec.startswith("cmd:"):
        return _command(spec)
    path, function = (spec, "solve") if spec.endswith(".py") else spec.rpartition(":")[::2]
    if not path.endswith(".py"):
        raise unknown("solver", spec, [*problem.solvers, "FILE.py", "FILE.py:FUNCTION", "cmd:COMMAND"])
    return Solver(Path(path).stem, "file", spec, str(_existing(path)), function)


def _command(spec: str) -> Solver:
    try:
        words = Solver("", "command", spec).command
    except ValueError as error:
        raise InputError(f"{spec}: {error}") from None
    if not words or not shutil.which(words[0]):
        raise InputError(f"{spec}: no such program, or it is not executable; a program here is cmd:./NAME")
    # "python3 greedy.py" is named after the script.
    files = [word for word in words if os.path.isfile(word) and not INTERPRETER.fullmatch(Path(word).name)]
    script = files[0] if files else words[0]
    return Solver(Path(script).stem, "command", spec)


def _function(solve: Solve) -> Solver:
    from backbench.adapters.functions import file_of, name_of, pack_function

    name, path, pickled = name_of(solve), file_of(solve), pack_function(solve)
    return Solver(name, "function", f"{path}:{name}" if path else "", path or "", name, pickled)


def _existing(path: str) -> Path:
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file")
    return Path(path).resolve()
