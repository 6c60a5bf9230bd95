"""Turns the stored traces of `optimize` runs into gaps, and into the table of improvements."""

import json
from collections import defaultdict
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from backbench.analysis.columns import QUALITY_COLUMNS
from backbench.analysis.gaps import gap, latest_s, primal_integral
from backbench.analysis.measurements import is_challenged
from backbench.core.records import Notation

IMPROVEMENTS = ["instance", "solver", "repeat", "time_s", "value", "gap", "bound", "bound_gap"]
MEASURED = [*QUALITY_COLUMNS, "checked_value", "checked_gap"]
Trace = list[tuple[float, int]]


class Stored(NamedTuple):
    """What the store has of a run and its instance. Text is in the file's units, and JSON in whole numbers."""

    row: int
    position: int
    instance: str
    solver: str
    repeat: int
    status: str
    doubted: bool
    answer: str
    bound: str
    trace: str | None
    bounds: str | None
    time_s: float
    time_limit_s: float
    minimize: bool
    places: int
    best_known: str
    known_bound: str


class Assessment(NamedTuple):
    quality: pd.DataFrame
    """The quality columns of each run, and the value and gap of its best checked solution."""
    improvements: pd.DataFrame
    news: list[str]
    """A sentence for each instance on which a run beat the best known value."""


def assess(runs: pd.DataFrame) -> Assessment:
    """Measure each run against the best value that is known for its instance, or that any run found."""
    by_instance = defaultdict(list)
    # A solver that is wrong anywhere keeps its checked solutions, but its proofs and bounds settle nothing.
    is_doubted = is_challenged(runs) | runs["solver"].isin(runs["solver"][runs["verdict"] == "wrong"])
    optimizing = runs.assign(row=runs.index, doubted=is_doubted)[
        (runs["task"] == "optimize") & runs["minimize"].notna()
    ]
    for run in map(Stored._make, zip(*(optimizing[name].tolist() for name in Stored._fields))):
        by_instance[run.position].append(run)
    quality, events, news = {}, [], []
    for own in by_instance.values():
        instance = _Instance(list(map(_progress, own)))
        news += instance.news()
        for progress in instance.runs:
            quality[progress.run.row] = instance.quality(progress)
            events += instance.events(progress)
    table = pd.DataFrame(quality.values(), list(quality), MEASURED, dtype=object).reindex(runs.index)
    texts = ["value", "bound", "best_known", "checked_value"]
    table[texts] = table[texts].where(table[texts].notna(), "")
    table = table.astype(dict.fromkeys(MEASURED, "float64") | dict.fromkeys(texts, "str"))
    types = {"repeat": "int64", "time_s": "float64", "gap": "float64", "bound_gap": "float64"}
    improvements = pd.DataFrame(events, columns=IMPROVEMENTS).astype(dict.fromkeys(IMPROVEMENTS, "str") | types)
    return Assessment(table.assign(optimal=table["optimal"] == 1), improvements, news)


@cache
def _notation(places: int) -> Notation:
    return Notation(places={"answer": places})


def _read(trace: str | None) -> Trace:
    return json.loads(trace) if trace else []


def _number(text: str, places: int) -> int | None:
    if not text[-1:].isdigit():  # empty, or "no"
        return None
    whole, _, fraction = text.partition(".")
    return int(whole + fraction.ljust(places, "0"))


class _Progress(NamedTuple):
    """What a run reached, in the whole numbers that its solver saw."""

    run: Stored
    trace: Trace
    """Its improvements, and then an accepted optimum that came without its solution."""
    checked: int | None
    """The value of its best checked solution."""
    bound: int | None


def _progress(run: Stored) -> _Progress:
    trace = _read(run.trace)
    checked = trace[-1][1] if trace else None
    optimum = _number(run.answer, run.places) if run.status == "solved" and not run.doubted else None
    if optimum is None:
        return _Progress(run, trace, checked, _number(run.bound, run.places))
    return _Progress(run, trace if optimum == checked else [*trace, (run.time_s, optimum)], checked, optimum)


class _Instance:
    """The runs of one instance, and the best value that they or the references reach."""

    def __init__(self, runs: list[_Progress]) -> None:
        self.runs, first = runs, runs[0].run
        self.text, self.pick = _notation(first.places).answer, min if first.minimize else max
        self.known = _number(first.best_known, first.places)
        values = [each.trace[-1][1] for each in runs if each.trace]
        self.best = self.pick(values if self.known is None else [self.known, *values], default=None)
        bounds = [_number(first.known_bound, first.places), *[each.bound for each in runs if not each.run.doubted]]
        self.is_closed = self.best is not None and self.best in bounds

    def quality(self, progress: _Progress) -> tuple[Any, ...]:
        run, trace, checked, bound = progress
        trace = [step for step in trace if step[0] <= latest_s(run.time_limit_s)]
        time_s, value = trace[-1] if trace else (None, None)
        integral = None if self.best is None else primal_integral(trace, self.best, run.time_limit_s)
        gaps = self._gap(value), None if run.doubted else self._gap(bound)
        texts, is_optimal = map(self.text, (value, bound, self.best)), self.is_closed and value == self.best
        return *texts, *gaps, is_optimal, time_s, integral, self.text(checked), self._gap(checked)

    def events(self, progress: _Progress) -> list[tuple[Any, ...]]:
        run = progress.run
        rows: list[tuple[Any, ...]] = [
            (time_s, self.text(value), self._gap(value), "", None) for time_s, value in progress.trace
        ]
        rows += [(time_s, "", None, self.text(bound), self._gap(bound)) for time_s, bound in _read(run.bounds)]
        return [(run.instance, run.solver, run.repeat, *row) for row in sorted(rows, key=itemgetter(0))]

    def news(self) -> list[str]:
        # Only a checked solution is news, not a bare claim.
        finds = [(each.checked, each.run) for each in self.runs if each.checked is not None]
        if self.known is None or not finds:
            return []
        value, run = self.pick(finds, key=itemgetter(0))
        if self.pick(self.known, value) == self.known:
            return []
        found, known = self.text(value), self.text(self.known)
        return [f"New best on {run.instance}: {run.solver} found {found}, where the best known was {known}."]

    def _gap(self, value: int | None) -> float | None:
        return None if value is None or self.best is None else gap(value, self.best)
