"""Chooses an experiment's charts, in the order of the page."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from backbench import analysis
from backbench.analysis.measurements import swept_columns
from backbench.analysis.scoring import solvable_share
from backbench.report.results import Results

from .charts import Charts, Spec
from .palette import colours

MAX_FAMILIES = 20
"""How many families, or sizes of a sweep, get charts for each problem and task. The CSV files have them all."""


class Figure(NamedTuple):
    section: str
    name: str
    """A unique name for the chart, safe to use as a file name."""
    spec: Spec


def figures(results: Results) -> list[Figure]:
    runs, swept = results.runs, swept_columns(results.runs)
    charts = Charts(colours(runs["solver"].unique()))
    medians, cactus, profile = analysis.medians(runs), analysis.cactus(runs), analysis.performance_profile(runs)
    made: dict[str, Figure] = {}
    for (problem, task), instances in results.agreement.groupby(["problem", "task"], sort=False):
        section = f"{problem} ({task})"
        own_medians, own_cactus, own_profile = (
            table[(table["problem"] == problem) & (table["task"] == task)] for table in (medians, cactus, profile)
        )
        specs = [*_sweeps(charts, own_medians, instances, swept, section), *_sizes(charts, own_medians, swept, section)]
        if len(own_cactus):
            specs.append(("cactus", charts.cactus(own_cactus, len(instances), section)))
            specs.append(("profile", charts.profile(own_profile, section)))
        for label, spec in [*specs, *_improvements(charts, results, instances)]:
            name = re.sub(r"[^a-z0-9.]+", "-", f"{problem}-{task}-{label}".lower())[:100]
            if name in made:
                name += f"-{len(made)}"
            if spec:
                made[name] = Figure(section, name, spec)
    return list(made.values())


def _groups(table: pd.DataFrame, by: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    for key, group in islice(table.groupby(by, sort=False, dropna=False), MAX_FAMILIES):
        yield ", ".join([str(key[0]), *(f"{name} {value}" for name, value in zip(by[1:], key[1:]))]), group


def _sizes(charts: Charts, medians: pd.DataFrame, swept: list[str], section: str) -> Iterator[tuple[str, Any]]:
    for label, group in _groups(medians.dropna(subset="size"), ["family", *swept]):
        if group["size"].nunique() > 1 or not swept:
            yield f"{label}-time", charts.time(group, "size", f"{section}: {label}")
            yield f"{label}-nodes", charts.nodes(group, "size", f"{section}: {label}")


def _sweeps(
    charts: Charts, medians: pd.DataFrame, instances: pd.DataFrame, swept: list[str], section: str
) -> Iterator[tuple[str, Any]]:
    for along in swept:
        by = ["family", "size", *(name for name in swept if name != along)]
        shares = dict(_groups(solvable_share(instances, [*by, along]), by))
        for label, group in _groups(medians, by):
            title = f"{section}: {label}"
            if label in shares and shares[label]["low"].min() < 1:
                yield f"{label}-solvable", charts.solvable(shares[label], along, title)
            yield f"{label}-{along}-time", charts.time(group, along, title)
            yield f"{label}-{along}-nodes", charts.nodes(group, along, title)


def _improvements(charts: Charts, results: Results, instances: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    """Chart the improving solutions of the instance that has the most of them."""
    traces = results.improvements[results.improvements["instance"].isin(instances["instance"])]
    if len(traces):
        name = str(traces["instance"].value_counts().idxmax())
        runs = results.runs
        ends = runs.loc[(runs["instance"] == name) & (runs["repeat"] == 0), ["solver", "time_s"]]
        yield "improvements", charts.improvements(traces[traces["instance"] == name], ends, name)
