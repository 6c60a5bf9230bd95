"""Runs on Dask. One task is one round of one instance with all its solvers, so they are timed on one host."""

import logging
import os
import pickle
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
from backbench.core.records import Limits, Run
from backbench.core.solver import Solver
from backbench.running.code_files import code_files
from backbench.running.python_files import import_root
from backbench.running.worker import pack

from . import provenance
from .execution import Assignment
from .remote import RemoteTask, Shipment, end_session
from .source_watch import SourceWatch

try:
    from distributed import Client, KilledWorker, as_completed
    from distributed.client import ClosedClientError
    from distributed.utils import silence_logging_cmgr
except ImportError:
    raise InputError('--cluster needs Dask: run pip install ".[cluster]" in the backbench folder') from None

CONNECTION_ERRORS = (OSError, CancelledError, ClosedClientError)
GO_ON = "Finished runs are kept: fix that, then repeat the command with --resume"


@contextmanager
def on_cluster(
    cluster: Any, reference: str, solvers: list[Solver], limits: Limits, watch: SourceWatch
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
        runner = OnCluster(client, reference, solvers, limits, watch)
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
    def __init__(self, client: Any, reference: str, solvers: list[Solver], limits: Limits, watch: SourceWatch) -> None:
        self.client, self.limits, self.watch, self.jobs = client, limits, watch, 1
        self.shipment = Shipment(uuid4().hex, {}, provenance.versions())
        self.problem_file = None if reference in PROBLEMS else self._ship(Path(reference))
        self.solvers = {solver: solver.shipped(self._ship) for solver in solvers}

    def _ship(self, path: Path) -> str:
        """Add a file and the neighbours that it imports to the shipment. Returns its path at the other end."""
        path, folder = path.resolve(), f"files{len(self.shipment.files)}"
        files = code_files(path)
        root = os.path.commonpath([import_root(path), *files])
        self.shipment.files.update({f"{folder}/{f.relative_to(root)}": f.read_bytes() for f in files})
        return f"./{folder}/{path.relative_to(root)}"

    def run(self, assignments: Iterator[Assignment]) -> Iterator[tuple[Assignment, list[Run]]]:
        sent: dict[Any, Assignment] = {}
        finished = as_completed(loop=self.client.loop)
        try:
            while True:
                self.jobs = max(1, sum(self.client.nthreads().values()))
                # Enough to keep every thread busy, and to make an adaptive cluster grow.
                for each in islice(assignments, max(0, 4 * self.jobs + 16 - len(sent))):
                    sent[future := self._submit(each)] = each
                    finished.add(future)
                if not sent:
                    return
                for future in sorted(finished.next_batch(), key=lambda future: future.status != "finished"):
                    for solver in sent[future].solvers:  # a file named by its absolute path is read afresh there
                        self.watch.check(solver)
                    yield sent.pop(future), _result(future)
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

    def _submit(self, assignment: Assignment) -> Any:
        problem = assignment.problem
        case = replace(assignment.case, instance=pack(problem, assignment.case.instance))
        solvers = [self.solvers[solver] for solver in assignment.solvers]
        reference = self.problem_file or problem.reference
        task = RemoteTask(self.shipment, reference, case, solvers, assignment.repeat, self.limits)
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
