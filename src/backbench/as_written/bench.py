"""Runs plain code in a worker, under the usual limits, and brings back its output instead of a judged run."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from backbench.as_written.output import Output
from backbench.as_written.solver import PlainSolver, Runner
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Loaded, Solver
from backbench.running.supervisor import Supervisor

PROBE_LIMIT_S = 2.0


@dataclass(frozen=True)
class _Relay(Solver):
    """Runs whichever solver it finds in a file, and leaves the output there. So one worker serves every guess."""

    mailbox: Path
    runs_in_worker = False

    def load(self, problem: Problem[Any]) -> Loaded:
        pickle.loads(self.mailbox.read_bytes()).runner(problem)  # builds and imports, outside the time limit

        def relay(instance: Any, search: Any) -> None:
            # Loaded afresh, so that what one probe leaves behind cannot spoil the next.
            run: Runner = pickle.loads(self.mailbox.read_bytes()).runner(problem)
            self.mailbox.write_bytes(pickle.dumps(run(instance, search)))

        return relay, {}

    def files(self, problem: Problem[Any]) -> list[Path]:
        return []


@dataclass
class Bench:
    problem: Problem[Any]
    supervisor: Supervisor
    limits: Limits
    folder: Path
    _outputs: dict[tuple[PlainSolver, str], Output | Run] = field(default_factory=dict)

    def output(self, solver: PlainSolver, case: Case) -> Output | Run:
        """Return the code's output or, if it crashed or ran out of time, the run that says so.

        Raises InputError if the code will not load.
        """
        key, mailbox = (solver, repr(case.instance)), self.folder / "mailbox"
        if key not in self._outputs:
            mailbox.write_bytes(pickle.dumps(solver))
            relay = _Relay(solver.label, solver.spec, mailbox)
            self.supervisor.prepare(self.problem, relay, case.task, self.limits)
            run = self.supervisor.run(self.problem, relay, case, self.limits)
            self._outputs[key] = pickle.loads(mailbox.read_bytes()) if run.status == "solved" else run
        return self._outputs[key]


@contextmanager
def open_bench(problem: Problem[Any], limits: Limits) -> Iterator[Bench]:
    with Supervisor() as supervisor, TemporaryDirectory() as folder:
        limits = Limits(max(min(limits.time_s, 5 * PROBE_LIMIT_S), PROBE_LIMIT_S), limits.memory_bytes, limits.threads)
        yield Bench(problem, supervisor, limits, Path(folder))
