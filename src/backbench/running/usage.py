"""Measures, from outside, what a worker and its descendants use: memory, processor time, and waiting for a core."""

from contextlib import suppress
from time import monotonic

import psutil

from . import system

# Listing processes takes a core from the solver for milliseconds, which a short run would feel.
SAMPLES_PER_LISTING = 5


class Usage:
    def __init__(self, worker_pid: int) -> None:
        self._worker = psutil.Process(worker_pid)
        self._own_waiting = system.WaitCounter(worker_pid)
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
            for thread in system.thread_ids(process.pid):
                waited_s = system.WaitCounter(thread).read() or 0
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
        return system.tree_cpu(self._worker.pid, with_root=True)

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
