"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from backbench.catalog.problems import PROBLEMS
from backbench.core.errors import InputError
from backbench.formats.numerals import CONVENTIONS

from . import completion

PROBLEM_HELP = f"{', '.join(PROBLEMS)}, or your own problem's FILE.py."
SOLVER_HELP = "NAME, a source FILE, FILE.py:FUNCTION or cmd:COMMAND, perhaps with [SETTING=VALUE,...]."


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("backbench", version("backbench"))
        raise Exit


Version = Annotated[bool, Option("--version", callback=_say_version, is_eager=True, help="Show the version and exit.")]
ProblemName = Annotated[str, Argument(metavar="PROBLEM", help=PROBLEM_HELP, autocompletion=completion.problems)]
TaskName = Annotated[
    str | None,
    Option(
        metavar="TASK", help="find, count or optimize. Default: the problem's first.", autocompletion=completion.tasks
    ),
]
Families = Annotated[
    list[str] | None,
    Option(
        metavar="NAME,...",
        help="Only these families; see 'backbench list PROBLEM'.",
        autocompletion=completion.families,
    ),
]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME=VALUE", help="A family's parameter, or a field such as capacity. Repeatable."),
]
Format = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="A format from 'backbench list PROBLEM', or a layout such as 'capacity n (value weight)*'. "
        "Default: decided from the content.",
        autocompletion=completion.formats,
    ),
]
DecimalMark = Annotated[
    str | None,
    Option(
        metavar="point|comma",
        help="What starts decimals, if a file leaves it open.",
        autocompletion=lambda: [*CONVENTIONS],
    ),
]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each run.")]
MemoryLimit = Annotated[str, Option(metavar="SIZE", help="Resident memory of each run.")]
Threads = Annotated[int, Option(metavar="N", help="How many threads a solver may use.")]
Out = Annotated[Path, Option(metavar="DIR", help="The results folder.")]
RankBy = Annotated[
    str | None,
    Option(
        metavar="gap|solved|time|integral|nodes",
        help="Rank by this first. Default: by solutions found, then gap, then instances solved, then time.",
    ),
]

InstanceFile = Annotated[str | None, Argument(metavar="FILE", help="An instance file; FILE#NAME picks one of several.")]
Size = Annotated[int | None, Option(metavar="N", help="Generate an instance of this size.")]
OneFamily = Annotated[
    str | None,
    Option(metavar="NAME", help="Generate from this family. Default: the first.", autocompletion=completion.families),
]
Seed = Annotated[int | None, Option(metavar="N", help="Which of the family's instances. Default: 0.")]


def keywords(context: Context, *own: str) -> dict[str, Any]:
    """Return a command's arguments for its function in `api/`, which has the same names, except for its `own`."""
    values = {name: value for name, value in context.params.items() if name not in own}
    for name, option in (("params", "--param"), ("sweep", "--sweep")):
        if name in values:
            values[name] = _assignments(values[name], option)
    return values


def _assignments(given: list[str] | None, option: str) -> dict[str, str]:
    values = {}
    for text in given or []:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"{option} must be NAME=VALUE, not {text!r}")
        if name in values:
            raise InputError(f"{option} {name} is given twice")
        values[name] = value
    return values
