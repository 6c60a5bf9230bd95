"""Finds a problem by its name or its file, without importing any solver."""

import os
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from backbench.core.contract import Task
from backbench.core.errors import InputError, describe, unknown
from backbench.core.problem import Problem
from backbench.running.python_files import existing_file, load_file, source_files

from .engines import ENGINES

PROBLEMS = ("queens", "knapsack", "loading", "knight", "hamilton", "coloring", "tsp", "jobshop")


def load_problem(given: str | Path) -> Problem[Any]:
    if str(given) in PROBLEMS:
        return _built_in(str(given))
    if not str(given).endswith(".py"):
        if os.path.isfile(given):
            raise InputError(f"name the problem before the file {given}: one of {', '.join(PROBLEMS)}")
        raise unknown("problem", str(given), [*PROBLEMS, "FILE.py"])
    path = existing_file(given)
    return _from_file(path, path.read_bytes())


def built_in_solvers() -> list[str]:
    """List the installed engines that solve any built-in problem."""
    return list(dict.fromkeys(name for problem in PROBLEMS for name in _built_in(problem).solvers))


@cache
def _built_in(name: str) -> Problem[Any]:
    problem: Problem[Any] = import_module(f"backbench.problems.{name}").PROBLEM
    engines = [each for each in ENGINES if each.solves(name) and not each.how_to_install]
    return replace(problem, solvers={each.name: f"{each.package}.{name}" for each in engines}, reference=name)


@cache
def _from_file(path: Path, source: bytes) -> Problem[Any]:
    """Load a user's problem. The cache key includes the file's content, so that a notebook sees an edit."""
    try:
        problem = getattr(load_file(path), "PROBLEM", None)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} will not load: {describe(error)}") from None
    if not isinstance(problem, Problem):
        raise InputError(f"{path} must set PROBLEM = backbench.Problem(...)")
    return replace(problem, reference=str(path))


def relative_reference(problem: Problem[Any]) -> str:
    """Return the text that names a problem in a command run from the current folder."""
    return problem.reference if problem.reference in PROBLEMS else os.path.relpath(problem.reference)


def problem_files(problem: Problem[Any]) -> list[Path]:
    """Return the files of a user's problem. A built-in one has none."""
    return [] if problem.reference in PROBLEMS else source_files(Path(problem.reference))


def choose_task(problem: Problem[Any], given: str | None) -> Task:
    for task in problem.tasks:
        if given in (None, task):
            return task
    raise unknown(f"task of {problem.name}", str(given), problem.tasks)
