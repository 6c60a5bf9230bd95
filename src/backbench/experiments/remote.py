"""The part that runs on a Dask worker. Under our supervisor, limits hold and no solver takes the worker down."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.core.errors import InputError
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Solver
from backbench.running.supervisor import Supervisor
from backbench.running.worker import unpack

from . import provenance
from .execution import Assignment, run_in_turn

IDLE_S = 5  # a command that was killed never says that it is done


@dataclass(frozen=True)
class Shipment:
    """What travels with every task: the user's files, and the versions that the other end must have."""

    experiment: str
    files: dict[str, bytes]
    versions: dict[str, str]


@dataclass(frozen=True)
class RemoteTask:
    shipment: Shipment
    reference: str
    case: Case
    """With its instance packed."""
    solvers: list[Solver]
    repeat: int
    limits: Limits

    def run(self) -> list[Run]:
        with _borrow_supervisor(self.shipment) as (folder, supervisor):
            with _lock:
                problem = load_problem(self.reference if self.reference in PROBLEMS else folder / self.reference)
            case = replace(self.case, instance=unpack(problem, self.case.instance))
            for solver in self.solvers:  # a solver that does not load here is no crash of that solver
                supervisor.prepare(problem, solver, case.task, self.limits)
            return list(run_in_turn(supervisor, Assignment(0, problem, case, self.solvers, self.repeat), self.limits))


class _Session:
    """One experiment's files and warm supervisors on this Dask worker."""

    def __init__(self, shipment: Shipment) -> None:
        here = provenance.versions()
        for name, version in shipment.versions.items():
            if name != "python" and here.get(name) != version:
                host = provenance.machine()["host"]
                raise InputError(f"{host} has {name} {here.get(name)}, not {version}; install the same everywhere")
        self.folder = tempfile.TemporaryDirectory(prefix="backbench-")
        for name, content in shipment.files.items():
            path = Path(self.folder.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)
        self.idle: list[Supervisor] = []
        self.busy: set[Supervisor] = set()
        self.timer: threading.Timer | None = None


_lock = threading.RLock()
_sessions: dict[str, _Session] = {}


@contextmanager
def _borrow_supervisor(shipment: Shipment) -> Iterator[tuple[Path, Supervisor]]:
    with _lock:
        session = _sessions[shipment.experiment] = _sessions.get(shipment.experiment) or _Session(shipment)
        supervisor = session.idle.pop() if session.idle else Supervisor(folder=session.folder.name)
        session.busy.add(supervisor)
    try:
        yield Path(session.folder.name), supervisor
    finally:
        with _lock:
            session.busy.remove(supervisor)
            session.idle.append(supervisor)
            if session.timer:
                session.timer.cancel()
            session.timer = threading.Timer(IDLE_S, end_session, [shipment.experiment, False])
            session.timer.daemon = True
            session.timer.start()


def end_session(experiment: str, interrupt: bool = True) -> None:
    """End the experiment's workers and remove its files. While a run is in progress, only on `interrupt`."""
    with _lock:
        session = _sessions.get(experiment)
        if session is None or (session.busy and not interrupt):
            return
        for supervisor in session.busy:
            supervisor.interrupt()
        while session.idle:
            session.idle.pop().close()
        if not session.busy:  # otherwise the last run to return sets the timer
            _sessions.pop(experiment).folder.cleanup()
