"""Records what an experiment ran with: the machine, its limits, and the libraries' versions."""

import os
import platform
import re
import socket
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from backbench.catalog.engines import ENGINES
from backbench.running.python_files import package_folder

from .plan import Settings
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
