"""Lays out and renders report.html, one file that needs no network.

Below its answer, the page has a section for each problem and task, with a panel for each family or sweep.
"""

import base64
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd
import vl_convert
from platformdirs import user_cache_path

from backbench import analysis
from backbench.analysis.measurements import ALL_FILES, family_label
from backbench.analysis.order import Series
from backbench.analysis.sentences import size_in_words, size_unit
from backbench.analysis.statistics import gap_curve, solvable_share
from backbench.core.errors import InputError
from backbench.core.writing import replace_file
from backbench.experiments.merging import SETUP

from .answer import Answer, Passage, render, section, shortened
from .charts import Charts, Spec, search_chart, trace_points
from .results import Results
from .tables import MAX_ROWS, crossover_table, ranking_table
from .tuning import tuning_of
from .typesetting import Table, without_folder

MAX_FAMILIES = 20
"""How many families, or sizes of a sweep, get a panel for each problem and task. The CSV files have them all."""
MAX_RUNS = 100_000
MAX_FILES, MAX_FAILURES = 200, 20
MAX_TABLE_BYTES = 5_000_000


class Figure(NamedTuple):
    name: str
    """A unique name for the chart, safe to use as a file name."""
    spec: Spec


@dataclass
class Panel:
    """What the page says of one series, or of one sweep, in this order. `more_figures` and `more_tables` are folded."""

    title: str
    figures: list[Figure] = field(default_factory=list)
    ranking: Passage | None = None
    crossovers: Table | None = None
    tables: list[Table] = field(default_factory=list)
    more_figures: list[Figure] = field(default_factory=list)
    more_tables: list[Table] = field(default_factory=list)
    is_headline: bool = False
    series: Series | None = None
    anchor: str = ""
    """What a link to it has after the #."""


@dataclass
class Section:
    title: str
    panels: list[Panel]
    left_out: int
    anchor: str


def figures(sections: list[Section]) -> list[Figure]:
    panels = (panel for section in sections for panel in section.panels)
    return [figure for panel in panels for figure in (*panel.figures, *panel.more_figures)]


def overview_links(answer: Answer, sections: list[Section]) -> list[str | None]:
    """Return the anchor of the panel for each row of the overview, or None for a row that has none."""
    anchors = {panel.series: panel.anchor for section in sections for panel in section.panels}
    return [anchors.get(series) for series in answer.headlines[:MAX_ROWS]] if answer.is_overview else []


class PageLayout:
    def __init__(self, results: Results) -> None:
        self.answer, self.agreement = results.answer, results.agreement
        self.study, self.charts = self.answer.study, Charts(self.answer.roster.colours)
        self.runs, self.improvements = results.runs.reset_index(drop=True), self.answer.relabelled(results.improvements)
        self.medians, self.leaders = analysis.medians(self.study), analysis.leaders(self.study)
        self.names: set[str] = set()

    def sections(self) -> list[Section]:
        grouped = defaultdict(list)
        for series in self.study.series:
            grouped[section(series)].append(series)
        return [self._section(title, own) for title, own in grouped.items()]

    def _section(self, title: str, own: list[Series]) -> Section:
        own = sorted(own, key=lambda series: series not in self.answer.headlines)
        runs, sweeps = _of_section(self.runs, own[0]), list(self._sweeps(own[0]))
        panels = [self._sweep_panel(own[0], *sweep) for sweep in sweeps[:MAX_FAMILIES]]
        for series in own[:MAX_FAMILIES]:
            # At a single size, a sweep's own chart holds every series.
            panels.append(self._panel(series, has_charts=not sweeps or runs["size"].nunique() > 1))
        left_out = len(sweeps) + len(own) - len(panels)
        if runs["generated"].all() and SETUP not in self.answer.swept and (curves := self._curves(own[0], runs, "")):
            panels.append(Panel("all instances together", figures=curves))
        anchor = f"charts-{_slug(title).strip('-')}"
        for number, panel in enumerate(panels, 1):
            panel.anchor = f"{anchor}-{number}"
        return Section(title, panels, left_out, anchor)

    def _panel(self, series: Series, has_charts: bool) -> Panel:
        answer = self.answer
        is_headline = has_charts and series in answer.headlines
        panel = Panel(answer.label(series), ranking=answer.ranking(series), is_headline=is_headline, series=series)
        breakdown = answer.breakdown(series, MAX_FILES)
        if series in answer.headlines and not answer.is_overview:
            panel.ranking = None  # the page has opened with it
            panel.tables = list(filter(None, [breakdown]))
        else:
            panel.more_tables = list(filter(None, [breakdown]))
        panel.crossovers = crossover_table(series)
        others = (sample for sample in series.samples if sample is not series.decider)
        panel.more_tables += [ranking_table(series, sample, answer.title(series), answer.roster) for sample in others]
        if has_charts:
            panel.figures, panel.more_figures = self._charts(series)
        return panel

    def _charts(self, series: Series) -> tuple[list[Figure], list[Figure]]:
        """Return the charts that show what decides a series, and the others."""
        runs, label = self._of(self.runs, series), family_label(series.name, self.answer.swept)
        drawn = []
        if series.decider.size is None:
            drawn += self._curves(series, runs, "" if series is self.answer.headlines[0] else label)
        if series.name["family"] != ALL_FILES:
            medians = self._of(self.medians, series).dropna(subset="size")
            drawn += self._by(series, label, medians, "size", self._of(self.leaders, series))
        shown, folded = drawn[:1], drawn[1:]
        if gaps := self._gaps(series, runs, label):
            standings = [series.decider.standings[solver] for solver in series.decider.contestants]
            gaps_matter = len(standings) > 1 and any(own.solved < own.instances for own in standings)
            (shown if gaps_matter else folded).append(gaps)
        return shown, folded

    def _of(self, table: pd.DataFrame, series: Series) -> pd.DataFrame:
        """Return a table's rows of one series. Those of all files are the rows of every folder."""
        table = _of_section(table, series)
        for name in self.answer.swept if series.name["family"] == ALL_FILES else ["family", *self.answer.swept]:
            table = table[table[name].isna() if pd.isna(series.name[name]) else table[name] == series.name[name]]
        return table

    def _figure(self, series: Series, label: str, spec: Spec) -> Figure:
        name = _slug(f"{series.name['problem']}-{series.name['task']}-{label[-70:]}")[-100:]
        self.names.add(name := f"{name}-{len(self.names)}" if name in self.names else name)
        return Figure(name, spec)

    def _by(self, series: Series, label: str, medians: pd.DataFrame, along: str, leaders: pd.DataFrame) -> list[Figure]:
        """Chart time and nodes against the size or a swept parameter."""
        if medians.empty:
            return []
        title, name = _chart_title(series, label), label if along == "size" else f"{label}-{along}"
        axis = (along == "size" and size_unit(series)) or along
        specs = {
            "time": self.charts.time(medians, leaders, along, axis, title),
            "nodes": self.charts.nodes(medians, along, axis, title),
        }
        return [self._figure(series, f"{name}-{kind}", spec) for kind, spec in specs.items() if spec]

    def _curves(self, series: Series, runs: pd.DataFrame, label: str) -> list[Figure]:
        if (cactus := analysis.cactus(part := self.study.part(runs.index))).empty:
            return []
        title = section(series) if runs["generated"].all() else self.answer.title(series)
        specs = {"cactus": self.charts.cactus(cactus, part.rows["case"].nunique(), title)}
        if cactus["solver"].nunique() > 1:
            specs["profile"] = self.charts.profile(analysis.performance_profile(part), title)
        return [self._figure(series, f"{label}-{kind}", spec) for kind, spec in specs.items()]

    def _gaps(self, series: Series, runs: pd.DataFrame, label: str) -> Figure | None:
        """Chart the mean gap on the sample that the ranking is of. The reader may pick any instance instead."""
        if runs["gap"].isna().all():
            return None
        sample = series.decider
        found = self.improvements[self.improvements["instance"].isin(runs["instance"])]
        compared = [name for name, is_shared in zip(sample.instances, sample.shared) if is_shared] or sample.instances
        if (curve := gap_curve(self.study.part(runs.index[runs["instance"].isin(compared)]), found)).empty:
            return None
        title = _chart_title(series, label) + ("" if sample.size is None else f", {size_in_words(series, sample.size)}")
        return self._figure(series, f"{label}-gap", self.charts.gaps(curve, found, len(compared), title))

    def _sweeps(self, series: Series) -> Iterator[tuple[str, Mapping[Any, Any]]]:
        """Yield each parameter that is swept in a series' section, with each choice of the values of all else."""
        medians, swept = _of_section(self.medians, series), self.answer.swept
        for along in (name for name in swept if name != SETUP):
            others = ["family", "size", *(name for name in swept if name != along)]
            choices = medians.dropna(subset=along)[others].drop_duplicates().dropna(axis=1, how="all")
            yield from ((along, fixed) for fixed in choices.to_dict("records"))

    def _sweep_panel(self, series: Series, along: str, fixed: Mapping[Any, Any]) -> Panel:
        def own(table: pd.DataFrame) -> pd.DataFrame:
            table = _of_section(table, series)
            return table[table[list(fixed)].eq(pd.Series(fixed)).fillna(False).all(axis=1)]

        label = family_label(fixed, (name for name in fixed if name != "family"))
        time, *more = self._by(series, label, own(self.medians), along, own(self.leaders))
        panel = Panel(f"{label}, by {along}", figures=[time], more_figures=more, is_headline=True)
        if (shares := solvable_share(own(self.agreement), [along]))["low"].min() < 1:
            spec = self.charts.solvable(shares, along, _chart_title(series, label))
            panel.figures.append(self._figure(series, f"{label}-solvable", spec))
        return panel


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())


def _chart_title(series: Series, label: str) -> str:
    """A chart may be seen alone, so it says that a word such as "strong" names a family. Files have no family."""
    return f"{section(series)}, {'' if series.decider.size is None else 'family '}{shortened(label)}"


def _of_section(table: pd.DataFrame, series: Series) -> pd.DataFrame:
    return table[(table["problem"] == str(series.name["problem"])) & (table["task"] == str(series.name["task"]))]


def render_page(results: Results, shown: Results | None = None) -> str:
    """Render the page. If `shown` holds only some solvers, the verdict and the faults are still those of all."""
    shown = shown or results
    answer, sections = shown.answer, PageLayout(shown).sections()
    specs = dict(figures(sections))
    if (tuning := tuning_of(results)) and len(tuning.trials):
        specs["search"] = search_chart(tuning.trials)
    charted = {name for spec in specs.values() for name in spec.get("usermeta", {}).get("instances", ())}
    traces = trace_points(shown.improvements[shown.improvements["instance"].isin(charted)], shown.runs)
    return render(
        "page.html.jinja",
        results=results,
        shown=shown,
        answer=answer,
        sections=sections,
        links=overview_links(answer, sections),
        specs=_compressed(json.dumps(specs)),
        tuning=tuning,
        files=results.files.head(MAX_FILES).to_dict("records"),
        failures=results.failures.head(MAX_FAILURES).to_dict("records"),
        runs=_packed(answer.relabelled(_runs_table(shown, answer.swept))),
        traces=_packed(answer.relabelled(traces)),
        vega=chart_library(),
    )


def _runs_table(results: Results, swept: list[str]) -> pd.DataFrame:
    """Return the runs as the page lists them. The failures come first, so that they are kept if it must be cut."""
    runs = pd.concat([results.failures, results.runs.drop(results.failures.index)]).head(MAX_RUNS)
    columns = ["instance", *swept, "solver", *(["repeat"] if runs["repeat"].any() else []), "size", "status", "verdict"]
    columns += ["answer", *(["bound", "gap"] if runs["gap"].notna().any() else [])]
    table = runs[[*columns, "time_s", "nodes", "node_unit", "memory_mb"]].round({"time_s": 6, "memory_mb": 0})
    return table.assign(instance=without_folder(runs["instance"].tolist()), detail=runs["detail"].str[:300])


def _packed(table: pd.DataFrame) -> str:
    """Return a table as compressed JSON, cut short if it is too large."""
    while True:
        rows = table.to_json(orient="values", double_precision=15)  # "split" without an index is several times slower
        text = f'{{"columns":{json.dumps(table.columns.tolist())},"data":{rows}}}'
        if len(packed := _compressed(text)) <= MAX_TABLE_BYTES:
            return packed
        table = table.head(len(table) * 3 // 4)


def _compressed(text: str) -> str:
    """Return text in the form that `unpack` in page.js reads."""
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()


@cache
def chart_library() -> str:
    """Return Vega as one script. Bundling it takes two seconds, so it is kept in the user's cache folder."""
    cached = user_cache_path("backbench") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return cached.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    with suppress(InputError):
        replace_file(cached, script.encode())
    return script
