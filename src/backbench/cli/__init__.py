"""The command line. Each command imports what it needs, so that `--help` is instant."""

import io
import sys
from collections.abc import Sequence

import typer

from backbench.core.errors import InputError

from . import experiments, instances, listing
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


for command in (experiments.compare, experiments.check, instances.solve, instances.explain, instances.generate):
    app.command()(command)
app.command("list")(listing.list_)
app.command()(experiments.report)
app.command()(experiments.diff)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits 0 if all is well, 1 on a fault or regression, 2 on bad input, and 130 when interrupted."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    try:
        app(arguments, prog_name="backbench", obj=arguments)
    except InputError as error:
        complain(f"Error: {error}")
        sys.exit(2)
