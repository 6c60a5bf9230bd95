"""Runs on Dask. One task is one round of one instance with all its solvers, so they are timed on one host.

The first half of this module sends the tasks, and the second runs them on a Dask worker. There they run under our
supervisor, so limits hold and no solver takes the worker down.
"""

import logging
import os
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from backbench.catalog.problems import PROBLEMS
from backbench.core.errors import InputError, describe
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Solver, split_settings, write_grid
from backbench.running.code_files import code_files
from backbench.running.python_files import import_root, problem_at
from backbench.running.supervisor import Supervisor
from backbench.running.worker import pack, unpack

from . import provenance
from .execution import WorkOrder, run_in_turn
from .identity import Watch

try:
    from distributed import Client, KilledWorker, as_completed
    from distributed.client import ClosedClientError
    from distributed.utils import silence_logging_cmgr
except ImportError:
    raise InputError('--cluster needs Dask: run pip install ".[cluster]" in the backbench folder') from None

CONNECTION_ERRORS = (OSError, CancelledError, ClosedClientError)
IDLE_S = 5  # a command that was killed never says that it is done
GO_ON = "Finished runs are kept: fix that, then repeat the command with --resume"


@contextmanager
def on_cluster(
    cluster: Any, problem: Problem[Any], solvers: list[Solver], limits: Limits, watch: Watch
) -> Iterator["OnCluster"]:
    """Connect to `cluster`, which is a scheduler's address or a Client that stays open."""
    with ExitStack() as stack:
        client: Any = cluster
        if isinstance(cluster, str):
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # Dask logs tracebacks of what we report
            try:
                client = Client(cluster, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
            stack.callback(client.close)
        runner = OnCluster(client, problem, solvers, limits, watch)
        stack.callback(runner.close)
        yield runner


@dataclass
class _CallOnLoad:
    call: Callable[[], object]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call, ()


def _sealed(call: Callable[[], object]) -> bytes:
    """Pack a call so that `pickle.loads` makes it.

    Dask then handles only bytes. The scheduler needs no backbench, and a worker without it fails the task with a
    plain ImportError, where it would otherwise drop the task unseen.
    """
    return pickle.dumps(_CallOnLoad(call))


class OnCluster:
    def __init__(self, client: Any, problem: Problem[Any], solvers: list[Solver], limits: Limits, watch: Watch) -> None:
        self.client, self.limits, self.watch, self.jobs = client, limits, watch, 1
        self.shipment = Shipment(uuid4().hex, {}, provenance.versions())
        self._originals: dict[str, str] = {}
        """The path here of each file of the shipment."""
        path, settings = split_settings(problem.reference)
        files = problem.files or [Path(path)]
        self.problem_file = None if path in PROBLEMS else self._ship(*files) + write_grid(settings)
        self.solvers = {replace(solver, settings=()): solver.shipped(self._ship) for solver in solvers}
        """Each source as it is at the other end. It may then run with any settings."""

    def _ship(self, path: Path, *companions: Path) -> str:
        """Add a file and the neighbours that it imports to the shipment. Returns its path at the other end."""
        path, folder = path.resolve(), f"files{len(self.shipment.files)}"
        files = [*code_files(path), *map(Path.resolve, companions)]
        root = os.path.commonpath([import_root(path), *files])
        for file in files:
            self.shipment.files[name := f"{folder}/{file.relative_to(root)}"] = file.read_bytes()
            self._originals[name] = str(file)
        return f"./{folder}/{path.relative_to(root)}"

    def run(self, orders: Iterator[WorkOrder]) -> Iterator[tuple[WorkOrder, list[Run]]]:
        sent: dict[Any, WorkOrder] = {}
        finished = as_completed(loop=self.client.loop)
        try:
            while True:
                self.jobs = max(1, sum(self.client.nthreads().values()))
                # Enough to keep every thread busy, and to make an adaptive cluster grow.
                for order in islice(orders, max(0, 4 * self.jobs + 16 - len(sent))):
                    sent[future := self._submit(order)] = order
                    finished.add(future)
                if not sent:
                    return
                for future in sorted(finished.next_batch(), key=lambda future: future.status != "finished"):
                    for solver in sent[future].solvers:  # a file named by its absolute path is read afresh there
                        self.watch.check(solver)
                    yield sent.pop(future), list(map(self._with_paths_here, _result(future)))
        except Exception as error:
            # Once its connection is gone, Dask's client also raises errors of no particular type.
            if isinstance(error, CONNECTION_ERRORS) or self.client.status != "running":
                raise InputError(f"the connection to the Dask scheduler was lost. {GO_ON}") from None
            raise
        finally:
            with suppress(*CONNECTION_ERRORS):
                if self.client.status == "running":
                    self.client.cancel(list(sent))

    def close(self) -> None:
        """End this experiment's solvers on every worker."""
        with suppress(*CONNECTION_ERRORS):
            if self.client.status == "running":
                ending = _sealed(partial(end_session, self.shipment.experiment))
                self.client.run(pickle.loads, ending, on_error="ignore")

    def _with_paths_here(self, run: Run) -> Run:
        return replace(
            run, libraries=tuple((self._originals.get(name, name), version) for name, version in run.libraries)
        )

    def _submit(self, order: WorkOrder) -> Any:
        problem = order.problem
        case = replace(order.case, instance=pack(problem, order.case.instance))
        solvers = [
            replace(self.solvers[replace(solver, settings=())], label=solver.label, settings=solver.settings)
            for solver in order.solvers
        ]
        reference = self.problem_file or problem.reference
        task = RemoteTask(self.shipment, reference, case, solvers, order.repeat, self.limits, order.trial_limits)
        return self.client.submit(pickle.loads, _sealed(task.run), key=f"backbench-{uuid4().hex}")


def _result(future: Any) -> list[Run]:
    error = future.exception()
    if isinstance(error, KilledWorker):
        raise InputError(f"several Dask workers died on one instance. {GO_ON}")
    if isinstance(error, ImportError):
        raise InputError(f"a Dask worker lacks this version of backbench or one of its libraries ({error}). {GO_ON}")
    if error and not isinstance(error, InputError):
        raise InputError(f"a Dask worker failed with {describe(error)}. {GO_ON}")
    runs: list[Run] = future.result()
    return runs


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
    trial_limits: Limits | None

    def run(self) -> list[Run]:
        with _borrow_supervisor(self.shipment) as (folder, supervisor):
            with _lock:
                problem = problem_at(self.reference if self.reference in PROBLEMS else str(folder / self.reference))
            case = replace(self.case, instance=unpack(problem, self.case.instance))
            # A solver that does not load here is no crash of that solver. A trial's settings may be to blame, though.
            for solver in () if self.trial_limits else self.solvers:
                supervisor.prepare(problem, solver, case.task, self.limits)
            order = WorkOrder(0, problem, case, self.solvers, self.repeat, trial_limits=self.trial_limits)
            runs = list(run_in_turn(supervisor, order, self.limits))
        for run in runs:
            run.libraries = tuple((name.removeprefix(f"{folder}/"), version) for name, version in run.libraries)
        return runs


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
        supervisor = (
            session.idle.pop() if session.idle else Supervisor(folder=session.folder.name, watch=lambda *_: None)
        )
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
