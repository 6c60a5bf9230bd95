"""Runs on Dask. One task is one instance with all its solvers, so they are timed on one host."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from backbench.adapters.python_files import import_root, sources
from backbench.catalog.names import PROBLEMS, Solver
from backbench.core.errors import InputError
from backbench.core.records import Limits, Run
from backbench.running.worker import pack

from . import provenance
from .remote import Luggage, RemoteTask, end_stay
from .runners import Assignment

try:
    from distributed import Client, KilledWorker, as_completed
except ImportError:
    raise InputError('--cluster needs Dask: run pip install ".[cluster]" in the backbench folder') from None


@contextmanager
def on_cluster(cluster: Any, reference: str, solvers: list[Solver], limits: Limits) -> Iterator["OnCluster"]:
    """`cluster` is a scheduler's address or a Client, which stays open."""
    try:
        client: Any = Client(cluster, timeout=10, set_as_default=False) if isinstance(cluster, str) else cluster
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
    runner = OnCluster(client, reference, solvers, limits)
    try:
        yield runner
    finally:
        if client.status == "running":
            client.run(end_stay, runner.luggage.experiment, on_error="ignore")
        if client is not cluster:
            client.close()


class OnCluster:
    def __init__(self, client: Any, reference: str, solvers: list[Solver], limits: Limits) -> None:
        self.client, self.limits, self.jobs = client, limits, 1
        self.luggage = Luggage(uuid4().hex, {}, provenance.versions())
        self.problem_file = None if reference in PROBLEMS else self._carry(Path(reference))
        self.solvers = {solver: self._packed(solver) for solver in solvers}

    def _carry(self, path: Path) -> str:
        """Add a file, and the neighbours that it imports. Returns its path at the other end."""
        folder, name = f"files{len(self.luggage.files)}", path.name
        if path.suffix == ".py":
            found, name = sources(path := path.resolve()), path.relative_to(import_root(path)).as_posix()
        else:
            found = {name: path.read_bytes()}
        self.luggage.files.update({f"{folder}/{each}": content for each, content in found.items()})
        return f"./{folder}/{name}"

    def _packed(self, solver: Solver) -> Solver:
        if solver.kind == "file":
            return replace(solver, path=self._carry(Path(solver.path)))
        if solver.kind == "command":  # an absolute path, or a program on the PATH, must be there already
            words = [self._carry(Path(w)) if os.path.isfile(w) and not os.path.isabs(w) else w for w in solver.command]
            return replace(solver, spec=f"cmd:{shlex.join(words)}")
        return solver

    def run(self, assignments: Iterator[Assignment]) -> Iterator[tuple[Assignment, list[Run]]]:
        sent: dict[Any, Assignment] = {}
        finished = as_completed(loop=self.client.loop)
        try:
            while True:
                self.jobs = max(1, sum(self.client.nthreads().values()))
                # Enough to keep every thread busy, and to make an adaptive cluster grow.
                for each in islice(assignments, max(0, 4 * self.jobs + 16 - len(sent))):
                    case = replace(each.case, instance=pack(each.problem, each.case.instance))
                    turns = [(self.solvers[solver], repeat) for solver, repeat in each.turns]
                    task = RemoteTask(
                        self.luggage, self.problem_file or each.problem.reference, case, turns, self.limits
                    )
                    sent[future := self.client.submit(task.run, key=f"backbench-{uuid4().hex}")] = each
                    finished.add(future)
                if not sent:
                    return
                for future in finished.next_batch():
                    if future.status == "cancelled" or isinstance(future.exception(), KilledWorker):
                        raise InputError("the cluster failed; mend it, then repeat the command with --resume")
                    yield sent.pop(future), future.result()
        finally:
            if self.client.status == "running":
                self.client.cancel(list(sent))
