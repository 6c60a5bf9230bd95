"""Saves an experiment's tables and charts as files, for a paper.

The summary has the rankings. The table of instances has each solver's results over its seeds, with a fixed number of
decimals for each kind of figure, so that a column's digits line up.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from math import floor, log10
from pathlib import Path
from statistics import fmean, mean, median, stdev
from typing import Any, NamedTuple

import pandas as pd

from backbench.analysis.measurements import outcomes
from backbench.analysis.sentences import seconds
from backbench.core.writing import require_replaceable, write_file

from .images import save_chart, save_picture
from .page import PageLayout, figures
from .results import Results
from .solvers import Roster
from .typesetting import Cell, Table, to_latex, to_markdown, to_svg, without_folder

CHART_FORMATS = ("svg", "png", "pdf")
TABLE_FORMATS = {"latex": (".tex", to_latex), "markdown": (".md", to_markdown)}
MAX_DECIMALS = 6
MEANS = "Mean times and nodes are shifted geometric means, with shifts of 0.1 ms and 1 node."
Run = Mapping[Any, Any]


def save_tables(results: Results, folder: Path, format: str) -> None:
    """Write `tables/summary` and `tables/instances`."""
    (suffix, write), answer = TABLE_FORMATS[format], results.answer
    rankings = [answer.ranking(series).table for series in answer.headlines]
    runs = answer.relabelled(results.runs)
    tables = {
        "summary": [
            *([answer.opening[0].table] if answer.is_overview else []),
            *(replace(table, footnotes=[MEANS, *table.footnotes]) for table in rankings),
        ],
        "instances": [
            instance_table(own, f"{problem} ({task})", answer.roster)
            for (problem, task), own in runs.groupby(["problem", "task"], sort=False)
        ],
    }
    for own in tables.values():
        own[:] = [replace(table, footnotes=[*table.footnotes, *answer.label_keys]) for table in own]
    paths = {name: folder / "tables" / f"{name}{suffix}" for name in tables}
    require_replaceable(paths.values(), folder)
    for name, path in paths.items():
        write_file(path, write(tables[name]), folder)


def save_charts(results: Results, folder: Path, format: str) -> None:
    """Write each chart of the page under `charts/`, and its first table as `overview`."""
    overview = folder / "charts" / f"overview.{format}"
    specs = {overview.with_stem(figure.name): figure.spec for figure in figures(PageLayout(results).sections())}
    require_replaceable([overview, *specs], folder)
    for passage in results.answer.opening[:1]:
        save_picture(to_svg(passage.table), overview, folder)
    for path, spec in specs.items():
        save_chart(spec, path, folder)


class Seeds(NamedTuple):
    """One solver's runs on one instance."""

    runs: list[Run]
    is_ranked: bool

    @property
    def endings(self) -> set[str]:
        return {run["status"] for run in self.runs}

    @property
    def values(self) -> list[Decimal]:
        return [Decimal(run["value"]) for run in self.runs if run["value"]]

    @property
    def gap(self) -> float:
        """The mean gap in per cent, over the seeds that found a solution."""
        return float(f"{100 * fmean([run['gap'] for run in self.runs if run['value']] or [0]):.12g}")

    @property
    def time_s(self) -> float:
        return float(median(run["time_s"] for run in self.runs))

    @property
    def is_proved(self) -> bool:
        return self.is_ranked and self.endings == {"solved"}


class Decimals(NamedTuple):
    value: int
    gap: int
    time: int


def instance_table(runs: pd.DataFrame, title: str, roster: Roster) -> Table:
    """Set the instances of one problem and task against the solvers."""
    solvers, is_optimizing = roster.in_order(set(runs["solver"])), any(runs["best_known"])
    instances: dict[str, dict[str, Seeds]] = defaultdict(dict)
    for run in runs.assign(status=outcomes(runs)).to_dict("records"):
        seeds = instances[run["instance"]].setdefault(run["solver"], Seeds([], not roster.is_wrong(run["solver"])))
        seeds.runs.append(run)
    every = [seeds for by_solver in instances.values() for seeds in by_solver.values()]
    exponents = [int(Decimal(text).as_tuple().exponent) for text in {*runs["value"], *runs["best_known"]} if text]
    decimals = Decimals(
        value=min(-min([0, *exponents]), MAX_DECIMALS),
        gap=max(2, _decimals_to_show([seeds.gap for seeds in every], 1)),
        time=_decimals_to_show([seeds.time_s for seeds in every if seeds.endings <= {"solved", "unproved"}], 2),
    )
    has_seeds = bool(runs["repeat"].any())
    columns = ["time (s)"]
    if is_optimizing:
        columns = [*(["best", "mean", "std. dev."] if has_seeds else ["value"]), "gap (%)", "time (s)"]
    rows = []
    for name, by_solver in zip(without_folder(list(instances)), instances.values()):
        proved = [seeds.runs[0]["answer"] for seeds in by_solver.values() if seeds.is_proved]
        best_known = next(iter(by_solver.values())).runs[0]["best_known"]
        row = [Cell(name), Cell(f"{Decimal(best_known):.{decimals.value}f}" if best_known else "".join(proved[:1]))]
        for solver in solvers:
            cells = (
                _cells(by_solver[solver], list(by_solver.values()), columns, decimals) if solver in by_solver else {}
            )
            row += [cells.get(column, Cell()) for column in columns]
        rows.append(row)

    limits = " or ".join(map(seconds, sorted(set(runs["time_limit_s"]))))
    caption = f"{title}, with a time limit of {limits}"
    if has_seeds:
        caption += f" and {runs['repeat'].max() + 1} seeds, of which the time is the median"
    if not is_optimizing:
        return Table(f"{caption}. Times are in seconds, the shortest in bold", ["instance", "answer", *solvers], rows)
    head = ["instance", "best known", *columns * len(solvers)]
    groups = ["", "", *(solver for solver in solvers for _ in columns)]
    footnotes = ["* Proved optimal."] if any(cell.text.endswith("*") for row in rows for cell in row[1:]) else []
    return Table(f"{caption}. The smallest gap and the fastest proof are bold", head, rows, footnotes, groups)


def _decimals_to_show(figures: Sequence[float], significant: int) -> int:
    """Return the decimals that give the smallest figure above 0 so many significant digits."""
    smallest = min(filter(None, figures), default=1)
    return max(0, min(significant - 1 - floor(log10(smallest)), MAX_DECIMALS))


def _cells(seeds: Seeds, rivals: list[Seeds], columns: list[str], decimals: Decimals) -> dict[str, Cell]:
    """Return one solver's cells on one instance, by their headings."""
    if challenges := seeds.endings & {"wrong", "disputed"}:
        return {columns[0]: Cell(max(challenges))}
    # Without a column of values, a time alone would pass for that of a solved run.
    endings = seeds.endings - ({"solved", "unproved"} if len(columns) > 1 else {"solved"})
    is_fastest = seeds.is_proved and seeds.time_s == min(rival.time_s for rival in rivals if rival.is_proved)
    cells = {"time (s)": Cell(", ".join(sorted(endings)) or f"{seeds.time_s:.{decimals.time}f}", best=is_fastest)}
    if not (values := seeds.values):
        return {columns[0]: Cell(seeds.runs[0]["answer"] if seeds.is_proved else "none")} | cells
    best = min(values) if seeds.runs[0]["minimize"] else max(values)
    is_complete = len(values) == len(seeds.runs)
    gaps = [rival.gap for rival in rivals if rival.is_ranked and len(rival.values) == len(rival.runs)]
    return cells | {
        columns[0]: Cell(f"{best:.{decimals.value}f}{'*' if seeds.is_proved else ''}"),
        "mean": Cell(f"{mean(values):.{decimals.value + 1}f}", "" if is_complete else f"{len(values)} of the seeds"),
        "std. dev.": Cell(f"{stdev(values):.{decimals.value + 1}f}" if len(values) > 1 else ""),
        "gap (%)": Cell(
            f"{seeds.gap:.{decimals.gap}f}", best=seeds.is_ranked and is_complete and seeds.gap == min(gaps)
        ),
    }
