"""Adds up the jobs of a count, on as many threads as the search allows."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from queue import SimpleQueue
from threading import Event, Lock

from backbench.core.contract import Search

from .queens_board import Job, Progress


def add_up(jobs: Iterator[Job], search: Search) -> int:
    """Run the jobs and return the sum of their counts.

    Kernels release the GIL, so the threads run in parallel. Only the calling thread uses `search`.
    """
    if search.threads == 1:
        return _tally(chain.from_iterable(jobs), search)
    reports: SimpleQueue[Progress | None] = SimpleQueue()
    handing_out, stopped = Lock(), Event()

    def next_job() -> Job | None:
        with handing_out:
            return next(jobs, None)

    def work() -> None:
        try:
            for progress in chain.from_iterable(iter(next_job, None)):
                reports.put(progress)
                if stopped.is_set():
                    return
        finally:
            reports.put(None)

    with ThreadPoolExecutor(search.threads) as pool:
        try:
            workers = [pool.submit(work) for _ in range(search.threads)]
            # Each worker ends its reports with one None.
            total = sum(_tally(iter(reports.get, None), search) for _ in workers)
        finally:
            stopped.set()
    for worker in workers:
        worker.result()  # raises a worker's error, since the total would then be too low
    return total


def _tally(slices: Iterable[Progress], search: Search) -> int:
    total = 0
    for solutions, nodes in slices:
        total += solutions
        search.add_nodes(nodes)
        search.check_deadline()
    return total
