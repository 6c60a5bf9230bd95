"""The `list` command."""

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from backbench.catalog.engines import ENGINES
from backbench.catalog.problems import PROBLEMS, built_in_solvers, load_problem
from backbench.core.problem import Problem
from backbench.core.records import STORE_NAME
from backbench.experiments.store import open_store

from . import completion
from .options import Out
from .terminal import say, say_table


def list_(
    what: Annotated[
        str | None,
        Argument(metavar="PROBLEM_OR_DIR", help="A problem, or a results folder.", autocompletion=completion.problems),
    ] = None,
    out: Out = Path("results"),
) -> None:
    """Show the problems with their tasks, families and solvers, and a store's experiments.

    \b
    Examples:
      backbench list
      backbench list knapsack
      backbench list results
    """
    if what and what not in PROBLEMS and Path(what).is_dir():
        _experiments(Path(what))
    elif what:
        _problem(load_problem(what))
    else:
        problems = [load_problem(name) for name in PROBLEMS]
        rows = [(problem.name, ", ".join(problem.tasks), ", ".join(problem.families)) for problem in problems]
        say_table([("problem", "tasks", "families"), *rows])
        say(f"\nSolvers: {', '.join(built_in_solvers())}. 'backbench list PROBLEM' has its families and file formats.")
        for engine in ENGINES:
            if engine.how_to_install:
                say(f"{engine.how_to_install}.")
        if (out / STORE_NAME).exists():
            say()
            _experiments(out)


def _problem(problem: Problem[Any]) -> None:
    say_table(
        [
            ("tasks", ", ".join(problem.tasks)),
            ("fields", ", ".join(problem.field_names)),
            ("formats", ", ".join(problem.format_names)),
            ("solvers", ", ".join(problem.solvers)),
        ]
    )
    if not problem.families:
        return
    say()
    rows = [("family", "default sizes", "parameters", "")]
    for name, family in problem.families.items():
        sizes = ",".join(map(str, family.default_sizes(problem.tasks[0]))) or "for check"
        parameters = " ".join(f"{key}={value}" for key, value in family.parameters.items())
        rows.append((name, sizes, parameters, (inspect.getdoc(family.generate) or "").partition("\n")[0]))
    say_table(rows)


def _experiments(folder: Path) -> None:
    with open_store(folder) as store:
        counts = store.run_counts()
        rows = [
            (
                experiment.id,
                experiment.started,
                f"{counts.get(experiment.id, 0):,}",
                "finished" if experiment.finished else "unfinished",
                experiment.command[:200],
            )
            for experiment in store.experiments()
        ]
    say_table([("experiment", "started", "runs", "state", "command"), *rows])
