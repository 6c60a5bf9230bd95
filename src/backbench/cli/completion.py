"""Shell completion. Where it has no suggestions, the shell falls back on file names."""

from collections.abc import Callable, Iterable
from typing import Any

from typer import Context

from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.core.problem import Problem


def problems() -> list[str]:
    return list(PROBLEMS)


def from_problem(names_of: Callable[[Problem[Any]], Iterable[str]]) -> Callable[[Context], list[str]]:
    """Make a completer of names from the built-in problem typed so far. It never runs a user's problem file."""

    def complete(context: Context) -> list[str]:
        typed = [context.params.get("problem"), *context.args]
        chosen = [name for name in PROBLEMS if name in typed] or PROBLEMS
        return list(dict.fromkeys(name for problem in chosen for name in names_of(load_problem(problem))))

    return complete


tasks = from_problem(lambda problem: problem.tasks)
families = from_problem(lambda problem: problem.families)
solvers = from_problem(lambda problem: problem.solvers)
formats = from_problem(lambda problem: problem.format_names)
