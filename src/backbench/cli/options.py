"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from backbench.errors import InputError

PROBLEM_HELP = "A name from 'backbench list', or your own problem's FILE.py."
SOLVER_HELP = "NAME, FILE.py, FILE.py:FUNCTION or cmd:COMMAND."

ProblemName = Annotated[str, Argument(metavar="PROBLEM", help=PROBLEM_HELP)]
TaskName = Annotated[str | None, Option(help="find, count or optimize. Default: the problem's first.")]
Families = Annotated[list[str] | None, Option(help="Only these families. Repeat it, or part names by commas.")]
Params = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A family's parameter, or a field such as capacity. Repeatable."),
]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each run.")]
MemoryLimit = Annotated[str, Option(metavar="SIZE", help="Resident memory of each run.")]
Threads = Annotated[int, Option(help="How many threads a solver may use.")]
Out = Annotated[Path, Option(metavar="DIR", help="The results folder.")]

InstanceFile = Annotated[str | None, Argument(help="An instance file; FILE#NAME picks one of several.")]
Size = Annotated[int | None, Option(help="Generate an instance of this size.")]
OneFamily = Annotated[str | None, Option(help="Default: the problem's first.")]
Seed = Annotated[int, Option(help="Which of the family's instances.")]


def assignments(given: list[str] | None, option: str = "--param") -> dict[str, str]:
    values = {}
    for each in given or []:
        name, _, value = (part.strip() for part in each.partition("="))
        if not name or not value:
            raise InputError(f"{option} must be NAME=VALUE, not {each!r}")
        if name in values:
            raise InputError(f"{option} {name} is given twice")
        values[name] = value
    return values
