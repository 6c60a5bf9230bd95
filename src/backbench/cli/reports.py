"""The commands that read stored experiments: report and diff."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from .closing import say_answer
from .options import Out, RankBy
from .terminal import say, say_table

MAX_CHANGES = 30


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The results folder.")] = Path("results"),
    experiment: Annotated[int | None, Option(metavar="N", help="As in 'backbench list'. Default: the latest.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: the results folder.")] = None,
    charts: Annotated[str | None, Option(metavar="svg|png|pdf", help="Also save each chart, under charts/.")] = None,
    tables: Annotated[
        str | None, Option(metavar="latex|markdown", help="Also write the tables for a paper, under tables/.")
    ] = None,
    solvers: Annotated[str | None, Option(metavar="A,B", help="The solvers to show. The CSV files keep all.")] = None,
    rank_by: RankBy = None,
) -> None:
    """Write an experiment's CSV files and report.html again, from the store.

    \b
    Examples:
      backbench report
      backbench report results --experiment 1 --out first --charts pdf --tables latex
    """
    from backbench.api import reporting

    results = reporting.report(folder, experiment, out, charts, tables, solvers, rank_by)
    say(results.verdict)
    say_answer(reporting.picked(results, solvers))
    extras = "".join(f", {name}/" for name, asked in (("charts", charts), ("tables", tables)) if asked)
    say(f"\nWrote experiment {results.experiment.id} to {out or folder}: report.html{extras} and the CSV files.")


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
