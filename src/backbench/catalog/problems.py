"""Finds a problem by its name or its file, without importing any solver."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from backbench.core.contract import Task
from backbench.core.errors import InputError, unknown
from backbench.core.problem import Problem
from backbench.core.solver import split_settings, write_grid
from backbench.modeling.kinds import model_at
from backbench.modeling.problem import LEARNT_SETTINGS, model_of
from backbench.running.python_files import problem_at

from .engines import ENGINES
from .revisions import pinned_spec

PROBLEMS = ("queens", "knapsack", "loading", "knight", "hamilton", "coloring", "tsp", "jobshop")


def load_problem(given: str | Path) -> Problem[Any]:
    if str(given) in PROBLEMS:
        return _built_in(str(given))
    if model_at(str(given)):
        raise InputError(
            f"{given} is a model, which this command does not take as its problem; use solve, compare or check"
        )
    if not str(given).endswith(".py"):
        if os.path.isfile(given):
            raise InputError(f"name the problem before the file {given}: one of {', '.join(PROBLEMS)}")
        raise unknown("problem", str(given), [*PROBLEMS, "FILE.mzn", "FILE.py"])
    return problem_at(str(given))


def built_in_solvers() -> list[str]:
    """List the installed engines that solve any built-in problem."""
    return list(dict.fromkeys(name for problem in PROBLEMS for name in _built_in(problem).solvers))


@cache
def _built_in(name: str) -> Problem[Any]:
    engines = [engine for engine in ENGINES if engine.solves(name) and not engine.how_to_install]
    return replace(problem_at(name), solvers={engine.name: f"{engine.package}.{name}" for engine in engines})


def relative_reference(problem: Problem[Any]) -> str:
    """Return the text that names a problem in a command run from the current folder."""
    if reference := model_of(problem):
        settings = split_settings(problem.reference)[1]
        typed = {name: value for name, value in settings.items() if name not in LEARNT_SETTINGS}
        return pinned_spec(os.path.relpath(reference[0].spec)) + write_grid(typed)
    return problem.reference if problem.reference in PROBLEMS else os.path.relpath(problem.reference)


def choose_task(problem: Problem[Any], given: str | None) -> Task:
    for task in problem.tasks:
        if given in (None, task):
            return task
    raise unknown(f"task of {problem.name}", str(given), problem.tasks)
