"""What an experiment ran with: the machine, the versions, and hashes of the solvers and instances."""

import os
import platform
import re
import shutil
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from backbench.adapters.functions import source_of
from backbench.adapters.python_files import sources
from backbench.catalog.generating import to_json
from backbench.catalog.names import APPROACHES, PROBLEMS, Solver, SolverChoice

from .plan import Series

LIBRARIES = ("backbench", "ortools", "python-constraint2", "numba", "numpy", "networkx")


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


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    # Some of its wheels hold no compiled modules, which changes every timing.
    if "python-constraint2" in found:
        compiled = any(path.suffix in (".so", ".pyd") for path in _folder("constraint").glob("solvers.*"))
        found["python-constraint2"] += " (compiled)" if compiled else " (pure Python)"
    return found


def fingerprints(plan: Sequence[Series], choices: Iterable[SolverChoice]) -> dict[str, str]:
    hashes: dict[str, Any] = {}

    def feed(label: str, *parts: bytes) -> None:
        hashes.setdefault(label, sha256()).update(b"\0".join(parts))

    for solver in dict.fromkeys(solver for series in plan for solver in series.solvers):
        feed(f"the source of {solver.name}", *_source(solver, plan[0].problem.reference))
    for function in filter(callable, choices):
        feed("the source of a solver function", *source_of(function))
    if plan[0].problem.reference not in PROBLEMS:
        feed("the problem file", *_with_neighbours(plan[0].problem.reference))
    for series in plan:
        for case in series.cases:
            origin = case.name.partition("#")[0] if case.seed is None else case.family
            content = f"{case.name} {to_json(series.problem, case.instance)} {case.known} {case.notation.places}"
            feed(f"the instances of {origin}", content.encode(errors="replace"))
    return {label: each.hexdigest()[:16] for label, each in hashes.items()}


def program_files(solver: Solver) -> list[Path]:
    """The files that a command names: the program, and a script or the like among its arguments."""
    program, *arguments = solver.command
    return [Path(word) for word in (shutil.which(program) or program, *arguments) if os.path.isfile(word)]


def _source(solver: Solver, reference: str) -> list[bytes]:
    if solver.kind == "command":
        files = program_files(solver)
        return [part for f in files for part in (_with_neighbours(str(f)) if f.suffix == ".py" else [f.read_bytes()])]
    if solver.path:
        return _with_neighbours(solver.path)
    if solver.kind == "listed" and reference in PROBLEMS:
        approach = APPROACHES[solver.name]
        packages = (approach, f"{approach}.{solver.name}", "adapters", "problems")
        folders = [_folder(f"backbench.{package}") for package in packages]
        return [path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py"))]
    return []


def _with_neighbours(path: str) -> list[bytes]:
    return [source for _, source in sorted(sources(Path(path)).items())]


def _folder(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations
    return Path(spec.submodule_search_locations[0])
