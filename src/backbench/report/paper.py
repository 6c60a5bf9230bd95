"""Saves an experiment's tables and charts as files, for a paper."""

from pathlib import Path

from backbench.core.writing import require_replaceable, write_file

from .answer import Answer
from .figures import Layout, figures
from .images import save_chart, save_picture
from .instance_table import instance_table
from .typesetting import to_latex, to_markdown, to_svg

CHART_FORMATS = ("svg", "png", "pdf")
TABLE_FORMATS = {"latex": (".tex", to_latex), "markdown": (".md", to_markdown)}


def save_tables(answer: Answer, folder: Path, format: str) -> None:
    """Write `tables/summary` and `tables/instances`."""
    suffix, write = TABLE_FORMATS[format]
    overview = [] if answer.ranked else answer.tables
    tables = {
        "summary": [*overview, *map(answer.ranking_table, answer.headlines)],
        "instances": [
            instance_table(runs, f"{problem} ({task})", answer.roster, answer.limit())
            for (problem, task), runs in answer.results.runs.groupby(["problem", "task"], sort=False)
        ],
    }
    paths = {name: folder / "tables" / f"{name}{suffix}" for name in tables}
    require_replaceable(paths.values(), folder)
    for name, path in paths.items():
        write_file(path, write(tables[name]), folder)


def save_charts(answer: Answer, folder: Path, format: str) -> None:
    """Write each chart of the page under `charts/`, and its first table as `overview`."""
    overview = folder / "charts" / f"overview.{format}"
    specs = {overview.with_stem(figure.name): figure.spec for figure in figures(Layout(answer).sections())}
    require_replaceable([overview, *specs], folder)
    if answer.tables:
        save_picture(to_svg(answer.tables[0]), overview, folder)
    for path, spec in specs.items():
        save_chart(spec, path, folder)
