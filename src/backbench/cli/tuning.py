"""The command that looks for better settings."""

import shlex
from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Argument, Context, Exit, Option

from . import completion
from .options import (
    DecimalMark,
    Families,
    Format,
    MemoryLimit,
    Out,
    Params,
    ProblemName,
    RankBy,
    TaskName,
    Threads,
    keywords,
)
from .terminal import complain, say


def tune(
    context: Context,
    problem: ProblemName,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE_OR_FOLDER", help="Instance files. Default: generated instances.")
    ] = None,
    solver: Annotated[
        str | None,
        Option(
            "--solver",
            metavar="SOLVER",
            help="What to tune. Lists and ranges in its brackets say what to try, in place of its engine's built-in "
            "list. Default: the model that is the problem.",
            autocompletion=completion.solvers,
        ),
    ] = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="For everything, the final comparison included.")] = 120,
    rank_by: RankBy = None,
    format: Format = None,
    decimal: DecimalMark = None,
    task: TaskName = None,
    family: Families = None,
    sizes: Annotated[str | None, Option(metavar="LIST", help="4..10 or 10,20,40.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Instances of each family and size. Default: 18.")] = None,
    params: Params = None,
    sweep: Annotated[list[str] | None, Option(metavar="NAME=V1,V2", help="Vary a parameter of the instances.")] = None,
    known: Annotated[
        str | None, Option(metavar="FILE", help="Best-known values: a table of instance,lower,upper.")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For each run. Default: a sixtieth of the budget.")
    ] = None,
    memory_limit: MemoryLimit = "2G",
    threads: Threads = 1,
    repeat: Annotated[int, Option(metavar="N", help="Seeds for each instance in the final comparison.")] = 1,
    jobs: Annotated[int, Option(metavar="N", help="Run this many instances side by side.")] = 1,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with what is left of an interrupted budget.")] = False,
    out: Out = Path("results"),
) -> None:
    """Look for better settings, and test them against yours on instances that the search never saw.

    \b
    Examples:
      backbench tune examples/routing/routing.py examples/routing/data --budget 10
      backbench tune knapsack --family strong --sizes 30 --solver "examples/greedy.py[restarts=0..100]" --budget 5
    """
    began = perf_counter()
    from backbench.api import tuning

    words = ["backbench", *(word for word in context.obj if word != "--resume")]
    try:
        found = tuning.tune(**keywords(context), command=shlex.join(words), spent=perf_counter() - began, tell=say)
    except KeyboardInterrupt:
        complain(f"Interrupted. Finished runs are stored. To go on: {shlex.join([*words, '--resume'])}")
        raise Exit(130) from None
    say(f"{found}\n\nExperiment {found.results.experiment.id} is in {out}: report.html, tuning.json, runs.csv.")
    raise Exit(0 if found.ok else 1)
