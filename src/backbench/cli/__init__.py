"""The command line. Each command imports what it needs, so that `--help` is instant."""

import gc
import io
import os
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import typer

from backbench.core.errors import InputError

from . import checking, experiments, instances, listing, reports, tuning
from .options import Version
from .terminal import complain

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.callback()
def backbench(version: Version = False) -> None:
    """Is this solver right, and should the search be written by hand or modelled?

    \b
    Examples:
      backbench solve queens --size 8
      backbench compare knapsack items.csv --param capacity=10
      backbench check knapsack mine.py --budget 5
    """


for command in (
    experiments.compare,
    checking.check,
    checking.why,
    checking.rerun,
    checking.worst,
    tuning.tune,
    instances.solve,
    instances.explain,
    instances.generate,
):
    app.command()(command)
app.command("list")(listing.list_)
app.command()(reports.report)
app.command()(reports.diff)
app.command()(experiments.merge)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. It exits 0 if all is well, 1 on a fault or regression, 2 on bad input, and 130 on Ctrl-C."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # If a standard stream is closed, the next file opened would take its number, and get what is printed.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
            os.set_inheritable(number, True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    # Instances and runs are many and long-lived. At the default of 700, the collector walks them again and again.
    gc.set_threshold(50_000)
    try:
        _refuse_repeated_options(arguments)
        app(arguments, prog_name="backbench", obj=arguments)
    except InputError as error:
        complain(f"Error: {error}")
        sys.exit(2)


def _refuse_repeated_options(arguments: list[str]) -> None:
    """Refuse a second value for an option that takes one, as the parser would drop the first without a word."""
    given = Counter(word.partition("=")[0] for word in arguments if word.startswith("--"))
    if not (repeated := [name for name, count in given.items() if count > 1]):
        return  # which spares building the commands a second time
    command: Any = typer.main.get_command(app).commands.get(arguments[0])  # type: ignore[attr-defined]
    for parameter in command.params if command else ():
        if parameter.opts[0] in repeated and not (parameter.multiple or parameter.is_flag):
            raise InputError(f"{parameter.opts[0]} is given twice, and takes one value")
