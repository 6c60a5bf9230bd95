"""Records what an experiment ran with: the machine, the versions, and hashes of the solvers and instances."""

import os
import platform
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from backbench.catalog.cases import to_json
from backbench.catalog.engines import ENGINES
from backbench.catalog.problems import PROBLEMS
from backbench.core.problem import Problem
from backbench.core.solver import Solver
from backbench.running.code_size import lines_of_code
from backbench.running.python_files import package_folder, problem_files
from backbench.running.solvers import NAME_IN_ARGUMENT

from .plan import Series, Settings, solvers_in
from .store import Setup

LIBRARIES = ("backbench", *(library for engine in ENGINES for library in engine.libraries), "numpy", "networkx")


def machine() -> dict[str, Any]:
    processor = platform.machine()
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
    return {
        "host": socket.gethostname(),
        "system": platform.system(),
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }


def setup(settings: Settings, started: str) -> Setup:
    """Return the machine and limits of an experiment. A cluster's machines are not known, so it equals no other."""
    name = "{host} ({system}, {processor}, {cores} cores, {memory_gb} GB)".format(**machine())
    name = f"the cluster of {started}" if settings.cluster else name
    return Setup(name, settings.time_limit, settings.memory_limit, settings.threads, settings.jobs)


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    for engine in ENGINES:
        for library, module in engine.libraries.items() if engine.may_be_pure_python else ():
            if library in found and not engine.how_to_install:
                found[library] += " (compiled)" if any(package_folder(module).glob("*.so")) else " (pure Python)"
    return found


def fingerprints(plan: Sequence[Series]) -> dict[str, str]:
    hashes: dict[str, Any] = {}

    def feed(label: str, *parts: bytes) -> None:
        hashes.setdefault(label, sha256()).update(b"\0".join(parts))

    for solver, problem in solvers_in(plan).items():
        feed(f"the source of {solver.label}", solver.pickled_code, *map(Path.read_bytes, solver.files(problem)))
    if plan[0].problem.reference not in PROBLEMS:
        feed("the problem file", *(path.read_bytes() for path in problem_files(plan[0].problem)))
    for series in plan:
        for case in series.cases:
            origin = case.name.partition("#")[0] if case.seed is None else case.family
            content = f"{case.name} {to_json(series.problem, case.instance)} {case.known} {case.notation.places}"
            content += f" {case.best_known}" if case.best_known else ""
            feed(f"the instances of {origin}", content.encode(errors="replace"))
    return {label: each.hexdigest()[:16] for label, each in hashes.items()}


def solver_hashes(plan: Sequence[Series]) -> dict[tuple[str, str], tuple[str, str]]:
    """Return, by problem and label, the hash of each solver's source, and its identity."""
    return {(name, solver.label): _hashes(solver, problem) for (name, solver), problem in _by_problem(plan).items()}


def _hashes(solver: Solver, problem: Problem[Any]) -> tuple[str, str]:
    def without_folder(name: re.Match[str]) -> str:
        return os.path.basename(name[0]) if os.path.isfile(name[0]) else name[0]

    definition = problem_files(problem) or [package_folder("backbench.problems") / f"{problem.name}.py"]
    files = [path.read_bytes() for path in [*solver.files(problem), *definition] if path.is_file()]
    source = _hash(os.fsencode(NAME_IN_ARGUMENT.sub(without_folder, solver.origin)), *files)
    return source, _hash(source.encode(), ascii(solver.settings).encode(), solver.pickled_code)


def _hash(*parts: bytes) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]


def _by_problem(plan: Sequence[Series]) -> dict[tuple[str, Solver], Problem[Any]]:
    return {(series.problem.name, solver): series.problem for series in plan for solver in series.solvers}


def solver_records(plan: Sequence[Series]) -> list[dict[str, Any]]:
    """Describe each solver of each problem, for the report."""
    records = []
    for (name, solver), problem in _by_problem(plan).items():
        engine = solver.spec if solver.is_listed and problem.reference in PROBLEMS else ""
        lines = lines_of_code(entry) if (entry := solver.entry_file(problem)) else None
        spec = solver.relative_spec
        records.append({"problem": name, "solver": solver.label, "spec": spec, "engine": engine, "lines": lines})
    return records
