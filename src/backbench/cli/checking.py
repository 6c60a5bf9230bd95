"""The commands that search over instances: check and worst, and those that follow up a fault: rerun and why."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from backbench.core.errors import InputError

from . import completion
from .options import (
    SOLVER_HELP,
    DecimalMark,
    Families,
    Format,
    MemoryLimit,
    Out,
    Params,
    ProblemName,
    TaskName,
    TimeLimit,
    keywords,
)
from .terminal import complain, say, say_table

Skip = Annotated[list[str] | None, Option(metavar="EDGE_CASE,...", help="Rule out edge cases, such as zeros,empty.")]
Relax = Annotated[
    list[str] | None,
    Option(metavar="LINE,...", help="Leave out these lines of the reference model, such as its symmetry breaking."),
]
Seed = Annotated[int, Option(metavar="N", help="Another seed tries other instances.")]
Within = Annotated[list[str] | None, Option(metavar="RANGE,...", help="Keep to ranges, such as n=3..9,capacity=..50.")]


def check(
    context: Context,
    problem: ProblemName,
    solvers: Annotated[
        list[str] | None,
        Argument(
            metavar="SOLVER",
            help=f"{SOLVER_HELP} Or several, or a folder. With none, a model is held to itself.",
            autocompletion=completion.solvers,
        ),
    ] = None,
    task: TaskName = None,
    data: Annotated[
        list[str] | None, Option(metavar="PATH", help="Check on these files or folders, not on generated instances.")
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="SOLVER", help="A second solver to compare every answer with.", autocompletion=completion.solvers
        ),
    ] = None,
    call: Annotated[str | None, Option(metavar="PYTHON", help="How to call it. Default: found by probing.")] = None,
    input: Annotated[str | None, Option(metavar="LAYOUT", help="What it reads. Default: found by probing.")] = None,
    answer: Annotated[str | None, Option(metavar="PATTERN", help="Where its answer is in what it prints.")] = None,
    skip: Skip = None,
    relax: Relax = None,
    within: Within = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="How long to hunt, for each solver.")] = 10,
    family: Families = None,
    params: Params = None,
    format: Format = None,
    decimal: DecimalMark = None,
    seed: Seed = 0,
    time_limit: TimeLimit = 2,
    memory_limit: MemoryLimit = "2G",
    jobs: Annotated[int, Option(metavar="N", help="Check this many solvers side by side.")] = 1,
    out: Out = Path("results"),
) -> None:
    """Find the smallest input on which code is wrong, ordinary input first, and save a regression test.

    \b
    Examples:
      backbench check knapsack mine.py --skip zeros,empty --within n=3..9,capacity=..50 --budget 1
      backbench check knapsack 'cmd:./mine' --family strong --budget 1
      backbench check examples/tardiness/tardiness.mzn --data examples/tardiness/data/jobs6.dzn
    """
    from backbench.api.checking import check, check_all
    from backbench.catalog.models import is_model
    from backbench.catalog.problems import load_problem
    from backbench.catalog.solver_names import read_choices

    options, solvers = keywords(context, "solvers", "jobs"), solvers or []
    listed = {} if is_model(problem) else load_problem(problem).solvers
    has_folder = any(os.path.isdir(solver) for solver in solvers if solver not in listed)
    if len(read_choices(solvers, listed)) <= 1 and not has_folder:
        say(results := check(solver=solvers[0] if solvers else None, **options))
        raise Exit(0 if results.passed else 1 if results.faults or results.refuted else 2)
    if has_folder and is_model(problem) and not data:
        raise InputError(f"a folder here would hold solvers; give the model's data as --data {solvers[-1]}")
    graded = check_all(solvers=solvers, jobs=jobs, **options)
    if is_model(problem):
        say("\n\n".join(map(str, graded.results)))
        raise Exit(0 if graded.passed else 1 if any(one.faults for one in graded.results) else 2)
    say_table(graded.table)
    say(f"\nThe time is the median on {graded.timed_on}." if graded.timed_on else "")
    say(f"The table is in {out / 'checks.csv'}, and a note for each solver in {out / 'notes'}.")
    raise Exit(0 if graded.passed else 1 if any(one.faults or one.tally.checked for one in graded.results) else 2)


def worst(
    context: Context,
    problem: ProblemName,
    solver: Annotated[str, Argument(metavar="SOLVER", help=SOLVER_HELP, autocompletion=completion.solvers)],
    size: Annotated[int, Option(metavar="N", help="The size of the instances.")],
    against: Annotated[
        str | None,
        Option(metavar="SOLVER", help="Seek the greatest ratio to its time.", autocompletion=completion.solvers),
    ] = None,
    task: TaskName = None,
    skip: Skip = None,
    within: Within = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="How long to search.")] = 20,
    family: Families = None,
    params: Params = None,
    seed: Seed = 0,
    time_limit: TimeLimit = 2,
    memory_limit: MemoryLimit = "2G",
    out: Out = Path("results"),
) -> None:
    """Find the instance of a size on which a solver does most work, or loses most clearly to another.

    \b
    Examples:
      backbench worst hamilton textbook --size 8 --budget 1
      backbench worst knapsack mine.py --against cpsat --size 12 --skip large-numbers --budget 1
    """
    from backbench.api.checking import worst
    from backbench.searches.slow_inputs import SearchInterrupted

    try:
        say(result := worst(**keywords(context)))
    except SearchInterrupted as interruption:
        say(interruption.result)
        complain("Interrupted. This is the worst instance so far.")
        raise Exit(130) from None
    raise Exit(1 if result.fault or result.refuted else 0)


def why(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A .mzn file, or a CP-SAT or CPMpy script.")],
    data: Annotated[list[str] | None, Argument(metavar="DATA", help="The data of one instance.")] = None,
    solution: Annotated[
        Path | None, Option(metavar="FILE", help="A solution by name, as JSON or .dzn, to accept or reject.")
    ] = None,
    params: Params = None,
    relax: Relax = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each of its searches.")] = 10,
    memory_limit: MemoryLimit = "2G",
) -> None:
    """Name the lines of a model that leave no solution, or that reject a given one. It exits 1 if there are such.

    \b
    Examples:
      backbench why examples/roster/roster.py examples/roster/data/ward_a.json
    """
    from backbench.api.checking import why

    say(result := why(**keywords(context)))
    raise Exit({"yes": 0, "no": 1}.get(result.status, 2))


def rerun(folders: Annotated[list[Path], Argument(metavar="DIR", help="One or more folders under failures/.")]) -> None:
    """Run the tests that were saved for faults. It exits 1 until the solver is fixed, and needs no pytest.

    \b
    Examples:
      backbench rerun results/failures/*
    """
    from backbench.api.checking import rerun

    complaints = [rerun(folder) for folder in folders]
    for folder, complaint in zip(folders, complaints):
        say((f"{folder}: " if len(folders) > 1 else "") + (complaint or "The test passes."))
    raise Exit(1 if any(complaints) else 0)
