"""Follows one run from outside its worker, and kills the worker at a limit."""

from collections.abc import Callable
from time import perf_counter, thread_time, time

from backbench.core.contract import Solution
from backbench.core.errors import InputError, describe_exit
from backbench.core.records import Run
from backbench.judging.evidence import extend_trace

from .process import Request, WorkerDied, WorkerProcess
from .recorder import SLOW_CHECKING, checking_allowance_s

TICK_S = 0.02
MIN_WAIT_MEASURED_S = 0.002  # in a shorter run, waking the worker looks like waiting for a core


def monitor(
    worker: WorkerProcess, request: Request, on_solution: Callable[[Solution], None] | None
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
    run.libraries = worker.libraries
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


def _updated(before: Run, run: Run, solution: Solution | None) -> Run:
    """Complete a progress report, which leaves out what was sent before."""
    improved = run.value != before.value
    run.trace, run.bounds = before.trace, before.bounds
    run.solution = solution if improved or before.solution is None else before.solution
    if improved and run.value is not None:
        extend_trace(run.trace, run.time_s, run.value)
    if run.bound != before.bound and run.bound is not None:
        extend_trace(run.bounds, run.time_s, run.bound)
    return run


def _apply_memory_limit(run: Run, sampled_bytes: int, limit_bytes: int) -> None:
    run.memory_mb = max(run.memory_mb or 0, sampled_bytes / 2**20) or None
    if run.memory_mb and run.memory_mb * 2**20 > limit_bytes:
        if run.solution is None and not run.flaw:
            run.answer = None
        run.status, run.digest = "memout", None
        run.detail = f"it held {run.memory_mb:.0f} MB, over the limit of {limit_bytes >> 20} MB"
