"""Carries out a plan: does each missing run once, and judges and stores it as soon as it finishes.

`Execution` hands out a `WorkOrder` for each instance and round. A `Runner` does its runs: `InTurn` one at a time,
`SideBySide` several instances at once, or a cluster.
"""

import queue
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any, NamedTuple, Protocol

from backbench.core.errors import InputError
from backbench.core.instances import to_json
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Solver
from backbench.core.text import printable
from backbench.judging.judge import judge
from backbench.running.brute_force import run_references
from backbench.running.supervisor import Supervisor

from .identity import Identity
from .plan import Batch
from .reusing import EarlierRuns
from .store import JudgedInstance, Setup, Store, StoredInstance


@dataclass(eq=False)
class WorkOrder:
    """The runs that one instance still needs in one round."""

    position: int
    problem: Problem[Any]
    case: Case
    solvers: list[Solver]
    """In the order to run them."""
    repeat: int
    runs: list[Run] = field(default_factory=list)
    """Those in the store."""
    references: Sequence[Run] | None = None
    trial_limits: Limits | None = None
    """For a trial of `tune`, which has limits of its own, and whose solver replaces the one before."""


class Runner(Protocol):
    @property
    def jobs(self) -> int:
        """How many runs go at once."""

    def run(self, orders: Iterator[WorkOrder]) -> Iterator[tuple[WorkOrder, list[Run]]]:
        """Yields runs as they finish, each once."""


def run_in_turn(supervisor: Supervisor, order: WorkOrder, limits: Limits) -> Iterator[Run]:
    for solver in list(order.solvers):
        if order.trial_limits:
            supervisor.keep_only(order.problem, solver)
        yield supervisor.run(order.problem, solver, order.case, order.trial_limits or limits, repeat=order.repeat)


@dataclass
class InTurn:
    """One run at a time. Judging and storing happen between runs, so they disturb no timing."""

    supervisor: Supervisor
    limits: Limits
    jobs: int = 1

    def run(self, orders: Iterator[WorkOrder]) -> Iterator[tuple[WorkOrder, list[Run]]]:
        for order in orders:
            for run in run_in_turn(self.supervisor, order, self.limits):
                yield order, [run]


@dataclass
class SideBySide:
    """A thread for each supervisor. The threads only wait: the work is in the workers."""

    supervisors: list[Supervisor]
    limits: Limits

    @property
    def jobs(self) -> int:
        return len(self.supervisors)

    def run(self, orders: Iterator[WorkOrder]) -> Iterator[tuple[WorkOrder, list[Run]]]:
        news: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def work(supervisor: Supervisor, order: WorkOrder) -> Supervisor:
            for run in run_in_turn(supervisor, order, self.limits):
                news.put((order, [run]))
            return supervisor

        idle = list(self.supervisors)
        with threads_for(self.supervisors) as threads:
            while True:
                for order in islice(orders, len(idle)):
                    threads.submit(work, idle.pop(), order).add_done_callback(news.put)
                if len(idle) == self.jobs:
                    return
                if isinstance(item := news.get(), tuple):
                    yield item
                else:
                    idle.append(item.result())


@contextmanager
def threads_for(supervisors: list[Supervisor]) -> Iterator[ThreadPoolExecutor]:
    """Lend a thread for each supervisor. An error interrupts them all, so that no thread is waited for."""
    with ThreadPoolExecutor(len(supervisors)) as threads:
        try:
            yield threads
        except BaseException:
            for supervisor in supervisors:
                supervisor.interrupt()
            raise


class Lineup(NamedTuple):
    """An instance of the experiment, with the solvers that run on it."""

    problem: Problem[Any]
    case: Case
    solvers: list[Solver]


@dataclass
class _Growing:
    """A batch under `--sizes auto`, with the sizes and solvers that it has left."""

    batch: Batch
    sizes: Iterator[int]
    solvers: list[Solver]
    begun: set[str] = field(default_factory=set)
    """The solvers that have done more than decline."""

    def next_lineups(self) -> list[Lineup]:
        batch = self.batch
        assert batch.growth
        try:
            cases = batch.growth.cases(batch.problem, batch.task, next(self.sizes)) if self.solvers else []
        except (StopIteration, InputError):  # the end of the sizes, or the problem's own limit
            return []
        return [Lineup(batch.problem, case, self.solvers) for case in cases]

    def drop_stragglers(self, runs: list[Run]) -> None:
        """Keep the solvers that finished more than half of this size's runs, or that have so far only declined.

        A heuristic finishes if it ends in time with something to show.
        """
        tried = Counter(run.solver for run in runs)
        solved = Counter(
            run.solver
            for run in runs
            if run.status == "solved" or (run.status == "unproved" and run.answer is not None)
        )
        self.begun |= {run.solver for run in runs if run.status != "unsupported"}
        kept = {name for name in tried if 2 * solved[name] > tried[name] or name not in self.begun}
        self.solvers = [solver for solver in self.solvers if solver.label in kept]


@dataclass
class Execution:
    store: Store
    experiment: int
    runner: Runner
    supervisor: Supervisor
    """For brute force alone."""
    limits: Limits
    rounds: int
    resuming: bool
    setup: Setup
    identities: Mapping[tuple[str, str], Identity]
    """By problem and label."""
    reusable: EarlierRuns | None
    advance: Callable[[int, str], None]
    """Hears how many more runs are done, and on which instance."""
    lineups: dict[int, Lineup] = field(default_factory=dict)
    """The instances so far, by position."""

    def __post_init__(self) -> None:
        # After resuming, a family may grow further than before, so stored instances are found by name, not by order.
        stored = self.store.positions(self.experiment)
        self._stored_positions = {name: position for position, name in stored.items()}
        self._free_positions = (position for position in count() if position not in stored)

    def run(self, plan: Sequence[Batch]) -> None:
        """Each round covers all instances, as it needs new workers: a solver might remember the round before."""
        fixed = (Lineup(batch.problem, case, batch.solvers) for batch in plan for case in batch.cases)
        self._measure(list(map(self._add, fixed)))
        self._grow([_Growing(batch, iter(batch.growth.sizes), batch.solvers) for batch in plan if batch.growth])
        for repeat in range(1, self.rounds):
            self._measure(self.lineups, repeat)

    def _add(self, lineup: Lineup) -> int:
        """Give an instance its position."""
        position = self._stored_positions.pop(printable(lineup.case.name), None)
        if position is None:
            position = next(self._free_positions)
        self.lineups[position] = lineup
        return position

    def _grow(self, families: list[_Growing]) -> None:
        """The families grow in step, so that there are enough instances to run side by side."""
        while any(positions := [list(map(self._add, family.next_lineups())) for family in families]):
            self._measure(position for own in positions for position in own)
            for family, own in zip(families, positions):
                runs = [run for at in self._without_copies(own) for run in self.store.runs_of((self.experiment, at))]
                family.drop_stragglers([run for run in runs if run.repeat == 0])

    def _without_copies(self, positions: list[int]) -> Iterable[int]:
        first: dict[str, int] = {}
        for position in positions:
            problem, case, _ = self.lineups[position]
            first.setdefault(to_json(problem, case.instance), position)
        return first.values()

    def _measure(self, positions: Iterable[int], repeat: int = 0) -> None:
        for order, runs in self.runner.run(self._orders(positions, repeat)):
            for solver, run in zip(order.solvers, runs):
                run.source, run.identity = self.identities[order.problem.name, solver.label]
                run.jobs = self.runner.jobs
            self._record(order, runs)
        self.store.flush()

    def _record(self, order: WorkOrder, runs: list[Run]) -> None:
        problem, case, stored = order.problem, order.case, len(order.runs)
        if order.references is None:
            order.references = run_references(self.supervisor, problem, case, self.limits)
        order.runs += runs
        done = {run.solver for run in runs}
        order.solvers = [solver for solver in order.solvers if solver.label not in done]
        data = "" if stored else to_json(problem, case.instance)
        instance = StoredInstance(problem.name, problem.goal, case, data, order.references, self.setup)
        ruling = judge(problem, case, order.runs, order.references)
        self.store.record(
            (self.experiment, order.position),
            JudgedInstance(instance, order.runs, ruling),
            stored=stored,
            complete=not order.solvers and order.repeat == self.rounds - 1,
        )
        self.advance(len(runs), case.name)

    def _orders(self, positions: Iterable[int], repeat: int) -> Iterator[WorkOrder]:
        for position in positions:
            problem, case, solvers = self.lineups[position]
            earlier = self.store.runs_of((self.experiment, position)) if self.resuming or repeat else []
            done = {run.solver for run in earlier if run.repeat == repeat}
            self.advance(len(done), case.name)
            # Each round starts with another solver, so that drift and cold caches touch all alike.
            first = repeat % len(solvers)
            missing = [solver for solver in solvers[first:] + solvers[:first] if solver.label not in done]
            order = WorkOrder(position, problem, case, missing, repeat, earlier)
            if earlier and missing:
                order.references = self.store.instance((self.experiment, position)).outside
            if self.reusable and missing:
                labels = [solver.label for solver in missing]
                data = to_json(problem, case.instance)
                if reused := self.reusable.find(problem.name, case.task, data, labels, repeat):
                    self._record(order, reused)
            if order.solvers:
                yield order
