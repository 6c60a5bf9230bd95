"""What an adapter needs when its library searches in native code: a watch on the deadline, and a safe callback."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from backbench.core.contract import Search


class DeadlineWatcher(threading.Thread):
    """A thread that does no work for the solver, so the clock may still pause while it lives."""


@contextmanager
def deadline_watch(search: Search, stop: Callable[[], object]) -> Iterator[None]:
    """Call `stop` from another thread once time is up. A library's own limit would count our checking too."""
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(min(max(search.time_left(), 0.01), 60)):
            if search.time_left() <= 0:
                stop()

    watcher = DeadlineWatcher(target=watch)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


@contextmanager
def guarded_callback(callback: Callable[..., object], stop: Callable[[], object]) -> Iterator[Callable[..., None]]:
    """Wrap `callback` so that no exception unwinds through native code. One calls `stop`, and is raised on exit."""
    raised: list[BaseException] = []

    def guarded(*arguments: object) -> None:
        if not raised:
            try:
                callback(*arguments)
            except BaseException as error:
                raised.append(error)
                stop()

    yield guarded
    if raised:
        raise raised[0]
