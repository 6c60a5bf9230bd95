"""Runs a plan: each missing run once, judged and stored as it finishes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from backbench.catalog import Solver
from backbench.errors import InputError
from backbench.instances import to_json
from backbench.judge import judge, references
from backbench.records import Case
from backbench.store import Store

from .plan import Series
from .runners import Assignment, Runner


@dataclass
class Conductor:
    store: Store
    experiment: int
    runner: Runner
    repeat: int
    resuming: bool
    advance: Callable[[int, str], None]
    """Hears how many more runs are done, and what runs next."""
    met: list[tuple[Series, Case]] = field(default_factory=list)
    """The instances so far, by position."""

    def conduct(self, plan: Sequence[Series]) -> None:
        self._measure((series, case, series.solvers) for series in plan for case in series.cases)
        # Families grow in step, so that there are enough instances to run side by side.
        growing = [(s, iter(s.growth.sizes), list(s.solvers), set[str]()) for s in plan if s.growth]
        while batch := [(s, case, solvers) for s, sizes, solvers, _ in growing if solvers for case in _next(s, sizes)]:
            first = len(self.met)
            self._measure(batch)
            for series, _, solvers, begun in growing:
                positions = [first + index for index, entry in enumerate(batch) if entry[0] is series]
                solvers[:] = self._keeping_up(solvers, positions, begun)

    def _keeping_up(self, solvers: list[Solver], positions: list[int], begun: set[str]) -> list[Solver]:
        """Those that finished more than half of their runs, or that have so far only declined."""
        runs = [run for position in positions for run in self.store.runs_of((self.experiment, position))]
        solved = Counter(run.solver for run in runs if run.status == "solved")
        begun |= {run.solver for run in runs if run.status != "unsupported"}
        return [
            s
            for s in solvers
            if positions and (2 * solved[s.name] > len(positions) * self.repeat or s.name not in begun)
        ]

    def _measure(self, batch: Iterable[tuple[Series, Case, list[Solver]]]) -> None:
        for assignment, runs in self.runner.run(self._assignments(batch)):
            problem, case, stored = assignment.problem, assignment.case, len(assignment.runs)
            if assignment.references is None:
                assignment.references = references(problem, case)
            assignment.runs += runs
            del assignment.turns[: len(runs)]
            self.store.record(
                (self.experiment, assignment.position),
                problem.name,
                case,
                "" if stored else to_json(problem, case.instance),
                assignment.runs,
                judge(problem, case, assignment.runs, assignment.references),
                stored=stored,
                complete=not assignment.turns,
                jobs=self.runner.jobs,
            )
            self.advance(len(runs), case.name)

    def _assignments(self, batch: Iterable[tuple[Series, Case, list[Solver]]]) -> Iterator[Assignment]:
        for series, case, solvers in batch:
            position = len(self.met)
            self.met.append((series, case))
            earlier = self.store.runs_of((self.experiment, position)) if self.resuming else []
            self.advance(len(earlier), case.name)
            # Each round starts with another solver, so that drift and cold caches touch all alike.
            turns = [
                (solvers[(index + repeat) % len(solvers)], repeat)
                for repeat in range(self.repeat)
                for index in range(len(solvers))
            ]
            if missing := turns[len(earlier) :]:
                yield Assignment(position, series.problem, case, missing, earlier)


def _next(series: Series, sizes: Iterator[int]) -> list[Case]:
    assert series.growth
    try:
        return series.growth.cases(series.problem, series.task, next(sizes))
    except (StopIteration, InputError):  # the end of the sizes, or the problem's own limit
        return []
