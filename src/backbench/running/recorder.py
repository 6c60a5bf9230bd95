"""The `search` that a solver gets: it keeps the clock, and turns the solver's reports into a `Run`."""

import sys
from collections.abc import Callable, Iterable
from copy import copy
from time import perf_counter, process_time, thread_time
from typing import Any, NoReturn, SupportsIndex

from backbench.core.contract import Search, Solution, Solve, Stop, Task
from backbench.core.errors import InputError, describe
from backbench.core.records import CHECKING_TOO_SLOW, Limits, Run, Status
from backbench.judging.evidence import Evidence
from backbench.problems.definition import Problem

from .tree import TreeBuilder

HEARTBEAT_S = 0.05
# Checking is free for the solver, but a run must end: it may add this many times the limit, plus a second.
CHECKING_FACTOR = 3

Listener = Callable[[Run, Solution | None], None]


class Recorder(Search):
    """`listener` hears of progress and of each solution that is news, so that they outlive a killed run."""

    def __init__(
        self,
        problem: Problem[Any],
        instance: Any,
        task: Task,
        limits: Limits,
        *,
        wants_all: bool = False,
        wants_tree: bool = False,
        listener: Listener = lambda run, solution: None,
    ) -> None:
        self.task, self.threads, self.wants_all = task, limits.threads, wants_all
        self._limit, self._listener = limits.time_s, listener
        self._run = Run()
        self._evidence = Evidence(problem, instance, task, self._run)
        self._tree = TreeBuilder() if wants_tree else None
        self._nodes, self._counts_nodes = 0, False
        self._ended: Status | None = None
        self._problem_error: InputError | None = None
        self._last_report: object = object()
        self._started = self._next_look = self._checking = self._checking_cpu = 0.0

    def record(self, solve: Solve, instance: Any) -> Run:
        """Run the solver on its own copy of the instance. Raises InputError if the problem's code fails."""
        run, cpu_before = self._run, process_time()
        self._started = perf_counter()
        self._next_look = self._started + min(self._limit, HEARTBEAT_S)
        try:
            returned = solve(instance, self)
            run.time_s = self._elapsed()
            # A solver that swallowed its Stop has not searched to the end, and claims nothing by returning.
            if self._ended is None and run.time_s <= self._limit:
                self._evidence.conclude(returned)
                self._ended = "solved"
        except BaseException as error:
            run.time_s = run.time_s or self._elapsed()
            if self._ended is None:
                self._ended = "memout" if isinstance(error, MemoryError) else "crashed"
                run.detail = describe(error)
        if self._problem_error:
            raise self._problem_error
        run.cpu_s = max(0.0, process_time() - cpu_before - self._checking_cpu)
        late = self._ended == "solved" and run.time_s > self._limit
        run.status = "timeout" if late or self._ended is None else self._ended
        run.tree = self._tree.tree() if self._tree else None
        self._copy_nodes()
        return run

    def node(self, depth: int | None = None) -> None:
        self._nodes += 1
        if self._tree and depth is not None:
            self._tree.node(depth)
        if perf_counter() >= self._next_look:
            self._look()

    def found(self, solution: Iterable[SupportsIndex]) -> None:
        if self._ended:
            raise Stop
        # The copy is the solver's work: a generator could hide any amount of search.
        given: Any = solution.tolist() if hasattr(solution, "tolist") else solution
        report = list(given) if isinstance(given, Iterable) and not isinstance(given, str | dict | set) else given
        if self.task != "optimize" or report != self._last_report:
            self._last_report = report
            self._check(report)
        if self.task == "find":
            self._end("solved")
        if self._checking > CHECKING_FACTOR * self._limit + 1:
            self._end("timeout", CHECKING_TOO_SLOW)
        self.check_deadline()

    def add_nodes(self, count: int) -> None:
        self._nodes += int(count)
        self._counts_nodes = True

    def check_deadline(self) -> None:
        if perf_counter() >= self._next_look:
            self._look()

    def time_left(self) -> float:
        return self._limit - self._elapsed()

    def built(self) -> None:
        self._run.build_s = self._elapsed()

    def give_up(self) -> NoReturn:
        self._end("timeout", "gave up before the limit" if self.time_left() > 0 else "")

    def decline(self, reason: str) -> NoReturn:
        self._end("unsupported", str(reason)[:300])

    def _elapsed(self) -> float:
        return perf_counter() - self._started - self._checking

    def _check(self, report: object) -> None:
        """Check a solution while the solver's clock stands still."""
        paused, paused_cpu, run = perf_counter(), thread_time(), self._run
        now, had_flaw = self._elapsed(), bool(run.flaw)
        try:
            news = self._evidence.add(report, now)
        except InputError as error:  # no fault of the solver, which must not get to catch it
            self._problem_error = error
            self._end("crashed")
        if self._tree and (news is not None or self.task != "optimize"):
            self._tree.solution()
        worth_telling = self.wants_all or self.task == "optimize" or (self.task == "count" and run.distinct == 1)
        if (news is not None and worth_telling) or bool(run.flaw) != had_flaw:
            self._tell(now, news)
        self._checking_cpu += thread_time() - paused_cpu
        self._checking += perf_counter() - paused

    def _look(self) -> None:
        left = self.time_left()
        if self._ended or left <= 0:
            self._end("timeout")
        self._tell(self._limit - left, None)
        self._next_look = perf_counter() + min(left, HEARTBEAT_S)

    def _tell(self, time_s: float, news: Solution | None) -> None:
        self._copy_nodes()
        progress = copy(self._run)
        progress.time_s, progress.listed, progress.trace, progress.solution = time_s, [], [], None
        self._listener(progress, news)

    def _copy_nodes(self) -> None:
        if self._nodes or self._counts_nodes:
            self._run.nodes, self._run.node_unit = min(self._nodes, sys.maxsize), str(self.node_unit)

    def _end(self, status: Status, detail: str = "") -> NoReturn:
        if self._ended is None:
            self._ended, self._run.detail, self._next_look = status, detail, 0.0
        raise Stop
