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

from backbench.adapters.python_files import source_files
from backbench.catalog.cases import to_json
from backbench.catalog.engines import ENGINES, package_folder
from backbench.catalog.problems import PROBLEMS
from backbench.problems.definition import Problem

from .plan import Series, solvers_in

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
        feed(f"the source of {solver.label}", *solver.source(problem))
    if plan[0].problem.reference not in PROBLEMS:
        feed("the problem file", *(path.read_bytes() for path in problem_files(plan[0].problem)))
    for series in plan:
        for case in series.cases:
            origin = case.name.partition("#")[0] if case.seed is None else case.family
            content = f"{case.name} {to_json(series.problem, case.instance)} {case.known} {case.notation.places}"
            feed(f"the instances of {origin}", content.encode(errors="replace"))
    return {label: each.hexdigest()[:16] for label, each in hashes.items()}


def problem_files(problem: Problem[Any]) -> list[Path]:
    return [] if problem.reference in PROBLEMS else source_files(Path(problem.reference))
