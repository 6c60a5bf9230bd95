"""The answer that an experiment opens with, in the terminal, on the page and in a notebook: tables and sentences.

One family, or a few sets of files, get a ranking each. Several families get an overview, and sentences that count
who is first where.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from backbench.analysis.measurements import ALL_FILES, MIN_PAIRS, disturbances, family_label
from backbench.analysis.order import HAND_WRITTEN, MODEL, Series, Study
from backbench.analysis.sentences import (
    capitalised,
    caveats,
    listed,
    sides,
    where_the_order_changes,
    which_side_wins,
    who_is_first,
)
from backbench.experiments.store import Experiment
from backbench.judging.after_run import NOT_CHECKED

from .solvers import Roster, short_labels, split_label
from .tables import MAX_ROWS, file_table, overview_table, ranking_table, size_table
from .typesetting import Cell, Table, spans

MAX_RANKINGS = 4
MAX_LABEL = 48
MAX_NAMES = 3


class Passage(NamedTuple):
    """A table, and the sentences that say what it shows."""

    table: Table
    sentences: Sequence[str] = ()


class Answer:
    """Solvers go by their short labels here, and `labels` maps each full label to its short one."""

    def __init__(self, study: Study, experiment: Experiment, *, is_picked: bool = False) -> None:
        self.labels = short_labels(study.solvers)
        self.study = study
        if any(short != full for full, short in self.labels.items()):
            self.study = replace(study, rows=self.relabelled(study.rows))
        self.roster = Roster(self.study.rows, experiment.solvers, self.labels, is_picked=is_picked)
        if self.study is not study:
            self.study = self.roster.with_kinds(self.study)
        self.swept = [str(name) for name in study.names.columns[3:]]
        self._is_suite = experiment.settings["sizes"] == "suite"

    def relabelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(solver=table["solver"].map(lambda solver: self.labels.get(solver, solver)))

    @property
    def label_keys(self) -> list[str]:
        """For each grid whose short labels lack the names of its settings, its most telling example."""
        examples = {
            split_label(full)[0]: f"Solvers' names are shortened: {short} stands for {full}."
            for full, short in sorted(self.labels.items(), key=lambda labels: len(set(labels[1])))
            if short != full and short.endswith("]") and not split_label(short)[1]
        }
        return list(examples.values())

    def label(self, series: Series) -> str:
        """Name a series' family with its swept values, or by the end of that, which for a path is what tells."""
        return shortened(family_label(series.name, self.swept))

    def title(self, series: Series) -> str:
        return f"{section(series)}, {self.label(series)}"

    @cached_property
    def headlines(self) -> list[Series]:
        """The series that make up the answer. A folder gives way to all files, and the suite shows what it grew."""

        def conditions(series: Series) -> str:
            return family_label({**series.name, "family": section(series)}, self.swept)

        pooled = {conditions(series) for series in self.study.series if series.name["family"] == ALL_FILES}
        by_problem = defaultdict(list)
        for series in self.study.series:
            is_folder = series.decider.size is None and series.name["family"] != ALL_FILES
            if not (is_folder and conditions(series) in pooled):
                by_problem[series.name["problem"]].append(series)
        shown = [series for own in by_problem.values() for series in own]
        if not self._is_suite:
            return shown
        grown = [max(reversed(own), key=lambda series: len(series.samples)) for own in by_problem.values()]
        # A merged suite has each family once for each machine.
        families = {(section(series), series.name["family"]) for series in grown}
        return [series for series in shown if (section(series), series.name["family"]) in families]

    @property
    def is_overview(self) -> bool:
        """Whether there are too many headlines for each to have its ranking shown."""
        are_files = all(series.decider.size is None for series in self.headlines)
        return len(self.headlines) > (MAX_RANKINGS if are_files else 1)

    @cached_property
    def opening(self) -> list[Passage]:
        if not self.is_overview:
            return list(map(self.ranking, self.headlines))
        table = overview_table({self._row_label(series): series for series in self.headlines}, self.roster)
        sentences = self._who_is_first_where(), self._which_side_wins_where(), self._where_models_go_further()
        return [Passage(table, list(filter(None, sentences)))]

    def ranking(self, series: Series) -> Passage:
        sentences = who_is_first(series), which_side_wins(self.study, series), where_the_order_changes(series)
        table = ranking_table(series, series.decider, self.title(series), self.roster)
        return Passage(table, list(filter(None, sentences)))

    def breakdown(self, series: Series, most_files: int = MAX_ROWS) -> Table | None:
        """Return a series' table by size or by file, unless it would have only one row."""
        if len(series.samples) > 1:
            return size_table(series, self.roster)
        if series.decider.size is None and len(series.decider.instances) > 1:
            return file_table(series.decider, self.roster, most_files)
        return None

    @cached_property
    def breakdowns(self) -> list[Table]:
        """The tables by size or by file that go with the opening."""
        return [] if self.is_overview else list(filter(None, map(self.breakdown, self.headlines)))

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the answer."""
        rows = self.study.rows
        notes = [*caveats(disturbances(rows), self.headlines), *self.roster.shared_witnesses()]
        solutions = rows.groupby("solver", sort=False)[["solutions_checked", "solutions_reported"]].sum()
        unchecked = set(rows["solver"][rows["detail"].str.contains(NOT_CHECKED, regex=False)])
        for solver, checked, reported in solutions.itertuples():
            if checked < reported:
                counts = f"{checked:,.0f} of the {reported:,.0f} solutions that {solver} reported"
                best = "The best of some runs was not" if solver in unchecked else "The best of every run was"
                notes.append(f"{counts} were checked. {best} among them.")
        return notes

    def _row_label(self, series: Series) -> Cell:
        label, task = family_label(series.name, self.swept), series.name["task"]
        if self._differ_in("problem"):
            return Cell(series.name["problem"], f"{task}, {label}")
        return Cell(label, task if self._differ_in("task") else "")

    def _differ_in(self, part: str) -> bool:
        return len({series.name[part] for series in self.headlines}) > 1

    def _who_is_first_where(self) -> str:
        if len(self.roster.solvers) == 1:
            return f"Only {self.roster.solvers[0]} ran, so there is nothing to compare."
        won = _grouped((series.decider.first, series) for series in self.headlines if series.decider.first)
        led = [series for own in won.values() for series in own if series.decider.leads]
        alone = [series for own in won.values() for series in own if not series.decider.leads]
        if not won:
            return "No solver is first anywhere."
        (first, own), *others = won.items()
        places = [f"{first} is first {self._where(own)}", *(f"{name} {self._where(own)}" for name, own in others)]
        sentences = [f"{'; '.join(places)}."]
        if alone:
            sentences.append(f"No second solver could be ranked {self._where(alone)}.")
        if led:
            sentences.append(self._which_leads_are_sure(led))
        if self._is_one_each:
            sentences.append("This table has only one family of instances for each problem.")
        return " ".join(sentences)

    def _which_leads_are_sure(self, led: list[Series]) -> str:
        if not (unsure := [series for series in led if not series.decider.is_sure]):
            return "Every lead is statistically sure."
        if len(unsure) < len(led):
            return f"The lead could be chance {self._where(unsure)}."
        most = max(len(series.decider.instances) for series in led)
        reason = f": the test needs {MIN_PAIRS} instances of a size, and these have at most {most}"
        return f"No lead is statistically sure{reason if most < MIN_PAIRS else ''}."

    def _which_side_wins_where(self) -> str:
        pairs = {series: pair for series in self.headlines if (pair := sides(self.study, series))}
        leads = {series: series.decider.lead(winner.solver, loser.solver) for series, (winner, loser) in pairs.items()}
        won = _grouped(
            (f"{winner.title} is ahead of {loser.title}", series)
            for series, (winner, loser) in pairs.items()
            if leads[series].key
        )
        sentences = []
        for outcome, own in won.items():
            unsure = [series for series in own if not leads[series].is_sure]
            doubt = ", though this is not statistically sure" if unsure else ""
            if 0 < len(unsure) < len(own):
                doubt += f" {self._where(unsure)}"
            sentences.append(capitalised(f"{outcome} {self._where(own)}{doubt}."))
        return " ".join(sentences)

    def _where_models_go_further(self) -> str:
        """Set the models against each hand-written search, as a plain one is an easier opponent than a tuned one."""
        searches = [solver for solver in self.roster.solvers if self.roster.kind(solver) == HAND_WRITTEN]
        sentences = []
        for search in searches if len(searches) > 1 else ():
            contests = {}
            for series in self.headlines:
                ranked = series.decider.order
                models = [series.reach(solver) or 0 for solver in ranked if self.roster.kind(solver) == MODEL]
                if series.has_dropouts and models and search in ranked:
                    contests[series] = max(models) > (series.reach(search) or 0)
            if further := [series for series, goes_further in contests.items() if goes_further]:
                sentences.append(f"At least one model solves larger instances than {search} {self._where(further)}.")
            elif contests:
                sentences.append(f"No model solves larger instances than {search}.")
        return " ".join(sentences)

    @property
    def _is_one_each(self) -> bool:
        return len({series.name["problem"] for series in self.headlines}) == len(self.headlines)

    def _where(self, own: list[Series]) -> str:
        """Name some of the headlines if they are few, or else count them, as in "on 5 of the 8 problems"."""
        total, on, noun = len(self.headlines), "on", "problems" if self._is_one_each else "families"
        names = [self.title(series) if self._differ_in("task") else self.label(series) for series in own]
        if self._differ_in("problem"):
            names = [series.name["problem"] if self._is_one_each else self.title(series) for series in own]
        elif self.swept and not self._differ_in("family"):
            on, noun = "for", f"values of {self.swept[0]}" if len(self.swept) == 1 else "combinations"
            names = [name.removeprefix(f"{own[0].name['family']}, ") for name in names]
        if len(own) == total:
            return f"{on} all {total} {noun}" if total > 2 else f"{on} both {noun}"
        if len(own) > MAX_NAMES:
            return f"{on} {len(own)} of the {total} {noun}"
        return f"{on} " + listed(f'"{name}"' if "," in name else name for name in names)


def section(series: Series) -> str:
    return f"{series.name['problem']} ({series.name['task']})"


def shortened(label: str) -> str:
    return label if len(label) <= MAX_LABEL else f"...{label[3 - MAX_LABEL :]}"


def _grouped(outcomes: Iterable[tuple[str, Series]]) -> dict[str, list[Series]]:
    """Group series by their outcome, the commonest first."""
    grouped = defaultdict(list)
    for outcome, series in outcomes:
        grouped[outcome].append(series)
    return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))


def render(template: str, **values: object) -> str:
    """Fill in one of the HTML templates: the page, or the answer for a notebook."""
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader("backbench.report", "."), autoescape=True, undefined=StrictUndefined)
    templates.globals["spans"] = spans
    return templates
