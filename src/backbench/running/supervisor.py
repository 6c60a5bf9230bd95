"""Runs solvers in warm workers under hard limits. Whatever a solver does, it costs one run."""

import os
import socket
import sys
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any, Self

from backbench.core.contract import Solution, Task
from backbench.core.errors import InputError, describe_exit
from backbench.core.instances import generate
from backbench.core.problem import Problem
from backbench.core.records import RESOLUTION_S, Case, Limits, Run
from backbench.core.solver import Solver

from .process import Request, WorkerDied, WorkerProcess, monitor
from .used_files import UsedFiles, Versions
from .worker import NoSolver, pack

LOAD_LIMIT_S, LISTED_LOAD_LIMIT_S = 120, 900  # loading may compile
WARM_UP_S = 3.0
SUSPENSION_S = 0.25


class Supervisor:
    """Does one run at a time, and keeps a worker for each solver, started when first needed."""

    def __init__(
        self,
        *,
        echo: bool = False,
        folder: str | None = None,
        watch: Callable[[Solver, Versions], None] | None = None,
    ) -> None:
        """Solvers start in `folder`. With `echo`, what they print goes to standard error.

        With `watch`, each run records the libraries and files that it used. `watch` is given them after each run for
        which the solver's files may have been read again.
        """
        self._echo, self._folder, self._watch = echo, folder, watch
        self._host = socket.gethostname()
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

    def prepare(self, problem: Problem[Any], solver: Solver, task: Task, limits: Limits, avoid: bytes = b"") -> None:
        """Load the solver and run it once on a tiny instance other than `avoid`, so that no run pays for either."""
        worker, key = self.load(problem, solver, limits), (problem.reference, task)
        if key in worker.ready or not solver.runs_in_worker or (solver, problem.reference) in self._unwarmable:
            return
        worker.ready.add(key)
        if tiny := _tiny_instance(problem, avoid):
            request = Request(problem.reference, task, tiny, replace(limits, time_s=WARM_UP_S))
            _, suspended_s = self._run_once(solver, request)
            if solver not in self._workers:
                if suspended_s < WARM_UP_S / 2:
                    self._unwarmable.add((solver, problem.reference))
                self.prepare(problem, solver, task, limits, avoid)

    def run(
        self,
        problem: Problem[Any],
        solver: Solver,
        case: Case,
        limits: Limits,
        *,
        repeat: int | None = None,
        on_solution: Callable[[Solution], None] | None = None,
        wants_tree: bool = False,
        warm: bool = True,
    ) -> Run:
        """Run a solver on a case. Give `repeat` if the time matters.

        `on_solution` hears of every solution under `count`, and of each better one under `optimize`.
        """
        seed = solver.seed(repeat or 0)
        request = Request(
            problem.reference, case.task, pack(problem, case.instance), limits, seed, bool(on_solution), wants_tree
        )
        worker, tolerance_s = self._workers.get(solver), SUSPENSION_S
        used_before = worker and worker.used
        if worker and repeat is not None and solver.runs_in_worker and worker.could_remember(request, repeat):
            self.retire(solver)
        while True:
            try:
                if warm:
                    self.prepare(problem, solver, case.task, limits, avoid=request.fields)
                else:
                    self.load(problem, solver, limits)
            except InputError as error:
                run = Run(status="crashed", detail=str(error), cause="will not load")
                break
            self._workers[solver].repeat = repeat
            run, suspended_s = self._run_once(solver, request, on_solution)
            # Solutions that were shown must not be shown again. The tolerance grows, as a machine may always stall.
            if on_solution or suspended_s < max(tolerance_s, run.time_s / 50):
                break
            self.retire(solver)
            tolerance_s *= 2
        is_same_code = (
            solver.runs_in_worker and worker and self._workers.get(solver) is worker and worker.used == used_before
        )
        if self._watch and not is_same_code:
            self._watch(solver, run.libraries)
        run.solver, run.repeat, run.host = solver.label, repeat or 0, self._host
        run.seed, run.source = seed, solver.origin
        return run

    def call(
        self,
        problem: Problem[Any],
        solver: Solver | None,
        limits: Limits,
        function: Callable[..., Any],
        *arguments: Any,
    ) -> Any:
        """Return `function(problem, *arguments)`, called in the solver's worker, or in one that holds no solver.

        The function must be importable. Raises WorkerDied at a limit or a crash, and InputError for an exception.
        """
        solver = solver or NoSolver(problem.name, problem.name)
        worker = self.load(problem, solver, limits)
        try:
            return worker.call(problem.reference, function, arguments, limits)
        except WorkerDied as error:
            code = self.retire(solver)
            raise WorkerDied(str(error) or f"its process {describe_exit(code)}") from None

    def _run_once(
        self, solver: Solver, request: Request, on_solution: Callable[[Solution], None] | None = None
    ) -> tuple[Run, float]:
        worker = self._workers[solver]
        run, suspended_s = monitor(worker, request, on_solution)
        is_ours = solver.is_listed and not request.problem.endswith(".py")  # those keep nothing between runs
        # The quick runs of a built-in solver are spared the time that this takes.
        run.libraries = worker.used if is_ours and run.time_s < 10 * RESOLUTION_S else worker.read_reports()
        if worker.is_closed:
            del self._workers[solver]
        elif run.time_s > RESOLUTION_S and not is_ours:
            worker.seen.add(request.key)
        return run, suspended_s

    def load(self, problem: Problem[Any], solver: Solver, limits: Limits) -> WorkerProcess:
        """Return an idle worker in which the solver is loaded. Raises InputError if it will not load."""
        worker = self._workers.get(solver)
        if not (worker and worker.is_idle()):
            self.retire(solver)
            used_files = UsedFiles(self._folder or os.getcwd(), problem, solver) if self._watch else None
            worker = self._workers[solver] = WorkerProcess(self._folder, self._echo, limits.threads, used_files)
        if self._interrupted:
            worker.interrupt()
        if (problem.reference, "") not in worker.ready:
            try:
                failure = worker.load(
                    problem.reference, solver, LISTED_LOAD_LIMIT_S if solver.is_listed else LOAD_LIMIT_S
                )
            except WorkerDied:
                failure = f"its process {describe_exit(self.retire(solver))}"
            if failure:
                self.retire(solver)
                raise InputError(f"{solver.spec or solver.label} will not load: {failure}")
        return worker


def _tiny_instance(problem: Problem[Any], avoid: bytes) -> bytes | None:
    if not problem.families:
        return None
    name, family = next(iter(problem.families.items()))
    least = next(size for size in range(4, sys.maxsize) if family.has_size(size))
    try:
        tiny = (pack(problem, generate(problem, name, size, Random(0), {})) for size in (least, least + family.step))
        return next((fields for fields in tiny if fields != avoid), None)
    except InputError:  # a user's family need not have that size
        return None
