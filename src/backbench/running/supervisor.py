"""Runs solvers in warm workers under hard limits. Whatever a solver does, it costs one run."""

import socket
import sys
from collections.abc import Callable
from dataclasses import replace
from random import Random
from time import monotonic
from typing import Any, Self

from backbench.catalog.generating import generate
from backbench.catalog.names import Solver
from backbench.core.contract import Solution, Task
from backbench.core.errors import InputError, describe_exit
from backbench.core.records import Case, Limits, Run
from backbench.judging.evidence import extend_trace
from backbench.problems.definition import Problem

from .process import WorkerDied, WorkerProcess
from .worker import pack

TICK_S = 0.02
LOAD_LIMIT_S = {"listed": 900, "other": 120}  # loading may compile
WARM_UP_S = 3.0


class Supervisor:
    """One worker for each solver, started when first needed. One run at a time."""

    def __init__(self, *, echo: bool = False, folder: str | None = None) -> None:
        """With `echo`, what solvers print goes to standard error. They start in `folder`."""
        self._echo, self._folder, self._host = echo, folder, socket.gethostname()
        self._workers: dict[Solver, WorkerProcess] = {}
        self._unwarmable: set[tuple[Solver, str]] = set()
        self._interrupted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.interrupt()
        for solver in list(self._workers):
            self.retire(solver)

    def interrupt(self) -> None:
        """End all workers and start no more. Safe from any thread; a run in progress is then worthless."""
        self._interrupted = True
        for worker in list(self._workers.values()):
            worker.interrupt()

    def retire(self, solver: Solver) -> int:
        """End the solver's worker, if it has one, and return its exit code."""
        worker = self._workers.pop(solver, None)
        return worker.close() if worker else 0

    def prepare(self, problem: Problem[Any], solver: Solver, task: Task, limits: Limits) -> None:
        """Load the solver and run it once on a tiny instance, so that no run is charged for either."""
        worker = self._load(problem, solver)
        key = (problem.reference, task)
        if key in worker.ready or solver.kind == "command" or (solver, problem.reference) in self._unwarmable:
            return
        name, family = next(iter(problem.families.items()))
        size = next(size for size in range(4, sys.maxsize) if family.has_size(size))
        try:
            tiny = Case(task, generate(problem, name, size, Random(0), {}))
        except InputError:  # a user's family need not have that size
            pass
        else:
            self._attend(problem, solver, tiny, replace(limits, time_s=WARM_UP_S))
        worker.ready.add(key)
        if solver not in self._workers:
            self._unwarmable.add((solver, problem.reference))
            self._load(problem, solver)

    def run(
        self,
        problem: Problem[Any],
        solver: Solver,
        case: Case,
        limits: Limits,
        *,
        on_solution: Callable[[Solution], None] | None = None,
        wants_tree: bool = False,
        warm: bool = True,
    ) -> Run:
        """`on_solution` hears of every solution under `count`, and of each better one under `optimize`."""
        try:
            if warm:
                self.prepare(problem, solver, case.task, limits)
            else:
                self._load(problem, solver)
        except InputError as error:
            run = Run(status="crashed", detail=str(error))
        else:
            run = self._attend(problem, solver, case, limits, on_solution, wants_tree)
        run.solver, run.host = solver.name, self._host
        return run

    def _load(self, problem: Problem[Any], solver: Solver) -> WorkerProcess:
        if solver in self._workers and not self._workers[solver].is_idle():
            self.retire(solver)
        if solver not in self._workers:
            self._workers[solver] = WorkerProcess(self._folder, self._echo)
        worker = self._workers[solver]
        if self._interrupted:
            worker.interrupt()
        if (problem.reference, "") not in worker.ready:
            worker.send("load", problem.reference, solver, sys.path if solver.kind == "function" else [])
            limit = LOAD_LIMIT_S["listed" if solver.kind == "listed" else "other"]
            try:
                reply = worker.receive(limit) or ("failed", f"it was still loading after {limit} s")
            except WorkerDied:
                reply = ("failed", f"its process {describe_exit(self.retire(solver))}")
            if reply[0] == "failed":
                self.retire(solver)
                raise InputError(f"{solver.spec or solver.name} will not load: {reply[1]}")
            worker.ready.add((problem.reference, ""))
            worker.resident_bytes()  # the first weighing is slow, so no run should meet it
        return worker

    def _attend(
        self,
        problem: Problem[Any],
        solver: Solver,
        case: Case,
        limits: Limits,
        on_solution: Callable[[Solution], None] | None = None,
        wants_tree: bool = False,
    ) -> Run:
        worker, fields = self._workers[solver], pack(problem, case.instance)
        wants = {"wants_all": on_solution is not None, "wants_tree": wants_tree}
        worker.send("run", problem.reference, case.task, fields, limits, wants)
        # A solver that notices the deadline needs a moment to unwind, and a large instance one to arrive.
        grace = min(0.1 + limits.time_s / 2, 1.0) + len(fields) * 1e-6
        run, peak = Run(), 0
        heard = weighed = monotonic()
        try:
            while True:
                message, now = worker.receive(TICK_S), monotonic()
                if message and message[0] == "done":
                    _, run, spoiled = message
                    if spoiled:
                        self.retire(solver)
                    return _weighed(run, peak, limits)
                if message and message[0] == "failed":
                    raise InputError(message[1])
                if message:
                    run = _updated(run, *message[1:])
                    if on_solution and message[2] is not None:
                        on_solution(message[2])
                    heard = now = monotonic()
                if now - weighed >= TICK_S:
                    peak, weighed = max(peak, worker.resident_bytes()), now
                if peak > limits.memory_bytes or run.time_s + now - heard > limits.time_s + grace:
                    run.detail = "killed: it did not stop at the deadline"
                    break
        except WorkerDied:
            now = monotonic()
            run.status, run.detail = "crashed", f"its process {describe_exit(self.retire(solver))}"
        self.retire(solver)
        run.time_s += now - heard
        return _weighed(run, peak, limits)


def _updated(before: Run, run: Run, solution: Solution | None) -> Run:
    """Progress reports leave out what was sent before."""
    improved = run.value != before.value
    run.trace = before.trace
    run.solution = solution if improved or before.solution is None else before.solution
    if improved and run.value is not None:
        extend_trace(run.trace, run.time_s, run.value)
    return run


def _weighed(run: Run, sampled_bytes: int, limits: Limits) -> Run:
    run.memory_mb = max(run.memory_mb or 0, sampled_bytes / 2**20) or None
    if run.memory_mb and run.memory_mb * 2**20 > limits.memory_bytes:
        if run.solution is None and not run.flaw:
            run.answer = None
        run.status, run.digest = "memout", None
        run.detail = f"it held {run.memory_mb:.0f} MB, over the limit of {limits.memory_bytes >> 20} MB"
    return run
