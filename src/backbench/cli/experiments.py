"""The commands that make and read experiments: compare, check, report and diff."""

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
    ProblemName,
    TaskName,
    Threads,
    TimeLimit,
    Version,
    keywords,
)
from .terminal import complain, say, say_table

MAX_CHANGES = 30


def compare(
    context: Context,
    problem: Annotated[
        str | None,
        Argument(metavar="PROBLEM", help=f"{PROBLEM_HELP} Default: all.", autocompletion=completion.problems),
    ] = None,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE_OR_FOLDER", help="Instance files. Default: generated instances.")
    ] = None,
    format: Format = None,
    decimal: DecimalMark = None,
    task: TaskName = None,
    family: Families = None,
    sizes: Annotated[str | None, Option(metavar="LIST", help="4..10, 10,20,40, or auto: until time runs out.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Instances of each family and size. Default: 6.")] = None,
    params: Params = None,
    sweep: Annotated[list[str] | None, Option(metavar="NAME=V1,V2", help="Vary a family's parameter.")] = None,
    solvers: Annotated[
        list[str] | None,
        Option(metavar="SOLVER,...", help="Only these. Default: all built in.", autocompletion=completion.solvers),
    ] = None,
    with_solvers: Annotated[
        list[str] | None, Option("--with", metavar="SOLVER", help=f"Add one: {SOLVER_HELP}")
    ] = None,
    time_limit: TimeLimit = 10,
    memory_limit: MemoryLimit = "2G",
    threads: Threads = 1,
    repeat: Annotated[int, Option(metavar="N", help="Time each run this often, in interleaved order.")] = 1,
    jobs: Annotated[int, Option(metavar="N", help="Run this many instances side by side.")] = 1,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    resume: Annotated[bool, Option("--resume", help="Do only the runs that an interrupted command left.")] = False,
    out: Out = Path("results"),
    version: Version = False,
) -> None:
    """Run solvers on instances, check every answer, and tabulate agreement, nodes and time.

    \b
    Examples:
      backbench compare queens --family empty --sizes 4..8
      backbench compare knapsack items.csv --param capacity=10 --with mine.py
      backbench compare hamilton graphs/ --task count --time-limit 60
    """
    from backbench.api import comparing

    words = ["backbench", *(word for word in context.obj if word != "--resume")]
    try:
        typed = {word.partition("=")[0] for word in words if word.startswith("--")}
        has_options = bool(typed - {"--out", "--cluster"})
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


def check(
    context: Context,
    problem: ProblemName,
    solver: Annotated[str, Argument(metavar="SOLVER", help=SOLVER_HELP, autocompletion=completion.solvers)],
    task: TaskName = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="How long to hunt.")] = 10,
    family: Families = None,
    params: Params = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed tries other instances.")] = 0,
    time_limit: TimeLimit = 2,
    memory_limit: MemoryLimit = "2G",
    out: Out = Path("results"),
) -> None:
    """Hunt for an instance on which a solver is wrong, shrink it, and save a regression test.

    \b
    Examples:
      backbench check knapsack mine.py
      backbench check knapsack 'cmd:./mine' --family strong --budget 5
    """
    from backbench.api import checking

    result = checking.check(**keywords(context))
    say(result)
    if result.fault and result.fault.has_test:
        say(f"This test fails until the solver is fixed: pytest {shlex.quote(result.fault.folder)}")
    raise Exit(0 if result.passed else 1 if result.fault or result.refuted else 2)


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The results folder.")] = Path("results"),
    experiment: Annotated[int | None, Option(metavar="N", help="As in 'backbench list'. Default: the latest.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: the results folder.")] = None,
    charts: Annotated[str | None, Option(metavar="svg|png", help="Also save each chart, under charts/.")] = None,
) -> None:
    """Write an experiment's CSV files and report.html again, from the store.

    \b
    Examples:
      backbench report
      backbench report results --experiment 1 --out first --charts svg
    """
    from backbench.api import reporting

    results = reporting.report(folder, experiment, out, charts)
    say(results.verdict)
    say(f"Wrote experiment {results.experiment.id} to {out or folder}: report.html and the CSV files.")


def diff(
    experiments: Annotated[
        list[str] | None,
        Argument(metavar="OLD NEW", help="Each a number, DIR or DIR#NUMBER. Default: the last two in --out."),
    ] = None,
    out: Out = Path("results"),
) -> None:
    """Compare two experiments. Exits 1 on a regression.

    \b
    Examples:
      backbench diff
      backbench diff 1 2
    """
    from backbench.api.differences import difference

    found = difference(experiments or [], out)
    say(found.heading)
    for note in found.notes:
        say(note)
    if len(found.changes):
        shown = found.changes.head(MAX_CHANGES)
        rows = [["REGRESSION" if regression else "", *rest] for regression, *rest in shown.itertuples(index=False)]
        say_table([["", *shown.columns[1:]], *rows])
    regressions = found.changes["regression"].sum()
    cut = f" The first {MAX_CHANGES} are shown." if len(found.changes) > MAX_CHANGES else ""
    say(f"Changes: {len(found.changes):,}. Regressions among them: {regressions:,}.{cut}")
    raise Exit(1 if regressions else 0)
