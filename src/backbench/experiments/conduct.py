"""Runs a plan: each missing run once, judged and stored as it finishes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from backbench.catalog.generating import to_json
from backbench.catalog.names import Solver
from backbench.core.errors import InputError
from backbench.core.records import Case, Run
from backbench.experiments.store import Store
from backbench.judging.judge import judge, references

from .plan import Series
from .runners import Assignment, Runner


@dataclass
class _Growing:
    """A series under `--sizes auto`, with the sizes and solvers that it has left."""

    series: Series
    sizes: Iterator[int]
    solvers: list[Solver]
    begun: set[str] = field(default_factory=set)
    """The solvers that have done more than decline."""

    def next_cases(self) -> list[Case]:
        series = self.series
        assert series.growth
        try:
            return series.growth.cases(series.problem, series.task, next(self.sizes)) if self.solvers else []
        except (StopIteration, InputError):  # the end of the sizes, or the problem's own limit
            return []

    def drop_stragglers(self, runs: list[Run]) -> None:
        """Keep those that finished more than half of this size's runs, or that have so far only declined."""
        tried = Counter(run.solver for run in runs)
        solved = Counter(run.solver for run in runs if run.status == "solved")
        self.begun |= {run.solver for run in runs if run.status != "unsupported"}
        kept = {name for name in tried if 2 * solved[name] > tried[name] or name not in self.begun}
        self.solvers = [solver for solver in self.solvers if solver.name in kept]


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
        growing = [_Growing(each, iter(each.growth.sizes), each.solvers) for each in plan if each.growth]
        while batch := [(each, case) for each in growing for case in each.next_cases()]:
            first = len(self.met)
            self._measure((each.series, case, each.solvers) for each, case in batch)
            for each in growing:
                positions = [position for position, (owner, _) in enumerate(batch, first) if owner is each]
                each.drop_stragglers([run for at in positions for run in self.store.runs_of((self.experiment, at))])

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
