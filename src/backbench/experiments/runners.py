"""Does runs on this machine, one at a time or several instances side by side."""

import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Protocol

from backbench.catalog.solvers import Solver
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.running.supervisor import Supervisor


@dataclass(eq=False)
class Assignment:
    """The runs that one instance still needs in one round."""

    position: int
    problem: Problem[Any]
    case: Case
    solvers: list[Solver]
    """In the order to run them."""
    repeat: int
    runs: list[Run] = field(default_factory=list)
    """Those in the store."""
    references: list[Run] | None = None


class Runner(Protocol):
    @property
    def jobs(self) -> int:
        """How many runs go at once."""

    def run(self, assignments: Iterator[Assignment]) -> Iterator[tuple[Assignment, list[Run]]]:
        """Yields runs as they finish, each once."""


def run_in_turn(supervisor: Supervisor, assignment: Assignment, limits: Limits) -> Iterator[Run]:
    for solver in list(assignment.solvers):
        yield supervisor.run(assignment.problem, solver, assignment.case, limits, repeat=assignment.repeat)


@dataclass
class InTurn:
    """One run at a time. Judging and storing happen between runs, so they disturb no timing."""

    supervisor: Supervisor
    limits: Limits
    jobs: int = 1

    def run(self, assignments: Iterator[Assignment]) -> Iterator[tuple[Assignment, list[Run]]]:
        for assignment in assignments:
            for run in run_in_turn(self.supervisor, assignment, self.limits):
                yield assignment, [run]


@dataclass
class SideBySide:
    """A thread for each supervisor. The threads only wait: the work is in the workers."""

    supervisors: list[Supervisor]
    limits: Limits

    @property
    def jobs(self) -> int:
        return len(self.supervisors)

    def run(self, assignments: Iterator[Assignment]) -> Iterator[tuple[Assignment, list[Run]]]:
        news: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def work(supervisor: Supervisor, assignment: Assignment) -> Supervisor:
            for run in run_in_turn(supervisor, assignment, self.limits):
                news.put((assignment, [run]))
            return supervisor

        idle = list(self.supervisors)
        with threads_for(self.supervisors) as threads:
            while True:
                for assignment in islice(assignments, len(idle)):
                    threads.submit(work, idle.pop(), assignment).add_done_callback(news.put)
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
