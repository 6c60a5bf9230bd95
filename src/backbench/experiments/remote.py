"""What runs on a Dask worker: our supervisor, so that limits hold and no solver takes the worker down."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from backbench.catalog.names import PROBLEMS, Solver, load_problem
from backbench.core.errors import InputError
from backbench.core.records import Case, Limits, Run
from backbench.running.supervisor import Supervisor
from backbench.running.worker import unpack

from . import provenance
from .runners import Assignment, take_turns

IDLE_S = 5  # a command that was killed never says that it is done


@dataclass(frozen=True)
class Luggage:
    """What travels with every task: the user's files, and the versions that the other end must have."""

    experiment: str
    files: dict[str, bytes]
    versions: dict[str, str]


@dataclass(frozen=True)
class RemoteTask:
    luggage: Luggage
    reference: str
    case: Case
    """With its instance packed."""
    turns: list[tuple[Solver, int]]
    limits: Limits

    def run(self) -> list[Run]:
        with _visit(self.luggage) as (folder, supervisor):
            with _lock:
                problem = load_problem(self.reference if self.reference in PROBLEMS else folder / self.reference)
            case = replace(self.case, instance=unpack(problem, self.case.instance))
            turns = [(replace(s, path=str(folder / s.path)) if s.kind == "file" else s, n) for s, n in self.turns]
            for solver, _ in turns:  # a solver that does not load here is no crash of that solver
                supervisor.prepare(problem, solver, case.task, self.limits)
            return list(take_turns(supervisor, Assignment(0, problem, case, turns), self.limits))


class _Stay:
    """One experiment's files and warm supervisors on this Dask worker."""

    def __init__(self, luggage: Luggage) -> None:
        here = provenance.versions()
        for name, version in luggage.versions.items():
            if name != "python" and here.get(name) != version:
                host = provenance.machine()["host"]
                raise InputError(f"{host} has {name} {here.get(name)}, not {version}; install the same everywhere")
        self.folder = tempfile.TemporaryDirectory(prefix="backbench-")
        for name, content in luggage.files.items():
            path = Path(self.folder.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)
        self.idle: list[Supervisor] = []
        self.busy: set[Supervisor] = set()
        self.timer: threading.Timer | None = None


_lock = threading.RLock()
_stays: dict[str, _Stay] = {}


@contextmanager
def _visit(luggage: Luggage) -> Iterator[tuple[Path, Supervisor]]:
    with _lock:
        stay = _stays[luggage.experiment] = _stays.get(luggage.experiment) or _Stay(luggage)
        supervisor = stay.idle.pop() if stay.idle else Supervisor(folder=stay.folder.name)
        stay.busy.add(supervisor)
    try:
        yield Path(stay.folder.name), supervisor
    finally:
        with _lock:
            stay.busy.remove(supervisor)
            stay.idle.append(supervisor)
            if stay.timer:
                stay.timer.cancel()
            stay.timer = threading.Timer(IDLE_S, end_stay, [luggage.experiment, False])
            stay.timer.daemon = True
            stay.timer.start()


def end_stay(experiment: str, interrupt: bool = True) -> None:
    """End the experiment's workers and remove its files. While a run is in progress, only on `interrupt`."""
    with _lock:
        stay = _stays.get(experiment)
        if stay is None or (stay.busy and not interrupt):
            return
        for supervisor in stay.busy:
            supervisor.interrupt()
        while stay.idle:
            stay.idle.pop().close()
        if not stay.busy:  # otherwise the last run to return sets the timer
            _stays.pop(experiment).folder.cleanup()
