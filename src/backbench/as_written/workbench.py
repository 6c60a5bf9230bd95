"""Runs code as written in a worker, and brings back what it returned and printed instead of a judged run."""

import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from backbench.core.errors import InputError
from backbench.core.problem import Problem
from backbench.core.records import Case, Limits, Run
from backbench.core.solver import Loaded, Solver
from backbench.core.text import brief
from backbench.running.scripts import names_read, parse_call
from backbench.running.supervisor import Supervisor

from .conventions import conventions_of
from .output import Output, end_of
from .solver import WrittenSolver

PROBE_LIMIT_S = 2.0
MAX_TRANSCRIPT, MAX_LINES = 600, 14
LOADING_ERROR = re.compile(
    r"name 'plt' is not|ModuleNotFoundError|ImportError|Cannot find (module|package)|ERR_MODULE_NOT_FOUND"
)


@dataclass(frozen=True)
class _Relay(Solver):
    """Runs whichever solver it finds in a file, and leaves the output beside it. So one worker serves many guesses."""

    mailbox: Path
    runs_in_worker = False

    @property
    def reply(self) -> Path:
        """A file of its own, as a run may be repeated and must find the solver again."""
        return self.mailbox.with_suffix(".reply")

    def load(self, problem: Problem[Any]) -> Loaded:
        pickle.loads(self.mailbox.read_bytes()).runner(problem)  # builds and imports, outside the time limit

        def relay(instance: Any, search: Any) -> None:
            # Loaded afresh, so that what one probe leaves behind cannot spoil the next.
            run = pickle.loads(self.mailbox.read_bytes()).runner(problem)
            self.reply.write_bytes(pickle.dumps(run(instance, search)))

        return relay, {}

    def files(self, problem: Problem[Any]) -> list[Path]:
        return []


@dataclass
class Workbench:
    problem: Problem[Any]
    supervisor: Supervisor
    limits: Limits
    folder: Path
    _outputs: dict[tuple[WrittenSolver, str], Output | Run] = field(default_factory=dict)

    def output(self, solver: WrittenSolver, case: Case) -> Output | Run:
        """Return the code's output or, if it crashed or ran out of time, the run that says so.

        Raises InputError if the code will not load, as no other guess could do better.
        """
        key, mailbox = (solver, repr(case.instance)), self.folder / ("call" if solver.setting("call") else "input")
        if key not in self._outputs:
            mailbox.write_bytes(pickle.dumps(solver))
            relay = _Relay(solver.label, solver.spec, mailbox)
            self.supervisor.prepare(self.problem, relay, case.task, self.limits)
            run = self.supervisor.run(self.problem, relay, case, self.limits)
            if run.status == "crashed" and LOADING_ERROR.search(run.detail):
                raise InputError(f"{solver.spec} will not load: {run.detail}")
            self._outputs[key] = pickle.loads(relay.reply.read_bytes()) if run.status == "solved" else run
        return self._outputs[key]


@contextmanager
def open_bench(problem: Problem[Any], limits: Limits) -> Iterator[Workbench]:
    with Supervisor() as supervisor, TemporaryDirectory() as folder:
        time_s = max(min(limits.time_s, 5 * PROBE_LIMIT_S), PROBE_LIMIT_S)
        yield Workbench(problem, supervisor, replace(limits, time_s=time_s), Path(folder))


def transcript(problem: Problem[Any], solver: Solver, case: Case, limits: Limits) -> dict[str, str]:
    """Return what code as written is given for an instance, and what it returns and prints."""
    if not isinstance(solver, WrittenSolver):
        return {}
    with open_bench(problem, limits) as bench:
        facts, output = {}, bench.output(solver, case)
    if solver.setting("input"):
        facts["its input"] = solver.input(problem).text(case.instance).rstrip()[:MAX_TRANSCRIPT]
    elif "matrix" in names_read(parse_call(str(solver.setting("call")))) and not getattr(case.instance, "matrix", None):
        matrix = conventions_of(problem).values(problem, case.instance, ["matrix"]).get("matrix", "")
        facts["its matrix"] = str(matrix)[:MAX_TRANSCRIPT]
    if isinstance(output, Output):
        # This is a new run, which need not repeat the faulty one if the code draws random numbers.
        it = "another run" if re.search(b"(?i)rand|shuffle", Path(solver.path).read_bytes()) else "it"
        facts[f"{it} returned"] = "" if output.returned is None else brief(output.returned)
        facts[f"{it} printed"] = end_of("\n".join(output.text.rstrip().splitlines()[-MAX_LINES:]), MAX_TRANSCRIPT)
        facts |= {f"{it} raised": output.raised} if output.raised else {}
    return facts
