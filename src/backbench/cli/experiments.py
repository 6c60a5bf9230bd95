"""The commands that make experiments."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from . import completion
from .closing import say_closing
from .options import (
    PROBLEM_HELP,
    SOLVER_HELP,
    DecimalMark,
    Families,
    Format,
    MemoryLimit,
    Out,
    Params,
    RankBy,
    TaskName,
    Threads,
    Version,
    keywords,
)
from .terminal import complain, say


def compare(
    context: Context,
    problem: Annotated[
        str | None,
        Argument(
            metavar="PROBLEM", help=f"{PROBLEM_HELP} Default: a short suite of all.", autocompletion=completion.problems
        ),
    ] = None,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE_OR_FOLDER", help="Instance files. Default: generated instances.")
    ] = None,
    format: Format = None,
    decimal: DecimalMark = None,
    task: TaskName = None,
    family: Families = None,
    sizes: Annotated[str | None, Option(metavar="LIST", help="4..10, 10,20,40, or auto: until time runs out.")] = None,
    seeds: Annotated[
        int | None,
        Option(metavar="N", help="Instances of each family and size. Default: 6, or 3 in the default suite."),
    ] = None,
    params: Params = None,
    sweep: Annotated[list[str] | None, Option(metavar="NAME=V1,V2", help="Vary a family's parameter.")] = None,
    solvers: Annotated[
        list[str] | None,
        Option(
            metavar="SOLVER,...",
            help="Only these, each as LABEL=SOLVER[NAME=VALUE,...]. Default: all built in.",
            autocompletion=completion.solvers,
        ),
    ] = None,
    with_solvers: Annotated[
        list[str] | None, Option("--with", metavar="SOLVER", help=f"Add one: {SOLVER_HELP}")
    ] = None,
    known: Annotated[
        str | None, Option(metavar="FILE", help="Best-known values: a table of instance,lower,upper.")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For each run. Default: 10, or 0.3 in the default suite.")
    ] = None,
    memory_limit: MemoryLimit = "2G",
    threads: Threads = 1,
    repeat: Annotated[int, Option(metavar="N", help="Do each run this often, each time with another seed.")] = 1,
    jobs: Annotated[int, Option(metavar="N", help="Run this many instances side by side.")] = 1,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    resume: Annotated[bool, Option("--resume", help="Do only the runs that an interrupted command left.")] = False,
    reuse: Annotated[bool, Option("--reuse", help="Take from the store each run that it has already.")] = False,
    rank_by: RankBy = None,
    out: Out = Path("results"),
    version: Version = False,
) -> None:
    """Run solvers on instances, check every answer, and tabulate agreement, nodes and time.

    \b
    Examples:
      backbench compare queens --family empty --sizes 4..8
      backbench compare knapsack items.csv --param capacity=10 --with mine.py
      backbench compare knapsack --sizes 20 --solvers "tuned,cpsat[linearization_level=[0,2]]" --reuse
      backbench compare hamilton graphs/ --task count --time-limit 60
    """
    from backbench.api import comparing

    words = ["backbench", *(word for word in context.obj if word != "--resume")]
    try:
        typed = {word.partition("=")[0] for word in words if word.startswith("--")}
        has_options = bool(typed - {"--out", "--cluster", "--rank-by"})
        results = comparing.compare(
            **keywords(context, "version"), command=shlex.join(words), has_options=has_options, tell=say
        )
    except KeyboardInterrupt as interruption:
        if isinstance(interruption, comparing.Interrupted):
            complain(f"Interrupted. The tables in {out} hold the {len(interruption.results.runs):,} runs so far.")
        else:
            complain(f"Interrupted. Finished runs are stored, but the tables in {out} may be out of date.")
        complain(f"To go on: {shlex.join([*words, '--resume'])}")
        raise Exit(130) from None
    say_closing(results)
    raise Exit(0 if results.ok else 1)


def merge(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Results folders. DIR#3 picks one experiment.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder for the joined experiment.")],
) -> None:
    """Join the experiments of several folders or machines into one, and judge all their answers together.

    \b
    Examples:
      backbench compare knapsack --family strong --sizes 20 --solvers tuned --out monday
      backbench compare knapsack --family strong --sizes 20 --solvers cpsat --out tuesday
      backbench merge monday tuesday --out both
    """
    from backbench.api import merging

    results = merging.merge(folders, out, tell=say)
    say_closing(results)
    raise Exit(0 if results.ok else 1)
