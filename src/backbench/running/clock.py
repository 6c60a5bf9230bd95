"""The clock that times a run."""

import mmap
import threading
from time import perf_counter, process_time, thread_time

from backbench.adapters.guards import DeadlineWatcher

from . import system

STARTED, PAUSED_AT, CPU_AT_START = range(3)
CLOCK_BYTES = 24
IDLE_THREADS_CPU_S = 0.002  # libraries keep threads that wake now and then


class Clock:
    """Measures wall time without the pauses, in shared memory, where the supervisor can read it at any moment."""

    def __init__(self, descriptor: int = -1) -> None:
        self._cells = memoryview(mmap.mmap(descriptor, CLOCK_BYTES)).cast("d")
        self.paused_total_s = 0.0

    def reset(self) -> None:
        """Set the clock to zero, paused until `start`."""
        self._cells[STARTED] = self._cells[PAUSED_AT] = perf_counter()
        self._cells[CPU_AT_START] = float("inf")

    def start(self) -> None:
        self.paused_total_s, self._thread = 0.0, threading.get_ident()
        self._own_cpu, self._children_cpu = process_time(), system.children_cpu()
        self._other_threads_cpu, self._threads = process_time() - thread_time(), system.thread_count()
        self._cells[CPU_AT_START] = self._own_cpu + self._children_cpu
        self._cells[STARTED] = perf_counter()
        self._cells[PAUSED_AT] = 0.0

    def elapsed_s(self) -> float:
        return (self._cells[PAUSED_AT] or perf_counter()) - self._cells[STARTED]

    def pause(self, since: float) -> None:
        self._cells[PAUSED_AT], self._cpu_at_pause = since, (thread_time(), process_time())

    def resume(self) -> None:
        cpu_s = thread_time() - self._cpu_at_pause[0]
        others_cpu_s = max(0.0, process_time() - self._cpu_at_pause[1] - cpu_s)
        self._own_cpu += cpu_s
        self._cells[CPU_AT_START] += cpu_s
        paused_s = max(0.0, self.paused_s() - others_cpu_s)  # a waiting thread pool may have woken meanwhile
        self.paused_total_s += paused_s
        self._cells[STARTED] += paused_s
        self._cells[PAUSED_AT] = 0.0

    def paused_s(self) -> float:
        """How long the present pause has lasted."""
        since = self._cells[PAUSED_AT]
        return since and perf_counter() - since

    def may_pause(self) -> bool:
        """Whether the solver has only the calling thread. Another thread or a child would go on working in a pause."""
        if threading.get_ident() != self._thread or system.has_children():
            return False
        watchers = sum(type(thread) is DeadlineWatcher for thread in threading.enumerate())
        if threading.active_count() - watchers > 1 or system.thread_count() - watchers > self._threads:
            return False
        # A native thread pool from before the run shows only by the processor time that it uses.
        return process_time() - thread_time() - self._other_threads_cpu < IDLE_THREADS_CPU_S + self.elapsed_s() / 200

    def own_cpu_s(self) -> float:
        return process_time() - self._own_cpu

    def children_cpu_s(self) -> float:
        return system.children_cpu() - self._children_cpu

    def cpu_since_start_s(self, total_s: float) -> float:
        """Return the run's share of `total_s`, the processor time that the worker and its children have ever used."""
        return max(0.0, total_s - self._cells[CPU_AT_START])
