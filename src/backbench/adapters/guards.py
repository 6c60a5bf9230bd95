"""What the adapters share: the user's settings, a thread that watches the deadline, and a safe callback."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from backbench.core.contract import Search

SEED = "the run's seed"


def settings_for(engine: str, names: Collection[str], search: Search) -> Mapping[str, Any]:
    """Return the user's settings. A solver that chooses between engines may hold another's, and then declines."""
    if foreign := [name for name in search.settings if name not in names]:
        search.decline(f"{engine} has no setting {', '.join(foreign)}")
    return search.settings


def note_parameters(search: Search, engine: str, changed: Mapping[str, object]) -> None:
    """Tell the report which parameters of the engine are not at their defaults."""
    listed = ", ".join(f"{name}={getattr(value, 'name', value)}" for name, value in sorted(changed.items()))
    search.parameters = f"{engine}: {listed or 'its defaults'}"


class DeadlineWatcher(threading.Thread):
    """A thread that only watches the deadline. It does no solving, so the run's clock may be paused while it runs."""


@contextmanager
def deadline_watch(search: Search, stop: Callable[[], object]) -> Iterator[None]:
    """Call `stop` from another thread at the deadline. A library's own time limit would include our checking time."""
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
    """Wrap `callback` to keep exceptions out of native code: the first calls `stop`, and is raised after the block."""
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
