"""Stops an experiment if a solver's files change, as its runs would be stored under the old code's fingerprint."""

import os
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from backbench.core.errors import InputError
from backbench.core.solver import Solver
from backbench.running.python_files import problem_files

from .imports import Libraries
from .plan import Series, solvers_in


class SourceWatch:
    def __init__(self, plan: Sequence[Series]) -> None:
        problems = solvers_in(plan)
        self._digests = {
            solver: {path: _digest(path) for path in [*solver.files(problem), *problem_files(problem)]}
            for solver, problem in problems.items()
        }
        self._yet_to_run = {solver for solver in problems if not solver.runs_in_worker}

    def add(self, solver: Solver, libraries: Libraries) -> None:
        """Watch the distant files among a solver's libraries too."""
        self._digests[solver] |= {Path(name): _digest(Path(name)) for name, _ in libraries if os.path.isabs(name)}

    def check(self, solver: Solver) -> None:
        """Raise InputError if one of the solver's files is not as it was at the start."""
        digests = self._digests.get(solver, {})
        for path in [path for path, digest in list(digests.items()) if _digest(path) != digest]:
            is_code = path.stem == solver.label or path.suffix == ".py" or os.access(path, os.X_OK)
            # A file that changes in a program's first run is taken for its output.
            if path.suffix == ".log" or (solver in self._yet_to_run and not is_code):
                digests.pop(path, None)
            else:
                raise InputError(
                    f"{os.path.relpath(path)}, which {solver.label} uses, changed during the experiment. "
                    "The runs before that are kept: restore the file and add --resume, or start anew. "
                    "If the solver itself writes that file, remove it before you start"
                )
        self._yet_to_run.discard(solver)


def _digest(path: Path) -> bytes | None:
    try:
        status = path.stat()
        return _digest_of_version(path, status.st_ctime_ns, status.st_size)
    except OSError:
        return None


@cache
def _digest_of_version(path: Path, changed_ns: int, size: int) -> bytes:
    return sha256(path.read_bytes()).digest()
