"""Runs solvers in warm workers under hard limits. Whatever a solver does, it costs one run.

The `Supervisor` decides when a solver needs a new worker, and when a run must be made again. A `WorkerProcess` is its
end of one worker. `monitor` follows one run from outside, and kills the worker at a limit.
"""

import os
import pickle
import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from random import Random
from time import perf_counter, thread_time, time
from typing import Any, NamedTuple, Self

import psutil

from backbench.core.contract import Task
from backbench.core.errors import InputError, describe_exit
from backbench.core.instances import generate
from backbench.core.problem import Problem
from backbench.core.records import RESOLUTION_S, Case, Limits, Run
from backbench.core.solver import Solver
from backbench.core.values import AnySolution, Assignment
from backbench.judging.after_run import check_run, give_up_checking
from backbench.judging.evidence import extend_trace, keep_unchecked

from .measuring import CLOCK_BYTES, Clock, Usage
from .recorder import SLOW_CHECKING, checking_allowance_s
from .used_files import UsedFiles, Versions
from .worker import Channel, NoSolver, pack

LOAD_LIMIT_S, LISTED_LOAD_LIMIT_S = 120, 900  # loading may compile
WARM_UP_S = 3.0
SUSPENSION_S = 0.25
MIN_CHECKING_S = 10.0  # a short limit must not leave the best solution unchecked
TICK_S = 0.02
MIN_WAIT_MEASURED_S = 0.002  # in a shorter run, waking the worker looks like waiting for a core


class Request(NamedTuple):
    problem: str
    task: Task
    fields: bytes
    limits: Limits
    seed: int = 1
    wants_all: bool = False
    wants_tree: bool = False

    @property
    def key(self) -> int:
        """The same for any two requests of one task on one instance."""
        return hash((self.task, self.fields))


class WorkerDied(Exception):
    """A worker ended without a reply, by a crash or at a limit."""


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

    def keep_only(self, problem: Problem[Any], solver: Solver) -> None:
        """End the workers of all other solvers, so that a long line of settings does not fill the memory.

        A model or a built-in solver starts each search afresh. So it is spared a new worker and its imports: it keeps
        its own for any seed, or takes over that of another of its settings.
        """
        starts_afresh = solver.is_model or (solver.is_listed and not problem.reference.endswith(".py"))
        for other in self._workers.keys() - {solver}:
            if starts_afresh and other.origin == solver.origin and solver not in self._workers:
                self._workers[solver] = self._workers.pop(other)
                self._workers[solver].ready.clear()
            elif not isinstance(other, NoSolver):
                self.retire(other)
        if starts_afresh and (worker := self._workers.get(solver)):
            worker.repeat, worker.seen = None, set()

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
        on_solution: Callable[[AnySolution], None] | None = None,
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
            run, suspended_s = self._run_once(solver, request, None if problem.complete else on_solution)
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
        if run.unchecked:
            run, valid = self._check_after_run(problem, case, run, limits)
            for solution in valid if on_solution else ():
                on_solution(solution)  # type: ignore[misc]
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

    def _check_after_run(
        self, problem: Problem[Any], case: Case, run: Run, limits: Limits
    ) -> tuple[Run, list[AnySolution]]:
        """Make costly checks in a worker of their own, so that they cost the run neither time nor memory."""
        time_s = max(checking_allowance_s(limits), MIN_CHECKING_S)
        allowed = Limits(2 * time_s, max(limits.memory_bytes, Limits.memory_bytes))
        try:
            run, valid = self.call(problem, None, allowed, check_run, case.instance, case.task, run, time_s)
        except WorkerDied as error:
            return give_up_checking(run, case.task, str(error)), []
        return run, valid

    def _run_once(
        self, solver: Solver, request: Request, on_solution: Callable[[AnySolution], None] | None = None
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

    def load(self, problem: Problem[Any], solver: Solver, limits: Limits) -> "WorkerProcess":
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


def _environment(threads: int) -> dict[str, str]:
    """Return a worker's environment, with the variables that affect results fixed. Dask sets them all otherwise."""
    inherited = {name: value for name, value in os.environ.items() if name != "MALLOC_TRIM_THRESHOLD_"}
    pools = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    # With a fixed seed, sets of strings iterate alike in every worker, so node counts repeat.
    return inherited | pools | {"PYTHONHASHSEED": "0"}


class WorkerProcess:
    usage: Usage
    """There once something is loaded."""

    def __init__(self, folder: str | None, echo: bool, threads: int, used_files: UsedFiles | None) -> None:
        ours, theirs = socket.socketpair()
        self._used_files, reports = used_files, [used_files.folder] if used_files else []
        output = 2 if echo else subprocess.DEVNULL
        with theirs, tempfile.TemporaryFile() as shared:
            shared.write(bytes(CLOCK_BYTES))
            shared.flush()
            self.clock, descriptors = Clock(shared.fileno()), [theirs.fileno(), shared.fileno()]
            # A new interpreter, not multiprocessing, which would run the user's script again.
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "backbench.running.keeper", *map(str, descriptors), *reports],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                bufsize=0,
                pass_fds=descriptors,
                cwd=folder,
                env=_environment(threads) | (used_files.environment() if used_files else {}),
                start_new_session=True,
            )
        self._channel = Channel(ours)
        self._poll = select.poll()
        self._poll.register(ours, select.POLLIN)
        self.ready: set[tuple[str, str]] = set()
        """The problems that are loaded, each with "" and with the tasks that are warmed up."""
        self.is_exact: dict[str, bool] = {}
        self.used: Versions = ()
        """The libraries and files that it has used so far, if it was asked to report them."""
        self.used_to_load: Versions = ()
        self.seen: set[int] = set()
        """Hashes of the tasks and instances on which a solver's cache could save a measurable time."""
        self.repeat: int | None = None
        self.is_closed = False

    def load(self, problem: str, solver: Solver, limit_s: int) -> str:
        """Load a solver for a problem. Returns why that failed, or nothing."""
        self._send("load", problem, solver)
        # Second by second, so that a suspension counts as one.
        reply = next(filter(None, (self.receive(1) for _ in range(limit_s))), None)
        if not reply or reply[0] == "failed":
            return reply[1] if reply else f"it was still loading after {limit_s} s"
        try:
            self.usage = Usage(reply[1])
        except psutil.NoSuchProcess:
            raise WorkerDied from None
        self.ready.add((problem, ""))
        self.is_exact[problem] = reply[2]
        self.used_to_load = self.read_reports()
        return ""

    def begin(self, request: Request) -> None:
        """Start a run. It is sent in built-in types, as pickle imports each class's module, which a quick run feels."""
        problem, task, fields, limits, *options = request
        self._send("run", problem, task, fields, vars(limits), *options)

    def call(self, problem: str, function: Callable[..., object], arguments: tuple[Any, ...], limits: Limits) -> Any:
        self.usage.reset()
        self._send("call", problem, function, arguments)
        deadline = perf_counter() + limits.time_s
        while not (reply := self.receive(TICK_S)):
            self.usage.sample()
            if self.usage.peak_bytes > limits.memory_bytes:
                raise WorkerDied(f"it held more than {limits.memory_bytes >> 20} MB")
            if perf_counter() > deadline:
                raise WorkerDied(f"it took more than {limits.time_s:g} s")
        if reply[0] == "failed":
            raise InputError(reply[1])
        return reply[1]

    def could_remember(self, request: Request, repeat: int) -> bool:
        """Whether the run could profit from an earlier one here. For fairness, a new round always could."""
        return self.repeat not in (None, repeat) or request.key in self.seen

    def read_reports(self) -> Versions:
        if self._used_files and not self.is_closed:
            self.used = self._used_files.versions(self._keeper.pid)
        return self.used

    def _send(self, *request: object) -> None:
        if self._used_files:
            self._used_files.begin()
        with suppress(ConnectionError):  # `receive` will find out why
            self._channel.send(*request)

    def receive(self, timeout_s: float) -> tuple[Any, ...] | None:
        try:
            if not (self._channel.has_unread or self._poll.poll(timeout_s * 1000)):
                return None
            reply: tuple[Any, ...] = self._channel.receive()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied from None
        return reply

    def is_idle(self) -> bool:
        """False if it has died or sent anything since its last run."""
        return not (self._channel.has_unread or self._poll.poll(0))

    def interrupt(self) -> None:
        """Tell the keeper to end everything. Safe from any thread."""
        assert self._keeper.stdin
        with suppress(OSError, ValueError):
            self._keeper.stdin.write(b"x")

    def close(self) -> int:
        """End everything. Returns the worker's exit code, or the negative of its signal."""
        assert self._keeper.stdin
        self.interrupt()
        code = self._keeper.wait()
        self.read_reports()
        self.is_closed = True
        if self._used_files:
            self._used_files.close()
        self._keeper.stdin.close()
        self._channel.socket.close()
        return 128 - code if code > 128 else code


def monitor(
    worker: WorkerProcess, request: Request, on_solution: Callable[[AnySolution], None] | None
) -> tuple[Run, float]:
    """Have the worker do a run. Returns it, and the longest time for which this process was suspended meanwhile."""
    clock, usage, limits = worker.clock, worker.usage, request.limits
    # A solver that notices the deadline needs a moment to unwind.
    deadline_s = limits.time_s + min(0.1 + limits.time_s / 2, 1.0)
    # The clock also stands while a large instance is unpacked.
    longest_pause_s = checking_allowance_s(limits) + 5 + len(request.fields) * 2e-6
    run, stalls = Run(is_exact=worker.is_exact[request.problem]), _Stalls()
    usage.reset()
    clock.reset()
    began = heard = sampled = perf_counter()
    worker.begin(request)
    try:
        while True:
            kind, *content = worker.receive(TICK_S) or ("",)
            stalls.look()
            if kind == "failed":
                raise InputError(content[0])
            if kind == "done":
                run, is_reusable = content
                break
            if kind == "progress":
                run = _updated(run, *content)
                if on_solution and content[1] is not None:
                    on_solution(content[1])
                heard = perf_counter()
            if (now := perf_counter()) - sampled >= TICK_S:
                usage.sample()
                sampled = now
            is_stuck_checking = min(clock.paused_s(), now - heard) > longest_pause_s
            if is_stuck_checking or clock.elapsed_s() > deadline_s or usage.peak_bytes > limits.memory_bytes:
                is_reusable = False
                _note_kill(run, worker, is_stuck_checking)
                break
    except WorkerDied:
        run.time_s, is_reusable = clock.elapsed_s(), False
        run.status, run.cause = "crashed", describe_exit(worker.close())
        run.detail = f"its process {run.cause}"
    if run.time_s > MIN_WAIT_MEASURED_S and (waited_s := usage.waited_s()) is not None:
        # Threads also wait for each other, which loses nothing while one of them works.
        idle_s = max(0.0, run.time_s - (run.cpu_s or 0) / limits.threads)
        run.waited_s = min(idle_s, run.time_s * waited_s / (perf_counter() - began))
    stalls.look()
    if not (is_reusable or worker.is_closed):
        worker.close()
    _apply_memory_limit(run, usage.peak_bytes, limits.memory_bytes)
    return run, stalls.longest_s


class _Stalls:
    """Detects a suspension as a long gap between two calls of `look`. It uses the date, which advances in sleep."""

    def __init__(self) -> None:
        self.longest_s, self._last = 0.0, time() - thread_time()

    def look(self) -> None:
        now = time() - thread_time()  # our own work is no stall
        self.longest_s, self._last = max(self.longest_s, now - self._last), now


def _note_kill(run: Run, worker: WorkerProcess, is_stuck_checking: bool) -> None:
    if run.status == "solved":  # under `find`, one thread found a solution and another did not stop
        return
    run.time_s, run.cpu_s = worker.clock.elapsed_s(), worker.clock.cpu_since_start_s(worker.usage.cpu_s())
    if is_stuck_checking:
        run.detail, run.cause = SLOW_CHECKING, "slow-checking"
    else:
        run.detail, run.cause = "killed: it did not stop at the deadline", "killed"


def _updated(before: Run, run: Run, solution: AnySolution | None) -> Run:
    """Complete a progress report, which leaves out what was sent before."""
    improved = run.value != before.value
    run.trace, run.bounds, run.unchecked = before.trace, before.bounds, before.unchecked
    if run.solutions_reported and isinstance(solution, Assignment):
        keep_unchecked(run.unchecked, run.time_s, solution)
        solution = None
    run.solution = solution if improved or before.solution is None else before.solution
    if improved and run.value is not None:
        extend_trace(run.trace, run.time_s, run.value)
    if run.bound != before.bound and run.bound is not None:
        extend_trace(run.bounds, run.time_s, run.bound)
    return run


def _apply_memory_limit(run: Run, sampled_bytes: int, limit_bytes: int) -> None:
    run.memory_mb = max(run.memory_mb or 0, sampled_bytes / 2**20) or None
    if run.memory_mb and run.memory_mb * 2**20 > limit_bytes:
        if run.solution is None and not (run.flaw or run.unchecked):
            run.answer = None
        run.status, run.digest = "memout", None
        run.detail = f"it held {run.memory_mb:.0f} MB, over the limit of {limit_bytes >> 20} MB"
