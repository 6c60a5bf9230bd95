"""The commands that work on one instance: solve, explain and generate."""

import json
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from backbench.core.errors import InputError

from . import completion
from .checking import Within
from .options import (
    SOLVER_HELP,
    DecimalMark,
    Format,
    InstanceFile,
    MemoryLimit,
    OneFamily,
    Params,
    ProblemName,
    Seed,
    Size,
    TaskName,
    Threads,
    TimeLimit,
    keywords,
)
from .terminal import complain, say, say_table

MAX_DEPTHS_SHOWN = 100


def solve(
    context: Context,
    problem: ProblemName,
    file: Annotated[
        list[str] | None,
        Argument(metavar="FILE", help="An instance file; FILE#NAME picks one of several. A model may take several."),
    ] = None,
    format: Format = None,
    decimal: DecimalMark = None,
    size: Size = None,
    family: OneFamily = None,
    seed: Seed = None,
    params: Params = None,
    task: TaskName = None,
    solver: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{SOLVER_HELP} Default: the problem's first.", autocompletion=completion.solvers),
    ] = None,
    all_solutions: Annotated[bool, Option("--all", help="List every solution, or each improving one.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    picture: Annotated[Path | None, Option(metavar="FILE", help="Draw the solution, as .svg or .png.")] = None,
    time_limit: TimeLimit = 10,
    memory_limit: MemoryLimit = "2G",
    threads: Threads = 1,
) -> None:
    """Solve one instance, and print the checked solution.

    \b
    Examples:
      backbench solve queens --size 8
      backbench solve loading items.csv --param capacities=6,5
      backbench solve knight --size 8 --param closed=true --picture tour.png
    """
    from backbench.api import solving

    result = solving.solve(**keywords(context, "as_json"), tell=None if as_json else say)
    say(json.dumps(result.as_dict()) if as_json else result)
    if result.run.status == "timeout" and not as_json:
        say(f"Raise --time-limit{', or pass --task find for one solution' if result.case.task == 'count' else ''}.")
    if picture and result.solution is None:
        complain("There is no solution to draw.")
    raise Exit(0 if result.ok else 1)


def explain(
    context: Context,
    problem: ProblemName,
    file: InstanceFile = None,
    format: Format = None,
    decimal: DecimalMark = None,
    size: Size = None,
    family: OneFamily = None,
    seed: Seed = None,
    params: Params = None,
    task: TaskName = None,
    solvers: Annotated[
        list[str] | None,
        Option(
            "--solver",
            metavar="NAME",
            help=f"{SOLVER_HELP} Give two to compare. Default: textbook.",
            autocompletion=completion.solvers,
        ),
    ] = None,
    picture: Annotated[Path, Option(metavar="FILE", help="The trees, as .svg or .png.")] = Path("results/tree.svg"),
    time_limit: TimeLimit = 10,
    memory_limit: MemoryLimit = "2G",
) -> None:
    """Show a search's nodes at each depth, and draw its tree.

    \b
    Examples:
      backbench explain queens --size 6
      backbench explain knapsack items.csv --param capacity=10 --solver textbook --solver mine.py
    """
    from backbench.api import explaining

    trees, ok = explaining.explain(**keywords(context), tell=say)
    if trees:
        rows = list(enumerate(zip_longest(*(tree.profile for tree in trees.values()), fillvalue=0)))
        say()
        say_table([("depth", *trees), *((depth, *counts) for depth, counts in rows[:MAX_DEPTHS_SHOWN])])
        if len(rows) > MAX_DEPTHS_SHOWN:
            say(f"and so on, to depth {len(rows) - 1}")
        say(f"\nThe picture is in {picture}.")
    raise Exit(0 if ok else 1)


def generate(
    context: Context,
    problem: ProblemName,
    size: Size = None,
    family: OneFamily = None,
    seed: Seed = None,
    params: Params = None,
    format: Annotated[
        str | None, Option(metavar="LAYOUT", help="Write in this layout or format.", autocompletion=completion.formats)
    ] = None,
    text: Annotated[bool, Option("--text", help="The plain text form that programs read, not JSON.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new file. Default: standard output.")] = None,
    cases: Annotated[int | None, Option(metavar="N", help="Write N .in and .out files in the folder --out.")] = None,
    task: TaskName = None,
    within: Within = None,
) -> None:
    """Write one instance of a family. It is the one that compare runs at that size and seed.

    \b
    Examples:
      backbench generate knapsack --family strong --size 20 --out strong.json
      backbench generate hamilton --size 10 --text
      backbench generate knapsack --size 5 --format "capacity n (value weight)*"
      backbench generate knapsack --cases 10 --format "n capacity (weight value)*" --out judge
    """
    if cases is not None:
        from backbench.api.generating import write_cases

        paths = write_cases(count=cases, **keywords(context, "cases", "text"))
        return say(f"Wrote {paths[0]} to {paths[-1].name}, each with its answer in a .out file.")
    if within:
        raise InputError("--within goes with --cases; for one instance, give --size")
    from backbench.api import generating

    written = generating.generate(**keywords(context, "cases", "within"))
    if not out:
        say(written.removesuffix("\n"))
