"""Measures the solutions of `optimize` runs against the best value that is known for each instance.

From the stored traces come each run's gap, the table of improvements, and the news of a best-known value beaten.
"""

import json
from collections import defaultdict
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from backbench.analysis.measurements import QUALITY_COLUMNS, is_challenged
from backbench.analysis.statistics import latest_s, primal_integral
from backbench.core.records import Notation
from backbench.core.values import Goal, Number

IMPROVEMENTS = ["instance", "solver", "repeat", "time_s", "value", "gap", "bound", "bound_gap"]
MEASURED = [*QUALITY_COLUMNS, "checked_value", "checked_gap"]
Trace = list[tuple[float, Number]]


class Stored(NamedTuple):
    """What the store has of a run and its instance. Text is in the file's units, and JSON in the solver's."""

    row: int
    position: int
    instance: str
    solver: str
    repeat: int
    status: str
    doubted: bool
    superseded: bool
    answer: str
    bound: str
    trace: str | None
    bounds: str | None
    time_s: float
    time_limit_s: float
    minimize: bool
    tolerance: float | None
    places: int
    best_known: str
    known_bound: str
    known_margin: float

    @property
    def goal(self) -> Goal:
        return Goal(self.minimize, self.tolerance)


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
    # Nor do those of a superseded run, which has no verdict.
    is_wrong = runs["solver"].isin(runs["solver"][runs["verdict"] == "wrong"])
    is_doubted = is_challenged(runs) | is_wrong | runs["superseded"]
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
            events += [] if progress.run.superseded else instance.events(progress)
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


class _Progress(NamedTuple):
    """What a run reached, in the numbers that its solver saw."""

    run: Stored
    trace: Trace
    """Its improvements, and then an accepted optimum that came without its solution."""
    checked: Number | None
    """The value of its best checked solution."""
    bound: Number | None


def _progress(run: Stored) -> _Progress:
    trace, parse = _read(run.trace), _notation(run.places).parse
    checked = trace[-1][1] if trace else None
    optimum = parse(run.answer) if run.status == "solved" and not run.doubted else None
    if optimum is None:
        return _Progress(run, trace, checked, parse(run.bound))
    if checked is not None and run.goal.agrees(optimum, checked):
        return _Progress(run, trace, checked, checked)
    return _Progress(run, [*trace, (run.time_s, optimum)], checked, optimum)


class _Instance:
    """The runs of one instance, and the best value that they or the references reach.

    A published value may have been rounded. If a run matches it, gaps are measured from the best run, which is exact,
    and the published value is still the one shown.
    """

    def __init__(self, runs: list[_Progress]) -> None:
        self.runs, self.stored = runs, runs[0].run
        self.goal, notation = self.stored.goal, _notation(self.stored.places)
        self.text, self.pick = notation.answer, min if self.goal.minimize else max
        self.known, margin = notation.parse(self.stored.best_known), self.stored.known_margin

        found = self.pick((progress.trace[-1][1] for progress in runs if progress.trace), default=None)
        # Our own rounding of the data could explain a wide gap, but seldom does. Only a proof shows that it did.
        if margin and not any(own.bound == found for own in runs if not own.run.doubted):
            margin = notation.margin(self.stored.best_known)
        is_reached = found is not None and (self.known is None or not self.goal.beats(self.known, found, margin))
        self.best = found if is_reached else self.known
        is_known = self.known is not None and not self._is_record(found)
        self.best_text = self.stored.best_known if is_known else self.text(self.best)

        bounds = [notation.parse(self.stored.known_bound), *(own.bound for own in runs if not own.run.doubted)]
        self.is_closed = (is_known and self.known == bounds[0]) or any(self._gap(bound) == 0 for bound in bounds)

    def quality(self, progress: _Progress) -> tuple[Any, ...]:
        """Return the columns `MEASURED`."""
        run, trace, checked, bound = progress
        trace = [step for step in trace if step[0] <= latest_s(run.time_limit_s)]
        time_s, value = trace[-1] if trace else (None, None)
        integral = None if self.best is None else primal_integral(trace, self.best, run.time_limit_s)
        texts = self.text(value), self.text(bound), self.best_text
        gaps = self._gap(value), None if run.doubted else self._gap(bound)
        is_optimal = self.is_closed and self._gap(value) == 0
        return *texts, *gaps, is_optimal, time_s, integral, self.text(checked), self._gap(checked)

    def events(self, progress: _Progress) -> list[tuple[Any, ...]]:
        """Return the run's rows of `IMPROVEMENTS`."""
        run = progress.run
        rows: list[tuple[Any, ...]] = [
            (time_s, self.text(value), self._gap(value), "", None) for time_s, value in progress.trace
        ]
        rows += [(time_s, "", None, self.text(bound), self._gap(bound)) for time_s, bound in _read(run.bounds)]
        return [(run.instance, run.solver, run.repeat, *row) for row in sorted(rows, key=itemgetter(0))]

    def news(self) -> list[str]:
        # Only a checked solution is news, not a bare claim.
        finds = [(progress.checked, progress.run) for progress in self.runs if progress.checked is not None]
        if not finds:
            return []
        value, run = self.pick(finds, key=itemgetter(0))
        if not self._is_record(value):
            return []
        found, known = self.text(value), self.stored.best_known
        return [f"New best on {run.instance}: {run.solver} found {found}, where the best known was {known}."]

    def _is_record(self, value: Number | None) -> bool:
        if value is None or self.known is None:
            return False
        return self.goal.beats(value, self.known, self.stored.known_margin)

    def _gap(self, value: Number | None) -> float | None:
        return None if value is None or self.best is None else self.goal.gap(value, self.best)
