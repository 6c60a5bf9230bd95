"""Measures a run: its time, its processor time, its memory, and how long it waited for a core.

The `Clock` runs in the worker, and `Usage` looks at the worker from outside. Both build on the functions that follow
them, which ask the operating system. Where only Linux offers a service, there is a stand-in.
"""

import mmap
import os
import resource
import sys
import threading
import weakref
from contextlib import suppress
from functools import cache
from time import monotonic, perf_counter, process_time, thread_time

import psutil

from backbench.adapters.guards import DeadlineWatcher

STARTED, PAUSED_AT, CPU_AT_START = range(3)
CLOCK_BYTES = 24
IDLE_THREADS_CPU_S = 0.002  # libraries keep threads that wake now and then
# Listing processes takes a core from the solver for milliseconds, which a short run would feel.
SAMPLES_PER_LISTING = 5
# BACKBENCH_PORTABLE lets the tests take the other systems' path on Linux.
LINUX = sys.platform == "linux" and not os.environ.get("BACKBENCH_PORTABLE")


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
        self._own_cpu, self._children_cpu = process_time(), children_cpu()
        self._other_threads_cpu, self._threads = process_time() - thread_time(), thread_count()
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
        if threading.get_ident() != self._thread or has_children():
            return False
        watchers = sum(type(thread) is DeadlineWatcher for thread in threading.enumerate())
        if threading.active_count() - watchers > 1 or thread_count() - watchers > self._threads:
            return False
        # A native thread pool from before the run shows only by the processor time that it uses.
        return process_time() - thread_time() - self._other_threads_cpu < IDLE_THREADS_CPU_S + self.elapsed_s() / 200

    def own_cpu_s(self) -> float:
        return process_time() - self._own_cpu

    def children_cpu_s(self) -> float:
        return children_cpu() - self._children_cpu

    def cpu_since_start_s(self, total_s: float) -> float:
        """Return the run's share of `total_s`, the processor time that the worker and its children have ever used."""
        return max(0.0, total_s - self._cells[CPU_AT_START])


class Usage:
    def __init__(self, worker_pid: int) -> None:
        self._worker = psutil.Process(worker_pid)
        self._own_waiting = WaitCounter(worker_pid)
        self.reset()

    def reset(self) -> None:
        """Begin a run."""
        self.peak_bytes, self._samples, self._next_exact_sample = 0, 0, 0.0
        self._children: list[psutil.Process] = []
        self._waited_before_s, self._others_waited_s = self._own_waiting.read(), 0.0
        self._first_waits: dict[int, float] = {}

    def sample(self) -> None:
        self._samples += 1
        if self._samples % SAMPLES_PER_LISTING == 0:
            with suppress(psutil.Error):
                self._children = self._worker.children(recursive=True)
        for process in (self._worker, *self._children):
            for thread in thread_ids(process.pid):
                waited_s = WaitCounter(thread).read() or 0
                # The worker's threads may be older than the run. Its children are not.
                before_s = self._first_waits.setdefault(thread, waited_s if process is self._worker else 0)
                self._others_waited_s = max(self._others_waited_s, waited_s - before_s)
        resident = self._resident()
        self.peak_bytes = max(self.peak_bytes, *resident)
        # The sum counts a shared page in each process that has it, so it is only an upper bound.
        if sum(resident) > self.peak_bytes and (started := monotonic()) >= self._next_exact_sample:
            exact = self._proportional_bytes()
            # A process that lets go of its pages meanwhile leaves its share to be counted again in the others.
            if all(now >= 0.9 * before for before, now in zip(resident, self._resident())):
                self.peak_bytes = max(self.peak_bytes, exact)
            self._next_exact_sample = monotonic() + 4 * (monotonic() - started)

    def waited_s(self) -> float | None:
        """The longest that one thread has waited for a core in this run, if the system tells."""
        if (waited_s := self._own_waiting.read()) is None:
            return None
        return max(waited_s - (self._waited_before_s or 0), self._others_waited_s)

    def cpu_s(self) -> float:
        """All the processor time so far, of earlier runs too."""
        return tree_cpu(self._worker.pid, with_root=True)

    def _resident(self) -> list[int]:
        sizes = []
        for process in (self._worker, *self._children):
            try:
                sizes.append(process.memory_info().rss)
            except psutil.Error:
                sizes.append(0)
        return sizes

    def _proportional_bytes(self) -> int:
        """The total with each shared page counted once. It takes the kernel milliseconds for each gigabyte."""
        total = 0
        for process in (self._worker, *self._children):
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
        return total


def adopt_orphans() -> None:
    """Keep every descendant in this process's tree, even a daemon. Only Linux can."""
    if LINUX:
        import ctypes

        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def has_children() -> bool:
    """Whether this process has a child, without collecting one that has ended: the solver may want its status."""
    if not hasattr(os, "waitid"):  # macOS before Python 3.13
        return bool(psutil.Process().children())
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def children() -> set[int]:
    """Return the ids of this process's descendants."""
    if not has_children():
        return set()
    return {child.pid for child in psutil.Process().children(recursive=True)}


def thread_count() -> int:
    """Count this process's threads, native ones included. Only Linux tells; elsewhere it is 0."""
    return os.stat("/proc/self/task").st_nlink - 2 if LINUX else 0


def children_cpu() -> float:
    """The processor time of all this process's descendants, ended or not."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime + (tree_cpu(os.getpid(), with_root=False) if has_children() else 0)


def tree_cpu(root: int, *, with_root: bool) -> float:
    """The processor time of a process's living descendants, each with the children that it has collected."""
    total = 0.0
    with suppress(psutil.Error):
        parent = psutil.Process(root)
        for process in [*([parent] if with_root else []), *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                times = process.cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
    return total


def thread_ids(pid: int) -> list[int]:
    try:
        return list(map(int, os.listdir(f"/proc/{pid}/task")))
    except OSError:
        return []


class WaitCounter:
    """Reads for how many seconds a thread has been ready to run without getting a core. Only Linux tells."""

    def __init__(self, thread_id: int) -> None:
        self._descriptor: int | None = None
        if LINUX:
            with suppress(OSError):
                self._descriptor = os.open(f"/proc/{thread_id}/schedstat", os.O_RDONLY)
                weakref.finalize(self, os.close, self._descriptor)

    def read(self) -> float | None:
        try:
            return None if self._descriptor is None else int(os.pread(self._descriptor, 100, 0).split()[1]) / 1e9
        except OSError:  # the process has ended
            return None


@cache
def _proc_files() -> tuple[int, int] | None:
    try:
        return os.open("/proc/self/status", os.O_RDONLY), os.open("/proc/self/clear_refs", os.O_WRONLY)
    except OSError:
        return None


def reset_peak_memory() -> None:
    if LINUX and (files := _proc_files()):
        os.write(files[1], b"5")


def resident_memory() -> tuple[int, int]:
    """The resident bytes now, and at the peak since the last reset. Without Linux, both are the bytes now."""
    if LINUX and (files := _proc_files()):
        words = os.pread(files[0], 1 << 16, 0).partition(b"VmHWM:")[2].split(None, 4)  # PEAK kB VmRSS: NOW
        return int(words[3]) << 10, int(words[0]) << 10
    now = psutil.Process().memory_info().rss
    return now, now
