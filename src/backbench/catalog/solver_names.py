"""Turns a user's solver choices (names, files, commands or functions) into solvers with unique labels."""

import os
import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from backbench.adapters.python_files import existing_file
from backbench.core.contract import Solve
from backbench.core.errors import InputError, unknown
from backbench.core.records import AGREEMENT_COLUMNS, TOO_CLOSE, UNDECIDED, VIRTUAL_BEST
from backbench.core.text import printable
from backbench.problems.definition import Problem

from .engines import missing_engines
from .problems import PROBLEMS
from .solvers import FileSolver, FunctionSolver, ListedSolver, ProgramSolver, Solver

INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|ruby|perl|julia|java|Rscript|(ba|z)?sh|env")
SOLVER_FORM = re.compile(r"cmd:.*|\S*\.py(:\w+)?")

SolverChoice = str | Path | Solve


def choose_solvers(problem: Problem[Any], choices: Iterable[SolverChoice]) -> list[Solver]:
    """Return the chosen solvers, without duplicates. Where labels would clash, the full spec is the label."""
    solvers = list(
        dict.fromkeys(_solver(problem, each) for choice in choices for each in split_choice(choice, problem.solvers))
    )
    # Labels become columns of agreement.csv, so they must differ from its other columns.
    reserved = [*AGREEMENT_COLUMNS, VIRTUAL_BEST, TOO_CLOSE, UNDECIDED, *problem.solvers]
    uses = Counter([*reserved, *(each.label for each in solvers if not each.is_listed)])
    labelled: list[Solver] = []
    for solver in solvers:
        if not solver.is_listed and uses[solver.label] > 1:
            solver = replace(solver, label=solver.spec or f"{solver.label}#{len(labelled) + 1}")
        labelled.append(replace(solver, label=printable(solver.label)))
    return labelled


def choose_solver(problem: Problem[Any], choice: SolverChoice) -> Solver:
    first, *others = choose_solvers(problem, [choice])
    if others:
        raise InputError(f"name one solver, not {choice}; in a command, quote an argument that holds a comma")
    return first


def split_choice(choice: SolverChoice, listed: Container[str]) -> list[SolverChoice]:
    """Split a list of solvers at its commas. A comma belongs to a command if it is quoted or no solver follows it."""
    if not isinstance(choice, str) or os.path.isfile(choice) or os.path.isfile(choice.rpartition(":")[0]):
        return [choice]
    parts: list[str] = []
    for part in choice.split(","):
        is_solver = part.strip() in listed or SOLVER_FORM.fullmatch(part.strip())
        if parts and parts[-1].lstrip().startswith("cmd:") and not (is_solver and _has_closed_quotes(parts[-1])):
            parts[-1] += f",{part}"
        else:
            parts.append(part)
    return [part.strip() for part in parts if part.strip()] or [choice]


def _has_closed_quotes(command: str) -> bool:
    try:
        return bool(shlex.split(command))
    except ValueError:
        return False


def _solver(problem: Problem[Any], choice: SolverChoice) -> Solver:
    if callable(choice):
        return _function(choice)
    spec = str(choice)
    if spec in problem.solvers:
        return ListedSolver(spec, spec, spec)
    if spec.startswith("cmd:"):
        return _program(spec)
    path, function = (spec, "solve") if spec.endswith(".py") else spec.rpartition(":")[::2]
    if path.endswith(".py"):
        return FileSolver(Path(path).stem, spec, str(existing_file(path)), function)
    if problem.reference in PROBLEMS and (advice := missing_engines(problem.name).get(spec)):
        raise InputError(advice)
    raise unknown("solver", spec, [*problem.solvers, "FILE.py", "FILE.py:FUNCTION", "cmd:COMMAND"])


def _program(spec: str) -> Solver:
    try:
        words = shlex.split(spec.removeprefix("cmd:"))
    except ValueError as error:
        raise InputError(f"{spec}: {error}") from None
    if not words or not shutil.which(words[0]):
        raise InputError(f"{spec}: no such program, or it is not executable; a program here is cmd:./NAME")
    # "python3 greedy.py" is named after the script.
    files = [word for word in words if os.path.isfile(word) and not INTERPRETER.fullmatch(Path(word).name)]
    return ProgramSolver(Path((files or words)[0]).stem, spec, tuple(words))


def _function(solve: Solve) -> Solver:
    from backbench.adapters.functions import file_of, name_of, neighbours_of, pack_function, source_of

    name, path = name_of(solve), file_of(solve)
    file = FileSolver(name, "", path, name) if path else None
    code, neighbours = tuple(source_of(solve)), tuple(neighbours_of(solve))
    return FunctionSolver(name, "", pack_function(solve), code, tuple(sys.path), neighbours, file)
